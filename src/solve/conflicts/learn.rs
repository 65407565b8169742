//! Turns a finding into conflicts, each as general as its evidence allows.

use std::sync::Arc;

use super::compile::Breakage;
use super::{Aspect, Basis, Conflict, Role, Term};
use crate::findings::{Finding, Trigger};
use crate::formats::target::Target;
use crate::formats::{Module, Name, Set};
use crate::resolve::{Found, Graph, Loaded, Outcome, View};
use crate::rules::overlaps::Pair;
use crate::rules::test_failure::TestFailure;
use crate::rules::version_skew::is_behind;
use crate::rules::{Analysis, Cause, Deed, Party, Problem, Provider, evidence, known_splits};
use crate::solve::Trial;
use crate::solve::catalog::{Catalog, Standing};

/// How many packages of one finding get a conflict of their own at a time. If the finding stays for another
/// package, the next trial shows that.
const TELLING: usize = 4;

/// One finding of a trial, in one build.
#[derive(Clone, Copy)]
pub(super) struct Lesson<'a> {
    pub catalog: &'a Catalog<'a>,
    /// The project before any move.
    start: &'a Outcome,
    pub analysis: &'a Analysis,
    pub view: &'a View,
    pub finding: &'a Arc<Finding>,
    cause: Cause,
}

/// The conflicts of all the findings that are against a trial, or that it was to end.
pub fn conflicts(catalog: &Catalog, trial: &Trial) -> Vec<Arc<Conflict>> {
    let mut conflicts = Vec::new();
    for &failure in trial.failures.iter().chain(&trial.unmet) {
        let (analysis, diagnosis) = (&trial.parts[failure.part], trial.diagnosis(failure));
        tracing::debug!(finding = ?diagnosis.finding.message.to_string(), "conflict");
        let lesson = Lesson {
            catalog,
            start: catalog.start[failure.part],
            analysis,
            view: analysis.outcome.view(),
            finding: &Arc::new(diagnosis.finding.clone()),
            cause: failure.cause,
        };
        let mut learned = lesson.conflicts(&diagnosis.problem);
        if learned.is_empty() {
            let modules = lesson.finding.modules.iter();
            let terms = modules.filter_map(|module| lesson.term(*module, Aspect::Version, Role::Provider));
            learned.push(lesson.conflict(terms.collect()));
        }
        conflicts.extend(learned.into_iter().map(Arc::new));
    }
    conflicts
}

impl<'a> Lesson<'a> {
    fn conflicts(&self, problem: &'a Problem) -> Vec<Conflict> {
        let terms: Vec<Vec<Term>> = match problem {
            Problem::Compile { view, target, platform, broken, providers } => {
                self.hint_good_versions(providers);
                let lesson = Self { view, ..*self };
                let mut conflicts = Vec::new();
                for broken in broken {
                    let breakage = Breakage { lesson, target: *target, platform, broken, blamed: providers };
                    conflicts.extend(broken.errors.iter().map(|error| breakage.conflict(error)));
                }
                return conflicts;
            }
            Problem::Overlap(pairs) => {
                pairs.iter().flat_map(|pair| self.in_view(pair.view).overlap(pair)).collect()
            }
            Problem::Missing { view, provider } => {
                self.hint_good_versions(provider.as_slice());
                self.in_view(*view).missing(provider.map(|provider| provider.module))
            }
            Problem::BadVersions(modules, graph) => {
                modules.iter().map(|module| self.bad_version(*module, graph)).collect()
            }
            Problem::Unpublished { user, needed } => {
                vec![Vec::from_iter(self.term(*user, Aspect::Requires(needed[0].path), Role::Requirer))]
            }
            Problem::Skew(aligned) => self.skew(aligned),
            Problem::Banned(module) => vec![self.banned(*module)],
            Problem::Vulnerable { view, module, id, chain } => {
                vec![self.in_view(*view).vulnerable(*module, *id, chain)]
            }
            Problem::Startup(binaries) => {
                let parties = binaries.get(&self.cause.other).into_iter().flatten();
                vec![parties.flat_map(|party| self.at_startup(party)).collect()]
            }
            Problem::Tests(failure) => self.test_failure(failure),
            Problem::Undecided(_) => vec![Vec::new()],
            Problem::NeedsGo(_) | Problem::Unsearched => Vec::new(),
        };
        terms.into_iter().map(|terms| self.conflict(terms)).collect()
    }

