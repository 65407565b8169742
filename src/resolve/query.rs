//! The arguments of `go get`, and the modules that a path can stand for.

use std::fmt;

use super::roots::Roots;
use super::versions::{self, Selector};
use super::{Graph, Scope, Search};
use crate::error::Error;
use crate::formats::module::{
    check_path, is_fetchable, looks_standard, major_fits, path_for_major, relative_to, split_major,
};
use crate::formats::text::{listing, nearest};
use crate::formats::{Module, Name, Version};
use crate::outside::{Failure, Fetched, Lack};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Wish {
    /// No `@`: go takes `upgrade`, or what `-u=` says.
    Unstated,
    Version(Selector),
    Gone,
}

/// One argument of `go get`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Query {
    /// A module, a package, `all`, or a folder such as `./cmd`. Any but `all` may end in `/...`.
    pub pattern: String,
    pub wish: Wish,
}

/// One `go get` command.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Request {
    pub queries: Vec<Query>,
    /// `-u` or `-u=patch`.
    pub update: Option<Selector>,
}

impl Query {
    pub fn parse(argument: &str) -> Result<Self, String> {
        let (pattern, wish) = match argument.split_once('@') {
            None => (argument, Wish::Unstated),
            Some((pattern, "none")) => (pattern, Wish::Gone),
            Some((pattern, selector)) => (pattern, Wish::Version(Selector::parse(selector)?)),
        };
        let query = Self { pattern: pattern.trim_end_matches('/').to_owned(), wish };
        match query.stem() {
            "go" | "toolchain" => {
                Err("modclash audits modules, not changes of the go or toolchain line".into())
            }
            _ if query.is_local() && query.wish != Wish::Unstated => Err("a folder takes no version".into()),
            _ if query.is_local() => Ok(query),
            stem => check_path(stem).map(|()| query.clone()),
        }
    }

    pub fn exact(module: Module) -> Self {
        Self { pattern: module.path.to_string(), wish: Wish::Version(Selector::Exact(module.version)) }
    }

    /// The pattern without its `/...`.
    pub fn stem(&self) -> &str {
        self.pattern.strip_suffix("/...").unwrap_or(&self.pattern)
    }

    pub fn is_wildcard(&self) -> bool {
        self.stem() != self.pattern
    }

    pub fn is_local(&self) -> bool {
        matches!(self.pattern.split('/').next(), Some("." | ".."))
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.wish {
            Wish::Unstated => f.write_str(&self.pattern),
            Wish::Version(selector) => write!(f, "{}@{selector}", self.pattern),
            Wish::Gone => write!(f, "{}@none", self.pattern),
        }
    }
}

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
    let made_up = || {
        let version =
            current.max(replaced_version(scope, path)).filter(|_| replaced_version(scope, path).is_some());
        version.filter(|version| selector.needs_listing() && selector.matches(*version, current))
    };
    let picked = versions::pick(scope.store(), path, selector, current, &allowed)
        .or_else(|failure| made_up().ok_or(failure));
    picked.map(|version| Module::new(path, version))
}

/// The paths that could be a module providing `package`, longest first.
fn module_paths(scope: &Scope, package: &str) -> Vec<Name> {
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
    /// Why no more was found. Once some module has answered, the silence of others is taken as a no.
    pub failure: Option<Failure>,
}

