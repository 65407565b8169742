//! Finds the module that provides an import, as go does.

use rayon::prelude::*;

use crate::formats::module::{check_path, looks_standard, relative_to};
use crate::formats::{Module, Name, Set, distinct};
use crate::resolve::graph::Pruning;
use crate::resolve::graph::roots::Roots;
use crate::resolve::{Found, Loaded, Lookup};

/// Finds the provider of each path: among the roots of a pruned module first, and else in the whole graph.
pub fn locate(roots: &Roots, paths: &[Name]) -> Vec<Loaded> {
    if paths.is_empty() {
        return Vec::new();
    }
    let in_graph = |paths: &[Name]| {
        let graph = roots.graph();
        locate_among(roots, paths, &|path| graph.selection(path))
    };
    if roots.pruning != Pruning::Pruned {
        return in_graph(paths);
    }
    let mut located =
        locate_among(roots, paths, &|path| roots.version(path).map(|version| Module::new(path, version)));
    let missing: Vec<&mut Loaded> =
        located.iter_mut().filter(|loaded| matches!(loaded.found, Found::Missing(_))).collect();
    if !missing.is_empty() {
        let paths: Vec<Name> = missing.iter().map(|loaded| loaded.path).collect();
        missing.into_iter().zip(in_graph(&paths)).for_each(|(slot, loaded)| *slot = loaded);
    }
    located
}

fn locate_among(roots: &Roots, paths: &[Name], select: &dyn Fn(Name) -> Option<Module>) -> Vec<Loaded> {
    let candidates = |path: &Name| path.prefixes().filter_map(select).collect();
    let candidates: Vec<Vec<Module>> = paths.iter().map(candidates).collect();
    let consulted: Set<Module> = candidates.iter().flatten().copied().collect();
    // A tidy go.mod of a pruned module lists what the build needs, so one download can get it all.
    let likely = if roots.pruning == Pruning::Unpruned { &[] } else { roots.list.as_slice() };
    roots.scope.fetch_trees(consulted.iter().copied(), likely);
    let folders = paths.iter().zip(&candidates).flat_map(|(path, modules)| {
        modules
            .iter()
            .filter_map(|module| Some((roots.scope.release(*module)?, relative_to(path, &module.path)?)))
    });
    roots.scope.store().fetch_unseen_folders(folders);
    // Other threads pay only where there are files to scan.
    let is_remembered = |module: &Module| {
        roots.scope.release(*module).is_some_and(|release| roots.scope.store().remembers(release))
    };
    let batch = if consulted.iter().all(is_remembered) { usize::MAX } else { 8 };
    paths
        .par_iter()
        .zip(candidates)
        .with_min_len(batch)
        .map(|(path, modules)| locate_one(roots, *path, modules))
        .collect()
}

fn locate_one(roots: &Roots, path: Name, candidates: Vec<Module>) -> Loaded {
    if check_path(&path).is_err() {
        return Loaded::unresolved(path, Found::Invalid);
    }
    let mut loaded = Loaded::unresolved(path, Found::Missing(Lookup::NotTried));
    let mut providers = Vec::new();
    for module in candidates {
        match roots.scope.package(module, relative_to(&path, &module.path).unwrap_or_default()) {
            Ok(Some(package)) => {
                loaded.package = Some(package);
                providers.push(module);
            }
            Ok(None) => loaded.passed_over.push(module),
            Err(failure) => return Loaded::unresolved(path, Found::Unknown(module, failure)),
        }
    }
    match (providers.as_slice(), looks_standard(&path) && roots.scope.project.is_standard(path)) {
        ([], false) => {}
        ([], true) => loaded.found = Found::Standard,
        ([only], false) if roots.scope.is_renamed(*only) => {
            // go loads no package of it, so what they import or fail to compile with is no further error.
            (loaded.found, loaded.package) = (Found::In(*only), None);
        }
        ([only], false) => loaded.found = Found::In(*only),
        _ => (loaded.found, loaded.package) = (Found::Ambiguous(providers), None),
    }
    loaded
}

/// go refuses to open a module that needs a newer Go, even one whose go.mod pruning has left unread.
pub fn check_go_lines(roots: &Roots, packages: &[Loaded]) {
    let scope = &roots.scope;
    if !roots.has_graph() || !scope.project.has_modules() {
        return;
    }
    let mut opened: Vec<Module> = packages.iter().flat_map(|loaded| &loaded.passed_over).copied().collect();
    // From go 1.21 on, tidy reads the go.mod of every provider anyway.
    if !roots.go.binds_consumers() {
        opened.extend(packages.iter().flat_map(Loaded::providers));
    }
    for module in distinct(opened).into_iter().filter(|module| roots.graph().pruning_of(*module).is_none()) {
        let file = scope.tree(module).and_then(|tree| scope.store().local_mod_file(tree.root()));
        if let Some(trouble) = file.ok().and_then(|file| scope.too_new(&file)) {
            scope.record(module, trouble, roots.graph());
        }
    }
}
