//! What counts in the builds that are derived from a project.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::portable::{Portable, VERSIONS};
use crate::support::random::{faults, seeds};
use crate::support::{World, entry, findings, for_all, held, list, module, statuses, text};

/// `PLATFORM`, with `+TAG` for each tag and `-cgo` without cgo.
pub fn names(builds: &Value) -> Vec<String> {
    let name = |build: &Value| {
        let tags: String = list(&build["tags"]).iter().map(|tag| format!("+{}", text(tag))).collect();
        format!("{}{tags}{}", text(&build["platform"]), if build["cgo"] == false { "-cgo" } else { "" })
    };
    list(builds).iter().map(name).collect()
}

pub fn app(requires: &[&str], files: &[(&str, &str)], more: &[String]) -> World {
    let mut world = World::app(requires, files, more);
    world.set("GOOS", "linux").set("GOARCH", "amd64");
    world
}

pub fn tagged(constraint: &str, package: &str) -> String {
    format!("//go:build {constraint}\n\npackage {package}\n")
}

/// A build of the report, as a shell sets it for go.
fn variables(build: &Value) -> String {
    let (os, arch) = text(&build["platform"]).split_once('/').unwrap();
    let tags: Vec<&str> = list(&build["tags"]).iter().map(text).collect();
    let cgo = u8::from(build["cgo"] != false);
    format!("GOOS={os} GOARCH={arch} CGO_ENABLED={cgo} GOFLAGS=-tags={}", tags.join(","))
}

/// The packages and tests of the project that go compiles with these variables.
fn compiled(world: &World, project: &Path, build: &str) -> BTreeSet<String> {
    let format = "{{if and .Export (not .Error)}}{{.ImportPath}}{{end}}";
    let listing =
        world.sh_in(project, &format!("{build} go list -e -export -test -f '{format}' ./...")).exits(0);
    listing.stdout.lines().map(|line| format!("{build}: {line}")).collect()
}

#[test]
fn what_compiled_in_a_build_compiles_after_an_upgrade_and_nothing_else_holds_a_module() {
    let holds_by_derived_builds = AtomicUsize::new(0);
    for_all(&seeds(8), |&seed| {
        let Portable { world, builds } = &Portable::new(seed);
        let in_all_builds = |project: &Path| -> BTreeSet<String> {
            builds.iter().flat_map(|build| compiled(world, project, build)).collect()
        };
        let before = in_all_builds(&world.project);
        let project = world.copy();
        let report = world.sh_in(&project, "modclash upgrade --write --format json").exits(0).json();
        let mut found: Vec<String> = before
            .difference(&in_all_builds(&project))
            .map(|lost| format!("{lost} no longer compiles"))
            .collect();
        if report["complete"] != true {
            found.push("the report is incomplete".into());
        }
        for hold in list(&report["held"]) {
            let next = VERSIONS.iter().find(|version| **version > text(&hold["version"])).unwrap();
            let further = world.copy();
            let get = format!(
                "cp {}/go.* . && go get {}@{next} && go mod tidy",
                project.display(),
                text(&hold["path"])
            );
            world.sh_in(&further, &get).exits(0);
            // Two tags may share a build, which is then none of those that a single file asks for.
            let breaks_in = |build: &Value| {
                let build = variables(build);
                !compiled(world, &world.project, &build).is_subset(&compiled(world, &further, &build))
            };
            if before.is_subset(&in_all_builds(&further)) && !list(&hold["builds"]).iter().any(breaks_in) {
                found.push(format!("{} is held for nothing: {}", hold["path"], hold["message"]));
            }
            if list(&hold["builds"]).first().is_some_and(|build| build["reason"] != "host") {
                holds_by_derived_builds.fetch_add(1, Ordering::Relaxed);
            }
        }
        faults(seed, world, found)
    });
    let count = holds_by_derived_builds.into_inner();
    eprintln!("{count} holds came from derived builds alone");
    assert!(count > 0 || seeds(8).len() < 8);
}

