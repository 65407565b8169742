//! What a set of choices selects, by go.mod files alone. A small model of minimal version selection, in
//! which a module that requires too much steps aside. The evaluation corrects it where pruning differs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::formats::modfile::ModFile;
use crate::formats::{Map, Module, Name, Version};
use crate::solve::catalog::{Catalog, Standing};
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
    capped: BTreeSet<Name>,
    /// The named modules, and all that they raise.
    pub moved: Map<Name, Option<Version>>,
}

/// `culprit` leads to a requirement of `blocked`, which cannot be had.
struct Clash {
    culprit: Module,
    blocked: Module,
    obstacle: Obstacle,
}

#[derive(Clone, Copy)]
pub struct Chooser<'a> {
    pub catalog: &'a Catalog<'a>,
    pub goal: &'a Goal<'a>,
}

impl Chooser<'_> {
    /// The wanted versions and the floors, as far as the limits allow.
    pub fn start(&self) -> Result<Selection, Obstacle> {
        let Goal { wanted, floors, .. } = self.goal;
        let mut selection = Selection::default();
        let all = || floors.iter().chain(wanted).map(|(path, version)| Module::new(*path, *version));
        self.catalog.fetch_mod_files(all());
        for module in all().filter(|module| Some(module.version) != self.catalog.present(module.path)) {
            selection.named.insert(module.path, Some(module.version));
            selection
                .capped
                .extend((Some(module.version) < self.catalog.present(module.path)).then_some(module.path));
        }
        self.settle(selection)
    }

    /// The same with one more choice.
    pub fn choose(
        &self,
        from: &Selection,
        path: Name,
        version: Option<Version>,
    ) -> Result<Selection, Obstacle> {
        let mut selection = Selection { moved: Map::default(), ..from.clone() };
        selection.named.insert(path, version);
        selection.chosen.insert(path);
        selection.capped.insert(path);
        self.settle(selection)
    }

    /// The same with one choice less, unless a version of the module is wanted.
    pub fn unchoose(&self, from: &Selection, path: Name) -> Option<Selection> {
        let mut selection = from.clone();
        selection.named.remove(&path);
        selection.chosen.remove(&path);
        selection.capped.remove(&path);
        let floor = self.goal.floors.get(&path).filter(|floor| Some(**floor) != self.catalog.present(path));
        selection.named.extend(floor.map(|floor| (path, Some(*floor))));
        self.settle(selection).ok().filter(|_| !self.goal.wanted.contains_key(&path))
    }

    pub fn can_move(&self, path: Name) -> bool {
        let standing = self.catalog.standing(path);
        !self.goal.fixed.contains(&path) && (standing == Standing::Free || self.goal.pins.contains(&path))
    }

    /// The versions to which the goal lets a module go from `from`, the nearest first.
    pub fn versions(&self, from: Module, direction: Direction) -> Vec<Version> {
        let (present, wanted) = (self.catalog.present(from.path), self.goal.wanted.get(&from.path).copied());
        let lowest = match (self.goal.floors.get(&from.path), wanted) {
            (Some(floor), _) => Some(*floor),
            (None, Some(wanted)) => present.min(Some(wanted)),
            (None, None) => present.filter(|_| !self.goal.lowers),
        };
        let highest = wanted
            .or(Some(from.version).filter(|_| !self.goal.raises))
            .map(|highest| present.map_or(highest, |present| present.max(highest)));
        let has_room = match direction {
            Direction::Up => highest.is_none_or(|highest| from.version < highest),
            Direction::Down => lowest < Some(from.version),
        };
        if !has_room || !self.can_move(from.path) {
            return Vec::new();
        }
        let is_pin = self.goal.pins.contains(&from.path) && !self.goal.floors.contains_key(&from.path);
        let all =
            if is_pin { self.catalog.milestones(from.path) } else { self.catalog.candidates(from.path) };
        let within = all
            .iter()
            .copied()
            .filter(|version| lowest <= Some(*version) && highest.is_none_or(|highest| *version <= highest));
        match direction {
            Direction::Up => within.filter(|version| *version > from.version).collect(),
            Direction::Down => within.filter(|version| *version < from.version).rev().collect(),
        }
    }

    /// The go.mod of a release that the limits allow. What the project has now is always allowed.
    pub fn admit(&self, module: Module) -> Result<Arc<ModFile>, Obstacle> {
        if Some(module.version) == self.catalog.present(module.path) {
            return Ok(Arc::default());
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
        match file.go_version().filter(|go| {
            go.binds_consumers()
                && self.goal.go.is_some()
                && Some(*go) > self.goal.go.max(self.catalog.go_line(module.path))
        }) {
            Some(needed) => Err(Obstacle::NeedsGo(needed)),
            None => Ok(file),
        }
    }

    /// The first of the versions that passes. Their go.mod files come in batches of growing size.
    pub fn first(
        &self,
        path: Name,
        versions: &[Version],
        passes: impl Fn(Module) -> bool,
    ) -> Option<Version> {
        let mut modules = versions.iter().map(|version| Module::new(path, *version)).enumerate();
        modules.find_map(|(index, module)| {
            self.fetch_ahead(path, versions, index);
            passes(module).then_some(module.version)
        })
    }

    pub fn fetch_ahead(&self, path: Name, versions: &[Version], index: usize) {
        let releases: Vec<Module> = versions.iter().map(|version| Module::new(path, *version)).collect();
        self.catalog.store().read_mod_files_ahead(&releases, index);
    }

    fn settle(&self, mut selection: Selection) -> Result<Selection, Obstacle> {
        loop {
            match self.follow_requirements(&selection) {
                Ok(moved) => {
                    selection.named.iter_mut().for_each(|(path, version)| *version = moved[path]);
                    return Ok(Selection { moved, ..selection });
                }
                Err(clash) if self.step_aside(&mut selection, &clash) => {}
                Err(clash) if clash.culprit == clash.blocked => return Err(clash.obstacle),
                Err(clash) if selection.named.contains_key(&clash.culprit.path) => {
                    return Err(Obstacle::Requires(clash.blocked, Box::new(clash.obstacle)));
                }
                Err(clash) => return Err(Obstacle::RequiredBy(clash.culprit, clash.blocked)),
            }
        }
    }

    /// The version above which nothing may raise a module, if there is one.
    fn cap(&self, selection: &Selection, path: Name) -> Option<Option<Version>> {
        match selection.capped.contains(&path) {
            true => selection.named.get(&path).copied(),
            false => self.goal.fixed.contains(&path).then(|| self.catalog.highest(path)),
        }
    }

    /// The requirements that can change the code of a module.
    fn requirements<'f>(&'f self, file: &'f ModFile) -> impl Iterator<Item = Module> + 'f {
        file.required().filter(|required| self.catalog.standing(required.path) == Standing::Free)
    }

    fn follow_requirements(&self, selection: &Selection) -> Result<Map<Name, Option<Version>>, Box<Clash>> {
        let mut moved: Map<Name, Option<Version>> =
            selection.named.iter().map(|(path, version)| (*path, *version)).collect();
        // Each module to read, with the named one that has brought it.
        let named =
            selection.named.iter().filter_map(|(path, version)| Some(Module::new(*path, (*version)?)));
        let mut level: Vec<(Module, Module)> = named.map(|module| (module, module)).collect();
        while !level.is_empty() {
            self.catalog.fetch_mod_files(level.iter().map(|(module, _)| *module));
            let mut raised: BTreeMap<Name, (Module, Module)> = BTreeMap::new();
            for (module, culprit) in level {
                let file =
                    self.admit(module).map_err(|obstacle| Clash { culprit, blocked: module, obstacle })?;
                for required in self.requirements(&file) {
                    let now =
                        moved.get(&required.path).copied().unwrap_or(self.catalog.present(required.path));
                    if Some(required.version) <= now || self.catalog.is_excluded(required) {
                        continue;
                    }
                    if let Some(cap) =
                        self.cap(selection, required.path).filter(|cap| *cap < Some(required.version))
                    {
                        return Err(Box::new(Clash {
                            culprit,
                            blocked: required,
                            obstacle: Obstacle::Stays(required.path, cap),
                        }));
                    }
                    moved.insert(required.path, Some(required.version));
                    raised.insert(required.path, (required, culprit));
                }
            }
            level = raised.into_values().filter(|(module, _)| self.catalog.is_read(module.path)).collect();
        }
        let lowered = selection.named.iter().filter(|(path, version)| {
            **version < self.catalog.present(**path) && self.catalog.standing(**path) == Standing::Free
        });
        for (&path, &cap) in lowered {
            let has_stayed = |by: &Module| moved.get(&by.path).is_none_or(|now| *now == Some(by.version));
            if let Some((culprit, version)) = self
                .catalog
                .demands(path)
                .into_iter()
                .find(|(by, version)| Some(*version) > cap && has_stayed(by))
            {
                return Err(Box::new(Clash {
                    culprit,
                    blocked: Module::new(path, version),
                    obstacle: Obstacle::Stays(path, cap),
                }));
            }
        }
        Ok(moved)
    }

    /// Moves a module that is not chosen out of the way of a clash. Tells whether it could.
    fn step_aside(&self, selection: &mut Selection, Clash { culprit, blocked, obstacle }: &Clash) -> bool {
        const FEW: usize = 8;
        let is_capped = |path: Name| self.cap(selection, path).is_some();
        let fits = |module: Module| {
            let is_met = |required: Module| {
                self.cap(selection, required.path)
                    .is_none_or(|cap| Some(required.version) <= cap || required.path == module.path)
            };
            self.admit(module).is_ok_and(|file| self.requirements(&file).all(is_met))
        };
        // Where the newest of many releases still requires too much, those before it are taken to do so too.
        let rise = |from: Module| {
            let later = Some(from)
                .filter(|_| !is_capped(from.path))
                .map(|from| self.versions(from, Direction::Up))?;
            let is_hopeless = matches!(obstacle, Obstacle::Stays(..))
                && later.len() > FEW
                && later
                    .last()
                    .is_some_and(|newest| self.admit(from.at(*newest)).is_ok() && !fits(from.at(*newest)));
            Some((from.path, self.first(from.path, if is_hopeless { &[] } else { &later }, fits)?, false))
        };
        let fall = |from: Module| {
            let earlier = self.versions(from, Direction::Down);
            Some((from.path, self.first(from.path, &earlier, fits)?, true))
        };
        let back_to_the_start = |from: Module| {
            let later = self.versions(from, Direction::Up);
            Some((from.path, self.first(from.path, &later, fits)?, true))
        };
        let can_be_passed = culprit != blocked
            && match obstacle {
                Obstacle::Unavailable(failure) => failure.is_certain(),
                other => matches!(other, Obstacle::Limit(Limit::Affected(_))),
            };
        let step = can_be_passed.then(|| rise(*blocked)).flatten().or_else(|| {
            match self.goal.wanted.get(&culprit.path) {
                _ if selection.chosen.contains(&culprit.path) => None,
                Some(wanted) if Some(*wanted) < self.catalog.present(culprit.path) => {
                    back_to_the_start(*culprit)
                }
                Some(_) => fall(*culprit),
                None => rise(*culprit).or_else(|| fall(*culprit)),
            }
        });
        let Some((path, version, caps)) = step else { return false };
        selection.named.insert(path, Some(version));
        selection.capped.extend(caps.then_some(path));
        true
    }
}
