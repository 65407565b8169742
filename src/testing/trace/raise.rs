//! Looks for later releases with which failing tests pass again.
//!
//! A culprit may have been mended since, or may need the modules that are released with it to follow. All of those
//! go to their newest for one run. Only if that passes is it halved, like a failure.

use crate::findings::Trigger;
use crate::formats::{Module, Name, distinct};
use crate::rules::test_failure::TestFailure;
use crate::rules::version_skew::are_of_one_family;
use crate::solve::upgrade::newest;
use crate::solve::{Evaluator, Goal, Solver};
use crate::testing::Stop;
use crate::testing::judge::Judge;
use crate::testing::state::blend::Blender;
use crate::testing::state::{State, Suspect};
use crate::testing::trace::suspects::Odds;
use crate::testing::trace::triggers;
use crate::testing::trace::{Sought, Tracer};

/// The hosts whose repositories are named by three elements of a path. Elsewhere two are taken.
const FORGES: [&str; 5] = ["github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "golang.org"];

#[derive(Default)]
pub struct Raise {
    /// With all of these the tests pass.
    pub menders: Vec<Module>,
    /// The later releases with which they have failed too.
    pub in_vain: Vec<Module>,
}

/// `state` has the failure, which no search knows of just now.
pub fn find(
    judge: &mut Judge,
    limits: &Goal,
    state: &State,
    failure: &TestFailure,
    companions: &[Name],
) -> Result<Raise, Stop> {
    let parts = state.with_nothing_named();
    let evaluator = Evaluator::new(&parts, []).strict();
    let kin = distinct(kin(state, &failure.triggers).into_iter().chain(companions.iter().copied()));
    let Some(trial) = newest::upgrade(&mut Solver::new(&evaluator), &kin, limits).trial else {
        return Ok(Raise::default());
    };
    let (newest, tests) = (State::of(&trial.parts), failure.failed.tests.clone());
    let mut tracer = Tracer {
        odds: Odds::new(state, &newest, &failure.failed, [].into_iter()),
        judge,
        blender: &Blender::new(&evaluator),
        limits,
        sought: Sought::Pass,
        tests: tests.clone(),
        without: state.clone(),
        with: newest.clone(),
    };
    tracer.judge.purpose = "do later releases mend it?".to_owned();
    let mut raise = Raise::default();
    match tracer.judge_state(newest.clone())? {
        Some(true) => {
            raise.menders = raised(tracer.trace()?.triggers);
            return Ok(raise);
        }
        Some(false) => {
            let moved = kin.iter().filter_map(|path| triggers::releases(state, &newest, &tests, *path));
            raise.in_vain.extend(moved.map(|(_, release)| release));
        }
        None => {}
    }
    for path in failure.triggers.iter().filter_map(|trigger| trigger.path()) {
        if raise.menders.is_empty() {
            try_between(&mut tracer, state, &newest, path, &mut raise)?;
        }
    }
    raise.in_vain.sort();
    Ok(raise)
}

/// A release may mend the failure, and a later one bring it back. The nearest are tried first.
fn try_between(
    tracer: &mut Tracer,
    state: &State,
    newest: &State,
    path: Name,
    raise: &mut Raise,
) -> Result<(), Stop> {
    let Some((from, to)) = triggers::releases(state, newest, &tracer.tests, path) else { return Ok(()) };
    let most = tracer.judge.bench.setup.releases_between;
    if most == 0 {
        return Ok(());
    }
    let releases = tracer.blender.solver.allowed_releases(path, from.version..to.version, tracer.limits);
    for release in releases.into_iter().filter(|release| *release > from).take(most) {
        let lines = state.lines.with_release(release, &newest.lines);
        let Some(later) = tracer.blender.build(lines, &newest.lines, Some(Suspect::Module(path))) else {
            continue;
        };
        match tracer.judge_state(later)? {
            Some(true) => {
                raise.menders = vec![release];
                break;
            }
            Some(false) => raise.in_vain.push(release),
            None => {}
        }
    }
    Ok(())
}

fn raised(triggers: Vec<Trigger>) -> Vec<Module> {
    let mut modules = Vec::new();
    for trigger in triggers {
        if let Trigger::From(module) = trigger {
            modules.push(module);
        }
    }
    modules
}

/// The modules of a state that have been raised to where a test fails, with the rest of their repositories
/// and families.
fn kin(state: &State, triggers: &[Trigger]) -> Vec<Name> {
    let culprits = raised(triggers.to_vec());
    let policy = &state.parts[0].analyzer.policy;
    let mut paths: Vec<Name> = state.lines.modules().into_iter().map(|module| module.path).collect();
    paths.retain(|path| {
        culprits.iter().any(|culprit| {
            repository(culprit.path) == repository(*path) || are_of_one_family(policy, culprit.path, *path)
        })
    });
    paths
}

fn repository(path: Name) -> Vec<&'static str> {
    let elements: Vec<&str> = path.as_str().split('/').collect();
    let length = if FORGES.contains(&elements[0]) { 3 } else { 2 };
    elements.into_iter().take(length).collect()
}
