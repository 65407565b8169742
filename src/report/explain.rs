//! `explain`: the list of rules, and the rule behind an error of go.

use super::text::{Detail, in_full, table};
use crate::findings::{Report, Rule, Severity};
use crate::formats::test_log;

/// What go prints for each rule. The first match wins, so consequences come after their causes.
const SIGNS: [(Rule, &[&str]); 11] = [
    (
        Rule::StartupConflict,
        &[
            "is already registered",
            "name conflict over",
            "duplicate registration of \"google/protobuf/",
            "Register called twice for driver",
            "conflicting Schema URL",
        ],
    ),
    (Rule::ReplaceConflict, &["used for two different module paths", "conflicting replacements for"]),
    (Rule::RenamedModule, &["module declares its path as", "case-insensitive import collision"]),
    (Rule::IgnoredReplace, &["@v0.0.0: ", "unknown revision v0.0.0", "v0.0.0-00010101000000-000000000000"]),
    (Rule::AmbiguousPackage, &["ambiguous import"]),
    (
        Rule::OutOfSync,
        &[
            "missing go.sum entry",
            "inconsistent vendoring",
            "updates to go.mod needed",
            "updates to go.sum needed",
            "go 1.16 would select",
        ],
    ),
    (
        Rule::MissingPackage,
        &[
            "does not contain package",
            "no required module provides package",
            "cannot find module providing package",
            "is not in std",
        ],
    ),
    (Rule::ApiBreak, &["import cycle not allowed"]),
    (Rule::GoVersion, &["requires go >=", "requires go@", "upgraded go "]),
    (Rule::RetractedVersion, &["retracted by module author"]),
    (
        Rule::NotChecked,
        &[
            "build constraints exclude all Go files",
            "dial tcp",
            "module lookup disabled",
            "unknown revision",
            "404 Not Found",
            "410 Gone",
            "403 Forbidden",
        ],
    ),
];

pub fn rule_behind(error: &str) -> Option<Rule> {
    let by_signs = rule_by_signs(error);
    // A test may print anything, but a conflict at start-up fails it before its first line.
    if by_signs != Some(Rule::StartupConflict) && !test_log::failures(error).is_empty() {
        return Some(Rule::TestFailure);
    }
    by_signs
}

fn rule_by_signs(error: &str) -> Option<Rule> {
    let is_compiler_line = |line: &str| {
        line.split_once(".go:").is_some_and(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let known = SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| error.contains(sign)));
    known.map(|(rule, _)| *rule).or_else(|| error.lines().any(is_compiler_line).then_some(Rule::ApiBreak))
}

pub fn list() -> String {
    let rows = Rule::ALL.iter().map(|rule| vec![rule.name().to_owned(), rule.summary().to_owned()]);
    format!("{}\n\n`modclash explain RULE` prints a rule's page.\n", table(&["rule", "meaning"], rows))
}

/// With the findings that the project has of this rule, if there are any.
pub fn of_error(rule: Rule, report: Option<Report>, detail: Detail) -> String {
    let is_checked =
        report.as_ref().is_some_and(|report| report.is_complete() && !report.type_checked.is_empty());
    let mut findings = report.map(|report| report.findings).unwrap_or_default();
    // One failure of go can have its cause in another rule than its words suggest.
    let has_own = findings.iter().any(|finding| finding.rule == rule && finding.severity > Severity::Note);
    findings.retain(|finding| {
        if has_own {
            finding.rule == rule && finding.severity > Severity::Note
        } else {
            finding.severity == Severity::Error && rule != Rule::StartupConflict
        }
    });
    if findings.is_empty() && rule == Rule::ApiBreak && is_checked {
        return "That is an error of the compiler, and modclash finds no dependency of this project behind it.\n".into();
    }
    if findings.is_empty() {
        return advice(rule);
    }
    let mut out = format!("That is {}: {}. This project has:\n", rule.name(), rule.summary().to_lowercase());
    findings.iter().for_each(|finding| in_full(&mut out, finding, detail, false));
    out
}

fn advice(rule: Rule) -> String {
    let next = match rule {
        Rule::GoVersion | Rule::RetractedVersion => {
            "modclash audit MODULE@VERSION    # with the upgrade that you tried"
        }
        Rule::NotChecked => "modclash check",
        _ => "modclash check    # after a failed go get: modclash audit, with the same arguments",
    };
    format!(
        "That is {0}: {1}.\n\nRun next:\n  {next}\n\n`modclash explain {0}` says more.\n",
        rule.name(),
        rule.summary().to_lowercase()
    )
}
