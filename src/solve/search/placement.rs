//! Turns a proposal into one scenario for each project: which go.mod gets which version, and by which command.

use std::collections::BTreeMap;

use super::agreement::left_behind;
use super::focus::{PartId, Place};
use super::pins::{PinPlan, PinSteps};
use super::proposal::Proposal;
use crate::error::Result;
use crate::formats::{Module, Name, Version};
use crate::resolve::releases::versions::Selector;
use crate::resolve::scenario::repository;
use crate::resolve::{Edit, Outcome, Query, Request, Scenario, Step, Wish};
use crate::rules::Analysis;
use crate::rules::overlaps::provides;

/// How often the versions of a proposal are handed on to members that have come to need them.
const MAX_ROUNDS: usize = 10;

/// The version that each go.mod is to get of each module.
pub(super) type Placed = BTreeMap<(Place, Name), Version>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// One `go get` for everything.
    Get,
    /// `go mod edit -require`, for where `go get` fails or would take the path for a package of another module.
    Edit,
}

impl Proposal {
    /// The projects after the proposal. Where the whole repository is changed, members that agreed on a version still do.
    pub fn resolve(&self, base: &[Analysis], form: Form) -> Result<Vec<Outcome>> {
        let start: Vec<&Outcome> = base.iter().map(|part| &part.outcome).collect();
        let mut placed = self.place_first(&start);
        let mut pins = PinPlan::before(self, base);
        let mut current = repository::resolve(&start, &self.scenarios(base, &placed, &pins, form)?)?;
        for _ in 1..MAX_ROUNDS {
            let now: Vec<&Outcome> = current.iter().collect();
            let known = placed.clone();
            placed.extend(self.place_again(&now));
            if base[0].analyzer.aligns_members {
                placed.extend(left_behind(&now));
            }
            let corrected = pins.after(self, base, &now);
            for (place, parent) in corrected.parents_behind(&now) {
                placed.insert((place, parent.path), parent.version);
            }
            if placed == known && corrected == pins {
                break;
            }
            pins = corrected;
            current = repository::resolve(&now, &self.scenarios(base, &placed, &pins, form)?)?;
        }
        Ok(current)
    }

    fn places_in_focus(&self, outcomes: &[&Outcome], path: Name) -> Vec<Place> {
        let mut places = places_for(outcomes, path);
        if places.iter().any(|place| self.focus.has(*place)) {
            places.retain(|place| self.focus.has(*place));
        }
        places
    }

    /// A member that is ahead of the others stays there, unless all go down.
    fn place_first(&self, outcomes: &[&Outcome]) -> Placed {
        let mut placed = Placed::new();
        for &Module { path, version } in &self.versions {
            let mut places = self.places_in_focus(outcomes, path);
            let is_behind = |place: &Place| version_at(outcomes, *place, path) < Some(version);
            if places.iter().any(is_behind) {
                places.retain(is_behind);
            }
            placed.extend(places.into_iter().map(|place| ((place, path), version)));
        }
        placed
    }

    /// The members that have come to list a module of the proposal, at a lower version.
    fn place_again(&self, outcomes: &[&Outcome]) -> Placed {
        let mut placed = Placed::new();
        for &Module { path, version } in &self.versions {
            for place in self.places_in_focus(outcomes, path) {
                if required_at(outcomes, place, path).is_some_and(|required| required < version) {
                    placed.insert((place, path), version);
                }
            }
        }
        placed
    }

    fn scenarios(
        &self,
        base: &[Analysis],
        placed: &Placed,
        pins: &PinPlan,
        form: Form,
    ) -> Result<Vec<Scenario>> {
        let mut scenarios = Vec::new();
        for (part, analysis) in PartId::each(base) {
            let mut scenario = self.scenario(part, &analysis.outcome, placed, form);
            set_pins(&mut scenario.steps, pins.steps(base, part)?);
            scenarios.push(scenario);
        }
        Ok(scenarios)
    }

    /// The scenario for a project by itself, of a proposal without versions.
    pub(in crate::solve) fn scenario_of_edits(&self, base: &Outcome) -> Scenario {
        self.scenario(PartId::default(), base, &Placed::new(), Form::Get)
    }

    /// Directives come first, since the user's `go get` may work only with them.
    fn scenario(&self, part: PartId, base: &Outcome, placed: &Placed, form: Form) -> Scenario {
        let mut scenario = Scenario { sources: base.scenario.unrepaired_sources(), ..base.scenario.clone() };
        let (mut gets, mut steps): (Vec<Step>, Vec<Step>) =
            scenario.steps.into_iter().partition(|step| comes_late(&step.edit));
        for edit in self.edits.iter().filter(|edit| edit.part == part) {
            steps.retain(|earlier| !is_superseded(earlier, &edit.step, base));
            steps.push(edit.step.clone());
        }
        for step in &mut gets {
            if let (Some(member), Edit::Get(request)) = (step.member, &mut step.edit) {
                self.override_queries(request, Place { part, member }, base, placed);
            }
        }
        for (&(place, path), &version) in placed.iter().filter(|((place, _), _)| place.part == part) {
            let module = Module::new(path, version);
            match form {
                Form::Get => add_to_get(&mut gets, place.member, module),
                Form::Edit => steps.push(Step { member: Some(place.member), edit: Edit::Require(module) }),
            }
        }
        gets.retain(|step| step.edit != Edit::Get(Request::default()));
        steps.sort_by_key(|step| step.member);
        scenario.steps = [steps, gets].concat();
        for assumption in &mut scenario.assumed {
            if let Some(other) = self.instead_of(assumption.module.path) {
                assumption.module = other;
                assumption
                    .packages
                    .retain(|package| provides(base.view().scope(), other, *package) == Ok(true));
            }
        }
        scenario.given_up.extend(&self.given_up);
        scenario
    }

