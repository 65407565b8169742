//! `modclash migrate`: what it writes, what it refuses, and what it says.

use crate::support::{World, archive, findings, list, snapshot, text};

const MOVE: &str = "migrate example.com/box example.com/box/v2@v2.0.0";
const GO_MOD: &str = "module example.com/app\n\ngo 1.21\n\nrequire example.com/box v1.0.0\n";
const USES_BOX: &str = "package app\n\nimport \"example.com/box\"\n\nvar _ = box.New()\n";

/// In v2 the root package is `client`, `images` is below `core`, and `legacy` is internal.
const BOX: &str = r#"
-- proxy/example.com/box@v1.0.0/box.go --
package box

type Client struct{ Name string }

func New() *Client { return nil }

func (c *Client) Pull(reference string, platform string, snapshotter string, labels []string, unpack bool) error { return nil }
-- proxy/example.com/box@v1.0.0/images/images.go --
package images

type Image struct{}

func Size(Image) int { return 0 }
-- proxy/example.com/box@v1.0.0/legacy/legacy.go --
package legacy

func Start() {}

func Stop() {}
-- proxy/example.com/box/v2@v2.0.0/go.mod --
module example.com/box/v2

go 1.21
-- proxy/example.com/box/v2@v2.0.0/client/client.go --
package client

type Client struct{ Name, Address string }

func New() *Client { return nil }

func (c *Client) Pull(reference string, platform string, snapshotter string, labels []string, tries int) error { return nil }
-- proxy/example.com/box/v2@v2.0.0/core/images/images.go --
package images

type Image struct{}

func Size(Image) int { return 0 }
-- proxy/example.com/box/v2@v2.0.0/internal/legacy/legacy.go --
package legacy

func Start() {}

func Stop() {}
"#;

/// A tidy project on box v1 with these files, and the modules in `more`, a txtar archive.
fn project(files: &[(&str, &str)], more: &str) -> World {
    let mut all = archive::parse(&format!("{BOX}-- project/go.mod --\n{GO_MOD}{more}")).1;
    all.extend(files.iter().map(|(name, text)| (format!("project/{name}"), text.to_string())));
    let world = World::new(&all);
    world.sh("go mod tidy").exits(0);
    world
}

#[track_caller]
fn moves_and_compiles(world: &World, arguments: &str) {
    world.sh(&format!("modclash {arguments} --write")).exits(0);
    world.sh("go mod tidy -diff && go vet ./...").exits(0);
}

#[track_caller]
fn writes_nothing(world: &World, arguments: &str, status: i32, words: &str) {
    world.modclash(&format!("{arguments} --write")).exits(status).says(words);
}

#[test]
fn only_import_lines_change() {
    let before = "\u{feff}// Package app uses example.com/box.\npackage app\n\nimport (\n\t\"fmt\"\n\n\
                  \t// The images.\n\t\"example.com/box/images\" // sizes\n)\n\nimport `example.com/box` // alone\n\n\
                  var   _ = fmt.Sprint( box.New(), images.Image{}, \"example.com/box\" )";
    let after = before
        .replace("\"example.com/box/images\"", "\"example.com/box/v2/core/images\"")
        .replace("`example.com/box`", "box \"example.com/box/v2/client\"");
    let world = project(&[("a.go", before), ("crlf/a.go", &before.replace('\n', "\r\n"))], "");
    world.sh("chmod 755 a.go && chmod 600 crlf/a.go").exits(0);
    world
        .modclash(MOVE)
        .exits(0)
        .says("+import box \"example.com/box/v2/client\" // alone")
        .says("a.go:13: var");
    moves_and_compiles(&world, MOVE);
    assert_eq!([world.read("a.go"), world.read("crlf/a.go")], [after.clone(), after.replace('\n', "\r\n")]);
    world.sh("ls -l a.go crlf/a.go").says("-rwxr-xr-x").says("-rw-------");
}

