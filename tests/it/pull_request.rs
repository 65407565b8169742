//! The Markdown of an upgrade, as the body of a pull request, and the same report in a terminal.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::support::{World, archive, entry, folder_of_module, held, list, module, text};

/// The addresses that a body links to, without `https://`.
fn links(body: &str) -> BTreeSet<String> {
    body.split("](https://").skip(1).map(|rest| rest.split(')').next().unwrap().to_owned()).collect()
}

fn body(world: &World, arguments: &str) -> String {
    world.modclash(&format!("upgrade {arguments} --format markdown")).exits(0).stdout
}

/// A release with one empty package, of a module outside example.com.
fn release(path: &str, version: &str) -> String {
    format!(
        "-- proxy/{path}@{version}/go.mod --\nmodule {path}\ngo 1.21\n-- proxy/{path}@{version}/p.go --\npackage p\n"
    )
}

/// A project that imports each module at v1.0.0, with a proxy that also has v1.1.0.
fn importing(paths: &[&str], more: &str) -> World {
    let each = |line: fn(&str) -> String| String::from_iter(paths.iter().copied().map(line));
    let files = format!(
        "-- project/go.mod --\nmodule example.com/app\ngo 1.21\n{}-- project/app.go --\npackage app\n{}{}{more}",
        each(|path| format!("require {path} v1.0.0\n")),
        each(|path| format!("import _ \"{path}\"\n")),
        each(|path| release(path, "v1.0.0") + &release(path, "v1.1.0")),
    );
    World::new(&archive::parse(&files).1)
}

fn record_origin(world: &World, path: &str, version: &str, origin: Value) {
    let info = json!({ "Version": version, "Time": "2024-01-01T00:00:00Z", "Origin": origin });
    fs::write(world.proxy().join(format!("{path}/@v/{version}.info")), info.to_string()).unwrap();
}

/// go itself makes the versions of real tags and commits, and git says what the links have to name.
#[test]
fn links_name_the_tags_and_commits_that_go_took_the_releases_from() {
    let mut world = importing(&[], "");
    let settings = world.root.join("gitconfig");
    world.set("GIT_CONFIG_GLOBAL", settings.display()).set("GOPROXY", "direct").set("GOVCS", "*:git");
    let script = r#"
        set -e
        git config --global "url.file://$PWD/../forge/.insteadOf" https://github.com/
        add() { mkdir -p $1; echo "package p" > $1/p.go; [ -z "$2" ] || printf 'module %s\n\ngo 1.21\n' $2 > $1/go.mod; }
        step() { git add -A; GIT_COMMITTER_DATE="2024-01-0$1 12:00" git commit -q --allow-empty -m $1; shift; for tag; do git tag $tag; done; }
        repository() { mkdir -p $forge/o/$1; cd $forge/o/$1; git init -q; }
        project=$PWD forge=$PWD/../forge
        repository many; add . github.com/o/many/v2; add api github.com/o/many/api; add cli/v3 github.com/o/many/cli/v3
        step 1 v2.0.0 api/v1.0.0 cli/v3.0.0; step 2 v2.1.0 api/v1.2.0 cli/v3.3.0
        repository old; add . ""; step 1 v4.0.0; step 2 v4.1.0
        repository bare; add . github.com/o/bare; step 1; first=$(git rev-parse HEAD); step 2
        echo ${first:0:12} $(git rev-parse --short=12 HEAD)
        cd $project
        for path in many/v2 many/api many/cli/v3 old bare; do echo "import _ \"github.com/o/$path\"" >> app.go; done
        go get github.com/o/{many/v2@v2.0.0,many/api@v1.0.0,many/cli/v3@v3.0.0,old@v4.0.0,bare@$first}
        go mod tidy"#;
    let commits = world.sh(script).exits(0).stdout;
    let (first, last) = commits.trim().split_once(' ').unwrap();
    let mut expected = vec![format!("bare/compare/{first}...{last}"), format!("bare/commit/{last}")];
    for (repository, old, new) in [
        ("many", "v2.0.0", "v2.1.0"),
        ("many", "api/v1.0.0", "api/v1.2.0"),
        ("many", "cli/v3.0.0", "cli/v3.3.0"),
        ("old", "v4.0.0", "v4.1.0"),
    ] {
        expected.extend([
            format!("{repository}/compare/{old}...{new}"),
            format!("{repository}/releases/tag/{new}"),
        ]);
    }
    let expected = BTreeSet::from_iter(expected.iter().map(|page| format!("github.com/o/{page}")));
    assert_eq!(links(&body(&world, "")), expected);

    // Without go's records, the paths say the same.
    let forget = "for file in $(grep -rl '\"Origin\"' --include='*.info' $GOMODCACHE/cache/download); do
                      jq -c 'del(.Origin)' $file > ../info && cp ../info $file && echo forgot; done";
    world.sh(forget).exits(0).says("forgot");
    assert_eq!(links(&body(&world, "")), expected);
}

