//! Acquits the culprits that the whole change never had.
//!
//! Half of a change can fail where the whole does not, as when two modules work only in step. That shows only if
//! the same test fails again without such a culprit. It then gets a run in the plan that avoids all the other
//! failures, and another look for a raise, which those may have hidden.

use crate::findings::Test;
use crate::solve::Goal;
use crate::testing::Stop;
use crate::testing::bench::Ground;
use crate::testing::judge::all_pass;
use crate::testing::state::State;
use crate::testing::tester::{Search, Tester};

/// The plan that a search finds without some of the known failures.
enum Retrial {
    Passes,
    Fails(State),
    NoPlan,
}

/// Tells whether the known failures have changed.
pub fn run<S: Search>(tester: &mut Tester, search: &mut S, limits: &Goal) -> Result<bool, Stop> {
    if drop_flaky(tester) || acquit_all_but_one(tester, search)? {
        return Ok(true);
    }
    while let Some(position) = tester.traced.iter().position(|traced| traced.is_in_doubt) {
        tester.traced[position].is_in_doubt = false;
        match retry_without(tester, search, &[position])? {
            Retrial::Passes => return Ok(true),
            Retrial::Fails(state) if tester.traced[position].failure.menders.is_empty() => {
                let traced = tester.traced.remove(position);
                tester.publish();
                if tester.add_with_raise(traced, &state, limits)? {
                    return Ok(true);
                }
            }
            Retrial::Fails(_) | Retrial::NoPlan => {}
        }
    }
    Ok(false)
}

/// A test can turn out to be flaky after it has been traced.
fn drop_flaky(tester: &mut Tester) -> bool {
    let (known, judge) = (tester.traced.len(), &tester.judge);
    tester.traced.retain(|traced| !traced.failure.failed.tests.iter().all(|test| judge.is_excused(*test)));
    tester.publish();
    tester.traced.len() < known
}

/// Two modules that work only in step would each be found to fail for as long as the other is held.
fn acquit_all_but_one<S: Search>(tester: &mut Tester, search: &mut S) -> Result<bool, Stop> {
    let doubted = tester.traced.iter().filter(|traced| traced.is_in_doubt);
    let tests: Vec<Test> = doubted.flat_map(|traced| traced.failure.failed.tests.clone()).collect();
    let mut group: Vec<usize> = (0..tester.traced.len()).collect();
    group.retain(|position| {
        tester.traced[*position].failure.failed.tests.iter().any(|test| tests.contains(test))
    });
    if group.len() < 3 {
        return Ok(false);
    }
    for &kept in &group {
        let others: Vec<usize> = group.iter().copied().filter(|position| *position != kept).collect();
        if let Retrial::Passes = retry_without(tester, search, &others)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// If their tests pass, the failures at these positions are forgotten.
fn retry_without<S: Search>(
    tester: &mut Tester,
    search: &mut S,
    positions: &[usize],
) -> Result<Retrial, Stop> {
    let (mut others, mut tests) = (Vec::new(), Vec::new());
    for (position, traced) in tester.traced.iter().enumerate() {
        if positions.contains(&position) {
            tests.extend(&traced.failure.failed.tests);
        } else {
            others.push(traced.failure.clone());
        }
    }
    tests.sort();
    tests.dedup();
    tester.known.set(others);
    let found = search.run();
    tester.publish();
    let Some(state) = S::state(&found?).map(State::of) else { return Ok(Retrial::NoPlan) };
    tester.judge.purpose = "is an earlier culprit still one?".to_owned();
    if !all_pass(&tester.judge.ask(Ground::State(&state), &tests)?) {
        return Ok(Retrial::Fails(state));
    }
    for &position in positions.iter().rev() {
        tester.traced.remove(position);
    }
    tester.publish();
    Ok(Retrial::Passes)
}
