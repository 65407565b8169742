//! Whether a failure counts: the test must not fail without the change, and it has to fail again.

use super::{Judge, QUICK_RUN, failing, is_function};
use crate::findings::Test;
use crate::formats::text::count;
use crate::testing::Stop;
use crate::testing::bench::Ground;
use crate::testing::bench::results::Answer;
use crate::testing::state::State;

/// How often a failed test is repeated within one run.
const REPEATS: usize = 5;

impl Judge {
    pub(super) fn those_that_count(
        &mut self,
        state: &State,
        mut failing: Vec<Test>,
    ) -> Result<Vec<Test>, Stop> {
        failing.retain(|test| !self.is_excused(*test));
        let mut new: Vec<Test> =
            failing.iter().copied().filter(|test| !self.confirmed.contains(test)).collect();
        self.drop_failing_before(state, &mut new)?;
        let bystanders = self.forget_bystanders(state, &new);
        new.retain(|test| !bystanders.contains(test));
        failing.retain(|test| !bystanders.contains(test));
        self.purpose = format!("does the failure of {} repeat?", count(new.len(), "test"));
        let mut unrepeated = self.not_repeating(state, &new)?;

        let mut functions: Vec<Test> = unrepeated.extract_if(.., |test| is_function(*test)).collect();
        self.in_company.extend(&functions);
        unrepeated.extend(self.not_failing_again(state, &functions)?);
        functions.retain(|test| !unrepeated.contains(test));
        self.before.retain(|test, _| !functions.contains(test));
        self.drop_failing_before(state, &mut functions)?;

        for &test in &unrepeated {
            self.note_flaky(test);
            // The repeat of a package has not been looked at for other failures.
            if let Test::Package(package) | Test::Build(package) = test {
                self.record(state).to_run.get_or_insert_default().insert(package);
            }
        }
        failing.retain(|test| !self.is_excused(*test) && !unrepeated.contains(test));
        self.confirmed.extend(&failing);
        Ok(failing)
    }

    /// The tests that pass when they run again by themselves. Quick ones run several times in one go, which shows
    /// most flaky tests at no cost. But some tests can only run once in a process, so a pass there is only a doubt.
    fn not_repeating(&mut self, state: &State, tests: &[Test]) -> Result<Vec<Test>, Stop> {
        let times = if self.last_run_took < QUICK_RUN { REPEATS } else { 1 };
        let answers = self.run_until_answered(Ground::State(state), tests, times)?;
        let (mut passing, mut doubtful) = (Vec::new(), Vec::new());
        for (&test, answer) in &answers {
            match answer {
                Answer::Fails(failure) if failure.times >= REPEATS => _ = self.steady.insert(test),
                Answer::Fails(_) if self.unsteady_before.contains(&test) => doubtful.push(test),
                Answer::Fails(failure) if times > 1 && self.runs_alone(test) && !failure.ends_its_package => {
                    doubtful.push(test);
                }
                Answer::Fails(_) => {}
                Answer::Passes | Answer::Blocked => passing.push(test),
            }
        }
        self.record(state).answers.extend(answers);
        for _ in 0..REPEATS {
            for flaky in self.not_failing_again(state, &doubtful)? {
                self.note_flaky(flaky);
                doubtful.retain(|test| *test != flaky);
            }
        }
        Ok(passing)
    }

    fn not_failing_again(&mut self, state: &State, tests: &[Test]) -> Result<Vec<Test>, Stop> {
        let failing = failing(&self.ask_again(state, tests)?);
        Ok(tests.iter().copied().filter(|test| !failing.contains(test)).collect())
    }

    /// For a test that has passed and failed in one state. Its other failures then prove nothing.
    pub fn note_flaky(&mut self, test: Test) {
        self.flaky.insert(test);
        self.confirmed.remove(&test);
        if is_function(test) {
            return;
        }
        for record in &mut self.records {
            if let Some(Answer::Fails(_)) = record.answers.get(&test) {
                record.answers.remove(&test);
                record.to_run = None;
            }
        }
    }
}
