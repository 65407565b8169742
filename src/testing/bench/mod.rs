//! Runs the tests, or some of them, on one state.

mod affected;
pub mod copy;
mod go_test;
mod neighbours;
pub mod results;

use std::collections::{BTreeMap, BTreeSet};
use std::path::MAIN_SEPARATOR;

use crate::error::Result;
use crate::findings::Test;
use crate::formats::Name;
use crate::formats::target::Target;
use crate::io::go::test_run::{Exit, Place};
use crate::io::web::credentials::redact;
use crate::rules::Analysis;
use crate::testing::Setup;
use crate::testing::TestCommand;
use crate::testing::bench::copy::TestCopy;
use crate::testing::bench::results::{Clock, Failure, Results, with_time_limit};
use crate::testing::state::{Lines, State};

pub struct Bench {
    pub setup: Setup,
    /// The projects with the whole change.
    changed: Vec<Analysis>,
    /// Their lines without it.
    pub before: Lines,
    /// It is made for the first run.
    copy: Option<TestCopy>,
    pub runs: usize,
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
    /// Parallel tests take turns, so that a crash or a hang can be told from the tests beside it.
    pub takes_turns: bool,
    /// How often each test runs. Without a number, go may answer from its cache.
    pub count: Option<usize>,
}

/// By package. A command of the user's has one job, under the empty name.
pub type Jobs = BTreeMap<Name, Job>;

impl Bench {
    pub fn new(setup: Setup, changed: &[Analysis]) -> Self {
        Self { setup, changed: changed.to_vec(), before: Lines::before(changed), copy: None, runs: 0 }
    }

    fn target(&self) -> Target {
        Target::default().with_tags(&self.setup.tags)
    }

    pub fn run(&mut self, ground: Ground, jobs: &Jobs) -> Result<Results> {
        let mut copy = match self.copy.take() {
            Some(copy) => copy,
            None => TestCopy::of(&self.setup, &self.changed)?,
        };
        self.runs += 1;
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
        for part in &self.changed {
            copy.redirect_members(&part.outcome.project)?;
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
        let output = match place.shell(line, self.runs, limit)? {
            (Exit::Success, _) => return Ok(Results::default()),
            (Exit::Failure, output) => output,
            (Exit::TimedOut, output) => with_time_limit(output, Clock { elapsed: limit, limit }),
        };
        let failure = Failure::once(&output);
        Ok(Results { failed: BTreeMap::from([(Test::Command(line.into()), failure)]), ..Results::default() })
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
}
