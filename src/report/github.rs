//! Workflow commands, which GitHub shows as annotations.

use std::path::Path;

use super::{path_from, verdict, words};
use crate::findings::{Finding, Report, Severity};
use crate::formats::text::{count, printable};

/// GitHub drops what a step prints beyond this for one level.
const PER_LEVEL: usize = 10;
const MAX_MESSAGE: usize = 4000;

pub fn render(report: &Report, root: &Path, with_notes: bool) -> String {
    let mut out = String::new();
    let mut left_out = 0;
    let levels = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Note, "notice")];
    for (severity, level) in
        levels.into_iter().filter(|(severity, _)| with_notes || *severity > Severity::Note)
    {
        let findings: Vec<&Finding> =
            report.findings.iter().filter(|f| f.counts() && f.severity == severity).collect();
        left_out += findings.len().saturating_sub(PER_LEVEL);
        out.extend(findings.into_iter().take(PER_LEVEL).map(|finding| annotation(level, finding, root)));
    }
    out.push_str(&format!("modclash: {}\n", message(&printable(&verdict::of(report)))));
    out.extend(
        (left_out > 0)
            .then(|| format!("modclash: {} did not fit into annotations\n", count(left_out, "finding"))),
    );
    out
}

fn annotation(level: &str, finding: &Finding, root: &Path) -> String {
    let place = finding.location.as_ref().map_or(String::new(), |at| {
        format!(
            "file={},line={},col={},endColumn={},",
            property(&path_from(root, at)),
            at.line,
            at.column,
            at.end_column
        )
    });
    let title = property(&format!("modclash: {}", finding.rule.name()));
    format!(
        "::{level} {place}title={title}::{}\n",
        message(&words::clipped(&words::plain(finding), MAX_MESSAGE))
    )
}

/// The runner also takes `##[` anywhere in a line for a command.
fn message(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A").replace("##[", "## [")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}
