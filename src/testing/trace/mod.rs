//! Halves a change until what is left makes the difference to some tests.
//!
//! It first halves the `modules`, and tries what is left of them by itself. If that is not enough it has a
//! partner, which is found in the same way. Then it halves the `releases` of each. The same steps find the culprits
//! of a failure, and the raises that mend one.

mod modules;
pub mod raise;
mod releases;
pub mod suspects;
pub mod triggers;

use crate::findings::{Test, Trigger};
use crate::formats::{Module, Name};
use crate::solve::Goal;
use crate::testing::Stop;
use crate::testing::bench::Ground;
use crate::testing::bench::results::Answer;
use crate::testing::judge::{Judge, QUICK_RUN, failing};
use crate::testing::state::blend::Blender;
use crate::testing::state::{State, paths};
use crate::testing::trace::modules::Group;
use crate::testing::trace::releases::Following;
use crate::testing::trace::suspects::Odds;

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

#[derive(Default)]
pub struct Trace {
    pub triggers: Vec<Trigger>,
    /// For each trigger with a release, the nearest one that has been seen without what is sought.
    pub neighbours: Vec<Module>,
    /// The modules that move with a trigger from that release to its own, and that have not been parted from it.
    pub companions: Vec<Name>,
}

impl Tracer<'_, '_> {
    pub fn trace(&mut self) -> Result<Trace, Stop> {
        let start = self.without.clone();
        let mut trace = Trace::default();
        let mut culprits = Vec::new();
        for Group { suspects, has_leader } in self.fewest()? {
            if has_leader {
                trace.neighbours.extend(self.first_release(&start, &suspects, Following::Least)?);
                let moves = self.without.lines.moves(&self.with.lines);
                trace
                    .companions
                    .extend(paths(suspects[1..].iter().copied().filter(|other| moves.contains(other))));
                culprits.push(suspects[0]);
                continue;
            }
            for position in 0..suspects.len() {
                trace.neighbours.extend(self.first_release(
                    &start,
                    &suspects[position..],
                    Following::Anyhow,
                )?);
            }
            culprits.extend(suspects);
        }
        for culprit in culprits {
            trace.triggers.extend(triggers::of(culprit, &start, &self.with, &self.tests));
        }
        Ok(trace)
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
