//! Lists the units of a build, by following the imports that one platform has.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rayon::prelude::*;

use super::build::{Build, Code, Link, Unit};
use super::source::{self, Files};
use crate::formats::constraint::Platform;
use crate::formats::module::relative_to;
use crate::formats::{GoVersion, Map, Module, Name, Set};
use crate::io::{Origin, Package, Store, Tree, Use};
use crate::resolve::packages::locate::locate;
use crate::resolve::{Found, Loaded, View};

/// For an experiment: the code of one module is taken from somewhere else.
#[derive(Clone)]
pub struct Swap {
    pub module: Module,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub struct Units<'a> {
    pub view: &'a View,
    pub platform: &'a Platform,
    /// The packages that are read from vendor/ and not from their module.
    pub patched: &'a Set<Name>,
    pub swaps: &'a [Swap],
}

/// The vendored packages that differ from their module. The others can share a release's cached verdict.
pub fn patched_in_vendor(view: &View) -> Set<Name> {
    let scope = view.scope();
    let Some(vendor) = scope.vendor() else { return Set::default() };
    let is_patched = |(path, module): &(&Name, &Module)| {
        let original = scope.tree(**module).ok().zip(relative_to(path, &module.path));
        !original.is_some_and(|(tree, folder)| tree.is_copied_to(folder, &vendor.folder.join(**path)))
    };
    let is_loaded = |(path, module): &(&Name, &Module)| {
        view.packages.get(**path).and_then(Loaded::module) == Some(**module)
    };
    vendor.list.packages.par_iter().filter(is_loaded).filter(is_patched).map(|(path, _)| *path).collect()
}

impl Units<'_> {
    /// Everything that building and testing the project compiles.
    pub fn whole(&self, given_up: &Set<Name>) -> Build {
        let packages = &self.view.packages;
        let mut start = Vec::new();
        for loaded in &packages.list[..packages.start_count] {
            start.push((loaded.path, Files::Library));
            start.extend(Self::tests_of(loaded).map(|files| (loaded.path, files)));
        }
        self.list(&start, given_up, Draft::with_capacity(packages.list.len()))
    }

    fn tests_of(loaded: &Loaded) -> impl Iterator<Item = Files> {
        let kinds = loaded.package.iter().filter(|_| loaded.is_own()).flat_map(|package| {
            [(package.has_inner_tests, Files::WithTests), (package.has_external_tests, Files::ExternalTests)]
        });
        kinds.filter_map(|(exists, files)| exists.then_some(files))
    }

    /// A build of these units of another one, as far as this one has them.
    pub fn only(&self, units: impl IntoIterator<Item = (Name, Files)>) -> Build {
        let mut start = Vec::new();
        for (path, files) in units {
            let tests = self.view.packages.get(path).into_iter().flat_map(Self::tests_of);
            start.push((path, Files::Library));
            start.extend(tests.filter(|_| files != Files::Library).map(|files| (path, files)));
        }
        // Room for the whole build would cost more than the listing, which is done for each broken package.
        self.list(&start, &Set::default(), Draft::default())
    }

    fn list(&self, start: &[(Name, Files)], given_up: &Set<Name>, draft: Draft) -> Build {
        let tools = self.view.scope().mains().flat_map(|main| &main.document.file.tools).copied().collect();
        let mut lister = Lister { units: self, given_up, tools, draft };
        for (path, files) in start {
            let slot = lister.draft.slot(*path, *files);
            lister.draft.enqueue(slot, None);
        }
        while !lister.draft.queue.is_empty() {
            lister.visit_level();
        }
        lister.draft.finish()
    }

    fn language(&self, module: Module) -> u32 {
        let scope = self.view.scope();
        let vendor_alone = scope.project.vendor.as_ref().filter(|_| !scope.project.has_modules());
        let declared = match (module.is_main(), vendor_alone) {
            (true, _) if !scope.is_workspace => Some(self.view.roots.go),
            (true, _) => scope.main(module.path).and_then(|member| member.document.file.go_version()),
            (false, Some(vendor)) => vendor.list.go_versions.get(&module.path).copied(),
            (false, None) => scope.mod_file(module).ok().and_then(|file| file.go_version()),
        };
        declared.unwrap_or_else(GoVersion::undeclared).minor().min(self.platform.go_minor)
    }

    /// The package as a swapped module has it, unless another module provides it.
    fn swapped(&self, path: Name, provider: Option<Module>) -> Option<(Code, Arc<Package>)> {
        let may_provide = |swap: &&Swap| provider.is_none_or(|module| module.path == swap.module.path);
        self.swaps.iter().filter(may_provide).find_map(|swap| swap.package(self.view.scope().store(), path))
    }
}

