//! The report of any command but `upgrade`, as a comment on a pull request.

use super::findings;
use super::markup::{escape, fenced};
use super::page::Page;
use crate::findings::{Advice, Change, Finding, FixPlan, Report, Status};
use crate::formats::text::count;
use crate::report::{causes, changes, sections, shell, words};

pub fn write(page: &mut Page, report: &Report) {
    if let Some(Advice { summary, commands }) = &report.advice
        && page.room.fixes > 0
    {
        page.push(&format!("\n**Fix:** {}\n", page.prose(summary)));
        page.commands(&shell::lines(commands));
    }
    let all = causes::joined(report);
    let (main, minor): (Vec<&Finding>, Vec<&Finding>) =
        all.iter().partition(|found| findings::is_main(found));
    findings::in_full(page, report, &main);
    for section in sections::of(report, usize::MAX) {
        page.section(&section);
    }
    if let Some(plan) = report.plan.as_ref().filter(|plan| !plan.commands.is_empty()) {
        self::plan(page, report, plan);
    }
    if let Some(picture) = &report.picture
        && page.room.picture
        && !main.is_empty()
    {
        page.folded("Picture", |page| page.push(&format!("\n{}", fenced("mermaid", picture))));
    }
    if !report.changes.is_empty() {
        page.folded(&count(report.changes.len(), "module change"), |page| change_table(page, report));
    }
    let (resolved, others): (Vec<&Finding>, Vec<&Finding>) =
        minor.into_iter().partition(|finding| finding.status == Some(Status::Resolved));
    findings::in_brief(page, "resolved finding", &resolved);
    findings::in_brief(page, "other finding", &others);

    let mut footer = vec![words::extent(report) + "."];
    footer.extend(words::notices(report).iter().map(ToString::to_string));
    page.footer(&footer);
}

fn plan(page: &mut Page, report: &Report, plan: &FixPlan) {
    let (commands, repair_diff) = (shell::of_plan(plan, &report.invocation), &report.repair_diff);
    if page.room.fixes >= 2 {
        page.commands(&commands);
        page.excerpt("diff", &plan.diff);
        return;
    }
    page.is_cut = true;
    if page.room.folded_rows == 0 {
        return;
    }
    if !repair_diff.is_empty() {
        page.folded("Diff of the repairs", |page| page.excerpt("diff", repair_diff));
    }
    page.folded("Commands", |page| page.commands(&commands));
}

fn change_table(page: &mut Page, report: &Report) {
    let mut ordered: Vec<&Change> = report.changes.iter().collect();
    ordered.sort_by_key(|change| !changes::stands_out(change));
    let cells = |change| changes::row(report.command, change).map(|cell| escape(&cell)).to_vec();
    let rows = Vec::from_iter(ordered.into_iter().map(|change| (cells(change), 1)));
    page.table(&["Module", "From", "To", "Why"], &rows);
}
