//! What a goal asks of a family of pins, as it bears on their parent.

use super::select::{Options, Selection};
use crate::formats::{Module, Name, Version};
use crate::solve::Obstacle;
use crate::solve::conflicts::{Aspect, Term};

impl Options<'_> {
    /// The lowest release of a parent with which its pins reach their floors. `None` if they have reached them.
    pub(super) fn floor_for_pins(&self, parent: Name) -> Result<Option<Version>, Obstacle> {
        let mut lowest = None;
        if self.catalog.family(parent).is_none() {
            return Ok(lowest);
        }
        for (&path, &floor) in &self.goal.floors {
            if self.catalog.parent_of(path) == Some(parent) && Some(floor) > self.catalog.present(path) {
                let first = self.catalog.first_parent_for(Module::new(path, floor));
                lowest = lowest.max(Some(first.ok_or(Obstacle::NoParent(parent))?));
            }
        }
        Ok(lowest)
    }

    /// Names each parent whose pins have a floor. At its present release, that only lets them catch up.
    pub(super) fn name_parents(&self, selection: &mut Selection) -> Result<(), Obstacle> {
        for parent in self.goal.floors.keys().filter_map(|path| self.catalog.parent_of(*path)) {
            let Some(floor) = self.floor_for_pins(parent)? else { continue };
            if Some(floor) > self.catalog.present(parent) && !self.can_move(parent) {
                let obstacle =
                    self.cap_on(selection, Module::new(parent, floor)).unwrap_or(Obstacle::Replaced);
                return Err(Obstacle::Requires(Module::new(parent, floor), Box::new(obstacle)));
            }
            let named = selection.named.entry(parent).or_default();
            *named = Some(floor).max(*named);
        }
        Ok(())
    }

    /// Whether the pins of a family move if their parent is at this release.
    pub(super) fn moves_pins(&self, parent: Module) -> bool {
        self.catalog.family(parent.path).is_some()
            && (Some(parent.version) != self.catalog.present(parent.path)
                || matches!(self.floor_for_pins(parent.path), Ok(Some(_))))
    }

    /// The releases to which the pins go with their parent, if the limits allow them all.
    pub(super) fn admit_pins(&self, parent: Module) -> Result<Vec<Module>, Obstacle> {
        if !self.moves_pins(parent) {
            return Ok(Vec::new());
        }
        let releases = self.catalog.pins_for(parent)?;
        let built = releases.iter().map(|release| release.path).filter(|path| self.catalog.is_read(*path));
        self.catalog.fetch_candidates(built);
        self.read_ahead(&releases);
        for &release in &releases {
            let obstacle = self.admit_alone(release).err().or_else(|| self.catalog.objection_to_pin(release));
            if let Some(obstacle) = obstacle {
                return Err(Obstacle::Requires(release, Box::new(obstacle)));
            }
        }
        Ok(releases)
    }

    /// The parties of a conflict, with their parent in the place of the pins that follow one. A copied pin may
    /// also move by itself.
    pub(super) fn with_parents(&self, selection: &Selection, parties: &[Term]) -> Vec<Term> {
        let catalog = self.catalog;
        let parent_of =
            |term: &Term| catalog.parent_of(term.module.path).or(catalog.copied_from(term.module.path));
        let parents = Vec::from_iter(parties.iter().filter_map(parent_of));
        let mut terms = Vec::new();
        for term in parties {
            let path = parent_of(term).unwrap_or(term.module.path);
            if !parents.contains(&path) || catalog.copied_from(term.module.path).is_some() {
                terms.push(*term);
            }
            let start = catalog.present(path);
            if parents.contains(&path)
                && let Some(version) = selection.moved.get(&path).copied().unwrap_or(start)
            {
                let module = Module::new(path, version);
                terms.push(Term { module, start, aspect: Aspect::Version, role: term.role, may_go: false });
            }
        }
        terms
    }
}
