//! What the search knows about releases. It asks as late as it can, and go.mod files before source.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use super::Trial;
use super::conflicts::{Aspect, Obstacle};
use super::search::focus::Focus;
use crate::formats::constraint::Platform;
use crate::formats::modfile::ModFile;
use crate::formats::module::{is_within, relative_to};
use crate::formats::{GoVersion, Map, Module, Name, Set, Version};
use crate::io::cache::shelves::{Key, key_of};
use crate::io::{Failure, Fetched, Lack, Store};
use crate::resolve::releases::versions;
use crate::resolve::{Manifest, Outcome, View};
use crate::rules::{Analyzer, known_splits};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Free,
    /// A `replace` holds it at another of its versions.
    Pinned,
    /// It is the project's own, or a `replace` takes its code from elsewhere.
    Replaced,
}

pub struct Catalog<'a> {
    pub start: Vec<&'a Outcome>,
    focus: Focus,
    analyzer: &'a Analyzer,
    /// The lowest version whose code a build has at the start.
    pub present: Map<Name, Version>,
    standings: Map<Name, Standing>,
    go_lines: Map<Name, GoVersion>,
    lowest_go_line: Option<GoVersion>,
    /// The modules whose go.mod go reads, so that their requirements count.
    read: RefCell<Set<Name>>,
    /// Versions that a proxy may serve without listing them.
    hints: RefCell<Map<Name, BTreeSet<Version>>>,
    candidates: RefCell<Map<Name, Rc<[Version]>>>,
    observed: RefCell<Map<(Module, Aspect, usize), Key>>,
    /// Releases whose source cannot be had.
    sourceless: RefCell<Map<Module, Failure>>,
}

fn views_of<'a>(outcomes: &[&'a Outcome]) -> impl Iterator<Item = (usize, &'a View)> {
    outcomes.iter().enumerate().flat_map(|(part, outcome)| outcome.views.iter().map(move |view| (part, view)))
}

fn manifests_in<'a>(
    focus: &Focus,
    outcomes: impl Iterator<Item = &'a Outcome>,
) -> impl Iterator<Item = &'a Manifest> {
    outcomes.enumerate().flat_map(move |(part, outcome)| {
        let members = outcome.state.manifests.iter().enumerate();
        members.filter(move |(member, _)| focus.has((part, *member))).map(|(_, manifest)| manifest)
    })
}

impl<'a> Catalog<'a> {
    pub fn new(start: Vec<&'a Outcome>, focus: Focus, analyzer: &'a Analyzer) -> Self {
        let (mut present, mut standings) = (Map::<Name, (bool, bool, Version)>::default(), Map::default());
        let focused: Set<Name> = views_of(&start)
            .filter(|(part, view)| focus != Focus::All && focus.covers(*part, view))
            .flat_map(|(_, view)| view.graph().build_list().into_iter().map(|module| module.path))
            .collect();
        for (part, view) in views_of(&start) {
            let (scope, is_outside) = (view.scope(), !focus.covers(part, view));
            for module in view.graph().build_list() {
                let entry =
                    (is_outside, view.roots.version(module.path).is_none(), scope.in_effect(module).version);
                present.entry(module.path).and_modify(|known| *known = entry.min(*known)).or_insert(entry);
            }
            let binds = |path: Name| !is_outside || !focused.contains(&path);
            let replaced = scope.replaced().filter(|old| binds(old.path)).filter_map(|old| {
                let module = view
                    .graph()
                    .selection(old.path)
                    .unwrap_or(Module::new(old.path, Version::zero_pseudo("0")?));
                let (line, new) = scope.replacement(module)?;
                let standing = match new.pin_of(old.path) {
                    Some(_) if line.version.is_none() => Standing::Pinned,
                    _ if line.version.is_some() && new.release().is_some() => Standing::Free,
                    _ => Standing::Replaced,
                };
                Some((old.path, standing))
            });
            for (path, standing) in replaced.chain(
                scope.mains().filter(|_| scope.is_workspace).map(|main| (main.path, Standing::Replaced)),
            ) {
                standings
                    .entry(path)
                    .and_modify(|known: &mut Standing| *known = standing.max(*known))
                    .or_insert(standing);
            }
        }
        if let [only] = start[..] {
            standings.extend(only.project.members.iter().map(|member| (member.path, Standing::Replaced)));
        }
        let present = present.into_iter().map(|(path, (.., version))| (path, version)).collect();
        let mut go_lines: Map<Name, GoVersion> = Map::default();
        for manifest in manifests_in(&focus, start.iter().copied()) {
            let go = manifest.go.unwrap_or_else(GoVersion::undeclared);
            manifest.required().for_each(|module| {
                _ = go_lines.entry(module.path).and_modify(|lowest| *lowest = go.min(*lowest)).or_insert(go)
            });
        }
        let (read, hints, candidates, observed, sourceless) = Default::default();
        let catalog = Self {
            start,
            focus,
            analyzer,
            present,
            standings,
            lowest_go_line: go_lines.values().min().copied(),
            go_lines,
            read,
            hints,
            candidates,
            observed,
            sourceless,
        };
        catalog.start.iter().for_each(|outcome| catalog.note_read(outcome));
        catalog
    }

