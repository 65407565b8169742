//! The searches of one `upgrade`. Members that differ in a module get one of their own, which goes on from the last.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::limits::Limits;
use super::repository::Repository;
use super::session::Session;
use crate::findings::{Rule, Status};
use crate::formats::{GoVersion, Module, Name, Set};
use crate::resolve::scenario::repairs::Wanted;
use crate::rules::{Analysis, Cause, Diagnosis, Subject, vulnerable_version};
use crate::solve::repairs;
use crate::solve::search::focus::{self, Cohort, Focus, Place};
use crate::solve::search::proposal::Proposal;
use crate::solve::search::{patches, pins};
use crate::solve::upgrade::least;
use crate::solve::{
    Budget, DeadEnd, Demand, Evaluator, Goal, Limit, Obstacle, OwnErrors, PartId, Solver, Trial, Trust,
};
use crate::testing::Ceilings;

/// How many trials a search gets that only serves an explanation.
const SHORT_SEARCH: usize = 6;

#[derive(Clone)]
pub struct Rounds<'a> {
    pub session: &'a Session,
    pub repository: &'a Repository,
    pub limits: Limits,
    /// What has not passed the tests, once their runs are spent.
    pub ceilings: Ceilings,
    /// The projects before any search.
    pub base: &'a [Analysis],
    /// The projects after the searches so far.
    pub current: Vec<Analysis>,
    /// A search has failed at the project's own code.
    pub has_met_own_code: Cell<bool>,
}

/// A demand on some members of the repository.
pub struct MembersDemand {
    pub demand: Demand,
    pub focus: Focus,
    /// It is met by moving the version in a `replace`.
    pub moves_pin: bool,
}

impl<'a> Rounds<'a> {
    pub fn new(
        session: &'a Session,
        repository: &'a Repository,
        limits: Limits,
        base: &'a [Analysis],
    ) -> Self {
        Self {
            session,
            repository,
            limits,
            ceilings: Ceilings::default(),
            base,
            current: base.to_vec(),
            has_met_own_code: Cell::new(false),
        }
    }

