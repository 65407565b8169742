//! Verdicts for the units of a build: looked up where possible, and else asked of the helper.

mod judge;
mod shared;
mod source;
mod twins;

use std::sync::Arc;

use rayon::prelude::*;
pub use shared::Checkers;
use shared::Shared;
pub use twins::Effects;
use twins::PartlyAffected;

use super::build::Build;
use super::linker::Linker;
use super::outlines::{Outlines, PackageId, Read};
use super::symbols::Symbols;
use super::unit::UnitId;
use super::verdict::{Symbol, TypeError, Verdict};
use super::{helper, imports};
use crate::error::Result;
use crate::formats::constraint::Platform;
use crate::formats::text::count;
use crate::formats::{Module, Name, Set, distinct};
use crate::io::cache::shelves::{Key, Shelves};
use crate::io::{progress, threads};

/// The type check for one platform.
pub struct Checker {
    shared: Arc<Shared>,
    project: Name,
    outlines: Outlines,
    linker: Linker,
    /// Whole verdicts by [`super::Unit::key`], on one shelf for the project. They need no source to be read.
    by_imports: Shelves,
}

impl Checker {
    fn new(shared: Arc<Shared>, platform: Platform, project: Name) -> Self {
        let Shared { store, go, identity, .. } = &*shared;
        // The user's flags can switch off the linker's check, and so change a whole verdict.
        let label = format!("verdicts {identity} {platform:?} {}", go.settings.checks_linknames);
        Self {
            project,
            linker: Linker::new(go, &store.cache, &platform),
            outlines: Outlines::new(&shared.outlines, platform),
            by_imports: Shelves::new(&store.cache, label),
            shared,
        }
    }

    pub fn platform(&self) -> &Platform {
        &self.outlines.platform
    }

    /// One verdict for each of `units`. Fails if the helper cannot be built or stops.
    pub fn verdicts(&self, build: &Build, units: &[UnitId]) -> Result<Vec<Verdict>, String> {
        self.first_verdicts(build, units, &PartlyAffected::default())
    }

    /// The units with errors or a failure, apart from those in which nothing that `effects` reach has an error.
    pub fn failing(
        &self,
        build: &Build,
        units: &[UnitId],
        effects: &Effects,
    ) -> Result<Vec<(UnitId, Verdict)>, String> {
        let affected = Vec::from_iter(units.iter().copied().filter(|id| !effects.unaffected.contains(id)));
        let verdicts = self.first_verdicts(build, &affected, &effects.partial)?;
        let mut failing: Vec<(UnitId, Verdict)> = affected.into_iter().zip(verdicts).collect();
        failing.retain(|(_, verdict)| !verdict.is_clean());

        // A part only tells that something is wrong. The errors, with their places, are those of the whole unit.
        let in_part = Vec::from_iter(failing.iter_mut().filter(|(id, _)| effects.partial.contains_key(id)));
        let whole = self.verdicts(build, &Vec::from_iter(in_part.iter().map(|(id, _)| *id)))?;
        for ((_, verdict), of_whole) in in_part.into_iter().zip(whole) {
            *verdict = of_whole;
        }
        failing.retain(|(_, verdict)| !verdict.is_clean());
        Ok(failing)
    }

    /// One verdict for each of `units`. For one in `partial`, it is on the affected part.
    fn first_verdicts(
        &self,
        build: &Build,
        units: &[UnitId],
        partial: &PartlyAffected,
    ) -> Result<Vec<Verdict>, String> {
        let mut verdicts = self.known_verdicts(build, units);
        let is_open =
            |position: &usize| verdicts[*position].is_none() || partial.contains_key(&units[*position]);
        let open: Vec<usize> = (0..units.len()).filter(is_open).collect();
        if !open.is_empty() {
            let ids: Vec<UnitId> = open.iter().map(|position| units[*position]).collect();
            let activity = format!("type-checking {}", count(open.len(), "package"));
            let judged = progress::during(activity, || self.judge(build, &ids, partial))?;
            for (position, verdict) in open.into_iter().zip(judged) {
                self.keep(build, units[position], &verdict, partial);
                verdicts[position] = Some(verdict);
            }
        }
        Ok(verdicts.into_iter().flatten().collect())
    }

