//! The outside: the only layer that starts processes or writes files.

pub mod cache;
pub mod files;
pub mod git;
pub mod go;
mod go_inputs;
pub mod graphviz;
pub mod helper;
pub mod process;
pub mod progress;
mod proxy;
pub mod rehearsal;
pub mod store;
pub mod transaction;
pub mod tree;

pub use go::Go;
pub use proxy::{Failure, Fetched, Lack};
pub use store::Store;
pub use tree::{Package, Tree};
