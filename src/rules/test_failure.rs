//! `test-failure`: the project has versions with which a test has been seen to fail.
//!
//! The rule runs no test. `--test` traces each failure to its triggers and notes it here, and from then on
//! every search avoids it like any other error.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::{Analysis, Diagnosis, Problem, Subject};
use crate::findings::{FailedTests, Finding, Headline, Rule, Severity, Trigger};
use crate::formats::{GoVersion, Map, Module, Name, Set, Version, lock};
use crate::resolve::Outcome;

#[derive(Clone)]
pub struct TestFailure {
    pub failed: FailedTests,
    /// The tests fail where all of these are there.
    pub triggers: Vec<Trigger>,
    /// With all these releases, or later ones, they pass all the same.
    pub menders: Vec<Module>,
    /// The projects that it is about, by their folders.
    pub projects: Set<PathBuf>,
    /// The versions of the plan in which it was seen, which compiled.
    pub planned: Map<Name, Version>,
}

/// The failures of one run, which all its projects share.
#[derive(Default)]
pub struct KnownFailures(Mutex<Vec<Arc<TestFailure>>>);

impl KnownFailures {
    pub fn set(&self, failures: Vec<Arc<TestFailure>>) {
        *lock(&self.0) = failures;
    }

    fn all(&self) -> Vec<Arc<TestFailure>> {
        lock(&self.0).clone()
    }

    /// Whether a plan with this release, or a later one, has been given up for its tests.
    pub fn have_stopped(&self, release: Module) -> bool {
        lock(&self.0).iter().any(|failure| failure.planned.get(&release.path) >= Some(&release.version))
    }

    /// The failure that a `go` line of this height brings about by itself, if there is one.
    pub fn of_go_line(&self, go: GoVersion) -> Option<Diagnosis> {
        let is_reached = |failure: &&Arc<TestFailure>| {
            failure.menders.is_empty()
                && matches!(failure.triggers[..], [Trigger::GoLine(first)] if go >= first)
        };
        lock(&self.0).iter().find(is_reached).map(diagnose)
    }
}

impl TestFailure {
    pub fn is_in(&self, outcome: &Outcome) -> bool {
        let is_missing =
            |mender: &Module| version(outcome, mender.path).is_some_and(|now| now < mender.version);
        self.projects.contains(outcome.project.home())
            && self.triggers.iter().all(|trigger| has_trigger(outcome, *trigger))
            && (self.menders.is_empty() || self.menders.iter().any(is_missing))
    }

    pub fn headline(&self) -> Headline {
        Headline::TestsFail { tests: self.failed.tests.clone(), triggers: self.triggers.clone() }
    }
}

pub fn has_trigger(outcome: &Outcome, trigger: Trigger) -> bool {
    match trigger {
        Trigger::From(first) => version(outcome, first.path) >= Some(first.version),
        Trigger::UpTo(last) => version(outcome, last.path).is_some_and(|now| now <= last.version),
        Trigger::Replace(path, source) => outcome
            .graph()
            .selection(path)
            .is_some_and(|module| outcome.view().scope().replacement(module).map(|(_, new)| new) == source),
        Trigger::GoLine(first) => outcome.state.manifests.iter().any(|manifest| manifest.go >= Some(first)),
    }
}

fn version(outcome: &Outcome, path: Name) -> Option<Version> {
    Some(outcome.view().scope().in_effect(outcome.graph().selection(path)?).version)
}

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let known = subject.analyzer.test_failures.all();
    known.iter().filter(|failure| failure.is_in(subject.outcome)).map(diagnose).collect()
}

/// The same projects, with the failures that have become known since they were analysed.
pub fn brought_up_to_date(parts: &[Analysis]) -> Vec<Analysis> {
    let mut parts = parts.to_vec();
    for part in &mut parts {
        let found = check(part.subject());
        part.diagnoses.retain(|old| old.finding.rule != Rule::TestFailure);
        part.diagnoses.extend(found);
    }
    parts
}

fn diagnose(failure: &Arc<TestFailure>) -> Diagnosis {
    let finding = Finding {
        failure: Some(failure.failed.clone()),
        ..Finding::new(Rule::TestFailure, Severity::Error, failure.headline())
    };
    let cause = Name::from(&format!("{:?}", failure.triggers));
    Diagnosis::about(finding, [cause], Problem::Tests(failure.clone()))
}
