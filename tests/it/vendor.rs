//! `--write` keeps what people have done in vendor/.

use crate::support::{World, folder_of_module, held, module, snapshot};

const APP: &str = "package app\nimport (\n_ \"example.com/lib\"\n_ \"example.com/spec\"\n)";

/// lib can move and spec cannot. Between its releases, lib swaps one header and one embedded file.
fn vendored(more: &[String]) -> World {
    let lib = |version: &str, own: &str| {
        let source = "package lib\nimport \"embed\"\n//go:embed data\nvar Data embed.FS";
        let [header, data] = ["include/%.h", "data/%.txt"].map(|name| name.replace('%', own));
        let files = [
            ("lib.go", source),
            ("README", version),
            ("include/lib.h", version),
            (&header, ""),
            (&data, ""),
            ("docs/a.md", ""),
        ];
        module(&format!("lib@{version}"), &[], &files)
    };
    let spec = [("spec.go", "package spec"), ("more.go", "package spec"), ("run.sh", "true"), ("README", "")];
    let releases = [lib("v1.0.0", "old"), lib("v1.1.0", "new"), module("spec@v1.0.0", &[], &spec)];
    let world = World::app(&["lib@v1.0.0"], &[("app.go", APP)], &[&releases, more].concat());
    world.sh("go mod vendor").exits(0);
    world
}

#[test]
fn every_kind_of_edit_stays_where_its_module_does() {
    for workspace in ["true", "go work init . && go work vendor"] {
        let world = vendored(&[]);
        let edits = "cd vendor && echo mine > OWNERS && mkdir -p bundle example.com/spec/own && touch bundle/a.rb \
                     && cd example.com/spec && echo '// patched' >> spec.go && rm more.go README && chmod +x run.sh \
                     && echo 'package spec' > added.go && touch own/notes && ln -s spec.go link";
        world.sh(&format!("{workspace} && {edits}")).exits(0);
        let before = snapshot(&world.project.join("vendor/example.com/spec"));
        world.sh("modclash upgrade --write").exits(0).says("vendor/ has edits in example.com/spec");
        assert!(before == snapshot(&world.project.join("vendor/example.com/spec")));
        let kept = "grep mine OWNERS && test -f bundle/a.rb -a -x example.com/spec/run.sh -a -L example.com/spec/link";
        world.sh(&format!("go build . && cd vendor && grep 'lib v1.1.0' modules.txt && {kept}")).exits(0);
    }
}

#[test]
fn a_folder_without_edits_becomes_what_go_writes() {
    let world = vendored(&[]);
    world.sh("modclash upgrade --write").exits(0).never_says("has edits");
    world.sh("go mod vendor -o ../fresh && diff -r vendor ../fresh").exits(0);
}

#[test]
fn copies_come_from_the_new_release_and_a_deleted_readme_stays_away() {
    let world = vendored(&[]);
    let copy = "cp -r $GOMODCACHE/example.com/lib@v1.0.0/include vendor/example.com/lib/";
    world.sh(&format!("{copy} && rm vendor/example.com/lib/README")).exits(0);
    world.sh("modclash upgrade --write").exits(0).says("Removed vendor/example.com/lib/include/old.h");
    let files: Vec<_> = snapshot(&world.project.join("vendor/example.com/lib")).into_keys().collect();
    assert_eq!(
        files,
        ["data/new.txt", "include/lib.h", "include/new.h", "lib.go"].map(std::path::PathBuf::from)
    );
    assert_eq!(world.read("vendor/example.com/lib/include/lib.h"), "v1.1.0\n");
}

#[test]
fn any_other_edit_holds_its_module_and_stops_fix() {
    for (edit, file) in [
        ("echo 'package lib' > added.go", "added.go"),
        ("echo changed >> README", "README"),
        ("echo changed >> data/old.txt", "data/old.txt"),
        ("mkdir include && echo other > include/lib.h", "include/lib.h"),
    ] {
        let world = vendored(&[]);
        world.sh(&format!("cd vendor/example.com/lib && {edit}")).exits(0);
        let file = format!("vendor/example.com/lib/{file}");
        assert_eq!(held(&world.report("upgrade")), ["lib vendor"]);
        world.modclash("upgrade --at-least example.com/lib@v1.1.0 --write").exits(1).says(&file);
        world.modclash("fix example.com/lib@v1.1.0 --write").exits(2).says(&file);
        // go.mod has moved already, and only vendor/ is left to write.
        world.sh("go get example.com/lib@v1.1.0").exits(0);
        world.modclash("fix --write").exits(2).says(&file);
    }
}

