//! Markdown, for a pull request's comment and a job's summary.

use std::fmt::Write;

use super::markup::{escape, fenced};
use super::{causes, changes, fixes, pins, sections, shell, test_runs, verdict, words};
use crate::findings::{Advice, Change, Command, Finding, Fix, Report, Severity, Status};
use crate::formats::text::count;

/// A comment holds 65,536 characters, and the Action adds a marker.
const MAX_SIZE: usize = 64_000;

/// The lines of the diff of a fix.
const SHOWN_DIFF: usize = 80;

/// How much goes in. Each is tried in turn, until the result fits.
struct Room {
    findings: usize,
    fixes: usize,
    rows: usize,
    picture: bool,
}

const ROOMS: [Room; 5] = [
    Room { findings: 100, fixes: 8, rows: 1000, picture: true },
    Room { findings: 30, fixes: 3, rows: 100, picture: true },
    Room { findings: 15, fixes: 1, rows: 20, picture: false },
    Room { findings: 3, fixes: 1, rows: 0, picture: false },
    Room { findings: 0, fixes: 0, rows: 0, picture: false },
];

pub fn render(report: &Report) -> String {
    let fitting = ROOMS.iter().map(|room| within(report, room)).find(|text| text.len() <= MAX_SIZE);
    fitting.unwrap_or_else(|| heading(report))
}

fn heading(report: &Report) -> String {
    let mark = match (report.summary.errors, report.summary.warnings) {
        (0, 0) if report.is_complete() => "✅",
        (0, _) => "⚠️",
        _ => "❌",
    };
    format!("### {mark} modclash: {}\n", escape(&words::clipped(&verdict::of(report), 2000)))
}

fn within(report: &Report, room: &Room) -> String {
    let mut out = heading(report);
    if let Some(Advice { summary, commands }) = &report.advice
        && room.fixes > 0
    {
        let _ = write!(
            out,
            "\n**Fix:** {}\n\n{}",
            escape(summary),
            fenced("sh", &shell::lines(commands).join("\n"))
        );
    }
    let findings = causes::joined(report);
    let (main, minor): (Vec<&Finding>, Vec<&Finding>) =
        findings.iter().partition(|f| f.counts() && f.severity > Severity::Note);
    main.iter().take(room.findings).for_each(|found| finding(&mut out, found, report.advice.as_ref(), room));
    if main.len() > room.findings {
        let _ = writeln!(
            out,
            "\n{} did not fit here. Run modclash to see all.",
            count(main.len() - room.findings, "more finding")
        );
    }
    let is_upgrade = report.command == Command::Upgrade;
    let mut direct = pins::other_changes(report);
    direct.retain(|change| is_upgrade && changes::stands_out(report.command, change));
    if !direct.is_empty() {
        let _ = write!(out, "\n{}", change_table(report.command, &direct, room.rows));
    }
    for sections::Section { title, lines, is_minor } in sections::of(report) {
        let items = lines
            .iter()
            .take(room.rows)
            .map(|(subject, text)| format!("- **{}**: {}\n", escape(subject), escape(text)));
        let list: String = items
            .chain((lines.len() > room.rows).then(|| format!("- and {} more\n", lines.len() - room.rows)))
            .collect();
        match is_minor {
            true => folded(&mut out, &title, &list),
            false => out.push_str(&format!("\n#### {title}\n\n{list}")),
        }
    }
    // Any other plan shows its whole diff.
    if (is_upgrade || room.fixes < 2) && !report.repair_diff.is_empty() && room.rows > 0 {
        folded(
            &mut out,
            "Diff of the repairs",
            &fenced("diff", &first_lines(&report.repair_diff, room.rows)),
        );
    }
    for failed in test_runs::behind_holds(report).into_iter().take(room.fixes) {
        folded(&mut out, "Output of a failing test", &fenced("text", &test_runs::output(failed).join("\n")));
    }
    if let Some(plan) = report.plan.as_ref().filter(|plan| !plan.commands.is_empty() && room.rows > 0) {
        let commands = fenced("sh", &shell::lines(&plan.commands).join("\n"));
        match is_upgrade || room.fixes < 2 {
            true => folded(&mut out, "Commands", &commands),
            false => out.push_str(&format!("\n{commands}\n{}", fenced("diff", &plan.diff))),
        }
    }
    if let Some(picture) = &report.picture
        && room.picture
        && !main.is_empty()
    {
        folded(&mut out, "Picture", &fenced("mermaid", picture));
    }
    if !report.changes.is_empty() {
        folded(
            &mut out,
            &count(report.changes.len(), "module change"),
            &change_table(report.command, &report.changes, room.rows),
        );
    }
    let (resolved, others): (Vec<&Finding>, Vec<&Finding>) =
        minor.into_iter().partition(|f| f.status == Some(Status::Resolved));
    for (noun, findings) in [("resolved finding", resolved), ("other finding", others)]
        .into_iter()
        .filter(|(_, list)| !list.is_empty())
    {
        let line = |f: &&Finding| {
            format!("- {} `{}`: {}\n", f.severity.name(), f.rule.name(), escape(&words::headline(f)))
        };
        folded(
            &mut out,
            &count(findings.len(), noun),
            &findings.iter().take(room.rows).map(line).collect::<String>(),
        );
    }
    let notices: Vec<String> =
        words::notices(report).iter().take(room.findings).map(|notice| escape(&notice.to_string())).collect();
    let _ = writeln!(
        out,
        "\n<sub>{}</sub>",
        format!("{}. {}", words::extent(report), notices.join(" ")).trim_end()
    );
    out
}

