//! The reports of scanners: those that are cut short, mixed, outdated or about something else.

use serde_json::{Value, json};

use crate::support::{Run, World, entry, folder_of_module, module, statuses};

const IMPORTS_NET: (&str, &str) = ("app.go", "package app\nimport _ \"example.com/net\"");
const FETCHING: &str = r#"{"progress": {"message": "Fetching vulnerabilities from the database..."}}"#;
const CHECKING: &str = r#"{"progress": {"message": "Checking the binary against the vulnerabilities..."}}"#;

/// The project has net v1.1.0, and the module in `tools` has v1.0.1.
fn world() -> World {
    let mut more: Vec<String> = ["v1.0.0", "v1.0.1", "v1.1.0", "v1.2.0"]
        .map(|version| module(&format!("net@{version}"), &[], &[("a.go", "package net")]))
        .into();
    more.push(folder_of_module("project/tools", "app/tools", &["net@v1.0.1"], &[IMPORTS_NET]));
    World::app(&["net@v1.1.0"], &[IMPORTS_NET], &more)
}

fn run(world: &World, report: impl ToString) -> Run {
    world.write("../report", report.to_string());
    world.modclash("upgrade --security --no-types --report ../report --format json")
}

fn trivy(target: &str, module: &str, fixed: &str) -> Value {
    let (name, installed) = module.split_once('@').unwrap();
    let found = json!({ "VulnerabilityID": "CVE-1", "PkgName": name, "InstalledVersion": installed, "FixedVersion": fixed });
    let kind = if target.ends_with("go.mod") { "gomod" } else { "gobinary" };
    json!({ "SchemaVersion": 2, "Results": [{ "Target": target, "Type": kind, "Vulnerabilities": [found] }] })
}

