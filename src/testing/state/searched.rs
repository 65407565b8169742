//! The states that take a search, since some of their modules are at neither end of the change.

use std::collections::BTreeMap;

use crate::findings::Trigger;
use crate::formats::{Module, Name};
use crate::resolve::Edit;
use crate::rules::Analysis;
use crate::solve::search::pins;
use crate::solve::upgrade::newest;
use crate::solve::{Budget, Evaluator, Goal, Solver, Trust};
use crate::testing::state::blend::Blender;
use crate::testing::state::{Lines, State, Suspect};

/// The trials for one release. If they are not enough, another release serves the halving as well.
const TRIALS_FOR_A_RELEASE: usize = 12;

/// `start` with a later release of one module, and with the least raises that make it compile. None goes beyond `end`.
pub fn least_with(
    blender: &Blender,
    start: &Lines,
    release: Module,
    end: &Lines,
    limits: &Goal,
) -> Option<State> {
    let kept = Some(Suspect::Module(release.path));
    let lowest = blender.build(start.clone(), end, kept)?;
    if lowest.lines.version(release.path)? >= release.version {
        return None;
    }
    let mut ceilings = end.ceilings();
    ceilings.insert(release.path, release.version);
    let goal = Goal {
        floors: BTreeMap::from([(release.path, release.version)]),
        ceilings: Some(&ceilings),
        trust: Trust::Everything,
        budget: Budget { trials: TRIALS_FOR_A_RELEASE, ..limits.budget },
        ..limits.clone()
    };
    let mut parts = lowest.with_nothing_named();
    parts.iter_mut().for_each(mark_moved_pins);
    let evaluator = Evaluator::new(&parts, []);
    let solution = Solver::new(&evaluator).solve(&goal).ok()?;
    let least = blender.build(State::of(&solution.trial.parts).lines, end, kept)?;
    (least.lines.version(release.path) == Some(release.version)).then_some(least)
}

/// A blend sets pins by plain edits, which would undo those with which a search has them follow their parent.
fn mark_moved_pins(part: &mut Analysis) {
    for family in part.families().to_vec() {
        let release = pins::parent_in(&part.outcome, &family);
        let Some(release) = release.filter(|release| *release != family.parent.version) else { continue };
        for step in part.outcome.scenario.steps.iter_mut().filter(|step| step.member == family.member) {
            let path = match &step.edit {
                Edit::Replace(line) => line.old.path,
                Edit::DropReplace(old) => old.path,
                Edit::Require(module) => module.path,
                _ => continue,
            };
            if family.has(path) {
                step.edit =
                    Edit::MovePins { parent: family.parent.at(release), edits: vec![step.edit.clone()] };
            }
        }
    }
}

/// The changed projects with the triggers put back as they were, and with them whatever requires those. That is
/// for a `go` line or a `replace`, which no search for versions takes back. The modules that went back with them
/// then rise again as far as they can.
pub fn without_triggers(changed: &[Analysis], triggers: &[Trigger], limits: &Goal) -> Option<Vec<Analysis>> {
    let (state, before) = (State::of(changed), Lines::before(changed));
    let mut suspects: Vec<Suspect> =
        triggers.iter().map(|trigger| trigger.path().map_or(Suspect::GoLine, Suspect::Module)).collect();
    suspects.extend(state.leading_to(|graph, module| {
        triggers.iter().any(|trigger| match *trigger {
            Trigger::From(first) => module.path == first.path && module.version >= first.version,
            Trigger::GoLine(first) => graph.demand_of(module) >= Some(first),
            Trigger::UpTo(_) | Trigger::Replace(..) => false,
        })
    }));
    let evaluator = Evaluator::new(changed, []);
    let blender = Blender::new(&evaluator);
    let put_back = blender.blend(&state.lines, &suspects, &before)?;
    // Built anew, it is one edit of go.mod and no series of them.
    let risen = risen_again(&put_back, &state, limits).and_then(|lines| blender.build(lines, &before, None));
    Some(risen.unwrap_or(put_back).parts.to_vec())
}

/// No module goes beyond where `changed` has it.
fn risen_again(put_back: &State, changed: &State, limits: &Goal) -> Option<Lines> {
    let mut lowered = changed.lines.modules();
    let ceilings = changed.lines.ceilings();
    lowered.retain(|module| put_back.lines.version(module.path).is_some_and(|now| now < module.version));
    let paths: Vec<Name> = lowered.iter().map(|module| module.path).collect();
    let evaluator = Evaluator::new(&put_back.parts, []).strict();
    let limits = Goal { ceilings: Some(&ceilings), ..limits.clone() };
    let trial = newest::upgrade(&mut Solver::new(&evaluator), &paths, &limits).trial?;
    Some(State::of(&trial.parts).lines)
}
