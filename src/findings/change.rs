use schemars::JsonSchema;
use serde::Serialize;

use crate::formats::{Module, Name, Version};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Change {
    #[schemars(with = "String")]
    pub path: Name,
    /// Null for a module that is added.
    #[schemars(with = "Option<String>")]
    pub from: Option<Version>,
    /// Null for a module that is removed.
    #[schemars(with = "Option<String>")]
    pub to: Option<Version>,
    pub direct: bool,
    /// It was named on the command line.
    pub requested: bool,
    /// The module whose requirement brings the change about.
    pub cause: Option<Module>,
    /// What a `replace` put in its place before the change.
    pub replaced_before: Option<String>,
    /// What a `replace` puts in its place after the change.
    pub replaced_by: Option<String>,
    /// With `--recursive`, the folder of the module that has the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// In a repository of several modules, the folders of those that it applies to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub members: Vec<String>,
    /// Neither go.mod nor any package needs the new version, or for a removed module the old one.
    #[serde(skip)]
    pub only_in_graph: bool,
}

impl Change {
    /// A change of which only the versions are known.
    pub fn bare(path: Name, from: Option<Version>, to: Option<Version>) -> Self {
        Self {
            path,
            from,
            to,
            direct: false,
            requested: false,
            cause: None,
            replaced_before: None,
            replaced_by: None,
            folder: None,
            members: Vec::new(),
            only_in_graph: false,
        }
    }

    pub fn is_downgrade(&self) -> bool {
        self.to.is_some() && self.to < self.from
    }

    /// The version moves and the code does not, because a `replace` pins it.
    pub fn is_pinned(&self) -> bool {
        self.replaced_by.is_some() && self.replaced_by == self.replaced_before
    }
}
