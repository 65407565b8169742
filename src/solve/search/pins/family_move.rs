//! The edits that take one family of pins to a release of its parent.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::formats::modfile::ModFile;
use crate::formats::{Module, Name, Version, distinct};
use crate::resolve::pins::{Family, Following, Pin};
use crate::resolve::{Edit, Outcome, Step};
use crate::rules::{Analysis, unreadable};
use crate::solve::PartId;

#[derive(Clone)]
pub(super) struct FamilyMove {
    pub part: PartId,
    pub family: Arc<Family>,
    /// Of the parent.
    pub release: Version,
    /// The staging modules that go turns out to read, though the project had no pin for them.
    needed: Vec<Name>,
    /// The retired modules that have left the graph.
    gone: Vec<Name>,
    /// The releases that have to be required, since their pins have stopped to apply.
    bypassed: Vec<Module>,
}

impl PartialEq for FamilyMove {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.family, &other.family)
            && self.release == other.release
            && (&self.needed, &self.gone, &self.bypassed) == (&other.needed, &other.gone, &other.bypassed)
    }
}

impl FamilyMove {
    pub fn new(part: PartId, family: &Arc<Family>, release: Version) -> Self {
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

    /// The same with what an outcome of it has shown.
    pub fn corrected(&self, outcome: &Outcome) -> Self {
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
    pub fn reaches(&self, base: &[Analysis], part: PartId, member: Option<usize>) -> bool {
        let mut own = base[part].families().iter().filter(|family| family.member == member);
        (part == self.part || base[part].analyzer.aligns_members)
            && own.all(|family| family.parent.path != self.family.parent.path)
    }

    /// The edits of the family's file, before and after `go get`.
    pub fn own_edits(&self, file: &ModFile) -> Result<(Vec<Edit>, Vec<Edit>)> {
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
        for release in self.without_pins(file, &following) {
            if !first.contains(&Edit::Require(release)) {
                first.push(Edit::Require(release));
            }
        }
        Ok((first, self.drops(file, &following)))
    }

    /// The releases that go.mod has to require, since their modules would fall back to older code without a pin.
    fn without_pins(&self, file: &ModFile, following: &Following) -> Vec<Module> {
        let mut releases = self.bypassed.clone();
        for release in following.published.iter().map(|pin| following.release_of(*pin)) {
            if file.required_version(release.path).is_some_and(|required| required < release.version) {
                releases.push(release);
            }
        }
        releases
    }

    fn drops(&self, file: &ModFile, following: &Following) -> Vec<Edit> {
        let mut edits = Vec::from_iter(following.published.iter().map(|pin| Edit::DropReplace(pin.old)));
        for pin in following.retired.iter().filter(|pin| self.gone.contains(&pin.path())) {
            edits.push(Edit::DropReplace(pin.old));
            if file.required_version(pin.path()).is_some() {
                edits.push(Edit::DropRequire(pin.path()));
            }
        }
        edits
    }

    /// The edits of a file that has some of the same pins, or with `is_aligned` the same releases without one.
    pub fn edits_elsewhere(&self, file: &ModFile, is_aligned: bool) -> Result<Vec<Edit>> {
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

    pub fn add_step(&self, steps: &mut Vec<Step>, member: Option<usize>, edits: Vec<Edit>) {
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

/// A line for the placeholder alone stops to apply once something requires a real version. Gives the release of each
/// such pin whose module has older code by that.
pub fn bypassed(outcome: &Outcome, family: &Family, following: &Following) -> Vec<Module> {
    let Some(view) = family.member.and_then(|member| outcome.view_of(member)) else { return Vec::new() };
    let mut releases = Vec::new();
    for pin in family.pins.iter().chain(&following.added).filter(|pin| pin.old.version.is_some()) {
        let release = following.release_of(*pin);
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
