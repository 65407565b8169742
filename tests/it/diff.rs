//! What `diff` takes for its base, and SARIF that is safe to upload.

use serde_json::Value;

use crate::support::{World, list, text};

const COMMIT: &str = "git init -qb main && git add -A && git commit -qm base";
const BREAK: &str = "go get example.com/tool@v1.1.0";

/// A project that `BREAK` breaks, committed after `setup`.
fn committed(setup: &str) -> World {
    let world = World::case("types/name-removed");
    world.sh(&format!("set -e\n{setup}\n{COMMIT}")).exits(0);
    world
}

/// Sets up a file that imports `example.com/NAME`, a module in `folder` that has only the Go file `gen.go`.
fn local_module(name: &str, folder: &str) -> String {
    format!(
        "mkdir -p {folder}; printf 'module example.com/{name}\\ngo 1.21\\n' > {folder}/go.mod
         echo 'package {name}' > {folder}/gen.go; echo 'package app; import _ \"example.com/{name}\"' > {name}.go\n"
    )
}

/// The base has no fault of its own: a harmless change resolves nothing, and `BREAK` is still seen.
#[track_caller]
fn assert_whole_base(world: &World, folder: &str) {
    let diff = format!("diff --base main --no-fixes -C {folder} --format json");
    world.write(&format!("{folder}/more.go"), "package app\nimport _ \"fmt\"\n");
    let report = world.modclash(&diff).exits(0).never_says("counts as introduced").json();
    assert_eq!((&report["summary"]["resolved"], &report["complete"]), (&0.into(), &true.into()), "{report}");
    world.sh(&format!("cd {folder} && GOWORK=off {BREAK}")).exits(0);
    let report = world.modclash(&diff).exits(1).json();
    assert_eq!(
        (&report["summary"]["errors"], &report["summary"]["resolved"]),
        (&1.into(), &0.into()),
        "{report}"
    );
}

#[test]
fn the_base_is_the_default_branch_of_the_remote() {
    let world = committed("");
    world.modclash("diff").exits(2).says("no remote").says("--base main");
    world.sh(&format!("git branch -m trunk && git clone -q . ../clone && cd ../clone && {BREAK}")).exits(0);
    let diff = || world.modclash("diff -C ../clone --no-fixes");
    diff().exits(1).says("The base is origin/trunk");
    world.modclash("diff -C ../clone --no-fixes --base origin/trunk").exits(1).never_says("The base is");

    world
        .sh("cd ../clone && git remote set-head origin --delete && git remote rename origin upstream")
        .exits(0);
    diff().exits(1).says("The base is upstream/trunk");
    world.modclash("diff -C ../clone --offline").exits(2).says("git remote set-head upstream --auto");
    world.sh("git -C ../clone remote set-url upstream ../nowhere").exits(0);
    diff().exits(2).says("default branch of upstream is not known");
}

const GENERATED: &str = "echo gen/ > .gitignore; mkdir gen; echo 'package gen' > gen/gen.go
                         echo 'package app; import _ \"example.com/app/gen\"' > uses.go";

#[test]
fn the_base_gets_a_generated_package() {
    assert_whole_base(&committed(GENERATED), ".");
}

#[test]
fn the_base_of_a_moved_module_gets_a_generated_package() {
    let world = committed(GENERATED);
    world.sh("mkdir moved && mv gen *.go go.* moved").exits(0);
    assert_whole_base(&world, "moved");
}

#[test]
fn the_base_gets_the_package_of_a_submodule() {
    let submodule = format!("{GENERATED}; rm .gitignore; (cd gen && {COMMIT})");
    assert_whole_base(&committed(&submodule), ".");
}

#[test]
fn the_base_gets_what_git_ignores_of_a_replacement() {
    for ignored in ["lib/", "gen.go", "lib/go.mod"] {
        let replace = "go mod edit -require example.com/lib@v0.0.0 -replace example.com/lib=./lib";
        let setup = format!("{}{replace}; echo {ignored} > .gitignore", local_module("lib", "lib"));
        assert_whole_base(&committed(&setup), ".");
    }
}

