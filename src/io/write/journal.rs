//! The record of a write that is under way, from which the next one clears up after a crash.
//!
//! It is one file at the top of the repository, and also the lock between writers. Each target has a
//! folder beside it, with `new` until it is put in place and `old` from then on.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use same_file::Handle;
use serde::{Deserialize, Serialize};

use super::retry::retried;
use crate::error::{Error, Result};
use crate::io::process::uninterrupted;
use crate::io::{files, progress};

const FILE_NAME: &str = ".modclash-journal";
pub(in crate::io) const STAGE_PREFIX: &str = ".modclash-";

/// One line of the journal. Paths are relative to its folder, so that a repository can move.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Entry {
    /// This folder is about to be made.
    Stage(String),
    /// The target is about to be replaced. A digest is absent where there is no such file.
    Swap {
        stage: String,
        name: String,
        old: Option<String>,
        new: Option<String>,
    },
    Done,
}

/// The replacement of one file or folder.
pub(in crate::io) struct Exchange {
    pub stage: PathBuf,
    pub target: PathBuf,
}

pub(in crate::io) struct Journal {
    file: File,
    folder: PathBuf,
}

/// What the next writer did about an interrupted one.
#[derive(Debug, PartialEq, Eq)]
pub enum Recovery {
    Undone,
    /// All its files were in place.
    Finished,
    /// Only some were, and the user has changed these of them since. So no file was touched.
    Left {
        changed: Vec<String>,
    },
}

/// Where the journal of a project in `folder` lies: at the top of all that one plan can write.
fn home(folder: &Path) -> &Path {
    let has = |folder: &Path, name: &str| folder.join(name).exists();
    let outermost =
        || folder.ancestors().filter(|above| has(above, "go.work") || has(above, "go.mod")).last();
    folder.ancestors().find(|above| has(above, ".git")).or_else(outermost).unwrap_or(folder)
}

/// The journal of a write that has not ended, if there is one for this folder.
pub fn unfinished(folder: &Path) -> Option<PathBuf> {
    files::find_upward(folder, FILE_NAME)
}

/// Waits for a write that is under way, and clears up after one that was killed.
pub fn recover(folder: &Path, patience: Duration) -> Result<Option<Recovery>> {
    let Some(path) = unfinished(folder) else { return Ok(None) };
    let folder = path.parent().unwrap_or(folder);
    let settle = |mut journal: Journal| journal.settle().and_then(|done| journal.remove().map(|()| done));
    patiently(patience, || Journal::try_lock(folder)?.map(settle).transpose())
}

/// Repeats an attempt while another writer keeps it from giving anything. A signal waits for each.
pub(in crate::io) fn patiently<T>(
    patience: Duration,
    mut attempt: impl FnMut() -> Result<Option<T>>,
) -> Result<T> {
    let started = Instant::now();
    progress::during("waiting for another modclash to finish writing", || {
        while started.elapsed() < patience {
            match uninterrupted(&mut attempt)? {
                Some(done) => return Ok(done),
                None => thread::sleep(Duration::from_millis(50)),
            }
        }
        Err(Error::advised("another modclash is writing to this repository", "run this again after it"))
    })
}

impl Journal {
    /// Starts an empty one, unless another writer has its own.
    pub fn try_begin(folder: &Path) -> Result<Option<Self>> {
        let Some(mut journal) = Self::try_lock(home(folder))? else { return Ok(None) };
        journal.settle()?;
        let emptied = journal.file.set_len(0).and_then(|()| journal.file.rewind());
        emptied.map_err(Error::io("write", &journal.path()))?;
        Ok(Some(journal))
    }

    fn path(&self) -> PathBuf {
        self.folder.join(FILE_NAME)
    }

