//! What one platform compiles: its units, each with a key that covers all that it imports.

use rayon::prelude::*;

use super::source::Files;
use super::test_variants;
use super::unit::{Link, Unit, UnitId};
use crate::formats::{Map, Name, Set};
use crate::io::cache::shelves::{Key, key_of};

pub struct Build {
    pub units: Vec<Unit>,
    ids: Map<(Name, Files), UnitId>,
}

/// How far [`Build::seal`] has got with a unit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sealing {
    Waiting,
    /// The unit is on the chain of imports that is being followed.
    Entered,
    Sealed,
}

impl Build {
    pub(super) fn new(mut units: Vec<Unit>) -> Self {
        let ids = units.iter().enumerate().map(|(at, unit)| ((unit.path, unit.files), UnitId(at))).collect();
        units.par_iter_mut().with_min_len(64).for_each(Unit::hash_source);
        let mut build = Self { units, ids };
        test_variants::link(&mut build);
        build.seal();
        build
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = UnitId> + use<> {
        (0..self.units.len()).map(UnitId)
    }

    pub fn find(&self, path: Name, files: Files) -> Option<UnitId> {
        self.ids.get(&(path, files)).copied()
    }

    /// The units from the start of the build down to this one.
    pub fn chain_to(&self, id: UnitId) -> Vec<&Unit> {
        let mut chain = Vec::new();
        let mut next = Some(id);
        while let Some(id) = next {
            chain.push(&self.units[id]);
            next = self.units[id].importer;
        }
        chain.reverse();
        chain
    }

    /// The units that `start` needs, itself first and the nearest next.
    pub fn closure(&self, start: impl IntoIterator<Item = UnitId>) -> Vec<UnitId> {
        let mut order: Vec<UnitId> = start.into_iter().collect();
        let mut seen: Set<UnitId> = order.iter().copied().collect();
        let mut next = 0;
        while let Some(&id) = order.get(next) {
            for imported in self.units[id].imported_units() {
                if seen.insert(imported) {
                    order.push(imported);
                }
            }
            next += 1;
        }
        order
    }

    /// These units, and all that need one of them.
    pub fn leading_to(&self, units: impl IntoIterator<Item = UnitId>) -> Set<UnitId> {
        let mut importers: Vec<Vec<UnitId>> = vec![Vec::new(); self.units.len()];
        for id in self.ids() {
            for imported in self.units[id].imported_units() {
                importers[imported].push(id);
            }
        }
        let mut open: Vec<UnitId> = units.into_iter().collect();
        let mut seen: Set<UnitId> = open.iter().copied().collect();
        while let Some(id) = open.pop() {
            open.extend(importers[id].iter().filter(|importer| seen.insert(**importer)));
        }
        seen
    }

    /// Gives each unit its keys, imports first, and cuts any import cycle.
    fn seal(&mut self) {
        let mut states = vec![Sealing::Waiting; self.units.len()];
        // Each entry is a unit with the position of its next import. Chains can be too long for recursion.
        let mut stack = Vec::new();
        for start in self.ids() {
            if states[start] == Sealing::Waiting {
                stack.push((start, 0));
            }
            while let Some((id, position)) = stack.pop() {
                states[id] = Sealing::Entered;
                let Some((_, link)) = self.units[id].imports.get_mut(position) else {
                    self.units[id].key = self.key_with_imports(&self.units[id]);
                    self.units[id].own_code = self.key_of_own_code(&self.units[id]);
                    states[id] = Sealing::Sealed;
                    continue;
                };
                stack.push((id, position + 1));
                let Link::Unit(target) = *link else { continue };
                match states[target] {
                    Sealing::Waiting => stack.push((target, 0)),
                    Sealing::Entered => *link = Link::Cycle,
                    Sealing::Sealed => {}
                }
            }
        }
    }

    fn key_with_imports(&self, unit: &Unit) -> Key {
        let mut bytes = Vec::with_capacity(256 + size_of::<Key>() * unit.imports.len());
        bytes.extend(unit.path.as_bytes());
        bytes.extend([0, unit.language as u8, u8::from(unit.is_tool)]);
        bytes.extend(unit.source);
        for (_, link) in &unit.imports {
            match link {
                Link::Unit(id) => bytes.extend(self.units[*id].key),
                other => bytes.extend(format!("{other:?}").as_bytes()),
            }
        }
        key_of(blake3::Hasher::new().update(&bytes))
    }

    fn key_of_own_code(&self, unit: &Unit) -> Key {
        if !unit.module.is_main() {
            return Key::default();
        }
        let mut hasher = blake3::Hasher::new();
        for id in unit.imported_units() {
            let imported = &self.units[id];
            if imported.module.is_main() {
                hasher.update(&imported.own_code);
            }
        }
        key_of(hasher.update(&unit.source))
    }
}
