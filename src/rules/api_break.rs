//! `api-break`: a package in the build does not compile against the selected versions.
//!
//! [`check`] gets a verdict for each unit that may be affected. [`real_errors`] keeps the errors that count,
//! [`blame`] finds the modules behind them, and [`groups`] gathers the broken packages into findings.
//! [`builds`] does that for each build in turn, and [`lenient`] and [`mismatches`] say what counts in a derived one.

mod blame;
mod builds;
mod describe;
mod earlier;
mod explain;
mod gaps;
mod groups;
mod lenient;
mod mismatches;
mod nearest_releases;
mod real_errors;
mod swaps;
mod told;
mod trace;
mod unaffected;
mod vendor_edits;

use std::sync::Arc;

pub use lenient::compiling_in;
use real_errors::Weighed;
pub use swaps::{has_error_with, named_module_broken_by};
use told::Told;

use super::{Cause, Diagnosis, Subject, out_of_sync};
use crate::findings::{CompileError, Note, Rule};
use crate::formats::target::BuildSpec;
use crate::formats::{Module, Name, Set};
use crate::io::Origin;
use crate::io::vendor::ModuleEdits;
use crate::resolve::Outcome;
use crate::types::{Build, Checker, Symbol, TypeError, Unit, UnitId, Units, Verdict, patched_in_vendor};

/// What a gap is about when no package at all could be checked.
const WHOLE_CHECK: &str = "types";

/// What tells a real error from one that was always there, or that only the missing cgo causes.
#[derive(Clone, Copy, Default)]
pub struct Comparison<'a> {
    pub baseline: Option<&'a Outcome>,
    /// Errors that are already known to be real.
    pub known: &'a [CompileError],
    pub reach: Reach,
}

/// What is checked of the released packages that the change from the baseline cannot affect.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Reach {
    #[default]
    All,
    /// Those that are built with other versions than their go.mod asks for. In a large build, those that miss a name.
    Mismatched,
    /// Those that have known errors.
    Known,
}

/// A unit that has errors, or that could not be checked.
struct Failing {
    unit: UnitId,
    verdict: Verdict,
}

/// The errors of one unit that count.
struct Break {
    unit: UnitId,
    errors: Vec<TypeError>,
    /// Errors of the project's own code that count only if another release of a dependency ends them.
    unproven: Vec<TypeError>,
    /// The baseline has the same errors.
    is_inherited: bool,
    /// It counts only if another release makes the unit compile.
    is_mere_mismatch: bool,
}

impl Break {
    fn all_errors(&self) -> impl Iterator<Item = &TypeError> {
        self.errors.iter().chain(&self.unproven)
    }
}

/// Checks the build, and in a workspace also each member that a change reaches, as it builds by itself.
pub fn check(subject: Subject, comparison: Comparison) -> Vec<Diagnosis> {
    let mut diagnoses = builds::check(subject, comparison);
    for &member in &subject.outcome.reached {
        diagnoses.extend(check_alone(subject, comparison, member, &diagnoses));
    }
    diagnoses
}

/// What breaks in a member outside its workspace, apart from what is `told` already.
fn check_alone(
    subject: Subject,
    comparison: Comparison,
    member: usize,
    told: &[Diagnosis],
) -> Vec<Diagnosis> {
    let Some(outcome) = subject.outcome.without_workspace(member) else { return Vec::new() };
    let Some(baseline) = comparison.baseline.and_then(|baseline| baseline.without_workspace(member)) else {
        return Vec::new();
    };
    let mut diagnoses = builds::check(
        Subject { outcome: &outcome, ..subject },
        Comparison { baseline: Some(&baseline), reach: Reach::Known, ..comparison },
    );
    let told: Set<&Cause> = told.iter().flat_map(|found| &found.causes).collect();
    diagnoses
        .retain(|found| found.finding.counts() && found.causes.iter().any(|cause| !told.contains(cause)));
    for found in &mut diagnoses {
        let folder = outcome.project.name_of(outcome.project.members[member].folder());
        found.finding.notes.insert(0, Note::OutsideWorkspace(folder));
    }
    diagnoses
}

/// The packages that go builds from vendor/ with other files than their modules have. Where the folder has to
/// be written again first, those whose edits `--write` keeps.
fn edited_in_vendor(subject: Subject) -> Set<Name> {
    let view = subject.outcome.view();
    let Some(vendor) = view.scope().vendor() else { return Set::default() };
    if !subject.project().has_modules() {
        return Set::default();
    }
    if !subject.is_predicted() && out_of_sync::vendor_folder(subject, vendor).is_none() {
        return patched_in_vendor(view);
    }
    let kept = vendor.patched_modules().filter(|edits| view.keeps(edits));
    let packages = kept.flat_map(ModuleEdits::patched_packages);
    packages.filter(|package| vendor.list.packages.contains_key(package)).collect()
}

