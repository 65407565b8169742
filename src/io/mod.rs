//! Input and output: the only layer that starts processes or writes files.

pub mod archive;
mod bundle;
pub mod cache;
mod checksum;
pub mod crash;
pub mod credentials;
pub mod dry_run;
mod failure;
pub mod files;
pub mod git;
mod go;
mod go_env;
pub mod gofmt;
pub mod graphviz;
mod http_proxy;
pub mod journal;
mod listings;
#[cfg(test)]
pub mod memory;
mod module_cache;
pub mod modules;
pub mod process;
pub mod program;
pub mod progress;
mod proxy;
mod scan;
pub mod shelves;
mod store;
pub mod transaction;
mod tree;
pub mod vendor;
pub mod web;

pub use failure::{Failure, Fetched, Lack};
pub use go::Go;
pub use go_env::GoEnv;
pub use modules::Origin;
pub use scan::{Package, Use, claims};
pub use store::{Miss, Store};
pub use tree::Tree;
