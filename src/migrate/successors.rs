//! Which package has taken the place of an old one, judged by what both declare.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::likeness::{Likeness, MARGIN, belongs_to, last_element};
use super::surface::Candidate;
use crate::formats::module::{is_within, join, split_major};
use crate::formats::{Map, Module, Name};
use crate::io::{Fetched, Store, Tree};
use crate::resolve::project::member::is_walked;

pub enum Successor {
    Found(Arc<Candidate>, Likeness),
    /// `--map` names it.
    Given(Arc<Candidate>),
    Internal(Name),
    Several(Vec<Name>),
    /// This package is alike, and has come from that other one of the old release.
    LookAlike {
        new: Name,
        sibling: Name,
    },
    None,
}

pub fn is_internal(path: &str) -> bool {
    path.split('/').any(|element| element == "internal")
}

/// The packages of the new modules, and as far as needed those of the modules that they require.
pub struct NewPackages<'a> {
    store: &'a Store,
    /// All packages of the old release.
    siblings: Vec<Candidate>,
    new: Vec<Module>,
    required: Vec<Module>,
    read: Map<(Module, String), Arc<Candidate>>,
}

impl<'a> NewPackages<'a> {
    pub fn new(store: &'a Store, old: Module, old_tree: &Tree, new: &[Module]) -> Fetched<Self> {
        let files = new.iter().map(|module| store.mod_file(*module)).collect::<Fetched<Vec<_>>>()?;
        let lines = files.iter().flat_map(|file| &file.requires).map(|line| line.value);
        let is_other = |module: &Module| {
            module.path != old.path
                && !module.version.is_placeholder()
                && new.iter().all(|new| new.path != module.path)
        };
        let required = lines.filter(|line| !line.indirect).map(|line| line.module).filter(is_other).collect();
        let folders = old_tree.folders("", &is_walked);
        let mut siblings: Vec<Candidate> =
            folders.par_iter().map(|folder| Candidate::read(old, old_tree, folder)).collect();
        siblings.retain(|sibling| !sibling.surface.name.is_empty());
        Ok(Self { store, siblings, new: new.to_vec(), required, read: Map::default() })
    }

    fn packages(
        &mut self,
        modules: &[Module],
        is_wanted: &dyn Fn(Module, &str) -> bool,
    ) -> Fetched<Vec<Arc<Candidate>>> {
        self.store.fetch_trees(modules);
        let mut found = Vec::new();
        for &module in modules {
            let tree = match self.store.tree(module) {
                Err(failure) if failure.is_certain() && !self.new.contains(&module) => continue,
                tree => tree?,
            };
            let mut folders = tree.folders("", &is_walked);
            folders.retain(|folder| is_wanted(module, folder));
            let read = |folder: &String| {
                ((module, folder.clone()), Arc::new(Candidate::read(module, &tree, folder)))
            };
            let unread: Vec<_> = folders
                .par_iter()
                .filter(|folder| !self.read.contains_key(&(module, (*folder).clone())))
                .map(read)
                .collect();
            self.read.extend(unread);
            found.extend(folders.into_iter().map(|folder| self.read[&(module, folder)].clone()));
        }
        found.retain(|candidate| !candidate.surface.name.is_empty());
        Ok(found)
    }

    /// The package of this path, in a new module or in one that they require.
    pub fn named(&mut self, package: Name, also_in: &[Module]) -> Fetched<Option<Arc<Candidate>>> {
        let modules: Vec<Module> = self
            .new
            .iter()
            .chain(&self.required)
            .chain(also_in)
            .copied()
            .filter(|module| is_within(&package, &module.path))
            .collect();
        Ok(self
            .packages(&modules, &|module, folder| join(&module.path, folder) == package)?
            .into_iter()
            .next())
    }

