//! Resolution: a model of how the go command selects modules and finds packages.
//!
//! Start at [`Scenario::resolve`] in `scenario`: a `project` and a set of edits go in, and an [`Outcome`] comes
//! out. On the way it follows `get` and `tidy`, which both load a `graph` of modules and the `packages` in it.
//! `pins` knows which `replace` lines of a project go with which release of a dependency.

pub mod get;
pub mod graph;
pub mod packages;
pub mod pins;
pub mod project;
pub mod releases;
pub mod scenario;
#[cfg(test)]
pub mod tests;
mod tidy;

pub use get::query::{Query, Request, Wish};
pub use graph::scope::{Fault, Scope};
pub use graph::{Graph, Trouble};
pub use packages::Packages;
pub use packages::loaded::{Found, Loaded, Lookup};
pub use project::Project;
pub use project::state::{Manifest, State};
pub use scenario::edit::{Edit, Scenario, Step};
pub use scenario::outcome::{Outcome, Stage, View};
pub use tidy::MAX_TIDIES;