#[test]
fn other_line_endings_are_no_edit_and_stay() {
    let world = vendored(&[]);
    world.sh("find vendor -type f -exec sed -i 's/$/\\r/' {} +").exits(0);
    world.sh("modclash upgrade --write").exits(0).never_says("has edits");
    assert!(world.read("vendor/modules.txt").contains("# example.com/lib v1.1.0\r\n"));
    assert_eq!(world.read("vendor/example.com/spec/spec.go"), "package spec\r\n");
    world.sh("go build .").exits(0);
}

#[test]
fn the_plan_is_judged_with_the_patches_that_stay() {
    let breaks = module("lib@v1.2.0", &[], &[("lib.go", "package lib")]);
    let world = vendored(&[breaks]);
    world.write(
        "vendor/example.com/spec/added.go",
        "package spec\nimport \"example.com/lib\"\nvar Patched = lib.Data\n",
    );
    world.write("use.go", "package app\nimport \"example.com/spec\"\nvar _ = spec.Patched\n");
    assert_eq!(held(&world.report("upgrade")), ["lib compile"]);
    world.sh("modclash upgrade --write && go build . && grep 'lib v1.1.0' go.mod").exits(0);
}

#[test]
fn a_patched_module_is_neither_raised_nor_dropped_for_another() {
    let imports_deep = "package top\nimport _ \"example.com/deep\"";
    for (requires, source) in [(&["deep@v1.1.0"][..], imports_deep), (&[], "package top")] {
        let more = [
            module("deep@v1.0.0", &[], &[("deep.go", "package deep")]),
            module("deep@v1.1.0", &[], &[("deep.go", "package deep")]),
            module("top@v1.0.0", &["deep@v1.0.0"], &[("top.go", imports_deep)]),
            module("top@v1.1.0", requires, &[("top.go", source)]),
        ];
        let world = vendored(&more);
        world.write("top.go", "package app\nimport _ \"example.com/top\"\n");
        let patch = "echo '// patched' >> vendor/example.com/deep/deep.go";
        world
            .sh(&format!("go get example.com/top@v1.0.0 && go mod tidy && go mod vendor && {patch}"))
            .exits(0);
        assert_eq!(held(&world.report("upgrade")), ["top vendor"]);
        world.sh("modclash upgrade --write && go build . && grep 'lib v1.1.0' go.mod").exits(0);
        assert!(world.read("vendor/example.com/deep/deep.go").contains("patched"));
    }
}

#[test]
fn migrate_stops_at_a_patch_of_the_old_module_and_keeps_any_other() {
    let world = vendored(&[module("lib/v2@v2.0.0", &[], &[("lib.go", "package lib\nvar Data int")])]);
    world.write("vendor/example.com/lib/added.go", "package lib\n");
    world
        .modclash("migrate example.com/lib --write --partial")
        .exits(2)
        .says("vendor/example.com/lib/added.go");
    world.sh("go mod vendor && echo 'const Patched = 1' >> vendor/example.com/spec/spec.go").exits(0);
    world.write("use.go", "package app\nimport \"example.com/spec\"\nvar _ = spec.Patched\n");
    world.sh("modclash migrate example.com/lib --write && go build .").exits(0);
}

