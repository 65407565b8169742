//! A proxy that fails or refuses never changes a result, other than to exit 2.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::support::random::{Dice, seeds};
use crate::support::{World, for_all, snapshot};

#[test]
fn an_update_that_cannot_be_looked_up_has_no_verdict() {
    for (status, words) in [(500, "500"), (403, "refused")] {
        let mut world = World::case("types/name-removed");
        world.sh("go mod download").exits(0);
        world.serve_proxy("", move |_| Some(status));
        for arguments in ["-u ./...", "all", "example.com/..."] {
            world.modclash(&format!("audit {arguments}")).exits(2).says(words);
            world.modclash(&format!("audit {arguments} --offline")).exits(2);
        }
    }
}

#[test]
fn a_short_outage_is_waited_out_and_a_long_one_writes_nothing() {
    for (failures, status) in [(2, 0), (usize::MAX, 2)] {
        let (mut world, asked) = (World::case("check/split-imported"), AtomicUsize::new(0));
        world.serve_proxy("", move |path| {
            (path == "/example.com/box/@v/list" && asked.fetch_add(1, Ordering::Relaxed) < failures)
                .then_some(429)
        });
        let before = snapshot(&world.project);
        let done = world.sh("modclash fix --write").exits(status);
        match status {
            0 => assert!(world.read("go.mod").contains("example.com/box v1.2.0")),
            _ => assert!(
                done.says("429").says("nothing was written").code == 2 && before == snapshot(&world.project)
            ),
        }
    }
}

#[test]
fn a_go_mod_that_cannot_be_had_is_not_taken_for_a_release_that_does_not_exist() {
    for (status, exit, words) in [(500, 2, "500"), (403, 0, "refused example.com/box v1.2.0")] {
        let mut world = World::case("check/split-imported");
        world.serve_proxy("", move |path| (path == "/example.com/box/@v/v1.2.0.mod").then_some(status));
        world.sh("modclash fix --write").exits(exit).says(words);
    }
}

#[test]
fn a_fix_that_cannot_be_looked_up_is_not_a_missing_plan() {
    let mut world = World::case("types/already-in-go-mod");
    world.sh("go mod download").exits(0);
    world.set("GOPROXY", "off").modclash("fix --write").exits(2).says("could not be looked up");
}

#[test]
fn a_refused_version_is_passed_over_and_named() {
    let mut world = World::case("check/split-imported");
    world.serve_proxy("", |path| path.starts_with("/example.com/box/@v/v1.2.0").then_some(403));
    world.modclash("audit example.com/box@v1.2.0").exits(2).says("refused").never_says("no such version");
    world.sh("modclash fix --write").exits(0).says("The proxy refused example.com/box v1.2.0");
    assert!(world.read("go.mod").contains("example.com/box v1.3.0"));
}

#[test]
fn a_proxy_that_fails_at_random_changes_no_result() {
    const RUNS: [(&str, &str, &str); 7] = [
        ("check/split-imported", "true", "check"),
        ("check/split-imported", "true", "fix --write"),
        ("types/name-removed", "true", "audit -u ./..."),
        ("types/name-removed", "true", "fix --write example.com/tool@latest"),
        ("rules/retracted-wins", "true", "audit example.com/orm@v1.1.0"),
        ("audit/package-moved-out", "go mod vendor", "audit all"),
        (
            "types/name-removed",
            "git init -q && git add -A && git commit -qm a && go get -u",
            "diff --base HEAD",
        ),
    ];
    let answered = AtomicUsize::new(0);
    for_all(&seeds(14), |&seed| {
        let (case, setup, arguments) = RUNS[seed as usize % RUNS.len()];
        let (mut world, dice) = (World::case(case), Arc::new(Mutex::new((Dice::new(seed), 0.0))));
        world.sh(setup).exits(0);
        let shared = dice.clone();
        world.serve_proxy("", move |_| {
            let (dice, share) = &mut *shared.lock().unwrap();
            dice.chance(*share).then(|| dice.pick(&[0, 429, 500, 502, 503]))
        });
        let cold_run = || {
            let copy = world.copy();
            let done =
                world.sh_in(&copy, &format!("go clean -modcache && modclash {arguments} --format json"));
            (done, snapshot(&copy))
        };
        let (expected, written) = cold_run();
        dice.lock().unwrap().1 = [0.05, 0.15, 0.3, 0.5][seed as usize % 4];
        let (done, files) = cold_run();
        answered.fetch_add(usize::from(done.code != 2), Ordering::Relaxed);
        let holds = match done.code {
            2 => files == snapshot(&world.project),
            _ => (done.code, &done.stdout, files) == (expected.code, &expected.stdout, written),
        };
        Vec::from_iter(
            (!holds || !matches!(expected.code, 0 | 1))
                .then(|| format!("seed {seed}: {arguments}: {done:?}")),
        )
    });
    eprintln!("{answered:?} of {} runs gave the answer in spite of the failures", seeds(14).len());
    assert!(answered.into_inner() > 0);
}

#[test]
fn a_refusal_of_a_shorter_path_does_not_stop_a_look_up() {
    let mut world = World::case_with(
        "check/nested-but-healthy",
        "-- proxy/example.com/box/tools@v1.9.0/go.mod --\nmodule example.com/box/tools\ngo 1.21\n\
         -- proxy/example.com/box/tools@v1.9.0/cut/cut.go --\npackage cut\n",
    );
    world.serve_proxy("", |path| path.starts_with("/example.com/box/@v/v1.9.0").then_some(403));
    world.sh_in(&world.copy(), "go get example.com/box/tools@v1.9.0").exits(0);
    world.modclash("audit example.com/box/tools@v1.9.0").exits(0);
}
