//! The outline of each package of a build: read once, and kept on disk for released code.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::build::{Build, Link, Unit};
use super::outline::{Outline, Parsed};
use super::{Files, directives, loading, source};
use crate::formats::constraint::Platform;
use crate::formats::module::{looks_standard, split_major};
use crate::formats::{Map, Name, lock};
use crate::io::cache::Cache;
use crate::io::cache::shelves::{Key, Shelves, key_of};
use crate::io::{Folder, Go};

/// A package of a build, or one of the standard library.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PackageId {
    Unit(usize),
    Standard(Name),
}

impl PackageId {
    pub fn path(self, build: &Build) -> Name {
        match self {
            Self::Unit(index) => build.units[index].path,
            Self::Standard(path) => path,
        }
    }

    pub fn name(self, build: &Build) -> Name {
        match self {
            Self::Unit(index) => build.units[index].name,
            Self::Standard(path) => usual_name(path),
        }
    }

    /// What an import of this package stands for. `None` if it cannot be had or built.
    pub fn imported(self, build: &Build, path: Name) -> Option<Self> {
        match self {
            Self::Unit(index) => match build.units[index].link(path) {
                Some(Link::Unit(target)) => Some(Self::Unit(target)),
                None if looks_standard(&path) => Some(Self::Standard(path)),
                _ => None,
            },
            Self::Standard(_) if looks_standard(&path) => Some(Self::Standard(path)),
            Self::Standard(_) => Some(Self::Standard(Name::from(&format!("vendor/{path}")))),
        }
    }
}

impl Build {
    pub(super) fn unit(&self, package: PackageId) -> Option<&Unit> {
        if let PackageId::Unit(index) = package { Some(&self.units[index]) } else { None }
    }

    /// The package that a path stands for in an error of this unit.
    pub(super) fn package_for(&self, index: usize, path: Name) -> Option<PackageId> {
        let unit = &self.units[index];
        let own = match unit.files {
            Files::ExternalTests => path.strip_suffix("_test"),
            _ => Some(&*path),
        };
        match (unit.link(path), self.position(path, Files::Library)) {
            _ if own == Some(&unit.path) => Some(PackageId::Unit(index)),
            (Some(Link::Unit(target)), _) | (_, Some(target)) => Some(PackageId::Unit(target)),
            (None, None) if looks_standard(&path) => Some(PackageId::Standard(path)),
            _ => None,
        }
    }
}

fn usual_name(path: Name) -> Name {
    split_major(&path).0.rsplit('/').next().unwrap_or_default().into()
}

pub type Read = Result<Arc<Outline>, String>;

pub struct Outlines {
    pub platform: Platform,
    /// The standard library has the same API without cgo.
    without_cgo: Platform,
    standard_library: PathBuf,
    known: Mutex<Map<Key, Read>>,
    pub shelves: Shelves,
}

impl Outlines {
    pub fn new(cache: &Cache, go: &Go, platform: Platform, identity: &str) -> Self {
        Self {
            without_cgo: Platform { cgo: false, ..platform.clone() },
            platform,
            standard_library: go.settings.root.join("src"),
            known: Mutex::default(),
            shelves: Shelves::new(cache, format!("outlines {identity}")),
        }
    }

    pub fn folder(&self, build: &Build, package: PackageId) -> Folder {
        match package {
            PackageId::Unit(index) => build.units[index].folder(),
            PackageId::Standard(path) => Folder::on_disk(self.standard_library.join(path)),
        }
    }

    pub fn get(&self, build: &Build, package: PackageId) -> Read {
        let mut hasher = blake3::Hasher::new();
        let shelf = match package {
            PackageId::Unit(index) => {
                let unit = &build.units[index];
                hasher.update(&unit.source);
                let names =
                    unit.imports.iter().map(|(path, _)| Some(package.imported(build, *path)?.name(build)));
                names.for_each(|name| _ = hasher.update(name.unwrap_or_default().as_bytes()).update(b" "));
                unit.tree.extraction.as_ref().map(|copy| Name::from(&copy.identity))
            }
            PackageId::Standard(path) => {
                hasher.update(path.as_bytes());
                path.prefixes().last()
            }
        };
        let key = key_of(&hasher);
        if let Some(known) = lock(&self.known).get(&key) {
            return known.clone();
        }
        let keep =
            |outline: &Outline| shelf.into_iter().for_each(|shelf| self.shelves.put(shelf, key, outline));
        let stored = shelf.and_then(|shelf| self.shelves.get(shelf, key));
        let read = stored.map_or_else(|| self.read(build, package).inspect(keep), Ok).map(Arc::new);
        lock(&self.known).entry(key).or_insert(read).clone()
    }

    fn read(&self, build: &Build, package: PackageId) -> Result<Outline, String> {
        let (folder, unit) = (self.folder(build, package), build.unit(package));
        let (kind, platform) =
            unit.map_or((Files::Library, &self.without_cgo), |unit| (unit.files, &self.platform));
        let files = source::read(&folder, kind, &|condition| platform.builds(condition));
        let files = files.map_err(|error| error.to_string())?;
        let parsed: Vec<Parsed> = files.iter().map(Parsed::new).collect();
        let name_of =
            |path| package.imported(build, path).map_or_else(|| usual_name(path), |found| found.name(build));
        let mut outline = Outline::new(&parsed, &name_of);
        if let Some(unit) = unit {
            unit.tree.mark_as_read();
            outline.pulls = directives::pulls(&parsed);
            outline.faults = if unit.has_only_go_files {
                Vec::new()
            } else {
                directives::faults(&parsed, &folder, platform)
            };
            outline.faults.extend(loading::faults(unit, &outline, platform));
            if unit.tree.extraction.is_none() && source::content_of(&folder) != unit.content {
                return Err(format!("{} changed while it was being read", folder.path().display()));
            }
        }
        Ok(outline)
    }
}
