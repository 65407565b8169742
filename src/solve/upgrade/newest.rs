//! The newest versions that work.
//!
//! The search starts with every module at its newest and holds back what it has to, partly by guesses. Then each
//! held module is asked to go one release further while no other goes back, and there no guess counts. The dead
//! end of that question is the reason why the module is held.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::formats::text::count;
use crate::formats::{Module, Name, Version};
use crate::io::progress;
use crate::solve::catalog::Catalog;
use crate::solve::conflicts::guess::{Guesses, Trust};
use crate::solve::propose::Options;
use crate::solve::{DeadEnd, Goal, Obstacle, Solver, Trial};

/// How many releases of each module are looked at in one round trip at most.
const LARGEST_STEP: usize = 16;

/// A module that is not at its newest release.
pub struct Hold {
    pub module: Module,
    /// Absent if its versions could not be listed.
    pub latest: Option<Version>,
    /// The release that the obstacle is against.
    pub next: Option<Version>,
    pub obstacle: Obstacle,
    pub is_cut_short: bool,
}

pub struct Upgrade {
    /// Absent if nothing can move.
    pub trial: Option<Trial>,
    pub holds: Vec<Hold>,
}

struct Climb<'s, 'a> {
    solver: &'s mut Solver<'a>,
    limits: &'s Goal<'s>,
    /// The releases above the present one of each target, ascending.
    later: BTreeMap<Name, Vec<Version>>,
    /// The newest of those that the limits allow.
    wanted: BTreeMap<Name, Version>,
    /// The best state so far.
    trial: Option<Trial>,
    /// The version that each target has reached, below which it may not go again.
    floors: BTreeMap<Name, Version>,
    /// Why a module cannot go further from that state.
    dead_ends: BTreeMap<Name, DeadEnd>,
}

/// Takes the targets as far as they can go, within the limits of a goal that wants no versions itself.
pub fn upgrade(solver: &mut Solver, targets: &[Name], limits: &Goal) -> Upgrade {
    // A following pin goes as far as its parent does.
    let targets =
        Vec::from_iter(targets.iter().copied().filter(|path| solver.catalog.parent_of(*path).is_none()));
    progress::during("listing versions", || solver.catalog.fetch_candidates(targets.iter().copied()));
    let later = targets.iter().map(|path| (*path, later_releases(&solver.catalog, *path))).collect();
    let options = Options { catalog: &solver.catalog, goal: limits, guesses: &Guesses::new(Trust::Nothing) };
    let wanted = progress::during("reading go.mod files", || newest_allowed(options, &later));
    let mut climb = Climb {
        solver,
        limits,
        later,
        wanted,
        trial: None,
        floors: BTreeMap::new(),
        dead_ends: BTreeMap::new(),
    };
    let activity = format!("taking {} to the newest", count(climb.wanted.len(), "module"));
    if !progress::during(activity, || climb.leap(climb.wanted.clone())) {
        // All together have failed for a reason that names no module.
        for (path, version) in climb.wanted.clone() {
            climb.leap(BTreeMap::from([(path, version)]));
        }
    }
    climb.settle();
    let holds = climb.later.keys().filter_map(|path| climb.hold(*path)).collect();
    Upgrade { holds, trial: climb.trial.filter(|trial| !trial.proposal.is_empty()) }
}

impl Climb<'_, '_> {
    fn version_of(&self, path: Name) -> Option<Version> {
        self.floors.get(&path).copied().or(self.solver.catalog.present(path))
    }

    /// Takes these modules as near to their versions as a quick search can. Tells whether it found a state.
    fn leap(&mut self, mut wanted: BTreeMap<Name, Version>) -> bool {
        wanted.retain(|path, version| self.version_of(*path) < Some(*version));
        if wanted.is_empty() {
            return true;
        }
        let goal =
            Goal { wanted, floors: self.floors.clone(), trust: Trust::Everything, ..self.limits.clone() };
        let Ok(solution) = self.solver.solve(&goal) else { return false };
        self.adopt(solution.trial);
        true
    }

    /// The reasons so far may name releases that the new state has left behind. One that took the whole budget
    /// is not worth that again.
    fn adopt(&mut self, trial: Trial) {
        for &path in self.wanted.keys() {
            if let Some(reached) = self.solver.catalog.reached(&trial, path).max(self.version_of(path)) {
                self.floors.insert(path, reached);
            }
        }
        self.trial = Some(trial);
        self.dead_ends.retain(|_, dead_end| dead_end.is_cut_short);
    }

    /// Asks the modules for their next release, until each is at its newest or has a dead end.
    fn settle(&mut self) {
        let mut paths = Vec::from_iter(self.wanted.keys().copied());
        // The move of a family voids most of the dead ends that were found before it.
        paths.sort_by_key(|path| Reverse(self.solver.catalog.follower_count(*path)));
        while paths.iter().any(|path| self.next_to_ask_for(*path).is_some()) {
            for (settled, &path) in paths.iter().enumerate() {
                let activity = format!("{settled} of {} modules settled; trying a newer {path}", paths.len());
                progress::during(activity, || self.push(path));
            }
        }
    }

