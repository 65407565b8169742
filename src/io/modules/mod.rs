//! Modules: their go.mod files, their source and their lists of versions.
//!
//! Start at [`Store`], which answers every question about a module and remembers the answer. It looks in
//! `module_cache` first, and else has go download through `proxy`; `failure` says why that did not work.
//! The resolver reads through the trait [`Modules`], which vendor/ and saved output implement too.

pub(super) mod checksum;
pub(super) mod failure;
mod listings;
#[cfg(test)]
pub mod memory;
mod module_cache;
mod proxy;
mod read_ahead;
pub(super) mod store;

use std::path::PathBuf;
use std::sync::Arc;

use super::{Fetched, Package, Store, Tree};
use crate::formats::Module;
use crate::formats::modfile::ModFile;

/// Where the files of a module are, after `replace`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    Release(Module),
    Folder(PathBuf),
}

/// go's module cache, vendor/ and saved output each give the dependencies of a project.
pub trait Modules: Send + Sync {
    fn mod_file(&self, module: Module, origin: &Origin) -> Fetched<Arc<ModFile>>;

    fn tree(&self, module: Module, origin: &Origin) -> Fetched<Arc<Tree>>;

    fn package(&self, module: Module, origin: &Origin, folder: &str) -> Fetched<Option<Arc<Package>>> {
        Ok(self.tree(module, origin)?.package(folder))
    }

    /// Whether reading this part of the module may take a download, which is then made in a batch.
    fn downloads(&self, module: Module, origin: &Origin, part: Download) -> bool;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Download {
    ModFile,
    Tree,
}

impl Modules for Store {
    fn mod_file(&self, _: Module, origin: &Origin) -> Fetched<Arc<ModFile>> {
        match origin {
            Origin::Release(release) => self.mod_file(*release),
            Origin::Folder(folder) => self.local_mod_file(folder),
        }
    }

    fn tree(&self, _: Module, origin: &Origin) -> Fetched<Arc<Tree>> {
        match origin {
            Origin::Release(release) => self.tree(*release),
            Origin::Folder(folder) => self.local_mod_file(folder).map(|_| self.local_tree(folder)),
        }
    }

    fn downloads(&self, _: Module, _: &Origin, _: Download) -> bool {
        true
    }
}
