//! Replaces several files and folders of a repository together, or none of them.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::journal::{Exchange, Journal, STAGE_PREFIX, patiently};
use crate::error::{Error, Result};
use crate::formats::{Set, lock};
use crate::io::files;
use crate::io::process::{Cleanup, uninterrupted};

/// Everything is written beside its target first, so that applying only renames, which needs no space.
/// Dropping it before [`Transaction::commit`] brings everything back, and so does a signal.
pub struct Transaction {
    journal: Arc<Mutex<Journal>>,
    /// Each file with the contents that the plan was made for.
    expected: Vec<(PathBuf, Option<String>)>,
    staged: Vec<Exchange>,
    written: Set<PathBuf>,
    _cleanup: Cleanup,
}

impl Transaction {
    /// Waits for another writer in the repository of `folder`, for as long as `patience`.
    pub fn begin(folder: &Path, patience: Duration) -> Result<Self> {
        let guard = |journal: Journal| {
            let journal = Arc::new(Mutex::new(journal));
            let shared = journal.clone();
            let _cleanup = Cleanup::new(move || {
                // If this fails, the journal stays for the next writer.
                let mut journal = lock(&shared);
                let _ = journal.settle().and_then(|_| journal.remove());
            });
            Self { journal, expected: Vec::new(), staged: Vec::new(), written: Set::default(), _cleanup }
        };
        patiently(patience, || Ok(Journal::try_begin(folder)?.map(guard)))
    }

    /// Makes applying fail if the file no longer has these contents.
    pub fn expect(&mut self, path: &Path, contents: Option<&str>) {
        self.expected.push((path.to_owned(), contents.map(str::to_owned)));
    }

    fn stage(&mut self, path: &Path) -> Result<&Exchange> {
        // A symbolic link stays one, and what it points at changes.
        let target = files::real_path(path);
        let unique = blake3::hash(format!("{target:?}{:?}", SystemTime::now()).as_bytes()).to_hex();
        let stage = target.with_file_name(format!("{STAGE_PREFIX}{}", &unique[..12]));
        uninterrupted(|| {
            lock(&self.journal).announce_stage(&stage)?;
            fs::create_dir(&stage).map_err(Error::io("write beside", path))?;
            files::take_owner_of(&target, &stage);
            Ok::<_, Error>(())
        })?;
        self.staged.push(Exchange { stage, target });
        Ok(&self.staged[self.staged.len() - 1])
    }

    pub fn write(&mut self, path: &Path, contents: &str) -> Result<()> {
        // A file and a link to it are written once.
        if !self.written.insert(files::real_path(path)) {
            return Ok(());
        }
        let permissions = fs::metadata(path).map(|metadata| metadata.permissions()).ok();
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            let problem = format!("{} is read-only", path.display());
            return Err(Error::advised(problem, "make it writable and run this again"));
        }
        let swap = self.stage(path)?;
        let write = || {
            let mut file = File::create(swap.staged())?;
            file.write_all(contents.as_bytes())?;
            files::take_owner_of(&swap.target, &swap.staged());
            if let Some(permissions) = permissions {
                file.set_permissions(permissions)?;
                fs::copy(&swap.target, swap.backup())?;
                files::take_owner_of(&swap.target, &swap.backup());
                File::options().write(true).open(swap.backup())?.sync_all()?;
            }
            file.sync_all()
        };
        uninterrupted(write).map_err(Error::io("write", path))
    }

    /// Replaces a folder with the one that `make` creates at the path which it is given.
    /// What both have keeps its owner and its mode.
    pub fn replace_folder<T>(&mut self, target: &Path, make: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let swap = self.stage(target)?;
        let staged = swap.staged();
        let made = make(&staged)?;
        for entry in walkdir::WalkDir::new(&staged).contents_first(true).into_iter().flatten() {
            let old = swap.target.join(entry.path().strip_prefix(&staged).unwrap_or(Path::new("")));
            files::take_owner_of(&old, entry.path());
            if let Ok(metadata) = old.symlink_metadata()
                && metadata.is_dir() == entry.file_type().is_dir()
                && !metadata.is_symlink()
                && !entry.file_type().is_symlink()
            {
                fs::set_permissions(entry.path(), metadata.permissions())
                    .map_err(Error::io("write", &old))?;
            }
        }
        Ok(made)
    }

    /// Puts what is staged in place. More can be staged after it, and all can still be taken back.
    pub fn apply(&mut self) -> Result<()> {
        uninterrupted(|| {
            for (path, contents) in std::mem::take(&mut self.expected) {
                if files::read_if_present(&path)? != contents {
                    let problem = format!("{} changed meanwhile, so nothing was written", path.display());
                    return Err(Error::advised(problem, "run it again"));
                }
            }
            let swaps = std::mem::take(&mut self.staged);
            lock(&self.journal).announce_swaps(&swaps)?;
            swaps.iter().try_for_each(Exchange::apply)
        })
    }

    pub fn commit(mut self) -> Result<()> {
        self.apply()?;
        uninterrupted(|| lock(&self.journal).mark_done())
    }
}

