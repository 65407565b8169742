//! The advisories of Go itself. No edit of go.mod clears them, so they are a notice and no rows.

use std::collections::{BTreeMap, BTreeSet};

use crate::advisories::{Database, Sighting};
use crate::formats::advisory::{Advisory, STANDARD_LIBRARY, TOOLCHAIN, is_part_of_go};
use crate::formats::{Name, Version, distinct};
use crate::report::advisories as words;
use crate::resolve::Outcome;

pub fn fetch(database: &Database) {
    database.fetch(&[STANDARD_LIBRARY.into()]);
}

/// A database is asked about the release of Go in use, whatever is imported. A scanner has its own.
pub fn notices(database: &Database, sightings: &[&Sighting], outcome: &Outcome) -> Vec<String> {
    let Some(in_use) = outcome.project.go.as_ref().and_then(|go| go.version.semantic()) else {
        return Vec::new();
    };
    let mut advisories = database.advisories_naming(STANDARD_LIBRARY.into());
    if database.sightings.is_none() {
        advisories.retain(|advisory| advisory.covers(in_use));
        return Vec::from_iter(notice(in_use, &advisories));
    }
    advisories.extend(database.advisories_naming(TOOLCHAIN.into()));
    let mut seen: BTreeMap<Version, BTreeSet<(Name, Name)>> = BTreeMap::new();
    for sighting in sightings.iter().filter(|sighting| is_part_of_go(&sighting.path)) {
        seen.entry(sighting.version.unwrap_or(in_use)).or_default().insert((sighting.id, sighting.path));
    }
    let mut notices = Vec::new();
    for (go, found) in seen {
        let mut open = advisories.clone();
        open.retain(|advisory| found.contains(&(advisory.id, advisory.path)));
        notices.extend(notice(go, &open));
    }
    notices
}

fn notice(go: Version, open: &[Advisory]) -> Option<String> {
    if open.is_empty() {
        return None;
    }
    let fixes = open.iter().flat_map(|advisory| advisory.fixes_above(go));
    let cleared_by = fixes.filter(|fixed| open.iter().all(|advisory| !advisory.covers(*fixed))).min();
    Some(words::standard_library(go, &distinct(open.iter().map(|advisory| advisory.id)), cleared_by))
}
