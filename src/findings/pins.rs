use schemars::JsonSchema;
use serde::Serialize;

use crate::formats::{Module, Name, Version};

/// The `replace` lines of one file that a plan moves with the module that they follow.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MovedPins {
    pub file: String,
    /// The release that they follow after the plan.
    pub parent: Module,
    pub lines: Vec<MovedPin>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct MovedPin {
    #[schemars(with = "String")]
    pub path: Name,
    /// Null for a line that is added.
    #[schemars(with = "Option<String>")]
    pub from: Option<Version>,
    /// Null for a line that is dropped.
    #[schemars(with = "Option<String>")]
    pub to: Option<Version>,
}
