//! The members of a repository for which a search chooses versions.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

use crate::formats::modfile::Source;
use crate::formats::{Module, Name};
use crate::resolve::{Outcome, View};

/// The position of a project in its repository.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PartId(pub usize);

/// A go.mod of the repository.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub part: PartId,
    /// The position among the members of that project.
    pub member: usize,
}

/// A search has one version for each module, so members that differ in one are searched for apart.
/// The others are still judged, and still follow where they agreed on a version.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Focus {
    #[default]
    All,
    Members(BTreeSet<Place>),
}

/// The members that have the same version of a module, and the same `replace` of it.
pub struct Cohort {
    pub selected: Module,
    pub replacement: Option<Source>,
    pub focus: Focus,
}

impl Cohort {
    /// The release whose code they have, unless that is in a folder.
    pub fn release(&self) -> Option<Module> {
        self.replacement.map_or(Some(self.selected), Source::release)
    }
}

impl PartId {
    /// Numbers a list that has one item for each project.
    pub fn each<T>(parts: impl IntoIterator<Item = T>) -> impl Iterator<Item = (Self, T)> {
        parts.into_iter().enumerate().map(|(index, part)| (Self(index), part))
    }
}

impl<T> Index<PartId> for [T] {
    type Output = T;

    fn index(&self, part: PartId) -> &T {
        &self[part.0]
    }
}

impl<T> Index<PartId> for Vec<T> {
    type Output = T;

    fn index(&self, part: PartId) -> &T {
        &self[part.0]
    }
}

impl<T> IndexMut<PartId> for Vec<T> {
    fn index_mut(&mut self, part: PartId) -> &mut T {
        &mut self[part.0]
    }
}

impl Place {
    /// Every go.mod of a project.
    pub fn all_in(part: PartId, outcome: &Outcome) -> impl Iterator<Item = Self> + use<> {
        (0..outcome.project.members.len()).map(move |member| Self { part, member })
    }

    /// Those that the configuration does not skip.
    pub fn analysed_in(part: PartId, outcome: &Outcome) -> impl Iterator<Item = Self> {
        Self::all_in(part, outcome).filter(|place| !outcome.project.members[place.member].is_skipped)
    }
}

impl Focus {
    pub fn has(&self, place: Place) -> bool {
        match self {
            Self::All => true,
            Self::Members(places) => places.contains(&place),
        }
    }

    pub fn has_part(&self, part: PartId) -> bool {
        match self {
            Self::All => true,
            Self::Members(places) => places.iter().any(|place| place.part == part),
        }
    }

    /// Some members are judged as they build by themselves, since their workspace has one version for all.
    pub fn covers(&self, part: PartId, view: &View) -> bool {
        let scope = view.scope();
        *self == Self::All || (!scope.is_workspace && self.has(Place { part, member: scope.members[0] }))
    }
}

/// Groups the members that list the module.
pub fn cohorts(projects: &[(PartId, &Outcome)], path: Name) -> Vec<Cohort> {
    let mut groups: BTreeMap<(Module, Option<Source>), BTreeSet<Place>> = BTreeMap::new();
    for &(part, outcome) in projects {
        for place in Place::analysed_in(part, outcome) {
            if outcome.state.manifests[place.member].required_version(path).is_none() {
                continue;
            }
            let Some(view) = outcome.view_of(place.member) else { continue };
            let Some(selected) = view.graph().selection(path) else { continue };
            let replacement = view.scope().replacement(selected).map(|(_, new)| new);
            groups.entry((selected, replacement)).or_default().insert(place);
        }
    }
    let mut cohorts = Vec::new();
    for ((selected, replacement), places) in groups {
        cohorts.push(Cohort { selected, replacement, focus: Focus::Members(places) });
    }
    cohorts
}
