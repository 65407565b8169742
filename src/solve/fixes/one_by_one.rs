//! A heuristic for errors that no `go get` ends together.
//!
//! One error needs a `replace`, and another a raise that works only with that line. Directives are no choices
//! of the search for versions, so the plan takes a fix for one error, and looks for a plan for the rest from
//! there. If that leads nowhere, it takes the fix back and tries the next, a few times at most. So a plan that
//! leaves errors never says that there is no other.

use super::by_versions::by_versions;
use super::plan::{Plan, diagnosed, errors};
use super::tried_fix::TriedFix;
use super::{FixFinder, is_searched};
use crate::rules::{Analysis, Diagnosis, Problem};
use crate::solve::goal::Lowering;
use crate::solve::{PartId, Task};

/// How often a fix that has led nowhere may be taken back.
const MAX_RETREATS: usize = 6;

pub fn plan(base: &[Analysis], task: Task) -> Plan {
    extend(base, task, &mut 0)
}

fn extend(base: &[Analysis], task: Task, retreats: &mut usize) -> Plan {
    let mut searched = errors(base, task.own_errors);
    searched.retain(|(_, found)| !matches!(found.problem, Problem::Unsearched));
    searched.sort_by_key(|(_, found)| found.finding.rule);
    let mut best = Plan::new(Vec::new(), base.to_vec(), task);
    if searched.is_empty() {
        return best;
    }
    let mut is_cut_short = false;
    let targets = Vec::from_iter(searched.iter().map(|(_, found)| *found));
    match by_versions(base, &targets, task, Lowering::WithRequirers) {
        Ok(step) if step.fix.cost.reaches_consumers => return Plan::of_one_step(step, task),
        Ok(step) => best = Plan::of_one_step(step, task),
        Err(dead_end) => is_cut_short = dead_end.is_cut_short,
    }
    for step in fixes_for_one(base, &searched, task) {
        let mut longer = extend(&diagnosed(base, &step.trial), task, retreats);
        longer.steps.insert(0, step);
        if (longer.errors_left(), !longer.is_plain()) < (best.errors_left(), !best.is_plain()) {
            best = longer;
        }
        *retreats += 1;
        if *retreats > MAX_RETREATS || (!best.steps.is_empty() && leaves_only_old_errors(&best, base, task)) {
            break;
        }
    }
    best.is_cut_short = (best.is_cut_short || is_cut_short) && !best.is_plain();
    best
}

/// The fixes for the first of the errors that has any.
fn fixes_for_one(base: &[Analysis], errors: &[(PartId, &Diagnosis)], task: Task) -> Vec<TriedFix> {
    let finder = FixFinder::new(base, task).without_retreats();
    for (part, error) in errors.iter().filter(|(_, error)| is_searched(error)) {
        let same = errors
            .iter()
            .map(|(_, found)| *found)
            .filter(|found| found.finding.message == error.finding.message);
        let fixes = finder.for_finding(*part, &same.collect::<Vec<_>>()).fixes;
        if !fixes.is_empty() {
            return fixes;
        }
    }
    Vec::new()
}

/// An error that was there before one fix will be there after the next one too.
fn leaves_only_old_errors(plan: &Plan, base: &[Analysis], task: Task) -> bool {
    let old = errors(base, task.own_errors);
    errors(&plan.parts, task.own_errors)
        .iter()
        .all(|(_, left)| old.iter().any(|(_, old)| old.causes == left.causes))
}
