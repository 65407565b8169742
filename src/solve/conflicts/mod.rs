//! What the search learns: combinations of releases that cannot work.

pub(super) mod learn;

use std::sync::Arc;

use crate::findings::{CompileError, Finding, Rule};
use crate::formats::{GoVersion, Module, Name, Version};
use crate::io::Failure;
use crate::rules::Cause;
use crate::types::Excerpt;

/// What it is about a release that makes it part of a conflict. Releases that are alike in it share the conflict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aspect {
    /// Nothing: the module is named because a later release may bring another module along.
    Any,
    Version,
    /// Of two such terms, the second is behind the first.
    Minor,
    Banned,
    /// Whether the advisory of this id covers the package in it.
    Affected {
        id: Name,
        package: Name,
    },
    /// The version of this path that its go.mod requires.
    Requires(Name),
    Provides(Name),
    /// Whether the package makes the claim that has this key, when a program starts.
    Claims {
        package: Name,
        key: u64,
    },
    /// Whether it has the package, or without one any package, in the folder of this nested module.
    Holds {
        child: Name,
        package: Option<Name>,
    },
    Imports {
        package: Name,
        import: Name,
    },
    Source {
        package: Name,
        excerpt: Excerpt,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Provider,
    User,
    /// Its requirement keeps a provider in the graph.
    Requirer,
    /// It only leads to the problem, or is behind it. Its releases are tried after those of the others.
    Bystander,
}

#[derive(Debug, Clone, Copy)]
pub struct Term {
    /// A release that has the aspect.
    pub module: Module,
    /// The version that the build with the conflict has before any move.
    pub start: Option<Version>,
    pub aspect: Aspect,
    pub role: Role,
    /// The build may be able to do without the module.
    pub may_go: bool,
}

impl Term {
    /// Whether a fix that starts with this party is looked for as an alternative to a better one.
    pub fn is_worth_a_try(&self) -> bool {
        self.role != Role::Bystander || self.aspect == Aspect::Any
    }
}

/// No state works in which every term holds.
pub struct Conflict {
    pub cause: Cause,
    pub terms: Vec<Term>,
    pub finding: Arc<Finding>,
    /// The one of the finding's errors that it is about.
    pub error: Option<CompileError>,
    /// The position of the type check's platform among the targets.
    pub target: usize,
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
    Unavailable(Failure),
    /// Nothing imports the module, so tidy takes the move back.
    Undone(Name),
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
    /// These files of the module are edited in vendor/, and a move would lose that.
    Patched(Name, Vec<String>),
}

impl Obstacle {
    pub fn is_skew(&self) -> bool {
        matches!(self, Self::Conflict(conflict) if conflict.cause.rule == Rule::VersionSkew)
    }

    /// The last link of a chain of requirements.
    pub fn root(&self) -> &Self {
        match self {
            Self::Requires(_, further) => further.root(),
            other => other,
        }
    }
}
