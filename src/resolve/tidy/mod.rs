//! `go mod tidy`.
//!
//! Start at [`until_settled`], which tidies until go.mod stops changing. `needed` picks the requirements
//! that stay, and `minimal` shortens them for a module without pruning.

pub(super) mod minimal;
pub(super) mod needed;

use std::sync::Arc;

use super::graph::Pruning;
use super::graph::roots::Roots;
use super::packages::loader::{self, Settled};
use super::packages::locate::locate;
use super::packages::{Tests, Walk};
use super::{Found, Packages, Scope, Stage, State, Trouble, View};
use crate::formats::{Name, Set};
use needed::needed_roots;

/// One tidy can leave a go.mod that the next one changes again. Real projects settle in two or three.
pub const MAX_TIDIES: usize = 8;

/// Tidies the scope's module until its go.mod stops changing or a tidy fails.
/// Returns what the last tidy saw, and for `go 1.17` also what Go 1.16 would see.
pub fn until_settled(
    scope: &Arc<Scope>,
    state: &mut State,
    start: &[Name],
    given_up: &Set<Name>,
) -> Vec<View> {
    let member = scope.members[0];
    let (mut round, mut first_raise) = (1, None);
    loop {
        let roots = Roots::for_writing(scope, state);
        let tests = if roots.go.at_least(16) { Tests::OfAll } else { Tests::Recursive };
        let walk = Walk { start, tests, platform: None, given_up };
        let Settled { roots, packages, before_raise, .. } = loader::settle(roots, walk, true);
        if let Some((roots, packages)) = before_raise {
            first_raise.get_or_insert(Arc::new(View::new(roots, packages, Stage::Tidy(round))));
        }
        let needed = needed_roots(&roots, &packages);
        if roots.go.binds_consumers() {
            loader::inspect_providers(&roots, &packages);
        }
        let mut view =
            View { before_raise: first_raise.clone(), ..View::new(roots, packages, Stage::Tidy(round)) };
        loader::check_paths(if view.stops_tidy() { &view.roots } else { &needed });
        if view.stops_tidy() {
            return vec![view];
        }
        let old_go = (needed.go.is_pruned() && needed.go.minor() == 17)
            .then(|| seen_by_old_go(&needed, &view))
            .flatten();
        if old_go.is_some() || !scope.faults().is_empty() {
            return [view].into_iter().chain(old_go).collect();
        }
        let before = state.manifests[member].clone();
        needed.write_to(&mut state.manifests[member]);
        if state.manifests[member].selects_like(&before) || round == MAX_TIDIES {
            view.roots = needed;
            return vec![view];
        }
        round += 1;
    }
}

/// With `go 1.17`, tidy fails unless Go 1.16, which does not prune, finds every package in the same place.
fn seen_by_old_go(needed: &Roots, view: &View) -> Option<View> {
    let roots = needed.with(Pruning::Unpruned, needed.list.clone());
    let mut packages = Packages::clone(&view.packages);
    let paths: Vec<Name> = packages.list.iter().map(|loaded| loaded.path).collect();
    if let Some((_, module)) = roots.graph().demanded_go.filter(|(go, _)| *go > needed.go) {
        roots.scope.record(module, Trouble::OldGoSelects(module), roots.graph());
    }
    let mut is_ambiguous = false;
    for (loaded, old) in packages.list.iter_mut().zip(locate(&roots, &paths)) {
        match (loaded.dependency(), &old.found) {
            (Some(_), Found::Ambiguous(_)) => (loaded.found, is_ambiguous) = (old.found, true),
            (Some(module), found) if *found != loaded.found => {
                let other = old.module().or(roots.graph().selection(module.path)).unwrap_or(module);
                roots.scope.record(module, Trouble::OldGoSelects(other), roots.graph());
            }
            _ => {}
        }
    }
    is_ambiguous.then(|| View::new(roots, packages, Stage::OldGo))
}
