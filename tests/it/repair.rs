//! `--repair` in each command, in projects of many parts, and what is said without the flag.

use serde_json::Value;

use crate::support::{World, entry, findings, folder_of_module, held, list, module, statuses, text};

const OLD_TEXT: &str = "package text\n\nfunc Upper(s string) string { return s + \"!\" }\n\n\
                        // Deprecated: Use Upper.\nfunc Capitals(s string) string { return Upper(s) }";
const NEW_TEXT: &str = "package text\n\nfunc Upper(s string) string { return s + \"!\" }";
const USE: &str =
    "package app\n\nimport \"example.com/text\"\n\nfunc Name() string { return text.Capitals(\"a\") }";

/// Releases v1.0.0, v1.1.0 and so on of a library with one file.
fn library(name: &str, sources: &[&str]) -> Vec<String> {
    let release =
        |(minor, source): (usize, &&str)| module(&format!("{name}@v1.{minor}.0"), &[], &[("lib.go", source)]);
    sources.iter().enumerate().map(release).collect()
}

fn text_user(files: &[(&str, &str)]) -> World {
    World::app(&["text@v1.0.0"], files, &library("text", &[OLD_TEXT, NEW_TEXT]))
}

/// A project of one file that uses `example.com/lib`. Each text follows the package clause.
fn client(code: &str, releases: &[&str]) -> World {
    let sources = Vec::from_iter(releases.iter().map(|source| format!("package lib\n\n{source}")));
    let releases = library("lib", &Vec::from_iter(sources.iter().map(String::as_str)));
    World::app(&["lib@v1.0.0"], &[("app.go", &format!("package app\n\n{code}"))], &releases)
}

#[track_caller]
fn repaired(world: &World) -> String {
    world.sh("modclash upgrade --repair --write").exits(0).never_says("Held back");
    assert_eq!(world.still_broken(&world.project), None);
    world.read("app.go")
}

/// The one edit that is left, where the library is held and the project stays as it is.
#[track_caller]
fn left(world: &World) -> Value {
    let report = world.report("upgrade --repair");
    assert_eq!(held(&report), ["lib own-code"], "{}", report["plan"]["diff"]);
    assert!(list(&report["repairs"]).is_empty());
    let [edit] = list(&report["hand_edits"]) else { panic!("{}", report["hand_edits"]) };
    edit.clone()
}

#[test]
fn the_report_groups_by_cause_and_puts_the_likely_first() {
    let lib = [
        "package lib\n\nfunc Get() {}",
        "package lib\n\nimport \"context\"\n\nfunc Get(ctx context.Context) {}",
    ];
    let second = "package app\n\nimport (\n\t\"example.com/lib\"\n\t\"example.com/text\"\n)\n\n\
                  func Other() string {\n\tlib.Get()\n\treturn text.Capitals(\"b\")\n}";
    let releases = [library("text", &[OLD_TEXT, NEW_TEXT]), library("lib", &lib)].concat();
    let world =
        World::app(&["lib@v1.0.0", "text@v1.0.0"], &[("app.go", USE), ("other.go", second)], &releases);
    let shown = world.modclash("upgrade --repair --platform linux/amd64").exits(0).stdout;
    insta::assert_snapshot!("report", shown);
    world
        .modclash("upgrade --repair --format markdown")
        .says("<summary>Certain repairs")
        .says("```diff\n--- a/app.go");
    let first = &world.report("upgrade --repair")["repairs"][0];
    let fields = ["file", "path", "confidence", "before", "after"].map(|field| text(&first[field]));
    assert_eq!(fields, ["other.go", "example.com/lib", "likely", "lib.Get()", "lib.Get(context.TODO())"]);
    assert_eq!(first["line"], 9);
    assert!(world.report("upgrade").get("repairs").is_none());
}

#[test]
fn a_hold_says_how_far_repairs_would_get() {
    let world = text_user(&[("app.go", USE), ("more.go", &USE.replace("Name", "More"))]);
    world.modclash("upgrade").exits(0).says("2 errors in 2 files, which --repair mends");

    let code = "import \"example.com/lib\"\n\nfunc F() { lib.GetUrl(); lib.Open() }";
    let world =
        client(code, &["func GetUrl() {}\nfunc Open() {}", "func GetURL() {}\nfunc Open(hard bool) {}"]);
    world.modclash("upgrade").says("2 errors in 1 file, and --repair would leave 1 edit to you");
    world.modclash("upgrade --repair").says("--repair leaves 1 error in 1 file to you");
    assert_eq!(left(&world)["reason"], "it needs a value for the new parameter hard bool");
}