/// Does in advance what the first check with an empty cache needs, while a change is being looked up.
pub fn warm_up(subject: Subject) {
    let analyzer = subject.analyzer;
    if analyzer.checks_types
        && let Some(first) = analyzer.builds.first()
        && let Ok(Some(checker)) = analyzer.checkers.get(subject.project(), first.target)
    {
        checker.warm_up(|| Units::plain(subject.outcome.view(), checker.platform()).whole(&Set::default()));
    }
}

/// Whether this says that the type check as a whole could not be run.
pub fn did_not_run(diagnosis: &Diagnosis) -> bool {
    diagnosis.causes.iter().any(|cause| cause.rule == Rule::NotChecked && cause.subject == WHOLE_CHECK)
}

/// The check of one build.
struct Check<'a> {
    subject: Subject<'a>,
    comparison: Comparison<'a>,
    spec: &'a BuildSpec,
    checker: &'a Checker,
    units: Units<'a>,
    build: Build,
}

impl Check<'_> {
    /// The findings that `told`, which has those of the earlier builds, lacks. It learns which it shares.
    fn run(&self, mut failing: Vec<Failing>, told: &mut Told) -> Result<Vec<Diagnosis>, String> {
        let mut gaps = self.unread_packages(&failing);
        if self.spec.is_lenient() {
            told.take_errors_of_strict_builds(&self.build, &mut failing);
        } else {
            gaps.extend(self.unparsed_files(&failing));
        }
        let Weighed { mut breaks, left_out, near_new_c_types } = match self.comparison.baseline {
            _ if !self.spec.is_lenient() => self.real_errors(&failing)?,
            Some(baseline) => self.regressions(failing, baseline, told)?,
            None => Weighed { breaks: self.mismatches(&failing, told)?, ..Weighed::default() },
        };
        if self.spec.is_lenient() {
            told.take_errors(&self.build, &mut breaks);
        }
        told.take_breaks(&self.build, &mut breaks);
        let of_vendor = self.take_vendor_edits(&mut breaks)?;
        let mut diagnoses = self.diagnose_all(breaks)?;
        diagnoses.extend(of_vendor);
        diagnoses.extend(self.excluded_by_constraints(left_out));
        diagnoses.extend(self.unknown_c_types(near_new_c_types));
        diagnoses.extend(gaps);
        Ok(diagnoses)
    }

    /// Of these units, those that have errors or could not be checked.
    fn failing_among(&self, units: &[UnitId], told: &Told) -> Result<Vec<Failing>, String> {
        let failing = self.checker.failing(&self.build, units, &self.effects(units, told))?;
        Ok(failing.into_iter().map(|(unit, verdict)| Failing { unit, verdict }).collect())
    }

    /// The checker of this build for the release of Go that the baseline takes.
    fn checker_of(&self, baseline: &Outcome) -> Result<Arc<Checker>, String> {
        let found = self.subject.analyzer.checkers.get(&baseline.project, self.spec.target);
        found.map_err(|error| error.headline())?.ok_or_else(|| "there is no go command".to_owned())
    }

    /// Where the baseline has the code of a dependency, if that is somewhere else.
    fn moved_from(&self, baseline: &Outcome, module: Module) -> Option<Origin> {
        if module.is_main() {
            return None;
        }
        let before = baseline.view();
        let origin = before.scope().origin(before.graph().selection(module.path)?);
        (origin != self.units.view.scope().origin(module)).then_some(origin)
    }

    /// The module that declares a symbol, unless that is the standard library.
    fn owner(&self, symbol: &Symbol) -> Option<Module> {
        self.units.view.packages.get(symbol.package)?.module()
    }

    /// The module that declares a symbol, if that is a dependency other than the unit's own module.
    fn other_dependency(&self, unit: &Unit, symbol: &Symbol) -> Option<Module> {
        self.owner(symbol).filter(|owner| !owner.is_main() && *owner != unit.module)
    }

    /// The other dependencies whose declarations an error of this unit involves, the nearest first.
    fn dependencies_in(&self, unit: &Unit, error: &TypeError) -> impl Iterator<Item = Module> {
        error.involved.iter().filter_map(move |symbol| self.other_dependency(unit, symbol))
    }

    /// The dependencies in an error, and then those from which its values have their types.
    fn dependencies_behind(&self, unit: &Unit, error: &TypeError) -> impl Iterator<Item = Module> {
        error.symbols().filter_map(move |symbol| self.other_dependency(unit, symbol))
    }
}
