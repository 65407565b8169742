//! The JSON of govulncheck, osv-scanner, Trivy and Grype, each known by its content.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::Database;
use crate::error::{Error, Place, Result, SyntaxError};
use crate::formats::advisory::{self, Advisory, Interval, Osv};
use crate::formats::text::is_go_chatter;
use crate::formats::{Name, Version, distinct, lock};
use crate::io::files;

pub fn read(path: &Path, database: &mut Database) -> Result<()> {
    let name = if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() };
    // Lines are blanked and not removed, so that an error still has its place.
    let text: String = files::read_saved(path)?
        .lines()
        .flat_map(|line| [if is_go_chatter(line) { "" } else { line }, "\n"])
        .collect();
    let values = serde_json::Deserializer::from_str(&text)
        .into_iter::<Value>()
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| {
            let message = error.to_string();
            let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let message = format!("this is not valid JSON: {message}");
            SyntaxError { place: Place { line: error.line(), column: error.column().max(1) }, message }
                .in_file(&name)
        })?;
    let has = |key: &str| values.first().is_some_and(|first| first.get(key).is_some());
    match () {
        () if has("config") && values.len() > 1 => govulncheck(&values, database),
        () if has("config") => {
            return Err(Error::Refused(format!(
                "{name}: govulncheck stopped before it had scanned anything"
            )));
        }
        () if has("results") => values.iter().for_each(|report| osv_scanner(report, database)),
        () if has("SchemaVersion") => values.iter().for_each(|report| trivy(report, database)),
        () if has("matches") => values.iter().for_each(|report| grype(report, database)),
        () => {
            let help = "pass the output of `govulncheck -format json`, `osv-scanner --format json`, `trivy --format json` or `grype -o json`";
            return Err(Error::advised(
                format!("{name} is no report of a scanner that modclash knows"),
                help,
            ));
        }
    }
    Ok(())
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn add_osv(entry: &Value, database: &Database) {
    match Osv::deserialize(entry) {
        Ok(entry) => database.add_entry(&entry),
        Err(error) => {
            lock(&database.malformed).push(format!("{}: {error}", entry["id"].as_str().unwrap_or("an entry")))
        }
    }
}

fn govulncheck(messages: &[Value], database: &mut Database) {
    messages.iter().filter_map(|message| message.get("osv")).for_each(|entry| add_osv(entry, database));
    for finding in messages.iter().filter_map(|message| message.get("finding")) {
        let id = Name::from(text(&finding["osv"]));
        let is_new = database.found.get_or_insert_default().insert(id);
        database.called.extend(finding["trace"][0].get("function").map(|_| id));
        if is_new && !messages.iter().any(|message| message["osv"]["id"] == *id) {
            lock(&database.malformed).push(format!("{id}: the report has the finding and not its entry"));
        }
    }
}

fn osv_scanner(report: &Value, database: &mut Database) {
    let packages = items(&report["results"]).flat_map(|result| items(&result["packages"]));
    for package in packages.filter(|package| package["package"]["ecosystem"] == "Go") {
        let groups = || items(&package["groups"]);
        let (entries, scanned) =
            (|| items(&package["vulnerabilities"]), advisory::version(text(&package["package"]["version"])));
        let twins = |id: &Value| {
            let ids: Vec<&Value> = groups()
                .filter(|group| items(&group["ids"]).any(|other| other == id))
                .flat_map(|group| items(&group["ids"]))
                .collect();
            entries().filter(|entry| ids.contains(&&entry["id"])).collect::<Vec<_>>()
        };
        // Of the entries for one flaw, Go's own says most, if it covers the version at all.
        let is_first = |entry: &&Value| {
            let advisories =
                Osv::deserialize(*entry).ok().and_then(|entry| entry.advisories().ok()).unwrap_or_default();
            let covers =
                |advisory: &Advisory| scanned.as_ref().ok().is_none_or(|version| advisory.affects(*version));
            text(&entry["id"]).starts_with("GO-") && advisories.iter().any(covers)
        };
        for entry in entries().filter(|entry| is_first(entry) || !twins(&entry["id"]).iter().any(is_first)) {
            let id = text(&entry["id"]);
            if database.found.get_or_insert_default().insert(id.into()) {
                let twins = twins(&entry["id"]).into_iter().chain([entry]);
                let names = twins.flat_map(|twin| items(&twin["aliases"]).chain([&twin["id"]])).map(text);
                let mut named = entry.clone();
                if let Some(fields) = named.as_object_mut() {
                    fields.insert("aliases".into(), distinct(names.filter(|name| *name != id)).into());
                }
                add_osv(&named, database);
            }
            let is_called = |group: &Value| {
                ["experimental_analysis", "experimentalAnalysis"]
                    .iter()
                    .any(|key| group[key][id]["called"] == true)
            };
            database.called.extend(groups().any(is_called).then(|| Name::from(id)));
        }
    }
}

