//! What a set of choices selects, by go.mod files alone. It is a small model of minimal version selection, which
//! the trial corrects where pruning differs.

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
    /// The named modules that were picked to end a conflict. They stay exactly there.
    pub chosen: BTreeSet<Name>,
    /// The named modules that nothing may raise.
    pub(super) capped: BTreeSet<Name>,
    /// The named modules, and all that they raise.
    pub moved: Map<Name, Option<Version>>,
}

/// `culprit` leads to a requirement of `blocked`, which cannot be had.
pub(super) struct Clash {
    pub culprit: Module,
    pub blocked: Module,
    pub obstacle: Obstacle,
    /// The modules through which it does, the last one first.
    pub between: Vec<Module>,
}

/// The releases and the selections that a goal allows.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub catalog: &'a Catalog<'a>,
    pub goal: &'a Goal<'a>,
    pub guesses: &'a Guesses,
}

/// A module whose go.mod is to be read.
#[derive(Clone)]
struct Reached {
    module: Module,
    /// The named module that has brought it.
    culprit: Module,
    between: Vec<Module>,
}

impl Reached {
    fn then(&self, required: Module) -> Self {
        let mut between = self.between.clone();
        if self.module != self.culprit {
            between.insert(0, self.module);
        }
        Self { module: required, culprit: self.culprit, between }
    }

    fn blocked_by(self, obstacle: Obstacle) -> Box<Clash> {
        Box::new(Clash { culprit: self.culprit, blocked: self.module, obstacle, between: self.between })
    }
}

impl Clash {
    fn as_obstacle(&self, selection: &Selection) -> Obstacle {
        if self.culprit == self.blocked {
            self.obstacle.clone()
        } else if selection.named.contains_key(&self.culprit.path) {
            Obstacle::Requires(self.blocked, Box::new(self.obstacle.clone()))
        } else {
            Obstacle::RequiredBy(self.culprit, self.blocked)
        }
    }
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
        self.catalog.store().fetch_mod_files(&asked);
        let mut selection = Selection::default();
        for Module { path, version } in asked {
            let present = self.catalog.present(path);
            if Some(version) != present {
                selection.named.insert(path, Some(version));
            }
            if Some(version) < present {
                selection.capped.insert(path);
            }
        }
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
        self.settle(selection).ok()
    }

    pub fn can_move(&self, path: Name) -> bool {
        !self.goal.fixed.contains(&path) && (self.catalog.is_free(path) || self.goal.pins.contains(&path))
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
        if let Some(&floor) = self.goal.floors.get(&path) {
            return Some(floor);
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

    /// The go.mod of a release that the limits allow. What the project has now is always allowed.
    pub fn admit(&self, module: Module) -> Result<Arc<ModFile>, Obstacle> {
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

    fn settle(&self, mut selection: Selection) -> Result<Selection, Obstacle> {
        // The reason has to be about the releases that were asked for, and not about a way round them.
        let mut before_detours = None;
        loop {
            let clash = match self.follow_requirements(&selection) {
                Ok(moved) => {
                    for (path, version) in &mut selection.named {
                        *version = moved[path];
                    }
                    return Ok(Selection { moved, ..selection });
                }
                Err(clash) => clash,
            };
            if self.make_room(&mut selection, &clash) {
                continue;
            }
            let obstacle = before_detours.take().unwrap_or_else(|| clash.as_obstacle(&selection));
            if !self.raise_one_between(&mut selection, &clash) {
                return Err(obstacle);
            }
            before_detours = Some(obstacle);
        }
    }

    /// Why nothing may raise a module to this version, if that is so.
    pub(super) fn cap_on(&self, selection: &Selection, required: Module) -> Option<Obstacle> {
        let cap = if selection.capped.contains(&required.path) {
            *selection.named.get(&required.path)?
        } else if self.goal.fixed.contains(&required.path) {
            self.catalog.highest(required.path)
        } else {
            Some(*self.goal.ceilings?.get(&required.path)?)
        };
        (cap < Some(required.version)).then_some(Obstacle::Stays(required.path, cap))
    }

    fn follow_requirements(&self, selection: &Selection) -> Result<Map<Name, Option<Version>>, Box<Clash>> {
        let mut moved: Map<Name, Option<Version>> = selection.named.clone().into_iter().collect();
        let named =
            selection.named.iter().filter_map(|(path, version)| Some(Module::new(*path, (*version)?)));
        let mut level =
            Vec::from_iter(named.map(|module| Reached { module, culprit: module, between: Vec::new() }));
        while !level.is_empty() {
            self.catalog.store().fetch_mod_files(&Vec::from_iter(level.iter().map(|reached| reached.module)));
            let mut raised: BTreeMap<Name, Reached> = BTreeMap::new();
            for reached in level {
                let file = match self.admit(reached.module) {
                    Ok(file) => file,
                    Err(obstacle) => return Err(reached.blocked_by(obstacle)),
                };
                for required in file.required() {
                    let now = moved
                        .get(&required.path)
                        .copied()
                        .unwrap_or_else(|| self.catalog.present(required.path));
                    if Some(required.version) <= now
                        || !self.catalog.is_free(required.path)
                        || self.catalog.is_excluded(required)
                    {
                        continue;
                    }
                    if let Some(obstacle) = self.cap_on(selection, required) {
                        return Err(reached.then(required).blocked_by(obstacle));
                    }
                    moved.insert(required.path, Some(required.version));
                    raised.insert(required.path, reached.then(required));
                }
            }
            level =
                raised.into_values().filter(|reached| self.catalog.is_read(reached.module.path)).collect();
        }
        self.check_lowered(selection, &moved)?;
        Ok(moved)
    }

    /// A module cannot go below what a dependency that stays requires.
    fn check_lowered(
        &self,
        selection: &Selection,
        moved: &Map<Name, Option<Version>>,
    ) -> Result<(), Box<Clash>> {
        for (&path, &cap) in &selection.named {
            if cap >= self.catalog.present(path) || !self.catalog.is_free(path) {
                continue;
            }
            for &(culprit, version) in self.catalog.requirers(path).iter() {
                let has_stayed = moved.get(&culprit.path).is_none_or(|now| *now == Some(culprit.version));
                if has_stayed && Some(version) > cap {
                    let blocked = Module::new(path, version);
                    let obstacle = Obstacle::Stays(path, cap);
                    return Err(Box::new(Clash { culprit, blocked, obstacle, between: Vec::new() }));
                }
            }
        }
        Ok(())
    }
}
