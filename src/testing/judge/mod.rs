//! Which failures count, with as few runs as that takes.
//!
//! A failure counts if the test does not fail without the change, and if it repeats. The judge remembers what
//! each state has shown, and runs only what is still to be known.

mod counting;
mod old_failures;
mod runs;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use crate::error::Error;
use crate::findings::{FailedTests, Test};
use crate::formats::text::count;
use crate::formats::{Name, Set};
use crate::testing::Stop;
use crate::testing::bench::results::{Answer, Failure};
use crate::testing::bench::{Bench, Ground, Job, Jobs};
use crate::testing::state::State;

/// How many runs in a row may reach the time limit with nothing to show. Each leaves more in go's build cache.
const MAX_STALLS: usize = 3;

/// After a run that has taken longer, a failure is repeated no more often than it has to be.
pub const QUICK_RUN: Duration = Duration::from_secs(60);

pub type Answers = BTreeMap<Test, Answer>;

pub struct Judge {
    pub bench: Bench,
    /// The runs of the budget that may not be used just now.
    pub reserved: usize,
    /// What the next runs are for, in a few words.
    pub purpose: String,
    pub last_run_took: Duration,
    pub failed_before: BTreeSet<Test>,
    pub flaky: BTreeSet<Test>,
    /// The tests that fail for no module's sake. They have been reported, and are not looked at again.
    pub set_aside: BTreeSet<Test>,
    /// The tests that have failed many times in a row.
    pub steady: Set<Test>,
    /// The tests whose failure has counted in some state.
    confirmed: BTreeSet<Test>,
    /// The tests that fail only together with the others of their package.
    in_company: Set<Test>,
    /// The tests that have kept the rest of their package from running.
    crashing: Set<Test>,
    /// The tests that have failed without the change by themselves, and then passed there with their package.
    unsteady_before: Set<Test>,
    /// The tests that fail without the change, but crash or hang only with it. Nothing else counts for them.
    pub newly_crashing: BTreeSet<Test>,
    before: Answers,
    records: Vec<Record>,
    started: Instant,
}

/// What is known of one state.
struct Record {
    state: State,
    answers: Answers,
    /// The packages that its whole run still lacks. `None` before that has begun.
    to_run: Option<BTreeSet<Name>>,
    /// The test functions that have passed in that run.
    passed: Set<Test>,
}

impl Judge {
    pub fn new(bench: Bench) -> Self {
        Self {
            bench,
            reserved: 0,
            purpose: String::new(),
            last_run_took: Duration::ZERO,
            failed_before: BTreeSet::new(),
            flaky: BTreeSet::new(),
            set_aside: BTreeSet::new(),
            steady: Set::default(),
            confirmed: BTreeSet::new(),
            in_company: Set::default(),
            crashing: Set::default(),
            unsteady_before: Set::default(),
            newly_crashing: BTreeSet::new(),
            before: Answers::new(),
            records: Vec::new(),
            started: Instant::now(),
        }
    }

    pub fn runs(&self) -> usize {
        self.bench.runs
    }

    /// Whether a failure of the test is passed over.
    pub fn is_excused(&self, test: Test) -> bool {
        let is_flaky = self.flaky.contains(&test) && matches!(test, Test::Function { .. });
        is_flaky || self.failed_before.contains(&test) || self.set_aside.contains(&test)
    }

    /// Some failures that count in a state. There are none only if it has passed the whole run. The `likely`
    /// tests are run first, by themselves.
    pub fn failures(&mut self, state: &State, likely: &[Test]) -> Result<Vec<Test>, Stop> {
        let likely: Vec<Test> = likely.iter().copied().filter(|test| !self.is_excused(*test)).collect();
        self.purpose = format!("the {} that failed last", count(likely.len(), "test"));
        self.ask(Ground::State(state), &likely)?;
        let mut stalls = 0;
        loop {
            let failing = failing(&self.record(state).answers);
            let counting = self.those_that_count(state, failing)?;
            if !counting.is_empty() {
                return Ok(counting);
            }
            let packages = match self.record(state).to_run.clone() {
                Some(packages) => packages,
                None => self.bench.affected(state)?,
            };
            if packages.is_empty() {
                if self.look_behind_old_failures(state)? {
                    continue;
                }
                self.check_that_any_ran(state)?;
                return Ok(Vec::new());
            }
            let has_progress = self.run_whole(state, &packages)?;
            stalls = if has_progress { 0 } else { stalls + 1 };
            if stalls == MAX_STALLS {
                return Err(self.too_slow().into());
            }
        }
    }

