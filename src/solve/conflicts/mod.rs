//! What the search learns: combinations of releases that cannot work.
//!
//! Start at [`Conflict`]. `learn` makes conflicts of the findings of a trial, with `compile` for compile errors.
//! Where a conflict is only a `guess` for other releases, its `recheck` settles that. An `obstacle` is
//! anything that is against a version, be it a conflict or a limit.
//!
//! For example, server v1.0.0 calls `log.Info`, and a trial with log v1.1.0 shows that it is undefined. The
//! conflict has two terms: server's package uses `log.Info`, and log's package does not declare it. It rules
//! out every pair of releases of which both are true, and that is a proof. Had `log.Info` only got another
//! parameter, the terms would be the text of the calling function and that of the declaration. A release of
//! server with the same text may still compile, so there the conflict is a guess.

mod compile;
pub(super) mod guess;
pub(super) mod learn;
pub(super) mod obstacle;
pub(super) mod recheck;

use std::sync::Arc;

use recheck::Recheck;

use crate::findings::{CompileError, Finding, Headline};
use crate::formats::target::Target;
use crate::formats::{Module, Name, Version};
use crate::rules::Cause;
use crate::types::Excerpt;

/// No state works in which every term is true.
pub struct Conflict {
    pub cause: Cause,
    pub terms: Vec<Term>,
    pub basis: Basis,
    pub finding: Arc<Finding>,
    /// The one of the finding's errors that it is about.
    pub error: Option<CompileError>,
    /// The build whose files the terms are about.
    pub target: Target,
    /// The modules among the terms that no `replace` keeps in place.
    pub movable: Vec<Name>,
    /// The module that the user's pin follows, if it has such a pin.
    pub parent_of_user: Option<Name>,
}

/// Why a conflict is taken to be there with other releases than those of its trial.
pub enum Basis {
    /// The finding follows from the terms.
    Proved,
    /// The terms may miss something that the finding rests on.
    Guessed(Box<Recheck>),
}

/// The statement that a module is at a release which is like this one in the aspect.
#[derive(Debug, Clone, Copy)]
pub struct Term {
    pub module: Module,
    /// The version that the build with the conflict has before any move.
    pub start: Option<Version>,
    pub aspect: Aspect,
    pub role: Role,
    /// The build may be able to do without the module.
    pub may_go: bool,
}

/// What it is about a release that makes it part of a conflict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aspect {
    /// Nothing: the module is named because a later release may bring another module along.
    Any,
    Version,
    /// Whether it is this release or a later one.
    AtLeast(Version),
    AtMost(Version),
    /// Version skew: the second term's minor release is lower than the first's.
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
    Contains {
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

/// The part that a module has in a conflict. The releases of the earlier ones are tried first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Provider,
    User,
    /// Its requirement keeps a provider in the graph.
    Requirer,
    /// It only leads to the problem, or is behind it.
    Bystander,
    /// It is not to blame, and its releases are looked at only before the search would end in vain.
    Remote,
}

impl Role {
    /// Whether a report names the module as having a part in the conflict.
    pub fn is_party(self) -> bool {
        self < Self::Bystander
    }
}

impl Term {
    /// Whether a fix that starts with this module is looked for as an alternative to a better one.
    pub fn is_worth_a_try(&self) -> bool {
        self.role.is_party() || (self.role == Role::Bystander && self.aspect == Aspect::Any)
    }
}

impl Conflict {
    /// Whether its terms name another release of the broken module than the one in which its error was seen.
    pub fn has_line_of_another_release(&self) -> bool {
        let Headline::DoesNotCompile { module, .. } = self.finding.message else { return false };
        self.terms
            .iter()
            .any(|term| term.role == Role::User && term.module.path == module.path && term.module != module)
    }

    /// One without terms, which only tells what a trial has shown.
    pub(super) fn shown_by(finding: &Finding, cause: Cause) -> Self {
        Self {
            cause,
            terms: Vec::new(),
            basis: Basis::Proved,
            finding: Arc::new(finding.clone()),
            error: finding.compile_errors.first().cloned(),
            target: Target::default(),
            movable: Vec::new(),
            parent_of_user: None,
        }
    }
}
