//! SARIF 2.1.0, for code scanning.

use std::path::Path;

use serde_json::{Value, json};

use super::{path_from, words};
use crate::findings::{Finding, Report, Rule, Status};

/// What GitHub accepts in one run.
const MAX_RESULTS: usize = 25_000;

pub fn render(report: &Report, root: &Path, fallback_file: &str) -> String {
    let mut findings: Vec<&Finding> =
        report.findings.iter().filter(|finding| finding.status != Some(Status::Resolved)).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let results: Vec<Value> =
        findings.into_iter().take(MAX_RESULTS).map(|finding| result(finding, root, fallback_file)).collect();
    let driver = json!({
        "name": "modclash",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Rule::ALL.iter().map(|rule| describe(*rule)).collect::<Vec<_>>(),
    });
    super::json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "invocations": [{ "executionSuccessful": !report.failed }],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    }))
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
    // In a SARIF message, brackets can make a link.
    let text = words::plain(finding).replace('[', "\\[").replace(']', "\\]");
    let mut result = json!({
        "ruleId": finding.rule.name(),
        "ruleIndex": Rule::ALL.iter().position(|rule| *rule == finding.rule),
        "level": finding.severity.name(),
        "message": { "text": text },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri(&file) }, "region": region } }],
    });
    if let Some(status) = finding.status {
        result["baselineState"] = json!(if status == Status::Introduced { "new" } else { "unchanged" });
    }
    if let Some(reason) = &finding.suppressed {
        result["suppressions"] = json!([{ "kind": "external", "justification": reason }]);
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
