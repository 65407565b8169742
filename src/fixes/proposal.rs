//! A candidate edit, and the commands that could carry it out together with the user's own change.

use crate::formats::{Module, Name, Set};
use crate::resolve::versions::Selector;
use crate::resolve::{Edit, Outcome, Query, Request, Scenario, Step, Wish};
use crate::rules::overlaps::provides;

#[derive(Clone, Default)]
pub struct Proposal {
    /// Versions to ask for.
    pub versions: Vec<Module>,
    /// Versions that take the place of those that the user named.
    pub holds: Vec<Module>,
    pub edits: Vec<Step>,
    pub given_up: Set<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// One `go get` for everything.
    Get,
    /// `go mod edit -require`, for where `go get` fails or would take the path for a package of another module.
    Edit,
}

/// The members whose go.mod has to change for this module: those that list it, or else one that has it.
fn members_for(base: &Outcome, path: Name) -> Vec<usize> {
    let listing = (0..base.project.members.len())
        .filter(|member| base.state.manifests[*member].required_version(path).is_some());
    let alone =
        base.views.iter().filter(|view| !view.scope().is_workspace && view.graph().selected(path).is_some());
    let failing = alone.clone().filter(|view| view.stops_tidy()).map(|view| view.scope().members[0]);
    let mut members: Vec<usize> = listing.chain(failing).collect();
    members.sort_unstable();
    members.dedup();
    if members.is_empty() {
        members.push(alone.map(|view| view.scope().members[0]).next().or(base.project.active).unwrap_or(0));
    }
    members
}

impl Proposal {
    pub fn version(module: Module) -> Self {
        Self { versions: vec![module], ..Self::default() }
    }

    pub fn holding(holds: Vec<Module>) -> Self {
        Self { holds, ..Self::default() }
    }

    /// The edit, in each go.mod that matters to `path`.
    pub fn edit(base: &Outcome, path: Name, edit: &Edit) -> Self {
        let step = |member| Step { member: Some(member), edit: edit.clone() };
        Self::steps(members_for(base, path).into_iter().map(step).collect())
    }

    pub fn steps(edits: Vec<Step>) -> Self {
        Self { edits, ..Self::default() }
    }

    pub fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.versions.retain(|module| other.versions.iter().all(|newer| newer.path != module.path));
        both.versions.extend(&other.versions);
        both.holds.extend(&other.holds);
        both.edits.extend(other.edits.iter().filter(|step| !self.edits.contains(step)).cloned());
        both.given_up.extend(&other.given_up);
        both
    }

    /// Directives come first, since the user's `go get` may work only with them.
    pub fn scenario(&self, base: &Outcome, form: Form) -> Scenario {
        let mut scenario = base.scenario.clone();
        let (mut gets, mut steps): (Vec<Step>, Vec<Step>) =
            scenario.steps.into_iter().partition(|step| matches!(step.edit, Edit::Get(_)));
        steps.extend(self.edits.iter().cloned());
        for request in gets.iter_mut().filter_map(request_of) {
            request
                .queries
                .retain(|query| self.versions.iter().all(|module| module.path != query.pattern.as_str()));
            request.queries.iter_mut().for_each(|query| self.hold(base, query));
        }
        for module in &self.versions {
            for member in members_for(base, module.path).into_iter().map(Some) {
                if form == Form::Edit {
                    steps.push(Step { member, edit: Edit::Require(*module) });
                    continue;
                }
                match gets
                    .iter_mut()
                    .filter(|step| step.member == member)
                    .filter_map(request_of)
                    .find(|get| !get.as_tools)
                {
                    Some(request) => {
                        // Without an argument `go get -u` means the current folder, which must not be lost.
                        if request.queries.is_empty() && request.update.is_some() {
                            request.queries.push(Query::bare("."));
                        }
                        request.queries.push(Query::exact(*module));
                    }
                    None => {
                        gets.push(Step { member, edit: Edit::Get(Request::of(vec![Query::exact(*module)])) })
                    }
                }
            }
        }
        gets.retain(|step| step.edit != Edit::Get(Request::default()));
        steps.sort_by_key(|step| step.member);
        scenario.steps = [steps, gets].concat();
        for assumption in &mut scenario.assumed {
            if let Some(&held) = self.holds.iter().find(|held| held.path == assumption.module.path) {
                assumption.module = held;
                assumption
                    .packages
                    .retain(|package| provides(base.view().scope(), held, *package) == Ok(true));
            }
        }
        scenario.given_up.extend(&self.given_up);
        scenario
    }

    fn hold(&self, base: &Outcome, query: &mut Query) {
        let meant =
            base.named.iter().find(|named| named.query.pattern == query.pattern).map(|named| named.path);
        let path = meant.unwrap_or(query.stem().into());
        if let Some(held) = self.holds.iter().find(|held| held.path == path) {
            query.wish = Wish::Version(Selector::Exact(held.version));
        }
    }
}

impl FromIterator<Self> for Proposal {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), |whole, part| whole.and(&part))
    }
}

fn request_of(step: &mut Step) -> Option<&mut Request> {
    match &mut step.edit {
        Edit::Get(request) => Some(request),
        _ => None,
    }
}
