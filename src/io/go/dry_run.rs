//! Runs the real go command on copies of go.mod and go.sum, with the project's source left where it is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use super::{with_requests, without_downloads};
use crate::error::{Error, Result};
use crate::formats::target::Target;
use crate::io::process::Scratch;
use crate::io::web::credentials::redact;
use crate::io::{Failure, Go, Lack, files, progress};

/// How many requests `go get` and tidy may have under way.
const REQUESTS: usize = 16;

/// What go printed, or why it failed.
pub type Said = std::result::Result<String, String>;

/// A go.work that names its folders by absolute paths, and its go.work.sum.
pub struct Workspace<'a> {
    pub text: String,
    pub sums: &'a str,
}

pub struct DryRun<'a> {
    go: &'a Go,
    scratch: Scratch,
    folders: Vec<PathBuf>,
    /// Files that go is to see in the project, though they are not there.
    overlay: BTreeMap<PathBuf, PathBuf>,
}

impl<'a> DryRun<'a> {
    pub fn new(go: &'a Go) -> Result<Self> {
        Ok(Self { go, scratch: Scratch::new()?, folders: Vec::new(), overlay: BTreeMap::new() })
    }

    /// Modules are numbered in the order in which they are added.
    pub fn add_module(&mut self, folder: &Path, go_mod: &str, go_sum: &str) -> Result<()> {
        let index = self.folders.len();
        self.scratch.write(format!("{index}/go.mod"), go_mod)?;
        self.scratch.write(format!("{index}/go.sum"), go_sum)?;
        self.folders.push(folder.to_owned());
        Ok(())
    }

    pub fn pretend(&mut self, path: PathBuf, contents: &str) -> Result<()> {
        let file = self.scratch.write(format!("overlay/{}", self.overlay.len()), contents)?;
        self.overlay.insert(path, file);
        Ok(())
    }

    /// Makes go read the copies of another run's go.mod files in place of the real ones.
    pub fn see(&mut self, copies: &[(PathBuf, PathBuf)]) {
        self.overlay.extend(copies.iter().cloned());
    }

    /// The real go.mod of a module, and its copy.
    pub fn copy_of(&self, module: usize) -> (PathBuf, PathBuf) {
        (self.folders[module].join("go.mod"), self.file(module, "go.mod"))
    }

    /// The go.work.sum as the last command in the workspace has left it.
    pub fn workspace_sums(&self) -> Result<Option<String>> {
        files::read_if_present(&self.scratch.path().join("go.work.sum"))
    }

    fn file(&self, module: usize, name: &str) -> PathBuf {
        self.scratch.path().join(module.to_string()).join(name)
    }

    /// The go.mod and go.sum as they are now.
    pub fn read(&self, module: usize) -> Result<(String, String)> {
        let sums = files::read_if_present(&self.file(module, "go.sum"))?;
        Ok((files::read_mod_file(&self.file(module, "go.mod"))?, sums.unwrap_or_default()))
    }

    /// Runs `go VERB ARGUMENTS` for one module alone, in its folder unless another is given.
    pub fn run(
        &self,
        module: usize,
        folder: Option<&Path>,
        verb: &[&str],
        arguments: &[String],
    ) -> Result<Said> {
        let mut command = self.go.command(folder.unwrap_or(&self.folders[module]));
        self.enter_module(with_requests(&mut command, REQUESTS).args(verb), module)?;
        self.finish(command.args(arguments), verb)
    }

    /// The path and the version of each dependency, a line each.
    pub fn build_list(&self, work: Option<&Workspace>) -> Result<Said> {
        let mut command = self.go.command(&self.folders[0]);
        command.arg("list");
        match work {
            Some(work) => self.enter_workspace(&mut command, work)?,
            None => {
                // The graph is in the module cache by now. With a proxy, go would ask for the time of one release
                // after the other.
                without_downloads(&mut command);
                self.enter_module(&mut command, 0)?;
            }
        }
        let format = "{{if not .Main}}{{.Path}} {{.Version}}{{end}}";
        self.finish(command.args(["-mod=readonly", "-m", "-e", "-f", format, "all"]), &["list"])
    }

    pub fn run_in_workspace(&self, work: &Workspace, verb: &[&str], arguments: &[String]) -> Result<Said> {
        let mut command = self.go.command(&self.folders[0]);
        self.enter_workspace(command.args(verb), work)?;
        self.finish(command.args(arguments), verb)
    }

    /// Runs `go list` for a target, with the user's own flags.
    pub fn list(&self, work: Option<&Workspace>, target: &Target, arguments: &[String]) -> Result<Said> {
        let mut command = self.for_target(&["list"], work, target)?;
        self.finish(command.args(arguments), &["list"])
    }

