use schemars::JsonSchema;
use serde::Serialize;

use crate::formats::Name;

/// An imported package of the old module, and its successor.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Moved {
    #[schemars(with = "String")]
    pub from: Name,
    /// Null where there is no successor, or no single one.
    #[schemars(with = "Option<String>")]
    pub to: Option<Name>,
    pub files: Vec<String>,
    /// What the row rests on.
    pub evidence: String,
    /// It has no one successor, and repairs have given each of its uses its own.
    #[serde(skip)]
    pub is_dissolved: bool,
}

/// A line outside the imports that has the old path.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Mention {
    pub file: String,
    pub line: usize,
    pub text: String,
}
