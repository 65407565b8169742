//! A bad proxy, a damaged cache, a signal: no panic, no clean verdict that was not earned, no damage.

use std::process::Stdio;
use std::time::Duration;

use crate::support::archive::Case;
use crate::support::http::serve;
use crate::support::{MODCLASH, World, snapshot};

#[test]
fn a_failing_proxy_gives_no_verdict_and_no_credentials() {
    for status in [403, 404, 410, 500, 0] {
        let address = serve(move |_| {
            std::thread::sleep(Duration::from_secs(if status == 0 { 30 } else { 0 }));
            (status, b"no".to_vec())
        });
        for proxy in [format!("http://{address}"), format!("https://me:s3cret@{address}")] {
            let mut world = World::case("check/split-imported");
            let done = world.set("GOPROXY", proxy).modclash("check --timeout 2 --format json");
            assert_eq!(done.exits(2).never_says("s3cret").json()["complete"], false);
            world.modclash("audit example.com/box@latest --timeout 2").exits(2).never_says("s3cret");
        }
    }
}

#[test]
fn a_damaged_cache_changes_no_answer() {
    let mut world = World::case("types/already-in-go-mod");
    let cache = world.root.join("cache");
    let expected = world.set("MODCLASH_CACHE", cache.display()).report("check");
    for damage in ["truncate -s 20 $file", "printf x | dd of=$file bs=1 seek=40 conv=notrunc"] {
        world.sh(&format!("for file in $(modclash cache dir)/*/*; do {damage}; done")).exits(0);
        assert_eq!(world.report("check"), expected);
    }
    world.modclash("cache clean").exits(0);
    assert!(snapshot(&cache).is_empty());
    let together = world.sh("for n in 1 2 3; do modclash --format json > ../$n & done; wait; cmp ../1 ../2 && cmp ../1 ../3 && cat ../1");
    assert_eq!(together.exits(0).json(), expected);
    assert_eq!(world.set("MODCLASH_CACHE", "/dev/null/cache").report("check"), expected);
}

#[test]
fn a_type_checker_that_dies_gives_an_incomplete_report() {
    let mut world = World::case("types/change-is-harmless");
    world.modclash("check").exits(0);
    // The helper's Go runtime stops at a nonsensical GOMEMLIMIT, from which a wrapper shields go.
    let (real, root) = (world.sh("go env GOROOT").stdout, world.root.join("goroot"));
    world.write(
        "../goroot/bin/go",
        format!("#!/bin/sh\nunset GOMEMLIMIT\nexec {}/bin/go \"$@\"\n", real.trim()),
    );
    world
        .sh(&format!("cd ../goroot && chmod +x bin/go && ln -s {}/{{src,pkg,lib,go.env}} .", real.trim()))
        .exits(0);
    world.write("new.go", format!("package app\nconst place = {:?}\n", world.root));
    let path = format!("{}:{}", root.join("bin").display(), world.env["PATH"]);
    world.set("GOROOT", root.display());
    let done = world
        .set("PATH", path)
        .set("GOMEMLIMIT", "nonsense")
        .modclash("audit --exclude example.com/spec@v1.9.0 --format json");
    assert_eq!(done.exits(2).says("the type checker stopped").json()["complete"], false);
}

#[test]
fn a_signal_during_fix_leaves_the_old_project_or_the_new() {
    let world = World::case("check/split-imported");
    world.modclash("fix").exits(1);
    let finished = world.copy();
    let started = std::time::Instant::now();
    world.sh_in(&finished, "modclash fix --write").exits(0);
    let (duration, states) = (started.elapsed(), [snapshot(&world.project), snapshot(&finished)]);
    for signal in ["INT", "KILL"] {
        for tenth in 1..=10 {
            let project = world.copy();
            let child = world
                .command(&MODCLASH, &project)
                .args(["fix", "--write"])
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            std::thread::sleep(duration * tenth / 10);
            world.sh(&format!("kill -{signal} {}", child.id()));
            assert_eq!(String::from_utf8_lossy(&child.wait_with_output().unwrap().stderr), "");
            let now = snapshot(&project);
            let go_mod = std::path::Path::new("go.mod");
            assert!(states.iter().any(|state| state[go_mod] == now[go_mod]));
            if signal == "INT" {
                assert!(states.contains(&now));
                assert!(!world.leftovers().iter().any(|path| path.to_string_lossy().contains(".modclash-")));
            }
        }
    }
}

#[test]
fn a_read_only_project_is_analysed_and_left_alone() {
    let world = World::case("check/split-imported");
    world.sh("chmod a-w go.mod go.sum").exits(0);
    world.modclash("check").exits(1);
    world.modclash("fix --write").exits(2).says("read-only");
}

