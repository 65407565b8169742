//! The states between two others. Each is one that go.mod's requirements allow, and that compiles.

use crate::findings::Trigger;
use crate::formats::{Module, Name};
use crate::resolve::Outcome;
use crate::resolve::scenario::repository;
use crate::rules::Analysis;
use crate::solve::upgrade::newest;
use crate::solve::{Evaluator, Goal, Role, Solver, Trial};
use crate::testing::state::{Lines, State, Suspect};

pub struct Blender<'a> {
    /// Its base is a state that compiles. What is wrong there too does not count.
    evaluator: &'a Evaluator<'a>,
    pub solver: Solver<'a>,
}

impl<'a> Blender<'a> {
    pub fn new(evaluator: &'a Evaluator<'a>) -> Self {
        Self { evaluator, solver: Solver::new(evaluator) }
    }

    /// `start` with these suspects as `end` has them, and with as much more of `end` as it takes to compile.
    pub fn blend(&self, start: &Lines, suspects: &[Suspect], end: &Lines) -> Option<State> {
        self.build(with_suspects(start, suspects, end), end, None)
    }

    /// The same, unless it takes all that `end` moves. Around a module such as Kubernetes most halves do, so
    /// that is seen before the type check and the repairs.
    pub fn blend_short_of(&self, start: &Lines, suspects: &[Suspect], end: &Lines) -> Option<State> {
        let is_short = |outcomes: &[Outcome]| !Lines::of(outcomes, self.evaluator.base).moves(end).is_empty();
        self.build_while(with_suspects(start, suspects, end), end, None, is_short)
    }

    /// The state with these lines, tidied. While it does not compile, the modules that have a part in that are
    /// taken from `end`, except for `kept`.
    pub fn build(&self, lines: Lines, end: &Lines, kept: Option<Suspect>) -> Option<State> {
        self.build_while(lines, end, kept, |_| true)
    }

    fn build_while(
        &self,
        mut lines: Lines,
        end: &Lines,
        kept: Option<Suspect>,
        is_wanted: impl Fn(&[Outcome]) -> bool,
    ) -> Option<State> {
        loop {
            lines = with_new_imports(&lines, end);
            let outcomes = self.resolve(&lines)?;
            if !is_wanted(&outcomes) {
                return None;
            }
            let trial = self.evaluator.fitness_to_run(outcomes)?;
            if trial.has_passed() {
                return Some(State::of(&trial.parts));
            }
            let mut open = lines.differences(end);
            open.retain(|suspect| Some(*suspect) != kept);
            let more = self.likely_to_help(&trial, open);
            if more.is_empty() {
                return None;
            }
            lines = lines.with(&more, end);
        }
    }

    fn resolve(&self, lines: &Lines) -> Option<Vec<Outcome>> {
        let base = self.evaluator.base;
        let earlier: Vec<&Outcome> = base.iter().map(|part| &part.outcome).collect();
        repository::resolve(&earlier, &lines.scenarios(base)).ok()
    }

    /// The parties to the errors, or else their bystanders, or else what is no module.
    fn likely_to_help(&self, trial: &Trial, open: Vec<Suspect>) -> Vec<Suspect> {
        let parties = self.solver.parties(trial);
        for farthest in [Role::Requirer, Role::Bystander, Role::Remote] {
            let is_party = |suspect: &Suspect| {
                parties.iter().any(|(path, role)| *suspect == Suspect::Module(*path) && *role <= farthest)
            };
            let helpers: Vec<Suspect> = open.iter().copied().filter(is_party).collect();
            if !helpers.is_empty() {
                return helpers;
            }
        }
        open.into_iter().filter(|suspect| !matches!(suspect, Suspect::Module(_))).take(1).collect()
    }
}

fn with_suspects(start: &Lines, suspects: &[Suspect], end: &Lines) -> Lines {
    let mut taken = suspects.to_vec();
    if start.differs(end, Suspect::Imports) && !taken.contains(&Suspect::Imports) {
        // The old imports need the old module, which tidy would bring back at its latest release.
        taken.retain(|suspect| match *suspect {
            Suspect::Module(path) => !start.is_direct(path) || end.version(path).is_some(),
            Suspect::GoLine | Suspect::Imports => true,
        });
    }
    start.with(&taken, end)
}

/// Source that imports a new module needs its line too. Tidy would take the latest release.
fn with_new_imports(lines: &Lines, end: &Lines) -> Lines {
    if lines.differs(end, Suspect::Imports) {
        return lines.clone();
    }
    let mut added = Vec::new();
    for module in end.modules() {
        if lines.version(module.path).is_none() && end.is_direct(module.path) {
            added.push(Suspect::Module(module.path));
        }
    }
    lines.with(&added, end)
}

/// The changed projects with the triggers put back as they were, and with them whatever requires those. That is
/// for a `go` line or a `replace`, which no search for versions takes back. The modules that went back with them
/// then rise again as far as they can.
pub fn without_triggers(changed: &[Analysis], triggers: &[Trigger], limits: &Goal) -> Option<Vec<Analysis>> {
    let (state, before) = (State::of(changed), Lines::before(changed));
    let mut suspects: Vec<Suspect> =
        triggers.iter().map(|trigger| trigger.path().map_or(Suspect::GoLine, Suspect::Module)).collect();
    for part in changed {
        let graph = part.outcome.graph();
        let has_trigger = |module: &Module| {
            triggers.iter().any(|trigger| match *trigger {
                Trigger::From(first) => module.path == first.path && module.version >= first.version,
                Trigger::GoLine(first) => graph.demand_of(*module) >= Some(first),
                Trigger::UpTo(_) | Trigger::Replace(..) => false,
            })
        };
        let leading = graph.routes_to(graph.modules().filter(has_trigger));
        suspects.extend(leading.into_keys().map(|module| Suspect::Module(module.path)));
    }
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
    let ceilings = lowered.iter().map(|module| (module.path, module.version)).collect();
    lowered.retain(|module| put_back.lines.version(module.path).is_some_and(|now| now < module.version));
    let paths: Vec<Name> = lowered.iter().map(|module| module.path).collect();
    let evaluator = Evaluator::new(&put_back.parts, []).strict();
    let limits = Goal { ceilings: Some(&ceilings), ..limits.clone() };
    let trial = newest::upgrade(&mut Solver::new(&evaluator), &paths, &limits).trial?;
    Some(State::of(&trial.parts).lines)
}
