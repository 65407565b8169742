//! `upgrade --test` around a module that, like Kubernetes, brings most of a change along.

use serde_json::Value;

use crate::support::widths::COMMIT;
use crate::support::{World, findings, for_all, held, list, module, text};

const FIRST: usize = 30;
const LAST: usize = 38;
const LIBRARIES: usize = 24;
/// The first release with which the test fails.
const FIRST_BAD: usize = 34;
const MOST_RUNS: u64 = 14;

#[track_caller]
fn written(world: &World) -> Value {
    world.sh("modclash upgrade --test --write --format json").exits(0).json()
}

fn library(number: usize) -> String {
    format!("lib{number:02}")
}

/// Each release of `kube` compiles only with its own releases of every sixth library, and so does each of
/// `operator` with `api`. That is pinned, as the staging modules of Kubernetes are.
fn releases(release: usize) -> Vec<String> {
    let source = |name: &str, imports: &[String], uses: &[String]| {
        let mut text = format!("package {name}\n");
        text.extend(imports.iter().map(|name| format!("import _ \"example.com/{name}\"\n")));
        text.extend(uses.iter().map(|name| format!("import \"example.com/{name}\"\n")));
        text.extend(uses.iter().map(|name| format!("const _ = {name}.Only{release}\n")));
        text + &format!("const Release, Only{release} = {release}, 0\n")
    };
    let of = |name: &str, requires: &[String], source: String| {
        let requires = Vec::from_iter(requires.iter().map(String::as_str));
        let major = if name == "api" { 0 } else { 1 };
        module(&format!("{name}@v{major}.{release}.0"), &requires, &[("p.go", &source)])
    };
    let libraries = Vec::from_iter((0..LIBRARIES).map(library));
    let mut in_step = Vec::from_iter(libraries.iter().step_by(6).cloned());
    in_step.push("api".into());
    let mut required = Vec::from_iter(libraries.iter().map(|name| format!("{name}@v1.{release}.0")));
    required.push("api@v0.0.0\nreplace example.com/api => ./staging/api".into());
    let api = format!("api@v0.{release}.0");
    let mut all = vec![
        of("kube", &required, source("kube", &libraries, &in_step)),
        of("operator", &[api], source("operator", &[], &["api".into()])),
    ];
    for name in libraries.iter().map(String::as_str).chain(["api", "apart"]) {
        all.push(of(name, &[], source(name, &[], &[])));
    }
    all
}

fn project(culprit: &str) -> World {
    let app =
        "package app\nimport (_ \"example.com/apart\"; _ \"example.com/kube\"; _ \"example.com/operator\")";
    let test = format!(
        "package app\nimport (\"testing\"; \"example.com/{culprit}\")\n\
         func TestIt(t *testing.T) {{ if {culprit}.Release >= {FIRST_BAD} {{ t.Fail() }} }}"
    );
    let required = [
        "apart@v1.30.0",
        "kube@v1.30.0",
        "operator@v1.30.0\nreplace example.com/api => example.com/api v0.30.0",
    ];
    let more = Vec::from_iter((FIRST..=LAST).flat_map(releases));
    World::app(&required, &[("app.go", app), ("app_test.go", &test)], &more)
}

#[test]
fn a_culprit_is_found_in_few_runs_wherever_it_stands() {
    let cases: [(&str, &[&str]); 5] = [
        ("api", &["kube test", "operator test"]),
        ("operator", &["kube test", "operator test"]),
        // kube is tied to the one library, and only requires the other.
        ("lib06", &["kube test", "lib06 test", "operator test"]),
        ("lib07", &["kube test", "lib07 test", "operator test"]),
        ("apart", &["apart test"]),
    ];
    for_all(&cases, |&(culprit, holds)| {
        let world = project(culprit);
        let done = world.sh("modclash upgrade --test --write --format json").exits(0);
        let report = done.json();
        assert_eq!(held(&report), holds, "{culprit}");
        world.sh("go mod tidy -diff && go test ./...").exits(0);
        let (kube, apart) = if culprit == "apart" { (LAST, FIRST_BAD - 1) } else { (FIRST_BAD - 1, LAST) };
        let listed = world.sh("go list -m example.com/kube example.com/apart").exits(0);
        listed.says(&format!("kube v1.{kube}.0")).says(&format!("apart v1.{apart}.0"));
        let runs = report["tests"]["runs"].as_u64().unwrap();
        Vec::from_iter((runs > MOST_RUNS).then(|| format!("{runs} runs for {culprit}:\n{}", done.stderr)))
    });
}

