//! Holds with one cause, told as one entry.

use std::collections::BTreeSet;

use super::{fixes, holds};
use crate::findings::{Held, HoldCause, HoldReason};
use crate::formats::text::listing;
use crate::formats::{GoVersion, Name};
use crate::resolve::Outcome;
use crate::solve::upgrade::newest::Hold;
use crate::solve::{Conflict, Limit, Obstacle, Role};

/// The subject of what is said of several holds, whether or not each has the obstacle itself.
const NEXT_RELEASE: &str = "the next release of each, or one that it requires,";

pub fn of(hold: &Hold, reason: HoldReason, projects: &[&Outcome]) -> HoldCause {
    let root = hold.obstacle.root();
    if hold.is_cut_short {
        return HoldCause::Common("the search stopped at its budget, which --budget raises".to_owned());
    }
    let common = |remedy: &str| HoldCause::Common(fixes::obstacle(NEXT_RELEASE, root) + remedy);
    let same = |key: String| HoldCause::Same { key, is_direct: is_direct(hold) };
    match root {
        Obstacle::NeedsGo(go) => HoldCause::GoLine { needed: *go, lacks_go: holds::lacks_go(*go, projects) },
        Obstacle::Limit(Limit::TooYoung) => common("; a later run takes them"),
        Obstacle::Limit(Limit::BeyondPatch) => common("; a run without --patch takes them"),
        Obstacle::Limit(_) => common(""),
        Obstacle::Unavailable(_) if reason == HoldReason::Unknown => same("a failed look-up".to_owned()),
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
        Obstacle::Conflict(conflict) => same(key_of(conflict, reason)),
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

/// A dependency that does not compile is one cause, with however many errors.
fn key_of(conflict: &Conflict, reason: HoldReason) -> String {
    match conflict.terms.iter().find(|term| term.role == Role::User) {
        Some(user) if reason == HoldReason::Compile => user.module.to_string(),
        _ => format!("{:?}", conflict.cause),
    }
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
    if group.len() == 1 {
        return alone(first);
    }
    let all = listing(group.iter().map(|row| row.path), 2);
    match &first.cause {
        HoldCause::GoLine { .. } => (all, higher_go_line(group)),
        HoldCause::Common(text) => (all, text.clone()),
        HoldCause::Same { .. } | HoldCause::Own => {
            let (subject, text) = alone(first);
            (format!("{subject}, and likewise {}", listing(group[1..].iter().map(|row| row.path), 1)), text)
        }
    }
}

pub fn alone(row: &Held) -> (String, String) {
    let latest = row.latest.map_or(String::new(), |latest| format!(" (newest {latest})"));
    (format!("{} {}{latest}", row.path, row.version), row.message.clone())
}

fn higher_go_line(group: &[&Held]) -> String {
    let mut lines: Vec<GoVersion> = Vec::new();
    let mut lacks_any_go = false;
    for row in group {
        if let HoldCause::GoLine { needed, lacks_go } = row.cause {
            lines.push(needed);
            lacks_any_go |= lacks_go;
        }
    }
    let mut steps = Vec::new();
    for minor in BTreeSet::from_iter(lines.iter().map(|go| go.minor())) {
        let freed = lines.iter().filter(|go| go.minor() <= minor).count();
        let verb = if steps.is_empty() { " allows that" } else { "" };
        let whom = if freed == lines.len() { format!("all {freed}") } else { freed.to_string() };
        steps.push(format!("--go 1.{minor}{verb} for {whom}"));
    }
    let with = if lacks_any_go { holds::WITH_THAT_GO } else { "" };
    format!("their next releases need a higher go line; {}{with}", listing(&steps, steps.len()))
}
