//! One plan for all errors together.

use std::collections::BTreeSet;

use super::side_effects::past_side_effects;
use super::tried_fix::TriedFix;
use super::versions::action_of;
use super::{effort, least_change, one_by_one};
use crate::findings::{Rule, Severity, Status};
use crate::formats::{Module, Set};
use crate::rules::api_break::Reach;
use crate::rules::{Analysis, Diagnosis, compile_errors};
use crate::solve::goal::Lowering;
use crate::solve::propose::Solution;
use crate::solve::search::focus::{Focus, Place};
use crate::solve::upgrade::descent::descend;
use crate::solve::upgrade::least;
use crate::solve::{Budget, DeadEnd, Demand, Evaluator, Goal, OwnErrors, PartId, Solver, Task, Trial};

pub struct Plan {
    pub steps: Vec<TriedFix>,
    /// The projects after it, with the findings that are left.
    pub parts: Vec<Analysis>,
    /// The search for a plan of plain `go get` was cut short, and this is none.
    pub is_cut_short: bool,
    own_errors: OwnErrors,
}

/// The errors that a plan has to end.
pub(super) fn errors(parts: &[Analysis], own_errors: OwnErrors) -> Vec<(PartId, &Diagnosis)> {
    let mut errors = Vec::new();
    for (part, analysis) in PartId::each(parts) {
        for found in &analysis.diagnoses {
            if found.is_error() && found.finding.counts() && !own_errors.excuses(&found.finding) {
                errors.push((part, found));
            }
        }
    }
    errors
}

impl Plan {
    pub(super) fn new(steps: Vec<TriedFix>, parts: Vec<Analysis>, task: Task) -> Self {
        Self { steps, parts, is_cut_short: false, own_errors: task.own_errors }
    }

    pub(super) fn of_one_step(step: TriedFix, task: Task) -> Self {
        let parts = step.trial.parts.clone();
        Self::new(vec![step], parts, task)
    }

    /// A plan that leaves no error, or else the one that leaves the fewest. It also ends the warnings of the
    /// `welcome` rules, where a plain raise does that.
    pub fn make(base: &[Analysis], task: Task, welcome: &[Rule]) -> Self {
        let mut plan = past_side_effects(base, task).unwrap_or_else(|| one_by_one::plan(base, task));
        let mut tried = Set::default();
        while plan.errors_left() == 0 {
            let mut found = plan.parts.iter().flat_map(|part| &part.diagnoses);
            let Some(warning) =
                found.find(|found| is_warning_of(found, welcome) && tried.insert(found.causes.clone()))
            else {
                break;
            };
            if let Ok(step) = by_versions(&plan.parts, &[warning], on_the_side(task), Lowering::Never)
                && step.fix.cost.reaches_consumers
            {
                plan.parts = diagnosed(&plan.parts, &step.trial);
                plan.steps.push(step);
            }
        }
        plan
    }

    /// One `go get` that leaves no error, if a short search finds it.
    pub fn by_versions_alone(base: &[Analysis], task: Task) -> Option<Self> {
        let targets: Vec<&Diagnosis> =
            errors(base, task.own_errors).into_iter().map(|(_, found)| found).collect();
        Some(Self::of_one_step(
            by_versions(base, &targets, on_the_side(task), Lowering::WithRequirers).ok()?,
            task,
        ))
    }

    pub fn errors_left(&self) -> usize {
        let errors = errors(&self.parts, self.own_errors);
        errors.iter().map(|(_, found)| &found.finding.message).collect::<BTreeSet<_>>().len()
    }

    pub fn is_plain(&self) -> bool {
        self.errors_left() == 0 && self.steps.iter().all(|step| step.fix.cost.reaches_consumers)
    }
}

fn is_warning_of(Diagnosis { finding, .. }: &Diagnosis, rules: &[Rule]) -> bool {
    finding.counts() && finding.severity == Severity::Warning && rules.contains(&finding.rule)
}

fn on_the_side(task: Task) -> Task {
    Task { budget: effort::on_the_side(task.budget), ..task }
}

/// The projects with as many of these floors reached as bring in no error. `None` if nothing moves.
pub fn raise(base: &[Analysis], floors: &[Module], task: Task) -> Option<Trial> {
    let evaluator = Evaluator::new(base, []).with_own_errors(task.own_errors);
    let demands: Vec<Demand> = floors.iter().copied().map(Demand::AtLeast).collect();
    let goal = Goal { demands: &demands, ..least_change(base, Budget::of(task.budget)) };
    least::meet(&mut Solver::new(&evaluator), &goal).trial
}

/// Ends all the targets with `go get` alone: upward if that is possible, and else with the way down.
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

/// The projects after a trial, with their findings explained as those of `base` are.
pub(super) fn diagnosed(base: &[Analysis], trial: &Trial) -> Vec<Analysis> {
    let mut parts = Vec::new();
    for (old, new) in base.iter().zip(&trial.parts) {
        if new.outcome.scenario == old.outcome.scenario {
            parts.push(old.clone());
            continue;
        }
        let part = Analysis { before: old.before.clone(), ..new.clone() };
        let mut part = part.diagnosed(Some(&old.outcome), &compile_errors(&old.diagnoses), Reach::Known);
        for found in &mut part.diagnoses {
            found.finding.status = status_in(old, found);
        }
        parts.push(part);
    }
    parts
}

fn status_in(old: &Analysis, found: &Diagnosis) -> Option<Status> {
    let mut earlier = old.diagnoses.iter();
    earlier.find(|earlier| found.causes.iter().all(|cause| earlier.causes.contains(cause)))?.finding.status
}