#[test]
fn the_base_gets_a_workspace_that_git_does_not_have() {
    let members = local_module("inner", "inner") + &local_module("outer", "../outer");
    for init in [
        "go work init . ./inner ../outer",
        "cd ..; go work init $PWD/project; go work use project/inner outer",
    ] {
        let setup = format!("{members}printf 'go.work*\\ninner/\\n' > .gitignore; ({init})");
        let world = committed(&setup);
        assert_whole_base(&world, ".");
    }
}

#[test]
fn a_member_moves_or_is_added_whether_git_has_the_workspace_or_not() {
    for ignored in ["go.work*", "other"] {
        let world = committed(&format!(
            "{GENERATED}; echo '{ignored}' >> .gitignore; mkdir app; mv gen *.go go.* app; (cd app && {BREAK})
             {}rm lib.go; go work init ./app ./lib",
            local_module("lib", "lib")
        ));
        let added = local_module("added", "added");
        world
            .sh(&format!("{added}rm added.go go.work; mv app moved; go work init ./moved ./lib ./added"))
            .exits(0);
        world.sh("go build ./moved").exits(1);
        let summary = &world.report("diff --base main --no-fixes")["summary"];
        assert_eq!([&summary["errors"], &summary["inherited"], &summary["resolved"]], [0, 1, 0], "{ignored}");
    }
}

#[test]
fn an_old_error_stays_old_under_a_new_module_path() {
    let uses = |name: &str| format!("package sub\nimport \"example.com/spec\"\nvar _ = spec.{name}\n");
    for fault in [uses("Domain"), "package sub\nimport _ \"example.com/app/absent\"\n".to_owned()] {
        let world = World::case("types/name-removed");
        world.write("sub/sub.go", &fault);
        world.sh(&format!("{COMMIT} && sed -i 's#example.com/app#&/v2#' go.mod sub/sub.go")).exits(0);
        world.sh("go build ./...").exits(1);
        let summary = &world.report("diff --base main --no-fixes")["summary"];
        assert_eq!([&summary["errors"], &summary["inherited"], &summary["resolved"]], [0, 1, 0], "{fault}");

        world.write("sub/more.go", uses("NeverThere"));
        world.modclash("diff --base main --no-fixes").exits(1).says("NeverThere");
    }
}

#[test]
fn a_new_package_that_git_does_not_ignore_resolves_a_finding() {
    let world = committed("echo 'package app; import _ \"example.com/app/gen\"' > uses.go");
    world.write("gen/gen.go", "package gen\n");
    assert_eq!(world.report("diff --base main")["summary"]["resolved"], 1);
}

#[test]
fn code_generated_for_the_branch_is_not_held_against_the_base() {
    let world = World::case_with(
        "types/change-is-harmless",
        "-- proxy/example.com/rpc@v1.0.0/go.mod --\nmodule example.com/rpc\n\
         -- proxy/example.com/rpc@v1.0.0/rpc.go --\npackage rpc\nconst One = 1\n\
         -- proxy/example.com/rpc@v1.1.0/go.mod --\nmodule example.com/rpc\n\
         -- proxy/example.com/rpc@v1.1.0/rpc.go --\npackage rpc\nconst Two = 2\n\
         -- proxy/example.com/rpc@v1.1.0/stream/stream.go --\npackage stream\n",
    );
    world.sh(GENERATED).exits(0);
    let generate = |code: &str| world.write("gen/gen.go", format!("package gen\nimport {code}\n"));
    generate("\"example.com/rpc\"\nconst _ = rpc.One");
    world.sh(&format!("go get example.com/rpc@v1.0.0 && go mod tidy && {COMMIT}")).exits(0);
    world.sh("go get example.com/rpc@v1.1.0").exits(0);
    world.modclash("diff --base main --no-fixes").exits(1).says("gen/gen.go");
    for code in ["\"example.com/rpc\"\nconst _ = rpc.Two", "_ \"example.com/rpc/stream\""] {
        generate(code);
        world.modclash("diff --base main").exits(0).never_says("resolve");
    }
}

struct Upload {
    tool: String,
    is_successful: bool,
    results: Vec<Value>,
}

