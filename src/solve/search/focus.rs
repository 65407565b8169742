//! The members of a repository for which a search chooses versions.

use std::collections::{BTreeMap, BTreeSet};

use crate::formats::modfile::Source;
use crate::formats::{Module, Name};
use crate::resolve::{Outcome, View};

/// A go.mod, by its project and its member there.
pub type Place = (usize, usize);

/// A search has one version for each module, so members that differ in one are searched for apart.
/// The others are still judged, and still follow where they agreed on a version.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Focus {
    #[default]
    All,
    Members(BTreeSet<Place>),
}

/// The members that have the same of a module.
pub struct Cohort {
    pub selected: Module,
    pub replacement: Option<Source>,
    pub focus: Focus,
}

impl Focus {
    pub fn has(&self, place: Place) -> bool {
        match self {
            Self::All => true,
            Self::Members(places) => places.contains(&place),
        }
    }

    pub fn has_part(&self, part: usize) -> bool {
        match self {
            Self::All => true,
            Self::Members(places) => places.iter().any(|place| place.0 == part),
        }
    }

    /// Some members are judged as they build by themselves, since their workspace has one version for all.
    pub fn covers(&self, part: usize, view: &View) -> bool {
        let scope = view.scope();
        *self == Self::All || (!scope.is_workspace && self.has((part, scope.members[0])))
    }
}

/// Those of the members that list the module. Each project comes with its position.
pub fn cohorts(projects: &[(usize, &Outcome)], path: Name) -> Vec<Cohort> {
    let mut groups: BTreeMap<(Module, Option<Source>), BTreeSet<Place>> = BTreeMap::new();
    for &(part, outcome) in projects {
        for (member, manifest) in outcome.state.manifests.iter().enumerate() {
            let is_listed =
                manifest.required_version(path).is_some() && !outcome.project.members[member].is_skipped;
            let Some(view) = outcome.view_of(member).filter(|_| is_listed) else { continue };
            let Some(selected) = view.graph().selection(path) else { continue };
            let replacement = view.scope().replacement(selected).map(|(_, new)| new);
            groups.entry((selected, replacement)).or_default().insert((part, member));
        }
    }
    let cohort =
        |((selected, replacement), places)| Cohort { selected, replacement, focus: Focus::Members(places) };
    groups.into_iter().map(cohort).collect()
}
