//! The evidence about broken packages from which the search learns.

use super::{Break, Check};
use crate::formats::{Module, Name, Set, distinct};
use crate::rules::{BrokenPackage, TracedError};
use crate::types::{ErrorKind, Files, TypeError, Unit, UnitId};

/// How many packages of a finding, and errors of each, the search learns from at a time.
const TELLING: usize = 4;

impl Check<'_> {
    pub(super) fn broken_packages(&self, breaks: &[Break]) -> Vec<BrokenPackage> {
        breaks.iter().take(TELLING).map(|found| self.broken_package(found)).collect()
    }

    fn broken_package(&self, found: &Break) -> BrokenPackage {
        let unit = &self.build.units[found.unit];
        let mut seen = Set::default();
        let different = found.errors.iter().filter(|error| seen.insert(error.involved.nearest()));
        let needed = self.build.closure([found.unit]);
        BrokenPackage {
            chain: self.build.chain_to(found.unit).iter().map(|unit| unit.path).collect(),
            files: unit.files,
            folder: unit.folder(),
            imported: distinct(needed.into_iter().map(|id| self.build.units[id].module)),
            used: self.checker.modules_used_by(&self.build, found.unit),
            cycle: self.modules_in_cycles(unit),
            errors: different.take(TELLING).map(|error| self.trace(found.unit, error)).collect(),
        }
    }

    fn trace(&self, unit: UnitId, error: &TypeError) -> TracedError {
        let mut traced = TracedError { error: error.clone(), suspects: Vec::new(), others: Vec::new() };
        // A top-level name that is missing rests on no other declaration.
        if error.kind == ErrorKind::Missing
            && error.involved.nearest().is_some_and(|symbol| symbol.member.is_empty())
        {
            return traced;
        }
        let scope = self.units.view.scope();
        let broken = self.build.units[unit].module;
        let required = if broken.is_main() { None } else { scope.mod_file(broken).ok() };
        for symbol in self.checker.symbols_behind(&self.build, unit, error) {
            let Some(owner) = self.owner(&symbol) else { continue };
            let released_with = required.as_ref().and_then(|file| file.required_version(owner.path));
            if released_with == Some(scope.in_effect(owner).version) {
                traced.others.push(symbol);
            } else {
                traced.suspects.push(symbol);
            }
        }
        traced
    }

    /// The modules of the packages through which an import of the unit leads back to it.
    fn modules_in_cycles(&self, unit: &Unit) -> Vec<Module> {
        let imported = unit.cyclic_imports().filter_map(|path| self.build.find(path, Files::Library));
        let mut below = self.build.closure(imported);
        let mut in_cycle = Set::from_iter([unit.path]);
        let mut modules = Vec::new();
        while let Some(position) = below.iter().position(|id| imports_any(&self.build.units[*id], &in_cycle))
        {
            let found = &self.build.units[below.swap_remove(position)];
            in_cycle.insert(found.path);
            modules.push(found.module);
        }
        distinct(modules)
    }
}

fn imports_any(unit: &Unit, paths: &Set<Name>) -> bool {
    unit.imports.iter().any(|(path, _)| paths.contains(path))
}
