//! The rewritten project is judged in a copy that has only its Go files and module files.

use std::path::{Path, PathBuf};

use super::imports;
use crate::error::Result;
use crate::formats::Map;
use crate::io::files;
use crate::io::process::Scratch;
use crate::resolve::{Outcome, Project};

pub struct Copy {
    scratch: Scratch,
    /// The real folder that it stands for.
    root: PathBuf,
}

impl Copy {
    /// `rewritten` has the texts that differ from those on the disk.
    pub fn of(outcomes: &[&Outcome], rewritten: &Map<&Path, &str>) -> Result<Self> {
        let documents = || outcomes.iter().flat_map(|outcome| outcome.project.documents());
        let holds_all = |root: &&Path| documents().all(|document| document.path.starts_with(root));
        let root = outcomes[0].project.folder.ancestors().find(holds_all).unwrap_or(Path::new("/"));
        let scratch = Scratch::new()?;
        let write = |path: &Path, text: &str| scratch.write(files::relative(path, root), text).map(drop);
        for document in documents() {
            write(&document.path, &document.text)?;
            document.sums.iter().try_for_each(|sums| write(&document.sums_path(), sums))?;
        }
        for outcome in outcomes {
            for member in 0..outcome.project.members.len() {
                for path in imports::go_files(outcome, member)? {
                    match rewritten.get(path.as_path()) {
                        Some(text) => write(&path, text)?,
                        None => write(&path, &files::read_source(&path)?)?,
                    }
                }
            }
        }
        Ok(Self { scratch, root: root.to_owned() })
    }

    pub fn open(&self, real: &Project) -> Result<Project> {
        let moved =
            |path: &Path| files::join_lexically(self.scratch.path(), &files::relative(path, &self.root));
        let work = real.work.as_ref().map(|work| moved(&work.path));
        let mut project = Project::open_with(&moved(real.home()), work.as_deref(), real.store.clone())?;
        project
            .members
            .iter_mut()
            .zip(&real.members)
            .for_each(|(copy, real)| copy.is_skipped = real.is_skipped);
        let stands_for = Some((self.scratch.path().to_owned(), self.root.clone()));
        Ok(Project {
            folder: moved(&real.folder),
            active: real.active,
            // The type check reads patched packages from the real folders.
            vendor: real.vendor.clone(),
            member_vendors: real.member_vendors.clone(),
            stands_for,
            ..project
        })
    }
}
