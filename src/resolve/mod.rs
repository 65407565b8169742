//! Resolution: a model of how the go command selects modules and finds packages.
//!
//! [`Scenario::resolve`] is the entry: a project and a set of edits in, an [`Outcome`] out.

mod arguments;
pub mod assume;
mod bad_argument;
pub mod commands;
mod constrain;
mod get;
mod go_lines;
pub mod graph;
pub mod loader;
pub mod locate;
mod lookup;
pub mod member;
mod minimal;
pub mod outcome;
pub mod packages;
pub mod project;
pub mod query;
pub mod repository;
pub mod roots;
pub mod saved;
pub mod scenario;
pub mod scope;
pub mod state;
pub mod successors;
pub mod sums;
#[cfg(test)]
pub mod tests;
mod tidy;
pub mod vendor;
pub mod versions;

pub use graph::Graph;
pub use outcome::{Outcome, Stage, View};
pub use packages::{Found, Loaded, Lookup, Packages};
pub use project::Project;
pub use query::{Query, Request, Wish};
pub use scenario::{Edit, Scenario, Step};
pub use scope::{Fault, Scope, Trouble};
pub use state::{Manifest, State};
pub use tidy::MAX_TIDIES;
