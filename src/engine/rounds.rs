//! The searches of one `upgrade`. Members that differ in a module get one of their own, which goes on from the last.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::limits::Limits;
use super::repository::Repository;
use super::session::Session;
use crate::findings::Status;
use crate::formats::{GoVersion, Module, Name};
use crate::rules::{Analysis, Diagnosis};
use crate::solve::search::focus::{self, Cohort, Focus};
use crate::solve::search::patches;
use crate::solve::upgrade::least::{self, Demand};
use crate::solve::{Budget, DeadEnd, Evaluator, Goal, Solver, Trial};

#[derive(Clone)]
pub struct Rounds<'a> {
    pub session: &'a Session,
    pub repository: &'a Repository,
    pub limits: Limits,
    /// The projects before any search.
    pub base: &'a [Analysis],
    /// The projects after the searches so far.
    pub current: Vec<Analysis>,
}

impl<'a> Rounds<'a> {
    pub fn new(
        session: &'a Session,
        repository: &'a Repository,
        limits: Limits,
        base: &'a [Analysis],
    ) -> Self {
        Self { session, repository, limits, base, current: base.to_vec() }
    }

    /// None if all members have the same of the module, by themselves and in their workspace.
    pub fn cohorts(&self, path: Name) -> Vec<Cohort> {
        let (projects, mut replacements) = (self.repository.covered(self.base), BTreeSet::new());
        let cohorts = focus::cohorts(&projects, path);
        replacements.extend(cohorts.iter().map(|cohort| cohort.replacement));
        replacements.extend(
            projects.iter().filter(|(_, outcome)| outcome.project.work.is_some()).filter_map(
                |(_, outcome)| {
                    Some(
                        outcome
                            .view()
                            .scope()
                            .replacement(outcome.graph().selection(path)?)
                            .map(|(_, new)| new),
                    )
                },
            ),
        );
        if cohorts.len() > 1 || replacements.len() > 1 { cohorts } else { Vec::new() }
    }

    /// `search` returns the state that it has found, if anything moves.
    pub fn run<T>(
        &mut self,
        focus: &Focus,
        search: impl FnOnce(&mut Solver, &Goal) -> (Option<Trial>, T),
    ) -> T {
        let (trial, answer) = self.search_with(&Evaluator::new(&self.current, []).strict(), focus, search);
        if let Some(trial) = trial {
            self.adopt(trial);
        }
        answer
    }

    /// Makes the least change that ends a finding in one project.
    pub fn end(&mut self, part: usize, target: &Diagnosis) -> Result<(), DeadEnd> {
        let mut start = self.current.clone();
        start[part].diagnoses.push(target.clone());
        let members = 0..start[part].outcome.project.members.len();
        let focus = match start.len() {
            1 => Focus::All,
            _ => Focus::Members(members.map(|member| (part, member)).collect()),
        };
        let evaluator = Evaluator::new(&start, [target]).strict();
        let trial = self.search_with(&evaluator, &focus, |solver, goal| solver.solve(goal))?;
        self.adopt(trial);
        Ok(())
    }

    /// Searches within the limits of the command and of the projects in focus.
    fn search_with<T>(
        &self,
        evaluator: &Evaluator,
        focus: &Focus,
        search: impl FnOnce(&mut Solver, &Goal) -> T,
    ) -> T {
        let mut solver = Solver::focused(evaluator, focus.clone());
        let mut limits = self.limits.clone();
        let mut projects = Vec::new();
        for (index, part) in
            self.repository.parts.iter().enumerate().filter(|(index, _)| focus.has_part(*index))
        {
            part.configs().for_each(|config| limits.holds.extend_from_slice(&config.limits.holds));
            projects.push(self.base[index].outcome.project.clone());
        }
        let versions = solver.present_versions();
        let limit = |module: Module| {
            let by_settings = limits.against(module, versions.get(&module.path).copied());
            by_settings.or_else(|| projects.iter().find_map(|project| patches::against(project, module)))
        };
        search(&mut solver, &Goal { limit: Some(&limit), ..self.goal() })
    }

    fn adopt(&mut self, trial: Trial) {
        let settled = |part: Analysis| Analysis { before: None, ..part };
        self.current = trial.parts.into_iter().map(settled).collect();
    }

    /// Makes the least change that meets the demands, and returns the positions of those that it cannot.
    /// Each comes with its members, and with whether it is to move a `replace`.
    pub fn meet(&mut self, demands: &[(Focus, Demand, bool)]) -> BTreeMap<usize, DeadEnd> {
        let mut groups: BTreeMap<&Focus, Vec<usize>> = BTreeMap::new();
        demands
            .iter()
            .enumerate()
            .for_each(|(index, (focus, ..))| groups.entry(focus).or_default().push(index));
        let mut unmet = BTreeMap::new();
        for (focus, indices) in groups {
            let own = || indices.iter().map(|index| &demands[*index]);
            let pins =
                own().filter(|(.., is_pin)| *is_pin).map(|(_, demand, _)| demand.module().path).collect();
            let all: Vec<Demand> = own().map(|(_, demand, _)| demand.clone()).collect();
            let dead_ends = self.run(focus, |solver, goal| {
                let change = least::meet(solver, &all, &Goal { pins, ..goal.clone() });
                (change.trial, change.unmet)
            });
            unmet.extend(dead_ends.into_iter().map(|(position, dead_end)| (indices[position], dead_end)));
        }
        unmet
    }

    /// How far a `go` line may rise. One that is above it stays.
    pub fn go_limit(&self) -> GoVersion {
        self.limits.go.map_or_else(GoVersion::undeclared, |limit| limit.release(&self.session.store))
    }

    fn goal(&self) -> Goal<'static> {
        let settings = &self.session.settings;
        Goal {
            raises: true,
            keeps_patches: true,
            go: Some(self.go_limit()),
            released_before: self.limits.min_age.map(|age| Timestamp::now() - age),
            budget: Budget { bystander_releases: settings.budget, ..Budget::of(settings.budget) },
            ..Goal::default()
        }
    }

    /// The projects after all searches. What was wrong before stays in the report as inherited.
    pub fn explained(&self) -> Vec<Analysis> {
        let explain = |(old, new): (&Analysis, &Analysis)| {
            if !new.outcome.scenario.steps.is_empty() {
                return old.after(new.outcome.clone());
            }
            let mut same = old.clone();
            same.diagnoses
                .iter_mut()
                .filter(|found| !found.finding.leaves_a_gap())
                .for_each(|found| found.finding.status = Some(Status::Inherited));
            same
        };
        self.base.iter().zip(&self.current).map(explain).collect()
    }
}
