//! Everything known about modules: read from go's module cache, fetched when absent, and remembered.

mod trees;

use std::collections::BTreeSet;
use std::env;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use rayon::prelude::*;

use super::listings::Listing;
use super::module_cache::{ModuleCache, parse_dependency};
use super::proxy::{Answer, Proxy, Route};
use crate::formats::modfile::ModFile;
use crate::formats::module::{is_fetchable, major_fits};
use crate::formats::repository::RecordedOrigin;
use crate::formats::{GoVersion, Map, Module, Name, Version, lock};
use crate::io::cache::Cache;
use crate::io::{Failure, Fetched, Go, Lack, Tree, files};

type Memo<K, V> = Mutex<Map<K, Fetched<V>>>;

/// Something that was asked for and not had.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Miss {
    pub path: Name,
    /// Absent for the list of versions.
    pub version: Option<Version>,
    pub failure: Failure,
}

pub struct Store {
    /// The release that go uses in the analysed folder. A project may need a newer one.
    pub go: Option<Arc<Go>>,
    newer_go: Memo<GoVersion, Arc<Go>>,
    misses: Mutex<BTreeSet<Miss>>,
    pub cache: Cache,
    module_cache: ModuleCache,
    proxy: Arc<Proxy>,
    mod_files: Memo<Module, Arc<ModFile>>,
    local_mod_files: Memo<PathBuf, Arc<ModFile>>,
    trees: Memo<Module, Arc<Tree>>,
    /// Whether what earlier runs have read of a release may stand in for its source.
    spares_downloads: AtomicBool,
    local_trees: Mutex<Map<PathBuf, Arc<Tree>>>,
    listings: Memo<Name, Arc<Listing>>,
    /// A version and its time, by `path@query`.
    revisions: Memo<String, (Name, Option<Timestamp>)>,
}

impl Store {
    /// `folder` is the analysed one.
    pub fn new(go: Option<Go>, folder: &Path) -> Self {
        let (cache, go) = (Cache::open(), go.map(Arc::new));
        Self {
            module_cache: ModuleCache::open(go.as_deref(), &cache, folder),
            proxy: Arc::new(Proxy::new(go.clone())),
            go,
            cache,
            newer_go: Memo::default(),
            misses: Mutex::default(),
            mod_files: Memo::default(),
            local_mod_files: Memo::default(),
            trees: Memo::default(),
            spares_downloads: AtomicBool::new(false),
            local_trees: Mutex::default(),
            listings: Memo::default(),
            revisions: Memo::default(),
        }
    }

    /// Whether no public module can be downloaded.
    pub fn is_offline(&self) -> bool {
        self.go.as_ref().is_none_or(|go| go.offline || go.settings.proxy_is_off)
    }

    /// The release to which go would switch for this `go` line. `None` if it would not switch.
    pub fn newer_go(&self, needed: GoVersion) -> Option<Fetched<Arc<Go>>> {
        let go = self.go.as_ref().filter(|go| go.settings.switches && go.version < needed)?;
        let mut known = lock(&self.newer_go);
        // Patch releases have one API, so one download serves a language version.
        let is_enough = |go: &&Arc<Go>| go.version >= needed && go.version.minor() == needed.minor();
        let at_hand = known.values().flatten().filter(is_enough).min_by_key(|go| go.version).cloned();
        let fetch = || known.entry(needed).or_insert_with(|| go.switch(needed).map(Arc::new)).clone();
        Some(self.noting("go".into(), None, at_hand.map_or_else(fetch, Ok)))
    }

    /// Notes a failure where it is used, since one in a download made in advance may never matter.
    fn noting<T>(&self, path: Name, version: Option<Version>, fetched: Fetched<T>) -> Fetched<T> {
        fetched.inspect_err(|&failure| _ = lock(&self.misses).insert(Miss { path, version, failure }))
    }

    pub fn misses(&self) -> Vec<Miss> {
        lock(&self.misses).iter().copied().collect()
    }

    /// Forgets misses that have been dealt with. An outage always stays, as anything may rest on it.
    pub fn forget_misses(&self, is_dealt_with: impl Fn(&Miss) -> bool) {
        lock(&self.misses).retain(|miss| miss.failure.lack == Lack::Outage || !is_dealt_with(miss));
    }