#[test]
fn a_group_is_sorted_again_and_keeps_its_comments() {
    let group = |lines: &str| format!("package app\n\nimport (\n{lines})\n");
    let before = group(
        "\t_ \"example.com/app/c\"\n\t_ \"example.com/box/images\" // first\n\t_ \"example.com/box/legacy\" // second\n",
    );
    let world = project(&[("a.go", &before), ("c/c.go", "package c\n")], "");
    world.sh(&format!("modclash {MOVE} --write --partial")).exits(1);
    let after = "\t_ \"example.com/app/c\"\n\t_ \"example.com/box/legacy\"         // second\n\t_ \"example.com/box/v2/core/images\" // first\n";
    assert_eq!(world.read("a.go"), group(after));
}

#[test]
fn blank_dot_named_and_c_imports_survive() {
    let files = [
        ("blank.go", "package app\n\nimport _ \"example.com/box\"\n"),
        ("dot.go", "package app\n\nimport . \"example.com/box\"\n\nvar _ = New()\n"),
        ("named.go", "package app\n\nimport b \"example.com/box\"\n\nvar _ = b.New()\n"),
        (
            "c.go",
            "package app\n\n// static int one() { return 1; }\nimport \"C\"\nimport b \"example.com/box\"\n\nvar _, _ = b.New(), C.one()\n",
        ),
        (
            "group.go",
            "package app\n\nimport (\n\t// static int two() { return 2; }\n\t\"C\"\n\tb \"example.com/box\"\n)\n\nvar _, _ = b.New(), C.two()\n",
        ),
    ];
    let world = project(&files, "");
    moves_and_compiles(&world, MOVE);
    for (name, before) in files {
        assert_eq!(world.read(name), before.replace("example.com/box", "example.com/box/v2/client"));
    }
}

#[test]
fn a_new_package_name_collides_with_nothing() {
    let files = [
        ("local.go", "package app\n\nimport \"example.com/box\"\n\nfunc F(client int) { _ = box.New() }\n"),
        ("top.go", "package app\n\nvar client = 1\n"),
        ("client/client.go", "package client\n\nconst A = 1\n"),
        (
            "b/b.go",
            "package b\n\nimport (\n\t\"example.com/app/client\"\n\t\"example.com/box\"\n)\n\nvar _, _ = client.A, box.New()\n",
        ),
    ];
    let world = project(&files, "");
    moves_and_compiles(&world, MOVE);
    assert!(world.read("local.go").contains("import box \"example.com/box/v2/client\""));
}

#[test]
fn a_file_that_is_half_moved_gets_both_names() {
    let both = "package app\n\nimport (\n\t\"example.com/box\"\n\t\"example.com/box/v2/client\"\n)\n\nvar _, _ = box.New(), client.New()\n";
    let world = project(&[("a.go", both)], "");
    moves_and_compiles(&world, MOVE);
    assert!(!world.read("go.mod").contains("box v1"));
}

#[test]
fn files_under_any_constraint_move_and_those_not_checked_are_named() {
    let pulls = format!("{USES_BOX}var _ = box.New().Pull(\"\", \"\", \"\", nil, true)\n");
    let tagged = format!("//go:build integration\n\n{USES_BOX}");
    let files =
        [("a.go", USES_BOX), ("a_plan9.go", &pulls), ("tag.go", &tagged), ("testdata/t.go", USES_BOX)];
    let world = project(&files, "");
    world.modclash(MOVE).exits(1).says("a_plan9.go:6: cannot use true");
    let for_linux = format!("{MOVE} --platform linux/amd64");
    world.modclash(&for_linux).exits(0).says("kept a_plan9.go and tag.go out of the type check");
    moves_and_compiles(&world, &for_linux);
    assert_eq!(files.map(|(name, _)| world.read(name).contains("/v2/")), [true, true, true, false]);
}

#[test]
fn generated_files_and_other_places_with_the_old_path_are_named() {
    let generated = format!("// Code generated by hand. DO NOT EDIT.\n\n{USES_BOX}");
    let make =
        "A = -X example.com/box/images.Limit=1\nB = example.com/boxer\nC = example.com/box/v2/client\n";
    let world = project(&[("gen.go", &generated), ("Makefile", make)], "");
    world.modclash(MOVE).exits(0).says("Generated files are rewritten too (gen.go)");
    let report = world.report(MOVE);
    let places: Vec<String> =
        list(&report["mentions"]).iter().map(|at| format!("{}:{}", text(&at["file"]), at["line"])).collect();
    assert_eq!(places, ["Makefile:1"]);
    moves_and_compiles(&world, MOVE);
    assert!(world.read("gen.go").contains("/v2/client"));
}

