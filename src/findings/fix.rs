use schemars::JsonSchema;
use serde::Serialize;

use super::{Merger, ModuleFile};
use crate::formats::{Module, Name};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FixKind {
    Tidy,
    /// A change to the project's own source.
    Edit,
    Require,
    Upgrade,
    Remove,
    Exclude,
    Replace,
    Hold,
    Drop,
}

impl FixKind {
    /// Whether it gives up a version or a dependency.
    pub fn is_retreat(self) -> bool {
        self >= Self::Hold
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Proof {
    /// The real go command passed on a scratch copy.
    Go,
    /// The whole analysis passed on the edited project.
    Model,
    /// There was too little data to run it.
    None,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Cost {
    /// Modules of go.mod that would have other code than without the fix.
    pub modules_moved: usize,
    /// Whether any module would get an older version.
    pub lowers: bool,
    /// The new `go` line, if the fix raises it.
    pub go_line: Option<String>,
    /// False for `replace` and `exclude`, which apply only where the project is the main module.
    pub reaches_consumers: bool,
}

/// A direct dependency to give up.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Dropped {
    pub module: Module,
    /// The project's files that import it.
    pub files: Vec<String>,
    /// How many other modules of the build only it needs.
    pub modules_leaving: usize,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct OwnImport {
    #[schemars(with = "String")]
    pub package: Name,
    pub files: Vec<String>,
}

/// What has to go to be rid of a module or a package.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Removal {
    pub dependencies: Vec<Dropped>,
    /// The project's own imports that have to move elsewhere.
    pub imports: Vec<OwnImport>,
}

/// What a fix does. `report::fixes` has the words for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FixSummary {
    Synchronise(ModuleFile),
    TidyMembers,
    RewriteVendor,
    RemoveReplace,
    RemoveExclude,
    ImportSchema(Merger, Name),
    WriteSchema(Merger, Name),
    /// What `report` has put together from the result of a search.
    Text(String),
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Fix {
    pub kind: FixKind,
    #[schemars(with = "String")]
    pub summary: FixSummary,
    pub targets: Vec<Module>,
    /// Argument lists to run in the analysed folder, on the project as it is now.
    pub commands: Vec<Vec<String>>,
    pub proof: Proof,
    pub cost: Cost,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removal: Option<Removal>,
    /// For an `edit` that `--repair` would make, a unified diff of the project's source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

impl Fix {
    /// A fix that was not searched for, since its rule knows it.
    pub fn ready(
        kind: FixKind,
        summary: FixSummary,
        targets: Vec<Module>,
        commands: Vec<Vec<String>>,
    ) -> Self {
        let cost = Cost { reaches_consumers: true, ..Cost::default() };
        Self { kind, summary, targets, commands, proof: Proof::Model, cost, removal: None, diff: None }
    }
}