#[test]
fn a_finding_and_a_hold_name_their_builds_unless_they_are_in_all() {
    let world = World::case("builds/own-windows-file");
    world.modclash("audit example.com/winsvc@v1.2.0").exits(1).says("(for windows/amd64)");
    let upgrade =
        world.modclash("upgrade").exits(0).says("in the build for windows/amd64 (service_windows.go)");
    upgrade.says("type-checked for linux/amd64 and windows/amd64").says("name the others with --platform");
    let windows =
        json!([{ "platform": "windows/amd64", "tags": [], "cgo": false, "reason": "service_windows.go" }]);
    assert_eq!(world.report("upgrade")["held"][0]["builds"], windows);

    let releases = [
        module("lib@v1.0.0", &[], &[("lib.go", "package lib\nfunc F() {}")]),
        module("lib@v1.1.0", &[], &[("lib.go", "package lib")]),
    ];
    let user = "package app\nimport \"example.com/lib\"\nvar _ = lib.F";
    let world = app(&["lib@v1.0.0"], &[("app.go", user), ("a_windows.go", "package app")], &releases);
    let report = world.report("audit example.com/lib@v1.1.0");
    assert_eq!(
        findings(&report, "api-break").iter().map(|found| &found["builds"]).collect::<Vec<_>>(),
        [&json!([])]
    );
    assert_eq!(world.report("upgrade")["held"][0]["builds"], json!([]));
}

#[test]
fn a_package_that_is_not_made_for_a_platform_costs_no_look_up() {
    let of_sys = [
        ("sys.go", "package sys"),
        ("sys_linux.go", "package sys\nfunc Mount() {}\ntype Stat struct{ Inode int }"),
        ("sys_windows.go", "package sys\ntype Stat struct{}"),
        ("only/only_linux.go", "package only"),
    ];
    let releases = [module("sys@v1.0.0", &[], &of_sys), module("sys@v1.1.0", &[], &of_sys)];
    let stub = |code: &str| format!("package p\nimport \"example.com/sys\"\n{code}");
    let files = [
        ("a/a_windows.go", &*stub("var _ = sys.Mount")),
        ("b/b_windows.go", &stub("var _ = sys.Stat{}.Inode")),
        ("c/c_windows.go", &stub("var _, _ = sys.Gone, neverWritten")),
        ("d/d_windows.go", &stub("import _ \"example.com/sys/only\"\nvar _ = sys.Gone")),
        ("e/e_windows.go", &stub("import _ \"example.com/app/a\"\nvar _ = sys.Gone")),
        ("f/f_windows.go", "package p\nfunc ("),
    ];
    let mut world = app(&["sys@v1.0.0"], &files, &releases);
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    world.serve_proxy("", move |path| {
        log.lock().unwrap().push(path.to_owned());
        None
    });
    let report = world.report("check");
    assert_eq!((&report["findings"], &report["complete"]), (&json!([]), &json!(true)));
    assert_eq!(*asked.lock().unwrap(), Vec::<String>::new());
}

#[test]
fn a_mismatch_counts_only_if_a_release_compiles_and_its_fix_breaks_nothing_else_there() {
    let release = |version: &str, code: &str| {
        module(&format!("lib@{version}"), &[], &[("lib.go", &format!("package lib\n{code}"))])
    };
    let user = "package app\nimport \"example.com/lib\"\nfunc init() { lib.F(); lib.G() }";
    let files = [("app.go", "package app"), ("app_windows.go", user)];
    let mut releases =
        vec![release("v1.0.0", "func F() {}"), release("v1.1.0", "func F(int) {}\nfunc G() {}")];
    assert_eq!(app(&["lib@v1.0.0"], &files, &releases).report("check")["findings"], json!([]));

    releases.push(release("v1.2.0", "func F() {}\nfunc G() {}"));
    let world = app(&["lib@v1.0.0"], &files, &releases);
    world.modclash("check --build").exits(1).says("(for windows/amd64)").never_says("follows the real build");
    world.sh("modclash fix --write && GOOS=windows go vet ./...").exits(0);
}

