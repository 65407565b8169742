//! What-if: a list of edits, followed by `go mod tidy` until nothing changes.
//!
//! Start at [`Scenario::resolve`]. `edit` has what goes in, `outcome` what comes out, and `commands` the go
//! commands that do the same. `repository` resolves the scenarios of several projects together.

pub mod assume;
pub mod commands;
pub mod edit;
pub mod outcome;
pub mod repairs;
pub mod repository;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::graph::Pruning;
use super::graph::roots::Roots;
use super::packages::{Tests, Walk, loader};
use super::project::Basis;
use super::{
    Edit, Found, Lookup, Outcome, Packages, Project, Scenario, Scope, Stage, State, Step, View, get, tidy,
};
use crate::error::Result;
use crate::formats::modfile::Requirement;
use crate::formats::{Module, Name};
use crate::io::Origin;

/// How often modules that reach each other through `replace` lines are tidied in turn.
pub const MAX_PASSES: usize = 3;

impl Scenario {
    /// Fails only where an argument of `go get` stands for nothing or contradicts another.
    pub fn resolve(&self, project: &Arc<Project>) -> Result<Outcome> {
        let (original, mut project) = (project.clone(), project.clone());
        if !self.sources.is_empty() {
            project = Arc::new(Project { sources: self.sources.clone(), ..Project::clone(&project) });
        }
        loop {
            let outcome = self.resolve_with_one_go(&project)?;
            // Where go may switch to a newer release, it starts again with that one.
            match outcome.wanted_go().and_then(|needed| project.with_newer_go(needed)) {
                Some(newer) => project = Arc::new(newer),
                None => return Ok(Outcome { original, ..outcome }),
            }
        }
    }

    fn resolve_with_one_go(&self, project: &Arc<Project>) -> Result<Outcome> {
        let mut outcome = Outcome::new(project, self);
        let mut refused = Vec::new();
        for Step { member, edit } in &self.steps {
            match (edit, *member) {
                (Edit::Get(request), Some(member)) if project.has_modules() => {
                    let scope = Scope::alone(project, &outcome.state, member);
                    let got = get::run(&scope, &mut outcome.state, request)?;
                    outcome.named.extend(got.named);
                    refused.extend(got.failing);
                    outcome.graph_after_get = Some(got.graph);
                    outcome.refusal = outcome.refusal.or(got.refusal);
                    outcome.faults.extend(scope.faults().into_iter().map(|fault| (scope.clone(), fault)));
                }
                (_, Some(member)) => edit.apply(&mut outcome.state.manifests[member]),
                (_, None) => outcome.state.work.iter_mut().for_each(|work| edit.apply(work)),
            }
        }
        outcome.edited = outcome.state.clone();
        match project.basis {
            Basis::ModuleCache => self.follow_tidy(project, &mut outcome),
            Basis::VendorFolder => {
                outcome.views.push(self.build_view(project, &vendored(project, &outcome.state)))
            }
            Basis::SavedOutput(_) => outcome.views.push(self.graph_view(project, &mut outcome.state)),
        }
        outcome.views.extend(refused);
        for view in &outcome.views {
            view.graph();
            outcome
                .faults
                .extend(view.scope().faults().into_iter().map(|fault| (view.scope().clone(), fault)));
        }
        Ok(outcome)
    }

    /// The packages from which loading starts.
    fn start(&self, scope: &Scope, state: &State) -> Vec<Name> {
        let members = scope.mains().zip(&scope.members).filter(|(member, _)| !member.is_skipped);
        let own = members.flat_map(|(member, index)| {
            member.packages(scope.store()).iter().chain(&state.manifests[*index].tools)
        });
        let assumed = self.assumed.iter().filter(|assumption| scope.members.contains(&assumption.member));
        let start = own.chain(assumed.flat_map(|assumption| &assumption.packages));
        start.copied().filter(|path| !self.given_up.contains(path) || scope.project.owns(path)).collect()
    }

