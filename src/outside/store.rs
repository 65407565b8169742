//! Everything known about modules: read from go's module cache, fetched when absent, and remembered.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use rayon::prelude::*;

use super::cache::Cache;
use super::process::lock;
use super::proxy::{Answer, Failure, Fetched, Lack, Proxy};
use super::{Go, Tree, files, tree};
use crate::formats::modfile::{self, Dialect, ModFile};
use crate::formats::module::{escape, is_fetchable, prefixes};
use crate::formats::{Map, Module, Name, Version};

/// The published versions of a module, retracted ones included.
#[derive(Debug, Default)]
pub struct Listing {
    /// Ascending.
    pub versions: Vec<Version>,
    /// What `@latest` names when retractions are disregarded. For an untagged module, a pseudo-version.
    pub latest: Option<Version>,
}

/// Shorter than the time for which public proxies keep a version list themselves.
const LISTING_LIFE: Duration = Duration::from_secs(5 * 60);

type Memo<K, V> = Mutex<Map<K, Fetched<V>>>;

pub struct Store {
    pub go: Option<Go>,
    pub cache: Cache,
    module_cache: PathBuf,
    proxy: Proxy,
    mod_files: Memo<Module, Arc<ModFile>>,
    local_mod_files: Memo<PathBuf, Arc<ModFile>>,
    trees: Memo<Module, Arc<Tree>>,
    local_trees: Mutex<Map<PathBuf, Arc<Tree>>>,
    listings: Memo<Name, Arc<Listing>>,
    revisions: Memo<String, Version>,
    standard: Mutex<Map<Name, bool>>,
}

impl Store {
    pub fn new(go: Option<Go>) -> Self {
        Self {
            module_cache: go.as_ref().map_or_else(default_module_cache, |go| go.settings.gomodcache.clone()),
            proxy: Proxy::new(go.clone()),
            go,
            cache: Cache::open(),
            mod_files: Memo::default(),
            local_mod_files: Memo::default(),
            trees: Memo::default(),
            local_trees: Mutex::default(),
            listings: Memo::default(),
            revisions: Memo::default(),
            standard: Mutex::default(),
        }
    }

    pub fn is_offline(&self) -> bool {
        self.go.as_ref().is_none_or(|go| go.offline)
    }

    /// Whether GOPRIVATE or GONOPROXY covers the module.
    pub fn is_private(&self, path: Name) -> bool {
        let settings =
            self.go.as_ref().map(|go| format!("{},{}", go.settings.goprivate, go.settings.gonoproxy));
        let patterns = settings.or_else(|| env::var("GOPRIVATE").ok()).unwrap_or_default();
        let covers = |pattern: &str| {
            let pattern = glob::Pattern::new(pattern.trim_end_matches('/'));
            let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
            pattern.is_ok_and(|pattern| prefixes(&path).any(|prefix| pattern.matches_with(prefix, options)))
        };
        !is_fetchable(&path) || patterns.split(',').any(covers)
    }

    /// Has downloads checked against these go.sum lines.
    pub fn trust(&self, sums: &str) {
        self.proxy.trust(sums);
    }

    pub fn warm_graph(&self, directives: &str, unpruned: bool) {
        self.proxy.warm_graph(directives, unpruned);
    }

    fn download_folder(&self, path: Name) -> PathBuf {
        self.module_cache.join(format!("cache/download/{}/@v", escape(&path)))
    }

    fn download_file(&self, module: Module, extension: &str) -> PathBuf {
        self.download_folder(module.path).join(format!("{}.{extension}", escape(module.version.as_str())))
    }

    fn cached_mod_file(&self, module: Module) -> Option<Fetched<Arc<ModFile>>> {
        let bytes = fs::read(self.download_file(module, "mod")).ok()?;
        Some(parse_dependency(&String::from_utf8_lossy(&bytes), &format!("the go.mod of {module}")))
    }

    fn cached_tree(&self, module: Module) -> Option<Fetched<Arc<Tree>>> {
        let root = self.module_cache.join(escape(&module.argument()));
        let sum = fs::read_to_string(self.download_file(module, "ziphash")).ok()?;
        let whole =
            sum.starts_with("h1:") && root.is_dir() && !self.download_file(module, "partial").exists();
        whole.then(|| Ok(Arc::new(Tree::released(root, sum.trim().to_owned(), &self.cache))))
    }

    /// Reads the go.mod files that are in the module cache, and returns the modules whose are not.
    pub fn read_mod_files(&self, modules: &[Module]) -> Vec<Module> {
        read_cached(&self.mod_files, modules, |module| self.cached_mod_file(module))
    }

