//! `upgrade --test`: the plan that has passed the tests.

use super::{Aim, Found, Upgrade};
use crate::engine::testing::{TestEnd, Tested};
use crate::error::{Error, Result};
use crate::report::test_runs;
use crate::rules::Analysis;
use crate::testing::{Ceilings, Search, Setup, Standing, Tester};

impl<'u> Search for &'u Upgrade<'_> {
    type Found = Found<'u>;

    fn run(&mut self) -> Result<Found<'u>> {
        self.search(Ceilings::default())
    }

    fn state<'f>(found: &'f Found<'u>) -> Option<&'f [Analysis]> {
        let mut changed = found.parts.iter().filter(|part| !part.outcome.scenario.steps.is_empty());
        let can_be_written = !found.is_unsure && !changed.any(|part| part.outcome.stops_go());
        can_be_written.then_some(&found.parts)
    }
}

pub(super) fn search<'u>(mut upgrade: &'u Upgrade, setup: Setup) -> Result<(Found<'u>, Tested)> {
    // A hold is a small loss. But an advisory or a floor is given up only once each release has had its run.
    let releases_between = if matches!(upgrade.aim, Aim::Newest { .. }) { 0 } else { usize::MAX };
    let mut tester = Tester::new(Setup { releases_between, ..setup }, &upgrade.base).with_fallbacks();
    let rounds = upgrade.rounds();
    let (mut found, standing) = rounds.within_limits(|limits| tester.settle(&mut upgrade, limits))?;
    tester.excuse_what_did_not_run_before();
    if let Some(unblamed) = tester.unblamed.first() {
        let (what, output) = (test_runs::fail(&unblamed.failed.tests), &unblamed.failed.output);
        return Err(Error::Refused(format!(
            "nothing was written, because {what} with the upgrade, and no module could be blamed:\n{output}"
        )));
    }
    if standing == Standing::OutOfRuns {
        found = best_that_passes(upgrade, &mut tester)?;
    }
    let end = match <&Upgrade>::state(&found) {
        Some(parts) => TestEnd::Passed(tester.passed(parts)),
        None => TestEnd::NotPassed,
    };
    Ok((found, Tested { tester, findings: Vec::new(), end }))
}

/// In the end, that is the project as it is.
fn best_that_passes<'u>(upgrade: &'u Upgrade, tester: &mut Tester) -> Result<Found<'u>> {
    for ceilings in tester.fallbacks() {
        let found = upgrade.search(ceilings)?;
        if let Some(parts) = <&Upgrade>::state(&found)
            && tester.passes(parts)? == Some(true)
        {
            return Ok(found);
        }
    }
    let mut present = Ceilings::default();
    for view in upgrade.base.iter().flat_map(|part| &part.outcome.views) {
        for module in view.graph().build_list().into_iter().map(|module| view.scope().in_effect(module)) {
            let lowest = present.entry(module.path).or_insert(module.version);
            *lowest = module.version.min(*lowest);
        }
    }
    let found = upgrade.search(present)?;
    let is_unchanged = found.parts.iter().all(|part| part.outcome.scenario.steps.is_empty());
    Ok(Found { is_unsure: found.is_unsure || !is_unchanged, ..found })
}
