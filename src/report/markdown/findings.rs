//! Findings and their fixes.

use super::markup::fenced;
use super::page::Page;
use crate::findings::{Advice, Finding, Fix, Report, Severity};
use crate::formats::text::count;
use crate::report::{fixes, shell, words};

/// The lines of the diff of a fix.
const SHOWN_DIFF: usize = 80;

/// Whether a finding is shown in full.
pub fn is_main(finding: &Finding) -> bool {
    finding.counts() && finding.severity > Severity::Note
}

pub fn in_full(page: &mut Page, report: &Report, findings: &[&Finding]) {
    for found in findings.iter().take(page.room.findings) {
        finding(page, found, report.advice.as_ref());
    }
    if findings.len() > page.room.findings {
        page.is_cut = true;
        page.push(&format!("\nand {}\n", count(findings.len() - page.room.findings, "more finding")));
    }
}

/// One folded line for each.
pub fn in_brief(page: &mut Page, noun: &str, findings: &[&Finding]) {
    if findings.is_empty() {
        return;
    }
    let lines = Vec::from_iter(findings.iter().map(|finding| headline(page, finding)));
    page.folded(&count(findings.len(), noun), |page| page.list(&lines));
}

fn headline(page: &Page, finding: &Finding) -> String {
    format!(
        "{} `{}`: {}",
        finding.severity.name(),
        finding.rule.name(),
        page.prose(&words::headline(finding))
    )
}

fn finding(page: &mut Page, finding: &Finding, advice: Option<&Advice>) {
    page.title(&headline(page, finding));
    let errors = words::printed(finding, false);
    if !errors.is_empty() {
        page.push(&format!("\n{}", fenced("text", &errors.join("\n"))));
    }
    let place = finding.location.iter().map(|at| format!("{}, line {}", at.file, at.line));
    page.sentences(&Vec::from_iter(place.chain(words::details(finding))));

    let is_advised = |fix: &Fix| advice.is_some_and(|advice| advice.commands == fix.commands);
    let mut others = Vec::from_iter(finding.fixes.iter().filter(|fix| !is_advised(fix)));
    page.is_cut |= others.len() > page.room.fixes;
    others.truncate(page.room.fixes);
    if !finding.fixes.iter().any(is_advised) && !others.is_empty() {
        fix(page, "Fix", others.remove(0));
    }
    if !others.is_empty() {
        page.folded(&count(others.len(), "other way"), |page| {
            others.iter().for_each(|other| fix(page, "Or", other));
        });
    }
    if (finding.fixes.is_empty() || finding.is_cut_short) && !finding.tried.is_empty() {
        page.folded("What was tried", |page| page.sentences(&finding.tried));
    }
}

fn fix(page: &mut Page, lead: &str, fix: &Fix) {
    page.push(&format!("\n**{lead}:** {}\n", page.prose(&fixes::with_cost(fix))));
    if let Some(removal) = &fix.removal {
        page.sentences(&words::removal_lines(removal, 5));
    } else if let Some(diff) = &fix.diff {
        let rows = page.room.rows;
        page.room.rows = rows.min(SHOWN_DIFF);
        page.excerpt("diff", diff);
        page.room.rows = rows;
    } else {
        page.commands(&shell::lines(&fix.commands));
    }
}
