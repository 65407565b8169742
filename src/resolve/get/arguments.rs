//! What each argument of `go get` stands for. Mirrors the queries of modget/get.go.

use std::sync::Arc;

use super::bad_argument;
use super::constrain::Musts;
use super::query::PatternKind;
use crate::error::{Error, Result};
use crate::formats::module::{join, looks_standard, relative_to};
use crate::formats::{Module, Name, Set, distinct, pattern};
use crate::io::{Lack, files};
use crate::resolve::graph::roots::Roots;
use crate::resolve::packages::lookup::{self, Candidates};
use crate::resolve::packages::{Tests, Walk};
use crate::resolve::releases::versions::Selector;
use crate::resolve::{Graph, Packages, Query, Request, Scope, Wish};

/// A module that an argument has turned out to mean.
#[derive(Debug, Clone)]
pub struct Named {
    pub query: Query,
    pub path: Name,
    /// Absent for `@none`.
    pub module: Option<Module>,
}

struct Argument {
    query: Query,
    selector: Selector,
    /// The packages that it names, unless it is a wildcard, whose matches change with the build list.
    packages: Vec<Name>,
    matches_packages: bool,
    /// The paths that have been looked up for it.
    asked: Set<Name>,
}

pub struct Arguments<'a> {
    scope: &'a Arc<Scope>,
    initial: Arc<Graph>,
    list: Vec<Argument>,
    /// Meanings among which no choice has been made yet, each with its argument.
    open: Vec<(usize, Candidates)>,
    pub musts: Musts,
    pub named: Vec<Named>,
}

impl<'a> Arguments<'a> {
    /// Looks up all that does not depend on the build list.
    pub fn new(
        scope: &'a Arc<Scope>,
        initial: Arc<Graph>,
        request: &Request,
        tools: &[Name],
    ) -> Result<Self> {
        let here = [Query::bare(".")];
        let queries = if request.queries.is_empty() { &here } else { request.queries.as_slice() };
        let exact =
            queries.iter().filter(|query| query.kind() == PatternKind::Path).filter_map(|query| match query
                .wish
            {
                Wish::Version(Selector::Exact(version)) => Some(Module::new(query.stem().into(), version)),
                _ => None,
            });
        scope.fetch_mod_files(exact.clone());
        scope.fetch_trees(exact.filter(|module| scope.mod_file(*module).is_ok()), &[]);
        let is_listed = |query: &&Query| {
            query.kind() == PatternKind::Path
                && initial.selected(query.stem().into()).is_some()
                && !matches!(query.wish, Wish::Gone | Wish::Version(Selector::Exact(_)))
        };
        scope.store().fetch_listings(
            &queries.iter().filter(is_listed).map(|query| query.stem().into()).collect::<Vec<_>>(),
        );
        let argument = |query: &Query| {
            let selector = match &query.wish {
                Wish::Version(selector) => selector.clone(),
                _ => request.update.clone().unwrap_or(Selector::Upgrade),
            };
            let (packages, matches_packages, asked) = Default::default();
            Argument { query: query.clone(), selector, packages, matches_packages, asked }
        };
        let (open, musts, named) = Default::default();
        let mut arguments =
            Self { scope, initial, list: queries.iter().map(argument).collect(), open, musts, named };
        (0..queries.len()).try_for_each(|index| arguments.look_up(index, tools))?;
        Ok(arguments)
    }

