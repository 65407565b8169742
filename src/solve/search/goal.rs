//! What a search is after, and within which limits.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::findings::Finding;
use crate::formats::{GoVersion, Module, Name, Set, Version};
use crate::solve::Obstacle;

/// Without `wanted` versions, the least change is preferred.
#[derive(Clone, Default)]
pub struct Goal<'a> {
    /// Versions to have if possible. Each gives way towards the present one, as little as it has to.
    pub wanted: BTreeMap<Name, Version>,
    /// Versions that have to be reached.
    pub floors: BTreeMap<Name, Version>,
    /// Modules that have to stay as they are.
    pub fixed: Set<Name>,
    /// Whether a module that is not wanted may be raised to mend something.
    pub raises: bool,
    /// Whether a module may go below its present version.
    pub lowers: bool,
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
    pub budget: Budget,
}

#[derive(Clone, Copy, Default)]
pub struct Budget {
    /// How many proposals may be evaluated.
    pub trials: usize,
    /// How many releases of one module may be looked at for one conflict.
    pub releases: usize,
    /// The same for a module that is only a bystander.
    pub bystander_releases: usize,
    /// How many modules a proposal may move, if that is limited.
    pub moves: Option<usize>,
}

impl Budget {
    pub fn of(size: usize) -> Self {
        Self { trials: size, releases: size, bystander_releases: size.div_ceil(4), moves: None }
    }

    /// One pin that moves tends to take its whole family along, a trial for each.
    pub fn for_pins(self) -> Self {
        Self { trials: self.trials.div_ceil(15).max(self.trials.min(3)), ..self }
    }

    /// For an alternative to a fix that moves this many modules.
    pub fn small(self, moved: usize) -> Self {
        let releases = self.releases.min(4);
        Self { trials: self.trials.min(2), releases, bystander_releases: releases, moves: Some(moved + 3) }
    }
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