#[cfg(test)]
mod tests {
    use super::super::journal::{Recovery, recover};
    use super::*;

    const PATIENCE: Duration = Duration::from_millis(200);
    const FILES: [&str; 3] = ["go.mod", "go.sum", "vendor/a"];

    fn staged(folder: &Path) -> Transaction {
        fs::create_dir(folder.join("vendor")).unwrap();
        ["go.mod", "vendor/a"].iter().for_each(|name| fs::write(folder.join(name), "old").unwrap());
        let mut transaction = Transaction::begin(folder, PATIENCE).unwrap();
        transaction.expect(&folder.join("go.mod"), Some("old"));
        transaction.write(&folder.join("go.mod"), "new").unwrap();
        transaction.write(&folder.join("go.sum"), "new").unwrap();
        let make = |into: &Path| {
            fs::create_dir(into)
                .and_then(|()| fs::write(into.join("a"), "new"))
                .map_err(Error::io("write", into))
        };
        transaction.replace_folder(&folder.join("vendor"), make).unwrap();
        transaction
    }

    /// The contents of the files, once nothing else is left in the folder.
    fn state(folder: &Path) -> [String; 3] {
        let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(names.filter(|name| name.to_string_lossy().starts_with('.')).count(), 0);
        FILES.map(|name| fs::read_to_string(folder.join(name)).unwrap_or_default())
    }

    /// A copy of the folder as a kill after so many renames would leave it.
    fn killed_after(renames: usize) -> tempfile::TempDir {
        let [folder, copy] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let transaction = staged(folder.path());
        let swaps = &transaction.staged;
        lock(&transaction.journal).announce_swaps(swaps).unwrap();
        match renames {
            3 => {
                swaps[..2].iter().for_each(|swap| swap.apply().unwrap());
                fs::rename(&swaps[2].target, swaps[2].backup()).unwrap();
            }
            _ => swaps.iter().take(renames).for_each(|swap| swap.apply().unwrap()),
        }
        for entry in walkdir::WalkDir::new(folder.path()).min_depth(1).into_iter().flatten() {
            let to = copy.path().join(entry.path().strip_prefix(folder.path()).unwrap());
            if entry.path().is_dir() { fs::create_dir(to) } else { fs::copy(entry.path(), to).map(drop) }
                .unwrap();
        }
        copy
    }

    #[test]
    fn a_commit_writes_all_and_a_late_failure_nothing() {
        let [folder, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        staged(folder.path()).commit().unwrap();
        assert_eq!(state(folder.path()), ["new"; 3]);
        staged(other.path()).apply().unwrap();
        assert_eq!(state(other.path()), ["old", "", "old"]);
    }

    #[test]
    fn an_edit_made_meanwhile_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let transaction = staged(folder.path());
        fs::write(folder.path().join("go.mod"), "theirs").unwrap();
        assert!(transaction.commit().unwrap_err().to_string().contains("changed meanwhile"));
        assert_eq!(state(folder.path()), ["theirs", "", "old"]);
    }

