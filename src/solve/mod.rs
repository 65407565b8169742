//! The search for versions that work.
//!
//! A [`Goal`] gives limits and a preference. [`Solver`] proposes the preferred versions that no known
//! [`Conflict`] rules out, has the [`Evaluator`] run the whole analysis on them, and learns from each
//! failure, until a proposal passes or none is left. The conflicts are then the explanation.

mod catalog;
mod conflict;
mod directives;
mod evaluate;
pub mod focus;
mod goal;
mod learn;
pub mod least;
pub mod newest;
pub mod offer;
pub mod patches;
pub mod plan;
pub mod proposal;
mod propose;
pub mod remedy;
mod removal;
mod select;
mod solver;
#[cfg(test)]
mod tests;
pub mod why;

pub use conflict::{Conflict, Limit, Obstacle, Role};
pub use evaluate::{Evaluator, Trial};
pub use goal::{Budget, Direction, Goal, OwnErrors, Task};
pub use propose::{DeadEnd, RuledOut};
pub use solver::Solver;
