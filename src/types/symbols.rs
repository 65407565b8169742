//! The declarations of a build, linked across packages.
//!
//! A package can only depend on what the names that it uses lead to: their types, the fields and methods
//! of those, and so on. So a fingerprint of all that decides its verdict, and nothing else has to be loaded.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::Files;
use super::build::Build;
use super::helper::{Api, Batch, Task};
use super::outline::{Outline, Reference};
use super::outlines::{Outlines, PackageId};
use super::verdict::{Doubt, Involved, Symbol};
use crate::formats::{Map, Name, Set, distinct};
use crate::io::cache::shelves::{Key, key_of};

#[derive(Clone, Copy)]
pub struct Fingerprint {
    pub key: Key,
    /// What is unknown among all that it covers.
    pub doubt: Option<Doubt>,
}

/// A group of declarations: the position of its package in [`Symbols::open`], and its own there.
type Node = (usize, usize);

struct Open {
    package: PackageId,
    outline: Arc<Outline>,
    /// Filled in as they are needed.
    imports: Vec<Option<Option<usize>>>,
    fingerprints: Vec<Option<Fingerprint>>,
}

pub struct Symbols<'a> {
    build: &'a Build,
    outlines: &'a Outlines,
    open: Vec<Open>,
    positions: Map<PackageId, usize>,
}

impl<'a> Symbols<'a> {
    pub fn new(build: &'a Build, outlines: &'a Outlines) -> Self {
        Self { build, outlines, open: Vec::new(), positions: Map::default() }
    }

    /// One that cannot be read is taken as empty here, and gets a failure of its own.
    fn open(&mut self, package: PackageId) -> usize {
        *self.positions.entry(package).or_insert_with(|| {
            let outline = self.outlines.get(self.build, package).unwrap_or_default();
            let (imports, fingerprints) =
                (vec![None; outline.imports.len()], vec![None; outline.groups.len()]);
            self.open.push(Open { package, outline, imports, fingerprints });
            self.open.len() - 1
        })
    }

    fn import(&mut self, from: usize, import: usize) -> Option<usize> {
        if let Some(known) = self.open[from].imports[import] {
            return known;
        }
        let package = self.open[from].package.imported(self.build, self.open[from].outline.imports[import].0);
        let found =
            package.map(|package| self.open(package)).filter(|at| !self.open[*at].outline.files.is_empty());
        *self.open[from].imports[import].insert(found)
    }

    /// The groups that a name of a package stands for. Without a name, all.
    fn groups(&self, package: usize, name: Option<Name>) -> Option<Range<usize>> {
        let outline = &self.open[package].outline;
        name.map_or(Some(0..outline.groups.len()), |name| {
            outline.exported.get(&name).map(|group| *group..group + 1)
        })
    }

    /// `None` stands for a name or a package that is not there.
    fn resolve(&mut self, from: usize, references: &[Reference]) -> Vec<Option<Node>> {
        let mut nodes = Vec::with_capacity(references.len());
        for reference in references {
            let package = self.import(from, reference.import);
            match package.and_then(|package| Some((package, self.groups(package, reference.name)?))) {
                Some((package, groups)) => nodes.extend(groups.map(|group| Some((package, group)))),
                None => nodes.push(None),
            }
        }
        nodes
    }

    fn referred(&mut self, (package, group): Node) -> Vec<Option<Node>> {
        let outline = self.open[package].outline.clone();
        let mut nodes = self.resolve(package, &outline.groups[group].foreign);
        nodes.extend(outline.groups[group].local.iter().map(|local| Some((package, *local))));
        nodes
    }

    fn known(&self, (package, group): Node) -> Option<Fingerprint> {
        self.open[package].fingerprints[group]
    }

    /// Adds the fingerprints of the nodes, which have to be known, and returns their doubt.
    fn absorb(&self, hasher: &mut blake3::Hasher, nodes: &[Option<Node>]) -> Option<Doubt> {
        let absent = Fingerprint { key: Key::default(), doubt: Some(Doubt::Broken) };
        let prints = nodes.iter().map(|node| node.and_then(|node| self.known(node)).unwrap_or(absent));
        prints.inspect(|print| _ = hasher.update(&print.key)).filter_map(|print| print.doubt).max()
    }

