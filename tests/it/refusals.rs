//! What go refuses is never written, and an old error excuses no new one.

use crate::support::{World, findings, folder_of_module, held, module, snapshot};

const IMPORTS_LIB: (&str, &str) = ("app.go", "package app\nimport _ \"example.com/lib\"");
const LIB: (&str, &str) = ("lib.go", "package lib");

/// The model holds the release exactly if go refuses it, and without the model the proof stops the write.
#[test]
fn a_release_that_go_does_not_load_is_held() {
    for (name, contents, cgo, is_refused) in [
        ("a.c", "int a;", "1", true),
        ("a.c", "int a;", "0", false),
        ("a.c", "//go:build ignore\n\nint a;", "1", false),
        ("a_plan9.c", "int a;", "1", false),
        ("a.cpp", "int a;", "1", true),
        ("a.f90", "end", "0", true),
        ("-a.go", "package lib", "0", true),
        ("a_test.go", "package lib\nimport \"C\"", "1", true),
        ("a.h", "int a;", "1", false),
        ("a.go", "//go:build (linux\n\npackage lib", "0", true),
        ("a.go", "//go:build linux\n//go:build amd64\n\npackage lib", "0", true),
        ("a_plan9.go", "//go:build (linux\n\npackage lib", "0", false),
        ("a_test.go", "//go:build &&\n\npackage lib", "0", true),
        ("a_test.go", "package other", "0", true),
        ("a_test.go", "//go:build plan9\n\npackage other", "0", false),
        ("a.go", "package other", "0", true),
        ("a.go", "package lib\nimport _ \"embed\"\n//go:embed\tabsent.txt\nvar text string", "0", true),
    ] {
        let releases =
            [module("lib@v1.0.0", &[], &[LIB]), module("lib@v1.1.0", &[], &[LIB, (name, contents)])];
        let mut world = World::app(&["lib@v1.0.0"], &[IMPORTS_LIB], &releases);
        world.set("CGO_ENABLED", cgo);
        let go = world.sh_in(&world.copy(), "go get example.com/lib@v1.1.0 && go build ./...");
        let row = format!("{name}: {contents}: {}", go.stderr);
        assert_eq!(go.code != 0, is_refused, "{row}");
        assert_eq!(held(&world.report("upgrade")) == ["lib compile"], is_refused, "{row}");
        let before = snapshot(&world.project);
        let done = world.sh("modclash upgrade --no-types --write").never_says("bug");
        assert_eq!(
            (done.code, before == snapshot(&world.project)),
            (if is_refused { 2 } else { 0 }, is_refused),
            "{row}"
        );
    }
}

#[test]
fn the_proof_alone_stops_a_cycle_and_a_tool_that_is_no_program() {
    for (case, words) in
        [("import-cycle-in-a-test", "import cycle"), ("tool-is-no-program", "not a main package")]
    {
        let world = World::case(&format!("writing/{case}"));
        world.modclash("upgrade --no-types --write").exits(2).says(words);
        world.modclash("audit example.com/lib@v1.1.0 --no-types --verify").exits(1).says(words);
    }
}

#[test]
fn a_tool_that_no_longer_runs_is_held() {
    for (name, contents) in [
        ("gen/gen.go", "package main"),
        ("gen/gen_test.go", "package main"),
        ("gen/gen.go", "//go:build plan9\n\npackage main\nfunc main() {}"),
    ] {
        let release = format!(
            "-- proxy/example.com/lib@v1.0.1/go.mod --\nmodule example.com/lib\n-- proxy/example.com/lib@v1.0.1/{name} --\n{contents}\n"
        );
        let world = World::case_with("writing/tool-is-no-program", &release);
        world.sh("modclash upgrade --write && go tool gen").exits(0).says("No module moves");
        world.sh("go get example.com/lib@v1.0.1 && ! go tool gen").exits(0);
    }
}

#[test]
fn a_package_that_does_not_parse_is_one_error() {
    for broken in [("lib.go", "package lib\nfunc f() {\ntype T int"), ("a.go", "package other")] {
        let sound = ("lib.go", "package lib\ntype T int");
        let more = [
            module("lib@v1.0.0", &[], &[sound]),
            module("lib@v1.1.0", &[], &[sound, broken][usize::from(broken.0 == sound.0)..]),
            module(
                "user@v1.0.0",
                &["lib@v1.0.0"],
                &[("user.go", "package user\nimport \"example.com/lib\"\nvar _ lib.T")],
            ),
        ];
        let world = World::app(&[], &[("app.go", "package app\nimport _ \"example.com/user\"")], &more);
        let report = world.report("audit example.com/lib@v1.1.0 --no-fixes");
        let [only] = findings(&report, "api-break")[..] else { panic!("{report:#}") };
        assert_eq!(only["packages"][0], "example.com/lib");
    }
}

