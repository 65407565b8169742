//! Proposes the versions that a [`Goal`] prefers, among those that nothing known rules out.
//!
//! Start at [`Solver`], and then at `for_goal`, which is its side of the search loop. Everything below that
//! runs no trial. `demands` picks the demands to meet, `one_at_a_time` takes the findings in turn, and
//! `cheapest` searches the moves that end one of them, by their `cost`. `select` has the releases that a goal
//! allows, and `settle` works out from go.mod files what a move brings along. `lessons` says what the trials so
//! far have against the result. `families` turns what is asked of a pin into a choice of its parent. `leap` has
//! the guesses that keep the first search of `upgrade` short.

mod cheapest;
pub(super) mod cost;
mod demands;
mod effects;
mod families;
mod for_goal;
mod forks;
mod leap;
mod lessons;
mod make_room;
mod one_at_a_time;
mod select;
mod settle;

use std::ops::RangeBounds;
use std::sync::Arc;

use for_goal::GoalProposer;
use forks::ForkProposer;
use lessons::{Knowledge, Lessons};
pub(super) use select::Options;
use select::{Moves, Selection};

use super::catalog::Catalog;
use super::conflicts::guess::{Guesses, Trust};
use super::conflicts::learn;
use super::search::focus::Focus;
use super::search::proposal::Proposal;
use super::{Conflict, DeadEnd, Direction, Evaluator, Goal, Role, Trial, search};
use crate::formats::{Map, Module, Name, Version};
use crate::resolve::Outcome;

/// What it has learned for one goal serves the next.
pub struct Solver<'a> {
    evaluator: &'a Evaluator<'a>,
    pub(super) catalog: Catalog<'a>,
    /// Edits that are part of every proposal.
    given: Proposal,
    lessons: Lessons,
    /// The last trial that passed. The next goal often comes to the same moves.
    passed: Option<(Moves, Trial)>,
}

pub struct Solution {
    pub trial: Trial,
    /// The modules that the search has moved. The others follow from their requirements.
    pub named: Vec<Name>,
    /// The positions of the goal's demands that it does not meet.
    pub waived: Vec<usize>,
    /// False if the budget ended before every release that the goal prefers was ruled out for sure.
    pub is_best: bool,
}

impl<'a> Solver<'a> {
    /// One that moves modules from where the evaluator's base has them.
    pub fn new(evaluator: &'a Evaluator<'a>) -> Self {
        Self::focused(evaluator, Focus::All)
    }

    pub fn focused(evaluator: &'a Evaluator<'a>, focus: Focus) -> Self {
        let start = evaluator.base.iter().map(|part| &part.outcome).collect();
        Self::starting_at(evaluator, start, Proposal { focus, ..Proposal::default() })
    }

    pub fn starting_at(evaluator: &'a Evaluator<'a>, start: Vec<&'a Outcome>, given: Proposal) -> Self {
        let catalog = Catalog::new(start, given.focus.clone(), evaluator.base);
        for part in evaluator.base {
            catalog.note_read(&part.outcome);
        }
        Self { evaluator, catalog, given, lessons: Lessons::default(), passed: None }
    }

    /// The lowest version whose code a build has of each module, before any move.
    pub fn present_versions(&self) -> Map<Name, Version> {
        self.catalog.present.clone()
    }

    pub fn conflicts(&self) -> &[Arc<Conflict>] {
        &self.lessons.conflicts
    }

    pub fn solve(&mut self, goal: &Goal) -> Result<Solution, DeadEnd> {
        search::run(self.evaluator, &mut GoalProposer::new(self, goal), goal.budget)
    }

    /// The modules that have a part in the failures of a trial, each with that.
    pub fn parties(&self, trial: &Trial) -> Vec<(Name, Role)> {
        let conflicts = learn::conflicts(&self.catalog, trial);
        let terms = conflicts.iter().flat_map(|conflict| &conflict.terms);
        let mut parties: Vec<(Name, Role)> = terms.map(|term| (term.module.path, term.role)).collect();
        // A module that a `replace` decides has no term.
        for &failure in &trial.failures {
            let named = &trial.diagnosis(failure).finding.modules;
            parties.extend(named.iter().map(|module| (module.path, Role::User)));
        }
        for (path, role) in parties.clone() {
            parties.extend(self.catalog.parent_of(path).map(|parent| (parent, role)));
        }
        parties
    }

    /// The releases of a module within a range that the goal's limits allow, ascending.
    pub fn allowed_releases(&self, path: Name, range: impl RangeBounds<Version>, goal: &Goal) -> Vec<Module> {
        let options = Options { catalog: &self.catalog, goal, guesses: &Guesses::new(Trust::Nothing) };
        let candidates = self.catalog.candidates(path);
        let within = candidates.iter().filter(|version| range.contains(*version));
        let mut releases: Vec<Module> = within.map(|version| Module::new(path, *version)).collect();
        options.read_ahead(&releases);
        let bans = &self.evaluator.base[0].analyzer.policy.bans;
        releases.retain(|release| {
            options.admit(*release).is_ok() && !bans.iter().any(|ban| ban.covers(*release))
        });
        releases
    }

    /// Moves the `replace` that takes a module from a fork to the first of these releases that works.
    pub fn raise_fork(&mut self, path: Name, releases: &[Module], goal: &Goal) -> Result<Trial, DeadEnd> {
        search::run(self.evaluator, &mut ForkProposer::new(self, goal, path, releases), goal.budget)
    }

    /// The goal with these of its demands as floors, which are not given up.
    pub(super) fn insisting_on<'g>(&self, goal: &Goal<'g>, chosen: &[usize]) -> Result<Goal<'g>, DeadEnd> {
        demands::as_floors(&self.catalog, goal, chosen).map_err(DeadEnd::at)
    }

    /// Whether the trials so far leave a goal without demands no way.
    pub(super) fn seems_hopeless(&self, goal: &Goal) -> bool {
        let guesses = &Guesses::new(Trust::Everything);
        let options = Options { catalog: &self.catalog, goal, guesses };
        one_at_a_time::select(Knowledge { options, lessons: &self.lessons }).is_err()
    }

    /// The nearest release of a module that has no part in the conflicts of the project as it is.
    pub fn first_without_conflict(&self, from: Module, direction: Direction, goal: &Goal) -> Option<Module> {
        let guesses = &Guesses::new(Trust::Everything);
        let options = Options { catalog: &self.catalog, goal, guesses };
        let conflicts = self.lessons.conflicts_of(&Selection::default());
        if conflicts.is_empty() {
            return None;
        }
        let mut releases = options.releases(from, direction);
        releases.truncate(goal.budget.releases);
        options.first(&releases, |release| {
            options.admit(release).is_ok()
                && conflicts.iter().all(|conflict| self.is_clear_of(release, conflict))
        })
    }

    fn is_clear_of(&self, release: Module, conflict: &Conflict) -> bool {
        let Some(term) = conflict.terms.iter().find(|term| term.module.path == release.path) else {
            return true;
        };
        !self.catalog.seems_alike(term, release.version, conflict.target)
            && self.catalog.is_unlike(term, release.version, conflict.target)
    }
}