/// For each package or pattern, the modules among `paths` that have it at the queried version.
fn candidates_among(
    scope: &Scope,
    graph: &Graph,
    wanted: &[(&Query, Vec<Name>)],
    selector: &Selector,
) -> Vec<Candidates> {
    let store = scope.store();
    let paths: Vec<Name> = wanted.iter().flat_map(|(_, paths)| paths).copied().collect();
    match selector {
        Selector::Exact(version) => {
            let fitting = paths.iter().filter(|path| major_fits(path, *version));
            scope.fetch_mod_files(fitting.map(|path| Module::new(*path, *version)));
        }
        Selector::Revision(_) => {}
        _ => store.fetch_listings(&paths),
    }
    let resolve = |path: &Name| version_of(scope, *path, selector, graph.selected(*path));
    let resolved: Vec<Vec<Fetched<Module>>> =
        wanted.iter().map(|(_, paths)| paths.iter().map(resolve).collect()).collect();
    scope.fetch_trees(resolved.iter().flatten().flatten().copied(), &[]);
    let sort_in = |((query, _), modules): (&(&Query, Vec<Name>), Vec<Fetched<Module>>)| {
        let mut found = Candidates::default();
        if modules.iter().all(Result::is_err) {
            found.failure =
                modules.iter().filter_map(|module| module.err()).min_by_key(|failure| failure.lack);
        }
        for module in modules.into_iter().flatten() {
            found.module = found.module.or((module.path == query.stem()).then_some(module));
            match packages_of(scope, module, query) {
                Ok(packages) => found.providers.extend((!packages.is_empty()).then_some(module)),
                Err(failure) => found.failure = found.failure.or(Some(failure)),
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
    if query.is_wildcard() {
        let folders = tree.folders(folder, &super::project::is_walked);
        return Ok(folders.iter().map(|folder| crate::formats::module::join(&module.path, folder)).collect());
    }
    Ok(tree.package(folder).map(|_| Name::from(query.stem())).into_iter().collect())
}

/// The modules that have each package at the queried version.
pub fn providers_of(scope: &Scope, graph: &Graph, packages: &[Name], selector: &Selector) -> Vec<Candidates> {
    let queries: Vec<Query> =
        packages.iter().map(|path| Query { pattern: path.to_string(), wish: Wish::Unstated }).collect();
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
    let queries: Vec<Query> =
        packages.iter().map(|(path, _)| Query { pattern: path.to_string(), wish: Wish::Unstated }).collect();
    let selected = |query: &Query| {
        module_paths(scope, query.stem()).into_iter().filter(|path| graph.selected(*path).is_some()).collect()
    };
    let wanted: Vec<_> = queries.iter().map(|query| (query, selected(query))).collect();
    let mut found = candidates_among(scope, graph, &wanted, selector);
    let lost: Vec<usize> = (0..found.len()).filter(|index| found[*index].providers.is_empty()).collect();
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
    match own.providers.is_empty() {
        true => among(all.into_iter().filter(|path| graph.selected(*path).is_some()).collect()),
        false => own,
    }
}

/// The module that tidy would add for each missing import.
pub fn find_providers(roots: &Roots, packages: &[Name]) -> Vec<Search> {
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
            Some(module) => Some(Search::Available(module)),
            None if looks_standard(package) => Some(Search::Nowhere),
            // Another member of the workspace has it, and may never have been published.
            None => scope.project.owns(package).then_some(Search::NotTried),
        }
    };
    let known: Vec<Option<Search>> = packages.iter().map(without_asking).collect();
    let open: Vec<Name> =
        packages.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|(path, _)| *path).collect();
    let mut asked = providers_of(scope, graph, &open, &Selector::Latest).into_iter().map(|found| {
        match (found.providers.into_iter().find(is_news), found.failure) {
            (Some(module), _) => Search::Available(module),
            (None, Some(failure)) if !failure.is_certain() => Search::Failed(failure),
            (None, _) => Search::Nowhere,
        }
    });
    known.into_iter().filter_map(|known| known.or_else(|| asked.next())).collect()
}

/// The message for an argument that stands for nothing.
pub fn explain_failure(scope: &Scope, graph: &Graph, query: &Query, failure: Option<Failure>) -> Error {
    let store = scope.store();
    let wanted = match &query.wish {
        Wish::Version(Selector::Exact(version) | Selector::Compared(_, version)) => Some(*version),
        Wish::Version(Selector::Prefix(prefix)) => Version::parse(prefix),
        _ => None,
    };
    if let Some(version) = wanted.filter(|version| !major_fits(query.stem(), *version)) {
        let right = path_for_major(query.stem(), version.major());
        let problem =
            format!("{query}: versions that start with {} have the module path {right}", version.major());
        return Error::advised(problem, format!("name it as {right}@{version}"));
    }
    if let Wish::Version(Selector::Revision(text)) = &query.wish
        && Version::parse(&format!("v{text}")).is_some()
    {
        let help = format!("versions start with v, as in {}@v{text}", query.pattern);
        return Error::advised(format!("{query}: there is no such commit or branch"), help);
    }
    let paths = module_paths(scope, query.stem());
    let hostless =
        paths.is_empty().then(|| Failure::new(Lack::Absent, "a module path starts with a host name"));
    let Some(failure) = failure.or(hostless) else {
        return Error::Refused(format!(
            "{query}: no module of that path was found, and no shorter one has such a package"
        ));
    };
    if !failure.is_certain() {
        let help = if failure.lack == Lack::Offline {
            "allow downloads"
        } else {
            "check the path, GOPROXY and GOPRIVATE"
        };
        return Error::advised(format!("cannot look up {query}: {}", failure.message), help);
    }
    store.fetch_listings(&paths);
    if let Some((path, near)) =
        paths.iter().find_map(|path| Some((path, versions::nearest(store, *path, wanted)?)))
    {
        let why = if failure.message.contains("excludes") {
            failure.message.as_str()
        } else {
            "there is no such version"
        };
        return Error::advised(
            format!("{query}: {why}"),
            format!("the nearest versions of {path} are {near}"),
        );
    }
    let known = graph.build_list();
    let help = match nearest(query.stem(), known.iter().map(|module| module.path.as_str())) {
        _ if query.pattern == "patch" => "write -u=patch, with the equals sign".to_owned(),
        near if near.is_empty() => "check the spelling, and GOPRIVATE if the module is private".to_owned(),
        near => format!("the build list has {}", listing(near, 3)),
    };
    Error::advised(format!("{query}: no such module was found ({})", failure.message), help)
}
