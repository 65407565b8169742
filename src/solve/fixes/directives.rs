//! The fixes that come after the search for versions: lines to add or delete, and dependencies to drop.

use std::sync::Arc;

use super::removal::Cut;
use super::tried_fix::Action;
use super::{Attempt, Case};
use crate::findings::Rule;
use crate::formats::{Module, Name, Version, distinct};
use crate::resolve::graph::Pruning;
use crate::resolve::releases::versions;
use crate::resolve::{Edit, Loaded};
use crate::rules::missing_package::is_lost_to_a_sibling;
use crate::rules::overlaps::Pair;
use crate::rules::{Problem, Provider};
use crate::solve::search::proposal::{Proposal, manifests};
use crate::solve::{Conflict, Direction, Goal, Obstacle, Solver, Trial};

/// Rounds in which an `exclude` may bring out another version that has to be excluded.
const MAX_EXCLUDE_ROUNDS: usize = 6;

impl Case<'_> {
    pub fn edit_directives(&mut self) {
        let (base, target) = (self.base, self.target);
        for block in &target.replaces {
            let known = self.offer.fixes.len();
            self.attempt(
                Action::CopyReplaces(block.clone()),
                block.iter().map(|line| Proposal::replace(base, *line)).collect(),
            );
            if self.offer.fixes.len() > known {
                return;
            }
        }
        self.remove_directives();
        self.move_forks();
        match &target.problem {
            Problem::Overlap(pairs) => self.for_overlap(pairs),
            Problem::Missing { provider, .. } => {
                provider.iter().for_each(|provider| self.align_members(provider.module));
                self.pin_providers(provider.as_slice());
            }
            Problem::Compile { providers, .. } => self.pin_providers(providers),
            Problem::BadVersions(modules, _) => {
                modules.iter().take(1).for_each(|module| self.for_bad_version(*module))
            }
            Problem::Undecided(lines) => {
                let part = base.iter().position(|other| std::ptr::eq(other, self.part)).unwrap_or(0);
                for line in lines {
                    self.attempt(
                        Action::ReplaceInWorkspace(*line),
                        Proposal::of_edits([(part, None, Edit::Replace(*line))]),
                    );
                }
            }
            _ => {}
        }
    }

    fn evaluate(&self, proposal: &Proposal) -> Result<Trial, Obstacle> {
        self.evaluator.evaluate(proposal)
    }

    fn stays(&self, trial: &Trial) -> bool {
        trial.failures.iter().any(|(.., cause)| self.offer.ends.contains(cause))
    }

    /// If there is no fix yet and the edit opens other errors or frees a module, versions are searched that mend the rest.
    fn attempt(&mut self, action: Action, proposal: Proposal) {
        let trial = match self.evaluate(&proposal) {
            Ok(trial) => trial,
            Err(obstacle) => return self.offer.tried.push(Attempt::Directive(action, obstacle)),
        };
        let own = trial.failures.iter().find(|(.., cause)| self.offer.ends.contains(cause));
        let Some(&(part, position, cause)) = own.or(trial.failures.first()) else {
            return self.keep(action, trial);
        };
        let frees_versions = matches!(action, Action::RemoveReplace(_) | Action::RemoveExclude(_));
        let may_repair = self.offer.fixes.is_empty() && (frees_versions || !self.stays(&trial));
        let repair =
            || Solver::starting_at(self.evaluator, trial.outcomes(), proposal).solve(&self.goal).ok();
        match may_repair.then(repair).flatten() {
            Some(repaired) => self.keep(action, repaired),
            None => {
                let finding = Arc::new(trial.parts[part].diagnoses[position].finding.clone());
                let conflict = Conflict {
                    cause,
                    terms: Vec::new(),
                    error: finding.compile_errors.first().cloned(),
                    finding,
                    target: 0,
                };
                self.offer.tried.push(Attempt::Directive(action, Obstacle::Conflict(Arc::new(conflict))));
            }
        }
    }

    /// Deletes the project's own `replace` or `exclude` lines for a party.
    fn remove_directives(&mut self) {
        let is_tried_out = |edit: Edit| self.part.outcome.scenario.steps.iter().any(|step| step.edit == edit);
        let mut attempts = Vec::new();
        for path in distinct(self.target.finding.modules.iter().map(|party| party.path)) {
            let (mut replaces, mut excludes) = (Vec::new(), Vec::new());
            for (part, member, manifest) in manifests(self.base) {
                let lines = manifest
                    .replaces
                    .iter()
                    .filter(|line| line.old.path == path && !is_tried_out(Edit::Replace(**line)));
                replaces.extend(lines.map(|line| (part, member, Edit::DropReplace(line.old))));
                let lines = manifest
                    .excludes
                    .iter()
                    .filter(|line| line.path == path && !is_tried_out(Edit::Exclude(**line)));
                excludes.extend(lines.map(|line| (part, member, Edit::DropExclude(*line))));
            }
            attempts
                .extend([(Action::RemoveReplace(path), replaces), (Action::RemoveExclude(path), excludes)]);
        }
        attempts.retain(|(_, edits)| !edits.is_empty());
        attempts.into_iter().for_each(|(action, edits)| self.attempt(action, Proposal::of_edits(edits)));
    }

    /// Tries the later releases of the forks from which the project takes a party.
    fn move_forks(&mut self) {
        let (scope, goal) = (
            self.part.outcome.view().scope(),
            Goal { budget: self.goal.budget.for_pins(), ..self.goal.clone() },
        );
        for &party in &self.target.finding.modules {
            let Some(fork) = scope.release(party).filter(|fork| fork.path != party.path) else { continue };
            let later = versions::later_releases(scope.store(), fork).unwrap_or_default();
            match self.solver.move_fork(party.path, &later, &goal) {
                Ok(trial) => self.keep(Action::MoveFork(party.path), trial),
                Err(dead_end) => self.offer.is_cut_short |= dead_end.is_cut_short,
            }
        }
    }

    /// With the version that the workspace has, tidy in a member finds where a package has gone.
    fn align_members(&mut self, provider: Module) {
        let outcome = &self.part.outcome;
        if self.target.finding.packages.iter().any(|package| is_lost_to_a_sibling(outcome, *package)) {
            self.attempt(Action::Align(provider), Proposal::of_versions([provider]));
        }
    }

    fn pin(&mut self, modules: Vec<Module>) {
        if !modules.is_empty() && modules.iter().all(|module| self.is_free(module.path)) {
            self.attempt(
                Action::Pin(modules.clone()),
                modules.iter().map(|module| Proposal::pin(self.base, *module)).collect(),
            );
        }
    }

    fn pin_providers(&mut self, providers: &[Provider]) {
        let scope = self.part.outcome.view().scope();
        let older = |provider: &Provider| {
            Some(
                provider
                    .module
                    .at(provider.good.filter(|good| *good < scope.in_effect(provider.module).version)?),
            )
        };
        self.pin(providers.iter().map(older).collect::<Option<_>>().unwrap_or_default());
    }

    /// Without imports there is no telling whether a `require` is needed.
    fn remove_require(&mut self, path: Name) {
        let proposal = Proposal::without_require(self.base, path, &|_| self.is_free(path));
        let is_worth_it = !proposal.is_empty() && self.part.outcome.project.has_modules();
        if let Some(trial) = is_worth_it
            .then(|| self.evaluate(&proposal).ok())
            .flatten()
            .filter(|trial| trial.failures.is_empty())
        {
            self.keep(Action::RemoveRequire(path), trial);
        }
    }

    fn for_bad_version(&mut self, module: Module) {
        self.remove_require(module.path);
        self.exclude(module, None);
        let goal = Goal { lowers: true, ..self.goal.clone() };
        if self.target.finding.rule == Rule::RenamedModule {
            self.pin(Vec::from_iter(
                self.solver
                    .first_without_conflict(module, Direction::Down, &goal)
                    .map(|version| module.at(version)),
            ));
        }
    }

    fn for_overlap(&mut self, pairs: &[Pair]) {
        let side =
            |pick: fn(&Pair) -> Module| distinct(pairs.iter().map(pick).filter(|module| !module.is_main()));
        let (parents, children, outcome) =
            (side(|pair| pair.parent), side(|pair| pair.child), &self.part.outcome);
        let is_listed =
            |module: &Module| outcome.views.iter().any(|view| view.roots.version(module.path).is_some());
        // go looks no further when exactly one of the providers is in go.mod.
        if outcome.view().roots.pruning == Pruning::Pruned
            && outcome.project.has_modules()
            && !parents.iter().chain(&children).any(is_listed)
        {
            let edits =
                children.iter().map(|child| Proposal::edit(self.base, child.path, &Edit::Require(*child)));
            self.attempt(Action::List(children.clone()), edits.collect());
        }
        parents.iter().chain(&children).for_each(|module| self.remove_require(module.path));
        let goal = Goal { pins: parents.iter().map(|parent| parent.path).collect(), ..self.goal.clone() };
        let first_clear = |parent: &Module| {
            let from = outcome.view().scope().in_effect(*parent);
            Some(parent.at(self.solver.first_without_conflict(from, Direction::Up, &goal)?))
        };
        let clear: Vec<Module> = parents.iter().map(first_clear).collect::<Option<_>>().unwrap_or_default();
        if let [parent] = parents[..] {
            self.exclude(parent, clear.first().map(|clear| clear.version));
        }
        // The child may have been merged back, in which case it is the one that has to go.
        if let ([child], true) = (&children[..], clear.is_empty()) {
            self.exclude(*child, None);
        }
        self.pin(clear);
    }

    /// Excludes the version, and every one that would be selected next and is no better.
    /// `then` is the version to require if the module is still needed.
    fn exclude(&mut self, module: Module, then: Option<Version>) {
        let (base, outcome) = (self.base, &self.part.outcome);
        if !self.is_free(module.path) || outcome.view().scope().replacement(module).is_some() {
            return;
        }
        let is_needed = outcome.views.iter().any(|view| {
            let is_alone = |loaded: &Loaded| loaded.module().is_some_and(|other| other.path == module.path);
            view.packages.list.iter().any(is_alone)
                || (outcome.project.saved().is_some() && view.roots.version(module.path).is_some())
        });
        let then = then.filter(|_| is_needed).map(|version| module.at(version));
        let mut excluded =
            if then.is_some() { outcome.graph().versions_of(module.path) } else { vec![module] };
        let propose = |excluded: &[Module]| {
            let unlisted = Proposal::without_require(base, module.path, &|version| {
                excluded.contains(&module.at(version))
            });
            let lines =
                excluded.iter().map(|version| Proposal::edit(base, module.path, &Edit::Exclude(*version)));
            unlisted.and(&lines.chain([Proposal::of_versions(then)]).collect())
        };
        for _ in 0..MAX_EXCLUDE_ROUNDS {
            let Some(trial) = self.evaluate(&propose(&excluded)).ok().filter(|trial| self.stays(trial))
            else {
                break;
            };
            let next =
                trial.parts.iter().filter_map(|part| part.outcome.graph().selection(module.path)).max();
            let Some(next) = next.filter(|next| next.version < module.version && !excluded.contains(next))
            else {
                break;
            };
            excluded.insert(0, next);
        }
        self.attempt(Action::Exclude(excluded.clone(), then), propose(&excluded));
    }

    /// The last resort: the dependencies to give up.
    pub fn give_up(&mut self) {
        let (outcome, finding) = (&self.part.outcome, &self.target.finding);
        let free = |pick: fn(&Pair) -> Module, pairs: &[Pair]| {
            pairs.iter().map(pick).find(|module| self.is_free(module.path))
        };
        let modules: Vec<Module> = match &self.target.problem {
            _ if finding.rule == Rule::IgnoredReplace => finding.modules[..1].to_vec(),
            Problem::Overlap(pairs) => {
                free(|pair| pair.parent, pairs).into_iter().chain(free(|pair| pair.child, pairs)).collect()
            }
            Problem::BadVersions(modules, _) => modules[..1].to_vec(),
            Problem::Banned(module) => vec![*module],
            Problem::Missing { .. } | Problem::Compile { .. } | Problem::Startup(_) => Vec::new(),
            _ => return,
        };
        let is_assumed = |path: &Name| {
            outcome.scenario.assumed.iter().any(|assumption| assumption.packages.contains(path))
        };
        let by_module = modules.iter().filter(|module| self.is_free(module.path));
        let mut options: Vec<_> =
            by_module.map(|module| (Cut::for_module(outcome, module.path), Some(*module))).collect();
        // The parent's requirers answer the question that people have, so they stay first if they are few.
        options.sort_by_key(|(cut, module)| {
            (*module != modules.first().copied() || cut.dependencies.len() > 3, cut.dependencies.len())
        });
        // Either party's going ends a conflict at start-up.
        let together = if finding.rule == Rule::StartupConflict { 1 } else { finding.packages.len().max(1) };
        options.extend(
            finding.packages.rchunks(together).map(|packages| (Cut::for_packages(outcome, packages), None)),
        );
        options.retain(|(cut, _)| {
            !cut.is_empty()
                && cut.dependencies.keys().all(|module| self.is_free(module.path))
                && !cut.own_imports.iter().any(is_assumed)
        });
        let part = self.base.iter().position(|other| std::ptr::eq(other, self.part)).unwrap_or(0);
        for (cut, module) in options {
            let proposal = cut.proposal(part, outcome, module.map(|module| module.path));
            let trial = match outcome.project.has_modules() {
                true => self.evaluate(&proposal).ok().filter(|trial| trial.failures.is_empty()),
                false => Some(Trial { proposal, parts: self.base.to_vec(), failures: Vec::new() }),
            };
            if let Some(trial) = trial {
                return self.keep(Action::Drop(cut.describe(outcome)), trial);
            }
        }
    }
}
