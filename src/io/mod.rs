//! Input and output: the only layer that starts processes or touches files.
//!
//! Most callers need only the [`Store`] of `modules`, and the [`Tree`]s of `source` that it hands out. `go`
//! runs the go command, `write` and `vendor` change the project, and `cache` keeps results between runs.

pub mod archive;
pub mod cache;
pub mod ci_log;
pub mod crash;
pub mod dialogue;
pub mod files;
pub mod git;
pub mod go;
pub mod graphviz;
pub mod mirror;
pub mod modules;
pub mod process;
mod process_group;
pub mod progress;
mod source;
pub mod threads;
pub mod vendor;
pub mod web;
pub mod write;

pub use go::{Go, GoEnv};
pub use modules::Origin;
pub use modules::failure::{Failure, Fetched, Lack};
pub use modules::store::{Miss, Store};
pub use source::edits::{EditedFile, SourceEdits, TextEdit};
pub use source::folder::Folder;
pub use source::scan::{LocalFile, Package, Use, claims};
pub use source::tree::Tree;
