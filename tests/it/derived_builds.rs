//! Which builds follow from a project's files.

use serde_json::json;

use crate::builds::{app, names, tagged};
use crate::support::{World, findings, held, list, module, text};

fn derived(files: &[(&str, &str)]) -> Vec<String> {
    let report = app(&[], files, &[]).report("check");
    assert_eq!(report["complete"], true, "{report:#}");
    names(&report["builds"])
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

    let lib = [module("lib@v1.0.0", &[], &[("lib.go", "package lib"), ("more.go", &tagged("other", "lib"))])];
    let user = format!("{one}import _ \"example.com/lib\"");
    let through_dependency = app(&["lib@v1.0.0"], &[("a/a.go", &user), ("b/b.go", &other)], &lib);
    assert_eq!(list(&through_dependency.report("check")["builds"]).len(), 3);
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
    world.write(".goreleaser.yml", "builds:\n  - goos: linux\n");
    world.modclash("check").exits(0).says(".goreleaser.yml:2:11: expected a list");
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
