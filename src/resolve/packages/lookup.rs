//! The modules that a path can stand for, at a queried version.

use crate::formats::module::{is_fetchable, join, looks_standard, major_fits, relative_to, split_major};
use crate::formats::{Module, Name, Version, pattern};
use crate::io::{Failure, Fetched, Lack};
use crate::resolve::get::query::PatternKind;
use crate::resolve::graph::roots::Roots;
use crate::resolve::project::member::is_walked;
use crate::resolve::releases::versions::{self, Directives, Selector};
use crate::resolve::{Graph, Lookup, Query, Scope};

/// The versions that a `replace` makes up for a path which may not be published at all.
fn replaced_version(scope: &Scope, path: Name) -> Option<Version> {
    let highest = scope.replaced().filter(|old| old.path == path).map(|old| old.version).max()?;
    highest.or_else(|| Version::zero_pseudo(split_major(&path).1.unwrap_or("0")))
}

/// The version of one module for a query, as the project's directives allow it.
pub fn version_of(
    scope: &Scope,
    path: Name,
    selector: &Selector,
    current: Option<Version>,
) -> Fetched<Module> {
    let allowed = |version| !scope.is_excluded(Module::new(path, version));
    if let Selector::Exact(version) = selector
        && let module = Module::new(path, *version)
        && major_fits(&path, *version)
        && allowed(*version)
        && scope.replacement(module).is_some()
    {
        return Ok(module);
    }
    let named = scope.replaced().filter(|old| old.path == path).filter_map(|old| old.version);
    let supplied: Vec<Version> = named.chain(replaced_version(scope, path)).collect();
    let directives = Directives { allows: &allowed, supplied: &supplied };
    versions::pick(scope.store(), path, selector, current, &directives)
        .map(|version| Module::new(path, version))
}

/// The paths that could be a module providing `package`, longest first.
pub fn module_paths(scope: &Scope, package: &str) -> Vec<Name> {
    // On the big hosts a repository has an owner and a name, so asking for less is wasted.
    let is_too_short = |path: &str| {
        let on_host = ["github.com", "gitlab.com", "bitbucket.org"]
            .iter()
            .any(|host| relative_to(path, host).is_some());
        (on_host && path.matches('/').count() < 2)
            || ["golang.org", "golang.org/x", "gopkg.in"].contains(&path)
    };
    let paths = Name::from(package).prefixes().filter(|path| !is_too_short(path));
    paths
        .filter(|path| {
            scope.main(*path).is_none() && (is_fetchable(path) || replaced_version(scope, *path).is_some())
        })
        .collect()
}

/// What a path can stand for at some version.
#[derive(Default, Clone)]
pub struct Candidates {
    /// Modules that have the package, longest path first.
    pub providers: Vec<Module>,
    /// The module of exactly this path.
    pub module: Option<Module>,
    /// Why no more was found.
    pub failure: Option<Failure>,
    /// That failure stops go, or leaves open what go would do.
    pub is_stopped: bool,
}

/// Gets in one go what [`version_of`] is going to ask for.
pub fn prepare(scope: &Scope, paths: &[Name], selector: &Selector) {
    let store = scope.store();
    match selector {
        Selector::Exact(version) => {
            let fitting = paths.iter().filter(|path| major_fits(path, *version));
            scope.fetch_mod_files(fitting.map(|path| Module::new(*path, *version)));
        }
        Selector::Revision(_) => {}
        _ => store.fetch_listings(paths),
    }
}

/// For each package or pattern, the modules among `paths` that have it at the queried version.
fn candidates_among(
    scope: &Scope,
    graph: &Graph,
    wanted: &[(&Query, Vec<Name>)],
    selector: &Selector,
) -> Vec<Candidates> {
    prepare(scope, &wanted.iter().flat_map(|(_, paths)| paths).copied().collect::<Vec<_>>(), selector);
    let resolve = |path: &Name| version_of(scope, *path, selector, graph.selected(*path));
    let resolved: Vec<Vec<Fetched<Module>>> =
        wanted.iter().map(|(_, paths)| paths.iter().map(resolve).collect()).collect();
    scope.fetch_trees(resolved.iter().flatten().flatten().copied(), &[]);
    let sort_in = |((query, paths), modules): (&(&Query, Vec<Name>), Vec<Fetched<Module>>)| {
        let mut found = Candidates::default();
        let has_answer = modules.iter().any(Result::is_ok);
        // Once a module has been read, go does not mind what happens to shorter paths.
        let mut has_longer = false;
        for (path, module) in paths.iter().zip(modules) {
            let is_known = module.is_ok() || graph.selected(*path).is_some();
            let read = module.and_then(|module| Ok((module, packages_of(scope, module, query)?)));
            has_longer |= read.is_ok();
            match read {
                Ok((module, packages)) if !packages.is_empty() => found.providers.push(module),
                Ok((module, _)) => found.module = found.module.or(query.matches(path).then_some(module)),
                // Most prefixes of a path are no module, and servers say that in many ways.
                Err(failure) if has_answer && !is_known && failure.lack != Lack::Outage => {
                    scope.store().forget_misses(|miss| miss.path == *path);
                }
                Err(failure) => {
                    let stops = is_known && failure.lack != Lack::Absent && !has_longer;
                    if !found.is_stopped && (stops || found.failure.is_none_or(|old| failure.lack < old.lack))
                    {
                        (found.failure, found.is_stopped) = (Some(failure), stops);
                    }
                }
            }
        }
        found
    };
    wanted.iter().zip(resolved).map(sort_in).collect()
}

