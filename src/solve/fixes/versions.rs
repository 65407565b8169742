//! The fixes that only move versions: raises, then the way down, then the project's own `replace` lines.

use std::collections::BTreeMap;

use super::effort::{self, Effort};
use super::tried_fix::{Action, effective};
use super::{Attempt, FindingSearch};
use crate::formats::{Name, distinct};
use crate::rules::Problem;
use crate::solve::conflicts::guess::Trust;
use crate::solve::goal::Lowering;
use crate::solve::propose::Solution;
use crate::solve::{DeadEnd, Goal, Role, RuledOut, Solver};

/// What a solution does, by the part that its module has in the first finding.
pub fn action_of(solver: &Solver, solution: &Solution) -> Action {
    let conflicts = solver.conflicts();
    let of_first_finding = conflicts.iter().take_while(|conflict| conflict.cause == conflicts[0].cause);
    let mut raised = solution.trial.proposal.versions.clone();
    raised.retain(|module| Some(module.version) > solver.catalog.present(module.path));
    let terms = of_first_finding.flat_map(|conflict| &conflict.terms);
    let roles = terms
        .filter(|term| raised.iter().any(|module| module.path == term.module.path))
        .map(|term| term.role);
    Action::Move { role: roles.min().unwrap_or(Role::Requirer), is_nearest: solution.is_best }
}

impl FindingSearch<'_> {
    pub fn raise_in_a_hurry(&mut self) {
        self.solve_or_tell(&Goal { trust: Trust::Samples, ..self.goal.clone() });
        self.found.is_cut_short = !self.has_plain_fix();
    }

    pub fn move_versions(&mut self, effort: Effort) {
        self.solve_or_tell(&self.raising_goal());
        if effort == Effort::Alternatives {
            self.raise_other_parties();
        }
        if !self.has_plain_fix() {
            self.solve_or_tell(&Goal { lowering: Lowering::WithRequirers, ..self.goal.clone() });
        } else if effort == Effort::Alternatives {
            self.lower_providers();
        }
        let pins = self.solver.catalog.pinned();
        let mover = |path: Name| self.solver.catalog.parent_of(path).unwrap_or(path);
        if !self.has_plain_fix()
            && self.target.finding.modules.iter().any(|module| pins.contains(&mover(module.path)))
        {
            let budget = effort::for_replaces(self.goal.budget);
            self.solve_or_tell(&Goal { pins, budget, ..self.goal.clone() });
        }
    }

    /// A skew knows the versions that end it, and those may be in `replace` lines.
    fn raising_goal(&self) -> Goal<'static> {
        let mut floors = BTreeMap::new();
        if let Problem::Skew(aligned) = &self.target.problem {
            floors.extend(
                aligned
                    .iter()
                    .filter(|module| self.is_free(module.path))
                    .map(|module| (module.path, module.version)),
            );
        }
        let mut pins = self.solver.catalog.pinned();
        pins.retain(|path| floors.contains_key(path));
        Goal { floors, pins, ..super::least_change(self.base, self.goal.budget) }
    }

    /// For each party that the best fix leaves alone, a fix that starts with it.
    fn raise_other_parties(&mut self) {
        let (Some(best), Some(conflict)) = (self.found.fixes.first(), self.solver.conflicts().first()) else {
            return;
        };
        let budget = effort::for_alternative(self.goal.budget, best.fix.cost.modules_moved);
        let parties = conflict.terms.iter().filter(|term| term.is_worth_a_try());
        let mut others = distinct(parties.map(|term| term.module.path));
        others.retain(|path| best.moves.iter().all(|step| step.path != *path));
        for path in others {
            let _ =
                self.solve(&Goal { first: Some(path), budget, trust: Trust::Samples, ..self.goal.clone() });
        }
    }

    /// Where only the project's go.mod has taken a provider too far, the way back is as plain as any raise.
    fn lower_providers(&mut self) {
        let providers = match &self.target.problem {
            Problem::Compile { providers, .. } => providers.as_slice(),
            Problem::Missing { provider, .. } => provider.as_slice(),
            _ => return,
        };
        for provider in providers {
            let path = provider.module.path;
            let was_older = provider.good.is_some_and(|good| good < provider.module.version);
            if !was_older || self.is_moved_by_the_user(path) {
                continue;
            }
            let _ = self.solve(&Goal {
                first: Some(path),
                raises: false,
                lowering: Lowering::Alone,
                budget: effort::for_replaces(self.goal.budget),
                trust: Trust::Samples,
                ..self.goal.clone()
            });
        }
    }

    /// To take such a move back is a hold, which has a search of its own.
    fn is_moved_by_the_user(&self, path: Name) -> bool {
        let analysis = self.analysis();
        analysis.subject().is_predicted()
            && effective(analysis.earliest(), path) != effective(&analysis.outcome, path)
    }

    fn solve(&mut self, goal: &Goal) -> Result<(), DeadEnd> {
        let solution = self.solver.solve(goal)?;
        self.keep(action_of(&self.solver, &solution), solution.trial);
        Ok(())
    }

    /// Keeps the solution, or else the reasons why there is none.
    fn solve_or_tell(&mut self, goal: &Goal) {
        let Err(dead_end) = self.solve(goal) else { return };
        self.found.is_cut_short |= dead_end.is_cut_short;
        for ruled_out in dead_end.ruled_out {
            self.tell(ruled_out);
        }
    }

    /// Of two lists for one module and one direction, the longer stays.
    fn tell(&mut self, new: RuledOut) {
        let tried = &mut self.found.tried;
        for position in 0..tried.len() {
            if let Attempt::Versions(old) = &tried[position]
                && old.from.path == new.from.path
                && old.direction == new.direction
            {
                if old.versions.len() >= new.versions.len() {
                    return;
                }
                tried.remove(position);
                break;
            }
        }
        tried.push(Attempt::Versions(new));
    }
}
