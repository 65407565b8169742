//! The `hold` fix: the newest versions of what the user's change moves with which a finding is gone.

use std::collections::BTreeMap;

use super::tried_fix::{Action, effective};
use super::{Attempt, FindingSearch, FixFinder, effort};
use crate::formats::{GoVersion, Module, distinct};
use crate::resolve::{Edit, Outcome, Wish};
use crate::rules::{Analysis, Diagnosis, Problem, changes};
use crate::solve::goal::Lowering;
use crate::solve::search::proposal::Proposal;
use crate::solve::{Budget, DeadEnd, Evaluator, Goal, Solver, Trial};

impl FixFinder<'_> {
    pub(super) fn hold(&self, search: &mut FindingSearch) {
        let go = if let Problem::NeedsGo(go) = search.target.problem { Some(go) } else { None };
        if let Some(trial) = self.hold_for_all_errors(search, go) {
            return search.keep(Action::Hold, trial);
        }
        match self.newest_that_work(search.evaluator, go, self.budget_for_hold(search)) {
            Some(Ok(trial)) => search.keep(Action::Hold, trial),
            Some(Err(dead_end)) if dead_end.is_cut_short => {
                search.found.is_cut_short |= !search.has_plain_fix()
            }
            Some(Err(_)) => {
                let named = self.base.iter().flat_map(|part| &part.named).map(|named| named.path);
                search.found.tried.push(Attempt::Hold(distinct(named)));
            }
            None => {}
        }
    }

    /// One hold serves all errors, so they need not share its budget.
    fn budget_for_hold(&self, search: &FindingSearch) -> Budget {
        let whole = Budget::of(self.task.budget);
        if search.target.is_error() { whole } else { effort::for_warning(whole) }
    }

    /// Versions that also end the change's other errors, if it has any.
    fn hold_for_all_errors(&self, search: &FindingSearch, go: Option<GoVersion>) -> Option<Trial> {
        let mut targets: Vec<&Diagnosis> =
            self.diagnoses().filter(|found| found.is_error() && found.finding.counts()).collect();
        if targets.iter().flat_map(|error| &error.causes).all(|cause| search.found.ends.contains(cause)) {
            return None;
        }
        if search.target.is_error() {
            return self
                .common_hold
                .get_or_init(|| {
                    self.newest_that_work(&self.evaluator(targets), go, self.budget_for_hold(search))?.ok()
                })
                .clone();
        }
        targets.push(search.target);
        self.newest_that_work(&self.evaluator(targets), go, self.budget_for_hold(search))?.ok()
    }

    /// `None` if the user has asked for no change of version.
    pub(super) fn newest_that_work(
        &self,
        evaluator: &Evaluator,
        go: Option<GoVersion>,
        budget: Budget,
    ) -> Option<Result<Trial, DeadEnd>> {
        let (mut wanted, mut removed) = (BTreeMap::new(), Vec::new());
        for part in self.base {
            let Some(before) = &part.before else { continue };
            wanted.extend(asked_for(part, before).into_iter().map(|module| (module.path, module.version)));
            let gone = part.outcome.named.iter().filter(|named| named.query.wish == Wish::Gone);
            removed.extend(gone.filter_map(|named| before.graph().selection(named.path)));
        }
        if wanted.is_empty() && removed.is_empty() {
            return None;
        }
        let start = self.base.iter().map(Analysis::earliest).collect();
        let mut solver =
            Solver::starting_at(evaluator, start, Proposal { instead: removed, ..Proposal::default() });
        let lowers = wanted.iter().any(|(path, version)| Some(*version) < solver.catalog.present(*path));
        let lowering = if lowers { Lowering::WithRequirers } else { Lowering::Never };
        let goal = Goal { wanted, lowering, go, budget, ..Goal::default() };
        Some(solver.solve(&goal).map(|solution| solution.trial))
    }
}

/// The versions to which the user's change moves modules, by name or by `-u`.
fn asked_for(part: &Analysis, before: &Outcome) -> Vec<Module> {
    let outcome = &part.outcome;
    let mut modules = Vec::new();
    if updates_unnamed_modules(outcome) {
        let manifests = outcome.state.manifests.iter().chain(&outcome.edited.manifests);
        for module in manifests.flat_map(|manifest| manifest.required()) {
            // A module that only a dependency brings in goes when that is held.
            let is_brought_in = before.graph().selected(module.path).is_none()
                && changes::cause(before, outcome, outcome.graph(), module).is_some();
            if outcome.graph().is_selected(module) && !is_brought_in {
                modules.push(module);
            }
        }
    }
    modules.extend(&part.named);
    modules.retain(|module| {
        effective(before, module.path) != Some(module.version)
            && outcome.view().scope().replacement(*module).is_none()
    });
    modules
}

fn updates_unnamed_modules(outcome: &Outcome) -> bool {
    outcome.scenario.steps.iter().any(|step| match &step.edit {
        Edit::Get(request) => {
            request.update.is_some() || request.queries.iter().any(|query| query.pattern == "all")
        }
        _ => false,
    })
}
