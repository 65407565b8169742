//! `go get`. Mirrors modget/get.go.
//!
//! Start at [`run`], the main loop. `query` has the arguments as data, `arguments` works out what each
//! stands for, and `constrain` forces those versions on the graph.

pub(super) mod arguments;
mod bad_argument;
mod constrain;
mod go_lines;
pub mod query;

use std::sync::Arc;

use super::graph::roots::Roots;
use super::packages::lookup::{self, Candidates};
use super::packages::{Tests, Walk, loader};
use super::releases::versions::Selector;
use super::{Found, Graph, Packages, Request, Scope, Stage, State, View};
use crate::error::{Error, Result};
use crate::formats::{Module, Name, Set};
use arguments::{Arguments, Named};
use constrain::Impasse;
use go_lines::GoLines;

/// From this release on, `go get` leaves the packages of other workspace members alone.
const KNOWS_WORKSPACES: u32 = 25;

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
    let manifest = &mut state.manifests[scope.members[0]];
    let lines = GoLines::asked_in(&request.queries, scope, roots.go)?;
    let arguments = Arguments::new(scope, roots.graph().clone(), request, &manifest.tools)?;
    let mut get = Get { scope, request, roots, arguments };
    if let Some(go) = lines.go {
        (get.arguments.musts.go, get.roots.go) = (Some(go), go);
        get.roots = get.roots.matching_go_line();
    }
    let mut seen = Set::default();
    while get.step(seen.is_empty())? {
        if !seen.insert((get.roots.list.clone(), get.arguments.musts.versions.len())) {
            return Err(endless());
        }
    }
    get.arguments.check_wildcards(get.roots.graph())?;
    let (refusal, failing) = get.check_imports().unzip();
    let graph = get.roots.graph().clone();
    get.roots.write_to(manifest);
    lines.write_toolchain(manifest);
    if request.as_tools {
        get.arguments.edit_tools(&graph, &mut manifest.tools)?;
    }
    let unusable = scope.faults().first().map(|fault| format!("go cannot use {}", fault.module));
    Ok(Got { named: get.arguments.named, graph, refusal: unusable.or(refusal), failing })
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
    roots: Roots,
    arguments: Arguments<'a>,
}

