//! Wording that several formats share.

use super::{builds, shell, test_runs};
use crate::findings::{
    Command, CompileError, Finding, Fix, FixKind, Note, Notice, Proof, Removal, Report, Rule, Status,
};
use crate::formats::text::{count, listing, printable};

/// How many of the compiler's messages a finding shows.
const SHOWN_ERRORS: usize = 3;

/// The findings to show. Advisories and edits to make by hand are left to their own lists, where there are such.
pub fn findings(report: &Report) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(|finding| {
        (report.advisories.is_none() || finding.rule != Rule::VulnerableVersion)
            && (report.command != Command::Migrate || !finding.is_in_own_code() || !finding.counts())
    })
}

/// What was looked at.
pub fn extent(report: &Report) -> String {
    let what = if report.command.compares() || !report.changes.is_empty() { "" } else { "dependencies " };
    let mut parts = vec![count(report.modules.len(), "module")];
    parts.extend((report.package_count > 0).then(|| count(report.package_count, "package")));
    if !report.type_checked.is_empty() {
        parts.push(format!("{what}type-checked {}", builds::extent(&report.builds)));
    }
    parts.join(", ")
}

/// The sentences that belong under every report.
pub fn notices(report: &Report) -> Vec<Notice> {
    let assumed = report.assumed_imports.iter().map(|assumed| {
        let what = if let [only] = assumed.packages[..] {
            only.to_string()
        } else {
            format!("{} of its packages", assumed.packages.len())
        };
        format!(
            "Nothing imports {} yet, so it is taken as imported ({what}); --import narrows that.",
            assumed.module.path
        )
    });
    let verified =
        report.verification.iter().map(|verification| match (verification.agrees, &verification.go_error) {
            (true, None) if verification.built => "Verified: go builds the project and its tests.".to_owned(),
            (false, _) if verification.built => {
                format!("This report follows the real build: {}.", listing(&verification.differences, 3))
            }
            (true, None) => "Verified: the real go command gives the same result.".to_owned(),
            (true, Some(_)) => "Verified: the real go command fails too.".to_owned(),
            (false, _) => format!(
                "go disagrees, which is a bug in modclash; please report it. This report follows go: {}.",
                listing(&verification.differences, 3)
            ),
        });
    let mut notices: Vec<Notice> = assumed.map(Notice::Text).collect();
    notices.extend_from_slice(&report.notices);
    notices.extend(report.held.as_deref().and_then(builds::leaving_out).map(Notice::Aside));
    notices.extend(verified.map(Notice::Text));
    if let Some(folder) = report.invocation.folder.as_ref().filter(|_| has_commands(report)) {
        notices.push(Notice::Aside(format!("Run any command of this report in {folder}.")));
    }
    notices
}

fn has_commands(report: &Report) -> bool {
    let mut fixes = report.findings.iter().flat_map(|finding| &finding.fixes);
    report.advice.is_some() || report.plan.is_some() || fixes.any(|fix| !fix.commands.is_empty())
}

/// `in a and b`, for members of a repository other than the analysed folder alone.
pub fn within(members: &[String]) -> Option<String> {
    (!members.is_empty() && members != ["."]).then(|| format!("in {}", listing(members, 3)))
}

/// Marks such as `(there before)` that follow a finding's message.
pub fn headline(finding: &Finding) -> String {
    // A gap names its platform itself, where that matters.
    let builds = if finding.rule == Rule::NotChecked { None } else { builds::of_finding(&finding.builds) };
    let marks = [
        builds,
        within(&finding.members),
        finding.assumed.then(|| "once it is imported".to_owned()),
        (finding.status == Some(Status::Inherited)).then(|| "there before".to_owned()),
        (finding.status == Some(Status::Resolved)).then(|| "resolved".to_owned()),
        finding.suppressed.as_ref().map(|reason| format!("suppressed: {reason}")),
    ];
    marks.iter().flatten().fold(finding.message.to_string(), |line, mark| format!("{line} ({mark})"))
}

/// What the compiler or a test has printed.
pub fn printed(finding: &Finding, verbose: bool) -> Vec<String> {
    if let Some(failed) = &finding.failure {
        return test_runs::output(failed);
    }
    let shown = if verbose { usize::MAX } else { SHOWN_ERRORS };
    let line = |error: &CompileError| {
        let message =
            if verbose { error.message.as_str() } else { error.message.lines().next().unwrap_or_default() };
        if error.line == 0 {
            format!("{}: {message}", error.package)
        } else {
            format!("{}:{}:{}: {message}", error.file, error.line, error.column)
        }
    };
    let hidden = finding.compile_errors.len().saturating_sub(shown);
    let lines = finding.compile_errors.iter().take(shown).map(line);
    lines.chain((hidden > 0).then(|| format!("and {hidden} more"))).collect()
}

