//! `upgrade`: its limits, its reports, and a proxy that fails. The cases and `search` cover its results.

use std::time::Duration;

use serde_json::Value;

use crate::support::{MODCLASH, World, list, release, repository, snapshot, text};

/// `name version` for each change, and `name reason` for each module that is held.
fn outcome(world: &World, arguments: &str) -> Vec<String> {
    let report = world.report(&format!("upgrade {arguments}"));
    let line = |row: &Value, field: &str| format!("{} {}", &text(&row["path"])[12..], text(&row[field]));
    let changes =
        list(&report["changes"]).iter().filter(|row| !row["to"].is_null()).map(|row| line(row, "to"));
    changes.chain(list(&report["held"]).iter().map(|row| line(row, "reason"))).collect()
}

#[test]
fn patterns_and_flags_choose_what_moves() {
    let world = World::case_with("upgrade/all-safe", &release("store", "v1.0.1", "1.21"));
    assert_eq!(outcome(&world, "example.com/store"), ["store v1.2.0", "spec v0.2.0"]);
    assert_eq!(outcome(&world, "example.com/t..."), ["tool v1.1.0"]);
    assert_eq!(outcome(&world, "--indirect"), ["store v1.2.0", "tool v1.1.0", "spec v0.3.0"]);
    assert_eq!(outcome(&world, "--patch"), ["store v1.0.1", "store config", "tool config"]);
    // The newest store requires a newer spec, so the hold on one binds the other.
    assert_eq!(outcome(&world, "--hold example.com/spec"), ["store v1.0.1", "tool v1.1.0", "store config"]);
}

#[test]
fn the_configuration_holds_with_a_reason_and_the_flags_win() {
    let world = World::case("upgrade/go-line-kept");
    world.modclash("upgrade").exits(0).says("needs Go 1.").says("allows that");
    world.write("modclash.toml", "[upgrade]\ngo = \"local\"\n");
    assert_eq!(outcome(&world, "")[0], "tool v1.2.0");
    assert_eq!(outcome(&world, "--go 1.21")[0], "tool v1.1.0");
    let hold = "[[upgrade.hold]]\nmodule = \"example.com/tool\"\nversions = \"<v1.2.0\"\nreason = \"it logs too much\"\n";
    world.write("modclash.toml", hold);
    world.modclash("upgrade --go local").exits(0).says("v1.2.0 is held by modclash.toml: it logs too much");
}

#[test]
fn bad_limits_are_refused_by_name() {
    let world = World::case("upgrade/all-safe");
    for (arguments, words) in [
        ("--min-age soon", "\"soon\" is not a time"),
        ("--go one", "\"one\" is not a release of Go"),
        ("--hold example.com/a@v1", "a pattern has no version"),
        ("example.com/stor", "go.mod has example.com/store"),
        ("example.com/s..c", "matches no dependency"),
        ("--at-least example.com/other@v1.0.0", "the project has no such module"),
        ("--at-least example.com/store", "MODULE@VERSION"),
    ] {
        world.modclash(&format!("upgrade {arguments}")).exits(2).says(words);
    }
    world.write("modclash.toml", "[upgrade]\nmin-age = \"a week\"\n");
    world.modclash("upgrade").exits(2).says("modclash.toml:2:11");
}

#[test]
fn each_hold_says_who_and_where() {
    World::case("upgrade/held-by-own-code")
        .modclash("upgrade")
        .says("your code at app.go:")
        .says("undefined: spec.");
    let world = World::case("upgrade/held-by-a-dependency");
    world
        .modclash("upgrade")
        .says("held by example.com/store v1.1.0, which does not compile with v0.3.0 (store.go:");
    world.modclash("upgrade --at-least example.com/spec@v0.3.0").exits(1).says("held by example.com/store");
}

#[test]
fn a_pinned_family_is_one_line_and_a_row_for_each() {
    let names = ["kube/a", "kube/b", "kube/c"];
    let releases = names.iter().flat_map(|name| {
        ["v0.1.0", "v0.2.0"].map(|version| {
            format!("-- proxy/example.com/{name}@{version}/go.mod --\nmodule example.com/{name}\n-- proxy/example.com/{name}@{version}/p.go --\npackage p\n")
        })
    });
    let lines =
        |pattern: &str| names.map(|name| pattern.replace('%', &format!("example.com/{name}"))).concat();
    let project = format!(
        "-- project/go.mod --\nmodule example.com/app\n\ngo 1.21\n\n{}{}-- project/app.go --\npackage app\n{}",
        lines("require % v0.1.0\n"),
        lines("replace % => % v0.1.0\n"),
        lines("import _ \"%\"\n"),
    );
    let world = World::case_with("upgrade/all-safe", &(project + &releases.collect::<String>()));
    assert_eq!(outcome(&world, ""), names.map(|name| format!("{name} replace")));
    for format in ["text", "markdown"] {
        let done = world
            .modclash(&format!("upgrade --format {format}"))
            .says("pinned by 3 replace lines at go.mod:8; --move-pins");
        assert_eq!(done.stdout.matches("it is pinned by").count(), 1);
    }
}

