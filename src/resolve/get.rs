//! `go get`.

use std::sync::Arc;

use super::constrain::{self, Impasse, Musts};
use super::lookup::{self, Candidates};
use super::packages::{Tests, Walk};
use super::roots::Roots;
use super::versions::Selector;
use super::{Found, Graph, Packages, Query, Request, Scope, Stage, State, View, Wish, dead_end, loader};
use crate::error::{Error, Result};
use crate::formats::module::{is_within, join};
use crate::formats::{Module, Name, Set};
use crate::outside::files;

/// What an argument turned out to mean.
#[derive(Debug, Clone)]
pub struct Named {
    pub query: Query,
    /// Absent for `@none` and for the project's own packages.
    pub module: Option<Module>,
    pub packages: Vec<Name>,
}

pub struct Got {
    pub named: Vec<Named>,
    pub graph: Arc<Graph>,
    /// Why the real command would stop and write nothing. The model goes on.
    pub refusal: Option<String>,
    /// What it sees, if it stops at a package.
    pub failing: Option<View>,
}

pub fn run(scope: &Arc<Scope>, state: &mut State, request: &Request) -> Result<Got> {
    let roots = Roots::for_writing(scope, state).expanded();
    let mut get = Get { scope, request, initial: roots.graph().clone(), roots, musts: Musts::new() };
    let named = get.name_all()?;
    get.constrain(&[])?;
    let start: Vec<Name> = named.iter().flat_map(|named| named.packages.iter().copied()).collect();
    let mut stop = None;
    if !start.is_empty() {
        let mut seen = Set::default();
        while get.upgrade_imports(&start)? {
            if !seen.insert(get.roots.list.clone()) {
                return Err(endless());
            }
        }
        stop = get.check_imports(&start);
    }
    let graph = get.roots.graph().clone();
    get.roots.write_to(&mut state.manifests[scope.members[0]]);
    let unusable = scope.faults().first().map(|fault| format!("go cannot use {}", fault.module));
    let (refusal, failing) = stop.unzip();
    Ok(Got { named, graph, refusal: unusable.or(refusal), failing })
}

fn endless() -> Error {
    Error::advised(
        "go get would never end: what it lowers to reach that version is raised again by other modules",
        "ask for a later version, or pin this one with --replace",
    )
}

struct Get<'a> {
    scope: &'a Arc<Scope>,
    request: &'a Request,
    initial: Arc<Graph>,
    roots: Roots,
    musts: Musts,
}