    fn next_to_ask_for(&self, path: Name) -> Option<Version> {
        if self.dead_ends.contains_key(&path) {
            return None;
        }
        let now = self.version_of(path);
        self.later[&path]
            .iter()
            .copied()
            .find(|version| Some(*version) > now && *version <= self.wanted[&path])
    }

    fn push(&mut self, path: Name) {
        while let Some(next) = self.next_to_ask_for(path) {
            match self.step(Module::new(path, next)) {
                Ok(further) => {
                    self.adopt(further);
                    self.leap(BTreeMap::from([(path, self.wanted[&path])]));
                }
                Err(dead_end) => _ = self.dead_ends.insert(path, dead_end),
            }
        }
    }

    /// A state with this release or a later one, in which no other target goes back.
    fn step(&mut self, next: Module) -> Result<Trial, DeadEnd> {
        let mut floors = self.floors.clone();
        floors.insert(next.path, next.version);
        let trial =
            self.solver.solve(&Goal { floors, asked_about: Some(next.path), ..self.limits.clone() })?.trial;
        if self.solver.catalog.reached(&trial, next.path) < Some(next.version) {
            return Err(DeadEnd::at(Obstacle::Undone(next.path)));
        }
        Ok(trial)
    }

    /// `None` for a module that is at its newest release, or that has left go.mod.
    fn hold(&self, path: Name) -> Option<Hold> {
        let catalog = &self.solver.catalog;
        let now = match &self.trial {
            Some(trial) if catalog.is_movable(path) || catalog.copied_from(path).is_some() => {
                catalog.reached(trial, path)?
            }
            _ => catalog.present(path)?,
        };
        let later = &self.later[&path];
        let next = later.iter().copied().find(|version| *version > now);
        let DeadEnd { obstacle, is_cut_short, .. } = self.reason(path, next)?;
        Some(Hold {
            module: Module::new(path, now),
            latest: later.last().copied(),
            next,
            obstacle,
            is_cut_short,
        })
    }

    fn reason(&self, path: Name, next: Option<Version>) -> Option<DeadEnd> {
        let catalog = &self.solver.catalog;
        if !catalog.is_movable(path) {
            return next.map(|_| DeadEnd::at(Obstacle::Replaced));
        }
        if let Err(failure) = catalog.store().listing(path) {
            return Some(DeadEnd::at(Obstacle::Unavailable(failure)));
        }
        let dead_end = self.dead_ends.get(&path);
        let options = Options { catalog, goal: self.limits, guesses: &Guesses::new(Trust::Nothing) };
        match options.admit(Module::new(path, next?)) {
            Ok(_) => dead_end.cloned(),
            Err(obstacle) => {
                let is_cut_short = dead_end.is_some_and(|dead_end| dead_end.is_cut_short);
                Some(DeadEnd { is_cut_short, ..DeadEnd::at(obstacle) })
            }
        }
    }
}

/// Ascending. As in go, a commit does not move to a tag that is older in time, or has no time.
fn later_releases(catalog: &Catalog, path: Name) -> Vec<Version> {
    let present = catalog.present(path);
    let mut later = catalog.candidates(path).to_vec();
    later.retain(|version| Some(*version) > present);
    if let Some(committed) = present.and_then(Version::commit_time) {
        let older = later.partition_point(|version| {
            catalog.store().time(Module::new(path, *version)).is_ok_and(|time| time < Some(committed))
        });
        later.drain(..older);
    }
    later
}

/// The newest release of each module that the limits allow. All modules step down together, to share round trips.
fn newest_allowed(options: Options, later: &BTreeMap<Name, Vec<Version>>) -> BTreeMap<Name, Version> {
    let mut open: Vec<Vec<Module>> = Vec::new();
    for (&path, versions) in later.iter().filter(|(path, _)| options.can_move(**path)) {
        let releases = versions.iter().map(|version| Module::new(path, *version));
        open.push(
            releases
                .filter(|release| options.goal.limit.is_none_or(|limit| limit(*release).is_none()))
                .collect(),
        );
    }
    let mut newest = BTreeMap::new();
    let mut step = 1;
    while !open.is_empty() {
        let batches: Vec<Vec<Module>> =
            open.iter_mut().map(|releases| releases.split_off(releases.len().saturating_sub(step))).collect();
        options.read_ahead(&batches.concat());
        for batch in batches {
            if let Some(allowed) = batch.into_iter().rfind(|release| options.admit(*release).is_ok()) {
                newest.insert(allowed.path, allowed.version);
            }
        }
        open.retain(|releases| releases.first().is_some_and(|release| !newest.contains_key(&release.path)));
        step = LARGEST_STEP.min(step * 2);
    }
    newest
}
