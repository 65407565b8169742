//! Members of a repository that agreed on a version still do after a plan. Many repositories check that in CI.

use std::collections::BTreeMap;

use super::focus::{PartId, Place};
use super::placement::Placed;
use crate::formats::modfile::ModFile;
use crate::formats::{Map, Name, Version};
use crate::resolve::{Manifest, Outcome};

/// One go.mod, on the disk and after the plan.
struct Member<'a> {
    place: Place,
    before: Map<Name, Version>,
    file: &'a ModFile,
    after: &'a Manifest,
    outcome: &'a Outcome,
}

/// The members that are behind others with which they agreed, each with the highest version among those.
pub fn left_behind(outcomes: &[&Outcome]) -> Placed {
    let members = members(outcomes);
    let mut listing: BTreeMap<Name, Vec<(&Member, Version)>> = BTreeMap::new();
    for member in &members {
        for module in member.after.required().filter(|module| member.chooses(module.path)) {
            listing.entry(module.path).or_default().push((member, module.version));
        }
    }
    let mut behind = Placed::new();
    for (path, listers) in listing {
        for &(member, version) in &listers {
            let ahead =
                listers.iter().filter(|(other, theirs)| *theirs > version && member.follows(other, path));
            if let Some(highest) = ahead.map(|(_, theirs)| *theirs).max() {
                behind.insert((member.place, path), highest);
            }
        }
    }
    behind
}

fn members<'a>(outcomes: &[&'a Outcome]) -> Vec<Member<'a>> {
    let mut members = Vec::new();
    for (part, &outcome) in PartId::each(outcomes) {
        for place in Place::analysed_in(part, outcome) {
            let file = &outcome.project.members[place.member].document.file;
            let before = file.required().map(|module| (module.path, module.version)).collect();
            members.push(Member {
                place,
                before,
                file,
                after: &outcome.state.manifests[place.member],
                outcome,
            });
        }
    }
    members
}

impl Member<'_> {
    /// Whether its `require` line decides which release it has of a dependency.
    fn chooses(&self, path: Name) -> bool {
        self.file.replacement_of(path).is_none()
            && self.after.replaces.iter().all(|line| line.old.path != path)
            && !self.outcome.project.is_own(path)
    }

    /// Whether it has to rise to the version that another has. A module that is new to one of the two counts only
    /// if they agreed on everything, since members that differ are meant to go their own ways.
    fn follows(&self, other: &Self, path: Name) -> bool {
        match (self.before.get(&path), other.before.get(&path)) {
            (Some(ours), Some(theirs)) => {
                ours == theirs && other.after.required_version(path) > Some(*theirs)
            }
            _ => self.agreed_with(other),
        }
    }

    fn agreed_with(&self, other: &Self) -> bool {
        self.before.iter().all(|(path, ours)| {
            other.before.get(path).is_none_or(|theirs| theirs == ours)
                || !self.chooses(*path)
                || !other.chooses(*path)
        })
    }
}
