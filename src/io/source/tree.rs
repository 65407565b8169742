//! The source files of one module, scanned only as far as the imports and only on demand.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::edits::EditedFiles;
use super::folder::Folder;
use super::release::{Extraction, Release, Scanned};
use super::scan::{self, Package, has_go_files, is_go_file};
use crate::error::Result;
use crate::formats::{Map, Module, Name, Set, lock};
use crate::io::cache::Cache;
use crate::io::cache::shelves::{Key, key_of};
use crate::io::files::relative;
use crate::io::{Failure, Fetched, Lack};

/// Gets the files of a release, which have to have this checksum.
pub type Fetch = Box<dyn Fn(Name) -> Fetched<()> + Send + Sync>;

/// The download of a release that is known from an earlier run.
struct Download {
    fetch: Fetch,
    result: OnceLock<Fetched<()>>,
}

struct Walk {
    folders: Vec<String>,
    /// Every folder could be read.
    is_complete: bool,
}

pub struct Tree {
    root: PathBuf,
    /// A local folder has none, and is never cached.
    pub extraction: Option<Extraction>,
    download: Option<Download>,
    edits: EditedFiles,
    scanned: Mutex<Scanned>,
    /// By folder, a hash of the files as they were when it was first asked for.
    contents: Mutex<Map<Box<str>, Key>>,
    grown: AtomicBool,
    was_read: AtomicBool,
    /// Something may have looked at the files in this run.
    was_opened: AtomicBool,
    /// The files were not on the disk before this run, so nobody can have edited them.
    is_new: bool,
}

impl Tree {
    pub fn local(root: PathBuf) -> Self {
        Self::edited(root, EditedFiles::default())
    }

    pub(super) fn edited(root: PathBuf, edits: EditedFiles) -> Self {
        let (extraction, download, scanned, contents, grown, was_read, was_opened) = Default::default();
        Self {
            root,
            extraction,
            download,
            edits,
            scanned,
            contents,
            grown,
            was_read,
            was_opened,
            is_new: false,
        }
    }

    #[cfg(test)]
    pub fn in_memory(root: PathBuf, packages: Map<Box<str>, Option<Arc<Package>>>) -> Self {
        Self { scanned: Mutex::new(Scanned { packages, ..Scanned::default() }), ..Self::local(root) }
    }

    pub fn released(root: PathBuf, Release { extraction, scanned }: Release) -> Self {
        Self { extraction: Some(extraction), scanned: Mutex::new(scanned), ..Self::local(root) }
    }

    pub fn just_downloaded(root: PathBuf, release: Release) -> Self {
        Self { is_new: true, ..Self::released(root, release) }
    }

    /// One whose files come to `root` only when they are needed.
    pub fn recalled(root: PathBuf, release: Release, fetch: Fetch) -> Self {
        let download = Download { fetch, result: OnceLock::new() };
        Self { download: Some(download), ..Self::just_downloaded(root, release) }
    }

    /// The release, if its files are still to be downloaded.
    pub fn absent_release(&self) -> Option<Module> {
        if self.download.as_ref()?.result.get().is_some() {
            return None;
        }
        self.extraction.as_ref().map(Extraction::module)
    }

    /// Sees to it that the files are there.
    pub fn download(&self) -> Fetched<()> {
        if let Some(download) = &self.download {
            self.settle_download(&download.fetch);
        }
        self.download_failure().map_or(Ok(()), Err)
    }

    /// Takes the result of `fetch` for that of the download, unless there has been one.
    pub fn settle_download(&self, fetch: impl FnOnce(Name) -> Fetched<()>) {
        if let (Some(download), Some(copy)) = (&self.download, &self.extraction) {
            download.result.get_or_init(|| fetch(copy.sum));
        }
    }

    pub fn download_failure(&self) -> Option<Failure> {
        self.download.as_ref()?.result.get()?.err()
    }