    /// Opens the modules that are in the module cache, and returns those that are not.
    pub fn read_trees(&self, modules: &[Module]) -> Vec<Module> {
        read_cached(&self.trees, modules, |module| self.cached_tree(module))
    }

    pub fn fetch_mod_files(&self, modules: &[Module]) {
        let absent = self.read_mod_files(modules);
        let answers = self.proxy.describe(&arguments(&absent));
        remember(&self.mod_files, &absent, answers, |module| self.cached_mod_file(module));
    }

    pub fn fetch_trees(&self, modules: &[Module]) {
        let absent = self.read_trees(modules);
        let answers = self.proxy.download(&arguments(&absent));
        remember(&self.trees, &absent, answers, |module| self.cached_tree(module));
    }

    pub fn mod_file(&self, module: Module) -> Fetched<Arc<ModFile>> {
        recall(&self.mod_files, &module, || self.fetch_mod_files(&[module]))
    }

    pub fn tree(&self, module: Module) -> Fetched<Arc<Tree>> {
        recall(&self.trees, &module, || self.fetch_trees(&[module]))
    }

    pub fn local_mod_file(&self, folder: &Path) -> Fetched<Arc<ModFile>> {
        let read = || {
            let file = folder.join("go.mod");
            let text = files::read_mod_file(&file)
                .map_err(|error| Failure::new(Lack::Malformed, &error.to_string()))?;
            parse_dependency(&text, &file.display().to_string())
        };
        lock(&self.local_mod_files).entry(folder.to_owned()).or_insert_with(read).clone()
    }

    pub fn local_tree(&self, folder: &Path) -> Arc<Tree> {
        let mut trees = lock(&self.local_trees);
        trees.entry(folder.to_owned()).or_insert_with(|| Arc::new(Tree::local(folder.to_owned()))).clone()
    }

    pub fn is_standard(&self, package: Name) -> bool {
        let provides = || {
            self.go
                .as_ref()
                .is_some_and(|go| tree::has_go_files(&go.settings.goroot.join("src").join(package)))
        };
        *lock(&self.standard).entry(package).or_insert_with(provides)
    }

    /// Whether the release has a go.mod of its own, and not the one line that a proxy makes up.
    pub fn has_own_mod_file(&self, module: Module) -> bool {
        let text = self
            .mod_file(module)
            .ok()
            .and_then(|_| fs::read_to_string(self.download_file(module, "mod")).ok());
        text.is_some_and(|text| text != format!("module {}\n", module.path))
    }

    pub fn fetch_listings(&self, paths: &[Name]) {
        let mut unknown: Vec<Name> = {
            let known = lock(&self.listings);
            paths.iter().copied().filter(|path| is_fetchable(path) && !known.contains_key(path)).collect()
        };
        unknown.sort();
        unknown.dedup();
        unknown.retain(|path| {
            let Some(listing) = self.recent_listing(*path) else { return true };
            lock(&self.listings).insert(*path, Ok(Arc::new(listing)));
            false
        });
        let queries: Vec<String> = unknown.iter().map(|path| format!("{path}@latest")).collect();
        let listings = self.proxy.list_versions(&queries).into_iter().map(|answer| {
            let answer = answer?;
            let mut versions: Vec<Version> =
                answer.versions.iter().filter_map(|v| Version::parse(v)).collect();
            versions.sort();
            match answer.failure() {
                Some(failure) if versions.is_empty() || !failure.is_certain() => Err(failure),
                _ => Ok(Arc::new(Listing { versions, latest: Version::parse(&answer.version) })),
            }
        });
        for (path, listing) in unknown.into_iter().zip(listings) {
            if let (Ok(Listing { versions, latest }), Some(proxy)) =
                (listing.as_deref(), self.remote_proxy(path))
            {
                let versions: Vec<&str> = versions.iter().map(|version| version.as_str()).collect();
                self.cache.put(
                    &["versions", proxy, &path],
                    &(SystemTime::now(), versions, latest.map(Version::as_str)),
                );
            }
            lock(&self.listings).insert(path, listing);
        }
    }

    /// The proxy setting, if asking about this module takes a round trip that is worth saving.
    fn remote_proxy(&self, path: Name) -> Option<&str> {
        let go = self.go.as_ref().filter(|go| !go.offline && !self.is_private(path))?;
        Some(go.settings.goproxy.as_str()).filter(|proxy| proxy.starts_with("https://"))
    }