fn trivy(report: &Value, database: &mut Database) {
    let results =
        items(&report["Results"]).filter(|result| matches!(text(&result["Type"]), "gomod" | "gobinary"));
    for found in results.flat_map(|result| items(&result["Vulnerabilities"])) {
        let (aliases, fixed) =
            (items(&found["VendorIDs"]).map(text), text(&found["FixedVersion"]).split(','));
        add_match(
            database,
            [&found["VulnerabilityID"], &found["PkgName"], &found["Title"]].map(text),
            aliases,
            fixed,
        );
    }
}

fn grype(report: &Value, database: &mut Database) {
    for found in items(&report["matches"]).filter(|found| found["artifact"]["type"] == "go-module") {
        let (flaw, aliases) = (
            &found["vulnerability"],
            items(&found["relatedVulnerabilities"]).map(|related| text(&related["id"])),
        );
        add_match(
            database,
            [&flaw["id"], &found["artifact"]["name"], &flaw["description"]].map(text),
            aliases,
            items(&flaw["fix"]["versions"]).map(text),
        );
    }
}

/// These scanners give one fixed version for each release branch, and not where the flaw starts.
/// So below the highest, only the rest of each fix's own minor release is taken to be safe.
fn add_match<'a>(
    database: &mut Database,
    [id, path, summary]: [&str; 3],
    aliases: impl Iterator<Item = &'a str>,
    fixed: impl Iterator<Item = &'a str>,
) {
    let fixes = fixed
        .filter(|version| !version.trim().is_empty())
        .map(advisory::version)
        .collect::<Result<Vec<_>, _>>();
    let mut fixes = match fixes {
        Ok(fixes) if !id.is_empty() && !path.is_empty() => fixes,
        Ok(_) => {
            return lock(&database.malformed)
                .push(format!("a finding lacks its id or its module ({id}{path})"));
        }
        Err(why) => return lock(&database.malformed).push(format!("{id}: {why}")),
    };
    // Grype gives each match only the fix of its own branch.
    let mut known = lock(&database.by_path);
    let earlier = known
        .entry(path.into())
        .or_default()
        .extract_if(.., |advisory| advisory.id == id)
        .collect::<Vec<_>>();
    drop(known);
    fixes.extend(
        earlier.iter().flat_map(|advisory| &advisory.intervals).filter_map(|interval| interval.fixed),
    );
    fixes.sort();
    fixes.dedup();
    let next_minor = |fixed: &Version| {
        Version::parse(&format!(
            "v{}.{}.0-0",
            fixed.major(),
            fixed.minor().parse::<u64>().ok()?.saturating_add(1)
        ))
    };
    let starts = [None].into_iter().chain(fixes.iter().map(next_minor));
    let intervals = starts.zip(&fixes).map(|(introduced, fixed)| Interval {
        introduced,
        fixed: Some(*fixed),
        last_affected: None,
    });
    database.found.get_or_insert_default().insert(id.into());
    database.add(Advisory {
        id: id.into(),
        aliases: aliases.map(str::to_owned).collect(),
        summary: summary.lines().next().unwrap_or_default().to_owned(),
        path: path.into(),
        intervals: if fixes.is_empty() { vec![Interval::default()] } else { intervals.collect() },
        has_only_commits: false,
        packages: Vec::new(),
        fixed_elsewhere: Vec::new(),
    });
}
