//! `--verify`: compares the prediction with the real go command, whose answer takes precedence.

use super::analysis::Analysis;
use crate::error::Result;
use crate::findings::{Change, Finding, Overlap, Report, Rule, Severity, Status, Verification};
use crate::fixes::prove::prove;
use crate::formats::{Map, Module, Name, Version};
use crate::report::explain::rule_behind;

pub fn verify(analysis: &Analysis, report: &mut Report) -> Result<()> {
    let outcome = &analysis.outcome;
    let is_predicted_to_fail = outcome.stops_go() || report.findings.iter().any(stops_go);
    let result = prove(outcome)?.result;
    let mut differences = Vec::new();
    match &result {
        Err(_) if is_predicted_to_fail => {}
        Err(error) => {
            differences.push("go fails, and modclash expected it to pass".to_owned());
            let rule = rule_behind(error).unwrap_or(Rule::NotChecked);
            let status = analysis.before.as_ref().map(|_| Status::Introduced);
            report.findings.push(Finding { status, ..Finding::new(rule, Severity::Error, error) });
        }
        Ok(list) => {
            if is_predicted_to_fail {
                differences.push("go passes, and modclash expected it to fail".to_owned());
                report.findings.retain(|finding| !stops_go(finding));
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
    report.verification =
        Some(Verification { agrees: differences.is_empty(), go_error: result.err(), differences });
    report.conclude();
    Ok(())
}

/// Whether the finding stands for a failure of go get, tidy or list, as opposed to the compiler.
fn stops_go(finding: &Finding) -> bool {
    let is_error = finding.severity == Severity::Error && finding.compile_errors.is_empty();
    finding.status != Some(Status::Resolved)
        && match finding.rule {
            Rule::AmbiguousPackage => finding.state == Some(Overlap::Failing),
            Rule::MissingPackage | Rule::ReplaceConflict => true,
            // Paths that differ only in case stop nothing but the build.
            Rule::RenamedModule => finding.modules.len() == 1,
            Rule::IgnoredReplace => is_error,
            _ => false,
        }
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
