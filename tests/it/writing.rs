//! What a write keeps: comments, owners, the files of others, the other modules of a repository, and holds.

use crate::support::{MODCLASH, World, folder_of_module, held, module, repository, snapshot};

const USES_LIB: &str = "package app\n\nimport \"example.com/lib\"\n\nvar _ = lib.A";

fn project(more: &[String]) -> World {
    let release = |name: &str| module(name, &[], &[("lib.go", "package lib\nfunc A() {}")]);
    let releases = ["lib@v1.0.0", "lib@v1.1.0", "lib/v2@v2.0.0"].map(release);
    World::app(&["lib@v1.0.0"], &[("app.go", USES_LIB)], &[&releases, more].concat())
}

#[test]
fn the_comments_of_a_replaced_line_move_to_the_new_one() {
    let old = "module example.com/app\n\ngo 1.24\n\n// Why we have it.\nrequire example.com/lib v1.0.0 // Beside.\n";
    for ending in ["\n", "\r\n"] {
        let world = project(&[]);
        world.write("go.mod", old.replace('\n', ending));
        world.modclash("migrate example.com/lib").says("+require example.com/lib/v2 v2.0.0 // Beside.");
        world.sh("modclash migrate example.com/lib --write").exits(0);
        assert_eq!(world.read("go.mod"), old.replace("lib v1", "lib/v2 v2").replace('\n', ending));
    }
}

#[test]
fn the_comments_of_a_dropped_line_stay_in_a_tidy_file() {
    let world = project(&[module("idle@v1.0.0", &[], &[("idle.go", "package idle")])]);
    let lines = "require (\n\t// Above.\n\texample.com/idle v1.0.0 // indirect; beside\n\texample.com/lib v1.0.0\n\t// Last.\n)\n";
    world.write("go.mod", format!("module example.com/app\n\ngo 1.24\n\n{lines}"));
    world.sh("go mod download example.com/idle && modclash upgrade --write && go mod tidy -diff").exits(0);
    let text = world.read("go.mod");
    assert!(
        text.contains("// From the removed require of example.com/idle:\n// Above.\n// beside\n"),
        "{text}"
    );
    assert!(text.contains("// Last."), "{text}");
}

/// Only root can give files away. For any other user the owner is the writer.
#[test]
fn every_file_keeps_its_owner() {
    let world = project(&[]);
    world.sh("go mod vendor && if [ $(id -u) = 0 ]; then chown -R 1234:4321 .; fi").exits(0);
    let owners = || world.sh("find . -exec ls -nd {} + | awk '{print $3, $4}' | sort -u").stdout;
    let before = owners();
    world.sh("rm go.sum && modclash migrate example.com/lib --write && test -f go.sum").exits(0);
    assert_eq!(owners(), before);
}

#[test]
fn a_link_is_written_through_only_inside_the_modules_that_move() {
    let world =
        project(&[folder_of_module("project/other", "other", &["lib@v1.0.0"], &[("app.go", USES_LIB)])]);
    world.sh("mkdir twin && ln -s ../other/app.go twin/app.go").exits(0);
    world
        .modclash("migrate example.com/lib --write")
        .exits(2)
        .says("twin/app.go has to change, and links to other/app.go");
    world.sh("ln -s ../app.go twin/same.go && modclash migrate example.com/lib --write --recursive").exits(0);
    world.sh("test -L twin/app.go -a -L twin/same.go && go vet ./... && go -C other vet . && ! grep 'lib v1' go.mod").exits(0);
}

#[test]
fn a_module_in_a_hidden_folder_follows_or_is_named() {
    let follower = |folder: &str, import: &str| {
        let source = format!("package main\nimport _ \"example.com/app\"\n{import}\nfunc main() {{}}");
        folder_of_module(&format!("project/{folder}"), "follower", &["app@v0.0.0"], &[("main.go", &source)])
    };
    let followers = [
        follower("_examples/a", ""),
        follower(".tools/a", ""),
        follower("_examples/broken", "import _ \"example.com/gone\""),
        follower("testdata/a", ""),
        follower("left/a", ""),
    ];
    let world = project(&followers);
    world.write("modclash.toml", "skip = [\"left/a\"]\n");
    world.sh("git init -q && for m in {_examples,.tools,testdata,left}/*; do go -C $m mod edit -replace example.com/app=../.. && go -C $m mod tidy -e; done").exits(0);
    world
        .sh("modclash upgrade --write")
        .exits(0)
        .says("from left/a and testdata/a to a module that changes")
        .says("from _examples/broken to a module that changes. The plan leaves that out, since tidy failed");
    world
        .sh("go -C _examples/a vet . && go -C .tools/a vet . && grep 'lib v1.0.0' testdata/a/go.mod")
        .exits(0);
}