    /// Takes out of the user's `go get` what the proposal asks for itself, and puts its versions in for the rest.
    fn override_queries(&self, request: &mut Request, place: Place, base: &Outcome, placed: &Placed) {
        request.queries.retain(|query| {
            let path = Name::from(&query.pattern);
            self.versions.iter().all(|module| module.path != path) || !placed.contains_key(&(place, path))
        });
        for query in &mut request.queries {
            let named = base.named.iter().find(|named| named.query.pattern == query.pattern);
            let path = named.map_or_else(|| query.stem().into(), |named| named.path);
            if let Some(other) = self.instead_of(path) {
                query.wish = Wish::Version(Selector::Exact(other.version));
            }
        }
    }

    fn instead_of(&self, path: Name) -> Option<Module> {
        self.instead.iter().copied().find(|module| module.path == path)
    }
}

/// `go get` follows the directives, and is followed by the pins that only the state before it needs.
fn comes_late(edit: &Edit) -> bool {
    match edit {
        Edit::MovePins { edits, .. } => edits.iter().any(|edit| matches!(edit, Edit::DropReplace(_))),
        other => matches!(other, Edit::Get(_)),
    }
}

/// Whether a later step raises a pin, or the `require` under it, that an earlier one has raised already.
fn is_superseded(earlier: &Step, later: &Step, base: &Outcome) -> bool {
    if earlier.member != later.member {
        return false;
    }
    match (&earlier.edit, &later.edit) {
        (Edit::Replace(first), Edit::Replace(second)) => first.old == second.old,
        (Edit::Require(first), Edit::Require(second)) => {
            first.path == second.path && base.view().scope().replacement(*first).is_some()
        }
        _ => false,
    }
}

/// Puts these steps in the place of those with which pins have followed so far.
fn set_pins(steps: &mut Vec<Step>, PinSteps { first, last }: PinSteps) {
    steps.retain(|step| !matches!(step.edit, Edit::MovePins { .. }));
    steps.splice(0..0, first);
    steps.extend(last);
}

/// Adds a module to the member's `go get`, or gives it one.
fn add_to_get(gets: &mut Vec<Step>, member: usize, module: Module) {
    for step in gets.iter_mut().filter(|step| step.member == Some(member)) {
        if let Edit::Get(request) = &mut step.edit
            && !request.as_tools
        {
            // Without an argument `go get -u` means the current folder, which must not be lost.
            if request.queries.is_empty() && request.update.is_some() {
                request.queries.push(Query::bare("."));
            }
            request.queries.retain(|query| module.path != query.pattern.as_str());
            request.queries.push(Query::exact(module));
            return;
        }
    }
    gets.push(Step { member: Some(member), edit: Edit::Get(Request::of(vec![Query::exact(module)])) });
}

/// The go.mod files that matter to a module: those that list it or fail over it, or else one that has it.
pub(super) fn places_for(outcomes: &[&Outcome], path: Name) -> Vec<Place> {
    let mut places = Vec::new();
    let mut first_other = None;
    for (part, outcome) in PartId::each(outcomes) {
        for place in Place::analysed_in(part, outcome) {
            let view = outcome.view_of(place.member).filter(|view| view.graph().selected(path).is_some());
            if required_at(outcomes, place, path).is_some() || view.is_some_and(|view| view.stops_tidy()) {
                places.push(place);
            } else if view.is_some() {
                first_other.get_or_insert(place);
            }
        }
    }
    if places.is_empty() {
        places.push(first_other.or_else(|| active_place(outcomes)).unwrap_or_default());
    }
    places
}

fn active_place(outcomes: &[&Outcome]) -> Option<Place> {
    PartId::each(outcomes).find_map(|(part, outcome)| Some(Place { part, member: outcome.project.active? }))
}

fn required_at(outcomes: &[&Outcome], place: Place, path: Name) -> Option<Version> {
    outcomes[place.part].state.manifests[place.member].required_version(path)
}

/// The version that a member has of a module by itself.
fn version_at(outcomes: &[&Outcome], place: Place, path: Name) -> Option<Version> {
    required_at(outcomes, place, path)
        .or_else(|| outcomes[place.part].view_of(place.member)?.graph().selected(path))
}
