//! `api-break`: a package in the build does not compile against the selected versions.

mod blame;
mod describe;
mod gaps;
mod sift;
mod vendor_edits;

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use blame::Blame;

use super::{Cause, Diagnosis, Subject, not_checked, out_of_sync};
use crate::findings::{CompileError, Rule};
use crate::formats::{Name, Set};
use crate::outside::helper::{Files, Message, Verdict};
use crate::resolve::Outcome;
use crate::resolve::build_plan::{Plan, Unit};
use crate::resolve::planner::{Planner, patched_in_vendor};
use crate::resolve::typecheck::TypeChecker;

/// What a gap is about when no package at all could be checked.
const WHOLE_CHECK: &str = "types";

/// What tells a real error from one that was always there, or that only the missing cgo causes.
#[derive(Clone, Copy, Default)]
pub struct Standard<'a> {
    /// Without one, the project's own code is not judged.
    pub baseline: Option<&'a Outcome>,
    /// Errors that are already known to be real.
    pub known: &'a [CompileError],
    /// Only these packages are checked, if any are given.
    pub only: &'a [Name],
}

struct Break {
    unit: usize,
    messages: Vec<Message>,
    /// The baseline has the same errors.
    is_inherited: bool,
}

pub fn check(subject: Subject, standard: Standard) -> Vec<Diagnosis> {
    if subject.judge.checkers.is_empty() {
        return Vec::new();
    }
    let (outcome, vendor) = (subject.outcome, subject.project().vendor.as_ref());
    let is_in_step =
        |vendor| outcome.scenario.steps.is_empty() && out_of_sync::vendor_folder(subject, vendor).is_none();
    let reads_vendor = vendor.is_some_and(is_in_step);
    let patched_in = |outcome: Option<&Outcome>| {
        outcome.filter(|_| reads_vendor).map(|outcome| patched_in_vendor(outcome.view())).unwrap_or_default()
    };
    let patched = &patched_in(Some(outcome));
    let before = LazyCell::new(|| patched_in(standard.baseline));
    let patched_before = &|| &*before;
    let mut diagnoses: Vec<Diagnosis> = Vec::new();
    for checker in &subject.judge.checkers {
        let planner = Planner { view: outcome.view(), platform: &checker.platform, patched, swap: None };
        let plan = planner.whole(&outcome.scenario.given_up);
        let found =
            Check { subject, standard, checker, planner, plan, patched_before }.run().unwrap_or_else(|why| {
                let message = format!("compilation for {} could not be checked", checker.platform.name());
                vec![not_checked::gap(
                    message,
                    vec![why, "--no-types skips the type check".into()],
                    [WHOLE_CHECK.into()],
                    true,
                )]
            });
        let known: Set<_> = diagnoses.iter().flat_map(|earlier| earlier.causes.clone()).collect();
        diagnoses.extend(
            found.into_iter().filter(|found| !found.causes.iter().all(|cause| known.contains(cause))),
        );
    }
    subject.judge.policy.apply(diagnoses)
}

/// Whether this says that the type check as a whole could not be run.
pub fn did_not_run(diagnosis: &Diagnosis) -> bool {
    diagnosis.causes.contains(&Cause(Rule::NotChecked, WHOLE_CHECK.into(), Name::default()))
}

struct Check<'a> {
    subject: Subject<'a>,
    standard: Standard<'a>,
    checker: &'a TypeChecker,
    planner: Planner<'a>,
    plan: Plan,
    /// Like the planner's own set, for the baseline. Few runs need it.
    patched_before: &'a dyn Fn() -> &'a Set<Name>,
}

impl Check<'_> {
    fn run(&self) -> Result<Vec<Diagnosis>, String> {
        let is_judged = |unit: &Unit| {
            (self.standard.baseline.is_some() || !unit.module.is_main())
                && (self.standard.only.is_empty() || self.standard.only.contains(&unit.path))
        };
        let judged: Vec<usize> =
            (0..self.plan.units.len()).filter(|index| is_judged(&self.plan.units[*index])).collect();
        let failures = self.checker.failures(&self.plan, &judged)?;
        let (mut breaks, mut left_out) = (Vec::<Break>::new(), Vec::new());
        for (index, verdict) in &failures {
            let unit = &self.plan.units[*index];
            let mut found = self.sift(*index, verdict)?;
            // The variants of one package with and without its tests share most errors.
            let siblings = breaks.iter().filter(|other| self.plan.units[other.unit].path == unit.path);
            let reported: Vec<&Message> = siblings.flat_map(|other| &other.messages).collect();
            found.messages.retain(|message| !reported.contains(&message));
            let lacks_files = !verdict.near_cgo && verdict.messages.iter().any(|message| message.left_out);
            if !found.messages.is_empty() {
                breaks.push(found);
            } else if lacks_files && !unit.module.is_main() {
                left_out.push(unit.path);
            }
        }
        breaks.extend(judged.iter().filter_map(|index| self.cycle(*index)));
        left_out.extend(&self.plan.without_files);
        let of_vendor = self.take_vendor_edits(&mut breaks)?;
        let mut diagnoses = self.diagnose_all(breaks)?;
        diagnoses.extend(of_vendor);
        diagnoses.extend(self.excluded_by_constraints(left_out));
        diagnoses.extend(self.unread_files(&failures));
        Ok(diagnoses)
    }

    /// The unit as another planner sees it, and its verdict there, if it is built at all.
    fn recheck(&self, planner: Planner, unit: &Unit) -> Result<Option<(Unit, Arc<Verdict>)>, String> {
        let Some((mut plan, index)) = planner.only(unit) else { return Ok(None) };
        let verdict = self.checker.failures(&plan, &[index])?.pop().map(|(_, verdict)| verdict);
        Ok(Some((plan.units.swap_remove(index), verdict.unwrap_or_default())))
    }

    fn diagnose_all(&self, breaks: Vec<Break>) -> Result<Vec<Diagnosis>, String> {
        if breaks.is_empty() {
            return Ok(Vec::new());
        }
        let own = (0..self.plan.units.len()).filter(|index| self.plan.units[*index].module.is_main());
        let tools = self.subject.project().members.iter().flat_map(|member| &member.document.file.tools);
        let start = own.chain(tools.filter_map(|tool| self.plan.position(*tool, Files::Library)));
        let needed: Set<usize> = self.plan.closure(start).into_iter().collect();
        let mut groups: BTreeMap<_, (Vec<Break>, Vec<Blame>)> = BTreeMap::new();
        for found in breaks {
            let unit = &self.plan.units[found.unit];
            let blames = if self.subject.explains { blame::find(self, &found)? } else { Vec::new() };
            // On a branch the project's code has changed too, and its own mistakes are no module's fault.
            let is_other_code = self
                .standard
                .baseline
                .is_some_and(|baseline| baseline.project.folder != self.subject.project().folder);
            if unit.module.is_main() && is_other_code && blames.is_empty() {
                continue;
            }
            let key = (
                unit.module,
                found.is_inherited,
                !needed.contains(&found.unit),
                blames.iter().map(|b| b.module.path).collect::<Vec<Name>>(),
            );
            groups.entry(key).or_insert((Vec::new(), blames)).0.push(found);
        }
        Ok(groups
            .into_iter()
            .map(|((.., assumed, _), (breaks, blames))| self.diagnose(&breaks, &blames, assumed))
            .collect())
    }
}
