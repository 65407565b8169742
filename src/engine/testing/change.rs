//! The tests of a change that the user has made or named, and the fixes that keep the rest of it.

use super::{TestEnd, Tested, compiles, default_limits, finding_in, other_findings};
use crate::engine::session::Session;
use crate::error::Result;
use crate::findings::{Fix, FixKind, FixSummary, Proof, Trigger};
use crate::report::{fixes, test_runs};
use crate::resolve::Outcome;
use crate::resolve::scenario::commands;
use crate::rules::{Analysis, Problem, test_failure};
use crate::solve::fixes::test_failures;
use crate::solve::{Goal, Task};
use crate::testing::{self, Search, Standing, Tester};

/// Looks for the most of a change that avoids the known failures. A run of that shows further culprits.
struct HoldSearch<'a> {
    changed: &'a [Analysis],
    task: Task,
    limits: &'a Goal<'a>,
}

struct Kept {
    /// Absent if no way was found.
    parts: Option<Vec<Analysis>>,
    /// Absent if nothing has to be taken back.
    hold: Option<Fix>,
}

impl Search for HoldSearch<'_> {
    type Found = Kept;

    fn run(&mut self) -> Result<Kept> {
        let changed = test_failure::brought_up_to_date(self.changed);
        let triggers = triggers_in(&changed);
        if triggers.is_empty() {
            return Ok(Kept { parts: Some(changed), hold: None });
        }
        if let Some(tried) = test_failures::hold(&changed, self.task) {
            return Ok(Kept { hold: Some(fixes::fix(&tried, None)), parts: Some(tried.trial.parts) });
        }
        let parts = testing::without_triggers(&changed, &triggers, self.limits);
        let Some(parts) = parts.filter(|parts| triggers_in(parts).is_empty()) else {
            return Ok(Kept { parts: None, hold: None });
        };
        let outcomes: Vec<&Outcome> = parts.iter().map(|part| &part.outcome).collect();
        let summary = FixSummary::Text(test_runs::put_back(&triggers));
        let hold = Fix::ready(FixKind::Hold, summary, Vec::new(), commands::for_outcomes(&outcomes));
        Ok(Kept { parts: Some(parts), hold: Some(hold) })
    }

    fn state(kept: &Kept) -> Option<&[Analysis]> {
        kept.parts.as_deref()
    }
}

fn triggers_in(parts: &[Analysis]) -> Vec<Trigger> {
    let mut triggers = Vec::new();
    for found in parts.iter().flat_map(|part| &part.diagnoses) {
        if let Problem::Tests(failure) = &found.problem {
            triggers.extend(&failure.triggers);
        }
    }
    triggers.sort();
    triggers.dedup();
    triggers
}

/// Runs the tests on the changed projects, and gives each failure its finding.
pub fn judge(session: &Session, mut tester: Tester, changed: &[Analysis]) -> Result<Tested> {
    if !compiles(changed) {
        return Ok(Tested { tester, findings: Vec::new(), end: TestEnd::NotRun });
    }
    let task = Task::new(session.settings.budget);
    let limits = &default_limits(session);
    let (kept, standing) = tester.settle(&mut HoldSearch { changed, task, limits }, limits)?;
    let hold = kept.hold.filter(|_| standing == Standing::Passed);
    let raise = tested_raise(&mut tester, changed, task)?;

    let mut findings = Vec::new();
    for traced in &tester.traced {
        // Another failure may show only once something has been taken back.
        if !changed.iter().any(|part| traced.failure.is_in(&part.outcome)) {
            continue;
        }
        let mut finding = finding_in(traced, changed);
        if !traced.failure.menders.is_empty() {
            finding.fixes.extend(raise.clone());
        }
        finding.fixes.extend(hold.clone());
        for fix in &mut finding.fixes {
            fix.proof = Proof::Go;
        }
        if session.settings.no_fixes {
            finding.fixes.clear();
        }
        findings.push(finding);
    }
    findings.extend(other_findings(&tester));
    let has_passed = findings.is_empty() && standing == Standing::Passed;
    let end = if has_passed { TestEnd::Passed(tester.passed(changed)) } else { TestEnd::NotPassed };
    Ok(Tested { tester, findings, end })
}

/// For a change that no plan has got past the tests: its failures with the fixes that the user can choose.
pub fn with_fixes(session: &Session, tested: Tested, changed: &[Analysis]) -> Result<Tested> {
    if !compiles(changed) || triggers_in(&test_failure::brought_up_to_date(changed)).is_empty() {
        return Ok(tested);
    }
    judge(session, tested.tester, changed)
}

/// The raises for all failures that have one. It has passed the whole run, or where others remain its own tests.
fn tested_raise(tester: &mut Tester, changed: &[Analysis], task: Task) -> Result<Option<Fix>> {
    let Some(tried) = test_failures::raise(&test_failure::brought_up_to_date(changed), task) else {
        return Ok(None);
    };
    let parts = &tried.trial.parts;
    let passes = if triggers_in(parts).is_empty() {
        tester.passes(parts)?
    } else {
        let mended = tester.traced.iter().filter(|traced| !traced.failure.menders.is_empty());
        let tests: Vec<_> = mended.flat_map(|traced| traced.failure.failed.tests.clone()).collect();
        tester.passes_these(parts, &tests)?
    };
    Ok((passes == Some(true)).then(|| fixes::fix(&tried, None)))
}
