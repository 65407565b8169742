//! Why a version cannot be had, and why a search has found nothing.

use std::sync::Arc;

use super::Conflict;
use crate::findings::{CompileError, Rule};
use crate::formats::{GoVersion, Module, Name, Version};
use crate::io::Failure;
use crate::solve::Direction;

#[derive(Clone)]
pub struct DeadEnd {
    /// What is against the selection that the search started from.
    pub obstacle: Obstacle,
    pub ruled_out: Vec<RuledOut>,
    /// A budget or a guess ended the search, so there may be a way that it has not seen.
    pub is_cut_short: bool,
}

/// The versions of one party that were looked at, each with what is against it.
#[derive(Clone)]
pub struct RuledOut {
    pub from: Module,
    pub direction: Direction,
    pub versions: Vec<(Option<Version>, Obstacle)>,
}

/// Why a version cannot be had.
#[derive(Clone)]
pub enum Obstacle {
    Conflict(Arc<Conflict>),
    /// It requires this version, which cannot be had.
    Requires(Module, Box<Obstacle>),
    /// The first module requires the second, and has no release within reach that does not.
    RequiredBy(Module, Module),
    /// The module has to stay at this version, or without one out of the graph.
    Stays(Name, Option<Version>),
    NeedsGo(GoVersion),
    Limit(Limit),
    Renamed(Name),
    /// A `replace` decides its code.
    Replaced,
    /// No release is as high as a floor, or free of an advisory.
    NoRelease,
    /// The module's pin follows this parent, of which no release takes it that far.
    NoParent(Name),
    Unavailable(Failure),
    /// Nothing imports the module, so tidy takes the move back.
    Undone(Name),
    /// The budget ended before the version had its trial.
    Untried,
    /// The module would have this error, which is known without a trial.
    Breaks(Module, Box<CompileError>),
    /// What go, or the model of it, says against the commands.
    Refused(String),
}

/// What the user has ruled out.
#[derive(Clone)]
pub enum Limit {
    TooYoung,
    /// There is a minimum age, and the proxy gives no time for the release.
    AgeUnknown,
    BeyondPatch,
    /// With the reason from the configuration.
    Held(Option<String>),
    /// The advisory of this id, which is to be cleared, covers it.
    Affected(Name),
    /// `--budget` has ended the runs of the tests before it had passed one.
    Untested,
    /// These files of the module are edited in vendor/, and a move would lose that.
    Patched(Name, Vec<String>),
}

impl DeadEnd {
    pub fn at(obstacle: Obstacle) -> Self {
        Self { obstacle, ruled_out: Vec::new(), is_cut_short: false }
    }

    pub fn cut_short(obstacle: Obstacle) -> Self {
        Self { is_cut_short: true, ..Self::at(obstacle) }
    }
}

impl Obstacle {
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Conflict(_))
    }

    pub fn is_skew(&self) -> bool {
        matches!(self, Self::Conflict(conflict) if conflict.cause.rule == Rule::VersionSkew)
    }

    pub fn is_test_failure(&self) -> bool {
        matches!(self, Self::Conflict(conflict) if conflict.cause.rule == Rule::TestFailure)
    }

    /// The last link of a chain of requirements.
    pub fn root(&self) -> &Self {
        match self {
            Self::Requires(_, further) => further.root(),
            other => other,
        }
    }
}
