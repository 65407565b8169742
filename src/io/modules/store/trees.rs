//! The source of releases, and when it is downloaded.
//!
//! A search opens hundreds of releases only to rule them out, and a scheduled job starts each week with an empty
//! module cache. So a search may go by what an earlier run has read of a release with the same checksum. Such a
//! tree is *recalled*, and is downloaded only when it is asked something new.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::{Store, arguments, read_at_hand, recall};
use crate::formats::{Map, Module, Set, distinct, lock};
use crate::io::modules::proxy::Answer;
use crate::io::{Failure, Fetched, Tree, progress};

/// The number of modules from which a download shows how far it is.
const LONG_DOWNLOAD: usize = 10;

impl Store {
    /// Runs work in which recalled trees stand in for downloads. They do not show that go can still get the
    /// release, so they may rule a state out and never pass one.
    pub fn sparing_downloads<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.spares_downloads.swap(true, Ordering::Relaxed);
        let result = work();
        self.spares_downloads.store(before, Ordering::Relaxed);
        result
    }

    fn is_sparing(&self) -> bool {
        self.spares_downloads.load(Ordering::Relaxed) && !self.is_offline()
    }

    /// Whether any release has so far been read without its files.
    pub fn has_spared_downloads(&self) -> bool {
        lock(&self.trees).values().flatten().any(|tree| tree.absent_release().is_some())
    }

    /// Runs work that reads recalled trees. `None` if the files of one were needed and could not be had, which
    /// voids the result. From then on that release fails like any other that cannot be downloaded.
    pub fn unless_files_fail<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let before = self.failed_recalls();
        let result = work();
        (self.failed_recalls() == before).then_some(result)
    }

    fn failed_recalls(&self) -> usize {
        lock(&self.trees).values().flatten().filter(|tree| tree.download_failure().is_some()).count()
    }

    /// Opens the modules that need no download, and returns the others.
    pub fn read_trees(&self, modules: &[Module]) -> Vec<Module> {
        let mut absent = self.open_all(modules);
        if !self.is_sparing() {
            absent.extend(self.without_files(modules).into_iter().map(|(module, _)| module));
            return absent;
        }
        // The checksum comes with the go.mod, which pruning leaves unread for what only a dependency's tests import.
        let mut known = absent.clone();
        known.retain(|module| self.module_cache.may_be_recalled(*module));
        if known.is_empty() {
            return absent;
        }
        self.fetch_mod_files(&known);
        self.open_all(&absent)
    }

    fn open_all(&self, modules: &[Module]) -> Vec<Module> {
        read_at_hand(&self.trees, modules, |module| module.path, |module| self.open(module))
    }

    fn open(&self, module: Module) -> Option<Fetched<Arc<Tree>>> {
        if let Some(tree) = self.module_cache.tree(module) {
            return Some(Ok(tree));
        }
        if !self.is_sparing() {
            return None;
        }
        self.module_cache.recalled_tree(module, &self.proxy).map(Ok)
    }

    /// The recalled trees of these releases that have not been downloaded.
    fn without_files(&self, modules: &[Module]) -> Vec<(Module, Arc<Tree>)> {
        let known = lock(&self.trees);
        let mut recalled = Vec::new();
        for module in modules {
            if let Some(Ok(tree)) = known.get(module)
                && tree.absent_release().is_some()
            {
                recalled.push((*module, tree.clone()));
            }
        }
        recalled
    }

    pub fn fetch_trees(&self, modules: &[Module]) {
        self.download(&self.read_trees(modules));
    }

    /// Gets in one go the files of the recalled trees among these.
    pub fn fetch_files(&self, modules: &[Module]) {
        let absent = self.without_files(modules).into_iter().map(|(module, _)| module);
        self.download(&Vec::from_iter(absent));
    }

    /// Why the files of a recalled release could not be had, if that is so.
    pub fn failed_recall(&self, module: Module) -> Option<Failure> {
        lock(&self.trees).get(&module)?.as_ref().ok()?.download_failure()
    }

    /// Gets in one go the files of the recalled trees that no run has yet looked into at these folders.
    pub fn fetch_unseen_folders<'a>(&self, folders: impl Iterator<Item = (Module, &'a str)>) {
        if !self.is_sparing() {
            return;
        }
        let mut unseen = Vec::new();
        let known = lock(&self.trees);
        for (module, folder) in folders {
            if let Some(Ok(tree)) = known.get(&module)
                && tree.absent_release().is_some()
                && !tree.has_seen(folder)
            {
                unseen.push(module);
            }
        }
        drop(known);
        self.fetch_files(&unseen);
    }

    fn download(&self, absent: &[Module]) {
        let absent = distinct(absent.iter().copied());
        let recalled = Map::from_iter(self.without_files(&absent));
        let zipped =
            Set::from_iter(absent.iter().copied().filter(|module| self.module_cache.has_zip(*module)));
        for (&module, answer) in absent.iter().zip(self.ask_for_downloads(&absent)) {
            match recalled.get(&module) {
                Some(tree) => tree.settle_download(|sum| self.module_cache.receive(module, sum, &answer)),
                None => {
                    // What is on the disk counts, since go downloads some modules that it then refuses to use.
                    let tree = match zipped.contains(&module) {
                        true => self.module_cache.tree(module),
                        false => self.module_cache.downloaded_tree(module),
                    };
                    lock(&self.trees).insert(module, tree.ok_or_else(|| answer.why_absent()));
                }
            }
        }
    }

    fn ask_for_downloads(&self, absent: &[Module]) -> Vec<Answer> {
        let ask = || self.proxy.download(&arguments(absent));
        if absent.len() < LONG_DOWNLOAD {
            return ask();
        }
        progress::counting(absent.len(), self.module_cache.counter_of_extracted(absent), ask)
    }

    pub fn tree(&self, module: Module) -> Fetched<Arc<Tree>> {
        let tree = recall(&self.trees, &module, || self.fetch_trees(&[module])).and_then(|tree| {
            if !self.is_sparing() {
                tree.download()?;
            }
            tree.download_failure().map_or(Ok(tree), Err)
        });
        self.noting(module.path, Some(module.version), tree)
    }

    /// Whether the release is open, and has so far needed no scan in this run.
    pub fn remembers(&self, module: Module) -> bool {
        matches!(lock(&self.trees).get(&module), Some(Ok(tree)) if tree.is_remembered())
    }

    /// Whether something that was read of a release in this run may not be as it was released.
    pub fn has_met_damage(&self) -> bool {
        lock(&self.trees).values().flatten().any(|tree| tree.is_unfit_to_keep())
    }
}
