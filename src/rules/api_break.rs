//! `api-break`: a package in the build does not compile against the selected versions.

mod blame;
mod describe;
mod gaps;
mod nearest_releases;
mod real_errors;
mod swaps;
mod vendor_edits;

use std::collections::BTreeMap;

use blame::Blame;
use rayon::prelude::*;
use real_errors::Weighed;
pub use swaps::has_error_with;

use super::{Cause, Diagnosis, Subject, TargetId, diagnosis, not_checked, out_of_sync};
use crate::findings::{CompileError, Gap, Hint, Note, Rule};
use crate::formats::{Map, Module, Name, Set};
use crate::io::vendor::ModuleEdits;
use crate::resolve::Outcome;
use crate::types::{Build, Checker, Files, Symbol, TypeError, Unit, Units, patched_in_vendor};

/// What a gap is about when no package at all could be checked.
const WHOLE_CHECK: &str = "types";
/// The number of packages from which older errors are worth less than the seconds that it takes to find them all.
const LARGE_BUILD: usize = 1000;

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

/// The errors of one unit.
struct Break {
    unit: usize,
    errors: Vec<TypeError>,
    /// Errors of the project's own code that count only if another release of a dependency ends them.
    unproven: Vec<TypeError>,
    /// The baseline has the same errors.
    is_inherited: bool,
}

/// Checks the build, and in a workspace also each member that a change reaches, as it builds by itself.
pub fn check(subject: Subject, comparison: Comparison) -> Vec<Diagnosis> {
    let mut diagnoses = check_build(subject, comparison);
    for &member in &subject.outcome.reached {
        let Some(outcome) = subject.outcome.without_workspace(member) else { continue };
        let Some(baseline) = comparison.baseline.and_then(|baseline| baseline.without_workspace(member))
        else {
            continue;
        };
        let known: Set<Cause> = diagnoses.iter().flat_map(|found| found.causes.clone()).collect();
        let alone = check_build(
            Subject { outcome: &outcome, ..subject },
            Comparison { baseline: Some(&baseline), reach: Reach::Known, ..comparison },
        );
        let is_told = |found: &Diagnosis| found.causes.iter().all(|cause| known.contains(cause));
        for mut found in alone.into_iter().filter(|found| !is_told(found) && found.finding.counts()) {
            let folder = outcome.project.name_of(outcome.project.members[member].folder());
            found.finding.notes.insert(0, Note::OutsideWorkspace(folder));
            diagnoses.push(found);
        }
    }
    diagnoses
}

fn check_build(subject: Subject, comparison: Comparison) -> Vec<Diagnosis> {
    let not_run = |platform: Option<String>, why: String| {
        let notes = vec![Note::Text(why), Note::Hint(Hint::SkipTypes)];
        vec![not_checked::gap(Gap::TypeCheck(platform), notes, [WHOLE_CHECK.into()], true)]
    };
    let checkers = match subject.analyzer.checkers.of(subject.project()) {
        Ok(checkers) if checkers.is_empty() => return Vec::new(),
        Ok(checkers) => checkers,
        Err(error) => return not_run(None, error.headline()),
    };
    let (outcome, patched) = (subject.outcome, &edited_in_vendor(subject));
    let mut diagnoses: Vec<Diagnosis> = Vec::new();
    for (target, checker) in checkers.iter().enumerate() {
        let target = TargetId(target);
        let units = Units { view: outcome.view(), platform: checker.platform(), patched, swaps: &[] };
        let build = units.whole(&outcome.scenario.given_up);
        let found = Check { subject, comparison, target, checker, units, build }.run();
        let found = found.unwrap_or_else(|why| not_run(Some(checker.platform().name()), why));
        diagnosis::add_build(&mut diagnoses, target, found);
    }
    subject.analyzer.policy.apply(diagnoses)
}

