//! The advisories of Go itself. No edit of go.mod clears them, so they are a notice and no rows.

use std::collections::BTreeMap;

use crate::advisories::{Database, Sighting};
use crate::formats::advisory::{Advisory, STANDARD_LIBRARY, TOOLCHAIN, is_part_of_go};
use crate::formats::{Version, distinct};
use crate::report::advisories as words;

/// A database has dozens for an old release. Of a scanner's findings, every one is named.
const SHOWN_OF_A_DATABASE: usize = 2;

pub fn fetch(database: &Database) {
    database.fetch(&[STANDARD_LIBRARY.into(), TOOLCHAIN.into()]);
}

/// The advisories that apply, by the release of Go. A database is asked about the one in use, whatever is
/// imported, and a scanner has seen its own.
pub fn open(
    database: &Database,
    sightings: &[&Sighting],
    in_use: Version,
) -> BTreeMap<Version, Vec<Advisory>> {
    let mut open: BTreeMap<Version, Vec<Advisory>> = BTreeMap::new();
    let advisories =
        [STANDARD_LIBRARY, TOOLCHAIN].into_iter().flat_map(|name| database.advisories_naming(name.into()));
    for advisory in advisories {
        if database.sightings.is_none() && advisory.covers(in_use) {
            open.entry(in_use).or_default().push(advisory.clone());
        }
        let seen = sightings.iter().filter(|seen| seen.id == advisory.id && is_part_of_go(&seen.path));
        for go in distinct(seen.map(|seen| seen.version.unwrap_or(in_use))) {
            open.entry(go).or_default().push(advisory.clone());
        }
    }
    open
}

pub fn notice(database: &Database, go: Version, open: &[Advisory]) -> String {
    let fixes = open.iter().flat_map(|advisory| advisory.fixes_above(go));
    let cleared_by = fixes.filter(|fixed| open.iter().all(|advisory| !advisory.covers(*fixed))).min();
    let ids = distinct(open.iter().map(|advisory| advisory.id));
    let shown = if database.sightings.is_some() { ids.len() } else { SHOWN_OF_A_DATABASE };
    words::standard_library(go, &ids, shown, cleared_by)
}
