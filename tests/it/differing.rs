//! Plans for members that have different versions of a module, and for code that a `replace` or vendor/ decides.

use serde_json::json;

use crate::support::{World, archive, entry, statuses};

/// Releases of `lib`. `Old` is gone from v1.2.0 on, and `user` v1.0.0 and v1.0.1 call it.
const LIB: [&str; 6] = ["v1.0.0", "v1.0.1", "v1.1.0", "v1.1.1", "v1.2.0", "v1.3.0"];

fn release(path: &str, version: &str, requires: &str, code: &str) -> String {
    format!(
        "-- proxy/example.com/{path}@{version}/go.mod --\nmodule example.com/{path}\ngo 1.21\n{requires}\n\
         -- proxy/example.com/{path}@{version}/a.go --\npackage {}\n{code}\n",
        path.replace("fork", "lib")
    )
}

/// Each member has a folder, lines for its go.mod, and the name that it uses.
fn repository(members: &[(&str, &str, &str)]) -> World {
    let code = |version: &str| if version < "v1.2.0" { "const Old, Kept = 1, 1" } else { "const Kept = 1" };
    let mut text: String = LIB.iter().map(|version| release("lib", version, "", code(version))).collect();
    for (version, lib, name) in
        [("v1.0.0", "v1.0.0", "Old"), ("v1.0.1", "v1.0.0", "Old"), ("v1.1.0", "v1.2.0", "Kept")]
    {
        let code = format!("import \"example.com/lib\"\nconst Name = lib.{name}");
        text += &release("user", version, &format!("require example.com/lib {lib}"), &code);
    }
    text.extend(["v1.0.0", "v1.0.1"].map(|version| release("fork", version, "", code(version))));
    text += &release("fork", "v0.9.0", "", "");
    for (folder, lines, name) in members {
        let package = name.split('.').next().unwrap();
        text += &format!(
            "-- project/{folder}/go.mod --\nmodule example.com/app/{folder}\ngo 1.21\n{lines}\n\
             -- project/{folder}/app.go --\npackage app\nimport \"example.com/{package}\"\nvar _ = {name}\n"
        );
    }
    let world = World::new(&archive::parse(&text).1);
    members.iter().for_each(|(folder, ..)| _ = world.sh(&format!("go -C {folder} mod tidy")).exits(0));
    world
}

/// Writes a database with one advisory.
fn advise(world: &World, path: &str, events: &[&str]) {
    world.write("db/GO-2099-0001.json", entry("GO-2099-0001", path, events).to_string());
}

/// Each member builds, is tidy, and has that code of `lib`.
#[track_caller]
fn ends_with(world: &World, expected: &[(&str, &str)]) {
    for (folder, code) in expected {
        let list = "go list -m -f '{{with .Replace}}{{.Path}} {{.Version}}{{else}}{{.Version}}{{end}}' example.com/lib";
        let run =
            world.sh(&format!("cd {folder} && export GOWORK=off && go mod tidy -diff && go vet . && {list}"));
        assert_eq!(run.exits(0).stdout.trim(), *code, "in {folder}");
    }
}

const AT_0: &str = "require example.com/lib v1.0.0";
const AT_1: &str = "require example.com/lib v1.1.0";
const SECURITY: &str = "modclash upgrade --recursive --security --db db --write";

#[test]
fn a_member_that_is_held_holds_only_those_that_agreed_with_it() {
    let world = repository(&[("x", AT_0, "lib.Old"), ("y", AT_1, "lib.Kept"), ("z", AT_0, "lib.Kept")]);
    world.sh("modclash upgrade --recursive --write").exits(0).says("your code at x/app.go");
    ends_with(&world, &[("x", "v1.1.1"), ("y", "v1.3.0"), ("z", "v1.1.1")]);
    world.modclash("upgrade --recursive").exits(0).says("nothing to change");
}

#[test]
fn each_member_takes_the_patches_of_its_own_minor() {
    for setup in ["true", "go work init x y"] {
        let world = repository(&[("x", AT_0, "lib.Kept"), ("y", AT_1, "lib.Kept")]);
        world.sh(&format!("{setup} && modclash upgrade --recursive --patch --write")).exits(0);
        ends_with(&world, &[("x", "v1.0.1"), ("y", "v1.1.1")]);
    }
}

#[test]
fn a_members_own_hold_binds() {
    let world = repository(&[("x", AT_0, "lib.Kept"), ("y", AT_1, "lib.Kept")]);
    world.write("x/modclash.toml", "[[upgrade.hold]]\nmodule = \"example.com/lib\"\nreason = \"not yet\"\n");
    world.sh("modclash upgrade --recursive --write").exits(0).says("not yet");
    ends_with(&world, &[("x", "v1.0.0"), ("y", "v1.3.0")]);
}

