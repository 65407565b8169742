//! One plan for all errors together.

use std::collections::BTreeSet;

use super::by_versions::by_versions;
use super::side_effects::past_side_effects;
use super::tried_fix::TriedFix;
use super::{effort, lagging_pins, least_change, one_by_one};
use crate::findings::{Rule, Severity, Status};
use crate::formats::{Module, Set};
use crate::rules::api_break::Reach;
use crate::rules::{Analysis, Diagnosis, compile_errors};
use crate::solve::goal::Lowering;
use crate::solve::upgrade::least;
use crate::solve::{Budget, Demand, Evaluator, Goal, OwnErrors, PartId, Solver, Task, Trial};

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
        let for_errors =
            |base: &[Analysis]| past_side_effects(base, task).unwrap_or_else(|| one_by_one::plan(base, task));
        let mut plan = lagging_pins::caught_up(base, task, for_errors).unwrap_or_else(|| for_errors(base));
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
        let step = by_versions(base, &targets, on_the_side(task), Lowering::WithRequirers).ok()?;
        Some(Self::of_one_step(step, task))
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

/// The projects after a trial, with their findings explained as those of `base` are.
pub fn diagnosed(base: &[Analysis], trial: &Trial) -> Vec<Analysis> {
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
