//! The opening of an upgrade's pull request: what has been proved, and what has not.

use super::page::Page;
use crate::findings::{
    AdvisoryBalance, AdvisoryStatus, Confidence, Finding, GoCheck, Notice, PlanEnd, Report, Severity, Status,
};
use crate::formats::distinct;
use crate::formats::text::{count, listing};
use crate::report::repairs;

const SHOWN_BUILDS: usize = 12;
pub const SHOWN_ADVISORIES: usize = 8;

pub fn write(page: &mut Page, report: &Report) {
    let mut lines = Vec::new();
    if let Some(end @ (PlanEnd::Unsure | PlanEnd::BrokenBefore(_))) = report.plan_end() {
        lines.push(("Not ready", end.to_string()));
    }
    lines.extend([
        ("Builds", builds(report)),
        ("Tests", tests(report)),
        ("Repairs", repaired(report)),
        ("Advisories", advisories(report)),
    ]);
    page.push("\n");
    for (topic, sentences) in lines {
        page.push(&format!("- **{topic}:** {}\n", page.prose(&sentences)));
    }
}

fn builds(report: &Report) -> String {
    let builds = listing(&report.builds, SHOWN_BUILDS);
    let mut text = if report.type_checked.is_empty() {
        "The types were not checked.".to_owned()
    } else if report.summary.errors > 0 {
        format!("The check for {builds} has found {}.", count(report.summary.errors, "new error"))
    } else if report.findings.iter().any(Finding::leaves_a_gap) {
        format!("No new error was found for {builds}, but not everything could be checked.")
    } else {
        format!("All that compiled before passes the type check for {builds}.")
    };
    match report.plan.as_ref().map_or(GoCheck::None, |plan| plan.go_check) {
        GoCheck::None => {}
        GoCheck::Loaded => text += " go has tidied and loaded the result.",
        GoCheck::Compiled => text += " go has tidied and compiled the result.",
    }
    let errors = |status| {
        let all = report.findings.iter().filter(|finding| finding.severity == Severity::Error);
        all.filter(|finding| finding.status == Some(status) && finding.suppressed.is_none()).count()
    };
    let (resolved, inherited) = (errors(Status::Resolved), errors(Status::Inherited));
    if resolved > 0 {
        text += &format!(" The upgrade ends {}.", count(resolved, "older error"));
    }
    if inherited > 0 {
        text += &format!(" The project still has {}.", count(inherited, "older error"));
    }
    text
}

fn tests(report: &Report) -> String {
    if report.tests.is_none() {
        return "None were run; `--test` runs them.".to_owned();
    }
    let told = report.notices.iter().filter(|notice| matches!(notice, Notice::Tests(_)));
    let mut sentences = Vec::from_iter(told.map(ToString::to_string));
    if report.plan.as_ref().is_some_and(|plan| !plan.complete) || sentences.is_empty() {
        sentences.insert(0, "This plan has not passed them.".to_owned());
    }
    sentences.join(" ")
}

fn repaired(report: &Report) -> String {
    let all = report.repairs.as_deref().unwrap_or_default();
    if all.is_empty() {
        return "Your code is unchanged.".to_owned();
    }
    let extent = repairs::extent(all);
    match all.iter().filter(|repair| repair.confidence == Confidence::Likely).count() {
        0 => format!("{extent}. Each follows for certain from the source of a dependency."),
        1 => format!("{extent}. 1 is only likely, so read it below."),
        likely => format!("{extent}. {likely} are only likely, so read them below."),
    }
}

fn advisories(report: &Report) -> String {
    if let Some(rows) = &report.advisories {
        let cleared = Vec::from_iter(rows.iter().filter(|row| row.status == AdvisoryStatus::Fixed));
        let mut text = this_clears(cleared.iter().map(|row| row.id.as_str()), cleared.len());
        let left = Vec::from_iter(rows.iter().filter(|row| row.status < AdvisoryStatus::Fixed));
        if !left.is_empty() {
            let ids = listing(distinct(left.iter().map(|row| &row.id)), SHOWN_ADVISORIES);
            text += &format!(" It leaves {} ({ids}), for the reasons below.", left.len());
        }
        return text;
    }
    let Some(AdvisoryBalance { cleared, left }) = &report.advisory_balance else {
        // `--at-least` reads no database.
        let how = if report.superseded.is_some() { "; `--db https://vuln.go.dev` does that" } else { "" };
        return format!("None were looked up{how}.");
    };
    let mut text = this_clears(cleared.iter().map(|advisory| advisory.id.as_str()), cleared.len());
    if !left.is_empty() {
        let ids = listing(distinct(left.iter().map(|advisory| &advisory.id)), SHOWN_ADVISORIES);
        text += &format!(
            " It leaves {} ({ids}); `modclash upgrade --security` clears what it can, and says why the rest stays.",
            left.len()
        );
    }
    text
}

/// An advisory counts once for each module that it is about.
fn this_clears<'a>(ids: impl Iterator<Item = &'a str>, number: usize) -> String {
    if number == 0 {
        return "This clears none.".to_owned();
    }
    format!("This clears {number} ({}).", listing(distinct(ids), SHOWN_ADVISORIES))
}
