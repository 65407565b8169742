//! The `exclude` fix: a version, and every one that would be selected next and is no better.

use super::FindingSearch;
use super::tried_fix::Action;
use crate::formats::{Module, Name, Set};
use crate::resolve::{Edit, Outcome};
use crate::rules::{Analysis, Cause};
use crate::solve::search::proposal::Proposal;
use crate::solve::search::refusal::Refusal;
use crate::solve::search::{self, Next, Proposer};
use crate::solve::{DeadEnd, Obstacle, Trial};

struct ExcludeProposer<'a> {
    base: &'a [Analysis],
    ends: &'a Set<Cause>,
    /// The version that the finding is about.
    module: Module,
    /// Ascending.
    excluded: Vec<Module>,
    /// The version to require in their place.
    then: Option<Module>,
    /// The result of the last trial, once no further line can help.
    last: Option<Result<Trial, Refusal>>,
}

impl FindingSearch<'_> {
    /// `then` is the release to require if the module is still needed.
    pub fn exclude(&mut self, module: Module, then: Option<Module>) {
        let outcome = &self.analysis().outcome;
        if !self.is_free(module.path) || outcome.view().scope().replacement(module).is_some() {
            return;
        }
        let then = if is_needed(outcome, module.path) { then } else { None };
        let excluded = if then.is_some() { outcome.graph().versions_of(module.path) } else { vec![module] };
        let mut proposer =
            ExcludeProposer { base: self.base, ends: &self.found.ends, module, excluded, then, last: None };
        let result = search::run(self.evaluator, &mut proposer, self.goal.budget);
        let action = Action::Exclude(proposer.excluded, then);
        match result {
            Ok(last) => self.follow_up(action, last),
            Err(_) => self.found.is_cut_short |= !self.has_plain_fix(),
        }
    }
}

/// Whether a build takes a package from this module and from no other.
fn is_needed(outcome: &Outcome, path: Name) -> bool {
    outcome.views.iter().any(|view| {
        let mut providers = view.packages.list.iter().filter_map(|loaded| loaded.module());
        providers.any(|module| module.path == path)
            || (outcome.project.saved().is_some() && view.roots.version(path).is_some())
    })
}

impl ExcludeProposer<'_> {
    /// The lower version that the lines have brought out, if the finding stays with it.
    fn next_to_exclude(&self, trial: &Trial) -> Option<Module> {
        if !trial.failures.iter().any(|failure| self.ends.contains(&failure.cause)) {
            return None;
        }
        let next =
            trial.parts.iter().filter_map(|part| part.outcome.graph().selection(self.module.path)).max()?;
        (next < self.module && !self.excluded.contains(&next)).then_some(next)
    }
}

impl Proposer for ExcludeProposer<'_> {
    type Found = Result<Trial, Refusal>;

    fn next(&mut self) -> Result<Next<Self::Found>, DeadEnd> {
        if let Some(last) = self.last.take() {
            return Ok(Next::Done(last));
        }
        let path = self.module.path;
        let is_excluded = |version| self.excluded.contains(&self.module.at(version));
        let mut proposal = Proposal::without_require(self.base, path, &is_excluded);
        for module in &self.excluded {
            proposal = proposal.and(&Proposal::edit(self.base, path, &Edit::Exclude(*module)));
        }
        Ok(Next::Try(proposal.and(&Proposal::of_versions(self.then))))
    }

    fn learn(&mut self, result: Result<Trial, Refusal>) {
        match result.as_ref().ok().and_then(|trial| self.next_to_exclude(trial)) {
            Some(next) => self.excluded.insert(0, next),
            None => self.last = Some(result),
        }
    }

    fn give_up(&mut self) -> Result<Self::Found, DeadEnd> {
        Err(DeadEnd::cut_short(Obstacle::Untried))
    }
}
