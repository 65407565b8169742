//! The states between two others. Each is one that go.mod's requirements allow, and that compiles.

use std::cell::RefCell;

use crate::formats::{Module, Name};
use crate::resolve::Outcome;
use crate::resolve::scenario::repository;
use crate::solve::{Evaluator, Role, Solver};
use crate::testing::state::{Lines, State, Suspect};

/// The modules that have a part in the errors of a state, each with that.
type Parties = Vec<(Name, Role)>;

pub struct Blender<'a> {
    /// Its base is a state that compiles. What is wrong there too does not count.
    evaluator: &'a Evaluator<'a>,
    pub solver: Solver<'a>,
    /// The tidied lines that do not compile. Many halves of one change come to the same.
    broken: RefCell<Vec<(Lines, Parties)>>,
}

/// Lines from which no state has been made.
pub struct Unbuilt {
    /// What they were given in order to compile.
    pub helpers: Vec<Suspect>,
    /// They have come to tidied lines that the caller does not want. Otherwise there is no way to make them compile.
    pub is_unwanted: bool,
}

enum Attempt {
    Compiles(State),
    Breaks(Parties),
    Unwanted,
}

impl<'a> Blender<'a> {
    pub fn new(evaluator: &'a Evaluator<'a>) -> Self {
        Self { evaluator, solver: Solver::new(evaluator), broken: RefCell::default() }
    }

    /// `start` with these suspects as `end` has them, and with as much more of `end` as it takes to compile.
    pub fn blend(&self, start: &Lines, suspects: &[Suspect], end: &Lines) -> Option<State> {
        self.build(with_suspects(start, suspects, end), end, None)
    }

    /// The same for as long as the tidied lines are wanted, which is asked before the type check and the repairs.
    pub fn blend_while(
        &self,
        start: &Lines,
        suspects: &[Suspect],
        end: &Lines,
        is_wanted: impl Fn(&Lines) -> bool,
    ) -> Result<State, Unbuilt> {
        self.build_while(with_suspects(start, suspects, end), end, None, is_wanted)
    }

    /// The state with these lines, tidied. While it does not compile, the modules that have a part in that are
    /// taken from `end`, except for `kept`.
    pub fn build(&self, lines: Lines, end: &Lines, kept: Option<Suspect>) -> Option<State> {
        self.build_while(lines, end, kept, |_| true).ok()
    }

    fn build_while(
        &self,
        mut lines: Lines,
        end: &Lines,
        kept: Option<Suspect>,
        is_wanted: impl Fn(&Lines) -> bool,
    ) -> Result<State, Unbuilt> {
        let mut helpers = Vec::new();
        loop {
            lines = with_new_imports(&lines, end);
            let parties = match self.attempt(&lines, &is_wanted) {
                Some(Attempt::Compiles(state)) => return Ok(state),
                Some(Attempt::Breaks(parties)) => parties,
                Some(Attempt::Unwanted) => return Err(Unbuilt { helpers, is_unwanted: true }),
                None => return Err(Unbuilt { helpers, is_unwanted: false }),
            };
            let mut open = lines.differences(end);
            open.retain(|suspect| Some(*suspect) != kept);
            let more = likely_to_help(&parties, open);
            if more.is_empty() {
                return Err(Unbuilt { helpers, is_unwanted: false });
            }
            lines = lines.with(&more, end);
            helpers.extend(more);
        }
    }

    /// `end` with these suspects as `start` has them, and with as much more of `start` as it takes to compile.
    pub fn leave_out(
        &self,
        start: &Lines,
        suspects: &[Suspect],
        end: &State,
        is_wanted: impl Fn(&Lines) -> bool,
    ) -> Option<State> {
        let mut kept = start.differences(&end.lines);
        // A module that `end` lacks keeps its line, since its importer may ask for an older release.
        kept.retain(|suspect| match *suspect {
            Suspect::Module(path) => start.version(path).is_none() || end.lines.version(path).is_some(),
            Suspect::GoLine | Suspect::Imports => true,
        });
        let mut going_back = suspects.to_vec();
        while !going_back.is_empty() {
            going_back.extend(requirers(start, &going_back, end));
            kept.retain(|suspect| !going_back.contains(suspect));
            let lines = with_new_imports(&with_suspects(start, &kept, &end.lines), &end.lines);
            match self.attempt(&lines, &is_wanted)? {
                Attempt::Compiles(state) => return Some(state),
                Attempt::Breaks(parties) => going_back = likely_to_help(&parties, kept.clone()),
                Attempt::Unwanted => return None,
            }
        }
        None
    }

    /// Whether the requirements of the others leave a suspect as these lines have it.
    pub fn is_allowed(&self, lines: &Lines, suspect: Suspect) -> bool {
        let Some(outcomes) = self.resolve(lines) else { return false };
        !Lines::of(&outcomes, self.evaluator.base).differs(lines, suspect)
    }

    /// `None` if the lines cannot be tidied.
    fn attempt(&self, lines: &Lines, is_wanted: &impl Fn(&Lines) -> bool) -> Option<Attempt> {
        let outcomes = self.resolve(lines)?;
        let tidied = Lines::of(&outcomes, self.evaluator.base);
        if !is_wanted(&tidied) {
            return Some(Attempt::Unwanted);
        }
        if let Some((_, parties)) = self.broken.borrow().iter().find(|(known, _)| *known == tidied) {
            return Some(Attempt::Breaks(parties.clone()));
        }
        let trial = self.evaluator.fitness_to_run(outcomes)?;
        if trial.has_passed() {
            return Some(Attempt::Compiles(State::of(&trial.parts)));
        }
        let parties = self.solver.parties(&trial);
        tracing::debug!(?parties, "a half does not compile");
        self.broken.borrow_mut().push((tidied, parties.clone()));
        Some(Attempt::Breaks(parties))
    }

    fn resolve(&self, lines: &Lines) -> Option<Vec<Outcome>> {
        let base = self.evaluator.base;
        let earlier: Vec<&Outcome> = base.iter().map(|part| &part.outcome).collect();
        repository::resolve(&earlier, &lines.scenarios(base)).ok()
    }
}

/// The parties to the errors, or else their bystanders, or else what is no module.
fn likely_to_help(parties: &Parties, open: Vec<Suspect>) -> Vec<Suspect> {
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

/// The modules of `end` that would raise one of the suspects above where `start` has it.
fn requirers(start: &Lines, suspects: &[Suspect], end: &State) -> Vec<Suspect> {
    end.leading_to(|_, Module { path, version }| {
        suspects.contains(&Suspect::Module(path)) && start.version(path) < Some(version)
    })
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
