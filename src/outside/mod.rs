//! The outside: the only layer that starts processes or writes files.

mod bundle;
pub mod cache;
pub mod files;
pub mod git;
pub mod go;
mod go_inputs;
pub mod graphviz;
pub mod helper;
mod listings;
mod module_cache;
pub mod process;
pub mod progress;
mod proxy;
pub mod rehearsal;
mod scan;
mod store;
pub mod transaction;
mod tree;

pub use go::Go;
pub use proxy::{Failure, Fetched, Lack};
pub use scan::{Package, Use};
pub use store::Store;
pub use tree::Tree;