#[test]
fn a_vanity_path_is_linked_only_by_its_origin_and_a_private_module_never() {
    let vanity =
        ["go.example/sub", "go.example/late", "go.example/unknown", "go.example/moved", "go.example/inside"];
    let private = ["github.com/corp/a", "github.com/team/b", "go.corp.example/c"];
    let mut world = importing(&[&vanity[..], &private].concat(), "");
    world
        .set("GOPRIVATE", "github.com/corp,*.corp.example")
        .set("GONOPROXY", "none")
        .set("GONOSUMDB", "github.com/team");
    let at = |url: &str| json!({ "VCS": "git", "URL": url });
    let in_folder = json!({ "VCS": "git", "URL": "https://github.com/o/mono", "Subdir": "go/sub", "Ref": "refs/tags/go/sub/v1.1.0" });
    record_origin(
        &world,
        "go.example/sub",
        "v1.0.0",
        json!({ "URL": "https://github.com/o/mono", "Subdir": "sub" }),
    );
    record_origin(&world, "go.example/sub", "v1.1.0", in_folder);
    record_origin(&world, "go.example/late", "v1.1.0", at("https://github.com/o/late"));
    record_origin(&world, "go.example/moved", "v1.0.0", at("https://gitlab.com/o/before"));
    record_origin(&world, "go.example/moved", "v1.1.0", at("https://github.com/o/after"));
    record_origin(&world, "go.example/inside", "v1.1.0", at("https://me:secret@git.inside.example/o/r"));
    record_origin(&world, "go.corp.example/c", "v1.1.0", at("https://github.com/o/c"));
    let mut advisory = entry("GO-2099-0001", "", &["0", "1.1.0"]);
    advisory["affected"][0]["package"]["name"] = private[0].into();
    world.write("../db/a.json", advisory.to_string());

    let body = body(&world, "--db ../db");
    let expected = [
        "mono/compare/sub/v1.0.0...go/sub/v1.1.0",
        "late/releases/tag/v1.1.0",
        "mono/releases/tag/go/sub/v1.1.0",
        "after/releases/tag/v1.1.0",
    ];
    assert_eq!(links(&body), BTreeSet::from(expected.map(|page| format!("github.com/o/{page}"))));
    assert!(body.contains("8 direct upgrades") && body.contains("This clears 1 (GO-2099-0001)"), "{body}");
}

#[test]
fn a_pin_is_linked_by_the_code_that_is_built() {
    let path = "github.com/o/pinned";
    let world = importing(&[path], &(release(path, "v0.9.0")));
    world.sh(&format!("go mod edit -replace={path}={path}@v0.9.0 && go mod tidy")).exits(0);
    let body = body(&world, "--move-pins");
    assert!(links(&body).contains("github.com/o/pinned/compare/v0.9.0...v1.1.0"), "{body}");
    assert!(body.contains("| v0.9.0 | v1.1.0 |"), "{body}");
}