#[test]
fn vendor_is_made_again() {
    let world = project(&[("a.go", USES_BOX)], "");
    world.sh("go mod vendor").exits(0);
    moves_and_compiles(&world, MOVE);
    let written = snapshot(&world.project);
    world.sh("test ! -e vendor/example.com/box/box.go && go mod vendor").exits(0);
    assert!(written == snapshot(&world.project));
}

#[test]
fn embedded_files_assembly_and_local_replacements_are_no_obstacle() {
    let files = [
        ("a.go", USES_BOX),
        (
            "e.go",
            "package app\n\nimport _ \"embed\"\nimport _ \"example.com/near\"\n\n//go:embed e.txt\nvar e string\n\nfunc bare()\n",
        ),
        ("e.txt", "e"),
        ("e.s", ""),
        ("near/go.mod", "module example.com/near\n"),
        ("near/near.go", "package near\n"),
        ("go.mod", &format!("{GO_MOD}\nreplace example.com/near => ./near\n")),
    ];
    moves_and_compiles(&project(&files, ""), MOVE);
}

#[test]
fn a_file_that_cannot_be_parsed_stops_the_move() {
    let world = project(&[("a.go", USES_BOX)], "");
    world.write("b_windows.go", format!("{USES_BOX}func {{\n"));
    writes_nothing(&world, &format!("{MOVE} --partial"), 2, "b_windows.go:6:");
    world.write("b_windows.go", [USES_BOX.as_bytes(), b"// \xff\n"].concat());
    writes_nothing(&world, MOVE, 2, "b_windows.go");
}

#[test]
fn hand_edits_are_the_complaints_of_go_and_wait_for_partial() {
    let source = format!(
        "{USES_BOX}var _ = box.New().Pull(\"\", \"\", \"\", nil, true)\nvar _ = box.Client{{\"\"}}\n"
    );
    let world = project(&[("a.go", &source)], "");
    writes_nothing(&world, MOVE, 1, "--write --partial");
    world
        .modclash(MOVE)
        .says("leaves 2 edits")
        .says("unpack bool) error` is now `func (c *Client) Pull(")
        .says("tries int");
    let report = world.report(MOVE);
    assert_eq!(report["hand_edits"][1]["after"], "type Client struct{ Name, Address string }");
    world.sh(&format!("modclash {MOVE} --write --partial")).exits(1);
    let complaints = world.sh("go build ./...").exits(1).stderr;
    let lines: Vec<&str> = complaints.lines().filter_map(|line| line.split(':').nth(1)).collect();
    assert_eq!(
        list(&report["hand_edits"]).iter().map(|edit| edit["line"].to_string()).collect::<Vec<_>>(),
        lines
    );
    world.write("a.go", world.read("a.go").replace("true", "1").replace("{\"\"}", "{}"));
    world.sh("go mod tidy -diff && go vet ./...").exits(0);
}

#[test]
fn a_name_that_went_to_another_package_is_pointed_to() {
    let more = "-- proxy/example.com/box@v1.0.0/limit.go --\npackage box\n\nconst Limit = 1\n\
                -- proxy/example.com/box/v2@v2.0.0/defaults/a.go --\npackage defaults\n\nconst Limit = 1\n";
    let world = project(&[("a.go", &format!("{USES_BOX}var _ = box.Limit\n"))], more);
    world
        .modclash(MOVE)
        .exits(1)
        .says("a.go:6: undefined: box.Limit; ")
        .says("see example.com/box/v2/defaults.Limit; --repair makes this edit");
}

