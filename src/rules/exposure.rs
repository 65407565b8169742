//! Which advisories cover the versions of a project, and which of the affected packages it builds.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::policy::Acceptance;
use super::{Analyzer, evidence};
use crate::advisories::{Database, Evidence};
use crate::formats::advisory::{Advisory, Block, Doubt};
use crate::formats::modfile::{Replaced, Source};
use crate::formats::module::{is_within, owner, relative_to};
use crate::formats::target::{BuildSpec, Target};
use crate::formats::{Map, Module, Name, Set, Version, distinct};
use crate::resolve::{Found, Loaded, Outcome, Scope, View};

/// An advisory that covers a selected version.
#[derive(Clone)]
pub struct Exposure {
    /// If any of its packages is built, it has only the blocks that name one.
    pub advisory: Advisory,
    /// The release whose code the module has, or for a fork a version of the original.
    pub module: Module,
    /// The module as the build selects it, and the `replace` that applies to that.
    pub selected: Module,
    pub replace: Option<(Replaced, Source)>,
    /// The affected packages that a configured platform builds, tests and tools included, or that a scanner
    /// has seen in a build of its own.
    pub packages: Vec<Name>,
    /// The builds that have one of those.
    pub targets: Vec<Target>,
    /// It applies to no configured build, and may to one for another platform or with other tags.
    pub is_in_other_builds: bool,
    /// A `replace` takes the code from elsewhere, so nobody knows whether it has the flaw.
    pub is_forked: bool,
    /// It is a module of the repository, which is no dependency however it is reached.
    pub is_own: bool,
    /// The position of a view that has it.
    pub view: usize,
}

/// The id, the module, and whether that is forked.
pub type Key = (Name, Module, bool);

impl Exposure {
    pub fn key(&self) -> Key {
        (self.advisory.id, self.module, self.is_forked)
    }

    pub fn is_imported(&self) -> bool {
        !self.packages.is_empty()
    }

    pub fn doubt(&self) -> Option<Doubt> {
        self.advisory.doubt(self.module.version)
    }

    /// Whether `later`, in the same project after a raise, is this one still.
    pub fn is_continued_by(&self, later: &Self) -> bool {
        (later.advisory.id, later.module.path, later.is_forked)
            == (self.advisory.id, self.module.path, self.is_forked)
            && (later.module.version >= self.module.version || self.is_forked)
            && later.is_imported()
    }

    /// Takes in the same exposure of another build.
    pub fn merge(&mut self, other: Self) {
        let is_in_other_builds = self.is_in_other_builds || other.is_in_other_builds;
        if !self.is_imported() && other.is_imported() {
            *self = other;
        } else if other.is_imported() {
            self.advisory.merge(&other.advisory);
            self.targets.extend(other.targets);
            self.packages = distinct(self.packages.iter().chain(&other.packages).copied());
        }
        self.is_in_other_builds = is_in_other_builds;
    }

    /// A shortest chain of imports from the project to an affected package, in a build that counts.
    pub fn chain(&self, analyzer: &Analyzer, outcome: &Outcome) -> Vec<Name> {
        let view = &outcome.views[self.view];
        let chains = analyzer.builds_for_advisories();
        let chains =
            chains.filter_map(|build| evidence::chain_in_build(view, &build.platform, &self.packages));
        if let Some(shortest) = chains.min_by_key(Vec::len) {
            return shortest;
        }
        let chain = evidence::import_chain(view, &self.packages);
        if chain.is_empty() {
            vec![self.packages[0]]
        } else {
            chain.iter().map(|link| link.package).collect()
        }
    }

    /// The other modules, main ones too, that import an affected package or one of its module that leads there.
    pub fn importers(&self, outcome: &Outcome) -> Vec<Module> {
        let view = &outcome.views[self.view];
        let packages = &view.packages;
        let mut inside: Set<usize> =
            self.packages.iter().filter_map(|path| packages.position(*path)).collect();
        let mut importers = Vec::new();
        loop {
            let known = inside.len();
            for (index, loaded) in packages.list.iter().enumerate().filter(|(_, loaded)| loaded.in_all) {
                let tests: &[usize] = if loaded.is_own() { &loaded.test_imports } else { &[] };
                if !loaded.imports.iter().chain(tests).any(|import| inside.contains(import)) {
                    continue;
                }
                match loaded.module() {
                    Some(module) if module == self.selected => _ = inside.insert(index),
                    module => importers.extend(module.map(|module| view.scope().reported(module))),
                }
            }
            if inside.len() == known {
                importers.sort();
                importers.dedup();
                return importers;
            }
        }
    }

