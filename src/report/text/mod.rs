//! The report for a terminal. It always has colour codes, which the output stream may strip.

mod findings;
mod lists;
mod tables;
mod upgrade_table;

use std::fmt::Write;

use anstream::adapter::strip_str;
use anstyle::{AnsiColor, Style};
use findings::dimmed_cost;
pub use findings::in_full;
pub use tables::table;

use super::{pins, shell, test_runs, verdict, words};
use crate::findings::{Advice, Command, FixPlan, Invocation, Notice, Report};
use crate::formats::text::printable;

pub const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GREEN: Style = AnsiColor::Green.on_default().bold();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

/// The lines that findings and changes may take together.
const SCREEN: usize = 42;
/// The lines and the columns for the whole report of an upgrade, whose long sentences wrap.
const WHOLE_SCREEN: usize = 50;
const COLUMNS: usize = 120;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Quiet,
    Normal,
    Verbose,
}

/// How much is said. Without `-v`, the first with which the report fits on a screen.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Room {
    Full,
    Brief,
    Headlines,
}

pub fn render(report: &Report, detail: Detail) -> String {
    if detail == Detail::Verbose {
        return within(report, detail, Room::Full).text;
    }
    // The output of a test has its own limit, and is what the reader has waited for.
    let failures = report.findings.iter().filter_map(|finding| finding.failure.as_ref());
    let screen = SCREEN + failures.map(|failed| test_runs::output(failed).len() + SCREEN / 2).sum::<usize>();
    for room in [Room::Full, Room::Brief] {
        let Rendered { text, body_lines } = within(report, detail, room);
        let fits = match report.command {
            Command::Upgrade => wrapped_lines(&text) <= WHOLE_SCREEN,
            _ => body_lines <= screen,
        };
        if fits {
            return text;
        }
    }
    within(report, detail, Room::Headlines).text
}

fn wrapped_lines(text: &str) -> usize {
    strip_str(text).to_string().lines().map(|line| line.chars().count().div_ceil(COLUMNS).max(1)).sum()
}

struct Rendered {
    text: String,
    /// Those of the findings and the table of changes.
    body_lines: usize,
}

fn within(report: &Report, detail: Detail, room: Room) -> Rendered {
    let mut out = head(report, detail);
    let head = out.len();
    if let Some(Advice { summary, commands }) = &report.advice {
        let _ = writeln!(out, "\n{GREEN}fix{GREEN:#}: {}", printable(summary));
        for command in commands {
            let _ = writeln!(out, "     {}", printable(&shell::line(command)));
        }
    }
    let is_upgrade = report.command == Command::Upgrade;
    let mut body = String::new();
    // An upgrade has few findings, and gives way in its lists.
    let room_of_findings = if is_upgrade && room == Room::Headlines { Room::Brief } else { room };
    let mut footer = Vec::from_iter(findings::write(&mut body, report, detail, room_of_findings));
    match detail {
        Detail::Quiet => {}
        Detail::Normal if is_upgrade => upgrade_table::write(&mut body, report, room),
        Detail::Normal => {
            tables::change_table(&mut body, report.command, &pins::other_changes(report), detail, room)
        }
        Detail::Verbose => tables::change_table(&mut body, report.command, &report.changes, detail, room),
    }
    out.push_str(&body);
    footer.extend(lists::write(&mut out, report, detail, room));

    // The table of an upgrade says the same as its commands.
    if let Some(plan) = &report.plan
        && (!is_upgrade || detail == Detail::Verbose)
    {
        self::plan(&mut out, plan, &report.invocation);
    } else if detail == Detail::Normal && !report.repair_diff.is_empty() {
        if room == Room::Full {
            out.push('\n');
            diff(&mut out, &report.repair_diff, "");
        } else {
            footer.push("-v also shows the diff of the repairs.".to_owned());
        }
    }

    // What has become of the plan stands at the top.
    let notices = words::notices(report).into_iter().filter(|notice| !matches!(notice, Notice::PlanEnd(_)));
    footer.extend(notices.map(|notice| notice.to_string()));
    if detail != Detail::Quiet && !footer.is_empty() {
        if out.len() > head {
            out.push('\n');
        }
        let _ = writeln!(out, "{}", printable(&footer.join("\n")));
    }
    Rendered { text: out, body_lines: body.lines().count() }
}

fn head(report: &Report, detail: Detail) -> String {
    let colour = match (report.summary.errors, report.summary.warnings) {
        (0, 0) if report.is_complete() => GREEN,
        (0, _) => YELLOW,
        _ => RED,
    };
    let mut out =
        format!("{colour}{}{colour:#} ({})\n", printable(&verdict::of(report)), words::extent(report));
    if detail != Detail::Quiet
        && let Some(end) = report.plan_end()
    {
        let _ = writeln!(out, "{}", printable(&end.to_string()));
    }
    out
}

fn plan(out: &mut String, plan: &FixPlan, invocation: &Invocation) {
    if plan.commands.is_empty() {
        return;
    }
    let title = if plan.complete { "plan" } else { "partial plan, which leaves what is above" };
    let _ = writeln!(out, "\n{BOLD}{title}{BOLD:#}:");
    for step in &plan.steps {
        let cost = dimmed_cost(step);
        let _ = writeln!(out, "  - {}{cost}", printable(&step.summary.to_string()));
    }
    out.push_str(if plan.steps.is_empty() { "" } else { "\n" });
    shell::of_plan(plan, invocation)
        .iter()
        .for_each(|line| out.push_str(&format!("  {}\n", printable(line))));
    out.push_str(if plan.diff.is_empty() { "" } else { "\n" });
    diff(out, &plan.diff, "");
}

fn diff(out: &mut String, diff: &str, indentation: &str) {
    for line in diff.lines() {
        let style = match line.as_bytes().first() {
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        let _ = writeln!(out, "{indentation}{style}{}{style:#}", printable(line));
    }
}
