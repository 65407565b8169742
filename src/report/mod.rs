//! Reports: one file for each format.

pub mod advisories;
pub mod builds;
mod causes;
mod changes;
pub mod dropped_lines;
pub mod explain;
pub mod fixes;
pub mod github;
pub mod go_line;
mod hold_causes;
pub mod holds;
pub mod links;
pub mod markdown;
pub mod migration;
pub mod misses;
mod moved_modules;
pub mod picture;
mod pins;
pub mod plans;
pub mod repairs;
pub mod sarif;
mod sections;
mod sentences;
mod shell;
pub mod suspects;
pub mod test_runs;
pub mod text;
mod verdict;
pub mod why;
mod words;

use std::path::Path;

use crate::findings::Location;
use crate::io::{ci_log, files};

pub fn json(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("reports have only string keys");
    ci_log::inert_json(&json) + "\n"
}

/// GitHub wants paths from the root of the repository.
fn path_from(root: &Path, location: &Location) -> String {
    files::relative(&location.path, root)
}