    fn try_lock(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE_NAME);
        if path.is_symlink() {
            return Err(Error::advised(format!("{} is a link", path.display()), "delete it"));
        }
        let open = || -> io::Result<Option<File>> {
            let file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
            }
            files::take_owner_of(folder, &path);
            // The last holder may have removed it between the opening and the lock.
            let is_current = Handle::from_path(&path).ok() == Some(Handle::from_file(file.try_clone()?)?);
            Ok(is_current.then_some(file))
        };
        Ok(open().map_err(Error::io("lock", &path))?.map(|file| Self { file, folder: folder.to_owned() }))
    }

    fn append(&mut self, entries: &[Entry]) -> Result<()> {
        let line = |entry| serde_json::to_string(entry).expect("an entry has only strings") + "\n";
        let written = self.file.write_all(entries.iter().map(line).collect::<String>().as_bytes());
        written.and_then(|()| self.file.sync_data()).map_err(Error::io("write", &self.path()))
    }

    pub fn announce_stage(&mut self, stage: &Path) -> Result<()> {
        self.append(&[Entry::Stage(files::relative(stage, &self.folder))])
    }

    pub fn announce_swaps(&mut self, swaps: &[Exchange]) -> Result<()> {
        let entry = |swap: &Exchange| {
            Ok(Entry::Swap {
                stage: files::relative(&swap.stage, &self.folder),
                name: swap.target.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                old: digest(&swap.target)?,
                new: digest(&swap.staged())?,
            })
        };
        self.append(&swaps.iter().map(entry).collect::<Result<Vec<_>>>()?)
    }

    pub fn mark_done(&mut self) -> Result<()> {
        self.append(&[Entry::Done])
    }

    /// Takes back a write that has not ended, and removes what was staged.
    pub fn settle(&mut self) -> Result<Option<Recovery>> {
        let mut bytes = Vec::new();
        self.file
            .rewind()
            .and_then(|()| self.file.read_to_end(&mut bytes))
            .map_err(Error::io("read", &self.path()))?;
        // A line that was cut short announced something that had not begun.
        let lines = bytes.split(|byte| *byte == b'\n');
        let entries: Vec<Entry> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        let is_done = entries.iter().any(|entry| matches!(entry, Entry::Done));
        let recovery = if is_done { Recovery::Finished } else { self.settle_swaps(&entries)? };
        for entry in &entries {
            if let Entry::Stage(name) = entry
                && let Some(stage) = self.stage(name)
            {
                retried(|| fs::remove_dir_all(&stage)).map_err(Error::io("remove", &stage))?;
            }
        }
        Ok((!entries.is_empty()).then_some(recovery))
    }

    /// A journal is a file of the repository, so it may name nothing but what a writer has made.
    fn stage(&self, name: &str) -> Option<PathBuf> {
        let stage = files::join_lexically(&self.folder, name);
        let is_ours = stage.file_name()?.to_str()?.starts_with(STAGE_PREFIX);
        (is_ours && stage.is_dir() && !stage.is_symlink()).then_some(stage)
    }

    /// Undoes the write, unless the user may have built on it. It never writes more of the plan, since a
    /// file that has changed shows neither which side it started from nor whether the plan is still wanted.
    fn settle_swaps(&self, entries: &[Entry]) -> Result<Recovery> {
        let (mut in_place, mut changed) = (Vec::new(), Vec::new());
        let (mut is_partial, mut is_given_up) = (false, false);
        for entry in entries {
            let Entry::Swap { stage, name, old, new } = entry else { continue };
            let Some((stage, name)) = self.stage(stage).zip(Path::new(name).file_name()) else { continue };
            let swap = Exchange { target: stage.with_file_name(name), stage };
            if swap.staged().exists() {
                // Between its two renames, a folder is missing.
                if !swap.target.exists() && swap.backup().is_dir() {
                    rename(&swap.backup(), &swap.target)?;
                }
                is_partial = true;
                continue;
            }
            match digest(&swap.target)? {
                _ if old == new => {}
                now if now == *new => in_place.push(swap),
                // That is what `git restore` leaves.
                now if now == *old => is_given_up = true,
                _ => changed.push(swap),
            }
        }
        if changed.is_empty() || is_given_up {
            in_place.iter().rev().try_for_each(Exchange::undo)?;
            let written = self.file.metadata().and_then(|metadata| metadata.modified());
            let written = written.map_err(Error::io("read", &self.path()))?;
            changed.iter().try_for_each(|swap| swap.remove_added_files(written))?;
            return Ok(Recovery::Undone);
        }
        let changed = changed.iter().map(|swap| files::relative(&swap.target, &self.folder)).collect();
        Ok(if is_partial { Recovery::Left { changed } } else { Recovery::Finished })
    }

    pub fn remove(&self) -> Result<()> {
        retried(|| fs::remove_file(self.path())).map_err(Error::io("remove", &self.path()))
    }
}

impl Exchange {
    pub fn staged(&self) -> PathBuf {
        self.stage.join("new")
    }

    pub fn backup(&self) -> PathBuf {
        self.stage.join("old")
    }

    /// A file has been copied to its backup before, so that it is never missing.
    pub fn apply(&self) -> Result<()> {
        if self.target.is_dir() {
            rename(&self.target, &self.backup())?;
        }
        if self.staged().exists() { rename(&self.staged(), &self.target) } else { Ok(()) }
    }

    /// `git restore` leaves the files that a new folder had and the old one had not. Those that are older than
    /// the write go, and a later one is somebody's work.
    fn remove_added_files(&self, written: SystemTime) -> Result<()> {
        if !self.backup().is_dir() {
            return Ok(());
        }
        for entry in
            walkdir::WalkDir::new(&self.target).min_depth(1).contents_first(true).into_iter().flatten()
        {
            let path = entry.path();
            if self.backup().join(files::relative(path, &self.target)).symlink_metadata().is_ok() {
                continue;
            }
            if entry.file_type().is_dir() {
                // That fails for one that still has files, which is meant.
                let _ = fs::remove_dir(path);
            } else if path
                .symlink_metadata()
                .and_then(|data| data.modified())
                .is_ok_and(|time| time <= written)
            {
                files::remove_if_present(path)?;
            }
        }
        Ok(())
    }

    fn undo(&self) -> Result<()> {
        if self.target.is_dir() || (self.target.exists() && !self.backup().exists()) {
            rename(&self.target, &self.staged())?;
        }
        if self.backup().exists() { rename(&self.backup(), &self.target) } else { Ok(()) }
    }
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    retried(|| fs::rename(from, to)).map_err(Error::io("replace", to))
}

/// A hash of a file, or of all the files in a folder.
fn digest(path: &Path) -> Result<Option<String>> {
    if !path.exists() {
        return Ok(None);
    }
    let mut hasher = blake3::Hasher::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
        let entry = entry.map_err(|error| Error::io("read", path)(error.into()))?;
        if entry.file_type().is_file() {
            let contents = fs::read(entry.path()).map_err(Error::io("read", entry.path()))?;
            hasher.update(files::relative(entry.path(), path).as_bytes());
            hasher.update(blake3::hash(&contents).as_bytes());
        }
    }
    Ok(Some(hasher.finalize().to_hex().to_string()))
}
