//! The loop around a command's search: test what it finds, learn from each failure, search again.

mod blame;
mod review;

use std::sync::Arc;

use crate::error::Result;
use crate::findings::{FailedTests, Test, TestRuns};
use crate::formats::{Map, Module, Name, Set, Version};
use crate::io::Miss;
use crate::rules::Analysis;
use crate::rules::test_failure::{KnownFailures, TestFailure};
use crate::solve::Goal;
use crate::testing::Setup;
use crate::testing::Stop;
use crate::testing::bench::{Bench, Ground};
use crate::testing::judge::{Judge, all_pass};
use crate::testing::state::State;

/// The highest version that each of some modules may have.
pub type Ceilings = Map<Name, Version>;

/// How a search's answer has fared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It has passed the whole run, but for the tests that no module is blamed for.
    Passed,
    /// The search has no state that compiles and avoids the known failures.
    NoState,
    OutOfRuns,
}

/// A failure with its culprits.
pub struct Traced {
    pub failure: Arc<TestFailure>,
    /// The projects of the plan in which it was seen.
    pub seen_in: Vec<Analysis>,
    /// The nearest release of each culprit with which the tests have passed.
    pub passing: Vec<Module>,
    /// The modules that a culprit has brought along. The fault may be theirs.
    companions: Vec<Name>,
    /// The later releases that have been tried, and do not help.
    pub in_vain: Vec<Module>,
    /// Its tests have failed again without its triggers, so the plan may never have had this failure.
    is_in_doubt: bool,
}

/// A failure that no version is behind, or none that could be shown.
pub struct Unblamed {
    pub failed: FailedTests,
    /// The modules that could not be put back, since nothing compiles then.
    pub not_put_back: Vec<Name>,
    /// False if their package did not get as far as running them without the change.
    pub ran_before: bool,
}

/// A failure that counts, and for whose culprits the budget was not enough.
pub struct Untraced {
    pub failed: FailedTests,
    pub suspects: Vec<Name>,
    fallbacks: Vec<Ceilings>,
}

/// The whole run of a state.
#[derive(Clone, Copy)]
pub struct Passed {
    pub tests: usize,
    pub packages: usize,
    /// False if the state can affect no test.
    pub has_run: bool,
}

pub struct Tester {
    judge: Judge,
    /// The projects without the change, unless that is another revision.
    on_disk: Option<State>,
    known: Arc<KnownFailures>,
    /// The runs that are kept for the fallbacks.
    reserved: usize,
    pub traced: Vec<Traced>,
    pub unblamed: Vec<Unblamed>,
    pub untraced: Option<Untraced>,
    pub is_out_of_runs: bool,
    /// The look-ups that have failed, behind which there may be other culprits or a raise.
    pub misses: Vec<Miss>,
    /// The failing tests that the last culprit does not explain.
    pub unexplained: Vec<Test>,
    /// The versions of the last state that has passed the whole run.
    last_passed: Option<Ceilings>,
}

/// A command's search. It heeds the known failures.
pub trait Search {
    type Found;

    fn run(&mut self) -> Result<Self::Found>;

    /// The projects to test. `None` if they do not compile, or have a known failure.
    fn state(found: &Self::Found) -> Option<&[Analysis]>;
}

impl Tester {
    /// `changed` are the projects after the user's own change, or without one as they are.
    pub fn new(setup: Setup, changed: &[Analysis]) -> Self {
        let mut on_disk = None;
        if setup.revision.is_none() {
            let parts =
                changed.iter().map(|part| Analysis::new(&part.analyzer, part.earliest().clone(), None));
            on_disk = Some(State::of(&parts.collect::<Vec<_>>()));
        }
        Self {
            on_disk,
            known: changed.first().map(|part| part.analyzer.test_failures.clone()).unwrap_or_default(),
            judge: Judge::new(Bench::new(setup, changed)),
            reserved: 0,
            traced: Vec::new(),
            unblamed: Vec::new(),
            untraced: None,
            is_out_of_runs: false,
            misses: Vec::new(),
            unexplained: Vec::new(),
            last_passed: None,
        }
    }

    /// Keeps two runs for the [`Self::fallbacks`].
    pub fn with_fallbacks(self) -> Self {
        Self { reserved: 2, ..self }
    }