impl Swap {
    fn package(&self, store: &Store, path: Name) -> Option<(Code, Arc<Package>)> {
        let folder = relative_to(path.as_str(), &self.module.path)?;
        let (tree, file) = match &self.origin {
            Origin::Release(release) => (store.tree(*release).ok()?, store.mod_file(*release).ok()?),
            Origin::Folder(folder) => (store.local_tree(folder), store.local_mod_file(folder).ok()?),
        };
        let language = file.go_version().unwrap_or_else(GoVersion::undeclared).minor();
        let package = tree.package(folder)?;
        Some((Code { module: self.module, tree, folder, language }, package))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Mentioned,
    Reached,
    Standard,
    Done(Link),
}

struct Slot {
    path: Name,
    files: Files,
    progress: Progress,
    /// Several files of a package may import it.
    last_importer: Option<usize>,
}

/// A build whose imports still name slots, since their units are made later.
#[derive(Default)]
struct Draft {
    units: Vec<Unit>,
    imports: Vec<Vec<usize>>,
    slots: Vec<Slot>,
    positions: Map<(Name, Files), usize>,
    /// Slots to visit, each with the unit that reached it.
    queue: Vec<(usize, Option<usize>)>,
    modules: Map<Module, (Arc<Tree>, u32)>,
    conditions: Map<Name, bool>,
}

impl Draft {
    fn with_capacity(packages: usize) -> Self {
        let mut draft = Self::default();
        draft.units.reserve(packages);
        draft.slots.reserve(packages);
        draft.positions.reserve(packages);
        draft
    }

    fn slot(&mut self, path: Name, files: Files) -> usize {
        *self.positions.entry((path, files)).or_insert_with(|| {
            self.slots.push(Slot { path, files, progress: Progress::Mentioned, last_importer: None });
            self.slots.len() - 1
        })
    }

    fn enqueue(&mut self, slot: usize, importer: Option<usize>) {
        if self.slots[slot].progress == Progress::Mentioned {
            self.slots[slot].progress = Progress::Reached;
            self.queue.push((slot, importer));
        }
    }

    fn finish(mut self) -> Build {
        let link = |slot: usize| match self.slots[slot] {
            Slot { progress: Progress::Standard, .. } => None,
            Slot { progress: Progress::Done(link), path, .. } => Some((path, link)),
            Slot { path, .. } => Some((path, Link::Absent)),
        };
        for (unit, imports) in self.units.iter_mut().zip(self.imports) {
            unit.set_imports(imports.into_iter().filter_map(link).collect());
        }
        Build::new(self.units)
    }
}

struct Lister<'a> {
    units: &'a Units<'a>,
    given_up: &'a Set<Name>,
    tools: Set<Name>,
    draft: Draft,
}

