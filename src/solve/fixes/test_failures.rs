//! The two fixes for failing tests that keep the rest of a change: a raise and a hold.
//!
//! They go by the failures that are known. Only a run shows whether the tests then pass, so the caller makes one.

use std::collections::BTreeMap;

use super::tried_fix::{Action, TriedFix};
use super::{FixFinder, least_change};
use crate::findings::Rule;
use crate::formats::Module;
use crate::rules::{Analysis, Diagnosis, Problem};
use crate::solve::goal::Lowering;
use crate::solve::{Budget, Evaluator, Goal, Role, Solver, Task};

fn failures(base: &[Analysis]) -> Vec<&Diagnosis> {
    let diagnoses = base.iter().flat_map(|part| &part.diagnoses);
    diagnoses.filter(|found| found.finding.rule == Rule::TestFailure).collect()
}

fn menders(found: &Diagnosis) -> &[Module] {
    match &found.problem {
        Problem::Tests(failure) => &failure.menders,
        _ => &[],
    }
}

/// Ends every failure for which a raise is known.
pub fn raise(base: &[Analysis], task: Task) -> Option<TriedFix> {
    let mut targets = failures(base);
    targets.retain(|found| !menders(found).is_empty());
    let mut floors = BTreeMap::new();
    for mender in targets.iter().flat_map(|found| menders(found)) {
        let floor = floors.entry(mender.path).or_insert(mender.version);
        *floor = mender.version.max(*floor);
    }
    if floors.is_empty() {
        return None;
    }
    let mut goal = least_change(base, Budget::of(task.budget));
    // A later release may take the place of one that the user named.
    goal.fixed.retain(|path| !floors.contains_key(path));
    let evaluator = Evaluator::new(base, targets);
    let trial = Solver::new(&evaluator).solve(&Goal { floors, ..goal }).ok()?.trial;
    Some(TriedFix::new(base, &[], Action::Move { role: Role::Requirer, is_nearest: false }, trial))
}

/// Ends all failures, with the newest versions that do.
pub fn hold(base: &[Analysis], task: Task) -> Option<TriedFix> {
    let evaluator = Evaluator::new(base, failures(base));
    if let Some(asked) =
        FixFinder::new(base, task).newest_that_work(&evaluator, None, Budget::of(task.budget))
    {
        return Some(TriedFix::new(base, &[], Action::Hold, asked.ok()?));
    }
    // The change is in go.mod already.
    let least = least_change(base, Budget::of(task.budget));
    let goal = Goal { raises: false, lowering: Lowering::WithRequirers, ..least };
    let solution = Solver::new(&evaluator).solve(&goal).ok()?;
    Some(TriedFix::new(base, &[], Action::Move { role: Role::Provider, is_nearest: false }, solution.trial))
}
