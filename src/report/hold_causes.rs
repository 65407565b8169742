//! Holds with one cause, told as one entry.

use std::collections::{BTreeMap, BTreeSet};

use super::{fixes, holds};
use crate::findings::{Held, HoldCause, HoldReason};
use crate::formats::text::listing;
use crate::formats::{Module, Name, distinct};
use crate::resolve::Outcome;
use crate::solve::upgrade::newest::Hold;
use crate::solve::{Conflict, Limit, Obstacle, Role};

/// The subject of what is said of several holds, whether or not each has the obstacle itself.
const NEXT_RELEASE: &str = "the next release of each, or one that it requires,";

pub fn of(hold: &Hold, reason: HoldReason, by: &[Module], projects: &[&Outcome]) -> HoldCause {
    let root = hold.obstacle.root();
    if hold.is_cut_short {
        return HoldCause::Common("the search stopped at its budget, which --budget raises".to_owned());
    }
    let common = |remedy: &str| HoldCause::Common(fixes::obstacle(NEXT_RELEASE, root) + remedy);
    let same = |key: String| HoldCause::Same { key, is_direct: is_direct(hold) };
    match root {
        Obstacle::NeedsGo(go) => HoldCause::GoLine { needed: *go, lacks_go: holds::lacks_go(*go, projects) },
        Obstacle::Limit(Limit::TooYoung) => common("; a later run may take them"),
        Obstacle::Limit(Limit::BeyondPatch) => common("; a run without --patch may take them"),
        Obstacle::Limit(_) => common(""),
        Obstacle::Unavailable(_) if reason == HoldReason::Unknown => {
            HoldCause::Common("a look-up failed for each, and may work later".to_owned())
        }
        Obstacle::Unavailable(failure) if failure.is_not_served() => {
            let what = if hold.next.is_none() {
                "list their versions"
            } else {
                "serve what their next releases need"
            };
            HoldCause::Common(format!("the proxy does not {what}; another GOPROXY may"))
        }
        Obstacle::Replaced => match holds::pin(last_required(hold), projects) {
            Some(lines) => same(lines),
            None => HoldCause::Own,
        },
        Obstacle::Conflict(conflict) => match broken_dependency(hold, conflict) {
            Some(user) => {
                let (.., advice) = holds::of_conflict(hold.module.path, hold.next, conflict, by, projects);
                HoldCause::Common(format!(
                    "held by {user}, which does not compile with their next releases{advice}"
                ))
            }
            None => same(key_of(conflict)),
        },
        _ => HoldCause::Own,
    }
}

/// Whether the obstacle is about the held module itself, and not about one that it requires.
fn is_direct(hold: &Hold) -> bool {
    match &hold.obstacle {
        Obstacle::Requires(..) => false,
        Obstacle::Conflict(conflict) => {
            conflict.terms.iter().any(|term| term.role.is_party() && term.module.path == hold.module.path)
        }
        _ => true,
    }
}

/// The module that the root of the obstacle is about.
fn last_required(hold: &Hold) -> Name {
    let (mut path, mut obstacle) = (hold.module.path, &hold.obstacle);
    while let Obstacle::Requires(required, further) = obstacle {
        (path, obstacle) = (required.path, further);
    }
    path
}

/// The module that would no longer compile, unless that is the held one or a release that this requires.
fn broken_dependency(hold: &Hold, conflict: &Conflict) -> Option<Module> {
    conflict.error.as_ref()?;
    let user = conflict.terms.iter().find(|term| term.role == Role::User)?.module;
    (user.path != hold.module.path && user.path != last_required(hold)).then_some(user)
}

/// Errors in the project's own code have one cause for all of it, so the error and its parties tell them apart.
fn key_of(conflict: &Conflict) -> String {
    let parties = conflict.terms.iter().filter(|term| term.role.is_party()).map(|term| term.module.path);
    let error = conflict.error.as_ref().map(|error| (&error.file, error.line, &error.message));
    let tests = conflict.finding.failure.as_ref().map(|failed| &failed.tests);
    format!("{:?}", (conflict.cause, BTreeSet::from_iter(parties), error, tests))
}

/// The holds by their causes, with those first that are for the project's own code.
pub fn grouped(rows: &[Held]) -> Vec<Vec<&Held>> {
    let mut sorted: Vec<&Held> = rows.iter().collect();
    // The hold that has the obstacle itself speaks for those that only require it.
    sorted.sort_by_key(|row| {
        (row.reason, matches!(row.cause, HoldCause::Same { is_direct: false, .. }), row.path)
    });
    let mut groups: Vec<Vec<&Held>> = Vec::new();
    for row in sorted {
        match groups.iter_mut().find(|group| group[0].cause.is_shared_with(&row.cause)) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups
}

/// The modules of a group, and what is said about them.
pub fn entry(group: &[&Held]) -> (String, String) {
    let first = group[0];
    // The members of a repository may hold one module at several versions.
    let paths = distinct(group.iter().map(|row| row.path));
    if paths.len() == 1 && group.iter().all(|row| row.message == first.message) {
        return alone(first);
    }
    let all = listing(&paths, 2);
    match &first.cause {
        HoldCause::GoLine { .. } => (all, higher_go_line(group)),
        HoldCause::Common(text) => (all, text.clone()),
        HoldCause::Same { .. } | HoldCause::Own if paths.len() == 1 => alone(first),
        HoldCause::Same { .. } | HoldCause::Own => {
            let (subject, text) = alone(first);
            (format!("{subject}, and likewise {}", listing(&paths[1..], 1)), text)
        }
    }
}

pub fn alone(row: &Held) -> (String, String) {
    let latest = row.latest.map_or(String::new(), |latest| format!(" (newest {latest})"));
    (format!("{} {}{latest}", row.path, row.version), row.message.clone())
}

fn higher_go_line(group: &[&Held]) -> String {
    let mut minors: BTreeMap<Name, u32> = BTreeMap::new();
    let mut lacks_any_go = false;
    for row in group {
        if let HoldCause::GoLine { needed, lacks_go } = row.cause {
            let minor = minors.entry(row.path).or_default();
            *minor = needed.minor().max(*minor);
            lacks_any_go |= lacks_go;
        }
    }
    let mut steps = Vec::new();
    for minor in BTreeSet::from_iter(minors.values()) {
        let freed = minors.values().filter(|needed| *needed <= minor).count();
        let verb = if steps.is_empty() { " allows that" } else { "" };
        let whom = if freed == minors.len() { format!("all {freed}") } else { freed.to_string() };
        steps.push(format!("--go 1.{minor}{verb} for {whom}"));
    }
    let with = if lacks_any_go { holds::WITH_THAT_GO } else { "" };
    format!("their next releases need a higher go line; {}{with}", listing(&steps, steps.len()))
}
