//! The search for versions that work.
//!
//! Start at `search`, which has the one loop: propose a change, run the whole analysis on it, learn from the
//! result. `propose` makes those proposals for a [`Goal`], from the `conflicts` that the trials have shown
//! and from what the `catalog` knows of each release. `upgrade` and `fixes` set the goals of the commands.
//! `repairs` lets trials edit the project's own code. `why` only reads an outcome.

mod catalog;
mod conflicts;
pub mod fixes;
mod goal;
mod propose;
pub mod repairs;
pub mod search;
#[cfg(test)]
mod tests;
pub mod upgrade;
pub mod why;

pub use conflicts::guess::Trust;
pub use conflicts::obstacle::{DeadEnd, Limit, Obstacle, RuledOut};
pub use conflicts::{Conflict, Role};
pub use goal::{Budget, Demand, Direction, Goal, OwnErrors, Task};
pub use propose::Solver;
pub use search::evaluate::{Evaluator, Trial};
pub use search::focus::PartId;
