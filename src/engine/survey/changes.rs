//! The rows of the table of changes, for one project and for a repository.

use std::collections::BTreeSet;

use crate::engine::repository::Part;
use crate::findings::{Change, Command};
use crate::formats::repository::Home;
use crate::formats::{Module, Name, Version};
use crate::resolve::{Graph, Outcome};
use crate::rules::{Analysis, changes, version_skew};

/// Which changes the user asked for.
#[derive(Clone, Copy)]
pub enum Requested<'a> {
    /// Those that the arguments of `go get` name.
    ByGet,
    /// Those of these modules that no member requires directly. They would be lost among the indirect changes.
    Indirect(&'a [Name]),
    /// The old module goes, and the new ones come.
    Move { old: Name, new: &'a [Module] },
}

impl Requested<'_> {
    fn includes(self, change: &Change) -> bool {
        match self {
            Self::ByGet => change.requested,
            Self::Indirect(paths) => !change.direct && paths.contains(&change.path),
            Self::Move { old, new } => {
                (change.path == old && change.to.is_none()) || new.iter().any(|new| new.path == change.path)
            }
        }
    }
}

/// `graph` is the module graph after the change.
pub fn of_project(before: &Outcome, after: &Outcome, graph: &Graph) -> Vec<Change> {
    let mut rows = changes::between(before, &before.written_graph(), after, graph);
    if after.project.members.len() > 1 {
        for member in 0..after.project.members.len() {
            add_member(&mut rows, before, after, member);
        }
    }
    rows
}

/// Names a workspace member in each change of its go.mod, and adds those that the workspace as a whole does not have.
fn add_member(rows: &mut Vec<Change>, before: &Outcome, after: &Outcome, index: usize) {
    let project = &after.project;
    let member = &project.members[index];
    let Some(old_index) = before.project.member(member.path) else { return };
    let old = &before.edited.manifests[old_index];
    let state = if after.scenario.steps.is_empty() { &after.edited } else { &after.state };
    let new = &state.manifests[index];
    let paths: BTreeSet<Name> = old.required().chain(new.required()).map(|module| module.path).collect();
    for path in paths {
        let from = old.required_version(path);
        let to = new.required_version(path);
        if from == to || project.member(path).is_some() {
            continue;
        }
        let folder = project.name_of(member.folder());
        match rows.iter_mut().find(|row| covers(row, path, from, to)) {
            Some(row) => row.members.push(folder),
            None => rows.push(Change {
                direct: old.is_direct(path),
                requested: after.is_named(path),
                members: vec![folder],
                ..Change::bare(path, from, to)
            }),
        }
    }
}

/// A module that is new to a member may have been in the workspace before, at any version.
fn covers(row: &Change, path: Name, from: Option<Version>, to: Option<Version>) -> bool {
    row.path == path && row.to == to && (from.is_none() || row.from == from)
}

/// A module's family is the one that its pin follows, the one that it is released with, or else its repository.
pub fn name_families(rows: &mut [Change], analysis: &Analysis) {
    let paths = Vec::from_iter(rows.iter().map(|row| row.path));
    let released_with = version_skew::family_names(&analysis.analyzer.policy, &paths);
    for (row, released_with) in rows.iter_mut().zip(released_with) {
        let mut pinned = analysis.families().iter();
        let followed = pinned.find(|family| family.pins.iter().any(|pin| pin.old.path == row.path));
        let repository = Home::of_path(&row.path).map(|home| Name::from(&home.repository));
        row.family = followed.map(|family| family.parent.path).or(released_with).or(repository);
    }
}

/// Adds the changes of one part to the rows of its repository.
pub fn absorb(rows: &mut Vec<Change>, changes: Vec<Change>, part: &Part, command: Command) {
    // `diff` has rows for each module, and so none for a workspace.
    if command == Command::Diff && part.project.work.is_some() {
        return;
    }
    for mut change in changes {
        if change.members.is_empty() {
            change.members.push(part.folder_name());
        }
        if command == Command::Diff {
            rows.push(Change { folder: Some(part.folder_name()), ..change });
            continue;
        }
        let same = rows
            .iter_mut()
            .find(|row| row.path == change.path && row.from == change.from && row.to == change.to);
        let Some(row) = same else {
            rows.push(change);
            continue;
        };
        row.direct |= change.direct;
        row.requested |= change.requested;
        row.only_in_graph &= change.only_in_graph;
        super::merge::add_members(&mut row.members, change.members);
    }
}

/// The finished rows of a repository. Only these show whether any member requires a module directly.
pub fn finish(rows: Vec<Change>, requested: Requested) -> Vec<Change> {
    rows.into_iter().map(|row| Change { requested: requested.includes(&row), ..row }).collect()
}
