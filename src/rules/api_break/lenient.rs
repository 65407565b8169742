//! Which errors count in a derived build, for which nobody has said that the project compiles.
//!
//! Many projects have a stub that never compiled, or import a package that is not made for Windows. So an error
//! counts only below a root, which is a package of the project or a tool, that has no other reason to fail:
//! one that compiled before the change, or one that the change adds and that compiles with the earlier versions.
//! What has no "before" at all is left to [`super::mismatches`].

use super::real_errors::Weighed;
use super::told::Told;
use super::{Check, Failing, edited_in_vendor};
use crate::formats::target::BuildSpec;
use crate::formats::{Name, Set, distinct};
use crate::resolve::Outcome;
use crate::rules::{Analyzer, Subject};
use crate::types::{Build, Checker, ErrorKind, Files, Swap, TypeError, Unit, UnitId, Units};

/// Says of an error of a unit that it does not make the unit a failure.
type Excuse<'a> = &'a dyn Fn(UnitId, &TypeError) -> bool;

/// Whether the compiler surely has the error too. A name is declared or not, whatever else is unknown.
pub(super) fn is_certain(error: &TypeError) -> bool {
    error.kind != ErrorKind::Link && (error.doubt.is_none() || error.missing_name().is_some())
}

fn is_root(unit: &Unit) -> bool {
    !unit.is_test_copy && (unit.module.is_main() || unit.is_tool)
}

/// Those of `roots` that compile, with all that they import.
pub(super) fn compiling(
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

/// Those of the project's units that compile in a build. None does where the type check cannot be run.
pub fn compiling_in(
    analyzer: &Analyzer,
    outcome: &Outcome,
    spec: &BuildSpec,
    units: &[(Name, Files)],
) -> Set<(Name, Files)> {
    if units.is_empty() {
        return Set::default();
    }
    let Ok(Some(checker)) = analyzer.checkers.get(&outcome.project, spec.target) else {
        return Set::default();
    };
    let build = Units::plain(outcome.view(), checker.platform()).only(units.iter().copied());
    let roots = units.iter().filter_map(|&(path, files)| build.find(path, files)).collect();
    let compiled = compiling(&checker, &build, roots, &|_, _| false).unwrap_or_default();
    compiled.into_iter().map(|id| (build.units[id].path, build.units[id].files)).collect()
}

/// What the baseline says of some roots.
struct Past {
    compiled: Vec<UnitId>,
    /// The baseline does not have them in this build.
    added: Vec<UnitId>,
}

impl Check<'_> {
    /// Without a baseline, a lenient build has nothing to compare with but other releases.
    pub(super) fn finds_only_mismatches(&self) -> bool {
        self.spec.is_lenient() && self.comparison.baseline.is_none()
    }

    pub(super) fn roots_above(&self, units: impl IntoIterator<Item = UnitId>) -> Vec<UnitId> {
        let above = self.build.leading_to(units);
        self.build.ids().filter(|id| above.contains(id) && is_root(&self.build.units[*id])).collect()
    }

    /// The errors that stop a root which compiled in the baseline, and those that are known to be real.
    pub(super) fn regressions(
        &self,
        mut failing: Vec<Failing>,
        baseline: &Outcome,
        told: &Told,
    ) -> Result<Weighed, String> {
        if failing.is_empty() {
            return Ok(Weighed::default());
        }
        let known: Set<(Name, &str)> =
            self.comparison.known.iter().map(|error| (error.package, error.message.as_str())).collect();
        let roots = self.roots_above(failing.iter().map(|failing| failing.unit));
        let Past { compiled, mut added } = self.past_of(baseline, roots, &known)?;
        let would_compile = self.compiling_with_versions_of(baseline, &added)?;
        added.retain(|root| !would_compile.contains(root));
        let needed = Set::from_iter(self.build.closure(compiled.into_iter().chain(would_compile)));
        let is_undecided = |failing: &&Failing| {
            let package = self.build.units[failing.unit].path;
            let is_known = |error: &TypeError| known.contains(&(package, error.text.as_str()));
            !needed.contains(&failing.unit) && !failing.verdict.errors.iter().any(is_known)
        };
        let mismatches = self.mismatches_below(added, failing.iter().filter(is_undecided), told)?;
        for Failing { unit, verdict } in &mut failing {
            if !needed.contains(unit) {
                let package = self.build.units[*unit].path;
                verdict.errors.retain(|error| known.contains(&(package, error.text.as_str())));
            }
        }
        failing.retain(|failing| !failing.verdict.errors.is_empty());
        let mut weighed = self.real_errors(&failing)?;
        weighed.left_out.clear();
        weighed.breaks.extend(mismatches);
        Ok(weighed)
    }

    /// The `known` errors are being mended, so a root that had no others has to compile once they are gone.
    fn past_of(
        &self,
        baseline: &Outcome,
        roots: Vec<UnitId>,
        known: &Set<(Name, &str)>,
    ) -> Result<Past, String> {
        let view = baseline.view();
        let checker = self.checker_of(baseline)?;
        let patched = &edited_in_vendor(Subject { outcome: baseline, ..self.subject });
        let units = Units { view, platform: checker.platform(), patched, ..self.units };
        let names = roots.iter().map(|root| self.called_in(baseline, *root));
        let build = units.only(names.filter(|(path, _)| view.packages.get(*path).is_some()));
        let earlier = |root: &UnitId| {
            let (path, files) = self.called_in(baseline, *root);
            build.find(path, files)
        };
        let is_known =
            |id: UnitId, error: &TypeError| known.contains(&(build.units[id].path, error.text.as_str()));
        let compiled = compiling(&checker, &build, roots.iter().filter_map(earlier).collect(), &is_known)?;
        let compiled = Set::from_iter(compiled);
        let (mut kept, added): (Vec<UnitId>, _) = roots.iter().partition(|root| earlier(root).is_some());
        kept.retain(|root| earlier(root).is_some_and(|old| compiled.contains(&old)));
        Ok(Past { compiled: kept, added })
    }

    /// Those of `roots` that would compile with the versions of the baseline.
    fn compiling_with_versions_of(
        &self,
        baseline: &Outcome,
        roots: &[UnitId],
    ) -> Result<Set<UnitId>, String> {
        let mut swaps = Vec::new();
        let needed = self.build.closure(roots.iter().copied());
        for module in distinct(needed.iter().map(|id| self.build.units[*id].module)) {
            swaps.extend(self.moved_from(baseline, module).map(|origin| Swap { module, origin }));
        }
        if swaps.is_empty() {
            return Ok(Set::default());
        }
        let name = |root: UnitId| (self.build.units[root].path, self.build.units[root].files);
        let build = Units { swaps: &swaps, ..self.units }.only(roots.iter().copied().map(name));
        let swapped = |root: &UnitId| {
            let (path, files) = name(*root);
            build.find(path, files)
        };
        let compiled =
            compiling(self.checker, &build, roots.iter().filter_map(swapped).collect(), &|_, _| false)?;
        let compiled = Set::from_iter(compiled);
        Ok(roots
            .iter()
            .copied()
            .filter(|root| swapped(root).is_some_and(|id| compiled.contains(&id)))
            .collect())
    }
}
