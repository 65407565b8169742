use schemars::JsonSchema;
use serde::Serialize;

use super::{ImportLink, Notice, Removal, Requirer};
use crate::formats::{Module, Name};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Chain {
    pub links: Vec<ImportLink>,
    pub only_tests: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct WorkspaceMember {
    #[schemars(with = "String")]
    pub path: Name,
    /// Relative to the analysed folder. Saved output has no folders, so there it is the path.
    pub folder: String,
}

/// The answer of `why`.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Why {
    pub schema: u32,
    pub complete: bool,
    /// The package, if one was asked about.
    #[schemars(with = "Option<String>")]
    pub package: Option<Name>,
    /// The selected module, or every module that provides the package. With `--recursive`, each version that a
    /// module of the repository selects, the highest first.
    pub modules: Vec<Module>,
    pub replaced_by: Option<String>,
    pub required_by: Vec<Requirer>,
    /// A shortest chain of requirements to the version that was asked about, or else to the selected one.
    pub requirement_chain: Vec<Module>,
    /// The shortest chain through each direct dependency that leads there, and through the project's own import.
    pub import_chains: Vec<Chain>,
    pub removal: Removal,
    #[schemars(with = "Vec<String>")]
    pub notices: Vec<Notice>,
    /// The main modules, if there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub members: Vec<WorkspaceMember>,
}
