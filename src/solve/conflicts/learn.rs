//! Turns a finding into conflicts, each as general as its evidence allows.

use std::sync::Arc;

use super::{Aspect, Conflict, Role, Term};
use crate::findings::{CompileError, Finding};
use crate::formats::constraint::Platform;
use crate::formats::{Module, Name, Set, Version};
use crate::resolve::{Found, Graph, Loaded, Outcome, View};
use crate::rules::overlaps::Pair;
use crate::rules::version_skew::is_behind;
use crate::rules::{
    Analysis, BrokenPackage, Cause, Deed, Diagnosis, Party, Problem, TracedError, evidence, known_splits,
};
use crate::solve::catalog::{Catalog, Standing};
use crate::types::{ErrorKind, Excerpt, Symbol, TypeError};

/// How many packages of one finding get a conflict of their own at a time.
const TELLING: usize = 4;

/// One finding in one build.
#[derive(Clone, Copy)]
struct Lesson<'a> {
    catalog: &'a Catalog<'a>,
    start: &'a Outcome,
    outcome: &'a Outcome,
    view: &'a View,
    finding: &'a Arc<Finding>,
}

/// `part` is the position of the analysed project in the repository.
pub fn conflicts(
    catalog: &Catalog,
    part: usize,
    analysis: &Analysis,
    diagnosis: &Diagnosis,
    cause: Cause,
) -> Vec<Conflict> {
    let (outcome, finding) = (&analysis.outcome, &Arc::new(diagnosis.finding.clone()));
    let lesson = Lesson { catalog, start: catalog.start[part], outcome, view: outcome.view(), finding };
    let plain = |terms| Conflict { cause, terms, finding: finding.clone(), error: None, target: 0 };
    let of_modules = |aspect| {
        finding.modules.iter().filter_map(|module| lesson.term(*module, aspect, Role::Provider)).collect()
    };
    let terms: Vec<Vec<Term>> = match &diagnosis.problem {
        Problem::Overlap(pairs) => pairs
            .iter()
            .flat_map(|pair| Lesson { view: &outcome.views[pair.view], ..lesson }.overlap(pair))
            .collect(),
        Problem::Missing { view, provider } => {
            provider
                .iter()
                .filter_map(|provider| Some(provider.module.at(provider.good?)))
                .for_each(|good| catalog.hint(good));
            Lesson { view: &outcome.views[*view], ..lesson }.missing(provider.map(|provider| provider.module))
        }
        Problem::Compile { view, platform, broken, providers, .. } => {
            providers
                .iter()
                .filter_map(|provider| Some(provider.module.at(provider.good?)))
                .for_each(|good| catalog.hint(good));
            let checkers = analysis.analyzer.checkers.of(&outcome.project).unwrap_or_default();
            let target = checkers.iter().position(|checker| checker.platform() == platform).unwrap_or(0);
            let lesson = Lesson { view, ..lesson };
            let errors =
                broken.iter().flat_map(|package| package.errors.iter().map(move |error| (package, error)));
            let conflict =
                |(package, TracedError { error, suspects: behind, .. }): (&BrokenPackage, &TracedError)| {
                    Conflict {
                        error: lesson.as_reported(package, error),
                        target,
                        ..plain(lesson.narrowed(
                            lesson.compile_error(package, error, behind, platform),
                            package,
                            target,
                        ))
                    }
                };
            return errors.map(conflict).collect();
        }
        Problem::BadVersions(modules, graph) => {
            modules.iter().map(|module| lesson.bad_version(*module, graph)).collect()
        }
        Problem::Unpublished { user, needed } => {
            vec![Vec::from_iter(lesson.term(*user, Aspect::Requires(needed[0].path), Role::Requirer))]
        }
        Problem::Skew(aligned) => {
            aligned.iter().for_each(|module| catalog.hint(*module));
            lesson.skew()
        }
        Problem::Banned(module) => {
            let is_banned = analysis.analyzer.policy.bans.iter().any(|ban| ban.covers(*module));
            let term = lesson.term(
                *module,
                if is_banned { Aspect::Banned } else { Aspect::Version },
                Role::Provider,
            );
            let chain = evidence::import_chain(lesson.view, &finding.packages);
            vec![
                term.into_iter()
                    .chain(lesson.imports(chain.iter().map(|link| link.package), Role::User))
                    .collect(),
            ]
        }
        Problem::Vulnerable { view, module, id, chain } => {
            let lesson = Lesson { view: &outcome.views[*view], ..lesson };
            let aspect = Aspect::Affected { id: *id, package: chain[chain.len() - 1] };
            let mut terms = Vec::from_iter(lesson.term(*module, aspect, Role::Provider));
            terms.extend(lesson.imports(chain.iter().copied(), Role::Bystander));
            vec![terms]
        }
        Problem::Startup(binaries) => {
            vec![
                binaries
                    .get(&cause.other)
                    .into_iter()
                    .flatten()
                    .flat_map(|party| lesson.at_startup(party))
                    .collect(),
            ]
        }
        Problem::Undecided(_) => vec![Vec::new()],
        Problem::NeedsGo(_) | Problem::Unsearched => vec![of_modules(Aspect::Version)],
    };
    let terms = if terms.is_empty() { vec![of_modules(Aspect::Version)] } else { terms };
    terms.into_iter().map(plain).collect()
}

