//! The proposals for a goal, first by guesses and then without those that the answer may not rest on.

use super::demands::{self, Choice, Cores};
use super::effects::Effects;
use super::lessons::Knowledge;
use super::select::{Options, Selection};
use super::{Solution, Solver};
use crate::formats::{Module, Name, Version, distinct};
use crate::resolve::View;
use crate::solve::conflicts::guess::{Guesses, Trust};
use crate::solve::conflicts::learn;
use crate::solve::repairs::is_about_own_code;
use crate::solve::search::proposal::Proposal;
use crate::solve::search::refusal::Refusal;
use crate::solve::search::{Next, Proposer};
use crate::solve::{DeadEnd, Goal, Obstacle, PartId, Trial};

pub struct GoalProposer<'s, 'a, 'g> {
    solver: &'s mut Solver<'a>,
    goal: &'s Goal<'g>,
    guesses: Guesses,
    cores: Cores,
    /// What the last proposal was made of.
    on_trial: Selection,
    /// The last proposal with what its trial showed to be missing.
    amended: Option<Proposal>,
    /// What has passed while guesses were trusted.
    fallback: Option<Solution>,
}

impl Proposer for GoalProposer<'_, '_, '_> {
    type Found = Solution;

    fn next(&mut self) -> Result<Next<Solution>, DeadEnd> {
        if let Some(amended) = self.amended.take() {
            return Ok(Next::Try(amended));
        }
        loop {
            let options = Options { catalog: &self.solver.catalog, goal: self.goal, guesses: &self.guesses };
            let knowledge = Knowledge { options, lessons: &self.solver.lessons };
            let next = match demands::choose(knowledge, self.goal, &mut self.cores) {
                Ok(choice) => self.after_choice(choice),
                Err(dead_end) => self.after_dead_end(dead_end)?,
            };
            if let Some(next) = next {
                return Ok(next);
            }
        }
    }

    fn learn(&mut self, result: Result<Trial, Refusal>) {
        let trial = match result {
            Ok(trial) => self.solver.evaluator.without_raises_by_tidy(trial),
            Err(refusal) => return self.solver.lessons.add_refusal(&self.on_trial, refusal),
        };
        let mut lost = self.lost_replacements(&trial);
        lost.retain(|module| !trial.proposal.versions.contains(module));
        if !lost.is_empty() && !self.goal.may_lower() {
            self.amended = Some(trial.proposal.and(&Proposal::of_versions(lost)));
            return;
        }
        let Solver { catalog, lessons, passed, .. } = &mut *self.solver;
        for part in &trial.parts {
            catalog.note_read(&part.outcome);
        }
        let conflicts = learn::conflicts(catalog, &trial);
        if trial.has_passed() {
            tracing::debug!("passed");
            lessons.add_pass(&self.on_trial, Effects::of(catalog, &trial), conflicts);
            *passed = Some((self.on_trial.named.clone(), trial));
        } else {
            lessons.add_failure(&self.on_trial, &trial, conflicts);
        }
    }

    fn give_up(&mut self) -> Result<Solution, DeadEnd> {
        if let Some(solution) = self.fallback.take() {
            return Ok(solution);
        }
        // The reason has to be about what was asked for, and not about the last thing that was tried.
        let obstacle = match self.knowledge().options.start() {
            Ok(start) => self.knowledge().first_obstacle(&start).unwrap_or(Obstacle::Untried),
            Err(obstacle) => obstacle,
        };
        Err(DeadEnd::cut_short(obstacle))
    }
}

impl<'s, 'a, 'g> GoalProposer<'s, 'a, 'g> {
    pub fn new(solver: &'s mut Solver<'a>, goal: &'s Goal<'g>) -> Self {
        Self {
            solver,
            goal,
            guesses: Guesses::new(Trust::Everything),
            cores: Cores::default(),
            on_trial: Selection::default(),
            amended: None,
            fallback: None,
        }
    }

