//! `--verify`: compares the prediction with the real go command, whose answer takes precedence.

use crate::apply::prove::{Proved, prove};
use crate::error::Result;
use crate::findings::{Change, Finding, Headline, Note, Report, Rule, Severity, Status, Verification};
use crate::formats::text::listing;
use crate::formats::{Map, Module, Name, Version, build_log};
use crate::report::explain::rule_behind;
use crate::resolve::Outcome;
use crate::rules::Analysis;

const SHOWN_LINES: usize = 6;

/// With `builds`, go also compiles for each target.
pub fn verify(analysis: &Analysis, proved: &Proved, report: &mut Report, builds: bool) -> Result<()> {
    let outcome = &analysis.outcome;
    let is_predicted_to_fail = outcome.stops_go() || report.findings.iter().any(Finding::stops_go);
    let result = proved.result.clone();
    let mut differences = Vec::new();
    match &result {
        Err(_) if is_predicted_to_fail => {}
        Err(error) => {
            differences.push("go fails, and modclash expected it to pass".to_owned());
            let rule = rule_behind(error).unwrap_or(Rule::NotChecked);
            let status = analysis.before.as_ref().map(|_| Status::Introduced);
            report.findings.push(Finding {
                status,
                ..Finding::new(rule, Severity::Error, Headline::Text(error.clone()))
            });
        }
        Ok(list) => {
            if is_predicted_to_fail {
                differences.push("go passes, and modclash expected it to fail".to_owned());
                report.findings.retain(|finding| !finding.stops_go());
            }
            let known = differences.len();
            differences.extend(between(&outcome.graph().build_list(), list).map(|(path, ours, theirs)| {
                let name = |version: Option<Version>| version.map_or("none", Version::as_str);
                format!("go selects {path} {}, not {}", name(theirs), name(ours))
            }));
            if let Some(before) = analysis
                .before
                .as_ref()
                .filter(|_| differences.len() > known && !outcome.scenario.steps.is_empty())
            {
                report.changes = changes_to(&before.written_graph().build_list(), list, &report.changes);
                report.modules.clone_from(list);
            }
        }
    }
    let (targets, mut go_error) =
        ((builds && result.is_ok()).then_some(&analysis.analyzer.targets), result.err());
    if go_error.is_none() && !builds && !outcome.scenario.steps.is_empty() {
        go_error = proved.new_load_error(&analysis.analyzer.targets)?;
        if let Some(error) = &go_error
            && report.findings.iter().all(|finding| finding.compile_errors.is_empty())
        {
            if !report.type_checked.is_empty() {
                differences.push("go does not load a package, and modclash expected it to".to_owned());
            }
            let finding = Finding::new(Rule::ApiBreak, Severity::Error, Headline::Text(error.clone()));
            report.findings.push(Finding { status: Some(Status::Introduced), ..finding });
        }
    }
    if let Some(targets) = targets {
        go_error = proved.compile(targets)?;
        let earlier =
            || analysis.before.as_ref().map(|before| prove(&[before])?[0].compile(targets)).transpose();
        differences.extend(follow_build(report, outcome, go_error.as_deref(), earlier)?);
    }
    report.verification = Some(Verification {
        agrees: differences.is_empty(),
        go_error,
        differences,
        built: targets.is_some(),
    });
    report.conclude();
    Ok(())
}

/// Brings the report into line with what the compiler printed, and returns the differences.
fn follow_build(
    report: &mut Report,
    outcome: &Outcome,
    printed: Option<&str>,
    earlier: impl FnOnce() -> Result<Option<Option<String>>>,
) -> Result<Vec<String>> {
    let is_break =
        |finding: &Finding| !finding.compile_errors.is_empty() && finding.status != Some(Status::Resolved);
    let Some(printed) = printed else {
        let wrong = report.findings.extract_if(.., |finding| is_break(finding));
        return Ok(wrong.map(|finding| format!("go compiles {}", listing(finding.packages, 2))).collect());
    };
    let is_told = |package: Name| {
        let mut breaks = report.findings.iter().filter(|finding| is_break(finding));
        breaks.any(|finding| package.is_empty() || finding.packages.contains(&package))
    };
    let untold: Vec<_> =
        build_log::failures(printed).into_iter().filter(|(package, _)| !is_told(*package)).collect();
    let earlier = if untold.is_empty() { None } else { earlier()? };
    let mut differences = Vec::new();
    for (package, lines) in untold {
        let old = earlier.as_ref().map(|printed| build_log::failures(printed.as_deref().unwrap_or_default()));
        let was_there = old.map(|old| old.iter().any(|failure| failure.0 == package && failure.1 == lines));
        let headline = Headline::GoDoesNotBuild(package);
        differences.push(headline.to_string());
        report.findings.push(Finding {
            status: was_there.map(|is_old| if is_old { Status::Inherited } else { Status::Introduced }),
            modules: Vec::from_iter(outcome.view().packages.get(package).and_then(|loaded| loaded.module())),
            packages: Vec::from_iter((!package.is_empty()).then_some(package)),
            notes: lines.iter().take(SHOWN_LINES).map(|line| Note::Text((*line).to_owned())).collect(),
            ..Finding::new(Rule::ApiBreak, Severity::Error, headline)
        });
    }
    Ok(differences)
}

fn between(old: &[Module], new: &[Module]) -> impl Iterator<Item = (Name, Option<Version>, Option<Version>)> {
    let [before, after]: [Map<Name, Version>; 2] =
        [old, new].map(|list| list.iter().map(|m| (m.path, m.version)).collect());
    let paths: std::collections::BTreeSet<Name> = old.iter().chain(new).map(|module| module.path).collect();
    paths
        .into_iter()
        .map(move |path| (path, before.get(&path).copied(), after.get(&path).copied()))
        .filter(|(_, a, b)| a != b)
}

fn changes_to(old: &[Module], new: &[Module], predicted: &[Change]) -> Vec<Change> {
    let change = |(path, from, to)| match predicted.iter().find(|change| change.path == path) {
        Some(known) => Change { from, to, ..known.clone() },
        None => Change::bare(path, from, to),
    };
    between(old, new).map(change).collect()
}