    fn for_target(&self, verb: &[&str], work: Option<&Workspace>, target: &Target) -> Result<Command> {
        let mut command = self.go.with_user_flags(&self.folders[0]);
        command.args(verb).arg("-buildvcs=false").env("GOTMPDIR", self.scratch.path());
        command.envs(target.environment()).args(target.flags());
        match work {
            Some(work) => self.enter_workspace(&mut command, work)?,
            None => self.enter_module(&mut command, 0)?,
        }
        Ok(command)
    }

    /// Compiles and links with the user's own flags, and keeps nothing. A failure is given as go printed it.
    pub fn compile(&self, work: Option<&Workspace>, target: &Target, arguments: &[String]) -> Result<Said> {
        for verb in [&["build"][..], &["test", "-c", "-vet=off"]] {
            let mut command = self.for_target(verb, work, target)?;
            command.args(["-o", if cfg!(windows) { "NUL" } else { "/dev/null" }]);
            // The tests of a tool are not the project's.
            command.args(
                arguments
                    .iter()
                    .filter(|word| verb[0] == "build" || word.starts_with('-') || word.ends_with("...")),
            );
            let output = progress::during(format!("running go {}", verb[0]), || {
                self.go.retrying(|| self.go.run(&mut command))
            })?;
            if !output.succeeded {
                outside_failure(self.go.failure(&output.stderr), "go build")?;
                return Ok(Err(redact(&output.stderr)));
            }
        }
        Ok(Ok(String::new()))
    }

    fn enter_module(&self, command: &mut Command, module: usize) -> Result<()> {
        let mut overlay = self.overlay.clone();
        overlay.remove(&self.copy_of(module).0);
        command.arg(flag("modfile", &self.file(module, "go.mod"))).arg(self.overlay_flag(&overlay)?);
        Ok(())
    }

    fn enter_workspace(&self, command: &mut Command, work: &Workspace) -> Result<()> {
        let mut overlay = self.overlay.clone();
        for (module, folder) in self.folders.iter().enumerate() {
            overlay.extend(["go.mod", "go.sum"].map(|name| (folder.join(name), self.file(module, name))));
        }
        self.scratch.write("go.work.sum", work.sums)?;
        command.env("GOWORK", self.scratch.write("go.work", &work.text)?).arg(self.overlay_flag(&overlay)?);
        Ok(())
    }

    fn overlay_flag(&self, overlay: &BTreeMap<PathBuf, PathBuf>) -> Result<std::ffi::OsString> {
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        let replace: BTreeMap<String, String> =
            overlay.iter().map(|(path, file)| (text(path), text(file))).collect();
        let file =
            self.scratch.write("overlay.json", serde_json::json!({ "Replace": replace }).to_string())?;
        Ok(flag("overlay", &file))
    }

    fn finish(&self, command: &mut Command, verb: &[&str]) -> Result<Said> {
        let name = format!("go {}", verb.join(" "));
        let started = Instant::now();
        let said = progress::during(format!("trying {name} on a copy"), || run(self.go, command, &name))?;
        tracing::debug!(took = ?started.elapsed(), "{name}");
        Ok(said.map_err(|why| why.replace(&*self.scratch.path().to_string_lossy(), "copy")))
    }
}

fn run(go: &Go, command: &mut Command, name: &str) -> Result<Said> {
    let output = go.retrying(|| go.run(command))?;
    if output.succeeded {
        return Ok(Ok(output.text()));
    }
    let failure = go.failure(&output.stderr);
    outside_failure(failure, name)?;
    Ok(Err(format!("{name}: {}", failure.message)))
}

/// A failure to download says nothing about what was tried, so it ends the job.
fn outside_failure(failure: Failure, name: &str) -> Result<()> {
    let is_compiler = failure.message.starts_with("# ");
    match !is_compiler && (failure.lack == Lack::Outage || failure.is_cut_off()) {
        true => Err(Error::Refused(format!("{name} could not download what it needs: {}", failure.message))),
        false => Ok(()),
    }
}

fn flag(name: &str, path: &Path) -> std::ffi::OsString {
    let mut flag = std::ffi::OsString::from(format!("-{name}="));
    flag.push(path);
    flag
}

/// Runs `go work vendor` for the real workspace, into another folder.
pub fn vendor_workspace(go: &Go, go_work: &Path, into: &Path) -> Result<Said> {
    let mut command = go.command(go_work.parent().unwrap_or(Path::new(".")));
    run(go, command.env("GOWORK", go_work).args(["work", "vendor"]).arg(flag("o", into)), "go work vendor")
}

/// Runs `go mod vendor` in the folder of a module.
pub fn vendor_module(go: &Go, folder: &Path) -> Result<Said> {
    run(go, go.command(folder).args(["mod", "vendor"]), "go mod vendor")
}
