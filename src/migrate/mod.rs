//! What only `modclash migrate` needs: the imports of the old module, their successors, and the new source.
//!
//! [`imports`] finds the files that import the old module, and [`rows`] maps each of its packages to a successor.
//! [`rewrite`] gives the edits of source and [`modules`] those of go.mod. [`hand_edits`] and [`leftovers`] say
//! what is left afterwards. With `--repair`, [`companions`] move along and some [`lines`] outside imports follow.

pub mod companions;
pub mod hand_edits;
pub mod imports;
pub mod leftovers;
pub mod likeness;
pub mod lines;
pub mod modules;
pub mod partners;
pub mod rewrite;
pub mod rows;
pub mod successors;
pub mod surface;

use crate::error::Error;
use crate::io::Failure;

/// Turns the failure to look something up into an error that names it.
fn unread(what: impl std::fmt::Display) -> impl FnOnce(Failure) -> Error {
    move |failure| Error::Refused(format!("cannot look up {what}: {}", failure.message))
}
