//! One plan for all errors together.

use super::{Remedy, Search};
use crate::findings::{Fix, FixKind};
use crate::formats::Module;
use crate::resolve::Outcome;
use crate::rules::api_break::{self, Standard};
use crate::rules::{Diagnosis, Problem, Subject, compile_errors};

/// How often the planner may take back a fix that led nowhere.
const MAX_RETREATS: usize = 6;
const MAX_STEPS: usize = 40;

#[derive(Clone)]
pub struct Plan {
    pub steps: Vec<Fix>,
    pub outcome: Outcome,
    /// The errors that are still there after it.
    pub remaining: Vec<Diagnosis>,
}

pub struct Planner<'a> {
    /// The project with the user's change, which is where planning starts.
    pub subject: Subject<'a>,
    /// The project before any change, against which its own code is judged.
    pub baseline: &'a Outcome,
    pub protected: &'a [Module],
    pub budget: usize,
}

impl Planner<'_> {
    /// A plan that leaves no error, or else the one that leaves the fewest.
    pub fn plan(&self, diagnoses: &[Diagnosis]) -> Plan {
        let start = Plan { steps: Vec::new(), outcome: self.subject.outcome.clone(), remaining: Vec::new() };
        self.extend(start, diagnoses, &mut 0)
    }

    fn extend(&self, mut plan: Plan, diagnoses: &[Diagnosis], retreats: &mut usize) -> Plan {
        plan.remaining = diagnoses.iter().filter(|found| found.is_error()).cloned().collect();
        plan.remaining.sort_by_key(|error| error.finding.rule);
        let search = Search::new(
            Subject { outcome: &plan.outcome, ..self.subject },
            diagnoses,
            self.protected,
            self.budget,
        );
        let searched = || plan.remaining.iter().filter(|error| !matches!(error.problem, Problem::Unsearched));
        search.prepare(searched());
        let is_upgrading = !self.subject.outcome.scenario.steps.is_empty();
        let may_take = |remedy: &Remedy| {
            remedy.fix.kind != FixKind::Drop && (remedy.fix.kind != FixKind::Hold || !is_upgrading)
        };
        let options = searched()
            .map(|error| search.remedies(error).found.into_iter().filter(may_take).collect::<Vec<_>>());
        let options = options
            .take_while(|_| plan.steps.len() < MAX_STEPS)
            .find(|options| !options.is_empty())
            .unwrap_or_default();
        let mut best = plan.clone();
        for Remedy { fix, trial } in options {
            let subject = Subject { outcome: &trial.outcome, ..self.subject };
            let mut next = subject.diagnose(None);
            next.extend(api_break::check(
                subject,
                Standard {
                    baseline: Some(self.baseline),
                    known: &compile_errors(diagnoses),
                    ..Standard::default()
                },
            ));
            let steps = [plan.steps.clone(), vec![fix]].concat();
            let longer = self.extend(
                Plan { steps, outcome: trial.outcome.clone(), remaining: Vec::new() },
                &next,
                retreats,
            );
            if longer.remaining.len() < best.remaining.len() {
                best = longer;
            }
            // An error that was there before this fix will be there after the next one too.
            let is_old = |error: &Diagnosis| plan.remaining.iter().any(|old| old.causes == error.causes);
            *retreats += 1;
            if best.remaining.is_empty()
                || *retreats > MAX_RETREATS
                || (!best.steps.is_empty() && best.remaining.iter().all(is_old))
            {
                break;
            }
        }
        best
    }
}
