//! Findings and their fixes, in full or in brief.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{BOLD, DIM, Detail, GREEN, Room, diff};
use crate::findings::{Finding, Fix, Note, Removal, Report, Rule, Severity, Status};
use crate::formats::text::{count, listing, printable};
use crate::report::{causes, shell, words};

/// More warnings than this are only counted, so that a report fits on a screen.
const SHOWN_WARNINGS: usize = 5;
const SHOWN_DIFF: usize = 16;
const SHOWN_HEADLINES: usize = 8;

/// Returns a sentence about the findings that are only counted.
pub(super) fn write(out: &mut String, report: &Report, detail: Detail, room: Room) -> Option<String> {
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

pub(super) fn dimmed_cost(fix: &Fix) -> String {
    words::cost(fix).map_or(String::new(), |cost| format!(" {DIM}({cost}){DIM:#}"))
}
