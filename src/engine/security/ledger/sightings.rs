//! Accounts for each finding of a scanner: with an item's row, with a row of its own, or as passed over.

use std::collections::{BTreeMap, BTreeSet};

use super::{Account, Ledger};
use crate::advisories::Sighting;
use crate::engine::security::origin::{Origin, Origins};
use crate::engine::session::Session;
use crate::findings::{AdvisoryRow, AdvisoryStatus, Gap, Hint, Note};
use crate::formats::advisory::is_part_of_go;
use crate::formats::text::listing;
use crate::formats::{Module, Name, Version};
use crate::report::advisories as words;
use crate::rules::exposure::{Exposure, builds};

/// What comes of a scanner's finding.
enum Entry {
    /// An item has its row.
    Item,
    /// It is in the line on the standard library.
    StandardLibrary,
    Row(AdvisoryRow),
    /// With what was scanned, if the report says so.
    PassedOver(Option<String>, Hint),
}

impl Entry {
    fn row(seen: &Sighting, version: Version, status: AdvisoryStatus, message: String) -> Self {
        Self::Row(AdvisoryRow {
            id: seen.id.to_string(),
            aliases: seen.aliases.clone(),
            summary: seen.summary.clone(),
            path: seen.path,
            version,
            status,
            called: false,
            by: Vec::new(),
            message,
        })
    }
}

impl Ledger<'_> {
    pub(super) fn settle_sightings(&self, account: &mut Account, session: &Session) {
        let Some(all) = &self.database().sightings else { return };
        let origins = Origins::find(session, self.repository, all);
        let mut passed_over: BTreeMap<Option<String>, (Hint, Vec<&Sighting>)> = BTreeMap::new();
        for sighting in self.sightings() {
            match self.entry_for(sighting, &origins) {
                Entry::Item | Entry::StandardLibrary => {}
                Entry::Row(row) => add_row(&mut account.rows, row),
                Entry::PassedOver(scanned, hint) => {
                    passed_over.entry(scanned).or_insert((hint, Vec::new())).1.push(sighting);
                }
            }
        }
        for (scanned, (hint, sightings)) in passed_over {
            let (findings, mut notes) = by_module(&sightings);
            notes.push(Note::Hint(hint));
            account.add_gap(Gap::PassedOver { findings, scanned }, notes);
        }
    }

    fn entry_for(&self, sighting: &Sighting, origins: &Origins) -> Entry {
        if sighting.is_ignored
            && let Some(version) = sighting.version
        {
            return Entry::row(sighting, version, AdvisoryStatus::Suppressed, words::IGNORED.into());
        }
        if is_part_of_go(&sighting.path) {
            return Entry::StandardLibrary;
        }
        let origin = origins.of(sighting);
        if let Origin::Uncovered(file) = origin {
            return Entry::PassedOver(Some(file), Hint::CoverModule);
        }
        if self.exposures_for(sighting).any(|found| is_at_version(sighting, found)) {
            return Entry::Item;
        }
        self.entry_for_another_version(sighting, origin, origins)
    }

    /// The exposures of the same advisory and module, at whatever version.
    fn exposures_for(&self, sighting: &Sighting) -> impl Iterator<Item = &Exposure> {
        let all = self.items.iter().flat_map(|item| &item.occurrences).map(|found| &found.exposure);
        all.filter(|found| found.advisory.id == sighting.id && found.module.path == sighting.path)
    }

    /// For a finding at a version that no covered project has. Only one that is surely about an earlier
    /// state of this project is settled by its present version.
    fn entry_for_another_version(&self, sighting: &Sighting, origin: Origin, origins: &Origins) -> Entry {
        let Some(version) = sighting.version else {
            return Entry::PassedOver(origin.name(), Hint::ScanAgain);
        };
        if origins.is_member(sighting.path) {
            return Entry::row(sighting, version, AdvisoryStatus::NotImported, words::OWN_MODULE.into());
        }
        if let Some(file) = origins.uncovered_with(Module::new(sighting.path, version)) {
            return Entry::PassedOver(Some(file), Hint::CoverModule);
        }
        match (origin, self.present_version(sighting.path)) {
            (Origin::Project, Some(_)) if self.exposures_for(sighting).next().is_some() => Entry::Item,
            (Origin::Project, Some(present)) => {
                Entry::row(sighting, version, AdvisoryStatus::NotImported, words::outdated(present))
            }
            (origin, _) => Entry::PassedOver(origin.name(), Hint::ScanAgain),
        }
    }

    /// The lowest release of a module whose code a covered project has.
    fn present_version(&self, path: Name) -> Option<Version> {
        let views = self.repository.covered(self.base).into_iter().flat_map(|(_, outcome)| builds(outcome));
        let releases = views.filter_map(|(_, view)| view.scope().release(view.graph().selection(path)?));
        releases.filter(|release| release.path == path).map(|release| release.version).min()
    }
}

/// A scanner may go by the require line where a replace decides the code, so either version counts.
fn is_at_version(sighting: &Sighting, found: &Exposure) -> bool {
    sighting.may_be_of(found.module.version) || sighting.may_be_of(found.selected.version)
}

/// A scanner may have several findings for one advisory and version.
fn add_row(rows: &mut Vec<AdvisoryRow>, new: AdvisoryRow) {
    if !rows.iter().any(|row| row.id == new.id && row.path == new.path && row.version == new.version) {
        rows.push(new);
    }
}

/// How many findings differ, and a note for each module with all its ids.
fn by_module(sightings: &[&Sighting]) -> (usize, Vec<Note>) {
    let mut ids: BTreeMap<String, BTreeSet<Name>> = BTreeMap::new();
    for Sighting { id, path, version, .. } in sightings {
        let module = version.map_or(path.to_string(), |version| format!("{path} {version}"));
        ids.entry(module).or_default().insert(*id);
    }
    let notes = ids.iter().map(|(module, ids)| Note::Text(format!("{module}: {}", listing(ids, ids.len()))));
    (ids.values().map(BTreeSet::len).sum(), notes.collect())
}
