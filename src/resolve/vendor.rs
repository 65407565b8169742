//! The vendor folder. Mirrors modload/vendor.go.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Result;
use crate::formats::modfile::ModFile;
use crate::formats::module::join;
use crate::formats::vendor::VendorList;
use crate::formats::{GoVersion, Module};
use crate::io::modules::{Download, Modules};
use crate::io::{Fetched, Origin, Package, Store, Tree, files};

#[derive(Clone)]
pub struct Vendor {
    pub folder: PathBuf,
    pub list: Arc<VendorList>,
    store: Arc<Store>,
}

/// Whether go takes packages from a vendor folder, given this `go` line.
pub fn builds_from_vendor(store: &Store, go: Option<GoVersion>) -> bool {
    match store.go.as_ref().and_then(|go| go.settings.mod_flag.as_deref()) {
        Some(mode) => mode == "vendor",
        None => go.is_some_and(|go| go.at_least(14)),
    }
}

impl Vendor {
    /// The one beside the go.mod or go.work in `home`.
    pub fn read(home: &Path, is_workspace: bool, store: &Arc<Store>) -> Result<Option<Self>> {
        let folder = home.join("vendor");
        // With -mod=vendor go takes a missing folder for an empty one.
        let is_forced = store.go.as_ref().is_some_and(|go| go.settings.mod_flag.as_deref() == Some("vendor"));
        if !folder.is_dir() && !is_forced {
            return Ok(None);
        }
        let list =
            VendorList::parse(&files::read_if_present(&folder.join("modules.txt"))?.unwrap_or_default());
        Ok((list.for_workspace == is_workspace || is_forced).then(|| Self {
            folder,
            list: Arc::new(list),
            store: store.clone(),
        }))
    }
}

impl Modules for Vendor {
    fn mod_file(&self, _: Module, _: &Origin) -> Fetched<Arc<ModFile>> {
        Ok(Arc::default())
    }

    fn tree(&self, module: Module, _: &Origin) -> Fetched<Arc<Tree>> {
        Ok(self.store.local_tree(&self.folder.join(module.path)))
    }

    fn package(&self, module: Module, origin: &Origin, folder: &str) -> Fetched<Option<Arc<Package>>> {
        let is_its_own = self.list.packages.get(&join(&module.path, folder)) == Some(&module);
        Ok(self.tree(module, origin)?.package(folder).filter(|_| is_its_own))
    }

    fn downloads(&self, _: Module, _: &Origin, _: Download) -> bool {
        false
    }
}
