//! Which sets of tags can share a build: those of which neither can break the other's packages.

use super::needs::{Own, with_tags};
use super::ways::Way;
use crate::formats::Set;
use crate::formats::constraint::Platform;
use crate::io::LocalFile;
use crate::resolve::View;

/// Tags on a platform, and what they change.
pub(super) struct Tagged {
    pub way: Way,
    /// The positions of the packages whose files the tags change, and of all that import one of those.
    affected: Set<usize>,
}

impl Tagged {
    pub fn new(way: Way, view: &View, packages: &[Own]) -> Self {
        let tagged = way.with_its_tags();
        let mut affected = Set::default();
        let mut importable = dependencies_that_heed(&way, view);
        for own in packages {
            for file in differing(own, &way.platform, &tagged) {
                affected.insert(own.position);
                if !file.is_test() {
                    importable.push(own.position);
                }
            }
        }
        affected.extend(view.packages.routes_to(&importable).into_keys());
        Self { way, affected }
    }

    /// Whether each package is built with the tags of both just as with those of one.
    pub fn can_take(&self, other: &Self, packages: &[Own]) -> bool {
        if self.way.platform != other.way.platform
            || self.way.level != other.way.level
            || !self.affected.is_disjoint(&other.affected)
        {
            return false;
        }
        let (first, second) = (self.way.with_its_tags(), other.way.with_its_tags());
        let both = with_tags(&first, &other.way.tags);
        packages.iter().all(|own| {
            let alone = if self.affected.contains(&own.position) { &first } else { &second };
            differing(own, alone, &both).next().is_none()
        })
    }

    pub fn take(&mut self, other: &Self) {
        self.way.tags.extend_from_slice(&other.way.tags);
        self.affected.extend(&other.affected);
    }
}

/// The positions of the other modules' packages whose files the tags change.
fn dependencies_that_heed(way: &Way, view: &View) -> Vec<usize> {
    let tagged = way.with_its_tags();
    let differs = |condition: &str| {
        way.tags.iter().any(|tag| condition.contains(tag))
            && way.platform.builds(condition) != tagged.builds(condition)
    };
    let mut positions = Vec::new();
    for (position, loaded) in view.packages.list.iter().enumerate() {
        let Some(package) = loaded.package.as_ref().filter(|_| !loaded.is_own()) else { continue };
        if package.conditions.iter().any(|(condition, _)| differs(condition)) {
            positions.push(position);
        }
    }
    positions
}

/// The files of a package that only one of two platforms builds.
fn differing<'a>(
    own: &'a Own,
    one: &'a Platform,
    other: &'a Platform,
) -> impl Iterator<Item = &'a LocalFile> {
    own.package.files.iter().filter(|file| one.builds(&file.condition) != other.builds(&file.condition))
}
