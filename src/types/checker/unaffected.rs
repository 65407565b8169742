//! Which units a change cannot affect, and so need no verdict.

use std::cell::LazyCell;

use super::Checker;
use crate::formats::Set;
use crate::io::cache::shelves::{Key, key_of};
use crate::types::build::Build;
use crate::types::symbols::Symbols;
use crate::types::unit::UnitId;

/// A unit that has the same source in two builds.
struct Twins {
    now: UnitId,
    earlier: UnitId,
    /// The key under which the result of their comparison is kept.
    key: Key,
}

impl Twins {
    fn find(build: &Build, earlier_build: &Build, now: UnitId) -> Option<Self> {
        let unit = &build.units[now];
        let earlier = earlier_build.find(unit.path, unit.files)?;
        let old = &earlier_build.units[earlier];
        if old.source != unit.source {
            return None;
        }
        Some(Self { now, earlier, key: key_of(blake3::Hasher::new().update(&unit.key).update(&old.key)) })
    }
}

impl Checker {
    /// Those of `units` that would get the same verdict in `earlier`, since nothing that they use differs.
    /// A unit that is known to compile is left out, which saves the comparison.
    pub fn unaffected(&self, build: &Build, units: &[UnitId], earlier: &dyn Fn() -> Build) -> Set<UnitId> {
        let earlier = LazyCell::new(earlier);
        let mut pairs = Vec::new();
        for (&id, known) in units.iter().zip(self.known_verdicts(build, units)) {
            let compiles = known.is_some_and(|verdict| verdict.errors.is_empty());
            if !compiles {
                pairs.extend(Twins::find(build, &earlier, id));
            }
        }
        if pairs.is_empty() {
            return Set::default();
        }

        let keys: Vec<Key> = pairs.iter().map(|twins| twins.key).collect();
        let mut same = Set::default();
        let mut unknown = Vec::new();
        for (twins, known) in pairs.into_iter().zip(self.by_imports.get_all::<bool>(self.project, &keys)) {
            let has_same_imports = build.units[twins.now].key == earlier.units[twins.earlier].key;
            if known.unwrap_or(has_same_imports) {
                same.insert(twins.now);
            } else if known.is_none() {
                unknown.push(twins);
            }
        }
        same.extend(self.with_same_fingerprint(build, &earlier, &unknown));
        same
    }

    fn with_same_fingerprint(&self, build: &Build, earlier: &Build, pairs: &[Twins]) -> Vec<UnitId> {
        let new_units: Vec<UnitId> = pairs.iter().map(|twins| twins.now).collect();
        let old_units: Vec<UnitId> = pairs.iter().map(|twins| twins.earlier).collect();
        self.read_outlines(build, &new_units);
        let (new_prints, old_prints) =
            rayon::join(|| self.fingerprints(build, &new_units), || self.fingerprints(earlier, &old_units));
        let mut same = Vec::new();
        for (position, twins) in pairs.iter().enumerate() {
            let is_same = new_prints[position] == old_prints[position];
            self.by_imports.put(self.project, twins.key, &is_same);
            if is_same {
                same.push(twins.now);
            }
        }
        same
    }

    fn fingerprints(&self, build: &Build, units: &[UnitId]) -> Vec<Key> {
        let mut symbols = Symbols::new(build, &self.outlines);
        units.iter().map(|id| symbols.fingerprint_of_unit(*id).key).collect()
    }

    /// Takes out the units that use a name which their imports lack. Outlines show that without the helper.
    pub fn keep_those_that_miss_no_name(&self, build: &Build, units: &mut Set<UnitId>) {
        let listed: Vec<UnitId> = units.iter().copied().collect();
        let keys: Vec<Key> = listed
            .iter()
            .map(|id| key_of(blake3::Hasher::new().update(b"names").update(&build.units[*id].key)))
            .collect();
        let known = self.by_imports.get_all::<bool>(self.project, &keys);
        let mut symbols = Symbols::new(build, &self.outlines);
        for (position, id) in listed.into_iter().enumerate() {
            let misses_a_name = known[position].unwrap_or_else(|| symbols.misses_a_name(id));
            if known[position].is_none() {
                self.by_imports.put(self.project, keys[position], &misses_a_name);
            }
            if misses_a_name {
                units.remove(&id);
            }
        }
    }
}