    fn look_up(&mut self, index: usize, tools: &[Name]) -> Result<()> {
        let (project, query) = (&self.scope.project, self.list[index].query.clone());
        let member = &project.members[self.scope.members[0]];
        let (path, own) = (Name::from(&query.pattern), member.packages(&project.store));
        self.list[index].packages = match query.kind() {
            PatternKind::Go | PatternKind::Toolchain | PatternKind::Wildcard => Vec::new(),
            PatternKind::Local => self.local_packages(&query)?,
            PatternKind::Work => own.to_vec(),
            PatternKind::All => [own, tools].concat(),
            PatternKind::Tool => {
                let foreign =
                    tools.iter().filter(|tool| !self.is_own(**tool) && !project.is_standard(**tool));
                foreign
                    .collect::<Vec<_>>()
                    .into_iter()
                    .try_for_each(|tool| self.ask(index, &Query::bare(tool)))?;
                tools.to_vec()
            }
            PatternKind::Path if query.wish == Wish::Gone && path != member.path => {
                return self.force(index, path, None);
            }
            PatternKind::Path if looks_standard(&path) && project.is_standard(path) => match query.wish {
                Wish::Unstated => vec![path],
                _ => {
                    return Err(Error::Refused(format!(
                        "{query}: the standard library has no version to change"
                    )));
                }
            },
            PatternKind::Path if self.is_own(path) || path == member.path => {
                self.check_fits_main(index)?;
                Vec::from_iter(self.is_own(path).then_some(path))
            }
            PatternKind::Path => {
                self.list[index].packages = vec![path];
                return self.ask(index, &query);
            }
        };
        self.list[index].matches_packages = !self.list[index].packages.is_empty();
        Ok(())
    }

    fn is_own(&self, package: Name) -> bool {
        let member = &self.scope.project.members[self.scope.members[0]];
        let folder = relative_to(&package, &member.path);
        folder.is_some_and(|folder| self.scope.store().local_tree(member.folder()).provides(folder))
    }

    fn check_fits_main(&self, index: usize) -> Result<()> {
        let Argument { query, selector, .. } = &self.list[index];
        match query.wish != Wish::Gone && matches!(selector, Selector::Upgrade | Selector::Patch) {
            true => Ok(()),
            false => Err(Error::Refused(format!(
                "{query}: that is the main module, which has no version to change"
            ))),
        }
    }

    fn local_packages(&self, query: &Query) -> Result<Vec<Name>> {
        let (project, member) = (&self.scope.project, &self.scope.project.members[self.scope.members[0]]);
        let base =
            if project.folder.starts_with(member.folder()) { &project.folder } else { member.folder() };
        let folder = files::relative(&files::join_lexically(base, &query.pattern), member.folder());
        let wanted = join(&member.path, if folder == "." { "" } else { &folder });
        let is_inside = folder.split('/').next() != Some("..");
        if is_inside && wanted.contains("...") {
            let own = member.packages(&project.store).iter().copied();
            return Ok(own.filter(|path| pattern::matches(&wanted, path)).collect());
        }
        (is_inside && self.is_own(wanted)).then(|| vec![wanted]).ok_or_else(|| {
            let problem = format!("there is no Go package of this module in {query}");
            Error::advised(problem, "name the packages whose dependencies are meant, such as ./...")
        })
    }

    /// Looks for the modules that have a package or match a pattern.
    fn ask(&mut self, index: usize, query: &Query) -> Result<()> {
        let found = lookup::candidates(self.scope, &self.initial, query, &self.list[index].selector);
        if found.is_stopped || (found.providers.is_empty() && found.module.is_none()) {
            return Err(bad_argument::explain(self.scope, &self.initial, query, found.failure));
        }
        self.open.push((index, found));
        Ok(())
    }