/// The notes with the chain of imports, which reads best before the consequence.
pub fn details(finding: &Finding) -> Vec<String> {
    let mut notes = finding.notes.clone();
    let place = if finding.compile_errors.is_empty() { notes.len().saturating_sub(1) } else { notes.len() };
    notes.splice(
        place..place,
        (!finding.import_chain.is_empty()).then(|| Note::Imports(finding.import_chain.clone())),
    );
    notes.iter().map(Note::to_string).collect()
}

/// What a fix costs, if that is worth saying.
pub fn cost(fix: &Fix) -> Option<String> {
    let cost = &fix.cost;
    let is_directive = matches!(fix.kind, FixKind::Replace | FixKind::Exclude);
    let local = if is_directive {
        "does not reach consumers, and blocks `go install pkg@version`"
    } else {
        "does not protect consumers"
    };
    let parts = [
        // Moves are counted from the change that was asked for, which these two kinds take back.
        (cost.modules_moved > 1 && !matches!(fix.kind, FixKind::Hold | FixKind::Drop)).then(|| {
            format!(
                "moves {} modules{}",
                cost.modules_moved,
                if cost.lowers { ", not all of them up" } else { "" }
            )
        }),
        cost.go_line.as_ref().map(|go| format!("raises the go line to {go}")),
        (!cost.reaches_consumers && fix.kind != FixKind::Drop).then(|| local.to_owned()),
        (fix.proof == Proof::None && fix.kind != FixKind::Edit)
            .then(|| "not proved, for lack of data".to_owned()),
        (fix.proof == Proof::Go).then(|| "proved with go".to_owned()),
    ];
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty())
}

/// For a `drop`: one line for each thing that has to go.
pub fn removal_lines(removal: &Removal, shown: usize) -> Vec<String> {
    let dependencies = removal.dependencies.iter().map(|dropped| {
        let files =
            (!dropped.files.is_empty()).then(|| format!("imported by {}", listing(&dropped.files, shown)));
        let leaving = (dropped.modules_leaving > 0)
            .then(|| format!("takes {} with it", count(dropped.modules_leaving, "other module")));
        let facts: Vec<String> = files.into_iter().chain(leaving).collect();
        if facts.is_empty() {
            dropped.module.path.to_string()
        } else {
            format!("{}: {}", dropped.module.path, facts.join("; "))
        }
    });
    let imports = removal
        .imports
        .iter()
        .map(|import| format!("{}: imported by {}", import.package, listing(&import.files, shown)));
    dependencies.chain(imports).collect()
}

/// A finding as plain text, for an annotation or a SARIF result.
pub fn plain(finding: &Finding) -> String {
    let mut lines = vec![headline(finding)];
    lines.extend(printed(finding, false));
    if let Some(fix) = finding.fixes.first() {
        lines.push(format!("\nFix: {}", fix.summary));
        lines.extend(fix.commands.iter().map(|command| format!("  {}", shell::line(command))));
    }
    lines.extend(finding.fixes.iter().skip(1).take(3).map(|fix| format!("Or: {}", fix.summary)));
    lines.push(String::new());
    lines.extend(details(finding));
    printable(lines.join("\n").trim_end()).into_owned()
}

/// At most `limit` bytes of a text.
pub fn clipped(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let end = (0..=limit.saturating_sub(3)).rev().find(|end| text.is_char_boundary(*end)).unwrap_or(0);
    format!("{}…", &text[..end])
}

/// A compiler's message without the types that it adds in brackets.
pub fn brief(message: &str) -> String {
    const ASIDES: [&str; 4] = ["(type ", "(variable of ", "(value of ", "(constant "];
    let (line, mut text, mut depth) = (message.lines().next().unwrap_or_default(), String::new(), 0_usize);
    for (at, c) in line.char_indices() {
        match c {
            '(' if depth > 0 || ASIDES.iter().any(|start| line[at..].starts_with(start)) => depth += 1,
            ')' if depth > 0 => depth -= 1,
            _ => text.extend((depth == 0).then_some(c)),
        }
    }
    clipped(&text.split_whitespace().collect::<Vec<_>>().join(" "), 110)
}

pub fn place_and_brief(error: &CompileError) -> String {
    format!("{}:{}: {}", error.file, error.line, brief(&error.message))
}
