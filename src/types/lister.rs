//! Lists the units of a build, by following the imports that one platform has.

use std::collections::hash_map::Entry;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::build::Build;
use super::source::{self, Files};
use super::unit::{Code, Link, Unit, UnitId};
use super::units::Units;
use super::verdict::Exclusion;
use crate::formats::module::relative_to;
use crate::formats::{Map, Module, Name, Set};
use crate::io::{Package, Tree, Use};
use crate::resolve::packages::locate::locate;
use crate::resolve::{Found, Loaded};

/// The position of a slot in [`Draft::slots`].
#[derive(Clone, Copy)]
struct SlotId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Mentioned,
    Reached,
    Standard,
    Done(Link),
}

/// A package that something imports, and that may become a unit.
struct Slot {
    path: Name,
    files: Files,
    progress: Progress,
    /// Several files of one unit may import the package, which counts once.
    last_importer: Option<UnitId>,
}

impl Slot {
    /// `None` for a standard package.
    fn as_import(&self) -> Option<(Name, Link)> {
        match self.progress {
            Progress::Standard => None,
            Progress::Done(link) => Some((self.path, link)),
            Progress::Mentioned | Progress::Reached => Some((self.path, Link::Absent)),
        }
    }
}

/// A build whose imports still name slots, since their units are made later.
#[derive(Default)]
pub(super) struct Draft {
    units: Vec<Unit>,
    /// One list for each unit.
    imports: Vec<Vec<SlotId>>,
    slots: Vec<Slot>,
    slot_ids: Map<(Name, Files), SlotId>,
    /// Slots to visit, each with the unit that reached it.
    queue: Vec<(SlotId, Option<UnitId>)>,
}

impl Draft {
    pub(super) fn with_capacity(packages: usize) -> Self {
        let mut draft = Self::default();
        draft.units.reserve(packages);
        draft.slots.reserve(packages);
        draft.slot_ids.reserve(packages);
        draft
    }

    fn next_unit(&self) -> UnitId {
        UnitId(self.units.len())
    }

    fn slot(&mut self, path: Name, files: Files) -> SlotId {
        *self.slot_ids.entry((path, files)).or_insert_with(|| {
            self.slots.push(Slot { path, files, progress: Progress::Mentioned, last_importer: None });
            SlotId(self.slots.len() - 1)
        })
    }

    /// An external test sees the package under test with its inner tests.
    fn slot_imported_by(&mut self, unit: &Unit, path: Name) -> SlotId {
        let is_under_test = unit.files == Files::ExternalTests && path == unit.path;
        if is_under_test && let Some(&slot) = self.slot_ids.get(&(path, Files::WithTests)) {
            return slot;
        }
        self.slot(path, Files::Library)
    }

    fn enqueue(&mut self, slot: SlotId, importer: Option<UnitId>) {
        let progress = &mut self.slots[slot.0].progress;
        if *progress == Progress::Mentioned {
            *progress = Progress::Reached;
            self.queue.push((slot, importer));
        }
    }

    fn finish(mut self) -> Build {
        for (unit, slots) in self.units.iter_mut().zip(self.imports) {
            unit.set_imports(slots.into_iter().filter_map(|slot| self.slots[slot.0].as_import()).collect());
        }
        Build::new(self.units)
    }
}

pub(super) struct Lister<'a> {
    units: &'a Units<'a>,
    /// Packages that the project's own imports no longer bring into the build.
    given_up: &'a Set<Name>,
    tools: Set<Name>,
    /// The files and the language version of each module that has been met.
    modules: Map<Module, (Arc<Tree>, u32)>,
    /// Whether the platform builds each constraint that has been met.
    conditions: Map<Name, bool>,
    builds_ignored_files: bool,
    draft: Draft,
}

impl<'a> Lister<'a> {
    pub(super) fn new(units: &'a Units<'a>, given_up: &'a Set<Name>, draft: Draft) -> Self {
        let mut tools: Set<Name> = units.programs.iter().copied().collect();
        tools.extend(units.view.scope().mains().flat_map(|main| &main.document.file.tools));
        Self {
            units,
            given_up,
            tools,
            modules: Map::default(),
            conditions: Map::default(),
            builds_ignored_files: units.platform.builds("ignore"),
            draft,
        }
    }

    pub(super) fn list(mut self, start: &[(Name, Files)]) -> Build {
        for &(path, files) in start {
            let slot = self.draft.slot(path, files);
            self.draft.enqueue(slot, None);
        }
        while !self.draft.queue.is_empty() {
            self.visit_level();
        }
        self.draft.finish()
    }

