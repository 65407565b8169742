//! What the search knows about releases. It asks as late as it can, and go.mod files before source.
//!
//! Start at [`Catalog`], which has each module as it is before any move. `candidates` lists the releases that
//! a module could move to, and `aspects` compares two of them. `samples` has the guesses that save downloads.
//! `families` has the pins that go with each release of a parent.

mod aspects;
mod candidates;
mod families;
mod samples;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use super::conflicts::Aspect;
use super::search::focus::{Focus, Place};
use super::{Conflict, Obstacle, PartId, Trial};
use crate::formats::modfile::{ModFile, Replaced};
use crate::formats::target::Target;
use crate::formats::{GoVersion, Map, Module, Name, Set, Version};
use crate::io::cache::shelves::Key;
use crate::io::{Failure, Lack, Store};
use crate::resolve::pins::Family;
use crate::resolve::{Manifest, Outcome, View};
use crate::rules::test_failure::KnownFailures;
use crate::rules::{Analysis, Analyzer};

/// What decides the code of a module. The later ones win, where members differ.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Free,
    /// A `replace` keeps it at another of its versions.
    Pinned,
    /// Such a `replace` follows another module, which is its parent.
    Following,
    /// It is the project's own, or a `replace` takes its code from elsewhere.
    Replaced,
}

/// The selected dependencies that require a path, each with the version.
pub type Requirers = Rc<[(Module, Version)]>;

pub struct Catalog<'a> {
    pub start: Vec<&'a Outcome>,
    focus: Focus,
    analyzer: &'a Analyzer,
    /// The lowest version whose code a build has at the start.
    pub present: Map<Name, Version>,
    standings: Map<Name, Standing>,
    /// By their parents.
    families: Map<Name, Arc<Family>>,
    /// The parent of each following pin, with those that a release on trial would add.
    parents: RefCell<Map<Name, Name>>,
    /// For each module, the lowest `go` line among the members that require it.
    go_lines: Map<Name, GoVersion>,
    lowest_go_line: Option<GoVersion>,
    /// The modules whose go.mod go reads, so that their requirements count.
    read: RefCell<Set<Name>>,
    /// Versions that a proxy may serve without listing them.
    hints: RefCell<Map<Name, BTreeSet<Version>>>,
    candidates: RefCell<Map<Name, Rc<[Version]>>>,
    requirers: RefCell<Map<Name, Requirers>>,
    observed: RefCell<Map<(Module, Aspect, Target), Key>>,
    /// The releases that are taken to have an aspect without having been read.
    sampled: RefCell<Set<(Module, Aspect)>>,
    /// Releases whose source cannot be had.
    sourceless: RefCell<Map<Module, Failure>>,
}

impl<'a> Catalog<'a> {
    pub fn new(start: Vec<&'a Outcome>, focus: Focus, base: &'a [Analysis]) -> Self {
        let go_lines = go_lines(&start, &focus);
        let families = families::in_focus(base, &focus);
        let catalog = Self {
            present: present_versions(&start, &focus),
            standings: standings(&start, &focus),
            parents: RefCell::new(families::parents(&start, &families)),
            families,
            lowest_go_line: go_lines.values().min().copied(),
            go_lines,
            start,
            focus,
            analyzer: &base[0].analyzer,
            read: RefCell::default(),
            hints: RefCell::default(),
            candidates: RefCell::default(),
            requirers: RefCell::default(),
            observed: RefCell::default(),
            sampled: RefCell::default(),
            sourceless: RefCell::default(),
        };
        for outcome in &catalog.start {
            catalog.note_read(outcome);
        }
        catalog
    }

    pub fn test_failures(&self) -> &KnownFailures {
        &self.analyzer.test_failures
    }

