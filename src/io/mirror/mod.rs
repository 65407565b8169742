//! A copy of some folders, in which programs may do as they like, and which can be put back as it was.
//!
//! Start at [`Mirror`]. `git_folder` gives the copy a repository of its own.

mod git_folder;

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use super::files;
use super::process::{Scratch, uninterrupted};
use crate::error::{Error, Result};

/// Every file has the same path below the scratch folder as it has on the disk, so relative paths between
/// the folders still lead to the copies.
pub struct Mirror {
    scratch: Scratch,
    /// None lies inside another.
    roots: Vec<PathBuf>,
    /// What the copy has to have, by the path in the copy.
    entries: BTreeMap<PathBuf, Entry>,
    /// Those of the copy.
    git_folders: Vec<PathBuf>,
    left_out: Vec<PathBuf>,
    /// For a git command.
    limit: Duration,
}

enum Entry {
    Folder,
    /// With its target.
    Link(PathBuf),
    File {
        original: PathBuf,
        copied: Option<Stamp>,
    },
    Text(String),
}

/// What changes when a file does.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    mode: u32,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self { size: metadata.len(), modified: metadata.modified().ok(), mode: files::mode(metadata) }
    }
}

impl Mirror {
    /// Nothing is copied before the first [`Self::reset`]. `roots` may be files too, and what is at or below
    /// one of `left_out` is passed over.
    pub fn of(mut roots: Vec<PathBuf>, left_out: Vec<PathBuf>, limit: Duration) -> Result<Self> {
        roots.sort();
        roots.dedup_by(|later, earlier| later.starts_with(earlier));
        let (entries, git_folders) = Default::default();
        let mut mirror =
            Self { scratch: Scratch::new()?, roots: roots.clone(), entries, git_folders, left_out, limit };
        for root in &roots {
            mirror.add_entries(root);
        }
        mirror.entries.insert(mirror.temporary_folder(), Entry::Folder);
        Ok(mirror)
    }

    /// Where the copy of a path is, or would be.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        let path = files::join_lexically(path, ".");
        let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
        self.top().join(names.collect::<PathBuf>())
    }

    /// The folder that stands for the root of the file system.
    pub fn top(&self) -> PathBuf {
        self.scratch.path().join("c")
    }

    /// An empty folder beside the copy. Its name is short, since the path of a socket has a limit.
    pub fn temporary_folder(&self) -> PathBuf {
        self.scratch.path().join("t")
    }

    pub fn has(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    /// From the next reset on, the copy has this path too, with all of the highest folder above it that it has
    /// lacked so far. Tells whether that is new.
    pub fn extend_to(&mut self, path: &Path) -> bool {
        let lacking = path.ancestors().take_while(|above| !self.entries.contains_key(&self.place_of(above)));
        let Some(root) = lacking.last().filter(|root| !self.has(root)) else { return false };
        self.roots.push(root.to_owned());
        self.add_entries(root);
        true
    }

    /// Puts the files of the copy into its own git index, until the next reset.
    pub fn stage_all(&self) {
        for folder in &self.git_folders {
            git_folder::stage_all(folder, self.limit);
        }
    }

    fn add_entries(&mut self, root: &Path) {
        for above in self.place_of(root).ancestors().skip(1) {
            if above.starts_with(self.top()) {
                self.entries.insert(above.to_owned(), Entry::Folder);
            }
        }
        let mut walk = WalkDir::new(root).into_iter();
        while let Some(found) = walk.next() {
            // A test cannot read such a folder in the project either.
            let Ok(found) = found else { continue };
            let path = found.path();
            let is_left_out = found.depth() > 0
                && (path == self.scratch.path() || self.left_out.iter().any(|other| other == path));
            let is_git = found.file_name() == ".git";
            if is_git {
                git_folder::add(self, path, self.limit);
            } else if found.depth() == 0 && path.is_dir() {
                self.entries.insert(self.place_of(path), Entry::Folder);
            } else if !is_left_out {
                self.add(path, self.place_of(path));
            }
            if (is_git || is_left_out) && found.file_type().is_dir() {
                walk.skip_current_dir();
            }
        }
    }

    /// Sockets and the like are left out.
    fn add(&mut self, original: &Path, copy: PathBuf) {
        let Ok(metadata) = original.symlink_metadata() else { return };
        if metadata.is_dir() {
            self.entries.insert(copy, Entry::Folder);
        } else if metadata.is_file() {
            self.entries.insert(copy, Entry::File { original: original.to_owned(), copied: None });
        } else if let Ok(target) = fs::read_link(original) {
            self.entries.insert(copy, Entry::Link(self.target_in_copy(original, target)));
        }
    }

    /// A link leads to the copy of its target, if there is one.
    fn target_in_copy(&self, link: &Path, target: PathBuf) -> PathBuf {
        let named = files::join_lexically(link.parent().unwrap_or(link), &target.to_string_lossy());
        if target.is_relative() && self.has(&named) {
            return target;
        }
        let real = files::real_path(&named);
        if self.has(&real) { self.place_of(&real) } else { named }
    }

    /// Makes the copy like the original. Only what differs is touched, so go's caches stay valid for the rest.
    pub fn reset(&mut self) -> Result<()> {
        self.remove_strays()?;
        for (path, entry) in &mut self.entries {
            uninterrupted(|| entry.restore(path))?;
        }
        Ok(())
    }

    fn remove_strays(&self) -> Result<()> {
        let mut folders = vec![self.scratch.path().to_owned()];
        while let Some(folder) = folders.pop() {
            files::allow_writing(&folder);
            for found in fs::read_dir(&folder).map_err(Error::io("read", &folder))?.flatten() {
                let path = found.path();
                let is_folder = found.file_type().is_ok_and(|kind| kind.is_dir());
                match self.entries.get(&path) {
                    Some(Entry::Folder) if is_folder => folders.push(path),
                    Some(Entry::Link(_) | Entry::File { .. } | Entry::Text(_)) if !is_folder => {}
                    _ => remove(&path)?,
                }
            }
        }
        Ok(())
    }

    /// Gives the copy of a file other contents, until the next reset. It keeps its mode.
    pub fn write(&self, original: &Path, contents: &[u8]) -> Result<()> {
        let copy = self.writable_place(original)?;
        let permissions = fs::metadata(&copy).map(|metadata| metadata.permissions());
        uninterrupted(|| {
            files::make_room_for(&copy)?;
            files::write(&copy, contents)
        })?;
        if let Ok(permissions) = permissions {
            fs::set_permissions(&copy, permissions).map_err(Error::io("write", &copy))?;
        }
        Ok(())
    }

    /// Makes the copy of a file a link, until the next reset.
    pub fn write_link(&self, original: &Path, target: &Path) -> Result<()> {
        let copy = self.writable_place(original)?;
        files::make_room_for(&copy)?;
        link(&self.target_in_copy(original, target.to_owned()), &copy)
    }

    /// Removes the copy of a file or a folder, until the next reset.
    pub fn remove(&self, original: &Path) -> Result<()> {
        remove(&self.writable_place(original)?)
    }

    /// Fails where a link above the file leads out of the copy, since that would change the original.
    fn writable_place(&self, original: &Path) -> Result<PathBuf> {
        let copy = self.place_of(original);
        let nearest_folder = copy.ancestors().skip(1).find(|above| above.exists()).unwrap_or(&copy);
        if !files::real_path(nearest_folder).starts_with(self.scratch.path()) {
            return Err(Error::Refused(format!(
                "the tests cannot be run, because a link above {} leads out of the repository",
                original.display()
            )));
        }
        Ok(copy)
    }
}

