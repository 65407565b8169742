//! What the tests of a package import. go compiles the package with its inner tests, and then again every
//! package that leads back to it, in whichever module.

use super::Files;
use super::build::{Build, Link, Unit};
use crate::formats::{Map, Name, Set};

pub fn link(build: &mut Build) {
    let count = build.units.len();
    let mut importers = vec![Vec::new(); count];
    for (index, unit) in build.units.iter().enumerate() {
        for imported in unit.imported_units() {
            importers[imported].push(index);
        }
    }
    for inner in 0..count {
        let Unit { path, files: Files::WithTests, .. } = build.units[inner] else { continue };
        let Some(library) = build.position(path, Files::Library) else { continue };
        let leading_back = leading_to(library, &importers);
        for (_, link) in &mut build.units[inner].imports {
            if matches!(link, Link::Unit(target) if leading_back.contains(target)) {
                *link = Link::Cycle;
            }
        }
        if let Some(outer) = build.position(path, Files::ExternalTests) {
            let mut copier = Copier { build, leading_back, copies: Map::from_iter([(library, inner)]) };
            copier.build.units[outer].imports = copier.relinked(outer);
        }
    }
}

/// The unit, and all that import it directly or not.
fn leading_to(unit: usize, importers: &[Vec<usize>]) -> Set<usize> {
    let (mut found, mut open) = (Set::default(), vec![unit]);
    while let Some(next) = open.pop() {
        if found.insert(next) {
            open.extend(&importers[next]);
        }
    }
    found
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
