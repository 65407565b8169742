//! The proposals for a `replace` that takes a module from a fork: each later release of the fork in turn.

use super::Solver;
use super::effects::Effects;
use super::select::Options;
use crate::formats::{Module, Name};
use crate::solve::conflicts::guess::{Guesses, Trust};
use crate::solve::conflicts::learn;
use crate::solve::search::proposal::Proposal;
use crate::solve::search::refusal::Refusal;
use crate::solve::search::{Next, Proposer};
use crate::solve::{DeadEnd, Goal, Obstacle, Trial};

pub struct ForkProposer<'s> {
    solver: &'s Solver<'s>,
    goal: &'s Goal<'s>,
    /// The module that the fork stands in for.
    path: Name,
    untried: std::slice::Iter<'s, Module>,
    /// What is against the first release.
    obstacle: Option<Obstacle>,
    passed: Option<Trial>,
}

impl<'s> ForkProposer<'s> {
    pub fn new(solver: &'s Solver<'s>, goal: &'s Goal<'s>, path: Name, releases: &'s [Module]) -> Self {
        Self { solver, goal, path, untried: releases.iter(), obstacle: None, passed: None }
    }

    fn obstacle_in(&self, trial: &Trial) -> Option<Obstacle> {
        let catalog = &self.solver.catalog;
        if !trial.has_passed() {
            return learn::conflicts(catalog, trial).into_iter().next().map(Obstacle::Conflict);
        }
        let options = Options { catalog, goal: self.goal, guesses: &Guesses::new(Trust::Nothing) };
        Effects::of(catalog, trial).breach(options).map(|breach| breach.refusal.obstacle)
    }
}

impl Proposer for ForkProposer<'_> {
    type Found = Trial;

    fn next(&mut self) -> Result<Next<Trial>, DeadEnd> {
        if let Some(trial) = self.passed.take() {
            return Ok(Next::Done(trial));
        }
        for &release in &mut self.untried {
            let Some(obstacle) = self.goal.limit.and_then(|limit| limit(release)) else {
                let Solver { evaluator, given, .. } = self.solver;
                return Ok(Next::Try(Proposal::raise_replaces(
                    evaluator.base,
                    self.path,
                    release,
                    &given.focus,
                )));
            };
            self.obstacle.get_or_insert(obstacle);
        }
        Err(DeadEnd::at(self.obstacle.take().unwrap_or(Obstacle::NoRelease)))
    }

    fn learn(&mut self, result: Result<Trial, Refusal>) {
        let obstacle = match &result {
            Ok(trial) => self.obstacle_in(trial),
            Err(refusal) => Some(refusal.obstacle.clone()),
        };
        match obstacle {
            Some(obstacle) => _ = self.obstacle.get_or_insert(obstacle),
            None => self.passed = result.ok(),
        }
    }

    fn give_up(&mut self) -> Result<Trial, DeadEnd> {
        Err(DeadEnd::cut_short(self.obstacle.take().unwrap_or(Obstacle::Untried)))
    }
}
