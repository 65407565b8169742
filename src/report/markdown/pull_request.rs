//! An upgrade as the body of a pull request: what was proved, what has to be read, what changes, and what is left.

use super::markup::{escape, link};
use super::page::Page;
use super::{findings, proof};
use crate::findings::{
    AdvisoryBalance, AdvisoryStatus, Change, Confidence, Finding, Held, KnownAdvisory, Notice, PlanEnd,
    Report, Severity, Status,
};
use crate::formats::modfile::Source;
use crate::formats::text::{count, listing};
use crate::report::links::Links;
use crate::report::moved_modules::{self, Row, Tables};
use crate::report::sections::{self, Section, Topic};
use crate::report::{causes, hold_causes, test_runs, words};

pub fn write(page: &mut Page, report: &Report) {
    let all = sections::of(report, usize::MAX);
    let section = |topic| all.iter().find(|section| section.topic == topic);
    let findings = causes::joined(report);
    let notices = words::notices(report);

    proof::write(page, report);

    let to_read =
        Vec::from_iter(notices.iter().filter(|notice| is_to_be_read(notice)).map(ToString::to_string));
    if !to_read.is_empty() {
        page.title("Before you merge");
        page.sentences(&to_read);
    }
    findings::in_full(
        page,
        report,
        &Vec::from_iter(findings.iter().filter(|found| findings::is_main(found))),
    );
    repairs(
        page,
        report,
        section(Topic::Repairs(Confidence::Likely)),
        section(Topic::Repairs(Confidence::Certain)),
    );
    for status in
        [AdvisoryStatus::Blocked, AdvisoryStatus::NoFix, AdvisoryStatus::Unknown, AdvisoryStatus::Fixed]
    {
        if let Some(advisories) = section(Topic::Advisories(status)) {
            page.section(advisories);
        }
    }

    changes(page, report, section(Topic::Pins));
    if let Some(causes) = section(Topic::Held) {
        held(page, report, causes);
    }

    for topic in [Topic::HandEdits, Topic::Superseded, Topic::Advisories(AdvisoryStatus::Suppressed)] {
        if let Some(section) = section(topic) {
            page.folded(topic.title(), |page| page.lines_of(section));
        }
    }
    if let Some(balance) = &report.advisory_balance {
        advisories(page, balance);
    }
    let is_older_error = |finding: &&Finding| {
        finding.severity == Severity::Error
            && finding.status == Some(Status::Inherited)
            && finding.suppressed.is_none()
    };
    findings::in_brief(page, "older error", &Vec::from_iter(findings.iter().filter(is_older_error)));
    footer(page, report, &notices);
}

fn is_to_be_read(notice: &Notice) -> bool {
    !matches!(notice, Notice::Tests(_) | Notice::Aside(_) | Notice::PlanEnd(_) | Notice::TypesSkipped)
}

fn repairs(page: &mut Page, report: &Report, likely: Option<&Section>, certain: Option<&Section>) {
    if let Some(likely) = likely {
        page.section(likely);
    }
    if let Some(certain) = certain {
        page.folded(certain.topic.title(), |page| page.lines_of(certain));
    }
    if !report.repair_diff.is_empty() {
        page.folded("Diff of the repairs", |page| page.excerpt("diff", &report.repair_diff));
    }
}

fn changes(page: &mut Page, report: &Report, pins: Option<&Section>) {
    let Tables { direct, indirect, others } = Tables::of(report);
    if !direct.is_empty() {
        page.title(&count(moved_modules::modules_in(&direct), "direct upgrade"));
        table(page, &direct);
    }
    if let Some(pins) = pins {
        page.section(pins);
    }
    if let Some(title) = moved_modules::besides_upgrades(report.counts.unwrap_or_default()) {
        if others.iter().any(Row::is_surprise) {
            page.title(&title);
            table(page, &others);
        } else {
            page.folded(&title, |page| table(page, &others));
        }
    }
    if !indirect.is_empty() {
        let title = count(moved_modules::modules_in(&indirect), "indirect upgrade");
        page.folded(&title, |page| table(page, &indirect));
    }
}