/// One upgrade with all that a body can have.
fn busy_week() -> World {
    let plain = |release: &str, requires: &[&str]| {
        let imports = requires.iter().filter(|name| !name.starts_with("graph"));
        let imports =
            imports.map(|name| format!("import _ \"example.com/{}\"\n", name.split('@').next().unwrap()));
        module(release, requires, &[("p.go", &format!("package p\n{}", String::from_iter(imports)))])
    };
    let with = |release: &str, code: &str| module(release, &[], &[("p.go", &format!("package p\n{code}"))]);
    let mut releases = vec![
        plain("top@v1.0.0", &["deep@v1.0.0", "gone@v1.0.0", "graph@v1.0.0"]),
        plain("top@v1.1.0", &["deep@v1.1.0", "fresh@v1.0.0", "graph@v1.1.0"]),
        with("lib@v1.0.0", "func Get() {}"),
        with("lib@v1.1.0", "import \"context\"\nfunc Get(ctx context.Context) {}"),
        with("word@v1.0.0", "const Word = \"a\""),
        with("word@v1.1.0", "const Word = \"b\""),
        plain("user@v1.0.0", &[]),
        plain("user@v1.1.0", &["word@v1.1.0"]),
        plain("top/v2@v2.0.0", &[]),
    ];
    for name in ["deep", "gone", "graph", "fresh", "kit/a", "kit/b", "tool"] {
        releases.extend(["v1.0.0", "v1.1.0"].map(|version| plain(&format!("{name}@{version}"), &[])));
    }
    for (name, go) in [("modern", "1.25"), ("recent", "1.25"), ("future", "1.26")] {
        releases.push(plain(&format!("{name}@v1.0.0"), &[]));
        releases.push(plain(&format!("{name}@v1.1.0"), &[]).replace("go 1.24", &format!("go {go}")));
    }
    let blank = ["top", "user", "kit/a", "kit/b", "modern", "recent", "future"];
    let code = format!(
        "package app\n\n{}import lib \"example.com/lib\"\n\nfunc Run() {{ lib.Get() }}",
        String::from_iter(blank.map(|name| format!("import _ \"example.com/{name}\"\n")))
    );
    let test = "package app\nimport \"testing\"\nimport p \"example.com/word\"\nfunc TestWord(t *testing.T) { if p.Word != \"a\" { t.Error(\"got \" + p.Word) } }";
    let config = "[[family]]\nname = \"Kit\"\nmodules = [\"example.com/kit/...\"]";
    let requires = Vec::from_iter(blank.iter().chain(&["lib", "word"]).map(|name| format!("{name}@v1.0.0")));
    let requires = Vec::from_iter(requires.iter().map(String::as_str));
    let world = World::app(
        &requires,
        &[("app.go", &code), ("app_test.go", test), ("modclash.toml", config)],
        &releases,
    );
    world.write("../db/a.json", entry("GO-2099-0001", "deep", &["0", "1.1.0"]).to_string());
    world.write("../db/b.json", entry("GHSA-aaaa-bbbb-cccc", "word", &["0"]).to_string());
    world
}

#[test]
fn the_body_starts_with_the_proof_and_its_counts_are_those_of_the_json() {
    let world = busy_week();
    let flags = "--repair --test --write --db ../db --platform linux/amd64 --also json=../report.json";
    let done = world.sh(&format!("modclash upgrade {flags} --format markdown")).exits(0);
    world.sh("go test ./...").exits(0);
    let times = done.stdout.lines().filter(|line| !line.starts_with("--- FAIL") && !line.starts_with("FAIL"));
    insta::assert_snapshot!("body", Vec::from_iter(times).join("\n"));

    let report: Value = serde_json::from_str(&world.read("../report.json")).unwrap();
    let expected = json!({ "upgraded": 5, "direct": 4, "lowered": 0, "added": 1, "removed": 1, "without_effect": 1, "held": 5 });
    assert_eq!(report["counts"], expected);
    let changes = list(&report["changes"]);
    assert_eq!(
        (changes.len(), changes.iter().filter(|change| change["only_in_graph"] == true).count()),
        (8, 1)
    );
    assert_eq!(held(&report).len(), 5);
    assert_eq!(text(&report["advisory_balance"]["cleared"][0]["id"]), "GO-2099-0001");
}

#[test]
fn a_module_that_two_members_have_at_different_versions_counts_once() {
    let releases = ["v1.0.0", "v1.1.0", "v1.2.0"]
        .map(|version| module(&format!("lib@{version}"), &[], &[("p.go", "package p")]));
    let member = |name: &str, version: &str| {
        let code = "package p\nimport _ \"example.com/lib\"";
        folder_of_module(&format!("project/{name}"), name, &[&format!("lib@{version}")], &[("p.go", code)])
    };
    let world =
        World::new(&archive::parse(&(member("a", "v1.0.0") + &member("b", "v1.1.0") + &releases.concat())).1);
    let body = body(&world, "--recursive");
    assert!(body.contains("1 module can be upgraded (1 direct)"), "{body}");
    assert!(body.contains("| example.com/lib | v1.0.0 and v1.1.0 | v1.2.0 | in a and b |"), "{body}");
}

