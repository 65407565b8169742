//! The search for versions that work.
//!
//! A [`Goal`] gives limits and a preference. [`Solver`] proposes the preferred versions that no known
//! [`Conflict`] rules out, has the [`Evaluator`] run the whole analysis on them, and learns from each
//! failure, until a proposal passes or none is left. The conflicts are then the explanation.

mod catalog;
mod conflicts;
pub mod fixes;
mod propose;
pub mod search;
#[cfg(test)]
mod tests;
pub mod upgrade;
pub mod why;

pub use conflicts::{Conflict, Limit, Obstacle, Role};
pub use propose::{DeadEnd, RuledOut};
pub use search::Solver;
pub use search::evaluate::{Evaluator, Trial};
pub use search::goal::{Budget, Direction, Goal, OwnErrors, Task};