    /// The required modules that are related by their path are looked at first, which saves most downloads.
    pub fn successor(&mut self, old: &Candidate, used: &BTreeSet<String>) -> Fetched<Successor> {
        let owner = |path: Name| split_major(path.as_str()).0.splitn(3, '/').take(2).collect::<Vec<_>>();
        let is_related = |module: &Module| {
            self.new.iter().any(|new| owner(new.path) == owner(module.path))
                || old.path.split('/').any(|element| element == last_element(&module.path))
                || old.surface.imports.iter().any(|import| is_within(import, &module.path))
        };
        let (related, others): (Vec<Module>, Vec<Module>) =
            self.required.iter().copied().partition(is_related);
        let may_be_it = |module: Module, folder: &str| {
            let path = join(&module.path, folder);
            !is_internal(folder)
                && (folder.is_empty()
                    || last_element(&path) == last_element(&old.path)
                    || old.surface.imports.contains(&path))
        };
        let mut candidates = self.packages(&self.new.clone(), &|_, _| true)?;
        candidates.extend(self.packages(&related, &may_be_it)?);
        match self.best(old, used, candidates) {
            nothing @ (Successor::None | Successor::LookAlike { .. }) => {
                let candidates = self.packages(&others, &may_be_it)?;
                match self.best(old, used, candidates) {
                    Successor::None => Ok(nothing),
                    found => Ok(found),
                }
            }
            found => Ok(found),
        }
    }

    /// The one public package of the new modules that declares a name, among those that have been read.
    pub fn only_with(&self, name: &str) -> Option<Name> {
        let mut found = self.read.values().filter(|package| {
            self.new.contains(&package.module)
                && package.surface.exported.contains(name)
                && !package.surface.is_program()
                && !is_internal(&package.path)
        });
        found.next().filter(|_| found.next().is_none()).map(|package| package.path)
    }

    /// The other package of the old release from which a candidate has come, if there is one.
    fn sibling_behind(&self, old: &Candidate, likeness: &Likeness, new: &Candidate) -> Option<Name> {
        if new.path == old.path || (likeness.has_same_place && self.new.contains(&new.module)) {
            return None;
        }
        let mut others = self.siblings.iter().filter(|sibling| sibling.path != old.path);
        others.find(|sibling| belongs_to(sibling, old, new, likeness)).map(|sibling| sibling.path)
    }

    fn best(&self, old: &Candidate, used: &BTreeSet<String>, candidates: Vec<Arc<Candidate>>) -> Successor {
        let mut fitting: Vec<(Likeness, Arc<Candidate>)> =
            candidates.into_iter().map(|new| (Likeness::of(old, used, &new), new)).collect();
        fitting.retain(|(likeness, new)| {
            new.surface.is_program() == old.surface.is_program()
                && likeness.is_plausible(self.new.contains(&new.module))
        });
        fitting.sort_by(|(a, _), (b, _)| b.score.total_cmp(&a.score));
        let mut look_alike = None;
        fitting.retain(|(likeness, new)| match self.sibling_behind(old, likeness, new) {
            Some(sibling) => {
                look_alike.get_or_insert(Successor::LookAlike { new: new.path, sibling });
                false
            }
            None => true,
        });
        let Some(&(closest, _)) = fitting.first() else { return look_alike.unwrap_or(Successor::None) };
        // A package that has only lost a few names is still the successor, though another may have those.
        if closest.has_most_names() {
            fitting.retain(|(other, _)| closest.score - other.score < MARGIN);
        }
        fitting.sort_by_key(|(likeness, _)| Reverse(likeness.used.0));
        let Some((best, candidate)) = fitting.first().cloned() else { return Successor::None };
        fitting.retain(|(other, _)| other.used == best.used && best.score - other.score < MARGIN);
        match fitting.len() {
            1 if is_internal(&candidate.path) => Successor::Internal(candidate.path),
            1 => Successor::Found(candidate, best),
            _ => Successor::Several(fitting.iter().map(|(_, new)| new.path).collect()),
        }
    }
}

impl Successor {
    pub fn package(&self) -> Option<&Candidate> {
        match self {
            Self::Found(candidate, _) | Self::Given(candidate) => Some(candidate),
            _ => None,
        }
    }
}
