//! The searches that clear advisories: raise the affected module, or else do without its affected code.

use std::collections::{BTreeMap, BTreeSet};

use super::importers::do_without;
use super::item::{Item, State};
use super::leaving;
use crate::engine::rounds::{MembersDemand, Rounds};
use crate::formats::advisory::Advisory;
use crate::resolve::releases::versions;
use crate::rules::exposure::Exposure;
use crate::solve::search::focus::{Cohort, Focus};
use crate::solve::{DeadEnd, Demand, Obstacle};

/// The versions to get past: with those in doubt, unless that leaves no way out.
fn to_be_passed(item: &Item) -> Option<Advisory> {
    if !item.is_to_be_cleared() {
        return None;
    }
    let (advisory, version) = (item.advisory(), item.first().exposure.module.version);
    let sure = advisory.without_doubts();
    [advisory, sure].into_iter().find(|advisory| advisory.ends_above(version))
}

/// Clears what it can of the items, and notes on each that stays why it does.
pub fn clear(rounds: &mut Rounds, items: &mut [&mut Item]) {
    let start = rounds.clone();
    raise_or_do_without(rounds, items);
    let Some(better) = leaving::better_plan(&start, rounds, items) else { return };
    *rounds = better;
    let state = State::of(&rounds.current);
    let mut left: Vec<&mut Item> = items.iter_mut().map(|item| &mut **item).collect();
    left.retain(|item| item.left_in(&state).is_some());
    raise_or_do_without(rounds, &mut left);
}

fn raise_or_do_without(rounds: &mut Rounds, items: &mut [&mut Item]) {
    let readable: Vec<&Item> = items.iter().map(|item| &**item).collect();
    let mut dead_ends = raise(rounds, &readable, &BTreeSet::new());
    for (position, item) in items.iter_mut().enumerate() {
        item.dead_end = dead_ends.remove(&position);
    }
    do_without(rounds, items);
}

/// Makes the least change that clears the most, and returns the dead ends by the position of their items. It
/// raises the affected modules, except that the code of the items at `may_leave` may leave the build instead.
pub fn raise(rounds: &mut Rounds, items: &[&Item], may_leave: &BTreeSet<usize>) -> BTreeMap<usize, DeadEnd> {
    // For each demand, `owners` has the position of its item.
    let (mut demands, mut owners, mut forks) = (Vec::new(), Vec::new(), Vec::new());
    for (owner, item) in items.iter().enumerate() {
        let Exposure { module, selected, .. } = item.first().exposure;
        let demand = match to_be_passed(item) {
            advisory if may_leave.contains(&owner) => {
                Demand::End(module, advisory.unwrap_or_else(|| item.advisory()))
            }
            Some(advisory) if selected.path == module.path => Demand::Clear(module, advisory),
            Some(advisory) => {
                forks.push((owner, advisory));
                continue;
            }
            None => continue,
        };
        for (focus, moves_pin) in members_with(rounds, item) {
            demands.push(MembersDemand { demand: demand.clone(), focus, moves_pin });
            owners.push(owner);
        }
    }
    let mut dead_ends = BTreeMap::new();
    for (position, dead_end) in rounds.meet(&demands) {
        dead_ends.insert(owners[position], dead_end);
    }
    for (owner, advisory) in forks {
        if let Some(dead_end) = move_fork(rounds, items[owner], &advisory) {
            dead_ends.insert(owner, dead_end);
        }
    }
    dead_ends
}

/// The members that have the affected code, in groups, each with whether a `replace` keeps them there.
fn members_with(rounds: &Rounds, item: &Item) -> Vec<(Focus, bool)> {
    let exposure = &item.first().exposure;
    let has_it = |cohort: &Cohort| cohort.release() == Some(exposure.module);
    let cohorts = rounds.cohorts(exposure.selected.path).into_iter().filter(has_it);
    let mut groups: Vec<_> = cohorts.map(|cohort| (cohort.focus, cohort.replacement.is_some())).collect();
    // The replace may be that of go.work.
    if groups.is_empty() || (exposure.replace.is_some() && groups.iter().all(|(_, is_pin)| !is_pin)) {
        groups.push((Focus::All, exposure.replace.is_some()));
    }
    groups
}

/// For an advisory of the fork that a `replace` names. Returns why it stays, if it does.
fn move_fork(rounds: &mut Rounds, item: &Item, advisory: &Advisory) -> Option<DeadEnd> {
    let state = State::of(&rounds.current);
    let (_, &Exposure { module, selected, .. }) = item.left_in(&state)?;
    let mut releases = match versions::later_releases(&rounds.session.store, module) {
        Ok(releases) => releases,
        Err(failure) => return Some(DeadEnd::at(Obstacle::Unavailable(failure))),
    };
    releases.retain(|release| !advisory.covers(release.version));
    let mut dead_end = None;
    for (focus, _) in members_with(rounds, item) {
        let stays =
            rounds.run(&focus, |solver, goal| match solver.raise_fork(selected.path, &releases, goal) {
                Ok(trial) => (Some(trial), None),
                Err(dead_end) => (None, Some(dead_end)),
            });
        dead_end = stays.or(dead_end);
    }
    dead_end
}
