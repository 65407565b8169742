//! The part that pins have in the modules that `upgrade` takes to their newest.

use std::collections::BTreeSet;

use crate::engine::rounds::Rounds;
use crate::formats::{Module, Name};
use crate::rules::Analysis;
use crate::solve::search::pins::{families, lagging};
use crate::solve::upgrade::newest::Hold;

/// To upgrade a pin that follows a parent is to upgrade the parent, even an indirect one.
pub fn with_parents(present: &[Analysis], targets: Vec<Name>) -> Vec<Name> {
    let mut all = BTreeSet::from_iter(targets.iter().copied());
    for (_, family) in families(present) {
        if targets.iter().any(|path| family.has(*path)) {
            all.insert(family.parent.path);
        }
    }
    all.into_iter().collect()
}

/// What pins still have to reach once the targets are at their newest.
pub fn floors(rounds: &Rounds, targets: &[Name], holds: &[Hold], patterns: &[String]) -> Vec<Module> {
    let mut floors = behind_their_parents(&rounds.current, targets);
    if rounds.limits.move_pins {
        floors.extend(behind_their_requirements(rounds, targets, patterns));
    }
    floors.retain(|floor| holds.iter().all(|hold| hold.module.path != floor.path));
    floors.sort();
    floors.dedup();
    floors
}

/// One pin of each family that was left behind by a parent that now stays. The others follow with it.
fn behind_their_parents(parts: &[Analysis], targets: &[Name]) -> Vec<Module> {
    let mut floors = Vec::new();
    for (part, family) in families(parts).filter(|(_, family)| targets.contains(&family.parent.path)) {
        floors.extend(lagging(&parts[part].outcome, family).first());
    }
    floors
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
                || followers.iter().any(|family| family.has(selected.path) && !family.is_decision());
            if is_behind && is_meant && !has_its_search {
                floors.push(selected);
            }
        }
    }
    floors
}