#[test]
fn an_advisory_moves_each_member_as_little_as_it_needs() {
    for (events, x, y) in [
        (&["0", "1.0.1", "1.1.0", "1.1.1"][..], "v1.0.1", "v1.1.1"),
        (&["1.1.0", "1.2.0"], "v1.0.0", "v1.2.0"),
    ] {
        let world = repository(&[("x", AT_0, "lib.Old"), ("y", AT_1, "lib.Kept")]);
        advise(&world, "lib", events);
        world.sh(SECURITY).exits(0);
        ends_with(&world, &[("x", x), ("y", y)]);
    }
}

#[test]
fn one_members_replace_neither_spreads_nor_hides_an_advisory() {
    for (new, x) in [("lib v1.0.0", "example.com/lib v1.0.1"), ("fork v1.0.0", "example.com/fork v1.0.0")] {
        let replaced = format!("{AT_0}\nreplace example.com/lib => example.com/{new}");
        let world = repository(&[("x", &replaced, "lib.Kept"), ("y", AT_0, "lib.Kept")]);
        advise(&world, "lib", &["0", "1.0.1"]);
        world.sh(SECURITY).exits(0);
        ends_with(&world, &[("x", x), ("y", "v1.0.1")]);
    }
}

#[test]
fn a_replace_is_raised_only_where_it_stands() {
    let pinned = format!("{AT_0}\nreplace example.com/lib => example.com/lib v1.0.0");
    let world =
        repository(&[("x", &pinned, "lib.Kept"), ("y", "require example.com/lib v1.2.0", "lib.Kept")]);
    advise(&world, "lib", &["0", "1.0.1"]);
    world.sh(&format!("go work init x y && {SECURITY}")).exits(0);
    ends_with(&world, &[("x", "example.com/lib v1.0.1"), ("y", "v1.2.0")]);
}

#[test]
fn members_are_cleared_for_their_consumers_though_go_work_has_the_fix() {
    let world = repository(&[("x", AT_0, "lib.Kept"), ("y", AT_0, "lib.Kept")]);
    advise(&world, "lib", &["0", "1.0.1"]);
    world.sh("go work init x y && go work edit -replace example.com/lib=example.com/lib@v1.1.0").exits(0);
    world.sh(SECURITY).exits(0);
    ends_with(&world, &[("x", "v1.0.1"), ("y", "v1.0.1")]);
}

#[test]
fn a_version_that_a_replace_diverts_is_passed_over() {
    let world = repository(&[(
        "x",
        &format!("{AT_0}\nreplace example.com/lib v1.0.1 => example.com/lib v1.0.0"),
        "lib.Kept",
    )]);
    advise(&world, "lib", &["0", "1.0.1"]);
    world.sh(SECURITY).exits(0);
    ends_with(&world, &[("x", "v1.1.0")]);
}

#[test]
fn a_member_that_needs_its_workspace_is_upgraded_too() {
    let world = repository(&[("x", AT_0, "lib.Kept"), ("y", AT_0, "lib.Kept")]);
    world.write("x/sibling.go", "package app\nimport _ \"example.com/app/y\"\n");
    world.sh("go -C x mod edit -require example.com/app/y@v0.0.0 && go work init x y").exits(0);
    world.sh("go work edit -replace example.com/app/y@v0.0.0=./y && modclash upgrade --write").exits(0);
    world.sh("go vet ./x ./y && cat x/go.mod").exits(0).says("example.com/lib v1.3.0");
}

