//! The Go program that runs `go/types`: built once for each Go release, and kept alive for a run.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command};
use std::sync::mpsc::Receiver;
use std::time::Duration;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::cache::Cache;
use super::process::{Pipes, Running, Scratch, drain};
use super::{Go, progress};
use crate::formats::Name;
use crate::formats::constraint::Platform;
use crate::formats::text::excerpt;

const SOURCES: [(&str, &str); 6] = [
    ("main.go", include_str!("../typehelper/main.go")),
    ("memo.go", include_str!("../typehelper/memo.go")),
    ("outline.go", include_str!("../typehelper/outline.go")),
    ("source.go", include_str!("../typehelper/source.go")),
    ("verdict.go", include_str!("../typehelper/verdict.go")),
    ("world.go", include_str!("../typehelper/world.go")),
];

/// Which files of a folder make up a unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Files {
    Library,
    WithTests,
    ExternalTests,
}

#[derive(Serialize)]
pub struct Definition {
    pub id: i64,
    pub path: Name,
    pub dir: String,
    pub language: String,
    pub files: Files,
    /// Without the standard library. A negative number stands for a package that cannot be had.
    pub imports: BTreeMap<Name, i64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Message {
    pub file: Name,
    pub line: u32,
    pub column: u32,
    pub text: String,
    /// The missing name is in a file that build constraints exclude.
    pub left_out: bool,
}

impl Message {
    /// The file is then left out of the type check.
    pub fn is_syntax_error(&self) -> bool {
        self.text.starts_with("syntax error: ")
    }
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Verdict {
    pub messages: Vec<Message>,
    /// cgo is not run, so some messages may be false.
    pub near_cgo: bool,
    /// Something that the package imports is itself broken or absent.
    pub downstream: bool,
    /// Why the package could not be checked; empty if it was.
    pub failure: String,
}

pub struct Helper {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    errors: Receiver<Vec<u8>>,
    _running: Running,
    _scratch: Option<Scratch>,
}

/// Differs whenever the same package could get another verdict.
pub fn identity(go: &Go) -> String {
    let mut hasher = blake3::Hasher::new();
    let settings = &go.settings;
    let toolchain = [&settings.release, &settings.host.0, &settings.host.1, &settings.experiments];
    for part in SOURCES.iter().map(|(_, text)| *text).chain(toolchain.map(String::as_str)) {
        hasher.update(part.as_bytes()).update(b"\0");
    }
    hasher.finalize().to_hex().to_string()
}

impl Helper {
    pub fn start(go: &Go, cache: &Cache, platform: &Platform) -> Result<Self, String> {
        let key = ["helper", &identity(go)];
        let (program, scratch) = match cache.program(&key) {
            Some(program) => (program, None),
            None => {
                let scratch = Scratch::new().map_err(|error| error.to_string())?;
                let program = progress::during("building the type checker", || build(go, &scratch))?;
                cache.put_program(&key, &program);
                (program, Some(scratch))
            }
        };
        let (running, Pipes { input, output, errors }) = Running::start(&mut command(&program, go, platform))
            .map_err(|error| format!("the type checker did not start: {error}"))?;
        Ok(Self {
            input,
            output: BufReader::new(output),
            errors: drain(errors),
            _running: running,
            _scratch: scratch,
        })
    }

    /// One verdict for each of `check`, in order.
    pub fn ask(&mut self, define: &[Definition], check: &[i64]) -> Result<Vec<Verdict>, String> {
        let mut line = String::new();
        let request = format!("{}\n", serde_json::json!({ "define": define, "check": check }));
        let sent = self.input.write_all(request.as_bytes()).and_then(|()| self.input.flush());
        let _ = sent.and_then(|()| self.output.read_line(&mut line));
        match serde_json::from_str::<Vec<Verdict>>(&line) {
            Ok(verdicts) if verdicts.len() == check.len() => Ok(verdicts),
            _ => {
                let errors = self.errors.recv_timeout(Duration::from_secs(2)).unwrap_or_default();
                let errors = String::from_utf8_lossy(&errors);
                let why =
                    errors.lines().next().map_or("it was killed, perhaps for lack of memory".into(), excerpt);
                Err(format!("the type checker stopped: {why}"))
            }
        }
    }
}

fn build(go: &Go, scratch: &Scratch) -> Result<PathBuf, String> {
    // The `go` line sets how go/types treats aliases, so it has to be that of the toolchain.
    let go_mod = format!("module typehelper\n\ngo 1.{}\n", go.version.minor());
    for (name, text) in SOURCES.into_iter().chain([("go.mod", go_mod.as_str())]) {
        scratch.write(name, text).map_err(|error| error.to_string())?;
    }
    let program = scratch.path().join(format!("typehelper{}", env::consts::EXE_SUFFIX));
    let mut command = go.command(scratch.path());
    command.args(["build", "-ldflags=-s -w", "-o"]).arg(&program).arg(".");
    command.env("GOOS", &go.settings.host.0).env("GOARCH", &go.settings.host.1);
    // go's temporary files then go when the scratch folder does, even after an interruption.
    let output = go.run(command.env("GOTMPDIR", scratch.path())).map_err(|error| error.to_string())?;
    match output.succeeded && fs::metadata(&program).is_ok() {
        true => Ok(program),
        false => Err(format!("the type checker could not be built: {}", go.failure(&output.stderr).message)),
    }
}

fn command(program: &Path, go: &Go, platform: &Platform) -> Command {
    let mut command = Command::new(program);
    command
        .args(&platform.tags)
        .env("GOROOT", &go.settings.root)
        .env("GOEXPERIMENT", &go.settings.experiments);
    command.env("GOOS", &platform.os).env("GOARCH", &platform.arch);
    command.env("CGO_ENABLED", if platform.cgo { "1" } else { "0" });
    command
}