    /// Once the runs are spent: limits within which the tests are likely to pass, the widest first.
    pub fn fallbacks(&self) -> Vec<Ceilings> {
        let likely = self.untraced.iter().flat_map(|untraced| untraced.fallbacks.clone());
        likely.chain(self.last_passed.clone()).collect()
    }

    /// Searches until the answer passes the tests, or there is none. No release beyond `limits` is run.
    pub fn settle<S: Search>(&mut self, search: &mut S, limits: &Goal) -> Result<(S::Found, Standing)> {
        loop {
            let found = search.run()?;
            let state = S::state(&found).map(State::of);
            let judged = match &state {
                Some(state) => self.passes_or_teaches(state, limits),
                None => Ok(true),
            };
            match self.within_budget(judged)? {
                Some(true) => {}
                Some(false) => continue,
                None => return Ok((found, Standing::OutOfRuns)),
            }
            let reviewed = review::run(self, search, limits);
            if self.within_budget(reviewed)? != Some(true) {
                return Ok((found, if state.is_some() { Standing::Passed } else { Standing::NoState }));
            }
        }
    }

    /// `None` if the runs are spent.
    fn within_budget<T>(&mut self, result: Result<T, Stop>) -> Result<Option<T>> {
        self.judge.reserved = 0;
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Stop::Failed(error)) => Err(error),
            Err(Stop::OutOfRuns) => {
                self.is_out_of_runs = true;
                Ok(None)
            }
        }
    }

    /// False once the state has shown a failure that the next search can avoid.
    fn passes_or_teaches(&mut self, state: &State, limits: &Goal) -> Result<bool, Stop> {
        loop {
            let first_run = self.judge.runs() + 1;
            self.judge.reserved = 0;
            let tests = self.judge.failures(state, &std::mem::take(&mut self.unexplained))?;
            if tests.is_empty() {
                self.last_passed = Some(state.lines.ceilings());
                return Ok(true);
            }
            for traced in &mut self.traced {
                traced.is_in_doubt |= traced.failure.failed.tests.iter().any(|test| tests.contains(test));
            }
            self.judge.reserved = self.reserved;
            let store = state.parts[0].outcome.project.store.clone();
            let (is_traced, misses) = store.with_own_misses(|| self.trace(state, &tests, limits, first_run));
            self.misses.extend(misses.into_iter().filter(|miss| !miss.failure.is_certain()));
            if is_traced? {
                return Ok(false);
            }
        }
    }

    fn publish(&self) {
        self.known.set(self.traced.iter().map(|traced| traced.failure.clone()).collect());
    }

    /// Whether a state passes the whole run. Nothing is traced. `None` if the runs are spent.
    pub fn passes(&mut self, parts: &[Analysis]) -> Result<Option<bool>> {
        let failures = self.judge.failures(&State::of(parts), &[]);
        Ok(self.within_budget(failures)?.map(|failures| failures.is_empty()))
    }

    /// The same for some tests alone.
    pub fn passes_these(&mut self, parts: &[Analysis], tests: &[Test]) -> Result<Option<bool>> {
        self.judge.purpose = "a fix".to_owned();
        let answers = self.judge.ask(Ground::State(&State::of(parts)), tests);
        let answers = self.within_budget(answers)?;
        Ok(answers.as_ref().map(all_pass))
    }

    /// What has passed in the whole run of a state.
    pub fn passed(&mut self, parts: &[Analysis]) -> Passed {
        let Some(tests) = self.judge.passed(&State::of(parts)) else {
            return Passed { tests: 0, packages: 0, has_run: false };
        };
        let packages: Set<Option<Name>> = tests.iter().map(|test| test.package()).collect();
        Passed { tests: tests.len(), packages: packages.len(), has_run: true }
    }

    /// For a command that cannot be failed by what did not run before its change either.
    pub fn excuse_what_did_not_run_before(&mut self) {
        for unblamed in self.unblamed.extract_if(.., |unblamed| !unblamed.ran_before) {
            self.judge.failed_before.extend(unblamed.failed.tests);
        }
    }

    pub fn runs(&self) -> TestRuns {
        let Judge { failed_before, newly_crashing, flaky, .. } = &self.judge;
        TestRuns {
            runs: self.judge.runs(),
            failed_before: failed_before.union(newly_crashing).copied().collect(),
            flaky: Vec::from_iter(flaky.clone()),
        }
    }
}
