//! `upgrade --security` and `vulnerable-version`: each source of advisories, whole and damaged.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{self, World, findings, http, list, snapshot, statuses, text};

const CASE: &str = "security/least-that-clears";

fn entry(number: u32, introduced: &str, fixed: &str) -> Value {
    let mut entry = support::entry(&format!("GO-2099-000{number}"), "net", &[introduced, fixed]);
    entry["aliases"] = json!([format!("CVE-2099-{number}")]);
    entry["summary"] = json!("An invented flaw");
    entry
}

/// The published layout, with the two advisories of the case.
fn layout() -> Vec<(String, String)> {
    let ids =
        ["GO-2099-0001", "GO-2099-0002"].map(|id| json!({ "id": id, "modified": "2024-01-01T00:00:00Z" }));
    let files = [
        ("index/db.json", json!({ "modified": "2024-01-01T00:00:00Z" })),
        ("index/modules.json", json!([{ "path": "example.com/net", "vulns": ids }])),
        ("index/vulns.json", json!([{ "id": "GO-2099-0003", "aliases": ["CVE-2099-3"] }])),
        ("ID/GO-2099-0001.json", entry(1, "0", "0.2.0")),
        ("ID/GO-2099-0002.json", entry(2, "0.2.0", "0.4.0")),
    ];
    files.map(|(name, value)| (name.to_owned(), value.to_string())).into()
}

/// Serves the layout, with `change` applied to each answer. Returns the address and the paths asked for.
fn serve(
    change: impl Fn(&str, String) -> (u16, String) + Send + Sync + 'static,
) -> (String, Arc<Mutex<Vec<String>>>) {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let address = http::serve(move |request| {
        log.lock().unwrap().push(request.path.clone());
        let file = layout().into_iter().find(|(name, _)| *name == request.path[1..]);
        let (status, body) = file.map_or((404, String::new()), |(name, body)| change(&name, body));
        (status, body.into_bytes())
    });
    (format!("http://{address}"), asked)
}

fn world() -> World {
    let mut world = World::case(CASE);
    let cache = world.root.join("cache");
    world.set("no_proxy", "127.0.0.1").set("MODCLASH_CACHE", cache.display());
    world
}

#[track_caller]
fn reaches(world: &World, arguments: &str, version: &str) -> Value {
    let report =
        world.modclash(&format!("upgrade --security --no-types --format json {arguments}")).exits(1).json();
    assert_eq!(report["changes"][0]["to"], version, "{report:#}");
    report
}

#[test]
fn a_folder_and_a_zip_in_the_published_layout_are_read() {
    let world = world();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, body) in layout() {
        world.write(&format!("../mirror/{name}"), &body);
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(body.as_bytes()).unwrap();
    }
    let zip = zip.finish().unwrap().into_inner();
    world.write("../db.zip", &zip);
    world.write("../short.zip", &zip[..zip.len() / 2]);
    world.write("../empty/notes.txt", "");
    reaches(&world, "--db ../mirror", "v0.4.0");
    reaches(&world, "--db ../db.zip", "v0.4.0");
    world.sh("rm ../mirror/ID/GO-2099-0002.json").exits(0);
    for (place, words) in [
        ("mirror", "lacks ID/GO-2099-0002.json"),
        ("short.zip", "short.zip"),
        ("empty", "no advisory"),
        ("absent", "absent"),
    ] {
        world
            .modclash(&format!("upgrade --security --db ../{place}"))
            .exits(2)
            .says(words)
            .never_says("cleared");
    }
}

