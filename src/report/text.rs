//! The report for a terminal. It always has colour codes, which the output stream may strip.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use comfy_table::{Table, presets};

use super::{causes, changes, pins, sections, shell, test_runs, verdict, words};
use crate::findings::{
    Advice, Change, Command, Finding, Fix, FixPlan, Note, Notice, Removal, Report, Rule, Severity, Status,
};
use crate::formats::text::{count, listing, printable};

pub const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GREEN: Style = AnsiColor::Green.on_default().bold();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

/// More warnings than this are only counted, so that a report fits on a screen.
const SHOWN_WARNINGS: usize = 5;
/// The lines that findings and changes may take together.
const SCREEN: usize = 42;
const SHOWN_DIFF: usize = 16;
const SHOWN_HEADLINES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Quiet,
    Normal,
    Verbose,
}

/// How much is said of each finding. Without `-v`, the first with which the report fits on a screen.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Room {
    Full,
    Brief,
    Headlines,
}

pub fn render(report: &Report, detail: Detail) -> String {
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
    let head = out.len();
    if let Some(Advice { summary, commands }) = &report.advice {
        let _ = writeln!(out, "\n{GREEN}fix{GREEN:#}: {}", printable(summary));
        commands
            .iter()
            .for_each(|command| out.push_str(&format!("     {}\n", printable(&shell::line(command)))));
    }
    let body = |room| {
        let mut body = String::new();
        let hidden = findings(&mut body, report, detail, room);
        match detail {
            Detail::Quiet => {}
            Detail::Normal => {
                change_table(&mut body, report.command, &pins::other_changes(report), detail, room)
            }
            Detail::Verbose => change_table(&mut body, report.command, &report.changes, detail, room),
        }
        (body, hidden)
    };
    let has_own_table = report.command == Command::Upgrade;
    // The output of a test has its own limit, and is what the reader has waited for.
    let failures = report.findings.iter().filter_map(|finding| finding.failure.as_ref());
    let screen = SCREEN + failures.map(|failed| test_runs::output(failed).len() + SCREEN / 2).sum::<usize>();
    let fits = |(body, _): &(String, _)| {
        detail == Detail::Verbose || has_own_table || body.lines().count() <= screen
    };
    let (body, hidden) =
        [Room::Full, Room::Brief].into_iter().map(body).find(fits).unwrap_or_else(|| body(Room::Headlines));
    out.push_str(&body);
    for section in sections::of(report)
        .iter()
        .filter(|section| detail == Detail::Verbose || (detail == Detail::Normal && !section.is_minor))
    {
        let _ = writeln!(out, "\n{BOLD}{}{BOLD:#}", section.title);
        section.lines.iter().for_each(|(subject, text)| {
            out.push_str(&format!("  {}\n", printable(&format!("{subject}: {text}").replace('\n', " "))))
        });
    }
    if detail == Detail::Verbose {
        for failed in test_runs::behind_holds(report) {
            let _ = writeln!(out, "\n{BOLD}{}{BOLD:#}", printable(&test_runs::fail(&failed.tests)));
            for line in test_runs::output(failed) {
                let _ = writeln!(out, "  | {}", printable(&line));
            }
        }
    }
    let unshown =
        sections::of(report).into_iter().filter(|section| section.is_minor && detail == Detail::Normal);
    let unshown = listing(
        unshown.map(|section| format!("\"{}\" ({})", section.title, count(section.lines.len(), "line"))),
        3,
    );
    let hidden = hidden.into_iter().chain((!unshown.is_empty()).then(|| format!("-v also lists {unshown}.")));
    // The table of an upgrade says the same as its commands.
    if let Some(plan) = &report.plan
        && (report.command != Command::Upgrade || detail == Detail::Verbose)
    {
        self::plan(&mut out, plan);
    } else if detail == Detail::Normal && !report.repair_diff.is_empty() {
        out.push('\n');
        diff(&mut out, &report.repair_diff, "");
    }
    let mut footer = String::new();
    // What has become of the plan stands at the top.
    let notices = words::notices(report).into_iter().filter(|notice| !matches!(notice, Notice::PlanEnd(_)));
    let notices = notices.map(|notice| notice.to_string());
    if detail != Detail::Quiet {
        for notice in hidden.chain(notices) {
            let _ = writeln!(footer, "{}", printable(&notice));
        }
    }
    if !footer.is_empty() && out.len() > head {
        out.push('\n');
    }
    out + &footer
}