    /// Where the files are. The store tells of a download that fails here.
    pub fn root(&self) -> &Path {
        let _ = self.download();
        self.was_opened.store(true, Ordering::Relaxed);
        &self.root
    }

    /// Whether the root is at or below that folder. This takes no download.
    pub fn is_inside(&self, folder: &Path) -> bool {
        self.root.starts_with(folder)
    }

    /// Whether the files differ from those that go downloaded. It reads all of them.
    pub fn is_damaged(&self) -> bool {
        self.extraction.as_ref().is_some_and(|copy| copy.is_damaged(self.root()))
    }

    /// Whether anything was scanned in this run.
    pub fn has_grown(&self) -> bool {
        self.grown.load(Ordering::Relaxed)
    }

    /// Whether an earlier run has scanned all that has been asked of it so far.
    pub fn is_remembered(&self) -> bool {
        !self.has_grown() && !lock(&self.scanned).packages.is_empty()
    }

    /// Notes that files of it have been read in this run.
    pub fn mark_as_read(&self) {
        self.was_read.store(true, Ordering::Relaxed);
    }

    pub fn was_read(&self) -> bool {
        self.has_grown() || self.was_read.load(Ordering::Relaxed)
    }

    /// Whether what this run has read of a release may not be what its identity stands for.
    pub fn is_unfit_to_keep(&self) -> bool {
        let Some(copy) = &self.extraction else { return false };
        copy.is_known_to_be_damaged()
            || self.download_failure().is_some()
            || (!self.is_new && self.was_opened.load(Ordering::Relaxed) && copy.is_edited(&self.root))
    }

    /// What may be kept for later runs.
    pub fn release(&self) -> Option<Release> {
        if self.is_unfit_to_keep() {
            return None;
        }
        let extraction = self.extraction.clone()?;
        let mut scanned = lock(&self.scanned).clone();
        scanned
            .packages
            .retain(|_, package| package.as_ref().is_none_or(|package| package.unreadable.is_none()));
        Some(Release { extraction, scanned })
    }

    /// Keeps what has been read of a release, for any project. That a new one was needed for nothing counts too.
    pub fn save(&self, cache: &Cache) {
        let Some(copy) = &self.extraction else { return };
        if self.is_unfit_to_keep() {
            return copy.withdraw_receipt(cache);
        }
        let is_first_sight = self.is_new && self.download.is_none();
        if (self.has_grown() || is_first_sight)
            && let Some(release) = self.release()
        {
            release.save(cache);
        }
    }

    /// The files at this path below the root.
    pub fn folder(&self, folder: &str) -> Folder {
        Folder::edited(self.root().join(folder), self.edits.clone())
    }

    /// Whether `package` can answer without reading a file.
    pub fn has_seen(&self, folder: &str) -> bool {
        lock(&self.scanned).packages.contains_key(folder)
    }

    /// The package in `folder`, if this module provides one there.
    pub fn package(&self, folder: &str) -> Option<Arc<Package>> {
        if let Some(known) = lock(&self.scanned).packages.get(folder) {
            return known.clone();
        }
        let package = match self.extraction.is_none() && self.in_nested_module(folder) {
            true => None,
            false => scan::package(&self.folder(folder), self.extraction.is_none()).map(Arc::new),
        };
        self.grown.store(true, Ordering::Relaxed);
        lock(&self.scanned).packages.insert(folder.into(), package.clone());
        package
    }

    /// A hash of some part of a folder, which is kept for later runs. `question` has all else that it depends on.
    pub fn digest(
        &self,
        folder: &str,
        question: &str,
        hash: impl FnOnce(&Folder) -> Result<Key>,
    ) -> Fetched<Key> {
        let key = key_of(blake3::Hasher::new().update(format!("{folder}\0{question}").as_bytes()));
        if let Some(known) = lock(&self.scanned).digests.get(&key) {
            return Ok(*known);
        }
        let digest =
            hash(&self.folder(folder)).map_err(|error| Failure::new(Lack::Unreachable, &error.headline()))?;
        self.grown.store(true, Ordering::Relaxed);
        lock(&self.scanned).digests.insert(key, digest);
        Ok(digest)
    }