#[test]
fn a_package_that_became_internal_keeps_the_old_module() {
    let world =
        project(&[("a.go", USES_BOX), ("b.go", "package app\n\nimport _ \"example.com/box/legacy\"\n")], "");
    writes_nothing(&world, MOVE, 1, "example.com/box/v2/internal/legacy, which no other module may import");
    writes_nothing(
        &world,
        &format!("{MOVE} --map example.com/box/legacy=example.com/box/v2/internal/legacy"),
        2,
        "internal",
    );
    world.sh(&format!("modclash {MOVE} --write --partial")).exits(1).says("(b.go)");
    world
        .sh("go mod tidy -diff && go vet ./... && go list -m all")
        .exits(0)
        .says("box v1.0.0")
        .says("v2 v2.0.0");
}

#[test]
fn two_candidates_need_map() {
    let twin = "-- proxy/example.com/box/v2@v2.0.0/pkg/images/images.go --\npackage images\n\ntype Image struct{}\n\nfunc Size(Image) int { return 0 }\n";
    let world = project(
        &[("a.go", "package app\n\nimport \"example.com/box/images\"\n\nvar _ = images.Size\n")],
        twin,
    );
    writes_nothing(&world, MOVE, 1, "v2/pkg/images fit alike; pass --map");
    assert!(world.report(MOVE)["moves"][0]["to"].is_null());
    let map = |pair: &str| format!("{MOVE} --map {pair}");
    writes_nothing(
        &world,
        &map("example.com/box/images=example.com/box/v2/none"),
        2,
        "no module at hand has",
    );
    writes_nothing(
        &world,
        &map("example.com/box/none=example.com/box/v2/client"),
        2,
        "imports no such package",
    );
    writes_nothing(&world, &map("example.com/box/images"), 2, "--map");
    moves_and_compiles(&world, &map("example.com/box/images=example.com/box/v2/pkg/images"));
    assert!(world.read("a.go").contains("v2/pkg/images"));
}

#[test]
fn a_shared_version_element_and_a_few_names_make_no_successor() {
    let package = |path: &str, name: &str, own: &str| {
        format!(
            "-- proxy/example.com/{path}/v1/a.go --\npackage {name}\n\ntype (Request int; Response int; {own} int)\n"
        )
    };
    let more = package("box@v1.0.0/shim", "shim", "Shim") + &package("box/v2@v2.0.0/tasks", "tasks", "Task");
    let world = project(
        &[("a.go", "package app\n\nimport \"example.com/box/shim/v1\"\n\nvar _ shim.Request\n")],
        &more,
    );
    writes_nothing(&world, MOVE, 1, "no package declares much the same");
}

#[test]
fn recursive_moves_every_module() {
    let tool = GO_MOD.replace("/app", "/tool");
    let files = [
        ("a.go", USES_BOX),
        ("tool/a.go", USES_BOX),
        ("tool/go.mod", &tool),
        ("idle/go.mod", "module example.com/idle\n"),
    ];
    for setup in ["true", "go work init . tool idle"] {
        let world = project(&files, "");
        world.sh(&format!("go mod tidy -C tool && rm idle/go.sum && {setup}")).exits(0);
        assert_eq!(list(&world.report(&format!("{MOVE} --recursive"))["moves"][0]["files"]).len(), 2);
        moves_and_compiles(&world, &format!("{MOVE} --recursive"));
        world.sh("cd tool && go mod tidy -diff && go vet . && grep box/v2 a.go go.mod").exits(0);
        assert_eq!(world.read("idle/go.mod"), "module example.com/idle\n");
    }
    let world = project(&files, "");
    moves_and_compiles(&world, MOVE);
    assert_eq!(world.read("tool/a.go"), USES_BOX);
}

#[test]
fn the_successor_is_found_by_its_major_its_declared_path_or_a_deprecation() {
    moves_and_compiles(&project(&[("a.go", USES_BOX)], ""), "migrate example.com/box");
    let release = |module: &str, go_mod: &str| {
        format!(
            "-- proxy/example.com/{module}/go.mod --\n{go_mod}\n-- proxy/example.com/{module}/kit.go --\npackage kit\n\nfunc Run() {{}}\n"
        )
    };
    for (newest, is_found) in [
        ("module example.com/tools/kit", true),
        ("// Deprecated: use example.com/tools/kit.\nmodule example.com/kit", true),
        ("module example.com/kit", false),
    ] {
        let more = release("kit@v1.0.0", "module example.com/kit")
            + &release("kit@v1.1.0", newest)
            + &release("tools/kit@v1.2.0", "module example.com/tools/kit");
        let files = [
            ("a.go", "package app\n\nimport \"example.com/kit\"\n\nvar _ = kit.Run\n"),
            ("go.mod", &GO_MOD.replace("box", "kit")),
        ];
        let world = project(&files, &more);
        if is_found {
            moves_and_compiles(&world, "migrate example.com/kit");
            assert!(world.read("go.mod").contains("example.com/tools/kit v1.2.0"));
        } else {
            writes_nothing(&world, "migrate example.com/kit", 2, "no successor of example.com/kit");
        }
    }
}

