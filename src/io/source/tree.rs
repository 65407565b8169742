//! The source files of one module, scanned only as far as the imports and only on demand.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};

use super::edits::EditedFiles;
use super::folder::Folder;
use super::scan::{self, Package, has_go_files, is_go_file};
use crate::formats::{Map, Module, Name, Set, lock};
use crate::io::cache::Cache;
use crate::io::cache::shelves::Key;
use crate::io::files::relative;
use crate::io::modules::checksum;

/// By folder. `None` where there is no package.
type Packages = Map<Box<str>, Option<Arc<Package>>>;

/// What has been scanned of a released module.
#[derive(Serialize, Deserialize)]
pub struct Scanned {
    sum: Name,
    extraction: String,
    packages: Packages,
}

impl Scanned {
    /// The sum alone is no key, since the files in the module cache may be damaged and then extracted again.
    pub fn load(sum: &str, extraction: &str, cache: &Cache) -> Self {
        let extraction = format!("{sum} {}", &blake3::hash(extraction.as_bytes()).to_hex()[..16]);
        let packages = cache.get(&["imports", &extraction]).unwrap_or_default();
        Self { sum: sum.into(), extraction, packages }
    }

    pub fn save(&self, cache: &Cache) {
        cache.put(&["imports", &self.extraction], &self.packages);
    }
}

/// One copy of a release in the module cache.
pub struct Extraction {
    module: Module,
    /// The `h1:` sum of the download.
    pub sum: Name,
    /// Differs for each time that go extracts it.
    pub identity: String,
    is_damaged: OnceLock<bool>,
}

pub struct Tree {
    pub root: PathBuf,
    /// A local folder has none, and is never cached.
    pub extraction: Option<Extraction>,
    edits: EditedFiles,
    packages: Mutex<Packages>,
    /// By folder, a hash of the files as they were when it was first asked for.
    contents: Mutex<Map<Box<str>, Key>>,
    grown: AtomicBool,
    was_read: AtomicBool,
}

impl Tree {
    pub fn local(root: PathBuf) -> Self {
        Self::edited(root, EditedFiles::default())
    }

    pub(super) fn edited(root: PathBuf, edits: EditedFiles) -> Self {
        let (extraction, packages, contents, grown, was_read) = Default::default();
        Self { root, extraction, edits, packages, contents, grown, was_read }
    }

    #[cfg(test)]
    pub fn in_memory(root: PathBuf, packages: Packages) -> Self {
        Self { packages: Mutex::new(packages), ..Self::local(root) }
    }

    pub fn released(module: Module, root: PathBuf, Scanned { sum, extraction, packages }: Scanned) -> Self {
        let extraction = Extraction { module, sum, identity: extraction, is_damaged: OnceLock::new() };
        Self { extraction: Some(extraction), packages: Mutex::new(packages), ..Self::local(root) }
    }

    /// Whether the files differ from those that go downloaded. It reads all of them.
    pub fn is_damaged(&self) -> bool {
        self.extraction.as_ref().is_some_and(|copy| {
            *copy.is_damaged.get_or_init(|| checksum::of_folder(copy.module, &self.root) != *copy.sum)
        })
    }

    /// Whether anything was scanned in this run.
    pub fn has_grown(&self) -> bool {
        self.grown.load(Ordering::Relaxed)
    }

    /// Whether an earlier run has scanned all that has been asked of it so far.
    pub fn is_remembered(&self) -> bool {
        !self.has_grown() && !lock(&self.packages).is_empty()
    }

    /// Notes that files of it have been read in this run.
    pub fn mark_as_read(&self) {
        self.was_read.store(true, Ordering::Relaxed);
    }

    pub fn was_read(&self) -> bool {
        self.has_grown() || self.was_read.load(Ordering::Relaxed)
    }

    pub fn is_known_to_be_damaged(&self) -> bool {
        self.extraction.as_ref().is_some_and(|copy| copy.is_damaged.get() == Some(&true))
    }

    /// What may be kept for later runs.
    pub fn scanned(&self) -> Option<Scanned> {
        if self.is_known_to_be_damaged() {
            return None;
        }
        let copy = self.extraction.as_ref()?;
        let mut packages = lock(&self.packages).clone();
        packages.retain(|_, package| package.as_ref().is_none_or(|package| package.unreadable.is_none()));
        Some(Scanned { sum: copy.sum, extraction: copy.identity.clone(), packages })
    }

    /// The files at this path below the root.
    pub fn folder(&self, folder: &str) -> Folder {
        Folder::edited(self.root.join(folder), self.edits.clone())
    }

    /// The package in `folder`, if this module provides one there.
    pub fn package(&self, folder: &str) -> Option<Arc<Package>> {
        if let Some(known) = lock(&self.packages).get(folder) {
            return known.clone();
        }
        let package = match self.extraction.is_none() && self.in_nested_module(folder) {
            true => None,
            false => scan::package(&self.folder(folder), self.extraction.is_none()).map(Arc::new),
        };
        self.grown.store(true, Ordering::Relaxed);
        lock(&self.packages).insert(folder.into(), package.clone());
        package
    }

    /// The hash of a folder's files. Every build of every trial asks for it, so it is worked out once.
    pub fn content(&self, folder: &str, hash: impl FnOnce(&Folder) -> Key) -> Key {
        if let Some(known) = lock(&self.contents).get(folder) {
            return *known;
        }
        let content = hash(&self.folder(folder));
        *lock(&self.contents).entry(folder.into()).or_insert(content)
    }

    /// Like `package`, without reading any file.
    pub fn provides(&self, folder: &str) -> bool {
        let known = lock(&self.packages).get(folder).map(Option::is_some);
        known.unwrap_or_else(|| !self.in_nested_module(folder) && has_go_files(&self.root.join(folder)))
    }

    /// Whether `copy` holds the package byte for byte, as `go mod vendor` would write it.
    pub fn is_copied_to(&self, folder: &str, copy: &Path) -> bool {
        scan::is_vendored_as_is(&self.root.join(folder), copy).unwrap_or(false)
    }

    fn in_nested_module(&self, folder: &str) -> bool {
        let mut folders = Path::new(folder).ancestors().filter(|folder| !folder.as_os_str().is_empty());
        folders.any(|folder| self.root.join(folder).join("go.mod").is_file())
    }

    /// The folders with Go files at or below `start`, sorted. A folder that cannot be read is listed.
    pub fn folders(&self, start: &str, enters: &dyn Fn(&str) -> bool) -> Vec<String> {
        let base = self.root.join(start);
        if !base.is_dir() || self.in_nested_module(start) {
            return Vec::new();
        }
        let name =
            |folder: &Path| if folder == self.root { String::new() } else { relative(folder, &self.root) };
        let walk = walkdir::WalkDir::new(base).into_iter().filter_entry(|entry| {
            let is_inner_folder = entry.depth() > 0 && entry.file_type().is_dir();
            !is_inner_folder || (enters(&name(entry.path())) && !entry.path().join("go.mod").is_file())
        });
        let mut folders = Set::default();
        for entry in walk {
            match entry {
                Ok(entry) if is_go_file(entry.path(), entry.file_type().is_file()) => {
                    folders.extend(entry.path().parent().map(Path::to_owned));
                }
                Ok(_) => {}
                Err(error) => folders.extend(error.path().map(Path::to_owned)),
            }
        }
        let mut names: Vec<String> = folders.iter().map(|folder| name(folder)).collect();
        names.sort();
        names
    }
}
