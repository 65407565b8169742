//! What one platform compiles: each package with its folder, and a key that covers all that it imports.

use std::sync::Arc;

use rayon::prelude::*;

use super::source::{self, Files};
use super::test_variants;
use super::verdict::Exclusion;
use crate::formats::{Map, Module, Name, Set};
use crate::io::cache::shelves::{Key, key_of};
use crate::io::{Folder, Package, Tree};

/// Up to this many imports, going through them is quicker than a table.
const FEW_IMPORTS: usize = 64;

/// What an import stands for, outside the standard library.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Unit(usize),
    /// It is missing or ambiguous, which other rules report.
    Absent,
    /// It has no file for this build, with what would give it one.
    Excluded(Option<Exclusion>),
    /// It leads back to the importer.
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
    /// The position of each path in `imports`. It is empty if they are few.
    import_positions: Map<Name, usize>,
    /// It stands for its files, wherever they are.
    pub source: Key,
    /// It stands for its files and those of all that it imports.
    pub key: Key,
    /// Like `key`, for the code of the project alone.
    pub own_code: Key,
    /// A copy that an external test sees, in which an import has its inner tests. It is not judged.
    pub is_test_copy: bool,
    /// A `tool` line names it.
    pub(super) is_tool: bool,
    /// Its folder is from a revision of which only the Go files were exported.
    pub(super) has_only_go_files: bool,
    /// For a local folder, a hash of what it held when the build was listed.
    pub(super) content: Key,
    /// The unit through which it was first reached.
    importer: Option<usize>,
    pub(super) tree: Arc<Tree>,
    folder: &'static str,
}

impl Unit {
    /// It has no imports yet, and gets its keys from [`Build::new`].
    pub(super) fn new(path: Name, name: Name, files: Files, code: Code, importer: Option<usize>) -> Self {
        let Code { module, tree, folder, language } = code;
        let (imports, source, key, own_code, content, is_test_copy, is_tool, has_only_go_files) =
            Default::default();
        Self {
            path,
            name,
            module,
            files,
            language,
            imports,
            import_positions: Map::default(),
            source,
            key,
            own_code,
            is_test_copy,
            is_tool,
            has_only_go_files,
            content,
            importer,
            tree,
            folder,
        }
    }

    pub fn folder(&self) -> Folder {
        self.tree.folder(self.folder)
    }

    pub(super) fn package(&self) -> Option<Arc<Package>> {
        self.tree.package(self.folder)
    }

    pub(super) fn set_imports(&mut self, imports: Vec<(Name, Link)>) {
        if imports.len() > FEW_IMPORTS {
            for (position, (path, _)) in imports.iter().enumerate() {
                self.import_positions.entry(*path).or_insert(position);
            }
        }
        self.imports = imports;
    }

    pub(super) fn link(&self, path: Name) -> Option<Link> {
        if self.imports.len() > FEW_IMPORTS {
            return self.import_positions.get(&path).map(|position| self.imports[*position].1);
        }
        self.imports.iter().find(|(imported, _)| *imported == path).map(|(_, link)| *link)
    }

    /// The imports that lead back to it.
    pub fn cyclic_imports(&self) -> impl Iterator<Item = Name> {
        self.imports.iter().filter(|(_, link)| *link == Link::Cycle).map(|(path, _)| *path)
    }

    pub fn imported_units(&self) -> impl Iterator<Item = usize> {
        self.imports
            .iter()
            .filter_map(|(_, link)| if let Link::Unit(index) = link { Some(*index) } else { None })
    }
}

pub struct Build {
    pub units: Vec<Unit>,
    positions: Map<(Name, Files), usize>,
}

impl Build {
    pub(super) fn new(mut units: Vec<Unit>) -> Self {
        let positions =
            units.iter().enumerate().map(|(index, unit)| ((unit.path, unit.files), index)).collect();
        units.par_iter_mut().with_min_len(64).for_each(|unit| {
            let mut hasher = blake3::Hasher::new();
            match &unit.tree.extraction {
                Some(copy) => hasher.update(copy.identity.as_bytes()).update(unit.folder.as_bytes()),
                None => {
                    unit.content = source::content_of(&unit.folder());
                    hasher
                        .update(&unit.content)
                        .update(&[u8::from(unit.has_only_go_files && !unit.module.is_main())])
                }
            };
            unit.source = key_of(hasher.update(&[unit.files as u8]));
        });
        let mut build = Self { units, positions };
        test_variants::link(&mut build);
        build.seal();
        build
    }

    pub fn position(&self, path: Name, files: Files) -> Option<usize> {
        self.positions.get(&(path, files)).copied()
    }

    /// The units from the start of the build down to this one.
    pub fn chain_to(&self, index: usize) -> Vec<&Unit> {
        let upward =
            std::iter::successors(Some(&self.units[index]), |unit| Some(&self.units[unit.importer?]));
        let mut chain: Vec<&Unit> = upward.collect();
        chain.reverse();
        chain
    }

    /// The units that `start` needs, itself first and the nearest next.
    pub fn closure(&self, start: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut order: Vec<usize> = start.into_iter().collect();
        let mut seen: Set<usize> = order.iter().copied().collect();
        let mut next = 0;
        while let Some(&index) = order.get(next) {
            order.extend(self.units[index].imported_units().filter(|unit| seen.insert(*unit)));
            next += 1;
        }
        order
    }

    /// Gives each unit its keys, imports first, and cuts any import cycle.
    fn seal(&mut self) {
        let (mut entered, mut sealed) = (vec![false; self.units.len()], vec![false; self.units.len()]);
        let mut stack = Vec::new();
        for start in 0..self.units.len() {
            stack.push((start, 0));
            while let Some((index, position)) = stack.pop().filter(|(index, _)| !sealed[*index]) {
                entered[index] = true;
                let Some(&(_, link)) = self.units[index].imports.get(position) else {
                    (self.units[index].key, self.units[index].own_code) = self.keys(&self.units[index]);
                    sealed[index] = true;
                    continue;
                };
                stack.push((index, position + 1));
                match link {
                    Link::Unit(target) if sealed[target] => {}
                    Link::Unit(target) if entered[target] => {
                        self.units[index].imports[position].1 = Link::Cycle
                    }
                    Link::Unit(target) => stack.push((target, 0)),
                    _ => {}
                }
            }
        }
    }

    fn keys(&self, unit: &Unit) -> (Key, Key) {
        let mut bytes = Vec::with_capacity(256 + size_of::<Key>() * unit.imports.len());
        bytes.extend(unit.path.as_bytes());
        bytes.extend([0, unit.language as u8, u8::from(unit.is_tool)]);
        bytes.extend(unit.source);
        for (_, link) in &unit.imports {
            match link {
                Link::Unit(index) => bytes.extend(self.units[*index].key),
                other => bytes.extend(format!("{other:?}").as_bytes()),
            }
        }
        let mut own_code = Key::default();
        if unit.module.is_main() {
            let mut hasher = blake3::Hasher::new();
            let own =
                unit.imported_units().map(|index| &self.units[index]).filter(|other| other.module.is_main());
            own.for_each(|other| _ = hasher.update(&other.own_code));
            own_code = key_of(hasher.update(&unit.source));
        }
        (key_of(blake3::Hasher::new().update(&bytes)), own_code)
    }
}
