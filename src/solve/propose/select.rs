//! The releases that a goal allows, and the selections that choices among them make.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use crate::formats::modfile::ModFile;
use crate::formats::{Map, Module, Name, Version};
use crate::solve::catalog::Catalog;
use crate::solve::conflicts::guess::{Guess, Guesses};
use crate::solve::goal::Lowering;
use crate::solve::{Direction, Goal, Limit, Obstacle};

/// A version for each path. Without one, go.mod no longer requires it.
pub type Moves = BTreeMap<Name, Option<Version>>;

#[derive(Clone, Default)]
pub struct Selection {
    /// What a proposal has to name.
    pub named: Moves,
    /// The named modules that were picked to end a conflict. They stay exactly there, except in a leap.
    pub chosen: BTreeSet<Name>,
    /// The named modules that nothing may raise.
    pub(super) capped: BTreeSet<Name>,
    /// The named modules, and all that they raise.
    pub moved: Map<Name, Option<Version>>,
}

/// The releases and the selections that a goal allows.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub catalog: &'a Catalog<'a>,
    pub goal: &'a Goal<'a>,
    pub guesses: &'a Guesses,
}

impl Selection {
    pub fn named_without(&self, path: Name) -> Moves {
        let mut named = self.named.clone();
        named.remove(&path);
        named
    }
}

