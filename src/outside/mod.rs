//! The outside: the only layer that starts processes or writes files.

mod bundle;
pub mod cache;
mod checksum;
pub mod credentials;
mod failure;
pub mod files;
pub mod git;
mod go;
mod go_env;
pub mod graphviz;
pub mod journal;
mod listings;
mod module_cache;
pub mod process;
pub mod program;
pub mod progress;
mod proxy;
pub mod rehearsal;
mod scan;
pub mod shelves;
mod store;
pub mod transaction;
mod tree;

pub use failure::{Failure, Fetched, Lack};
pub use go::Go;
pub use scan::{Package, Use};
pub use store::{Miss, Store};
pub use tree::Tree;
