//! The keys of modclash.toml. They are a promise to users: they may be added to, and never changed.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use crate::findings::Rule;

/// The configuration of modclash.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "modclash.toml")]
pub struct ConfigFile {
    /// The severity of each rule.
    #[schemars(with = "BTreeMap<Rule, Level>")]
    pub(super) rules: BTreeMap<Spanned<String>, Level>,
    /// Modules of the repository or the workspace to leave out, by module path or by folder.
    pub(super) skip: Vec<String>,
    /// The builds to check, in place of those that are derived from the project.
    pub(super) platform: Vec<PlatformEntry>,
    /// Findings that are accepted.
    pub(super) suppress: Vec<SuppressEntry>,
    /// Modules that must not be in the build.
    pub(super) ban: Vec<BanEntry>,
    /// More modules that are released in lockstep.
    pub(super) family: Vec<FamilyEntry>,
    /// The limits of `modclash upgrade`.
    pub(super) upgrade: UpgradeTable,
    /// Where advisories come from, and which are accepted.
    pub(super) security: SecurityTable,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub(super) struct UpgradeTable {
    /// How far the go line may rise: a release of Go, or "local".
    #[schemars(with = "Option<String>")]
    pub go: Option<Spanned<String>>,
    /// How old a release has to be, such as "7d".
    #[schemars(with = "Option<String>")]
    pub min_age: Option<Spanned<String>>,
    pub hold: Vec<HoldEntry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct HoldEntry {
    /// It may end in /...
    #[schemars(with = "String")]
    pub module: Spanned<String>,
    /// The versions that it may still move to, such as "<v1.5.0". Without it, none.
    #[schemars(with = "Option<String>")]
    pub versions: Option<Spanned<String>>,
    #[schemars(with = "String")]
    pub reason: Spanned<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(super) struct SecurityTable {
    /// A vulnerability database: an address, or a folder or a zip as seen from this file.
    pub db: Option<String>,
    pub suppress: Vec<AdvisoryEntry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AdvisoryEntry {
    /// The id of the advisory, or one of its aliases.
    pub id: String,
    #[schemars(with = "String")]
    pub reason: Spanned<String>,
    /// The last day on which it is suppressed, such as 2027-01-31.
    #[schemars(with = "Option<String>")]
    pub until: Option<Spanned<toml::Value>>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Level {
    Error,
    Warning,
    Note,
    Off,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PlatformEntry {
    /// GOOS/GOARCH. Without it, the platform that go builds for.
    #[schemars(with = "Option<String>")]
    pub target: Option<Spanned<String>>,
    #[serde(default)]
    pub tags: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SuppressEntry {
    #[schemars(with = "Rule")]
    pub rule: Spanned<String>,
    /// Only findings that name this module. It may end in /...
    #[schemars(with = "Option<String>")]
    pub module: Option<Spanned<String>>,
    /// Only findings whose packages all match. It may end in /...
    #[schemars(with = "Option<String>")]
    pub package: Option<Spanned<String>>,
    #[schemars(with = "String")]
    pub reason: Spanned<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BanEntry {
    /// It may end in /...
    #[schemars(with = "String")]
    pub module: Spanned<String>,
    /// Conditions that all have to hold, such as ">=v1.2.0 <v1.4.1". Without it, every version.
    #[schemars(with = "Option<String>")]
    pub versions: Option<Spanned<String>>,
    #[schemars(with = "String")]
    pub reason: Spanned<String>,
    /// The modules that may still import it.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub allow: Vec<Spanned<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct FamilyEntry {
    pub name: String,
    /// Each may end in /...
    #[schemars(with = "Vec<String>")]
    pub modules: Vec<Spanned<String>>,
}
