//! The copy of the repository in which the tests run, and how a state gets there.

use std::path::{Path, PathBuf};

use crate::apply::prove::prove;
use crate::apply::vendor;
use crate::apply::write::{self, Remarks};
use crate::error::Result;
use crate::formats::Name;
use crate::formats::modfile::uses;
use crate::io::go::dry_run::Said;
use crate::io::mirror::Mirror;
use crate::io::{files, progress};
use crate::resolve::{Outcome, Project};
use crate::rules::Analysis;
use crate::testing::Setup;
use crate::testing::state::State;

/// The files that differ between the work tree and an earlier revision, each as it was there.
pub struct Revision(pub Vec<(PathBuf, OldFile)>);

pub enum OldFile {
    Absent,
    File(Vec<u8>),
    Link(PathBuf),
}

pub struct TestCopy {
    pub mirror: Mirror,
}

impl TestCopy {
    /// It has the repository, and whatever the projects use from outside that.
    pub fn of(setup: &Setup, parts: &[Analysis]) -> Result<Self> {
        let mut roots = vec![setup.repository_root.clone()];
        let mut caches = vec![files::real_path(&std::env::temp_dir())];
        caches.extend(["GOCACHE", "MODCLASH_CACHE"].into_iter().filter_map(files::path_from_env));
        for part in parts {
            let project = &part.outcome.project;
            roots.extend(used_paths(&part.outcome));
            if let Some(before) = &part.before {
                roots.extend(replacement_folders(project, before));
            }
            caches.extend(project.go.as_ref().map(|go| go.settings.module_cache.clone()));
        }
        roots.extend(roots.clone().iter().map(|root| files::real_path(root)));
        roots.retain(|root| files::is_present(root));
        Ok(Self { mirror: Mirror::of(roots, caches, setup.timeout)? })
    }

    fn reset(&mut self) -> Result<()> {
        progress::during("copying the repository", || self.mirror.reset())
    }

    /// Without a revision, it goes back to the work tree.
    pub fn go_back_to(&mut self, revision: Option<&Revision>) -> Result<()> {
        self.reset()?;
        let Some(revision) = revision else { return Ok(()) };
        // What is new goes first, since it may be in the place of an old folder.
        for (path, _) in revision.0.iter().filter(|(_, old)| matches!(old, OldFile::Absent)) {
            self.mirror.remove(path)?;
        }
        for (path, old) in &revision.0 {
            match old {
                OldFile::Absent => {}
                OldFile::File(contents) => self.mirror.write(path, contents)?,
                OldFile::Link(target) => self.mirror.write_link(path, target)?,
            }
        }
        Ok(())
    }

    /// Leaves the copy as `--write` would leave the project. The inner error is what go has against the state.
    pub fn write(&mut self, state: &State, successors: &[(Name, Name)]) -> Result<Said> {
        self.reset()?;
        let proofs = prove(&state.rewritten())?;
        if let Some(why) = proofs.iter().find_map(|proved| proved.result.clone().err()) {
            return Ok(Err(why));
        }
        for file in state.parts.iter().take(1).flat_map(|part| part.outcome.scenario.sources.files()) {
            self.write_file(&file.path, &file.new)?;
        }
        let remarks = Remarks { reason: &|_| "added with modclash".to_owned(), successors };
        for proved in &proofs {
            for revision in write::revisions(proved.outcome, remarks, Some(proved))? {
                self.write_file(&revision.document.path, &revision.text)?;
                if let Some(sums) = revision.sums.filter(|sums| !sums.is_empty()) {
                    self.write_file(&revision.document.sums_path(), &sums)?;
                }
            }
        }
        for proved in &proofs {
            let said = vendor::write_in_copy(proved.outcome, successors, &self.mirror)?;
            if said.is_err() {
                return Ok(said);
            }
        }
        Ok(Ok(String::new()))
    }

    /// A `use` line with an absolute path would have go test the project itself.
    pub fn redirect_members(&self, project: &Project) -> Result<()> {
        let Some(work) = &project.work else { return Ok(()) };
        let Some(text) = files::read_if_present(&self.mirror.place_of(&work.path))? else { return Ok(()) };
        let redirected = uses::redirected(&text, |folder| {
            let folder = Path::new(folder);
            Ok(Some(if folder.is_absolute() { self.mirror.place_of(folder) } else { folder.to_owned() }))
        })?;
        if redirected == text { Ok(()) } else { self.write_file(&work.path, &redirected) }
    }

    /// As in `--write`, a link stays one and its target changes.
    fn write_file(&self, path: &Path, text: &str) -> Result<()> {
        let target = files::real_path(path);
        self.mirror.write(if self.mirror.has(&target) { &target } else { path }, text.as_bytes())
    }
}

/// The folders of a project's members and replacements, and its go.work with what belongs to that.
fn used_paths(outcome: &Outcome) -> Vec<PathBuf> {
    let project = &outcome.project;
    let mut paths: Vec<PathBuf> = project.members.iter().map(|member| member.folder().to_owned()).collect();
    paths.extend(replacement_folders(project, outcome));
    paths.extend(project.vendors().map(|vendor| vendor.folder.clone()));
    if let Some(work) = &project.work {
        paths.extend([work.path.clone(), work.sums_path()]);
    }
    paths
}

/// Where the relative `replace` lines of an outcome lead from the files of `project`.
fn replacement_folders(project: &Project, outcome: &Outcome) -> Vec<PathBuf> {
    let manifests = outcome.state.manifests.iter().chain(&outcome.state.work);
    let mut folders = Vec::new();
    for (document, manifest) in project.documents().zip(manifests) {
        for line in manifest.replaces.iter().filter(|line| line.new.release().is_none()) {
            let name = line.new.argument();
            if Path::new(&name).is_relative() {
                folders.push(files::join_lexically(document.folder(), &name));
            }
        }
    }
    folders
}
