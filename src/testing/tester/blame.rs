//! From tests that fail in a plan to a known failure, or to the reason why no module is blamed.

use super::{Tester, Traced, Unblamed, Untraced};
use crate::error::Result;
use crate::findings::{FailedTests, Test};
use crate::formats::{Name, Set};
use crate::resolve::Outcome;
use crate::rules::test_failure::{TestFailure, has_trigger};
use crate::solve::{Evaluator, Goal};
use crate::testing::Stop;
use crate::testing::bench::Ground;
use crate::testing::bench::results::Answer;
use crate::testing::judge::{all_pass, failing};
use crate::testing::state::blend::Blender;
use crate::testing::state::{State, paths};
use crate::testing::trace::raise;
use crate::testing::trace::suspects::Odds;
use crate::testing::trace::triggers;
use crate::testing::trace::{Sought, Tracer};
use std::path::PathBuf;
use std::sync::Arc;

impl Tester {
    /// Tells whether a culprit was found. Otherwise some of the tests do not count any more.
    pub(super) fn trace(
        &mut self,
        state: &State,
        tests: &[Test],
        limits: &Goal,
        first_run: usize,
    ) -> Result<bool, Stop> {
        let evaluator = Evaluator::new(&state.parts, []);
        let blender = Blender::new(&evaluator);
        let failed = self.judge.describe(state, tests);
        self.untraced =
            Some(Untraced { failed: failed.clone(), suspects: Vec::new(), fallbacks: Vec::new() });
        let Some(start) = self.passing_start(&blender, state, tests)? else {
            self.untraced = None;
            return Ok(false);
        };
        let mut tracer = Tracer {
            odds: Odds::new(&start, state, &failed, self.judge.states_that_pass(tests)),
            judge: &mut self.judge,
            blender: &blender,
            limits,
            sought: Sought::Failure,
            tests: tests.to_vec(),
            without: start.clone(),
            with: state.clone(),
        };
        let trace = tracer.trace().and_then(|trace| tracer.check_for_flakes(first_run).map(|()| trace));
        let Tracer { tests: own_tests, without, with, .. } = tracer;
        self.untraced = Some(Untraced::between(failed, &without, &with));
        let trace = trace?;
        self.untraced = None;
        if own_tests.is_empty() {
            return Ok(false);
        }
        let mut failure = TestFailure {
            failed: self.judge.describe(&with, &own_tests),
            triggers: trace.triggers,
            menders: Vec::new(),
            projects: Set::default(),
            planned: state.lines.ceilings(),
        };
        failure.projects = projects_with(&failure, &start, state);
        if failure.projects.is_empty() {
            self.set_aside(state, &own_tests, paths(without.lines.moves(&with.lines)))?;
            return Ok(false);
        }
        self.unexplained = tests.iter().copied().filter(|test| !own_tests.contains(test)).collect();
        let traced = Traced {
            failure: Arc::new(failure),
            seen_in: state.parts.to_vec(),
            passing: trace.neighbours,
            companions: trace.companions,
            in_vain: Vec::new(),
            is_in_doubt: false,
        };
        self.add_with_raise(traced, state, limits)?;
        Ok(true)
    }

    /// The state with all versions put back, if the tests pass there. Those that do not are set aside.
    fn passing_start(
        &mut self,
        blender: &Blender,
        state: &State,
        tests: &[Test],
    ) -> Result<Option<State>, Stop> {
        if let Some(on_disk) = self.on_disk.clone()
            && self.ran_before(tests)?
        {
            return Ok(Some(on_disk));
        }
        let before = self.judge.bench.before.clone();
        let Some(start) = blender.blend(&before, &[], &state.lines) else {
            self.set_aside(state, tests, paths(before.moves(&state.lines)))?;
            return Ok(None);
        };
        self.judge.purpose = "all versions put back".to_owned();
        let mut not_put_back = before.moves(&start.lines);
        let is_as_before = not_put_back.is_empty() && self.judge.bench.edited_files(&start).is_empty();
        if is_as_before && self.ran_before(tests)? {
            return Ok(Some(start));
        }
        let mut answers = self.judge.ask(Ground::State(&start), tests)?;
        answers.retain(|_, answer| !matches!(answer, Answer::Passes));
        if answers.is_empty() {
            return Ok(Some(start));
        }
        let own: Vec<Test> = answers.keys().copied().collect();
        if failing(&answers).is_empty() {
            not_put_back = before.moves(&state.lines);
        }
        if self.on_disk.is_some() && not_put_back.is_empty() {
            // Only tidy was missing.
            self.judge.failed_before.extend(own);
        } else {
            self.set_aside(state, &own, paths(not_put_back))?;
        }
        Ok(None)
    }

    fn ran_before(&mut self, tests: &[Test]) -> Result<bool, Stop> {
        Ok(all_pass(&self.judge.ask(Ground::Before, tests)?))
    }

    fn set_aside(&mut self, state: &State, tests: &[Test], not_put_back: Vec<Name>) -> Result<(), Stop> {
        let (failed, ran_before) = (self.judge.describe(state, tests), self.ran_before(tests)?);
        self.unblamed.push(Unblamed { failed, not_put_back, ran_before });
        self.judge.set_aside.extend(tests);
        Ok(())
    }

    /// Makes a failure known, with the raise that mends it in this state. Tells whether there is one.
    pub(super) fn add_with_raise(
        &mut self,
        mut traced: Traced,
        state: &State,
        limits: &Goal,
    ) -> Result<bool, Stop> {
        let raise = raise::find(&mut self.judge, limits, state, &traced.failure, &traced.companions);
        if let Ok(raise) = &raise {
            let mended =
                TestFailure { menders: raise.menders.clone(), ..TestFailure::clone(&traced.failure) };
            if state.parts.iter().any(|part| mended.is_in(&part.outcome)) {
                traced.failure = Arc::new(mended);
                traced.in_vain.clone_from(&raise.in_vain);
            }
        }
        let has_raise = !traced.failure.menders.is_empty();
        self.traced.push(traced);
        self.publish();
        match raise {
            // The search can still go on with a hold.
            Err(Stop::OutOfRuns) => self.is_out_of_runs = true,
            Err(failed) => return Err(failed),
            Ok(_) => {}
        }
        Ok(has_raise)
    }
}

/// The projects that run one of the tests, and that have the triggers in `state` and not at the `start`.
fn projects_with(failure: &TestFailure, start: &State, state: &State) -> Set<PathBuf> {
    let has_triggers =
        |outcome: &Outcome| failure.triggers.iter().all(|trigger| has_trigger(outcome, *trigger));
    let mut projects = Set::default();
    for (old, new) in start.parts.iter().zip(state.parts.iter()) {
        let is_new =
            !has_triggers(&old.outcome) || old.outcome.scenario.sources != new.outcome.scenario.sources;
        if is_new && has_triggers(&new.outcome) && triggers::has_any(&new.outcome, &failure.failed.tests) {
            projects.insert(new.outcome.project.home().to_owned());
        }
    }
    if failure.triggers.is_empty() { Set::default() } else { projects }
}

impl Untraced {
    fn between(failed: FailedTests, passing: &State, failing: &State) -> Self {
        let suspects = paths(passing.lines.moves(&failing.lines));
        let all = passing.lines.ceilings();
        let mut of_suspects = all.clone();
        of_suspects.retain(|path, _| suspects.contains(path));
        Self { failed, suspects, fallbacks: vec![of_suspects, all] }
    }
}