    #[test]
    fn a_kill_after_any_rename_is_undone() {
        for renames in 0..=4 {
            let folder = killed_after(renames);
            assert_eq!(recover(folder.path(), PATIENCE).unwrap(), Some(Recovery::Undone));
            assert_eq!(state(folder.path()), ["old", "", "old"], "after {renames}");
        }
    }

    #[test]
    fn an_edit_after_a_kill_is_kept_and_nothing_more_is_written() {
        let changed = || Recovery::Left { changed: vec!["go.mod".into()] };
        for (renames, recovery, rest) in [
            (0, Recovery::Undone, ["", "old"]),
            (1, changed(), ["", "old"]),
            (3, changed(), ["new", "old"]),
            (4, Recovery::Finished, ["new"; 2]),
        ] {
            let folder = killed_after(renames);
            fs::write(folder.path().join("go.mod"), "theirs").unwrap();
            assert_eq!(recover(folder.path(), PATIENCE).unwrap(), Some(recovery));
            assert_eq!(state(folder.path()), ["theirs", rest[0], rest[1]], "after {renames}");
        }
    }

    #[test]
    fn a_write_that_the_user_has_taken_back_is_not_replayed() {
        for renames in 2..=4 {
            let folder = killed_after(renames);
            fs::remove_file(folder.path().join("go.sum")).unwrap();
            fs::write(folder.path().join("go.mod"), "old, and more work").unwrap();
            assert_eq!(recover(folder.path(), PATIENCE).unwrap(), Some(Recovery::Undone));
            assert_eq!(state(folder.path()), ["old, and more work", "", "old"], "after {renames}");
        }
    }

    #[test]
    fn what_git_restore_leaves_of_a_new_folder_goes_and_later_work_stays() {
        let folder = killed_after(4);
        let path = |name: &str| folder.path().join(name);
        fs::create_dir(path("vendor/new")).unwrap();
        let (now, hour) = (SystemTime::now(), Duration::from_secs(3600));
        for (name, time) in [("vendor/new/b", now - hour), ("vendor/mine", now + hour)] {
            File::create(path(name)).unwrap().set_modified(time).unwrap();
        }
        ["go.mod", "vendor/a"].iter().for_each(|name| fs::write(path(name), "old").unwrap());
        assert_eq!(recover(folder.path(), PATIENCE).unwrap(), Some(Recovery::Undone));
        assert_eq!(state(folder.path()), ["old", "", "old"]);
        assert_eq!(files::all_names_below(&path("vendor")), ["a", "mine"]);
    }

    /// An interrupted write has to be mended by whichever release runs next.
    #[test]
    fn the_journal_of_the_first_release_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        fs::create_dir(folder.path().join(".modclash-a")).unwrap();
        write(".modclash-a/old", "old");
        write("go.mod", "new");
        let journal = r#"{"stage":".modclash-a"}
{"swap":{"stage":".modclash-a","name":"go.mod","old":"36138824cfcd0928a437d4721c5d94f406bda0d6ae1ae9836b0d9260ce0a50bd","new":"fa3ee0e1a11764264e17d99fab71f651b832ec030b192b30ea85298e2fc00121"}}
"#;
        write(".modclash-journal", journal);
        assert_eq!(recover(folder.path(), PATIENCE).unwrap(), Some(Recovery::Undone));
        assert_eq!(state(folder.path())[0], "old");

        write(".modclash-journal", &format!("{journal}\"done\"\n"));
        assert_eq!(recover(folder.path(), PATIENCE).unwrap(), Some(Recovery::Finished));
    }

    #[test]
    fn two_writers_exclude_each_other() {
        let folder = tempfile::tempdir().unwrap();
        let first = staged(folder.path());
        let second = Transaction::begin(&folder.path().join("vendor"), PATIENCE);
        assert!(second.is_err_and(|error| error.to_string().contains("another modclash")));
        first.commit().unwrap();
        assert!(Transaction::begin(folder.path(), PATIENCE).is_ok());
    }
}
