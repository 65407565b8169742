//! The part that pins have in the modules that `upgrade` takes to their newest.

use std::collections::BTreeSet;

use crate::engine::rounds::Rounds;
use crate::formats::{Module, Name, distinct};
use crate::rules::{Analysis, moved_pins};
use crate::solve::search::pins::{families, lagging};
use crate::solve::upgrade::newest::Hold;
use crate::solve::{Limit, Obstacle};

/// To upgrade a pin that follows a parent is to upgrade the parent, even an indirect one.
pub fn with_parents(present: &[Analysis], targets: Vec<Name>) -> Vec<Name> {
    let mut all = BTreeSet::from_iter(targets.iter().copied());
    for (_, family) in families(present) {
        if !family.is_copied() && targets.iter().any(|path| family.has(*path)) {
            all.insert(family.parent.path);
        }
    }
    all.into_iter().collect()
}

/// What pins still have to reach once the targets are at their newest.
pub fn floors(rounds: &Rounds, targets: &[Name], holds: &[Hold], patterns: &[String]) -> Vec<Module> {
    let mut floors = behind_their_parents(rounds, targets);
    if rounds.limits.move_pins {
        floors.extend(behind_their_requirements(rounds, targets, patterns));
    }
    floors.retain(|floor| holds.iter().all(|hold| hold.module.path != floor.path));
    floors.sort();
    floors.dedup();
    floors
}

/// One pin of each family that was left behind by a parent that now stays. The others follow with it.
fn behind_their_parents(rounds: &Rounds, targets: &[Name]) -> Vec<Module> {
    let (parts, mut floors) = (&rounds.current, Vec::new());
    for (part, family) in families(parts).filter(|(_, family)| targets.contains(&family.parent.path)) {
        if let Some(&first) = lagging(&parts[part].outcome, family).first()
            && !is_held(rounds, family.parent)
        {
            floors.push(first);
        }
    }
    floors
}

fn is_held(rounds: &Rounds, parent: Module) -> bool {
    let obstacle = rounds.within_limits(|goal| goal.limit.and_then(|limit| limit(parent)));
    matches!(obstacle, Some(Obstacle::Limit(Limit::Held(_))))
}

/// The targets whose pins have gone with their parent's move.
pub fn unpinned(rounds: &Rounds, targets: &[Name]) -> Vec<Name> {
    let outcomes = Vec::from_iter(rounds.current.iter().map(|part| &part.outcome));
    let lines = moved_pins::of(&outcomes).into_iter().flat_map(|family| family.lines);
    distinct(lines.filter(|line| line.to.is_none() && targets.contains(&line.path)).map(|line| line.path))
}

/// Like any indirect module, a pinned one goes as far as the others require. With patterns, only this plan counts.
fn behind_their_requirements(rounds: &Rounds, targets: &[Name], patterns: &[String]) -> Vec<Module> {
    let mut floors = Vec::new();
    for (part, outcome) in rounds.repository.covered(&rounds.current) {
        let view = outcome.view();
        let followers = rounds.current[part].families();
        for selected in view.roots.list.iter().filter_map(|root| view.graph().selection(root.path)) {
            let is_behind = view.scope().in_effect(selected).version < selected.version;
            let is_meant = patterns.is_empty() || !rounds.base[part].outcome.graph().is_selected(selected);
            let has_its_search = targets.contains(&selected.path)
                || followers.iter().any(|family| family.has(selected.path) && family.is_staged());
            if is_behind && is_meant && !has_its_search {
                floors.push(selected);
            }
        }
    }
    floors
}
