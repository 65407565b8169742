//! Reads go's module cache, and the standard library. Nothing here downloads.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use jiff::Timestamp;
use rayon::prelude::*;

use super::checksum;
use crate::formats::modfile::{self, Dialect, ModFile};
use crate::formats::module::escape;
use crate::formats::{GoVersion, Module, Name, Version};
use crate::io::cache::Cache;
use crate::io::cache::bundle::{Bundle, Stamp};
use crate::io::source::scan;
use crate::io::source::tree::{Scanned, Tree};
use crate::io::{Failure, Fetched, Go, Lack, files};

/// Where go keeps what.
#[derive(Debug, Clone)]
struct Layout(PathBuf);

impl Layout {
    fn download_folder(&self, path: Name) -> PathBuf {
        self.0.join(["cache/download/", &escape(&path), "/@v"].concat())
    }

    fn download_file(&self, module: Module, extension: &str) -> PathBuf {
        self.download_folder(module.path).join([&escape(module.version.as_str()), ".", extension].concat())
    }

    fn source_folder(&self, module: Module) -> PathBuf {
        self.0.join(&*escape(&module.argument()))
    }

    /// Of the file that holds the module's sum, and of its folder. `None` unless it is extracted in full.
    fn tree_stamps(&self, module: Module) -> Option<[Stamp; 2]> {
        let sum_file = self.download_file(module, "ziphash");
        let stamps = [Stamp::of(&sum_file)?, Stamp::of(&self.source_folder(module))?];
        (!sum_file.with_extension("partial").exists()).then_some(stamps)
    }
}

pub struct ModuleCache {
    layout: Layout,
    cache: Cache,
    mod_files: Bundle<Module, Stamp, Arc<ModFile>, Fetched<Arc<ModFile>>>,
    trees: Bundle<Module, [Stamp; 2], Scanned, Arc<Tree>>,
    /// By Go release and import path.
    standard: Bundle<(GoVersion, Name), (), bool>,
}

impl ModuleCache {
    /// `folder` is the analysed one.
    pub fn open(go: Option<&Go>, cache: &Cache, folder: &Path) -> Self {
        let layout = Layout(go.map_or_else(default_root, |go| go.settings.module_cache.clone()));
        let toolchain = go.map(|go| (&go.settings.root, &go.settings.release));
        Self {
            trees: Bundle::open(cache, format!("trees {folder:?} {layout:?}"), {
                let layout = layout.clone();
                move |module| layout.tree_stamps(module)
            }),
            mod_files: Bundle::open(cache, format!("go.mod {folder:?} {layout:?}"), {
                let layout = layout.clone();
                move |module| Stamp::of(&layout.download_file(module, "mod"))
            }),
            standard: Bundle::open(cache, format!("standard {folder:?} {toolchain:?}"), |_| Some(())),
            layout,
            cache: cache.clone(),
        }
    }

    /// `None` if it has not been downloaded.
    pub fn mod_file(&self, module: Module) -> Option<Fetched<Arc<ModFile>>> {
        let read = || {
            let bytes = fs::read(self.layout.download_file(module, "mod")).ok()?;
            let file = parse_dependency(&String::from_utf8_lossy(&bytes), &format!("the go.mod of {module}"));
            Some(file.map(|file| {
                Arc::new(ModFile { sum: Some(Name::from(&checksum::of_mod_file(&bytes))), ..file })
            }))
        };
        self.mod_files.get(module, |_, stored| stored.map(Ok).or_else(read))
    }

    /// `None` if it has not been downloaded and extracted in full.
    pub fn tree(&self, module: Module) -> Option<Arc<Tree>> {
        let read = |stamps: [Stamp; 2]| {
            let sum = fs::read_to_string(self.layout.download_file(module, "ziphash")).ok();
            let sum = sum.filter(|sum| sum.starts_with("h1:"))?;
            Some(Scanned::load(sum.trim(), &format!("{stamps:?}"), &self.cache))
        };
        self.trees.get(module, |stamps, stored| {
            let scanned = stored.or_else(|| read(stamps))?;
            Some(Arc::new(Tree::released(module, self.layout.source_folder(module), scanned)))
        })
    }

    pub fn is_standard(&self, go: &Go, package: Name) -> bool {
        let look = || scan::has_go_files(&go.settings.root.join("src").join(package));
        self.standard.get((go.version, package), |(), stored| Some(stored.unwrap_or_else(look))) == Some(true)
    }

    /// Whether the release has a go.mod of its own, and not the one line that a proxy makes up.
    pub fn has_own_mod_file(&self, module: Module) -> bool {
        let text = fs::read_to_string(self.layout.download_file(module, "mod"));
        text.is_ok_and(|text| text != format!("module {}\n", module.path))
    }

    /// The time of a release, if go has looked it up before.
    pub fn time(&self, module: Module) -> Option<Timestamp> {
        let info: serde_json::Value =
            serde_json::from_slice(&fs::read(self.layout.download_file(module, "info")).ok()?).ok()?;
        let time: Timestamp = info["Time"].as_str()?.parse().ok()?;
        // Where a proxy gives no time, go notes the year 1.
        (time > Timestamp::UNIX_EPOCH).then_some(time)
    }

    /// The versions of a module whose source is here. This is not the published list.
    pub fn downloaded_versions(&self, path: Name) -> Vec<Version> {
        let entries = fs::read_dir(self.layout.download_folder(path)).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| Version::parse(entry.file_name().to_str()?.strip_suffix(".ziphash")?))
            .collect()
    }

    /// Keeps what was read in this run for the next. Import lists are also kept by module, for any project.
    pub fn save(&self) {
        let mut grown = self.trees.values();
        grown.retain(|tree| tree.has_grown());
        grown.par_iter().filter_map(|tree| tree.scanned()).for_each(|scanned| scanned.save(&self.cache));
        self.trees.save(!grown.is_empty(), |tree| tree.scanned());
        self.mod_files.save(false, |file| file.clone().ok());
        self.standard.save(false, |is_standard| Some(*is_standard));
    }
}

fn default_root() -> PathBuf {
    let gopath = files::path_from_env("GOPATH").and_then(|list| env::split_paths(&list).next());
    let gopath = gopath.or(env::home_dir().map(|home| home.join("go"))).unwrap_or_default();
    files::path_from_env("GOMODCACHE").unwrap_or(gopath.join("pkg/mod"))
}

/// `name` is what an error calls the file.
pub fn parse_dependency(text: &str, name: &str) -> Fetched<ModFile> {
    modfile::parse(text, Dialect::Dependency)
        .map_err(|error| Failure::new(Lack::Malformed, &error.in_file(name).to_string()))
}
