//! One plan for all errors together.

use std::collections::BTreeSet;

use super::tried_fix::{Action, TriedFix};
use super::{FixFinder, least_change, role_in};
use crate::findings::{Rule, Severity};
use crate::formats::{Module, Set};
use crate::rules::api_break::Reach;
use crate::rules::{Analysis, Diagnosis, Problem, compile_errors};
use crate::solve::search::focus::Focus;
use crate::solve::upgrade::least::{self, Demand};
use crate::solve::{Evaluator, Goal, OwnErrors, Solver, Task, Trial};

/// How often the planner may take back a directive that led nowhere.
const MAX_RETREATS: usize = 6;
/// What is only welcome, and not needed, gets this part of the budget.
const SHORT_SEARCH: usize = 8;

pub struct Plan {
    pub steps: Vec<TriedFix>,
    /// The projects after it, with the findings that are left.
    pub parts: Vec<Analysis>,
    own_errors: OwnErrors,
}

fn errors(parts: &[Analysis], own_errors: OwnErrors) -> impl Iterator<Item = (usize, &Diagnosis)> {
    let all = parts
        .iter()
        .enumerate()
        .flat_map(|(index, part)| part.diagnoses.iter().map(move |found| (index, found)));
    all.filter(move |(_, found)| {
        found.is_error() && found.finding.counts() && !own_errors.excuses(&found.finding)
    })
}

fn warnings<'a>(parts: &'a [Analysis], rules: &'a [Rule]) -> impl Iterator<Item = &'a Diagnosis> {
    parts.iter().flat_map(|part| &part.diagnoses).filter(|Diagnosis { finding, .. }| {
        finding.counts() && finding.severity == Severity::Warning && rules.contains(&finding.rule)
    })
}

impl Plan {
    /// A plan that leaves no error, or else the one that leaves the fewest. It also ends the warnings of the
    /// `welcome` rules, where a plain raise does that.
    pub fn make(base: &[Analysis], task: Task, welcome: &[Rule]) -> Self {
        let mut plan = Self::extend(base, task, &mut 0);
        let mut tried = Set::default();
        let mut next = |parts: &[Analysis]| {
            warnings(parts, welcome).find(|found| tried.insert(found.causes.clone())).cloned()
        };
        while let Some(warning) = next(&plan.parts).filter(|_| plan.errors_left() == 0) {
            let remedy = by_versions(&plan.parts, vec![&warning], short(task));
            if let Some(remedy) =
                remedy.filter(|remedy| remedy.fix.cost.reaches_consumers && !remedy.fix.cost.lowers)
            {
                plan.parts = diagnosed(&plan.parts, &remedy.trial);
                plan.steps.push(remedy);
            }
        }
        plan
    }

    /// One `go get` that leaves no error, if a short search finds it.
    pub fn by_versions_alone(base: &[Analysis], task: Task) -> Option<Self> {
        let remedy =
            by_versions(base, errors(base, task.own_errors).map(|(_, found)| found).collect(), short(task))?;
        Some(Self { parts: remedy.trial.parts.clone(), steps: vec![remedy], own_errors: task.own_errors })
    }

    pub fn errors_left(&self) -> usize {
        errors(&self.parts, self.own_errors)
            .map(|(_, found)| &found.finding.message)
            .collect::<BTreeSet<_>>()
            .len()
    }

    pub fn is_plain(&self) -> bool {
        self.errors_left() == 0 && self.steps.iter().all(|step| step.fix.cost.reaches_consumers)
    }

