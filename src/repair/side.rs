//! The packages that a project sees before a change, or after it.

use std::rc::Rc;

use crate::formats::{Map, Module, Name, Set};
use crate::resolve::View;
use crate::types::{Build, Checker, Files, Swap, Unit, UnitId, Units};

pub struct Side<'a> {
    pub view: &'a View,
    checker: &'a Checker,
    swaps: Vec<Swap>,
    /// All that the project's packages and their tests compile.
    pub build: Rc<Build>,
    /// The packages that have been asked for and are not in that, each with a build of its own.
    further: Map<Name, Option<Located>>,
}

#[derive(Clone)]
pub struct Located {
    pub build: Rc<Build>,
    pub id: UnitId,
}

impl Located {
    pub fn unit(&self) -> &Unit {
        &self.build.units[self.id]
    }
}

impl<'a> Side<'a> {
    pub fn new(checker: &'a Checker, view: &'a View, swaps: Vec<Swap>) -> Self {
        let units = Units { swaps: &swaps, ..Units::plain(view, checker.platform()) };
        let build = Rc::new(units.without_tools(&Set::default()));
        Self { view, checker, swaps, build, further: Map::default() }
    }

    /// `None` for a package of the standard library, and for one that no module of this side provides.
    pub fn locate(&mut self, path: Name, files: Files) -> Option<Located> {
        if let Some(id) = self.build.find(path, files).or_else(|| self.build.find(path, Files::Library)) {
            return Some(Located { build: self.build.clone(), id });
        }
        if self.view.scope().project.is_standard(path) {
            return None;
        }
        if !self.further.contains_key(&path) {
            let units = Units { swaps: &self.swaps, ..Units::plain(self.view, self.checker.platform()) };
            let build = Rc::new(units.only([(path, Files::Library)]));
            let located = build.find(path, Files::Library).map(|id| Located { build, id });
            self.further.insert(path, located);
        }
        self.further[&path].clone()
    }

    /// The module of this path whose code the side has.
    pub fn module(&self, path: Name) -> Option<Module> {
        let swapped = self.swaps.iter().find(|swap| swap.module.path == path);
        swapped.map(|swap| swap.module).or_else(|| self.view.graph().selection(path))
    }

    /// The release that has a module's code, unless a fork or a folder does.
    pub fn release(&self, module: Module) -> Option<Module> {
        self.view.scope().release(module).filter(|release| release.path == module.path)
    }

    /// The project's packages, each once with its inner tests, and its external tests.
    pub fn own_units(&self) -> Vec<UnitId> {
        let is_meant = |unit: &Unit| {
            let is_covered =
                unit.files == Files::Library && self.build.find(unit.path, Files::WithTests).is_some();
            unit.module.is_main() && !unit.is_test_copy && !is_covered
        };
        self.build.ids().filter(|id| is_meant(&self.build.units[*id])).collect()
    }
}
