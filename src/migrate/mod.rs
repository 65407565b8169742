//! What only `modclash migrate` needs: the imports of the old module, their successors, and the new source.

pub mod hand_edits;
pub mod imports;
pub mod leftovers;
pub mod likeness;
pub mod modules;
pub mod partners;
pub mod rewrite;
pub mod rows;
pub mod successors;
pub mod surface;

use crate::error::Error;
use crate::io::Failure;

fn unread(what: impl std::fmt::Display) -> impl FnOnce(Failure) -> Error {
    move |failure| Error::Refused(format!("cannot look up {what}: {}", failure.message))
}
