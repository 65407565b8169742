//! How far a change affects the units that have the same text before it, be it in another release.

use std::cell::LazyCell;

use super::Checker;
use crate::formats::{Map, Set};
use crate::io::cache::shelves::{Key, key_of};
use crate::types::build::Build;
use crate::types::outline::Reference;
use crate::types::symbols::{Imports, Symbols};
use crate::types::unit::UnitId;

/// The language version in which type inference got other rules. Each other version only allows more than the last.
const NEW_INFERENCE: u32 = 21;
/// Before this release of Go, a `//go:build` line could lower a file's language version, from go1.21 on.
const NO_FILE_DOWNGRADES: u32 = 23;

/// A unit that is in neither of these has to be checked whole.
#[derive(Default)]
pub struct Effects {
    /// The units to which the change adds no error.
    pub unaffected: Set<UnitId>,
    pub(super) partial: PartlyAffected,
}

pub(super) type PartlyAffected = Map<UnitId, PartialEffect>;

pub(super) struct PartialEffect {
    /// The imported names that are declared otherwise than before, or not at all.
    pub changed: Vec<Reference>,
    /// That of its [`Pair`].
    pub key: Key,
}

/// A package in two builds.
struct Pair {
    now: UnitId,
    earlier: UnitId,
    /// The key under which it is kept whether the unit is unaffected.
    key: Key,
}

impl Pair {
    fn find(build: &Build, earlier_build: &Build, now: UnitId) -> Option<Self> {
        let unit = &build.units[now];
        let earlier = earlier_build.find(unit.path, unit.files)?;
        let old = &earlier_build.units[earlier];
        Some(Self { now, earlier, key: key_of(blake3::Hasher::new().update(&unit.key).update(&old.key)) })
    }
}

impl Checker {
    /// What the change from `earlier` can do to `units`. One that is known to compile is left out, which saves the
    /// comparison.
    pub fn effects(&self, build: &Build, units: &[UnitId], earlier: &dyn Fn() -> Build) -> Effects {
        let earlier = LazyCell::new(earlier);
        let mut pairs = Vec::new();
        for (&id, known) in units.iter().zip(self.known_verdicts(build, units)) {
            let compiles = known.is_some_and(|verdict| verdict.errors.is_empty());
            if !compiles {
                pairs.extend(Pair::find(build, &earlier, id));
            }
        }
        let mut effects = Effects::default();
        if pairs.is_empty() {
            return effects;
        }

        let keys: Vec<Key> = pairs.iter().map(|pair| pair.key).collect();
        let mut unknown = Vec::new();
        for (pair, known) in pairs.into_iter().zip(self.by_imports.get_all::<bool>(self.project, &keys)) {
            let has_same_imports = build.units[pair.now].key == earlier.units[pair.earlier].key;
            if known.unwrap_or(has_same_imports) {
                effects.unaffected.insert(pair.now);
            } else if known.is_none() {
                unknown.push(pair);
            }
        }
        let twins = self.twins_among(build, &earlier, unknown);
        self.compare(build, &earlier, twins, &mut effects);
        effects
    }

    /// The pairs that have the same text, in a language version that allows as much.
    fn twins_among(&self, build: &Build, earlier: &Build, pairs: Vec<Pair>) -> Vec<Pair> {
        let new_outlines = self.read_outlines(build, &Vec::from_iter(pairs.iter().map(|pair| pair.now)));
        let old_outlines =
            self.read_outlines(earlier, &Vec::from_iter(pairs.iter().map(|pair| pair.earlier)));
        let mut symbols = Symbols::new(build, &self.outlines);
        let mut twins = Vec::new();
        for ((pair, new), old) in pairs.into_iter().zip(new_outlines).zip(old_outlines) {
            let (Ok(new), Ok(old)) = (new, old) else { continue };
            let (language, old_language) =
                (build.units[pair.now].language, earlier.units[pair.earlier].language);
            if new.content == old.content
                && self.allows_as_much(language, old_language, || symbols.may_infer_types(pair.now))
            {
                twins.push(pair);
            } else {
                self.by_imports.put(self.project, pair.key, &false);
            }
        }
        twins
    }

    fn allows_as_much(&self, new: u32, old: u32, may_infer_types: impl FnOnce() -> bool) -> bool {
        if old < NEW_INFERENCE && new >= NEW_INFERENCE {
            return self.platform().go_minor >= NO_FILE_DOWNGRADES && !may_infer_types();
        }
        new >= old
    }

    fn compare(&self, build: &Build, earlier: &Build, twins: Vec<Pair>, effects: &mut Effects) {
        let (new_imports, old_imports) = rayon::join(
            || self.imports_of(build, twins.iter().map(|pair| pair.now)),
            || self.imports_of(earlier, twins.iter().map(|pair| pair.earlier)),
        );
        for ((pair, new), old) in twins.into_iter().zip(new_imports).zip(old_imports) {
            // Another release can differ in more than its Go files, so it still needs a verdict.
            if new == old && build.units[pair.now].source == earlier.units[pair.earlier].source {
                self.by_imports.put(self.project, pair.key, &true);
                effects.unaffected.insert(pair.now);
            } else if let Some(changed) = changed_uses(&new, &old) {
                effects.partial.insert(pair.now, PartialEffect { changed, key: pair.key });
            } else {
                self.by_imports.put(self.project, pair.key, &false);
            }
        }
    }

    fn imports_of(&self, build: &Build, units: impl Iterator<Item = UnitId>) -> Vec<Imports> {
        let mut symbols = Symbols::new(build, &self.outlines);
        units.map(|id| symbols.imports_of(id)).collect()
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

/// `None` if any word of the unit may mean something else now: an import has another name, or a dot import differs.
/// Also if a name is gone, since the whole unit is then needed for the error.
fn changed_uses(new: &Imports, old: &Imports) -> Option<Vec<Reference>> {
    if new.names != old.names {
        return None;
    }
    let mut changed = Vec::new();
    for (&(used, key), &(_, old_key)) in new.uses.iter().zip(&old.uses) {
        if key.is_none() && old_key.is_some() {
            return None;
        }
        if key.is_none() || key != old_key {
            changed.push(used);
        }
    }
    changed.iter().all(|used| used.name.is_some()).then_some(changed)
}
