//! The builds that are derived from a project, and what counts in each.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::portable::{Portable, VERSIONS};
use crate::support::random::{faults, seeds};
use crate::support::{World, entry, findings, for_all, held, list, module, statuses, text};

/// `PLATFORM`, with `+TAG` for each tag and `-cgo` without cgo.
fn names(builds: &Value) -> Vec<String> {
    let name = |build: &Value| {
        let tags: String = list(&build["tags"]).iter().map(|tag| format!("+{}", text(tag))).collect();
        format!("{}{tags}{}", text(&build["platform"]), if build["cgo"] == false { "-cgo" } else { "" })
    };
    list(builds).iter().map(name).collect()
}

fn app(requires: &[&str], files: &[(&str, &str)], more: &[String]) -> World {
    let mut world = World::app(requires, files, more);
    world.set("GOOS", "linux").set("GOARCH", "amd64");
    world
}

fn tagged(constraint: &str, package: &str) -> String {
    format!("//go:build {constraint}\n\npackage {package}\n")
}

fn derived(files: &[(&str, &str)]) -> Vec<String> {
    let report = app(&[], files, &[]).report("check");
    assert_eq!(report["complete"], true, "{report:#}");
    names(&report["builds"])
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
            if before.is_subset(&in_all_builds(&further)) {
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
fn each_file_gets_the_nearest_build_and_none_gets_one_that_it_does_not_need() {
    let files = [
        ("app.go", "package app"),
        ("app_windows.go", "package app"),
        ("other.go", &tagged("!linux", "app")),
        ("pure.go", &tagged("!cgo", "app")),
        ("narrow.go", &tagged("!amd64 && !arm64", "app")),
        ("bsd.go", &tagged("darwin || freebsd", "app")),
        ("rare.go", &tagged("netbsd || freebsd", "app")),
        ("old.go", &tagged("!go1.18", "app")),
        ("gcc.go", &tagged("gccgo", "app")),
        ("gen.go", &tagged("ignore", "main")),
        ("magefile.go", &tagged("mage", "main")),
        ("app_zos.go", "package app"),
        ("testdata/a_plan9.go", "package a"),
    ];
    let mut builds = derived(&files);
    builds.sort();
    assert_eq!(
        builds,
        ["freebsd/amd64-cgo", "linux/386-cgo", "linux/amd64", "linux/amd64-cgo", "windows/amd64-cgo"]
    );
}

#[test]
fn tags_share_a_build_only_where_neither_can_break_the_packages_of_the_other() {
    let (one, other) = (tagged("one", "a"), tagged("other", "a"));
    let apart = [("a/a.go", "package a"), ("a/a_test.go", &one), ("b/b_test.go", &other)];
    assert_eq!(derived(&apart), ["linux/amd64", "linux/amd64+one+other"]);
    let in_one_package = [("a/a_test.go", &*one), ("a/b_test.go", &other)];
    assert_eq!(derived(&in_one_package).len(), 3);
    let importer = format!("{other}import _ \"example.com/app/a\"");
    let imported = [("a/a.go", "package a"), ("a/one.go", &one), ("b/b_test.go", &importer)];
    assert_eq!(derived(&imported).len(), 3);
    let exclusive = [("a/a.go", &*tagged("one && !other", "a")), ("b/b.go", &other)];
    assert_eq!(derived(&exclusive).len(), 3);
}

#[test]
fn another_host_gets_linux_too_and_the_tags_of_goflags_stay() {
    let mut world = app(&[], &[("app.go", "package app"), ("a_test.go", &tagged("e2e", "app"))], &[]);
    world
        .set("GOOS", "darwin")
        .set("GOARCH", "arm64")
        .set("CGO_ENABLED", 0)
        .set("GOFLAGS", "-modcacherw -tags=own");
    let builds = names(&world.report("check")["builds"]);
    assert_eq!(builds, ["darwin/arm64+own-cgo", "linux/amd64+own-cgo", "darwin/arm64+e2e+own-cgo"]);
}

#[test]
fn the_flags_and_the_table_replace_the_derived_builds() {
    let world = app(
        &[],
        &[("app.go", "package app"), ("a_windows.go", "package app"), (".goreleaser.yml", "[")],
        &[],
    );
    assert_eq!(
        world.report("check --tags x")["builds"],
        json!([{ "platform": "linux/amd64", "tags": ["x"], "reason": "--tags" }])
    );
    world.write("modclash.toml", "[[platform]]\n");
    let report = world.report("check");
    assert_eq!(
        (names(&report["builds"]), &report["complete"]),
        (vec!["linux/amd64".to_owned()], &json!(true))
    );
}

#[test]
fn a_release_file_counts_for_the_module_of_its_program_however_it_is_saved() {
    let release = "builds:\r\n- {main: ./cmd/a, targets: [linux_arm_7], tags: [x]}\r\n- {dir: sub, targets: [js_wasm]}\r\n";
    let files = [
        ("cmd/a/a.go", "package a"),
        ("sub/go.mod", "module example.com/sub\ngo 1.24"),
        ("sub/s.go", "package s"),
    ];
    let world = app(&[], &files, &[]);
    let utf16: Vec<u8> = format!("\u{feff}{release}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    world.write(".goreleaser.yaml", utf16);
    world.sh("git init -q").exits(0);
    assert_eq!(names(&world.report("check")["builds"]), ["linux/amd64", "linux/arm+x-cgo"]);
    assert_eq!(names(&world.report("check -C sub")["builds"]), ["linux/amd64", "js/wasm-cgo"]);
}

#[test]
fn a_release_file_that_cannot_be_read_is_named_and_leaves_the_report_incomplete() {
    let world = World::case("builds/own-windows-file");
    world.write(".goreleaser.yml", "version: 2\nbuilds:\n  - goos: [linux, windwos]\n");
    world.modclash("check").exits(0).says(".goreleaser.yml:3:19: \"windwos\" is no GOOS");
    let report = world.report("upgrade");
    assert_eq!((held(&report), &report["complete"]), (vec!["winsvc own-code".to_owned()], &json!(false)));
}

#[test]
fn the_files_past_the_limit_are_named() {
    let files: Vec<(String, String)> =
        (10..76).map(|number| (format!("f{number}.go"), tagged(&format!("t{number}"), "app"))).collect();
    let files: Vec<(&str, &str)> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let report = app(&[], &files, &[]).report("check");
    assert_eq!((list(&report["builds"]).len(), &report["complete"]), (64, &json!(false)));
    let gap = text(&findings(&report, "not-checked")[0]["message"]);
    for (name, _) in files {
        assert_ne!(
            gap.contains(name),
            list(&report["builds"]).iter().any(|build| build["reason"] == name),
            "{gap}"
        );
    }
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
