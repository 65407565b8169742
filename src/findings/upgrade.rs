use schemars::JsonSchema;
use serde::Serialize;

use super::{Build, FailedTests};
use crate::formats::{Module, Name, Version};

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