impl Lister<'_> {
    fn visit_level(&mut self) {
        let (level, view) = (std::mem::take(&mut self.draft.queue), self.units.view);
        // The view has not loaded what lies behind a swapped package.
        let paths = level.iter().map(|(slot, _)| self.draft.slots[*slot].path);
        let unknown: Vec<Name> = paths.filter(|path| view.packages.get(*path).is_none()).collect();
        let located: Map<Name, Loaded> = unknown.iter().copied().zip(locate(&view.roots, &unknown)).collect();
        for (slot, importer) in level {
            let path = self.draft.slots[slot].path;
            let loaded = view.packages.get(path).unwrap_or_else(|| &located[&path]);
            self.draft.slots[slot].progress = self.visit(loaded, self.draft.slots[slot].files, importer);
        }
    }

    fn visit(&mut self, loaded: &Loaded, files: Files, importer: Option<usize>) -> Progress {
        if loaded.found == Found::Standard {
            return Progress::Standard;
        }
        let path = loaded.path;
        let Some((code, package)) =
            self.units.swapped(path, loaded.module()).or_else(|| self.code_of(loaded))
        else {
            return Progress::Done(Link::Absent);
        };
        let name =
            package.conditions.iter().find(|(condition, _)| self.builds(*condition)).map(|(_, name)| *name);
        let is_tool = self.tools.contains(&path);
        // Nothing imports a tool, so one without files needs a unit of its own for its error.
        if files == Files::Library && name.is_none() && !is_tool {
            let conditions = package.conditions.iter();
            let exclusions =
                conditions.filter_map(|(condition, _)| source::exclusion(condition, self.units.platform));
            return Progress::Done(Link::Excluded(exclusions.min()));
        }
        let mut unit = Unit::new(path, name.unwrap_or_default(), files, code, importer);
        unit.is_tool = is_tool;
        let exported = self.units.view.scope().project.stands_for.as_ref();
        unit.has_only_go_files = exported.is_some_and(|(root, _)| unit.tree.root.starts_with(root));
        let imports = self.follow_imports(&unit, &package.uses);
        self.draft.imports.push(imports);
        self.draft.units.push(unit);
        Progress::Done(Link::Unit(self.draft.units.len() - 1))
    }

    /// Returns the slots that the unit, which is the next one to be added, imports.
    fn follow_imports(&mut self, unit: &Unit, uses: &[Use]) -> Vec<usize> {
        let index = Some(self.draft.units.len());
        let mut imports = Vec::with_capacity(uses.len());
        for used in uses {
            let belongs = match unit.files {
                Files::Library => !used.in_test,
                Files::WithTests => !used.in_external_test,
                Files::ExternalTests => used.in_external_test,
            };
            if !belongs || !self.builds(used.condition) {
                continue;
            }
            let has_inner_tests = || self.draft.positions.contains_key(&(unit.path, Files::WithTests));
            let is_under_test =
                unit.files == Files::ExternalTests && used.path == unit.path && has_inner_tests();
            let slot =
                self.draft.slot(used.path, if is_under_test { Files::WithTests } else { Files::Library });
            if std::mem::replace(&mut self.draft.slots[slot].last_importer, index) != index {
                imports.push(slot);
            }
            if !(unit.module.is_main() && self.given_up.contains(&used.path)) {
                self.draft.enqueue(slot, index);
            }
        }
        imports
    }

    fn builds(&mut self, condition: Name) -> bool {
        let platform = self.units.platform;
        condition.is_empty()
            || *self.draft.conditions.entry(condition).or_insert_with(|| platform.builds(&condition))
    }

    /// An ambiguous package has none, since any error against a guess would only follow from it.
    fn code_of(&mut self, loaded: &Loaded) -> Option<(Code, Arc<Package>)> {
        let (units, scope, module) = (self.units, self.units.view.scope(), loaded.module()?);
        let (tree, language) = match self.draft.modules.entry(module) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert((scope.tree(module).ok()?, units.language(module))).clone(),
        };
        let is_patched =
            units.patched.contains(&loaded.path) && units.swaps.iter().all(|swap| swap.module != module);
        let (tree, folder, package) = match scope.vendor() {
            Some(vendor) if is_patched => {
                let tree = scope.store().local_tree(&vendor.folder);
                let package = tree.package(&loaded.path)?;
                (tree, loaded.path.as_str(), package)
            }
            _ => (tree, relative_to(loaded.path.as_str(), &module.path)?, loaded.package.clone()?),
        };
        Some((Code { module, tree, folder, language }, package))
    }
}
