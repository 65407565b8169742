//! Runs the type check in each build of a project, and tells once what several of them have.

use std::sync::Arc;

use rayon::prelude::*;

use super::told::Told;
use super::{Check, Comparison, Failing, WHOLE_CHECK, edited_in_vendor};
use crate::error::Result;
use crate::findings::{Gap, Hint, Note};
use crate::formats::target::BuildSpec;
use crate::formats::{Name, Set};
use crate::resolve::Outcome;
use crate::rules::{Diagnosis, Subject, diagnosis, evidence, not_checked};
use crate::types::{Build, Checker, Files, Unit, UnitId, Units};

/// What the check of one build borrows.
struct Prepared<'a> {
    spec: &'a BuildSpec,
    checker: Arc<Checker>,
    programs: Vec<Name>,
}

/// The packages that have compiled in some build, each with the files that it had there.
#[derive(Default)]
struct Compiling(Set<(Name, Files, u64)>);

impl Compiling {
    fn has(&self, unit: &Unit) -> bool {
        self.0.contains(&(unit.path, unit.files, unit.selection))
    }

    fn add(&mut self, build: &Build, judged: &[UnitId], failing: &[Failing]) {
        let failing: Set<UnitId> = failing.iter().map(|failing| failing.unit).collect();
        let units = judged.iter().filter(|id| !failing.contains(id)).map(|id| &build.units[*id]);
        self.0.extend(units.map(|unit| (unit.path, unit.files, unit.selection)));
    }
}

pub(super) fn check(subject: Subject, comparison: Comparison) -> Vec<Diagnosis> {
    if !subject.analyzer.checks_types {
        return Vec::new();
    }
    let prepared = match prepare(subject, comparison) {
        Ok(prepared) => prepared,
        Err(error) => return vec![not_run(None, error.headline())],
    };
    let patched = &edited_in_vendor(subject);
    let checks: Vec<Check> =
        prepared.par_iter().map(|prepared| prepared.list(subject, comparison, patched)).collect();
    let mut diagnoses = Vec::new();
    let mut compiling = Compiling::default();
    let mut strict_count = 0;
    for check in &checks {
        let mut told = Told::new(&diagnoses, strict_count);
        let found = run(check, &mut told, &mut compiling);
        let found = found.unwrap_or_else(|why| vec![not_run(Some(check.spec.platform.name()), why)]);
        told.add_causes(&mut diagnoses, check.spec.target);
        diagnosis::add_build(&mut diagnoses, check.spec.target, found);
        if !check.spec.is_lenient() {
            strict_count = diagnoses.len();
        }
    }
    subject.analyzer.name_builds(&mut diagnoses);
    subject.analyzer.policy.apply(diagnoses)
}

fn prepare<'a>(subject: Subject<'a>, comparison: Comparison) -> Result<Vec<Prepared<'a>>> {
    let earlier = subject.before.or(comparison.baseline).map(Outcome::view);
    let mut prepared = Vec::new();
    for spec in &subject.analyzer.builds {
        if let Some(checker) = subject.analyzer.checkers.get(subject.project(), spec.target)? {
            let programs = evidence::programs_since(subject.outcome.view(), earlier, spec);
            prepared.push(Prepared { spec, checker, programs });
        }
    }
    Ok(prepared)
}

impl Prepared<'_> {
    fn list<'a>(
        &'a self,
        subject: Subject<'a>,
        comparison: Comparison<'a>,
        patched: &'a Set<Name>,
    ) -> Check<'a> {
        let Self { spec, checker, programs } = self;
        let units = Units { patched, programs, ..Units::plain(subject.outcome.view(), checker.platform()) };
        Check { subject, comparison, spec, checker, units, build: list(units, spec, subject.outcome) }
    }
}

/// All that a build compiles. `units` has the view of the outcome.
pub(super) fn list(units: Units, spec: &BuildSpec, outcome: &Outcome) -> Build {
    let given_up = &outcome.scenario.given_up;
    if spec.has_tools() { units.whole(given_up) } else { units.without_tools(given_up) }
}

fn run(check: &Check, told: &mut Told, compiling: &mut Compiling) -> Result<Vec<Diagnosis>, String> {
    let build = &check.build;
    let mut judged: Vec<UnitId> = build.ids().filter(|id| !build.units[*id].is_test_copy).collect();
    // What the same files miss here and not in another build is not made for this one, and no mismatch.
    if check.finds_only_mismatches() {
        judged.retain(|id| !compiling.has(&build.units[*id]));
    }
    let failing = check.failing_among(&judged, told)?;
    if check.comparison.baseline.is_none() && check.subject.analyzer.builds.iter().any(BuildSpec::is_lenient)
    {
        compiling.add(build, &judged, &failing);
    }
    check.run(failing, told)
}

fn not_run(platform: Option<String>, why: String) -> Diagnosis {
    let notes = vec![Note::Text(why), Note::Hint(Hint::SkipTypes)];
    not_checked::gap(Gap::TypeCheck(platform), notes, [WHOLE_CHECK.into()], true)
}
