//! A project as it would be after a scenario, and what each go command would see on the way.

use std::sync::Arc;

use crate::error::Result;
use crate::formats::module::looks_standard;
use crate::formats::{GoVersion, Name, Set};
pub use crate::resolve::get::arguments::Named;
use crate::resolve::graph::roots::Roots;
use crate::resolve::project::vendor::{Vendor, builds_from_vendor};
use crate::resolve::{Fault, Found, Graph, Loaded, Packages, Project, Scenario, Scope, State, Trouble};

/// The go command whose view this is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// The load with which `go get` ends. It is a view only if it fails.
    Get,
    Build,
    /// A build in a workspace whose members tidy would change.
    BuildAfterTidy,
    /// The first, second or later `go mod tidy`.
    Tidy(usize),
    /// Tidy's check that Go 1.16 could load a `go 1.17` module.
    OldGo,
    /// The go.mod as it is written, where tidy would change it. The packages are those after tidy.
    Untidy,
    Saved,
}

#[derive(Clone)]
pub struct View {
    pub roots: Roots,
    pub packages: Arc<Packages>,
    pub stage: Stage,
    /// What tidy saw before it took a module of go.mod to its latest release, to find a package there.
    pub before_raise: Option<Arc<View>>,
}

impl View {
    pub fn new(roots: Roots, packages: Packages, stage: Stage) -> Self {
        Self { roots, packages: Arc::new(packages), stage, before_raise: None }
    }

    pub fn scope(&self) -> &Arc<Scope> {
        &self.roots.scope
    }

    pub fn graph(&self) -> &Arc<Graph> {
        self.roots.graph()
    }

    /// Tidy passes over a missing package that a later Go may have in its standard library.
    pub fn stops_tidy(&self) -> bool {
        self.packages.list.iter().any(|loaded| match loaded.found {
            Found::Missing(_) => !looks_standard(&loaded.path),
            _ => loaded.has_failed(),
        })
    }

    /// Whether the package is the user's to edit, and in the build.
    pub fn is_own_code(&self, loaded: &Loaded) -> bool {
        loaded.in_all && loaded.module().is_some_and(|module| self.scope().has_own_code(module))
    }

    /// Whether the module provides a package that the project needs, alone or not.
    pub fn uses(&self, path: Name) -> bool {
        self.stage != Stage::Get
            && self
                .packages
                .list
                .iter()
                .any(|loaded| loaded.in_all && loaded.providers().iter().any(|m| m.path == path))
    }
}

#[derive(Clone)]
pub struct Outcome {
    /// With the release of go that this outcome takes.
    pub project: Arc<Project>,
    pub(in crate::resolve) original: Arc<Project>,
    pub scenario: Scenario,
    /// After the edits, and before any tidy.
    pub edited: State,
    /// After the last tidy that passes.
    pub state: State,
    /// The first is the one that a build would have.
    pub views: Vec<View>,
    pub faults: Vec<(Arc<Scope>, Fault)>,
    pub named: Vec<Named>,
    pub graph_after_get: Option<Arc<Graph>>,
    /// Why `go get` itself would fail.
    pub refusal: Option<String>,
    /// Workspace members that cannot be tidied, because they need unpublished siblings.
    pub untidied: Vec<usize>,
    /// The members that the change makes go tidy, in that order.
    pub reached: Vec<usize>,
}

impl Outcome {
    pub(in crate::resolve) fn new(project: &Arc<Project>, scenario: &Scenario) -> Self {
        let state = State { siblings: scenario.siblings.clone(), ..project.state() };
        Self {
            project: project.clone(),
            original: project.clone(),
            scenario: scenario.clone(),
            edited: state.clone(),
            state,
            views: Vec::new(),
            faults: Vec::new(),
            named: Vec::new(),
            graph_after_get: None,
            refusal: None,
            untidied: Vec::new(),
            reached: Vec::new(),
        }
    }

    /// The newest Go that a go.mod on the way has asked for.
    pub(in crate::resolve) fn wanted_go(&self) -> Option<GoVersion> {
        if self.project.saved().is_some() {
            return None;
        }
        let demanded = self.faults.iter().filter_map(|(_, fault)| match fault.trouble {
            Trouble::TooNew(go) => Some(go),
            _ => None,
        });
        let own = self.state.work.as_ref().unwrap_or(&self.state.manifests[0]).wanted_go();
        demanded.max().max(own)
    }

