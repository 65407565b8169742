//! What a set of choices selects, by go.mod files alone. It is a small model of minimal version selection, which
//! the trial corrects where pruning differs.

use std::collections::BTreeMap;

use super::select::{Options, Selection};
use crate::formats::{Map, Module, Name, Version};
use crate::solve::Obstacle;

/// `culprit` leads to a requirement of `blocked`, which cannot be had.
pub(super) struct Clash {
    pub culprit: Module,
    pub blocked: Module,
    pub obstacle: Obstacle,
    /// The modules through which it does, the last one first.
    pub between: Vec<Module>,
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

impl Options<'_> {
    pub(super) fn settle(&self, mut selection: Selection) -> Result<Selection, Obstacle> {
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
            // A wanted module gives way itself, which takes far fewer go.mod files.
            let is_wanted = self.goal.wanted.contains_key(&clash.culprit.path);
            if is_wanted && self.make_room(&mut selection, &clash) {
                continue;
            }
            let obstacle = clash.as_obstacle(&selection);
            if self.raise_one_between(&mut selection, &clash) {
                before_detours.get_or_insert(obstacle);
            } else if is_wanted || !self.make_room(&mut selection, &clash) {
                return Err(before_detours.unwrap_or(obstacle));
            }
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
            self.read_ahead(&Vec::from_iter(level.iter().map(|reached| reached.module)));
            let mut raised: BTreeMap<Name, Reached> = BTreeMap::new();
            for reached in level {
                let admitted = self.admit_alone(reached.module);
                let (file, pins) =
                    match admitted.and_then(|file| Ok((file, self.admit_pins(reached.module)?))) {
                        Ok(admitted) => admitted,
                        Err(obstacle) => return Err(reached.blocked_by(obstacle)),
                    };
                for pin in pins {
                    let now = moved.get(&pin.path).copied().flatten();
                    let is_decided =
                        !self.catalog.is_free(pin.path) && !selection.named.contains_key(&pin.path);
                    if is_decided || (self.catalog.is_free(pin.path) && now < Some(pin.version)) {
                        moved.insert(pin.path, Some(pin.version));
                        raised.insert(pin.path, reached.then(pin));
                    }
                }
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
