//! The lists that `upgrade` and `migrate` add to a report, for text and Markdown alike.

use super::pins;
use super::repairs::{self, hand_edit};
use crate::findings::{AdvisoryRow, AdvisoryStatus, Command, Held, HoldReason, Report};
use crate::formats::text::{count, listing};

const SHOWN_MENTIONS: usize = 12;
const SHOWN_OPTIONAL_EDITS: usize = 5;
/// More lines of cleared advisories than this would bury those that are left.
const SHOWN_CLEARED: usize = 10;

/// Each line is a subject and what is said about it.
pub struct Section {
    pub title: String,
    pub lines: Vec<(String, String)>,
    /// It needs no attention, so it is shown only on request.
    pub is_minor: bool,
}

pub fn of(report: &Report) -> Vec<Section> {
    let section = |title: &str, lines, is_minor| Section { title: title.to_owned(), lines, is_minor };
    let with =
        |status| advisories(report.advisories.iter().flatten().filter(move |row| row.status == status));
    let superseded =
        report.superseded.iter().flatten().map(|row| (row.path.to_string(), row.message.clone()));
    let moves = report.moves.iter().flatten().map(|row| {
        let files = if row.to.is_some() { count(row.files.len(), "file") } else { listing(&row.files, 3) };
        (
            format!(
                "{} → {}",
                row.from,
                row.to.map_or(if row.is_dissolved { "several" } else { "?" }, |to| to.as_str())
            ),
            format!("{} ({files})", row.evidence),
        )
    });
    let mentions = report
        .mentions
        .iter()
        .flatten()
        .map(|mention| (format!("{}:{}", mention.file, mention.line), mention.text.clone()));
    let cleared = with(AdvisoryStatus::Fixed);
    let are_many = cleared.len() > SHOWN_CLEARED;
    let edits: Vec<_> = report.hand_edits.iter().flatten().map(hand_edit).collect();
    // An upgrade works without them, and each hold names its first.
    let are_optional = report.command == Command::Upgrade && edits.len() > SHOWN_OPTIONAL_EDITS;
    let mut sections = vec![
        section("Imports", moves.collect(), false),
        section("Pins that move", pins::lines(report), false),
    ];
    sections.extend(repairs::sections(report));
    sections.extend([
        section("Edits to make by hand", edits, are_optional),
        section("The old path also stands in", mentions.clone().take(SHOWN_MENTIONS).collect(), false),
        section("More places with the old path", mentions.skip(SHOWN_MENTIONS).collect(), true),
        section("Blocked", with(AdvisoryStatus::Blocked), false),
        section("Without a fix", with(AdvisoryStatus::NoFix), false),
        section("Unknown", with(AdvisoryStatus::Unknown), false),
        section("Cleared", cleared, are_many),
        section("Suppressed", with(AdvisoryStatus::Suppressed), true),
        section("Not imported", with(AdvisoryStatus::NotImported), true),
        section("Held back", held(report.held.as_deref().unwrap_or_default()), false),
        section("Deprecated, or with a newer major", superseded.collect(), false),
    ]);
    sections.retain(|section| !section.lines.is_empty());
    sections
}

/// A family that the same `replace` lines pin is one line.
fn held(rows: &[Held]) -> Vec<(String, String)> {
    let mut rows: Vec<&Held> = rows.iter().collect();
    rows.sort_by_key(|row| {
        (row.reason, (row.reason == HoldReason::Replace).then_some(&row.message), row.path)
    });
    let line = |family: &[&Held]| {
        let latest = family
            .iter()
            .filter_map(|row| row.latest)
            .min()
            .map_or(String::new(), |latest| format!(" (newest {latest})"));
        (
            format!("{} {}{latest}", listing(family.iter().map(|row| row.path), 1), family[0].version),
            family[0].message.clone(),
        )
    };
    rows.chunk_by(|a, b| {
        a.reason == HoldReason::Replace && (a.version, &a.message) == (b.version, &b.message)
    })
    .map(line)
    .collect()
}

/// Advisories of one module with the same fate are one line.
fn advisories<'a>(rows: impl Iterator<Item = &'a AdvisoryRow>) -> Vec<(String, String)> {
    let mut rows: Vec<&AdvisoryRow> = rows.collect();
    rows.sort_by_key(|row| (row.path, row.version, &row.message, &row.id));
    let line = |same: &[&AdvisoryRow]| {
        let ids =
            same.iter().map(|row| if row.called { format!("{} (called)", row.id) } else { row.id.clone() });
        (format!("{} {}, {}", same[0].path, same[0].version, listing(ids, 3)), same[0].message.clone())
    };
    rows.chunk_by(|a, b| (a.path, a.version, &a.message) == (b.path, b.version, &b.message))
        .map(line)
        .collect()
}

/// The first line of an `upgrade`.
pub fn verdict(report: &Report) -> String {
    let is_written = report.plan.as_ref().is_some_and(|plan| !plan.written.is_empty());
    let moved = report.changes.iter().filter(|change| {
        !change.only_in_graph && change.from.is_some() && change.to.is_some() && !change.is_pinned()
    });
    let (moved, direct) = (moved.clone().count(), moved.filter(|change| change.direct).count());
    let moves = match (moved, is_written) {
        (0, _) => "No module moves".to_owned(),
        (_, true) => format!("Upgraded {} ({direct} direct)", count(moved, "module")),
        (_, false) => format!("{} can be upgraded ({direct} direct)", count(moved, "module")),
    };
    let moves = moves + &repairs::tally(report);
    let line = match (&report.advisories, report.held.as_ref().map_or(0, Vec::len)) {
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
