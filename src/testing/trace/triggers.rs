//! Says what differs between two states, in the terms of the rule `test-failure`.

use crate::findings::{Test, Trigger};
use crate::formats::modfile::Source;
use crate::formats::{GoVersion, Module, Name, distinct};
use crate::resolve::Outcome;
use crate::testing::state::{State, Suspect};

/// A module as a build has it.
#[derive(PartialEq)]
struct Code {
    /// Absent for a fork or a folder.
    release: Option<Module>,
    replacement: Option<Source>,
}

fn code(outcome: &Outcome, path: Name) -> Option<Code> {
    let (selected, scope) = (outcome.graph().selection(path)?, outcome.view().scope());
    Some(Code {
        release: scope.release(selected).filter(|release| release.path == path),
        replacement: scope.replacement(selected).map(|(_, new)| new),
    })
}

/// Whether one of the tests runs in the project.
pub fn has_any(outcome: &Outcome, tests: &[Test]) -> bool {
    tests.iter().any(|test| test.package().is_none_or(|package| outcome.project.owns(&package)))
}

/// Each project in both states. Those of the tests come first.
fn pairs<'a>(start: &'a State, end: &'a State, tests: &[Test]) -> Vec<(&'a Outcome, &'a Outcome)> {
    let mut pairs: Vec<_> =
        start.parts.iter().zip(end.parts.iter()).map(|(a, b)| (&a.outcome, &b.outcome)).collect();
    pairs.sort_by_key(|(_, outcome)| !has_any(outcome, tests));
    pairs
}

/// The releases of a module in both states, where they differ. `None` if one of them has other code, or none.
pub fn releases(start: &State, end: &State, tests: &[Test], path: Name) -> Option<(Module, Module)> {
    let mut pairs = pairs(start, end, tests);
    // What another project has says nothing about tests that run with a release of their own.
    let is_tested_with_it = |outcome: &Outcome| has_any(outcome, tests) && code(outcome, path).is_some();
    if pairs.iter().any(|(_, after)| is_tested_with_it(after)) {
        pairs.retain(|(_, after)| is_tested_with_it(after));
    }
    for (before, after) in pairs {
        if let (Some(old), Some(new)) = (code(before, path), code(after, path))
            && old != new
        {
            return old.release.zip(new.release).filter(|(from, to)| from != to);
        }
    }
    None
}

/// What is true of a suspect in `end` and beyond, and not in `start`.
pub fn of(suspect: Suspect, start: &State, end: &State, tests: &[Test]) -> Vec<Trigger> {
    match suspect {
        Suspect::Module(path) => Vec::from_iter(of_module(path, start, end, tests)),
        Suspect::GoLine => Vec::from_iter(of_go_line(start, end)),
        Suspect::Imports => {
            let mut modules = Vec::new();
            for part in end.parts.iter() {
                modules.extend(part.outcome.scenario.assumed.iter().map(|assumption| assumption.module));
                if !part.outcome.scenario.unrepaired_sources().is_empty() {
                    modules.extend(
                        part.named.iter().filter_map(|named| code(&part.outcome, named.path)?.release),
                    );
                }
            }
            distinct(modules).into_iter().map(Trigger::From).collect()
        }
    }
}

fn of_module(path: Name, start: &State, end: &State, tests: &[Test]) -> Option<Trigger> {
    if let Some((from, to)) = releases(start, end, tests, path) {
        return Some(if to > from { Trigger::From(to) } else { Trigger::UpTo(to) });
    }
    for (before, after) in pairs(start, end, tests) {
        if let (Some(old), Some(new)) = (code(before, path), code(after, path))
            && old.replacement != new.replacement
        {
            return Some(Trigger::Replace(path, new.replacement));
        }
    }
    None
}

/// What the line means changes with its minor release.
fn of_go_line(start: &State, end: &State) -> Option<Trigger> {
    let (from, to) = start.lines.rise_of_go_line(&end.lines)?;
    Some(Trigger::GoLine(if from.minor() < to.minor() { GoVersion::language(to.minor()) } else { to }))
}