impl Options<'_> {
    /// The wanted versions and the floors, as far as the limits allow.
    pub fn start(&self) -> Result<Selection, Obstacle> {
        let Goal { wanted, floors, .. } = self.goal;
        let asked: Vec<Module> =
            floors.iter().chain(wanted).map(|(path, version)| Module::new(*path, *version)).collect();
        self.read_ahead(&asked);
        let mut selection = Selection::default();
        for Module { path, version } in asked {
            if self.catalog.parent_of(path).is_some() {
                continue;
            }
            let present = self.catalog.present(path);
            if Some(version) != present {
                selection.named.insert(path, Some(version));
            }
            if Some(version) < present {
                selection.capped.insert(path);
            }
        }
        self.name_parents(&mut selection)?;
        self.settle(selection)
    }

    /// The same selection with one more choice.
    pub fn choose(
        &self,
        from: &Selection,
        path: Name,
        version: Option<Version>,
    ) -> Result<Selection, Obstacle> {
        let mut selection = Selection {
            named: from.named.clone(),
            chosen: from.chosen.clone(),
            capped: from.capped.clone(),
            moved: Map::default(),
        };
        selection.named.insert(path, version);
        selection.chosen.insert(path);
        selection.capped.insert(path);
        self.settle(selection)
    }

    /// The same selection with one choice less, unless a version of the module is wanted.
    pub fn unchoose(&self, from: &Selection, path: Name) -> Option<Selection> {
        if self.goal.wanted.contains_key(&path) {
            return None;
        }
        let mut selection = from.clone();
        selection.named.remove(&path);
        selection.chosen.remove(&path);
        selection.capped.remove(&path);
        if let Some(&floor) = self.goal.floors.get(&path)
            && Some(floor) != self.catalog.present(path)
        {
            selection.named.insert(path, Some(floor));
        }
        self.name_parents(&mut selection).ok()?;
        self.settle(selection).ok()
    }

    pub fn can_move(&self, path: Name) -> bool {
        !self.goal.fixed.contains(&path) && (self.catalog.is_free(path) || self.moves_by_pin(path))
    }

    /// Whether the module moves by the version in the project's `replace`. A following pin never does by itself.
    pub fn moves_by_pin(&self, path: Name) -> bool {
        self.catalog.parent_of(path).is_none()
            && (self.goal.pins.contains(&path) || self.catalog.is_released_pin(path))
    }

    /// The releases to which the goal lets a module go from `from`, the nearest first.
    pub fn releases(&self, from: Module, direction: Direction) -> Vec<Module> {
        let (lowest, highest) = (self.lowest(from.path), self.highest(from));
        let has_room = match direction {
            Direction::Up => highest.is_none_or(|highest| from.version < highest),
            Direction::Down => lowest < Some(from.version),
        };
        if !has_room || !self.can_move(from.path) {
            return Vec::new();
        }
        let mut versions = self.candidates(from.path).to_vec();
        versions
            .retain(|version| lowest <= Some(*version) && highest.is_none_or(|highest| *version <= highest));
        let releases = versions.into_iter().map(|version| from.at(version));
        match direction {
            Direction::Up => releases.filter(|release| *release > from).collect(),
            Direction::Down => releases.filter(|release| *release < from).rev().collect(),
        }
    }

    fn lowest(&self, path: Name) -> Option<Version> {
        let present = self.catalog.present(path);
        let floor = self.goal.floors.get(&path).copied().max(self.floor_for_pins(path).unwrap_or_default());
        if floor.is_some() {
            return floor;
        }
        if let Some(&wanted) = self.goal.wanted.get(&path) {
            return present.min(Some(wanted));
        }
        match self.goal.lowering {
            Lowering::Never => present,
            Lowering::Alone => self.catalog.requirers(path).iter().map(|(_, version)| *version).max(),
            Lowering::WithRequirers => None,
        }
    }

    fn highest(&self, from: Module) -> Option<Version> {
        if let Some(ceilings) = self.goal.ceilings {
            return ceilings.get(&from.path).copied().or(Some(from.version));
        }
        let highest = match self.goal.wanted.get(&from.path) {
            Some(wanted) => *wanted,
            None if self.goal.raises => return None,
            None => from.version,
        };
        self.catalog.present(from.path).max(Some(highest))
    }

    fn candidates(&self, path: Name) -> Rc<[Version]> {
        let all = self.catalog.candidates(path);
        if self.goal.pins.contains(&path) && !self.goal.floors.contains_key(&path) {
            let milestones = self.catalog.milestones(path);
            if milestones.len() < all.len() && self.guesses.rely_on(Guess::Sample) {
                return milestones;
            }
        }
        all
    }

    /// Gets in one go what `admit` is going to ask about these releases.
    pub fn read_ahead(&self, releases: &[Module]) {
        if self.goal.released_before.is_some() {
            self.catalog.store().fetch_times(releases);
        }
        self.catalog.store().fetch_mod_files(releases);
    }

    /// The go.mod of a release that the limits allow, together with the pins that follow it.
    pub fn admit(&self, module: Module) -> Result<Arc<ModFile>, Obstacle> {
        let file = self.admit_alone(module)?;
        self.admit_pins(module)?;
        Ok(file)
    }

    /// What the project has now is always allowed.
    pub(super) fn admit_alone(&self, module: Module) -> Result<Arc<ModFile>, Obstacle> {
        if Some(module.version) == self.catalog.present(module.path) {
            return Ok(Arc::default());
        }
        let mut cleared = self.goal.cleared.iter().filter(|advisory| advisory.path == module.path);
        if let Some(advisory) = cleared.find(|advisory| advisory.covers(module.version)) {
            return Err(Obstacle::Limit(Limit::Affected(advisory.id)));
        }
        if let Some(obstacle) = self.goal.limit.and_then(|limit| limit(module)) {
            return Err(obstacle);
        }
        let file = self.catalog.mod_file(module)?;
        if let Some(limit) = self.goal.released_before {
            match self.catalog.store().time(module).map_err(Obstacle::Unavailable)? {
                None => return Err(Obstacle::Limit(Limit::AgeUnknown)),
                Some(time) if time > limit => return Err(Obstacle::Limit(Limit::TooYoung)),
                Some(_) => {}
            }
        }
        if let (Some(needed), Some(_)) = (file.go_version(), self.goal.go)
            && needed.binds_consumers()
            && Some(needed) > self.goal.go.max(self.catalog.go_line(module.path))
        {
            return Err(Obstacle::NeedsGo(needed));
        }
        if let Some(failure) = self.catalog.test_failure_by_go_line(module, &file) {
            return Err(failure);
        }
        Ok(file)
    }

    /// The first of the releases that passes a test of its go.mod.
    pub fn first(&self, releases: &[Module], passes: impl Fn(Module) -> bool) -> Option<Module> {
        for (position, &release) in releases.iter().enumerate() {
            self.catalog.store().read_mod_files_ahead(releases, position);
            if passes(release) {
                return Some(release);
            }
        }
        None
    }
}
