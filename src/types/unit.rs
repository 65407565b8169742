//! One package as a build compiles it: with or without its tests, from one folder, with its imports linked.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::source::{self, Files};
use super::verdict::Exclusion;
use crate::formats::module::looks_standard;
use crate::formats::{Map, Module, Name};
use crate::io::cache::shelves::{Key, key_of};
use crate::io::{Folder, Package, Tree};

/// Up to this many imports, going through them is quicker than a table.
const FEW_IMPORTS: usize = 64;

/// The position of a unit in its build. It indexes the units, and any list with one entry for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct UnitId(pub(super) usize);

impl<T> Index<UnitId> for Vec<T> {
    type Output = T;

    fn index(&self, id: UnitId) -> &T {
        &self[id.0]
    }
}

impl<T> IndexMut<UnitId> for Vec<T> {
    fn index_mut(&mut self, id: UnitId) -> &mut T {
        &mut self[id.0]
    }
}

/// What an import stands for, outside the standard library.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Unit(UnitId),
    /// The package is missing or ambiguous, which other rules report.
    Absent,
    /// The package has no file for this build. The value says what would give it one.
    Excluded(Option<Exclusion>),
    /// The package leads back to the importer.
    Cycle,
}

/// Where the files of a package are.
pub struct Code {
    pub module: Module,
    pub tree: Arc<Tree>,
    pub folder: &'static str,
    /// The `N` of the language version go1.N.
    pub language: u32,
}

#[derive(Clone)]
pub struct Unit {
    pub path: Name,
    pub name: Name,
    pub module: Module,
    pub files: Files,
    pub language: u32,
    pub imports: Vec<(Name, Link)>,
    /// The position of each path in `imports`. The table is empty if they are few.
    import_positions: Map<Name, usize>,
    /// A hash of the package's source files.
    pub source: Key,
    /// Equal on two platforms if both build the same of those files.
    pub selection: u64,
    /// A hash of the source of this package and of all that it imports.
    pub key: Key,
    /// Like `key`, for the code of the project alone.
    pub own_code: Key,
    /// A copy that an external test sees, in which an import has its inner tests. Copies are not judged.
    pub is_test_copy: bool,
    /// A `tool` line names the package, or a tools.go imports it.
    pub is_tool: bool,
    /// The folder is from a revision of which only the Go files were exported.
    pub(super) has_only_go_files: bool,
    /// For a local folder, a hash of its files when the build was listed.
    content: Key,
    /// The unit through which this one was first reached.
    pub(super) importer: Option<UnitId>,
    pub(super) tree: Arc<Tree>,
    folder: &'static str,
}

impl Unit {
    /// A unit without imports. It gets its keys when it becomes part of a build.
    pub(super) fn new(path: Name, name: Name, files: Files, code: Code, importer: Option<UnitId>) -> Self {
        Self {
            path,
            name,
            module: code.module,
            files,
            language: code.language,
            imports: Vec::new(),
            import_positions: Map::default(),
            source: Key::default(),
            selection: 0,
            key: Key::default(),
            own_code: Key::default(),
            is_test_copy: false,
            is_tool: false,
            has_only_go_files: false,
            content: Key::default(),
            importer,
            tree: code.tree,
            folder: code.folder,
        }
    }

    pub(super) fn set_imports(&mut self, imports: Vec<(Name, Link)>) {
        if imports.len() > FEW_IMPORTS {
            for (position, (path, _)) in imports.iter().enumerate() {
                self.import_positions.entry(*path).or_insert(position);
            }
        }
        self.imports = imports;
    }

    /// Works out `source`. A release is known by its copy in the module cache, so only local files are read.
    pub(super) fn hash_source(&mut self) {
        let mut hasher = blake3::Hasher::new();
        if let Some(copy) = &self.tree.extraction {
            hasher.update(copy.identity.as_bytes());
            hasher.update(self.folder.as_bytes());
        } else {
            self.content = self.tree.content(self.folder, source::content_of);
            hasher.update(&self.content);
            hasher.update(&[u8::from(self.has_only_go_files && !self.module.is_main())]);
        }
        hasher.update(&[self.files as u8]);
        self.source = key_of(&hasher);
    }

    /// Whether a local folder has been edited since the build was listed.
    pub(super) fn has_changed_on_disk(&self) -> bool {
        self.tree.extraction.is_none() && source::content_of(&self.folder()) != self.content
    }

    pub fn folder(&self) -> Folder {
        self.tree.folder(self.folder)
    }

    pub(super) fn package(&self) -> Option<Arc<Package>> {
        self.tree.package(self.folder)
    }

    pub(super) fn link(&self, path: Name) -> Option<Link> {
        let position = if self.imports.len() > FEW_IMPORTS {
            *self.import_positions.get(&path)?
        } else {
            self.imports.iter().position(|(imported, _)| *imported == path)?
        };
        Some(self.imports[position].1)
    }

    /// Whether it imports a package that the standard library would have to have, and lacks.
    pub fn misses_standard_package(&self) -> bool {
        self.imports.iter().any(|(path, link)| *link == Link::Absent && looks_standard(path))
    }

    /// The imports that lead back to this unit.
    pub fn cyclic_imports(&self) -> impl Iterator<Item = Name> {
        self.imports.iter().filter(|(_, link)| *link == Link::Cycle).map(|(path, _)| *path)
    }

    pub fn imported_units(&self) -> impl Iterator<Item = UnitId> {
        self.imports.iter().filter_map(|(_, link)| match link {
            Link::Unit(id) => Some(*id),
            _ => None,
        })
    }
}
