//! The projects that the plan leaves alone, and whose module files are out of step by themselves.

use crate::findings::Rule;
use crate::rules::{Analysis, Diagnosis};
use crate::solve::fixes::plan::Plan;

#[derive(Default)]
pub struct Tidying {
    pub parts: Vec<Analysis>,
    pub commands: Vec<Vec<String>>,
    /// Any project is out of step, even one that the plan changes.
    pub has_drift: bool,
}

impl Tidying {
    pub fn of(parts: &[Analysis], plan: &Plan) -> Self {
        let has_drift = parts.iter().any(|part| drifts(part).next().is_some());
        let mut tidying = Self { has_drift, ..Self::default() };
        for (part, after) in parts.iter().zip(&plan.parts) {
            if !after.outcome.scenario.steps.is_empty() {
                continue;
            }
            let fixes = drifts(part).flat_map(|found| &found.finding.fixes);
            let Some(longest) = fixes.max_by_key(|fix| fix.commands.len()) else { continue };
            tidying.commands.extend_from_slice(&longest.commands);
            // A member whose go.mod is tidy may still have a stale go.sum or vendor/.
            let causes = drifts(part).flat_map(|found| &found.causes);
            let mut stale = part.clone();
            stale
                .outcome
                .reached
                .extend(causes.filter_map(|cause| part.outcome.project.member(cause.subject)));
            tidying.parts.push(stale);
        }
        tidying
    }
}

fn drifts(part: &Analysis) -> impl Iterator<Item = &Diagnosis> {
    part.diagnoses.iter().filter(|found| found.finding.rule == Rule::OutOfSync)
}