    /// Empty if all members have the same version and `replace` of the module, by themselves and in their workspace.
    pub fn cohorts(&self, path: Name) -> Vec<Cohort> {
        let projects = self.repository.covered(self.base);
        let cohorts = focus::cohorts(&projects, path);
        // A member without the pin moves with those whose pin follows a parent.
        if pins::families(self.base).any(|(_, family)| family.has(path))
            && cohorts.iter().all(|cohort| cohort.release() == cohorts[0].release())
        {
            return Vec::new();
        }
        let mut replacements: BTreeSet<_> = cohorts.iter().map(|cohort| cohort.replacement).collect();
        for (_, outcome) in projects.iter().filter(|(_, outcome)| outcome.project.work.is_some()) {
            if let Some(selected) = outcome.graph().selection(path) {
                replacements.insert(outcome.view().scope().replacement(selected).map(|(_, new)| new));
            }
        }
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
    pub fn end(&mut self, part: PartId, target: &Diagnosis) -> Result<(), DeadEnd> {
        let mut start = self.current.clone();
        start[part].diagnoses.push(target.clone());
        let focus = match start.len() {
            1 => Focus::All,
            _ => Focus::Members(Place::all_in(part, &start[part].outcome).collect()),
        };
        let evaluator = Evaluator::new(&start, [target]).strict();
        let solution = self.search_with(&evaluator, &focus, |solver, goal| solver.solve(goal))?;
        self.adopt(solution.trial);
        Ok(())
    }

    /// The state with this release in which nothing else is wrong than the project's own code. If a short search
    /// finds none, it is that after a plain `go get`.
    pub fn with_own_errors_left(&self, release: Module) -> Option<Trial> {
        let evaluator = Evaluator::new(&self.current, []).strict().with_own_errors(OwnErrors::Left);
        let found = self.search_with(&evaluator, &Focus::All, |solver, goal| {
            let floors = BTreeMap::from([(release.path, release.version)]);
            let budget = Budget::of(SHORT_SEARCH.min(goal.budget.trials));
            solver.solve(&Goal { floors, budget, trust: Trust::Everything, ..goal.clone() })
        });
        match found {
            Ok(solution) => Some(solution.trial),
            Err(_) => Evaluator::new(&self.current, []).evaluate(&Proposal::of_versions([release])).ok(),
        }
    }

    /// Hands `work` a goal that has only the limits.
    pub fn within_limits<T>(&self, work: impl FnOnce(&Goal) -> T) -> T {
        self.search_with(&Evaluator::new(self.base, []), &Focus::All, |_, goal| work(goal))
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
        for (id, part) in PartId::each(&self.repository.parts).filter(|(id, _)| focus.has_part(*id)) {
            for config in part.configs() {
                limits.holds.extend_from_slice(&config.limits.holds);
            }
            projects.push(self.base[id].outcome.project.clone());
        }
        let versions = solver.present_versions();
        let limit = |module: Module| {
            if self.ceilings.get(&module.path).is_some_and(|ceiling| module.version > *ceiling) {
                return Some(Obstacle::Limit(Limit::Untested));
            }
            let by_settings = limits.against(module, versions.get(&module.path).copied());
            by_settings.or_else(|| projects.iter().find_map(|project| patches::against(project, module)))
        };
        let found = search(&mut solver, &Goal { limit: Some(&limit), ..self.goal() });
        if solver.conflicts().iter().any(|conflict| repairs::is_about_own_code(&conflict.finding)) {
            self.has_met_own_code.set(true);
        }
        found
    }

    /// Has the next searches repair the project's code, if that is asked for and could get them further. The
    /// first searches do without, since a release that needs no edit is better. Tells whether anything changes.
    pub fn start_repairs(&mut self) -> bool {
        let is_on = self.current.iter().any(|part| part.outcome.scenario.repairs.is_some());
        let Some(least) = self.session.settings.repair else { return false };
        if is_on || !self.has_met_own_code.get() {
            return false;
        }
        self.current =
            repairs::switched_on(&self.current, &repairs::starts_at(self.base, &[]), &Wanted::all(least));
        true
    }

    /// Repairs the uses that the searches have made deprecated, if repairs are asked for.
    pub fn replace_deprecated(&mut self) {
        let Some(least) = self.session.settings.repair else { return };
        let starts = repairs::starts_at(self.base, &[]);
        if let Some(trial) = repairs::without_deprecated(&self.current, &starts, &Wanted::all(least)) {
            self.adopt(trial);
        }
    }

    fn adopt(&mut self, trial: Trial) {
        self.current = trial.parts;
        for part in &mut self.current {
            part.before = None;
            // The ledger keeps the advisories, and a search adds those that it is to end.
            part.diagnoses.retain(|found| found.finding.rule != Rule::VulnerableVersion);
        }
    }

    /// Makes the least change that meets the demands, and returns the positions of those that it cannot.
    pub fn meet(&mut self, demands: &[MembersDemand]) -> BTreeMap<usize, DeadEnd> {
        let unmet = self.meet_in_groups(demands);
        if unmet.is_empty() || !self.start_repairs() {
            return unmet;
        }
        self.meet_in_groups(demands)
    }

    fn meet_in_groups(&mut self, demands: &[MembersDemand]) -> BTreeMap<usize, DeadEnd> {
        let mut groups: BTreeMap<&Focus, Vec<usize>> = BTreeMap::new();
        for (position, demand) in demands.iter().enumerate() {
            groups.entry(&demand.focus).or_default().push(position);
        }
        let mut unmet = BTreeMap::new();
        for (focus, positions) in groups {
            let (mut own, mut pins) = (Vec::new(), Set::default());
            for MembersDemand { demand, moves_pin, .. } in
                positions.iter().map(|position| &demands[*position])
            {
                own.push(demand.clone());
                if *moves_pin {
                    pins.insert(demand.module().path);
                }
            }
            let dead_ends = self.meet_in(focus, &own, pins);
            unmet.extend(dead_ends.into_iter().map(|(own, dead_end)| (positions[own], dead_end)));
        }
        unmet
    }

    fn meet_in(&mut self, focus: &Focus, demands: &[Demand], pins: Set<Name>) -> BTreeMap<usize, DeadEnd> {
        let causes: Vec<Cause> = demands.iter().filter_map(Demand::cause).collect();
        let (mut start, mut targets) = (Vec::new(), Vec::new());
        for (id, part) in PartId::each(&self.current) {
            let mut part = part.clone();
            if focus.has_part(id) {
                let found =
                    vulnerable_version::check_for(Subject { explains: false, ..part.subject() }, &causes);
                targets.extend_from_slice(&found);
                part.diagnoses.extend(found);
            }
            start.push(part);
        }
        let evaluator = Evaluator::new(&start, &targets).strict().watching();
        let change = self.search_with(&evaluator, focus, |solver, goal| {
            least::meet(solver, &Goal { demands, pins, ..goal.clone() })
        });
        if let Some(trial) = change.trial {
            self.adopt(trial);
        }
        change.unmet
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
            budget: Budget::of(settings.budget),
            ..Goal::default()
        }
    }

    /// The projects after all searches. What was wrong before stays in the report as inherited.
    pub fn explained(&self) -> Vec<Analysis> {
        let mut parts = Vec::new();
        for (old, new) in self.base.iter().zip(&self.current) {
            if new.outcome.scenario.steps.is_empty() {
                parts.push(inherited(old));
            } else {
                parts.push(old.after(new.outcome.clone()));
            }
        }
        parts
    }
}

fn inherited(part: &Analysis) -> Analysis {
    let mut same = part.clone();
    for found in same.diagnoses.iter_mut().filter(|found| !found.finding.leaves_a_gap()) {
        found.finding.status = Some(Status::Inherited);
    }
    same
}
