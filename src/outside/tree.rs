//! The source files of one module, scanned only as far as the imports and only on demand.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::cache::Cache;
use super::files::relative;
use super::scan::{self, Package, has_go_files, is_go_file};
use crate::formats::{Map, Set, lock};

/// By folder. `None` where there is no package.
type Packages = Map<Box<str>, Option<Arc<Package>>>;

/// What has been scanned of a released module, which never changes.
#[derive(Serialize, Deserialize)]
pub struct Scanned {
    sum: String,
    packages: Packages,
}

impl Scanned {
    pub fn load(sum: &str, cache: &Cache) -> Self {
        Self { sum: sum.to_owned(), packages: cache.get(&["imports", sum]).unwrap_or_default() }
    }

    pub fn save(&self, cache: &Cache) {
        cache.put(&["imports", &self.sum], &self.packages);
    }
}

pub struct Tree {
    pub root: PathBuf,
    /// The `h1:` sum of a released module. A local folder has none, and is never cached.
    pub sum: Option<String>,
    packages: Mutex<Packages>,
    grown: AtomicBool,
}

impl Tree {
    pub fn local(root: PathBuf) -> Self {
        Self { root, sum: None, packages: Mutex::default(), grown: AtomicBool::new(false) }
    }

    pub fn released(root: PathBuf, Scanned { sum, packages }: Scanned) -> Self {
        Self { sum: Some(sum), packages: Mutex::new(packages), ..Self::local(root) }
    }

    /// Whether anything was scanned in this run.
    pub fn has_grown(&self) -> bool {
        self.grown.load(Ordering::Relaxed)
    }

    /// What may be kept for later runs.
    pub fn scanned(&self) -> Option<Scanned> {
        let mut packages = lock(&self.packages).clone();
        packages.retain(|_, package| package.as_ref().is_none_or(|package| package.unreadable.is_none()));
        Some(Scanned { sum: self.sum.clone()?, packages })
    }

    /// The package in `folder`, if this module provides one there.
    pub fn package(&self, folder: &str) -> Option<Arc<Package>> {
        if let Some(known) = lock(&self.packages).get(folder) {
            return known.clone();
        }
        let package = match self.sum.is_none() && self.in_nested_module(folder) {
            true => None,
            false => scan::package(&self.root.join(folder), self.sum.is_none()).map(Arc::new),
        };
        self.grown.store(true, Ordering::Relaxed);
        lock(&self.packages).insert(folder.into(), package.clone());
        package
    }

    /// Like `package`, without reading any file.
    pub fn provides(&self, folder: &str) -> bool {
        !self.in_nested_module(folder) && has_go_files(&self.root.join(folder))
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