#[test]
fn a_dependency_whose_api_takes_old_types_gets_a_warning() {
    for (declaration, warnings) in
        [("func Use(*box.Client) {}", 1), ("func Use() { box.New() }", 0), ("func use(*box.Client) {}", 0)]
    {
        let more = format!(
            "-- proxy/example.com/lib@v1.0.0/go.mod --\n{}-- proxy/example.com/lib@v1.0.0/lib.go --\npackage lib\n\nimport \"example.com/box\"\n\n{declaration}\n",
            GO_MOD.replace("/app", "/lib")
        );
        let world =
            project(&[("a.go", USES_BOX), ("b.go", "package app\n\nimport _ \"example.com/lib\"\n")], &more);
        let report = world.report(MOVE);
        let found: Vec<_> = findings(&report, "duplicate-major")
            .into_iter()
            .filter(|found| found["severity"] == "warning")
            .collect();
        assert_eq!(found.len(), warnings, "{declaration}");
        assert!(found.iter().all(|found| found["notes"][0] == "example.com/lib: lib.Use"));
        world.modclash(MOVE).exits(0).says("example.com/box stays in the build, for example.com/lib v1.0.0");
        if warnings > 0 {
            world.write(
                "b.go",
                USES_BOX.replace(
                    "var _ = box.New()",
                    "import \"example.com/lib\"\n\nfunc F() { lib.Use(box.New()) }",
                ),
            );
            world.modclash(MOVE).exits(1).says("one Client is still that of example.com/box");
        }
    }
}

#[test]
fn a_failing_proxy_is_not_taken_for_a_missing_successor() {
    for (broken, arguments) in
        [("/example.com/box/v2/@v/v2.0.0.zip", MOVE), ("/example.com/box/v3/", "migrate example.com/box")]
    {
        let mut world = project(&[("a.go", USES_BOX)], "");
        world.serve_proxy("", move |path| path.starts_with(broken).then_some(500));
        world
            .modclash(&format!("{arguments} --write --partial"))
            .exits(2)
            .says("500")
            .never_says("no successor");
    }
}

#[test]
fn bad_arguments_are_refused() {
    let world = project(&[("a.go", USES_BOX)], "");
    for (arguments, words) in [
        ("example.com/bax", "the project imports example.com/box"),
        ("example.com/box example.com/box@latest", "is no other module"),
        ("example.com/box example.com/box/v2@v2.9.0", "v2.9.0"),
        ("example.com/box example.com/absent@latest", "example.com/absent"),
    ] {
        writes_nothing(&world, &format!("migrate {arguments}"), 2, words);
    }
}

#[test]
fn the_hints_of_other_rules_are_commands_that_work() {
    let majors = project(
        &[("a.go", USES_BOX), ("b.go", "package app\n\nimport _ \"example.com/box/v2/client\"\n")],
        "",
    );
    let renamed = project(
        &[("a.go", USES_BOX)],
        &["box", "crate"].map(|name| {
            let release = format!("-- proxy/example.com/{name}@v1.1.0");
            format!("{release}/go.mod --\nmodule example.com/crate\n{release}/box.go --\npackage box\n\nfunc New() int {{ return 0 }}\n")
        }).concat(),
    );
    for (world, arguments, rule) in
        [(majors, "check", "duplicate-major"), (renamed, "audit example.com/box@v1.1.0", "renamed-module")]
    {
        let report = world.report(arguments);
        let hint = list(&findings(&report, rule)[0]["notes"])
            .iter()
            .find_map(|note| text(note).strip_prefix("`modclash "));
        moves_and_compiles(&world, hint.unwrap().split('`').next().unwrap());
        assert!(!world.read("go.mod").contains("example.com/box v1"));
    }
}