    fn extend(base: &[Analysis], task: Task, retreats: &mut usize) -> Self {
        let mut searched: Vec<_> = errors(base, task.own_errors)
            .filter(|(_, found)| !matches!(found.problem, Problem::Unsearched))
            .collect();
        searched.sort_by_key(|(_, found)| found.finding.rule);
        let mut best = Self { steps: Vec::new(), parts: base.to_vec(), own_errors: task.own_errors };
        if searched.is_empty() {
            return best;
        }
        if let Some(remedy) = by_versions(base, searched.iter().map(|(_, found)| *found).collect(), task) {
            best =
                Self { parts: remedy.trial.parts.clone(), steps: vec![remedy], own_errors: task.own_errors };
            if best.steps[0].fix.cost.reaches_consumers {
                return best;
            }
        }
        let offers = FixFinder::new(base, task).without_retreats();
        let remedies = searched.iter().map(|(part, error)| {
            let same = searched
                .iter()
                .map(|(_, found)| *found)
                .filter(|found| found.finding.message == error.finding.message);
            offers.for_finding(*part, &same.collect::<Vec<_>>()).fixes
        });
        for remedy in remedies.into_iter().find(|remedies| !remedies.is_empty()).unwrap_or_default() {
            let mut longer = Self::extend(&diagnosed(base, &remedy.trial), task, retreats);
            longer.steps.insert(0, remedy);
            if (longer.errors_left(), !longer.is_plain()) < (best.errors_left(), !best.is_plain()) {
                best = longer;
            }
            // An error that was there before this fix will be there after the next one too.
            let is_old = |(_, error): (usize, &Diagnosis)| {
                errors(base, task.own_errors).any(|(_, old)| old.causes == error.causes)
            };
            *retreats += 1;
            if *retreats > MAX_RETREATS
                || (!best.steps.is_empty() && errors(&best.parts, task.own_errors).all(is_old))
            {
                break;
            }
        }
        best
    }
}

fn short(task: Task) -> Task {
    Task { budget: task.budget.div_ceil(SHORT_SEARCH), ..task }
}

/// The projects with as many of these floors reached as bring in no error. `None` if nothing moves.
pub fn raise(base: &[Analysis], floors: &[Module], task: Task) -> Option<Trial> {
    let evaluator = Evaluator::new(base, []).with_own_errors(task.own_errors);
    let demands: Vec<Demand> = floors.iter().copied().map(Demand::AtLeast).collect();
    least::meet(&mut Solver::new(&evaluator), &demands, &least_change(base, task.budget)).trial
}

/// Ends all the errors with `go get` alone: upward if that is possible, and else with the way down.
fn by_versions(
    base: &[Analysis],
    targets: Vec<&Diagnosis>,
    Task { budget, own_errors }: Task,
) -> Option<TriedFix> {
    let mut up = least_change(base, budget);
    up.budget.trials = budget.saturating_mul(targets.len());
    let parties: Vec<Module> = targets.iter().flat_map(|found| found.finding.modules.clone()).collect();
    let has_target = |part: &Analysis| {
        part.diagnoses.iter().any(|found| targets.iter().any(|target| target.causes == found.causes))
    };
    let broken = base.iter().enumerate().filter(|(_, part)| has_target(part));
    let places = broken
        .flat_map(|(index, part)| (0..part.outcome.project.members.len()).map(move |member| (index, member)));
    let focus = (!base.iter().all(has_target)).then(|| Focus::Members(places.collect()));
    let evaluator = Evaluator::new(base, targets).with_own_errors(own_errors);
    // A healthy project that has other versions than the broken ones need not move.
    if let Some(mut solver) = focus.map(|focus| Solver::focused(&evaluator, focus))
        && let Ok(trial) = solver.solve(&up)
    {
        return Some(TriedFix::new(base, &parties, Action::Move(role_in(&solver, &trial)), trial));
    }
    let mut solver = Solver::new(&evaluator);
    let trial = solver.solve(&up).or_else(|_| solver.solve(&Goal { lowers: true, ..up })).ok()?;
    Some(TriedFix::new(base, &parties, Action::Move(role_in(&solver, &trial)), trial))
}

/// The projects after a trial, with their findings explained as those of `base` are.
fn diagnosed(base: &[Analysis], trial: &Trial) -> Vec<Analysis> {
    let explain = |(part, old): (&Analysis, &Analysis)| {
        if part.outcome.scenario == old.outcome.scenario {
            return old.clone();
        }
        let part = Analysis { before: old.before.clone(), ..part.clone() };
        let mut part = part.diagnosed(Some(&old.outcome), &compile_errors(&old.diagnoses), Reach::Known);
        part.diagnoses.iter_mut().for_each(|found| {
            found.finding.status = old
                .diagnoses
                .iter()
                .find(|earlier| found.causes.iter().all(|cause| earlier.causes.contains(cause)))
                .and_then(|earlier| earlier.finding.status)
        });
        part
    };
    trial.parts.iter().zip(base).map(explain).collect()
}
