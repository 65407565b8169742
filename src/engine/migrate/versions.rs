//! The second half of a move: the versions with which the rewritten projects work best.

use super::sources::Move;
use crate::engine::session::Session;
use crate::engine::testing::{self, Tested};
use crate::error::Result;
use crate::findings::Rule;
use crate::migrate::{modules, partners};
use crate::resolve::{Outcome, Scenario};
use crate::rules::Analysis;
use crate::rules::api_break::Reach;
use crate::solve::fixes::plan::{self, Plan};
use crate::solve::search::proposal::{Form, Proposal};
use crate::solve::{OwnErrors, Task};
use crate::testing::{Search, Setup, Tester};

/// The moved projects, after a plan has mended what it can among their dependencies.
pub struct Mended {
    pub plan: Plan,
    pub parts: Vec<Analysis>,
}

/// What a move leaves to do. Less is better, and an earlier field weighs more than all later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LeftToDo {
    fatal_gaps: usize,
    errors_of_dependencies: usize,
    hand_edits: usize,
}

struct VersionSearch<'a> {
    session: &'a Session,
    /// The projects before the move.
    present: &'a [Analysis],
    moving: &'a Move,
    task: Task,
}

/// With `tests`, they are versions that pass those, if there are any.
pub fn find(
    session: &Session,
    present: &[Analysis],
    moving: &Move,
    tests: Option<Setup>,
) -> Result<(Mended, Option<Tested>)> {
    let task = Task { budget: session.settings.budget, own_errors: OwnErrors::Left };
    let mut search = VersionSearch { session, present, moving, task };
    let Some(setup) = tests else { return Ok((search.run()?, None)) };
    let mut tester = Tester::new(setup, present);
    let (mended, standing) = tester.settle(&mut search, &testing::default_limits(session))?;
    let tested = Tested::of_plan(tester, standing, &mended.parts);
    Ok((mended, Some(tested)))
}

impl Search for VersionSearch<'_> {
    type Found = Mended;

    /// Raises the partners of the new module too, if that leaves less to do.
    fn run(&mut self) -> Result<Mended> {
        let (store, moved) = (&self.session.store, self.moved()?);
        store.forget_misses(|_| true);
        let plain = self.mend(moved.clone());
        let partners = partners::floors(store, &plain.parts, self.moving.old.path, &self.moving.new);
        let Some(raised) = plan::raise(&moved, &partners, self.task) else { return Ok(plain) };
        let with_partners = self.mend(self.audit(outcomes(&raised.parts)));
        if with_partners.left_to_do() < plain.left_to_do() {
            return Ok(with_partners);
        }
        Ok(plain)
    }

    fn state(mended: &Mended) -> Option<&[Analysis]> {
        let mut diagnoses = mended.parts.iter().flat_map(|part| &part.diagnoses);
        let is_known_to_fail = diagnoses.any(|found| found.finding.rule == Rule::TestFailure);
        (testing::compiles(&mended.parts) && !is_known_to_fail).then_some(&mended.parts)
    }
}

impl VersionSearch<'_> {
    /// The projects with the new imports and the new modules, and nothing mended yet.
    fn moved(&self) -> Result<Vec<Analysis>> {
        let Move { old, new, importers, rows, sources } = self.moving;
        let mut asked = Vec::new();
        for (now, importers) in self.present.iter().zip(importers) {
            let steps = modules::steps(&now.outcome, importers, rows, old.path, new);
            let scenario = Scenario { steps, sources: sources.clone(), ..Scenario::default() };
            asked.push(Analysis::new(&now.analyzer, now.outcome.instead(&scenario)?, None));
        }
        Ok(self.audit(Proposal::default().resolve(&asked, Form::Get)?))
    }

    /// Judges each outcome against its project before the move.
    fn audit(&self, outcomes: Vec<Outcome>) -> Vec<Analysis> {
        let mut parts = Vec::new();
        for (now, changed) in self.present.iter().zip(outcomes) {
            let audited = Analysis::audit(&now.analyzer, &now.outcome, changed, Reach::Mismatched);
            parts.push(Analysis { named: self.moving.new.clone(), ..audited });
        }
        parts
    }

    fn mend(&self, moved: Vec<Analysis>) -> Mended {
        // The new imports may open an overlap.
        let plan = Plan::make(&moved, self.task, &[Rule::StartupConflict, Rule::AmbiguousPackage]);
        let parts = if plan.steps.is_empty() { moved } else { self.audit(outcomes(&plan.parts)) };
        Mended { plan, parts }
    }
}

impl Mended {
    fn left_to_do(&self) -> LeftToDo {
        let diagnoses = self.parts.iter().flat_map(|part| &part.diagnoses);
        let own = diagnoses.clone().filter(|found| found.finding.is_in_own_code());
        LeftToDo {
            fatal_gaps: diagnoses.filter(|found| found.is_fatal).count(),
            errors_of_dependencies: self.plan.errors_left(),
            hand_edits: own.map(|found| found.finding.compile_errors.len()).sum(),
        }
    }
}

fn outcomes(parts: &[Analysis]) -> Vec<Outcome> {
    parts.iter().map(|part| part.outcome.clone()).collect()
}
