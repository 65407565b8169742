//! The type check, which works on declarations and not on whole packages.
//!
//! [`Units`] lists what a platform compiles, as a [`Build`]. [`outline`] reads a package into declarations,
//! each with the names that it refers to. [`symbols`] links outlines, and gives each declaration a fingerprint
//! that covers all that it reaches. [`Checker`] asks the Go helper only about packages whose own text, or the
//! fingerprints that they use, it has not seen before.

mod build;
mod checker;
mod directives;
mod excerpt;
mod helper;
mod imports;
mod linker;
mod lister;
mod loading;
mod outline;
mod outlines;
mod parsed;
mod source;
mod symbols;
mod test_variants;
mod unit;
mod units;
mod verdict;

pub use build::Build;
pub use checker::{Checker, Checkers, Effects};
pub use excerpt::{Declarations, Excerpt};
pub use helper::{identity as toolchain_identity, sizes_of};
pub use source::Files;
pub use unit::{Unit, UnitId};
pub use units::{Swap, Units, patched_in_vendor};
pub use verdict::{Doubt, ErrorKind, Exclusion, Symbol, TypeError, Verdict};