impl Lesson<'_> {
    /// `None` for code that no version changes.
    fn term(&self, module: Module, aspect: Aspect, role: Role) -> Option<Term> {
        let is_same_build = |view: &&View| {
            view.scope().members == self.view.scope().members
                && view.scope().is_workspace == self.view.scope().is_workspace
        };
        let start = self.start.views.iter().find(is_same_build).unwrap_or(self.start.view());
        let start =
            start.graph().selection(module.path).map(|selected| start.scope().in_effect(selected).version);
        let is_forked = self.view.scope().release(module).is_none_or(|release| release.path != module.path);
        let aspect = if is_forked { Aspect::Version } else { aspect };
        let term = Term { module: self.view.scope().in_effect(module), start, aspect, role, may_go: false };
        (!module.is_main() && self.catalog.standing(module.path) != Standing::Replaced).then_some(term)
    }

    fn provider_of(&self, package: Name) -> Option<Module> {
        self.view.packages.get(package)?.module()
    }

    /// Each link of a chain of imports. The module of the last one has `role`.
    fn imports(&self, chain: impl Iterator<Item = Name>, role: Role) -> Vec<Term> {
        let chain: Vec<Name> = chain.collect();
        let links = chain.windows(2).rev().enumerate().filter_map(|(index, link)| {
            let aspect = Aspect::Imports { package: link[0], import: link[1] };
            self.term(self.provider_of(link[0])?, aspect, if index == 0 { role } else { Role::Bystander })
        });
        links.collect()
    }

    fn imports_of(&self, package: Name, role: Role) -> Vec<Term> {
        self.imports(evidence::import_chain(self.view, &[package]).iter().map(|link| link.package), role)
    }

    /// A module that go.mod does not list is in the graph only as long as its requirers want it.
    fn requirers(&self, module: Module, graph: &Graph) -> Vec<Term> {
        let is_listed = |path: Name| {
            self.start
                .project
                .state()
                .manifests
                .iter()
                .any(|manifest| manifest.required_version(path).is_some())
        };
        let requirer = graph
            .requirers(module)
            .filter(|requirer| !requirer.is_main())
            .min_by_key(|requirer| !graph.is_selected(*requirer));
        let chain =
            requirer.map(|requirer| graph.chain_to(requirer)).unwrap_or_default().into_iter().chain([module]);
        let chain: Vec<Module> = chain.collect();
        let links =
            chain.windows(2).rev().take_while(|link| !is_listed(link[1].path) || !graph.is_selected(link[1]));
        links
            .filter(|link| graph.is_selected(link[0]))
            .filter_map(|link| self.term(link[0], Aspect::Requires(link[1].path), Role::Requirer))
            .collect()
    }

    /// Whether the build takes a package from this module and from no other.
    fn is_needed(&self, module: Module) -> bool {
        let is_saved = self.outcome.project.saved().is_some();
        is_saved || self.view.packages.list.iter().any(|loaded| loaded.module() == Some(module))
    }

    fn overlap(&self, pair: &Pair) -> Vec<Vec<Term>> {
        let (parent, child, store) = (pair.parent, pair.child, self.catalog.store());
        // A child that has no tags was cut from its parent's repository, so its commit is the parent's too.
        let at_commit =
            child.version.commit().filter(|_| parent.version.is_pseudo()).and_then(|(_, hash)| {
                let same = Some(child.version).filter(|version| store.mod_file(parent.at(*version)).is_ok());
                same.or_else(|| store.revision(parent.path, hash).ok())
            });
        known_splits::boundaries(parent.path, child.path)
            .chain(at_commit)
            .for_each(|version: Version| self.catalog.hint(parent.at(version)));
        let is_shared = |loaded: &&Loaded| match &loaded.found {
            Found::Ambiguous(providers) => providers.contains(&parent) && providers.contains(&child),
            _ => false,
        };
        let mut packages: Vec<Name> =
            self.view.packages.list.iter().filter(is_shared).map(|loaded| loaded.path).collect();
        if packages.is_empty() {
            packages.extend(pair.shared.iter().filter(|path| self.view.packages.get(**path).is_some()));
        }
        let packages = if packages.is_empty() {
            vec![pair.shared.first().copied()]
        } else {
            packages.into_iter().map(Some).collect()
        };
        let terms = |package: Option<Name>| {
            let provider = |(module, role): (Module, Role)| {
                let term = self.term(module, Aspect::Holds { child: child.path, package }, role)?;
                Some(Term { may_go: !self.is_needed(module), ..term })
            };
            // A later child seldom loses its packages, and often requires a parent that has.
            let providers =
                [(parent, Role::Provider), (child, Role::Requirer)].into_iter().filter_map(provider);
            let keepers =
                [parent, child].into_iter().flat_map(|module| self.requirers(module, self.view.graph()));
            let requirers = evidence::requirers(self.outcome, self.view.graph(), parent.path)
                .into_iter()
                .filter(|requirer| requirer.direct);
            let requirers = requirers
                .filter_map(|requirer| self.term(requirer.by, Aspect::Any, Role::Bystander))
                .take(TELLING);
            providers
                .chain(keepers)
                .chain(package.into_iter().flat_map(|package| self.imports_of(package, Role::Bystander)))
                .chain(requirers)
                .collect()
        };
        packages.into_iter().take(TELLING).map(terms).collect()
    }

    /// One conflict for each module that is behind. One that was so at the start may stay so beside others.
    fn skew(&self) -> Vec<Vec<Term>> {
        let leader = self.term(self.finding.modules[0], Aspect::Minor, Role::Provider);
        let terms = |module: &Module| {
            let laggard = self.term(*module, Aspect::Minor, Role::User);
            let was_behind =
                leader.zip(laggard).is_some_and(|(leader, laggard)| is_behind(laggard.start, leader.start));
            let package = self
                .view
                .packages
                .list
                .iter()
                .find(|loaded| loaded.in_all && loaded.module() == Some(*module));
            let chain = package.into_iter().flat_map(|loaded| self.imports_of(loaded.path, Role::Bystander));
            (was_behind, leader.into_iter().chain(laggard).chain(chain).collect())
        };
        let (old, new): (Vec<_>, Vec<_>) =
            self.finding.modules[1..].iter().map(terms).partition(|(was_behind, _)| *was_behind);
        if new.is_empty() { old } else { new }.into_iter().map(|(_, terms)| terms).collect()
    }

    fn missing(&self, home: Option<Module>) -> Vec<Vec<Term>> {
        let (packages, mut conflicts, mut users) = (&self.view.packages, Vec::new(), Set::default());
        for &package in self.finding.packages.iter().take(TELLING) {
            let lacks = || {
                home.and_then(|home| self.term(home, Aspect::Provides(package), Role::Provider)).into_iter()
            };
            let target = Set::from_iter(packages.position(package));
            let importers: Vec<&Loaded> = packages.importers(&target).collect();
            conflicts.extend(importers.is_empty().then(|| lacks().collect()));
            for importer in
                importers.into_iter().filter(|importer| users.insert((package, importer.module())))
            {
                self.hint_required(importer.module(), home);
                let chain =
                    evidence::import_chain(self.view, &[importer.path]).into_iter().map(|link| link.package);
                let chain = chain.filter(|link| *link != importer.path).chain([importer.path, package]);
                conflicts.push(lacks().chain(self.imports(chain, Role::User)).collect());
            }
        }
        conflicts
    }

    /// The version that a user's go.mod names may be served without being listed.
    fn hint_required(&self, user: Option<Module>, provider: Option<Module>) -> Option<()> {
        let required = self
            .view
            .scope()
            .mod_file(user.filter(|user| !user.is_main())?)
            .ok()?
            .required_version(provider?.path)?;
        provider
            .filter(|_| !required.is_placeholder())
            .map(|provider| self.catalog.hint(provider.at(required)))
    }

    fn compile_error(
        &self,
        broken: &BrokenPackage,
        error: &TypeError,
        behind: &[Symbol],
        platform: &Platform,
    ) -> Vec<Term> {
        let package = broken.chain[broken.chain.len() - 1];
        let user = self.provider_of(package);
        let own = match (error.kind, error.involved.nearest()) {
            (ErrorKind::Import | ErrorKind::NoFiles, Some(symbol)) => {
                Aspect::Imports { package, import: symbol.package }
            }
            _ => Excerpt::behind(error, &broken.folder, platform)
                .map_or(Aspect::Version, |excerpt| Aspect::Source { package, excerpt }),
        };
        let declares = |symbol: &Symbol, role: Role| {
            let (provider, excerpt) = (
                self.provider_of(symbol.package)?,
                Excerpt::Declaration { name: symbol.name, member: symbol.member },
            );
            let aspect = if symbol.name.is_empty() {
                Aspect::Version
            } else {
                Aspect::Source { package: symbol.package, excerpt }
            };
            self.hint_required(user, Some(provider));
            self.term(provider, aspect, if Some(provider) == user { Role::User } else { role })
        };
        let involved = error.involved.iter().filter_map(|symbol| declares(symbol, Role::Provider));
        let behind = behind.iter().filter_map(|symbol| declares(symbol, Role::Bystander));
        let user = user.and_then(|user| self.term(user, own, Role::User));
        user.into_iter()
            .chain(involved)
            .chain(behind)
            .chain(
                broken.cycle.iter().filter_map(|module| self.term(*module, Aspect::Version, Role::Provider)),
            )
            .chain(self.imports(broken.chain.iter().copied(), Role::Bystander))
            .collect()
    }

    /// Terms that also hold at the start, where the error is absent, have missed its cause. That can then only
    /// be among the moved modules that the package reaches.
    fn narrowed(&self, mut terms: Vec<Term>, broken: &BrokenPackage, target: usize) -> Vec<Term> {
        let held_at_the_start = |term: &Term| {
            let look = |version| self.catalog.observe(term.module.at(version), term.aspect, target).ok();
            term.start
                .is_some_and(|start| start == term.module.version || look(start) == look(term.module.version))
        };
        if terms.iter().all(held_at_the_start) {
            let used =
                broken.used.iter().filter_map(|module| self.term(*module, Aspect::Version, Role::Bystander));
            terms.extend(used.filter(|term| term.start != Some(term.module.version)));
        }
        terms
    }

    fn as_reported(&self, broken: &BrokenPackage, error: &TypeError) -> Option<CompileError> {
        let is_it = |reported: &&CompileError| {
            Some(&reported.package) == broken.chain.last()
                && (reported.line, &reported.message) == (error.line, &error.text)
        };
        self.finding.compile_errors.iter().find(is_it).cloned()
    }

    fn at_startup(&self, Party { chain, deed }: &Party) -> Vec<Term> {
        let package = chain[chain.len() - 1];
        let aspect = match *deed {
            Deed::Claims(key) => Aspect::Claims { package, key },
            Deed::Imports(import) => Aspect::Imports { package, import },
            Deed::Other => Aspect::Version,
        };
        let own = self.provider_of(package).and_then(|module| self.term(module, aspect, Role::Provider));
        own.into_iter().chain(self.imports(chain.iter().copied(), Role::User)).collect()
    }

    fn bad_version(&self, module: Module, graph: &Graph) -> Vec<Term> {
        let own = self.term(module, Aspect::Version, Role::Provider).filter(|_| graph.is_selected(module));
        let own = own.map(|term| Term {
            may_go: !self.outcome.is_direct(module.path) || !self.is_needed(module),
            ..term
        });
        own.into_iter().chain(self.requirers(module, graph)).collect()
    }
}