impl Upload {
    fn of(world: &World, arguments: &str) -> Self {
        let run = &world.modclash(&format!("{arguments} --format sarif")).json()["runs"][0];
        Self {
            tool: text(&run["tool"]["driver"]["name"]).into(),
            is_successful: run["invocations"][0]["executionSuccessful"] == true,
            results: list(&run["results"]).to_vec(),
        }
    }

    fn gist(&self) -> (&str, bool, Vec<&str>) {
        (&self.tool, self.is_successful, self.results.iter().map(|result| text(&result["ruleId"])).collect())
    }
}

#[test]
fn sarif_closes_no_real_alert_and_opens_no_suppressed_one() {
    let mut world = committed(BREAK);
    for command in ["check", "diff --base main"] {
        assert_eq!(Upload::of(&world, command).gist(), ("modclash", true, vec!["api-break"]));
    }
    world.modclash("diff --base main --format sarif").exits(0);
    assert_eq!(Upload::of(&world, "check --no-types").gist(), ("modclash without types", true, vec![]));
    assert_eq!(Upload::of(&world, "check go.mod").gist(), ("modclash on files", true, vec!["api-break"]));
    assert_eq!(Upload::of(&world, "audit example.com/store@v1.1.0").gist(), ("modclash audit", true, vec![]));

    world.write("modclash.toml", "[[suppress]]\nrule = \"api-break\"\nreason = \"known\"\n");
    assert_eq!(Upload::of(&world, "check").gist(), ("modclash", true, vec![]));

    world.write("modclash.toml", "[rules]\nnot-checked = \"off\"\n");
    let empty = world.root.join("empty").display().to_string();
    world.set("GOMODCACHE", empty);
    assert_eq!(Upload::of(&world, "check --offline").gist(), ("modclash", false, vec![]));
    world.modclash("check --offline --format sarif").says("could not be read");
}

#[test]
fn each_advisory_is_an_alert_of_its_own_tool() {
    let world = World::case("security/one-is-blocked");
    let upload = Upload::of(&world, "upgrade --security --db ../db");
    assert_eq!(upload.gist(), ("modclash security", true, vec!["vulnerable-version"; 2]));
    assert_ne!(upload.results[0]["partialFingerprints"], upload.results[1]["partialFingerprints"]);

    world.write("modclash.toml", "[[security.suppress]]\nid = \"GO-2099-0002\"\nreason = \"not called\"\n");
    assert_eq!(Upload::of(&world, "upgrade --security --db ../db").results.len(), 1);

    world.sh(&format!("go get example.com/rpc@v1.1.0 && {COMMIT} && go get example.com/rpc@v1.0.0")).exits(0);
    world.modclash("diff --base main --db ../db").says("GO-2099-0001");
    assert_eq!(Upload::of(&world, "diff --base main --db ../db").gist(), ("modclash", true, vec![]));
}

#[test]
fn a_break_is_new_if_the_base_did_not_build_it() {
    let only_for_plan9 = format!(
        "{BREAK} && for file in *.go; do mv $file ${{file%.go}}_plan9.go; done; echo 'package app' >all.go"
    );
    let world = committed(&only_for_plan9);
    world.sh("go build ./... && for file in *_plan9.go; do git mv $file ${file%_plan9.go}.go; done").exits(0);
    world.sh("go build ./...").exits(1);
    world.modclash("diff --base main --no-fixes").exits(1).never_says("there before");
}

#[test]
fn an_edit_in_vendor_is_a_change() {
    let world = committed("go mod vendor");
    world
        .sh("sed -i 's/^func \\([A-Z]\\)/func X\\1/' vendor/example.com/spec/*.go && ! go build ./...")
        .exits(0);
    world.modclash("diff --base main").exits(1).says("vendor/ differs");
}

#[test]
fn an_untouched_member_does_not_speak_for_the_change() {
    let world = committed(&local_module("other", "other").replace("> other.go", "> /dev/null"));
    world.modclash("diff --base main --recursive").exits(0).says("No module file");
    world.sh(BREAK).exits(0);
    let diff =
        world.modclash("diff --base main --recursive --no-fixes").exits(1).never_says("No module file");
    diff.says("type-checked for").says("not checked in 1 module that").never_says("not checked.");
}