#[test]
fn audit_diff_and_check_offer_the_edit_and_name_the_successor() {
    let world = text_user(&[("app.go", USE)]);
    world.sh("git init -q . && git add . && git commit -qm start").exits(0);
    let offers = |command: &str| {
        let report = world.report(command);
        let finding = findings(&report, "api-break")[0];
        let edit = list(&finding["fixes"]).iter().find(|fix| fix["kind"] == "edit").expect(command);
        assert!(text(&edit["diff"]).contains("+func Name() string { return text.Upper(\"a\") }"));
        assert!(list(&edit["commands"]).is_empty());
        assert_eq!(finding["declarations"][0]["successor"], "text.Upper");
        world.modclash(command).exits(1).says("was removed in v1.1.0; its successor is `text.Upper`");
    };
    offers("audit example.com/text@v1.1.0");
    world.sh("go get example.com/text@v1.1.0 && go mod tidy").exits(0);
    offers("diff --base HEAD");
    offers("check");
}

#[test]
fn fix_repairs_after_the_users_own_go_get_and_does_not_go_back() {
    for base in ["", "--base HEAD"] {
        let world = text_user(&[("app.go", USE)]);
        world.sh("git init -q . && git add . && git commit -qm start").exits(0);
        world.sh("go get example.com/text@v1.1.0 && go mod tidy").exits(0);
        world.sh(&format!("modclash fix {base} --repair --write")).exits(0).says("Wrote app.go");
        assert!(world.read("go.mod").contains("text v1.1.0") && world.read("app.go").contains("text.Upper"));
    }
}

#[test]
fn a_use_that_is_adapted_already_stays() {
    let code = "import \"example.com/lib\"\n\nfunc F() {\n\tlib.Get(1)\n\tlib.Get(2)\n}";
    let world = client(
        code,
        &["func Get(n int) {}", "import \"context\"\n\nfunc Get(ctx context.Context, n int) {}"],
    );
    world.sh("git init -q . && git add . && git commit -qm start && go get example.com/lib@v1.1.0").exits(0);
    world.write("app.go", world.read("app.go").replace("Get(1)", "Get(nil, 1)"));
    world.sh("modclash fix --base HEAD --repair --write").exits(0);
    assert!(world.read("app.go").contains("lib.Get(nil, 1)\n\tlib.Get(context.TODO(), 2)"));
}

#[test]
fn a_later_release_beats_an_edit() {
    let world =
        World::app(&["text@v1.0.0"], &[("app.go", USE)], &library("text", &[OLD_TEXT, NEW_TEXT, OLD_TEXT]));
    let report = world.report("upgrade --at-least example.com/text@v1.1.0 --repair");
    assert_eq!(report["modules"][0]["version"], "v1.2.0");
    assert!(list(&report["repairs"]).is_empty());
}

#[test]
fn a_release_that_has_the_evidence_is_taken_though_the_newest_lacks_it() {
    let with = |methods: &str| format!("type T struct{{}}\n{methods}");
    let releases = [
        with("func (T) GetUrl() {}"),
        with("func (T) GetURL() {}"),
        with("func (T) Address() {}\nfunc (T) Link() {}"),
    ];
    let world = client(
        "import \"example.com/lib\"\n\nfunc F() { lib.T{}.GetUrl() }",
        &releases.each_ref().map(String::as_str),
    );
    let report = world.report("upgrade --repair");
    assert_eq!(report["modules"][0]["version"], "v1.1.0");
    assert_eq!(held(&report), ["lib own-code"]);
}

#[test]
fn releases_between_are_read_only_for_what_broke() {
    let (old, mut releases) =
        ("package lib\n\nfunc Get() {}", library("text", &[OLD_TEXT, OLD_TEXT, NEW_TEXT]));
    releases.extend(library("lib", &[old, old, old]));
    let other = "package app\n\nimport \"example.com/lib\"\n\nfunc Other() { lib.Get() }";
    let world =
        World::app(&["lib@v1.0.0", "text@v1.0.0"], &[("app.go", USE), ("other.go", other)], &releases);
    world.sh("modclash upgrade --repair --write").exits(0).never_says("Held back");
    assert!(!world.root.join("modcache/example.com/lib@v1.1.0").exists());
}