#[test]
fn an_id_that_nothing_knows_is_no_clean_result() {
    let ((address, _), world) = (serve(|_, body| (200, body)), world());
    world.sh("go get example.com/net@v0.4.0").exits(0);
    for place in ["../db", &address] {
        let asked = |id: &str| {
            world.modclash(&format!("upgrade --security --no-types --db {place} --id {id}")).exits(0)
        };
        asked("go-2099-0001").says("covers no version").never_says("not everything");
        asked("GO-2099-9999").says("not everything could be checked").says("no advisory called GO-2099-9999");
    }
    // The entry is of a module that the project does not have, so only the index has its alias.
    world
        .modclash(&format!("upgrade --security --no-types --db {address} --id CVE-2099-3"))
        .exits(0)
        .says("covers no version")
        .never_says("not everything");
}

#[test]
fn a_server_learns_no_module_path_and_is_asked_once() {
    let ((address, asked), mut world) = (serve(|_, body| (200, body)), world());
    world.sh("go mod download example.com/net@v0.4.0").exits(0);
    world
        .modclash(&format!("upgrade --security --offline --db {address}"))
        .exits(2)
        .says("downloads are off");
    reaches(world.set("GOVULNDB", &address), "", "v0.4.0");
    assert!(asked.lock().unwrap().drain(..).all(|path| !path.contains("example")));
    world.modclash("upgrade --security --no-types").exits(1).says("The advisories are as of 2024-01-01");
    assert_eq!(*asked.lock().unwrap(), ["/index/db.json"]);
    world.modclash("upgrade --security --no-types --offline").says("GO-2099-0001");
    world.modclash("audit --no-types example.com/net@v0.2.0").exits(0).never_says("GO-2099");
    assert_eq!(asked.lock().unwrap().len(), 1);
}

