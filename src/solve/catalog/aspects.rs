//! Whether two releases of a module are alike in what a conflict is about.

use super::Catalog;
use crate::formats::constraint::Platform;
use crate::formats::module::{is_within, relative_to};
use crate::formats::target::Target;
use crate::formats::{Module, Name, Version};
use crate::io::cache::shelves::{Key, key_of};
use crate::io::{Fetched, Folder, Lack};
use crate::rules::known_splits;
use crate::solve::conflicts::{Aspect, Term};

impl Catalog<'_> {
    /// Whether the term is true of this version. It downloads what that takes, and what cannot be had is unlike.
    pub fn is_alike(&self, term: &Term, version: Version, target: Target) -> bool {
        if version == term.module.version {
            return true;
        }
        let Ok(seen) = self.observe(term.module.at(version), term.aspect, target) else { return false };
        self.observe(term.module, term.aspect, target) == Ok(seen)
    }

    /// Whether it can be read that the term is false of this version.
    pub fn is_unlike(&self, term: &Term, version: Version, target: Target) -> bool {
        self.observe(term.module.at(version), term.aspect, target).is_ok()
            && !self.is_alike(term, version, target)
    }

    /// The same as far as it is known or guessed already. This reads nothing.
    pub fn is_known_to_be_alike(&self, term: &Term, version: Version, target: Target) -> Option<bool> {
        if version == term.module.version {
            return Some(true);
        }
        let other = term.module.at(version);
        match self.known(other, term.aspect, target) {
            Some(seen) => Some(seen == self.known(term.module, term.aspect, target)?),
            None => self.sampled.borrow().contains(&(other, term.aspect)).then_some(true),
        }
    }

    /// Whether the release has been read for this aspect.
    pub(super) fn is_observed(&self, module: Module, aspect: Aspect, target: Target) -> bool {
        self.observed.borrow().contains_key(&(module, aspect, target))
    }

    fn known(&self, module: Module, aspect: Aspect, target: Target) -> Option<Key> {
        match aspect {
            Aspect::Any
            | Aspect::Version
            | Aspect::AtLeast(_)
            | Aspect::AtMost(_)
            | Aspect::Minor
            | Aspect::Banned
            | Aspect::Affected { .. } => self.observe(module, aspect, target).ok(),
            _ => self.observed.borrow().get(&(module, aspect, target)).copied(),
        }
    }

    /// A value that is equal for two releases if they are alike in the aspect.
    fn observe(&self, module: Module, aspect: Aspect, target: Target) -> Fetched<Key> {
        if let Some(known) = self.observed.borrow().get(&(module, aspect, target)) {
            return Ok(*known);
        }
        let mut seen = self.read_aspect(module, aspect, target);
        // A release whose download fails while it is read seems empty. A second reading has that failure.
        if self.store().failed_recall(module).is_some() {
            seen = self.read_aspect(module, aspect, target);
        }
        let seen = seen?;
        self.observed.borrow_mut().insert((module, aspect, target), seen);
        Ok(seen)
    }

    fn read_aspect(&self, module: Module, aspect: Aspect, target: Target) -> Fetched<Key> {
        let store = self.store();
        let seen = match aspect {
            Aspect::Any => String::new(),
            Aspect::Version => module.version.to_string(),
            Aspect::AtLeast(first) => (module.version >= first).to_string(),
            Aspect::AtMost(last) => (module.version <= last).to_string(),
            Aspect::Minor => format!("{}.{}", module.version.major(), module.version.minor()),
            Aspect::Banned => self.analyzer.policy.bans.iter().any(|ban| ban.covers(module)).to_string(),
            Aspect::Affected { id, package } => self.is_affected(module, id, package).to_string(),
            Aspect::Requires(path) => format!("{:?}", store.mod_file(module)?.required_version(path)),
            Aspect::Provides(package) => store.tree(module)?.provides(folder_of(package, module)).to_string(),
            Aspect::Contains { child, package } => self.contains(module, child, package)?.to_string(),
            Aspect::Claims { package, key } => self.claims(module, package, key)?.to_string(),
            Aspect::Imports { package, import } => {
                let found = store.tree(module)?.package(folder_of(package, module));
                let uses = found.iter().flat_map(|found| &found.uses).filter(|used| used.path == import);
                format!("{:?}", uses.map(|used| (used.in_test, used.condition)).min())
            }
            Aspect::Source { package, .. } if !store.tree(module)?.provides(folder_of(package, module)) => {
                String::new()
            }
            Aspect::Source { package, excerpt } => {
                let (tree, platform) = (store.tree(module)?, self.platform(target));
                let question = format!("{excerpt:?} {platform:?}");
                let hash = |folder: &Folder| excerpt.digest(folder, &platform);
                return tree.digest(folder_of(package, module), &question, hash);
            }
        };
        Ok(key_of(blake3::Hasher::new().update(seen.as_bytes())))
    }

    pub(super) fn claims(&self, module: Module, package: Name, key: u64) -> Fetched<bool> {
        let found = self.store().tree(module)?.package(folder_of(package, module));
        let mut files = found.iter().flat_map(|found| &found.startup);
        Ok(files.any(|file| file.claims.contains(&key) || file.packages.contains(&key)))
    }

    fn is_affected(&self, module: Module, id: Name, package: Name) -> bool {
        let Some(database) = &self.analyzer.advisories else { return false };
        let advisories = database.advisories_for(module.path, &|name| is_within(&package, &name));
        let mut blocks =
            advisories.iter().filter(|advisory| advisory.id == id).flat_map(|found| &found.blocks);
        blocks.any(|block| block.covers(module.version) && block.names(&package, None))
    }

    fn platform(&self, target: Target) -> Platform {
        let checker = self.analyzer.checkers.get(&self.start[0].project, target).ok().flatten();
        checker.map(|checker| checker.platform().clone()).unwrap_or_default()
    }

    /// Without downloads, the table of known splits is all that there is to go by.
    fn contains(&self, module: Module, child: Name, package: Option<Name>) -> Fetched<bool> {
        let tree = match self.store().tree(module) {
            Ok(tree) => tree,
            Err(failure) if failure.lack == Lack::Offline => {
                return known_splits::contains(module, child).ok_or(failure);
            }
            Err(failure) => return Err(failure),
        };
        match package {
            Some(package) => Ok(tree.provides(folder_of(package, module))),
            None => Ok(!tree.all_folders(folder_of(child, module)).is_empty()),
        }
    }
}

fn folder_of(package: Name, module: Module) -> &'static str {
    relative_to(package.as_str(), &module.path).unwrap_or_default()
}
