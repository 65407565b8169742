//! A heuristic for a module whose go.mod asks for something that cannot be had.
//!
//! When grpc is held back, each of the twenty modules that require a later one has to go back too. To treat
//! each as a choice would multiply the selections, so it simply takes its nearest release that fits. That rules
//! nothing out: the module does not count as chosen, and a conflict can move it again.

use super::leap;
use super::select::{Options, Selection};
use super::settle::Clash;
use crate::formats::Module;
use crate::solve::{Direction, Limit, Obstacle};

/// Where a module goes to make room.
enum Sidestep {
    /// Later requirements may raise it further.
    AtLeast(Module),
    Exactly(Module),
}

impl Options<'_> {
    /// Moves a module that is not chosen out of the way of a clash. Tells whether it could.
    pub(super) fn make_room(&self, selection: &mut Selection, clash: &Clash) -> bool {
        let step =
            self.pass_blocked(selection, clash).or_else(|| self.move_culprit(selection, clash.culprit));
        let Some(step) = step else { return false };
        let (Sidestep::AtLeast(module) | Sidestep::Exactly(module)) = step;
        selection.named.insert(module.path, Some(module.version));
        if let Sidestep::Exactly(_) = step {
            selection.capped.insert(module.path);
        }
        true
    }

    /// A later release of a module that the culprit requires may ask for less. Tells whether there is one.
    pub(super) fn raise_one_between(&self, selection: &mut Selection, clash: &Clash) -> bool {
        for &module in &clash.between {
            if let Some(Sidestep::AtLeast(later)) = self.rise(selection, module) {
                selection.named.insert(later.path, Some(later.version));
                return true;
            }
        }
        false
    }

    /// A required release that is not there, or that is affected, can be passed by a later one.
    fn pass_blocked(
        &self,
        selection: &Selection,
        Clash { culprit, blocked, obstacle, .. }: &Clash,
    ) -> Option<Sidestep> {
        let can_be_passed = match obstacle {
            Obstacle::Unavailable(failure) => failure.is_certain(),
            other => matches!(other, Obstacle::Limit(Limit::Affected(_))),
        };
        if culprit == blocked || !can_be_passed {
            return None;
        }
        self.rise(selection, *blocked)
    }

    fn move_culprit(&self, selection: &Selection, culprit: Module) -> Option<Sidestep> {
        if selection.chosen.contains(&culprit.path) && !leap::may_give_way_again(self.goal, culprit.path) {
            return None;
        }
        let step = |direction| self.nearest_that_fits(selection, culprit, direction).map(Sidestep::Exactly);
        // A wanted version gives way towards the present one.
        match self.goal.wanted.get(&culprit.path) {
            Some(wanted) if Some(*wanted) < self.catalog.present(culprit.path) => step(Direction::Up),
            Some(_) => step(Direction::Down),
            None => self.rise(selection, culprit).or_else(|| step(Direction::Down)),
        }
    }

    fn rise(&self, selection: &Selection, from: Module) -> Option<Sidestep> {
        if selection.capped.contains(&from.path) {
            return None;
        }
        self.nearest_that_fits(selection, from, Direction::Up).map(Sidestep::AtLeast)
    }

    fn nearest_that_fits(&self, selection: &Selection, from: Module, direction: Direction) -> Option<Module> {
        self.first(&self.releases(from, direction), |release| self.fits(selection, release))
    }

    fn fits(&self, selection: &Selection, release: Module) -> bool {
        let Ok(file) = self.admit_alone(release) else { return false };
        let mut others = file.required().filter(|required| required.path != release.path);
        let asks_too_much = others.any(|required| {
            self.catalog.is_free(required.path) && self.cap_on(selection, required).is_some()
        });
        // The pins come last, since each has a go.mod to download.
        !asks_too_much && self.admit_pins(release).is_ok()
    }
}