/// Returns a sentence about the findings that are only counted.
fn findings(out: &mut String, report: &Report, detail: Detail, room: Room) -> Option<String> {
    let mut hidden: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let (mut errors, mut warnings) = (0, 0);
    let shown = if detail == Detail::Verbose {
        words::findings(report).cloned().collect()
    } else {
        causes::joined(report)
    };
    for mut finding in shown {
        let is_advised =
            |fix: &Fix| report.advice.as_ref().is_some_and(|advice| advice.commands == fix.commands);
        let has_advice =
            detail != Detail::Verbose && finding.fixes.extract_if(.., |fix| is_advised(fix)).count() > 0;
        let finding = &finding;
        errors += usize::from(finding.counts() && finding.severity == Severity::Error);
        let is_old_error =
            finding.severity == Severity::Error && finding.suppressed.is_none() && !finding.counts();
        warnings += usize::from(finding.counts() && finding.severity == Severity::Warning);
        match (detail, finding.counts(), finding.severity) {
            (Detail::Verbose, ..) => in_full(out, finding, detail, false),
            (_, true, Severity::Error) if room == Room::Full => in_full(out, finding, detail, has_advice),
            (_, true, Severity::Error) if room == Room::Brief || errors <= SHOWN_HEADLINES => {
                in_brief(out, finding, room, has_advice)
            }
            (Detail::Normal, true, Severity::Warning) if warnings <= SHOWN_WARNINGS && room == Room::Full => {
                in_short(out, finding)
            }
            (Detail::Normal, true, Severity::Warning)
                if warnings <= SHOWN_WARNINGS && room == Room::Brief =>
            {
                in_brief(out, finding, Room::Headlines, false)
            }
            (Detail::Normal, ..) if is_old_error && room == Room::Full => {
                let _ = writeln!(
                    out,
                    "\n{DIM}error[{}]{DIM:#}: {}",
                    finding.rule.name(),
                    printable(&words::headline(finding))
                );
            }
            _ => {
                let kind = match finding.status {
                    _ if finding.suppressed.is_some() => "suppressed finding",
                    Some(Status::Resolved) => "resolved finding",
                    Some(Status::Inherited) => "older finding",
                    _ => finding.severity.name(),
                };
                hidden.entry(kind).or_default().push(finding.rule.name());
            }
        }
    }
    let describe = |(kind, rules): (&&str, &Vec<&str>)| {
        let (total, rules) = (count(rules.len(), kind), Vec::from_iter(BTreeSet::from_iter(rules.clone())));
        if matches!(*kind, "note" | "warning") { format!("{total} ({})", rules.join(", ")) } else { total }
    };
    let details = (room != Room::Full && errors + warnings > 0).then(|| "the details".to_owned());
    let hidden = listing(details.into_iter().chain(hidden.iter().map(describe)), 7);
    (!hidden.is_empty()).then(|| format!("-v also shows {hidden}."))
}

fn diagnostic(finding: &Finding, with_source: bool, notes: Vec<String>) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let safe = |text: &str| printable(text).into_owned();
    let mut group =
        Group::with_title(level.primary_title(safe(&words::headline(finding))).id(finding.rule.name()));
    if let Some(location) = &finding.location {
        let offset = |column: usize| {
            location.source.char_indices().nth(column - 1).map_or(location.source.len(), |(at, _)| at)
        };
        let mark = AnnotationKind::Primary.span(offset(location.column)..offset(location.end_column));
        let mark = mark.label(Some(safe(&location.label.to_string())).filter(|label| !label.is_empty()));
        group = match with_source && printable(&location.source) == location.source {
            true => group.element(
                Snippet::source(&location.source)
                    .line_start(location.line)
                    .path(safe(&location.file))
                    .annotation(mark),
            ),
            false => group
                .element(Origin::path(safe(&location.file)).line(location.line).char_column(location.column)),
        };
    }
    let notes = notes.iter().map(|note| Level::NOTE.no_name().message(safe(note)));
    Renderer::styled().term_width(200).render(&[group.elements(notes)])
}

