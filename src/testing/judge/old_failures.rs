//! The tests that fail without the change too. They do not count, and must not hide a failure that does.

use std::collections::BTreeSet;

use super::{Judge, failing, failure_of, is_function};
use crate::error::Error;
use crate::findings::Test;
use crate::formats::Name;
use crate::formats::text::count;
use crate::testing::Stop;
use crate::testing::bench::Ground;
use crate::testing::bench::results::Answer;
use crate::testing::state::State;

impl Judge {
    /// Of tests that fail in a state, leaves those that do not without the change.
    pub(super) fn drop_failing_before(&mut self, state: &State, tests: &mut Vec<Test>) -> Result<(), Stop> {
        self.purpose = format!("{} without the change", count(tests.len(), "failed test"));
        let old = failing(&self.ask(Ground::Before, tests)?);
        if let Some(&command @ Test::Command(line)) = old.first() {
            let output = failure_of(&self.before, command).map_or("", |failure| &failure.output);
            let problem = format!("`{line}` fails without the change too:\n{output}");
            let help =
                "it runs in a copy of the repository, and has to pass there before any module can be blamed";
            return Err(Error::advised(problem.trim_end(), help).into());
        }
        let (crashing, old): (Vec<Test>, Vec<Test>) =
            old.into_iter().partition(|test| self.has_begun_to_crash(state, *test));
        for test in crashing {
            self.newly_crashing.insert(test);
            self.before.insert(test, Answer::Passes);
        }
        let unsteady = self.passing_in_company_before(&old)?;
        self.failed_before.extend(old.into_iter().filter(|test| !unsteady.contains(test)));
        self.unsteady_before.extend(unsteady);
        tests.retain(|test| !self.failed_before.contains(test));
        Ok(())
    }

    /// The panic of a goroutine is put down to whichever test is running, and that may be one which always fails.
    fn has_begun_to_crash(&mut self, state: &State, test: Test) -> bool {
        let crashes_now =
            failure_of(&self.record(state).answers, test).is_some_and(|now| now.ends_its_package);
        crashes_now && failure_of(&self.before, test).is_some_and(|before| !before.ends_its_package)
    }

    /// A test that fails by itself may only need those before it, or have had a bad day. From here on it runs
    /// with its package, as it does for the user.
    fn passing_in_company_before(&mut self, failed: &[Test]) -> Result<Vec<Test>, Stop> {
        let alone: Vec<Test> = failed.iter().copied().filter(|test| self.runs_alone(*test)).collect();
        self.in_company.extend(&alone);
        self.before.retain(|test, _| !alone.contains(test));
        self.purpose = format!("{} without the change, in whole packages", count(alone.len(), "failed test"));
        let mut answers = self.ask(Ground::Before, &alone)?;
        answers.retain(|_, answer| matches!(answer, Answer::Passes));
        Ok(answers.into_keys().collect())
    }

    /// Those of the tests that were only running when an old crash or hang ended their package. They get their
    /// turn in the rest of the whole run.
    pub(super) fn forget_bystanders(&mut self, state: &State, tests: &[Test]) -> Vec<Test> {
        let failed_before = self.failed_before.clone();
        let record = self.record(state);
        let is_cut_off =
            |test: Test| failure_of(&record.answers, test).is_some_and(|failure| failure.ends_its_package);
        let mut bystanders = Vec::new();
        for &test in tests.iter().filter(|test| is_cut_off(**test)) {
            if failed_before.iter().any(|old| old.package() == test.package() && is_cut_off(*old)) {
                bystanders.push(test);
            }
        }
        // The old crash must not be taken for the cause of a later one.
        let packages: Vec<Option<Name>> = bystanders.iter().map(|test| test.package()).collect();
        record.answers.retain(|test, _| {
            let is_old = failed_before.contains(test) && packages.contains(&test.package());
            !is_old && !bystanders.contains(test)
        });
        self.crashing.retain(|test| !bystanders.contains(test));
        bystanders
    }

    /// A test fails with its subtest, and `TestMain` with any test, whatever else they have to say. So those run
    /// once without the old failures. Tells whether that has shown a failure.
    pub(super) fn look_behind_old_failures(&mut self, state: &State) -> Result<bool, Stop> {
        let mut old = failing(&self.record(state).answers);
        old.retain(|test| is_function(*test) && self.failed_before.contains(test));
        let (mut hidden, mut packages) = (Vec::new(), BTreeSet::new());
        for test in old.into_iter().filter(|test| !self.crashing.contains(test)) {
            hidden.extend(std::iter::successors(test.parent(), |parent| parent.parent()));
            packages.extend(test.package());
        }
        packages.retain(|package| self.bench.has_test_main(*package));
        hidden.extend(packages.into_iter().map(Test::Package));
        hidden.retain(|test| !self.is_excused(*test) && !self.record(state).answers.contains_key(test));
        hidden.sort();
        hidden.dedup();
        self.purpose = "what the old failures may hide".to_owned();
        Ok(!failing(&self.ask(Ground::State(state), &hidden)?).is_empty())
    }

    /// What has to be skipped for a test to speak for itself.
    pub(super) fn old_failures_within(&self, test: Test) -> Vec<Name> {
        let mut names = Vec::new();
        for &old in self.failed_before.iter().filter(|old| **old != test) {
            if let Test::Function { package, name } = old
                && (old.is_within(test) || test == Test::Package(package))
            {
                names.push(name);
            }
        }
        names
    }
}
