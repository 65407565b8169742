//! The fixes that add or delete lines of go.mod, and come after the search for versions.

use std::sync::Arc;

use super::tried_fix::Action;
use super::{Attempt, FindingSearch, effort};
use crate::findings::Rule;
use crate::formats::{Module, Name, distinct};
use crate::resolve::graph::Pruning;
use crate::resolve::releases::versions;
use crate::resolve::{Edit, Step};
use crate::rules::missing_package::is_lost_to_a_sibling;
use crate::rules::overlaps::Pair;
use crate::rules::{Problem, Provider, api_break};
use crate::solve::goal::Lowering;
use crate::solve::search::proposal::{FileEdit, Proposal, module_files};
use crate::solve::search::refusal::Refusal;
use crate::solve::{Conflict, Direction, Goal, Obstacle, Solver, Trial};

impl FindingSearch<'_> {
    pub fn edit_directives(&mut self) {
        if self.copy_replaces() {
            return;
        }
        for path in distinct(self.target.finding.modules.iter().map(|party| party.path)) {
            if self.solver.catalog.parent_of(path).is_none() && !self.analysis().outcome.project.is_own(path)
            {
                self.remove_directives(path);
            }
        }
        self.raise_forks();
        match &self.target.problem {
            Problem::Overlap(pairs) => self.for_overlap(pairs),
            Problem::Missing { provider: Some(provider), .. } => {
                self.align_members(provider.module);
                self.pin_providers(&[*provider]);
            }
            Problem::Compile { providers, .. } => self.pin_providers(providers),
            Problem::BadVersions(modules, _) => {
                if let Some(module) = modules.first() {
                    self.for_bad_version(*module);
                }
            }
            Problem::Undecided(lines) => {
                for line in lines {
                    let edit =
                        FileEdit { part: self.part, step: Step { member: None, edit: Edit::Replace(*line) } };
                    self.attempt(Action::ReplaceInWorkspace(*line), Proposal::of_edits(vec![edit]));
                }
            }
            _ => {}
        }
    }

    pub(super) fn attempt(&mut self, action: Action, proposal: Proposal) {
        self.follow_up(action, self.evaluator.evaluate(&proposal));
    }

    /// Keeps an edit that has passed. If there is no fix yet and the edit opens other errors or frees a module,
    /// versions are searched that mend the rest.
    pub fn follow_up(&mut self, action: Action, result: Result<Trial, Refusal>) {
        let trial = match result {
            Ok(trial) => trial,
            Err(refusal) => return self.found.tried.push(Attempt::Directive(action, refusal.obstacle)),
        };
        let staying = trial.failures.iter().find(|failure| self.found.ends.contains(&failure.cause));
        let Some(&failure) = staying.or(trial.failures.first()) else { return self.keep(action, trial) };
        let frees_versions =
            matches!(action, Action::RemoveReplace(_) | Action::RemoveExclude(_) | Action::FollowParents(_));
        if self.found.fixes.is_empty() && (frees_versions || staying.is_none()) {
            match Solver::starting_at(self.evaluator, trial.outcomes(), trial.proposal.clone())
                .solve(&self.goal)
            {
                Ok(repaired) => return self.keep(action, repaired.trial),
                Err(dead_end) => self.found.is_cut_short |= dead_end.is_cut_short,
            }
        }
        let conflict = Conflict::shown_by(&trial.diagnosis(failure).finding, failure.cause);
        self.found.tried.push(Attempt::Directive(action, Obstacle::Conflict(Arc::new(conflict))));
    }

    /// Tries the `replace` lines that stand in for a dependency's own. Tells whether a set of them works.
    fn copy_replaces(&mut self) -> bool {
        let known = self.found.fixes.len();
        for lines in &self.target.replaces {
            let proposal = lines.iter().map(|line| Proposal::replace(self.base, *line)).collect();
            self.attempt(Action::CopyReplaces(lines.clone()), proposal);
            if self.found.fixes.len() > known {
                return true;
            }
        }
        false
    }

    /// Deletes the project's own `replace` or `exclude` lines for a module, unless the user is trying them out.
    fn remove_directives(&mut self, path: Name) {
        let steps = &self.analysis().outcome.scenario.steps;
        let is_tried_out = |edit: Edit| steps.iter().any(|step| step.edit == edit);
        let (mut replaces, mut excludes) = (Vec::new(), Vec::new());
        for file in module_files(self.base) {
            for line in &file.manifest.replaces {
                if line.old.path == path && !is_tried_out(Edit::Replace(*line)) {
                    replaces.push(file.edit(Edit::DropReplace(line.old)));
                }
            }
            for line in &file.manifest.excludes {
                if line.path == path && !is_tried_out(Edit::Exclude(*line)) {
                    excludes.push(file.edit(Edit::DropExclude(*line)));
                }
            }
        }
        if !replaces.is_empty() {
            self.attempt(Action::RemoveReplace(path), Proposal::of_edits(replaces));
        }
        if !excludes.is_empty() {
            self.attempt(Action::RemoveExclude(path), Proposal::of_edits(excludes));
        }
    }

    /// Tries the later releases of the forks from which the project takes a party.
    fn raise_forks(&mut self) {
        let scope = self.analysis().outcome.view().scope();
        let goal = Goal { budget: effort::for_replaces(self.goal.budget), ..self.goal.clone() };
        for &party in &self.target.finding.modules {
            let Some(fork) = scope.release(party).filter(|fork| fork.path != party.path) else { continue };
            let later = versions::later_releases(scope.store(), fork).unwrap_or_default();
            match self.solver.raise_fork(party.path, &later, &goal) {
                Ok(trial) => self.keep(Action::MoveFork(party.path), trial),
                Err(dead_end) => self.found.is_cut_short |= dead_end.is_cut_short,
            }
        }
    }

    /// With the version that the workspace has, tidy in a member finds where a package has gone.
    fn align_members(&mut self, provider: Module) {
        let outcome = &self.analysis().outcome;
        if self.target.finding.packages.iter().any(|package| is_lost_to_a_sibling(outcome, *package)) {
            self.attempt(Action::Align(provider), Proposal::of_versions([provider]));
        }
    }

    fn can_pin(&self, modules: &[Module]) -> bool {
        let can_be_pinned = |module: &Module| {
            self.is_free(module.path) && self.solver.catalog.parent_of(module.path).is_none()
        };
        !modules.is_empty() && modules.iter().all(can_be_pinned)
    }

    fn pin(&mut self, modules: Vec<Module>) {
        if !self.can_pin(&modules) {
            return;
        }
        let proposal = modules.iter().map(|module| Proposal::pin(self.base, *module)).collect();
        self.attempt(Action::Pin(modules), proposal);
    }

    /// Pins the providers, if each has an older release that is known to work.
    fn pin_providers(&mut self, providers: &[Provider]) {
        let scope = self.analysis().outcome.view().scope();
        let mut older = Vec::new();
        for &Provider { module, good } in providers {
            match good {
                Some(good) if good < scope.in_effect(module).version => older.push(module.at(good)),
                _ => return,
            }
        }
        // An old release can bring a thousand go.mod files into the graph, so a look at its users comes first.
        if self.has_plain_fix()
            && self.can_pin(&older)
            && let Some((user, error)) = api_break::named_module_broken_by(self.analysis(), &older)
        {
            let why = Obstacle::Breaks(user, Box::new(error));
            return self.found.tried.push(Attempt::Directive(Action::Pin(older), why));
        }
        self.pin(older);
    }

    fn remove_require(&mut self, path: Name) {
        // Without imports there is no telling whether a `require` is needed.
        if !self.is_free(path) || !self.analysis().outcome.project.has_modules() {
            return;
        }
        let proposal = Proposal::without_require(self.base, path, &|_| true);
        if !proposal.is_empty()
            && let Ok(trial) = self.evaluator.evaluate(&proposal)
            && trial.has_passed()
        {
            self.keep(Action::RemoveRequire(path), trial);
        }
    }

    fn for_bad_version(&mut self, module: Module) {
        self.remove_require(module.path);
        self.exclude(module, None);
        if self.target.finding.rule != Rule::RenamedModule {
            return;
        }
        let goal = Goal { lowering: Lowering::WithRequirers, ..self.goal.clone() };
        if let Some(earlier) = self.solver.first_without_conflict(module, Direction::Down, &goal) {
            self.pin(vec![earlier]);
        }
    }

    fn for_overlap(&mut self, pairs: &[Pair]) {
        let parents = distinct(pairs.iter().map(|pair| pair.parent).filter(|module| !module.is_main()));
        let children = distinct(pairs.iter().map(|pair| pair.child).filter(|module| !module.is_main()));
        self.list_children(&parents, &children);
        for module in parents.iter().chain(&children) {
            self.remove_require(module.path);
        }
        let clear = self.first_clear_releases(&parents).unwrap_or_default();
        if let [parent] = parents[..] {
            self.exclude(parent, clear.first().copied());
        }
        // The child may have been merged back, in which case it is the one that has to go.
        if let [child] = children[..]
            && clear.is_empty()
        {
            self.exclude(child, None);
        }
        self.pin(clear);
    }

    /// go looks no further when exactly one of the providers is in go.mod.
    fn list_children(&mut self, parents: &[Module], children: &[Module]) {
        let outcome = &self.analysis().outcome;
        let is_listed =
            |module: &Module| outcome.views.iter().any(|view| view.roots.version(module.path).is_some());
        if outcome.view().roots.pruning != Pruning::Pruned
            || !outcome.project.has_modules()
            || parents.iter().chain(children).any(is_listed)
        {
            return;
        }
        let edits =
            children.iter().map(|child| Proposal::edit(self.base, child.path, &Edit::Require(*child)));
        self.attempt(Action::List(children.to_vec()), edits.collect());
    }

    /// The first release of each parent that no longer has the packages, if all have one.
    fn first_clear_releases(&self, parents: &[Module]) -> Option<Vec<Module>> {
        let scope = self.analysis().outcome.view().scope();
        let goal = Goal { pins: parents.iter().map(|parent| parent.path).collect(), ..self.goal.clone() };
        let first_clear = |parent: &Module| {
            self.solver.first_without_conflict(scope.in_effect(*parent), Direction::Up, &goal)
        };
        parents.iter().map(first_clear).collect()
    }
}
