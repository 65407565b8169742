//! Proof with the real go command, and writing.

mod load_errors;
pub mod prove;
pub mod vendor;
pub mod write;

use std::path::PathBuf;

/// A Go file of the project with new contents.
pub struct SourceEdit {
    pub path: PathBuf,
    pub old: String,
    pub new: String,
}
