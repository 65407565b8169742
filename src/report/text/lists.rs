//! The lists under the table: repairs, advisories, holds and the like.

use std::fmt::Write;

use super::{BOLD, Detail, Room};
use crate::findings::{Command, Confidence, Report};
use crate::formats::text::{count, listing, printable};
use crate::report::sections::{self, Section, Topic};
use crate::report::{hold_causes, test_runs};

const SHOWN_IDS: usize = 3;
/// The lines of each list, in an upgrade that fits on a screen in no other way.
const FEW_LINES: usize = 5;

/// Returns a sentence about the lists that are left out.
pub(super) fn write(out: &mut String, report: &Report, detail: Detail, room: Room) -> Option<String> {
    match detail {
        Detail::Quiet => return None,
        Detail::Verbose => {
            in_full(out, report);
            return None;
        }
        Detail::Normal => {}
    }
    // Any other plan is too small for a choice, or needs each line to be carried out.
    let room = if report.command == Command::Upgrade { room } else { Room::Full };
    let mut left_out = Vec::new();
    for section in sections::of(report, SHOWN_IDS) {
        let (title, lines) = (section.topic.title(), &section.lines);
        if section.is_minor || (room != Room::Full && can_wait(&section)) {
            left_out.push(format!("\"{title}\" ({})", count(lines.len(), "line")));
            continue;
        }
        let shown =
            if room == Room::Headlines && lines.len() > FEW_LINES + 1 { FEW_LINES } else { lines.len() };
        heading(out, title);
        lines[..shown].iter().for_each(|line| entry(out, "  ", line));
        if shown < lines.len() {
            let _ = writeln!(out, "  and {} (-v lists them)", count(lines.len() - shown, "more line"));
        }
    }
    (!left_out.is_empty()).then(|| format!("-v also lists {}.", listing(&left_out, left_out.len())))
}

/// Whether the plan is as good without a look at the list.
fn can_wait(section: &Section) -> bool {
    matches!(section.topic, Topic::Superseded | Topic::HandEdits | Topic::Repairs(Confidence::Certain))
}

fn in_full(out: &mut String, report: &Report) {
    for section in sections::of(report, usize::MAX) {
        heading(out, section.topic.title());
        if section.topic == Topic::Held {
            each_hold(out, report);
        } else {
            section.lines.iter().for_each(|line| entry(out, "  ", line));
        }
    }
    for failed in test_runs::behind_holds(report) {
        heading(out, &test_runs::fail(&failed.tests));
        for line in test_runs::output(failed) {
            let _ = writeln!(out, "  | {}", printable(&line));
        }
    }
}

fn each_hold(out: &mut String, report: &Report) {
    for group in hold_causes::grouped(report.held.as_deref().unwrap_or_default()) {
        entry(out, "  ", &hold_causes::entry(&group));
        if group.len() > 1 {
            group.iter().for_each(|row| entry(out, "    ", &hold_causes::alone(row)));
        }
    }
}

fn heading(out: &mut String, title: &str) {
    let _ = writeln!(out, "\n{BOLD}{}{BOLD:#}", printable(title));
}

fn entry(out: &mut String, indentation: &str, (subject, text): &(String, String)) {
    let _ = writeln!(out, "{indentation}{}", printable(&format!("{subject}: {text}").replace('\n', " ")));
}