#[test]
fn diff_follows_pins_that_have_moved_on_the_disk() {
    let world = project("api");
    world.sh(&format!("{COMMIT} && modclash upgrade --write")).exits(0);
    let report = world.report("diff --base main --test");
    let [failure] = findings(&report, "test-failure")[..] else { panic!("{report:#}") };
    assert!(text(&failure["message"]).ends_with("fails with example.com/kube v1.34.0"), "{failure:#}");
    let held = world.apply(&report["advice"]).unwrap();
    world.sh_in(&held, "go test ./... && go list -m all").exits(0).says("kube v1.33.0").says("apart v1.38.0");
}

#[test]
fn two_modules_that_compile_only_in_step_are_held_for_the_test() {
    let mut more = Vec::new();
    for release in 0..4 {
        let own = format!("const Release, Only{release} = {release}, 0");
        let user = format!("package user\nimport \"example.com/base\"\nconst _ = base.Only{release}\n{own}");
        more.push(module(&format!("user@v1.{release}.0"), &["base@v1.0.0"], &[("p.go", &user)]));
        more.push(module(&format!("base@v1.{release}.0"), &[], &[("p.go", &format!("package base\n{own}"))]));
    }
    let test = "package app\nimport (\"testing\"; \"example.com/base\"; _ \"example.com/user\")\n\
                func TestIt(t *testing.T) { if base.Release >= 2 { t.Fail() } }";
    let world = World::app(&["base@v1.0.0", "user@v1.0.0"], &[("app_test.go", test)], &more);
    assert_eq!(held(&written(&world)), ["base test", "user test"]);
    world.sh("go test ./... && go list -m all").exits(0).says("base v1.1.0").says("user v1.1.0");
}

/// `heavy` compiles only with its own releases of three libraries, and with that of `wide` or the next.
/// The project imports `heavy` and `wide`. Its test fails on the given condition.
fn tied(fails: &str) -> World {
    let mut more = Vec::new();
    for release in 0..5 {
        for name in ["a", "b", "c", "wide"] {
            let mut source = format!("package {name}\nconst Release, For{release} = {release}, 0\n");
            // There is no such release of heavy for the last of each library.
            if release > 0 && (name == "wide" || release == 4) {
                source += &format!("const For{} = 0", release - 1);
            }
            more.push(module(&format!("{name}@v1.{release}.0"), &[], &[("p.go", &source)]));
        }
    }
    for release in 0..4 {
        let required = ["a", "b", "c", "wide"].map(|name| format!("{name}@v1.{release}.0"));
        let source = format!(
            "package heavy\nimport (\"example.com/a\"; \"example.com/b\"; \"example.com/c\"; \"example.com/wide\")\n\
             const _ = a.For{release} + b.For{release} + c.For{release} + wide.For{release}\n\
             const Release, OfC = {release}, c.Release"
        );
        let required = required.each_ref().map(String::as_str);
        more.push(module(&format!("heavy@v1.{release}.0"), &required, &[("p.go", &source)]));
    }
    let test = format!(
        "package app\nimport (\"testing\"; \"example.com/heavy\"; _ \"example.com/wide\")\n\
         func TestIt(t *testing.T) {{ if {fails} {{ t.Fail() }} }}"
    );
    World::app(&["heavy@v1.0.0", "wide@v1.0.0"], &[("app_test.go", &test)], &more)
}

#[test]
fn a_module_that_can_move_without_the_culprit_is_not_held_with_it() {
    let world = tied("heavy.Release >= 3");
    let report = written(&world);
    world.sh("go test ./... && go list -m all").exits(0).says("heavy v1.2.0").says("wide v1.3.0");
    for hold in list(&report["held"]) {
        let command = text(&hold["message"]).rsplit('`').nth(1).unwrap();
        world.sh_in(&world.copy(), &format!("{command} && go vet ./...")).exits(0);
    }
}

#[test]
fn a_later_release_of_a_companion_mends_the_group() {
    let world = tied("heavy.OfC == 3");
    assert!(held(&written(&world)).is_empty());
    world.sh("go test ./... && go list -m all").exits(0).says("heavy v1.3.0").says("c v1.4.0");
}

#[test]
fn an_audit_names_the_release_after_the_last_that_passes() {
    let report = tied("heavy.Release >= 2").report("audit example.com/heavy@v1.3.0 --test");
    let [failure] = findings(&report, "test-failure")[..] else { panic!("{report:#}") };
    assert!(text(&failure["message"]).ends_with("fails with example.com/heavy v1.2.0"), "{failure:#}");
}
