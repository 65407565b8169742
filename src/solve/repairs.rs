//! Switches the repair of the project's own code on. From then on, every trial has the repairs that it needs.

use std::sync::Arc;

use super::fixes::plan::diagnosed;
use super::{Evaluator, Trial};
use crate::findings::{Finding, Rule};
use crate::formats::{Module, Name, distinct};
use crate::io::Origin;
use crate::resolve::scenario::repairs::{ModuleMove, Start, Wanted};
use crate::resolve::scenario::repository;
use crate::resolve::{Outcome, Scenario};
use crate::rules::{Analysis, Problem};

/// Whether an edit of the project's code could end the finding.
pub fn is_about_own_code(finding: &Finding) -> bool {
    matches!(finding.rule, Rule::ApiBreak | Rule::MissingPackage)
        && finding.modules.iter().any(|module| module.is_main())
}

/// For projects that are as on the disk, and whose changes are still to come.
pub fn starts_at(present: &[Analysis], moves: &[ModuleMove]) -> Vec<Arc<Start>> {
    let start = |part: &Analysis| Start {
        outcome: part.outcome.clone(),
        earlier_code: Vec::new(),
        moves: moves.to_vec(),
    };
    present.iter().map(start).map(Arc::new).collect()
}

/// For projects after a change, which may be on the disk already.
pub fn starts_before(changed: &[Analysis]) -> Vec<Arc<Start>> {
    let is_predicted = changed.iter().any(|part| !part.outcome.scenario.steps.is_empty());
    let mut starts = Vec::new();
    for part in changed {
        let (outcome, earlier_code) = match &part.before {
            Some(before) if is_predicted => (before, Vec::new()),
            Some(before) => (&part.outcome, code_that_differs(before, &part.outcome)),
            None => (&part.outcome, releases_that_worked(part)),
        };
        starts.push(Arc::new(Start { outcome: outcome.clone(), earlier_code, moves: Vec::new() }));
    }
    starts
}

fn code_that_differs(before: &Outcome, after: &Outcome) -> Vec<(Module, Origin)> {
    let mut code = Vec::new();
    for old in distinct(before.view().packages.list.iter().filter_map(|loaded| loaded.dependency())) {
        let origin = before.view().scope().origin(old);
        let now = after.graph().selection(old.path).map(|new| after.view().scope().origin(new));
        if matches!(origin, Origin::Release(_)) && now.as_ref() != Some(&origin) {
            code.push((old, origin));
        }
    }
    code
}

/// Without a state before the change, the blame has found releases with which the code compiles.
fn releases_that_worked(part: &Analysis) -> Vec<(Module, Origin)> {
    let mut releases = Vec::new();
    for found in part.diagnoses.iter().filter(|found| is_about_own_code(&found.finding)) {
        let providers = match &found.problem {
            Problem::Compile { providers, .. } => providers.as_slice(),
            Problem::Missing { provider, .. } => provider.as_slice(),
            _ => &[],
        };
        releases.extend(providers.iter().filter_map(|provider| Some(provider.module.at(provider.good?))));
    }
    releases.sort();
    releases.dedup_by_key(|release| release.path);
    releases.into_iter().map(|release| (release, Origin::Release(release))).collect()
}

/// The same projects, such that the searches from them make repairs.
pub fn switched_on(parts: &[Analysis], starts: &[Arc<Start>], wanted: &Wanted) -> Vec<Analysis> {
    let mut parts = parts.to_vec();
    for (part, start) in parts.iter_mut().zip(starts) {
        part.outcome.scenario.ask_for_repairs(start.clone(), wanted.clone());
    }
    parts
}

/// The trial of the evaluator's own projects with these repairs. `None` if they cannot be resolved.
pub fn trial(evaluator: &Evaluator, starts: &[Arc<Start>], wanted: &Wanted) -> Option<Trial> {
    trial_of(evaluator, evaluator.base, starts, wanted)
}

/// The same for a later state of those projects.
pub fn trial_of(
    evaluator: &Evaluator,
    parts: &[Analysis],
    starts: &[Arc<Start>],
    wanted: &Wanted,
) -> Option<Trial> {
    let asked = switched_on(parts, starts, wanted);
    let outcomes = Vec::from_iter(asked.iter().map(|part| &part.outcome));
    let unrepaired = |outcome: &&Outcome| Scenario {
        sources: outcome.scenario.unrepaired_sources(),
        ..outcome.scenario.clone()
    };
    let scenarios: Vec<Scenario> = outcomes.iter().map(unrepaired).collect();
    evaluator.judge_outcomes(repository::resolve(&outcomes, &scenarios).ok()?)
}

/// The projects with these repairs, and with the findings that are left.
pub fn repaired(parts: &[Analysis], starts: &[Arc<Start>], wanted: &Wanted) -> Vec<Analysis> {
    match trial(&Evaluator::new(parts, []), starts, wanted) {
        Some(trial) => diagnosed(parts, &trial),
        None => parts.to_vec(),
    }
}

/// A trial in which the uses that the change makes deprecated are repaired too, for each module where that
/// works. `None` if that gives no further repair.
pub fn without_deprecated(parts: &[Analysis], starts: &[Arc<Start>], wanted: &Wanted) -> Option<Trial> {
    let evaluator = Evaluator::new(parts, []).strict();
    let with = |deprecating: Vec<Name>| trial(&evaluator, starts, &Wanted { deprecating, ..wanted.clone() });
    let moved = moved_modules(parts, starts);
    if moved.is_empty() {
        return None;
    }
    let all = with(moved)?;
    if all.parts[0].outcome.scenario.sources == parts[0].outcome.scenario.sources {
        return None;
    }
    if all.has_passed() {
        return Some(all);
    }
    let made =
        all.parts.iter().flat_map(|part| &part.outcome.scenario.repairs).flat_map(|repairs| &repairs.made);
    let (mut working, mut best) = (Vec::new(), None);
    for module in distinct(made.map(|repair| repair.path)) {
        if let Some(trial) = with([&working[..], &[module]].concat()).filter(Trial::has_passed) {
            working.push(module);
            best = Some(trial);
        }
    }
    best
}

fn moved_modules(parts: &[Analysis], starts: &[Arc<Start>]) -> Vec<Name> {
    let mut moved = Vec::new();
    for (part, start) in parts.iter().zip(starts) {
        let code = [&code_that_differs(&start.outcome, &part.outcome), &start.earlier_code];
        moved.extend(code.into_iter().flatten().map(|(module, _)| module.path));
        moved.extend(start.moves.iter().map(|moving| moving.old));
    }
    distinct(moved)
}