#[test]
fn security_repairs_what_blocks_a_fixed_release() {
    let world = text_user(&[("app.go", USE)]);
    world.write("../db/ID/GO-1.json", entry("GO-1", "text", &["0", "1.1.0"]).to_string());
    assert_eq!(statuses(&world.report("upgrade --security --db ../db")), ["GO-1 blocked"]);
    assert_eq!(statuses(&world.report("upgrade --security --db ../db --repair")), ["GO-1 fixed"]);
}

#[test]
fn a_repair_that_fails_the_tests_is_not_made() {
    let test = "package app\n\nimport \"testing\"\n\nfunc TestName(t *testing.T) {\n\tif Name() != \"a!\" {\n\t\tt.Fail()\n\t}\n}";
    let lib = ["package lib\n\nfunc GetUrl() {}", "package lib\n\nfunc GetURL() {}"];
    let other = "package app\n\nimport \"example.com/lib\"\n\nfunc Other() { lib.GetUrl() }";
    let releases = [library("text", &[OLD_TEXT, &NEW_TEXT.replace('!', "?")]), library("lib", &lib)].concat();
    let files = [("app.go", USE), ("app_test.go", test), ("other.go", other)];
    let world = World::app(&["lib@v1.0.0", "text@v1.0.0"], &files, &releases);
    let report = world.sh("modclash upgrade --repair --test --write --format json").exits(0).json();
    assert_eq!(held(&report), ["text test"]);
    assert!(
        text(&report["held"][0]["message"])
            .contains("`modclash fix --write --repair example.com/text@v1.1.0`")
    );
    assert!(world.read("app.go").contains("Capitals") && world.read("other.go").contains("GetURL"));
    world.sh("go test ./...").exits(0);
}

#[test]
fn every_module_of_a_repository_is_repaired() {
    let second = folder_of_module("project/b", "b", &["text@v1.0.0"], &[("b.go", USE)]);
    for (prepare, flag) in [("go work init . b", ""), ("true", "--recursive")] {
        let releases = [library("text", &[OLD_TEXT, NEW_TEXT]), vec![second.clone()]].concat();
        let world = World::app(&["text@v1.0.0"], &[("app.go", USE)], &releases);
        world
            .sh(&format!("go -C b mod tidy && {prepare} && modclash upgrade {flag} --repair --write"))
            .exits(0);
        assert!(world.read("app.go").contains("Upper") && world.read("b/b.go").contains("Upper"));
        world.sh("go vet ./... && go -C b vet ./...").exits(0);
    }
}

#[test]
fn vendor_gets_the_package_that_a_repair_imports() {
    let moved = module(
        "lib@v1.1.0",
        &[],
        &[("lib.go", "package lib"), ("url/url.go", "package url\n\nfunc Parse() {}")],
    );
    let releases = [library("lib", &["package lib\n\nfunc Parse() {}"]), vec![moved]].concat();
    let code = "package app\n\nimport \"example.com/lib\"\n\nfunc F() { lib.Parse() }";
    let world = World::app(&["lib@v1.0.0"], &[("app.go", code)], &releases);
    world.sh("go mod vendor && modclash upgrade --repair --write && go vet -mod=vendor ./...").exits(0);
    assert!(world.read("app.go").contains("import \"example.com/lib/url\"\n"));
}

#[test]
fn a_generated_file_is_named_and_not_repaired() {
    let world = text_user(&[("app.go", &format!("// Code generated by hand. DO NOT EDIT.\n\n{USE}"))]);
    let report = world.report("upgrade --repair");
    assert_eq!(held(&report), ["text own-code"]);
    assert_eq!(report["hand_edits"][0]["reason"], "the file is generated, so run its generator again");
}

#[test]
fn a_byte_order_mark_and_unformatted_code_stay() {
    let source = "\u{feff}package app\r\nimport \"example.com/text\"\r\nvar  odd   = 1\r\nvar name=text.Capitals( \"a\" )\r\n";
    let world = text_user(&[("app.go", USE)]);
    world.write("app.go", source);
    assert_eq!(repaired(&world), source.replace("Capitals", "Upper"));
}

#[test]
fn a_hand_edit_has_both_declarations_the_note_and_the_successor() {
    let old = "// Deprecated: Use Dial, which needs a mode.\nfunc Open(name string) {}";
    let edit = left(&client(
        "import \"example.com/lib\"\n\nfunc F() { lib.Open(\"a\") }",
        &[old, "func Dial(name string, mode int) {}"],
    ));
    assert_eq!((text(&edit["file"]), &edit["line"]), ("app.go", &5.into()));
    assert_eq!(edit["before"], "func Open(name string)");
    assert_eq!(edit["note"], "Use Dial, which needs a mode.");
    assert_eq!(edit["successors"][0], "lib.Dial");
}