fn finding(out: &mut String, finding: &Finding, advice: Option<&Advice>, room: &Room) {
    let _ = writeln!(
        out,
        "\n#### {} `{}`: {}\n",
        finding.severity.name(),
        finding.rule.name(),
        escape(&words::headline(finding))
    );
    let errors = words::printed(finding, false);
    if !errors.is_empty() {
        let _ = writeln!(out, "{}", fenced("text", &errors.join("\n")));
    }
    let place = finding.location.iter().map(|at| format!("{}, line {}", at.file, at.line));
    place.chain(words::details(finding)).for_each(|line| out.push_str(&format!("- {}\n", escape(&line))));
    let is_advised = |fix: &Fix| advice.is_some_and(|advice| advice.commands == fix.commands);
    let mut fixes = finding.fixes.iter().filter(|fix| !is_advised(fix)).take(room.fixes);
    if !finding.fixes.iter().any(is_advised)
        && let Some(best) = fixes.next()
    {
        out.push_str(&fix("Fix", best));
    }
    let others: Vec<String> = fixes.map(|other| fix("Or", other)).collect();
    if !others.is_empty() {
        folded(out, &count(others.len(), "other way"), others.concat().trim_start());
    }
    if (finding.fixes.is_empty() || finding.is_cut_short) && !finding.tried.is_empty() {
        folded(
            out,
            "What was tried",
            &finding.tried.iter().map(|line| format!("- {}\n", escape(line))).collect::<String>(),
        );
    }
}

fn fix(lead: &str, fix: &Fix) -> String {
    let body = match (&fix.removal, &fix.diff) {
        (Some(removal), _) => {
            words::removal_lines(removal, 5).iter().map(|line| format!("- {}\n", escape(line))).collect()
        }
        (None, Some(diff)) => fenced("diff", &first_lines(diff, SHOWN_DIFF)),
        (None, None) => fenced("sh", &shell::lines(&fix.commands).join("\n")),
    };
    format!("\n**{lead}:** {}\n\n{body}", escape(&fixes::with_cost(fix)))
}

fn first_lines(text: &str, limit: usize) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    if lines.len() > limit {
        let more = format!("… and {}", count(lines.len() - limit, "more line"));
        lines.truncate(limit);
        lines.push(more);
    }
    lines.join("\n")
}

fn change_table(command: Command, changes: &[Change], rows: usize) -> String {
    let mut ordered: Vec<&Change> = changes.iter().collect();
    ordered.sort_by_key(|change| !changes::stands_out(command, change));
    let row =
        |change: &&Change| format!("| {} |\n", changes::row(change).map(|cell| escape(&cell)).join(" | "));
    let table: String = ordered.iter().take(rows).map(row).collect();
    let rest =
        if changes.len() > rows { format!("\nand {} more\n", changes.len() - rows) } else { String::new() };
    format!("| Module | From | To | Why |\n|---|---|---|---|\n{table}{rest}")
}

fn folded(out: &mut String, title: &str, body: &str) {
    let _ = write!(out, "\n<details><summary>{title}</summary>\n\n{body}\n</details>\n");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::{Draft, Headline, Note, Rule, Survey};

    #[test]
    fn a_huge_report_loses_detail_and_keeps_its_verdict() {
        let long = Finding {
            notes: vec![Note::Text("x".repeat(3000))],
            ..Finding::new(Rule::ApiBreak, Severity::Error, Headline::Text("broken".into()))
        };
        let survey =
            Survey { subject: "example.com/app".into(), findings: vec![long; 500], ..Survey::default() };
        let text = render(&Report::new(Draft::new(Command::Check, survey)));
        assert!(text.len() <= MAX_SIZE);
        assert!(text.contains("has 500 errors") && text.contains("485 more findings"), "{}", &text[..200]);
    }
}