#[test]
fn an_entry_has_only_the_holds_of_which_it_is_true() {
    let mut releases = Vec::new();
    for name in ["a", "b", "c", "d"] {
        releases.push(module(
            &format!("{name}@v1.0.0"),
            &[],
            &[("p.go", &format!("package {name}\nfunc F() {{}}"))],
        ));
        releases.push(module(&format!("{name}@v1.1.0"), &[], &[("p.go", &format!("package {name}"))]));
    }
    let uses = |one: &str, other: &str| {
        format!(
            "package p\nimport \"example.com/{one}\"\nimport \"example.com/{other}\"\nvar _ = {one}.F\nvar _ = {other}.F"
        )
    };
    releases.push(module("user@v1.0.0", &["c@v1.0.0", "d@v1.0.0"], &[("p.go", &uses("c", "d"))]));
    let others =
        "package p\nimport _ \"example.com/user\"\nimport _ \"example.com/c\"\nimport _ \"example.com/d\"";
    let world = World::app(
        &["a@v1.0.0", "b@v1.0.0", "user@v1.0.0"],
        &[("own.go", &uses("a", "b")), ("more.go", others)],
        &releases,
    );
    let body = body(&world, "");
    let entries = Vec::from_iter(body.lines().filter(|line| line.starts_with("- **example.com/")));
    assert_eq!(entries.len(), 3, "{body}");
    assert!(entries[0].contains("undefined: a.F") && entries[1].contains("undefined: b.F"), "{body}");
    assert!(
        entries[2].contains("c and example.com/d**: held by example.com/user")
            && !entries[2].contains("undefined"),
        "{body}"
    );
    let elsewhere = world.sh_in(&world.root, "modclash -C project upgrade -v");
    elsewhere.says("undefined: d.F").says("Run any command of this report in project.");
}

#[test]
fn with_a_database_an_upgrade_warns_of_a_new_advisory_and_fails_before_it_writes() {
    let world = importing(&["example.com/a", "example.com/b"], "");
    world.write("../db/a.json", entry("GO-2099-0001", "a", &["1.1.0"]).to_string());
    let report = world.report("upgrade --db ../db");
    assert_eq!((held(&report).len(), list(&report["advisory_balance"]["left"]).len()), (0, 1));
    assert!(body(&world, "--db ../db").contains("#### warning `vulnerable-version`"));
    world.modclash("upgrade --write --db ../absent").exits(2);

    world.write("modclash.toml", "[rules]\nvulnerable-version = \"error\"\n");
    assert_eq!(held(&world.report("upgrade --db ../db")), ["a conflict"]);
    assert!(links(&body(&world, "--db ../db")).contains("pkg.go.dev/vuln/GO-2099-0001"));
}

#[test]
fn only_a_version_that_the_user_has_named_is_as_asked() {
    let old = "-- proxy/example.com/a@v2.0.0+incompatible/p.go --\npackage p\n\
               -- proxy/example.com/a@v2.1.0+incompatible/p.go --\npackage p\n";
    let user = module("b@v1.0.0", &["a@v1.0.0"], &[("p.go", "package p")]).replace("go 1.24", "go 1.21");
    let world = importing(&["example.com/a"], &(release("example.com/a/v3", "v3.0.0") + old + &user));
    world.modclash("audit example.com/a@v2.1.0+incompatible").says("as you asked").says("as asked");
    // The warning about such a tag, which tells of the move, needs a module that wants the other releases.
    world.write("b.go", "package app\nimport _ \"example.com/b\"\n");
    world.sh("go get example.com/a@v2.0.0+incompatible example.com/b@v1.0.0 && go mod tidy").exits(0);
    for command in
        ["upgrade -v", "upgrade --format markdown", "upgrade --format json", "migrate example.com/a -v"]
    {
        world.modclash(command).exits(0).says("v2.").never_says("as you asked").never_says("as asked");
    }
    let upgrade = world.modclash("upgrade -v");
    upgrade.says("goes from v2.0.0+incompatible to v2.1.0+incompatible");
}

#[test]
fn a_large_upgrade_fits_on_a_screen() {
    let names = Vec::from_iter((0..60).map(|number| format!("example.com/m{number}")));
    let newer = names[..30].iter().map(|path| release(path, "v1.2.0").replace("go 1.21", "go 1.22"));
    let majors = names[30..].iter().map(|path| release(&format!("{path}/v2"), "v2.0.0"));
    let world =
        importing(&Vec::from_iter(names.iter().map(String::as_str)), &String::from_iter(newer.chain(majors)));
    let done = world
        .modclash("upgrade")
        .says("besides, 50 direct upgrades")
        .says("--go 1.22 allows that for all 30");
    assert!(done.stdout.lines().count() <= 30, "{}", done.stdout);
    world
        .modclash("upgrade -v")
        .says("example.com/m29 v1.1.0 (newest v1.2.0)")
        .says("migrate example.com/m59 ");
}
