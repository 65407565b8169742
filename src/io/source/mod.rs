//! Go source, in the module cache or in a local folder.
//!
//! Start at [`Tree`], which is the source of one module. `scan` reads a package of it as far as its imports.

pub(super) mod scan;
pub(super) mod tree;