#[test]
fn a_refusal_is_passed_over_and_an_outage_writes_nothing() {
    for (status, code, reason) in [(403, 0, "store refused"), (503, 2, "store unknown")] {
        let mut world = World::case("upgrade/all-safe");
        world.serve_proxy("", move |path| path.starts_with("/example.com/store/@v/v1.2.0").then_some(status));
        assert_eq!(outcome(&world, ""), ["tool v1.1.0", reason]);
        let before = snapshot(&world.project);
        world.sh("modclash upgrade --write").exits(code);
        assert_eq!(before == snapshot(&world.project), code == 2);
    }
}

#[test]
fn an_interruption_leaves_the_project_as_it_was() {
    let (mut world, (sender, asked)) = (World::case("upgrade/all-safe"), std::sync::mpsc::channel());
    world.serve_proxy("", move |path| {
        if path == "/example.com/store/@v/v1.2.0.zip" && sender.send(()).is_ok() {
            std::thread::sleep(Duration::from_secs(60));
        }
        None
    });
    let before = snapshot(&world.project);
    let mut child = world.command(&MODCLASH, &world.project).args(["upgrade", "--write"]).spawn().unwrap();
    asked.recv_timeout(Duration::from_secs(120)).unwrap();
    world.sh(&format!("kill -INT {}", child.id())).exits(0);
    assert!(!child.wait().unwrap().success());
    assert!(before == snapshot(&world.project) && world.leftovers().is_empty());
}

#[test]
fn the_reports_fit_the_schema_and_a_pull_request() {
    let major = "-- proxy/example.com/store/v2@v2.0.0/go.mod --\nmodule example.com/store/v2\n\
                 -- proxy/example.com/store/v2@v2.0.0/store.go --\npackage store\n";
    let world = World::case_with("upgrade/held-by-a-dependency", major);
    let schema = std::fs::read_to_string(repository("docs/report.schema.json")).unwrap();
    jsonschema::validate(&serde_json::from_str(&schema).unwrap(), &world.report("upgrade")).unwrap();
    insta::assert_snapshot!("text", world.modclash("upgrade").stdout.split_once('\n').unwrap().1);
    let markdown = world.modclash("upgrade --format markdown").says("| example.com/spec | v0.1.0 | v0.2.0 |");
    markdown
        .says("#### 1 module held back")
        .says(": `modclash migrate example.com/store example.com/store/v2@v2.0.0`");
}

/// The error names only `lib`, whose method the user misses. It is `relay` that has started to hand out lib's type.
#[test]
fn the_module_that_hands_on_another_type_is_the_one_held() {
    let file = |module: &str, requires: &str, code: &str| {
        let (name, _) = module.split_once('@').unwrap();
        format!(
            "-- proxy/example.com/{module}/go.mod --\nmodule example.com/{name}\ngo 1.21\n{requires}\n-- proxy/example.com/{module}/p.go --\npackage {name}\n{code}\n"
        )
    };
    let files = [
        "-- project/go.mod --\nmodule example.com/app\n\ngo 1.21\n\nrequire (\n\texample.com/lib v1.0.0\n\texample.com/relay v1.0.0\n\texample.com/store v1.0.0\n\texample.com/user v1.0.0\n)\n\
         -- project/app.go --\npackage app\nimport (_ \"example.com/lib\"; _ \"example.com/relay\"; _ \"example.com/store\"; _ \"example.com/user\")\n".to_owned(),
        file("lib@v1.0.0", "", "type T struct{}"),
        file("relay@v1.0.0", "", "type T struct{}\nfunc (T) M() {}\nfunc Get() T { return T{} }"),
        file("relay@v1.1.0", "require example.com/lib v1.0.0", "import \"example.com/lib\"\nfunc Get() lib.T { return lib.T{} }"),
        file("user@v1.0.0", "require example.com/relay v1.0.0", "import \"example.com/relay\"\nfunc F() {\n\tvalue := relay.Get()\n\tsame := value\n\tsame.M()\n}"),
    ];
    assert_eq!(
        outcome(&World::case_with("upgrade/all-safe", &files.concat()), ""),
        ["store v1.2.0", "spec v0.2.0", "relay compile"]
    );
}
