//! Which errors count in a derived build, for which nobody has said that the project compiles.
//!
//! Many projects have a stub that never compiled, or import a package that is not made for Windows. So an error
//! counts only below a root, which is a package of the project or a tool, that has no other reason to fail:
//! after a change, one that compiled before it, and without a change, one that only a mismatch of versions stops.

use super::real_errors::Weighed;
use super::swaps::Recheck;
use super::told::Told;
use super::{Break, Check, Failing, edited_in_vendor};
use crate::formats::{Module, Name, Set};
use crate::resolve::Outcome;
use crate::rules::Subject;
use crate::types::{Build, Checker, ErrorKind, Files, Swap, TypeError, Unit, UnitId, Units};

/// Says of an error of a unit that it does not make the unit a failure.
type Excuse<'a> = &'a dyn Fn(UnitId, &TypeError) -> bool;

/// Whether the compiler surely has the error too. A name is declared or not, whatever else is unknown.
fn is_certain(error: &TypeError) -> bool {
    error.kind != ErrorKind::Link && (error.doubt.is_none() || error.missing_name().is_some())
}

fn is_root(unit: &Unit) -> bool {
    !unit.is_test_copy && (unit.module.is_main() || unit.is_tool)
}

/// Those of `roots` that compile, with all that they import.
fn compiling(
    checker: &Checker,
    build: &Build,
    mut roots: Vec<UnitId>,
    excuse: Excuse,
) -> Result<Vec<UnitId>, String> {
    // The project's own packages are few and often settle it, which saves checking all their dependencies.
    let stages: [fn(&Unit) -> bool; 2] = [|unit| unit.module.is_main(), |unit| !unit.module.is_main()];
    for is_in_stage in stages {
        let mut units = build.closure(roots.iter().copied());
        units.retain(|id| is_in_stage(&build.units[*id]));
        let mut broken = Vec::new();
        for (&id, verdict) in units.iter().zip(checker.verdicts(build, &units)?) {
            let has_error = verdict.errors.iter().any(|error| is_certain(error) && !excuse(id, error));
            if has_error || build.units[id].misses_standard_package() {
                broken.push(id);
            }
        }
        let failing = build.leading_to(broken);
        roots.retain(|root| !failing.contains(root));
    }
    Ok(roots)
}

