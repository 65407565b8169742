//! The `go test` commands of one run.

use super::{Bench, Job, Jobs};
use crate::error::{Error, Result};
use crate::findings::Test;
use crate::formats::Name;
use crate::formats::test_log::{End, TestLog};
use crate::io::Lack;
use crate::io::go::test_run::{Exit, Place, SHELL};
use crate::resolve::scenario::commands;
use crate::resolve::{Loaded, Outcome, Project};
use crate::testing::bench::results::{Clock, Results};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

/// Windows has a limit of 32,767 characters for a command.
const PACKAGES_AT_ONCE: usize = if cfg!(windows) { 200 } else { 1000 };

impl Bench {
    /// All its go commands share one time limit.
    pub(super) fn run_go(&self, place: Place, jobs: &Jobs) -> Result<Results> {
        let (started, limit) = (Instant::now(), self.setup.timeout);
        let mut results = Results::default();
        for part in &self.changed {
            let project = &part.outcome.project;
            let is_outside_workspace = project.work.is_none() && Project::work_file(project.home()).is_some();
            let place = Place { folder: project.home(), is_outside_workspace, ..place };
            for (flags, packages) in self.batches(&part.outcome, jobs) {
                let Some(left) = limit.checked_sub(started.elapsed()) else {
                    results.unfinished.extend(packages);
                    continue;
                };
                let arguments = [flags, packages.iter().map(Name::to_string).collect()].concat();
                let (exit, log, elapsed) = place.go_test(&arguments, left)?;
                check_downloads(project, &log)?;
                if exit == Exit::Failure && log.packages.is_empty() {
                    return Ok(Results { refusal: Some(log.other.text()), ..Results::default() });
                }
                for package in packages {
                    results.add(package, log.packages.get(&package), Clock { elapsed, limit });
                }
            }
        }
        Ok(results)
    }

    /// The packages of one project, in groups that have the same flags.
    fn batches(&self, outcome: &Outcome, jobs: &Jobs) -> Vec<(Vec<String>, Vec<Name>)> {
        // One pattern for all packages lets go run them side by side.
        let only: BTreeSet<Name> = jobs.values().flat_map(|job| job.only.iter().flatten().copied()).collect();
        let mut groups: BTreeMap<Vec<String>, Vec<Name>> = BTreeMap::new();
        for (&package, job) in jobs {
            if outcome.view().packages.get(package).is_some_and(Loaded::is_own) {
                groups.entry(self.flags(job, &only)).or_default().push(package);
            }
        }
        let mut batches = Vec::new();
        for (flags, packages) in groups {
            batches.extend(packages.chunks(PACKAGES_AT_ONCE).map(|some| (flags.clone(), some.to_vec())));
        }
        batches
    }

    fn flags(&self, job: &Job, only: &BTreeSet<Name>) -> Vec<String> {
        // go's own limit of ten minutes would come before that of --timeout.
        let mut flags =
            vec![format!("-timeout={}s", 2 * self.setup.timeout.as_secs()), "-failfast=false".into()];
        flags.extend(self.target().flags());
        if job.only.is_some() {
            flags.push(format!("-run={}", pattern(only.iter().copied())));
        }
        if !job.skipped.is_empty() {
            flags.push(format!("-skip={}", pattern(job.skipped.iter().copied())));
        }
        if !job.is_vetted {
            flags.push("-vet=off".into());
        }
        if job.takes_turns {
            flags.push("-parallel=1".into());
        }
        if let Some(count) = job.count {
            flags.push(format!("-count={count}"));
        }
        flags
    }

    /// What the user can run in the analysed folder to see a test fail.
    pub fn command_for(&self, test: Test) -> Vec<String> {
        let Some(package) = test.package() else {
            return SHELL.iter().map(|word| (*word).to_owned()).chain([test.to_string()]).collect();
        };
        let mut words = vec!["test".to_owned()];
        words.extend(self.target().flags());
        if let Test::Function { name, .. } = test {
            words.extend(["-run".to_owned(), pattern([name])]);
        }
        words.push(package.to_string());
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let mut outcomes = self.changed.iter().map(|part| &part.outcome);
        let owner =
            outcomes.find(|outcome| outcome.project.owns(&package)).unwrap_or(&self.changed[0].outcome);
        commands::go_in(&owner.project, None, &words)
    }
}

/// A download that fails says nothing about a state.
fn check_downloads(project: &Project, log: &TestLog) -> Result<()> {
    let Some(go) = &project.go else { return Ok(()) };
    let not_built = log.packages.values().filter(|package| package.end == Some(End::NotBuilt));
    for output in not_built.map(|package| &package.output).chain([&log.other]) {
        let failure = go.failure(&output.text());
        if failure.lack == Lack::Outage && failure.message.contains("://") {
            return Err(Error::Refused(format!(
                "go test could not download what it needs: {}",
                failure.message
            )));
        }
    }
    Ok(())
}

/// For `-run` and `-skip`: just these tests. Without any, it matches none.
pub(super) fn pattern(names: impl IntoIterator<Item = Name>) -> String {
    let mut alternatives = Vec::new();
    for name in names {
        let levels: Vec<String> = name.split('/').map(|level| format!("^{}$", quoted(level))).collect();
        alternatives.push(levels.join("/"));
    }
    if alternatives.is_empty() { "^$".to_owned() } else { alternatives.join("|") }
}

fn quoted(text: &str) -> String {
    let mut quoted = String::new();
    for c in text.chars() {
        // No spelling of a quote means the same to every shell.
        if matches!(c, '\'' | '"') {
            quoted.push_str(&format!("\\x{:x}", u32::from(c)));
            continue;
        }
        if r"\.+*?()|[]{}^$".contains(c) {
            quoted.push('\\');
        }
        quoted.push(c);
    }
    quoted
}