/// The packages of a module that a query names.
pub fn packages_of(scope: &Scope, module: Module, query: &Query) -> Fetched<Vec<Name>> {
    let folder = relative_to(query.stem(), &module.path).unwrap_or_default();
    let tree = scope.tree(module)?;
    if query.kind() != PatternKind::Wildcard {
        return Ok(tree.package(folder).map(|_| Name::from(query.stem())).into_iter().collect());
    }
    let enters = |folder: &str| {
        is_walked(folder) && pattern::can_match_below(&query.pattern, &format!("{}/{folder}", module.path))
    };
    let is_seen =
        |folder: &&String| tree.package(folder).is_some_and(|p| p.has_tests() || !p.conditions.is_empty());
    let folders = tree.folders("", &enters);
    let paths = folders.iter().filter(is_seen).map(|folder| join(&module.path, folder));
    Ok(paths.filter(|path| query.matches(path)).collect())
}

/// The modules that have each package at the queried version.
pub fn providers_of(scope: &Scope, graph: &Graph, packages: &[Name], selector: &Selector) -> Vec<Candidates> {
    let queries: Vec<Query> = packages.iter().map(|path| Query::bare(path)).collect();
    let wanted: Vec<_> = queries.iter().map(|query| (query, module_paths(scope, query.stem()))).collect();
    candidates_among(scope, graph, &wanted, selector)
}

/// Like [`providers_of`] for packages that have a provider. The selected modules are asked first.
pub fn updates_of(
    scope: &Scope,
    graph: &Graph,
    packages: &[(Name, Module)],
    selector: &Selector,
) -> Vec<Candidates> {
    let queries: Vec<Query> = packages.iter().map(|(path, _)| Query::bare(path)).collect();
    let selected = |query: &Query| {
        module_paths(scope, query.stem()).into_iter().filter(|path| graph.selected(*path).is_some()).collect()
    };
    let wanted: Vec<_> = queries.iter().map(|query| (query, selected(query))).collect();
    let mut found = candidates_among(scope, graph, &wanted, selector);
    let lost: Vec<usize> = (0..found.len())
        .filter(|index| found[*index].providers.is_empty() && !found[*index].is_stopped)
        .collect();
    let paths: Vec<Name> = lost.iter().map(|index| packages[*index].0).collect();
    lost.into_iter()
        .zip(providers_of(scope, graph, &paths, selector))
        .for_each(|(index, other)| found[index] = other);
    found
}

/// What each argument can stand for.
pub fn candidates(scope: &Scope, graph: &Graph, query: &Query, selector: &Selector) -> Candidates {
    let among = |paths: Vec<Name>| candidates_among(scope, graph, &[(query, paths)], selector).remove(0);
    let (all, stem) = (module_paths(scope, query.stem()), Name::from(query.stem()));
    if graph.selected(stem).is_none() {
        return among(all);
    }
    // A module of the build list that has the package wins, so most look-ups can be saved.
    let own = among(all.iter().copied().filter(|path| *path == stem).collect());
    match own.providers.is_empty() && !own.is_stopped {
        true => among(all.into_iter().filter(|path| graph.selected(*path).is_some()).collect()),
        false => own,
    }
}

/// The module that tidy would add for each missing import.
pub fn find_providers(roots: &Roots, packages: &[Name]) -> Vec<Lookup> {
    if packages.is_empty() {
        return Vec::new();
    }
    let (scope, graph) = (&roots.scope, roots.graph());
    let is_news = |module: &Module| graph.selected(module.path) < Some(module.version);
    let without_asking = |package: &Name| {
        let replaced = module_paths(scope, package).into_iter();
        let mut replaced =
            replaced.filter_map(|path| Some(Module::new(path, replaced_version(scope, path)?)));
        let has_it = |module: &Module| {
            let folder = relative_to(package, &module.path).unwrap_or_default();
            is_news(module) && matches!(scope.package(*module, folder), Ok(Some(_)))
        };
        match replaced.find(has_it) {
            Some(module) => Some(Lookup::Available(module)),
            None if looks_standard(package) => Some(Lookup::Nowhere),
            // Another member of the workspace has it, and may never have been published.
            None => scope.project.owns(package).then_some(Lookup::NotTried),
        }
    };
    let known: Vec<Option<Lookup>> = packages.iter().map(without_asking).collect();
    let open: Vec<Name> =
        packages.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|(path, _)| *path).collect();
    let mut asked = providers_of(scope, graph, &open, &Selector::Latest).into_iter().map(|found| {
        match (found.providers.into_iter().find(is_news), found.failure) {
            (Some(module), _) => Lookup::Available(module),
            (None, Some(failure)) if !failure.is_certain() || found.is_stopped => Lookup::Failed(failure),
            (None, _) => Lookup::Nowhere,
        }
    });
    known.into_iter().filter_map(|known| known.or_else(|| asked.next())).collect()
}