impl Check<'_> {
    /// Without a baseline, a lenient build has nothing to compare with but other releases.
    pub(super) fn finds_only_mismatches(&self) -> bool {
        self.spec.is_lenient() && self.comparison.baseline.is_none()
    }

    fn roots_above(&self, units: impl IntoIterator<Item = UnitId>) -> Vec<UnitId> {
        let above = self.build.leading_to(units);
        self.build.ids().filter(|id| above.contains(id) && is_root(&self.build.units[*id])).collect()
    }

    /// The errors that stop a root which compiled in the baseline, and those that are known to be real.
    pub(super) fn regressions(
        &self,
        mut failing: Vec<Failing>,
        baseline: &Outcome,
    ) -> Result<Weighed, String> {
        if failing.is_empty() {
            return Ok(Weighed::default());
        }
        let known: Set<(Name, &str)> =
            self.comparison.known.iter().map(|error| (error.package, error.message.as_str())).collect();
        let roots = self.roots_above(failing.iter().map(|failing| failing.unit));
        let needed = Set::from_iter(self.build.closure(self.compiled_in(baseline, roots, &known)?));
        for Failing { unit, verdict } in &mut failing {
            if !needed.contains(unit) {
                let package = self.build.units[*unit].path;
                verdict.errors.retain(|error| known.contains(&(package, error.text.as_str())));
            }
        }
        failing.retain(|failing| !failing.verdict.errors.is_empty());
        Ok(Weighed { left_out: Vec::new(), ..self.real_errors(&failing)? })
    }

    /// Those of `roots` that compiled in the baseline. The `known` errors are being mended, so a root that had
    /// no others has to compile once they are gone.
    fn compiled_in(
        &self,
        baseline: &Outcome,
        mut roots: Vec<UnitId>,
        known: &Set<(Name, &str)>,
    ) -> Result<Vec<UnitId>, String> {
        let view = baseline.view();
        roots.retain(|root| view.packages.get(self.called_in(baseline, *root).0).is_some());
        let checker = self.checker_of(baseline)?;
        let patched = &edited_in_vendor(Subject { outcome: baseline, ..self.subject });
        let units = Units { view, platform: checker.platform(), patched, ..self.units };
        let build = units.only(roots.iter().map(|root| self.called_in(baseline, *root)));
        let earlier = |root: &UnitId| {
            let (path, files) = self.called_in(baseline, *root);
            build.find(path, files)
        };
        let is_known =
            |id: UnitId, error: &TypeError| known.contains(&(build.units[id].path, error.text.as_str()));
        let compiled = compiling(&checker, &build, roots.iter().filter_map(earlier).collect(), &is_known)?;
        let compiled = Set::from_iter(compiled);
        roots.retain(|root| earlier(root).is_some_and(|old| compiled.contains(&old)));
        Ok(roots)
    }

    /// The errors that may be a mismatch of versions. Another release has to prove each.
    pub(super) fn mismatches(&self, failing: &[Failing], told: &Told) -> Result<Weighed, String> {
        let suspects: Vec<&Failing> =
            failing.iter().filter(|failing| self.may_be_mismatched(failing)).collect();
        if suspects.is_empty() {
            return Ok(Weighed::default());
        }
        let units: Set<UnitId> = suspects.iter().map(|failing| failing.unit).collect();
        let excuse = |id: UnitId, error: &TypeError| {
            let unit = &self.build.units[id];
            let original = self.build.find(unit.path, unit.files).unwrap_or(id);
            units.contains(&original) || told.has_error(unit.path, error)
        };
        let roots = compiling(self.checker, &self.build, self.roots_above(units.iter().copied()), &excuse)?;
        let needed = Set::from_iter(self.build.closure(roots));

        // A package has the same errors again with its tests.
        let mut seen = Set::default();
        let mut breaks = Vec::new();
        for Failing { unit, verdict } in suspects.into_iter().filter(|failing| needed.contains(&failing.unit))
        {
            let package = self.build.units[*unit].path;
            let mut unproven = verdict.errors.clone();
            unproven.retain(|error| is_certain(error) && seen.insert((package, error.place())));
            if !unproven.is_empty() {
                breaks.push(Break { unit: *unit, errors: Vec::new(), unproven, is_inherited: false });
            }
        }
        Ok(Weighed { breaks, ..Weighed::default() })
    }

    /// Whether the unit misses a declaration of another module, and has no error that no release could end.
    /// That is decided from the files at hand, so a package that is not made for the build costs no look-up.
    fn may_be_mismatched(&self, Failing { unit: id, verdict }: &Failing) -> bool {
        let unit = &self.build.units[*id];
        let mut misses_a_declaration = false;
        for error in verdict.errors.iter().filter(|error| is_certain(error)) {
            if error.exclusion.is_some() {
                return false;
            }
            if error.kind == ErrorKind::Missing {
                let Some(missing) = error.involved.nearest() else { return false };
                let is_of_dependency = self.other_dependency(unit, missing).is_some();
                if !is_of_dependency || self.checker.may_be_left_out(&self.build, *id, *missing) {
                    return false;
                }
                misses_a_declaration = true;
            } else if self.dependencies_behind(unit, error).next().is_none() {
                return false;
            }
        }
        misses_a_declaration
    }

    /// Whether the unit compiles with the swaps, the first of which is the suspect's, apart from old errors that
    /// other modules are behind.
    pub(super) fn compiles_with(
        &self,
        unit: UnitId,
        swaps: &[Swap],
        other: &Recheck,
    ) -> Result<bool, String> {
        let suspect: Option<Module> = swaps.first().map(|swap| swap.module);
        let verdicts = self.checker.verdicts(&self.build, &[unit])?;
        let old: Set<_> = verdicts.iter().flat_map(|verdict| &verdict.errors).map(TypeError::place).collect();
        for error in other.verdict.errors.iter().filter(|error| is_certain(error)) {
            let is_of_suspect = self.dependencies_behind(&self.build.units[unit], error).next() == suspect;
            if is_of_suspect || !old.contains(&error.place()) {
                return Ok(false);
            }
        }
        let is_swapped = |unit: &Unit| swaps.iter().any(|swap| swap.module == unit.module);
        let mut swapped = other.build.closure([other.unit]);
        swapped.retain(|id| {
            other.build.units[*id].files == Files::Library && is_swapped(&other.build.units[*id])
        });
        let verdicts = self.checker.verdicts(&other.build, &swapped)?;
        Ok(!verdicts.iter().flat_map(|verdict| &verdict.errors).any(is_certain))
    }
}
