//! Go source, in the module cache or in a local folder.
//!
//! Start at [`folder::Folder`], through which all source is read. It shows the files of a folder with the
//! `edits` of a scenario laid over them. A [`tree::Tree`] has the folders of one module, and `scan` reads a
//! package of it as far as its imports. `release` has what is kept of a published module between runs.

pub(super) mod edits;
pub(super) mod folder;
pub(super) mod release;
pub(super) mod scan;
pub(super) mod tree;
