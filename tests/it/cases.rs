//! The cases of `testdata/cases`, whose README describes the header lines.

use serde_json::Value;

use crate::support::archive::Case;
use crate::support::{MODCLASH, World, for_all, list, run, text, versions};

fn names(modules: &Value, wanted: &[&str]) -> bool {
    let known = versions(modules);
    wanted
        .iter()
        .all(|name| known.contains(*name) || list(modules).iter().any(|module| module["path"] == *name))
}

/// Confirms what the case says about go, so that its expectations rest on go and not on modclash.
fn oracle_faults(case: &Case, world: &World) -> Vec<String> {
    let fault = |(key, step)| {
        let steps: Vec<&str> = case.values("upgrade").chain([step]).collect();
        let error = world.first_error(&world.copy(), &steps);
        (error.is_some() != case.value(key).starts_with("fails"))
            .then(|| format!("{key} is wrong: {error:?}"))
    };
    [("go-build", "go build -o /dev/null ./..."), ("go-tidy", "go mod tidy && go mod tidy")]
        .into_iter()
        .filter(|(key, _)| case.values(key).next().is_some())
        .filter_map(fault)
        .collect()
}

fn report_faults(case: &Case, findings: &[Value]) -> Vec<String> {
    let fixes = || findings.iter().flat_map(|finding| list(&finding["fixes"]));
    let holds = |key: &str, words: &[&str]| match key {
        "finding" => findings
            .iter()
            .any(|f| f["rule"] == words[0] && f["severity"] == words[1] && names(&f["modules"], &words[2..])),
        "absent" => findings.iter().all(|finding| finding["rule"] != words[0]),
        "first-fix" => findings
            .iter()
            .filter_map(|finding| list(&finding["fixes"]).first())
            .any(|fix| names(&fix["targets"], words)),
        _ => fixes().any(|fix| fix["kind"] == words[0] && names(&fix["targets"], &words[1..])),
    };
    let lines = ["finding", "absent", "first-fix", "offers"]
        .into_iter()
        .flat_map(|key| case.values(key).map(move |line| (key, line)));
    lines
        .filter(|(key, line)| !holds(key, &line.split(' ').collect::<Vec<_>>()))
        .map(|(key, line)| format!("`{key}: {line}` does not hold"))
        .collect()
}

fn fix_faults(case: &Case, world: &World, findings: &[Value]) -> Vec<String> {
    let errors: Vec<&Value> = findings.iter().filter(|finding| finding["severity"] == "error").collect();
    let fixable: Vec<&Value> = if errors.is_empty() { findings.iter().collect() } else { errors };
    let fixes = fixable.iter().filter(|_| fixable.len() == 1).flat_map(|finding| list(&finding["fixes"]));
    let broken = fixes.filter(|fix| !list(&fix["commands"]).is_empty()).filter_map(|fix| {
        let why = world.apply(fix).map(|project| world.still_broken(&project)).unwrap_or_else(Some)?;
        Some(format!("the {} fix does not hold: {why}", text(&fix["kind"])))
    });
    let mut faults: Vec<String> = broken.collect();
    if case.values("solution").next().is_some() {
        let (project, targets) =
            (world.copy(), case.value("run").split(' ').filter(|word| word.contains('@')));
        let done = run(world.command(&MODCLASH, &project).args(["fix", "--write"]).args(targets));
        let why =
            if done.code == 0 { world.still_broken(&project) } else { Some(done.stdout + &done.stderr) };
        faults.extend(why.map(|why| format!("`fix --write` does not hold: {why}")));
    }
    faults
}

fn hold(folder: &str) {
    for_all(&Case::all(folder), |case| {
        let world = World::of(case);
        let done = world.modclash(&format!("{} --format json", case.value("run")));
        let report = done.json();
        let findings = list(&report["findings"]);
        let mut faults =
            [report_faults(case, findings), fix_faults(case, &world, findings), oracle_faults(case, &world)]
                .concat();
        if case.values("modules").next().is_some() {
            let (project, upgrade) = (world.copy(), case.values("upgrade").collect::<Vec<_>>());
            upgrade
                .iter()
                .for_each(|step| _ = world.first_error(&project, &[step, "go mod tidy", "go mod tidy"]));
            faults.extend(
                (world.build_list(&project) != versions(&report["modules"]))
                    .then(|| "go selects other modules".into()),
            );
        }
        if done.code.to_string() != case.value("exit") {
            faults.push(format!("exit {}", done.code));
        }
        if world.report(case.value("run")) != report {
            faults.push("the report differs with warm caches".into());
        }
        faults.into_iter().map(|fault| format!("{}: {fault}", case.name)).collect()
    });
}

#[test]
fn check() {
    hold("check");
}

#[test]
fn audit() {
    hold("audit");
}

#[test]
fn fix() {
    hold("fix");
}

#[test]
fn types() {
    hold("types");
}

#[test]
fn rules() {
    hold("rules");
}
