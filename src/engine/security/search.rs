//! The searches that clear advisories: raise the affected module, or else do without its affected code.

use super::item::{Item, Keeping, State};
use crate::engine::rounds::Rounds;
use crate::findings::Rule;
use crate::formats::advisory::Advisory;
use crate::formats::modfile::Source;
use crate::formats::{Module, Name};
use crate::io::progress;
use crate::report::holds;
use crate::resolve::{Outcome, versions};
use crate::rules::exposure::Exposure;
use crate::rules::{Subject, vulnerable_version};
use crate::solve::focus::{Cohort, Focus};
use crate::solve::least::Demand;
use crate::solve::newest::Hold;
use crate::solve::{DeadEnd, Obstacle, RuledOut};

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
    raise(rounds, items);
    raise_again(rounds, items);
    do_without(rounds, items);
}

/// A search for all at once may give up on an item that is within reach once the others have moved.
fn raise_again(rounds: &mut Rounds, items: &mut [&mut Item]) {
    if rounds.current.iter().all(|part| part.outcome.scenario.steps.is_empty()) {
        return;
    }
    // The first dead ends stay, since they explain the project as it is.
    let mut copies: Vec<Item> = Vec::new();
    let state = State::of(&rounds.current);
    for item in items.iter().filter(|item| item.left_in(&state).is_some()) {
        if item.dead_end.as_ref().is_some_and(|dead_end| !dead_end.is_cut_short) {
            copies.push(Item::clone(item));
        }
    }
    raise(rounds, &mut copies.iter_mut().collect::<Vec<_>>());
}

/// Raises the affected modules as little as clears the most, and gives each item that stays its dead end.
fn raise(rounds: &mut Rounds, items: &mut [&mut Item]) {
    let (mut demands, mut owners, mut forks) = (Vec::new(), Vec::new(), Vec::new());
    for (owner, item) in items.iter_mut().enumerate() {
        item.dead_end = None;
        let (Some(advisory), exposure) = (to_be_passed(item), &item.first().exposure) else { continue };
        if exposure.selected.path != exposure.module.path {
            forks.push((owner, advisory));
            continue;
        }
        for (focus, is_pin) in members_with(rounds, item) {
            demands.push((focus, Demand::Clear(exposure.module, advisory.clone()), is_pin));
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

/// The members that have the affected code, in groups, each with whether a `replace` holds them there.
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
            rounds.run(&focus, |solver, goal| match solver.move_fork(selected.path, &releases, goal) {
                Ok(trial) => (Some(trial), None),
                Err(dead_end) => (None, Some(dead_end)),
            });
        dead_end = stays.or(dead_end);
    }
    dead_end
}

/// A search that has failed: in which project, and for which packages of which module.
type Attempt = (usize, Module, Vec<Name>);

/// Where no raise of the affected module helps, looks for releases of its importers that do without it.
fn do_without(rounds: &mut Rounds, items: &mut [&mut Item]) {
    let mut failed: Vec<(Attempt, Keeping)> = Vec::new();
    let mut parts = rounds.current.clone();
    let mut state = State::of(&parts);
    for item in items.iter_mut().filter(|item| item.is_to_be_cleared()) {
        let mut keeping = None;
        for occurrence in item.counted() {
            let Some(left) = occurrence.left_in(&state).filter(|left| left.doubt().is_none()) else {
                continue;
            };
            let attempt = (occurrence.part, left.module, left.packages.clone());
            if let Some((_, earlier)) = failed.iter().find(|(earlier, _)| *earlier == attempt) {
                keeping = Some(earlier.clone());
                continue;
            }
            match drop_from_build(rounds, occurrence.part, left) {
                Ok(()) => {
                    parts = rounds.current.clone();
                    state = State::of(&parts);
                }
                Err(why) => {
                    failed.push((attempt, why.clone()));
                    keeping = Some(why);
                }
            }
        }
        item.keeping = keeping;
    }
}

/// A look-up that fails here takes nothing from the rest of the plan, so it is only told in the advisory's line.
fn drop_from_build(rounds: &mut Rounds, part: usize, exposure: &Exposure) -> Result<(), Keeping> {
    let subject = Subject { explains: false, ..rounds.current[part].subject() };
    let target = vulnerable_version::diagnose(subject, exposure);
    let (store, activity) =
        (&rounds.session.store, format!("looking for a way without {}", exposure.module.path));
    let (ended, misses) = store.with_own_misses(|| progress::during(activity, || rounds.end(part, &target)));
    let Err(dead_end) = ended else { return Ok(()) };
    let outcome = &rounds.current[part].outcome;
    let importers = exposure.importers(outcome);
    // No release of a dependency changes what the project imports itself.
    let is_own = importers.iter().any(|importer| importer.is_main());
    match misses.iter().find(|miss| !miss.failure.is_certain()) {
        Some(miss) if !is_own => Err(Keeping::LookUpFailed(miss.failure)),
        _ if dead_end.is_cut_short => Err(Keeping::CutShort),
        _ => Err(blocked_importer(&dead_end, &importers, outcome).unwrap_or(Keeping::NoWay)),
    }
}

/// The first release of an importer that the search got past the advisory with, and that failed otherwise.
fn blocked_importer(dead_end: &DeadEnd, importers: &[Module], outcome: &Outcome) -> Option<Keeping> {
    for RuledOut { from, versions, .. } in &dead_end.ruled_out {
        if importers.iter().all(|importer| importer.path != from.path) {
            continue;
        }
        for (version, obstacle) in versions {
            if let (Some(version), Obstacle::Conflict(conflict)) = (version, obstacle)
                && conflict.cause.rule != Rule::VulnerableVersion
            {
                let (next, obstacle) = (Some(*version), obstacle.clone());
                let hold = Hold { module: *from, latest: None, next, obstacle, is_cut_short: false };
                return Some(Keeping::Blocked(
                    from.at(*version),
                    holds::without_command(&hold, &[outcome]).message,
                ));
            }
        }
    }
    None
}