    fn recent_listing(&self, path: Name) -> Option<Listing> {
        let (time, versions, latest): (SystemTime, Vec<String>, Option<String>) =
            self.cache.get(&["versions", self.remote_proxy(path)?, &path])?;
        let versions = versions.iter().filter_map(|version| Version::parse(version)).collect();
        (time.elapsed().ok()? < LISTING_LIFE)
            .then(|| Listing { versions, latest: latest.as_deref().and_then(Version::parse) })
    }

    pub fn listing(&self, path: Name) -> Fetched<Arc<Listing>> {
        recall(&self.listings, &path, || self.fetch_listings(&[path]))
    }

    /// The versions of a module whose source is in the module cache. This is not the published list.
    pub fn downloaded_versions(&self, path: Name) -> Vec<Version> {
        let entries = fs::read_dir(self.download_folder(path)).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| Version::parse(entry.file_name().to_str()?.strip_suffix(".ziphash")?))
            .collect()
    }

    /// The version that a commit, a branch or a tag stands for.
    pub fn revision(&self, path: Name, revision: &str) -> Fetched<Version> {
        let query = format!("{path}@{revision}");
        recall(&self.revisions, &query, || {
            for answer in self.proxy.describe(std::slice::from_ref(&query)) {
                let version =
                    answer.and_then(|answer| match (answer.failure(), Version::parse(&answer.version)) {
                        (None, Some(version)) => Ok(version),
                        (failure, _) => {
                            Err(failure.unwrap_or(Failure::new(Lack::Absent, "unknown revision")))
                        }
                    });
                lock(&self.revisions).insert(query.clone(), version);
            }
        })
    }

    /// Keeps the import lists that were scanned in this run.
    pub fn save(&self) {
        let trees: Vec<Arc<Tree>> = lock(&self.trees).values().flatten().cloned().collect();
        if trees.par_iter().filter(|tree| tree.save(&self.cache)).count() > 0 {
            self.cache.trim();
        }
    }
}

fn default_module_cache() -> PathBuf {
    let gopath = files::path_from_env("GOPATH").and_then(|list| env::split_paths(&list).next());
    let gopath = gopath.or(env::home_dir().map(|home| home.join("go"))).unwrap_or_default();
    files::path_from_env("GOMODCACHE").unwrap_or(gopath.join("pkg/mod"))
}

fn parse_dependency(text: &str, name: &str) -> Fetched<Arc<ModFile>> {
    modfile::parse(text, Dialect::Dependency)
        .map(Arc::new)
        .map_err(|error| Failure::new(Lack::Malformed, &error.in_file(name).to_string()))
}

fn arguments(modules: &[Module]) -> Vec<String> {
    modules.iter().map(|module| module.argument()).collect()
}

fn recall<K: Hash + Eq, V: Clone>(memo: &Memo<K, V>, key: &K, fetch: impl FnOnce()) -> Fetched<V> {
    let known = lock(memo).get(key).cloned();
    known.unwrap_or_else(|| {
        fetch();
        let unfetchable = Failure::new(Lack::Absent, "its path does not start with a host name");
        lock(memo).get(key).cloned().unwrap_or(Err(unfetchable))
    })
}

fn read_cached<V: Send>(
    memo: &Memo<Module, V>,
    modules: &[Module],
    read: impl Fn(Module) -> Option<Fetched<V>> + Sync,
) -> Vec<Module> {
    let mut unknown: Vec<Module> = {
        let known = lock(memo);
        modules
            .iter()
            .copied()
            .filter(|module| !known.contains_key(module) && is_fetchable(&module.path))
            .collect()
    };
    unknown.sort();
    unknown.dedup();
    let found: Vec<Option<Fetched<V>>> = unknown.par_iter().map(|module| read(*module)).collect();
    let mut known = lock(memo);
    let sort_in = |(module, found): (Module, Option<Fetched<V>>)| match found {
        Some(value) => known.insert(module, value).and(None),
        None => Some(module),
    };
    unknown.into_iter().zip(found).filter_map(sort_in).collect()
}

/// What is on the disk counts, since go downloads some modules that it then refuses to use.
fn remember<V>(
    memo: &Memo<Module, V>,
    modules: &[Module],
    answers: Vec<Fetched<Answer>>,
    read: impl Fn(Module) -> Option<Fetched<V>>,
) {
    for (module, answer) in modules.iter().zip(answers) {
        let value = read(*module).unwrap_or_else(|| {
            Err(answer?.failure().unwrap_or(Failure::new(Lack::Absent, "go knows it under another version")))
        });
        lock(memo).insert(*module, value);
    }
}
