//! Markdown, for a pull request's body or comment and a job's summary.
//!
//! Start at [`render`]. `pull_request` lays out an upgrade, and `review` any other report. Both write to a
//! `Page`, which keeps foreign text inert through `markup` and cuts what the room does not allow.

mod findings;
mod markup;
mod page;
mod proof;
mod pull_request;
mod review;

use page::{Page, Room};

use super::links::Links;
use super::{verdict, words};
use crate::findings::{Command, PlanEnd, Report};
use crate::io::ci_log;

/// A body or a comment holds 65,536 characters, and a workflow adds a marker or a line of its own.
const MAX_SIZE: usize = 64_000;

const THE_REST: &str =
    "\nNot everything fits here. The JSON report has all of it, and `-v` prints it in a terminal.\n";

pub fn render(report: &Report, links: &Links) -> String {
    for room in rooms() {
        let mut page = Page::new(links, room);
        page.push(&heading(report));
        if report.command == Command::Upgrade {
            pull_request::write(&mut page, report);
        } else {
            review::write(&mut page, report);
        }
        if page.is_cut {
            page.push(THE_REST);
        }
        if ci_log::inert(&page.text).len() <= MAX_SIZE {
            return page.text;
        }
    }
    heading(report) + THE_REST
}

/// From the largest to the smallest. What is folded gives way first, and the rest by a tenth at a time.
fn rooms() -> Vec<Room> {
    let mut room = Room { findings: 100, fixes: 8, rows: 1000, folded_rows: 1000, picture: true };
    let mut rooms = vec![room, Room { folded_rows: 100, ..room }];
    room = Room { findings: 30, fixes: 3, folded_rows: 20, ..room };
    while room.rows > 20 {
        rooms.push(room);
        room.rows -= room.rows / 10;
    }
    rooms.extend([
        Room { findings: 15, fixes: 1, rows: 20, folded_rows: 10, picture: false },
        Room { findings: 3, fixes: 1, rows: 5, folded_rows: 0, picture: false },
        Room { findings: 0, fixes: 0, rows: 0, folded_rows: 0, picture: false },
    ]);
    rooms
}

fn heading(report: &Report) -> String {
    let is_stuck = matches!(report.plan_end(), Some(PlanEnd::BrokenBefore(_)));
    let mark = match (report.summary.errors, report.summary.warnings) {
        (0, 0) if report.is_complete() && !is_stuck => "✅",
        (0, _) => "⚠️",
        _ => "❌",
    };
    format!("### {mark} modclash: {}\n", markup::escape(&words::clipped(&verdict::of(report), 2000)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::{Change, Draft, Finding, Headline, Note, Rule, Severity, Survey};
    use crate::formats::Version;

    fn rendered(command: Command, survey: Survey) -> String {
        let text = render(&Report::new(Draft::new(command, survey)), &Links::default());
        assert!(text.len() <= MAX_SIZE && text.ends_with(THE_REST));
        text
    }

    #[test]
    fn a_huge_report_loses_detail_and_keeps_its_verdict() {
        let long = Finding {
            notes: vec![Note::Text("x".repeat(3000))],
            ..Finding::new(Rule::ApiBreak, Severity::Error, Headline::Text("broken".into()))
        };
        let survey =
            Survey { subject: "example.com/app".into(), findings: vec![long; 500], ..Survey::default() };
        let text = rendered(Command::Check, survey);
        assert!(text.contains("has 500 errors") && text.contains("485 more findings"), "{}", &text[..200]);
    }

    #[test]
    fn a_huge_upgrade_keeps_its_direct_changes_and_its_counts() {
        let change = |number: usize| {
            let path = format!("example.com/a-module-with-a-rather-long-path/number{number}");
            let bare = Change::bare(path.as_str().into(), Version::parse("v1.0.0"), Version::parse("v1.1.0"));
            Change { direct: number < 300, ..bare }
        };
        let text = rendered(
            Command::Upgrade,
            Survey { changes: (0..3000).map(change).collect(), ..Survey::default() },
        );
        assert!(text.contains("3000 modules can be upgraded (300 direct)"));
        assert!(text.contains("2700 indirect upgrades") && text.contains("and 2600 more"));
        assert_eq!(text.matches("| example.com/").count(), 400);
    }
}
