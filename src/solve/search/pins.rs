//! The steps with which pins follow their parent, wherever a proposal takes that.
//!
//! They always start from the lines on the disk, and take the place of those of an earlier search. Where the parent
//! ends up, and which lines it then needs, shows only in an outcome. So [`PinPlan::after`] corrects a first guess.

use std::sync::Arc;

use super::focus::{PartId, Place};
use super::proposal::Proposal;
use crate::error::{Error, Result};
use crate::formats::modfile::ModFile;
use crate::formats::{Module, Name, Version, distinct};
use crate::resolve::pins::{Family, Following, Pin};
use crate::resolve::{Edit, Outcome, Step, View};
use crate::rules::{Analysis, unreadable};

/// The families that move.
#[derive(Clone, Default, PartialEq)]
pub struct PinPlan(Vec<FamilyMove>);

#[derive(Clone)]
struct FamilyMove {
    part: PartId,
    family: Arc<Family>,
    release: Version,
    /// The staging modules that go turns out to read, though the project had no pin for them.
    needed: Vec<Name>,
    /// The retired modules that have left the graph.
    gone: Vec<Name>,
    /// The releases that have to be required, since their pins have stopped to apply.
    bypassed: Vec<Module>,
}

/// The steps of one project.
#[derive(Default)]
pub struct PinSteps {
    /// `go get` needs the new lines.
    pub first: Vec<Step>,
    /// It starts from the old parent, so it needs the lines that go too.
    pub last: Vec<Step>,
}

impl PartialEq for FamilyMove {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.family, &other.family)
            && self.release == other.release
            && (&self.needed, &self.gone, &self.bypassed) == (&other.needed, &other.gone, &other.bypassed)
    }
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

/// A line for the placeholder alone stops to apply once something requires a real version. Gives the release of each
/// such pin whose module has older code by that.
pub fn bypassed(outcome: &Outcome, family: &Family, following: &Following) -> Vec<Module> {
    let Some(view) = family.member.and_then(|member| outcome.view_of(member)) else { return Vec::new() };
    let mut releases = Vec::new();
    for pin in family.pins.iter().chain(&following.added).filter(|pin| pin.old.version.is_some()) {
        let release =
            following.releases().find(|release| release.path == pin.path()).unwrap_or(pin.release());
        if let Some(selected) = view.graph().selection(release.path)
            && view.scope().replacement(selected).is_none()
            && selected < release
            && view.uses(release.path)
        {
            releases.push(release);
        }
    }
    releases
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

impl FamilyMove {
    fn new(part: PartId, family: &Arc<Family>, release: Version) -> Self {
        Self {
            part,
            family: family.clone(),
            release,
            needed: Vec::new(),
            gone: Vec::new(),
            bypassed: Vec::new(),
        }
    }

    fn parent(&self) -> Module {
        self.family.parent.at(self.release)
    }

    fn following(&self) -> Result<Arc<Following>> {
        self.family
            .following(self.release)
            .map_err(|unmatched| self.refusal(unmatched.module, &unmatched.failure.message))
    }

    fn refusal(&self, module: Module, why: &str) -> Error {
        Error::advised(
            format!("{} goes with {module}, which cannot be had: {why}", self.parent()),
            "the replace lines that follow it move together or not at all, so take another release",
        )
    }

    fn corrected(&self, outcome: &Outcome) -> Self {
        let mut corrected = self.clone();
        let Ok(following) = self.following() else { return corrected };
        for unread in unreadable(outcome) {
            let path = unread.module.path;
            if following.unpinned.contains(&path) && !corrected.needed.contains(&path) {
                corrected.needed.push(path);
            }
        }
        let view = self.family.member.and_then(|member| outcome.view_of(member)).unwrap_or(outcome.view());
        for path in following.retired.iter().map(|pin| pin.path()) {
            if view.graph().selected(path).is_none() && !corrected.gone.contains(&path) {
                corrected.gone.push(path);
            }
        }
        corrected.bypassed.extend(bypassed(outcome, &self.family, &following));
        corrected.bypassed = distinct(corrected.bypassed);
        corrected
    }

    /// Whether another file moves along. One that has this parent too goes by its own release of it.
    fn reaches(&self, base: &[Analysis], part: PartId, member: Option<usize>) -> bool {
        let mut own = base[part].families().iter().filter(|family| family.member == member);
        (part == self.part || base[part].analyzer.aligns_members)
            && own.all(|family| family.parent.path != self.family.parent.path)
    }

    /// The edits of the family's file, before and after `go get`.
    fn own_edits(&self, file: &ModFile) -> Result<(Vec<Edit>, Vec<Edit>)> {
        let following = self.following()?;
        let is_excluded = |release: &Module| file.excludes.iter().any(|line| line.value == *release);
        if let Some(module) = following.releases().find(is_excluded) {
            return Err(self.refusal(module, "go.mod excludes it"));
        }
        let mut first = Vec::new();
        for &(old, new) in &following.moved {
            first.push(Edit::Replace(new.line()));
            first.extend(require_under(file, old, new));
        }
        first.extend(following.added.iter().map(|pin| Edit::Replace(pin.line())));
        for &path in &self.needed {
            let pin = self
                .family
                .new_pin(path, self.release)
                .map_err(|unmatched| self.refusal(unmatched.module, &unmatched.failure.message))?;
            first.push(Edit::Replace(pin.line()));
        }
        for &release in &self.bypassed {
            if !first.contains(&Edit::Require(release)) {
                first.push(Edit::Require(release));
            }
        }
        let mut last = Vec::new();
        for &pin in &following.published {
            // Without its pin, the module must not fall back to older code.
            let code =
                following.releases().find(|release| release.path == pin.path()).unwrap_or(pin.release());
            if file.required_version(code.path).is_some_and(|required| required < code.version)
                && !first.contains(&Edit::Require(code))
            {
                first.push(Edit::Require(code));
            }
            last.push(Edit::DropReplace(pin.old));
        }
        for pin in following.retired.iter().filter(|pin| self.gone.contains(&pin.path())) {
            last.push(Edit::DropReplace(pin.old));
            if file.required_version(pin.path()).is_some() {
                last.push(Edit::DropRequire(pin.path()));
            }
        }
        Ok((first, last))
    }

    /// The edits of a file that has some of the same pins, or with `is_aligned` the same releases without one.
    fn edits_elsewhere(&self, file: &ModFile, is_aligned: bool) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        for &(old, new) in &self.following()?.moved {
            let line = file.replacement_of(old.path());
            if line == Some(old.line()) {
                edits.push(Edit::Replace(new.line()));
                edits.extend(require_under(file, old, new));
            } else if is_aligned && line.is_none() && file.required_version(old.path()) == Some(old.version) {
                edits.push(Edit::Require(new.release()));
            }
        }
        Ok(edits)
    }

    fn add_step(&self, steps: &mut Vec<Step>, member: Option<usize>, edits: Vec<Edit>) {
        if !edits.is_empty() {
            steps.push(Step { member, edit: Edit::MovePins { parent: self.parent(), edits } });
        }
    }
}

/// Consumers and scanners go by the `require` line, so it moves with its pin. A placeholder stays one.
fn require_under(file: &ModFile, old: Pin, new: Pin) -> Option<Edit> {
    let required = file.required_version(old.path()).filter(|required| !required.is_placeholder())?;
    (required < new.version || required == old.version).then_some(Edit::Require(new.release()))
}
