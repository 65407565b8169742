//! The type check, with symbols as its currency.
//!
//! [`units`] lists what a platform compiles. [`outline`] reads a package into declarations, each with the
//! names that it refers to. [`symbols`] links outlines, and gives each declaration a fingerprint that covers
//! all that it reaches. [`Checker`] asks the Go helper only about packages whose own text, or the
//! fingerprints that they use, it has not seen before.

mod build;
mod checker;
mod directives;
mod excerpt;
mod helper;
mod imports;
mod linker;
mod loading;
mod outline;
mod outlines;
mod source;
mod symbols;
mod test_variants;
mod units;
mod verdict;

pub use build::{Build, Unit};
pub use checker::{Checker, Checkers};
pub use excerpt::{Declarations, Excerpt};
pub use source::Files;
pub use units::{Swap, Units, patched_in_vendor};
pub use verdict::{Doubt, ErrorKind, Exclusion, Symbol, TypeError, Verdict};
