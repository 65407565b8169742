//! What a search is after, and within which limits.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Obstacle;
use super::conflicts::guess::Trust;
use crate::findings::Finding;
use crate::formats::advisory::Advisory;
use crate::formats::{GoVersion, Map, Module, Name, Set, Version};
use crate::rules::{Cause, vulnerable_version};

/// A goal prefers the least change, except for its `wanted` versions.
#[derive(Clone, Default)]
pub struct Goal<'a> {
    /// Versions to have if possible. Each gives way towards the present one, as little as it has to.
    pub wanted: BTreeMap<Name, Version>,
    /// Versions that have to be reached.
    pub floors: BTreeMap<Name, Version>,
    /// If they are given, no module may rise above its own, and one that has none is not raised by choice.
    pub ceilings: Option<&'a Map<Name, Version>>,
    /// As many of these are met as can be met together.
    pub demands: &'a [Demand],
    /// No module may move to a version that one of these covers.
    pub cleared: Vec<&'a Advisory>,
    /// The findings that may stay, since the demands to end them are waived.
    pub excused: Set<Cause>,
    /// Modules that have to stay as they are.
    pub fixed: Set<Name>,
    /// Whether a module that is not wanted may be raised to mend something.
    pub raises: bool,
    pub lowering: Lowering,
    /// The modules that move by the version in the project's `replace`.
    pub pins: Set<Name>,
    /// If it is given, no `go` line may rise above it.
    pub go: Option<GoVersion>,
    /// No moved module may be younger.
    pub released_before: Option<Timestamp>,
    /// What else is against a version, by its number alone.
    pub limit: Option<&'a dyn Fn(Module) -> Option<Obstacle>>,
    /// Whether the modules that are patched in vendor/ have to stay in the build as they are.
    pub keeps_patches: bool,
    /// The module that has to make the first move.
    pub first: Option<Name>,
    /// The module whose hold a dead end would explain. The reason then has to be true of this very state.
    pub asked_about: Option<Name>,
    /// The guesses that a dead end may rest on. It then counts as cut short.
    pub trust: Trust,
    pub budget: Budget,
}

/// How far a module may go below its present version.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Lowering {
    #[default]
    Never,
    /// As far as no dependency requires more.
    Alone,
    /// Any way. The dependencies that require more move too.
    WithRequirers,
}

/// Something that a module's version should be.
#[derive(Clone)]
pub enum Demand {
    AtLeast(Module),
    /// The module is the version of a build that the advisory covers.
    Clear(Module, Advisory),
    /// The same, but it is enough that the affected packages leave the build. That takes far more downloads
    /// to rule out, and an evaluator that is [watching](super::Evaluator::watching) the advisory.
    End(Module, Advisory),
}

#[derive(Clone, Copy, Default)]
pub struct Budget {
    /// How many proposals may be evaluated.
    pub trials: usize,
    /// How many releases of one module may be looked at for one conflict.
    pub releases: usize,
    /// How many modules a proposal may move, if that is limited.
    pub moves: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    Up,
    Down,
}

/// What a command asks of every search for fixes.
#[derive(Clone, Copy)]
pub struct Task {
    /// The value of `--budget`.
    pub budget: usize,
    pub own_errors: OwnErrors,
}

/// What becomes of errors in the project's own code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OwnErrors {
    Count,
    /// The user is to mend them by hand, so they are against no version.
    Left,
}

impl Goal<'_> {
    /// Whether any good state will do, since no report rests on the search.
    pub fn is_leap(&self) -> bool {
        self.trust == Trust::Everything
    }

    pub fn may_lower(&self) -> bool {
        self.lowering != Lowering::Never
    }
}

impl Demand {
    pub fn module(&self) -> Module {
        let (Self::AtLeast(module) | Self::Clear(module, _) | Self::End(module, _)) = self;
        *module
    }

    /// The finding that has to go, where a version alone does not tell whether the demand is met.
    pub fn cause(&self) -> Option<Cause> {
        let Self::End(module, advisory) = self else { return None };
        Some(vulnerable_version::cause_of(advisory.id, module.path))
    }

    /// Whether the version is enough by itself.
    pub fn is_met_by(&self, version: Version) -> bool {
        match self {
            Self::AtLeast(floor) => version >= floor.version,
            Self::Clear(module, advisory) | Self::End(module, advisory) => {
                version > module.version && !advisory.covers(version)
            }
        }
    }

    /// Whether it can be met at this version, be it that the affected packages leave the build.
    pub fn allows(&self, version: Version) -> bool {
        matches!(self, Self::End(..)) || self.is_met_by(version)
    }
}

impl Budget {
    pub fn of(size: usize) -> Self {
        Self { trials: size, releases: size, moves: None }
    }
}

impl Task {
    pub fn new(budget: usize) -> Self {
        Self { budget, own_errors: OwnErrors::Count }
    }
}

impl OwnErrors {
    pub fn excuses(self, finding: &Finding) -> bool {
        self == Self::Left && finding.is_in_own_code()
    }
}
