//! Module proxies, HTTP proxies and files are read as go and their protocols have them.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::{World, entry, findings, held, http, module, statuses};

const APP: (&str, &str) = ("app.go", "package app\nimport (_ \"example.com/gone\"; _ \"example.com/lib\")");

fn world() -> World {
    let release = |name: &str| module(name, &[], &[("a.go", "package a")]);
    World::app(
        &["gone@v1.0.0", "lib@v1.0.0"],
        &[APP],
        &["gone@v1.0.0", "lib@v1.0.0", "lib@v1.1.0"].map(release),
    )
}

#[test]
fn a_404_or_410_is_a_refusal_whatever_its_body_quotes() {
    for (status, body, rest_of_list) in [
        (404, "not found: git ls-remote -q origin: exit status 128:\n\tfatal: could not read Username", ""),
        (410, "gone: dial tcp 192.0.2.1:443: i/o timeout", ""),
        (404, "verifying module: checksum mismatch", ""),
        (404, "upstream said: 503 Service Unavailable", ""),
        (404, "not found", ",off"),
    ] {
        let mut world = world();
        let folder = world.proxy();
        let address = http::serve(move |request| match std::fs::read(folder.join(&request.path[1..])) {
            Ok(bytes) if request.path != "/example.com/gone/@v/list" => (200, bytes),
            _ => (status, body.into()),
        });
        world.set("GOPROXY", format!("http://{address}{rest_of_list}"));
        let report = world.sh("modclash upgrade --no-types --write --format json").exits(0).json();
        assert_eq!(
            (held(&report), &report["complete"]),
            (vec!["gone refused".to_owned()], &json!(true)),
            "{body}"
        );
        assert!(world.read("go.mod").contains("lib v1.1.0"));
    }
}

#[test]
fn a_fix_that_the_proxy_lacks_is_refused_where_its_repository_may_not_be_asked() {
    let app = [("app.go", "package app\nimport _ \"example.com/lib.git\"")];
    let mut world =
        World::app(&["lib.git@v1.0.0"], &app, &[module("lib.git@v1.0.0", &[], &[("a.go", "package a")])]);
    // With `.git` in the path go asks no server about the repository, and GOVCS stops it before git.
    world.set("GOPROXY", format!("{},direct", world.env["GOPROXY"]));
    world.write("../db/1.json", entry("GO-1", "lib.git", &["0", "1.0.1"]).to_string());
    let report = world.modclash("upgrade --security --no-types --db ../db --format json").exits(1).json();
    assert_eq!((statuses(&report), &report["complete"]), (vec!["GO-1 blocked".to_owned()], &json!(true)));
}

#[test]
fn goflags_are_split_as_go_splits_them() {
    let mut world = world();
    for flags in ["-ldflags=-X=a.b=it's -modfile=other.mod", "'-ldflags=-s -w'\t\"-modfile=other.mod\""] {
        world.set("GOFLAGS", flags).modclash("check").exits(2).says("GOFLAGS has -modfile");
    }
}

#[test]
fn a_release_without_a_time_is_held_for_its_age() {
    let world = world();
    std::fs::write(world.proxy().join("example.com/lib/@v/v1.1.0.info"), r#"{"Version":"v1.1.0"}"#).unwrap();
    let report = world.report("upgrade --no-types --min-age 7d");
    assert_eq!(held(&report), ["lib age"]);
    assert!(report["held"][0]["message"].to_string().contains("has no time"));
    assert_eq!(world.report("upgrade --no-types")["changes"][0]["to"], "v1.1.0");
}

#[test]
fn with_goproxy_off_a_public_module_is_still_offline() {
    let mut world = world();
    world.set("GOPROXY", "off").set("GOPRIVATE", "private.invalid");
    world.modclash("check").exits(0).says("has no conflicts");
    world.modclash("audit example.com/lib@v1.1.0").exits(2).says("download");
    world.modclash("upgrade").exits(2).never_says("refused");
}

#[test]
fn the_go_line_of_a_dependency_is_read_as_go_reads_it() {
    for line in ["1.17.x", "v1.21.3", "1.999.3-foo", "1.21rc", "1.21.", "1.999.0rc1", "v1.17", "1.017", "1"] {
        let releases = [
            module("lib@v1.0.0", &[], &[("a.go", "package a")]),
            module("lib@v1.1.0", &[], &[("a.go", "package a")]).replace("go 1.24", &format!("go {line}")),
        ];
        let world =
            World::app(&["lib@v1.0.0"], &[("a.go", "package app\nimport _ \"example.com/lib\"")], &releases);
        let by_go = world.sh_in(&world.copy(), "go get example.com/lib@v1.1.0 && go mod tidy").code == 0;
        let taken = !world.report("upgrade --no-types")["changes"][0].is_null();
        assert_eq!(taken, by_go, "go {line}");
    }
}

#[test]
fn a_database_is_fetched_through_the_proxy_that_go_would_take() {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    // It is the database and a proxy at once. A request to a proxy has the whole address.
    let server = http::serve(move |request| {
        log.lock().unwrap().push(request.path.clone());
        let file = match request.path.rsplit('/').next() {
            Some("db.json") => json!({ "modified": "2024-01-01T00:00:00Z" }),
            Some("modules.json") => json!([{ "path": "example.com/lib", "vulns": [{ "id": "GO-1" }] }]),
            _ => entry("GO-1", "lib", &["0", "1.1.0"]),
        };
        (200, file.to_string().into_bytes())
    });
    let world = world();
    let unset = "unset http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY";
    for (settings, host, first_request) in [
        (format!("HTTP_PROXY={server}"), "db.invalid", "http://db.invalid/index/db.json"),
        (
            format!("http_proxy=http://{server} NO_PROXY=.db.invalid"),
            "db.invalid",
            "http://db.invalid/index/db.json",
        ),
        (format!("HTTP_PROXY={server} HTTPS_PROXY={server} ALL_PROXY={server}"), &server, "/index/db.json"),
    ] {
        world
            .sh(&format!("{unset}; {settings} modclash upgrade --security --no-types --db http://{host}"))
            .exits(1);
        assert_eq!(std::mem::take(&mut *asked.lock().unwrap())[0], first_request, "{settings}");
    }
}

#[test]
fn utf16_is_read_by_its_byte_order_mark_and_refused_without_one() {
    let world = world();
    let utf16 = |text: String| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
    let advisory = entry("GO-1", "lib", &["0", "1.1.0"]);
    world.write("../db/marked.json", utf16(format!("\u{feff}{advisory}")));
    world.write("../db/bare.json", utf16(advisory.to_string()));
    let report = world.report("upgrade --security --no-types --db ../db");
    assert_eq!(report["advisories"][0]["status"], "fixed");
    assert!(
        findings(&report, "not-checked")[0]["notes"][0].to_string().contains("bare.json:1:2: a zero byte")
    );
    for flags in ["upgrade --security --report", "check --list", "check --config"] {
        world
            .modclash(&format!("{flags} ../db/bare.json"))
            .exits(2)
            .says("bare.json:1:2")
            .says("byte order mark");
    }
}