#[test]
fn a_govulncheck_run_counts_only_if_it_got_to_its_check() {
    let (world, config) = (world(), r#"{"config": {}}"#);
    let other = json!({ "osv": entry("GO-1", "net", &["0", "1.0.1"]) });
    for dead in [
        format!("{config}{FETCHING}"),
        format!("{config}{FETCHING}{other}"),
        format!("{config}{FETCHING}{CHECKING}{config}{FETCHING}"),
        format!("{config}{FETCHING}{config}{FETCHING}{CHECKING}"),
    ] {
        run(&world, dead).exits(2).says("stopped before");
    }
    run(&world, r#"{"config": {"scan_mode": "query"}}"#).exits(2).says("scanned nothing");
    for clean in [format!("{config}{FETCHING}{other}{CHECKING}"), format!("{config}{other}")] {
        let report = run(&world, clean).exits(0).json();
        assert_eq!((statuses(&report).len(), &report["complete"]), (0, &json!(true)));
    }
    let covering = json!({ "osv": entry("GO-1", "net", &["0", "1.2.0"]) });
    let report = run(&world, format!("{config}{FETCHING}{covering}{CHECKING}")).json();
    assert_eq!((statuses(&report), &report["complete"]), (vec!["GO-1 unknown".to_owned()], &json!(false)));
}

#[test]
fn the_scanners_word_stands_against_the_entry() {
    let world = world();
    let finding = |package: &str| {
        let frame = json!({ "module": "example.com/net", "version": "v1.1.0", "package": package });
        json!({ "finding": { "osv": "GO-1", "fixed_version": "v1.2.0", "trace": [frame] } })
    };
    let lower = json!({ "osv": entry("GO-1", "net", &["0", "1.0.1"]) });
    for (messages, status) in [
        (format!("{}", finding("example.com/net")), "GO-1 fixed"),
        (format!("{lower}{}", finding("example.com/net")), "GO-1 fixed"),
        (format!("{lower}{}", finding("example.com/net/other")), "GO-1 unknown"),
    ] {
        assert_eq!(statuses(&run(&world, format!(r#"{{"config": {{}}}}{messages}"#)).json()), [status]);
    }
}

#[test]
fn a_finding_at_a_version_that_the_project_lacks_is_told() {
    let world = world();
    for (report, said, is_complete) in [
        (trivy("go.mod", "example.com/net@v1.0.0", "1.0.1"), "the project has v1.1.0 by now", true),
        (trivy("go.mod", "example.com/net@v1.0.1", "1.1.0"), "for tools/go.mod was passed over", false),
        (trivy("go.mod", "example.com/other@v1.0.0", ""), "example.com/other v1.0.0: CVE-1", false),
        (trivy("usr/bin/tool", "example.com/net@v1.0.0", "1.0.1"), "for usr/bin/tool was passed over", false),
        (
            trivy("tools\\go.mod", "example.com/net@v1.0.1", "1.1.0"),
            "for tools/go.mod was passed over",
            false,
        ),
        (trivy("app", "example.com/app@v0.9.0", "1.0.0"), "a module of this project", true),
        (
            trivy("app", "stdlib@v1.21.0", "1.20.9, 1.21.2"),
            "Go 1.21.0 has 1 advisory (CVE-1); Go 1.21.2",
            true,
        ),
    ] {
        assert_eq!(run(&world, report).exits(0).says(said).json()["complete"], is_complete, "{said}");
    }
}

#[test]
fn each_report_in_a_file_is_read_by_its_own_content() {
    let world = world();
    let found = |id: &str| {
        let artifact = json!({ "type": "go-module", "name": "example.com/net", "version": "v1.1.0" });
        json!({ "artifact": artifact, "vulnerability": { "id": id, "fix": { "versions": ["1.01.9"] } } })
    };
    let grype = json!({ "matches": [found("GHSA-1")], "ignoredMatches": [found("GHSA-2")] });
    let cluster =
        json!({ "ClusterName": "a", "Resources": [trivy("app", "example.com/net@v1.1.0", ">=1.2.0")] });
    let report = run(&world, format!("{grype}\n{cluster}")).exits(1).json();
    assert_eq!(statuses(&report), ["CVE-1 fixed", "GHSA-1 fixed", "GHSA-2 suppressed"]);
    for (second, said) in [
        ("{\"runs\": []}", "report:2:1 is no report"),
        ("{\"SchemaVersion\": 3}", "SchemaVersion 3"),
        (
            "{\"SchemaVersion\": 2,\n\"Results\": [{\"Vulnerabilities\": 7}]}",
            "report:3:33: no scanner writes",
        ),
    ] {
        run(&world, format!("{grype}\n{second}")).exits(2).says(said);
    }
}

#[test]
fn a_file_is_named_from_the_folder_that_was_scanned() {
    let world = world();
    for (root, said) in
        [("tools", "for tools/go.mod"), ("tools/go.mod", "for tools/go.mod"), ("/src/b", "/src/b/go.mod")]
    {
        let mut by_trivy = trivy("go.mod", "example.com/net@v1.0.0", "1.0.1");
        (by_trivy["ArtifactName"], by_trivy["ArtifactType"]) = (json!(root), json!("filesystem"));
        let artifact = json!({
            "type": "go-module", "name": "example.com/net", "version": "v1.0.0", "locations": [{ "path": "/go.mod" }],
        });
        let matches = json!([{ "artifact": artifact, "vulnerability": { "id": "CVE-1" } }]);
        for report in [by_trivy, json!({ "matches": matches, "source": { "target": root } })] {
            assert_eq!(run(&world, report).says(said).json()["complete"], false);
        }
    }
}

/// None of the builds that it names imports the dependency.
fn world_built_for_plan9_elsewhere() -> World {
    let world = world();
    world.sh("mv app.go app_plan9.go && echo 'package app' > doc.go").exits(0);
    world.write("modclash.toml", "[[platform]]\ntarget = \"linux/amd64\"\n");
    world
}

#[test]
fn a_module_in_a_binary_counts_on_any_platform() {
    let world = world_built_for_plan9_elsewhere();
    let frame = json!({ "module": "example.com/net", "version": "v1.1.0" });
    let finding = json!({ "finding": { "osv": "GO-1", "fixed_version": "v1.2.0", "trace": [frame] } });
    for (mode, status) in [("binary", "GO-1 fixed"), ("source", "GO-1 not-imported")] {
        let config = json!({ "config": { "scan_mode": mode } });
        assert_eq!(statuses(&run(&world, format!("{config}{finding}")).json()), [status]);
    }
    world.modclash("upgrade --security --no-types --report ../report --db ../db").says("--db was not read");
}

#[test]
fn a_target_of_trivy_without_a_type_is_known_by_its_file_or_named() {
    let world = world();
    for (target, said) in [("go.mod", "cleared at v1.2.0"), ("app", "have no Type")] {
        let mut report = trivy(target, "example.com/net@v1.1.0", "1.2.0");
        report["Results"][0]["Type"].take();
        run(&world, report).says(said);
    }
}

#[test]
fn osv_scanners_twins_and_binaries_count_in_full() {
    let world = world_built_for_plan9_elsewhere();
    let package = json!({
        "package": { "ecosystem": "Go", "name": "example.com/net", "version": "1.1.0" },
        "vulnerabilities": [entry("GO-1", "net", &["0", "1.1.1"]), entry("GHSA-1", "net", &["0"])],
        "groups": [{ "ids": ["GO-1", "GHSA-1"] }],
    });
    let report =
        json!({ "results": [{ "source": { "path": "/app", "type": "artifact" }, "packages": [package] }] });
    assert_eq!(statuses(&run(&world, &report).exits(1).json()), ["GO-1 no-fix"]);
    // Now the module is only in the graph, so the binary is not of this project as it is.
    world.write("tools/empty/a.go", "package empty");
    world.write("app_plan9.go", "package app\nimport _ \"example.com/app/tools/empty\"");
    world.sh("go -C tools get example.com/net@v1.1.0").exits(0);
    world.sh("go mod edit -replace example.com/app/tools=./tools && go mod tidy").exits(0);
    assert_eq!(statuses(&run(&world, &report).json()), ["GO-1 unknown"]);
    run(&world, r#"{"results": [{"vulns": [{"id": "GO-1"}]}]}"#).exits(2).says("no report of a scanner");
}

#[test]
fn the_token_of_a_scanned_repository_is_not_shown() {
    let mut report = trivy("go.mod", "example.com/other@v1.0.0", "");
    report["ArtifactName"] = json!("https://bob:hunter2@example.com/repository");
    report["ArtifactType"] = json!("repository");
    run(&world(), report).says("passed over").never_says("hunter2");
}
