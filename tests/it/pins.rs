//! Pins that follow a parent, and those that are decisions. `pinned_worlds` has the random ones.

use serde_json::json;

use crate::support::{World, entry, folder_of_module, held, module, statuses, text};

/// A release of `kube` that takes these modules from its folders, and imports them.
fn kube(version: &str, staging: &[&str]) -> String {
    let mut text = module(&format!("kube@{version}"), &[], &[]);
    for name in staging {
        text +=
            &format!("require example.com/{name} v0.0.0\nreplace example.com/{name} => ./staging/{name}\n");
    }
    let imports: String = staging.iter().map(|name| format!("import _ \"example.com/{name}\"\n")).collect();
    format!("{text}-- proxy/example.com/kube@{version}/kube.go --\npackage kube\n{imports}")
}

/// Releases that each have one empty package.
fn empty(name: &str, versions: &[&str]) -> String {
    let source = format!("package {}", name.rsplit('/').next().unwrap());
    versions.iter().map(|version| module(&format!("{name}@{version}"), &[], &[("p.go", &source)])).collect()
}

/// A tidy project that requires and imports these modules, and has these pins.
fn project(requires: &[&str], pins: &[&str], more: &[String]) -> World {
    let name = |release: &str| release.split('@').next().unwrap().to_owned();
    let mut source = "package app\n".to_owned();
    source.extend(requires.iter().map(|release| format!("import _ \"example.com/{}\"\n", name(release))));
    let lines = pins
        .iter()
        .map(|pin| format!("replace example.com/{} => example.com/{}\n", name(pin), pin.replace('@', " ")));
    let text = [lines.collect(), format!("-- project/app.go --\n{source}"), more.concat()];
    World::app(requires, &[], &text)
}

/// Runs a command that writes, has go check the result, and gives its pins.
#[track_caller]
fn pins_after(world: &World, command: &str) -> Vec<String> {
    world.sh(&format!("modclash {command} --write")).exits(0);
    world.sh("go mod tidy -diff && go vet ./...").exits(0);
    let text = world.read("go.mod");
    let mut pins = Vec::from_iter(
        text.lines().filter_map(|line| Some(line.split_once("=> example.com/")?.1.to_owned())),
    );
    pins.sort();
    pins
}

/// v1.31.0 drops `old` and brings `new`.
fn changing_family() -> World {
    let more = [
        kube("v1.30.0", &["api", "old"]),
        kube("v1.30.1", &["api", "old"]),
        kube("v1.31.0", &["api", "new"]),
        empty("api", &["v0.30.0", "v0.30.1", "v0.31.0", "v0.32.0"]),
        empty("old", &["v0.30.0", "v0.30.1"]),
        empty("new", &["v0.31.0", "v0.32.0"]),
    ];
    project(&["kube@v1.30.0", "api@v0.30.0"], &["api@v0.30.0", "old@v0.30.0"], &more)
}

#[test]
fn a_family_is_one_line_that_names_what_comes_and_goes() {
    let world = changing_family();
    world
        .modclash("upgrade")
        .says("with example.com/kube v1.31.0: example.com/api from v0.30.0 to v0.31.0; added example.com/new; dropped example.com/old")
        .never_says("now replaced")
        .never_says("Held back");
    let lines = json!([
        {"path": "example.com/api", "from": "v0.30.0", "to": "v0.31.0"},
        {"path": "example.com/new", "from": null, "to": "v0.31.0"},
        {"path": "example.com/old", "from": "v0.30.0", "to": null},
    ]);
    assert_eq!(world.report("upgrade")["plan"]["pins"][0]["lines"], lines);
    assert_eq!(pins_after(&world, "upgrade"), ["api v0.31.0", "new v0.31.0"]);
}

#[test]
fn to_name_a_following_pin_is_to_move_its_parent() {
    for command in [
        "upgrade example.com/api",
        "fix example.com/api@v0.31.0",
        "upgrade --at-least example.com/api@v0.31.0",
    ] {
        assert_eq!(pins_after(&changing_family(), command), ["api v0.31.0", "new v0.31.0"], "{command}");
    }
    changing_family()
        .modclash("upgrade --at-least example.com/api@v0.32.0")
        .exits(1)
        .says("follows example.com/kube");
}

