//! `startup-conflict`: a program builds, and fails when it starts.

mod binaries;
mod claims;
mod schema_urls;

use binaries::Linked;

use super::diagnosis::add_build;
use super::{Deed, Diagnosis, Party, Problem, Subject};
use crate::findings::Finding;
use crate::formats::Name;
use crate::formats::module::relative_to;
use crate::formats::target::BuildSpec;
use crate::io::Folder;
use crate::resolve::{Loaded, View};

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let mut diagnoses = Vec::new();
    for BuildSpec { target, platform, .. } in &subject.analyzer.builds {
        let found = [claims::check(subject, platform), schema_urls::check(subject, platform)].concat();
        add_build(&mut diagnoses, *target, found);
    }
    subject.analyzer.name_builds(&mut diagnoses);
    diagnoses
}

/// It has one cause for each binary, so a conflict that spreads to another is a new one.
fn diagnosis(
    finding: Finding,
    between: [Name; 2],
    binaries: &[Linked],
    parties: impl Fn(&Linked) -> Vec<Party>,
) -> Diagnosis {
    let between = Name::from(&format!("{} {}", between[0], between[1]));
    let problem = Problem::Startup(binaries.iter().map(|linked| (linked.package, parties(linked))).collect());
    Diagnosis::new(finding, binaries.iter().map(|linked| (between, linked.package)), problem)
}

fn folder_of(view: &View, loaded: &Loaded) -> Option<Folder> {
    let module = loaded.module()?;
    Some(view.scope().tree(module).ok()?.folder(relative_to(&loaded.path, &module.path)?))
}