/// The packages that go builds from vendor/ with other files than their modules have. Where the folder has to
/// be written again first, those whose edits `--write` keeps.
fn edited_in_vendor(subject: Subject) -> Set<Name> {
    let (project, view) = (subject.project(), subject.outcome.view());
    let Some(vendor) = view.scope().vendor() else { return Set::default() };
    if !project.has_modules() {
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
    for checker in checkers.iter().take(1) {
        let units = Units {
            view: subject.outcome.view(),
            platform: checker.platform(),
            patched: &Set::default(),
            swaps: &[],
        };
        checker.warm_up(|| units.whole(&Set::default()));
    }
}

/// Whether this says that the type check as a whole could not be run.
pub fn did_not_run(diagnosis: &Diagnosis) -> bool {
    diagnosis.causes.iter().any(|cause| cause.rule == Rule::NotChecked && cause.subject == WHOLE_CHECK)
}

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
        let mut judged: Vec<usize> =
            (0..self.build.units.len()).filter(|index| !self.build.units[*index].is_test_copy).collect();
        let unaffected = self.unaffected(&judged);
        judged.retain(|index| !unaffected.contains(index));
        let mut failures: Vec<_> =
            judged.iter().copied().zip(self.checker.verdicts(&self.build, &judged)?).collect();
        failures.retain(|(_, verdict)| !verdict.errors.is_empty() || verdict.failure.is_some());
        let Weighed { mut breaks, left_out, near_new_c_types } = self.real_errors(&failures)?;
        let of_vendor = self.take_vendor_edits(&mut breaks)?;
        let mut diagnoses = self.diagnose_all(breaks)?;
        diagnoses.extend(of_vendor);
        diagnoses.extend(self.excluded_by_constraints(left_out));
        diagnoses.extend(self.unknown_c_types(near_new_c_types));
        diagnoses.extend(self.unread_files(&failures));
        Ok(diagnoses)
    }

    fn unaffected(&self, units: &[usize]) -> Set<usize> {
        let (Comparison { baseline, known, reach, .. }, scope) = (self.comparison, self.units.view.scope());
        let release = |outcome: &Outcome| outcome.project.go.as_ref().map(|go| go.version);
        let Some(baseline) = baseline
            .filter(|baseline| reach != Reach::All && release(baseline) == release(self.subject.outcome))
        else {
            return Set::default();
        };
        let mut as_required: Map<(Module, Module), bool> = Map::default();
        let mut is_as_required = |user: Module, used: Module| {
            let required =
                || scope.mod_file(user).ok()?.required_version(used.path).map(|version| used.at(version));
            user == used
                || *as_required.entry((user, used)).or_insert_with(|| required() == scope.release(used))
        };
        // What go.mod lacks so far is in no build yet, though tidy would add it without the change too.
        let written = baseline.written_graph();
        let with_errors: Set<Name> = known.iter().map(|error| error.package).collect();
        let is_large = units.len() > LARGE_BUILD;
        let may_be_left = |index: &usize| {
            let unit = &self.build.units[*index];
            scope.release(unit.module).is_some()
                && (reach == Reach::Known || written.selected(unit.module.path).is_some())
                && !with_errors.contains(&unit.path)
                && (reach == Reach::Known
                    || is_large
                    || unit
                        .imported_units()
                        .all(|used| is_as_required(unit.module, self.build.units[used].module)))
        };
        let candidates: Vec<usize> = units.iter().copied().filter(may_be_left).collect();
        let earlier = || {
            let patched = &edited_in_vendor(Subject { outcome: baseline, ..self.subject });
            Units { view: baseline.view(), patched, ..self.units }.whole(&baseline.scenario.given_up)
        };
        let mut unaffected = self.checker.unaffected(&self.build, &candidates, &earlier);
        if is_large && reach == Reach::Mismatched {
            self.checker.keep_those_that_miss_no_name(&self.build, &mut unaffected);
        }
        unaffected
    }

    /// The module that declares a symbol, unless that is the standard library.
    fn owner(&self, symbol: &Symbol) -> Option<Module> {
        self.units.view.packages.get(symbol.package)?.module()
    }

    /// The other dependencies whose declarations an error of this unit involves, the nearest first.
    fn dependencies_in<'e>(
        &'e self,
        unit: &'e Unit,
        error: &'e TypeError,
    ) -> impl Iterator<Item = Module> + 'e {
        error
            .involved
            .iter()
            .filter_map(|symbol| self.owner(symbol))
            .filter(|owner| !owner.is_main() && *owner != unit.module)
    }

    /// Those, and then the dependencies from which the values in the error have their types.
    fn dependencies_behind<'e>(
        &'e self,
        unit: &'e Unit,
        error: &'e TypeError,
    ) -> impl Iterator<Item = Module> + 'e {
        let sources = error.sources.iter().filter_map(|symbol| self.owner(symbol));
        self.dependencies_in(unit, error)
            .chain(sources.filter(|owner| !owner.is_main() && *owner != unit.module))
    }

    fn diagnose_all(&self, breaks: Vec<Break>) -> Result<Vec<Diagnosis>, String> {
        if breaks.is_empty() {
            return Ok(Vec::new());
        }
        let own = (0..self.build.units.len()).filter(|index| self.build.units[*index].module.is_main());
        let tools = self.subject.outcome.state.manifests.iter().flat_map(|manifest| &manifest.tools);
        let start = own.chain(tools.filter_map(|tool| self.build.position(*tool, Files::Library)));
        let needed: Set<usize> = self.build.closure(start).into_iter().collect();
        let mut groups: BTreeMap<_, (Vec<Break>, Vec<Blame>)> = BTreeMap::new();
        let mut gaps = Vec::new();
        let inquire = |found| {
            if self.subject.explains { blame::find(self, found) } else { Ok(blame::Inquiry::default()) }
        };
        let inquiries: Vec<_> = breaks.par_iter().with_max_len(1).map(inquire).collect::<Result<_, _>>()?;
        for (mut found, inquiry) in breaks.into_iter().zip(inquiries) {
            let unproven = std::mem::take(&mut found.unproven);
            let (proven, open): (Vec<_>, Vec<_>) =
                unproven.into_iter().partition(|error| inquiry.explained.contains(error));
            gaps.extend(self.unsearched_releases(found.unit, &open, &inquiry.unsearched));
            found.errors.extend(proven);
            if !found.errors.is_empty() {
                let blamed: Vec<Name> = inquiry.blames.iter().map(|blame| blame.module.path).collect();
                let key = (
                    self.build.units[found.unit].module,
                    found.is_inherited,
                    !needed.contains(&found.unit),
                    blamed,
                );
                let (breaks, blames) = groups.entry(key).or_default();
                breaks.push(found);
                blame::merge(blames, inquiry.blames);
            }
        }
        let found = groups
            .into_iter()
            .map(|((.., assumed, _), (breaks, blames))| self.diagnose(&breaks, &blames, assumed));
        Ok(found.chain(gaps).collect())
    }
}