#[test]
fn scanners_and_entries_that_say_less_are_not_taken_for_more() {
    let world = repository(&[("x", AT_0, "lib.Kept")]);
    let grype = |fixes: &[&str]| {
        let artifact = json!({ "type": "go-module", "name": "example.com/lib" });
        let one = |fix| json!({ "artifact": artifact, "vulnerability": { "id": "CVE-1", "fix": { "versions": [fix] } } });
        json!({ "matches": fixes.iter().map(one).collect::<Vec<_>>() })
    };
    let entry = |id: &str, range| json!({ "id": id, "affected": [{ "package": { "name": "example.com/lib" }, "ranges": [range] }] });
    let from =
        |version| json!({ "type": "SEMVER", "events": [{ "introduced": version }, { "fixed": "1.1.1" }] });
    let scanned = |go_entry_from| {
        let package = json!({
            "package": { "ecosystem": "Go", "name": "example.com/lib", "version": "1.0.0" },
            "groups": [{ "ids": ["GO-1", "GHSA-1"] }],
            "vulnerabilities": [entry("GO-1", from(go_entry_from)), entry("GHSA-1", from("0"))],
        });
        json!({ "results": [{ "packages": [package] }] })
    };
    for (report, flags, said) in [
        (grype(&["1.0.1", "1.1.1"]), "", "cleared at v1.0.1"),
        (grype(&["2.0.1"]), "", "fixed only in example.com/lib/v2"),
        (scanned("0"), "--id GHSA-1", "GO-1: cleared at v1.1.1"),
        (scanned("1.1.0"), "", "GHSA-1 and GO-1: cleared at v1.1.1"),
    ] {
        world.write("report.json", report.to_string());
        world
            .modclash(&format!("upgrade --recursive --security --report report.json {flags}"))
            .exits(1)
            .says(said);
    }
    let commits = json!({ "type": "GIT", "events": [{ "introduced": "0" }, { "fixed": "abc123" }] });
    world.write("db/GO-1.json", entry("GO-1", commits).to_string());
    let report = world.modclash("upgrade --recursive --security --db db --format json").json();
    assert_eq!((&report["advisories"][0]["status"], &report["complete"]), (&json!("unknown"), &json!(false)));
}

#[test]
fn an_advisory_of_a_fork_moves_the_replace() {
    let world = repository(&[(
        "x",
        &format!("{AT_0}\nreplace example.com/lib => example.com/fork v1.0.0"),
        "lib.Old",
    )]);
    advise(&world, "fork", &["0", "1.0.1"]);
    world.sh(SECURITY).exits(0).says("cleared at v1.0.1");
    ends_with(&world, &[("x", "example.com/fork v1.0.1")]);
}

#[test]
fn fix_leaves_a_healthy_member_with_other_versions_alone() {
    let broken = "require example.com/user v1.0.1\nrequire example.com/lib v1.2.0";
    let world =
        repository(&[("x", "require example.com/user v1.0.0", "user.Name"), ("y", broken, "user.Name")]);
    world.sh("modclash fix --recursive --write").exits(0);
    ends_with(&world, &[("x", "v1.0.0"), ("y", "v1.2.0")]);
}

#[test]
fn code_is_not_lowered_when_a_replace_of_one_version_stops_to_apply() {
    let lines = "require example.com/user v1.0.0\nreplace example.com/lib v1.0.0 => example.com/lib v1.3.0";
    let world = repository(&[("x", lines, "user.Name")]);
    world.sh("modclash -C x upgrade --write").exits(0);
    ends_with(&world, &[("x", "v1.3.0")]);
}

#[test]
fn an_edit_in_vendor_that_the_project_needs_is_not_discarded() {
    let world = repository(&[("x", AT_0, "lib.Patched")]);
    world.sh("cd x && go mod vendor && echo 'const Patched = 1' >>vendor/example.com/lib/a.go").exits(0);
    world.modclash("-C x audit example.com/lib@v1.0.1").exits(1).says("vendor/ has edits in example.com/lib");
    world.sh("modclash -C x upgrade --write").exits(0).says("would lose the edits");
    world.sh("go -C x vet .").exits(0);
}

/// `x` uses lib itself and `y` through user, in one workspace and with no `replace` between them.
fn workspace(lib: &str) -> World {
    let world = repository(&[("x", lib, "lib.Kept"), ("y", "require example.com/user v1.0.0", "user.Name")]);
    world.sh("go work init x y").exits(0);
    world
}

#[test]
fn a_change_in_one_member_is_mended_in_another() {
    let world = workspace(AT_0);
    world.sh("modclash -C x fix --write example.com/lib@v1.2.0").exits(0);
    world.sh("go vet ./x ./y && cat y/go.mod").exits(0).says("example.com/user v1.1.0");
}

#[test]
fn a_member_goes_down_to_the_others_before_a_replace_is_added() {
    let world = workspace("require example.com/lib v1.2.0");
    world.write("y/more.go", "package app\nimport \"example.com/lib\"\nvar _ = lib.Old\n");
    world.sh("go -C y mod tidy && ! go vet ./y && modclash fix --write").exits(0);
    world.sh("go vet ./x ./y && cat x/go.mod y/go.mod").exits(0).never_says("replace");
}

