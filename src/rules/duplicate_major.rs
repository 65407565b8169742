//! `duplicate-major`: two major versions of one module are linked into the build.

use std::collections::BTreeMap;

use super::{Diagnosis, Problem, Subject};
use crate::findings::{Finding, Headline, Hint, Label, Note, Rule, Severity};
use crate::formats::module::split_major;
use crate::formats::{Map, Module, Name, Set, distinct};
use crate::resolve::{Loaded, Packages};

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let packages = &subject.outcome.view().packages;
    let mut majors: BTreeMap<&str, Vec<Module>> = BTreeMap::new();
    for module in packages.dependencies(|loaded| loaded.in_all) {
        majors.entry(split_major(module.path.as_str()).0).or_default().push(module);
    }
    majors.retain(|_, modules| modules.len() > 1);
    let users = users_of(packages, &majors.values().flatten().copied().collect());
    let diagnose = |(stem, mut modules): (&str, Vec<Module>)| {
        modules.sort_by_key(|module| module.version);
        let keepers = |old: &Module| {
            let users = distinct(users.get(old)?.iter().copied());
            Some(Note::ImportedBy(old.path, users))
        };
        let newest = modules[modules.len() - 1];
        let project = subject.project();
        let can_be_moved = |old: &&Module| {
            let is_imported =
                users.get(*old).into_iter().flatten().any(|user| project.member(*user).is_some());
            is_imported && !project.is_own(old.path) && !project.is_own(newest.path)
        };
        let moves = modules[..modules.len() - 1]
            .iter()
            .filter(can_be_moved)
            .map(|old| Note::Hint(Hint::Migrate(old.path, newest.argument())));
        let finding = Finding {
            location: subject.locate(subject.outcome.graph(), modules[0], Label::OlderMajor),
            notes: modules[..modules.len() - 1].iter().filter_map(keepers).chain(moves).collect(),
            modules: modules.clone(),
            ..Finding::new(Rule::DuplicateMajor, Severity::Note, Headline::SeveralMajors(modules.clone()))
        };
        Diagnosis::about(finding, [Name::from(stem)], Problem::Unsearched)
    };
    majors.into_iter().map(diagnose).collect()
}

/// For each of the modules, the others that import it in the build.
fn users_of(packages: &Packages, modules: &Set<Module>) -> Map<Module, Vec<Name>> {
    let provider = |loaded: &Loaded| loaded.module().filter(|module| modules.contains(module));
    let providers: Vec<Option<Module>> = packages.list.iter().map(provider).collect();
    let mut users: Map<Module, Vec<Name>> = Map::default();
    for loaded in packages.list.iter().filter(|loaded| loaded.in_all) {
        let Some(user) = loaded.module() else { continue };
        for used in loaded.all_imports().filter_map(|index| providers[index]).filter(|used| *used != user) {
            users.entry(used).or_default().push(user.path);
        }
    }
    users
}