#[test]
fn the_module_that_closes_a_cycle_is_the_one_held() {
    let importing = |name: &str, import: &str| format!("package {name}\nimport _ \"example.com/{import}\"");
    let more = [
        module("app@v1.0.0", &[], &[("app.go", "package app")]),
        module("kit@v1.0.0", &["lib@v1.0.0"], &[("kit.go", &importing("kit", "lib"))]),
        module("kit@v1.1.0", &["lib@v1.0.0"], &[("kit.go", &importing("kit", "lib"))]),
        module("lib@v1.0.0", &[], &[LIB]),
        module("lib@v1.1.0", &["app@v1.0.0"], &[("lib.go", &importing("lib", "app"))]),
    ];
    let files = [("app.go", "package app"), ("app_test.go", &importing("app", "kit"))];
    let world = World::app(&["kit@v1.0.0"], &files, &more);
    world.sh("modclash upgrade --indirect --write").exits(0);
    world.sh("go vet ./... && go list -m all").exits(0).says("kit v1.1.0").says("lib v1.0.0");
}

#[test]
fn an_embedded_file_that_is_not_generated_yet_stops_no_write() {
    let app =
        "package app\nimport (\n_ \"embed\"\n_ \"example.com/lib\"\n)\n//go:embed made.txt\nvar made string";
    let releases = [module("lib@v1.0.0", &[], &[LIB]), module("lib@v1.1.0", &[], &[LIB])];
    let world = World::app(&["lib@v1.0.0"], &[("app.go", app)], &releases);
    world.sh("modclash upgrade --write").exits(0);
    world.sh("touch made.txt && go build . && go list -m all").exits(0).says("lib v1.1.0");
}

#[test]
fn an_old_error_excuses_no_other_in_the_same_package_or_build() {
    let calls = "import \"example.com/lib\"\nfunc _() { lib.F() }";
    let wrong = "package user\nvar _ int = \"\"";
    let same_text = "package user\nimport \"example.com/lib\"\nfunc _() { lib.G() }";
    for (old_file, old_error) in [("b.go", wrong), ("b_windows.go", wrong), ("b_windows.go", same_text)] {
        let uses = if old_error == same_text { calls.replace("lib.F", "lib.G") } else { calls.to_owned() };
        let more = [
            module(
                "lib@v1.0.0",
                &[],
                &[
                    ("a.go", "package lib\nfunc F() {}"),
                    ("g_linux.go", "package lib\nfunc G() {}"),
                    ("g_windows.go", "package lib\nfunc G(int) {}"),
                ],
            ),
            module("lib@v1.1.0", &[], &[("a.go", "package lib\nfunc F(int) {}\nfunc G(int) {}")]),
            module(
                "user@v1.0.0",
                &["lib@v1.0.0"],
                &[("a_linux.go", &format!("package user\n{uses}")), (old_file, old_error)],
            ),
        ];
        let app = "package app\nimport (\n_ \"example.com/lib\"\n_ \"example.com/user\"\n)";
        let world = World::app(&["lib@v1.0.0"], &[("app.go", app)], &more);
        for platforms in ["windows/amd64 --platform linux/amd64", "linux/amd64 --platform windows/amd64"] {
            assert_eq!(held(&world.report(&format!("upgrade --platform {platforms}"))), ["lib compile"]);
            world
                .modclash(&format!("audit example.com/lib@v1.1.0 --no-fixes --platform {platforms}"))
                .exits(1);
        }
    }
}

#[test]
fn a_package_that_only_a_test_of_a_dependency_missed_is_new_in_the_build() {
    let imports = "package lib\nimport _ \"example.com/gone\"";
    let text = [
        module("lib@v1.0.0", &[], &[LIB, ("lib_test.go", imports)]),
        module("lib@v1.1.0", &[], &[("lib.go", imports)]),
        folder_of_module("project", "app", &["lib@v1.0.0"], &[IMPORTS_LIB]),
    ];
    let world = World::new(&crate::support::archive::parse(&text.concat()).1);
    world.sh("go build ./...").exits(0);
    let report = world.modclash("audit example.com/lib@v1.1.0 --no-fixes --format json").exits(1).json();
    assert_eq!(findings(&report, "missing-package")[0]["status"], "introduced");
}

#[test]
fn a_tidy_that_failed_before_is_named_with_its_cause() {
    let world = World::case("writing/tidy-failed-before");
    world.modclash("upgrade").exits(0).says("go mod tidy failed before it too: example.com/queue");
    world
        .modclash("upgrade --write")
        .exits(2)
        .says("tidy failed before this change too")
        .says("example.com/rig/fake");
}

#[test]
fn a_repository_without_a_usable_module_is_an_error() {
    let more = [
        module("lib@v1.0.0", &[], &[LIB]),
        folder_of_module("project/b", "b", &["lib@v1.0.0"], &[IMPORTS_LIB]),
    ];
    let world = World::app(&["lib@v1.0.0"], &[IMPORTS_LIB], &more);
    let commands = ["upgrade --recursive", "graph --held --recursive", "migrate example.com/lib --recursive"];
    world.write("modclash.toml", "skip = [\"example.com/app\", \"b\"]\n");
    commands.iter().for_each(|command| drop(world.modclash(command).exits(2).says("skips every module")));
    let wrong_sum = format!("example.com/lib v1.0.0 h1:{}=\n", "A".repeat(43));
    world.write("modclash.toml", "");
    ["go.sum", "b/go.sum"].iter().for_each(|file| world.write(file, &wrong_sum));
    commands
        .iter()
        .for_each(|command| drop(world.modclash(command).exits(2).says("no module could be read")));
}
