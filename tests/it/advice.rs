//! What `--security` does about an advisory that no raise clears, and whether its advice holds.

use serde_json::{Value, json};

use crate::support::{World, entry, list, module, statuses, text};

const SECURITY: &str = "upgrade --security --db ../db";

fn importing(names: &[&str]) -> String {
    let imports: String = names.iter().map(|name| format!("import _ \"example.com/{name}\"\n")).collect();
    format!("package a\n{imports}")
}

fn plain(release: &str) -> String {
    module(release, &[], &[("a.go", "package a\nconst Name = 1")])
}

fn needing(go: &str, release: String) -> String {
    release.replace("go 1.24", &format!("go {go}"))
}

/// The message of the first advisory.
fn line(world: &World, flags: &str) -> String {
    text(&world.report(&format!("{SECURITY} {flags}"))["advisories"][0]["message"]).to_owned()
}

/// `user` imports the flawed `old` in its first `with` releases of twelve, and `last` is its last release.
fn with_importer(with: usize, last: &str) -> World {
    let mut releases = vec![plain("old@v1.0.0")];
    for minor in 0..12 {
        let (name, code) = (format!("user@v1.{minor}.0"), importing(&["old"]) + "const Name = 1");
        releases.push(match minor {
            11 if minor >= with => module(&name, &[], &[("a.go", last)]),
            _ if minor >= with => plain(&name),
            _ => module(&name, &["old@v1.0.0"], &[("a.go", &code)]),
        });
    }
    let app = "package app\nimport a \"example.com/user\"\nconst Name = a.Name";
    let world = World::app(&["user@v1.0.0"], &[("app.go", app)], &releases);
    world.write("../db/1.json", entry("GO-1", "old", &["0"]).to_string());
    world
}

#[test]
fn an_importer_rises_to_its_first_release_without_the_flawed_code() {
    let world = with_importer(7, "package a\nconst Name = 1");
    assert!(line(&world, "--hold example.com/user").contains("no upgrade within the limits"));
    let cut_short = world.report(&format!("{SECURITY} --budget 2"));
    assert_eq!(
        (statuses(&cut_short), &cut_short["complete"]),
        (vec!["GO-1 no-fix".to_owned()], &json!(false))
    );
    world.sh(&format!("modclash {SECURITY} --write")).exits(0).says("GO-1: no longer in the build");
    world
        .sh("go list -deps ./... && go list -m all")
        .exits(0)
        .says("user v1.7.0")
        .never_says("example.com/old");
    assert_eq!(world.still_broken(&world.project), None);
}

#[test]
fn an_importer_that_cannot_rise_is_named_with_what_is_in_its_way() {
    let said = line(&with_importer(11, "package a"), "");
    assert!(
        said.contains("user v1.11.0 does without it, and cannot be had: your code at app.go:3"),
        "{said}"
    );
    let world = with_importer(12, "");
    let offline =
        world.modclash(&format!("{SECURITY} --offline --format json")).exits(1).says("failed look-up");
    assert_eq!(offline.json()["complete"], false);
    assert!(line(&world, "").ends_with(
        "imported by example.com/user; no upgrade within the limits was found that does without it"
    ));
}

#[test]
fn a_higher_go_line_is_named_only_where_it_clears_the_advisory() {
    let uses_partner = importing(&["partner"]) + "const Name = 1";
    let releases = [
        needing("1.21", plain("near@v1.0.0")),
        needing("1.22", plain("near@v1.1.0")),
        needing("1.21", plain("far@v1.0.0")),
        needing("1.22", module("far@v1.1.0", &["partner@v1.0.0"], &[("a.go", &uses_partner)])),
        needing("1.23", plain("partner@v1.0.0")),
        needing("1.21", plain("broken@v1.0.0")),
        needing("1.22", module("broken@v1.1.0", &[], &[("a.go", "package a")])),
        needing("1.21", plain("future@v1.0.0")),
        needing("1.999", plain("future@v1.1.0")),
    ];
    let names = ["near", "far", "broken", "future"];
    let app = importing(&names).replace("_ \"example.com/broken\"", "b \"example.com/broken\"")
        + "const N = b.Name";
    let world = World::app(
        &["near@v1.0.0", "far@v1.0.0", "broken@v1.0.0", "future@v1.0.0"],
        &[("a.go", &app)],
        &releases,
    );
    world.sh("go mod edit -go=1.21").exits(0);
    for (number, name) in names.iter().enumerate() {
        world.write(
            &format!("../db/{name}.json"),
            entry(&format!("GO-{number}"), name, &["0", "1.1.0"]).to_string(),
        );
    }
    let report = world.report(SECURITY);
    let lines: Vec<&str> = list(&report["advisories"]).iter().map(|row| text(&row["message"])).collect();
    assert!(lines[2].contains("a higher go line is not enough: your code at a.go"), "{}", lines[2]);
    assert!(lines[3].contains("--go 1.999 would allow that, and could not be tried"), "{}", lines[3]);
    for (number, go) in ["1.22", "1.23"].iter().enumerate() {
        assert!(lines[number].ends_with(&format!("--go {go} clears it")), "{}", lines[number]);
        assert_eq!(
            statuses(&world.report(&format!("{SECURITY} --go {go}")))[number],
            format!("GO-{number} fixed")
        );
    }
}