#[test]
fn a_use_that_would_compile_and_mean_something_else_holds_the_module() {
    let code = "import (\n\t\"fmt\"\n\n\t\"example.com/lib\"\n)\n\nfunc F(b lib.Box) string {\n\tlib.GetUrl()\n\treturn fmt.Sprint(b.Size)\n}";
    let new = "type Box struct{ n int }\nfunc (b Box) Size() int { return b.n * 2 }\nfunc GetURL() {}";
    let edit = left(&client(code, &["type Box struct{ Size int }\nfunc GetUrl() {}", new]));
    assert_eq!(edit["reason"], "the method of that name does more than return the field");
}

#[test]
fn a_context_is_that_in_scope_or_of_a_request_and_never_outlived() {
    let code = "import (\n\t\"context\"\n\t\"net/http\"\n\n\t\"example.com/lib\"\n)\n\n\
                func A(ctx context.Context) {\n\tlib.Get(1)\n\tdefer lib.Get(2)\n\tgo func() { lib.Get(3) }()\n}\n\n\
                func B(w http.ResponseWriter, r *http.Request) { lib.Get(4) }\n\n\
                func C(ctx context.Context) func() {\n\treturn func() { lib.Get(5) }\n}";
    let new = repaired(&client(
        code,
        &["func Get(n int) {}", "import \"context\"\n\nfunc Get(ctx context.Context, n int) {}"],
    ));
    for call in ["ctx, 1", "context.TODO(), 2", "context.TODO(), 3", "r.Context(), 4", "context.TODO(), 5"] {
        assert!(new.contains(&format!("lib.Get({call})")), "{call} in\n{new}");
    }
}

#[test]
fn a_new_error_is_never_dropped() {
    let releases = ["func Open() int { return 1 }", "func Open() (int, error) { return 1, nil }"];
    let edit = left(&client("import \"example.com/lib\"\n\nfunc F() int { return lib.Open() }", &releases));
    assert_eq!(edit["reason"], "it returns an error now, which the caller cannot hand on");
    let locked = "import (\n\t\"sync\"\n\n\t\"example.com/lib\"\n)\n\n\
                  func F(m *sync.Mutex) (int, error) {\n\tm.Lock()\n\tn := lib.Open()\n\tm.Unlock()\n\treturn n, nil\n}";
    assert!(text(&left(&client(locked, &releases))["reason"]).contains("skip an unlock"));
}

#[test]
fn a_type_that_survives_is_replaced_in_a_literal_where_the_signature_has_another() {
    let old = "type Step interface{ Run() }\nfunc Plan(steps []Step) {}";
    let new = "type Step interface{ Run() }\ntype StepV2 interface {\nStep\nStop()\n}\nfunc Plan(steps []StepV2) {}";
    let world = client("import \"example.com/lib\"\n\nfunc F() { lib.Plan([]lib.Step{nil}) }", &[old, new]);
    assert!(repaired(&world).contains("lib.Plan([]lib.StepV2{nil})"));
}

#[test]
fn a_function_is_followed_to_a_longer_name_with_a_new_result() {
    let body = "if path == \"\" {\nreturn RESULTerrors.New(\"no path\")\n}\nreturn RESULTos.Remove(path)\n}";
    let head = "import (\n\"errors\"\n\"os\"\n)\n\n";
    let old = format!("{head}func Save(path string) error {{\n{}", body.replace("RESULT", ""));
    let new = format!(
        "{head}func SaveWithVersion(path string) (string, error) {{\n{}",
        body.replace("RESULT", "\"\", ")
    );
    let code = "import \"example.com/lib\"\n\nfunc F() (err error) {\n\tif err = lib.Save(\"a\"); err != nil {\n\t\treturn err\n\t}\n\treturn nil\n}";
    assert!(
        repaired(&client(code, &[&old, &new])).contains("if _, err = lib.SaveWithVersion(\"a\"); err != nil")
    );
}

