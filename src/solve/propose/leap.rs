//! Heuristics for the leaps of `upgrade`, which have no use for most releases of a conflict's parties.
//!
//! A leap only has to find a good state. Each module that it holds is then asked to go further, without a guess.

use super::lessons::{Blocker, Knowledge};
use super::select::Selection;
use crate::formats::{Module, Name};
use crate::solve::conflicts::Aspect;
use crate::solve::conflicts::guess::Guess;
use crate::solve::{Conflict, Goal};

/// A way of no more releases than this is as soon gone through.
const SHORT_WAY: usize = 2;

/// Whether a module that was picked to end one conflict may go further back for another.
///
/// helm v3.20 ends its conflict with an old k8s.io/apimachinery, and requires a kube-openapi that breaks that. To
/// take helm further back from there is far quicker than to make all the later choices again for each release.
pub fn may_give_way_again(goal: &Goal, path: Name) -> bool {
    goal.is_leap() && goal.wanted.contains_key(&path)
}

/// Whether the further releases of a party can wait, since the next conflict is not about it.
///
/// controller-runtime v0.23 ends its conflict with client-go, and then containerd is in the way. Twenty older
/// releases of it would meet containerd too, each after a download.
pub fn has_done_its_part(knowledge: Knowledge, selection: &Selection, party: Name, next: &Blocker) -> bool {
    let options = knowledge.options;
    options.goal.is_leap()
        && options.with_parents(selection, &next.parties).iter().all(|term| term.module.path != party)
}

/// Whether to pass over these releases of one party, the farthest of which comes last.
///
/// k8s.io/apiserver imports a broken package both at the project's release and at the newest. To see that the
/// forty releases between do so too would take their zips, and thirty go.mod files for each. So a party that has
/// the same part in a conflict at both ends of its way is guessed to have it all along.
pub fn seems_futile(
    knowledge: Knowledge,
    from: &Selection,
    conflict: &Conflict,
    releases: &[Module],
) -> bool {
    let options = knowledge.options;
    // Any other search would go through the releases after all, before it answers.
    if !options.goal.is_leap() || releases.len() <= SHORT_WAY {
        return false;
    }
    let farthest = releases[releases.len() - 1];
    // A release between may be the mildest hold, and nothing later trades one hold for another. But to hold a
    // family is the last resort anyway.
    if options.goal.wanted.contains_key(&farthest.path) && options.catalog.follower_count(farthest.path) == 0
    {
        return false;
    }
    let Some(moved) = moves_with(knowledge, farthest) else { return false };
    let mut there = from.clone();
    there.moved.extend(moved.iter().map(|module| (module.path, Some(module.version))));
    let is_moved = |path: Name| moved.iter().any(|module| module.path == path);
    let terms = Vec::from_iter(conflict.terms.iter().filter(|term| is_moved(term.module.path)));
    !terms.is_empty()
        && terms.iter().all(|term| term.aspect != Aspect::Any && knowledge.is_true(&there, conflict, term))
        && options.guesses.rely_on(Guess::Tokens)
}

/// The release, and the pins that follow it. `None` if those cannot be had.
fn moves_with(knowledge: Knowledge, release: Module) -> Option<Vec<Module>> {
    let catalog = knowledge.options.catalog;
    let mut moved = vec![release];
    let Some(family) = catalog.family(release.path) else { return Some(moved) };
    let changed = catalog.pins_for(release).ok()?;
    for pin in &family.pins {
        if changed.iter().all(|other| other.path != pin.path()) {
            moved.extend(catalog.present(pin.path()).map(|version| Module::new(pin.path(), version)));
        }
    }
    moved.extend(changed);
    Some(moved)
}
