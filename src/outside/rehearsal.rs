//! Runs the real go command on copies of go.mod and go.sum, with the project's source left where it is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::process::Scratch;
use super::{Go, Lack, files, progress};
use crate::error::{Error, Result};

/// What go printed, or why it failed.
pub type Said = std::result::Result<String, String>;

pub struct Rehearsal<'a> {
    go: &'a Go,
    scratch: Scratch,
    folders: Vec<PathBuf>,
    /// Files that go is to see in the project, though they are not there.
    overlay: BTreeMap<PathBuf, PathBuf>,
}

impl<'a> Rehearsal<'a> {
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
        command.args(verb).arg(flag("modfile", &self.file(module, "go.mod")));
        self.finish(command.arg(self.overlay_flag(&self.overlay)?).args(arguments), verb)
    }

    /// `go_work` has to name its folders by absolute paths.
    pub fn run_in_workspace(
        &self,
        go_work: &str,
        sums: &str,
        verb: &[&str],
        arguments: &[String],
    ) -> Result<Said> {
        let mut overlay = self.overlay.clone();
        for (module, folder) in self.folders.iter().enumerate() {
            overlay.extend(["go.mod", "go.sum"].map(|name| (folder.join(name), self.file(module, name))));
        }
        self.scratch.write("go.work.sum", sums)?;
        let mut command = self.go.command(&self.folders[0]);
        command.env("GOWORK", self.scratch.write("go.work", go_work)?).args(verb);
        self.finish(command.arg(self.overlay_flag(&overlay)?).args(arguments), verb)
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
        let said = progress::during(format!("trying {name} on a copy"), || run(self.go, command, &name))?;
        Ok(said.map_err(|why| why.replace(&*self.scratch.path().to_string_lossy(), "copy")))
    }
}

/// A failure to download says nothing about what was tried, so it ends the job.
fn run(go: &Go, command: &mut Command, name: &str) -> Result<Said> {
    let output = go.retrying(|| go.run(command))?;
    if output.succeeded {
        return Ok(Ok(output.text()));
    }
    let failure = go.failure(&output.stderr);
    let is_outside =
        ["dial tcp", "lookup disabled by GOPROXY=off"].iter().any(|sign| failure.message.contains(sign));
    match failure.lack == Lack::Outage || is_outside {
        true => Err(Error::Refused(format!("{name} could not download what it needs: {}", failure.message))),
        false => Ok(Err(format!("{name}: {}", failure.message))),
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
