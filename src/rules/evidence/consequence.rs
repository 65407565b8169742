//! Which go commands a package stops.

use super::built;
use crate::findings::{Consequence, Failing, Need, Note};
use crate::formats::Name;
use crate::resolve::{Stage, View};
use crate::rules::Subject;

/// Which go commands stop at these packages.
pub fn consequence(subject: Subject, view: &View, packages: &[Name]) -> Note {
    let hits = |tests| {
        let built = subject
            .analyzer
            .first_platform()
            .map(|platform| built(view, platform, tests))
            .unwrap_or_default();
        packages.iter().any(|path| built.contains(path))
    };
    let is_needed = packages.iter().any(|path| view.packages.get(*path).is_some_and(|loaded| loaded.in_all));
    let need = match (hits(false), hits(true), is_needed) {
        (true, ..) => Some(Need::Build),
        (_, true, _) => Some(Need::Test),
        (_, _, true) => Some(Need::OtherPlatform),
        _ => None,
    };
    let command = match view.stage {
        Stage::Get => Failing::Get,
        Stage::Tidy(1) => Failing::Tidy,
        Stage::Tidy(_) => Failing::SecondTidy,
        Stage::OldGo => Failing::TidyForOldGo,
        Stage::BuildAfterTidy => Failing::BuildAfterTidy,
        _ if view.scope().is_workspace => Failing::WorkspaceBuild,
        _ => Failing::Build,
    };
    let mut member = None;
    if subject.project().work.is_some() {
        member = view.scope().mains().next().map(|member| subject.project().name_of(member.folder()));
    }
    Note::Consequence(Consequence { command, need, member, is_predicted: subject.is_predicted() })
}