#[test]
fn a_mirror_may_be_packed_or_lie_in_a_folder_of_its_zip() {
    let packed = |body: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(body.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let address = http::serve(move |request| {
        let file = layout().into_iter().find(|(name, _)| request.path == format!("/go/{name}.gz?key=1"));
        file.map_or((404, Vec::new()), |(_, body)| (200, packed(&body)))
    });
    let world = world();
    reaches(&world, &format!("--db http://{address}/go/?key=1"), "v0.4.0");
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, body) in layout() {
        zip.start_file(format!("vulndb/{name}.gz"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&packed(&body)).unwrap();
    }
    world.write("../db.zip", zip.finish().unwrap().into_inner());
    assert_eq!(reaches(&world, "--db ../db.zip", "v0.4.0")["complete"], true);
    for (place, why) in [("ftp://127.0.0.1/db", "its scheme"), ("file://../db", "another host")] {
        world.modclash(&format!("upgrade --security --db {place}")).exits(2).says(why);
    }
}

#[test]
fn a_copy_of_a_servers_file_is_not_taken_where_its_time_proves_nothing() {
    // The times are those of the database's git repository, or the index lags behind its own time.
    for (of_state, of_entries) in [("0001", "0001"), ("2025", "2024")] {
        let is_later = Arc::new(AtomicBool::new(false));
        let has_changed = is_later.clone();
        let (address, _) = serve(move |name, body| {
            let body = body.replace("2024", if name == "index/db.json" { of_state } else { of_entries });
            match has_changed.load(Ordering::Relaxed) {
                true => (200, body),
                false => (200, body.replace("example.com/net", "example.com/other")),
            }
        });
        let world = world();
        world.modclash(&format!("upgrade --security --no-types --db {address}")).exits(0);
        is_later.store(true, Ordering::Relaxed);
        reaches(&world, &format!("--db {address}"), "v0.4.0");
    }
}

#[test]
fn a_server_that_fails_gives_no_plan() {
    type Fault = fn(String) -> (u16, String);
    let faults: [(&str, Fault); 4] = [
        ("index/db.json", |_| (404, String::new())),
        ("index/modules.json", |_| (200, "[]".into())),
        ("ID/GO-2099-0001.json", |body| (200, body[..40].into())),
        ("ID/GO-2099-0002.json", |_| (503, String::new())),
    ];
    for (file, fault) in faults {
        let (address, _) = serve(move |name, body| if name == file { fault(body) } else { (200, body) });
        let world = world();
        let before = snapshot(&world.project);
        world
            .sh(&format!("modclash upgrade --security --no-types --write --db {address}"))
            .exits(2)
            .says(file);
        assert!(before == snapshot(&world.project));
    }
}

#[test]
fn a_malformed_entry_is_named_and_hides_no_other() {
    let world = world();
    world.write("../db/odd.json", entry(3, "0", "soon").to_string());
    let report = reaches(&world, "--db ../db", "v0.4.0");
    assert_eq!(report["complete"], false);
    assert_eq!(statuses(&report), ["GO-2099-0001 fixed", "GO-2099-0003 unknown"]);
    world.write("../db/odd.json", r#"{"id": "CVE-1", "containers": {}}"#);
    world.write("../db/more/GO-2099-0004.yaml", "id: GO-2099-0004");
    world.write("../db/.github/settings.json", "[]");
    let report = reaches(&world, "--db ../db", "v0.4.0");
    let notes: Vec<&str> = list(&findings(&report, "not-checked")[0]["notes"]).iter().map(text).collect();
    assert!(report["complete"] == false && notes.len() == 2, "{notes:?}");
    assert!(notes[0].starts_with("more/GO-2099-0004.yaml") && notes[1].starts_with("odd.json"), "{notes:?}");
}

#[test]
fn each_scanner_is_known_by_its_content() {
    let (world, osv) = (world(), entry(1, "0", "0.2.0"));
    let trace = json!([{ "module": "example.com/net", "version": "v0.1.0", "package": "example.com/net", "function": "A" }]);
    let govulncheck = [
        json!({ "config": { "scan_level": "symbol" } }),
        json!({ "finding": { "osv": "GO-2099-0001", "trace": trace } }),
        json!({ "osv": osv }),
        json!({ "osv": entry(2, "0.2.0", "0.4.0") }),
    ];
    world.write("../govulncheck", govulncheck.map(|message| format!("{message:#}\n")).concat());
    assert_eq!(reaches(&world, "--report ../govulncheck", "v0.4.0")["advisories"][0]["called"], true);
    world.sh("(echo 'go: downloading a v1.0.0'; sed 's/$/\\r/' ../govulncheck) | modclash upgrade --security --no-types --report -").exits(1).says("GO-2099-0001 (called)");

    let package = json!({ "package": { "name": "example.com/net", "version": "0.1.0", "ecosystem": "Go" }, "vulnerabilities": [osv] });
    world.write("../osv", json!({ "results": [{ "packages": [package] }] }).to_string());
    reaches(&world, "--report ../osv", "v0.2.0");
    let found = json!({
        "artifact": { "type": "go-module", "name": "example.com/net", "version": "v0.1.0" },
        "vulnerability": { "id": "GHSA-aaaa", "fix": { "versions": ["0.3.0"], "state": "fixed" } },
    });
    world.write("../grype", json!({ "matches": [found], "descriptor": {} }).to_string());
    reaches(&world, "--report ../osv --report ../grype", "v0.3.0");

    for (contents, words) in [
        ("{\"config\": {}}", "stopped before"),
        ("{\"a\": 1}", "no report of a scanner"),
        ("", "no report of a scanner"),
        ("{\n\"results\": [", "bad:3:1"),
    ] {
        world.write("../bad", contents);
        world.modclash("upgrade --security --report ../bad").exits(2).says(words);
    }
}

#[test]
fn a_suppression_holds_by_alias_until_its_last_day() {
    let world = world();
    world.write("../db/GO-2099-0001.json", entry(1, "0", "0.2.0").to_string());
    let config = |day: &str| {
        format!(
            "[security]\ndb = \"../db\"\n[[security.suppress]]\nid = \"CVE-2099-1\"\nreason = \"never called\"\nuntil = {day}\n"
        )
    };
    world.write("modclash.toml", config("2999-01-01"));
    let report = world.modclash("upgrade --security --no-types --format json").exits(0).json();
    assert_eq!((text(&report["advisories"][0]["status"]), list(&report["changes"]).len()), ("suppressed", 0));
    world.write("modclash.toml", config("2020-01-01"));
    world
        .modclash("upgrade --security --no-types")
        .exits(1)
        .says("The suppression of CVE-2099-1 ended on 2020-01-01");
}

#[test]
fn the_text_of_an_advisory_stays_text() {
    let (world, mut hostile) = (world(), entry(1, "0", "9.0.0"));
    hostile["summary"] = json!("<img src=x> \u{1b}[31m[a](b) @team\n::error::x");
    hostile["id"] = json!("GO-<b>\u{1b}[2J");
    world.write("../db/GO-2099-0001.json", hostile.to_string());
    let run = |format: &str| {
        world.modclash(&format!("upgrade --security --no-types --db ../db -v --format {format}")).exits(1)
    };
    run("text").says("GO-<b>").never_says("\u{1b}");
    run("markdown").says("GO-&lt;b&gt;").never_says("<img").never_says("<b>").never_says("\u{1b}");
    run("github").never_says("\n::error::x");
    assert_eq!(run("sarif").json()["runs"][0]["results"][0]["ruleId"], "vulnerable-version");
}

#[test]
fn diff_warns_of_an_advisory_that_a_branch_brings_in() {
    let world = world();
    world.sh("git init -q && git add -A && git commit -qm base && go get example.com/net@v0.3.0").exits(0);
    let report = world.report("diff --base HEAD --no-types --db ../db");
    let warning = findings(&report, "vulnerable-version")[0];
    assert_eq!(
        (text(&warning["status"]), text(&warning["fixes"][0]["targets"][0]["version"])),
        ("introduced", "v0.4.0")
    );
}

#[test]
fn a_plan_goes_past_a_version_that_only_may_be_affected() {
    let world = world();
    world.write("../db/GO-2099-0002.json", entry(2, "0.2.0b1", "0.3.0.1").to_string());
    assert_eq!(reaches(&world, "--db ../db", "v0.4.0")["complete"], true);
    let report = world.report("audit --no-types --no-fixes --db ../db example.com/net@v0.3.0");
    assert!(findings(&report, "vulnerable-version")[0]["notes"].to_string().contains("may or may not apply"));
}

#[test]
fn what_a_plan_brings_in_has_a_row_and_only_a_suppression_lets_it() {
    let world = world();
    world.write("modclash.toml", "[rules]\nvulnerable-version = \"off\"\n");
    reaches(&world, "--db ../db", "v0.4.0");
    world.write("modclash.toml", "[[suppress]]\nrule = \"vulnerable-version\"\nreason = \"none\"\n");
    let done = world.sh("modclash upgrade --security --no-types --db ../db --write --format json").exits(1);
    assert_eq!(statuses(&done.json()), ["GO-2099-0001 fixed", "GO-2099-0002 blocked"]);
}

#[test]
fn the_advisories_of_go_itself_are_a_notice() {
    let world = world();
    for (number, name) in [(3, "stdlib"), (4, "toolchain")] {
        let text = entry(number, "0", "1.999.0").to_string().replace("example.com/net", name);
        world.write(&format!("../db/{name}.json"), text);
    }
    world
        .modclash("upgrade --security --no-types --db ../db --id CVE-2099-4")
        .exits(0)
        .says("has 2 advisories (GO-2099-0003 and GO-2099-0004); Go 1.999.0 has none")
        .says("GO-2099-0004 is one of Go's own");
}

#[test]
fn the_password_of_a_malformed_address_is_not_shown() {
    for address in ["http://bob:hunter2#x@127.0.0.1:1/db", "http://bob:a hunter2@127.0.0.1:port/db"] {
        world().modclash(&format!("upgrade --security --db '{address}'")).exits(2).never_says("hunter2");
    }
}