#[test]
fn an_audit_predicts_go_get_and_offers_the_pins() {
    let world = changing_family();
    assert!(world.first_error(&world.copy(), &["go get example.com/kube@v1.31.0 && go mod tidy"]).is_some());
    let report = world.report("audit example.com/kube@v1.31.0");
    let fixed = world.apply(&report["findings"][0]["fixes"][0]).unwrap();
    assert_eq!(world.still_broken(&fixed), None);
    world.sh_in(&fixed, "grep 'api v0.31.0' go.mod && ! grep old go.mod").exits(0);
}

#[test]
fn pins_catch_up_with_a_parent_that_a_bot_has_moved() {
    for command in ["fix --base HEAD", "upgrade --patch"] {
        let world = changing_family();
        world
            .sh("git init -q && git add -A && git commit -qm base && go get example.com/kube@v1.30.1")
            .exits(0);
        world.modclash("upgrade --hold example.com/kube").says("nothing to change");
        assert_eq!(pins_after(&world, command), ["api v0.30.1", "old v0.30.1"], "{command}");
    }
}

#[test]
fn a_retired_module_that_the_project_imports_keeps_its_pin() {
    let world = changing_family();
    world.write("old.go", "package app\nimport _ \"example.com/old\"\n");
    world.sh("go mod tidy").exits(0);
    assert_eq!(pins_after(&world, "upgrade"), ["api v0.31.0", "new v0.31.0", "old v0.30.0"]);
}

#[test]
fn a_pinned_parent_is_a_decision() {
    let world = changing_family();
    world.sh("go mod edit -replace=example.com/kube=example.com/kube@v1.30.0").exits(0);
    assert_eq!(held(&world.report("upgrade")), ["kube replace"]);
    world.modclash("upgrade").says("--move-pins").says("nothing to change");
    world.write("../db/GO-1.json", entry("GO-1", "api", &["0", "0.30.1"]).to_string());
    assert_eq!(statuses(&world.report("upgrade --security --db ../db")), ["GO-1 fixed"]);
    assert_eq!(pins_after(&world, "upgrade --move-pins"), ["api v0.31.0", "kube v1.31.0", "new v0.31.0"]);
}

#[test]
fn a_staging_module_gets_a_line_once_go_needs_it() {
    let quiet = kube("v1.30.0", &["api", "extra"]).replace("import _ \"example.com/extra\"\n", "");
    let more = [
        quiet,
        kube("v1.31.0", &["api", "extra"]),
        empty("api", &["v0.30.0", "v0.31.0"]),
        empty("extra", &["v0.31.0"]),
    ];
    let world = project(&["kube@v1.30.0"], &["api@v0.30.0"], &more);
    assert_eq!(held(&world.report("upgrade --hold example.com/extra")), ["kube config"]);
    assert_eq!(pins_after(&world, "upgrade example.com/kube"), ["api v0.31.0", "extra v0.31.0"]);
}

#[test]
fn a_retracted_or_excluded_staging_release_holds_the_parent() {
    let excluded = changing_family();
    excluded.sh("go mod edit -exclude=example.com/api@v0.31.0").exits(0);
    let retracting = module("api@v0.32.0", &[], &[]) + "retract v0.31.0\n";
    let more = [
        kube("v1.30.0", &["api"]),
        kube("v1.31.0", &["api"]),
        empty("api", &["v0.30.0", "v0.31.0"]),
        retracting,
    ];
    let retracted = project(&["kube@v1.30.0"], &["api@v0.30.0"], &more);
    excluded.modclash("fix example.com/kube@v1.31.0").exits(2).says("go.mod excludes it");
    for (world, why) in [(excluded, "go.mod excludes that"), (retracted, "that is retracted")] {
        world.modclash("upgrade").says(why);
        assert_eq!(held(&world.report("upgrade")), ["kube conflict"]);
    }
}