#[test]
fn the_limits_of_a_member_count_wherever_the_upgrade_starts() {
    let young = module("lib@v1.2.0", &[], &[("lib.go", "package lib\nfunc A() {}"), (".days-old", "1")]);
    let world = project(&[young, folder_of_module("project/b", "b", &["lib@v1.0.0"], &[("b.go", USES_LIB)])]);
    world.sh("git init -q && go work init . b").exits(0);
    let hold = "[[upgrade.hold]]\nmodule = \"example.com/lib\"\nreason = \"no\"\n";
    let ban = "[[ban]]\nmodule = \"example.com/lib\"\nversions = \">v1.0.0\"\nreason = \"no\"\n";
    let age = "[upgrade]\nmin-age = \"7d\"\n";
    for (settings, expected) in [(hold, "lib config"), (ban, "lib config"), (age, "lib age")] {
        world.write("b/modclash.toml", settings);
        for command in ["upgrade", "upgrade --recursive", "upgrade -C b"] {
            assert_eq!(held(&world.report(command)), [expected], "{command}");
        }
    }
}

#[test]
fn the_lowest_go_limit_of_the_members_counts() {
    let newer =
        module("lib@v1.2.0", &[], &[("lib.go", "package lib\nfunc A() {}")]).replace("go 1.24", "go 1.25.0");
    let world = project(&[newer, folder_of_module("project/b", "b", &["lib@v1.0.0"], &[("b.go", USES_LIB)])]);
    world.sh("git init -q && go work init . b").exits(0);
    world.write("modclash.toml", "[upgrade]\ngo = \"1.25\"\n");
    assert!(held(&world.report("upgrade")).is_empty());
    world.write("b/modclash.toml", "[upgrade]\ngo = \"1.24\"\n");
    assert_eq!(held(&world.report("upgrade")), ["lib go-version"]);
    assert!(held(&world.report("upgrade --go 1.25")).is_empty());
}

#[test]
fn a_hold_that_matches_nothing_is_refused_or_named() {
    let world = project(&[]);
    world.modclash("upgrade --write --hold example.com/lbi").exits(2).says("the project has example.com/lib");
    world.write("modclash.toml", "[[upgrade.hold]]\nmodule = \"example.com/lbi\"\nreason = \"no\"\n");
    world.modclash("upgrade").exits(0).says("modclash.toml: the hold of example.com/lbi matches no module");
}

/// A library that makes each rename onto go.sum fail as it does for a file that a scanner has open, `BUSY` times.
const BUSY_RENAME: &str = r#"
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rename(const char *from, const char *to) {
    static int failures;
    if (strstr(to, "project/go.sum") && failures++ < atoi(getenv("BUSY"))) {
        fputs("busy\n", stderr);
        errno = EBUSY;
        return -1;
    }
    return ((int (*)(const char *, const char *))dlsym(RTLD_NEXT, "rename"))(from, to);
}
"#;

#[test]
fn a_file_that_is_busy_is_waited_for_and_one_that_stays_so_loses_nothing() {
    let world = project(&[]);
    world.write("../busy.c", BUSY_RENAME);
    world.sh("gcc -shared -fPIC -o ../busy.so ../busy.c -ldl").exits(0);
    let upgrade =
        |times: usize| world.sh(&format!("BUSY={times} LD_PRELOAD=$PWD/../busy.so modclash upgrade --write"));
    let before = snapshot(&world.project);
    upgrade(1_000_000).exits(2).says("cannot replace").says("go.sum");
    assert!(before == snapshot(&world.project));
    assert_eq!(upgrade(5).exits(0).stderr.matches("busy").count(), 5);
    world.sh("go mod tidy -diff && go list -m all").exits(0).says("lib v1.1.0");
}

#[test]
fn the_script_for_other_systems_passes_on_this_one() {
    let script = repository("scripts/smoke");
    project(&[]).sh(&format!("{} {}", script.display(), *MODCLASH)).exits(0).says("ok: modclash migrate");
}

#[test]
fn the_printed_commands_need_no_variable_for_the_vendor_folder_of_a_member() {
    let world = project(&[folder_of_module("project/other", "other", &[], &[("other.go", "package other")])]);
    world.sh("go mod vendor && go work init . other").exits(0);
    let printed = world.modclash("upgrade -v").exits(0).never_says("GOWORK").stdout;
    let commands =
        printed.lines().filter(|line| line.starts_with("  go ") || line.starts_with("  modclash "));
    world.sh(&Vec::from_iter(commands).join(" && ")).exits(0);
    world.sh("GOWORK=off go build ./... && cat vendor/modules.txt").exits(0).says("lib v1.1.0");
}
