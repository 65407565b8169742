//! Saved output, vendor/, and input that is wrong or oddly saved.

use crate::support::{World, findings, list, repository, text, versions};

fn with_saved_output(case: &str) -> World {
    let world = World::case(case);
    world.sh("go mod download all; go mod graph > graph.txt && go list -m -json all > list.json").exits(0);
    world
}

#[test]
fn saved_output_gives_the_finding_and_a_fix_that_holds() {
    let world = with_saved_output("check/split-imported");
    // A list alone does not show that go.mod has both indirect modules, so it gives only a warning.
    for (input, status) in
        [("--graph graph.txt", 1), ("--list list.json", 0), ("--graph graph.txt --list list.json", 1)]
    {
        let report = world.modclash(&format!("check {input} --format json")).exits(status).json();
        assert_eq!(versions(&report["modules"]), world.build_list(&world.project), "{input}");
        let fix = &findings(&report, "ambiguous-package")[0]["fixes"][0];
        assert!(versions(&fix["targets"]).contains("example.com/box@v1.2.0"), "{input}: {fix}");
        assert_eq!(world.still_broken(&world.apply(fix).unwrap()), None);
    }
}

#[test]
fn saved_output_reads_the_same_however_it_was_saved() {
    let world = with_saved_output("check/split-imported");
    for (flag, file) in [("--graph", "graph.txt"), ("--list", "list.json")] {
        let (clean, expected) = (world.read(file), world.report(&format!("check {flag} {file}")));
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let variants = [
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            windows.into_bytes(),
            clean.replace('\n', "\r").into_bytes(),
            format!(
                "go: downloading example.com/box v1.0.0\n\n{}",
                clean.replacen('\n', "\ngo: downloading a.b/c v1.0.0\n", 2)
            )
            .into_bytes(),
        ];
        for variant in variants {
            world.write("variant", variant);
            assert_eq!(
                world.sh(&format!("modclash check {flag} - --format json < variant")).json(),
                expected
            );
        }
    }
    assert_eq!(
        world.sh("jq -s . list.json | modclash --list - --format json").json(),
        world.report("--list list.json")
    );
}

#[test]
fn wrong_saved_output_is_named() {
    let world = with_saved_output("check/split-imported");
    world.write("cut.json", &world.read("list.json")[..300]);
    world.write("other.txt", "example.com/other example.com/box@v1.0.0\n");
    world.write("deep.json", format!("{{\"Path\":\"a\",\"X\":{}", "[".repeat(200)));
    world.sh("truncate -s 513M ../huge").exits(0);
    for (arguments, message) in [
        ("--list cut.json", "cut off"),
        ("--graph list.json --list graph.txt", "list.json:1:1: this is JSON"),
        ("--graph other.txt --list list.json", "do not describe the same project"),
        ("--list deep.json", "limit of 128"),
        ("--graph ../huge", "limit of 512 MiB"),
        ("--graph absent", "cannot read"),
    ] {
        world.modclash(arguments).exits(2).says(message);
    }
}

#[test]
fn without_go_the_table_of_known_splits_answers() {
    let mut world = World::case("check/nested-but-healthy");
    world.set("PATH", "/nowhere");
    let arguments =
        format!("check -C {} --graph graph.txt --list list.json", repository("testdata/example").display());
    let report = world.modclash(&arguments).exits(1).says("known splits");
    report.says("go get github.com/containerd/containerd@v1.7.19").says("not proved");
    world.modclash("check").exits(2).says("no go command on PATH");
}

#[test]
fn unreadable_contents_are_suspected_and_never_clean() {
    let mut world = with_saved_output("check/split-imported");
    let empty = world.root.join("empty");
    let report = world.set("GOMODCACHE", empty.display()).report("check --graph graph.txt --offline");
    assert_eq!((&report["complete"], &report["findings"][0]["state"]), (&false.into(), &"suspected".into()));
    let report = world.modclash("check --offline --format json").exits(0).json();
    assert_eq!(report["complete"], false);
    assert!(text(&findings(&report, "not-checked")[0]["message"]).contains("example.com/box"));
}

#[test]
fn a_broken_project_is_named_with_its_place() {
    let world = World::case("check/nested-but-healthy");
    world.modclash("check -C ../tmp").exits(2).says("no go.mod");
    world.write("go.mod", "module example.com/app\n\nrequire example.com/box\n");
    world.modclash("check").exits(2).says("go.mod:3:9");
    world.sh("truncate -s 17M go.mod").exits(0);
    world.modclash("check").exits(2).says("limit of 16 MiB");
}

#[test]
fn a_subfolder_gives_the_verdict_of_its_module() {
    let world = World::case_with("check/split-imported", "-- project/sub/deep/a.go --\npackage deep\n");
    world.modclash("-C sub/deep").exits(1).says("../../go.mod:");
}

#[test]
fn a_half_extracted_module_is_not_trusted() {
    let world = World::case("check/split-imported");
    let expected = world.report("check --no-fixes");
    let damage = "cd $GOMODCACHE; for box in example.com/box@*; do rm -r $box/api; touch cache/download/example.com/box/@v/${box#*@}.partial; done";
    world.sh(damage).exits(0);
    assert_eq!(world.report("check --offline --no-fixes")["complete"], false);
    assert_eq!(world.report("check --no-fixes"), expected);
}

#[test]
fn a_vendored_project_needs_no_module_cache() {
    let world = World::case("check/vendored-healthy");
    let report = world.modclash("check --offline --format json").exits(0).json();
    assert_eq!((&report["complete"], list(&report["type_checked"]).len()), (&true.into(), 1));
    world.modclash("check --offline").says("Only vendor/ could be read");
}

#[test]
fn the_type_check_reads_vendor() {
    let world = World::case("types/name-removed");
    world.sh("go mod tidy && go mod vendor && echo 'var _ int = \"\"' >> $(ls vendor/example.com/store/*.go | head -n 1)").exits(0);
    world.sh("go build ./...").exits(1);
    world.modclash("check").exits(1).says("api-break");
}

#[test]
fn bad_audit_arguments_get_advice() {
    let world = World::case_with(
        "audit/minor-brings-split",
        "-- proxy/example.com/future@v1.0.0/go.mod --\nmodule example.com/future\ngo 1.999\n",
    );
    for (arguments, message) in [
        ("example.com/tol@v1.0.0", "the build list has example.com/tool"),
        ("example.com/tool@v1.0.7", "the nearest versions of example.com/tool are v1.0.0 and v1.1.0"),
        ("example.com/tool@v2.0.0", "example.com/tool/v2@v2.0.0"),
        ("example.com/tool@v1.0.0 example.com/tool@v1.1.0", "contradicts"),
        ("example.com/tool@v1.1.0 example.com/box/api@none", "contradict each other"),
        ("example.com/future@v1.0.0", "needs Go 1.999"),
        ("-- -toolexec=x@v1.0.0", "starts with a dash"),
        ("example.com/tool@-x", "not a version"),
        ("--drop-replace example.com/box", "no such replace"),
        ("exampl/tool", "the build list has example.com/tool"),
        ("-u patch", "-u=patch"),
        ("example.com/tool@1.1.0", "example.com/tool@v1.1.0"),
        ("", "needs a change"),
    ] {
        world.modclash(&format!("audit {arguments}")).exits(2).says(message);
    }
}