    fn knowledge(&self) -> Knowledge<'_> {
        let options = Options { catalog: &self.solver.catalog, goal: self.goal, guesses: &self.guesses };
        Knowledge { options, lessons: &self.solver.lessons }
    }

    /// Starts over with less trust, if more than that has been used.
    fn doubt(&mut self, trust: Trust) -> bool {
        if !self.guesses.went_beyond(trust) {
            return false;
        }
        tracing::debug!("checking what was guessed");
        self.guesses = Guesses::new(trust);
        self.cores = Cores::default();
        true
    }

    /// `None` if the choice has to be made again.
    fn after_choice(&mut self, Choice { selection, waived, goal }: Choice) -> Option<Next<Solution>> {
        let trial = match &self.solver.passed {
            Some((moves, trial)) if *moves == selection.named => trial.clone(),
            _ => return self.put_on_trial(selection, &goal),
        };
        // Samples only pass over releases that are most likely alike. But to give a demand up is a dead end.
        let trust = if waived.is_empty() { self.goal.trust.max(Trust::Samples) } else { self.goal.trust };
        let named = selection.named.keys().copied().collect();
        if self.doubt(trust) {
            self.fallback = Some(Solution { trial, named, waived, is_best: false });
            return None;
        }
        self.solver.lessons.last_solution = selection.named;
        let is_best = !self.guesses.went_beyond(Trust::Samples) && !self.cores.is_cut_short;
        Some(Next::Done(Solution { trial, named, waived, is_best }))
    }

    /// `None` if the search is to go on.
    fn after_dead_end(&mut self, mut dead_end: DeadEnd) -> Result<Option<Next<Solution>>, DeadEnd> {
        if let Some(solution) = self.fallback.take() {
            return Ok(Some(Next::Done(solution)));
        }
        if let Some(start) = self.start_if_untold(&dead_end.obstacle) {
            return Ok(self.put_on_trial(start, self.goal));
        }
        if self.doubt(self.goal.trust) {
            return Ok(None);
        }
        dead_end.is_cut_short |= self.guesses.went_beyond(Trust::Nothing);
        Err(dead_end)
    }

    /// The selection that the goal asks for, if the words of the obstacle are about other releases than it has.
    fn start_if_untold(&self, obstacle: &Obstacle) -> Option<Selection> {
        let (Some(asked_about), Obstacle::Conflict(conflict)) = (self.goal.asked_about, obstacle) else {
            return None;
        };
        let knowledge = self.knowledge();
        let start = knowledge.options.start().ok()?;
        // One release may have evidence for a repair that another lacks.
        let is_repairing = self.solver.evaluator.base[0].outcome.scenario.repairs.is_some();
        let may_differ = is_repairing && is_about_own_code(&conflict.finding);
        let is_told = knowledge.lessons.has_tried(&start)
            || (!may_differ && knowledge.describes(conflict, &start, asked_about));
        (!is_told).then_some(start)
    }

    /// `None` if a release of it cannot be had.
    fn put_on_trial(&mut self, selection: Selection, goal: &Goal) -> Option<Next<Solution>> {
        let proposal = self.proposal_for(&selection, goal);
        if let Err(failure) = self.solver.catalog.fetch_sources(&proposal.versions) {
            self.solver.lessons.add_refusal(&selection, Refusal::new(Obstacle::Unavailable(failure)));
            return None;
        }
        self.on_trial = selection;
        Some(Next::Try(proposal))
    }

    fn proposal_for(&self, selection: &Selection, goal: &Goal) -> Proposal {
        let base = self.solver.evaluator.base;
        let options = Options { goal, ..self.knowledge().options };
        let mut proposal = self.solver.given.clone();
        for (&path, &version) in &selection.named {
            let Some(version) = version else {
                proposal = proposal.and(&Proposal::without_require(base, path, &|_| true));
                continue;
            };
            let module = Module::new(path, version);
            if options.moves_by_pin(path) {
                proposal = proposal.and(&self.moved_pin(module, options));
            } else if options.catalog.family(path).is_some() && !options.catalog.is_free(path) {
                // A pinned parent is named only for its own pins to catch up.
            } else if base.iter().flat_map(|part| &part.named).any(|named| named.path == path) {
                if !base.iter().any(|part| part.named.contains(&module)) {
                    proposal.instead.push(module);
                }
            } else if !self.is_there_already(module, goal) {
                proposal.versions.push(module);
            }
        }
        // `go get` would refuse to raise what an earlier search has named.
        for path in self.named_by_earlier_searches() {
            if !selection.named.contains_key(&path)
                && let Some(&Some(version)) = selection.moved.get(&path)
            {
                proposal.versions.push(Module::new(path, version));
            }
        }
        let moved =
            selection.moved.iter().filter_map(|(path, version)| Some(Module::new(*path, (*version)?)));
        let mut parents = Vec::from_iter(moved.filter(|module| options.moves_pins(*module)));
        parents.sort();
        proposal.and(&Proposal::of_parents(parents))
    }

    /// A fix may pin the module in further members too. Nothing else adds a `replace`.
    fn moved_pin(&self, module: Module, Options { catalog, goal, .. }: Options) -> Proposal {
        let Solver { evaluator, given, .. } = &*self.solver;
        let mut with_floors = goal.floors.keys().map(|path| catalog.parent_of(*path).unwrap_or(*path));
        if catalog.is_released_pin(module.path) || with_floors.any(|path| path == module.path) {
            return Proposal::raise_replaces(evaluator.base, module.path, module, &given.focus);
        }
        Proposal::pin(evaluator.base, module)
    }

    /// A member that is ahead of the others stays there, unless the search lowers or takes a change back.
    fn is_there_already(&self, module: Module, goal: &Goal) -> bool {
        let Solver { evaluator, catalog, given, .. } = &*self.solver;
        let mut selected: Vec<Version> = Vec::new();
        let mut takes_back = false;
        for (part, analysis) in PartId::each(evaluator.base) {
            takes_back |= analysis.outcome.scenario != catalog.start[part].scenario;
            let views = analysis.outcome.views.iter().filter(|view| given.focus.covers(part, view));
            selected.extend(views.filter_map(|view| view.graph().selected(module.path)));
        }
        let keeps_later =
            !goal.may_lower() && !takes_back && Some(module.version) >= catalog.present(module.path);
        !selected.is_empty()
            && selected
                .iter()
                .all(|version| *version == module.version || (keeps_later && *version > module.version))
    }

    fn named_by_earlier_searches(&self) -> Vec<Name> {
        let mut paths = Vec::new();
        for part in self.solver.evaluator.base {
            let in_commands = part.outcome.named.iter().map(|named| named.path);
            paths.extend(in_commands.filter(|path| part.named.iter().all(|by_user| by_user.path != *path)));
        }
        distinct(paths)
    }

    /// A `replace` of one version stops to apply when that is raised, and may have had later code than the new one.
    fn lost_replacements(&self, trial: &Trial) -> Vec<Module> {
        let mut lost = Vec::new();
        for (part, start) in trial.parts.iter().zip(&self.solver.catalog.start) {
            for replaced in start.view().scope().replaced().filter(|replaced| replaced.version.is_some()) {
                if let Some(before) = code_of(start.view(), replaced.path)
                    && code_of(part.outcome.view(), replaced.path).is_some_and(|after| after < before)
                {
                    lost.push(before);
                }
            }
        }
        distinct(lost)
    }
}

fn code_of(view: &View, path: Name) -> Option<Module> {
    Some(view.scope().in_effect(view.graph().selection(path)?))
}
