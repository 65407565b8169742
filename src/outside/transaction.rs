//! Replaces several files of the project together, or none of them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::files;
use super::process::{Scratch, uninterrupted};
use crate::error::{Error, Result};

/// Everything is written beside its target first, so that committing only renames, which needs no space.
#[derive(Default)]
pub struct Transaction {
    /// Each file with the contents that the plan was made for.
    expected: Vec<(PathBuf, Option<String>)>,
    moves: Vec<Move>,
}

struct Move {
    staged: PathBuf,
    target: PathBuf,
    /// Where the old contents wait for a rollback.
    backup: PathBuf,
    _scratch: Scratch,
}

impl Transaction {
    /// Makes the commit fail if the file no longer has these contents.
    pub fn expect(&mut self, path: &Path, contents: Option<&str>) {
        self.expected.push((path.to_owned(), contents.map(str::to_owned)));
    }

    pub fn write(&mut self, path: &Path, contents: &str) -> Result<()> {
        // A symbolic link stays one, and what it points at changes.
        let target = dunce::canonicalize(path).unwrap_or(path.to_owned());
        let permissions = fs::metadata(&target).map(|metadata| metadata.permissions()).ok();
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(Error::advised(
                format!("{} is read-only", path.display()),
                "make it writable and run this again",
            ));
        }
        let scratch = Scratch::inside(target.parent().unwrap_or(Path::new(".")))?;
        let (staged, backup) = (scratch.write("new", contents)?, scratch.path().join("old"));
        File::options()
            .write(true)
            .open(&staged)
            .and_then(|file| file.sync_all())
            .map_err(Error::io("write", path))?;
        if let Some(permissions) = permissions {
            fs::set_permissions(&staged, permissions).map_err(Error::io("write", path))?;
            fs::copy(&target, &backup).map_err(Error::io("back up", path))?;
        }
        self.moves.push(Move { staged, target, backup, _scratch: scratch });
        Ok(())
    }

    /// Replaces a folder with the one that `make` creates at the path which it is given.
    pub fn replace_folder(&mut self, target: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let target = dunce::canonicalize(target).unwrap_or(target.to_owned());
        let scratch = Scratch::inside(target.parent().unwrap_or(Path::new(".")))?;
        let (staged, backup) = (scratch.path().join("new"), scratch.path().join("old"));
        make(&staged)?;
        self.moves.push(Move { staged, target, backup, _scratch: scratch });
        Ok(())
    }

    /// `then` runs with the new files in place. If it fails, the old ones come back.
    pub fn commit(self, then: impl FnOnce() -> Result<()>) -> Result<()> {
        uninterrupted(|| {
            for (path, contents) in &self.expected {
                if files::read_if_present(path)? != *contents {
                    let problem = format!(
                        "{} changed while modclash was searching, so nothing was written",
                        path.display()
                    );
                    return Err(Error::advised(problem, "run it again"));
                }
            }
            let mut done = 0;
            let result = self
                .moves
                .iter()
                .try_for_each(|step| step.apply().inspect(|()| done += 1))
                .and_then(|()| then());
            if result.is_err() {
                self.moves[..done].iter().rev().for_each(Move::undo);
            }
            result
        })
    }

    /// Applies the moves within the `then` of another transaction, where signals already wait.
    pub fn commit_nested(self) -> Result<()> {
        self.moves.iter().try_for_each(Move::apply)
    }
}

impl Move {
    fn apply(&self) -> Result<()> {
        if self.target.is_dir() {
            fs::rename(&self.target, &self.backup).map_err(Error::io("replace", &self.target))?;
            if !self.staged.exists() {
                return Ok(());
            }
        }
        fs::rename(&self.staged, &self.target).map_err(|error| {
            if self.backup.is_dir() {
                self.undo();
            }
            Error::io("replace", &self.target)(error)
        })
    }

    fn undo(&self) {
        if self.backup.is_dir() {
            let _ = fs::rename(&self.target, &self.staged);
        }
        let _ = if self.backup.exists() {
            fs::rename(&self.backup, &self.target)
        } else {
            fs::remove_file(&self.target)
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn staged(folder: &Path) -> Transaction {
        fs::write(folder.join("go.mod"), "old").unwrap();
        let mut transaction = Transaction::default();
        transaction.expect(&folder.join("go.mod"), Some("old"));
        transaction.write(&folder.join("go.sum"), "sums").unwrap();
        transaction.write(&folder.join("go.mod"), "new").unwrap();
        transaction
    }

    #[test]
    fn a_late_failure_brings_everything_back() {
        let folder = tempfile::tempdir().unwrap();
        assert!(staged(folder.path()).commit(|| Err(Error::Refused("no".into()))).is_err());
        assert_eq!(fs::read_to_string(folder.path().join("go.mod")).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_edit_made_meanwhile_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let transaction = staged(folder.path());
        fs::write(folder.path().join("go.mod"), "theirs").unwrap();
        assert!(transaction.commit(|| Ok(())).unwrap_err().to_string().contains("changed while"));
        assert_eq!(fs::read_to_string(folder.path().join("go.mod")).unwrap(), "theirs");
    }
}