    /// Works out the fingerprints of these nodes. Chains of declarations can be too long for recursion.
    fn fingerprint(&mut self, nodes: &[Option<Node>]) {
        let mut stack: Vec<(Node, Option<Vec<Option<Node>>>)> =
            nodes.iter().flatten().map(|node| (*node, None)).collect();
        while let Some((node @ (package, group), referred)) = stack.pop() {
            if self.known(node).is_some() {
                continue;
            }
            let Some(referred) = referred else {
                let referred = self.referred(node);
                let pending: Vec<_> = referred.iter().flatten().map(|next| (*next, None)).collect();
                stack.push((node, Some(referred)));
                stack.extend(pending);
                continue;
            };
            let (Open { package: owner, outline, .. }, mut hasher) =
                (&self.open[package], blake3::Hasher::new());
            hasher
                .update(owner.path(self.build).as_bytes())
                .update(b" ")
                .update(owner.name(self.build).as_bytes());
            hasher.update(&outline.groups[group].shape);
            let doubt =
                self.absorb(&mut hasher, &referred).max(outline.groups[group].uses_cgo.then_some(Doubt::Cgo));
            self.open[package].fingerprints[group] = Some(Fingerprint { key: key_of(&hasher), doubt });
        }
    }

    fn uses(&mut self, unit: usize) -> (Arc<Outline>, Vec<Option<Node>>) {
        let from = self.open(PackageId::Unit(unit));
        let outline = self.open[from].outline.clone();
        let nodes = self.resolve(from, &outline.uses);
        (outline, nodes)
    }

    pub fn uses_cgo(&mut self, unit: usize) -> bool {
        let position = self.open(PackageId::Unit(unit));
        self.open[position].outline.uses_cgo
    }

    pub fn misses_a_name(&mut self, unit: usize) -> bool {
        self.uses(unit).1.contains(&None)
    }

    /// Covers all that the type check of a unit depends on, in any project and any folder.
    pub fn fingerprint_of_unit(&mut self, index: usize) -> Fingerprint {
        let (unit, (outline, nodes)) = (&self.build.units[index], self.uses(index));
        self.fingerprint(&nodes);
        let mut hasher = blake3::Hasher::new();
        hasher
            .update(unit.path.as_bytes())
            .update(&[0, unit.files as u8, unit.language as u8])
            .update(&outline.content);
        let mut doubt = outline.uses_cgo.then_some(Doubt::Cgo);
        for (path, _) in &outline.imports {
            let name = self.available(index, *path).map(|package| package.name(self.build));
            hasher.update(name.unwrap_or_default().as_bytes()).update(b" ");
            doubt = doubt.max(name.is_none().then_some(Doubt::Broken));
        }
        self.absorb(&mut hasher, &nodes);
        // A name that the unit itself misses is an error of its own, and no reason to doubt the others.
        let reached = nodes.iter().flatten().filter_map(|node| self.known(*node)?.doubt).max();
        Fingerprint { key: key_of(&hasher), doubt: doubt.max(reached) }
    }

    fn available(&mut self, unit: usize, path: Name) -> Option<PackageId> {
        let package = PackageId::Unit(unit).imported(self.build, path)?;
        let has_files = matches!(package, PackageId::Unit(_)) || {
            let position = self.open(package);
            !self.open[position].outline.files.is_empty()
        };
        has_files.then_some(package)
    }

    /// The group of an exported symbol that an error of this unit involves.
    fn node_of(&mut self, unit: usize, symbol: Symbol) -> Option<Node> {
        let package = self.open(self.build.package_for(unit, symbol.package)?);
        Some((package, self.groups(package, Some(symbol.name))?.start))
    }

    /// What is unknown about the declarations that an error involves.
    pub fn doubt_of(&mut self, unit: usize, involved: &Involved) -> Option<Doubt> {
        let nodes: Vec<_> = involved.iter().map(|symbol| self.node_of(unit, *symbol)).collect();
        self.fingerprint(&nodes);
        nodes.iter().flatten().filter_map(|node| self.known(*node)?.doubt).max()
    }

    /// The nodes that these lead to, the nearest first.
    fn closure(&mut self, start: impl IntoIterator<Item = Node>) -> Vec<Node> {
        let (mut queue, mut seen, mut order) = (VecDeque::from_iter(start), Set::default(), Vec::new());
        while let Some(node) = queue.pop_front() {
            if seen.insert(node) {
                order.push(node);
                queue.extend(self.referred(node).into_iter().flatten());
            }
        }
        order
    }

