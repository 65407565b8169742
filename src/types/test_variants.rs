//! What the tests of a package import. go compiles the package with its inner tests, and then again every
//! package that leads back to it, in whichever module.

use std::collections::VecDeque;

use super::Files;
use super::build::{Build, Link, Unit};
use crate::formats::{Map, Name, Set};

pub fn link(build: &mut Build) {
    if build.units.iter().all(|unit| unit.files != Files::WithTests) {
        return;
    }
    let importers = Importers::of(build);
    for inner in 0..build.units.len() {
        let Unit { path, files: Files::WithTests, .. } = build.units[inner] else { continue };
        let Some(library) = build.position(path, Files::Library) else { continue };
        let outer = build.position(path, Files::ExternalTests);
        let tests = [inner].into_iter().chain(outer);
        let imported = tests.flat_map(|test| build.units[test].imported_units());
        let highest = imported.filter(|unit| *unit != inner).map(|unit| importers.heights[unit]).max();
        let mut leading_back = importers.leading_to(library, highest.unwrap_or_default());
        for (_, link) in &mut build.units[inner].imports {
            if matches!(link, Link::Unit(target) if leading_back.contains(target)) {
                *link = Link::Cycle;
                leading_back.insert(inner);
            }
        }
        if let Some(outer) = outer {
            let mut copier = Copier { build, leading_back, copies: Map::from_iter([(library, inner)]) };
            copier.build.units[outer].imports = copier.relinked(outer);
        }
    }
}

/// The imports of a build, turned round.
struct Importers {
    direct: Vec<Vec<usize>>,
    /// The length of the longest chain of imports from each unit. It is `usize::MAX` if one ends in a cycle.
    heights: Vec<usize>,
}

impl Importers {
    fn of(build: &Build) -> Self {
        let count = build.units.len();
        let mut direct = vec![Vec::new(); count];
        let mut imports_left = vec![0; count];
        for (index, unit) in build.units.iter().enumerate() {
            for imported in unit.imported_units() {
                direct[imported].push(index);
                imports_left[index] += 1;
            }
        }
        let mut heights = vec![usize::MAX; count];
        let leaves = (0..count).filter(|unit| imports_left[*unit] == 0);
        let mut ready: VecDeque<(usize, usize)> = leaves.map(|leaf| (leaf, 0)).collect();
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
    fn leading_to(&self, unit: usize, highest: usize) -> Set<usize> {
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
    leading_back: Set<usize>,
    /// The unit that the test sees in the place of another.
    copies: Map<usize, usize>,
}

impl Copier<'_> {
    fn relinked(&mut self, unit: usize) -> Vec<(Name, Link)> {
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

    fn copy_of(&mut self, unit: usize) -> usize {
        if let Some(copy) = self.copies.get(&unit) {
            return *copy;
        }
        let copy = self.build.units.len();
        self.copies.insert(unit, copy);
        self.build.units.push(self.build.units[unit].clone());
        self.build.units[copy].is_test_copy = true;
        self.build.units[copy].imports = self.relinked(unit);
        copy
    }
}