    fn visit_level(&mut self) {
        let view = self.units.view;
        let level = std::mem::take(&mut self.draft.queue);
        // The view has not loaded what lies behind a swapped package.
        let paths = level.iter().map(|(slot, _)| self.draft.slots[slot.0].path);
        let unknown: Vec<Name> = paths.filter(|path| view.packages.get(*path).is_none()).collect();
        let located: Map<Name, Loaded> = unknown.iter().copied().zip(locate(&view.roots, &unknown)).collect();
        for (slot, importer) in level {
            let Slot { path, files, .. } = self.draft.slots[slot.0];
            let loaded = view.packages.get(path).unwrap_or_else(|| &located[&path]);
            self.draft.slots[slot.0].progress = self.visit(loaded, files, importer);
        }
    }

    fn visit(&mut self, loaded: &Loaded, files: Files, importer: Option<UnitId>) -> Progress {
        if loaded.found == Found::Standard {
            return Progress::Standard;
        }
        let swapped = self.units.swapped(loaded.path, loaded.module());
        let Some((code, package)) = swapped.or_else(|| self.code_of(loaded)) else {
            return Progress::Done(Link::Absent);
        };
        let name = self.name_of(&package);
        let is_tool = self.tools.contains(&loaded.path);
        // Nothing imports a tool, so one without files needs a unit of its own for its error.
        if files == Files::Library && name.is_none() && !is_tool {
            return Progress::Done(Link::Excluded(self.exclusion_of(&package)));
        }
        let mut unit = Unit::new(loaded.path, name.unwrap_or_default(), files, code, importer);
        unit.is_tool = is_tool;
        unit.selection = self.selection(&package, files);
        if let Some((exported, _)) = &self.units.view.scope().project.stands_for {
            unit.has_only_go_files = unit.tree.is_inside(exported);
        }
        let id = self.draft.next_unit();
        let imports = self.follow_imports(id, &unit, &package.uses);
        self.draft.imports.push(imports);
        self.draft.units.push(unit);
        Progress::Done(Link::Unit(id))
    }

    /// The name in the package clause. `None` if the platform builds none of the files.
    fn name_of(&mut self, package: &Package) -> Option<Name> {
        let (_, name) = package.conditions.iter().find(|(condition, _)| self.builds(*condition))?;
        Some(*name)
    }

    /// A hash of which files the platform builds. Where the import scan cannot tell, it is one of the platform.
    fn selection(&mut self, package: &Package, files: Files) -> u64 {
        let platform = self.units.platform;
        let mut hasher = DefaultHasher::new();
        if package.has_foreign_file || package.has_odd_file || self.builds_ignored_files {
            platform.hash(&mut hasher);
            return hasher.finish();
        }
        for &(condition, _) in &package.conditions {
            self.builds(condition).hash(&mut hasher);
        }
        if files != Files::Library {
            for file in &package.files {
                self.builds(file.condition).hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    fn exclusion_of(&self, package: &Package) -> Option<Exclusion> {
        let conditions = package.conditions.iter();
        conditions.filter_map(|(condition, _)| source::exclusion(condition, self.units.platform)).min()
    }

    /// Queues what the unit imports, and returns those slots.
    fn follow_imports(&mut self, id: UnitId, unit: &Unit, uses: &[Use]) -> Vec<SlotId> {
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
            let slot = self.draft.slot_imported_by(unit, used.path);
            let last_importer = self.draft.slots[slot.0].last_importer.replace(id);
            if last_importer != Some(id) {
                imports.push(slot);
            }
            let is_given_up =
                self.given_up.contains(&used.path) && self.units.view.scope().has_own_code(unit.module);
            if !is_given_up {
                self.draft.enqueue(slot, Some(id));
            }
        }
        imports
    }

    fn builds(&mut self, condition: Name) -> bool {
        if condition.is_empty() {
            return true;
        }
        *self.conditions.entry(condition).or_insert_with(|| self.units.platform.builds(&condition))
    }

    /// An ambiguous package has no code, since any error against a guess would only follow from that guess.
    fn code_of(&mut self, loaded: &Loaded) -> Option<(Code, Arc<Package>)> {
        let scope = self.units.view.scope();
        let module = loaded.module()?;
        let (tree, language) = match self.modules.entry(module) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert((scope.tree(module).ok()?, self.units.language(module))).clone(),
        };
        if let Some(vendor) = scope.vendor()
            && self.units.patched.contains(&loaded.path)
            && self.units.swaps.iter().all(|swap| swap.module != module)
        {
            let tree = scope.store().local_tree(&vendor.folder);
            let package = tree.package(&loaded.path)?;
            return Some((Code { module, tree, folder: loaded.path.as_str(), language }, package));
        }
        let folder = relative_to(loaded.path.as_str(), &module.path)?;
        Some((Code { module, tree, folder, language }, loaded.package.clone()?))
    }
}
