//! The account of a run: each advisory that goes in, and the row or the gap in which it comes out.

use std::collections::{BTreeMap, BTreeSet};

use super::item::{Item, Occurrence, State};
use super::origin::{Origin, Origins};
use super::status::{self, Fate};
use super::{sources, standard_library};
use crate::advisories::{Database, Evidence, Sighting};
use crate::engine::repository::Repository;
use crate::engine::session::Session;
use crate::findings::{AdvisoryRow, AdvisoryStatus, Gap, Hint, Note, Report};
use crate::formats::advisory::{Advisory, is_among, is_part_of_go};
use crate::formats::text::listing;
use crate::formats::{GoVersion, Module, Name, Version};
use crate::report::advisories as words;
use crate::rules::exposure::{Exposure, Key, builds};
use crate::rules::{Analysis, not_checked, vulnerable_version};

pub struct Ledger<'a> {
    repository: &'a Repository,
    /// The projects before the plan.
    base: &'a [Analysis],
    /// The arguments of `--id`.
    ids: &'a [String],
    pub(super) items: Vec<Item>,
}

/// What comes of a scanner's finding.
enum Entry {
    /// An item has its row.
    Item,
    /// It is in the line on the standard library.
    StandardLibrary,
    Row(AdvisoryStatus, Version, String),
    PassedOver(Option<String>, Hint),
}

impl<'a> Ledger<'a> {
    pub(super) fn open(repository: &'a Repository, base: &'a [Analysis], ids: &'a [String]) -> Self {
        let mut ledger = Self { repository, base, ids, items: Vec::new() };
        // This may be the last chance to fail before something is written.
        standard_library::fetch(ledger.database());
        ledger.items = ledger.items_of(&State::of(base));
        ledger.items.retain(|item| item.is_reported || item.first().exposure.is_imported());
        ledger
    }

