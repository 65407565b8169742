//! The modules as saved `go mod graph` and `go list -m -json all` output shows them.

use std::path::PathBuf;
use std::sync::Arc;

use crate::formats::modfile::ModFile;
use crate::formats::{Map, Module, Name, Set};
use crate::io::modules::{Download, Modules};
use crate::io::{Failure, Fetched, Lack, Origin, Store, Tree, files};

pub struct Saved {
    pub(in crate::resolve) store: Arc<Store>,
    pub has_graph: bool,
    pub has_list: bool,
    /// The requirements that the graph records, for every module that it mentions.
    pub requirements: Map<Module, Arc<ModFile>>,
    /// What the main modules required when the output was saved.
    pub roots: Set<Module>,
    pub folders: Map<Module, PathBuf>,
    /// The modules that the list shows to be in use.
    pub in_use: Set<Name>,
    /// What `go list -e` could not load.
    pub errors: Vec<(Module, String)>,
}

impl Saved {
    /// Where the list says that the module's files are, if they are still there.
    fn folder(&self, module: Module, origin: &Origin) -> Option<&PathBuf> {
        let is_its_own = |folder: &&PathBuf| match origin {
            // A fix may have replaced it, and go may have been stopped while it extracted.
            Origin::Release(release) => {
                folder.to_string_lossy().ends_with(&format!("@{}", release.version))
                    && !files::is_half_extracted(folder)
            }
            Origin::Folder(_) => folder.join("go.mod").is_file(),
        };
        self.folders.get(&module).filter(is_its_own).filter(|folder| folder.is_dir())
    }
}

impl Modules for Saved {
    fn mod_file(&self, module: Module, origin: &Origin) -> Fetched<Arc<ModFile>> {
        match (self.requirements.get(&module), origin) {
            (Some(recorded), _) => Ok(recorded.clone()),
            (None, Origin::Release(release)) => Store::mod_file(&self.store, *release),
            (None, Origin::Folder(_)) => Ok(Arc::default()),
        }
    }

    fn tree(&self, module: Module, origin: &Origin) -> Fetched<Arc<Tree>> {
        match (self.folder(module, origin), origin) {
            (Some(folder), _) => Ok(self.store.local_tree(folder)),
            (None, Origin::Release(release)) => Store::tree(&self.store, *release),
            (None, Origin::Folder(_)) => {
                Err(Failure::new(Lack::Offline, "its folder is not on this machine"))
            }
        }
    }

    fn downloads(&self, module: Module, origin: &Origin, part: Download) -> bool {
        match part {
            Download::ModFile => !self.requirements.contains_key(&module),
            Download::Tree => self.folder(module, origin).is_none(),
        }
    }
}