fn table(page: &mut Page, rows: &[Row]) {
    let cells = |row: &Row| {
        let [name, from, to, remark] = row.cells().map(|cell| escape(&cell));
        (vec![name, from, to, links_of_row(page.links, row), remark], row.0.len())
    };
    let rows = Vec::from_iter(rows.iter().map(cells));
    page.table(&["Module", "From", "To", "Changes", "Note"], &rows);
}

/// In the row of a family, each member has its name before its links.
fn links_of_row(links: &Links, row: &Row) -> String {
    if let [only] = &row.0[..] {
        return links_of_module(links, &only.changes).join(" · ");
    }
    let mut members = Vec::new();
    for module in &row.0 {
        let name = escape(&row.name_of(module));
        match links_of_module(links, &module.changes) {
            pages if pages.is_empty() => members.push(name),
            pages => members.push(format!("{name} ({})", pages.join(" · "))),
        }
    }
    members.join(", ")
}

fn links_of_module(links: &Links, changes: &[&Change]) -> Vec<String> {
    let mut all = Vec::new();
    for change in changes {
        let [old, new] =
            [change.code_before(), change.code_after()].map(|code| code.and_then(Source::release));
        for page in new.into_iter().flat_map(|new| links.of_change(old, new)) {
            let markdown = link(page.label, &page.address);
            if !all.contains(&markdown) {
                all.push(markdown);
            }
        }
    }
    all
}

fn held(page: &mut Page, report: &Report, causes: &Section) {
    let rows = report.held.as_deref().unwrap_or_default();
    page.title(&format!("{} held back", count(report.counts.unwrap_or_default().held, "module")));
    page.lines_of(causes);
    if causes.lines.len() < rows.len() {
        let cells = |row: &Held| {
            let latest = row.latest.map_or("?".to_owned(), |latest| latest.to_string());
            let cells = [&row.path, row.version.as_str(), &latest, &row.reason.to_string()];
            (cells.map(escape).to_vec(), 1)
        };
        let rows = Vec::from_iter(hold_causes::grouped(rows).concat().into_iter().map(cells));
        page.folded("Each held module", |page| page.table(&["Module", "Version", "Newest", "Reason"], &rows));
    }
    let failures = test_runs::behind_holds(report);
    page.is_cut |= failures.len() > page.room.fixes;
    for failed in failures.into_iter().take(page.room.fixes) {
        page.folded("Output of a failing test", |page| {
            page.excerpt("text", &test_runs::output(failed).join("\n"))
        });
    }
}

/// The lists that are too long for the opening.
fn advisories(page: &mut Page, AdvisoryBalance { cleared, left }: &AdvisoryBalance) {
    for (title, all) in [("Advisories that this clears", cleared), ("Advisories that it leaves", left)] {
        if all.len() <= proof::SHOWN_ADVISORIES + 1 {
            continue;
        }
        let line = |same: &[KnownAdvisory]| {
            format!("{}: {}", same[0].path, listing(same.iter().map(|advisory| &advisory.id), same.len()))
        };
        let lines = Vec::from_iter(all.chunk_by(|a, b| a.path == b.path).map(line));
        page.folded(title, |page| page.sentences(&lines));
    }
}

fn footer(page: &mut Page, report: &Report, notices: &[Notice]) {
    let mut sentences = Vec::new();
    let without_effect = report.counts.unwrap_or_default().without_effect;
    if without_effect > 0 {
        let modules = count(without_effect, "more module");
        sentences.push(format!("The JSON report has {modules} whose change reaches no code that is built."));
    }
    for notice in notices {
        if matches!(
            notice,
            Notice::Aside(_) | Notice::PlanEnd(PlanEnd::NotWritten | PlanEnd::NothingToChange)
        ) {
            sentences.push(notice.to_string());
        }
    }
    page.footer(&sentences);
}