    pub(super) fn database(&self) -> &'a Database {
        self.repository.advisories.as_deref().expect("--security opens a database")
    }

    fn is_asked(&self, goes_by: impl Fn(&str) -> bool) -> bool {
        self.ids.is_empty() || self.ids.iter().any(|id| goes_by(id))
    }

    fn items_of(&self, state: &State) -> Vec<Item> {
        let mut by_key: BTreeMap<Key, Vec<Occurrence>> = BTreeMap::new();
        for (part, outcome) in self.repository.covered(state.parts) {
            for (key, exposure) in &state.exposures[part] {
                if self.is_asked(|id| exposure.advisory.goes_by(id)) {
                    let acceptance = exposure.acceptance(&state.parts[part].analyzer, outcome).cloned();
                    by_key.entry(*key).or_default().push(Occurrence {
                        part,
                        exposure: exposure.clone(),
                        acceptance,
                    });
                }
            }
        }
        let sightings = self.database().sightings.as_ref();
        let mut items = Vec::new();
        for ((id, ..), occurrences) in by_key {
            let is_reported = sightings.is_none_or(|all| all.iter().any(|sighting| sighting.id == id));
            items.push(Item::new(occurrences, is_reported));
        }
        items
    }

    /// Adds the rows and the gaps to the report. `after` are the projects after the plan.
    pub fn settle(&self, session: &Session, report: &mut Report, after: &[Analysis], is_written: bool) {
        let after = State::of(after);
        let mut rows = Vec::new();
        for item in &self.items {
            let fate = status::of(item, self.database(), self.base, &after);
            rows.push(self.enter(item, self.base, fate, report, is_written));
        }
        // The search brings in none, unless the rule is suppressed or the module is forked.
        for item in self.items_of(&after).iter().filter(|item| self.is_brought_in(item)) {
            let fate = status::of(item, self.database(), after.parts, &after);
            rows.push(self.enter(item, after.parts, fate, report, is_written));
        }
        self.settle_sightings(session, report, &mut rows);
        let of_go = self.settle_standard_library(report);
        self.admit_unmatched_ids(report, &rows, &of_go);
        report.advisories = Some(rows);
        report.findings.extend(sources::unread(self.database()));
        let acceptances = self.base.iter().flat_map(|part| &part.analyzer.policy.accepted_advisories);
        let expired = acceptances.filter(|acceptance| acceptance.has_expired()).map(words::expired);
        report.notices.extend(expired.collect::<BTreeSet<String>>());
        if self.database().sightings.is_some() && session.settings.database.is_some() {
            report.notices.push(words::DATABASE_UNUSED.to_owned());
        }
        report.notices.extend(self.database().modified.map(words::age));
    }

    /// Returns the advisories that its notices count.
    fn settle_standard_library(&self, report: &mut Report) -> Vec<Advisory> {
        let go = self.base[0].outcome.project.go.as_ref().map_or_else(GoVersion::undeclared, |go| go.version);
        let sightings: Vec<&Sighting> = self.sightings().collect();
        let mut counted = Vec::new();
        for (release, open) in standard_library::open(self.database(), &sightings, go.semantic()) {
            report.notices.push(standard_library::notice(self.database(), release, &open));
            counted.extend(open);
        }
        counted
    }

    fn is_brought_in(&self, later: &Item) -> bool {
        let earlier = self.items.iter().flat_map(|item| &item.occurrences);
        let earlier: Vec<&Occurrence> = earlier.filter(|found| found.exposure.is_imported()).collect();
        let was_there = |new: &Occurrence| {
            earlier.iter().any(|old| old.part == new.part && old.exposure.is_continued_by(&new.exposure))
        };
        !later.counted().all(was_there)
    }

    /// `parts` are the projects in which the item was found.
    fn enter(
        &self,
        item: &Item,
        parts: &[Analysis],
        Fate { status, message, by, is_settled }: Fate,
        report: &mut Report,
        is_written: bool,
    ) -> AdvisoryRow {
        let Occurrence { part, exposure, .. } = item.first();
        let fails = match status {
            AdvisoryStatus::Blocked | AdvisoryStatus::NoFix => true,
            AdvisoryStatus::Fixed => !is_written,
            // The plan may lead from a version that is affected to one that only may be.
            AdvisoryStatus::Unknown => item.is_to_be_cleared() && !is_written,
            AdvisoryStatus::Suppressed | AdvisoryStatus::NotImported => false,
        };
        if fails || status == AdvisoryStatus::Unknown {
            let mut finding = vulnerable_version::finding(parts[*part].subject(), exposure);
            finding.notes.retain(|note| !matches!(note, Note::Doubt(_)));
            finding.notes.push(Note::Text(message.clone()));
            report.findings.push(finding);
        }
        report.falls_short = report.falls_short.max(Some(fails));
        report.complete &= is_settled;
        let Exposure { advisory, module, .. } = exposure;
        let mut sightings = self.database().sightings_of(advisory.id, module.path);
        AdvisoryRow {
            id: advisory.id.to_string(),
            aliases: advisory.aliases.clone(),
            summary: advisory.summary.clone(),
            path: module.path,
            version: module.version,
            status,
            called: sightings.any(|sighting| sighting.evidence == Evidence::Called),
            by,
            message,
        }
    }

    fn sightings(&self) -> impl Iterator<Item = &'a Sighting> {
        let all = self.database().sightings.iter().flatten();
        all.filter(|sighting| self.is_asked(|id| sighting.goes_by(id)))
    }

    fn settle_sightings(&self, session: &Session, report: &mut Report, rows: &mut Vec<AdvisoryRow>) {
        let Some(all) = &self.database().sightings else { return };
        let origins = Origins::find(session, self.repository, all);
        let mut passed_over: BTreeMap<Option<String>, (Hint, Vec<&Sighting>)> = BTreeMap::new();
        for sighting in self.sightings() {
            match self.entry_for(sighting, &origins) {
                Entry::Item | Entry::StandardLibrary => {}
                Entry::Row(status, version, message) => add_row(rows, sighting, version, status, message),
                Entry::PassedOver(scanned, hint) => {
                    passed_over.entry(scanned).or_insert((hint, Vec::new())).1.push(sighting);
                }
            }
        }
        for (scanned, (hint, sightings)) in passed_over {
            let (findings, mut notes) = by_module(&sightings);
            notes.push(Note::Hint(hint));
            report
                .findings
                .push(not_checked::gap(Gap::PassedOver { findings, scanned }, notes, [], false).finding);
        }
    }

    fn entry_for(&self, sighting: &Sighting, origins: &Origins) -> Entry {
        if let Some(version) = sighting.version.filter(|_| sighting.is_ignored) {
            return Entry::Row(AdvisoryStatus::Suppressed, version, words::IGNORED.into());
        }
        if is_part_of_go(&sighting.path) {
            return Entry::StandardLibrary;
        }
        let origin = origins.of(sighting);
        if let Origin::Uncovered(file) = origin {
            return Entry::PassedOver(Some(file), Hint::CoverModule);
        }
        // A scanner may go by the require line where a replace decides the code.
        let is_seen = |found: &Exposure| {
            sighting.may_be_of(found.module.version) || sighting.may_be_of(found.selected.version)
        };
        if self.exposures_for(sighting).any(is_seen) {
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
            return Entry::Row(AdvisoryStatus::NotImported, version, words::OWN_MODULE.into());
        }
        if let Some(file) = origins.uncovered_with(Module::new(sighting.path, version)) {
            return Entry::PassedOver(Some(file), Hint::CoverModule);
        }
        match (origin, self.present_version(sighting.path)) {
            (Origin::Project, Some(_)) if self.exposures_for(sighting).next().is_some() => Entry::Item,
            (Origin::Project, Some(present)) => {
                Entry::Row(AdvisoryStatus::NotImported, version, words::outdated(present))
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

    /// An id that nothing knows may be mistyped, or newer than the database, so it is no clean result.
    fn admit_unmatched_ids(&self, report: &mut Report, rows: &[AdvisoryRow], of_go: &[Advisory]) {
        let mut unknown = Vec::new();
        for id in self.ids {
            let has_row = rows.iter().any(|row| is_among(id, &row.id, &row.aliases));
            if let Some(advisory) = of_go.iter().find(|advisory| !has_row && advisory.goes_by(id)) {
                report.notices.push(words::applies_to_go(advisory.id));
                continue;
            }
            if has_row || self.sightings().any(|seen| seen.goes_by(id)) {
                continue;
            }
            if self.database().knows(id) {
                report.notices.push(words::does_not_apply(id));
            } else {
                unknown.push(id.clone());
            }
        }
        if !unknown.is_empty() {
            let notes = vec![Note::Hint(Hint::CheckId)];
            report.findings.push(not_checked::gap(Gap::UnknownIds(unknown), notes, [], false).finding);
        }
    }
}

/// A scanner may have several findings for one advisory and version.
fn add_row(
    rows: &mut Vec<AdvisoryRow>,
    seen: &Sighting,
    version: Version,
    status: AdvisoryStatus,
    message: String,
) {
    if rows.iter().any(|row| row.id == *seen.id && row.path == seen.path && row.version == version) {
        return;
    }
    rows.push(AdvisoryRow {
        id: seen.id.to_string(),
        aliases: seen.aliases.clone(),
        summary: seen.summary.clone(),
        path: seen.path,
        version,
        status,
        called: false,
        by: Vec::new(),
        message,
    });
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