#[test]
fn a_mismatch_that_cannot_be_looked_up_leaves_the_report_incomplete() {
    let world = World::case("builds/without-cgo");
    assert_eq!(world.report("check --offline")["complete"], false);
}

#[test]
fn go_proves_a_derived_build_as_leniently() {
    let releases = [
        module("lib@v1.0.0", &[], &[("lib.go", "package lib")]),
        module(
            "lib@v1.1.0",
            &[],
            &[("lib.go", "package lib\nimport _ \"example.com/lib/m\""), ("m/m_linux.go", "package m")],
        ),
    ];
    let user = ("app.go", "package app\nimport _ \"example.com/lib\"");
    let broken =
        app(&["lib@v1.0.0"], &[user, ("a_windows.go", "package app\nvar _ = neverWritten")], &releases);
    broken.sh("modclash upgrade --build --write && grep -q v1.1.0 go.mod").exits(0);

    let sound = app(&["lib@v1.0.0"], &[user, ("a_windows.go", "package app")], &releases);
    assert_eq!(held(&sound.report("upgrade")), ["lib compile"]);
    sound.sh("modclash upgrade --no-types --write").exits(2).says("build constraints exclude all Go files");
    sound.modclash("audit --no-types --build example.com/lib@v1.1.0").exits(1);
}

#[test]
fn a_program_of_tools_go_counts_as_a_tool_for_advisories_and_on_the_host_alone() {
    let program = |code: &str| format!("package main\nfunc main() {{}}\n{code}");
    let releases = [
        module("gen@v1.0.0", &[], &[("gen.go", &program(""))]),
        module("gen@v1.1.0", &[], &[("gen.go", &program("var wide int = 1 << 40"))]),
        module("gen@v1.2.0", &[], &[("gen.go", "package gen")]),
    ];
    let tools = format!("{}import _ \"example.com/gen\"", tagged("tools", "tools"));
    let files = [("app.go", "package app"), ("app_386.go", "package app"), ("hack/tools.go", &tools)];
    let world = app(&["gen@v1.0.0"], &files, &releases);
    let report = world.report("upgrade");
    assert_eq!(names(&report["builds"]), ["linux/amd64", "linux/386-cgo"]);
    assert_eq!(report["held"][0]["version"], "v1.1.0");
    world.write("../db/GO-1.json", entry("GO-1", "gen", &["0", "1.1.0"]).to_string());
    assert_eq!(statuses(&world.report("upgrade --security --db ../db")), ["GO-1 fixed"]);
}

#[test]
fn the_modules_of_a_repository_each_have_their_own_builds() {
    let other = "-- project/other/go.mod --\nmodule example.com/other\ngo 1.21\nrequire example.com/winsvc v1.0.0\n\
                 -- project/other/a_test.go --\n//go:build e2e\n\npackage other\n\
                 -- project/other/b_darwin.go --\npackage other\n";
    let world = World::case_with("builds/own-windows-file", other);
    world.sh("go -C other mod tidy").exits(0);
    let report = world.report("upgrade --recursive");
    assert_eq!(list(&report["builds"]).len(), 4);
    assert_eq!(held(&report), ["winsvc own-code"]);
    assert_eq!(names(&report["held"][0]["builds"]), ["windows/amd64-cgo"]);
}

/// lib v1.1.0 has lost `Old`.
fn losing_a_name() -> [String; 2] {
    [
        module(
            "lib@v1.0.0",
            &[],
            &[("lib.go", "package lib\nfunc Old() {}\nfunc F() {}\ntype T struct{ Old int }")],
        ),
        module("lib@v1.1.0", &[], &[("lib.go", "package lib\nfunc F() {}\ntype T struct{}")]),
    ]
}

const IMPORTS_LIB: (&str, &str) = ("app.go", "package app\nimport _ \"example.com/lib\"");
const USES_OLD: &str = "import \"example.com/lib\"\nvar _ = lib.Old\n";

