//! A hash for each declaration and each unit, which covers all the declarations that it reaches.

use super::{Node, Open, OpenId, Symbols};
use crate::formats::Name;
use crate::io::cache::shelves::{Key, key_of};
use crate::types::helper;
use crate::types::outline::Reference;
use crate::types::outlines::PackageId;
use crate::types::unit::UnitId;
use crate::types::verdict::{Doubt, Involved};

#[derive(Clone, Copy)]
pub struct Fingerprint {
    pub key: Key,
    /// What is unknown among all that it covers.
    pub doubt: Option<Doubt>,
}

/// All that the type check of a unit takes from other packages.
#[derive(PartialEq, Eq)]
pub struct Imports {
    /// The name of each imported package that can be had.
    pub names: Vec<Option<Name>>,
    /// Each name that the unit uses, with its fingerprint if it is declared.
    pub uses: Vec<(Reference, Option<Key>)>,
}

/// What is left to do for a node.
enum Step {
    Enter(Node),
    /// The nodes that it refers to have their fingerprints by now.
    Finish(Node, Vec<Option<Node>>),
}

impl Symbols<'_> {
    /// Covers all that the type check of a unit depends on, in any project, in any folder and on any platform.
    pub fn fingerprint_of_unit(&mut self, id: UnitId) -> Fingerprint {
        let unit = &self.build.units[id];
        let outline = self.outline_of(id);
        let nodes = self.used_by(id);
        self.work_out(&nodes);

        let mut hasher = blake3::Hasher::new();
        hasher.update(unit.path.as_bytes());
        hasher.update(&[0, unit.files as u8, unit.language as u8]);
        hasher.update(&outline.content);
        hasher.update(helper::sizes_of(&self.outlines.platform).as_bytes());
        let mut doubt = outline.uses_cgo.then_some(Doubt::Cgo);
        for &(path, _) in &outline.imports {
            let name = self.name_of_import(id, path);
            hasher.update(name.unwrap_or_default().as_bytes()).update(b" ");
            if name.is_none() {
                doubt = Some(Doubt::Broken);
            }
        }
        self.absorb(&mut hasher, &nodes);
        // A name that the unit itself misses is an error of its own, and no reason to doubt the others.
        Fingerprint { key: key_of(&hasher), doubt: doubt.max(self.doubt_among(&nodes)) }
    }

    /// What a unit sees of its imports.
    pub fn imports_of(&mut self, id: UnitId) -> Imports {
        let from = self.open(PackageId::Unit(id));
        let outline = self.outline_of(id);
        let names = outline.imports.iter().map(|(path, _)| self.name_of_import(id, *path)).collect();
        let uses = outline.uses.iter().map(|&used| (used, self.key_of_use(from, used))).collect();
        Imports { names, uses }
    }

    fn key_of_use(&mut self, from: OpenId, used: Reference) -> Option<Key> {
        let nodes = self.resolve(from, &[used]);
        self.work_out(&nodes);
        if let [only] = nodes[..] {
            return Some(self.known(only?)?.key);
        }
        let mut hasher = blake3::Hasher::new();
        self.absorb(&mut hasher, &nodes);
        Some(key_of(&hasher))
    }

    /// What is unknown about the declarations that an error involves.
    pub fn doubt_of(&mut self, unit: UnitId, involved: &Involved) -> Option<Doubt> {
        let nodes: Vec<_> = involved.iter().map(|symbol| self.node_of(unit, *symbol)).collect();
        self.work_out(&nodes);
        self.doubt_among(&nodes)
    }

    /// The name of an imported package. `None` if it cannot be had, or is a standard one without files.
    fn name_of_import(&mut self, unit: UnitId, path: Name) -> Option<Name> {
        let package = PackageId::Unit(unit).imported(self.build, path)?;
        if let PackageId::Standard(_) = package {
            let id = self.open(package);
            if !self.open[id].has_files() {
                return None;
            }
        }
        Some(package.name(self.build))
    }

    fn known(&self, node: Node) -> Option<Fingerprint> {
        self.open[node.package].fingerprints[node.group]
    }

    /// The strongest doubt of the nodes that exist.
    fn doubt_among(&self, nodes: &[Option<Node>]) -> Option<Doubt> {
        nodes.iter().flatten().filter_map(|node| self.known(*node)?.doubt).max()
    }

    /// Works out the fingerprints of these nodes. Chains of declarations can be too long for recursion.
    fn work_out(&mut self, nodes: &[Option<Node>]) {
        let mut stack: Vec<Step> = nodes.iter().flatten().map(|node| Step::Enter(*node)).collect();
        while let Some(step) = stack.pop() {
            match step {
                Step::Enter(node) | Step::Finish(node, _) if self.known(node).is_some() => {}
                Step::Enter(node) => {
                    let referred = self.referred(node);
                    let below = stack.len();
                    stack.extend(referred.iter().flatten().map(|next| Step::Enter(*next)));
                    stack.insert(below, Step::Finish(node, referred));
                }
                Step::Finish(node, referred) => {
                    let print = self.fingerprint_of_node(node, &referred);
                    self.open[node.package].fingerprints[node.group] = Some(print);
                }
            }
        }
    }

    fn fingerprint_of_node(&self, node: Node, referred: &[Option<Node>]) -> Fingerprint {
        let Open { package, outline, .. } = &self.open[node.package];
        let group = &outline.groups[node.group];
        let mut hasher = blake3::Hasher::new();
        hasher.update(package.path(self.build).as_bytes()).update(b" ");
        hasher.update(package.name(self.build).as_bytes());
        hasher.update(&group.shape);
        let mut doubt = self.absorb(&mut hasher, referred);
        if group.uses_cgo {
            doubt = doubt.max(Some(Doubt::Cgo));
        }
        Fingerprint { key: key_of(&hasher), doubt }
    }

    /// Hashes the fingerprints of the nodes and returns their strongest doubt. An absent node is broken.
    fn absorb(&self, hasher: &mut blake3::Hasher, nodes: &[Option<Node>]) -> Option<Doubt> {
        let absent = Fingerprint { key: Key::default(), doubt: Some(Doubt::Broken) };
        let mut doubt = None;
        for node in nodes {
            let print = node.and_then(|node| self.known(node)).unwrap_or(absent);
            hasher.update(&print.key);
            doubt = doubt.max(print.doubt);
        }
        doubt
    }
}
