//! The second half of a move: the versions with which the rewritten projects work best.

use super::sources::Move;
use crate::engine::session::Session;
use crate::engine::testing::{self, Tested};
use crate::error::Result;
use crate::findings::{Confidence, Rule};
use crate::io::SourceEdits;
use crate::migrate::{modules, partners};
use crate::resolve::scenario::repairs::Wanted;
use crate::resolve::{Outcome, Scenario};
use crate::rules::Analysis;
use crate::rules::api_break::Reach;
use crate::solve::fixes::plan::{self, Plan};
use crate::solve::search::proposal::{Form, Proposal};
use crate::solve::{Evaluator, OwnErrors, Task, repairs};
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

pub struct VersionSearch<'a> {
    pub session: &'a Session,
    /// The projects before the move.
    pub present: &'a [Analysis],
    /// The one that the user has asked for comes first.
    pub moves: &'a [Move],
    pub sources: SourceEdits,
}

impl Search for VersionSearch<'_> {
    type Found = Mended;

    /// Raises the partners of the new module too, if that leaves less to do.
    fn run(&mut self) -> Result<Mended> {
        let (store, moved) = (&self.session.store, self.moved()?);
        store.forget_misses(|_| true);
        let plain = self.mend(moved.clone());
        let partners = partners::floors(store, &plain.parts, self.moves[0].old.path, &self.moves[0].new);
        let Some(raised) = plan::raise(&moved, &partners, self.task()) else { return Ok(plain) };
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
    /// Versions that pass the tests, if there are any.
    pub fn with_tests(&mut self, setup: Setup) -> Result<(Mended, Tested)> {
        let mut tester = Tester::new(setup, self.present);
        let (mended, standing) = tester.settle(self, &testing::default_limits(self.session))?;
        let tested = Tested::of_plan(tester, standing, &mended.parts);
        Ok((mended, tested))
    }

    fn task(&self) -> Task {
        Task { budget: self.session.settings.budget, own_errors: OwnErrors::Left }
    }

    /// The projects with the new imports and the new modules, and nothing mended yet.
    fn moved(&self) -> Result<Vec<Analysis>> {
        let mut asked = Vec::new();
        for (position, now) in self.present.iter().enumerate() {
            let mut steps = Vec::new();
            for Move { old, new, importers, rows, .. } in self.moves {
                steps.extend(modules::steps(&now.outcome, &importers[position], rows, old.path, new));
                if self.session.settings.repair.is_some() {
                    modules::add_unimported(&mut steps, &importers[position], rows, new);
                }
            }
            let scenario = Scenario { steps, sources: self.sources.clone(), ..Scenario::default() };
            asked.push(Analysis::new(&now.analyzer, now.outcome.instead(&scenario)?, None));
        }
        Ok(self.audit(Proposal::default().resolve(&asked, Form::Get)?))
    }

    /// Judges each outcome against its project before the move.
    fn audit(&self, outcomes: Vec<Outcome>) -> Vec<Analysis> {
        let mut parts = Vec::new();
        for (now, changed) in self.present.iter().zip(outcomes) {
            let audited = Analysis::audit(&now.analyzer, &now.outcome, changed, Reach::Mismatched);
            parts.push(Analysis {
                named: self.moves.iter().flat_map(|moving| moving.new.clone()).collect(),
                ..audited
            });
        }
        parts
    }

    /// The repairs need dependencies that load, and may import further ones.
    fn mend(&self, moved: Vec<Analysis>) -> Mended {
        let mended = self.mend_dependencies(moved);
        let Some(least) = self.session.settings.repair else { return mended };
        let mut again = self.mend_dependencies(self.repaired(&mended.parts, least));
        again.plan.steps.splice(0..0, mended.plan.steps);
        again
    }

    /// The moved projects with all the repairs that can be made.
    pub fn repaired(&self, moved: &[Analysis], least: Confidence) -> Vec<Analysis> {
        let starts =
            repairs::starts_at(self.present, &Vec::from_iter(self.moves.iter().map(Move::for_repairs)));
        let wanted = Wanted::partial(least);
        let Some(trial) = repairs::trial(&Evaluator::new(moved, []), &starts, &wanted) else {
            return moved.to_vec();
        };
        let repaired = self.audit(outcomes(&trial.parts));
        if self.session.settings.repair.is_none() {
            return repaired;
        }
        match repairs::without_deprecated(&repaired, &starts, &wanted) {
            Some(trial) => self.audit(outcomes(&trial.parts)),
            None => repaired,
        }
    }

    fn mend_dependencies(&self, moved: Vec<Analysis>) -> Mended {
        // The new imports may open an overlap.
        let plan = Plan::make(&moved, self.task(), &[Rule::StartupConflict, Rule::AmbiguousPackage]);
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
