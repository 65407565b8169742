//! The lists that `upgrade` and `migrate` add to a report, for text and Markdown alike.

use super::repairs::{self, hand_edit};
use super::{hold_causes, pins};
use crate::findings::{AdvisoryRow, AdvisoryStatus, Command, Confidence, Counts, Report};
use crate::formats::text::{count, listing};

const SHOWN_MENTIONS: usize = 12;
const SHOWN_OPTIONAL_EDITS: usize = 5;
/// More lines of cleared advisories than this would bury those that are left.
const SHOWN_CLEARED: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Imports,
    Pins,
    Repairs(Confidence),
    HandEdits,
    Mentions,
    MoreMentions,
    Advisories(AdvisoryStatus),
    Held,
    Superseded,
}

/// Each line is a subject and what is said about it.
pub struct Section {
    pub topic: Topic,
    pub lines: Vec<(String, String)>,
    /// It needs no attention, so it is shown only on request.
    pub is_minor: bool,
}

impl Topic {
    pub fn title(self) -> &'static str {
        match self {
            Self::Imports => "Imports",
            Self::Pins => "Pins that move",
            Self::Repairs(Confidence::Likely) => "Likely repairs, to be read",
            Self::Repairs(Confidence::Certain) => "Certain repairs",
            Self::HandEdits => "Edits to make by hand",
            Self::Mentions => "The old path also stands in",
            Self::MoreMentions => "More places with the old path",
            Self::Advisories(AdvisoryStatus::Blocked) => "Blocked",
            Self::Advisories(AdvisoryStatus::NoFix) => "Without a fix",
            Self::Advisories(AdvisoryStatus::Unknown) => "Unknown",
            Self::Advisories(AdvisoryStatus::Fixed) => "Cleared",
            Self::Advisories(AdvisoryStatus::Suppressed) => "Suppressed",
            Self::Advisories(AdvisoryStatus::NotImported) => "Not imported",
            Self::Held => "Held back",
            Self::Superseded => "Deprecated, or with a newer major",
        }
    }
}

/// A line of advisories names up to `shown_ids` of them.
pub fn of(report: &Report, shown_ids: usize) -> Vec<Section> {
    let major = |topic, lines| Section { topic, lines, is_minor: false };
    let minor = |section| Section { is_minor: true, ..section };
    let repaired = |confidence| major(Topic::Repairs(confidence), repairs::lines(report, confidence));
    let with = |status| major(Topic::Advisories(status), advisories(report, status, shown_ids));

    let mentions = report.mentions.iter().flatten();
    let mentions =
        mentions.map(|mention| (format!("{}:{}", mention.file, mention.line), mention.text.clone()));
    let mut cleared = with(AdvisoryStatus::Fixed);
    cleared.is_minor = cleared.lines.len() > SHOWN_CLEARED;
    let mut edits = major(Topic::HandEdits, report.hand_edits.iter().flatten().map(hand_edit).collect());
    // An upgrade works without them, and each hold names its first.
    edits.is_minor = report.command == Command::Upgrade && edits.lines.len() > SHOWN_OPTIONAL_EDITS;
    let held = hold_causes::grouped(report.held.as_deref().unwrap_or_default());
    let superseded = report.superseded.iter().flatten();

    let mut sections = vec![
        major(Topic::Imports, moves(report)),
        major(Topic::Pins, pins::lines(report)),
        repaired(Confidence::Likely),
        repaired(Confidence::Certain),
        edits,
        major(Topic::Mentions, mentions.clone().take(SHOWN_MENTIONS).collect()),
        minor(major(Topic::MoreMentions, mentions.skip(SHOWN_MENTIONS).collect())),
        with(AdvisoryStatus::Blocked),
        with(AdvisoryStatus::NoFix),
        with(AdvisoryStatus::Unknown),
        cleared,
        minor(with(AdvisoryStatus::Suppressed)),
        minor(with(AdvisoryStatus::NotImported)),
        major(Topic::Held, held.iter().map(|group| hold_causes::entry(group)).collect()),
        major(Topic::Superseded, superseded.map(|row| (row.path.to_string(), row.message.clone())).collect()),
    ];
    sections.retain(|section| !section.lines.is_empty());
    sections
}

fn moves(report: &Report) -> Vec<(String, String)> {
    let mut lines = Vec::new();
    for row in report.moves.iter().flatten() {
        let files = if row.to.is_some() { count(row.files.len(), "file") } else { listing(&row.files, 3) };
        let to = row.to.map_or(if row.is_dissolved { "several" } else { "?" }, |to| to.as_str());
        lines.push((format!("{} → {to}", row.from), format!("{} ({files})", row.evidence)));
    }
    lines
}

/// Advisories of one module with the same fate are one line.
fn advisories(report: &Report, status: AdvisoryStatus, shown_ids: usize) -> Vec<(String, String)> {
    let mut rows = Vec::from_iter(report.advisories.iter().flatten().filter(|row| row.status == status));
    rows.sort_by_key(|row| (row.path, row.version, &row.message, &row.id));
    let line = |same: &[&AdvisoryRow]| {
        let ids =
            same.iter().map(|row| if row.called { format!("{} (called)", row.id) } else { row.id.clone() });
        (
            format!("{} {}, {}", same[0].path, same[0].version, listing(ids, shown_ids)),
            same[0].message.clone(),
        )
    };
    rows.chunk_by(|a, b| (a.path, a.version, &a.message) == (b.path, b.version, &b.message))
        .map(line)
        .collect()
}

/// The first line of an `upgrade`.
pub fn verdict(report: &Report) -> String {
    let is_written = report.plan.as_ref().is_some_and(|plan| !plan.written.is_empty());
    let Counts { upgraded: moved, direct, held, .. } = report.counts.unwrap_or_default();
    let moves = match (moved, is_written) {
        (0, _) => "No module moves".to_owned(),
        (_, true) => format!("Upgraded {} ({direct} direct)", count(moved, "module")),
        (_, false) => format!("{} can be upgraded ({direct} direct)", count(moved, "module")),
    };
    let moves = moves + &repairs::tally(report);
    let line = match (&report.advisories, held) {
        (Some(rows), _) => {
            let with = |status| rows.iter().filter(|row| row.status == status).count();
            let unknown = Some(with(AdvisoryStatus::Unknown))
                .filter(|number| *number > 0)
                .map_or(String::new(), |number| format!(", {number} unknown"));
            let verb = if is_written { "cleared" } else { "can be cleared" };
            format!(
                "Advisories: {} {verb}, {} blocked, {} without a fix{unknown}. {moves}",
                with(AdvisoryStatus::Fixed),
                with(AdvisoryStatus::Blocked),
                with(AdvisoryStatus::NoFix)
            )
        }
        (None, 0) => moves,
        (None, held) => format!("{moves}, and {held} {} held back", if held == 1 { "is" } else { "are" }),
    };
    if report.is_complete() { line } else { format!("{line}; not everything could be checked") }
}