/// `go` is a command that passes now, and that lib v1.1.0 makes fail.
fn is_held_for(world: &World, go: &str) {
    let raised = world.copy();
    world.sh_in(&raised, &format!("{go} && go get example.com/lib@v1.1.0")).exits(0);
    world.sh_in(&raised, go).exits(1);
    world.sh(&format!("modclash upgrade --write && {go}")).exits(0).says("1 is held back");
}

#[test]
fn a_file_gets_a_build_of_its_own_where_its_package_does_not_compile_in_a_shared_one() {
    let stale = "var _ = neverWritten";
    for (condition, stub_name, stub_condition, go) in [
        ("!linux", "a_windows.go", "windows", "GOOS=darwin go build ."),
        ("windows", "a_arm64.go", "windows", "GOOS=windows go build ."),
        ("e2e || integration", "a.go", "integration", "go build -tags e2e ."),
    ] {
        let (user, stub) = (tagged(condition, "app") + USES_OLD, tagged(stub_condition, "app") + stale);
        is_held_for(
            &app(&["lib@v1.0.0"], &[IMPORTS_LIB, ("b.go", &user), (stub_name, &stub)], &losing_a_name()),
            go,
        );
    }
}

#[test]
fn a_package_that_only_an_import_brings_in_has_its_builds() {
    let files = [
        ("app.go", "package app\nimport _ \"example.com/app/_x\""),
        ("_x/x.go", "package x"),
        ("_x/x_windows.go", &format!("package x\n{USES_OLD}")),
        ("_x/x_plan9_test.go", "package x"),
    ];
    let world = app(&["lib@v1.0.0"], &files, &losing_a_name());
    assert_eq!(names(&world.report("check")["builds"]), ["linux/amd64", "windows/amd64-cgo"]);
    is_held_for(&world, "GOOS=windows go build ./...");
}

#[test]
fn what_goflags_leaves_out_has_a_build_and_its_modes_stop_no_other() {
    let user = tagged("!dev", "app") + USES_OLD;
    let files = [IMPORTS_LIB, ("b.go", &user), ("a_plan9.go", "package app")];
    let mut world = app(&["lib@v1.0.0"], &files, &losing_a_name());
    world.set("GOFLAGS", "-modcacherw -tags=dev,own -race");
    let builds = names(&world.report("check")["builds"]);
    assert_eq!(builds, ["linux/amd64+dev+own", "linux/amd64+own", "plan9/amd64+dev+own-cgo"]);
    is_held_for(&world, "go build -race=false -tags=own .");
}

#[test]
fn the_level_of_an_architecture_comes_from_a_file_or_from_the_release() {
    const GO: &str = "GOARCH=arm GOARM=6 go build .";
    let user = tagged("arm && !arm.7", "app") + USES_OLD;
    let world = app(&["lib@v1.0.0"], &[IMPORTS_LIB, ("b.go", &user)], &losing_a_name());
    world.modclash("check").exits(0).says("for linux/amd64 and linux/arm GOARM=6)");
    is_held_for(&world, GO);

    let only_newer = tagged("!arm || arm.7", "lib") + "func Old() {}";
    let [first, _] = losing_a_name();
    let releases = [first, module("lib@v1.1.0", &[], &[("lib.go", "package lib"), ("old.go", &only_newer)])];
    let release = (".goreleaser.yml", "builds: [{goos: [linux], goarch: [arm], goarm: [6, 7]}]");
    let world = app(&["lib@v1.0.0"], &[("app.go", &format!("package app\n{USES_OLD}")), release], &releases);
    let report = world.report("upgrade");
    assert_eq!(
        (list(&report["builds"]).len(), &report["held"][0]["builds"][0]["level"]),
        (3, &json!("GOARM=6"))
    );
    is_held_for(&world, GO);
}

