//! `modclash upgrade --security`.
//!
//! Every advisory that covers a version of the project, and every finding of a scanner, comes out as a row
//! with a status, or is named as passed over, which makes the report incomplete. [`Ledger`] sees to
//! that, so start there. It is opened before the search and settled after it, from the projects as they
//! then are. `search` clears what it can, and `go_lines` and `moves` try the advice that a line would give.
//! They only add to an item what they have learned, and take none out.

mod go_lines;
mod importers;
mod item;
mod leaving;
mod ledger;
mod moves;
mod origin;
mod search;
mod sources;
mod standard_library;
mod status;

pub(super) use ledger::{Ledger, balance};
pub use sources::Sources;
pub(super) use sources::{configured, database_gap, heed_members};

use item::State;
use ledger::Account;

use super::rounds::Rounds;
use super::session::Session;
use crate::error::Result;
use crate::findings::FixPlan;
use crate::rules::Analysis;

/// Clears what can be cleared, and leaves that state in `rounds`. Fails if an entry that the plan rests on
/// could not be fetched.
pub(super) fn search<'a>(rounds: &mut Rounds<'a>, sources: &'a Sources) -> Result<Ledger<'a>> {
    let mut ledger = Ledger::open(rounds.repository, rounds.base, &sources.ids);
    search::clear(rounds, &mut ledger.items.iter_mut().collect::<Vec<_>>());
    ledger.database().check()?;
    go_lines::try_higher(rounds, ledger.database(), &mut ledger.items);
    Ok(ledger)
}

/// Closes the ledger. `after` are the projects after the plan.
pub(super) fn settle(session: &Session, mut ledger: Ledger, after: &[Analysis], plan: &FixPlan) -> Account {
    let after = State::of(after);
    moves::try_moves(session, &mut ledger, &after);
    ledger.settle(session, &after, plan)
}
