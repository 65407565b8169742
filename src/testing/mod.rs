//! `--test`: the project's tests as a second judge of the search.
//!
//! Start at [`Tester::settle`]. It runs the tests on what a command's search has found, traces each failure to
//! its triggers, and has the rule `test-failure` keep the next search away from those.
//!
//! A `state` is the repository with some versions. The `bench` runs tests on one, in a copy, and the `judge` knows
//! which failures count. `trace` halves a change until the culprits are left. `reach` follows the imports of tests.

mod bench;
mod judge;
mod reach;
mod state;
mod tester;
mod trace;

use std::path::PathBuf;
use std::time::Duration;

pub use bench::copy::{OldFile, Revision};
pub use reach::modules_imported_by;
pub use state::searched::without_triggers;
pub use tester::{Ceilings, Passed, Search, Standing, Tester, Traced, Unblamed, Untraced};

use crate::error::Error;
use crate::formats::Name;

/// The value of `--test`.
#[derive(Clone, PartialEq, Eq)]
pub enum TestCommand {
    GoTest,
    Shell(String),
}

/// How the tests are run.
pub struct Setup {
    pub command: TestCommand,
    /// The analysed folder.
    pub folder: PathBuf,
    pub repository_root: PathBuf,
    /// Where the change is on the disk already: the revision from before it.
    pub revision: Option<Revision>,
    /// Modules with those that take their places, for vendor/.
    pub successors: Vec<(Name, Name)>,
    pub tags: Vec<String>,
    pub offline: bool,
    /// For one run.
    pub timeout: Duration,
    /// How many runs there may be.
    pub budget: usize,
    /// How many releases of a culprit are tried between the one that fails and the newest, if that fails too.
    pub releases_between: usize,
}

/// Why the work with the tests ends early.
enum Stop {
    OutOfRuns,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