    /// The menders are needed together, so the lack of each gives a conflict of its own.
    fn test_failure(&self, failure: &TestFailure) -> Vec<Vec<Term>> {
        let graph = self.outcome().graph();
        let mut culprits = Vec::new();
        for &trigger in &failure.triggers {
            let (path, aspect) = match trigger {
                Trigger::From(first) => (first.path, Aspect::AtLeast(first.version)),
                Trigger::UpTo(last) => (last.path, Aspect::AtMost(last.version)),
                Trigger::Replace(path, _) => (path, Aspect::Version),
                Trigger::GoLine(_) => continue,
            };
            culprits.extend(graph.selection(path).and_then(|now| self.term(now, aspect, Role::Provider)));
        }
        let mut conflicts = Vec::new();
        for mender in &failure.menders {
            if let Some(now) = graph.selection(mender.path)
                && let Some(term) = self.term(now, Aspect::AtLeast(mender.version), Role::Bystander)
                && term.module.version < mender.version
            {
                conflicts.push([&culprits[..], &[term]].concat());
            }
        }
        if conflicts.is_empty() {
            conflicts.push(culprits);
        }
        conflicts
    }

    pub fn conflict(&self, terms: Vec<Term>) -> Conflict {
        let mut movable = Vec::from_iter(terms.iter().map(|term| term.module.path));
        movable.retain(|path| self.catalog.is_movable(*path));
        let user = terms.iter().find(|term| term.role == Role::User);
        Conflict {
            cause: self.cause,
            movable,
            parent_of_user: user.and_then(|user| self.catalog.parent_of(user.module.path)),
            terms,
            basis: Basis::Proved,
            finding: self.finding.clone(),
            error: None,
            target: Target::default(),
        }
    }

