//! The solver on modules in memory, where a conflict is a package that is missing or provided twice.

use std::sync::Arc;

use super::fixes::plan::Plan;
use super::upgrade::newest;
use super::{Budget, Evaluator, Goal, Obstacle, Solver, Task};
use crate::io::modules::memory;
use crate::resolve::Scenario;
use crate::resolve::tests::{project, required};
use crate::rules::{Analysis, Analyzer};

fn analysed(lines: &[&str]) -> [Analysis; 1] {
    [Analysis::check(&Arc::new(Analyzer::default()), Scenario::default().resolve(&project(lines)).unwrap())]
}

fn fixed(lines: &[&str]) -> Option<String> {
    let base = analysed(lines);
    assert!(base[0].diagnoses.iter().any(|found| found.is_error()));
    Plan::by_versions_alone(&base, Task::new(400)).map(|plan| required(&plan.parts[0].outcome))
}

#[test]
fn the_one_release_that_works_is_found() {
    let releases = (0..40).map(|minor| match minor {
        29 => "a v1.29.0: b v1.0.0 | a: b".to_owned(),
        _ => format!("a v1.{minor}.0: b v1.0.0 | a: b/gone"),
    });
    let releases: Vec<String> = releases.collect();
    let mut lines = vec!["app v0.0.0: a v1.0.0, b v1.0.0 | app: a b", "b v1.0.0: | b:"];
    lines.extend(releases.iter().map(String::as_str));
    assert_eq!(fixed(&lines).unwrap(), "a v1.29.0, b v1.0.0");
}

#[test]
fn a_raise_that_breaks_another_user_takes_that_one_along() {
    let lines = [
        "app v0.0.0: a v1.0.0, b v1.0.0 | app: a b/new",
        "a v1.0.0: b v1.0.0 | a: b/old",
        "a v1.1.0: b v1.0.0 | a: b/old",
        "a v1.2.0: b v1.0.0 | a: b",
        "b v1.0.0: | b:; b/old:",
        "b v1.1.0: | b:; b/new:; b/sub:",
        "b v1.2.0: | b:",
    ];
    assert_eq!(fixed(&lines).unwrap(), "a v1.2.0, b v1.1.0");
}

#[test]
fn the_way_down_is_taken_only_where_nothing_above_works() {
    let lines = ["app v0.0.0: b v1.1.0 | app: b/x", "b v1.0.0: | b/x:", "b v1.1.0: | b:", "b v1.2.0: | b:"];
    assert_eq!(fixed(&lines).unwrap(), "b v1.0.0");
    assert_eq!(fixed(&[&lines[..], &["b v1.3.0: | b/x:", "b v1.4.0: | b:"]].concat()).unwrap(), "b v1.3.0");
    assert_eq!(fixed(&[lines[0], lines[2], lines[3]]), None);
}

#[test]
fn an_upgrade_holds_back_only_what_it_must_and_keeps_the_reason() {
    let base = analysed(&[
        "app v0.0.0: a v1.0.0, b v1.0.0 | app: a b",
        "a v1.0.0: b v1.0.0 | a: b/x",
        "a v1.1.0: b v1.0.0 | a: b/x",
        "b v1.0.0: | b:; b/x:",
        "b v1.1.0: | b:; b/x:",
        "b v1.2.0: | b:",
    ]);
    let (evaluator, limits) =
        (Evaluator::new(&base, []), Goal { raises: true, budget: Budget::of(10), ..Goal::default() });
    let upgrade = newest::upgrade(&mut Solver::new(&evaluator), &["a", "b"].map(memory::path), &limits);
    assert_eq!(required(&upgrade.trial.unwrap().parts[0].outcome), "a v1.1.0, b v1.1.0");
    let [hold] = &upgrade.holds[..] else { panic!("{} holds", upgrade.holds.len()) };
    assert!(
        matches!(&hold.obstacle, Obstacle::Conflict(conflict) if conflict.finding.packages == [memory::path("b/x")])
    );
}
