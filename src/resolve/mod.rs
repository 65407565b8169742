//! Resolution: a model of how the go command selects modules and finds packages.
//!
//! [`Scenario::resolve`] is the entry: a project and a set of edits in, an [`Outcome`] out.

mod arguments;
pub mod assume;
mod bad_argument;
pub mod commands;
mod constrain;
mod edit;
mod get;
mod go_lines;
pub mod graph;
mod loaded;
pub mod loader;
pub mod locate;
mod lookup;
pub mod member;
mod minimal;
mod needed;
pub mod outcome;
pub mod packages;
pub mod project;
pub mod query;
mod read_graph;
pub mod repository;
pub mod roots;
pub mod saved;
pub mod saved_project;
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

pub use edit::{Edit, Scenario, Step};
pub use graph::{Graph, Trouble};
pub use loaded::{Found, Loaded, Lookup};
pub use outcome::{Outcome, Stage, View};
pub use packages::Packages;
pub use project::Project;
pub use query::{Query, Request, Wish};
pub use scope::{Fault, Scope};
pub use state::{Manifest, State};
pub use tidy::MAX_TIDIES;
