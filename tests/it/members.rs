//! A workspace is one project, whose members are named where they differ.

use serde_json::{Value, json};

use crate::support::{World, findings, list, release};

const ALONE: &str = "GOWORK=off go vet ./...";

/// A member with one package, which imports `import`.
fn member(name: &str, lines: &str, import: &str) -> String {
    format!(
        "-- project/{name}/go.mod --\nmodule example.com/app/{name}\ngo 1.21\n{lines}\n\
         -- project/{name}/app.go --\npackage app\nimport _ \"example.com/{import}\"\n"
    )
}

/// `lib`, and `b` which reaches it through a `replace`, with further members.
fn workspace(more: &[String]) -> World {
    let world = World::case_with("monorepo/sibling-follows", &more.concat());
    world.sh("go work use -r .").exits(0);
    world
}

/// Members that import spec, one for each version.
fn users_of_spec(versions: &[&str]) -> World {
    let user = |(index, version)| {
        member(&format!("m{index}"), &format!("require example.com/spec {version}"), "spec")
    };
    workspace(&versions.iter().enumerate().map(user).collect::<Vec<_>>())
}

/// The one finding names exactly the members in which go fails, and both ways to fix it mend them.
#[track_caller]
fn assert_stale(world: &World, members: &[&str]) -> Value {
    let folders = world.sh("go list -m -f '{{.Dir}}' | xargs -n1 basename | sort").exits(0).stdout;
    let fails = |folder: &&str| world.sh_in(&world.project.join(folder), ALONE).code != 0;
    assert_eq!(folders.lines().filter(fails).collect::<Vec<_>>(), members);
    assert_eq!(world.first_error(&world.copy(), &["go vet ./..."]), None);
    let recursive = world.report("check --recursive");
    assert_eq!(findings(&recursive, "out-of-sync").len(), 1, "{recursive:#}");
    let report = world.modclash("check --format json").exits(0).json();
    let [finding] = findings(&report, "out-of-sync")[..] else { panic!("{report:#}") };
    assert_eq!((&finding["severity"], &finding["members"]), (&json!("warning"), &json!(members)));
    let written = world.copy();
    world.sh_in(&written, "modclash fix --write").exits(0);
    for project in [world.apply(&finding["fixes"][0]).unwrap(), written] {
        assert_eq!(world.first_error(&project, &[ALONE, "go vet ./..."]), None);
        world.sh_in(&project, "modclash check --fail-on warning").exits(0);
    }
    finding.clone()
}

#[test]
fn members_that_lag_behind_a_sibling_are_one_warning() {
    let lines = "require (\nexample.com/app/b v0.0.0\nexample.com/app/lib v0.0.0\nexample.com/spec v0.1.0\n)\n\
                 replace example.com/app/b => ../b\nreplace example.com/app/lib => ../lib";
    let world =
        workspace(&[member("a", lines, "app/b"), member("c", "require example.com/spec v0.1.0", "spec")]);
    world.modclash("check --fail-on warning").exits(0);
    world.sh("go -C lib get example.com/spec@v0.2.0").exits(0);
    let finding = assert_stale(&world, &["a", "b"]);
    let tidy = |folder| json!(["go", "-C", folder, "mod", "tidy"]);
    assert_eq!(finding["fixes"][0]["commands"], json!([tidy("b"), tidy("a")]));
    world.modclash("why example.com/spec").says("the project (a, b and c)  v0.1.0");
    world.modclash("graph").says("v0.2.0 (lib)<BR/>v0.1.0 (a and 2 more)").says("in a and b");
    world.modclash("-C lib check").says("2 members do not build").says("go -C ../b mod tidy");
}

#[test]
fn a_member_may_lack_a_checksum_or_a_requirement_that_a_sibling_has() {
    let world = workspace(&[member("c", "", "spec")]);
    world.write("lib/go.sum", "");
    let notes = assert_stale(&world, &["c", "lib"])["notes"].to_string();
    assert!(
        notes.contains("in lib, go.sum has no") && notes.contains("in c, go.mod does not list"),
        "{notes}"
    );
}

#[test]
fn a_member_may_have_a_stale_vendor_folder() {
    let world = users_of_spec(&["v0.1.0"]);
    world.sh("GOWORK=off go -C m0 mod vendor && GOWORK=off go -C b mod vendor").exits(0);
    world.modclash("check --fail-on warning").exits(0);
    world.sh("go -C m0 get example.com/spec@v0.2.0").exits(0);
    assert_stale(&world, &["m0"]);
}

