//! What one run of the tests has shown.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::findings::Test;
use crate::formats::test_log::{End, PackageLog, Tail, TestState};
use crate::formats::{Name, Set};

#[derive(Default)]
pub struct Results {
    /// Of a test whose subtests fail, only those.
    pub failed: BTreeMap<Test, Failure>,
    pub passed: Set<Test>,
    pub skipped: Set<Test>,
    /// The packages in which some tests have not had their turn, after a crash or at the time limit.
    pub unfinished: BTreeSet<Name>,
    /// Why go has run no test at all.
    pub refusal: Option<String>,
}

#[derive(Clone)]
pub struct Failure {
    pub output: String,
    /// It has crashed or hung, so the later tests of its package run only without it.
    pub ends_its_package: bool,
    /// How often go has said that it failed, in a run with `-count`.
    pub times: usize,
}

impl Failure {
    pub fn once(output: &Tail) -> Self {
        Self { output: output.text(), ends_its_package: false, times: 1 }
    }
}

/// What a run says of one test.
#[derive(Clone)]
pub enum Answer {
    Passes,
    Fails(Failure),
    /// Its package does not get as far as running it.
    Blocked,
}

/// How a run of go has ended.
#[derive(Clone, Copy)]
pub struct Clock {
    pub elapsed: Duration,
    pub limit: Duration,
}

impl Results {
    /// `log` is absent for a package that go has not come to.
    pub fn add(&mut self, package: Name, log: Option<&PackageLog>, clock: Clock) {
        let Some(log) = log else {
            self.unfinished.insert(package);
            return;
        };
        for (name, test) in &log.tests {
            match test.state {
                TestState::Passed => _ = self.passed.insert(function(package, name)),
                TestState::Skipped => _ = self.skipped.insert(function(package, name)),
                TestState::Running | TestState::Paused | TestState::Failed => {}
            }
        }
        match log.end {
            Some(End::Passed) => {}
            Some(End::NotBuilt) => self.add_failure(Test::Build(package), &log.output, log),
            Some(End::Failed) => self.add_failures(package, log),
            None => self.add_hang(package, log, clock),
        }
    }

    fn add_failures(&mut self, package: Name, log: &PackageLog) {
        let mut failed = innermost(log, &[TestState::Failed]);
        // A test that exits, or whose goroutine panics, is never said to have failed.
        let is_explained =
            log.tests.values().any(|test| test.state == TestState::Failed && test.output.has_crash());
        if !log.has_run_all && !is_explained {
            failed = innermost(log, &[TestState::Failed, TestState::Running]);
        }
        if failed.is_empty() {
            return self.add_failure(Test::Package(package), &log.output, log);
        }
        for name in failed {
            self.add_failure(function(package, name), &output_of(log, name), log);
        }
        if !log.has_run_all {
            self.unfinished.insert(package);
        }
    }

    /// A package that was still getting on when the time ran out is only slow, or has had to wait for others.
    fn add_hang(&mut self, package: Name, log: &PackageLog, clock: Clock) {
        for name in innermost(log, &[TestState::Failed]) {
            self.add_failure(function(package, name), &output_of(log, name), log);
        }
        if clock.elapsed.saturating_sub(log.last_progress) < clock.limit / 2 {
            self.unfinished.insert(package);
            return;
        }
        let running = innermost(log, &[TestState::Running]);
        if running.is_empty() {
            return self.add_failure(
                Test::Package(package),
                &with_time_limit(log.output.clone(), clock),
                log,
            );
        }
        for name in running {
            self.add_failure(function(package, name), &with_time_limit(output_of(log, name), clock), log);
        }
        self.unfinished.insert(package);
    }

    fn add_failure(&mut self, test: Test, output: &Tail, log: &PackageLog) {
        let mut failure = Failure::once(output);
        if let Test::Function { name, .. } = test {
            failure.times = log.tests.get(name.as_str()).map_or(0, |test| test.failures);
            failure.ends_its_package = !log.has_run_all && (output.has_crash() || failure.times == 0);
        }
        self.failed.insert(test, failure);
    }

    /// `None` if the test has not had its turn. `is_known` tells the failures that are not news.
    pub fn answer(&self, test: Test, is_known: &dyn Fn(Test) -> bool) -> Option<Answer> {
        if let Some((_, failure)) = self.failed.iter().find(|(failed, _)| failed.is_within(test)) {
            return Some(Answer::Fails(failure.clone()));
        }
        if self.passed.contains(&test) || self.skipped.contains(&test) {
            return Some(Answer::Passes);
        }
        let Some(package) = test.package() else {
            return Some(if self.refusal.is_some() { Answer::Blocked } else { Answer::Passes });
        };
        let has_not_started =
            matches!(test, Test::Function { .. }) && self.has_failed(Test::Package(package));
        if self.refusal.is_some() || self.has_failed(Test::Build(package)) || has_not_started {
            return Some(Answer::Blocked);
        }
        // The name of a subtest may differ from run to run, or its parent may have failed before it.
        if let Some(parent) = test.parent()
            && let Some((_, failure)) =
                self.failed.iter().find(|(failed, _)| is_beside(**failed, parent) && !is_known(**failed))
        {
            return Some(Answer::Fails(failure.clone()));
        }
        let has_crashed = self.failed.iter().any(|(failed, _)| failed.package() == Some(package));
        let is_open =
            self.unfinished.contains(&package) && (matches!(test, Test::Function { .. }) || !has_crashed);
        if is_open { None } else { Some(Answer::Passes) }
    }

    fn has_failed(&self, test: Test) -> bool {
        self.failed.contains_key(&test)
    }
}

fn is_beside(failed: Test, parent: Test) -> bool {
    failed.is_within(parent) || parent.is_within(failed)
}

pub fn with_time_limit(mut output: Tail, clock: Clock) -> Tail {
    output.push(&format!("(still running after {} s, the limit that --timeout sets)", clock.limit.as_secs()));
    output
}

fn function(package: Name, name: &str) -> Test {
    Test::Function { package, name: name.into() }
}

/// The tests in one of these states that have no subtest in one.
fn innermost<'a>(log: &'a PackageLog, states: &[TestState]) -> Vec<&'a str> {
    let all = log.tests.iter().filter(|(_, test)| states.contains(&test.state));
    let mut names: Vec<&str> = all.map(|(name, _)| name.as_str()).collect();
    let parents: Set<&str> = names.iter().flat_map(|name| ancestors(name)).collect();
    names.retain(|name| !parents.contains(name));
    names
}

/// The outermost comes first.
fn ancestors(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(end, _)| &name[..end])
}

/// The testing package may put the crash of a subtest under one of its parents, or under none.
fn output_of(log: &PackageLog, name: &str) -> Tail {
    let of = |name: &str| log.tests.get(name).map(|test| &test.output);
    let mut output = of(name).cloned().unwrap_or_default();
    for around in ancestors(name).filter_map(of).chain([&log.output]) {
        if output.is_empty() || around.has_crash() {
            output.append(around);
        }
    }
    output
}
