//! Checks one package again, with other releases in the place of some modules.
//!
//! That takes far less than a whole analysis, and is only a look-up where the declarations that the package
//! uses have the same fingerprints as in a build that has been checked.

use super::describe;
use crate::findings::CompileError;
use crate::formats::module::{join, relative_to};
use crate::formats::{Module, Name};
use crate::io::Origin;
use crate::resolve::View;
use crate::rules::{Analysis, BrokenPackage};
use crate::types::{Build, Checker, Files, Swap, TypeError, UnitId, Units, Verdict};

/// A unit in another build, with its verdict there.
pub(super) struct Recheck {
    pub build: Build,
    pub unit: UnitId,
    pub verdict: Verdict,
}

impl Recheck {
    /// `None` if those units do not include it.
    pub fn of(checker: &Checker, units: Units, path: Name, files: Files) -> Result<Option<Self>, String> {
        let build = units.only([(path, files)]);
        let Some(unit) = build.find(path, files) else { return Ok(None) };
        let verdict = checker.verdicts(&build, &[unit])?.pop();
        Ok(verdict.map(|verdict| Self { build, unit, verdict }))
    }
}

/// Whether a package that is broken in the view surely has the same error with these releases.
pub fn has_error_with(
    checker: &Checker,
    view: &View,
    broken: &BrokenPackage,
    error: &TypeError,
    releases: &[Module],
) -> bool {
    let swaps = releases.iter().map(|release| Swap { module: *release, origin: Origin::Release(*release) });
    let swaps = Swap::with_requirements(view, swaps.collect());
    let units = Units { swaps: &swaps, ..Units::plain(view, checker.platform()) };
    let Some(&package) = broken.chain.last() else { return false };
    let Ok(Some(other)) = Recheck::of(checker, units, package, broken.files) else { return false };
    // A release that cannot be had, or that lacks a package, leaves the view's own code in its place.
    let is_stale =
        |module: Module| releases.iter().any(|release| release.path == module.path && *release != module);
    if other.build.units.iter().any(|unit| is_stale(unit.module)) {
        return false;
    }
    other.verdict.errors.iter().any(|left| left.text == error.text && left.doubt <= error.doubt)
}

/// A module that the user has named and that would miss a name with these older releases in the place of the
/// selected ones, with its error. No other move of a dependency can mend that.
pub fn named_module_broken_by(analysis: &Analysis, older: &[Module]) -> Option<(Module, CompileError)> {
    let Analysis { analyzer, outcome, named, .. } = analysis;
    let spec = analyzer.builds.first().filter(|spec| analyzer.checks_types && !spec.is_lenient())?;
    let checker = analyzer.checkers.get(&outcome.project, spec.target).ok()??;
    let swaps =
        Vec::from_iter(older.iter().map(|module| Swap { module: *module, origin: Origin::Release(*module) }));
    let plain = Units::plain(outcome.view(), checker.platform());
    let swapped = Units { swaps: &swaps, ..plain }.without_tools(&outcome.scenario.given_up);

    let is_older = |id: UnitId| older.contains(&swapped.units[id].module);
    let mut users = Vec::from_iter(swapped.ids());
    users.retain(|id| {
        named.contains(&swapped.units[*id].module) && swapped.units[*id].imported_units().any(is_older)
    });
    for (id, verdict) in users.iter().zip(checker.verdicts(&swapped, &users).ok()?) {
        let unit = &swapped.units[*id];
        let misses_older_name = |error: &&TypeError| {
            let provider =
                error.missing_name().and_then(|symbol| swapped.find(symbol.package, Files::Library));
            provider.is_some_and(is_older) && error.doubt.is_none() && error.exclusion.is_none()
        };
        let Some(error) = verdict.errors.iter().find(misses_older_name) else { continue };
        let now = Recheck::of(&checker, plain, unit.path, unit.files).ok()??;
        if now.verdict.errors.is_empty() {
            let file = join(relative_to(&unit.path, &unit.module.path)?, &error.file);
            return Some((unit.module, describe::compile_error(unit, file.to_string(), error)));
        }
    }
    None
}