#[test]
fn a_copy_of_a_dependency_s_pin_follows_it_until_that_is_gone() {
    let tool = |version: &str, required: &str, pin: &str| {
        let go_mod = module(&format!("tool@{version}"), &[&format!("spec@{required}")], &[]);
        format!(
            "{go_mod}{pin}\n-- proxy/example.com/tool@{version}/p.go --\npackage tool\nimport _ \"example.com/spec\"\n"
        )
    };
    let more = [
        tool("v1.0.0", "v1.4.0", "replace example.com/spec => example.com/spec v1.1.0"),
        tool("v1.0.1", "v1.4.0", "replace example.com/spec => example.com/spec v1.1.1"),
        tool("v1.1.0", "v1.4.0", ""),
        empty("spec", &["v1.1.0", "v1.1.1", "v1.1.2", "v1.4.0"]),
    ];
    let world = project(&["tool@v1.0.0"], &["spec@v1.1.0"], &more);
    world.write("../db/GO-1.json", entry("GO-1", "spec", &["0", "1.1.2"]).to_string());
    assert_eq!(statuses(&world.report("upgrade --security --db ../db")), ["GO-1 fixed"]);
    assert_eq!(pins_after(&world, "upgrade --patch"), ["spec v1.1.1"]);
    assert_eq!(pins_after(&world, "upgrade"), Vec::<String>::new());
    world.sh("go list -m example.com/spec").says("v1.4.0");
}

#[test]
fn a_pin_that_the_parent_does_not_need_stays() {
    let parent = |version: &str| kube(version, &["api"]).replace("v0.0.0", version);
    let published = [parent("v1.30.0"), parent("v1.31.0"), empty("api", &["v1.30.0", "v1.31.0"])];
    let other_numbers =
        [kube("v1.30.0", &["api"]), kube("v1.31.0", &["api"]), empty("api", &["v0.3.0", "v0.4.0"])];
    for (pin, more) in [("api@v1.30.0", published), ("api@v0.3.0", other_numbers)] {
        let world = project(&["kube@v1.30.0"], &[pin], &more);
        assert_eq!(pins_after(&world, "upgrade"), [pin.replace('@', " ")]);
        world.sh("go list -m example.com/kube").says("v1.31.0");
    }
}

#[test]
fn released_pins_move_like_requirements_and_a_family_together() {
    let user = |version: &str| {
        module(
            &format!("user@{version}"),
            &[&format!("deep@{version}")],
            &[("p.go", "package user\nimport _ \"example.com/deep\"")],
        )
    };
    let more = [
        empty("set/a", &["v0.1.0", "v0.2.0", "v0.3.0"]),
        empty("set/b", &["v0.1.0", "v0.2.0"]),
        module("set/b@v0.3.0", &[], &[("p.go", "package b\nvar _ int = \"\"")]),
        empty("lone", &["v0.1.0", "v0.2.0", "v0.3.0"]),
        empty("deep", &["v0.1.0", "v0.2.0", "v0.3.0"]),
        user("v0.1.0"),
        user("v0.2.0"),
    ];
    let direct = ["set/a@v0.1.0", "set/b@v0.1.0", "lone@v0.1.0"];
    let world =
        project(&[&direct[..], &["user@v0.1.0"]].concat(), &[&direct[..], &["deep@v0.1.0"]].concat(), &more);
    let expected = ["deep v0.2.0", "lone v0.3.0", "set/a v0.2.0", "set/b v0.2.0"];
    assert_eq!(pins_after(&world, "upgrade --move-pins"), expected);
}

#[test]
fn pins_in_go_work_follow() {
    let world = changing_family();
    let into_work = "go work init . && for name in api old; do
        go work edit -replace=example.com/$name=example.com/$name@v0.30.0; done";
    world.sh(into_work).exits(0);
    world.sh("modclash upgrade --write && go vet ./... && GOWORK=off go vet ./...").exits(0);
    world.sh("go list -m example.com/api example.com/new | grep -c '=> .* v0.31.0'").says("2");
}

#[test]
fn a_failing_test_holds_the_family_at_the_last_release_that_passes() {
    let versions = ["v0.30.0", "v0.31.0", "v0.32.0", "v0.33.0"];
    let mut more = Vec::new();
    for (position, version) in versions.into_iter().enumerate() {
        let source = format!("package api\nfunc Works() bool {{ return {} }}", position < 2);
        more.push(module(&format!("api@{version}"), &[], &[("p.go", &source)]));
        more.push(kube(&version.replacen("v0", "v1", 1), &["api", "util"]));
    }
    more.push(empty("util", &versions));
    let test = "package app\nimport (\"testing\"; \"example.com/api\")\nfunc TestIt(t *testing.T) { if !api.Works() { t.Fail() } }";
    more.push(format!("-- project/app_test.go --\n{test}\n"));
    let world = project(&["kube@v1.30.0", "api@v0.30.0"], &["api@v0.30.0", "util@v0.30.0"], &more);
    let report = world.report("upgrade --test");
    assert_eq!(held(&report), ["kube test"]);
    let all_the_same = text(&report["held"][0]["message"]).rsplit('`').nth(1).unwrap();
    world.sh_in(&world.copy(), &format!("{all_the_same} && grep 'util v0.32.0' go.mod")).exits(0);
    assert_eq!(pins_after(&world, "upgrade --test"), ["api v0.31.0", "util v0.31.0"]);
    world.sh("go test ./...").exits(0);
}