#[test]
fn a_tool_moves_with_its_module() {
    let program =
        |version: &str| format!("package main\n\nfunc main() {{ println(\"packed by {version}\") }}\n");
    let more = format!(
        "-- proxy/example.com/box@v1.0.0/cmd/pack/main.go --\n{}-- proxy/example.com/box/v2@v2.0.0/cmd/pack/main.go --\n{}",
        program("v1"),
        program("v2")
    );
    for files in [&[("app.go", USES_BOX)], &[("app.go", "package app\n")]] {
        let world = project(files, &more);
        world.sh("go get go@1.24.0 && go get -tool example.com/box/cmd/pack@v1.0.0 && go mod tidy").exits(0);
        let report = world.report(MOVE);
        assert!(list(&report["mentions"]).is_empty(), "{report}");
        moves_and_compiles(&world, MOVE);
        world.sh("go tool example.com/box/v2/cmd/pack").exits(0).says("packed by v2");
        world.sh("grep -e box/cmd -e 'box v1' go.mod").exits(1);
    }

    let pinned = "//go:build tools\n\npackage app\n\nimport _ \"example.com/box/cmd/pack\"\n";
    let world = project(&[("app.go", USES_BOX), ("tools.go", pinned)], &more);
    moves_and_compiles(&world, MOVE);
    world.sh("cat tools.go").says("_ \"example.com/box/v2/cmd/pack\"");
}

#[test]
fn a_dependency_whose_types_cross_moves_too() {
    let wrap = |version: &str, requires: &str, package: &str| {
        format!(
            "-- proxy/example.com/wrap@{version}/go.mod --\nmodule example.com/wrap\n\ngo 1.21\n\nrequire example.com/{requires}\n\
             -- proxy/example.com/wrap@{version}/wrap.go --\npackage wrap\n\nimport box \"example.com/{package}\"\n\nfunc Use(*box.Client) {{}}\n"
        )
    };
    let later = ["v1.2.0", "v1.3.0"].map(|version| wrap(version, "box/v2 v2.0.0", "box/v2/client")).concat();
    let more = wrap("v1.0.0", "box v1.0.0", "box") + &wrap("v1.1.0", "box v1.0.0", "box") + &later;
    let code = "package app\n\nimport (\n\t\"example.com/box\"\n\t\"example.com/wrap\"\n)\n\nfunc F() { wrap.Use(box.New()) }\n";
    for (named, version) in [("", "v1.2.0"), ("example.com/wrap@v1.3.0", "v1.3.0")] {
        let world = project(&[("app.go", code)], &more);
        world.sh("go get example.com/wrap@v1.0.0").exits(0);
        moves_and_compiles(&world, &format!("{MOVE} {named}"));
        world.sh("go list -m example.com/wrap").says(version);
    }
}

#[test]
fn a_retracted_major_is_no_successor() {
    let more = "-- proxy/example.com/box/v3@v3.0.0/go.mod --\nmodule example.com/box/v3\n\nretract v3.0.0\n\
                -- proxy/example.com/box/v3@v3.0.0/box.go --\npackage box\n\nfunc New() int { return 0 }\n";
    let world = project(&[("app.go", USES_BOX)], more);
    world.sh("go get example.com/box/v3@latest").exits(1);
    world.modclash("migrate example.com/box").exits(0).says("to example.com/box/v2 v2.0.0");
}

