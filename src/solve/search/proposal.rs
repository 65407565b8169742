//! A candidate edit, and the commands that carry it out together with the user's own change.

use std::collections::{BTreeMap, BTreeSet};

use super::focus::{Focus, Place};
use crate::error::Result;
use crate::formats::modfile::{Replaced, Replacement, Source};
use crate::formats::{Module, Name, Set, Version};
use crate::resolve::releases::versions::Selector;
use crate::resolve::scenario::repository;
use crate::resolve::{Edit, Manifest, Outcome, Query, Request, Scenario, Step, Wish};
use crate::rules::Analysis;
use crate::rules::overlaps::provides;

/// How often the versions of a proposal are handed on to members that have come to need them.
const MAX_ROUNDS: usize = 5;

#[derive(Clone, Default)]
pub struct Proposal {
    /// Versions to ask for.
    pub versions: Vec<Module>,
    /// The members that get them, as far as any of those has the module.
    pub focus: Focus,
    /// Versions that take the place of those that the user named.
    pub holds: Vec<Module>,
    /// Each with the position of its project in the repository.
    pub edits: Vec<(usize, Step)>,
    pub given_up: Set<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// One `go get` for everything.
    Get,
    /// `go mod edit -require`, for where `go get` fails or would take the path for a package of another module.
    Edit,
}

/// Each go.mod and go.work, as the user's change leaves it.
pub fn manifests(base: &[Analysis]) -> impl Iterator<Item = (usize, Option<usize>, &Manifest)> {
    base.iter().enumerate().flat_map(|(part, analysis)| {
        let state = &analysis.outcome.edited;
        let members =
            state.manifests.iter().enumerate().map(move |(member, manifest)| (part, Some(member), manifest));
        members.chain(state.work.iter().map(move |work| (part, None, work)))
    })
}

/// The go.mod files that matter to a module: those that list it or fail over it, or else one that has it.
fn places_for(outcomes: &[&Outcome], path: Name) -> Vec<Place> {
    let (mut places, mut others) = (Vec::new(), Vec::new());
    for (part, outcome) in outcomes.iter().enumerate() {
        for member in
            (0..outcome.project.members.len()).filter(|member| !outcome.project.members[*member].is_skipped)
        {
            let view = outcome.view_of(member).filter(|view| view.graph().selected(path).is_some());
            match outcome.state.manifests[member].required_version(path).is_some()
                || view.is_some_and(|view| view.stops_tidy())
            {
                true => places.push((part, member)),
                false => others.extend(view.map(|_| (part, member))),
            }
        }
    }
    let active =
        outcomes.iter().enumerate().find_map(|(part, outcome)| Some((part, outcome.project.active?)));
    if places.is_empty() { vec![others.first().copied().or(active).unwrap_or_default()] } else { places }
}

fn outcomes(base: &[Analysis]) -> Vec<&Outcome> {
    base.iter().map(|part| &part.outcome).collect()
}

/// The version that a member has of a module by itself.
fn version_at(outcome: &Outcome, member: usize, path: Name) -> Option<Version> {
    outcome.state.manifests[member]
        .required_version(path)
        .or_else(|| outcome.view_of(member)?.graph().selected(path))
}

/// The dependencies that several members had at one version and now have at several, each with the highest.
fn parted(outcomes: &[&Outcome]) -> BTreeMap<(Place, Name), Version> {
    let mut groups: BTreeMap<Module, Vec<(Place, Version)>> = BTreeMap::new();
    for (part, outcome) in outcomes.iter().enumerate() {
        for (index, member) in
            outcome.project.members.iter().enumerate().filter(|(_, member)| !member.is_skipped)
        {
            let is_free = |old: &Module| {
                member.document.file.replacement_of(old.path).is_none()
                    && outcome.project.member(old.path).is_none()
            };
            for old in member.document.file.required().filter(is_free) {
                let now = outcome.state.manifests[index].required_version(old.path);
                groups.entry(old).or_default().extend(now.map(|now| ((part, index), now)));
            }
        }
    }
    let mut behind = BTreeMap::new();
    for (old, members) in groups {
        let Some(highest) =
            members.iter().map(|(_, now)| *now).max().filter(|highest| *highest > old.version)
        else {
            continue;
        };
        behind.extend(
            members
                .into_iter()
                .filter(|(_, now)| *now < highest)
                .map(|(place, _)| ((place, old.path), highest)),
        );
    }
    behind
}

impl Proposal {
    pub fn is_empty(&self) -> bool {
        self.versions.is_empty() && self.holds.is_empty() && self.edits.is_empty() && self.given_up.is_empty()
    }

    pub fn of_versions(versions: impl IntoIterator<Item = Module>) -> Self {
        Self { versions: versions.into_iter().collect(), ..Self::default() }
    }

    pub fn of_edits(edits: impl IntoIterator<Item = (usize, Option<usize>, Edit)>) -> Self {
        Self {
            edits: edits.into_iter().map(|(part, member, edit)| (part, Step { member, edit })).collect(),
            ..Self::default()
        }
    }

    /// The edit, in each go.mod that matters to `path`.
    pub fn edit(base: &[Analysis], path: Name, edit: &Edit) -> Self {
        Self::of_edits(
            places_for(&outcomes(base), path)
                .into_iter()
                .map(|(part, member)| (part, Some(member), edit.clone())),
        )
    }

