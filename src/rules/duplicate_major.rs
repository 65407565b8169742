//! `duplicate-major`: two major versions of one module are linked into the build.

use std::collections::BTreeMap;

use super::{Diagnosis, Problem, Subject, distinct};
use crate::findings::{Finding, Rule, Severity};
use crate::formats::module::split_major;
use crate::formats::text::listing;
use crate::formats::{Module, Name};

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let packages = &subject.outcome.view().packages;
    let mut majors: BTreeMap<&str, Vec<Module>> = BTreeMap::new();
    for module in packages.dependencies(|loaded| loaded.in_all) {
        majors.entry(split_major(module.path.as_str()).0).or_default().push(module);
    }
    majors.retain(|_, modules| modules.len() > 1);
    let diagnose = |(stem, mut modules): (&str, Vec<Module>)| {
        modules.sort_by_key(|module| module.version);
        let keepers = |old: &Module| {
            let provided =
                packages.list.iter().enumerate().filter(|(_, loaded)| loaded.module() == Some(*old));
            let targets = provided.map(|(index, _)| index).collect();
            let users = packages
                .importers(&targets)
                .filter(|loaded| loaded.in_all)
                .filter_map(|loaded| loaded.module());
            let users = distinct(users.map(|user| user.path).filter(|path| *path != old.path));
            (!users.is_empty()).then(|| format!("{} is imported by {}", old.path, listing(users, 3)))
        };
        let finding = Finding {
            location: subject.locate(subject.outcome.graph(), modules[0], "the older one"),
            notes: modules[..modules.len() - 1].iter().filter_map(keepers).collect(),
            modules: modules.clone(),
            ..Finding::new(
                Rule::DuplicateMajor,
                Severity::Note,
                format!("the build has {}", listing(&modules, 4)),
            )
        };
        Diagnosis::about(finding, [Name::from(stem)], Problem::Unsearched)
    };
    majors.into_iter().map(diagnose).collect()
}
