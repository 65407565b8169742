//! The vendor folder. Mirrors modload/vendor.go.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::member::Document;
use crate::error::Result;
use crate::formats::modfile::ModFile;
use crate::formats::module::join;
use crate::formats::vendor::VendorList;
use crate::formats::{GoVersion, Module};
use crate::io::modules::{Download, Modules};
use crate::io::vendor::{self, Edits, ModuleEdits};
use crate::io::{Fetched, Origin, Package, Store, Tree, files};
use crate::resolve::View;

#[derive(Clone)]
pub struct Vendor {
    pub folder: PathBuf,
    pub list: Arc<VendorList>,
    /// It has files and no modules.txt, as the folder of another language has. It is never touched.
    pub is_foreign: bool,
    edits: Arc<OnceLock<Edits>>,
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
    /// The one beside a go.mod or go.work.
    pub fn read(owner: &Document, store: &Arc<Store>) -> Result<Option<Self>> {
        let folder = owner.folder().join("vendor");
        // With -mod=vendor go takes a missing folder for an empty one.
        let is_forced = store.go.as_ref().is_some_and(|go| go.settings.mod_flag.as_deref() == Some("vendor"));
        if !folder.is_dir() && !is_forced {
            return Ok(None);
        }
        let text = files::read_if_present(&folder.join(vendor::LIST))?;
        let list = VendorList::parse(text.as_deref().unwrap_or_default());
        if list.for_workspace == owner.path.ends_with("go.mod") && !is_forced {
            return Ok(None);
        }
        Ok(Some(Self {
            is_foreign: text.is_none() && !files::is_empty_folder(&folder),
            folder,
            list: Arc::new(list),
            edits: Arc::default(),
            store: store.clone(),
        }))
    }

    /// What differs from the files that go wrote. It reads the whole folder, once.
    pub fn edits(&self) -> &Edits {
        if let Some(edits) = self.edits.get() {
            return edits;
        }
        // Reading uses the thread pool, whose threads must not wait for each other here.
        let edits = self.read_edits();
        self.edits.get_or_init(|| edits)
    }

    /// The same, as the folder is at this moment.
    pub fn read_edits(&self) -> Edits {
        Edits::read(&self.folder, &self.list, &self.store)
    }

    /// The modules that have somebody's own work in them.
    pub fn patched_modules(&self) -> impl Iterator<Item = &ModuleEdits> {
        let modules = if self.is_foreign { &[] } else { self.edits().modules.as_slice() };
        modules.iter().filter(|edits| !edits.patched.is_empty())
    }
}

impl View {
    /// Whether a vendored module has the same code here, so that its edits still apply.
    pub fn keeps(&self, vendored: &ModuleEdits) -> bool {
        let path = vendored.module.path;
        let Some(selected) = self.graph().selection(path) else { return false };
        let is_same_code = match (self.scope().origin(selected), &vendored.origin) {
            // `migrate` judges a copy of the project, in which local folders have other paths.
            (Origin::Folder(_), Origin::Folder(_)) => true,
            (now, before) => now == *before,
        };
        // A load that fails may not get as far as the module.
        is_same_code && (!vendored.has_packages || self.uses(path) || self.stops_tidy())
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
        let tree = self.tree(module, origin)?;
        Ok(if is_its_own { tree.package(folder) } else { None })
    }

    fn downloads(&self, _: Module, _: &Origin, _: Download) -> bool {
        false
    }
}
