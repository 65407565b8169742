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
}

/// A place in the project's code that does not compile after a move.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct HandEdit {
    pub file: String,
    pub line: u32,
    pub message: String,
    /// The declaration that it involves, in the old package and in the new one.
    pub before: Option<String>,
    pub after: Option<String>,
}

/// A line outside the imports that has the old path.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Mention {
    pub file: String,
    pub line: usize,
    pub text: String,
}
