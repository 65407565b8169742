//! The advisories that an upgrade clears or leaves when it is not meant to clear any.

use super::Ledger;
use crate::engine::repository::Repository;
use crate::engine::security::item::{Item, State};
use crate::findings::{AdvisoryBalance, KnownAdvisory};
use crate::rules::Analysis;

/// `None` without a database. `base` and `after` are the projects before and after the plan.
pub fn balance(repository: &Repository, base: &[Analysis], after: &[Analysis]) -> Option<AdvisoryBalance> {
    repository.advisories.as_ref()?;
    let ledger = Ledger { repository, base, ids: &[], items: Vec::new() };
    let after = State::of(after);
    let (mut cleared, mut left) = (Vec::new(), Vec::new());
    let is_imported = |item: &&Item| item.first().exposure.is_imported();
    for item in ledger.items_of(&State::of(base)).iter().filter(is_imported) {
        if item.left_in(&after).is_none() {
            cleared.push(known(item));
        } else if item.first().acceptance.is_none() {
            left.push(known(item));
        }
    }
    for item in ledger.items_of(&after).iter().filter(is_imported) {
        if item.first().acceptance.is_none() {
            left.push(known(item));
        }
    }
    for list in [&mut cleared, &mut left] {
        list.sort();
        list.dedup();
    }
    // Another member of the repository may still have it, at another version.
    cleared.retain(|advisory| !left.contains(advisory));
    Some(AdvisoryBalance { cleared, left })
}

fn known(item: &Item) -> KnownAdvisory {
    let exposure = &item.first().exposure;
    let advisory = &exposure.advisory;
    KnownAdvisory {
        path: exposure.module.path,
        id: advisory.id.to_string(),
        aliases: advisory.aliases.clone(),
    }
}