impl Get<'_> {
    /// Tells whether the build list has changed, after which wildcards and imports may mean more.
    fn step(&mut self, is_first: bool) -> Result<bool> {
        self.arguments.expand(&self.roots)?;
        if self.apply_arguments(is_first)? || self.upgrade_imports()? {
            return Ok(true);
        }
        self.arguments.look_further()?;
        self.apply_arguments(false)
    }

    /// Arguments with one meaning go first, since they can rule out meanings of the others.
    fn apply_arguments(&mut self, is_first: bool) -> Result<bool> {
        if (self.arguments.settle(false)? || is_first || self.has_new_removal()) && self.constrain(&[])? {
            return Ok(true);
        }
        Ok(self.arguments.settle(true)? && self.constrain(&[])?)
    }

    fn has_new_removal(&self) -> bool {
        let mut removed = self.arguments.musts.versions.iter().filter(|(_, version)| version.is_none());
        removed.any(|(path, _)| self.roots.graph().selected(*path).is_some())
    }

    /// Tells whether the roots changed.
    fn constrain(&mut self, upgrades: &[Module]) -> Result<bool> {
        let roots =
            constrain::apply(&self.roots, upgrades, &self.arguments.musts).map_err(
                |impasse| match impasse {
                    Impasse::Contradiction(chain) => self.contradiction(&chain),
                    Impasse::Endless => endless(),
                },
            )?;
        let changed = roots.list != self.roots.list || roots.go != self.roots.go;
        self.roots = if changed { roots.expanded() } else { roots };
        Ok(changed)
    }

    fn contradiction(&self, chain: &[Module]) -> Error {
        let (musts, last) = (&self.arguments.musts, chain[chain.len() - 1]);
        let mut links: Vec<String> = chain.iter().map(|module| module.argument()).collect();
        let needed_go = self.scope.mod_file(last).ok().and_then(|file| file.go_version());
        let (path, asked) = match musts.go.zip(needed_go).filter(|(go, needed)| needed > go) {
            Some((go, needed)) => {
                links.push(format!("go@{needed}"));
                ("go", go.to_string())
            }
            None => {
                let asked = musts.versions.get(&last.path).copied().flatten();
                (last.path.as_str(), asked.map_or("none", |version| version.as_str()).to_owned())
            }
        };
        Error::advised(
            format!("the arguments contradict each other: {}, not @{asked}", links.join(" requires ")),
            format!("leave out {path}@{asked}, or name an older {}", chain[0].path),
        )
    }

    fn tests(&self) -> Tests {
        match (self.arguments.has_all(), self.request.with_tests) {
            (true, true) => Tests::OfAll,
            (true, false) => Tests::Own,
            (false, true) => Tests::OfStart,
            (false, false) => Tests::None,
        }
    }

    fn is_in_workspace(&self, package: Name) -> bool {
        let project = &self.scope.project;
        project.go.as_ref().is_some_and(|go| go.version.at_least(KNOWS_WORKSPACES)) && project.owns(&package)
    }

    /// Loads what the named packages import, and adds or raises modules for it. Tells whether to go on.
    fn upgrade_imports(&mut self) -> Result<bool> {
        let (graph, start) = (self.roots.graph().clone(), self.arguments.packages(self.roots.graph()));
        if start.is_empty() {
            return Ok(false);
        }
        let walk = Walk { start: &start, tests: self.tests(), platform: None, given_up: &Set::default() };
        let settled = loader::settle(self.roots.clone(), walk, false);
        let open = settled
            .packages
            .list
            .iter()
            .filter(|p| matches!(p.found, Found::Missing(_) | Found::Ambiguous(_)));
        let open: Vec<Name> =
            open.map(|loaded| loaded.path).filter(|path| !self.is_in_workspace(*path)).collect();
        let mut wanted = self.updates(&graph, settled.met)?;
        wanted.extend(lookup::providers_of(self.scope, &graph, &open, &Selector::Latest));
        self.roots = settled.roots;
        let upgrades: Vec<Module> =
            wanted.iter().filter_map(|found| self.arguments.provider_among(found)).collect();
        self.constrain(&upgrades)
    }

    /// With `-u`, where each package could come from, unless it is up to date.
    fn updates(&self, graph: &Graph, mut met: Vec<(Name, Module)>) -> Result<Vec<Candidates>> {
        let Some(selector) = &self.request.update else { return Ok(Vec::new()) };
        met.retain(|(_, module)| !self.arguments.musts.versions.contains_key(&module.path));
        met.sort();
        met.dedup();
        let updates = met.iter().zip(lookup::updates_of(self.scope, graph, &met, selector));
        let outdated = updates.filter(|((_, module), found)| !found.providers.contains(module));
        outdated
            .map(|((_, module), found)| match found.failure {
                Some(failure) if found.is_stopped => Err(bad_argument::at(module.path, failure)),
                _ => Ok(found),
            })
            .collect()
    }

    /// In the end go loads the named packages for this platform, and fails if it cannot.
    fn check_imports(&mut self) -> Option<(String, View)> {
        let start = Some(self.arguments.packages(self.roots.graph())).filter(|start| !start.is_empty())?;
        let platform = Some(&self.scope.project.go.as_ref()?.own_platform);
        let walk = Walk { start: &start, tests: self.tests(), platform, given_up: &Set::default() };
        let mut packages = Packages::load(&self.roots, walk);
        loader::check_paths(&self.roots);
        let why = packages.list.iter().find_map(|loaded| match loaded.found {
            Found::Ambiguous(_) => Some(format!("{} is ambiguous", loaded.path)),
            Found::Missing(_) if !self.is_in_workspace(loaded.path) => {
                Some(format!("no module provides {}", loaded.path))
            }
            _ => None,
        })?;
        loader::search_missing(&self.roots, &mut packages);
        Some((why, View::new(self.roots.clone(), packages, Stage::Get)))
    }
}
