//! The versions of a module that a proposal may name.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Catalog;
use crate::formats::{Module, Name, Version};
use crate::resolve::releases::versions;

impl Catalog<'_> {
    /// Ascending: not retracted, excluded or replaced, and of the kind in use.
    pub fn candidates(&self, path: Name) -> Rc<[Version]> {
        self.candidates.borrow_mut().entry(path).or_insert_with(|| self.find_candidates(path)).clone()
    }

    /// Asks for the version lists of several modules at once, which saves a round trip for each.
    pub fn fetch_candidates(&self, paths: impl IntoIterator<Item = Name>) {
        let unknown = paths.into_iter().filter(|path| !self.candidates.borrow().contains_key(path));
        self.store().fetch_latest(&Vec::from_iter(unknown));
    }

    /// Adds a version that some file names, since a proxy may serve it without listing it.
    pub fn hint(&self, module: Module) {
        if self.hints.borrow_mut().entry(module.path).or_default().insert(module.version) {
            self.candidates.borrow_mut().remove(&module.path);
        }
    }

    pub(super) fn hints_for(&self, path: Name) -> BTreeSet<Version> {
        self.hints.borrow().get(&path).cloned().unwrap_or_default()
    }

    fn find_candidates(&self, path: Name) -> Rc<[Version]> {
        let (store, present) = (self.store(), self.present(path));
        let mut listed = versions::usable(store, path).unwrap_or_else(|_| store.downloaded_versions(path));
        let uses_prereleases = present.is_some_and(|version| version.is_prerelease() && !version.is_pseudo());
        if !uses_prereleases && listed.iter().any(|version| !version.is_prerelease()) {
            listed.retain(|version| !version.is_prerelease());
        }
        listed.extend(self.unlisted(path));
        if !present.is_some_and(Version::is_incompatible) && self.has_left_incompatible_tags(path, &listed) {
            listed.retain(|version| !version.is_incompatible());
        }
        listed.retain(|version| {
            let module = Module::new(path, *version);
            !self.is_excluded(module) && !self.is_diverted(module)
        });
        Rc::from_iter(listed.into_iter().chain(present).collect::<BTreeSet<_>>())
    }

    /// The hinted versions, and the newest commit of a module without tags.
    fn unlisted(&self, path: Name) -> BTreeSet<Version> {
        let store = self.store();
        let mut unlisted = self.hints_for(path);
        if let Ok(listing) = store.listing(path) {
            unlisted.extend(listing.latest.filter(|latest| latest.is_pseudo()));
        }
        unlisted.retain(|version| {
            !matches!(versions::retraction(store, Module::new(path, *version)), Ok(Some(_)))
        });
        unlisted
    }

    /// go passes over `+incompatible` tags once the newest other release has a go.mod.
    fn has_left_incompatible_tags(&self, path: Name, listed: &[Version]) -> bool {
        let last_real = listed.iter().copied().filter(|version| !version.is_incompatible()).max();
        listed.iter().any(|version| version.is_incompatible())
            && last_real.is_some_and(|version| self.store().has_own_mod_file(Module::new(path, version)))
    }

    /// Whether a `replace` of just this version would give it other code.
    fn is_diverted(&self, module: Module) -> bool {
        self.views()
            .any(|view| view.scope().replacement(module).is_some_and(|(line, _)| line.version.is_some()))
    }
}
