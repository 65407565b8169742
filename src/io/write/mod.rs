//! Changes to the project's files.
//!
//! Start at `transaction`, which replaces several files together or none. It keeps a `journal`, from which
//! the next run clears up after a crash.

pub mod journal;
mod retry;
pub mod transaction;