    /// The hash of a folder's files. Every build of every trial asks for it, so it is worked out once.
    pub fn content(&self, folder: &str, hash: impl FnOnce(&Folder) -> Key) -> Key {
        if let Some(known) = lock(&self.contents).get(folder) {
            return *known;
        }
        let content = hash(&self.folder(folder));
        *lock(&self.contents).entry(folder.into()).or_insert(content)
    }

    /// Whether there is a package in `folder`.
    pub fn provides(&self, folder: &str) -> bool {
        // What is scanned of a release is kept, which spares its download next time.
        if self.extraction.is_some() || self.has_seen(folder) {
            return self.package(folder).is_some();
        }
        !self.in_nested_module(folder) && has_go_files(&self.root.join(folder))
    }

    /// Whether `copy` holds the package byte for byte, as `go mod vendor` would write it.
    pub fn is_copied_to(&self, folder: &str, copy: &Path) -> bool {
        scan::is_vendored_as_is(&self.root().join(folder), copy).unwrap_or(false)
    }

    fn in_nested_module(&self, folder: &str) -> bool {
        let mut folders = Path::new(folder).ancestors().filter(|folder| !folder.as_os_str().is_empty());
        folders.any(|folder| self.root.join(folder).join("go.mod").is_file())
    }

    /// Like `folders`, for all of them. For a release they are kept, if all could be read.
    pub fn all_folders(&self, start: &str) -> Vec<String> {
        if let Some(known) = lock(&self.scanned).below.get(start) {
            return known.clone();
        }
        let Walk { folders, is_complete } = self.walk(start, &|_| true);
        if self.extraction.is_some() && is_complete {
            self.grown.store(true, Ordering::Relaxed);
            lock(&self.scanned).below.insert(start.into(), folders.clone());
        }
        folders
    }

    /// The folders with Go files at or below `start`, sorted. A folder that cannot be read is listed.
    pub fn folders(&self, start: &str, enters: &dyn Fn(&str) -> bool) -> Vec<String> {
        self.walk(start, enters).folders
    }

    fn walk(&self, start: &str, enters: &dyn Fn(&str) -> bool) -> Walk {
        let base = self.root().join(start);
        if !base.is_dir() || self.in_nested_module(start) {
            return Walk { folders: Vec::new(), is_complete: base.try_exists().is_ok() };
        }
        let name =
            |folder: &Path| if folder == self.root { String::new() } else { relative(folder, &self.root) };
        let walk = walkdir::WalkDir::new(base).into_iter().filter_entry(|entry| {
            let is_inner_folder = entry.depth() > 0 && entry.file_type().is_dir();
            !is_inner_folder || (enters(&name(entry.path())) && !entry.path().join("go.mod").is_file())
        });
        let mut folders = Set::default();
        let mut is_complete = true;
        for entry in walk {
            match entry {
                Ok(entry) if is_go_file(entry.path(), entry.file_type().is_file()) => {
                    folders.extend(entry.path().parent().map(Path::to_owned));
                }
                Ok(_) => {}
                Err(error) => {
                    folders.extend(error.path().map(Path::to_owned));
                    is_complete = false;
                }
            }
        }
        let mut names: Vec<String> = folders.iter().map(|folder| name(folder)).collect();
        names.sort();
        Walk { folders: names, is_complete }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_of_files_that_could_not_be_read_is_not_kept() {
        let root = tempfile::tempdir().unwrap();
        let tree = Tree::local(root.path().to_owned());
        let digest = || tree.digest("", "", |folder| Ok([folder.bytes("a.go")?[0]; 16]));
        assert!(digest().is_err_and(|failure| !failure.is_certain()));
        std::fs::write(root.path().join("a.go"), [7]).unwrap();
        assert_eq!(digest(), Ok([7; 16]));
    }
}
