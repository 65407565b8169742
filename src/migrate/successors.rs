//! A heuristic for a package that a new major has moved or split off: which package has taken its place.
//!
//! containerd 2.0 moved most of its packages, and `errdefs` became a module of its own. So the candidates are
//! the packages of the new modules and of those that they require. [`super::likeness`] scores each one, and
//! this file picks among them.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::likeness::{Home, Likeness, MARGIN, belongs_to, last_element};
use super::surface::Candidate;
use crate::formats::module::{is_internal, is_within, join, split_major};
use crate::formats::{Map, Module, Name};
use crate::io::{Fetched, Store, Tree};
use crate::resolve::project::member::is_walked;

/// The leading elements of a module path that name its owner, as in `github.com/moby`.
const OWNER_ELEMENTS: usize = 2;

pub enum Successor {
    Found(Arc<Candidate>, Likeness),
    /// `--map` names it.
    Given(Arc<Candidate>),
    Internal(Name),
    Several(Vec<Name>),
    /// The package `new` is alike, but has come from `sibling`, another one of the old release.
    LookAlike {
        new: Name,
        sibling: Name,
    },
    None,
}

impl Successor {
    pub fn package(&self) -> Option<&Candidate> {
        match self {
            Self::Found(candidate, _) | Self::Given(candidate) => Some(candidate),
            _ => None,
        }
    }
}

/// A candidate that may be the successor.
struct Fit {
    package: Arc<Candidate>,
    likeness: Likeness,
}

/// The packages of the new modules, and as far as needed those of the modules that they require.
pub struct NewPackages<'a> {
    store: &'a Store,
    /// All packages of the old release.
    siblings: Vec<Candidate>,
    new: Vec<Module>,
    required: Vec<Module>,
    /// By module and folder.
    read: Map<(Module, String), Arc<Candidate>>,
}

impl<'a> NewPackages<'a> {
    pub fn new(store: &'a Store, old: Module, old_tree: &Tree, new: &[Module]) -> Fetched<Self> {
        let required = required_directly(store, old, new)?;
        let folders = old_tree.folders("", &is_walked);
        let mut siblings: Vec<Candidate> =
            folders.par_iter().map(|folder| Candidate::read(old, old_tree, folder)).collect();
        siblings.retain(Candidate::is_package);
        Ok(Self { store, siblings, new: new.to_vec(), required, read: Map::default() })
    }

    /// The packages of these modules whose folders `is_wanted` accepts.
    fn packages(
        &mut self,
        modules: &[Module],
        is_wanted: &dyn Fn(Module, &str) -> bool,
    ) -> Fetched<Vec<Arc<Candidate>>> {
        self.store.fetch_trees(modules);
        let mut found = Vec::new();
        for &module in modules {
            let tree = match self.store.tree(module) {
                Ok(tree) => tree,
                Err(failure) if failure.is_certain() && !self.new.contains(&module) => continue,
                Err(failure) => return Err(failure),
            };
            let mut folders = tree.folders("", &is_walked);
            folders.retain(|folder| is_wanted(module, folder));
            self.read_folders(module, &tree, &folders);
            found.extend(folders.into_iter().map(|folder| self.read[&(module, folder)].clone()));
        }
        found.retain(|candidate| candidate.is_package());
        Ok(found)
    }

    fn read_folders(&mut self, module: Module, tree: &Tree, folders: &[String]) {
        let mut unread = folders.to_vec();
        unread.retain(|folder| !self.read.contains_key(&(module, folder.clone())));
        let candidates: Vec<Candidate> =
            unread.par_iter().map(|folder| Candidate::read(module, tree, folder)).collect();
        for (folder, candidate) in unread.into_iter().zip(candidates) {
            self.read.insert((module, folder), Arc::new(candidate));
        }
    }

    /// The package of this path, in a new module or in one that they require.
    pub fn named(&mut self, package: Name, also_in: &[Module]) -> Fetched<Option<Arc<Candidate>>> {
        let mut modules = [&self.new, &self.required, also_in].concat();
        modules.retain(|module| is_within(&package, &module.path));
        let found = self.packages(&modules, &|module, folder| join(&module.path, folder) == package)?;
        Ok(found.into_iter().next())
    }

    /// The required modules that are related by their path are looked at first, which saves most downloads.
    pub fn successor(&mut self, old: &Candidate, used: &BTreeSet<String>) -> Fetched<Successor> {
        let (related, others): (Vec<Module>, Vec<Module>) =
            self.required.iter().partition(|module| self.is_related(module.path, old));
        let is_wanted = |module: Module, folder: &str| may_be_split_off(old, module, folder);

        let mut candidates = self.packages(&self.new.clone(), &|_, _| true)?;
        candidates.extend(self.packages(&related, &is_wanted)?);
        let near = self.best(old, used, candidates);
        if !matches!(near, Successor::None | Successor::LookAlike { .. }) {
            return Ok(near);
        }

        let candidates = self.packages(&others, &is_wanted)?;
        match self.best(old, used, candidates) {
            Successor::None => Ok(near),
            far => Ok(far),
        }
    }

