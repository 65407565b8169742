//! The one loop of proposing, evaluating and learning.
//!
//! Start at [`run`]. A `proposal` is a candidate change, which `placement` spreads over the members in `focus`.
//! It adds the `pins` that follow a module of it, and keeps the members in `agreement`.
//! `evaluate` runs the whole analysis on it, unless go would give a `refusal`. The result is a [`Trial`].

mod agreement;
pub(super) mod evaluate;
pub mod focus;
pub mod patches;
pub mod pins;
mod placement;
pub mod proposal;
pub(super) mod refusal;

use proposal::Proposal;
use refusal::Refusal;

use super::{Budget, DeadEnd, Evaluator, Obstacle, Trial};
use crate::io::{Store, progress};

/// Whoever makes the proposals of a search: for a goal, for the releases of a fork, or for `exclude` lines.
pub(super) trait Proposer {
    /// What the search ends with if it succeeds.
    type Found;

    fn next(&mut self) -> Result<Next<Self::Found>, DeadEnd>;

    /// Takes the result of the last proposal.
    fn learn(&mut self, result: Result<Trial, Refusal>);

    /// The budget is spent. A dead end has to say that it was cut short.
    fn give_up(&mut self) -> Result<Self::Found, DeadEnd>;
}

pub(super) enum Next<Found> {
    Try(Proposal),
    Done(Found),
}

pub(super) fn run<P: Proposer>(
    evaluator: &Evaluator,
    proposer: &mut P,
    budget: Budget,
) -> Result<P::Found, DeadEnd> {
    let store = &evaluator.base[0].outcome.project.store;
    let mut trials = 0;
    loop {
        let proposal = match store.sparing_downloads(|| proposer.next())? {
            Next::Try(proposal) => proposal,
            Next::Done(found) => return Ok(found),
        };
        // The project as it is has been analysed already.
        if !proposal.is_empty() {
            trials += 1;
        }
        if trials > budget.trials {
            return proposer.give_up();
        }
        tracing::debug!(versions = ?proposal.versions, instead = ?proposal.instead, edits = proposal.edits.len(), "proposing");
        let result = progress::during(format!("trial {trials}"), || judge(evaluator, store, &proposal));
        store.sparing_downloads(|| proposer.learn(result));
    }
}

/// A proposal can fail by what earlier runs have read of its releases, but passes only once they are downloaded.
fn judge(evaluator: &Evaluator, store: &Store, proposal: &Proposal) -> Result<Trial, Refusal> {
    let evaluate = || evaluator.evaluate(proposal);
    if let Some(result) = store.unless_files_fail(|| store.sparing_downloads(evaluate)) {
        let has_passed = result.as_ref().is_ok_and(Trial::has_passed);
        if !has_passed || !store.has_spared_downloads() {
            return result;
        }
    }
    store.fetch_files(&proposal.versions);
    for &module in proposal.versions.iter().filter(|module| store.failed_recall(**module).is_some()) {
        store.tree(module).map_err(|failure| Refusal::new(Obstacle::Unavailable(failure)))?;
    }
    evaluate()
}
