//! What has to go to be rid of a module or of some packages: the `drop` fix, and the end of `why`.

use std::collections::{BTreeMap, BTreeSet};

use crate::findings::{Dropped, OwnImport, Removal};
use crate::formats::{Module, Name, Set};
use crate::resolve::{Edit, Loaded, Outcome, Step};
use crate::rules::evidence;
use crate::solve::PartId;
use crate::solve::search::proposal::{FileEdit, Proposal};

/// Beyond this many dependencies, nobody will drop them, and trying each would only cost time.
const MAX_MINIMISED: usize = 30;

/// Imports of the project to give up, by the module that provides them.
#[derive(Clone, Default)]
pub struct Cut {
    pub dependencies: BTreeMap<Module, BTreeSet<Name>>,
    pub own_imports: BTreeSet<Name>,
}

/// The packages of other modules that the project names itself: in an import, a `tool` line or an assumption.
fn entry_points(outcome: &Outcome) -> BTreeSet<usize> {
    let view = outcome.view();
    let mut named = BTreeSet::from_iter(0..view.packages.start_count);
    for loaded in view.packages.list.iter().filter(|loaded| view.is_own_code(loaded)) {
        named.extend(&loaded.imports);
        // The tests of another module of the repository are in no build of this one.
        if loaded.is_own() {
            named.extend(&loaded.test_imports);
        }
    }
    named.retain(|index| !view.is_own_code(&view.packages.list[*index]));
    named
}

/// The packages that the project still needs without these imports.
fn still_needed(outcome: &Outcome, given_up: &Set<Name>) -> Vec<usize> {
    let list = &outcome.view().packages.list;
    let mut order: Vec<usize> =
        entry_points(outcome).into_iter().filter(|index| !given_up.contains(&list[*index].path)).collect();
    let mut seen: Set<usize> = order.iter().copied().collect();
    let mut next = 0;
    while let Some(&index) = order.get(next) {
        order.extend(list[index].imports.iter().filter(|import| seen.insert(**import)));
        next += 1;
    }
    order
}

fn needed_modules(outcome: &Outcome, given_up: &Set<Name>) -> Set<Name> {
    let list = &outcome.view().packages.list;
    still_needed(outcome, given_up)
        .into_iter()
        .flat_map(|index| list[index].providers())
        .map(|module| module.path)
        .collect()
}

impl Cut {
    /// The project's imports that lead to any of `targets`.
    fn of_imports(outcome: &Outcome, targets: &[usize], moves: &dyn Fn(&Loaded) -> bool) -> Self {
        let packages = &outcome.view().packages;
        let routes = packages.routes_to(targets);
        let mut cut = Self::default();
        for loaded in entry_points(outcome)
            .into_iter()
            .filter(|index| routes.contains_key(index))
            .map(|index| &packages.list[index])
        {
            match loaded.dependency() {
                Some(module) if !moves(loaded) => {
                    cut.dependencies.entry(module).or_default().insert(loaded.path)
                }
                _ => cut.own_imports.insert(loaded.path),
            };
        }
        cut
    }

    pub fn for_packages(outcome: &Outcome, paths: &[Name]) -> Self {
        let targets: Vec<usize> =
            paths.iter().filter_map(|path| outcome.view().packages.position(*path)).collect();
        let mut cut = Self::of_imports(outcome, &targets, &|loaded| paths.contains(&loaded.path));
        // A dependency that has other imports stays, and only these go.
        let given_up = cut.given_up();
        let others = entry_points(outcome).into_iter().map(|index| &outcome.view().packages.list[index]);
        for module in others.filter(|loaded| !given_up.contains(&loaded.path)).filter_map(Loaded::dependency)
        {
            cut.own_imports.extend(cut.dependencies.remove(&module).unwrap_or_default());
        }
        cut
    }

    /// Every direct dependency that leads to the module, by its go.mod or by its imports.
    fn upper_bound(outcome: &Outcome, path: Name) -> Self {
        let (graph, packages) = (outcome.graph(), &outcome.view().packages);
        let routes = graph.routes_to(graph.versions_of(path));
        if outcome.project.saved().is_some() {
            return Self::of_graph(outcome, path, &routes.into_keys().collect());
        }
        let leads = |loaded: &Loaded| {
            loaded.in_all
                && !outcome.view().is_own_code(loaded)
                && loaded.dependency().is_some_and(|module| routes.contains_key(&module))
        };
        let targets: Vec<usize> =
            (0..packages.list.len()).filter(|index| leads(&packages.list[*index])).collect();
        let mut cut =
            Self::of_imports(outcome, &targets, &|loaded| loaded.module().is_some_and(|m| m.path == path));
        for loaded in entry_points(outcome).into_iter().map(|index| &packages.list[index]) {
            if let Some(imports) = loaded.dependency().and_then(|module| cut.dependencies.get_mut(&module)) {
                imports.insert(loaded.path);
            }
        }
        cut
    }