/// With `has_advice`, its best fix stands at the top of the report.
pub fn in_full(out: &mut String, finding: &Finding, detail: Detail, has_advice: bool) {
    let verbose = detail == Detail::Verbose;
    let notes = [words::printed(finding, verbose), words::details(finding)].concat();
    let _ = writeln!(out, "\n{}", diagnostic(finding, true, notes));
    let shown = if detail == Detail::Quiet { usize::from(!has_advice) } else { usize::MAX };
    for (position, fix) in finding.fixes.iter().enumerate().take(shown) {
        let lead = if position > 0 {
            " or"
        } else if has_advice {
            "\n or"
        } else {
            "\nfix"
        };
        self::fix(out, lead, fix, verbose);
    }
    let has_commands = has_advice || finding.fixes.iter().any(|fix| !fix.kind.is_retreat());
    let shown =
        if verbose || !has_commands { finding.tried.len() } else { usize::from(finding.is_cut_short) };
    let tried = &finding.tried[finding.tried.len() - shown..];
    if !tried.is_empty() {
        let _ = writeln!(out, "\n{BOLD}tried{BOLD:#}:");
        tried.iter().for_each(|line| out.push_str(&format!("  - {}\n", printable(line))));
    }
}

fn in_brief(out: &mut String, finding: &Finding, room: Room, has_advice: bool) {
    let error = finding.compile_errors.first().map(words::place_and_brief);
    let notes = error
        .into_iter()
        .chain(finding.notes.iter().map(Note::to_string))
        .take(if finding.modules.is_empty() { 4 } else { 2 });
    let rendered = match room {
        Room::Headlines => diagnostic(&Finding { location: None, ..finding.clone() }, false, Vec::new()),
        _ => without_gutter(&diagnostic(finding, false, notes.collect())),
    };
    let _ = writeln!(out, "\n{rendered}");
    if let Some(best) = finding.fixes.first()
        && !has_advice
    {
        let _ = writeln!(
            out,
            "{GREEN}fix{GREEN:#}: {}{}",
            printable(&best.summary.to_string()),
            dimmed_cost(best)
        );
    }
    cut_short(out, finding);
}

fn without_gutter(rendered: &str) -> String {
    let is_gutter = |line: &&str| anstream::adapter::strip_str(line).to_string().trim() == "|";
    rendered.lines().filter(|line| !is_gutter(line)).collect::<Vec<_>>().join("\n")
}

fn in_short(out: &mut String, finding: &Finding) {
    const SHOWN_NOTES: usize = 3;
    let skipped = if finding.rule == Rule::StartupConflict {
        0
    } else if finding.notes.len() > SHOWN_NOTES || finding.state.is_some() {
        finding.notes.len().saturating_sub(1)
    } else {
        0
    };
    let rendered = diagnostic(finding, false, finding.notes[skipped..].iter().map(Note::to_string).collect());
    let _ = writeln!(out, "\n{}", without_gutter(&rendered));
    if let Some(best) = finding.fixes.first() {
        fix(out, "fix", best, false);
    }
    cut_short(out, finding);
}

/// Says that the search for fixes stopped early, if it did.
fn cut_short(out: &mut String, finding: &Finding) {
    if let Some(line) = finding.cut_short_line() {
        let _ = writeln!(out, "{BOLD}tried{BOLD:#}: {}", printable(line));
    }
}

fn fix(out: &mut String, lead: &str, fix: &Fix, verbose: bool) {
    let cost = dimmed_cost(fix);
    let _ = writeln!(out, "{GREEN}{lead}{GREEN:#}: {}{cost}", printable(&fix.summary.to_string()));
    let has_files = |removal: &&Removal| {
        removal.dependencies.iter().any(|dropped| !dropped.files.is_empty()) || !removal.imports.is_empty()
    };
    let removal = fix
        .removal
        .iter()
        .filter(has_files)
        .flat_map(|removal| words::removal_lines(removal, if verbose { usize::MAX - 1 } else { 3 }));
    for line in shell::lines(&fix.commands).into_iter().chain(removal) {
        let _ = writeln!(out, "     {}", printable(&line));
    }
    if let Some(whole) = &fix.diff {
        let lines = whole.lines().count();
        if verbose || lines <= SHOWN_DIFF {
            diff(out, whole, "     ");
        } else {
            let _ = writeln!(out, "     -v shows the diff, of {lines} lines");
        }
    }
}

