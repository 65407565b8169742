//! go's settings as users have them.

use std::fs;

use crate::support::{World, findings, release, versions};

/// A world whose go says that it is 1.21, and can switch to the real one. Returns the real version.
fn with_an_old_go(more: impl Fn(&str) -> String) -> (World, String) {
    let real = World::case("types/change-is-harmless").sh("go env GOROOT GOVERSION GOOS GOARCH").stdout;
    let [root, name, os, arch] = real.lines().collect::<Vec<_>>()[..] else { panic!("{real}") };
    let mut world = World::case_with("types/change-is-harmless", &more(&name[2..]));
    let old_name = format!("go1.21{}", &name["go1.NN".len()..]);
    let mut program = fs::read(format!("{root}/bin/go")).unwrap();
    for at in memchr::memmem::find_iter(&program, name).collect::<Vec<_>>() {
        program[at..at + name.len()].copy_from_slice(old_name.as_bytes());
    }
    world.write("../old/bin/patched", program);
    world.write(
        &format!("../old/bin/{name}"),
        format!("#!/bin/sh\nunset GOROOT\nexec {root}/bin/go \"$@\"\n"),
    );
    // The copy is made by a child, since a file that this process has written may still count as open.
    let link = format!(
        "cd ../old && ln -s {root}/{{src,pkg,lib,go.env}} . && cp bin/patched bin/go && chmod +x bin/*"
    );
    world.sh(&link).exits(0);
    world.write("../../proxy/golang.org/toolchain/@v/list", format!("v0.0.1-{name}.{os}-{arch}\n"));
    let path = format!("{}:{}", world.root.join("old/bin").display(), world.env["PATH"]);
    world.set("PATH", path).set("GOTOOLCHAIN", "auto").sh("go version").says(&old_name);
    (world, name[2..].to_owned())
}

#[test]
fn with_auto_an_upgrade_switches_to_a_newer_go() {
    let (mut world, newer) = with_an_old_go(|go| {
        let code = "package spec\nimport _ \"iter\"\nfunc Open(string) { for range 3 {} }\n";
        format!(
            "{}{code}{}",
            release("spec", "v0.3.0", go).replace("package spec\n", ""),
            release("spec", "v0.4.0", go)
        )
    });
    let report = world.modclash("audit example.com/spec@v0.3.0 --no-fixes --format json").exits(0).json();
    assert!(findings(&report, "go-version")[0]["message"].as_str().unwrap().ends_with(&newer));
    assert_eq!(report["complete"], true);
    // The stand-in for the old Go cannot compile, so an error is judged without a baseline.
    world
        .sh_in(&world.copy(), "go get example.com/spec@v0.4.0 && modclash --no-fixes")
        .exits(1)
        .says("undefined: spec.Open");
    let copy = world.copy();
    world.sh_in(&copy, "go get example.com/spec@v0.3.0 && go mod tidy && go build ./...").exits(0);
    assert_eq!(versions(&report["modules"]), world.build_list(&copy));
    world
        .sh_in(&world.copy(), "modclash fix --write example.com/spec@v0.3.0 && go build ./... && modclash")
        .exits(0);
    world
        .set("GOTOOLCHAIN", "local")
        .modclash("audit example.com/spec@v0.3.0 --no-types")
        .exits(2)
        .says("needs Go");
}

#[test]
fn with_local_the_newest_release_that_fits_is_offered() {
    let world = World::case_with("types/change-is-harmless", &release("tool", "v1.9.0", "1.999"));
    for arguments in ["example.com/tool@latest", "-u ./..."] {
        let report = world.modclash(&format!("audit {arguments} --format json")).exits(2).json();
        let hold = &findings(&report, "not-checked")[0]["fixes"][0];
        assert!(versions(&hold["targets"]).contains("example.com/tool@v1.1.0"), "{hold}");
        assert_eq!(world.still_broken(&world.apply(hold).unwrap()), None);
    }
}

#[test]
fn goflags_are_honoured_or_refused_by_name() {
    let tagged = "-- proxy/example.com/spec@v0.1.0/odd.go --\n//go:build race || (a && b)\n\npackage spec\nvar _ int = \"\"\n";
    let mut world = World::case_with("types/change-is-harmless", tagged);
    for (flags, status, words) in [
        ("-modfile=other.mod", 2, "-modfile"),
        ("--overlay=absent.json", 2, "-overlay"),
        ("-nonsense", 2, "-nonsense"),
        ("-mod=nonsense", 2, "-mod=nonsense"),
        ("-mod=vendor", 1, "out-of-sync"),
        ("-race", 1, "odd.go"),
        ("--tags=a,b", 1, "odd.go"),
        ("'-tags=a b'", 1, "odd.go"),
        ("-trimpath -tags=a", 0, "no conflicts"),
    ] {
        world.set("GOFLAGS", format!("-modcacherw {flags}")).sh("go build ./...").exits(status.min(1));
        world.modclash("check --no-fixes --fail-on warning").exits(status).says(words);
    }
}

#[test]
fn a_wrong_checksum_is_named_with_a_cold_and_a_warm_module_cache() {
    for entry in ["example.com/spec v0.1.0 h1:", "example.com/spec v0.1.0/go.mod h1:"] {
        let world = World::case("types/change-is-harmless");
        let right = world.read("go.sum");
        let line = right.lines().position(|line| line.starts_with(entry)).unwrap() + 1;
        for _ in ["cold", "warm"] {
            world.write("go.sum", right.replace(entry, &format!("{entry}A")));
            world.modclash("check").exits(2).says(&format!("go.sum:{line}: checksum mismatch"));
            world.sh("go build ./...").exits(1).says("checksum mismatch");
            world.write("go.sum", &right);
            world.modclash("check").exits(0);
        }
    }
}

#[test]
fn a_godebug_key_that_go_does_not_know_is_named() {
    let world = World::case("types/change-is-harmless");
    let original = world.read("go.mod");
    for (key, status) in [("panicnil", 0), ("nonsense", 2), ("x509sha1", 2)] {
        world.write("go.mod", format!("godebug (\n\tdefault=go1.21\n\t{key}=1\n)\n{original}"));
        world.sh("go build ./...").exits(status.min(1));
        world.modclash("check").exits(status).says(if status == 0 { "no conflicts" } else { "go.mod:3:2" });
    }
}

#[test]
fn what_is_written_is_tidy_for_the_go_in_use() {
    let world = World::case("audit/minor-brings-split");
    let line = world.sh("go env GOVERSION").stdout;
    let scattered = "\nrequire (\n  example.com/tool   v1.0.0\n)\n\n\nexclude (\n\tz.test/z v1.0.0\n\ta.test/a v1.0.0\n)\n";
    world.sh(&format!("go mod edit -droprequire=example.com/tool -go={}", &line[2..])).exits(0);
    world.write("go.mod", world.read("go.mod") + scattered);
    world.sh("modclash fix --write example.com/tool@v1.1.0 && go mod tidy -diff").exits(0);
}
