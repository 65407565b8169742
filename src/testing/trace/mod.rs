//! Halves a change until what is left makes the difference to some tests.
//!
//! It first halves the modules, and tries what is left of them by itself. If that is not enough it has a
//! partner, which is found in the same way. Then it halves the releases of each. The same steps find the culprits
//! of a failure, and the raises that mend one.

pub mod raise;
pub mod suspects;
pub mod triggers;

use crate::findings::{Test, Trigger};
use crate::formats::text::count;
use crate::formats::{GoVersion, Module, Name};
use crate::solve::Goal;
use crate::testing::Stop;
use crate::testing::bench::Ground;
use crate::testing::bench::results::Answer;
use crate::testing::judge::{Judge, QUICK_RUN, failing};
use crate::testing::state::blend::Blender;
use crate::testing::state::{Lines, State, Suspect};
use crate::testing::trace::suspects::{Odds, needed_first_order};

/// A flaky test gives some culprit too. These many further runs may show that.
const MAX_CHECKS: usize = 4;
/// No check is made once a failure has taken this many runs, in which it has repeated several times.
const RUNS_WITH_CHECKS: usize = 11;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sought {
    /// One of the tests fails.
    Failure,
    /// All of them pass.
    Pass,
}

pub struct Tracer<'t, 'a> {
    pub judge: &'t mut Judge,
    pub blender: &'t Blender<'a>,
    pub limits: &'t Goal<'t>,
    pub odds: Odds,
    pub sought: Sought,
    /// In the search for a failure, it shrinks to those that fail in the least state so far.
    pub tests: Vec<Test>,
    /// The nearest state that lacks what is sought, and the nearest that has it.
    pub without: State,
    pub with: State,
}

pub struct Trace {
    pub triggers: Vec<Trigger>,
    /// For each trigger with a release, the nearest one that has been seen without what is sought.
    pub neighbours: Vec<Module>,
}

impl Tracer<'_, '_> {
    pub fn trace(&mut self) -> Result<Trace, Stop> {
        let start = self.without.clone();
        let mut trace = Trace { triggers: Vec::new(), neighbours: Vec::new() };
        let mut culprits = Vec::new();
        for group in self.fewest()? {
            for position in 0..group.len() {
                trace.neighbours.extend(self.first_release(&start, &group[position..])?);
            }
            culprits.extend(group);
        }
        for culprit in culprits {
            trace.triggers.extend(triggers::of(culprit, &start, &self.with, &self.tests));
        }
        Ok(trace)
    }

    /// The suspects that it takes, in groups that cannot be parted. A module comes before those that it needs.
    fn fewest(&mut self) -> Result<Vec<Vec<Suspect>>, Stop> {
        let mut groups = Vec::new();
        loop {
            let start = self.without.clone();
            self.halve_modules()?;
            let moves = self.without.lines.moves(&self.with.lines);
            let mut group = needed_first_order(&self.without, &self.with);
            group.retain(|suspect| moves.contains(suspect));
            group.reverse();
            let alone = self.blender.blend_short_of(&start.lines, &group, &self.with.lines);
            groups.push(group);
            let Some(alone) = alone.filter(|alone| self.is_between(&start, alone)) else { return Ok(groups) };
            self.judge.purpose = "1 suspect left, by itself".to_owned();
            if self.judge_state(alone)? != Some(false) {
                return Ok(groups);
            }
        }
    }

    fn is_between(&self, start: &State, state: &State) -> bool {
        !start.lines.moves(&state.lines).is_empty() && !state.lines.moves(&self.with.lines).is_empty()
    }

