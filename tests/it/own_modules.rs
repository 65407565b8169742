//! The modules of a repository are one project, be they reached through a `replace` or by a release.

use serde_json::json;

use crate::support::{World, archive, entry, findings, folder_of_module, held, list, module, statuses, text};

const REPOSITORY: &str = "pins/member-is-own-code";

#[test]
fn an_error_in_a_sibling_is_one_finding_with_its_file() {
    let world = World::case(REPOSITORY);
    for flag in ["", "--recursive"] {
        let report = world.report(&format!("audit example.com/table@v1.0.0 {flag}"));
        let [finding] = findings(&report, "api-break")[..] else { panic!("{report:#}") };
        assert_eq!(finding["modules"][0], json!({"path": "example.com/app/ctl", "version": ""}));
        assert_eq!(finding["location"]["file"], "ctl/printer.go");
        let drop = list(&finding["fixes"]).iter().find(|fix| fix["kind"] == "drop");
        assert!(drop.is_none_or(|fix| fix["targets"][0]["path"] == "example.com/table"), "{finding:#}");
    }
    assert_eq!(held(&world.report("upgrade --indirect")), ["table own-code"]);
    world.modclash("upgrade --recursive").says("ctl/printer.go:5").says("1 error in 1 file");
}

/// The top module has `tools` beside it, which takes a release of it, and a patched copy of `net`.
fn with_a_release_and_a_copy() -> World {
    let package = |name: &str, import: &str| format!("package {name}\nimport _ \"example.com/{import}\"");
    let more = [
        "replace example.com/net => ./third_party/net\n".to_owned(),
        format!("-- project/app.go --\n{}\n", package("app", "net")),
        folder_of_module("project/third_party/net", "net", &[], &[("net.go", "package net")]),
        folder_of_module(
            "project/tools",
            "app/tools",
            &["app@v1.0.0"],
            &[("t.go", &package("tools", "app"))],
        ),
        module("app@v1.0.0", &[], &[("app.go", "package app")]),
        module("app@v1.1.0", &[], &[("app.go", "package app")]),
    ];
    let world = World::app(&["net@v0.1.0"], &[], &more);
    world.sh("go -C tools mod tidy").exits(0);
    world
}

#[test]
fn a_release_of_an_own_module_is_not_upgraded() {
    let world = with_a_release_and_a_copy();
    world.modclash("upgrade --recursive").exits(0).says("nothing to change").never_says("Held back");
    world.modclash("upgrade --recursive example.com/app").exits(2).says("a module of this repository");
    world.modclash("-C tools upgrade").exits(0).says("v1.1.0");
}

#[test]
fn a_patched_copy_of_another_module_keeps_its_advisories() {
    let world = with_a_release_and_a_copy();
    world.write("../db/GO-1.json", entry("GO-1", "app", &["0", "1.1.0"]).to_string());
    world.write("../db/GO-2.json", entry("GO-2", "net", &["0", "0.2.0"]).to_string());
    let report = world.report("upgrade --recursive --security --db ../db");
    assert_eq!(statuses(&report), ["GO-1 not-imported", "GO-2 unknown"]);
    assert_eq!(report["complete"], false);
    assert!(text(&report["advisories"][0]["message"]).contains("that release is built in tools"));
}

#[test]
fn a_copy_keeps_its_advisories_in_a_workspace_and_beside_a_project_of_the_same_owner() {
    for (app, copy, folder, setup) in [
        ("example.com/app", "golang.org/x/net", "app/third_party/net", "go work init && go work use -r ."),
        ("github.com/acme/app", "github.com/acme/net", "net", "true"),
    ] {
        let archive = format!(
            "-- project/app/go.mod --\nmodule {app}\ngo 1.21\nrequire {copy} v0.1.0\nreplace {copy} => ../{folder}\n\
             -- project/app/app.go --\npackage app\nimport _ \"{copy}\"\n\
             -- project/{folder}/go.mod --\nmodule {copy}\ngo 1.21\n-- project/{folder}/net.go --\npackage net\n"
        );
        let world = World::new(&archive::parse(&archive).1);
        world.write(
            "../db/GO-1.json",
            entry("GO-1", "net", &["0", "0.2.0"]).to_string().replace("example.com/net", copy),
        );
        let done = world
            .sh(&format!("cd app && {setup} && modclash upgrade --security --db ../../db --format json"));
        assert_eq!(statuses(&done.json()), ["GO-1 unknown"], "{copy}");
    }
}

#[test]
fn members_that_differed_need_not_agree_on_a_new_module() {
    let more = module("log@v1.0.0", &[], &[("log.go", "package log")])
        + &module("log@v1.1.0", &[], &[("log.go", "package log")]);
    let world = World::case_with("pins/new-module-at-one-version", &more);
    let import = "printf 'package store\\nimport _ \"example.com/log\"\\n' >store/log.go";
    let differ = "go -C store get example.com/log@v1.0.0 && go get example.com/log@v1.1.0 && go mod tidy";
    world
        .sh(&format!("{import} && {differ} && modclash upgrade --recursive --hold example.com/log --write"))
        .exits(0);
    world.sh("go -C store list -m example.com/yaml").says("v1.0.0");
}

#[test]
fn why_answers_for_all_modules() {
    let world = World::case(REPOSITORY);
    world.sh("go -C e2e mod edit -require=example.com/table@v1.0.0 && go -C e2e mod tidy").exits(0);
    let why = world.report("why --recursive example.com/table");
    let versions = Vec::from_iter(list(&why["modules"]).iter().map(|module| &module["version"]));
    assert_eq!(versions, ["v1.0.0", "v0.1.0"]);
    assert_eq!(why["removal"]["dependencies"], json!([]));
    assert_eq!(
        why["removal"]["imports"],
        json!([{"package": "example.com/table", "files": ["ctl/printer.go"]}])
    );
    assert_eq!(list(&why["import_chains"]).len(), 1, "{why:#}");
    world
        .modclash("why --recursive example.com/table")
        .says("the project (e2e)")
        .says("the project (. and ctl)");
    world.modclash("why --recursive example.com/log").exits(0).says("app.go");
    world.modclash("why --recursive example.com/app/ctl").exits(0).never_says("To be rid of it");
    world.modclash("why --recursive example.com/tabel").exits(2).says("example.com/table");
}

#[test]
fn graph_draws_the_repository_as_one_node() {
    let world = World::case(REPOSITORY);
    for scene in ["", "--all", "--focus example.com/table", "example.com/table@v1.0.0"] {
        let drawn = world.modclash(&format!("graph --recursive {scene}")).exits(0);
        drawn.says("the repository").says("3 members").says("example.com/table").never_says("replaced by");
    }
    world.modclash("graph --recursive --focus example.com/app/ctl").exits(0).says("example.com/app/e2e");
}

#[test]
fn the_report_names_each_line_that_goes() {
    let world = World::case("pins/toolchain-line-dropped");
    let dropped = json!([{"file": "go.mod", "verb": "toolchain", "arguments": "go1.22.3"}]);
    assert_eq!(world.report("upgrade --go 1.23")["plan"]["dropped"], dropped);
    world.modclash("upgrade --go 1.23 --format markdown").says("toolchain go1.22.3");
    world.modclash("fix example.com/log@v1.1.0").says("-toolchain go1.22.3");
}