#[test]
fn members_that_need_the_workspace_or_are_merely_untidy_are_healthy() {
    let world = workspace(&[
        member("bare", "", "app/lib"),
        member("unpublished", "require example.com/app/lib v0.0.0", "app/lib"),
        member("untidy", "require example.com/spec v0.2.0\nrequire example.com/spare v1.0.0", "spec"),
        release("spare", "v1.0.0", "1.21"),
    ]);
    assert_eq!(world.first_error(&world.copy(), &["go vet ./..."]), None);
    for (folder, builds) in [("bare", false), ("unpublished", false), ("untidy", true)] {
        assert_eq!(world.sh_in(&world.project.join(folder), ALONE).code == 0, builds, "{folder}");
    }
    world.modclash("check --fail-on warning").exits(0).never_says("out-of-sync");
}

#[test]
fn why_has_one_row_for_the_members_that_agree() {
    let world = users_of_spec(&["v0.1.0"; 3]);
    let said = world.modclash("why example.com/spec").exits(0).says("the project (all 5 members)");
    assert_eq!(said.stdout.matches("decides").count(), 1, "{}", said.stdout);
    world.sh("go -C m1 get example.com/spec@v0.2.0").exits(0);
    let selected = world.sh("go list -m example.com/spec").exits(0).stdout;
    let said = world.modclash("why example.com/spec").says(&selected);
    said.says("the project (m1)                 v0.2.0  ← decides")
        .says("the project (b, lib and 2 more)  v0.1.0\n");
    world.modclash("-C b why example.com/spec").says("the project (../m1)");
    world.modclash("why example.com/spec -v").says("example.com/app/m2 (the project)");
    let why = world.report("why example.com/spec");
    assert_eq!(list(&why["required_by"]).len(), 5);
    assert_eq!(why["members"][1], json!({"path": "example.com/app/lib", "folder": "lib"}));
}

#[test]
fn why_names_a_member_that_cannot_be_read() {
    let world = users_of_spec(&["v0.2.0"]);
    world.write("m0/go.mod", "nonsense\n");
    world.modclash("why example.com/spec").says("The member m0 could not be read");
    assert_eq!(world.report("why example.com/spec")["complete"], false);
}

#[test]
fn why_has_one_line_for_the_imports_of_a_module() {
    let more = "-- project/b/more.go --\npackage app\nimport _ \"example.com/spec/sub\"\n\
                -- proxy/example.com/spec@v0.1.0/sub/sub.go --\npackage sub\n";
    let world = workspace(&[more.to_owned()]);
    let steps = |arguments| world.modclash(arguments).exits(0).stdout.matches("stop importing").count();
    assert_eq!((steps("why example.com/spec"), steps("why example.com/spec -v")), (1, 2));
    world
        .modclash("why example.com/spec")
        .says("example.com/spec: 2 packages, imported by b/more.go and lib/app.go");
    assert_eq!(list(&world.report("why example.com/spec")["removal"]["imports"]).len(), 2);
}

#[test]
fn graph_draws_the_members_as_one_node() {
    let world = users_of_spec(&["v0.1.0", "v0.1.0"]);
    let scenes = ["graph", "graph --all", "graph --focus example.com/spec", "-C m1 graph"];
    for scene in scenes {
        let drawn = world.modclash(scene).exits(0).says("4 members").says("[label=<v0.1.0>");
        assert_eq!(crate::pictures::size(&drawn.stdout), (2, 1), "{}", drawn.stdout);
    }
    world.sh("go -C m1 get example.com/spec@v0.2.0").exits(0);
    for scene in &scenes[..3] {
        world.modclash(scene).says("v0.2.0 (m1)<BR/>v0.1.0 (b and 2 more)");
    }
    world
        .modclash("graph --focus example.com/app/lib")
        .exits(0)
        .says("example.com/app/b")
        .never_says("members");
}

#[test]
fn a_conflict_names_the_member_whose_code_breaks() {
    let world =
        workspace(&["-- project/lib/use.go --\npackage app\nimport \"example.com/spec\"\nvar _ = spec.A\n\
         -- proxy/example.com/spec@v0.2.0/spec.go --\npackage spec\n"
            .to_owned()]);
    world.modclash("graph example.com/spec@v0.2.0").exits(0).says("2 members").says("its code (lib)");
}