#[test]
fn the_copy_of_a_local_folder_follows_it_unless_the_copy_is_edited() {
    for (edit, kept, is_refreshed) in [
        ("echo '// edited' >> near/near.go", "near.go", true),
        ("echo '// edited' >> $copy/near.go && touch near/near.go", "near.go", false),
        ("echo '// edited' > $copy/NOTES && touch near/more.txt", "NOTES", false),
    ] {
        let world =
            vendored(&[folder_of_module("project/near", "near", &[], &[("near.go", "package near")])]);
        world.write("near.go", "package app\nimport _ \"example.com/near\"\n");
        world.sh("go mod edit -replace example.com/near=./near && go mod tidy && go mod vendor").exits(0);
        world.sh("find near vendor -exec touch -t 202001010000 {} +").exits(0);
        let done =
            world.sh(&format!("copy=vendor/example.com/near && {edit} && modclash upgrade --write")).exits(0);
        assert_eq!(done.stdout.contains("Brought vendor/example.com/near/near.go into step"), is_refreshed);
        world.sh(&format!("grep edited vendor/example.com/near/{kept} && go build .")).exits(0);
    }
}

#[test]
fn what_go_wrote_for_another_go_line_is_no_edit() {
    let test = "package old\nimport _ \"embed\"\n//go:embed testdata/a.txt\nvar text string";
    let release = |version: &str| {
        let files = [("old.go", "package old"), ("old_test.go", test), ("testdata/a.txt", version)];
        module(&format!("old@{version}"), &[], &files).replace("go 1.24", "go 1.16")
    };
    for (vendored, now) in [("1.16", "1.22"), ("1.22", "1.16")] {
        let app = ("app.go", "package app\nimport _ \"example.com/old\"");
        let world = World::app(&["old@v1.0.0"], &[app], &[release("v1.0.0"), release("v1.1.0")]);
        world.sh(&format!("go mod edit -go={vendored} && go mod vendor && go mod edit -go={now}")).exits(0);
        world
            .sh("touch vendor/example.com/old/.DS_Store && modclash upgrade --write")
            .exits(0)
            .never_says("has edits");
        world.sh("grep v1.1.0 go.mod && go mod vendor -o ../fresh && diff -r vendor ../fresh").exits(0);
    }
}

#[test]
fn a_new_major_gets_the_copies_of_the_old_one() {
    let files = [("lib.go", "package lib\nvar Data int"), ("include/lib.h", "v2")];
    let world = vendored(&[module("lib/v2@v2.0.0", &[], &files)]);
    world.sh("cp -r $GOMODCACHE/example.com/lib@v1.0.0/include vendor/example.com/lib/").exits(0);
    world
        .sh("modclash migrate example.com/lib --write")
        .exits(0)
        .says("Removed vendor/example.com/lib/include/old.h,");
    assert_eq!(world.read("vendor/example.com/lib/v2/include/lib.h"), "v2\n");
}

#[test]
fn a_folder_of_another_language_is_never_offered_to_go() {
    let world = World::case("writing/vendor-of-another-language");
    world.modclash("check -v").says("go did not write this folder").never_says("go mod vendor");
    world.modclash("fix --write");
    world.sh("modclash upgrade --write").exits(0).says("vendor/ has no modules.txt");
    world.sh("go build -mod=mod . && grep hello vendor/bundle/task.rb && grep v1.1.0 go.mod").exits(0);
    // A higher go line would make go build from it.
    world.sh("go mod edit -go=1.12 -require example.com/lib@v1.0.0").exits(0);
    world.modclash("upgrade --go local --write").exits(2).says("which it did not write");
}

#[test]
fn a_second_line_for_one_path_in_the_list_is_no_edit() {
    let other = folder_of_module("project/other", "other", &["lib@v1.1.0"], &[("a.go", APP)]);
    for setup in [
        "go mod edit -replace example.com/lib@v0.9.0=example.com/lib@v1.1.0 && go mod vendor",
        "go -C other mod tidy && go work init . other && go work vendor",
    ] {
        let world = vendored(&[other.clone(), module("lib@v1.2.0", &[], &[("lib.go", "package lib")])]);
        world.sh(setup).exits(0);
        assert_eq!(world.read("vendor/modules.txt").matches("# example.com/lib ").count(), 2);
        world.sh("modclash upgrade --write && go build ./...").exits(0).never_says("edits");
        assert!(world.read("vendor/modules.txt").contains("lib v1.2.0"));
    }
}