    /// Tells whether the run has shown anything new.
    fn run_whole(&mut self, state: &State, packages: &BTreeSet<Name>) -> Result<bool, Stop> {
        let running_go = self.bench.running_go(state);
        let mut jobs = Jobs::new();
        for &package in packages {
            let count = running_go.contains(&package).then_some(1);
            jobs.insert(package, Job { is_vetted: true, count, ..self.whole_package(package) });
        }
        self.purpose = match packages.first() {
            Some(only) if only.is_empty() => "the whole change".to_owned(),
            _ => format!("the whole change, in {}", count(packages.len(), "package")),
        };
        let results = self.run(Ground::State(state), &jobs)?;
        if let Some(why) = results.refusal {
            return Err(Error::Refused(format!("the tests cannot be run:\n{why}")).into());
        }
        let has_progress = results.unfinished.len() < packages.len()
            || results.failed.keys().any(|test| !self.is_excused(*test));
        let mut confirmed = self.confirmed.clone();
        confirmed.retain(|test| self.old_failures_within(*test).is_empty());
        let record = self.record(state);
        for test in
            confirmed.into_iter().filter(|test| packages.contains(&test.package().unwrap_or_default()))
        {
            record.answers.extend(results.answer(test, &|_| true).map(|answer| (test, answer)));
        }
        record
            .answers
            .extend(results.failed.into_iter().map(|(test, failure)| (test, Answer::Fails(failure))));
        record.passed.extend(results.passed);
        record.to_run = Some(results.unfinished);
        Ok(has_progress)
    }

    /// Where every package fails as a whole, with the change and without, nothing has been shown.
    fn check_that_any_ran(&mut self, state: &State) -> Result<(), Error> {
        let failed_before = self.failed_before.clone();
        let Record { answers, passed, .. } = self.record(state);
        let failing = failing(answers);
        let is_stuck = |test: &Test| !is_function(*test) && failed_before.contains(test);
        let Some(first) = failing.first().filter(|_| passed.is_empty() && failing.iter().all(is_stuck))
        else {
            return Ok(());
        };
        let output = failure_of(answers, *first).map_or("", |failure| &failure.output);
        Err(Error::Refused(format!("the tests cannot be run, with the change or without it:\n{output}")))
    }

    fn record(&mut self, state: &State) -> &mut Record {
        let position = self.records.iter().position(|record| record.state.is_like(state));
        let position = position.unwrap_or_else(|| {
            let (answers, passed) = Default::default();
            self.records.push(Record { state: state.clone(), answers, to_run: None, passed });
            self.records.len() - 1
        });
        &mut self.records[position]
    }

    fn answers(&mut self, ground: Ground) -> &mut Answers {
        match ground {
            Ground::Before => &mut self.before,
            Ground::State(state) => &mut self.record(state).answers,
        }
    }

    /// The states in which all these tests have passed.
    pub fn states_that_pass(&self, tests: &[Test]) -> impl Iterator<Item = &State> {
        let passes = |record: &&Record| {
            tests.iter().all(|test| matches!(record.answers.get(test), Some(Answer::Passes)))
        };
        self.records.iter().filter(passes).map(|record| &record.state)
    }

    /// The test functions that have passed in the whole run of a state, without subtests. `None` if it has had none.
    pub fn passed(&mut self, state: &State) -> Option<Vec<Test>> {
        let record = self.record(state);
        record.to_run.as_ref()?;
        Some(record.passed.iter().copied().filter(|test| test.parent().is_none()).collect())
    }

    /// What a report says of tests that have failed in this state. There is at least one.
    pub fn describe(&mut self, state: &State, tests: &[Test]) -> FailedTests {
        let first = tests[0];
        let output = failure_of(&self.record(state).answers, first).map(|failure| failure.output.clone());
        let shown = match first.package() {
            Some(package) if self.in_company.contains(&first) => Test::Package(package),
            _ => first,
        };
        FailedTests {
            tests: tests.to_vec(),
            output: output.unwrap_or_default(),
            command: self.bench.command_for(shown),
        }
    }
}

pub fn failing(answers: &Answers) -> Vec<Test> {
    answers.iter().filter(|(_, answer)| matches!(answer, Answer::Fails(_))).map(|(test, _)| *test).collect()
}

pub fn all_pass(answers: &Answers) -> bool {
    answers.values().all(|answer| matches!(answer, Answer::Passes))
}

fn failure_of(answers: &Answers, test: Test) -> Option<&Failure> {
    match answers.get(&test)? {
        Answer::Fails(failure) => Some(failure),
        Answer::Passes | Answer::Blocked => None,
    }
}

fn is_function(test: Test) -> bool {
    matches!(test, Test::Function { .. })
}