    /// The packages whose declarations the symbols lead to, the nearest first. Without symbols, all the unit's uses.
    pub fn packages_behind(&mut self, unit: usize, involved: Option<&[Symbol]>) -> Vec<PackageId> {
        let start = match involved {
            Some(symbols) => symbols.iter().map(|symbol| self.node_of(unit, *symbol)).collect(),
            None => self.uses(unit).1,
        };
        let nodes = self.closure(start.into_iter().flatten());
        nodes.into_iter().map(|(package, _)| self.open[package].package).collect()
    }

    /// The exported declarations from which these take their type or value, the nearest first. A struct ends
    /// the way, since it is the same type whatever its fields become. So does an interface, past the first.
    pub fn passed_on_to(&mut self, unit: usize, symbols: &[Symbol]) -> Vec<Symbol> {
        let mut nodes = distinct(symbols.iter().filter_map(|symbol| self.node_of(unit, *symbol)));
        let named = nodes.len();
        let mut seen: Set<Node> = nodes.iter().copied().collect();
        let mut next = 0;
        while let Some(&(package, group)) = nodes.get(next) {
            let outline = &self.open[package].outline;
            let ends_the_way = outline.declares_type_with(group, "struct")
                || (next >= named && outline.declares_type_with(group, "interface"));
            if !ends_the_way {
                let referred = self.referred((package, group));
                nodes.extend(referred.into_iter().flatten().filter(|node| seen.insert(*node)));
            }
            next += 1;
        }
        nodes[named..].iter().filter_map(|node| self.exported_symbol(*node)).collect()
    }

    fn exported_symbol(&self, (package, group): Node) -> Option<Symbol> {
        let Open { package, outline, .. } = &self.open[package];
        let names = outline.exported.iter().filter(|(_, at)| **at == group).map(|(name, _)| *name);
        Some(Symbol { name: names.min()?, ..Symbol::whole(package.path(self.build)) })
    }

    /// Asks for a check of these units, with each import cut down to what they can reach.
    pub fn request(&mut self, units: &[usize]) -> Batch {
        let start: Vec<Node> = units.iter().flat_map(|unit| self.uses(*unit).1).flatten().collect();
        let mut wanted = self.closure(start);
        wanted.sort_unstable();
        let mut request = Batch::new(&self.outlines.platform);
        let mut apis: Map<PackageId, usize> = Map::default();
        let (build, mut position) = (self.build, |request: &mut Batch, package: PackageId| {
            *apis.entry(package).or_insert_with(|| {
                request.apis.push(Api::empty(package.path(self.build), package.name(self.build)));
                request.apis.len() - 1
            })
        });
        for nodes in wanted.chunk_by(|a, b| a.0 == b.0) {
            let Open { package, outline, imports, .. } = &self.open[nodes[0].0];
            let linked =
                outline.imports.iter().zip(imports).filter_map(|((path, _), to)| Some((*path, (*to)??)));
            let imports =
                linked.map(|(path, to)| (path, position(&mut request, self.open[to].package))).collect();
            let api = position(&mut request, *package);
            request.apis[api].imports = imports;
            request.apis[api].files = outline.slice(package.name(build), nodes.iter().map(|node| node.1));
        }
        for &index in units {
            let (unit, outline) =
                (&build.units[index], &self.open[self.positions[&PackageId::Unit(index)]].outline);
            let is_built = |package: &PackageId| {
                self.positions.get(package).is_none_or(|at| !self.open[*at].outline.files.is_empty())
            };
            let linked = outline.imports.iter().filter_map(|(path, _)| {
                Some((*path, PackageId::Unit(index).imported(build, *path).filter(is_built)?))
            });
            let imports = linked.map(|(path, package)| (path, position(&mut request, package))).collect();
            request.units.push(Task {
                path: format!(
                    "{}{}",
                    unit.path,
                    if unit.files == Files::ExternalTests { "_test" } else { "" }
                ),
                language: format!("go1.{}", unit.language),
                folder: unit.folder(),
                files: outline.files.iter().map(|file| file.name).collect(),
                imports,
            });
        }
        request
    }
}