    /// The suppression that holds for it. In a workspace, each member that imports it needs one.
    pub fn acceptance<'a>(&self, analyzer: &'a Analyzer, outcome: &Outcome) -> Option<&'a Acceptance> {
        let acceptances = analyzer.policy.acceptances(&self.advisory);
        if let Some(general) = acceptances.iter().find(|acceptance| acceptance.member.is_none()) {
            return Some(general);
        }
        if acceptances.is_empty() {
            return None;
        }
        let of_member = |user: Name| acceptances.iter().find(|acceptance| acceptance.member == Some(user));
        let each: Option<Vec<_>> = self.users(outcome).into_iter().map(of_member).collect();
        each?.first().map(|acceptance| **acceptance)
    }

    /// The members whose packages or tools lead to an affected package.
    fn users(&self, outcome: &Outcome) -> Vec<Name> {
        let mut users = Vec::new();
        for (_, view) in builds(outcome).filter(|(_, view)| view.graph().is_selected(self.selected)) {
            let packages = &view.packages;
            let targets: Vec<usize> =
                self.packages.iter().filter_map(|path| packages.position(*path)).collect();
            let leading: Vec<&Loaded> =
                packages.routes_to(&targets).into_keys().map(|index| &packages.list[index]).collect();
            for (member, manifest) in outcome.project.members.iter().zip(&outcome.state.manifests) {
                let is_its = |loaded: &&Loaded| {
                    loaded.module() == Some(Module::main(member.path))
                        || manifest.tools.contains(&loaded.path)
                };
                if !member.is_skipped && leading.iter().any(is_its) {
                    users.push(member.path);
                }
            }
        }
        users
    }
}

/// The view of a build, and in a workspace also that of each member by itself, each with its position.
pub fn builds(outcome: &Outcome) -> impl Iterator<Item = (usize, &View)> {
    outcome.views.iter().enumerate().filter(|(position, view)| {
        let alone = || outcome.view_of(view.scope().members[0]);
        let is_of_member = || alone().is_some_and(|alone| std::ptr::eq(alone, *view));
        *position == 0 || (outcome.project.work.is_some() && is_of_member())
    })
}

pub fn exposures(analyzer: &Analyzer, outcome: &Outcome) -> BTreeMap<Key, Exposure> {
    let mut found: BTreeMap<Key, Exposure> = BTreeMap::new();
    let Some(database) = &analyzer.advisories else { return found };
    for (position, view) in builds(outcome) {
        for exposure in Build::new(analyzer, database, position, view).exposures() {
            match found.entry(exposure.key()) {
                Entry::Occupied(mut known) => known.get_mut().merge(exposure),
                Entry::Vacant(free) => _ = free.insert(exposure),
            }
        }
    }
    found
}

/// Whether a member of the workspace is a copy of somebody else's module, which another member requires by a real
/// version. go.work has to list such a copy too.
fn is_adopted_copy(scope: &Scope, module: Module) -> bool {
    !scope.project.own_modules.paths.contains(&module.path)
        && !module.version.is_placeholder()
        && scope.own_folder(module).is_some()
        && scope.mains().all(|main| main.path.contains('.') && owner(&main.path) != owner(&module.path))
}

struct Build<'a> {
    database: &'a Database,
    position: usize,
    view: &'a View,
    built: Vec<(&'a BuildSpec, Set<Name>)>,
    /// The packages that any file of the project leads to, by their modules.
    provided: Map<Module, Vec<Name>>,
}

impl<'a> Build<'a> {
    fn new(analyzer: &'a Analyzer, database: &'a Database, position: usize, view: &'a View) -> Self {
        let built =
            analyzer.builds_for_advisories().map(|build| (build, evidence::built_with_tools(view, build)));
        let mut provided: Map<Module, Vec<Name>> = Map::default();
        for loaded in view.packages.list.iter().filter(|loaded| loaded.in_all) {
            // A module that cannot be read is taken to provide what is imported from below its path.
            let providers = match &loaded.found {
                Found::Unknown(module, _) => std::slice::from_ref(module),
                _ => loaded.providers(),
            };
            for module in providers {
                provided.entry(*module).or_default().push(loaded.path);
            }
        }
        Self { database, position, view, built: built.collect(), provided }
    }

