//! Finds the first version that works, looking at as few as it can.

use crate::formats::{Module, Version};
use crate::resolve::{Scope, versions};

/// What a look at one version shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rung {
    Works,
    Fails,
    /// It cannot be had, which says nothing about its neighbours.
    Missing,
    /// Neither it nor anything after it is worth a look.
    TooFar,
}

/// Boundaries waver, so the first few are taken one by one before steps double.
const ONE_BY_ONE: usize = 5;

/// The version that is returned has been looked at, and so has the one before it.
pub fn first(mut versions: Vec<Version>, mut look: impl FnMut(Version) -> Rung) -> Option<Version> {
    let (mut failed, mut best) = (0, None);
    while failed < versions.len() {
        let index = match best {
            None if failed < ONE_BY_ONE => failed,
            None => (failed * 2).min(versions.len() - 1),
            Some(_) => (failed + versions.len()) / 2,
        };
        match look(versions[index]) {
            Rung::Works => {
                best = Some(versions[index]);
                versions.truncate(index);
            }
            Rung::Fails => failed = index + 1,
            Rung::Missing => versions.retain({
                let missing = versions[index];
                move |version| *version != missing
            }),
            Rung::TooFar => versions.truncate(index),
        }
    }
    best
}

/// The versions that a fix may name, ascending: not retracted or excluded, and of the kind in use.
pub fn offered(scope: &Scope, current: Module, extra: impl IntoIterator<Item = Version>) -> Vec<Version> {
    let store = scope.store();
    let mut listed =
        versions::usable(store, current.path).unwrap_or_else(|_| store.downloaded_versions(current.path));
    let uses_prereleases = current.version.is_prerelease() && !current.version.is_pseudo();
    let has_releases = listed.iter().any(|version| !version.is_prerelease());
    listed.retain(|version| !version.is_prerelease() || uses_prereleases || !has_releases);
    let newest_commit = store
        .listing(current.path)
        .ok()
        .and_then(|listing| listing.latest)
        .filter(|latest| latest.is_pseudo());
    let is_retracted =
        |version: &Version| matches!(versions::retraction(store, current.at(*version)), Ok(Some(_)));
    listed.extend(extra.into_iter().chain(newest_commit).filter(|version| !is_retracted(version)));
    let is_stray = |version: &Version| {
        version.is_incompatible() && !current.version.is_incompatible() && store.has_own_mod_file(current)
    };
    listed.retain(|version| !is_stray(version) && !scope.is_excluded(current.at(*version)));
    listed.sort();
    listed.dedup();
    listed
}

pub fn later(scope: &Scope, current: Module, extra: impl IntoIterator<Item = Version>) -> Vec<Version> {
    offered(scope, current, extra).into_iter().filter(|version| *version > current.version).collect()
}

/// From next to `from` as far as `goal`, which is included. Without a goal, all the way down.
pub fn toward(scope: &Scope, from: Module, goal: Option<Version>) -> Vec<Version> {
    let mut versions = offered(scope, from, goal);
    if goal > Some(from.version) {
        versions.retain(|version| from.version < *version && Some(*version) <= goal);
    } else {
        versions.retain(|version| goal <= Some(*version) && *version < from.version);
        versions.reverse();
    }
    versions
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(count: usize, verdict: impl Fn(usize) -> Rung) -> (Option<usize>, usize) {
        let versions: Vec<Version> =
            (0..count).map(|n| Version::parse(&format!("v1.{n}.0")).unwrap()).collect();
        let (number, mut looks) = (|version: Version| version.minor().parse().unwrap(), 0);
        let found = first(versions, |version| {
            looks += 1;
            verdict(number(version))
        });
        (found.map(number), looks)
    }

    #[test]
    fn finds_every_boundary_in_few_looks() {
        for boundary in 0..200 {
            let (found, looks) = search(200, |n| if n >= boundary { Rung::Works } else { Rung::Fails });
            assert_eq!(found, Some(boundary));
            assert!(looks <= 18, "{looks} looks for {boundary}");
        }
        assert_eq!(search(200, |_| Rung::Fails).0, None);
    }

    #[test]
    fn steps_over_gaps_and_stays_below_what_is_too_new() {
        let verdict = |n| match n {
            10 | 14 => Rung::Missing,
            16.. => Rung::TooFar,
            13.. => Rung::Works,
            _ => Rung::Fails,
        };
        assert_eq!(search(40, verdict).0, Some(13));
    }
}
