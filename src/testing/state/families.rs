//! Pins go with their parent in every state. A mixture of the two would fail tests that no plan does.

use std::sync::Arc;

use super::manifests::sorted;
use crate::formats::{Module, Name, Version};
use crate::resolve::pins::Family;
use crate::resolve::{Edit, Manifest};
use crate::rules::Analysis;

/// Those of one project. They are the same in all its states, so they tell no two apart.
#[derive(Clone)]
pub(super) struct Families(Vec<Arc<Family>>);

impl PartialEq for Families {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Families {}

impl Families {
    pub fn of(part: &Analysis) -> Self {
        Self(part.families().to_vec())
    }

    pub fn parents(&self) -> impl Iterator<Item = Name> {
        self.0.iter().map(|family| family.parent.path)
    }

    fn with_parent(&self, parent: Name) -> impl Iterator<Item = &Arc<Family>> {
        self.0.iter().filter(move |family| family.parent.path == parent)
    }

    /// The modules whose pins follow the parent at any of these releases.
    pub fn followers(&self, parent: Name, releases: &[Version]) -> Vec<Name> {
        let mut paths = Vec::new();
        for family in self.with_parent(parent) {
            paths.extend(family.pins.iter().map(|pin| pin.path()));
            for following in releases.iter().filter_map(|release| family.following(*release).ok()) {
                paths.extend(following.added.iter().map(|pin| pin.path()));
                paths.extend(&following.unpinned);
            }
        }
        paths
    }

    /// Gives a file the pins for a release of their parent. `last` is that file at the end of the change.
    pub fn follow(&self, parent: Module, member: Option<usize>, file: &mut Manifest, last: &Manifest) {
        for family in self.with_parent(parent.path).filter(|family| family.member == member) {
            let Ok(following) = family.following(parent.version) else { continue };
            let mut pins = family.pins.clone();
            pins.extend(following.moved.iter().map(|(_, new)| *new));
            pins.extend(&following.added);
            for &path in &following.unpinned {
                if last.replaces.iter().any(|line| line.old.path == path) {
                    pins.extend(family.new_pin(path, parent.version).ok());
                }
            }
            for pin in pins {
                Edit::Replace(pin.line()).apply(file);
                if file.required_version(pin.path()).is_some_and(|required| !required.is_placeholder()) {
                    Edit::Require(pin.release()).apply(file);
                }
            }
            *file = sorted(std::mem::take(file));
        }
    }
}
