//! Every advisory that goes into `--security` comes out with a status, or is named in an incomplete report.
//! go says what each module builds, before the plan and after it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::flaws::{Flaw, Member, Repository, Use};
use crate::support::random::{Dice, faults, seeds};
use crate::support::{findings, for_all, http, list, text};

const OPEN: [&str; 2] = ["blocked", "no-fix"];

/// Writes the plan, and returns the report and the exit status.
fn secure(repository: &Repository, source: &str) -> (Value, i32) {
    let flags = repository.flags;
    let line =
        format!("no_proxy=* modclash upgrade {flags} --security --no-types --write --format json {source}");
    let done = repository.world.sh(&line);
    (done.json(), done.code)
}

fn statuses<'a>(report: &'a Value, flaw: &Flaw) -> Vec<&'a str> {
    let rows =
        list(&report["advisories"]).iter().filter(|row| row["id"] == flaw.id && row["path"] == flaw.path());
    rows.map(|row| text(&row["status"])).collect()
}

fn has_any(statuses: &[&str], wanted: &[&str]) -> bool {
    statuses.iter().any(|status| wanted.contains(status))
}

/// The ids that apply to a covered member which does not suppress them. The tag `prod` only adds files, so its
/// build has all that the others have.
fn applying(repository: &Repository) -> BTreeSet<String> {
    let mut ids = BTreeSet::new();
    for member in repository.members.iter().filter(|member| member.is_covered) {
        let uses = repository.uses(member, "prod");
        let flaws = repository.flaws.iter().filter(|flaw| member.suppressed.as_ref() != Some(&flaw.id));
        let found = flaws.filter(|flaw| uses.iter().any(|used| flaw.package_in(used).is_some()));
        ids.extend(found.map(|flaw| flaw.id.clone()));
    }
    ids
}

/// Returns the argument of `--db`: a folder with entries at any depth, or a server with an index.
fn publish(dice: &mut Dice, repository: &Repository) -> String {
    let entries: Vec<Value> = repository.flaws.iter().map(|flaw| flaw.entry(dice, true)).collect();
    if dice.chance(0.6) {
        for entry in entries {
            let folder = dice.pick(&["", "2099/", "reviewed/2099/01/"]);
            let mark = dice.pick(&["", "\u{feff}"]);
            repository
                .world
                .write(&format!("../db/{folder}{}.json", text(&entry["id"])), format!("{mark}{entry}"));
        }
        return repository.world.root.join("db").display().to_string();
    }
    let mut files =
        BTreeMap::from([("/index/db.json".to_owned(), json!({ "modified": "2024-01-01T00:00:00Z" }))]);
    let mut index = Vec::new();
    for entry in entries {
        for block in list(&entry["affected"]) {
            index.push(json!({ "path": block["package"]["name"], "vulns": [{ "id": entry["id"] }] }));
        }
        files.insert(format!("/ID/{}.json", text(&entry["id"])), entry);
    }
    files.insert("/index/modules.json".into(), index.into());
    let answer = move |request: &http::Request| match files.get(&request.path) {
        Some(file) => (200, file.to_string().into_bytes()),
        None => (404, Vec::new()),
    };
    format!("http://{}", http::serve(answer))
}

#[test]
fn each_advisory_of_a_database_has_the_status_that_go_bears_out() {
    for_all(&seeds(30), |&seed| {
        let mut dice = Dice::new(seed);
        let repository = Repository::new(&mut dice);
        let (database, before) = (publish(&mut dice, &repository), applying(&repository));
        let (report, code) = secure(&repository, &format!("--db {database}"));
        let after = applying(&repository);
        let mut wrong = Vec::new();
        for flaw in &repository.flaws {
            let statuses = statuses(&report, flaw);
            let (applied, applies) = (before.contains(&flaw.id), after.contains(&flaw.id));
            let is_right = match (applied, applies) {
                (true, true) => has_any(&statuses, &OPEN),
                (true, false) => has_any(&statuses, &["fixed"]) && !has_any(&statuses, &OPEN),
                (false, false) => !has_any(&statuses, &OPEN),
                (false, true) => false,
            };
            if !is_right {
                wrong.push(format!(
                    "{} applied {applied} and applies {applies}, but is {statuses:?}",
                    flaw.id
                ));
            }
        }
        if !wrong.is_empty() {
            wrong.push(report["advisories"].to_string());
        }
        if report["complete"] != true || code != i32::from(!after.is_empty()) {
            wrong.push(format!("exit {code} with {after:?} left, and complete is {}", report["complete"]));
        }
        faults(seed, &repository.world, wrong)
    });
}

/// One finding of a scanner that has built with the tag `prod`.
struct Found<'a> {
    member: &'a Member,
    flaw: &'a Flaw,
    used: &'a Use,
}

fn govulncheck(dice: &mut Dice, found: &[Found], members: &[Member]) -> String {
    let mut messages = Vec::new();
    for member in members {
        let sbom = json!({ "modules": [{ "path": member.path }], "roots": [member.path] });
        messages.extend([json!({ "config": { "scan_mode": "source" } }), json!({ "SBOM": sbom })]);
        messages
            .push(json!({ "progress": { "message": "Checking the code against the vulnerabilities..." } }));
        for Found { flaw, used, .. } in found.iter().filter(|found| found.member.folder == member.folder) {
            let mut frame = json!({ "module": used.path, "version": used.version });
            messages.push(json!({ "finding": { "osv": flaw.id, "trace": [frame] } }));
            if let Some(package) = flaw.package_in(used) {
                frame["package"] = json!(package);
                messages.push(json!({ "finding": { "osv": flaw.id, "trace": [frame] } }));
            }
            messages.push(json!({ "osv": flaw.entry(dice, false) }));
        }
    }
    messages.iter().map(|message| format!("{message:#}\n")).collect()
}