fn dimmed_cost(fix: &Fix) -> String {
    words::cost(fix).map_or(String::new(), |cost| format!(" {DIM}({cost}){DIM:#}"))
}

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().copied());
    table.add_rows(
        rows.into_iter().map(|row| row.iter().map(|cell| printable(cell).into_owned()).collect::<Vec<_>>()),
    );
    table.trim_fmt()
}

fn change_table(out: &mut String, command: Command, all: &[Change], detail: Detail, room: Room) {
    if all.is_empty() {
        return;
    }
    let (mut shown, others) = match detail {
        Detail::Verbose => (all.iter().collect(), Vec::new()),
        _ => changes::listed_and_counted(command, all),
    };
    let listed = shown.len();
    if room != Room::Full {
        changes::cut_to_few(&mut shown);
    } else if command == Command::Upgrade && detail != Detail::Verbose {
        changes::cut_upgrade(&mut shown);
    }
    out.push('\n');
    if !shown.is_empty() {
        change_rows(out, &shown);
    }
    let mut rest = Vec::new();
    if shown.len() < listed {
        rest.push(count(listed - shown.len(), "more change"));
    }
    if !others.is_empty() {
        rest.push(changes::tally(&others));
    }
    if !rest.is_empty() {
        let _ = writeln!(out, " {} (-v lists them)", rest.join(", and "));
    }
}

fn change_rows(out: &mut String, shown: &[&Change]) {
    let rendered =
        table(&["module", "from", "to", ""], shown.iter().map(|change| changes::row(change).to_vec()));
    let mut styles = vec![BOLD];
    for change in shown {
        styles.push(if changes::is_surprise(change) { YELLOW } else { Style::new() });
    }
    for (line, style) in rendered.lines().zip(styles) {
        let _ = writeln!(out, "{style}{line}{style:#}");
    }
}

fn plan(out: &mut String, plan: &FixPlan) {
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
    shell::lines(&plan.commands).iter().for_each(|line| out.push_str(&format!("  {}\n", printable(line))));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::Version;

    #[test]
    fn lowered_modules_that_nothing_builds_are_listed_while_they_are_few() {
        let bare = Change::bare("example.com/a".into(), Version::parse("v1.1.0"), Version::parse("v1.0.0"));
        let lowered = |only_in_graph| Change { only_in_graph, ..bare.clone() };
        for (unbuilt, rows) in [(5, 6), (6, 1)] {
            let mut out = String::new();
            let changes = [vec![lowered(true); unbuilt], vec![lowered(false)]].concat();
            change_table(&mut out, Command::Audit, &changes, Detail::Normal, Room::Full);
            assert_eq!(out.matches("LOWERED").count(), rows);
            assert_eq!(out.contains("6 lowered but not built"), rows == 1);
        }
    }

    #[test]
    fn a_long_upgrade_keeps_its_surprises_and_counts_the_rest() {
        let direct = |from, to| Change {
            direct: true,
            ..Change::bare("example.com/a".into(), Version::parse(from), Version::parse(to))
        };
        for (raised, detail, rows, rest) in [
            (19, Detail::Normal, 20, None),
            (40, Detail::Normal, 10, Some(" 31 more changes (-v lists them)")),
            (40, Detail::Verbose, 41, None),
        ] {
            let changes =
                [vec![direct("v1.0.0", "v1.1.0"); raised], vec![direct("v1.1.0", "v1.0.0")]].concat();
            let mut out = String::new();
            change_table(&mut out, Command::Upgrade, &changes, detail, Room::Full);
            assert_eq!(out.matches("example.com/a").count(), rows);
            assert_eq!(out.lines().find(|line| line.contains("more")), rest);
            assert!(out.contains("LOWERED"));
        }
    }
}
