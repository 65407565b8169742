//! One `go get` that ends several findings together.

use std::collections::BTreeSet;

use super::least_change;
use super::tried_fix::TriedFix;
use super::versions::action_of;
use crate::formats::Module;
use crate::rules::{Analysis, Diagnosis};
use crate::solve::goal::Lowering;
use crate::solve::propose::Solution;
use crate::solve::search::focus::{Focus, Place};
use crate::solve::upgrade::descent::descend;
use crate::solve::{Budget, DeadEnd, Evaluator, Goal, PartId, Solver, Task, Trial};

/// Upward if that is possible, and else as far down as `lowering` allows.
pub(super) fn by_versions(
    base: &[Analysis],
    targets: &[&Diagnosis],
    task: Task,
    lowering: Lowering,
) -> Result<TriedFix, DeadEnd> {
    let budget = Budget { trials: task.budget.saturating_mul(targets.len()), ..Budget::of(task.budget) };
    let up = least_change(base, budget);
    let evaluator = Evaluator::new(base, targets.iter().copied()).with_own_errors(task.own_errors);
    // A healthy project that has other versions than the broken ones need not move.
    if let Some(focus) = broken_projects(base, targets) {
        let mut solver = Solver::focused(&evaluator, focus);
        if let Ok(solution) = least_raise(&mut solver, &up) {
            return Ok(as_fix(base, targets, &solver, solution));
        }
    }
    let mut solver = Solver::new(&evaluator);
    let solution = match least_raise(&mut solver, &up) {
        Err(_) if lowering != Lowering::Never => {
            let solution = solver.solve(&Goal { lowering, ..up })?;
            Solution { trial: without_needless_lowering(&evaluator, solution.trial), ..solution }
        }
        raised => raised?,
    };
    Ok(as_fix(base, targets, &solver, solution))
}

fn least_raise(solver: &mut Solver, goal: &Goal) -> Result<Solution, DeadEnd> {
    let solution = solver.solve(goal)?;
    Ok(descend(solver, goal, solution))
}

/// What only the user's change has raised comes down by itself, once the module that required it has moved on.
fn without_needless_lowering(evaluator: &Evaluator, trial: Trial) -> Trial {
    let mut fewer = trial.proposal.clone();
    fewer.versions.retain(|module| !takes_back_a_raise(evaluator.base, *module));
    if fewer.versions.len() == trial.proposal.versions.len() {
        return trial;
    }
    match evaluator.evaluate(&fewer).map(|other| evaluator.without_raises_by_tidy(other)) {
        Ok(other) if other.has_passed() => other,
        _ => trial,
    }
}

fn takes_back_a_raise(base: &[Analysis], Module { path, version }: Module) -> bool {
    base.iter().any(|part| {
        let raise = part.earliest().graph().selected(path)..part.outcome.graph().selected(path);
        raise.contains(&Some(version))
    })
}

fn as_fix(base: &[Analysis], targets: &[&Diagnosis], solver: &Solver, solution: Solution) -> TriedFix {
    let parties: Vec<Module> = targets.iter().flat_map(|found| found.finding.modules.clone()).collect();
    TriedFix::new(base, &parties, action_of(solver, &solution), solution.trial)
}

/// The projects that have a target. `None` if all do.
fn broken_projects(base: &[Analysis], targets: &[&Diagnosis]) -> Option<Focus> {
    let mut places = BTreeSet::new();
    let mut has_healthy_project = false;
    for (part, analysis) in PartId::each(base) {
        if analysis.diagnoses.iter().any(|found| targets.iter().any(|target| target.causes == found.causes)) {
            places.extend(Place::all_in(part, &analysis.outcome));
        } else {
            has_healthy_project = true;
        }
    }
    has_healthy_project.then_some(Focus::Members(places))
}