impl Get<'_> {
    fn selector(&self, query: &Query) -> Selector {
        match &query.wish {
            Wish::Version(selector) => selector.clone(),
            _ => self.request.update.clone().unwrap_or(Selector::Upgrade),
        }
    }

    fn name_all(&mut self) -> Result<Vec<Named>> {
        let here = [Query::bare(".")];
        let queries = if self.request.queries.is_empty() { &here } else { self.request.queries.as_slice() };
        let exact = queries.iter().filter_map(|query| match query.wish {
            Wish::Version(Selector::Exact(version)) => Some(Module::new(query.stem().into(), version)),
            _ => None,
        });
        self.scope.fetch_mod_files(exact.clone());
        self.scope.fetch_trees(exact.filter(|module| self.scope.mod_file(*module).is_ok()), &[]);
        let mut named: Vec<Named> = Vec::new();
        let mut open = Vec::new();
        for query in queries {
            let mut entry = Named { query: query.clone(), module: None, packages: Vec::new() };
            if let Some(packages) = self.own_packages(query)? {
                entry.packages = packages;
            } else if query.wish == Wish::Gone {
                let below = self.initial.build_list().into_iter().map(|module| module.path);
                let below = below.filter(|path| query.is_wildcard() && is_within(path, query.stem()));
                below.chain([query.stem().into()]).try_for_each(|path| self.force(path, None, query))?;
            } else {
                open.push((
                    named.len(),
                    lookup::candidates(self.scope, &self.initial, query, &self.selector(query)),
                ));
            }
            named.push(entry);
        }
        // Arguments with one meaning go first, since they can rule out meanings of the others.
        open.sort_by_key(|(_, found)| found.providers.iter().chain(&found.module).collect::<Set<_>>().len());
        for (index, found) in open {
            let query = named[index].query.clone();
            let module = self.choose(&found).or(found.module).or(found.providers.first().copied());
            let module =
                module.ok_or_else(|| dead_end::explain(self.scope, &self.initial, &query, found.failure))?;
            self.force(module.path, Some(module), &query)?;
            named[index].module = Some(module);
            named[index].packages = lookup::packages_of(self.scope, module, &query).unwrap_or_default();
        }
        Ok(named)
    }

    /// The project's packages that the query names, unless it names a dependency.
    fn own_packages(&mut self, query: &Query) -> Result<Option<Vec<Name>>> {
        let (project, member) = (&self.scope.project, &self.scope.project.members[self.scope.members[0]]);
        let all = member.packages(&project.store);
        if query.pattern == "all" {
            return self.name_everything(all, query).map(Some);
        }
        let stem = match query.is_local() {
            true => {
                let base = if project.folder.starts_with(member.folder()) {
                    &project.folder
                } else {
                    member.folder()
                };
                let folder = files::relative(&files::join_lexically(base, query.stem()), member.folder());
                join(&member.path, if folder == "." { "" } else { &folder })
            }
            false => Name::from(query.stem()),
        };
        let matches = |path: &Name| *path == stem || (query.is_wildcard() && is_within(path, &stem));
        let packages: Vec<Name> = all.iter().copied().filter(matches).collect();
        match (packages.is_empty() && stem != member.path, query.is_local(), &query.wish) {
            (true, false, _) => Ok(None),
            (_, true, _) if packages.is_empty() => Err(Error::advised(
                format!("there is no Go package in {query}"),
                "name the packages whose dependencies are meant, such as ./...",
            )),
            (_, _, Wish::Unstated | Wish::Version(Selector::Upgrade | Selector::Patch)) => Ok(Some(packages)),
            _ => Err(Error::Refused(format!(
                "{query}: that is the main module, which has no version to change"
            ))),
        }
    }

    /// `all` applies its version to the module of every package that the project needs.
    fn name_everything(&mut self, own: &[Name], query: &Query) -> Result<Vec<Name>> {
        let walk = Walk { start: own, tests: Tests::Own, platform: None, given_up: &Set::default() };
        let packages = Packages::load(&self.roots, walk);
        let provided: Vec<_> = packages.list.iter().filter_map(|p| Some((p.path, p.dependency()?))).collect();
        for found in lookup::updates_of(self.scope, &self.initial, &provided, &self.selector(query)) {
            if let Some(module) = self.choose(&found) {
                self.force(module.path, Some(module), query)?;
            }
        }
        let imported =
            packages.list.iter().filter(|loaded| loaded.is_own()).flat_map(|loaded| loaded.all_imports());
        Ok(own.iter().copied().chain(imported.map(|index| packages.list[index].path)).collect())
    }

    fn choose(&self, found: &Candidates) -> Option<Module> {
        let must =
            |module: &Module| self.musts.get(&module.path).map(|version| *version == Some(module.version));
        let open = || found.providers.iter().filter(|module| must(module).is_none());
        let forced = found.providers.iter().find(|module| must(module) == Some(true));
        forced
            .or(open().find(|module| self.initial.selected(module.path).is_some()))
            .or(open().next())
            .copied()
    }

    fn force(&mut self, path: Name, module: Option<Module>, query: &Query) -> Result<()> {
        let version = module.map(|module| module.version);
        match self.musts.insert(path, version).filter(|earlier| *earlier != version) {
            Some(earlier) => Err(Error::advised(
                format!("{query} contradicts {path}@{}", earlier.map_or("none", |version| version.as_str())),
                "name each module once",
            )),
            None => Ok(()),
        }
    }

    /// Tells whether the roots changed.
    fn constrain(&mut self, upgrades: &[Module]) -> Result<bool> {
        let roots = constrain::apply(&self.roots, upgrades, &self.musts).map_err(|impasse| {
            let Impasse::Contradiction(chain) = impasse else { return endless() };
            let last = chain[chain.len() - 1];
            let asked =
                self.musts.get(&last.path).copied().flatten().map_or("none", |version| version.as_str());
            let chain: Vec<String> = chain.iter().map(|module| module.argument()).collect();
            Error::advised(
                format!("the arguments contradict each other: {}, not @{asked}", chain.join(" requires ")),
                format!(
                    "leave out {}@{asked}, or name an older {}",
                    last.path,
                    chain[0].split('@').next().unwrap_or_default()
                ),
            )
        })?;
        let changed = roots.list != self.roots.list || roots.go != self.roots.go;
        self.roots = if changed { roots.expanded() } else { roots };
        Ok(changed)
    }

    /// Loads what the named packages import, and adds or raises modules for it. Tells whether to go on.
    fn upgrade_imports(&mut self, start: &[Name]) -> Result<bool> {
        let graph = self.roots.graph().clone();
        let walk = Walk { start, tests: Tests::None, platform: None, given_up: &Set::default() };
        let settled = loader::settle(self.roots.clone(), walk, false);
        let is_open = |found: &Found| matches!(found, Found::Missing(_) | Found::Ambiguous(_));
        let open: Vec<Name> =
            settled.packages.list.iter().filter(|p| is_open(&p.found)).map(|p| p.path).collect();
        let mut wanted = self.updates(&graph, settled.met);
        wanted.extend(lookup::providers_of(self.scope, &graph, &open, &Selector::Latest));
        self.roots = settled.roots;
        let upgrades: Vec<Module> = wanted.iter().filter_map(|found| self.choose(found)).collect();
        self.constrain(&upgrades)
    }

    /// With `-u`, where each package could come from, unless it is up to date.
    fn updates(&self, graph: &Graph, mut met: Vec<(Name, Module)>) -> Vec<Candidates> {
        let Some(selector) = &self.request.update else { return Vec::new() };
        met.retain(|(_, module)| !self.musts.contains_key(&module.path));
        met.sort();
        met.dedup();
        let updates = met.iter().zip(lookup::updates_of(self.scope, graph, &met, selector));
        updates
            .filter(|((_, module), found)| !found.providers.contains(module))
            .map(|(_, found)| found)
            .collect()
    }

    /// In the end go loads the named packages for this platform, and fails if it cannot.
    fn check_imports(&mut self, start: &[Name]) -> Option<(String, View)> {
        let platform = self.scope.store().go.as_ref()?.platform(None, &[]);
        let walk = Walk { start, tests: Tests::None, platform: Some(&platform), given_up: &Set::default() };
        let mut packages = Packages::load(&self.roots, walk);
        loader::check_paths(&self.roots);
        let why = packages.list.iter().find_map(|loaded| match loaded.found {
            Found::Ambiguous(_) => Some(format!("{} is ambiguous", loaded.path)),
            Found::Missing(_) => Some(format!("no module provides {}", loaded.path)),
            _ => None,
        })?;
        loader::search_missing(&self.roots, &mut packages);
        Some((why, View::new(self.roots.clone(), packages, Stage::Get)))
    }
}
