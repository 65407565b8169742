//! Every case in every format, judged by programs and schemas that are not modclash's.

use serde_json::Value;

use crate::support::archive::Case;
use crate::support::{World, for_all, list, repository};

fn validator(file: &str) -> jsonschema::Validator {
    jsonschema::validator_for(
        &serde_json::from_str(&std::fs::read_to_string(repository(file)).unwrap()).unwrap(),
    )
    .unwrap()
}

#[test]
fn reports_match_the_schema_and_graphviz_accepts_the_pictures() {
    let schema = validator("docs/report.schema.json");
    let mut cases = Case::all("");
    cases.retain(|case| case.has("run"));
    for_all(&cases, |case| {
        let world = World::of(case);
        let done = world.modclash(&format!(
            "{} --format github -v --also json=../json --also sarif=../sarif",
            case.value("run")
        ));
        let [report, sarif]: [Value; 2] =
            ["../json", "../sarif"].map(|file| serde_json::from_str(&world.read(file)).unwrap());
        let mut faults: Vec<String> = schema.iter_errors(&report).map(|error| error.to_string()).collect();
        for result in
            list(&sarif["runs"][0]["results"]).iter().filter(|result| result["baselineState"] != "unchanged")
        {
            let place = &result["locations"][0]["physicalLocation"];
            let annotation = format!(
                "file={},line={},",
                place["artifactLocation"]["uri"].as_str().unwrap(),
                place["region"]["startLine"]
            );
            faults.extend(
                (!done.stdout.contains(&annotation))
                    .then(|| format!("SARIF has {annotation} and no annotation does")),
            );
        }
        let change = case
            .value("run")
            .split_once(' ')
            .filter(|(command, _)| {
                matches!(*command, "check" | "audit") && !case.value("run").contains("--recursive")
            })
            .map_or("", |(_, change)| change)
            .replace("--test", "");
        for scene in ["", "--all"]
            .into_iter()
            .filter(|_| ["go.mod", "go.work"].iter().any(|file| world.project.join(file).exists()))
        {
            let drawn = world.sh(&format!("set -o pipefail; modclash graph {change} {scene} | dot -Tsvg"));
            faults.extend(
                (drawn.code != 0 || !drawn.stderr.is_empty() || drawn.stdout.contains("/go@"))
                    .then_some(drawn.stderr),
            );
        }
        faults.into_iter().map(|fault| format!("{}: {fault}", case.name)).collect()
    });
}

#[test]
fn why_and_fix_match_their_schemas() {
    let world = World::case("check/split-imported");
    assert!(validator("docs/why.schema.json").is_valid(&world.report("why example.com/box")));
    assert!(validator("docs/report.schema.json").is_valid(&world.report("fix --verify")));
}

#[test]
fn pictures_follow_the_extension_and_link_only_public_modules() {
    let mut world = World::case("fix/no-release-helps");
    world.set("GOPRIVATE", "example.com/sh*").set("GONOPROXY", "none");
    world.modclash("graph example.com/box/v2@v2.0.0 -o ../a.svg").exits(0);
    let svg = world.read("../a.svg");
    assert!(svg.contains("pkg.go.dev/example.com/chart") && !svg.contains("pkg.go.dev/example.com/shim"));
    assert!(svg.contains("✕ example.com/shim") && svg.contains("Fix: drop"));
    world.modclash("graph --format mermaid").exits(0).says("flowchart LR").says("no conflicts");
    world.modclash("graph --focus example.com/box --depth 1").exits(0).says("Who leads to");
    world.modclash("graph --format json").exits(2);
    let go = world.sh("go env GOROOT").stdout;
    world
        .set("PATH", format!("{}/bin", go.trim()))
        .modclash("graph --format png")
        .exits(2)
        .says("install graphviz");
}
