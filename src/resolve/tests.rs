//! The resolver on modules in memory. The integration tests compare the same rules with the real go.

use std::path::Path;
use std::sync::Arc;

use super::project::Basis;
use super::project::member::{Document, Member};
use super::{Edit, Outcome, Project, Query, Request, Scenario, Step};
use crate::formats::modfile::{self, Dialect};
use crate::io::modules::memory::{self, Release};

/// The first line is the project, and the others are the published releases.
pub fn project(lines: &[&str]) -> Arc<Project> {
    let releases: Vec<Release> = lines.iter().map(|line| Release::parse(line)).collect();
    let (main, folder) = (&releases[0], Path::new("/in/memory"));
    let file = modfile::parse(&main.go_mod, Dialect::Main(&|_, query| Err(query.to_owned()))).unwrap();
    let document = Document { path: folder.join("go.mod"), text: main.go_mod.clone(), file, sums: None };
    let packages = main.packages.iter().map(|(path, _)| *path).collect();
    Arc::new(Project {
        store: Arc::new(memory::store(main, folder, &releases[1..])),
        go: None,
        folder: folder.to_owned(),
        members: vec![Member::new(main.module.path, document).with_packages(packages)],
        active: Some(0),
        unread: Vec::new(),
        work: None,
        own_modules: Arc::default(),
        vendor: None,
        idle_vendor: None,
        member_vendors: Default::default(),
        basis: Basis::ModuleCache,
        sources: Default::default(),
        stands_for: None,
    })
}

pub fn required(outcome: &Outcome) -> String {
    let mut lines: Vec<String> =
        outcome.state.manifests[0].required().map(|module| module.to_string()).collect();
    lines.sort();
    lines.join(", ").replace("example.com/", "")
}

fn after_get(lines: &[&str], target: &str) -> String {
    let edit = Edit::Get(Request::of(vec![Query::exact(memory::module(target))]));
    let scenario = Scenario { steps: vec![Step { member: Some(0), edit }], ..Scenario::default() };
    required(&scenario.resolve(&project(lines)).unwrap())
}

const PAIR: [&str; 4] =
    ["a v1.0.0: b v1.0.0 | a: b", "a v1.1.0: b v1.1.0 | a: b", "b v1.0.0: | b:", "b v1.1.0: | b:"];

#[test]
fn a_raise_takes_its_requirements_along() {
    let lines = [&["app v0.0.0: a v1.0.0, b v1.0.0 | app: a"], &PAIR[..]].concat();
    assert_eq!(after_get(&lines, "a v1.1.0"), "a v1.1.0, b v1.1.0");
}

#[test]
fn a_downgrade_lowers_whoever_requires_more() {
    let lines = [&["app v0.0.0: a v1.1.0, b v1.1.0 | app: a"], &PAIR[..]].concat();
    assert_eq!(after_get(&lines, "b v1.0.0"), "a v1.0.0, b v1.0.0");
}

#[test]
fn tidy_lists_what_provides_a_package_and_nothing_else() {
    let lines = [&["app v0.0.0: a v1.1.0, c v1.0.0 | app: a", "c v1.0.0: | c:"], &PAIR[..]].concat();
    assert_eq!(required(&Scenario::default().resolve(&project(&lines)).unwrap()), "a v1.1.0, b v1.1.0");
}

#[test]
fn the_requirements_of_a_module_that_is_not_listed_are_pruned() {
    let lines = [
        "app v0.0.0: a v1.0.0 | app: a",
        "a v1.0.0: b v1.0.0 | a:",
        "b v1.0.0: c v1.0.0 | b:",
        "c v1.0.0: | c:",
    ];
    let outcome = Scenario::default().resolve(&project(&lines)).unwrap();
    assert_eq!(outcome.graph().build_list(), ["a v1.0.0", "b v1.0.0"].map(memory::module));
}
