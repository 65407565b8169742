//! What the tests of a package import. go compiles the package with its inner tests, and then again every
//! package that leads back to it, in whichever module.

use std::collections::VecDeque;

use super::Files;
use super::build::Build;
use super::unit::{Link, UnitId};
use crate::formats::{Map, Name, Set};

pub fn link(build: &mut Build) {
    if build.units.iter().all(|unit| unit.files != Files::WithTests) {
        return;
    }
    let importers = Importers::of(build);
    for id in build.ids() {
        if build.units[id].files == Files::WithTests {
            link_tests(build, id, &importers);
        }
    }
}

/// `inner` is a package with its inner tests.
fn link_tests(build: &mut Build, inner: UnitId, importers: &Importers) {
    let path = build.units[inner].path;
    let Some(library) = build.find(path, Files::Library) else { return };
    let external = build.find(path, Files::ExternalTests);
    let tests = [inner].into_iter().chain(external);
    let imported = tests.flat_map(|test| build.units[test].imported_units());
    let highest = imported.filter(|unit| *unit != inner).map(|unit| importers.heights[unit]).max();
    let mut leading_back = importers.leading_to(library, highest.unwrap_or_default());
    for (_, link) in &mut build.units[inner].imports {
        if matches!(link, Link::Unit(target) if leading_back.contains(target)) {
            *link = Link::Cycle;
            leading_back.insert(inner);
        }
    }
    if let Some(external) = external {
        let mut copier = Copier { build, leading_back, copies: Map::from_iter([(library, inner)]) };
        copier.build.units[external].imports = copier.relinked(external);
    }
}

/// The imports of a build, turned round.
struct Importers {
    direct: Vec<Vec<UnitId>>,
    /// The length of the longest chain of imports from each unit. It is `usize::MAX` if one ends in a cycle.
    heights: Vec<usize>,
}

impl Importers {
    fn of(build: &Build) -> Self {
        let count = build.units.len();
        let mut direct = vec![Vec::new(); count];
        let mut imports_left = vec![0; count];
        for id in build.ids() {
            for imported in build.units[id].imported_units() {
                direct[imported].push(id);
                imports_left[id] += 1;
            }
        }
        let mut heights = vec![usize::MAX; count];
        // The queue is in the order of height, so the last import of a unit to leave it is the highest.
        let leaves = build.ids().filter(|unit| imports_left[*unit] == 0);
        let mut ready: VecDeque<(UnitId, usize)> = leaves.map(|leaf| (leaf, 0)).collect();
        while let Some((unit, height)) = ready.pop_front() {
            heights[unit] = height;
            for &importer in &direct[unit] {
                imports_left[importer] -= 1;
                if imports_left[importer] == 0 {
                    ready.push_back((importer, height + 1));
                }
            }
        }
        Self { direct, heights }
    }

    /// The unit, and those up to a height that import it directly or not. A test reaches nothing higher than
    /// its own imports, and without that limit every package would walk through most of the project.
    fn leading_to(&self, unit: UnitId, highest: usize) -> Set<UnitId> {
        let mut found = Set::from_iter([unit]);
        let mut open = vec![unit];
        while let Some(next) = open.pop() {
            for &importer in &self.direct[next] {
                if self.heights[importer] <= highest && found.insert(importer) {
                    open.push(importer);
                }
            }
        }
        found
    }
}

/// Copies the units between an external test and its package.
struct Copier<'a> {
    build: &'a mut Build,
    leading_back: Set<UnitId>,
    /// The unit that the test sees in the place of another.
    copies: Map<UnitId, UnitId>,
}

impl Copier<'_> {
    fn relinked(&mut self, unit: UnitId) -> Vec<(Name, Link)> {
        let mut imports = self.build.units[unit].imports.clone();
        for (_, link) in &mut imports {
            if let Link::Unit(target) = link
                && self.leading_back.contains(target)
            {
                *target = self.copy_of(*target);
            }
        }
        imports
    }

    fn copy_of(&mut self, unit: UnitId) -> UnitId {
        if let Some(copy) = self.copies.get(&unit) {
            return *copy;
        }
        let copy = UnitId(self.build.units.len());
        self.copies.insert(unit, copy);
        self.build.units.push(self.build.units[unit].clone());
        self.build.units[copy].is_test_copy = true;
        self.build.units[copy].imports = self.relinked(unit);
        copy
    }
}
