//! The requirements that tidy keeps. Mirrors tidyRoots in modload/buildlist.go.

use crate::formats::{Map, Module, Name};
use crate::resolve::graph::Pruning;
use crate::resolve::graph::roots::Roots;
use crate::resolve::packages::locate::locate;
use crate::resolve::{Found, Loaded, Packages};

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