    /// The line also goes wherever the path is replaced already, so that members do not come to disagree.
    pub fn replace(base: &[Analysis], replacement: Replacement) -> Self {
        let (path, edit) = (replacement.old.path, Edit::Replace(replacement));
        let replacing = manifests(base)
            .filter(|(.., manifest)| manifest.replaces.iter().any(|line| line.old.path == path));
        Self::edit(base, path, &edit)
            .and(&Self::of_edits(replacing.map(|(part, member, _)| (part, member, edit.clone()))))
    }

    pub fn pin(base: &[Analysis], module: Module) -> Self {
        Self::replace(
            base,
            Replacement { old: Replaced::all_versions(module.path), new: Source::Release(module) },
        )
    }

    /// Raises the `replace` lines of a path that name an earlier release of that module, and adds none.
    pub fn raise_replaces(base: &[Analysis], path: Name, release: Module, focus: &Focus) -> Self {
        let is_earlier = |line: &&Replacement| {
            line.old.path == path
                && line.new.release().is_some_and(|old| old.path == release.path && old < release)
        };
        let files = manifests(base).filter(|(part, ..)| focus.has_part(*part));
        Self::of_edits(files.flat_map(|(part, member, manifest)| {
            let lines = manifest.replaces.iter().filter(is_earlier);
            lines.map(move |line| {
                (part, member, Edit::Replace(Replacement { new: Source::Release(release), ..*line }))
            })
        }))
    }

    pub fn without_require(base: &[Analysis], path: Name, applies: &dyn Fn(Version) -> bool) -> Self {
        let listing =
            manifests(base).filter(|(.., manifest)| manifest.required_version(path).is_some_and(applies));
        Self::of_edits(listing.map(|(part, member, _)| (part, member, Edit::DropRequire(path))))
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

    /// The projects after the proposal. Where the whole repository is changed, members that agreed on a version still do.
    pub fn resolve(&self, base: &[Analysis], form: Form) -> Result<Vec<Outcome>> {
        let mut current: Vec<Outcome> = base.iter().map(|part| part.outcome.clone()).collect();
        let mut placed: BTreeMap<(Place, Name), Version> = BTreeMap::new();
        for round in 0..MAX_ROUNDS {
            let (now, known): (Vec<&Outcome>, _) = (current.iter().collect(), placed.clone());
            for module in &self.versions {
                let mut places = places_for(&now, module.path);
                if places.iter().any(|place| self.focus.has(*place)) {
                    places.retain(|place| self.focus.has(*place));
                }
                let at = |&(part, member): &Place| version_at(now[part], member, module.path);
                // A member that is ahead of the others stays there, unless all go down.
                let lowers = round == 0 && places.iter().all(|place| at(place) >= Some(module.version));
                let is_listed = |&(part, member): &Place| {
                    now[part].state.manifests[member].required_version(module.path).is_some()
                };
                let moves = |place: &&Place| {
                    (lowers || at(place) < Some(module.version)) && (round == 0 || is_listed(place))
                };
                placed
                    .extend(places.iter().filter(moves).map(|place| ((*place, module.path), module.version)));
            }
            placed.extend(
                Some(&now)
                    .filter(|_| round > 0 && base[0].analyzer.aligns_members)
                    .into_iter()
                    .flat_map(|now| parted(now)),
            );
            if round > 0 && placed == known {
                break;
            }
            let scenarios: Vec<Scenario> =
                (0..base.len()).map(|part| self.scenario(part, &base[part].outcome, &placed, form)).collect();
            current = repository::resolve(&now, &scenarios)?;
        }
        Ok(current)
    }

    /// Directives come first, since the user's `go get` may work only with them.
    pub(in crate::solve) fn scenario(
        &self,
        part: usize,
        base: &Outcome,
        placed: &BTreeMap<(Place, Name), Version>,
        form: Form,
    ) -> Scenario {
        let mut scenario = base.scenario.clone();
        let (mut gets, mut steps): (Vec<Step>, Vec<Step>) =
            scenario.steps.into_iter().partition(|step| matches!(step.edit, Edit::Get(_)));
        steps.extend(self.edits.iter().filter(|(other, _)| *other == part).map(|(_, step)| step.clone()));
        let paths: BTreeSet<&str> = self.versions.iter().map(|module| module.path.as_str()).collect();
        for step in &mut gets {
            let (Some(member), Edit::Get(request)) = (step.member, &mut step.edit) else { continue };
            let is_placed =
                |query: &Query| placed.contains_key(&((part, member), Name::from(&query.pattern)));
            request.queries.retain(|query| !paths.contains(query.pattern.as_str()) || !is_placed(query));
            request.queries.iter_mut().for_each(|query| self.hold(base, query));
        }
        for (&((_, member), path), &version) in placed.iter().filter(|(((other, _), _), _)| *other == part) {
            let (member, module) = (Some(member), Module::new(path, version));
            let request = gets
                .iter_mut()
                .filter(|step| step.member == member)
                .filter_map(request_of)
                .find(|get| !get.as_tools);
            match (form, request) {
                (Form::Edit, _) => steps.push(Step { member, edit: Edit::Require(module) }),
                (Form::Get, Some(request)) => {
                    // Without an argument `go get -u` means the current folder, which must not be lost.
                    if request.queries.is_empty() && request.update.is_some() {
                        request.queries.push(Query::bare("."));
                    }
                    request.queries.retain(|query| path != query.pattern.as_str());
                    request.queries.push(Query::exact(module));
                }
                (Form::Get, None) => {
                    gets.push(Step { member, edit: Edit::Get(Request::of(vec![Query::exact(module)])) })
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
