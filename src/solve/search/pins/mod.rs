//! The steps with which pins follow their parent, wherever a proposal takes that.
//!
//! They always start from the lines on the disk, and take the place of those of an earlier search. Where the parent
//! ends up, and which lines it then needs, shows only in an outcome. So [`PinPlan::after`] corrects a first guess.
//! `family_move` has the edits for one family.

mod family_move;

use std::sync::Arc;

use family_move::FamilyMove;
pub use family_move::bypassed;

use super::focus::{PartId, Place};
use super::proposal::Proposal;
use crate::error::Result;
use crate::formats::{Module, Version};
use crate::resolve::pins::Family;
use crate::resolve::{Edit, Outcome, Step, View};
use crate::rules::Analysis;

/// The families that move.
#[derive(Clone, Default, PartialEq)]
pub struct PinPlan(Vec<FamilyMove>);

/// The steps of one project.
#[derive(Default)]
pub struct PinSteps {
    /// `go get` needs the new lines.
    pub first: Vec<Step>,
    /// It starts from the old parent, so it needs the lines that go too.
    pub last: Vec<Step>,
}

/// Each family of the repository, with its project.
pub fn families(base: &[Analysis]) -> impl Iterator<Item = (PartId, &Arc<Family>)> {
    PartId::each(base)
        .flat_map(|(part, analysis)| analysis.families().iter().map(move |family| (part, family)))
}

/// The release whose code the parent has. The members of a workspace need the same lines, so they share it.
pub fn parent_in(outcome: &Outcome, family: &Family) -> Option<Version> {
    let path = family.parent.path;
    let release = |view: &View| view.scope().release(view.graph().selection(path)?);
    let alone = family.member.and_then(|member| outcome.view_of(member));
    let releases = alone.into_iter().chain([outcome.view()]).filter_map(release);
    releases.filter(|release| release.path == path).map(|release| release.version).max()
}

/// The release of the parent to which the outcome's steps have moved the pins.
fn followed_in(outcome: &Outcome, family: &Family) -> Option<Version> {
    for step in outcome.scenario.steps.iter().filter(|step| step.member == family.member) {
        if let Edit::MovePins { parent, .. } = step.edit
            && parent.path == family.parent.path
        {
            return Some(parent.version);
        }
    }
    None
}

/// The releases that the pins lack to match their parent, as far as the graph has those modules.
pub fn lagging(outcome: &Outcome, family: &Family) -> Vec<Module> {
    if followed_in(outcome, family).is_some() {
        return Vec::new();
    }
    let Some(Ok(following)) = parent_in(outcome, family).map(|release| family.following(release)) else {
        return Vec::new();
    };
    let moved = following.moved.iter().map(|(_, new)| new.release());
    moved.filter(|release| outcome.graph().selected(release.path).is_some()).collect()
}

impl PinPlan {
    /// The first guess.
    pub fn before(proposal: &Proposal, base: &[Analysis]) -> Self {
        let mut moves = Vec::new();
        for (part, family) in families(base) {
            let start = &base[part].outcome;
            let is_in_focus = family.member.is_none_or(|member| proposal.focus.has(Place { part, member }));
            let expected = proposal.parents.iter().find(|parent| parent.path == family.parent.path);
            let expected = expected.filter(|parent| is_in_focus && parent.version >= family.parent.version);
            if let Some(release) = expected.map(|parent| parent.version).or(followed_in(start, family)) {
                moves.push(FamilyMove::new(part, family, release));
            }
        }
        Self(moves)
    }

    /// The plan for the parents as these outcomes of it have them.
    pub fn after(&self, proposal: &Proposal, base: &[Analysis], outcomes: &[&Outcome]) -> Self {
        let mut moves = Vec::new();
        for (part, family) in families(base) {
            let Some(release) = parent_in(outcomes[part], family) else { continue };
            if !has_to_follow(proposal, &base[part].outcome, family, release) {
                continue;
            }
            let tried = self.0.iter().find(|old| Arc::ptr_eq(&old.family, family) && old.release == release);
            moves.push(match tried {
                Some(tried) => tried.corrected(outcomes[part]),
                None => FamilyMove::new(part, family, release),
            });
        }
        Self(moves)
    }

    /// The members that have to take a parent because their pins follow it, each with that.
    pub fn parents_behind(&self, outcomes: &[&Outcome]) -> Vec<(Place, Module)> {
        let mut behind = Vec::new();
        for FamilyMove { part, family, release, .. } in &self.0 {
            let Some(member) = family.member else { continue };
            let manifest = &outcomes[*part].state.manifests[member];
            let path = family.parent.path;
            let is_free = manifest.replaces.iter().all(|line| line.old.path != path);
            if is_free && manifest.required_version(path).is_some_and(|required| required < *release) {
                behind.push((Place { part: *part, member }, Module::new(path, *release)));
            }
        }
        behind
    }

    /// Fails if a parent's release has no matching release of a module.
    pub fn steps(&self, base: &[Analysis], part: PartId) -> Result<PinSteps> {
        let project = &base[part].outcome.project;
        let mut steps = PinSteps::default();
        for (position, document) in project.documents().enumerate() {
            let member = (position < project.members.len()).then_some(position);
            if member.is_some_and(|member| project.members[member].is_skipped) {
                continue;
            }
            for moving in &self.0 {
                let (first, last) = if (moving.part, moving.family.member) == (part, member) {
                    moving.own_edits(&document.file)?
                } else if moving.reaches(base, part, member) {
                    (moving.edits_elsewhere(&document.file, base[part].analyzer.aligns_members)?, Vec::new())
                } else {
                    continue;
                };
                moving.add_step(&mut steps.first, member, first);
                moving.add_step(&mut steps.last, member, last);
            }
        }
        Ok(steps)
    }
}

/// Pins that lag behind a parent that stays are left alone, unless they are asked to catch up.
fn has_to_follow(proposal: &Proposal, start: &Outcome, family: &Family, release: Version) -> bool {
    let followed = followed_in(start, family);
    if proposal.parents.contains(&family.parent.at(release)) || followed == Some(release) {
        return true;
    }
    // An empty proposal only lets siblings follow the user's own `go get`.
    let has_moved = !proposal.is_empty() && parent_in(start, family) != Some(release);
    release != family.parent.version && (has_moved || followed.is_some())
}
