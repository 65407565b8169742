//! Errors with one cause, told as one finding.

use super::words;
use crate::findings::{Build, Culprit, Finding, Headline, Note, Report, Severity};
use crate::formats::text::{count, listing};
use crate::formats::{Module, Name, distinct};

const SHOWN_ERRORS: usize = 3;

/// The `replace` lines that hold modules of one place at one version are one cause.
fn is_same(a: Culprit, b: Culprit) -> bool {
    let place = |module: Module| module.path.as_str().rsplit_once('/').map(|(start, _)| start);
    a.module == b.module
        || (a.is_pinned
            && b.is_pinned
            && (a.module.version, place(a.module)) == (b.module.version, place(b.module)))
}

/// The findings to show, with those errors joined that have the same culprit.
pub fn joined(report: &Report) -> Vec<Finding> {
    let culprit = |finding: &Finding| {
        finding.culprit.filter(|_| finding.counts() && finding.severity == Severity::Error)
    };
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for finding in words::findings(report) {
        let is_its_group = |group: &&mut Vec<&Finding>| {
            culprit(group[0]).zip(culprit(finding)).is_some_and(|(a, b)| is_same(a, b))
        };
        match groups.iter_mut().find(is_its_group) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups.iter().map(|group| if let [only] = group[..] { only.clone() } else { join(group) }).collect()
}

fn join(group: &[&Finding]) -> Finding {
    let culprits: Vec<Culprit> = group.iter().filter_map(|finding| finding.culprit).collect();
    let paths: Vec<Name> = distinct(culprits.iter().map(|culprit| culprit.module.path));
    let users = group.iter().flat_map(|finding| {
        let is_user =
            |module: &&Module| Some(module.path) != finding.culprit.map(|culprit| culprit.module.path);
        finding.modules.iter().filter(is_user).take(1).map(|module| module.path)
    });
    let (users, Culprit { module, is_pinned }) = (listing(distinct(users), 2), culprits[0]);
    let message = match is_pinned {
        true => format!("the replace of {} at {} breaks {users}", listing(paths, 1), module.version),
        false => format!("{module} breaks {users}"),
    };
    let line = |finding: &&Finding| match finding.compile_errors.first() {
        Some(error) => format!("{} ({})", finding.message, words::place_and_brief(error)),
        None => finding.message.to_string(),
    };
    let more = group.len().checked_sub(SHOWN_ERRORS).filter(|more| *more > 0);
    let notes = group
        .iter()
        .take(SHOWN_ERRORS)
        .map(line)
        .chain(more.map(|more| format!("and {}", count(more, "more error"))));
    let mut fixes = group[0].fixes.clone();
    fixes.retain(|fix| group.iter().all(|other| other.fixes.iter().any(|same| same.summary == fix.summary)));
    let own_fixes = group.iter().filter_map(|finding| finding.fixes.first()).filter(|_| fixes.is_empty());
    let own_fixes = Some(listing(own_fixes.map(|fix| &fix.summary), 2)).filter(|list| !list.is_empty());
    Finding {
        notes: notes
            .chain(own_fixes.map(|list| format!("each has a fix of its own: {list}")))
            .map(Note::Text)
            .collect(),
        location: group[0].location.clone(),
        members: distinct(group.iter().flat_map(|finding| finding.members.iter().map(Name::from)))
            .iter()
            .map(Name::to_string)
            .collect(),
        builds: builds_of(group),
        status: group[0].status,
        assumed: group.iter().all(|finding| finding.assumed),
        fixes,
        ..Finding::new(group[0].rule, Severity::Error, Headline::Text(message))
    }
}

/// The builds that have any of the findings. Empty if one of them is in all.
fn builds_of(group: &[&Finding]) -> Vec<Build> {
    let mut builds = group[0].builds.clone();
    for finding in group {
        Build::widen(&mut builds, &finding.builds);
    }
    builds
}
