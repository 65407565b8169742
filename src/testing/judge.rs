//! Which failures count, with as few runs as that takes.
//!
//! A failure counts if the test does not fail without the change, and if it repeats. The judge remembers what
//! each state has shown, and runs only what is still to be known.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::Stop;
use super::bench::{Bench, Ground, Job, Jobs};
use super::results::{Answer, Failure, Results};
use super::state::State;
use crate::error::Error;
use crate::findings::{FailedTests, Test};
use crate::formats::text::count;
use crate::formats::{Name, Set};
use crate::io::progress;

/// How many runs in a row may reach the time limit with nothing to show. Each leaves more in go's build cache.
const MAX_STALLS: usize = 3;
/// How often a flaky command or package has to fail in a row. Unlike one test, it cannot be done without.
const TRIES_WHEN_FLAKY: usize = 4;

/// How often a failed test is repeated within one run.
const REPEATS: usize = 5;
/// After a run that has taken longer, a failure is repeated no more often than it has to be.
pub const QUICK_RUN: Duration = Duration::from_secs(60);

pub type Answers = BTreeMap<Test, Answer>;

pub struct Judge {
    pub bench: Bench,
    pub runs: usize,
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
            runs: 0,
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
            before: Answers::new(),
            records: Vec::new(),
            started: Instant::now(),
        }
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
        let confirmed = self.confirmed.clone();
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

    fn those_that_count(&mut self, state: &State, mut failing: Vec<Test>) -> Result<Vec<Test>, Stop> {
        failing.retain(|test| !self.is_excused(*test));
        let mut new: Vec<Test> =
            failing.iter().copied().filter(|test| !self.confirmed.contains(test)).collect();
        self.drop_failing_before(&mut new)?;
        self.purpose = format!("does the failure of {} repeat?", count(new.len(), "test"));
        let mut unrepeated = self.not_repeating(state, &new)?;

        let mut functions: Vec<Test> = unrepeated.extract_if(.., |test| is_function(*test)).collect();
        self.in_company.extend(&functions);
        unrepeated.extend(self.not_failing_again(state, &functions)?);
        functions.retain(|test| !unrepeated.contains(test));
        self.before.retain(|test, _| !functions.contains(test));
        self.drop_failing_before(&mut functions)?;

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

    fn drop_failing_before(&mut self, tests: &mut Vec<Test>) -> Result<(), Stop> {
        self.purpose = format!("{} without the change", count(tests.len(), "failed test"));
        for (test, answer) in self.ask(Ground::Before, tests)? {
            let Answer::Fails(failure) = answer else { continue };
            if let Test::Command(line) = test {
                let problem = format!("`{line}` fails without the change too:\n{}", failure.output);
                let help = "it runs in a copy of the repository, and has to pass there before any module can be blamed";
                return Err(Error::advised(problem.trim_end(), help).into());
            }
            self.failed_before.insert(test);
        }
        tests.retain(|test| !self.failed_before.contains(test));
        Ok(())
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

    fn runs_alone(&self, test: Test) -> bool {
        is_function(test) && !self.in_company.contains(&test)
    }

    /// Runs the tests once more, whatever is known of them.
    pub fn ask_again(&mut self, state: &State, tests: &[Test]) -> Result<Answers, Stop> {
        let answers = self.run_until_answered(Ground::State(state), tests, 1)?;
        self.record(state).answers.extend(answers.clone());
        Ok(answers)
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

    /// Runs those of the tests of which nothing is known there.
    pub fn ask(&mut self, ground: Ground, tests: &[Test]) -> Result<Answers, Stop> {
        let mut open = tests.to_vec();
        open.retain(|test| !self.answers(ground).contains_key(test));
        if let Ground::Before = ground {
            for new in
                open.extract_if(.., |test| test.package().is_some_and(|package| !self.bench.had(package)))
            {
                self.before.insert(new, Answer::Passes);
            }
        }
        let answers = self.run_until_answered(ground, &open, 1)?;
        let known = self.answers(ground);
        known.extend(answers);
        Ok(tests.iter().filter_map(|test| Some((*test, known.get(test)?.clone()))).collect())
    }

    /// A crash of one test, or the time limit, can leave others without an answer.
    fn run_until_answered(&mut self, ground: Ground, tests: &[Test], times: usize) -> Result<Answers, Stop> {
        let (mut answers, mut open) = (Answers::new(), tests.to_vec());
        let (mut stalls, mut tries) = (0, 0);
        while !open.is_empty() {
            let results = self.run(ground, &self.jobs_for(&open, times))?;
            tries += 1;
            let is_known = |test: Test| tests.contains(&test) || self.is_excused(test);
            let mut has_progress = false;
            for &test in &open {
                let Some(answer) = results.answer(test, &is_known) else { continue };
                has_progress = true;
                let is_in_doubt = matches!(answer, Answer::Fails(_)) && self.flaky.contains(&test);
                if !is_in_doubt || tries >= TRIES_WHEN_FLAKY {
                    answers.insert(test, answer);
                }
            }
            open.retain(|test| !answers.contains_key(test));
            if !has_progress && !results.failed.is_empty() {
                // Another test ends the package before these.
                answers.extend(open.drain(..).map(|test| (test, Answer::Blocked)));
            }
            stalls = if has_progress { 0 } else { stalls + 1 };
            if stalls == MAX_STALLS {
                return Err(self.too_slow().into());
            }
        }
        Ok(answers)
    }

    fn jobs_for(&self, tests: &[Test], times: usize) -> Jobs {
        let mut jobs = Jobs::new();
        for &test in tests {
            let package = test.package().unwrap_or_default();
            let nothing =
                Job { only: Some(BTreeSet::new()), count: Some(times), ..self.whole_package(package) };
            let job = jobs.entry(package).or_insert(nothing);
            match test {
                Test::Build(_) => job.is_vetted = true,
                Test::Function { name, .. } if self.runs_alone(test) => {
                    // A subtest may need those before it.
                    let function = name.split('/').next().unwrap_or_default();
                    job.only.iter_mut().for_each(|only| _ = only.insert(function.into()));
                }
                Test::Function { .. } | Test::Package(_) | Test::Command(_) => {
                    (job.only, job.count) = (None, Some(1))
                }
            }
        }
        jobs
    }

    /// A test that does not count must not hide those after it.
    fn whole_package(&self, package: Name) -> Job {
        let mut skipped = Vec::new();
        for &test in self.crashing.iter().filter(|test| self.is_excused(**test)) {
            if let Test::Function { package: own, name } = test
                && own == package
            {
                skipped.push(name);
            }
        }
        skipped.sort();
        Job { skipped, count: Some(1), ..Job::default() }
    }

    fn run(&mut self, ground: Ground, jobs: &Jobs) -> Result<Results, Stop> {
        if self.runs + self.reserved >= self.bench.setup.budget {
            return Err(Stop::OutOfRuns);
        }
        self.runs += 1;
        let line =
            format!("test run {}, at {}: {}", self.runs, minutes(self.started.elapsed()), self.purpose);
        progress::announce(&line);
        let started = Instant::now();
        let results = progress::during(format!("test run {}", self.runs), || self.bench.run(ground, jobs))?;
        self.last_run_took = started.elapsed();
        tracing::debug!(failed = ?Vec::from_iter(results.failed.keys()), refusal = ?results.refusal, "tested");
        let crashing = results.failed.iter().filter(|(_, failure)| failure.ends_its_package);
        self.crashing.extend(crashing.map(|(test, _)| *test));
        Ok(results)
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

    fn too_slow(&self) -> Error {
        let seconds = self.bench.setup.timeout.as_secs();
        Error::advised(
            format!("the tests do not get to an end within {seconds} s"),
            "--timeout raises the limit",
        )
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

fn minutes(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}