    /// Runs work on which the verdict does not rest, and returns its misses apart from the others.
    pub fn with_own_misses<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Miss>) {
        let others = std::mem::take(&mut *lock(&self.misses));
        let result = work();
        let own = std::mem::replace(&mut *lock(&self.misses), others);
        (result, own.into_iter().collect())
    }

    /// After a write, the project's folders have to be read anew.
    pub fn forget_local_files(&self) {
        lock(&self.local_mod_files).clear();
        lock(&self.local_trees).clear();
    }

    /// Whether GOPRIVATE or GONOPROXY covers the module.
    pub fn is_private(&self, path: Name) -> bool {
        let settings = self.go.as_ref().map(|go| go.settings.private.clone());
        let patterns = settings.or_else(|| env::var("GOPRIVATE").ok()).unwrap_or_default();
        !is_fetchable(&path) || patterns.split(',').any(|pattern| covers(pattern, path))
    }

    /// Whether the module's name is to be kept from public sites. A `*` in GONOSUMDB says nothing about a module,
    /// since it only switches the checksum database off.
    pub fn is_confidential(&self, path: Name) -> bool {
        let unchecked = self.go.as_ref().map_or("", |go| &go.settings.unchecked);
        self.is_private(path) || unchecked.split(',').any(|pattern| pattern != "*" && covers(pattern, path))
    }

    /// Whether go checks each module that is not confidential against the public checksum database.
    pub fn uses_public_checksums(&self) -> bool {
        let Some(go) = &self.go else { return false };
        go.settings.has_public_checksums && go.settings.unchecked.split(',').all(|pattern| pattern != "*")
    }

    /// Has downloads checked against these go.sum lines.
    pub fn trust(&self, sums: &str) {
        self.proxy.trust(sums);
    }

    pub fn warm_graph(&self, directives: &str, unpruned: bool) {
        self.proxy.warm_graph(directives, unpruned);
    }

    /// Reads the go.mod files that are in the module cache, and returns the modules whose are not.
    pub fn read_mod_files(&self, modules: &[Module]) -> Vec<Module> {
        read_at_hand(
            &self.mod_files,
            modules,
            |module| module.path,
            |module| self.module_cache.mod_file(module),
        )
    }

    /// The releases that come after one whose go.mod is known to be pruned. A `go` line hardly ever goes down.
    fn likely_pruned(&self, releases: &[Module]) -> Vec<Module> {
        if releases.len() < 2 {
            return Vec::new();
        }
        let mut first_pruned: Map<Name, Version> = Map::default();
        for (module, file) in lock(&self.mod_files).iter() {
            if file.as_ref().is_ok_and(|file| file.go_version().is_some_and(GoVersion::is_pruned)) {
                let first = first_pruned.entry(module.path).or_insert(module.version);
                *first = module.version.min(*first);
            }
        }
        let mut pruned = releases.to_vec();
        pruned.retain(|release| {
            major_fits(&release.path, release.version)
                && first_pruned.get(&release.path).is_some_and(|first| *first < release.version)
        });
        pruned
    }

    pub fn fetch_mod_files(&self, modules: &[Module]) {
        let mut absent = self.read_mod_files(modules);
        let pruned = self.likely_pruned(&absent);
        // `go list` takes one release after the other, with several round trips for each.
        if pruned.len() > 1 {
            self.proxy.warm_mod_files(&pruned);
            absent = self.read_mod_files(&absent);
        }
        let mut answers = self.proxy.describe(&arguments(&absent));
        // `go list` passes over a go.mod that it cannot get, and only a download says why.
        let (unexplained, silent): (Vec<Module>, Vec<&mut Answer>) = (absent.iter().zip(&mut answers))
            .filter(|(module, answer)| answer.failure.is_none() && answer.version == module.version.as_str())
            .filter(|(module, _)| self.module_cache.mod_file(**module).is_none())
            .unzip();
        silent
            .into_iter()
            .zip(self.proxy.download(&arguments(&unexplained)))
            .for_each(|(old, new)| old.failure = new.failure.map(Failure::or_refused));
        for (&module, answer) in absent.iter().zip(answers) {
            // What is on the disk counts, since go downloads some files that it then refuses to use.
            let file = self.module_cache.mod_file(module);
            let file = file.unwrap_or_else(|| Err(self.past_the_proxy(module.path, answer.why_absent())));
            lock(&self.mod_files).insert(module, file);
        }
    }

    pub fn mod_file(&self, module: Module) -> Fetched<Arc<ModFile>> {
        let file = recall(&self.mod_files, &module, || self.fetch_mod_files(&[module]));
        self.noting(module.path, Some(module.version), file)
    }

    pub fn local_mod_file(&self, folder: &Path) -> Fetched<Arc<ModFile>> {
        let read = || {
            let file = folder.join("go.mod");
            let text = files::read_mod_file(&file)
                .map_err(|error| Failure::new(Lack::Malformed, &error.to_string()))?;
            parse_dependency(&text, &file.display().to_string()).map(Arc::new)
        };
        lock(&self.local_mod_files).entry(folder.to_owned()).or_insert_with(read).clone()
    }

    pub fn local_tree(&self, folder: &Path) -> Arc<Tree> {
        let mut trees = lock(&self.local_trees);
        trees.entry(folder.to_owned()).or_insert_with(|| Arc::new(Tree::local(folder.to_owned()))).clone()
    }

    pub fn is_standard(&self, go: &Go, package: Name) -> bool {
        self.module_cache.is_standard(go, package)
    }

    /// Whether the release has a go.mod of its own, and not the one line that a proxy makes up.
    pub fn has_own_mod_file(&self, module: Module) -> bool {
        self.mod_file(module).is_ok() && self.module_cache.has_own_mod_file(module)
    }

    pub fn fetch_listings(&self, paths: &[Name]) {
        self.list(paths, Route::AsSet);
    }

    /// The same for paths that may well be no module.
    pub fn probe_listings(&self, paths: &[Name]) {
        self.list(paths, Route::ProxiesAlone);
    }

    /// Gets the lists of versions, and the go.mod of each latest release, which has the retractions. It notes no miss.
    pub fn fetch_latest(&self, paths: &[Name]) {
        self.fetch_listings(paths);
        let mut latest = Vec::new();
        for &path in paths {
            if let Some(Ok(listing)) = lock(&self.listings).get(&path) {
                latest.extend(listing.latest.map(|version| Module::new(path, version)));
            }
        }
        self.fetch_mod_files(&latest);
    }

    /// Reads the lists that a recent run has left, and returns the paths that have none.
    pub fn read_listings(&self, paths: &[Name]) -> Vec<Name> {
        let recent = |path| Some(Ok(Arc::new(Listing::recent(&self.cache, self.remote_proxy(path)?, path)?)));
        read_at_hand(&self.listings, paths, |path| path, recent)
    }

    fn list(&self, paths: &[Name], route: Route) {
        let unknown = self.read_listings(paths);
        let queries: Vec<String> = unknown.iter().map(|path| format!("{path}@latest")).collect();
        for (path, answer) in unknown.into_iter().zip(self.proxy.list_versions(&queries, route)) {
            let listing = Listing::of(path, &answer).map_err(|failure| self.past_the_proxy(path, failure));
            if let (Ok(listing), Some(proxy)) = (&listing, self.remote_proxy(path)) {
                listing.save(&self.cache, proxy, path);
            }
            lock(&self.listings).insert(path, listing.map(Arc::new));
        }
    }

    /// Many networks reach a proxy and no repository, so there the proxy's 404 is the last word.
    fn past_the_proxy(&self, path: Name, failure: Failure) -> Failure {
        let has_asked =
            self.go.as_ref().is_some_and(|go| go.settings.asks_proxy_first) && !self.is_private(path);
        match has_asked && failure.is_about_the_repository() {
            true => Failure::new(
                Lack::Refused,
                "the proxy does not have it, and its repository cannot be reached",
            ),
            false => failure,
        }
    }

    /// The proxy setting, if asking about this module takes a round trip that is worth saving.
    fn remote_proxy(&self, path: Name) -> Option<&str> {
        let go = self.go.as_ref().filter(|go| !go.offline && !self.is_private(path))?;
        go.settings.remote_proxy.as_deref()
    }

    pub fn listing(&self, path: Name) -> Fetched<Arc<Listing>> {
        self.noting(path, None, recall(&self.listings, &path, || self.fetch_listings(&[path])))
    }

    /// The versions of a module whose source is in the module cache. This is not the published list.
    pub fn downloaded_versions(&self, path: Name) -> Vec<Version> {
        self.module_cache.downloaded_versions(path)
    }

    /// The version that a query stands for, and its time, in go's words.
    pub fn query(&self, path: Name, query: &str) -> Fetched<(Name, Option<Timestamp>)> {
        let (version, query) = (Version::parse(query), format!("{path}@{query}"));
        let found = recall(&self.revisions, &query, || self.ask_about(std::slice::from_ref(&query)));
        self.noting(path, version, found)
    }

    fn ask_about(&self, queries: &[String]) {
        for (query, answer) in queries.iter().zip(self.proxy.describe(queries)) {
            let found = (Name::from(&answer.version), answer.time.parse().ok());
            lock(&self.revisions).insert(query.clone(), answer.failure.map_or(Ok(found), Err));
        }
    }

    /// Asks for the times of several releases at once.
    pub fn fetch_times(&self, modules: &[Module]) {
        let mut undated = modules.to_vec();
        undated.retain(|module| {
            is_fetchable(&module.path)
                && self.module_cache.time(*module).is_none()
                && !lock(&self.revisions).contains_key(&module.argument())
        });
        self.ask_about(&arguments(&undated));
    }

    /// The time of a release's commit. A proxy need not give one.
    pub fn time(&self, module: Module) -> Fetched<Option<Timestamp>> {
        if let Some(time) = self.module_cache.time(module) {
            return Ok(Some(time));
        }
        self.query(module.path, module.version.as_str())?;
        Ok(self.module_cache.time(module).or_else(|| module.version.commit_time()))
    }

    /// Where a release comes from. It is at hand after `fetch_times`, if the proxy says so at all.
    pub fn recorded_origin(&self, module: Module) -> Option<RecordedOrigin> {
        self.module_cache.recorded_origin(module)
    }

    /// The version that a commit, a branch or a tag stands for.
    pub fn revision(&self, path: Name, revision: &str) -> Fetched<Version> {
        Version::parse(&self.query(path, revision)?.0).ok_or(Failure::new(Lack::Absent, "unknown revision"))
    }

    /// Keeps what this run has read, for the next.
    pub fn save(&self) {
        let trees = Vec::from_iter(lock(&self.trees).values().flatten().cloned());
        tracing::debug!(releases = trees.len(), mod_files = lock(&self.mod_files).len(), "opened");
        self.module_cache.save(&trees);
    }
}