    fn is_related(&self, module: Name, old: &Candidate) -> bool {
        self.new.iter().any(|new| owner(&new.path).eq(owner(&module)))
            || old.path.split('/').any(|element| element == last_element(&module))
            || old.surface.imports.iter().any(|import| is_within(import, &module))
    }

    fn home_of(&self, package: &Candidate) -> Home {
        if self.new.contains(&package.module) { Home::NewModule } else { Home::RequiredModule }
    }

    fn best(&self, old: &Candidate, used: &BTreeSet<String>, candidates: Vec<Arc<Candidate>>) -> Successor {
        let mut fits = Vec::new();
        let mut look_alike = None;
        for fit in self.plausible(old, used, candidates) {
            if let Some(sibling) = self.sibling_behind(old, &fit) {
                look_alike.get_or_insert(Successor::LookAlike { new: fit.package.path, sibling });
            } else {
                fits.push(fit);
            }
        }
        match &finalists(fits)[..] {
            [] => look_alike.unwrap_or(Successor::None),
            [only] if is_internal(&only.package.path) => Successor::Internal(only.package.path),
            [only] => Successor::Found(only.package.clone(), only.likeness),
            several => Successor::Several(several.iter().map(|fit| fit.package.path).collect()),
        }
    }

    /// The candidates that resemble the old package enough, the closest first.
    fn plausible(
        &self,
        old: &Candidate,
        used: &BTreeSet<String>,
        candidates: Vec<Arc<Candidate>>,
    ) -> Vec<Fit> {
        let mut fits = Vec::new();
        for package in candidates {
            if package.surface.is_program() != old.surface.is_program() {
                continue;
            }
            let likeness = Likeness::of(old, used, &package);
            if likeness.is_plausible(self.home_of(&package)) {
                fits.push(Fit { package, likeness });
            }
        }
        fits.sort_by(|a, b| b.likeness.score().total_cmp(&a.likeness.score()));
        fits
    }

    /// The other package of the old release from which a candidate has come, if there is one.
    fn sibling_behind(&self, old: &Candidate, Fit { package, likeness }: &Fit) -> Option<Name> {
        if package.path == old.path || (likeness.has_same_place && self.home_of(package) == Home::NewModule) {
            return None;
        }
        let mut others = self.siblings.iter().filter(|sibling| sibling.path != old.path);
        others.find(|sibling| belongs_to(sibling, old, package, likeness)).map(|sibling| sibling.path)
    }
}

/// The best of the fits, which come the closest first, and those that are as good.
fn finalists(mut fits: Vec<Fit>) -> Vec<Fit> {
    let Some(&Fit { likeness: closest, .. }) = fits.first() else { return fits };
    // A package that has only lost a few names is still the successor, though another may have those.
    if closest.has_most_names() {
        fits.retain(|fit| closest.score() - fit.likeness.score() < MARGIN);
    }
    fits.sort_by_key(|fit| Reverse(fit.likeness.shared_names_in_use()));
    let Some(&Fit { likeness: best, .. }) = fits.first() else { return fits };
    fits.retain(|fit| fit.likeness.used == best.used && best.score() - fit.likeness.score() < MARGIN);
    fits
}

/// The modules that the new ones require directly, apart from the old one and each other.
fn required_directly(store: &Store, old: Module, new: &[Module]) -> Fetched<Vec<Module>> {
    let mut required = Vec::new();
    for module in new {
        let file = store.mod_file(*module)?;
        required
            .extend(file.requires.iter().filter(|line| !line.value.indirect).map(|line| line.value.module));
    }
    required.retain(|module| {
        module.path != old.path
            && !module.version.is_placeholder()
            && new.iter().all(|new| new.path != module.path)
    });
    Ok(required)
}

fn owner(module: &str) -> impl Iterator<Item = &str> {
    let (unversioned, _) = split_major(module);
    unversioned.split('/').take(OWNER_ELEMENTS)
}

/// Whether a package of a required module is worth reading: the module's root, one that is called like the
/// old package, or one that the old package imports.
fn may_be_split_off(old: &Candidate, module: Module, folder: &str) -> bool {
    if is_internal(folder) {
        return false;
    }
    let path = join(&module.path, folder);
    folder.is_empty() || last_element(&path) == last_element(&old.path) || old.surface.imports.contains(&path)
}