#[test]
fn odd_paths_and_link_loops_do_no_harm() {
    let world = World::named("mön projet 'à' moi", &Case::named("types/already-in-go-mod").files);
    world.sh("mkdir sub && ln -s .. sub/up && ln -s self self && ln -s loop.go sub/loop.go").exits(0);
    world.modclash("check --recursive").exits(1).says("api-break");
    world.sh("modclash fix --write && go build .").exits(0);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let done = World::case("check/split-imported").sh("modclash check | true; echo ${PIPESTATUS[0]}");
    assert_eq!((done.stdout.as_str(), done.stderr.as_str()), ("1\n", ""));
}

#[test]
fn text_from_dependencies_stays_text() {
    let more = "-- proxy/example.com/tool@v1.2.0/go.mod --\nmodule example.com/tool\ngo 1.21\n\
                retract v1.1.0 // \x1b[2J <img src=x> ##[error]x @team\n-- proxy/example.com/tool@v1.2.0/tool.go --\npackage tool\n";
    let world = World::case_with("types/change-is-harmless", more);
    for (format, raw) in [("text", "\x1b"), ("markdown", "<img"), ("markdown", "@team"), ("github", "##[")] {
        world
            .modclash(&format!("audit example.com/tool@v1.1.0 --format {format}"))
            .says("retracted")
            .never_says(raw);
    }
}

#[test]
fn depth_and_density_are_no_problem() {
    let world = World::case("check/nested-but-healthy");
    let name = |number: usize| format!("example.com/m{number}@v1.0.0");
    let chain = (0..20_000).map(|number| format!("{} {}\n", name(number), name(number + 1)));
    let dense =
        (0..100).flat_map(|from| (from + 2..100).map(move |to| format!("{} {}\n", name(from), name(to))));
    world.write(
        "graph.txt",
        format!("example.com/app {}\n{}", name(0), chain.chain(dense).collect::<String>()),
    );
    for command in ["check", "why example.com/m20000", "graph --focus example.com/m99"] {
        world.modclash(&format!("{command} --graph graph.txt --offline")).exits(0);
    }
}

#[test]
fn a_changed_go_setting_is_noticed() {
    let mut world = World::case("check/nested-but-healthy");
    let settings = world.root.join("go-settings");
    world.set("GOENV", settings.display()).modclash("check").exits(0).never_says("plan9");
    world.sh("go env -w GOOS=plan9 GOARCH=amd64").exits(0);
    world.modclash("check").exits(0).says("plan9/amd64");
}

#[test]
fn a_warm_cache_does_not_hide_what_the_module_cache_lacks() {
    let half_extract =
        "for sum in $(find $GOMODCACHE -name '*.ziphash'); do touch ${sum%ziphash}partial; done";
    let loses = ["find $GOMODCACHE -name '*.mod' -delete", "rm -rf $GOMODCACHE/example.com", half_extract];
    for loss in loses {
        let mut world = World::case("types/change-is-harmless");
        assert_eq!(world.report("check")["complete"], true);
        assert_eq!(world.report("check --offline")["complete"], true);
        world.sh(loss).exits(0);
        let warm = world.report("check --offline");
        assert_eq!(warm["complete"], false, "{loss}");
        assert_eq!(world.set("MODCLASH_CACHE", "/dev/null/cache").report("check --offline"), warm, "{loss}");
    }
}

#[test]
fn other_code_under_the_same_version_is_noticed() {
    let mut world = World::case("types/change-is-harmless");
    world.modclash("check").exits(0);
    let changed =
        "-- proxy/example.com/tool@v1.0.0/more.go --\npackage tool\nimport _ \"example.com/tool/gone\"\n";
    let elsewhere = World::case_with("types/change-is-harmless", changed);
    world
        .set("GOPROXY", &elsewhere.env["GOPROXY"])
        .sh("go clean -modcache && rm go.sum && go mod download")
        .exits(0);
    world.sh("go mod tidy").exits(1).says("example.com/tool/gone");
    world.modclash("check").exits(1).says("example.com/tool/gone");
}

#[test]
fn every_edit_to_a_vendored_package_is_noticed() {
    let world = World::case("types/change-is-harmless");
    let broken = "'var _ int = \"\"'";
    for edit in [
        format!("echo {broken} >> tool.go"),
        format!("printf '%s\\n' 'package tool' {broken} > added.go"),
        "rm ../spec/spec.go && echo 'package spec' > ../spec/other.go".to_owned(),
    ] {
        world.sh("go mod vendor").exits(0);
        world.modclash("check").exits(0);
        world.sh(&format!("cd vendor/example.com/tool && {edit}")).exits(0);
        world.sh("go build ./...").exits(1);
        world.modclash("check --no-fixes").exits(1).says("api-break");
    }
}
