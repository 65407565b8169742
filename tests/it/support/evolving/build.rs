//! Loads the project as go does, one module after the other, and finds every working state by backtracking.

use std::collections::BTreeSet;

use super::code::{Doubt, PackageId, Scope, Use};
use super::{Pins, State, Universe};

pub struct Build {
    /// The modules that tidy loads a package of. A pinned one has the release of its pin.
    pub state: State,
    pub packages: BTreeSet<PackageId>,
    /// Tidy passes, and the project compiles with its tests.
    pub works: bool,
}

/// A build in which only the first modules have a release.
#[derive(Clone)]
struct Partial<'a> {
    universe: &'a Universe,
    scope: Scope<'a>,
    state: State,
    /// The highest release of each module that a chosen release requires.
    floors: Vec<usize>,
    imported: BTreeSet<PackageId>,
    undecided: Vec<Use>,
    is_broken: bool,
}

impl<'a> Partial<'a> {
    fn new(universe: &'a Universe) -> Self {
        let uses = universe.own_uses.concat();
        Self {
            universe,
            scope: Scope(vec![None; universe.modules.len()]),
            state: State::new(),
            floors: vec![0; universe.modules.len()],
            imported: uses.iter().flat_map(Use::imports).collect(),
            undecided: uses,
            is_broken: false,
        }
    }

    /// The first imported module that has no release yet. All that could import it have one.
    fn next_module(&self) -> Option<usize> {
        self.imported.iter().map(|package| package.module).find(|module| !self.state.contains_key(module))
    }

    fn choose(&mut self, module: usize, number: usize) {
        let release = &self.universe.modules[module][number];
        self.state.insert(module, number);
        self.scope.0[module] = Some(release);
        for (&other, &required) in &release.requires {
            self.floors[other] = self.floors[other].max(required);
        }
        for index in 0..PackageId::PER_MODULE {
            if !self.imported.contains(&PackageId { module, index }) {
                continue;
            }
            let Some(package) = release.packages.get(&index) else {
                self.is_broken = true;
                continue;
            };
            let uses = package.all_uses();
            self.imported.extend(uses.iter().chain(&package.test).flat_map(Use::imports));
            if module != self.universe.kit() {
                self.undecided.extend(uses);
            }
        }
        for used in std::mem::take(&mut self.undecided) {
            match self.scope.check(used) {
                Ok(()) => {}
                Err(Doubt::Undecided) => self.undecided.push(used),
                Err(Doubt::Broken) => self.is_broken = true,
            }
        }
    }

    fn finish(self) -> Build {
        Build { state: self.state, packages: self.imported, works: !self.is_broken }
    }

    fn collect_working(self, pins: &Pins, found: &mut Vec<Build>) {
        if self.is_broken {
            return;
        }
        let Some(module) = self.next_module() else {
            found.push(self.finish());
            return;
        };
        let releases = match pins.get(&module) {
            Some(&pinned) => pinned..=pinned,
            None => self.floors[module]..=self.universe.newest(module),
        };
        for release in releases {
            let mut next = self.clone();
            next.choose(module, release);
            next.collect_working(pins, found);
        }
    }
}

impl Universe {
    /// The build in which each module has the wanted release, or a higher one if another requires that.
    pub fn build(&self, wanted: &State, pins: &Pins) -> Build {
        let mut partial = Partial::new(self);
        while let Some(module) = partial.next_module() {
            let selected = partial.floors[module].max(wanted.get(&module).copied().unwrap_or(0));
            partial.choose(module, pins.get(&module).copied().unwrap_or(selected));
        }
        partial.finish()
    }

    /// The build after one module is raised from the start.
    pub fn raised(&self, module: usize, release: usize) -> Build {
        let mut wanted = self.start.clone();
        wanted.insert(module, release);
        self.build(&wanted, &self.pins)
    }

    /// Every build that a go.mod with these pins can have and that works, retracted releases or not.
    pub fn working_builds(&self, pins: &Pins) -> Vec<Build> {
        let mut found = Vec::new();
        Partial::new(self).collect_working(pins, &mut found);
        found
    }
}
