//! The account of a run: each advisory that goes in, and the row or the gap in which it comes out.

mod balance;
mod sightings;

pub use balance::balance;

use std::collections::{BTreeMap, BTreeSet};

use super::item::{Item, Occurrence, State};
use super::status::{self, Fate};
use super::{sources, standard_library};
use crate::advisories::{Database, Evidence, Sighting};
use crate::engine::repository::Repository;
use crate::engine::session::Session;
use crate::findings::{AdvisoryRow, AdvisoryStatus, Finding, FixPlan, Gap, Hint, Note, Notice};
use crate::formats::GoVersion;
use crate::formats::advisory::{Advisory, is_among};
use crate::report::advisories as words;
use crate::rules::exposure::{Exposure, Key};
use crate::rules::{Analysis, not_checked, vulnerable_version};

pub struct Ledger<'a> {
    repository: &'a Repository,
    /// The projects before the plan.
    base: &'a [Analysis],
    /// The arguments of `--id`.
    ids: &'a [String],
    pub(super) items: Vec<Item>,
}

/// What the ledger adds to the report.
#[derive(Default)]
pub struct Account {
    pub rows: Vec<AdvisoryRow>,
    pub findings: Vec<Finding>,
    pub notices: Vec<Notice>,
    /// The project on the disk still has an advisory that counts.
    pub falls_short: bool,
    /// The status of some advisory could not be found out.
    pub has_open_questions: bool,
}

impl Account {
    fn note(&mut self, sentence: String) {
        self.notices.push(Notice::Text(sentence));
    }

    fn add_gap(&mut self, gap: Gap, notes: Vec<Note>) {
        self.findings.push(not_checked::gap(gap, notes, [], false).finding);
    }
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
        let sightings = self.database().sightings.as_deref();
        let mut items = Vec::new();
        for ((id, ..), occurrences) in by_key {
            items.push(Item::new(id, occurrences, sightings));
        }
        items
    }

    /// Gives each advisory its row or its gap. `after` are the projects after the plan.
    pub(super) fn settle(&self, session: &Session, after: &State, plan: &FixPlan) -> Account {
        let database = self.database();
        let mut account = Account::default();
        for item in &self.items {
            self.enter(&mut account, item, self.base, after, plan);
        }
        // The search brings in no advisory, unless the rule is suppressed or the module is forked.
        for item in self.items_of(after).iter().filter(|item| self.is_brought_in(item)) {
            self.enter(&mut account, item, after.parts, after, plan);
        }
        self.settle_sightings(&mut account, session);
        let of_go = self.settle_standard_library(&mut account);
        self.admit_unmatched_ids(&mut account, &of_go);
        account.findings.extend(sources::unread(database));
        for sentence in self.expired_suppressions() {
            account.note(sentence);
        }
        if database.sightings.is_some() && session.settings.database.is_some() {
            account.note(words::DATABASE_UNUSED.to_owned());
        }
        if let Some(modified) = database.modified {
            account.note(words::age(modified));
        }
        account
    }

    fn expired_suppressions(&self) -> BTreeSet<String> {
        let acceptances = self.base.iter().flat_map(|part| &part.analyzer.policy.accepted_advisories);
        acceptances.filter(|acceptance| acceptance.has_expired()).map(words::expired).collect()
    }

    /// Returns the advisories that its notices count.
    fn settle_standard_library(&self, account: &mut Account) -> Vec<Advisory> {
        let go = self.base[0].outcome.project.go.as_ref().map_or_else(GoVersion::undeclared, |go| go.version);
        let sightings: Vec<&Sighting> = self.sightings().collect();
        let mut counted = Vec::new();
        for (release, open) in standard_library::open(self.database(), &sightings, go.semantic()) {
            account.note(standard_library::notice(self.database(), release, &open));
            counted.extend(open);
        }
        counted
    }

    fn is_brought_in(&self, later: &Item) -> bool {
        !later.counted().all(|new| self.was_imported_before(new))
    }

    fn was_imported_before(&self, new: &Occurrence) -> bool {
        let mut earlier = self.items.iter().flat_map(|item| &item.occurrences);
        earlier.any(|old| {
            old.part == new.part && old.exposure.is_imported() && old.exposure.is_continued_by(&new.exposure)
        })
    }

    /// Gives an item its row, and a finding if it needs attention. `parts` are the projects in which the item was found.
    fn enter(&self, account: &mut Account, item: &Item, parts: &[Analysis], after: &State, plan: &FixPlan) {
        let Fate { status, message, by, is_settled } = status::of(item, self.database(), parts, after);
        let is_written = !plan.written.is_empty();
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
            account.findings.push(finding);
        }
        account.falls_short |= fails;
        account.has_open_questions |= !is_settled;
        let Exposure { advisory, module, .. } = exposure;
        let mut sightings = self.database().sightings_of(advisory.id, module.path);
        account.rows.push(AdvisoryRow {
            id: advisory.id.to_string(),
            aliases: advisory.aliases.clone(),
            summary: advisory.summary.clone(),
            path: module.path,
            version: module.version,
            status,
            called: sightings.any(|sighting| sighting.evidence == Evidence::Called),
            by,
            message,
        });
    }

    fn sightings(&self) -> impl Iterator<Item = &'a Sighting> {
        let all = self.database().sightings.iter().flatten();
        all.filter(|sighting| self.is_asked(|id| sighting.goes_by(id)))
    }

    /// An id that nothing knows may be mistyped, or newer than the database, so it is no clean result.
    fn admit_unmatched_ids(&self, account: &mut Account, of_go: &[Advisory]) {
        let mut unknown = Vec::new();
        for id in self.ids {
            if account.rows.iter().any(|row| is_among(id, &row.id, &row.aliases)) {
                continue;
            }
            if let Some(advisory) = of_go.iter().find(|advisory| advisory.goes_by(id)) {
                account.note(words::applies_to_go(advisory.id));
                continue;
            }
            if self.sightings().any(|seen| seen.goes_by(id)) {
                continue;
            }
            if self.database().knows(id) {
                account.note(words::does_not_apply(id));
            } else {
                unknown.push(id.clone());
            }
        }
        if !unknown.is_empty() {
            account.add_gap(Gap::UnknownIds(unknown), vec![Note::Hint(Hint::CheckId)]);
        }
    }
}
