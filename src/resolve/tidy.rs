//! `go mod tidy`.

use std::sync::Arc;

use super::graph::Pruning;
use super::loader::{self, Settled};
use super::locate::locate;
use super::packages::{Tests, Walk};
use super::roots::Roots;
use super::{Found, Loaded, Packages, Scope, Stage, State, Trouble, View};
use crate::formats::{Map, Module, Name, Set};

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
    let mut round = 1;
    loop {
        let roots = Roots::for_writing(scope, state);
        let tests = if roots.go.at_least(16) { Tests::OfAll } else { Tests::Recursive };
        let walk = Walk { start, tests, platform: None, given_up };
        let Settled { roots, packages, .. } = loader::settle(roots, walk, true);
        let needed = needed_roots(&roots, &packages);
        if roots.go.binds_consumers() {
            loader::inspect_providers(&roots, &packages);
        }
        let mut view = View::new(roots, packages, Stage::Tidy(round));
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

/// The roots that the loaded packages need, and no others.
pub fn needed_roots(roots: &Roots, packages: &Packages) -> Roots {
    if roots.pruning == Pruning::Pruned {
        pruned_roots(roots, packages)
    } else {
        unpruned_roots(roots, packages)
    }
}

fn pruned_roots(old: &Roots, packages: &Packages) -> Roots {
    let mut roots = old.with(Pruning::Pruned, packages.dependencies(|loaded| loaded.in_all));
    let add = |roots: &mut Roots, mut modules: Vec<Module>| {
        modules.sort();
        modules.dedup();
        *roots = roots.with(Pruning::Pruned, [roots.list.clone(), modules].concat());
    };
    // The tests of dependencies get a root only where the graph would otherwise select too little.
    let mut queued: Vec<bool> = packages.list.iter().map(|loaded| loaded.in_all).collect();
    let needed = packages.list.iter().filter(|loaded| loaded.in_all);
    let mut next: Vec<usize> = needed.flat_map(|loaded| loaded.test_imports.iter().copied()).collect();
    while !next.is_empty() {
        next.retain(|index| !std::mem::replace(&mut queued[*index], true));
        let layer: Vec<&Loaded> = next.iter().map(|index| &packages.list[*index]).collect();
        let is_short =
            |m: &Module| roots.version(m.path).is_none() && roots.graph().selected(m.path) < Some(m.version);
        let short: Vec<Module> =
            layer.iter().filter_map(|loaded| loaded.dependency()).filter(is_short).collect();
        if !short.is_empty() {
            add(&mut roots, short);
        }
        next = layer.iter().flat_map(|loaded| loaded.imports.iter().copied()).collect();
    }
    roots.graph();
    loop {
        let is_unlisted =
            |loaded: &&Loaded| loaded.dependency().is_some_and(|m| roots.version(m.path).is_none());
        let unlisted: Vec<&Loaded> = packages.list.iter().filter(is_unlisted).collect();
        let now = locate(&roots, &unlisted.iter().map(|loaded| loaded.path).collect::<Vec<_>>());
        let contested = unlisted.iter().zip(now).filter(|(_, now)| matches!(now.found, Found::Ambiguous(_)));
        let deciding: Vec<Module> = contested.filter_map(|(loaded, _)| loaded.dependency()).collect();
        if deciding.is_empty() {
            return roots;
        }
        add(&mut roots, deciding);
        roots.graph();
    }
}

fn unpruned_roots(old: &Roots, packages: &Packages) -> Roots {
    let mut keep = packages.dependencies(|_| true);
    let direct: Vec<Name> =
        keep.iter().map(|module| module.path).filter(|path| old.direct.contains(path)).collect();
    let provided = packages.list.iter().filter(|loaded| loaded.dependency().is_some());
    let mut passed_over: Map<Name, Module> =
        provided.flat_map(|p| &p.passed_over).map(|m| (m.path, *m)).collect();
    passed_over.retain(|_, module| keep.binary_search(module).is_err());
    // A module that was passed over keeps its version, or an older one could make an import ambiguous.
    loop {
        let roots = old.minimal(&keep, &direct);
        let is_lower =
            |module: &Module| roots.graph().selected(module.path).is_some_and(|v| v < module.version);
        let lowered: Vec<Module> =
            passed_over.extract_if(|_, module| is_lower(module)).map(|(_, m)| m).collect();
        if lowered.is_empty() {
            return roots;
        }
        keep.extend(lowered);
        keep.sort();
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