#[test]
fn an_array_is_too_large_for_32_bits_where_go_says_so() {
    let cases = [
        "func F(p unsafe.Pointer) []uint64 { return (*[1 << 30]uint64)(p)[:1] }",
        "const n = 1 << 29\ntype T struct{ p *[n]struct{ a, b int16 } }",
        "func F(p unsafe.Pointer) []byte { return (*[1<<31 - 1]byte)(p)[:1] }",
        "func F(p unsafe.Pointer) []uint64 {\nif unsafe.Sizeof(p) == 4 { return nil }\nreturn (*[1 << 30]uint64)(p)[:1] }",
        "func F[T any](p unsafe.Pointer) []T { return (*[1 << 30]T)(p)[:1] }",
        "func _(p unsafe.Pointer) []uint64 { return (*[1 << 30]uint64)(p)[:1] }",
    ];
    let refused = AtomicUsize::new(0);
    for_all(&cases, |code| {
        let later = format!("package lib\nimport \"unsafe\"\nvar _ unsafe.Pointer\n{code}");
        let [first, _] = losing_a_name();
        let releases = [first, module("lib@v1.1.0", &[], &[("lib.go", &later)])];
        let world = app(&["lib@v1.0.0"], &[IMPORTS_LIB, ("a_386.go", "package app")], &releases);
        let audit = world.modclash("audit example.com/lib@v1.1.0").never_says("with Go");
        let go = world.sh("go get example.com/lib@v1.1.0 && GOARCH=386 go build .");
        refused.fetch_add(usize::from(go.code != 0), Ordering::Relaxed);
        if audit.code == go.code { Vec::new() } else { vec![format!("{code}: {}", audit.stdout)] }
    });
    assert_eq!(refused.into_inner(), 2);
}

#[test]
fn diff_judges_a_package_that_the_change_moves_or_adds() {
    let user = format!("package p\n{USES_OLD}");
    let stub = format!("{user}var _ = neverWritten");
    let lacking = module("new@v1.0.0", &[], &[("new.go", "package new")]);
    let having = module("new@v1.1.0", &[], &[("new.go", "package new\nfunc F() {}")]);
    let releases = [&losing_a_name()[..], &[lacking, having]].concat();
    let world =
        app(&["lib@v1.0.0"], &[IMPORTS_LIB, ("p/p_windows.go", &user), ("s/s_windows.go", &stub)], &releases);
    world
        .sh("git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a")
        .exits(0);
    let broken = || {
        let report = world.report("diff --base HEAD");
        findings(&report, "api-break").iter().map(|found| found["packages"].clone()).collect::<Vec<_>>()
    };
    world.sh("mv p q && mv s t && go get example.com/lib@v1.1.0 && go mod tidy").exits(0);
    assert_eq!(broken(), [json!(["example.com/app/q"])]);

    world.write("q/p_windows.go", "package p\nimport \"example.com/new\"\nvar _ = new.F");
    world.sh("go get example.com/new@v1.0.0 && go mod tidy").exits(0);
    assert_eq!(broken(), [json!(["example.com/app/q"])]);
    world.sh("modclash fix --base HEAD --write && GOOS=windows go vet ./q").exits(0);
}

#[test]
fn check_finds_a_lost_field_in_a_literal_and_a_lost_name_of_a_dot_import() {
    for code in [
        "import \"example.com/lib\"\nvar _ = lib.T{Old: 1}",
        "import . \"example.com/lib\"\nvar _, _ = F, Old",
    ] {
        let files = [IMPORTS_LIB, ("a_windows.go", &format!("package app\n{code}"))];
        let world = app(&["lib@v1.1.0"], &files, &losing_a_name());
        world.sh("GOOS=windows go vet .").exits(1);
        world.sh("modclash fix --write && GOOS=windows go vet .").exits(0);
    }
}

#[test]
fn a_finding_of_a_derived_build_names_no_build_in_which_its_package_never_compiled() {
    let user = tagged("!cgo", "app") + USES_OLD;
    let files = [IMPORTS_LIB, ("b.go", &user), ("a_windows.go", "package app\nvar _ = neverWritten")];
    let world = app(&["lib@v1.0.0"], &files, &losing_a_name());
    assert_eq!(names(&world.report("upgrade")["held"][0]["builds"]), ["linux/amd64-cgo"]);
    world.sh("go get example.com/lib@v1.1.0").exits(0);
    assert_eq!(names(&findings(&world.report("check"), "api-break")[0]["builds"]), ["linux/amd64-cgo"]);
}
