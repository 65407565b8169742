//! What `--test` has found.

use std::fmt;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::Change;
use crate::formats::modfile::Source;
use crate::formats::{GoVersion, Module, Name};

/// Something that passes or fails in a run of the tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Test {
    /// The user's own command.
    Command(Name),
    /// That the tests of a package compile, and pass vet.
    Build(Name),
    /// All that the tests of a package do outside any test function, as in `init` or `TestMain`.
    Package(Name),
    /// A test function, or with slashes in its name a subtest.
    Function { package: Name, name: Name },
}

/// The part that a module, or the `go` line, has in a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trigger {
    /// It is at this release or a later one.
    From(Module),
    /// It is at this release or an earlier one.
    UpTo(Module),
    /// It has this `replace`, or none.
    Replace(Name, Option<Source>),
    /// The line is this high, or higher.
    GoLine(GoVersion),
}

/// What `--test` has run.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct TestRuns {
    /// How often the tests, or some of them, were run.
    pub runs: usize,
    /// The tests that fail without the change too, each as its package, a space and its name. They do not count.
    #[schemars(with = "Vec<String>")]
    pub failed_before: Vec<Test>,
    /// The tests that have both passed and failed with the same versions. They do not count.
    #[schemars(with = "Vec<String>")]
    pub flaky: Vec<Test>,
}

/// Tests that fail for one cause.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FailedTests {
    /// Each as its package, a space and its name.
    #[schemars(with = "Vec<String>")]
    pub tests: Vec<Test>,
    /// The end of what the first of them printed.
    pub output: String,
    /// The argument list that runs the first of them in the analysed folder, once the change is made.
    pub command: Vec<String>,
}

/// What `explain` makes of failing tests.
pub struct Suspects {
    /// A revision that has other modules, if one was found.
    pub base: Option<String>,
    /// The modules below the folder have been looked at too.
    pub is_recursive: bool,
    pub packages: Vec<SuspectsOfPackage>,
}

pub struct SuspectsOfPackage {
    pub package: Name,
    pub tests: Vec<String>,
    pub is_own: bool,
    /// Those of the modules that its tests import. `direct` says that the project's code there does.
    pub changes: Vec<Change>,
}

impl Test {
    pub fn package(self) -> Option<Name> {
        match self {
            Self::Command(_) => None,
            Self::Build(package) | Self::Package(package) | Self::Function { package, .. } => Some(package),
        }
    }

    /// The test that a subtest is part of.
    pub fn parent(self) -> Option<Self> {
        let Self::Function { package, name } = self else { return None };
        let (parent, _) = name.as_str().rsplit_once('/')?;
        Some(Self::Function { package, name: parent.into() })
    }

    /// Whether it is the other test, or a subtest of that at any depth.
    pub fn is_within(self, other: Self) -> bool {
        self == other || self.parent().is_some_and(|parent| parent.is_within(other))
    }
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(command) => f.write_str(command),
            Self::Build(package) => write!(f, "{package} [build failed]"),
            Self::Package(package) => f.write_str(package),
            Self::Function { package, name } => write!(f, "{package} {name}"),
        }
    }
}

impl Serialize for Test {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Trigger {
    /// `None` for the `go` line.
    pub fn path(self) -> Option<Name> {
        match self {
            Self::From(module) | Self::UpTo(module) => Some(module.path),
            Self::Replace(path, _) => Some(path),
            Self::GoLine(_) => None,
        }
    }
}
