//! The lines of go.mod that a plan drops, for a report that does not show its diff.

use std::collections::{BTreeMap, BTreeSet};

use crate::findings::{DroppedLine, FixPlan, Notice};
use crate::formats::text::listing;

/// The pins that go are in the line of their family.
pub fn notices(plan: &FixPlan) -> Vec<Notice> {
    let is_told = |line: &DroppedLine| {
        let mut pins =
            plan.pins.iter().filter(|family| family.file == line.file).flat_map(|family| &family.lines);
        line.verb == "replace" && pins.any(|pin| Some(pin.path.as_str()) == line.arguments.split(' ').next())
    };
    let mut required = BTreeSet::new();
    let mut others: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for line in plan.dropped.iter().filter(|line| !is_told(line)) {
        if line.verb == "require" {
            required.extend(line.arguments.split(' ').next());
        } else {
            others.entry(format!("{} {}", line.verb, line.arguments)).or_default().push(&line.file);
        }
    }
    let mut clauses = Vec::new();
    for (line, files) in others {
        clauses.push(format!("`{line}` from {}", listing(files, 2)));
    }
    let mut notices = Vec::new();
    if !clauses.is_empty() {
        notices.push(Notice::Text(format!("The plan drops {}.", clauses.join("; and "))));
    }
    if !required.is_empty() {
        let paths = listing(&required, required.len());
        notices.push(Notice::Aside(format!("The plan drops the require of {paths}.")));
    }
    notices
}
