//! modclash harms no repository and leaks no credential, in a git hook and after a kill too.

use std::process::Stdio;
use std::time::Duration;

use crate::support::{MODCLASH, World, module, snapshot};

#[test]
fn a_hook_of_a_linked_work_tree_leaves_the_repository_alone() {
    let mut world = World::case("check/nested-but-healthy");
    let setup = "git init -q ../private && (cd ../private && echo 'module example.com/private.git' > go.mod \
                 && echo 'package private' > p.go && git add -A && git commit -qm one && git tag v1.0.0) \
                 && git config -f ../gitconfig url.file://$PWD/../private.insteadOf https://example.com/private \
                 && mkdir sub && mv go.* *.go sub && git init -qb main && git add -A && git commit -qm base \
                 && git worktree add -q ../linked && cd ../linked/sub \
                 && echo 'package app; import _ \"example.com/private.git\"' > private.go \
                 && go mod edit -require=example.com/private.git@v1.0.0";
    world.sh(setup).exits(0);
    let settings = world.root.join("gitconfig");
    world.set("GIT_CONFIG_GLOBAL", settings.display()).set("GOPRIVATE", "example.com/private.git");
    world.set("GOVCS", "private:git").set("GIT_ALLOW_PROTOCOL", "file:https");
    let before = snapshot(&world.project.join(".git"));
    let hook = "cd ../linked && export GIT_DIR=$(git rev-parse --absolute-git-dir) && export GIT_INDEX_FILE=$GIT_DIR/index";
    let report =
        world.sh(&format!("{hook} && modclash -C sub diff --base main --format json")).exits(0).json();
    assert_eq!(report["changes"][0]["path"], "example.com/private.git");
    assert_eq!(report["complete"], true);
    assert!(before == snapshot(&world.project.join(".git")));
}

#[test]
fn a_token_in_the_proxy_address_reaches_no_output_and_no_cache() {
    for status in [None, Some(403), Some(404), Some(500)] {
        let mut world = World::case("check/split-imported");
        let cache = world.root.join("cache");
        world.set("MODCLASH_CACHE", cache.display()).set("GOFLAGS", "-modcacherw -ldflags=-X=main.k=T0KEN77");
        world.serve_proxy("/T0KEN77/go", move |_| status);
        for command in ["check -v", "check --format sarif", "audit example.com/box@v9", "fix --verify"] {
            world.modclash(&format!("{command} --no-types")).never_says("T0KEN77");
        }
        let entries = snapshot(&cache);
        assert!(!entries.is_empty());
        assert!(entries.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("T0KEN77")));
    }
}

/// A workspace is vendored after its go.mod has been replaced, so a kill then leaves a mix.
fn killed_while_writing() -> World {
    let world = World::case("audit/minor-brings-split");
    world.sh("go mod tidy && go work init . && go work vendor").exits(0);
    for _ in 0..20 {
        let (copy, old) = (world.copy(), world.read("go.mod"));
        let mut command = world.command(&MODCLASH, &copy);
        command.args(["fix", "--write", "example.com/tool@v1.1.0"]).stdout(Stdio::null());
        let mut child = command.spawn().unwrap();
        while child.try_wait().unwrap().is_none()
            && std::fs::read_to_string(copy.join("go.mod")).unwrap() == old
        {
            std::thread::yield_now();
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        std::thread::sleep(Duration::from_millis(300));
        if world.sh_in(&copy, "go build ./...").code != 0 {
            world
                .sh(&format!("cd .. && rm -r project tmp && mkdir tmp && mv {} project", copy.display()))
                .exits(0);
            return world;
        }
    }
    panic!("no kill came between go.mod and vendor/");
}

#[test]
fn the_next_write_undoes_one_that_was_killed() {
    let world = killed_while_writing();
    world.modclash("check").says("A --write was interrupted");
    world.modclash("why example.com/box").says("A --write was interrupted");
    world.sh("modclash fix --write").exits(0).says("has been undone");
    world.sh("go build ./... && grep 'tool v1.0.0' go.mod && ! ls -A | grep modclash").exits(0);
}

#[test]
fn an_edit_after_a_kill_survives_the_next_write() {
    let world = killed_while_writing();
    world
        .sh("echo '// Mine.' >> go.mod && modclash fix --write")
        .exits(0)
        .says("An earlier --write was interrupted");
    world
        .sh("go build ./... && grep Mine go.mod && grep 'tool v1.1.0' go.mod && ! ls -A | grep modclash")
        .exits(0);
}

#[test]
fn writers_at_once_leave_one_whole_plan() {
    let world = World::case("audit/minor-brings-split");
    let race = "for n in 1 2 3; do modclash fix --write example.com/tool@v1.1.0 2>&1 & done; wait";
    world.sh(&format!("go mod tidy && go mod vendor && {race}")).says("Wrote go.mod");
    world.sh("go vet ./... && go mod tidy -diff && ! ls -A | grep modclash").exits(0);
}

#[test]
fn a_verdict_on_a_damaged_module_cache_does_not_outlive_it() {
    for repair in ["go clean -modcache", "cp ../spec.go $GOMODCACHE/example.com/spec@v0.1.0"] {
        for rest in ["''", "'package spec'"] {
            let world = World::case("types/change-is-harmless");
            let file = "$GOMODCACHE/example.com/spec@v0.1.0/spec.go";
            world
                .sh(&format!("go mod download && cp {file} .. && chmod u+w {file} && echo {rest} > {file}"))
                .exits(0);
            world.modclash("check").exits(2).says("damaged copy of example.com/spec v0.1.0");
            world.sh(repair).exits(0);
            world.modclash("check").exits(0);
        }
    }
}

#[test]
fn no_output_has_a_workflow_command_or_a_link_from_a_dependency() {
    let source = "package lib\nvar _ int = `x\n  ::error::a\n##[error]b`";
    let notice = "-- proxy/example.com/lib@v1.1.0/go.mod --\n// Deprecated: see www.evil.example, me@evil.example or a/b#1\nmodule example.com/lib\n";
    let more = [
        module("lib@v1.0.0", &[], &[("lib.go", "package lib")]),
        module("lib@v1.1.0", &[], &[("lib.go", source)]),
        notice.to_owned(),
    ];
    let world =
        World::app(&["lib@v1.0.0"], &[("app.go", "package app\nimport _ \"example.com/lib\"")], &more);
    let audit = "audit example.com/lib@v1.1.0 -v";
    let mut commands = ["text", "markdown", "json", "sarif", "github"]
        .map(|format| format!("{audit} --format {format}"))
        .to_vec();
    commands.extend(
        ["dot", "svg", "mermaid"].map(|format| format!("graph example.com/lib@v1.1.0 --format {format}")),
    );
    commands.extend([
        format!("{audit} --color always --build"),
        "fix example.com/lib@v1.1.0 --no-types --build".into(),
    ]);
    for command in commands {
        let done = world.modclash(&command).never_says("##[");
        let printed = anstream::adapter::strip_str(&(done.stdout + &done.stderr)).to_string();
        let is_command =
            |line: &str| line.trim_start().starts_with("::") && !line.starts_with("::error file=go.mod,");
        assert!(!printed.is_empty() && !printed.lines().any(is_command), "{command}: {printed}");
    }
    assert!(world.report(audit)["findings"][0].to_string().contains("##[error]b"));
    let done = world.modclash("upgrade --format markdown").says("evil.example");
    done.never_says("www.evil").never_says("me@evil").never_says("b#1");
}