    fn outcome(&self) -> &'a Outcome {
        &self.analysis.outcome
    }

    fn in_view(&self, view: usize) -> Self {
        Self { view: &self.outcome().views[view], ..*self }
    }

    /// `None` for code that no version changes.
    pub fn term(&self, module: Module, aspect: Aspect, role: Role) -> Option<Term> {
        if module.is_main() || self.catalog.standing(module.path) == Standing::Replaced {
            return None;
        }
        let scope = self.view.scope();
        let start = self.view_at_the_start();
        let is_forked = scope.release(module).is_none_or(|release| release.path != module.path);
        Some(Term {
            module: scope.in_effect(module),
            start: start
                .graph()
                .selection(module.path)
                .map(|selected| start.scope().in_effect(selected).version),
            aspect: if is_forked { Aspect::Version } else { aspect },
            role,
            may_go: false,
        })
    }

    fn view_at_the_start(&self) -> &View {
        let scope = self.view.scope();
        let is_same_build = |view: &&View| {
            view.scope().members == scope.members && view.scope().is_workspace == scope.is_workspace
        };
        self.start.views.iter().find(is_same_build).unwrap_or(self.start.view())
    }

    pub fn provider_of(&self, package: Name) -> Option<Module> {
        self.view.packages.get(package)?.module()
    }

    /// A term for each link of a chain of imports, the last one first. The module of that one has `role`.
    pub fn imports(&self, chain: &[Name], mut role: Role) -> Vec<Term> {
        let mut terms = Vec::new();
        for link in chain.windows(2).rev() {
            if let Some(importer) = self.provider_of(link[0]) {
                terms.extend(self.term(
                    importer,
                    Aspect::Imports { package: link[0], import: link[1] },
                    role,
                ));
            }
            role = Role::Bystander;
        }
        terms
    }

    fn chain_to(&self, packages: &[Name]) -> Vec<Name> {
        evidence::import_chain(self.view, packages).iter().map(|link| link.package).collect()
    }

    /// A module that go.mod does not list is in the graph only as long as its requirers want it.
    fn requirers(&self, module: Module, graph: &Graph) -> Vec<Term> {
        let dependencies = graph.requirers(module).filter(|requirer| !requirer.is_main());
        let Some(requirer) = dependencies.min_by_key(|requirer| !graph.is_selected(*requirer)) else {
            return Vec::new();
        };
        let chain = [graph.chain_to(requirer), vec![module]].concat();
        let manifests = self.start.project.state().manifests;
        let mut terms = Vec::new();
        for link in chain.windows(2).rev() {
            let (requirer, required) = (link[0], link[1]);
            let is_listed =
                manifests.iter().any(|manifest| manifest.required_version(required.path).is_some());
            if is_listed && graph.is_selected(required) {
                break;
            }
            if graph.is_selected(requirer) {
                terms.extend(self.term(requirer, Aspect::Requires(required.path), Role::Requirer));
            }
        }
        terms
    }

    /// Whether the build takes a package from this module and from no other.
    fn is_needed(&self, module: Module) -> bool {
        let is_saved = self.outcome().project.saved().is_some();
        is_saved || self.view.packages.list.iter().any(|loaded| loaded.module() == Some(module))
    }

    fn overlap(&self, pair: &Pair) -> Vec<Vec<Term>> {
        self.hint_splits(pair);
        let shared = self.shared_packages(pair);
        if shared.is_empty() {
            return vec![self.overlap_in(pair, pair.shared.first().copied())];
        }
        shared.into_iter().take(TELLING).map(|package| self.overlap_in(pair, Some(package))).collect()
    }

    /// The versions at which the parent may have given the child's folder up.
    fn hint_splits(&self, &Pair { parent, child, .. }: &Pair) {
        for version in known_splits::boundaries(parent.path, child.path) {
            self.catalog.hint(parent.at(version));
        }
        // A child that has no tags was cut from its parent's repository, so its commit is the parent's too.
        let Some((_, hash)) = child.version.commit() else { return };
        let store = self.catalog.store();
        if !parent.version.is_pseudo() {
            return;
        }
        if store.mod_file(parent.at(child.version)).is_ok() {
            self.catalog.hint(parent.at(child.version));
        } else if let Ok(version) = store.revision(parent.path, hash) {
            self.catalog.hint(parent.at(version));
        }
    }

    /// The imports that are ambiguous between the two, or else those that both provide.
    fn shared_packages(&self, pair: &Pair) -> Vec<Name> {
        let mut packages = Vec::new();
        for loaded in &self.view.packages.list {
            if let Found::Ambiguous(providers) = &loaded.found
                && providers.contains(&pair.parent)
                && providers.contains(&pair.child)
            {
                packages.push(loaded.path);
            }
        }
        if packages.is_empty() {
            packages.extend(pair.shared.iter().filter(|path| self.view.packages.get(**path).is_some()));
        }
        packages
    }

    fn overlap_in(&self, &Pair { parent, child, .. }: &Pair, package: Option<Name>) -> Vec<Term> {
        let graph = self.view.graph();
        let mut terms = Vec::new();
        // A later child seldom loses its packages, and often requires a parent that has.
        for (module, role) in [(parent, Role::Provider), (child, Role::Requirer)] {
            if let Some(term) = self.term(module, Aspect::Contains { child: child.path, package }, role) {
                terms.push(Term { may_go: !self.is_needed(module), ..term });
            }
        }
        terms.extend(self.requirers(parent, graph));
        terms.extend(self.requirers(child, graph));
        if let Some(package) = package {
            terms.extend(self.imports(&self.chain_to(&[package]), Role::Bystander));
        }
        // A later release of any dependency that requires the parent may bring a later parent along.
        let direct =
            evidence::requirers(self.outcome(), graph, parent.path).into_iter().filter(|by| by.direct);
        let direct = direct.filter_map(|requirer| self.term(requirer.by, Aspect::Any, Role::Bystander));
        for (position, term) in direct.enumerate() {
            terms.push(if position < TELLING { term } else { Term { role: Role::Remote, ..term } });
        }
        terms
    }

    /// One conflict for each module that is behind. One that was so at the start may stay so beside others.
    fn skew(&self, aligned: &[Module]) -> Vec<Vec<Term>> {
        for module in aligned {
            self.catalog.hint(*module);
        }
        let [leader, laggards @ ..] = &self.finding.modules[..] else { return Vec::new() };
        let leader = self.term(*leader, Aspect::Minor, Role::Provider);
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for &module in laggards {
            let laggard = self.term(module, Aspect::Minor, Role::User);
            let mut terms: Vec<Term> = leader.into_iter().chain(laggard).collect();
            let mut needed = self.view.packages.list.iter().filter(|loaded| loaded.in_all);
            if let Some(loaded) = needed.find(|loaded| loaded.module() == Some(module)) {
                terms.extend(self.imports(&self.chain_to(&[loaded.path]), Role::Bystander));
            }
            match (leader, laggard) {
                (Some(leader), Some(laggard)) if is_behind(laggard.start, leader.start) => old.push(terms),
                _ => new.push(terms),
            }
        }
        if new.is_empty() { old } else { new }
    }

    /// One conflict for each package that `home` lacks, and each module that imports it.
    fn missing(&self, home: Option<Module>) -> Vec<Vec<Term>> {
        let packages = &self.view.packages;
        let mut conflicts = Vec::new();
        for &package in self.finding.packages.iter().take(TELLING) {
            let lacks = Vec::from_iter(
                home.and_then(|home| self.term(home, Aspect::Provides(package), Role::Provider)),
            );
            let position = Set::from_iter(packages.position(package));
            let mut users = Set::default();
            let importers: Vec<&Loaded> =
                packages.importers(&position).filter(|by| users.insert(by.module())).collect();
            if importers.is_empty() {
                conflicts.push(lacks.clone());
            }
            for importer in importers {
                if let Some(home) = home {
                    self.hint_required(importer.module(), home);
                }
                let mut chain = self.chain_to(&[importer.path]);
                chain.retain(|link| *link != importer.path);
                chain.extend([importer.path, package]);
                conflicts.push([lacks.clone(), self.imports(&chain, Role::User)].concat());
            }
        }
        conflicts
    }

    fn hint_good_versions(&self, providers: &[Provider]) {
        for Provider { module, good } in providers {
            if let Some(good) = good {
                self.catalog.hint(module.at(*good));
            }
        }
    }

    /// The version that a user's go.mod names may be served without being listed.
    pub fn hint_required(&self, user: Option<Module>, provider: Module) {
        if let Some(user) = user
            && !user.is_main()
            && let Ok(file) = self.view.scope().mod_file(user)
            && let Some(required) = file.required_version(provider.path)
            && !required.is_placeholder()
        {
            self.catalog.hint(provider.at(required));
        }
    }

    fn banned(&self, module: Module) -> Vec<Term> {
        let is_banned = self.analysis.analyzer.policy.bans.iter().any(|ban| ban.covers(module));
        let aspect = if is_banned { Aspect::Banned } else { Aspect::Version };
        let mut terms = Vec::from_iter(self.term(module, aspect, Role::Provider));
        terms.extend(self.imports(&self.chain_to(&self.finding.packages), Role::User));
        terms
    }

    fn vulnerable(&self, module: Module, id: Name, chain: &[Name]) -> Vec<Term> {
        let aspect = Aspect::Affected { id, package: chain[chain.len() - 1] };
        let mut terms = Vec::from_iter(self.term(module, aspect, Role::Provider));
        terms.extend(self.imports(chain, Role::Bystander));
        terms
    }

    fn at_startup(&self, Party { chain, deed }: &Party) -> Vec<Term> {
        let package = chain[chain.len() - 1];
        let aspect = match *deed {
            Deed::Claims(key) => Aspect::Claims { package, key },
            Deed::Imports(import) => Aspect::Imports { package, import },
            Deed::Other => Aspect::Version,
        };
        let own = self.provider_of(package).and_then(|module| self.term(module, aspect, Role::Provider));
        own.into_iter().chain(self.imports(chain, Role::User)).collect()
    }

    fn bad_version(&self, module: Module, graph: &Graph) -> Vec<Term> {
        let mut terms = Vec::new();
        if graph.is_selected(module)
            && let Some(term) = self.term(module, Aspect::Version, Role::Provider)
        {
            let may_go = !self.outcome().is_direct(module.path) || !self.is_needed(module);
            terms.push(Term { may_go, ..term });
        }
        terms.extend(self.requirers(module, graph));
        terms
    }
}