    fn keep(&self, build: &Build, id: UnitId, verdict: &Verdict, partial: &PartlyAffected) {
        if verdict.failure.is_some() {
            return;
        }
        match partial.get(&id) {
            Some(effect) => self.by_imports.put(self.project, effect.key, &verdict.is_clean()),
            None => self.by_imports.put(self.project, build.units[id].key, verdict),
        }
    }

    fn known_verdicts(&self, build: &Build, units: &[UnitId]) -> Vec<Option<Verdict>> {
        let keys: Vec<Key> = units.iter().map(|id| build.units[*id].key).collect();
        self.by_imports.get_all(self.project, &keys)
    }

    /// Builds the helper and reads outlines meanwhile, if the cache is empty. The reading takes one thread
    /// and not the pool, which whoever waits for the network may need at any moment.
    pub fn warm_up(&self, build: impl FnOnce() -> Build) {
        if helper::is_built(&self.shared.go, &self.shared.store.cache) {
            return;
        }
        self.while_helper_is_built(|| {
            let build = build();
            for id in build.ids().rev() {
                self.outlines.read_ahead(&build, PackageId::Unit(id));
            }
        });
    }

    /// A failure to build it is kept for whoever needs it.
    fn while_helper_is_built<T>(&self, work: impl FnOnce() -> T) -> T {
        threads::meanwhile(|| _ = self.shared.helper(), work)
    }

    /// Reads the units and the standard packages that they import, and meanwhile gets the helper ready.
    fn read_outlines(&self, build: &Build, units: &[UnitId]) -> Vec<Read> {
        if units.is_empty() {
            return Vec::new();
        }
        self.while_helper_is_built(|| {
            let unread = units.iter().filter_map(|id| self.outlines.download_for(build, *id));
            self.shared.store.fetch_files(&distinct(unread));
            let read: Vec<Read> =
                units.par_iter().map(|id| self.outlines.get(build, PackageId::Unit(*id))).collect();
            let standard = standard_imports(build, units, &read);
            standard.par_iter().for_each(|path| self.outlines.read_ahead(build, PackageId::Standard(*path)));
            read
        })
    }

    /// The modules whose declarations these symbols of an error lead to, the nearest first.
    pub fn modules_behind(&self, build: &Build, unit: UnitId, symbols: &[Symbol]) -> Vec<Module> {
        modules_of(build, Symbols::new(build, &self.outlines).packages_behind(unit, symbols))
    }

    /// The modules of all the declarations that the unit reaches, the nearest first.
    pub fn modules_used_by(&self, build: &Build, unit: UnitId) -> Vec<Module> {
        modules_of(build, Symbols::new(build, &self.outlines).packages_used_by(unit))
    }

    /// The declarations that an error rests on without naming them, the nearest first.
    pub fn symbols_behind(&self, build: &Build, unit: UnitId, error: &TypeError) -> Vec<Symbol> {
        let named: Vec<Symbol> = error.symbols().copied().collect();
        let further = Symbols::new(build, &self.outlines).passed_on_to(unit, &named);
        [error.sources.clone(), further].concat()
    }

    /// Whether the files that this build leaves out may declare a field or method which an error of the unit misses.
    pub fn may_be_left_out(&self, build: &Build, unit: UnitId, symbol: Symbol) -> bool {
        imports::is_member_left_out(build, &self.outlines, unit, symbol)
    }

    /// How a symbol that an error of the unit involves is declared in this build, if it is.
    pub fn declaration(&self, build: &Build, unit: UnitId, symbol: Symbol) -> Option<String> {
        let package = build.package_for(unit, symbol.package)?;
        let outline = self.outlines.get(build, package).ok()?;
        outline.declaration(symbol.name, symbol.member)
    }
}

/// `outlines` has one entry for each of `units`. An import without a link is taken for a standard package.
fn standard_imports(build: &Build, units: &[UnitId], outlines: &[Read]) -> Vec<Name> {
    let mut seen = Set::default();
    let mut paths = Vec::new();
    for (&id, outline) in units.iter().zip(outlines) {
        let Ok(outline) = outline else { continue };
        for &(path, _) in &outline.imports {
            if build.units[id].link(path).is_none() && seen.insert(path) {
                paths.push(path);
            }
        }
    }
    paths
}

fn modules_of(build: &Build, packages: Vec<PackageId>) -> Vec<Module> {
    distinct(packages.into_iter().filter_map(|package| build.unit(package)).map(|unit| unit.module))
}
