//! Makes the advisories agree with what the scanners saw.
//!
//! Trivy and Grype give no ranges, only the installed version and a fixed one for each release branch. An OSV
//! entry has ranges, and the scanner may have read them otherwise. In both cases the installed version is
//! affected, and so is every later one up to the next fix.

use std::collections::BTreeMap;

use super::Sighting;
use crate::advisories::Database;
use crate::formats::advisory::{self, Advisory, AffectedPackage, Block, Interval};
use crate::formats::text::excerpt;
use crate::formats::{Name, Version};

pub fn cover(sightings: &[Sighting], database: &Database) {
    let mut groups: BTreeMap<(Name, Name), Vec<&Sighting>> = BTreeMap::new();
    for sighting in sightings.iter().filter(|sighting| !sighting.is_ignored) {
        groups.entry((sighting.id, sighting.path)).or_default().push(sighting);
    }
    for ((id, path), group) in groups {
        let entry = database.advisories_naming(path).into_iter().find(|advisory| advisory.id == id);
        // Grype gives each match only the fix of its own branch.
        let mut fixes: Vec<Fix> = group.iter().flat_map(|sighting| fixes_of(sighting, database)).collect();
        fixes.sort_by_key(|fix| fix.version);
        let mut advisory = Advisory { id, path, ..Advisory::default() };
        if entry.is_none() {
            advisory.blocks.push(Block { name: path, intervals: branches(&fixes), packages: Vec::new() });
        }
        for sighting in group {
            let blocks = Vec::from_iter(missing_block(sighting, entry.as_ref(), &fixes));
            let (aliases, summary) = (sighting.aliases.clone(), sighting.summary.clone());
            advisory.merge(&Advisory { aliases, summary, blocks, ..Advisory::default() });
        }
        database.add(advisory);
    }
}

#[derive(Clone, Copy)]
struct Fix {
    version: Version,
    /// The scanner names one such as `19.03.9`, and `version` is the first that is surely past that.
    is_rounded_up: bool,
}

impl Fix {
    fn ending(self, introduced: Option<Version>) -> Interval {
        let open = Interval { introduced, ..Interval::default() };
        if self.is_rounded_up {
            return Interval { limit: Some(self.version), ..open };
        }
        Interval { fixed: Some(self.version), ..open }
    }
}

fn fixes_of(sighting: &Sighting, database: &Database) -> Vec<Fix> {
    let mut fixes = Vec::new();
    for text in &sighting.fixes {
        // Some of Trivy's sources give a condition.
        let text = text.trim().trim_start_matches(">=").trim_start();
        if let Some(version) = advisory::version(text) {
            fixes.push(Fix { version, is_rounded_up: false });
        } else if let Some((_, version)) = advisory::neighbours(text) {
            fixes.push(Fix { version, is_rounded_up: true });
        } else if !text.is_empty() {
            database.note_unread(format!("{}: its fix {:?} is not a version", sighting.id, excerpt(text)));
        }
    }
    fixes
}

/// Below the highest fix, only the fixes are taken to be safe, and the rest of a minor release after its last.
fn branches(fixes: &[Fix]) -> Vec<Interval> {
    let mut intervals = Vec::new();
    let mut previous: Option<Version> = None;
    for fix in fixes {
        let start = previous.and_then(|previous| {
            let branch = |version: Version| format!("{}.{}", version.major(), version.minor());
            let is_same_branch = branch(previous) == branch(fix.version);
            let safe = if is_same_branch { previous.to_string() } else { branch(previous) };
            advisory::neighbours(&safe).map(|(_, above)| above)
        });
        intervals.push(fix.ending(start));
        previous = Some(fix.version);
    }
    if fixes.is_empty() {
        intervals.push(Interval::default());
    }
    intervals
}

/// What has to be added for the version and the package of a sighting, unless the entry has them.
fn missing_block(sighting: &Sighting, entry: Option<&Advisory>, fixes: &[Fix]) -> Option<Block> {
    let version = sighting.version?;
    let has_it = |block: &Block| {
        block.surely_covers(version) && sighting.package.is_none_or(|package| block.names(&package, None))
    };
    if entry.is_some_and(|entry| entry.blocks.iter().any(has_it)) {
        return None;
    }
    let by_entry = entry.map(|entry| entry.fixes_above(version)).unwrap_or_default();
    let by_entry = by_entry.into_iter().map(|version| Fix { version, is_rounded_up: false });
    let later = fixes.iter().copied().filter(|fix| fix.version.precedence(version).is_gt());
    let interval = match later.chain(by_entry).min_by_key(|fix| fix.version) {
        Some(fix) => fix.ending(Some(version)),
        None => Interval { introduced: Some(version), ..Interval::default() },
    };
    let packages = sighting.package.map(|package| AffectedPackage::everywhere(&package));
    Some(Block { name: sighting.path, intervals: vec![interval], packages: Vec::from_iter(packages) })
}
