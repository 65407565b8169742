//! `api-break`: a package in the build does not compile against the selected versions.
//!
//! [`check`] gets a verdict for each unit that may be affected. [`real_errors`] keeps the errors that count,
//! [`blame`] finds the modules behind them, and [`groups`] gathers the broken packages into findings.

mod blame;
mod describe;
mod earlier;
mod explain;
mod gaps;
mod groups;
mod nearest_releases;
mod real_errors;
mod swaps;
mod trace;
mod unaffected;
mod vendor_edits;

use real_errors::Weighed;
pub use swaps::has_error_with;

use super::{Cause, Diagnosis, Subject, TargetId, diagnosis, not_checked, out_of_sync};
use crate::findings::{CompileError, Gap, Hint, Note, Rule};
use crate::formats::{Module, Name, Set};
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
}

impl Break {
    fn all_errors(&self) -> impl Iterator<Item = &TypeError> {
        self.errors.iter().chain(&self.unproven)
    }
}

/// Checks the build, and in a workspace also each member that a change reaches, as it builds by itself.
pub fn check(subject: Subject, comparison: Comparison) -> Vec<Diagnosis> {
    let mut diagnoses = check_build(subject, comparison);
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
    let mut diagnoses = check_build(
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

fn check_build(subject: Subject, comparison: Comparison) -> Vec<Diagnosis> {
    let checkers = match subject.analyzer.checkers.of(subject.project()) {
        Ok(checkers) => checkers,
        Err(error) => return vec![not_run(None, error.headline())],
    };
    if checkers.is_empty() {
        return Vec::new();
    }
    let patched = &edited_in_vendor(subject);
    let mut diagnoses = Vec::new();
    for (target, checker) in checkers.iter().enumerate() {
        let target = TargetId(target);
        let platform = checker.platform();
        let units = Units { view: subject.outcome.view(), platform, patched, swaps: &[] };
        let build = units.whole(&subject.outcome.scenario.given_up);
        let found = Check { subject, comparison, target, checker, units, build }.run();
        let found = found.unwrap_or_else(|why| vec![not_run(Some(platform.name()), why)]);
        diagnosis::add_build(&mut diagnoses, target, found);
    }
    subject.analyzer.policy.apply(diagnoses)
}

fn not_run(platform: Option<String>, why: String) -> Diagnosis {
    let notes = vec![Note::Text(why), Note::Hint(Hint::SkipTypes)];
    not_checked::gap(Gap::TypeCheck(platform), notes, [WHOLE_CHECK.into()], true)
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
    let checkers = subject.analyzer.checkers.of(subject.project()).unwrap_or_default();
    let Some(checker) = checkers.first() else { return };
    let none = &Set::default();
    let units =
        Units { view: subject.outcome.view(), platform: checker.platform(), patched: none, swaps: &[] };
    checker.warm_up(|| units.whole(none));
}

/// Whether this says that the type check as a whole could not be run.
pub fn did_not_run(diagnosis: &Diagnosis) -> bool {
    diagnosis.causes.iter().any(|cause| cause.rule == Rule::NotChecked && cause.subject == WHOLE_CHECK)
}

/// The check of one build.
struct Check<'a> {
    subject: Subject<'a>,
    comparison: Comparison<'a>,
    target: TargetId,
    checker: &'a Checker,
    units: Units<'a>,
    build: Build,
}

impl Check<'_> {
    fn run(&self) -> Result<Vec<Diagnosis>, String> {
        let failing = self.failing_units()?;
        let Weighed { mut breaks, left_out, near_new_c_types } = self.real_errors(&failing)?;
        let of_vendor = self.take_vendor_edits(&mut breaks)?;
        let mut diagnoses = self.diagnose_all(breaks)?;
        diagnoses.extend(of_vendor);
        diagnoses.extend(self.excluded_by_constraints(left_out));
        diagnoses.extend(self.unknown_c_types(near_new_c_types));
        diagnoses.extend(self.unread_files(&failing));
        Ok(diagnoses)
    }

    fn failing_units(&self) -> Result<Vec<Failing>, String> {
        let mut judged: Vec<UnitId> =
            self.build.ids().filter(|id| !self.build.units[*id].is_test_copy).collect();
        let unaffected = self.unaffected(&judged);
        judged.retain(|id| !unaffected.contains(id));
        let verdicts = self.checker.verdicts(&self.build, &judged)?;
        let mut failing = Vec::new();
        for (unit, verdict) in judged.into_iter().zip(verdicts) {
            if !verdict.errors.is_empty() || verdict.failure.is_some() {
                failing.push(Failing { unit, verdict });
            }
        }
        Ok(failing)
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