    /// Another scenario for the same project, which starts from the Go that the project has now.
    pub fn instead(&self, scenario: &Scenario) -> Result<Self> {
        scenario.resolve(&self.original)
    }

    pub fn view(&self) -> &View {
        &self.views[0]
    }

    /// What a member's own `go mod tidy` sees.
    pub fn view_of(&self, member: usize) -> Option<&View> {
        self.views.iter().find(|view| !view.scope().is_workspace && view.scope().members == [member])
    }

    /// A member of the workspace as it builds with `GOWORK=off`.
    pub fn without_workspace(&self, member: usize) -> Option<Self> {
        self.project.work.as_ref()?;
        Some(Self { views: vec![self.view_of(member)?.clone()], ..self.clone() })
    }

    pub fn graph(&self) -> &Arc<Graph> {
        self.view().graph()
    }

    /// The graph of go.mod as it stands before tidy, which is what `go list -m all` prints.
    pub fn written_graph(&self) -> Arc<Graph> {
        let written = self.views.iter().rfind(|view| matches!(view.stage, Stage::Untidy | Stage::Build));
        written.unwrap_or(self.view()).graph().clone()
    }

    pub fn written_roots(&self) -> Roots {
        Roots::of(&Scope::whole(&self.project, &self.edited), &self.edited)
    }

    /// Whether tidy changes what the member's go.mod selects.
    pub fn is_untidy(&self, member: usize) -> bool {
        !self.state.manifests[member].selects_like(&self.edited.manifests[member])
    }

    /// Whether the change raises the `go` line so that go starts to build from vendor/.
    pub fn wakes_vendor(&self) -> bool {
        let go = self.state.work.as_ref().unwrap_or(&self.state.manifests[0]).go;
        self.project.idle_vendor.is_some() && builds_from_vendor(&self.project.store, go)
    }

    /// The vendor folder that has to follow a change. One that go did not write is left alone.
    pub fn vendor_to_update(&self) -> Option<&Vendor> {
        let idle = self.project.idle_vendor.as_ref();
        let idle = idle.filter(|idle| !idle.list.modules.is_empty() || self.wakes_vendor());
        self.project.vendor.as_ref().or(idle).filter(|vendor| !vendor.is_foreign)
    }

    /// The same change before the assumed imports are written, if there are any.
    pub fn without_assumptions(&self) -> Option<Self> {
        let scenario = Scenario { assumed: Vec::new(), ..self.scenario.clone() };
        (scenario != self.scenario).then(|| self.instead(&scenario).ok()).flatten()
    }

    /// Whether tidy raises a module of go.mod for a missing package.
    pub fn has_raise_by_tidy(&self) -> bool {
        self.views.iter().any(|view| view.before_raise.is_some())
    }

    /// The same change, as if tidy stopped at such a raise. `None` if there is none.
    pub fn before_tidy_raises(&self) -> Option<Self> {
        if !self.has_raise_by_tidy() {
            return None;
        }
        let views = self.views.iter().map(|view| view.before_raise.as_deref().unwrap_or(view).clone());
        Some(Self { views: views.collect(), state: self.edited.clone(), ..self.clone() })
    }

    /// Whether go get or tidy would fail.
    pub fn stops_go(&self) -> bool {
        let is_tidy = |view: &&View| !matches!(view.stage, Stage::Build | Stage::BuildAfterTidy);
        self.refusal.is_some()
            || !self.faults.is_empty()
            || self.views.iter().filter(is_tidy).any(View::stops_tidy)
    }

    pub fn is_direct(&self, path: Name) -> bool {
        self.state.manifests.iter().any(|manifest| manifest.is_direct(path))
            || self.views.iter().any(|view| view.roots.direct.contains(&path))
    }

    pub fn direct_paths(&self) -> Set<Name> {
        let listed =
            self.state.manifests.iter().flat_map(|manifest| &manifest.requires).filter(|line| !line.indirect);
        let imported = self.views.iter().flat_map(|view| view.roots.direct.iter().copied());
        listed.map(|line| line.module.path).chain(imported).collect()
    }

    pub fn is_named(&self, path: Name) -> bool {
        self.named.iter().any(|named| named.path == path)
    }
}
