//! The outline of each package of a build: read once, and kept on disk for released code.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::build::Build;
use super::outline::{self, Outline, Part, Reference};
use super::parsed::Parsed;
use super::unit::{Link, Unit, UnitId};
use super::{Files, directives, loading, source};
use crate::formats::constraint::Platform;
use crate::formats::module::{looks_standard, split_major};
use crate::formats::{Map, Module, Name, lock};
use crate::io::cache::Cache;
use crate::io::cache::shelves::{Key, Shelves, key_of};
use crate::io::{Folder, Go};

/// A package of a build, or one of the standard library.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PackageId {
    Unit(UnitId),
    Standard(Name),
}

impl PackageId {
    pub fn path(self, build: &Build) -> Name {
        match self {
            Self::Unit(id) => build.units[id].path,
            Self::Standard(path) => path,
        }
    }

    pub fn name(self, build: &Build) -> Name {
        match self {
            Self::Unit(id) => build.units[id].name,
            Self::Standard(path) => usual_name(path),
        }
    }

    /// The name of a package that this one imports, or the usual one if that cannot be had.
    fn qualifier_of(self, build: &Build, path: Name) -> Name {
        self.imported(build, path).map_or_else(|| usual_name(path), |imported| imported.name(build))
    }

    /// What an import of this package stands for. `None` if it cannot be had or built.
    pub fn imported(self, build: &Build, path: Name) -> Option<Self> {
        match self {
            Self::Unit(id) => match build.units[id].link(path) {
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
        if let PackageId::Unit(id) = package { Some(&self.units[id]) } else { None }
    }

    /// The package that a path stands for in an error of this unit.
    pub(super) fn package_for(&self, id: UnitId, path: Name) -> Option<PackageId> {
        let unit = &self.units[id];
        let own = match unit.files {
            Files::ExternalTests => path.strip_suffix("_test"),
            Files::Library | Files::WithTests => Some(&*path),
        };
        if own == Some(&unit.path) {
            return Some(PackageId::Unit(id));
        }
        let link = unit.link(path);
        if let Some(Link::Unit(target)) = link {
            return Some(PackageId::Unit(target));
        }
        if let Some(target) = self.find(path, Files::Library) {
            return Some(PackageId::Unit(target));
        }
        (link.is_none() && looks_standard(&path)).then_some(PackageId::Standard(path))
    }
}

fn usual_name(path: Name) -> Name {
    split_major(&path).0.rsplit('/').next().unwrap_or_default().into()
}

pub type Read = Result<Arc<Outline>, String>;

/// The outlines that one release of Go has read. Platforms that build the same files of a package share one.
pub struct SharedOutlines {
    standard_library: PathBuf,
    known: Mutex<Map<Key, Read>>,
    pub shelves: Shelves,
}

impl SharedOutlines {
    pub fn new(cache: &Cache, go: &Go, identity: &str) -> Self {
        Self {
            standard_library: go.settings.root.join("src"),
            known: Mutex::default(),
            shelves: Shelves::new(cache, format!("outlines {identity}")),
        }
    }

    fn standard_folder(&self, path: Name) -> Folder {
        Folder::on_disk(self.standard_library.join(path))
    }

    /// The build constraints among the files of a standard package.
    fn standard_conditions(&self, path: Name) -> Vec<Name> {
        let shelf = standard_shelf(path);
        let key = key_of(blake3::Hasher::new().update(b"conditions ").update(path.as_bytes()));
        if let Some(known) = self.shelves.get(shelf, key) {
            return known;
        }
        let Ok(conditions) = self.standard_folder(path).conditions() else { return Vec::new() };
        self.shelves.put(shelf, key, &conditions);
        conditions
    }
}

/// The outlines of one platform.
pub struct Outlines {
    pub platform: Platform,
    /// The standard library has the same API without cgo.
    without_cgo: Platform,
    standard_keys: Mutex<Map<Name, Key>>,
    shared: Arc<SharedOutlines>,
}

impl Outlines {
    pub fn new(shared: &Arc<SharedOutlines>, platform: Platform) -> Self {
        Self {
            without_cgo: Platform { cgo: false, ..platform.clone() },
            platform,
            standard_keys: Mutex::default(),
            shared: shared.clone(),
        }
    }

    pub fn get(&self, build: &Build, package: PackageId) -> Read {
        let key = match package {
            PackageId::Unit(id) => key_of_unit(build, id),
            PackageId::Standard(path) => self.key_of_standard(path),
        };
        if let Some(known) = lock(&self.shared.known).get(&key) {
            return known.clone();
        }
        let read = self.load(build, package, key).map(Arc::new);
        lock(&self.shared.known).entry(key).or_insert(read).clone()
    }

    /// The release that has to be downloaded for the outline of a unit, if any.
    pub fn download_for(&self, build: &Build, id: UnitId) -> Option<Module> {
        let release = build.units[id].tree.absent_release()?;
        let shelf = shelf_of(build, PackageId::Unit(id))?;
        (!self.shared.shelves.has(shelf, key_of_unit(build, id))).then_some(release)
    }

    fn key_of_standard(&self, path: Name) -> Key {
        if let Some(known) = lock(&self.standard_keys).get(&path) {
            return *known;
        }
        let mut hasher = blake3::Hasher::new();
        hasher.update(path.as_bytes());
        for condition in self.shared.standard_conditions(path) {
            hasher.update(&[u8::from(self.without_cgo.builds(&condition))]);
        }
        *lock(&self.standard_keys).entry(path).or_insert(key_of(&hasher))
    }

    /// Gets an outline ready. A failure is kept for whoever asks for it.
    pub fn read_ahead(&self, build: &Build, package: PackageId) {
        let _ = self.get(build, package);
    }

    fn load(&self, build: &Build, package: PackageId, key: Key) -> Result<Outline, String> {
        let Some(shelf) = shelf_of(build, package) else { return self.read(build, package) };
        if let Some(stored) = self.shared.shelves.get(shelf, key) {
            return Ok(stored);
        }
        let outline = self.read(build, package)?;
        self.shared.shelves.put(shelf, key, &outline);
        Ok(outline)
    }

    /// What can break in a unit if these names that it uses change. `None` if the files are not those of its outline.
    pub fn part(&self, build: &Build, id: UnitId, changed: &[Reference]) -> Option<Part> {
        let unit = &build.units[id];
        let files = source::built(&unit.folder(), unit.files, &self.platform).ok()?;
        let parsed: Vec<Parsed> = files.iter().map(Parsed::new).collect();
        if outline::content_of(&parsed) != self.get(build, PackageId::Unit(id)).ok()?.content {
            return None;
        }
        Some(Part::new(&parsed, &|path| PackageId::Unit(id).qualifier_of(build, path), changed))
    }

    fn read(&self, build: &Build, package: PackageId) -> Result<Outline, String> {
        let name_of = |path| package.qualifier_of(build, path);
        match package {
            PackageId::Unit(id) => self.read_unit(&build.units[id], &name_of),
            PackageId::Standard(path) => self.read_standard(path, &name_of),
        }
    }

    fn read_standard(&self, path: Name, name_of: &dyn Fn(Name) -> Name) -> Result<Outline, String> {
        let folder = self.shared.standard_folder(path);
        let files =
            source::built(&folder, Files::Library, &self.without_cgo).map_err(|why| why.to_string())?;
        let mut parsed: Vec<Parsed> = files.iter().map(Parsed::skimmed).collect();
        outline::drop_hidden_methods(&mut parsed);
        Ok(Outline::new(&parsed, name_of))
    }

    fn read_unit(&self, unit: &Unit, name_of: &dyn Fn(Name) -> Name) -> Result<Outline, String> {
        let folder = unit.folder();
        let files = source::built(&folder, unit.files, &self.platform).map_err(|why| why.to_string())?;
        let parsed: Vec<Parsed> = files.iter().map(Parsed::skimmed).collect();
        let mut outline = Outline::new(&parsed, name_of);
        unit.tree.mark_as_read();
        outline.pulls = directives::pulls(&parsed);
        // Assembly and embedded files would seem to be missing where only the Go files were exported.
        if !unit.has_only_go_files {
            outline.faults = directives::faults(&parsed, &folder, &self.platform);
        }
        outline.faults.extend(loading::faults(unit, &outline, &self.platform));
        if unit.has_changed_on_disk() {
            return Err(format!("{} changed while it was being read", folder.path().display()));
        }
        Ok(outline)
    }
}

/// An outline depends on the files that are built, and on the names of the imports, which are its qualifiers.
fn key_of_unit(build: &Build, id: UnitId) -> Key {
    let unit = &build.units[id];
    let mut hasher = blake3::Hasher::new();
    hasher.update(&unit.source).update(&unit.selection.to_le_bytes());
    for &(path, _) in &unit.imports {
        let name = PackageId::Unit(id).imported(build, path).map(|imported| imported.name(build));
        hasher.update(name.unwrap_or_default().as_bytes()).update(b" ");
    }
    key_of(&hasher)
}

fn standard_shelf(path: Name) -> Name {
    path.prefixes().last().unwrap_or(path)
}

/// The shelf of the cache for an outline. Local code has none.
fn shelf_of(build: &Build, package: PackageId) -> Option<Name> {
    match package {
        PackageId::Unit(id) => {
            build.units[id].tree.extraction.as_ref().map(|copy| Name::from(&copy.identity))
        }
        PackageId::Standard(path) => Some(standard_shelf(path)),
    }
}