    fn halve_modules(&mut self) -> Result<(), Stop> {
        let mut tried: Vec<State> = Vec::new();
        'halving: loop {
            let left = self.without.lines.moves(&self.with.lines).len();
            self.judge.purpose = format!("{} left", count(left, "suspect"));
            for cut in self.odds.cuts(&self.without, &self.with) {
                let Some(state) = self.blender.blend_short_of(&self.without.lines, &cut, &self.with.lines)
                else {
                    continue;
                };
                if !self.is_between(&self.without, &state) || tried.iter().any(|old| old.is_like(&state)) {
                    continue;
                }
                tried.push(state.clone());
                if self.judge_state(state)?.is_some() {
                    continue 'halving;
                }
            }
            return Ok(());
        }
    }

    /// Takes the first of `suspects` as far back towards `start` as it can go, while the others may follow.
    /// Returns the release that is one too far.
    fn first_release(&mut self, start: &State, suspects: &[Suspect]) -> Result<Option<Module>, Stop> {
        let (suspect, end) = (suspects[0], self.with.lines.clone());
        let put_back = end.with(suspects, &start.lines);
        let mut steps = match suspect {
            Suspect::Module(path) => self.releases(start, path, &put_back),
            Suspect::GoLine => go_lines(&put_back, &end),
            Suspect::Imports => Vec::new(),
        };
        let mut neighbour = self.release_in(start, suspect);
        while !steps.is_empty() {
            self.judge.purpose = format!("{} left of one suspect", count(steps.len() + 1, "release"));
            let middle = steps.len() / 2;
            let built = self.blender.build(steps[middle].clone(), &end, Some(suspect));
            // The requirements of the others may not allow that release.
            let has_it = match built.filter(|state| !state.lines.differs(&steps[middle], suspect)) {
                Some(state) => self.judge_state(state)?,
                None => None,
            };
            match has_it {
                Some(true) => steps.truncate(middle),
                Some(false) => {
                    neighbour = self.release_in(&self.without, suspect);
                    steps.drain(..=middle);
                }
                None => _ = steps.remove(middle),
            }
        }
        Ok(neighbour)
    }

    fn release_in(&self, state: &State, suspect: Suspect) -> Option<Module> {
        let Suspect::Module(path) = suspect else { return None };
        triggers::releases(state, &self.with, &self.tests, path).map(|(release, _)| release)
    }

    /// The lines for each release on the way from `start`, without either end.
    fn releases(&self, start: &State, path: Name, put_back: &Lines) -> Vec<Lines> {
        let Some((from, to)) = triggers::releases(start, &self.with, &self.tests, path) else {
            return Vec::new();
        };
        let range = from.version.min(to.version)..from.version.max(to.version);
        let mut releases = self.blender.solver.allowed_releases(path, range, self.limits);
        releases.retain(|release| *release != from && *release != to);
        if to < from {
            releases.reverse();
        }
        releases.into_iter().map(|release| put_back.with_release(release, &self.with.lines)).collect()
    }

    /// Whether a state has what is sought. It then takes the place of that bound. `None` if the tests do not run.
    pub fn judge_state(&mut self, state: State) -> Result<Option<bool>, Stop> {
        let answers = self.judge.ask(Ground::State(&state), &self.tests)?;
        let failing = failing(&answers);
        if failing.is_empty() && answers.values().any(|answer| matches!(answer, Answer::Blocked)) {
            return Ok(None);
        }
        let has_it = failing.is_empty() == (self.sought == Sought::Pass);
        if !has_it {
            self.without = state;
            return Ok(Some(false));
        }
        if self.sought == Sought::Failure {
            self.tests = failing;
        }
        self.with = state;
        Ok(Some(true))
    }

    /// A command, or a test that crashes, cannot be repeated within a run. So this runs both bounds of its failure
    /// again, and drops what turns out to be flaky. `first_run` is the number of the run that first showed it.
    pub fn check_for_flakes(&mut self, first_run: usize) -> Result<(), Stop> {
        self.judge.purpose = "does the failure follow its culprit?".to_owned();
        for check in 0..MAX_CHECKS {
            let is_dear = check > 0 && self.judge.last_run_took > QUICK_RUN;
            let is_settled = self.tests.iter().all(|test| self.judge.steady.contains(test));
            if is_settled || is_dear || self.judge.runs() - first_run >= RUNS_WITH_CHECKS {
                break;
            }
            // The whole run of the next plan is one more without the culprit.
            let is_of_culprit = check != 2;
            let state = if is_of_culprit { &self.with } else { &self.without };
            let failing = failing(&self.judge.ask_again(state, &self.tests)?);
            for flaky in self.tests.extract_if(.., |test| failing.contains(test) != is_of_culprit) {
                self.judge.note_flaky(flaky);
            }
        }
        Ok(())
    }
}

/// The lines for each minor release of Go between those of two states.
fn go_lines(start: &Lines, end: &Lines) -> Vec<Lines> {
    let Some((from, to)) = start.rise_of_go_line(end) else { return Vec::new() };
    let minors = from.minor() + 1..to.minor();
    minors.map(|minor| start.with_go_line(GoVersion::first_release_of(minor), end)).collect()
}