    pub fn store(&self) -> &'a Store {
        &self.start[0].project.store
    }

    fn views(&self) -> impl Iterator<Item = &'a View> {
        views_of(&self.start).filter(|(part, view)| self.focus.covers(*part, view)).map(|(_, view)| view)
    }

    /// The lowest version that a go.mod in the focus has of a module.
    pub fn reached(&self, trial: &Trial, path: Name) -> Option<Version> {
        let manifests = manifests_in(&self.focus, trial.parts.iter().map(|part| &part.outcome));
        manifests.filter_map(|manifest| manifest.required_version(path)).min()
    }

    pub fn present(&self, path: Name) -> Option<Version> {
        self.present.get(&path).copied()
    }

    /// The highest version whose code a build has at the start.
    pub fn highest(&self, path: Name) -> Option<Version> {
        let code = |view: &View| Some(view.scope().in_effect(view.graph().selection(path)?).version);
        views_of(&self.start).filter_map(|(_, view)| code(view)).max()
    }

    pub fn standing(&self, path: Name) -> Standing {
        self.standings.get(&path).copied().unwrap_or(Standing::Free)
    }

    pub fn pinned(&self) -> Set<Name> {
        self.standings
            .iter()
            .filter(|(_, standing)| **standing == Standing::Pinned)
            .map(|(path, _)| *path)
            .collect()
    }

    pub fn is_read(&self, path: Name) -> bool {
        self.read.borrow().contains(&path)
    }

    /// An evaluation shows which new modules become roots.
    pub fn note_read(&self, outcome: &Outcome) {
        for graph in outcome.views.iter().map(View::graph) {
            let read = graph.modules().filter(|module| {
                !module.is_main() && graph.is_selected(*module) && graph.pruning_of(*module).is_some()
            });
            self.read.borrow_mut().extend(read.map(|module| module.path));
        }
    }

    /// The lowest `go` line among the members that require the module, or else among all.
    pub fn go_line(&self, path: Name) -> Option<GoVersion> {
        self.go_lines.get(&path).copied().or(self.lowest_go_line)
    }

    /// The selected dependencies that require a path at the start, each with the version.
    pub fn demands(&self, path: Name) -> BTreeSet<(Module, Version)> {
        let of_view = |view: &'a View| {
            let demands = view.graph().demands(path).into_iter();
            demands
                .filter(|(by, _)| !by.is_main() && view.graph().is_selected(*by) && !self.is_own(by.path))
                .map(|(by, version)| (view.scope().in_effect(by), version))
        };
        self.views().flat_map(of_view).collect()
    }

    fn is_own(&self, path: Name) -> bool {
        self.standing(path) == Standing::Replaced
            && self.start.iter().any(|outcome| outcome.project.member(path).is_some())
    }

    pub fn hint(&self, module: Module) {
        if self.hints.borrow_mut().entry(module.path).or_default().insert(module.version) {
            self.candidates.borrow_mut().remove(&module.path);
        }
    }

    /// Asks for the version lists of several modules at once, which saves a round trip for each.
    pub fn fetch_candidates(&self, paths: impl IntoIterator<Item = Name>) {
        let (store, paths) = (
            self.store(),
            Vec::from_iter(paths.into_iter().filter(|path| !self.candidates.borrow().contains_key(path))),
        );
        store.fetch_listings(&paths);
        let latest =
            paths.iter().filter_map(|path| Some(Module::new(*path, store.listing(*path).ok()?.latest?)));
        store.fetch_mod_files(&latest.collect::<Vec<_>>());
    }

    /// The versions that a proposal may name, ascending: not retracted, excluded or replaced, and of the kind in use.
    pub fn candidates(&self, path: Name) -> Rc<[Version]> {
        let list = || {
            let (store, present) = (self.store(), self.present(path));
            let mut listed =
                versions::usable(store, path).unwrap_or_else(|_| store.downloaded_versions(path));
            let uses_prereleases =
                present.is_some_and(|version| version.is_prerelease() && !version.is_pseudo());
            let has_releases = listed.iter().any(|version| !version.is_prerelease());
            listed.retain(|version| !version.is_prerelease() || uses_prereleases || !has_releases);
            let newest_commit = store
                .listing(path)
                .ok()
                .and_then(|listing| listing.latest)
                .filter(|latest| latest.is_pseudo());
            let hinted =
                self.hints.borrow().get(&path).cloned().unwrap_or_default().into_iter().chain(newest_commit);
            listed.extend(hinted.filter(|version| {
                !matches!(versions::retraction(store, Module::new(path, *version)), Ok(Some(_)))
            }));
            let last_real = listed.iter().copied().filter(|version| !version.is_incompatible()).max();
            if listed.iter().any(|version| version.is_incompatible())
                && !present.is_some_and(Version::is_incompatible)
                && last_real.is_some_and(|version| store.has_own_mod_file(Module::new(path, version)))
            {
                listed.retain(|version| !version.is_incompatible());
            }
            let is_diverted = |module: Module| {
                self.views().any(|view| {
                    view.scope().replacement(module).is_some_and(|(line, _)| line.version.is_some())
                })
            };
            listed.retain(|version| {
                !self.is_excluded(Module::new(path, *version)) && !is_diverted(Module::new(path, *version))
            });
            Rc::from_iter(listed.into_iter().chain(present).collect::<BTreeSet<_>>())
        };
        self.candidates.borrow_mut().entry(path).or_insert_with(list).clone()
    }

    /// Of many candidates, the first of each minor release and those that a go.mod names.
    pub fn milestones(&self, path: Name) -> Rc<[Version]> {
        const MANY: usize = 24;
        let (all, hints) =
            (self.candidates(path), self.hints.borrow().get(&path).cloned().unwrap_or_default());
        let is_first = |index: usize| index == 0 || all[index - 1].minor() != all[index].minor();
        let kept = (0..all.len())
            .filter(|index| all.len() <= MANY || is_first(*index) || hints.contains(&all[*index]));
        kept.map(|index| all[index]).collect()
    }

    pub fn is_excluded(&self, module: Module) -> bool {
        self.views().any(|view| view.scope().is_excluded(module))
    }

    pub fn fetch_mod_files(&self, modules: impl IntoIterator<Item = Module>) {
        self.store().fetch_mod_files(&Vec::from_iter(modules));
    }

    /// Downloads the releases together, and tells whether all of them could be had.
    pub fn fetch_sources(&self, modules: &[Module]) -> bool {
        self.store().fetch_trees(modules);
        let failed = modules.iter().filter_map(|module| Some((*module, self.store().tree(*module).err()?)));
        let failed: Vec<_> = failed.filter(|(_, failure)| !self.is_excused(*failure)).collect();
        self.sourceless.borrow_mut().extend(failed.iter().copied());
        failed.is_empty()
    }

    /// Saved output is often read without go, and a fix then says that it is not proved.
    fn is_excused(&self, failure: Failure) -> bool {
        failure.lack == Lack::Offline && self.start[0].project.saved().is_some()
    }

    /// The go.mod of a release that go could use.
    pub fn mod_file(&self, module: Module) -> Result<Arc<ModFile>, Obstacle> {
        let file = match (self.sourceless.borrow().get(&module), self.store().mod_file(module)) {
            (_, Err(failure)) if self.is_excused(failure) => Arc::default(),
            (Some(&failure), _) | (_, Err(failure)) => return Err(Obstacle::Unavailable(failure)),
            (None, Ok(file)) => file,
        };
        let too_new = self.start[0].view().scope().too_new(&file).and(file.go_version());
        let switches = self.start[0].project.go.as_ref().is_some_and(|go| go.settings.switches);
        match (file.path().filter(|path| *path != module.path), too_new.filter(|_| !switches)) {
            (Some(declared), _) => Err(Obstacle::Renamed(declared)),
            (_, Some(needed)) => Err(Obstacle::NeedsGo(needed)),
            _ => Ok(file),
        }
    }

    /// What is known of an aspect without reading anything.
    pub fn known(&self, module: Module, aspect: Aspect, target: usize) -> Option<Key> {
        match aspect {
            Aspect::Any | Aspect::Version | Aspect::Minor | Aspect::Banned | Aspect::Affected { .. } => {
                self.look(module, aspect, target).ok()
            }
            _ => self.observed.borrow().get(&(module, aspect, target)).copied(),
        }
    }

    /// A value that is equal for two releases if they are alike in the aspect.
    pub fn observe(&self, module: Module, aspect: Aspect, target: usize) -> Fetched<Key> {
        let keep = |key: &Key| _ = self.observed.borrow_mut().insert((module, aspect, target), *key);
        let known = self.known(module, aspect, target).or_else(|| self.lasting_claim(module, aspect, target));
        known.map_or_else(|| self.look(module, aspect, target), Ok).inspect(keep)
    }

    /// A claim that the present release and one beyond `module` both make is taken to hold in between.
    /// A driver registers its name in every release, and reading them all would download gigabytes.
    fn lasting_claim(&self, module: Module, aspect: Aspect, target: usize) -> Option<Key> {
        let present = self.present(module.path).filter(|_| matches!(aspect, Aspect::Claims { .. }))?;
        let read = |version: Version| self.look(module.at(version), aspect, target).ok();
        let claimed = read(present).filter(|key| *key == key_of(blake3::Hasher::new().update(b"true")))?;
        let mut beyond = self.candidates(module.path).to_vec();
        beyond.retain(|version| {
            version.cmp(&module.version) == module.version.cmp(&present) && *version != present
        });
        if module.version > present {
            beyond.reverse();
        }
        let steps =
            std::iter::successors(Some(beyond.len()), |left| Some(left / 2)).take_while(|left| *left > 0);
        steps
            .map(|left| beyond[beyond.len() - left])
            .any(|version| read(version) == Some(claimed))
            .then_some(claimed)
    }

    fn look(&self, module: Module, aspect: Aspect, target: usize) -> Fetched<Key> {
        let store = self.store();
        let folder = |package: Name| relative_to(package.as_str(), &module.path).unwrap_or_default();
        let seen = match aspect {
            Aspect::Any => String::new(),
            Aspect::Version => module.version.to_string(),
            Aspect::Minor => format!("{}.{}", module.version.major(), module.version.minor()),
            Aspect::Banned => self.analyzer.policy.bans.iter().any(|ban| ban.covers(module)).to_string(),
            Aspect::Affected { id, package } => self.is_affected(module, id, package).to_string(),
            Aspect::Requires(path) => format!("{:?}", store.mod_file(module)?.required_version(path)),
            Aspect::Provides(package) => store.tree(module)?.provides(folder(package)).to_string(),
            Aspect::Holds { child, package } => self.holds(module, child, package.map(folder))?.to_string(),
            Aspect::Claims { package, key } => {
                let found = store.tree(module)?.package(folder(package));
                found
                    .iter()
                    .flat_map(|found| &found.startup)
                    .any(|file| file.claims.contains(&key) || file.packages.contains(&key))
                    .to_string()
            }
            Aspect::Imports { package, import } => {
                let found = store.tree(module)?.package(folder(package));
                let uses = found.iter().flat_map(|found| &found.uses).filter(|used| used.path == import);
                format!("{:?}", uses.map(|used| (used.in_test, used.condition)).min())
            }
            Aspect::Source { package, excerpt } => {
                return Ok(
                    excerpt.digest(&store.tree(module)?.folder(folder(package)), &self.platform(target))
                );
            }
        };
        Ok(key_of(blake3::Hasher::new().update(seen.as_bytes())))
    }

    fn is_affected(&self, module: Module, id: Name, package: Name) -> bool {
        let Some(database) = &self.analyzer.advisories else { return false };
        let advisories = database.advisories_for(module.path, &|name| is_within(&package, &name));
        let mut blocks =
            advisories.iter().filter(|advisory| advisory.id == id).flat_map(|found| &found.blocks);
        blocks.any(|block| block.covers(module.version) && block.names(&package, None))
    }

    fn platform(&self, target: usize) -> Platform {
        let checkers = self.analyzer.checkers.of(&self.start[0].project).unwrap_or_default();
        checkers.get(target).map(|checker| checker.platform().clone()).unwrap_or_default()
    }

    /// What the table of known splits rules out needs no download. What it recommends is still looked at.
    fn holds(&self, module: Module, child: Name, package_folder: Option<&str>) -> Fetched<bool> {
        let by_table = known_splits::contains(module, child);
        if by_table == Some(true) {
            return Ok(true);
        }
        match (self.store().tree(module), package_folder) {
            (Ok(tree), Some(folder)) => Ok(tree.provides(folder)),
            (Ok(tree), None) => {
                Ok(!tree.folders(relative_to(&child, &module.path).unwrap_or_default(), &|_| true).is_empty())
            }
            (Err(failure), _) => by_table.filter(|_| failure.lack == Lack::Offline).ok_or(failure),
        }
    }
}
