//! The searches for the newest versions and for floors, in a repository whose members may differ.

use std::collections::{BTreeMap, BTreeSet};

use super::pins;
use super::targets::{self, Wildcard};
use crate::engine::rounds::{MembersDemand, Rounds};
use crate::error::{Error, Result};
use crate::formats::{Module, Name};
use crate::resolve::Outcome;
use crate::resolve::releases::successors;
use crate::solve::fixes::tried_fix::lowest;
use crate::solve::search::focus::{Cohort, Focus};
use crate::solve::upgrade::newest::{self, Hold, Upgrade};
use crate::solve::{DeadEnd, Demand, Obstacle};

/// With `indirect`, the modules that the plan adds and that match those patterns are upgraded too.
pub fn take_newest(rounds: &mut Rounds, targets: &[Name], indirect: Option<&[String]>) -> Vec<Hold> {
    let mut holds = upgrade(rounds, &Focus::All, targets);
    let unpinned = pins::unpinned(rounds, targets);
    if !unpinned.is_empty() {
        holds.retain(|hold| !unpinned.contains(&hold.module.path));
        holds.extend(upgrade(rounds, &Focus::All, &unpinned));
    }
    let mut apart: BTreeMap<Focus, Vec<Name>> = BTreeMap::new();
    for &path in targets {
        let cohorts = rounds.cohorts(path);
        // Members that have one release agree, even where a pin keeps some of them there.
        let is_alike = |cohort: &Cohort| {
            (cohort.selected, cohort.release()) == (cohorts[0].selected, cohorts[0].release())
        };
        if cohorts.len() < 2 || (cohorts[0].release().is_some() && cohorts.iter().all(is_alike)) {
            continue;
        }
        // Each group gets its own reason, unless it is go.work that replaces the module.
        let is_replaced_by_members = cohorts.iter().any(|cohort| cohort.replacement.is_some());
        holds.retain(|hold| {
            hold.module.path != path
                || (matches!(hold.obstacle, Obstacle::Replaced) && !is_replaced_by_members)
        });
        for cohort in cohorts {
            let paths = apart.entry(cohort.focus).or_default();
            if cohort.replacement.is_none_or(|new| new.release().is_some()) {
                paths.push(path);
            }
        }
    }
    for (focus, paths) in &apart {
        holds.extend(upgrade(rounds, focus, paths));
    }
    if let Some(patterns) = indirect {
        holds.extend(upgrade_added(rounds, targets, patterns));
    }
    holds.sort_by_key(|hold| hold.module);
    holds.dedup_by_key(|hold| hold.module);
    holds
}

fn upgrade(rounds: &mut Rounds, focus: &Focus, targets: &[Name]) -> Vec<Hold> {
    rounds.run(focus, |solver, goal| {
        let Upgrade { trial, holds } = newest::upgrade(solver, targets, goal);
        (trial, holds)
    })
}

/// Upgrades the modules that the plan has added to go.mod, and then those that these add.
fn upgrade_added(rounds: &mut Rounds, targets: &[Name], patterns: &[String]) -> Vec<Hold> {
    let mut known = BTreeSet::from_iter(targets.iter().copied());
    let mut holds = Vec::new();
    loop {
        let covered = rounds.repository.covered(&rounds.current);
        let outcomes: Vec<&Outcome> = covered.into_iter().map(|(_, outcome)| outcome).collect();
        let mut added = targets::matching(&outcomes, patterns, Wildcard::Listed).unwrap_or_default();
        added.retain(|path| known.insert(*path));
        if added.is_empty() {
            return holds;
        }
        holds.extend(upgrade(rounds, &Focus::All, &added));
    }
}

pub fn reach_floors(rounds: &mut Rounds, floors: &[Module]) -> Result<Vec<Hold>> {
    let mut demands = Vec::new();
    for &floor in floors {
        let Some(present) = lowest(rounds.base, floor.path) else {
            return Err(Error::advised(
                format!("--at-least {}: the project has no such module", floor.argument()),
                format!("to add it, run `modclash fix {}`", floor.argument()),
            ));
        };
        if present >= floor.version {
            continue;
        }
        let mut apart: Vec<Focus> =
            rounds.cohorts(floor.path).into_iter().map(|cohort| cohort.focus).collect();
        if apart.is_empty() {
            apart.push(Focus::All);
        }
        for focus in apart {
            demands.push(MembersDemand { demand: Demand::AtLeast(floor), focus, moves_pin: false });
        }
    }
    let unmet = rounds.meet(&demands);
    let mut holds = Vec::new();
    for &floor in floors {
        let Some(now) = lowest(&rounds.current, floor.path).filter(|now| *now < floor.version) else {
            continue;
        };
        let dead_end = unmet.iter().find(|(position, _)| demands[**position].demand.module() == floor);
        let dead_end =
            dead_end.map_or(DeadEnd::at(Obstacle::Undone(floor.path)), |(_, dead_end)| dead_end.clone());
        holds.push(Hold {
            module: floor.at(now),
            latest: successors::newest_release(&rounds.session.store, floor.path)
                .map(|newest| newest.version),
            next: Some(floor.version),
            obstacle: dead_end.obstacle,
            is_cut_short: dead_end.is_cut_short,
        });
    }
    Ok(holds)
}
