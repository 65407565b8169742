//! What one platform compiles: each package with its folder, and a key that covers all that it imports.

use std::path::PathBuf;
use std::sync::Arc;

use crate::formats::{Map, Module, Name, Set};
use crate::outside::Tree;
use crate::outside::helper::Files;

pub type Key = [u8; 16];

/// Where the files of a package are.
pub struct Code {
    pub module: Module,
    pub tree: Arc<Tree>,
    pub folder: &'static str,
    /// The `N` of the language version go1.N.
    pub language: u32,
}

pub struct Unit {
    pub path: Name,
    pub module: Module,
    pub files: Files,
    pub language: u32,
    /// Without the standard library. `None` where the package cannot be had or built.
    pub imports: Vec<(Name, Option<usize>)>,
    pub key: Key,
    /// It and all that it imports are released code, so its verdict never changes.
    pub is_durable: bool,
    /// An import that leads back to this package.
    pub cycle: Option<Name>,
    /// The unit through which it was first reached.
    importer: Option<usize>,
    tree: Arc<Tree>,
    folder: &'static str,
}

impl Unit {
    /// It has no imports yet, and gets its key from [`Plan::new`].
    pub fn new(path: Name, files: Files, code: Code, importer: Option<usize>) -> Self {
        let Code { module, tree, folder, language } = code;
        let (imports, key, is_durable, cycle) = Default::default();
        Self { path, module, files, language, imports, key, is_durable, cycle, importer, tree, folder }
    }

    pub fn dir(&self) -> PathBuf {
        self.tree.root.join(self.folder)
    }
}

pub struct Plan {
    pub units: Vec<Unit>,
    /// Imported packages of which build constraints leave no file.
    pub without_files: Vec<Name>,
    positions: Map<(Name, Files), usize>,
}

impl Plan {
    pub fn new(units: Vec<Unit>, without_files: Vec<Name>) -> Self {
        let positions =
            units.iter().enumerate().map(|(index, unit)| ((unit.path, unit.files), index)).collect();
        let mut plan = Self { units, without_files, positions };
        plan.seal();
        plan
    }

    pub fn position(&self, path: Name, files: Files) -> Option<usize> {
        self.positions.get(&(path, files)).copied()
    }

    /// The units from the start of the plan down to this one.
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
            order.extend(
                self.units[index]
                    .imports
                    .iter()
                    .filter_map(|(_, unit)| *unit)
                    .filter(|unit| seen.insert(*unit)),
            );
            next += 1;
        }
        order
    }

    /// Gives each unit its key, imports first, and cuts any import cycle.
    fn seal(&mut self) {
        let (mut entered, mut sealed) = (vec![false; self.units.len()], vec![false; self.units.len()]);
        let mut stack = Vec::new();
        for start in 0..self.units.len() {
            stack.push((start, 0));
            while let Some((index, position)) = stack.pop().filter(|(index, _)| !sealed[*index]) {
                entered[index] = true;
                let Some(&(path, target)) = self.units[index].imports.get(position) else {
                    (self.units[index].key, self.units[index].is_durable) =
                        self.fingerprint(&self.units[index]);
                    sealed[index] = true;
                    continue;
                };
                stack.push((index, position + 1));
                match target.filter(|target| !sealed[*target]) {
                    Some(target) if entered[target] => {
                        self.units[index].imports[position].1 = None;
                        self.units[index].cycle = Some(path);
                    }
                    Some(target) => stack.push((target, 0)),
                    None => {}
                }
            }
        }
    }

    fn fingerprint(&self, unit: &Unit) -> (Key, bool) {
        let mut bytes = Vec::with_capacity(256 + size_of::<Key>() * unit.imports.len());
        bytes.extend(unit.path.as_bytes());
        bytes.extend([0, unit.files as u8, unit.language as u8]);
        match &unit.tree.extraction {
            Some(copy) => bytes.extend(copy.identity.as_bytes()),
            None => bytes.extend(unit.dir().as_os_str().as_encoded_bytes()),
        }
        let imported = || unit.imports.iter().map(|(_, index)| index.map(|index| &self.units[index]));
        imported().for_each(|import| bytes.extend(import.map_or([0; 16], |import| import.key)));
        let is_durable = unit.tree.extraction.is_some()
            && imported().all(|import| import.is_some_and(|unit| unit.is_durable));
        (*blake3::hash(&bytes).as_bytes().first_chunk().expect("a hash has 32 bytes"), is_durable)
    }
}