    pub fn store(&self) -> &'a Store {
        &self.start[0].project.store
    }

    /// The builds in focus, at the start.
    fn views(&self) -> impl Iterator<Item = &'a View> {
        views_of(&self.start).filter(|(part, view)| self.focus.covers(*part, view)).map(|(_, view)| view)
    }

    /// The lowest version that a go.mod in the focus has of a module, or else that its pin has.
    pub fn reached(&self, trial: &Trial, path: Name) -> Option<Version> {
        if self.standing(path) == Standing::Pinned {
            return self.versions_after(trial).get(&path).copied();
        }
        let manifests = manifests_in(&self.focus, &trial.outcomes());
        manifests.into_iter().filter_map(|manifest| manifest.required_version(path)).min()
    }

    /// What `present` would be after the trial.
    pub fn versions_after(&self, trial: &Trial) -> Map<Name, Version> {
        present_versions(&trial.outcomes(), &self.focus)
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
        let standing = self.standings.get(&path).copied().unwrap_or(Standing::Free);
        if self.parent_of(path).is_some() { standing.max(Standing::Following) } else { standing }
    }

    pub fn is_free(&self, path: Name) -> bool {
        self.standing(path) == Standing::Free
    }

    pub fn pinned(&self) -> Set<Name> {
        self.standings.keys().copied().filter(|path| self.standing(*path) == Standing::Pinned).collect()
    }

    pub fn is_read(&self, path: Name) -> bool {
        self.read.borrow().contains(&path)
    }

    /// An evaluation shows which new modules become roots.
    pub fn note_read(&self, outcome: &Outcome) {
        let mut read = self.read.borrow_mut();
        for graph in outcome.views.iter().map(View::graph) {
            for module in graph.modules() {
                if !module.is_main() && graph.is_selected(module) && graph.pruning_of(module).is_some() {
                    read.insert(module.path);
                }
            }
        }
    }

    /// The lowest `go` line among the members that require the module, or else among all.
    pub fn go_line(&self, path: Name) -> Option<GoVersion> {
        self.go_lines.get(&path).copied().or(self.lowest_go_line)
    }

    /// What is against a release that would raise the `go` line to where a test fails.
    pub fn test_failure_by_go_line(&self, module: Module, file: &ModFile) -> Option<Obstacle> {
        let needed = file.go_version()?;
        if !needed.binds_consumers() || Some(needed) <= self.go_line(module.path) {
            return None;
        }
        let found = self.analyzer.test_failures.of_go_line(needed)?;
        Some(Obstacle::Conflict(Arc::new(Conflict::shown_by(&found.finding, *found.causes.first()?))))
    }

    /// Those at the start.
    pub fn requirers(&self, path: Name) -> Requirers {
        self.requirers.borrow_mut().entry(path).or_insert_with(|| self.find_requirers(path)).clone()
    }

    fn find_requirers(&self, path: Name) -> Requirers {
        let mut found = BTreeSet::new();
        for view in self.views() {
            for (by, version) in view.graph().demands(path) {
                if !by.is_main() && view.graph().is_selected(by) && !self.is_own(by.path) {
                    found.insert((view.scope().in_effect(by), version));
                }
            }
        }
        Rc::from_iter(found)
    }

    fn is_own(&self, path: Name) -> bool {
        self.standing(path) == Standing::Replaced
            && self.start.iter().any(|outcome| outcome.project.is_own(path))
    }

    pub fn is_excluded(&self, module: Module) -> bool {
        self.views().any(|view| view.scope().is_excluded(module))
    }

    /// Downloads the releases together. Those that cannot be had are no candidates from then on.
    pub fn fetch_sources(&self, modules: &[Module]) -> Result<(), Failure> {
        self.store().fetch_trees(modules);
        let mut result = Ok(());
        for &module in modules {
            if let Err(failure) = self.store().tree(module)
                && !self.is_excused(failure)
            {
                self.sourceless.borrow_mut().insert(module, failure);
                result = Err(failure);
            }
        }
        result
    }

    /// Saved output is often read without go, and a fix then says that it is not proved.
    fn is_excused(&self, failure: Failure) -> bool {
        failure.lack == Lack::Offline && self.start[0].project.saved().is_some()
    }

    /// The go.mod of a release that go could use.
    pub fn mod_file(&self, module: Module) -> Result<Arc<ModFile>, Obstacle> {
        if let Some(failure) = self.sourceless.borrow().get(&module) {
            return Err(Obstacle::Unavailable(*failure));
        }
        let file = match self.store().mod_file(module) {
            Ok(file) => file,
            Err(failure) if self.is_excused(failure) => Arc::default(),
            Err(failure) => return Err(Obstacle::Unavailable(failure)),
        };
        if let Some(declared) = file.path()
            && declared != module.path
        {
            return Err(Obstacle::Renamed(declared));
        }
        let switches = self.start[0].project.go.as_ref().is_some_and(|go| go.settings.switches);
        if !switches
            && self.start[0].view().scope().too_new(&file).is_some()
            && let Some(needed) = file.go_version()
        {
            return Err(Obstacle::NeedsGo(needed));
        }
        Ok(file)
    }
}

