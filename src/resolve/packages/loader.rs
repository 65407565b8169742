//! Loads packages and adjusts the roots to them, until neither changes.

use super::locate::locate;
use super::{Walk, lookup};
use crate::formats::{Map, Module, Name, Set};
use crate::resolve::graph::Pruning;
use crate::resolve::graph::roots::Roots;
use crate::resolve::tidy::needed;
use crate::resolve::{Found, Lookup, Packages, Trouble};

pub struct Settled {
    pub roots: Roots,
    pub packages: Packages,
    /// Each package with its module, from every load on the way. Empty for tidy, which has no use for it.
    pub met: Vec<(Name, Module)>,
    /// The load at which tidy first raised a root for a package that it lacks.
    pub before_raise: Option<(Roots, Packages)>,
}

/// With `tidying`, a missing import brings in a new module, and the `// indirect` marks start afresh.
pub fn settle(mut roots: Roots, walk: Walk, tidying: bool) -> Settled {
    if roots.pruning == Pruning::Unpruned {
        roots = roots.expanded();
    }
    let (mut met, mut before_raise) = (Vec::new(), None);
    loop {
        roots = roots.matching_go_line();
        let mut packages = Packages::load(&roots, walk);
        if !tidying {
            met.extend(packages.list.iter().filter_map(|loaded| Some((loaded.path, loaded.dependency()?))));
        }
        let next = adjust(&roots, &packages, tidying);
        let again = next.go != roots.go || (next.list != roots.list && is_outdated(&packages, &next));
        roots = next;
        if again {
            continue;
        }
        let added = if tidying { search_missing(&roots, &mut packages) } else { Vec::new() };
        let next = if added.is_empty() { None } else { Some(roots.updated(&[], &added)) };
        match next.filter(|next| next.list != roots.list) {
            Some(next) => {
                if added.iter().any(|module| roots.version(module.path).is_some()) {
                    before_raise.get_or_insert((roots, packages));
                }
                roots = next;
            }
            None => return Settled { roots, packages, met, before_raise },
        }
    }
}

fn adjust(roots: &Roots, packages: &Packages, tidying: bool) -> Roots {
    let added = if tidying { needed::needed_roots(roots, packages).list } else { Vec::new() };
    let needed = packages.dependencies(|loaded| loaded.in_all);
    let own = packages.list.iter().filter(|loaded| loaded.is_own());
    let imported =
        own.flat_map(|loaded| loaded.all_imports()).filter_map(|index| packages.list[index].dependency());
    let mut marked = roots.clone();
    if tidying
        && !packages
            .list
            .iter()
            .any(|loaded| matches!(loaded.found, Found::Ambiguous(_) | Found::Unknown(..)))
    {
        marked.direct.clear();
    }
    marked.direct.extend(imported.map(|module| module.path));
    marked.updated(&needed, &added)
}

fn is_outdated(packages: &Packages, roots: &Roots) -> bool {
    let graph = roots.graph();
    let failed: Vec<Name> =
        packages.list.iter().filter(|loaded| loaded.has_failed()).map(|loaded| loaded.path).collect();
    packages.list.iter().filter_map(|loaded| loaded.dependency()).any(|module| !graph.is_selected(module))
        || locate(roots, &failed).iter().any(|loaded| !loaded.has_failed())
}

/// Looks for modules that provide the missing imports, and returns them.
pub fn search_missing(roots: &Roots, packages: &mut Packages) -> Vec<Module> {
    let missing: Vec<_> =
        packages.list.iter_mut().filter(|loaded| matches!(loaded.found, Found::Missing(_))).collect();
    let paths: Vec<Name> = missing.iter().map(|loaded| loaded.path).collect();
    let mut added = Vec::new();
    for (loaded, search) in missing.into_iter().zip(lookup::find_providers(roots, &paths)) {
        loaded.found = Found::Missing(search);
        if let Lookup::Available(module) = search {
            added.push(module);
        }
    }
    added.sort();
    added.dedup();
    added
}

/// go reads the go.mod of every module that provides a package, even one that is pruned out.
pub fn inspect_providers(roots: &Roots, packages: &Packages) {
    let graph = roots.graph();
    let unread =
        packages.dependencies(|p| p.module().is_some_and(|module| graph.pruning_of(module).is_none()));
    roots.scope.fetch_mod_files(unread.iter().copied());
    for module in unread {
        if let (_, Some(trouble)) = roots.scope.inspect(module) {
            roots.scope.record(module, trouble, graph);
        }
    }
}

/// go refuses to use one version of a module under two paths.
pub fn check_paths(roots: &Roots) {
    let replaced: Set<Name> = roots.scope.replaced().map(|old| old.path).collect();
    if replaced.is_empty() {
        return;
    }
    let mut users = Map::default();
    for module in roots.graph().build_list() {
        let source = roots.scope.replacement(module).map_or(module.argument(), |(_, new)| new.argument());
        if let Some(first) = users.insert(source, module) {
            let (culprit, other) =
                if replaced.contains(&module.path) { (module, first) } else { (first, module) };
            roots.scope.record(culprit, Trouble::SameAs(other), roots.graph());
        }
    }
}
