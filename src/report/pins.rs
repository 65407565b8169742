//! The pins that follow a parent, as one line for each family.

use crate::findings::{Change, MovedPin, MovedPins, Report};
use crate::formats::text::{count, listing};
use crate::formats::{Module, Version, distinct};

fn of(report: &Report) -> &[MovedPins] {
    report.plan.as_ref().map_or(&[], |plan| &plan.pins)
}

/// The changes that the line of no family stands for.
pub fn other_changes(report: &Report) -> Vec<Change> {
    let mut changes = report.changes.clone();
    for line in of(report).iter().flat_map(|family| &family.lines) {
        // A module that stays without its pin has moved in its own right.
        changes.retain(|change| change.path != line.path || (line.to.is_none() && change.to.is_some()));
    }
    changes
}

/// One for each release that pins follow, in however many files.
pub fn lines(report: &Report) -> Vec<(String, String)> {
    let parents = distinct(of(report).iter().map(|family| family.parent));
    parents.into_iter().map(|parent| line(parent, of(report))).collect()
}

fn line(parent: Module, all: &[MovedPins]) -> (String, String) {
    let families = Vec::from_iter(all.iter().filter(|family| family.parent == parent));
    let lines = Vec::from_iter(families.iter().flat_map(|family| &family.lines));
    let paths = |is_meant: fn(&MovedPin) -> bool| {
        distinct(lines.iter().filter(|line| is_meant(line)).map(|line| line.path))
    };
    let mut clauses = Vec::new();
    let moving: Vec<(Version, Version)> = lines.iter().filter_map(|line| line.from.zip(line.to)).collect();
    if !moving.is_empty() {
        let names = listing(paths(|line| line.from.is_some() && line.to.is_some()), 1);
        let from = listing(distinct(moving.iter().map(|(from, _)| *from)), 2);
        let to = listing(distinct(moving.iter().map(|(_, to)| *to)), 2);
        clauses.push(format!("{names} from {from} to {to}"));
    }
    let (added, dropped) = (paths(|line| line.from.is_none()), paths(|line| line.to.is_none()));
    for (verb, paths) in [("added", added), ("dropped", dropped)] {
        if !paths.is_empty() {
            clauses.push(format!("{verb} {}", listing(&paths, paths.len())));
        }
    }
    if families.iter().any(|family| family.file != "go.mod") {
        clauses.push(format!("in {}", listing(families.iter().map(|family| &family.file), 3)));
    }
    (format!("with {parent}"), clauses.join("; "))
}

/// `the 28 replace lines that follow k8s.io/kubernetes`. `None` if there are none.
pub fn counted(families: &[MovedPins]) -> Option<String> {
    let number: usize = families.iter().map(|family| family.lines.len()).sum();
    let parents = listing(distinct(families.iter().map(|family| family.parent.path)), 2);
    match number {
        0 => None,
        1 => Some(format!("the replace line that follows {parents}")),
        _ => Some(format!("the {} that follow {parents}", count(number, "replace line"))),
    }
}
