//! SARIF 2.1.0, for code scanning.

use std::path::Path;

use serde_json::{Value, json};

use super::{path_from, words};
use crate::findings::{Command, Finding, Report, Rule, Status};

/// What GitHub accepts in one run.
const MAX_RESULTS: usize = 25_000;

/// Code scanning opens an alert for every result, and closes those that the tool's next upload lacks.
pub fn render(report: &Report, root: &Path, fallback_file: &str, skips_types: bool) -> String {
    let mut findings: Vec<&Finding> =
        report.findings.iter().filter(|found| is_alert(report, found)).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let is_whole = report.is_complete() && findings.len() <= MAX_RESULTS;
    let gaps = report.findings.iter().filter(|finding| finding.leaves_a_gap());
    let gaps: Vec<Value> = gaps
        .map(|gap| json!({ "level": "error", "message": { "text": unlinked(&gap.message.to_string()) } }))
        .collect();
    let results: Vec<Value> =
        findings.into_iter().take(MAX_RESULTS).map(|finding| result(finding, root, fallback_file)).collect();
    let driver = json!({
        "name": tool_name(report, skips_types),
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Rule::ALL.iter().map(|rule| describe(*rule)).collect::<Vec<_>>(),
    });
    super::json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            // Code scanning takes no results from an unsuccessful run, and so closes nothing.
            "invocations": [{ "executionSuccessful": is_whole, "toolExecutionNotifications": gaps }],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    }))
}

/// Runs that look for different things have different names, so that none closes the alerts of another.
fn tool_name(report: &Report, skips_types: bool) -> String {
    let command = match report.command {
        _ if report.advisories.is_some() => return "modclash security".into(),
        _ if report.is_of_files => "modclash on files".into(),
        Command::Check | Command::Diff => "modclash".into(),
        other => format!("modclash {}", other.name()),
    };
    if skips_types { command + " without types" } else { command }
}

fn is_alert(report: &Report, finding: &Finding) -> bool {
    let is_advisory = finding.rule == Rule::VulnerableVersion;
    let belongs = match report.command {
        // Its other findings are about the project after the plan.
        _ if report.advisories.is_some() => is_advisory && finding.status.is_none(),
        // It sees only new advisories, so the next push would close them as fixed.
        Command::Diff => !is_advisory,
        _ => true,
    };
    // Code scanning ignores SARIF's own `suppressions`.
    belongs && finding.suppressed.is_none() && finding.status != Some(Status::Resolved)
}

/// In a SARIF message, brackets can make a link.
fn unlinked(text: &str) -> String {
    text.replace('[', "\\[").replace(']', "\\]")
}

fn describe(rule: Rule) -> Value {
    let first_paragraph = rule.page().split("\n\n").nth(1).unwrap_or(rule.summary()).replace('\n', " ");
    json!({
        "id": rule.name(),
        "shortDescription": { "text": rule.summary() },
        "fullDescription": { "text": words::clipped(&first_paragraph, 1000) },
        "help": { "text": rule.page(), "markdown": rule.page() },
    })
}

fn result(finding: &Finding, root: &Path, fallback_file: &str) -> Value {
    let (file, line, columns) = match &finding.location {
        Some(at) => (path_from(root, at), at.line, [at.column, at.end_column]),
        None => (fallback_file.to_owned(), 1, [1, 1]),
    };
    let region =
        json!({ "startLine": line, "endLine": line, "startColumn": columns[0], "endColumn": columns[1] });
    let mut result = json!({
        "ruleId": finding.rule.name(),
        "ruleIndex": Rule::ALL.iter().position(|rule| *rule == finding.rule),
        "level": finding.severity.name(),
        "message": { "text": unlinked(&words::plain(finding)) },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri(&file) }, "region": region } }],
    });
    if let Some(status) = finding.status {
        result["baselineState"] = json!(if status == Status::Introduced { "new" } else { "unchanged" });
    }
    // The advisories of one module share a rule and a line, by which code scanning would take them for one.
    if finding.rule == Rule::VulnerableVersion {
        let hash = blake3::hash(finding.message.to_string().as_bytes()).to_hex();
        result["partialFingerprints"] = json!({ "primaryLocationLineHash": &hash[..16] });
    }
    result
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}