    fn exposures(&self) -> Vec<Exposure> {
        let scope = self.view.scope();
        let modules = self.view.graph().build_list();
        let forks = modules.iter().filter_map(|selected| scope.release(*selected));
        self.database
            .fetch(&modules.iter().copied().chain(forks).map(|module| module.path).collect::<Vec<_>>());
        let mut found = Vec::new();
        for selected in modules {
            let mut versions = vec![scope.in_effect(selected).version];
            if let Some(fork) = scope.release(selected).filter(|fork| fork.path != selected.path) {
                // A fork's own advisories count too.
                found.extend(self.of_module(selected, fork.path, &[fork.version]));
                // Most forks keep the numbers of the original, and another module may have raised the require line.
                if !fork.version.as_str().starts_with("v0.0.0-") {
                    versions.push(fork.version);
                }
            }
            found.extend(self.of_module(selected, selected.path, &versions));
        }
        found
    }

    /// Each advisory of `path` counts at the first of these versions that it covers.
    fn of_module(&self, selected: Module, path: Name, versions: &[Version]) -> Vec<Exposure> {
        let mut found = Vec::new();
        for advisory in
            self.database.advisories_for(path, &|package| self.has_package(selected, path, package))
        {
            if let Some(&version) = versions.iter().find(|version| advisory.covers(**version)) {
                found.push(self.exposure(advisory, selected, Module::new(path, version)));
            }
        }
        found
    }

    /// The source of a module from which nothing is imported is not downloaded to find that out.
    fn has_package(&self, selected: Module, root: Name, package: Name) -> bool {
        let (Some(imported), Some(folder)) = (self.provided.get(&selected), relative_to(&package, &root))
        else {
            return false;
        };
        let path = format!("{}/{folder}", selected.path);
        imported.iter().any(|other| is_within(other, &path))
            || self.view.scope().tree(selected).is_ok_and(|tree| tree.provides(folder))
    }

    /// The builds in which the block affects a package, which it knows by `name`.
    fn affected_builds(&self, block: &Block, package: Name, name: &str) -> Vec<Target> {
        let building = self.built.iter().filter(|(_, built)| built.contains(&package));
        let affected = building.filter(|(build, _)| block.names(name, Some(&build.platform)));
        affected.map(|(build, _)| build.target).collect()
    }

    fn exposure(&self, mut advisory: Advisory, selected: Module, code: Module) -> Exposure {
        let scope = self.view.scope();
        let is_own = scope.project.is_own(selected.path) && !is_adopted_copy(scope, selected);
        let provided: &[Name] = match self.provided.get(&selected) {
            Some(packages) if !is_own => packages,
            _ => &[],
        };
        let sightings = self.database.sightings_of(advisory.id, code.path);
        let is_seen_in_use = sightings.map(|sighting| sighting.evidence).max() > Some(Evidence::Required);
        let mut packages = Vec::new();
        let mut targets = Vec::new();
        let mut built_blocks: Vec<Block> = Vec::new();
        let mut is_in_any_build = false;
        for &package in provided {
            // A fork's advisory names the package under the fork's path.
            let name = package.replacen(&*selected.path, &code.path, 1);
            for block in advisory.blocks.iter().filter(|block| block.names(&name, None)) {
                is_in_any_build |= block.covers(code.version);
                let affected = self.affected_builds(block, package, &name);
                // The build in which a scanner has seen it may have had any platform and tags.
                if affected.is_empty() && !is_seen_in_use {
                    continue;
                }
                if !built_blocks.contains(block) {
                    built_blocks.push(block.clone());
                }
                if !block.covers(code.version) {
                    continue;
                }
                targets.extend(affected);
                if packages.last() != Some(&package) {
                    packages.push(package);
                }
            }
        }
        if !packages.is_empty() {
            advisory.blocks = built_blocks;
        }
        Exposure {
            advisory,
            module: code,
            selected,
            replace: scope.replacement(selected),
            is_in_other_builds: is_in_any_build && packages.is_empty(),
            packages,
            targets,
            is_forked: scope.release(selected) != Some(code),
            is_own,
            view: self.position,
        }
    }
}
