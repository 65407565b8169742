//! Small Go programs of modclash's own, built with the go in use.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::formats::constraint::Platform;
use crate::formats::text::excerpt;
use crate::io::Go;
use crate::io::cache::Cache;
use crate::io::dialogue::Dialogue;
use crate::io::process::{self, Scratch};

/// Each file by its name.
pub type SourceFiles<'a> = &'a [(&'a str, &'a str)];

/// Built once for each Go release, and kept in the cache.
pub struct Program {
    path: PathBuf,
    _scratch: Option<Scratch>,
}

fn lay_out(go: &Go, sources: SourceFiles) -> Result<(Scratch, PathBuf)> {
    let scratch = Scratch::new()?;
    // The `go` line sets how the standard library behaves, so it has to be that of the toolchain.
    scratch.write("go.mod", format!("module program\n\ngo 1.{}\n", go.version.minor()))?;
    sources.iter().try_for_each(|(name, text)| scratch.write(name, text).map(drop))?;
    let program = scratch.path().join(format!("program{}", env::consts::EXE_SUFFIX));
    Ok((scratch, program))
}

fn build(go: &Go, mut command: std::process::Command, program: &Path) -> Result<Option<String>> {
    // go's temporary files then go when the scratch folder does, even after an interruption.
    command.arg("-o").arg(program).arg(".").env("GOTMPDIR", program.parent().unwrap_or(program));
    let output = go.run(&mut command)?;
    Ok((!output.succeeded).then(|| go.failure(&output.stderr).message.to_string()))
}

/// What go says against linking these files for a platform.
pub fn link_error(go: &Go, platform: &Platform, sources: SourceFiles) -> Result<Option<String>> {
    let (scratch, program) = lay_out(go, sources)?;
    let mut command = go.command(scratch.path());
    command.arg("build").envs([("GOOS", &platform.os), ("GOARCH", &platform.arch)]);
    build(go, command, &program)
}

impl Program {
    pub fn cached(cache: &Cache, identity: &str) -> Option<Self> {
        Some(Self { path: cache.program(&["program", identity])?, _scratch: None })
    }

    /// `identity` has to tell the programs apart, and the releases of go.
    pub fn find(go: &Go, cache: &Cache, identity: &str, sources: SourceFiles) -> Result<Self> {
        if let Some(program) = Self::cached(cache, identity) {
            return Ok(program);
        }
        let (scratch, path) = lay_out(go, sources)?;
        let mut command = go.command(scratch.path());
        command
            .args(["build", "-ldflags=-s -w"])
            .envs([("GOOS", &go.settings.host.0), ("GOARCH", &go.settings.host.1)]);
        if let Some(why) = build(go, command, &path)? {
            return Err(Error::Refused(why));
        }
        cache.put_program(&["program", identity], &path);
        Ok(Self { path, _scratch: Some(scratch) })
    }

    fn command(&self) -> std::process::Command {
        let mut command = process::command(&self.path);
        // GODEBUG changes how go/types works in this program, and not what the compiler accepts.
        command.env_remove("GODEBUG");
        command
    }

    pub fn converse(&self, go: &Go) -> io::Result<Dialogue> {
        Dialogue::start(&mut self.command(), go.timeout)
    }

    /// Its output, or why it stopped. `feed` writes its input.
    pub fn run(
        &self,
        go: &Go,
        feed: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
    ) -> Result<Vec<u8>, String> {
        let output = process::run_fed(&mut self.command(), feed, go.timeout);
        let output = output.map_err(|error| error.to_string())?;
        let why = || {
            output.stderr.lines().next().map_or("it was killed, perhaps for lack of memory".into(), excerpt)
        };
        if output.succeeded { Ok(output.stdout) } else { Err(why()) }
    }
}