#[test]
fn a_package_that_a_siblings_raise_takes_away_is_missing() {
    let member = |folder: &str, import: &str| {
        format!(
            "-- project/{folder}/go.mod --\nmodule example.com/app/{folder}\ngo 1.21\nrequire example.com/box v1.0.0\n\
             -- project/{folder}/app.go --\npackage app\nimport _ \"example.com/{import}\"\n"
        )
    };
    let files = [
        release("box", "v1.0.0", "", ""),
        "-- proxy/example.com/box@v1.0.0/api/a.go --\npackage api\n".into(),
        release("box", "v1.1.0", "", ""),
        release("box/api", "v1.0.0", "", "").replace("package box/", "package "),
        member("x", "box"),
        member("y", "box/api"),
    ];
    let world = World::new(&archive::parse(&files.concat()).1);
    world.sh("go -C x mod tidy && go -C y mod tidy && go work init x y && go vet ./x ./y").exits(0);
    world.modclash("-C x audit example.com/box@v1.1.0").exits(1).says("missing-package");
    world.sh("go -C x get example.com/box@v1.1.0 && go -C y mod tidy && ! go vet ./y").exits(0);
    world.modclash("check").exits(1).never_says("until the members are tidied");
    world.sh("modclash fix --write && go vet ./x ./y").exits(0);
}

#[test]
fn a_way_out_may_lead_through_the_projects_own_directive() {
    for directive in
        ["exclude example.com/user v1.1.0", "replace example.com/user => example.com/user v1.0.1"]
    {
        let world =
            repository(&[("x", &format!("require example.com/user v1.0.0\n{directive}"), "user.Name")]);
        world.sh("modclash -C x fix --write example.com/lib@v1.2.0 && go -C x vet .").exits(0);
    }
    let forked = "require example.com/user v1.1.0\nreplace example.com/lib => example.com/fork v0.9.0";
    let world = repository(&[("x", forked, "user.Name")]);
    world.sh("go -C x vet .").exits(1);
    let said = world.modclash("-C x check").exits(1).says("not in example.com/fork v0.9.0");
    said.says("raise the fork").says("-replace=example.com/lib=example.com/fork@v1.0.0");
}

#[test]
fn each_members_configuration_counts_for_advisories() {
    let world = repository(&[("x", AT_0, "lib.Kept"), ("y", AT_0, "lib.Kept")]);
    advise(&world, "lib", &["0", "1.0.1"]);
    world.write("y/modclash.toml", "[[platform]]\ntarget = \"plan9/amd64\"\n[security]\ndb = \"../db\"\n");
    world
        .sh("mv y/app.go y/app_plan9.go && echo 'package app' | tee x/app.go > y/doc.go && go work init x y")
        .exits(0);
    let report = || world.report("upgrade --security --no-types");
    assert_eq!(
        (statuses(&report()), &report()["complete"]),
        (vec!["GO-2099-0001 fixed".into()], &json!(true))
    );
    // From a member that builds only for another platform, the host's files of the others still count.
    world.sh("mv y/app_plan9.go x/app.go").exits(0);
    assert_eq!(statuses(&world.report("upgrade -C y --security --no-types")), ["GO-2099-0001 fixed"]);
    world.write("x/modclash.toml", "[security]\ndb = \"../copy\"\n");
    world.sh("cp -r db copy").exits(0);
    assert!(report()["findings"].to_string().contains("y/modclash.toml names a further database"));
}

#[test]
fn a_fork_stays_unknown_when_the_require_line_passes_the_fix() {
    let lines = "require example.com/lib v1.1.0\nreplace example.com/lib => example.com/fork v1.0.0";
    let world = repository(&[("x", lines, "lib.Kept")]);
    advise(&world, "lib", &["0", "1.0.1"]);
    assert_eq!(statuses(&world.report("upgrade --recursive --security --db db")), ["GO-2099-0001 unknown"]);
}

#[test]
fn an_advisory_behind_a_module_that_cannot_be_read_is_unknown() {
    let world = repository(&[("x", "require example.com/user v1.0.0", "user.Name")]);
    advise(&world, "lib", &["0", "1.0.1"]);
    world
        .sh("rm -r ../modcache/example.com/user* ../modcache/cache/download/example.com/user/@v/*.zip*")
        .exits(0);
    let report = world.report("upgrade --recursive --security --db db --offline");
    assert_eq!(statuses(&report), ["GO-2099-0001 unknown"]);
}

#[test]
fn no_member_is_raised_to_a_version_that_its_workspace_excludes() {
    let world = repository(&[
        ("x", "require example.com/user v1.0.0", "user.Name"),
        ("y", &format!("{AT_0}\nexclude example.com/lib v1.2.0"), "lib.Kept"),
    ]);
    world.sh("go work init x y && echo 'package app' > y/app.go && go -C y mod tidy").exits(0);
    world.sh("modclash upgrade --write").exits(0).never_says("bug");
    world.sh("go build ./x/... ./y/...").exits(0);
}
