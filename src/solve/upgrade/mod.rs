//! The goals of `modclash upgrade`.
//!
//! Start at `newest`, which takes modules as far as they can go. `least` makes the smallest change that meets
//! some demands, for `--at-least` and `--security`. Both first solve one goal for everything. Then they ask for
//! each thing that is missing by itself, and the dead end of that goal is the reason why it is.
//! `descent` takes back what a least change does not need.

pub(super) mod descent;
pub mod least;
pub mod newest;
