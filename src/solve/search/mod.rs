//! The loop of proposing, evaluating and learning.

pub(super) mod evaluate;
pub mod focus;
pub(super) mod goal;
pub mod patches;
pub mod proposal;

use std::sync::Arc;

use super::catalog::{Catalog, Standing};
use super::conflicts::{Conflict, Obstacle, learn};
use super::propose::select::{Chooser, Moves, Selection};
use super::propose::{DeadEnd, Lessons, Proposer};
use super::{Direction, Evaluator, Goal, Trial};
use crate::formats::{Map, Module, Name, Version, distinct};
use crate::io::progress;
use crate::resolve::Outcome;
use focus::Focus;
use proposal::Proposal;

/// What it has learned for one goal serves the next.
pub struct Solver<'a> {
    evaluator: &'a Evaluator<'a>,
    pub(super) catalog: Catalog<'a>,
    /// Edits that are part of every proposal.
    given: Proposal,
    lessons: Lessons,
    passed: Option<(Moves, Trial)>,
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
        let catalog = Catalog::new(start, given.focus.clone(), &evaluator.base[0].analyzer);
        evaluator.base.iter().for_each(|part| catalog.note_read(&part.outcome));
        Self { evaluator, catalog, given, lessons: Lessons::default(), passed: None }
    }

    /// The lowest version whose code a build has of each module, before any move.
    pub fn present_versions(&self) -> Map<Name, Version> {
        self.catalog.present.clone()
    }

    pub fn conflicts(&self) -> &[Arc<Conflict>] {
        &self.lessons.conflicts
    }

    pub fn solve(&mut self, goal: &Goal) -> Result<Trial, DeadEnd> {
        let mut trials = 0;
        loop {
            let selection =
                Proposer::new(Chooser { catalog: &self.catalog, goal }, &self.lessons).propose()?;
            let proposal = self.proposal_for(&selection, goal);
            if !self.catalog.fetch_sources(&proposal.versions) {
                continue;
            }
            if let Some((_, trial)) = self.passed.as_ref().filter(|(moves, _)| *moves == selection.named) {
                return Ok(trial.clone());
            }
            trials += usize::from(!proposal.is_empty());
            if trials > goal.budget.trials {
                let obstacle = self
                    .lessons
                    .conflicts
                    .last()
                    .cloned()
                    .map_or(Obstacle::Refused(String::new()), Obstacle::Conflict);
                return Err(DeadEnd { obstacle, ruled_out: Vec::new(), is_cut_short: true });
            }
            tracing::debug!(versions = ?proposal.versions, holds = ?proposal.holds, edits = proposal.edits.len(), "proposing");
            let activity = format!(
                "trial {trials}: {} modules named, {} conflicts known",
                selection.named.len(),
                self.lessons.conflicts.len()
            );
            let evaluated = progress::during(activity, || self.evaluate(&proposal, goal));
            let failure = match evaluated.and_then(|trial| self.within_limits(trial, goal)) {
                Ok(trial) if trial.failures.is_empty() => {
                    tracing::debug!("passed");
                    self.passed = Some((selection.named, trial.clone()));
                    return Ok(trial);
                }
                Ok(trial) => Ok(self.learn(&trial)),
                Err(obstacle) => Err(obstacle),
            };
            self.lessons.failures.insert(selection.named, failure);
        }
    }

    /// Moves the `replace` that takes a module from a fork to the first of these releases that works.
    pub fn move_fork(&mut self, path: Name, releases: &[Module], goal: &Goal) -> Result<Trial, DeadEnd> {
        let mut first = None;
        for &release in releases.iter().take(goal.budget.trials) {
            let proposal = Proposal::raise_replaces(self.evaluator.base, path, release, &self.given.focus);
            let allowed = goal.limit.and_then(|limit| limit(release)).map_or(Ok(()), Err);
            let evaluated =
                allowed.and_then(|()| self.within_limits(self.evaluator.evaluate(&proposal)?, goal));
            let obstacle = match evaluated {
                Ok(trial) if trial.failures.is_empty() => return Ok(trial),
                Ok(trial) => self.learn(&trial).into_iter().next().map(Obstacle::Conflict),
                Err(obstacle) => Some(obstacle),
            };
            first = first.or(obstacle);
        }
        Err(DeadEnd {
            is_cut_short: releases.len() > goal.budget.trials,
            ..DeadEnd::at(first.unwrap_or(Obstacle::NoRelease))
        })
    }

    /// Why the goal cannot be reached, if that follows from what is known already.
    pub fn known_dead_end(&self, goal: &Goal) -> Option<DeadEnd> {
        Proposer::new(Chooser { catalog: &self.catalog, goal }, &self.lessons).propose().err()
    }

    fn proposal_for(&self, selection: &Selection, goal: &Goal) -> Proposal {
        let (base, focus, mut proposal) = (self.evaluator.base, &self.given.focus, self.given.clone());
        let takes_back =
            base.iter().zip(&self.catalog.start).any(|(part, start)| part.outcome.scenario != start.scenario);
        for (&path, &version) in &selection.named {
            let is_named = base.iter().any(|part| part.named.iter().any(|named| named.path == path));
            let mut selected = base
                .iter()
                .enumerate()
                .flat_map(|(index, part)| {
                    part.outcome.views.iter().filter(move |view| focus.covers(index, view))
                })
                .filter_map(|view| view.graph().selected(path))
                .peekable();
            // A member that is ahead of the others stays there, unless the search lowers or takes a change back.
            let keeps_later = !goal.lowers && !takes_back && version >= self.catalog.present(path);
            let is_there = selected.peek().is_some()
                && selected
                    .all(|selected| Some(selected) == version || (keeps_later && Some(selected) > version));
            match version.map(|version| Module::new(path, version)) {
                None => proposal = proposal.and(&Proposal::without_require(base, path, &|_| true)),
                Some(module) if goal.pins.contains(&path) => {
                    proposal = proposal.and(&match goal.floors.contains_key(&path) {
                        true => Proposal::raise_replaces(base, path, module, focus),
                        false => Proposal::pin(base, module),
                    })
                }
                Some(module) if is_named => proposal
                    .holds
                    .extend((!base.iter().any(|part| part.named.contains(&module))).then_some(module)),
                Some(module) => proposal.versions.extend((!is_there).then_some(module)),
            }
        }
        // `go get` would refuse to raise what an earlier search has named.
        let earlier =
            base.iter().flat_map(|part| part.outcome.named.iter().map(move |named| (part, named.path)));
        let earlier = earlier.filter(|(part, path)| part.named.iter().all(|named| named.path != *path));
        let raised = distinct(earlier.map(|(_, path)| path))
            .into_iter()
            .filter(|path| !selection.named.contains_key(path));
        proposal
            .versions
            .extend(raised.filter_map(|path| Some(Module::new(path, (*selection.moved.get(&path)?)?))));
        proposal
    }

    /// A `replace` of one version stops to apply when that is raised, and may have had later code than the new one.
    fn evaluate(&self, proposal: &Proposal, goal: &Goal) -> Result<Trial, Obstacle> {
        let trial = self.evaluator.evaluate(proposal)?;
        let lost = trial.parts.iter().zip(&self.catalog.start).flat_map(|(part, start)| {
            let (old, new) = (start.view(), part.outcome.view());
            old.scope().replaced().filter_map(move |replaced| {
                let [before, after] = [old, new]
                    .map(|view| Some(view.scope().in_effect(view.graph().selection(replaced.path)?)));
                before
                    .filter(|before| replaced.version.is_some() && after.is_some_and(|after| after < *before))
            })
        });
        match distinct(lost) {
            lost if lost.is_empty() || goal.lowers => Ok(trial),
            lost => self.evaluator.evaluate(&proposal.and(&Proposal::of_versions(lost))),
        }
    }

    /// The modules that a proposal brings along are known only from its evaluation.
    fn within_limits(&self, trial: Trial, goal: &Goal) -> Result<Trial, Obstacle> {
        let chooser = Chooser { catalog: &self.catalog, goal };
        trial.parts.iter().for_each(|part| self.catalog.note_read(&part.outcome));
        let has_limits = goal.go.is_some() || goal.limit.is_some();
        for (part, start) in
            trial.parts.iter().zip(&self.catalog.start).filter(|_| has_limits && trial.failures.is_empty())
        {
            let manifests = part.outcome.state.manifests.iter().zip(&start.state.manifests);
            let risen = manifests.clone().filter_map(|(new, old)| {
                new.go.filter(|go| goal.go.is_some() && old.go.is_some() && Some(*go) > old.go.max(goal.go))
            });
            let risen = risen.max();
            let moved = manifests.flat_map(|(new, old)| {
                new.required().filter(|module| old.required_version(module.path) < Some(module.version))
            });
            for module in moved.filter(|module| {
                self.catalog.standing(module.path) == Standing::Free && !start.graph().is_selected(*module)
            }) {
                chooser.admit(module).map_err(|obstacle| Obstacle::Requires(module, Box::new(obstacle)))?;
            }
            if let Some(go) = risen {
                return Err(Obstacle::NeedsGo(go));
            }
            if goal.keeps_patches {
                patches::check(start, &part.outcome)?;
            }
        }
        Ok(trial)
    }

    fn learn(&mut self, trial: &Trial) -> Vec<Arc<Conflict>> {
        let is_undone = |module: &&Module| {
            trial.parts.iter().all(|part| part.outcome.graph().selected(module.path) < Some(module.version))
        };
        self.lessons
            .undone
            .extend(trial.proposal.versions.iter().filter(is_undone).map(|module| module.path));
        let of_failure = |&(part, position, cause): &(usize, usize, _)| {
            tracing::debug!(finding = ?trial.parts[part].diagnoses[position].finding.message.to_string(), "conflict");
            learn::conflicts(
                &self.catalog,
                part,
                &trial.parts[part],
                &trial.parts[part].diagnoses[position],
                cause,
            )
        };
        let learned: Vec<Arc<Conflict>> = trial.failures.iter().flat_map(of_failure).map(Arc::new).collect();
        self.lessons.conflicts.extend(learned.iter().cloned());
        learned
    }

    /// The first release of a module, in one direction, that has no part in the first finding's conflicts.
    pub fn first_without_conflict(&self, from: Module, direction: Direction, goal: &Goal) -> Option<Version> {
        let (chooser, path): (_, Name) = (Chooser { catalog: &self.catalog, goal }, from.path);
        let conflicts = self.lessons.failures.get(&Moves::new())?.as_ref().ok()?;
        let is_clear = |module: Module| {
            let differs = |conflict: &Arc<Conflict>| {
                let look = |module, aspect| self.catalog.observe(module, aspect, conflict.target).ok();
                let mut terms = conflict.terms.iter().filter(|term| term.module.path == path).take(1);
                terms.all(|term| {
                    look(module, term.aspect).is_some_and(|seen| Some(seen) != look(term.module, term.aspect))
                })
            };
            chooser.admit(module).is_ok() && conflicts.iter().all(differs)
        };
        let versions = chooser.versions(from, direction);
        chooser.first(path, &versions[..versions.len().min(goal.budget.releases)], is_clear)
    }
}
