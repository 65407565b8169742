//! Takes back what a least change can do without.
//!
//! The search ends findings one at a time and tries the likeliest modules first, so it can raise one further than
//! it has to. Each module that it has named is therefore asked to go one release back while no other rises. A
//! state that is lower in any module is lower in one of those, since the rest follows from them.

use crate::formats::{Map, Name, Set, Version};
use crate::solve::propose::Solution;
use crate::solve::{Goal, Solver, Trial};

/// `solution` meets the goal, which has no demands.
pub fn descend(solver: &mut Solver, goal: &Goal, mut solution: Solution) -> Solution {
    let mut at_their_lowest = Set::default();
    while let Some(&path) = solution.named.iter().find(|path| !at_their_lowest.contains(*path)) {
        match step_back(solver, goal, &solution.trial, path) {
            Some(lower) => solution = lower,
            None => _ = at_their_lowest.insert(path),
        }
    }
    solution
}

fn step_back(solver: &mut Solver, goal: &Goal, trial: &Trial, path: Name) -> Option<Solution> {
    let catalog = &solver.catalog;
    let mut ceilings = catalog.versions_after(trial);
    // A module that has left the build has no ceiling, and is not raised again. It may have raised others.
    let has_left = !ceilings.contains_key(&path);
    if !has_left {
        let lowest = goal.floors.get(&path).copied().or(catalog.present(path))?;
        let earlier = lowest..ceilings[&path];
        ceilings.insert(
            path,
            catalog.candidates(path).iter().copied().rfind(|version| earlier.contains(version))?,
        );
    }
    let lower = solver.solve(&Goal { ceilings: Some(&ceilings), ..goal.clone() }).ok()?;
    if has_left && lower.named.contains(&path) {
        return None;
    }
    is_within(&solver.catalog.versions_after(&lower.trial), &ceilings).then_some(lower)
}

/// The proposals go by go.mod files, and tidy may raise more.
fn is_within(versions: &Map<Name, Version>, ceilings: &Map<Name, Version>) -> bool {
    versions.iter().all(|(path, version)| ceilings.get(path).is_none_or(|ceiling| version <= ceiling))
}
