//! Reads go's module cache, and the standard library. Only a recalled tree downloads, when it is asked something new.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fs};

use jiff::Timestamp;
use rayon::prelude::*;

use super::checksum;
use super::proxy::{Answer, Proxy};
use crate::formats::modfile::{self, Dialect, ModFile};
use crate::formats::module::escape;
use crate::formats::repository::RecordedOrigin;
use crate::formats::{GoVersion, Map, Module, Name, Version, lock};
use crate::io::cache::Cache;
use crate::io::cache::bundle::{Bundle, Stamp};
use crate::io::source::release::{self, Release};
use crate::io::source::scan;
use crate::io::source::tree::Tree;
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

    /// The `h1:` sum of a release that has been downloaded.
    fn sum(&self, module: Module) -> Option<String> {
        let sum = fs::read_to_string(self.download_file(module, "ziphash")).ok()?;
        sum.starts_with("h1:").then(|| sum.trim().to_owned())
    }

    /// The sum that a checksum database has for the files of a release. go keeps the record when it checks the
    /// go.mod, after it has verified it.
    fn recorded_sum(&self, module: Module) -> Option<String> {
        let start = format!("{module} ");
        for database in fs::read_dir(self.0.join("cache/download/sumdb")).ok()?.flatten() {
            let file = database.path().join("lookup").join(&*escape(&module.argument()));
            let record = fs::read_to_string(file).unwrap_or_default();
            if let Some(sum) = record.lines().find_map(|line| line.strip_prefix(&start)) {
                return Some(sum.to_owned());
            }
        }
        None
    }

    /// Notes that the copy of a release is new, and returns its sum. `None` if it is not there.
    fn note_download(&self, module: Module, cache: &Cache) -> Option<String> {
        let (stamps, sum) = (self.tree_stamps(module)?, self.sum(module)?);
        release::note_download(&sum, &format!("{stamps:?}"), cache);
        Some(sum)
    }

    fn receive(&self, module: Module, expected: Name, answer: &Answer, cache: &Cache) -> Fetched<()> {
        match self.note_download(module, cache) {
            Some(sum) if expected == sum.as_str() => Ok(()),
            Some(_) => Err(Failure::new(Lack::Mismatch, "its checksum is not that of the checksum database")),
            None => Err(answer.why_absent()),
        }
    }
}

pub struct ModuleCache {
    layout: Layout,
    cache: Cache,
    mod_files: Bundle<Module, Stamp, Arc<ModFile>, Fetched<Arc<ModFile>>>,
    trees: Bundle<Module, [Stamp; 2], Release, Arc<Tree>>,
    /// By Go release and import path.
    standard: Bundle<(GoVersion, Name), (), bool>,
    times: Mutex<Map<Module, Timestamp>>,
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
            times: Mutex::default(),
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
        self.open_tree(module, Tree::released)
    }

    /// go extracts a zip that is here already without checking it again, so that is no download to vouch for.
    pub fn has_zip(&self, module: Module) -> bool {
        self.layout.download_file(module, "zip").exists()
    }

    /// Like `tree`, for a release that go has just been asked to download.
    pub fn downloaded_tree(&self, module: Module) -> Option<Arc<Tree>> {
        self.layout.note_download(module, &self.cache)?;
        if self.layout.recorded_sum(module).is_some() {
            self.cache.put(&["recallable", &module.argument()], &true);
        }
        self.open_tree(module, Tree::just_downloaded)
    }

    fn open_tree(&self, module: Module, make: fn(PathBuf, Release) -> Tree) -> Option<Arc<Tree>> {
        let read = |stamps: [Stamp; 2]| {
            Some(Release::on_disk(module, &self.layout.sum(module)?, &format!("{stamps:?}"), &self.cache))
        };
        self.trees.get(module, |stamps, stored| {
            let release = stored.or_else(|| read(stamps))?;
            Some(Arc::new(make(self.layout.source_folder(module), release)))
        })
    }

    /// Whether an earlier run has had the release downloaded, and a checksum database had it then.
    pub fn may_be_recalled(&self, module: Module) -> bool {
        self.cache.get::<bool>(&["recallable", &module.argument()]).is_some()
    }

    /// A release that is not here, as an earlier run has read it. Without a checksum database, nothing says that
    /// its tag still stands for the same files.
    pub fn recalled_tree(&self, module: Module, proxy: &Arc<Proxy>) -> Option<Arc<Tree>> {
        if self.has_zip(module) {
            return None;
        }
        let release = Release::recalled(module, &self.layout.recorded_sum(module)?, &self.cache)?;
        let (layout, cache, proxy) = (self.layout.clone(), self.cache.clone(), proxy.clone());
        let fetch = move |sum: Name| {
            let answer = proxy.download(&[module.argument()]).pop().unwrap_or_default();
            layout.receive(module, sum, &answer, &cache)
        };
        Some(Arc::new(Tree::recalled(self.layout.source_folder(module), release, Box::new(fetch))))
    }

    /// Whether the download of a recalled release has brought the files that it was known by.
    pub fn receive(&self, module: Module, sum: Name, answer: &Answer) -> Fetched<()> {
        self.layout.receive(module, sum, answer, &self.cache)
    }

    /// Returns a function that counts how many of the releases are here by then.
    pub fn counter_of_extracted(&self, releases: &[Module]) -> impl Fn() -> usize + use<> {
        let (layout, releases) = (self.layout.clone(), releases.to_vec());
        move || releases.iter().filter(|release| layout.tree_stamps(**release).is_some()).count()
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
        if let Some(known) = lock(&self.times).get(&module) {
            return Some(*known);
        }
        let time = self.read_time(module)?;
        lock(&self.times).insert(module, time);
        Some(time)
    }

    fn read_info(&self, module: Module) -> Option<serde_json::Value> {
        serde_json::from_slice(&fs::read(self.layout.download_file(module, "info")).ok()?).ok()
    }

    pub fn recorded_origin(&self, module: Module) -> Option<RecordedOrigin> {
        serde_json::from_value(self.read_info(module)?.get_mut("Origin")?.take()).ok()
    }

    fn read_time(&self, module: Module) -> Option<Timestamp> {
        let time: Timestamp = self.read_info(module)?["Time"].as_str()?.parse().ok()?;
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

    /// Keeps what was read in this run for the next. `trees` are all that it has opened.
    pub fn save(&self, trees: &[Arc<Tree>]) {
        trees.par_iter().with_min_len(64).for_each(|tree| tree.save(&self.cache));
        let has_changed = trees.iter().any(|tree| tree.has_grown() || tree.is_unfit_to_keep());
        self.trees.save(has_changed, |tree| tree.release());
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