fn views_of<'a>(outcomes: &[&'a Outcome]) -> impl Iterator<Item = (PartId, &'a View)> {
    PartId::each(outcomes).flat_map(|(part, outcome)| outcome.views.iter().map(move |view| (part, view)))
}

fn manifests_in<'a>(focus: &Focus, outcomes: &[&'a Outcome]) -> Vec<&'a Manifest> {
    let mut manifests = Vec::new();
    for (part, outcome) in PartId::each(outcomes) {
        for place in Place::all_in(part, outcome).filter(|place| focus.has(*place)) {
            manifests.push(&outcome.state.manifests[place.member]);
        }
    }
    manifests
}

/// A build in focus goes before the others, and one whose go.mod lists the module before one that does not.
fn present_versions(start: &[&Outcome], focus: &Focus) -> Map<Name, Version> {
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    struct Sighting {
        is_outside: bool,
        is_unlisted: bool,
        version: Version,
    }
    let mut best: Map<Name, Sighting> = Map::default();
    for (part, view) in views_of(start) {
        for module in view.graph().build_list() {
            let seen = Sighting {
                is_outside: !focus.covers(part, view),
                is_unlisted: view.roots.version(module.path).is_none(),
                version: view.scope().in_effect(module).version,
            };
            let known = best.entry(module.path).or_insert(seen);
            *known = seen.min(*known);
        }
    }
    best.into_iter().map(|(path, seen)| (path, seen.version)).collect()
}

/// A `replace` outside the focus counts only for a module that no build in focus has.
fn standings(start: &[&Outcome], focus: &Focus) -> Map<Name, Standing> {
    let mut focused = Set::default();
    if *focus != Focus::All {
        for (_, view) in views_of(start).filter(|(part, view)| focus.covers(*part, view)) {
            focused.extend(view.graph().build_list().into_iter().map(|module| module.path));
        }
    }
    let mut standings: Map<Name, Standing> = Map::default();
    for (part, view) in views_of(start) {
        for old in view.scope().replaced() {
            if focus.covers(part, view) || !focused.contains(&old.path) {
                let known = standings.entry(old.path).or_insert(Standing::Free);
                *known = standing_in(view, old).max(*known);
            }
        }
        if view.scope().is_workspace {
            standings.extend(view.scope().mains().map(|main| (main.path, Standing::Replaced)));
        }
    }
    for outcome in start {
        standings.extend(outcome.project.own_modules.paths.iter().map(|path| (*path, Standing::Replaced)));
    }
    if let [only] = start {
        standings.extend(only.project.members.iter().map(|member| (member.path, Standing::Replaced)));
    }
    standings
}

fn standing_in(view: &View, old: Replaced) -> Standing {
    let any_version = || Some(Module::new(old.path, Version::zero_pseudo("0")?));
    let Some(module) = view.graph().selection(old.path).or_else(any_version) else { return Standing::Free };
    let Some((line, new)) = view.scope().replacement(module) else { return Standing::Free };
    match line.version {
        None if new.pin_of(old.path).is_some() => Standing::Pinned,
        // The line stops to apply once the module moves.
        Some(_) if new.release().is_some() => Standing::Free,
        _ => Standing::Replaced,
    }
}

fn go_lines(start: &[&Outcome], focus: &Focus) -> Map<Name, GoVersion> {
    let mut go_lines: Map<Name, GoVersion> = Map::default();
    for manifest in manifests_in(focus, start) {
        let go = manifest.go.unwrap_or_else(GoVersion::undeclared);
        for module in manifest.required() {
            let lowest = go_lines.entry(module.path).or_insert(go);
            *lowest = go.min(*lowest);
        }
    }
    go_lines
}
