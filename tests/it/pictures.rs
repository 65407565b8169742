//! Large pictures are folded, and an upgrade's holds are drawn.

use crate::support::{World, archive, list, text};

/// The nodes and edges of a picture in dot or Mermaid.
pub fn size(source: &str) -> (usize, usize) {
    let items = source
        .lines()
        .filter(|line| line.strip_prefix("  n").is_some_and(|rest| rest.starts_with(char::is_numeric)));
    let is_edge =
        |line: &&str| line.split_whitespace().nth(1).is_some_and(|word| word.starts_with(['-', '=']));
    let edges = items.clone().filter(is_edge).count();
    (items.count() - edges, edges)
}

/// A project that imports 12 modules of one owner and 48 of as many. Each requires `base`, and its next release needs Go 1.22.
fn crowded() -> World {
    let path = |number| {
        if number < 12 { format!("kit.example/m{number}") } else { format!("host{number}.example/m") }
    };
    let (mut requires, mut imports) = (String::new(), String::new());
    let mut files = crate::support::release("base", "v1.0.0", "1.21");
    for path in (0..60).map(path) {
        requires += &format!("require {path} v1.0.0\n");
        imports += &format!("import _ \"{path}\"\n");
        for (version, go) in [("v1.0.0", "1.21"), ("v1.1.0", "1.22")] {
            files += &format!(
                "-- proxy/{path}@{version}/go.mod --\nmodule {path}\ngo {go}\nrequire example.com/base v1.0.0\n\
                 -- proxy/{path}@{version}/m.go --\npackage m\n"
            );
        }
    }
    files += &format!(
        "-- project/go.mod --\nmodule example.com/app\ngo 1.21\n{requires}-- project/app.go --\npackage app\n{imports}"
    );
    World::new(&archive::parse(&files).1)
}

#[test]
fn a_large_picture_is_folded_and_dot_keeps_the_rest() {
    let world = crowded();
    let modules = world.build_list(&world.project).len();
    for scene in ["graph --all", "graph --focus example.com/base"] {
        assert_eq!(size(&world.modclash(scene).exits(0).stdout), (modules + 1, 120));
        let folded = world.modclash(&format!("{scene} --format mermaid")).says("kit.example/...");
        let (nodes, edges) = size(&folded.says("other modules").says("Folded from 61 modules").stdout);
        assert!(nodes == 25 && (24..50).contains(&edges), "{scene}: {nodes} nodes, {edges} edges");
    }
    world.modclash("graph --all -o ../all.svg --also png=../all.png").exits(0);
    assert_eq!(world.read("../all.svg").matches("class=\"node\"").count(), 25);
    assert!(std::fs::metadata(world.root.join("all.png")).unwrap().len() < 1 << 20);
    let overview = world.modclash("graph --no-types").says("--all --depth 1");
    assert_eq!(size(&overview.stdout), (25, 24));
    assert_eq!(size(&world.modclash("graph --all --depth 1 --format dot").stdout), (61, 60));
}

#[test]
fn held_draws_what_upgrade_reports() {
    for (case, limits, reason) in [
        ("held-by-a-dependency", "", "a dependency would not compile"),
        ("held-by-own-code", "", "your code would not compile"),
        ("pinned-and-held", "--hold example.com/store", "your settings"),
        ("go-line-kept", "", "the go line"),
    ] {
        let world = World::case(&format!("upgrade/{case}"));
        let drawn = world.modclash(&format!("graph --held {limits}")).exits(0).says(reason).stdout;
        let report = world.report(&format!("upgrade {limits}"));
        assert_eq!(drawn.matches("holds back").count(), list(&report["held"]).len(), "{drawn}");
        for module in list(&report["held"]).iter().flat_map(|row| list(&row["by"]).iter().chain([row])) {
            assert!(
                drawn.contains(&format!("{}@{}", text(&module["path"]), text(&module["version"]))),
                "{drawn}"
            );
        }
        let svg = world.modclash(&format!("graph --held {limits} --format svg")).exits(0);
        svg.says("thick box: held back");
    }
}

#[test]
fn held_joins_the_modules_that_one_limit_holds() {
    let world = crowded();
    let drawn = world
        .modclash("graph --held --no-types")
        .exits(0)
        .says("60 modules")
        .says("--go 1.22")
        .says("--focus MODULE");
    assert_eq!(size(&drawn.stdout), (2, 1));
    assert_eq!(size(&world.modclash("graph --held kit.example/m1 kit.example/m2 --no-types").stdout), (4, 2));
    world
        .modclash("graph --held --focus kit.example/m3 --no-types")
        .says("kit.example/m3")
        .never_says("kit.example/m4");
    world.modclash("graph --held kit.example/m3 --go 1.22 --no-types").exits(0).says("nothing is held back");
}

#[test]
fn held_refuses_what_does_not_go_with_it() {
    let world = World::case("upgrade/held-by-a-dependency");
    world.modclash("graph --go 1.22").exits(2).says("--held");
    world.modclash("graph --held --all").exits(2).says("cannot be used with");
    world.modclash("graph example.com/spec@v0.2.0 --held").exits(2).says("cannot be used with");
    world.modclash("graph --held example.com/spek").exits(2).says("matches no dependency");
    world
        .modclash("graph --held --focus example.com/spek")
        .exits(2)
        .says("nearest names are example.com/spec");
    world.sh("go mod graph | modclash graph --held --graph -").exits(2).says("needs the project itself");
    world.modclash("graph --held --focus example.com/store --format svg").exits(0).says("not held back");
}
