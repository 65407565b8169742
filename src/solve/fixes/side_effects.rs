//! A plan that also takes back what go does beside the user's change.
//!
//! `go get` brings in whatever the new release requires, even if that is retracted. And where a package is then
//! missing, tidy takes its module to the latest release, which may be the cause of all the errors.

use super::by_versions::by_versions;
use super::plan::{Plan, errors};
use crate::findings::Headline;
use crate::rules::api_break::Reach;
use crate::rules::{Analysis, Diagnosis};
use crate::solve::Task;
use crate::solve::goal::Lowering;

/// Raises that end all errors. `None` if the change has no such side effect, or no raises get past it.
pub fn past_side_effects(base: &[Analysis], task: Task) -> Option<Plan> {
    let has_errors = !errors(base, task.own_errors).is_empty();
    let has_retractions = !unasked_retractions(base).is_empty();
    if (has_errors || has_retractions)
        && let Some(stopped) = before_tidy_raises(base)
        && let Some(plan) = by_raises(&stopped, task)
    {
        return Some(plan);
    }
    if has_retractions { by_raises(base, task) } else { None }
}

fn by_raises(base: &[Analysis], task: Task) -> Option<Plan> {
    let mut targets = Vec::from_iter(errors(base, task.own_errors).into_iter().map(|(_, found)| found));
    targets.extend(unasked_retractions(base));
    let step = by_versions(base, &targets, task, Lowering::Never).ok()?;
    let plan = Plan::of_one_step(step, task);
    (plan.is_plain() && !plan.steps[0].trial.proposal.is_empty()).then_some(plan)
}

fn unasked_retractions(base: &[Analysis]) -> Vec<&Diagnosis> {
    let mut retractions = Vec::new();
    for part in base {
        for found in part.diagnoses.iter().filter(|found| found.finding.counts()) {
            if let Headline::Retracted(module) = found.finding.message
                && !part.named.contains(&module)
                && !part.earliest().graph().is_selected(module)
            {
                retractions.push(found);
            }
        }
    }
    retractions
}

/// The projects with the missing packages as their errors. `None` if tidy raises nothing.
fn before_tidy_raises(base: &[Analysis]) -> Option<Vec<Analysis>> {
    if !base.iter().any(|part| part.outcome.has_raise_by_tidy()) {
        return None;
    }
    let mut parts = base.to_vec();
    for part in &mut parts {
        let Some(outcome) = part.outcome.before_tidy_raises() else { continue };
        *part = Analysis { outcome, ..part.clone() }.diagnosed(part.before.as_ref(), &[], Reach::All);
    }
    Some(parts)
}
