//! The declarations of a build, linked across packages.
//!
//! A package can only depend on what the names that it uses lead to: their types, the fields and methods
//! of those, and so on. This file follows those links. [`fingerprint`] hashes all that they reach,
//! [`request`] cuts each import down to that for the helper, and [`trace`] finds what lies behind an error.

mod fingerprint;
mod request;
mod trace;

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

pub use fingerprint::{Fingerprint, Imports};

use super::build::Build;
use super::outline::{Outline, Reference};
use super::outlines::{Outlines, PackageId};
use super::unit::UnitId;
use super::verdict::Symbol;
use crate::formats::{Map, Set};

/// The position of a package in [`Symbols::open`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct OpenId(usize);

/// A group of declarations.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Node {
    package: OpenId,
    /// A position in [`Outline::groups`].
    group: usize,
}

/// What is known about an import of an open package.
#[derive(Clone, Copy)]
enum Import {
    NotFollowed,
    /// The package cannot be had, or has no files.
    Absent,
    Open(OpenId),
}

/// A package whose outline has been needed.
struct Open {
    package: PackageId,
    outline: Arc<Outline>,
    /// One entry for each of the outline's imports.
    imports: Vec<Import>,
    /// One entry for each of the outline's groups, filled in when it is needed.
    fingerprints: Vec<Option<Fingerprint>>,
}

impl Open {
    fn has_files(&self) -> bool {
        !self.outline.files.is_empty()
    }
}

impl Index<OpenId> for Vec<Open> {
    type Output = Open;

    fn index(&self, id: OpenId) -> &Open {
        &self[id.0]
    }
}

impl IndexMut<OpenId> for Vec<Open> {
    fn index_mut(&mut self, id: OpenId) -> &mut Open {
        &mut self[id.0]
    }
}

pub struct Symbols<'a> {
    build: &'a Build,
    outlines: &'a Outlines,
    open: Vec<Open>,
    ids: Map<PackageId, OpenId>,
}

impl<'a> Symbols<'a> {
    pub fn new(build: &'a Build, outlines: &'a Outlines) -> Self {
        Self { build, outlines, open: Vec::new(), ids: Map::default() }
    }

    /// A package that cannot be read is taken as empty here, and gets a failure of its own.
    fn open(&mut self, package: PackageId) -> OpenId {
        *self.ids.entry(package).or_insert_with(|| {
            let outline = self.outlines.get(self.build, package).unwrap_or_default();
            let imports = vec![Import::NotFollowed; outline.imports.len()];
            let fingerprints = vec![None; outline.groups.len()];
            self.open.push(Open { package, outline, imports, fingerprints });
            OpenId(self.open.len() - 1)
        })
    }

    fn outline_of(&mut self, unit: UnitId) -> Arc<Outline> {
        let id = self.open(PackageId::Unit(unit));
        self.open[id].outline.clone()
    }

    /// The package behind an import, which is a position in [`Outline::imports`].
    fn imported(&mut self, from: OpenId, import: usize) -> Option<OpenId> {
        match self.open[from].imports[import] {
            Import::Open(id) => Some(id),
            Import::Absent => None,
            Import::NotFollowed => {
                let found = self.follow(from, import);
                self.open[from].imports[import] = found.map_or(Import::Absent, Import::Open);
                found
            }
        }
    }

    fn follow(&mut self, from: OpenId, import: usize) -> Option<OpenId> {
        let (path, _) = self.open[from].outline.imports[import];
        let package = self.open[from].package.imported(self.build, path)?;
        let id = self.open(package);
        self.open[id].has_files().then_some(id)
    }

    /// The groups that references lead to. `None` stands for a name or a package that is not there.
    fn resolve(&mut self, from: OpenId, references: &[Reference]) -> Vec<Option<Node>> {
        let mut nodes = Vec::with_capacity(references.len());
        for reference in references {
            let Some(package) = self.imported(from, reference.import) else {
                nodes.push(None);
                continue;
            };
            let outline = &self.open[package].outline;
            match reference.name {
                Some(name) => nodes.push(outline.exported.get(&name).map(|&group| Node { package, group })),
                None => nodes.extend((0..outline.groups.len()).map(|group| Some(Node { package, group }))),
            }
        }
        nodes
    }

    /// The groups that a group refers to, in other packages and then in its own.
    fn referred(&mut self, Node { package, group }: Node) -> Vec<Option<Node>> {
        let outline = self.open[package].outline.clone();
        let mut nodes = self.resolve(package, &outline.groups[group].foreign);
        nodes.extend(outline.groups[group].local.iter().map(|&group| Some(Node { package, group })));
        nodes
    }

    /// The groups of its imports that a unit names.
    fn used_by(&mut self, unit: UnitId) -> Vec<Option<Node>> {
        let id = self.open(PackageId::Unit(unit));
        let outline = self.open[id].outline.clone();
        self.resolve(id, &outline.uses)
    }

    pub fn uses_cgo(&mut self, unit: UnitId) -> bool {
        self.outline_of(unit).uses_cgo
    }

    /// Whether the unit declares or names a generic function, so that type arguments may be inferred in it.
    pub fn may_infer_types(&mut self, unit: UnitId) -> bool {
        let used = self.used_by(unit);
        let is_generic =
            |node: &Node| self.open[node.package].outline.groups[node.group].has_generic_function;
        used.iter().flatten().any(is_generic) || self.outline_of(unit).has_generic_function
    }

    pub fn misses_a_name(&mut self, unit: UnitId) -> bool {
        self.used_by(unit).contains(&None)
    }

    /// The group of an exported symbol that an error of this unit involves.
    fn node_of(&mut self, unit: UnitId, symbol: Symbol) -> Option<Node> {
        let package = self.open(self.build.package_for(unit, symbol.package)?);
        let group = *self.open[package].outline.exported.get(&symbol.name)?;
        Some(Node { package, group })
    }

    /// The nodes that these lead to, the nearest first.
    fn closure(&mut self, start: Vec<Node>) -> Vec<Node> {
        let mut queue = VecDeque::from(start);
        let mut seen = Set::default();
        let mut order = Vec::new();
        while let Some(node) = queue.pop_front() {
            if seen.insert(node) {
                order.push(node);
                queue.extend(self.referred(node).into_iter().flatten());
            }
        }
        order
    }
}