#[test]
fn a_package_that_only_looks_alike_is_no_successor() {
    let driver = |folder: &str, more: &str| {
        let name = folder.rsplit('/').next().unwrap();
        format!(
            "-- proxy/example.com/{folder}/a.go --\npackage {name}\n\ntype (Driver int; Config int; Row int; Tx int)\n\n\
             func Open() {{ println(\"{name} driver\") }}\n{more}\n"
        )
    };
    let old = driver("box@v1.0.0/db/mysql", "func Ping() {}") + &driver("box@v1.0.0/db/pg", "func Ping() {}");
    let code = "package app\n\nimport \"example.com/box/db/mysql\"\n\nvar _ = mysql.Ping\n";
    for (new, successor) in [
        // The sibling has moved, or a new driver has come.
        (driver("box/v2@v2.0.0/drivers/pg", "func Ping() {}"), None),
        (driver("box/v2@v2.0.0/db/lite", "func Ping() {}"), None),
        // The package itself is still there, and only the others have the name in use.
        (
            driver("box/v2@v2.0.0/db/mysql", "") + &driver("box/v2@v2.0.0/db/lite", "func Ping() {}"),
            Some("db/mysql"),
        ),
        (
            driver("box/v2@v2.0.0/drivers/mysql", "") + &driver("box/v2@v2.0.0/drivers/pg", "func Ping() {}"),
            Some("drivers/mysql"),
        ),
    ] {
        let report = project(&[("app.go", code)], &format!("{old}{new}")).report(MOVE);
        let to = report["moves"][0]["to"].as_str().map(|path| path.trim_start_matches("example.com/box/v2/"));
        assert_eq!(to, successor, "{new}");
    }
    // Without a sibling, only the code behind the API tells a new name from another driver.
    let (old, other) =
        (driver("box@v1.0.0/db/mysql", "func Ping() {}"), driver("box/v2@v2.0.0/db/lite", "func Ping() {}"));
    for (new, is_found) in [(other.replace("lite driver", "mysql driver"), true), (other, false)] {
        let report = project(&[("app.go", code)], &format!("{old}{new}")).report(MOVE);
        assert_eq!(report["moves"][0]["to"].is_string(), is_found, "{new}");
    }
}

#[test]
fn one_shared_name_leads_to_an_imported_package_only_as_an_alias() {
    let code = "package app\n\nimport \"example.com/box/shim\"\n\nvar _ = shim.Start\n";
    for (declaration, is_found) in [
        ("var Start = groups.Start", true),
        ("var (\n\tStart = groups.Start // moved\n)", true),
        ("func Start() { groups.Start(); println(\"shim is up\") }", false),
    ] {
        let more = format!(
            "-- proxy/example.com/groups@v1.0.0/a.go --\npackage groups\n\nfunc Start() {{}}\n\nfunc Stop() {{}}\n\
             -- proxy/example.com/box@v1.0.0/shim/a.go --\npackage shim\n\nimport \"example.com/groups\"\n\n{declaration}\n"
        );
        let world = project(&[("app.go", code)], &more);
        world.sh("go get example.com/groups@v1.0.0 && go build .").exits(0);
        let report = world.report(&format!("{MOVE} example.com/groups@v1.0.0"));
        assert_eq!(report["moves"][0]["to"] == "example.com/groups", is_found, "{declaration}: {report:#}");
    }
}

#[test]
fn a_package_that_is_merged_into_its_parent_is_found() {
    let names = "\n\nfunc Quietly() {}\n\nfunc Twice() {}\n";
    let more = format!(
        "-- proxy/example.com/box@v1.0.0/client/opt/a.go --\npackage opt{names}-- proxy/example.com/box/v2@v2.0.0/client/opt.go --\npackage client{names}"
    );
    let code = "package app\n\nimport \"example.com/box/client/opt\"\n\nvar _ = opt.Twice\n";
    moves_and_compiles(&project(&[("app.go", code)], &more), MOVE);
}

#[test]
fn a_local_copy_of_the_old_module_is_not_moved() {
    let own = "package images\n\nimport \"example.com/box\"\n\nvar _ = box.New\n";
    let copy = [
        ("app.go", USES_BOX),
        ("box/go.mod", "module example.com/box\n\ngo 1.21\n"),
        (
            "box/box.go",
            "package box\n\ntype Client struct{ Name string }\n\nfunc New() *Client { return nil }\n",
        ),
        ("box/images/images.go", own),
    ];
    let world = project(&copy, "");
    world.sh("go mod edit -replace example.com/box=./box && go mod tidy").exits(0);
    moves_and_compiles(&world, &format!("{MOVE} --recursive"));
    assert_eq!(world.read("box/images/images.go"), own);
}
