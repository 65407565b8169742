use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Build, FailedTests};
use crate::formats::{GoVersion, Module, Name, Version};

/// Why the next release of a module cannot be had.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum HoldReason {
    /// The project would not compile.
    OwnCode,
    /// A dependency would not compile.
    Compile,
    /// A test of the project would fail.
    Test,
    Conflict,
    Replace,
    /// vendor/ has edits of it, or of a module that would move with it.
    Vendor,
    GoVersion,
    Age,
    /// A hold, a ban or `--patch`.
    Config,
    /// The proxy answered 403, 404 or 410 for it.
    Refused,
    /// A look-up failed, and may work later.
    Unknown,
    Budget,
}

/// The name that JSON has.
impl fmt::Display for HoldReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A module that `upgrade` leaves below its newest release, or below its floor.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Held {
    #[schemars(with = "String")]
    pub path: Name,
    #[schemars(with = "String")]
    pub version: Version,
    /// Null if its versions could not be listed.
    #[schemars(with = "Option<String>")]
    pub latest: Option<Version>,
    pub reason: HoldReason,
    /// The other modules that have a part in it.
    pub by: Vec<Module>,
    /// The builds that cause it. Empty if all do, or if it does not depend on one.
    pub builds: Vec<Build>,
    /// For the reason `test`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<FailedTests>,
    pub message: String,
    #[serde(skip)]
    pub cause: HoldCause,
    /// The advisory that the message names.
    #[serde(skip)]
    pub advisory: Option<KnownAdvisory>,
}

/// What a hold may have in common with others, which a report then tells as one.
#[derive(Debug, Clone)]
pub enum HoldCause {
    /// With `lacks_go`, the Go in use is older than that and does not switch.
    GoLine {
        needed: GoVersion,
        lacks_go: bool,
    },
    /// With words that are true of all the modules that have it.
    Common(String),
    /// One obstacle, known by `key`. Without `is_direct`, the module only requires another that has it.
    Same {
        key: String,
        is_direct: bool,
    },
    Own,
}

impl HoldCause {
    pub fn is_shared_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::GoLine { .. }, Self::GoLine { .. }) => true,
            (Self::Common(ours), Self::Common(theirs)) => ours == theirs,
            (Self::Same { key: ours, .. }, Self::Same { key: theirs, .. }) => ours == theirs,
            _ => false,
        }
    }
}

/// A module that is deprecated or has a newer major.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Superseded {
    #[schemars(with = "String")]
    pub path: Name,
    pub deprecation: Option<String>,
    pub successor: Option<Module>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AdvisoryStatus {
    Blocked,
    NoFix,
    Unknown,
    /// By the plan.
    Fixed,
    Suppressed,
    NotImported,
}

/// An advisory that covers a version which the project has before the plan.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct AdvisoryRow {
    pub id: String,
    pub aliases: Vec<String>,
    pub summary: String,
    #[schemars(with = "String")]
    pub path: Name,
    #[schemars(with = "String")]
    pub version: Version,
    pub status: AdvisoryStatus,
    /// A scanner saw the affected code called.
    pub called: bool,
    /// The modules that block it.
    pub by: Vec<Module>,
    pub message: String,
}

/// The advisories whose packages the project builds, by what an upgrade does to them.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct AdvisoryBalance {
    pub cleared: Vec<KnownAdvisory>,
    /// Those that apply after it, or may, and are not suppressed.
    pub left: Vec<KnownAdvisory>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct KnownAdvisory {
    #[schemars(with = "String")]
    pub path: Name,
    pub id: String,
    pub aliases: Vec<String>,
}