    fn follow_tidy(&self, project: &Arc<Project>, outcome: &mut Outcome) {
        let mut order = project.dependency_order();
        order.retain(|member| !project.members[*member].is_skipped);
        let mut last: BTreeMap<usize, (Arc<Scope>, Option<Vec<View>>)> = BTreeMap::new();
        // Only members that reach each other in a circle need more than one pass.
        for &member in order.iter().cycle().take(order.len() * MAX_PASSES) {
            let scope = Scope::alone(project, &outcome.state, member);
            if last.get(&member).is_none_or(|(old, _)| old.edited != scope.edited) {
                last.insert(member, (scope.clone(), self.tidy_member(&scope, outcome)));
            }
        }
        for (member, (_, views)) in last {
            match views {
                Some(views) => outcome.views.extend(views),
                None => outcome.untidied.push(member),
            }
        }
        if let Some(work) = &mut outcome.state.work {
            let highest = outcome.state.manifests.iter().filter_map(|manifest| manifest.go).max();
            highest.filter(|go| Some(*go) > work.go).into_iter().for_each(|go| work.set_go(go));
            outcome.views.insert(0, self.build_view(project, &outcome.state));
            if self.steps.is_empty() && (0..project.members.len()).any(|member| outcome.is_untidy(member)) {
                outcome.views[0].stage = Stage::BuildAfterTidy;
                outcome.views.push(self.build_view(project, &outcome.edited));
            }
        } else if self.steps.is_empty() && outcome.view().roots.list != outcome.written_roots().list {
            let (roots, packages) = (outcome.written_roots().expanded(), outcome.view().packages.clone());
            outcome.views.push(View { roots, packages, stage: Stage::Untidy, before_raise: None });
        }
    }

    /// `None` if it cannot be tidied without its workspace. A change leaves alone a member that it does not reach.
    fn tidy_member(&self, scope: &Arc<Scope>, outcome: &mut Outcome) -> Option<Vec<View>> {
        let (project, member, mut tidied) = (&scope.project, scope.members[0], outcome.state.clone());
        let views =
            tidy::until_settled(scope, &mut tidied, &self.start(scope, &outcome.state), &self.given_up);
        if project.work.is_some() && needs_the_workspace(&views[0], &Scope::whole(project, &outcome.state)) {
            return None;
        }
        let is_edited = |module: Module| matches!(scope.origin(module), Origin::Folder(folder) if scope.edited.contains_key(&folder));
        let is_reached = self.steps.iter().any(|step| step.member == Some(member))
            || (!scope.edited.is_empty() && views[0].graph().build_list().into_iter().any(is_edited));
        if is_reached || self.steps.is_empty() {
            outcome.state = tidied;
        }
        if is_reached && !self.steps.is_empty() {
            outcome.reached.push(member);
        }
        Some(views)
    }

    /// What `go build` and `go test` see in this state, on any platform. Nothing is added to it.
    fn build_view(&self, project: &Arc<Project>, state: &State) -> View {
        let scope = Scope::whole(project, state);
        let roots = Roots::of(&scope, state);
        let start = self.start(&scope, state);
        let walk = Walk { start: &start, tests: Tests::Own, platform: None, given_up: &self.given_up };
        let mut packages = Packages::load(&roots, walk);
        if project.has_modules() && scope.is_workspace {
            loader::search_missing(&roots, &mut packages);
            loader::check_paths(&roots);
        }
        View::new(roots, packages, Stage::Build)
    }

    /// Saved output has no imports, so the roots are only brought into line with the graph.
    fn graph_view(&self, project: &Arc<Project>, state: &mut State) -> View {
        let scope = Scope::whole(project, state);
        let mut roots = Roots::of(&scope, state);
        if !self.steps.is_empty() && !scope.is_workspace {
            let pruning = roots.pruning;
            let settled = roots.with(Pruning::Pruned, roots.list.clone()).expanded();
            roots = settled.with(pruning, settled.list.clone());
            roots.write_to(&mut state.manifests[0]);
        }
        View::new(roots, Packages::default(), Stage::Saved)
    }
}

/// A member that works only inside its workspace cannot be tidied, and that is no fault of a dependency.
fn needs_the_workspace(view: &View, workspace: &Scope) -> bool {
    let (alone, project) = (view.scope(), &workspace.project);
    let is_supplied = |module: Module| {
        project.member(module.path).is_some() || alone.origin(module) != workspace.origin(module)
    };
    let is_replaced = |package: Name| {
        package.prefixes().any(|path| {
            workspace.replaced().any(|old| old.path == path) && alone.replaced().all(|old| old.path != path)
        })
    };
    alone.faults().iter().any(|fault| is_supplied(fault.module))
        || view.packages.list.iter().any(|loaded| match loaded.found {
            Found::Missing(search) => search == Lookup::NotTried || is_replaced(loaded.path),
            Found::Unknown(module, _) => is_supplied(module),
            _ => false,
        })
}

/// vendor/modules.txt knows which modules provide packages, and an unpruned go.mod does not list them all.
fn vendored(project: &Project, state: &State) -> State {
    let mut state = state.clone();
    let providers = project.vendor.iter().flat_map(|vendor| &vendor.list.modules);
    for module in providers.filter(|module| project.member(module.path).is_none()) {
        if state
            .manifests
            .iter()
            .all(|manifest| manifest.required_version(module.path) != Some(module.version))
        {
            state.manifests.iter_mut().for_each(|manifest| Edit::DropRequire(module.path).apply(manifest));
            state.manifests[0].requires.push(Requirement { module: *module, indirect: true });
        }
    }
    state
}