#[cfg(test)]
impl Store {
    pub(in crate::io) fn insert_release(&self, module: Module, file: ModFile, tree: Arc<Tree>) {
        lock(&self.mod_files).insert(module, Ok(Arc::new(file)));
        lock(&self.trees).insert(module, Ok(tree));
    }

    pub(in crate::io) fn insert_listing(&self, path: Name, listing: Listing) {
        lock(&self.listings).insert(path, Ok(Arc::new(listing)));
    }

    pub(in crate::io) fn insert_local_tree(&self, tree: Arc<Tree>) {
        lock(&self.local_trees).insert(tree.root().to_owned(), tree);
    }
}

/// Whether a pattern, as GOPRIVATE has them, matches the path or a start of it.
fn covers(pattern: &str, path: Name) -> bool {
    let pattern = glob::Pattern::new(pattern.trim_end_matches('/'));
    let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    pattern.is_ok_and(|pattern| path.prefixes().any(|prefix| pattern.matches_with(&prefix, options)))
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

/// Reads what needs no download, and returns the keys that do need one.
fn read_at_hand<K: Copy + Hash + Ord + Sync, V: Send>(
    memo: &Memo<K, V>,
    keys: &[K],
    path_of: fn(K) -> Name,
    read: impl Fn(K) -> Option<Fetched<V>> + Sync,
) -> Vec<K> {
    let mut unknown: Vec<K> = {
        let known = lock(memo);
        keys.iter().copied().filter(|key| !known.contains_key(key) && is_fetchable(&path_of(*key))).collect()
    };
    unknown.sort();
    unknown.dedup();
    let found: Vec<Option<Fetched<V>>> = unknown.par_iter().with_min_len(64).map(|key| read(*key)).collect();
    let mut known = lock(memo);
    let mut absent = Vec::new();
    for (key, found) in unknown.into_iter().zip(found) {
        match found {
            Some(value) => drop(known.insert(key, value)),
            None => absent.push(key),
        }
    }
    absent
}
