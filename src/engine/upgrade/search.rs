//! The searches for the newest versions and for floors, in a repository whose members may differ.

use std::collections::{BTreeMap, BTreeSet};

use super::targets;
use crate::engine::rounds::Rounds;
use crate::error::{Error, Result};
use crate::formats::{Module, Name};
use crate::resolve::Outcome;
use crate::resolve::releases::successors;
use crate::solve::Obstacle;
use crate::solve::fixes::tried_fix::lowest;
use crate::solve::search::focus::Focus;
use crate::solve::upgrade::least::Demand;
use crate::solve::upgrade::newest::{self, Hold, Upgrade};

/// With `indirect`, the modules that the plan adds and that match those patterns are upgraded too.
pub fn take_newest(rounds: &mut Rounds, targets: &[Name], indirect: Option<&[String]>) -> Vec<Hold> {
    let upgrade = |rounds: &mut Rounds, focus: &Focus, targets: &[Name]| {
        rounds.run(focus, |solver, goal| {
            let Upgrade { trial, holds } = newest::upgrade(solver, targets, goal);
            (trial, holds)
        })
    };
    let mut holds = upgrade(rounds, &Focus::All, targets);
    let mut apart: BTreeMap<Focus, Vec<Name>> = BTreeMap::new();
    for &path in targets {
        let cohorts = Some(rounds.cohorts(path)).filter(|cohorts| cohorts.len() > 1).unwrap_or_default();
        let is_held_by_work = |hold: &Hold| {
            matches!(hold.obstacle, Obstacle::Replaced)
                && cohorts.iter().all(|cohort| cohort.replacement.is_none())
        };
        holds.retain(|hold| hold.module.path != path || cohorts.is_empty() || is_held_by_work(hold));
        for cohort in cohorts {
            let is_published = cohort.replacement.is_none_or(|new| new.release().is_some());
            apart.entry(cohort.focus).or_default().extend(is_published.then_some(path));
        }
    }
    apart.iter().for_each(|(focus, paths)| holds.extend(upgrade(rounds, focus, paths)));
    let mut known = BTreeSet::from_iter(targets.iter().copied());
    while let Some(patterns) = indirect {
        let outcomes: Vec<&Outcome> =
            rounds.repository.covered(&rounds.current).into_iter().map(|(_, outcome)| outcome).collect();
        let mut added = targets::matching(&outcomes, patterns, true).unwrap_or_default();
        added.retain(|path| known.insert(*path));
        if added.is_empty() {
            break;
        }
        holds.extend(upgrade(rounds, &Focus::All, &added));
    }
    holds.sort_by_key(|hold| hold.module);
    holds.dedup_by_key(|hold| hold.module);
    holds
}

pub fn reach_floors(rounds: &mut Rounds, floors: &[Module]) -> Result<Vec<Hold>> {
    if let Some(floor) = floors.iter().find(|floor| lowest(rounds.base, floor.path).is_none()) {
        let help = format!("to add it, run `modclash fix {}`", floor.argument());
        return Err(Error::advised(
            format!("--at-least {}: the project has no such module", floor.argument()),
            help,
        ));
    }
    let mut demands = Vec::new();
    for &floor in floors.iter().filter(|floor| lowest(rounds.base, floor.path) < Some(floor.version)) {
        let mut apart: Vec<Focus> =
            rounds.cohorts(floor.path).into_iter().map(|cohort| cohort.focus).collect();
        apart.extend(apart.is_empty().then_some(Focus::All));
        demands.extend(apart.into_iter().map(|focus| (focus, Demand::AtLeast(floor), false)));
    }
    let unmet = rounds.meet(&demands);
    let hold = |floor: &Module| {
        let module = floor.at(lowest(&rounds.current, floor.path).filter(|now| *now < floor.version)?);
        let dead_end = unmet
            .iter()
            .find(|(index, _)| demands[**index].1.module() == *floor)
            .map(|(_, dead_end)| dead_end);
        let store = &rounds.base[0].outcome.project.store;
        Some(Hold {
            module,
            latest: successors::newest_release(store, floor.path).map(|newest| newest.version),
            next: Some(floor.version),
            obstacle: dead_end.map_or(Obstacle::Undone(floor.path), |dead_end| dead_end.obstacle.clone()),
            is_cut_short: dead_end.is_some_and(|dead_end| dead_end.is_cut_short),
        })
    };
    Ok(floors.iter().filter_map(hold).collect())
}
