use schemars::JsonSchema;
use serde::Serialize;

use crate::formats::Name;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Likely,
    Certain,
}

/// An edit of the project's own code that `--repair` makes.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Repair {
    pub file: String,
    /// In the file as it was.
    pub line: u32,
    /// The module whose change needs it.
    #[schemars(with = "String")]
    pub path: Name,
    /// The declaration that has changed, as code spells it.
    pub declaration: String,
    pub confidence: Confidence,
    /// What it rests on.
    pub evidence: String,
    /// The code that changes.
    pub before: String,
    pub after: String,
}

/// A place in the project's code that a person has to change.
#[derive(Debug, Default, Clone, PartialEq, Serialize, JsonSchema)]
pub struct HandEdit {
    pub file: String,
    /// In the file as the plan leaves it.
    pub line: u32,
    pub message: String,
    /// The module whose change needs it, if that is known.
    #[schemars(with = "Option<String>")]
    pub path: Option<Name>,
    /// The declaration that it involves, in the old release and in the new one.
    pub before: Option<String>,
    pub after: Option<String>,
    /// The `Deprecated:` note of the last release that has the old one.
    pub note: Option<String>,
    /// What may have taken its place.
    pub successors: Vec<String>,
    /// Why it was not repaired.
    pub reason: Option<String>,
}