    /// Without a saved list, a dependency counts as direct if no other listed module requires it.
    fn of_graph(outcome: &Outcome, path: Name, leading: &Set<Module>) -> Self {
        let (graph, roots) = (outcome.graph(), &outcome.view().roots);
        let listed: Set<Module> = roots.list.iter().copied().collect();
        let brought: Set<Name> =
            listed.iter().flat_map(|root| graph.requirements(*root)).map(|module| module.path).collect();
        let has_list = outcome.project.saved().is_some_and(|saved| saved.has_list);
        let is_direct =
            |path: Name| if has_list { roots.direct.contains(&path) } else { !brought.contains(&path) };
        let requirers = roots
            .list
            .iter()
            .filter(|root| root.path != path && leading.contains(root) && is_direct(root.path));
        Self {
            dependencies: requirers.map(|root| (*root, BTreeSet::new())).collect(),
            own_imports: BTreeSet::new(),
        }
    }

    /// The fewest direct dependencies without which the module leaves the graph.
    pub fn for_module(outcome: &Outcome, path: Name) -> Self {
        let is_rid = |cut: &Self| {
            cut.resolve(outcome, Some(path)).is_some_and(|after| after.graph().selected(path).is_none())
        };
        let bound = Self::upper_bound(outcome, path);
        if outcome.project.has_modules() && is_rid(&bound) { bound.minimised(&is_rid) } else { bound }
    }

    /// Each dependency keeps the module in the graph or does not, whatever the others do. So a set from which
    /// none can be spared is also the smallest.
    fn minimised(mut self, is_enough: &dyn Fn(&Self) -> bool) -> Self {
        let candidates: Vec<Module> = self.dependencies.keys().copied().collect();
        if candidates.len() > MAX_MINIMISED {
            return self;
        }
        for module in &candidates {
            let mut fewer = self.clone();
            fewer.dependencies.remove(module);
            if is_enough(&fewer) {
                self = fewer;
            }
        }
        self
    }

    fn given_up(&self) -> Set<Name> {
        self.dependencies.values().flatten().chain(&self.own_imports).copied().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.dependencies.is_empty() && self.own_imports.is_empty()
    }

    /// The imports go, and with them the lines that tidy would remove if it could run.
    pub fn proposal(&self, part: PartId, outcome: &Outcome, module: Option<Name>) -> Proposal {
        let given_up = self.given_up();
        let (now, then) = (needed_modules(outcome, &Set::default()), needed_modules(outcome, &given_up));
        let mut edits = Vec::new();
        for (member, manifest) in outcome.edited.manifests.iter().enumerate() {
            for Module { path, .. } in manifest.required() {
                if Some(path) == module || (now.contains(&path) && !then.contains(&path)) {
                    edits.push(FileEdit {
                        part,
                        step: Step { member: Some(member), edit: Edit::DropRequire(path) },
                    });
                }
            }
        }
        Proposal { edits, given_up, ..Proposal::default() }
    }

    fn resolve(&self, outcome: &Outcome, module: Option<Name>) -> Option<Outcome> {
        let proposal = self.proposal(PartId::default(), outcome, module);
        outcome.instead(&proposal.scenario_of_edits(outcome)).ok()
    }

    pub fn describe(&self, outcome: &Outcome) -> Removal {
        let all = needed_modules(outcome, &Set::default());
        let mut removal = Removal::default();
        for (&module, imports) in &self.dependencies {
            let imports: Set<Name> = imports.iter().copied().collect();
            let rest = needed_modules(outcome, &imports);
            let modules_leaving =
                all.iter().filter(|path| **path != module.path && !rest.contains(path)).count();
            removal.dependencies.push(Dropped {
                module,
                files: importing_files(outcome, &imports),
                modules_leaving,
            });
        }
        for &package in &self.own_imports {
            removal
                .imports
                .push(OwnImport { package, files: importing_files(outcome, &Set::from_iter([package])) });
        }
        removal
    }
}

/// The project's files that import any of these packages, sorted.
fn importing_files(outcome: &Outcome, imports: &Set<Name>) -> Vec<String> {
    let mut names = BTreeSet::new();
    let view = outcome.view();
    for loaded in view.packages.list.iter().filter(|loaded| view.is_own_code(loaded)) {
        for used in loaded.uses().iter().filter(|used| used.seen_by_tidy && imports.contains(&used.path)) {
            if let Some((file, _)) = used.place {
                names.extend(evidence::own_file(view.scope(), loaded, &file));
            }
        }
    }
    Vec::from_iter(names)
}
