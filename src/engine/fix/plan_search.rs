//! The search for the plan of `fix`, and what its end means for the report.

use super::{WELCOME, repairing};
use crate::engine::carry_out::{self, Mode};
use crate::engine::repairs;
use crate::engine::repository::Repository;
use crate::engine::session::Session;
use crate::engine::testing::{self, TestEnd, Tested};
use crate::error::Result;
use crate::findings::{Answer, Certainty, FixPlan, HandEdit, PlanEnd};
use crate::io::{Lack, Miss};
use crate::rules::{Analysis, test_failure};
use crate::solve::Task;
use crate::solve::fixes::plan::Plan;
use crate::testing::{Search, Setup, Tester};

/// What the search for a plan has come to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// The plan leaves no error, and may be written.
    Mends,
    LeavesErrors,
    /// Its repairs leave this many edits of the project's own code to a person, and nothing else.
    LeavesEdits(usize),
    /// It compiles, and a test fails that no search can avoid.
    FailsTests,
    /// The runs of the tests were spent before it had passed them.
    Untested,
    /// A look-up failed, behind which there may be a better plan.
    MissedReleases,
    /// Too much of the project itself could not be read.
    Unread,
}

/// Looks for the plan for the projects, with the failures of tests that are known by then.
pub struct PlanSearch<'a> {
    pub session: &'a Session,
    pub repository: &'a Repository,
    pub parts: &'a [Analysis],
}

pub struct Planned {
    /// The projects before the plan.
    pub parts: Vec<Analysis>,
    pub plan: Plan,
    pub hand_edits: Vec<HandEdit>,
    pub misses: Vec<Miss>,
    pub standing: Standing,
}

impl Search for PlanSearch<'_> {
    type Found = Planned;

    fn run(&mut self) -> Result<Planned> {
        let Session { store, settings, .. } = self.session;
        let parts = test_failure::brought_up_to_date(self.parts);
        store.forget_misses(|_| true);
        let task = Task::new(settings.budget);
        let mut plan = Plan::make(&parts, task, WELCOME);
        let mut hand_edits = Vec::new();
        if let Some(least) = settings.repair {
            plan = repairing::best_plan(&parts, plan, task, least);
            hand_edits = repairs::hand_edits(&plan.parts, &plan.parts, &repairs::sources(&plan.parts));
        }
        let misses = store.misses();
        let standing = Standing::of(self.repository, &plan, &hand_edits, &misses);
        Ok(Planned { standing, parts, plan, hand_edits, misses })
    }

    fn state(planned: &Planned) -> Option<&[Analysis]> {
        (planned.standing == Standing::Mends).then_some(&planned.plan.parts)
    }
}

impl PlanSearch<'_> {
    /// The plan that passes the tests, if there is one.
    pub fn with_tests(&mut self, setup: Setup) -> Result<(Planned, Tested)> {
        let mut tester = Tester::new(setup, self.parts);
        let (mut planned, standing) = tester.settle(self, &testing::default_limits(self.session))?;
        let mut tested = Tested::of_plan(tester, standing, &planned.plan.parts);
        match tested.end {
            TestEnd::Passed(_) => {
                // Like any other error, one that the plan mends is shown.
                let mut mended = tested.tester.traced.iter().collect::<Vec<_>>();
                mended.retain(|traced| self.parts.iter().any(|part| traced.failure.is_in(&part.outcome)));
                tested.findings = mended.into_iter().map(testing::finding).collect();
            }
            TestEnd::NotRun => {}
            TestEnd::NotPassed if planned.standing == Standing::Mends => {
                planned.standing =
                    if tested.findings.is_empty() { Standing::Untested } else { Standing::FailsTests };
            }
            TestEnd::NotPassed => tested = testing::change::with_fixes(self.session, tested, self.parts)?,
        }
        Ok((planned, tested))
    }
}

impl Standing {
    fn of(repository: &Repository, plan: &Plan, hand_edits: &[HandEdit], misses: &[Miss]) -> Self {
        if repository.has_fatal_gap(&plan.parts) {
            Self::Unread
        } else if misses.iter().any(|miss| may_hide_a_better_plan(miss, plan)) {
            Self::MissedReleases
        } else if plan.errors_left() > 0 {
            Self::LeavesErrors
        } else if !hand_edits.is_empty() {
            Self::LeavesEdits(hand_edits.len())
        } else {
            Self::Mends
        }
    }

    pub fn certainty(self, plan: &Plan, mode: Mode) -> Certainty {
        match self {
            Self::Mends | Self::LeavesErrors | Self::LeavesEdits(_) | Self::FailsTests => Certainty::Sure,
            // Without `--write`, the errors that are left are an answer all the same.
            Self::MissedReleases if mode == Mode::Preview && plan.errors_left() > 0 => {
                Certainty::OpenQuestions
            }
            Self::MissedReleases | Self::Untested => Certainty::Unsure,
            // The survey has the fatal gap, and an error that was found beside it is still an answer.
            Self::Unread => Certainty::OpenQuestions,
        }
    }

    pub fn answer(self, mode: Mode) -> Answer {
        match mode {
            Mode::Preview => Answer::ByFindings,
            Mode::Write if self == Self::Mends => Answer::Reached,
            Mode::Write => Answer::FallsShort,
        }
    }

    pub fn end(self, plan: &Plan, carried_out: &FixPlan, mode: Mode) -> PlanEnd {
        match self {
            Self::MissedReleases | Self::Unread => PlanEnd::Unsure,
            Self::FailsTests => PlanEnd::TestsFail,
            Self::Untested => PlanEnd::Untested,
            Self::LeavesErrors => PlanEnd::ErrorsLeft(plan.errors_left()),
            Self::LeavesEdits(number) if carried_out.written.is_empty() => PlanEnd::EditsLeft(number),
            Self::LeavesEdits(_) => PlanEnd::Written(carried_out.written.clone()),
            Self::Mends => match carry_out::end_of(carried_out, mode) {
                PlanEnd::Written(files) => PlanEnd::Mended(files),
                other => other,
            },
        }
    }
}

/// Without downloads, a plan of plain `go get` from the module cache is still what the user asked for.
fn may_hide_a_better_plan(miss: &Miss, plan: &Plan) -> bool {
    let is_harmless = miss.failure.is_certain() || (miss.failure.lack == Lack::Offline && plan.is_plain());
    !is_harmless
}
