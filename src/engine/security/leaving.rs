//! A heuristic for advisories whose code can leave the build.
//!
//! Raising the affected module is far cheaper to find than an importer that does without it, so that comes first.
//! But a raise is needless if the code leaves anyway, and it can block the release of an importer that would end
//! two other advisories. Where the plan shows either, the search starts again with both ways open for those.

use std::collections::BTreeSet;

use super::importers::can_do_without;
use super::item::{Item, State};
use super::search::raise;
use crate::engine::rounds::Rounds;
use crate::rules::Analysis;

/// One that clears as much as `plan` or more. `None` if that one stands.
pub fn better_plan<'a>(start: &Rounds<'a>, plan: &Rounds<'a>, items: &[&mut Item]) -> Option<Rounds<'a>> {
    if is_unmoved(&start.current, &plan.current) {
        return None;
    }
    let items: Vec<&Item> = items.iter().map(|item| &**item).collect();
    let (mut best, mut may_leave) = (None, BTreeSet::new());
    let mut unasked: BTreeSet<usize> =
        (0..items.len()).filter(|position| is_open(items[*position])).collect();
    loop {
        let state = State::of(&best.as_ref().unwrap_or(plan).current);
        let known = may_leave.len();
        for position in unasked.clone() {
            let item = items[position];
            let is_left = item.left_in(&state).is_some();
            if is_left || has_left_the_build(item, &state) {
                unasked.remove(&position);
                if !is_left || can_do_without(start, item) {
                    may_leave.insert(position);
                }
            }
        }
        if may_leave.len() == known {
            return best;
        }
        // A look-up that fails here takes nothing from the plan that there is.
        let mut other = start.clone();
        start.session.store.with_own_misses(|| raise(&mut other, &items, &may_leave));
        if count_left(&items, &State::of(&other.current)) > count_left(&items, &state) {
            return best;
        }
        best = Some(other);
    }
}

fn is_unmoved(before: &[Analysis], after: &[Analysis]) -> bool {
    before.iter().zip(after).all(|(before, after)| before.outcome.scenario == after.outcome.scenario)
}

/// The releases of a fork have a search of their own.
fn is_open(item: &Item) -> bool {
    let exposure = &item.first().exposure;
    item.is_to_be_cleared() && exposure.selected.path == exposure.module.path
}

fn has_left_the_build(item: &Item, state: &State) -> bool {
    for found in item.counted() {
        let views = &state.parts[found.part].outcome.views;
        for &package in &found.exposure.packages {
            if views.iter().any(|view| view.packages.get(package).is_some_and(|loaded| loaded.in_all)) {
                return false;
            }
        }
    }
    true
}

fn count_left(items: &[&Item], state: &State) -> usize {
    items.iter().filter(|item| item.is_to_be_cleared() && item.left_in(state).is_some()).count()
}
