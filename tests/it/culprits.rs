//! `upgrade --test` on random projects: it finds every culprit in few runs, and holds nothing else.

use serde_json::Value;

use crate::support::random::{Dice, faults, seeds};
use crate::support::regressions::{Regressions, name};
use crate::support::{World, for_all, held, list, text, versions};

const RUNS_WITHOUT_A_CULPRIT: usize = 3;
const RUNS_PER_CULPRIT: usize = 14;
const GO_TEST: &str = "go test -skip TestDatabase ./...";

#[test]
fn the_tests_pass_after_few_runs_and_each_hold_is_needed() {
    for_all(&seeds(4), |&seed| {
        let mut dice = Dice::new(seed);
        let plot = Regressions::new(&mut dice);
        let world = plot.build();
        // A command of the user's shows nothing of its tests but their output, and counts its own runs.
        let counter = world.root.join("runs");
        let has_command = dice.chance(0.3);
        let flag = if has_command {
            format!("--test='echo >> {}; {GO_TEST}'", counter.display())
        } else {
            "--test".into()
        };
        let done = world.sh(&format!("modclash upgrade {flag} --write --format json"));
        if done.code != 0 {
            return faults(seed, &world, [format!("{done:?}")]);
        }
        let report = done.json();
        let runs = report["tests"]["runs"].as_u64().unwrap() as usize;
        let culprits: usize = plot.faults.iter().map(|fault| fault.culprits.len()).sum();
        println!(
            "seed {seed}: {culprits} culprits, {runs} runs, {}",
            if has_command { "command" } else { "go test" }
        );

        let mut found = Vec::from_iter(world.first_error(&world.project, &[GO_TEST]));
        if runs > RUNS_WITHOUT_A_CULPRIT + RUNS_PER_CULPRIT * culprits {
            found.push(format!("{runs} runs for {culprits} culprits:\n{}", done.stderr));
        }
        if has_command && world.read("../runs").len() != runs {
            found.push(format!("the report does not have the number of runs: {runs}"));
        }
        let failed_before = list(&report["tests"]["failed_before"]);
        if failed_before.is_empty() == (plot.has_old_failure && !has_command)
            || !failed_before.iter().all(|test| text(test).ends_with(" TestDatabase"))
            || !list(&report["tests"]["flaky"]).is_empty()
            || report["complete"] != true
        {
            found.push(format!("{} {}", report["tests"], report["notices"]));
        }
        found.extend(needless_holds(&plot, &world, &report));
        faults(seed, &world, found)
    });
}

/// Each direct module is at its newest, or is held for a test that go confirms to fail with its next release.
fn needless_holds(plot: &Regressions, world: &World, report: &Value) -> Vec<String> {
    let (modules, holds) = (versions(&report["modules"]), held(report));
    let mut found = Vec::new();
    for module in plot.direct() {
        let argument = |release: usize| format!("example.com/{}@v1.{release}.0", name(module));
        let release =
            (0..=plot.newest(module)).find(|release| modules.contains(&argument(*release))).unwrap();
        let is_held = release < plot.newest(module);
        if is_held != holds.contains(&format!("{} test", name(module))) {
            found.push(format!("{} is at release {release}, and the holds are {holds:?}", name(module)));
        }
        let further = format!("go get {} && go mod tidy", argument(release + 1));
        if is_held && world.first_error(&world.copy(), &[&further, GO_TEST]).is_none() {
            found.push(format!("{} is held for nothing", name(module)));
        }
    }
    found
}
