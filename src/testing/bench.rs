//! Runs the tests, or some of them, on one state.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::Instant;

use super::copy::TestCopy;
use super::results::{Clock, Failure, Results, with_time_limit};
use super::state::{Lines, State, Suspect};
use super::{Setup, TestCommand, reach};
use crate::error::{Error, Result};
use crate::findings::Test;
use crate::formats::constraint::Platform;
use crate::formats::target::Target;
use crate::formats::test_log::{End, TestLog};
use crate::formats::{Name, Set};
use crate::io::Lack;
use crate::io::go::test_run::{Exit, Place};
use crate::io::web::credentials::redact;
use crate::resolve::scenario::commands;
use crate::resolve::{Loaded, Outcome, Project, View};
use crate::rules::Analysis;

/// Windows has a limit of 32,767 characters for a command.
const PACKAGES_AT_ONCE: usize = if cfg!(windows) { 200 } else { 1000 };

pub struct Bench {
    pub setup: Setup,
    /// The projects with the whole change.
    changed: Vec<Analysis>,
    /// Their lines without it.
    pub before: Lines,
    /// It is made for the first run.
    copy: Option<TestCopy>,
}

/// Where the tests run.
#[derive(Clone, Copy)]
pub enum Ground<'a> {
    /// The repository without the change, as it is on the disk or was at the revision.
    Before,
    State(&'a State),
}

/// What a run covers of one package.
#[derive(Clone, Default)]
pub struct Job {
    /// Where only some test functions are to run, those.
    pub only: Option<BTreeSet<Name>>,
    pub skipped: Vec<Name>,
    pub is_vetted: bool,
    /// How often each test runs. Without a number, go may answer from its cache.
    pub count: Option<usize>,
}

/// By package. A command of the user's has one job, under the empty name.
pub type Jobs = BTreeMap<Name, Job>;

impl Bench {
    pub fn new(setup: Setup, changed: &[Analysis]) -> Self {
        Self { setup, changed: changed.to_vec(), before: Lines::before(changed), copy: None }
    }

    /// The packages whose tests may fare otherwise in this state than without the change.
    pub fn affected(&self, state: &State) -> Result<BTreeSet<Name>> {
        let differences = self.before.differences(&state.lines);
        let edited = self.edited_files(state);
        if differences.is_empty() && edited.is_empty() {
            return Ok(BTreeSet::new());
        }
        if self.setup.command != TestCommand::GoTest {
            return Ok(BTreeSet::from([Name::default()]));
        }
        let views: Vec<&View> = state.parts.iter().map(|part| part.outcome.view()).collect();
        let folders: Set<PathBuf> = views.iter().flat_map(|view| local_folders(view)).collect();
        let is_in_a_package = |file: &PathBuf| {
            file.extension().is_some_and(|kind| kind == "go")
                && file.parent().is_some_and(|folder| folders.contains(folder))
        };
        // Any test may read testdata, a script or a template.
        let affects_all = differences.contains(&Suspect::GoLine) || !edited.iter().all(is_in_a_package);
        let edited_folders: Set<&Path> = edited.iter().filter_map(|file| file.parent()).collect();
        let mut affected = BTreeSet::new();
        for view in views {
            let is_changed = |loaded: &Loaded| {
                loaded.module().is_some_and(|module| differences.contains(&Suspect::Module(module.path)))
                    || reach::folder_of(view, loaded)
                        .is_some_and(|folder| edited_folders.contains(folder.as_path()))
                    || reach::may_look_at_modules(view, loaded)
            };
            let reached = reach::reaching(view, &is_changed);
            for loaded in reach::testable(view, &self.platform(&view.scope().project)?) {
                if affects_all || reached.contains(&loaded.path) {
                    affected.insert(loaded.path);
                }
            }
        }
        Ok(affected)
    }

    /// The files that differ from those without the change, apart from the lines that a state has.
    pub fn edited_files(&self, state: &State) -> Vec<PathBuf> {
        let sources = state.parts.iter().take(1).flat_map(|part| part.outcome.scenario.sources.files());
        let mut edited: Vec<PathBuf> = sources.map(|file| file.path.clone()).collect();
        let Some(revision) = &self.setup.revision else { return edited };
        edited.extend(revision.0.iter().map(|(path, _)| path.clone()));
        for part in &self.changed {
            let settings = |outcome: &Outcome| -> Vec<String> {
                let files = outcome.project.documents().map(|document| &document.file);
                files.flat_map(|file| &file.settings).map(|line| line.value.clone()).collect()
            };
            // A `godebug` line is among the settings.
            if part.before.as_ref().is_some_and(|before| settings(before) == settings(&part.outcome)) {
                for document in part.outcome.project.documents() {
                    edited.retain(|file| *file != document.path && *file != document.sums_path());
                }
            }
        }
        edited
    }

