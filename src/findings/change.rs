use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::Effect;
use crate::formats::modfile::Source;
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
    #[serde(serialize_with = "as_text")]
    #[schemars(with = "Option<String>")]
    pub replaced_before: Option<Source>,
    /// What a `replace` puts in its place after the change.
    #[serde(serialize_with = "as_text")]
    #[schemars(with = "Option<String>")]
    pub replaced_by: Option<Source>,
    /// With `--recursive`, the folder of the module that has the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// In a repository of several modules, the folders of those that it applies to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub members: Vec<String>,
    /// Neither go.mod nor any package needs the new version, or for a removed module the old one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    pub only_in_graph: bool,
    /// A name that it shares with the modules that are released together with it.
    #[serde(skip)]
    pub family: Option<Name>,
}

fn as_text<S: Serializer>(source: &Option<Source>, serializer: S) -> Result<S::Ok, S::Error> {
    source.map(|source| source.to_string()).serialize(serializer)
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
            family: None,
        }
    }

    pub fn is_downgrade(&self) -> bool {
        self.to.is_some() && self.to < self.from
    }

    /// The version moves and the code does not, because a `replace` pins it.
    pub fn is_pinned(&self) -> bool {
        self.replaced_by.is_some() && self.replaced_by == self.replaced_before
    }

    pub fn code_before(&self) -> Option<Source> {
        self.replaced_before.or(self.from.map(|version| Source::Release(Module::new(self.path, version))))
    }

    pub fn code_after(&self) -> Option<Source> {
        self.replaced_by.or(self.to.map(|version| Source::Release(Module::new(self.path, version))))
    }

    pub fn effect(&self) -> Effect {
        let (before, after) = (self.code_before(), self.code_after());
        if self.only_in_graph || before == after {
            return Effect::None;
        }
        match (before, after) {
            (None, _) => Effect::Added,
            (_, None) => Effect::Removed,
            (Some(Source::Release(old)), Some(Source::Release(new))) if new.path == old.path && new < old => {
                Effect::Lowered
            }
            _ => Effect::Upgraded,
        }
    }
}