fn osv_scanner(dice: &mut Dice, found: &[Found], root: &str) -> String {
    let mut results = Vec::new();
    for Found { member, flaw, used } in found {
        let analysis = json!({ &flaw.id: { "called": flaw.package_in(used).is_some() } });
        let package = json!({
            "package": { "name": used.path, "version": used.version[1..], "ecosystem": "Go" },
            "vulnerabilities": [flaw.entry(dice, false)],
            "groups": [{ "ids": [flaw.id], "experimental_analysis": analysis }],
        });
        results.push(json!({ "source": { "path": format!("{root}/{}/go.mod", member.folder) }, "packages": [package] }));
    }
    json!({ "results": results }).to_string()
}

fn trivy(dice: &mut Dice, found: &[Found]) -> String {
    let mut results = Vec::new();
    for Found { member, flaw, used } in found {
        let vulnerability = json!({
            "VulnerabilityID": flaw.id, "PkgName": used.path, "FixedVersion": flaw.fixes(dice).join(", "),
            "InstalledVersion": used.version[dice.below(2)..],
        });
        let target = format!("{}/go.mod", member.folder);
        results.push(json!({ "Target": target, "Type": "gomod", "Vulnerabilities": [vulnerability] }));
    }
    json!({ "SchemaVersion": 2, "Results": results }).to_string()
}

fn grype(dice: &mut Dice, found: &[Found]) -> String {
    let mut matches = Vec::new();
    for Found { member, flaw, used } in found {
        let locations = json!([{ "path": format!("/{}/go.mod", member.folder) }]);
        matches.push(json!({
            "vulnerability": { "id": flaw.id, "fix": { "versions": Vec::from_iter(flaw.fix_for(dice, used)) } },
            "artifact": { "type": "go-module", "name": used.path, "version": used.version, "locations": locations },
        }));
    }
    json!({ "matches": matches }).to_string()
}

/// Whether a gap of the report has the finding's id beside its module and version.
fn is_named(report: &Value, Found { flaw, used, .. }: &Found) -> bool {
    let module = format!("{} {}", used.path, used.version.trim_end_matches("+incompatible"));
    let gaps = findings(report, "not-checked");
    let mut notes = gaps.iter().flat_map(|gap| list(&gap["notes"])).map(text);
    report["complete"] == false && notes.any(|note| note.starts_with(&module) && note.contains(&flaw.id))
}

#[test]
fn each_finding_of_a_scanner_has_a_status_or_is_named() {
    for_all(&seeds(48), |&seed| {
        let mut dice = Dice::new(seed);
        let repository = Repository::new(&mut dice);
        let Repository { world, members, flaws, .. } = &repository;
        let scanned: Vec<Vec<Use>> = members.iter().map(|member| repository.uses(member, "prod")).collect();
        let mut found = Vec::new();
        for (member, uses) in members.iter().zip(&scanned) {
            for (flaw, used) in flaws.iter().flat_map(|flaw| uses.iter().map(move |used| (flaw, used))) {
                found.extend(flaw.covers(used).then_some(Found { member, flaw, used }));
            }
        }
        let root = dice.pick(&[world.project.to_str().unwrap(), "/github/workspace"]);
        let (contents, tells_imports) = match seed % 4 {
            0 => (govulncheck(&mut dice, &found, members), true),
            1 => (osv_scanner(&mut dice, &found, root), true),
            2 => (trivy(&mut dice, &found), false),
            _ => (grype(&mut dice, &found), false),
        };
        world.write("../report.json", contents);
        // With the host's build alone, only a scanner can tell of what the tag imports.
        let is_host_only = dice.chance(0.5);
        let builds = if is_host_only { "--platform $(go env GOOS)/$(go env GOARCH)" } else { "" };
        let tags = if is_host_only && !tells_imports { "" } else { "prod" };
        let has = |Found { member, flaw, used }: &Found| {
            let uses = repository.uses(member, tags);
            uses.iter().any(|now| now.version == used.version && flaw.package_in(now).is_some())
        };
        let counts = |found: &Found| {
            found.member.is_covered && found.member.suppressed.as_ref() != Some(&found.flaw.id) && has(found)
        };
        let counted: Vec<bool> = found.iter().map(counts).collect();
        let source = format!("--report {}/report.json {builds}", world.root.display());
        let (report, code) = secure(&repository, &source);
        let mut wrong = Vec::new();
        for (found, is_counted) in found.iter().zip(counted) {
            let statuses = statuses(&report, found.flaw);
            let is_right = if !found.member.is_covered {
                // A path from another machine does not tell two modules with one version apart.
                is_named(&report, found) || (root == "/github/workspace" && !statuses.is_empty())
            } else if is_counted && has(found) {
                has_any(&statuses, &OPEN) && code == 1
            } else if is_counted {
                has_any(&statuses, &["fixed", "blocked", "no-fix"])
            } else {
                !statuses.is_empty()
            };
            if !is_right {
                let (id, folder, version) = (&found.flaw.id, found.member.folder, &found.used.version);
                wrong.push(format!("{id} at {version} in {folder} is {statuses:?}, with exit {code}"));
            }
        }
        if report["complete"] == false && found.iter().all(|found| found.member.is_covered) {
            wrong.push(format!("the report is incomplete: {}", report["findings"]));
        }
        faults(seed, &repository.world, wrong)
    });
}