#[test]
fn a_line_for_the_placeholder_alone_never_leaves_older_code() {
    let more = [
        kube("v1.30.1", &["api"]),
        kube("v1.31.0", &["api"]),
        empty("api", &["v0.30.0", "v0.30.1", "v0.31.0"]),
        empty("lib", &["v1.0.0"]),
        module("lib@v1.1.0", &["api@v0.30.0"], &[("p.go", "package lib")]),
    ];
    for (command, code) in [("upgrade", "v0.31.0"), ("fix example.com/lib@v1.1.0", "v0.30.1")] {
        let world = project(&["kube@v1.30.1", "lib@v1.0.0"], &["api@v0.30.1"], &more);
        world.sh("sed -i 's#api =>#api v0.0.0 =>#' go.mod").exits(0);
        pins_after(&world, command);
        world.sh("go list -m example.com/api").says(code);
    }
}

#[test]
fn a_pin_at_a_commit_follows_and_one_that_is_kept_a_minor_release_behind_stays() {
    let commit = "v0.30.1-0.20240101000000-aaaaaaaaaaaa";
    let more = [
        kube("v1.30.0", &["api", "fixed", "kept"]),
        kube("v1.31.0", &["api", "fixed", "kept"]),
        empty("api", &["v0.30.0", "v0.31.0"]),
        empty("fixed", &["v0.30.0", commit, "v0.31.0"]),
        empty("kept", &["v0.29.0", "v0.30.0", "v0.31.0", "v0.32.0"]),
    ];
    let world =
        project(&["kube@v1.30.0"], &["api@v0.30.0", &format!("fixed@{commit}"), "kept@v0.29.0"], &more);
    assert_eq!(pins_after(&world, "upgrade"), ["api v0.31.0", "fixed v0.31.0", "kept v0.29.0"]);
    assert_eq!(pins_after(&world, "upgrade --move-pins"), ["api v0.31.0", "fixed v0.31.0", "kept v0.31.0"]);
}

#[test]
fn a_parent_that_an_old_go_mod_does_not_list_takes_its_pins_along() {
    let lib = |version: &str, needs: &str| {
        module(&format!("lib@{version}"), &[needs], &[("p.go", "package lib\nimport _ \"example.com/kube\"")])
    };
    let more = [
        kube("v1.30.0", &["api"]),
        kube("v1.31.0", &["api", "new"]),
        empty("api", &["v0.30.0", "v0.31.0"]),
        empty("new", &["v0.31.0"]),
        lib("v1.0.0", "kube@v1.30.0"),
        lib("v1.1.0", "kube@v1.31.0"),
    ];
    for command in ["upgrade", "fix example.com/lib@v1.1.0"] {
        let world = project(
            &["lib@v1.0.0"],
            &["api@v0.30.0"],
            &more.clone().map(|text| text.replace("1.24", "1.16")),
        );
        world.sh("go mod tidy -go=1.16 && ! grep kube go.mod").exits(0);
        assert_eq!(pins_after(&world, command), ["api v0.31.0", "new v0.31.0"], "{command}");
    }
}

#[test]
fn a_pin_holds_the_members_that_agree_with_it_and_takes_them_along() {
    let client = folder_of_module(
        "project/client",
        "app/client",
        &["spec@v1.0.0"],
        &[("c.go", "package c\nimport _ \"example.com/spec\"")],
    );
    let world = project(&["spec@v1.0.0"], &["spec@v1.0.0"], &[client, empty("spec", &["v1.0.0", "v1.1.0"])]);
    world.sh("go -C client mod tidy").exits(0);
    world.modclash("upgrade --recursive").says("nothing to change").says("--move-pins");
    assert_eq!(pins_after(&world, "upgrade --recursive --move-pins"), ["spec v1.1.0"]);
    world.sh("go -C client list -m example.com/spec").says("v1.1.0");
}