/// Only lib/v2 has the fix, from v2.1.0 on, and `Old` is gone there.
fn with_next_major(imports: &[&str], code: &str) -> World {
    let releases = [
        module("lib@v1.0.0", &[], &[("a.go", "package a\nconst Name, Old = 1, 1")]),
        plain("lib/v2@v2.0.0"),
        plain("lib/v2@v2.1.0"),
        plain("lib/v2@v2.2.0"),
        module("user@v1.0.0", &["lib@v1.0.0"], &[("a.go", &importing(&["lib"]))]),
    ];
    let app = importing(imports).replace("_ \"example.com/lib\"", "a \"example.com/lib\"") + code;
    let world = World::app(&["lib@v1.0.0", "user@v1.0.0"], &[("app.go", &app)], &releases);
    let mut advisory = entry("GO-1", "lib", &["0"]);
    let blocks: Vec<Value> = [&advisory, &entry("GO-1", "lib/v2", &["0", "2.1.0"])]
        .map(|entry| entry["affected"][0].clone())
        .into();
    advisory["affected"] = blocks.into();
    world.write("../db/1.json", advisory.to_string());
    world
}

#[test]
fn a_move_does_what_its_line_says() {
    let command = "modclash migrate example.com/lib example.com/lib/v2@v2.1.0";
    for (imports, code, said, write_exit, exit_after) in [
        (&["lib"][..], "const N = a.Name", "moves there and clears it", 0, 0),
        (&["lib"], "const N = a.Old", "plans the move, which leaves 1 edit to make by hand", 1, 1),
        (
            &["lib", "user"],
            "const N = a.Name",
            "moves your code there, but the affected code stays in the build, for example.com/user",
            0,
            1,
        ),
    ] {
        let world = with_next_major(imports, code);
        let line = line(&world, "");
        assert!(line.ends_with(&format!("`{command}` {said}")), "{line}");
        world.sh(&format!("{command} --write")).exits(write_exit);
        world.modclash(SECURITY).exits(exit_after);
    }
    let line = line(&with_next_major(&["user"], ""), "");
    assert!(line.contains("fixed only in example.com/lib/v2; it is imported by example.com/user"), "{line}");
    assert!(!line.contains("migrate"), "{line}");
}

#[test]
fn an_importer_rises_also_where_the_fix_is_out_of_reach() {
    let uses_old = importing(&["old"]);
    let releases = [
        needing("1.21", plain("old@v1.0.0")),
        needing("1.999", plain("old@v1.1.0")),
        needing("1.21", module("user@v1.0.0", &["old@v1.0.0"], &[("a.go", &uses_old)])),
        needing("1.22", plain("user@v1.1.0")),
    ];
    let world = World::app(&["user@v1.0.0"], &[("a.go", &importing(&["user"]))], &releases);
    world.sh("go mod edit -go=1.21").exits(0);
    for events in [&["0", "1.1.0"][..], &["0"]] {
        world.write("../db/1.json", entry("GO-1", "old", events).to_string());
        assert!(line(&world, "").ends_with("; --go 1.22 clears it"));
        assert_eq!(line(&world, "--go 1.22"), "no longer in the build");
    }
}

#[test]
fn a_fix_that_is_retracted_is_called_so() {
    let retracting = plain("lib@v1.1.0").replace("go 1.24", "go 1.24\nretract v1.1.0");
    let world =
        World::app(&["lib@v1.0.0"], &[("a.go", &importing(&["lib"]))], &[plain("lib@v1.0.0"), retracting]);
    world.write("../db/1.json", entry("GO-1", "lib", &["0", "1.1.0"]).to_string());
    assert!(line(&world, "").starts_with("v1.1.0 is retracted"));
}

/// mid v1.1.0 has a fix too, and brings a release of low that requires a newer Go.
#[test]
fn an_advisory_is_cleared_that_is_within_reach_once_the_others_have_moved() {
    let requiring = |release: &str, requires: &[&str]| module(release, requires, &[("a.go", "package a")]);
    let releases = [
        plain("mid@v1.0.0"),
        needing("1.16", requiring("mid@v1.1.0", &["low@v1.1.0"])),
        plain("mid@v1.2.0"),
        plain("low@v1.0.0"),
        requiring("low@v1.1.0", &["new@v1.0.0"]),
        plain("low@v1.2.0"),
        needing("1.999", plain("new@v1.0.0")),
    ];
    let world =
        World::app(&["mid@v1.0.0", "low@v1.0.0"], &[("a.go", &importing(&["mid", "low"]))], &releases);
    world.write("../db/1.json", entry("GO-1", "mid", &["0", "1.1.0"]).to_string());
    world.write("../db/2.json", entry("GO-2", "low", &["0", "1.1.0"]).to_string());
    world.sh(&format!("modclash {SECURITY} --write")).exits(0);
    assert_eq!(world.still_broken(&world.project), None);
}

#[test]
fn a_module_that_leaves_the_build_raises_nothing_on_its_way() {
    let releases = [
        plain("text@v1.0.0"),
        plain("text@v1.5.0"),
        plain("old@v1.0.0"),
        module("old@v1.1.0", &["text@v1.5.0"], &[("a.go", "package a")]),
        module("user@v1.0.0", &["old@v1.0.0"], &[("a.go", &importing(&["old"]))]),
        plain("user@v1.1.0"),
    ];
    let world =
        World::app(&["user@v1.0.0", "text@v1.0.0"], &[("a.go", &importing(&["user", "text"]))], &releases);
    world.write("../db/1.json", entry("GO-1", "old", &["0"]).to_string());
    world.write("../db/2.json", entry("GO-2", "old", &["0", "1.1.0"]).to_string());
    world.sh(&format!("modclash {SECURITY} --write")).exits(0);
    world.sh("go list -m all").says("user v1.1.0").says("text v1.0.0");
}