    /// Looks up what wildcards and `all` match in the build list as it is now.
    pub fn expand(&mut self, roots: &Roots) -> Result<()> {
        for index in 0..self.list.len() {
            match self.list[index].query.kind() {
                PatternKind::Wildcard => self.expand_wildcard(index, roots.graph())?,
                PatternKind::All => self.expand_all(index, roots)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn expand_wildcard(&mut self, index: usize, graph: &Graph) -> Result<()> {
        let (query, selector) = (self.list[index].query.clone(), self.list[index].selector.clone());
        let member = &self.scope.project.members[self.scope.members[0]];
        let has_own = member.packages(self.scope.store()).iter().any(|path| query.matches(path));
        if query.matches(&member.path) || (has_own && query.wish != Wish::Gone) {
            self.check_fits_main(index)?;
            self.list[index].matches_packages |= has_own;
        }
        let mut paths: Vec<Name> = graph.build_list().iter().map(|module| module.path).collect();
        paths.retain(|path| {
            pattern::can_match_below(&query.pattern, path) && self.list[index].asked.insert(*path)
        });
        if query.wish == Wish::Gone {
            return paths
                .into_iter()
                .filter(|path| query.matches(path))
                .try_for_each(|path| self.force(index, path, None));
        }
        paths.retain(|path| !self.is_removed(*path));
        lookup::prepare(self.scope, &paths, &selector);
        let resolve =
            |path: &Name| lookup::version_of(self.scope, *path, &selector, self.initial.selected(*path));
        let modules: Vec<_> = paths.iter().map(resolve).collect();
        self.scope.fetch_trees(modules.iter().flatten().copied(), &[]);
        for (path, module) in paths.into_iter().zip(modules) {
            match module.and_then(|module| Ok((module, lookup::packages_of(self.scope, module, &query)?))) {
                Ok((module, packages)) if !packages.is_empty() => {
                    self.open.push((index, Candidates { providers: vec![module], ..Candidates::default() }));
                }
                Ok((module, _)) if query.matches(&path) => {
                    self.open.push((index, Candidates { module: Some(module), ..Candidates::default() }));
                }
                Err(failure) if failure.lack != Lack::Absent => return Err(bad_argument::at(path, failure)),
                _ => {}
            }
        }
        Ok(())
    }

    /// `all` applies its version to the module of every package that the project needs.
    fn expand_all(&mut self, index: usize, roots: &Roots) -> Result<()> {
        let Argument { packages: start, selector, asked, .. } = &mut self.list[index];
        let tests = if roots.go.at_least(16) { Tests::Own } else { Tests::Recursive };
        let packages =
            Packages::load(roots, Walk { start, tests, platform: None, given_up: &Set::default() });
        let provided = packages.list.iter().filter_map(|loaded| Some((loaded.path, loaded.dependency()?)));
        let provided: Vec<_> = provided.filter(|(path, _)| asked.insert(*path)).collect();
        for ((path, _), found) in
            provided.iter().zip(lookup::updates_of(self.scope, &self.initial, &provided, selector))
        {
            if found.is_stopped || found.providers.is_empty() {
                return Err(bad_argument::explain(
                    self.scope,
                    &self.initial,
                    &Query::bare(path),
                    found.failure,
                ));
            }
            self.open.push((index, Candidates { module: None, ..found }));
        }
        Ok(())
    }

    /// Looks outside the build list for the wildcards that have matched no package in it.
    pub fn look_further(&mut self) -> Result<()> {
        for index in 0..self.list.len() {
            let Argument { query, matches_packages, asked, .. } = &mut self.list[index];
            let query = query.clone();
            let is_missing =
                query.kind() == PatternKind::Wildcard && query.wish != Wish::Gone && !*matches_packages;
            if is_missing && asked.insert(Name::from(&query.pattern)) {
                let has_module = self.named.iter().any(|named| named.query == query);
                self.ask(index, &query).or_else(|error| if has_module { Ok(()) } else { Err(error) })?;
            }
        }
        Ok(())
    }

    /// A wildcard must not leave packages that it matches at a version which it does not.
    pub fn check_wildcards(&self, graph: &Graph) -> Result<()> {
        for Argument { query, selector, .. } in &self.list {
            if query.kind() != PatternKind::Wildcard || query.wish == Wish::Gone {
                continue;
            }
            for module in graph.build_list() {
                let has_match =
                    || lookup::packages_of(self.scope, module, query).is_ok_and(|all| !all.is_empty());
                let is_matched = pattern::can_match_below(&query.pattern, &module.path)
                    && (query.matches(&module.path) || has_match());
                let wanted = || {
                    lookup::version_of(self.scope, module.path, selector, self.initial.selected(module.path))
                };
                if is_matched && wanted() != Ok(module) {
                    let problem =
                        format!("{query} matches {module}, which has no such version with those packages");
                    return Err(Error::advised(
                        problem,
                        format!("name a version of {} beside it", module.path),
                    ));
                }
            }
        }
        Ok(())
    }

    fn is_removed(&self, path: Name) -> bool {
        self.list.iter().any(|argument| argument.query.wish == Wish::Gone && argument.query.matches(&path))
    }

    /// The meanings that other arguments leave possible.
    fn narrow(&self, found: &Candidates) -> Candidates {
        let agrees =
            |module: &Module| self.musts.versions.get(&module.path).map(|must| *must == Some(module.version));
        let providers = found.providers.iter().copied().filter(|module| !self.is_removed(module.path));
        match providers.clone().find(|module| agrees(module) == Some(true)) {
            Some(forced) => Candidates { providers: vec![forced], ..Candidates::default() },
            None => Candidates {
                providers: providers.filter(|module| agrees(module).is_none()).collect(),
                module: found.module.filter(|module| agrees(module) != Some(false)),
                ..Candidates::default()
            },
        }
    }

    /// A provider that is in the build list already comes first.
    fn prefer(&self, found: &Candidates) -> Option<Module> {
        let known = found.providers.iter().find(|module| self.initial.selected(module.path).is_some());
        known.or(found.providers.first()).copied().or(found.module)
    }

    /// The module to take for an import, if the arguments allow one.
    pub fn provider_among(&self, found: &Candidates) -> Option<Module> {
        self.prefer(&Candidates { module: None, ..self.narrow(found) })
    }

    /// Settles the open meanings: those without a rival, or with `all` the rest too. Tells whether there were any.
    pub fn settle(&mut self, all: bool) -> Result<bool> {
        let before = self.open.len();
        loop {
            let is_clear = |found: &Candidates| found.providers.iter().chain(&found.module).count() <= 1;
            let next = self.open.iter().position(|(_, found)| all || is_clear(&self.narrow(found)));
            let Some((index, found)) = next.map(|position| self.open.remove(position)) else {
                return Ok(self.open.len() < before);
            };
            let Some(module) = self.prefer(&self.narrow(&found)).or(self.prefer(&found)) else { continue };
            self.list[index].matches_packages |= found.providers.contains(&module);
            self.force(index, module.path, Some(module))?;
        }
    }

    fn force(&mut self, index: usize, path: Name, module: Option<Module>) -> Result<()> {
        let (query, version) = (&self.list[index].query, module.map(|module| module.version));
        let earlier = self.musts.versions.insert(path, version);
        if let Some(earlier) = earlier.filter(|earlier| *earlier != version) {
            let problem =
                format!("{query} contradicts {path}@{}", earlier.map_or("none", |version| version.as_str()));
            return Err(Error::advised(problem, "name each module once"));
        }
        // What `all` and `tool` reach is not named, any more than what `-u` reaches.
        if matches!(query.kind(), PatternKind::Path | PatternKind::Wildcard) {
            self.named.push(Named { query: query.clone(), path, module });
        }
        Ok(())
    }

    fn matches_in(&self, argument: &Argument, graph: &Graph) -> Vec<Name> {
        let query = &argument.query;
        if query.kind() != PatternKind::Wildcard {
            return argument.packages.clone();
        }
        let modules = graph.build_list().into_iter().chain(graph.mains.iter().copied());
        let modules = modules.filter(|module| pattern::can_match_below(&query.pattern, &module.path));
        modules
            .flat_map(|module| lookup::packages_of(self.scope, module, query).unwrap_or_default())
            .collect()
    }

    /// The packages that the arguments name in this build list.
    pub fn packages(&self, graph: &Graph) -> Vec<Name> {
        let matching = self.list.iter().filter(|argument| argument.matches_packages);
        distinct(matching.flat_map(|argument| self.matches_in(argument, graph)))
    }

    pub fn has_all(&self) -> bool {
        self.list.iter().any(|argument| argument.query.kind() == PatternKind::All)
    }

    /// What `-tool` does to the `tool` lines.
    pub fn edit_tools(&self, graph: &Graph, tools: &mut Vec<Name>) -> Result<()> {
        for argument in &self.list {
            let query = &argument.query;
            match (query.kind(), &query.wish) {
                (PatternKind::All | PatternKind::Tool | PatternKind::Work | PatternKind::Toolchain, _) => {
                    return Err(Error::Refused(format!("-tool does not work with {query}")));
                }
                (_, Wish::Gone) => tools.retain(|tool| !query.matches(tool)),
                _ => tools.extend(self.matches_in(argument, graph)),
            }
        }
        *tools = distinct(tools.iter().copied());
        Ok(())
    }
}
