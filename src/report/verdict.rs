//! The first line of a report.

use super::{causes, migration, sections};
use crate::findings::{Command, Finding, Report, Severity};
use crate::formats::text::{count, listing};

pub fn of(report: &Report) -> String {
    match report.command {
        Command::Upgrade => return sections::verdict(report),
        Command::Migrate => return migration::verdict(report),
        _ => {}
    }
    let (summary, subject) = (&report.summary, &report.subject);
    let is_error = |finding: &&Finding| finding.counts() && finding.severity == Severity::Error;
    let causes = Some(causes::joined(report).iter().filter(is_error).count())
        .filter(|causes| *causes < summary.errors);
    let causes = causes.map_or(String::new(), |causes| format!(" from {}", count(causes, "cause")));
    let counts = [(summary.errors, "error", causes.as_str()), (summary.warnings, "warning", "")];
    let found = listing(
        counts
            .iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, rest)| count(*number, noun) + rest),
        2,
    );
    let mut line = match (report.command, summary.errors > 0, report.is_complete(), found.is_empty()) {
        (Command::Audit, true, ..) => format!("{subject} would break the project: {found}"),
        (Command::Diff, true, ..) => format!("{subject} breaks the project: {found}"),
        (_, false, false, _) => format!("{subject} could not be checked in full"),
        (Command::Audit, _, _, true) => format!("{subject} would break nothing"),
        (Command::Audit, ..) => format!("{subject} would break nothing, with {found}"),
        (Command::Diff, _, _, true) => format!("{subject} introduces no conflict"),
        (Command::Diff, ..) => format!("{subject} introduces no error, and {found}"),
        (.., true) => format!("{subject} has no conflicts"),
        (_, false, ..) => format!("{subject} has no errors, and {found}"),
        _ => format!("{subject} has {found}"),
    };
    if summary.errors > 0 && !report.is_complete() {
        line.push_str(", and could not be checked in full");
    }
    if summary.resolved > 0 {
        line.push_str(&format!("; it resolves {}", count(summary.resolved, "finding")));
    }
    line
}
