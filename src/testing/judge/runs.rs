//! The runs that answer a question about some tests. Each is counted and announced.

use super::{Answers, Judge, MAX_STALLS, is_function};
use crate::error::Error;
use crate::findings::Test;
use crate::formats::Name;
use crate::io::progress;
use crate::testing::Stop;
use crate::testing::bench::results::{Answer, Results};
use crate::testing::bench::{Ground, Job, Jobs};
use crate::testing::state::State;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// How often a flaky command or package has to fail in a row. Unlike one test, it cannot be done without.
const TRIES_WHEN_FLAKY: usize = 4;

impl Judge {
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

    /// Runs the tests once more, whatever is known of them.
    pub fn ask_again(&mut self, state: &State, tests: &[Test]) -> Result<Answers, Stop> {
        let answers = self.run_until_answered(Ground::State(state), tests, 1)?;
        self.record(state).answers.extend(answers.clone());
        Ok(answers)
    }

    /// A crash of one test, or the time limit, can leave others without an answer.
    pub(super) fn run_until_answered(
        &mut self,
        ground: Ground,
        tests: &[Test],
        times: usize,
    ) -> Result<Answers, Stop> {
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

    pub(super) fn runs_alone(&self, test: Test) -> bool {
        is_function(test) && !self.in_company.contains(&test)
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
                Test::Function { .. } => job.only = None,
                Test::Package(_) | Test::Command(_) => (job.only, job.count) = (None, Some(1)),
            }
            job.skipped.extend(self.old_failures_within(test));
            let crashes_too = |other: &Test| {
                *other != test && other.package() == test.package() && self.crashing.contains(other)
            };
            job.takes_turns |=
                self.runs_alone(test) && self.crashing.contains(&test) && tests.iter().any(crashes_too);
        }
        jobs
    }

    /// A test that does not count must not hide those after it.
    pub(super) fn whole_package(&self, package: Name) -> Job {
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

    pub(super) fn run(&mut self, ground: Ground, jobs: &Jobs) -> Result<Results, Stop> {
        let mut results = self.run_once(ground, jobs)?;
        while self.bench.copy_what_was_missed(&results) {
            results = self.run_once(ground, jobs)?;
        }
        for test in &self.newly_crashing {
            let fails_as_before = results.failed.get(test).is_some_and(|failure| !failure.ends_its_package);
            if fails_as_before {
                results.failed.remove(test);
                results.skipped.insert(*test);
            }
        }
        let crashing = results.failed.iter().filter(|(_, failure)| failure.ends_its_package);
        self.crashing.extend(crashing.map(|(test, _)| *test));
        Ok(results)
    }

    fn run_once(&mut self, ground: Ground, jobs: &Jobs) -> Result<Results, Stop> {
        let number = self.runs() + 1;
        if number + self.reserved > self.bench.setup.budget {
            return Err(Stop::OutOfRuns);
        }
        let line = format!("test run {number}, at {}: {}", minutes(self.started.elapsed()), self.purpose);
        progress::announce(&line);
        let started = Instant::now();
        let results = progress::during(format!("test run {number}"), || self.bench.run(ground, jobs))?;
        self.last_run_took = started.elapsed();
        tracing::debug!(failed = ?Vec::from_iter(results.failed.keys()), refusal = ?results.refusal, "tested");
        Ok(results)
    }

    pub(super) fn too_slow(&self) -> Error {
        let seconds = self.bench.setup.timeout.as_secs();
        Error::advised(
            format!("the tests do not get to an end within {seconds} s"),
            "--timeout raises the limit",
        )
    }
}

fn minutes(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}
