//! The searches that clear advisories: raise the affected module, or else do without its affected code.

use std::collections::BTreeSet;

use super::importers::do_without;
use super::item::{Item, State};
use crate::engine::rounds::{MembersDemand, Rounds};
use crate::formats::advisory::Advisory;
use crate::formats::modfile::Source;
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
    raise(rounds, items);
    let left_by_raises = left(rounds, items);
    do_without(rounds, items);
    let left_now = left(rounds, items);
    let dropped: Vec<usize> = left_by_raises.difference(&left_now).copied().collect();
    if dropped.is_empty() {
        return;
    }
    // A module that has left the build needed no raise, so the other order may move less.
    let (mut other, mut copies) = (start, copies_of(items, dropped));
    do_without(&mut other, &mut copies.iter_mut().collect::<Vec<_>>());
    let mut copies = copies_of(items, left(&other, items).difference(&left_now).copied());
    raise(&mut other, &mut copies.iter_mut().collect::<Vec<_>>());
    if left(&other, items).is_subset(&left_now) {
        *rounds = other;
    }
}

/// The positions of the items that the projects still have.
fn left(rounds: &Rounds, items: &[&mut Item]) -> BTreeSet<usize> {
    let state = State::of(&rounds.current);
    (0..items.len()).filter(|index| items[*index].left_in(&state).is_some()).collect()
}

/// For a further search, which is to leave the dead ends of the first. Those explain the project as it is.
fn copies_of(items: &[&mut Item], positions: impl IntoIterator<Item = usize>) -> Vec<Item> {
    positions.into_iter().map(|index| items[index].clone()).collect()
}

/// Raises the affected modules as little as clears the most, and gives each item that stays its dead end.
fn raise(rounds: &mut Rounds, items: &mut [&mut Item]) {
    // For each demand, `owners` has the position of its item.
    let (mut demands, mut owners, mut forks) = (Vec::new(), Vec::new(), Vec::new());
    for (owner, item) in items.iter_mut().enumerate() {
        item.dead_end = None;
        let Some(advisory) = to_be_passed(item) else { continue };
        let Exposure { module, selected, .. } = item.first().exposure;
        if selected.path != module.path {
            forks.push((owner, advisory));
            continue;
        }
        for (focus, moves_pin) in members_with(rounds, item) {
            demands.push(MembersDemand { demand: Demand::Clear(module, advisory.clone()), focus, moves_pin });
            owners.push(owner);
        }
    }
    for (index, dead_end) in rounds.meet(&demands) {
        items[owners[index]].dead_end = Some(dead_end);
    }
    for (owner, advisory) in forks {
        items[owner].dead_end = move_fork(rounds, items[owner], &advisory);
    }
}

/// The members that have the affected code, in groups, each with whether a `replace` keeps them there.
fn members_with(rounds: &Rounds, item: &Item) -> Vec<(Focus, bool)> {
    let exposure = &item.first().exposure;
    let has_it = |cohort: &Cohort| {
        cohort.replacement.map_or(Some(cohort.selected), Source::release) == Some(exposure.module)
    };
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
