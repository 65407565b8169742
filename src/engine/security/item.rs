//! An item of the ledger: where an advisory applies, and what the searches have learned about it.

use std::collections::BTreeMap;

use crate::advisories::Sighting;
use crate::formats::advisory::Advisory;
use crate::formats::{Module, Name};
use crate::io::Failure;
use crate::rules::Analysis;
use crate::rules::exposure::{Exposure, Key, builds, exposures};
use crate::rules::policy::Acceptance;
use crate::solve::{DeadEnd, PartId};

/// One advisory at one version of a module, in all the projects that have it.
#[derive(Clone)]
pub struct Item {
    /// Never empty. The open ones come first, and then the accepted ones.
    pub occurrences: Vec<Occurrence>,
    /// False where a report has its entry and no finding for it.
    pub is_reported: bool,
    /// Why the module could not be raised.
    pub dead_end: Option<DeadEnd>,
    /// How the search for a way to do without the affected code has failed.
    pub keeping: Option<Keeping>,
    /// What a flag or a command does about it, as found by trying.
    pub advice: Vec<String>,
}

#[derive(Clone)]
pub struct Occurrence {
    pub part: PartId,
    pub exposure: Exposure,
    pub acceptance: Option<Acceptance>,
}

#[derive(Clone)]
pub enum Keeping {
    NoWay,
    /// This release of an importer does without it, and cannot be had for this reason.
    Blocked(Module, String),
    CutShort,
    LookUpFailed(Failure),
}

/// The projects at some point of the search, with the exposures of each.
pub struct State<'a> {
    pub parts: &'a [Analysis],
    pub exposures: Vec<BTreeMap<Key, Exposure>>,
}

impl<'a> State<'a> {
    pub fn of(parts: &'a [Analysis]) -> Self {
        Self { parts, exposures: parts.iter().map(|part| exposures(&part.analyzer, &part.outcome)).collect() }
    }
}

impl Occurrence {
    fn is_open(&self) -> bool {
        self.exposure.is_imported() && self.acceptance.is_none()
    }

    /// What it has become in a later state, unless it is gone.
    pub fn left_in<'s>(&'s self, state: &'s State) -> Option<&'s Exposure> {
        let mut later = state.exposures[self.part].values();
        if let Some(continued) = later.find(|later| self.exposure.is_continued_by(later)) {
            return Some(continued);
        }
        self.is_still_forked(&state.parts[self.part]).then_some(&self.exposure)
    }

    /// A higher requirement does not change the code of a fork.
    fn is_still_forked(&self, part: &Analysis) -> bool {
        let Exposure { is_forked, module, replace, .. } = &self.exposure;
        if !is_forked {
            return false;
        }
        let mut views = builds(&part.outcome).map(|(_, view)| view).filter(|view| view.uses(module.path));
        views.any(|view| {
            let selected = view.graph().selection(module.path);
            selected.is_some_and(|selected| view.scope().replacement(selected) == *replace)
        })
    }
}

impl Item {
    /// `sightings` are the findings of the scanners' reports, if the run reads any.
    pub fn new(id: Name, mut occurrences: Vec<Occurrence>, sightings: Option<&[Sighting]>) -> Self {
        let is_reported = sightings.is_none_or(|all| all.iter().any(|sighting| sighting.id == id));
        occurrences.sort_by_key(|found| (!found.is_open(), !found.exposure.is_imported()));
        Self { occurrences, is_reported, dead_end: None, keeping: None, advice: Vec::new() }
    }

    /// The occurrence that speaks for all.
    pub fn first(&self) -> &Occurrence {
        &self.occurrences[0]
    }

    /// The occurrences that decide its status. One project's suppression does not count beside another's need.
    pub fn counted(&self) -> impl Iterator<Item = &Occurrence> {
        let is_open = self.first().is_open();
        self.occurrences
            .iter()
            .filter(move |found| found.exposure.is_imported() && found.is_open() == is_open)
    }

    /// Whether it is sure to apply, and nobody has accepted it.
    pub fn is_to_be_cleared(&self) -> bool {
        let first = self.first();
        self.is_reported && first.is_open() && !first.exposure.is_forked && first.exposure.doubt().is_none()
    }

    /// The first counted occurrence that a later state still has, as it is there.
    pub fn left_in<'s>(&'s self, state: &'s State) -> Option<(PartId, &'s Exposure)> {
        self.counted().find_map(|found| Some((found.part, found.left_in(state)?)))
    }

    /// The advisory with the blocks that any of the projects needs.
    pub fn advisory(&self) -> Advisory {
        let mut advisory = self.first().exposure.advisory.clone();
        for found in self.counted() {
            advisory.merge(&found.exposure.advisory);
        }
        advisory
    }
}
