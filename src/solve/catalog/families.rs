//! A family of pins is one choice of the search: the release of its parent.

use std::sync::Arc;

use super::{Catalog, Standing};
use crate::formats::{Map, Module, Name, Version};
use crate::resolve::pins::{Family, Unmatched};
use crate::resolve::releases::versions;
use crate::resolve::{Edit, Outcome};
use crate::rules::Analysis;
use crate::solve::Obstacle;
use crate::solve::search::focus::{Focus, Place};
use crate::solve::search::pins;

/// The families in focus, by their parents. Where members differ, the one that is furthest behind counts.
pub(super) fn in_focus(base: &[Analysis], focus: &Focus) -> Map<Name, Arc<Family>> {
    let mut families: Map<Name, Arc<Family>> = Map::default();
    for (part, family) in pins::families(base) {
        let is_in_focus = match family.member {
            Some(member) => focus.has(Place { part, member }),
            None => focus.has_part(part),
        };
        if is_in_focus && families.get(&family.parent.path).is_none_or(|known| family.parent < known.parent) {
            families.insert(family.parent.path, family.clone());
        }
    }
    families
}

/// The parent of each module whose code a following pin decides at the start.
pub(super) fn parents(start: &[&Outcome], families: &Map<Name, Arc<Family>>) -> Map<Name, Name> {
    let mut parents = Map::default();
    for family in families.values().filter(|family| !family.is_copied()) {
        for path in family.pins.iter().map(|pin| pin.path()) {
            if start.iter().any(|outcome| is_pinned_in(outcome, path)) {
                parents.insert(path, family.parent.path);
            }
        }
    }
    // An earlier search may have added lines.
    for step in start.iter().flat_map(|outcome| &outcome.scenario.steps) {
        let Edit::MovePins { parent, edits } = &step.edit else { continue };
        for edit in edits {
            if let Edit::Replace(line) = edit
                && families.get(&parent.path).is_some_and(|family| !family.is_copied())
                && start.iter().any(|outcome| is_pinned_in(outcome, line.old.path))
            {
                parents.insert(line.old.path, parent.path);
            }
        }
    }
    parents
}

/// A line for the placeholder alone does not apply once something requires a real version.
fn is_pinned_in(outcome: &Outcome, path: Name) -> bool {
    outcome.views.iter().any(|view| match view.graph().selection(path) {
        Some(selected) => {
            view.scope().replacement(selected).is_some_and(|(_, new)| new.pin_of(path).is_some())
        }
        None => view.scope().replaced().any(|old| old.path == path),
    })
}

impl Catalog<'_> {
    /// The module that a pin follows.
    pub fn parent_of(&self, path: Name) -> Option<Name> {
        self.parents.borrow().get(&path).copied()
    }

    /// The module whose own pin the project has copied.
    pub fn copied_from(&self, path: Name) -> Option<Name> {
        let family = self.families.values().find(|family| family.is_copied() && family.has(path))?;
        Some(family.parent.path)
    }

    pub fn family(&self, parent: Name) -> Option<&Family> {
        self.families.get(&parent).map(|family| &**family)
    }

    /// How many modules of go.mod follow this one.
    pub fn follower_count(&self, parent: Name) -> usize {
        self.family(parent)
            .map_or(0, |family| family.pins.iter().filter(|pin| self.is_read(pin.path())).count())
    }

    /// Whether it is a pin that is a decision, and `--move-pins` has released those.
    pub fn is_released_pin(&self, path: Name) -> bool {
        self.analyzer.moves_pins && self.standing(path) == Standing::Pinned
    }

    /// Whether `upgrade` can move the module, by itself or with its parent.
    pub fn is_movable(&self, path: Name) -> bool {
        let mover = self.parent_of(path).unwrap_or(path);
        self.is_free(mover) || self.is_released_pin(mover)
    }

    /// The releases that the pins of a family would have with this one of their parent, as far as those differ
    /// from the present ones.
    pub fn pins_for(&self, parent: Module) -> Result<Vec<Module>, Obstacle> {
        let Some(family) = self.family(parent.path) else { return Ok(Vec::new()) };
        let following = family.following(parent.version).map_err(|Unmatched { module, failure }| {
            Obstacle::Requires(module, Box::new(Obstacle::Unavailable(failure)))
        })?;
        let mut releases = Vec::from_iter(following.releases());
        for pin in &following.added {
            if self.present(pin.path()).is_none() {
                self.parents.borrow_mut().insert(pin.path(), parent.path);
            }
        }
        // An earlier search may have taken a pin further than this release does.
        for pin in &family.pins {
            if self.present(pin.path()).is_some() && releases.iter().all(|other| other.path != pin.path()) {
                releases.push(pin.release());
            }
        }
        releases.retain(|release| self.changes_code(*release));
        Ok(releases)
    }

    /// A line that does not apply only keeps the module from falling behind.
    fn changes_code(&self, release: Module) -> bool {
        let present = self.present(release.path);
        if self.is_free(release.path) {
            present < Some(release.version)
        } else {
            present != Some(release.version)
        }
    }

    /// What is against the release of a following pin, which is never one of the `candidates` that are screened.
    pub fn objection_to_pin(&self, release: Module) -> Option<Obstacle> {
        if self.is_excluded(release) {
            return Some(Obstacle::Refused("go.mod excludes that".into()));
        }
        if !self.is_read(release.path) {
            return None;
        }
        // A look-up that fails rules no release out.
        let (retraction, _) = self.store().with_own_misses(|| versions::retraction(self.store(), release));
        matches!(retraction, Ok(Some(_))).then(|| Obstacle::Refused("that is retracted".into()))
    }

    /// The lowest release of a parent, from its present one on, that takes a pin as far as this.
    pub fn first_parent_for(&self, floor: Module) -> Option<Version> {
        let family = self.family(self.parent_of(floor.path)?)?;
        let present = self.present(family.parent.path);
        let candidates = self.candidates(family.parent.path);
        let later = candidates.iter().filter(|version| Some(**version) >= present);
        family.first_release_for(floor, &Vec::from_iter(later.copied()))
    }
}