#[test]
fn a_pointer_is_made_by_the_librarys_own_function_and_a_zero_is_left() {
    let releases = [
        "type Box struct {\nShow bool\nLimit int\n}",
        "type Flag *bool\nfunc Bool(v bool) Flag { return &v }\ntype Box struct {\nShow Flag\nLimit *int\n}",
    ];
    let code = "import \"example.com/lib\"\n\nfunc F(show bool) lib.Box {\n\treturn lib.Box{Show: show, Limit: 5}\n}";
    let new = repaired(&client(code, &releases));
    assert!(new.contains("limit := 5\n\treturn lib.Box{Show: lib.Bool(show), Limit: &limit}"), "{new}");
    assert!(text(&left(&client(&code.replace('5', "0"), &releases))["reason"]).contains("not set"));
}

#[test]
fn each_use_of_a_package_that_went_to_several_gets_its_own_successor() {
    let old = module(
        "box@v1.0.0",
        &[],
        &[(
            "types/types.go",
            "package types\n\ntype Image struct{ ID, Tag string }\n\ntype Volume struct{ Name, Path string }",
        )],
    );
    let new = module(
        "box/v2@v2.0.0",
        &[],
        &[
            (
                "image/image.go",
                "package image\n\ntype Image struct{ ID, Tag string }\n\nfunc A() {}\nfunc B() {}",
            ),
            (
                "volume/volume.go",
                "package volume\n\ntype Volume struct{ Name, Path string }\n\nfunc C() {}\nfunc D() {}",
            ),
        ],
    );
    let code = "package app\n\nimport \"example.com/box/types\"\n\n//go:generate go run example.com/box/types\n\
                func F(image types.Image, v types.Volume) types.Image { return types.Image{ID: image.ID + v.Name} }";
    let world = World::app(&["box@v1.0.0"], &[("app.go", code)], &[old, new]);
    let report = world.report("migrate example.com/box example.com/box/v2@v2.0.0");
    let successors =
        Vec::from_iter(list(&report["hand_edits"]).iter().map(|edit| text(&edit["successors"][0])));
    assert!(successors.contains(&"example.com/box/v2/volume.Volume"), "{}", report["hand_edits"]);

    world.sh("modclash migrate example.com/box example.com/box/v2@v2.0.0 --repair --write").exits(0);
    assert_eq!(world.still_broken(&world.project), None);
    assert!(!world.read("go.mod").contains("box v1"));
}

#[test]
fn migrate_names_the_companion_and_the_flags_and_rewrites_go_generate() {
    let world = World::case_with(
        "repair/companion-major",
        "-- project/gen.go --\npackage main\n\n//go:generate mockgen example.com/box/version Thing\n//go:generate go run example.com/box/version@v1.0.0\n",
    );
    let command = "migrate example.com/box example.com/box/v2@v2.0.0";
    world
        .modclash(command)
        .exits(1)
        .says("`modclash migrate example.com/cli example.com/cli/v2@v2.0.0`")
        .says("--repair rewrites the old path in 2 lines");
    world.sh(&format!("modclash {command} --repair --write")).exits(0);
    assert!(world.read("gen.go").contains(
        "mockgen example.com/box/v2/version Thing\n//go:generate go run example.com/box/version@v1.0.0"
    ));
}

#[test]
fn the_flags_are_refused_where_they_do_nothing() {
    let world = text_user(&[("app.go", USE)]);
    world.modclash("audit example.com/text@v1.1.0 --repair").exits(2).says("upgrade, fix and migrate");
    world.modclash("fix --write --partial").exits(2).says("needs --repair");
    world.modclash("upgrade --repair --no-types").exits(2);
    world.modclash("upgrade --repair=all").exits(2);
}

#[test]
fn a_file_in_no_build_is_named() {
    let generator = USE.replace("package app", "//go:build ignore\n\npackage main");
    let world = text_user(&[("app.go", USE), ("gen.go", &generator)]);
    world.modclash("upgrade --repair").says("No build has gen.go, which may need the same repairs");
}

#[test]
fn a_forwarder_that_differs_between_systems_is_not_followed() {
    let both = "package lib\n\nfunc A() {}\nfunc B() {}";
    let forwarders = [
        ("old_linux.go", "package lib\n\nfunc Old() { A() }"),
        ("old_windows.go", "package lib\n\nfunc Old() { B() }"),
    ];
    let releases = [
        module("lib@v1.0.0", &[], &[("lib.go", both), forwarders[0], forwarders[1]]),
        module("lib@v1.1.0", &[], &[("lib.go", both)]),
    ];
    let code = "package app\n\nimport \"example.com/lib\"\n\nfunc F() { lib.Old() }";
    left(&World::app(&["lib@v1.0.0"], &[("app.go", code)], &releases));
}