impl Entry {
    fn restore(&mut self, path: &Path) -> Result<()> {
        match self {
            Self::Folder => fs::create_dir_all(path).map_err(Error::io("create", path)),
            Self::Link(target) if fs::read_link(path).is_ok_and(|now| now == *target) => Ok(()),
            Self::Link(target) => files::remove_if_present(path).and_then(|()| link(target, path)),
            Self::Text(text) => {
                files::remove_if_present(path)?;
                files::write(path, text.as_bytes())
            }
            Self::File { original, copied } => {
                let now = path.symlink_metadata().ok().map(|metadata| Stamp::of(&metadata));
                if now.is_none() || now != *copied {
                    *copied = copy_file(original, path)?;
                }
                Ok(())
            }
        }
    }
}

/// The copy gets the time of the original, which make and go's test cache go by. `None` if that is gone or
/// cannot be read.
fn copy_file(original: &Path, copy: &Path) -> Result<Option<Stamp>> {
    files::remove_if_present(copy)?;
    let Ok(mut source) = File::open(original) else { return Ok(None) };
    let mut write = || {
        let (metadata, mut file) = (source.metadata()?, File::create(copy)?);
        std::io::copy(&mut source, &mut file)?;
        file.set_modified(metadata.modified()?)?;
        file.set_permissions(metadata.permissions())?;
        file.metadata()
    };
    Ok(Some(Stamp::of(&write().map_err(Error::io("copy", original))?)))
}

fn link(target: &Path, path: &Path) -> Result<()> {
    #[cfg(unix)]
    let made = std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    let made = if path.parent().unwrap_or(path).join(target).is_dir() {
        std::os::windows::fs::symlink_dir(target, path)
    } else {
        std::os::windows::fs::symlink_file(target, path)
    };
    made.map_err(Error::io("create the link", path))
}

fn remove(path: &Path) -> Result<()> {
    if path.is_dir() && !path.is_symlink() {
        return files::remove_folder(path).map_err(Error::io("remove", path));
    }
    files::remove_if_present(path)
}