    fn platform(&self, project: &Project) -> Result<Platform> {
        let Some(go) = &project.go else { return Err(Error::Refused("--test needs the go command".into())) };
        go.platform(&self.target())
    }

    fn target(&self) -> Target {
        Target::default().with_tags(&self.setup.tags)
    }

    /// The packages for whose tests go's cache cannot be trusted.
    pub fn running_go(&self, state: &State) -> Set<Name> {
        state.parts.iter().flat_map(|part| reach::reaching(part.outcome.view(), &reach::may_run_go)).collect()
    }

    /// Whether the project had the package before the change.
    pub fn had(&self, package: Name) -> bool {
        if self.setup.revision.is_none() {
            return true;
        }
        self.changed
            .iter()
            .filter_map(|part| part.before.as_ref())
            .any(|before| before.project.owns(&package))
    }

    pub fn run(&mut self, ground: Ground, jobs: &Jobs) -> Result<Results> {
        let mut copy = match self.copy.take() {
            Some(copy) => copy,
            None => TestCopy::of(&self.setup, &self.changed)?,
        };
        let results = self.run_in(&mut copy, ground, jobs);
        self.copy = Some(copy);
        results
    }

    fn run_in(&self, copy: &mut TestCopy, ground: Ground, jobs: &Jobs) -> Result<Results> {
        match ground {
            Ground::Before => copy.go_back_to(self.setup.revision.as_ref())?,
            Ground::State(state) => {
                if let Err(why) = copy.write(state, &self.setup.successors)? {
                    return Ok(Results { refusal: Some(why), ..Results::default() });
                }
            }
        }
        let place = Place {
            mirror: &copy.mirror,
            folder: &self.setup.folder,
            is_outside_workspace: false,
            offline: self.setup.offline,
        };
        let mut results = match &self.setup.command {
            TestCommand::Shell(line) => self.run_command(place, line)?,
            TestCommand::GoTest => self.run_go(place, jobs)?,
        };
        for failure in results.failed.values_mut() {
            failure.output = self.cleaned(&failure.output, copy);
        }
        results.refusal = results.refusal.map(|why| self.cleaned(&why, copy));
        Ok(results)
    }

    fn run_command(&self, place: Place, line: &str) -> Result<Results> {
        let limit = self.setup.timeout;
        let output = match place.shell(line, limit)? {
            (Exit::Success, _) => return Ok(Results::default()),
            (Exit::Failure, output) => output,
            (Exit::TimedOut, output) => with_time_limit(output, Clock { elapsed: limit, limit }),
        };
        let failure = Failure::once(&output);
        Ok(Results { failed: BTreeMap::from([(Test::Command(line.into()), failure)]), ..Results::default() })
    }

    /// All its go commands share one time limit.
    fn run_go(&self, place: Place, jobs: &Jobs) -> Result<Results> {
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
        if let Some(count) = job.count {
            flags.push(format!("-count={count}"));
        }
        flags
    }

    /// Output names files as the rest of a report does, and has no credentials.
    fn cleaned(&self, output: &str, copy: &TestCopy) -> String {
        let mut folders = vec![copy.mirror.place_of(&self.setup.folder)];
        let go = self.changed.first().and_then(|part| part.outcome.project.go.as_ref());
        folders.extend(go.map(|go| go.settings.module_cache.clone()));
        let mut output = output.to_owned();
        for folder in folders {
            output = output.replace(&format!("{}{MAIN_SEPARATOR}", folder.display()), "");
        }
        redact(&output.replace(&*copy.mirror.top().to_string_lossy(), ""))
    }

    /// What the user can run in the analysed folder to see a test fail.
    pub fn command_for(&self, test: Test) -> Vec<String> {
        let Some(package) = test.package() else { return vec!["sh".into(), "-c".into(), test.to_string()] };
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

fn local_folders(view: &View) -> impl Iterator<Item = PathBuf> {
    view.packages.list.iter().filter_map(|loaded| reach::folder_of(view, loaded))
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
fn pattern(names: impl IntoIterator<Item = Name>) -> String {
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
        if r"\.+*?()|[]{}^$".contains(c) {
            quoted.push('\\');
        }
        quoted.push(c);
    }
    quoted
}
