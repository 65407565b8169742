//! The cases of `testdata/cases`, whose README describes the header lines.

use serde_json::Value;

use crate::support::archive::Case;
use crate::support::{MODCLASH, World, for_all, list, run, snapshot, text, versions};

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
    let steps = [
        ("go-build", "go build -o /dev/null ./..."),
        ("go-tidy", "go mod tidy && go mod tidy"),
        ("go-run", "go run ."),
    ];
    let mut faults: Vec<String> =
        steps.into_iter().filter(|(key, _)| case.has(key)).filter_map(fault).collect();
    for command in case.values("go-fails") {
        let project = world.copy();
        let steps: Vec<&str> =
            [command].into_iter().chain(case.values("upgrade")).chain(["go mod tidy"]).collect();
        faults.extend(world.first_error(&project, &steps));
        if world.first_error(&project, &[command]).is_none() {
            faults.push(format!("`{command}` passes after the upgrade"));
        }
    }
    faults
}

fn script_faults(case: &Case, mut world: World) -> Vec<String> {
    let mut faults = oracle_faults(case, &world);
    world.set("MODCLASH", &*MODCLASH);
    for line in case.values("script") {
        let done = world.sh(line);
        if done.code != 0 {
            faults.push(format!("`{line}` fails: {done:?}"));
        }
    }
    faults.into_iter().map(|fault| format!("{}: {fault}", case.name)).collect()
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
    if case.has("writes") {
        faults.extend(write_faults(case, world));
    } else if case.has("solution") {
        let (project, targets) =
            (world.copy(), case.value("run").split(' ').filter(|word| word.contains('@')));
        let done = run(world.command(&MODCLASH, &project).args(["fix", "--write"]).args(targets));
        let why =
            if done.code == 0 { world.still_broken(&project) } else { Some(done.stdout + &done.stderr) };
        faults.extend(why.map(|why| format!("`fix --write` does not hold: {why}")));
    }
    faults
}

fn write_faults(case: &Case, world: &World) -> Vec<String> {
    let project = world.copy();
    // What lies beside the project has to lie beside its copy too.
    let from_the_root = |line: &str| line.replace(" ../", &format!(" {}/", world.root.display()));
    let run = from_the_root(case.value("run"));
    let done = world.sh_in(&project, &format!("modclash {run} --write"));
    if done.code.to_string() != case.values("write-exit").next().unwrap_or("0") {
        return vec![format!("with --write: {done:?}")];
    }
    let mut faults = Vec::new();
    for (folder, modules) in case.values("writes").filter_map(|line| line.split_once(' ')) {
        let list =
            "go list -m -f '{{.Path}}@{{with .Replace}}{{.Version}}{{else}}{{.Version}}{{end}}' all go";
        let listed = world.sh_in(&project.join(folder), list).stdout;
        faults.extend(
            modules
                .split(' ')
                .filter(|module| listed.lines().all(|line| line != *module))
                .map(|module| format!("{folder} lacks {module}")),
        );
    }
    for (file, wanted) in case.values("contains").filter_map(|line| line.split_once(' ')) {
        faults.extend(
            (!std::fs::read_to_string(project.join(file)).unwrap().contains(wanted))
                .then(|| format!("{file} lacks {wanted}")),
        );
    }
    for line in case.values("after") {
        faults.extend(world.first_error(&project, &[&from_the_root(line)]));
    }
    let is_changed = snapshot(&project) != snapshot(&world.project);
    faults.extend(
        world
            .first_error(
                &project,
                &["cp go.mod ../tidy.mod && go mod tidy && diff go.mod ../tidy.mod >&2 && rm ../tidy.mod"],
            )
            .filter(|_| is_changed),
    );
    faults.extend(world.still_broken(&project));
    faults
}

fn list_faults(case: &Case, report: &Value) -> Vec<String> {
    let lists = [
        ("held", "held", "path", "reason"),
        ("advisory", "advisories", "id", "status"),
        ("move", "moves", "from", "to"),
        ("repair", "repairs", "file", "confidence"),
    ];
    let faults = lists.into_iter().flat_map(|(key, field, first, second)| {
        let is_listed = move |line: &&str| {
            list(&report[field])
                .iter()
                .any(|row| format!("{} {}", text(&row[first]), row[second].as_str().unwrap_or("-")) == *line)
        };
        case.values(key)
            .filter(move |line| !is_listed(line))
            .map(move |line| format!("`{key}: {line}` does not hold"))
    });
    faults.collect()
}

fn hold(folder: &str) {
    for_all(&Case::all(folder), |case| {
        let world = World::of(case);
        if case.has("script") {
            return script_faults(case, world);
        }
        let done = world.modclash(&format!("{} --format json", case.value("run")));
        let report = done.json();
        let findings = list(&report["findings"]);
        let mut faults = [
            report_faults(case, findings),
            list_faults(case, &report),
            fix_faults(case, &world, findings),
            oracle_faults(case, &world),
        ]
        .concat();
        if case.has("modules") {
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
fn builds() {
    hold("builds");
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

#[test]
fn monorepo() {
    hold("monorepo");
}

#[test]
fn upgrade() {
    hold("upgrade");
}

#[test]
fn security() {
    hold("security");
}

#[test]
fn migrate() {
    hold("migrate");
}

#[test]
fn startup() {
    hold("startup");
}

#[test]
fn writing() {
    hold("writing");
}

#[test]
fn outside() {
    hold("outside");
}

#[test]
fn tests() {
    hold("tests");
}

#[test]
fn search() {
    hold("search");
}

#[test]
fn repair() {
    hold("repair");
}

#[test]
fn pins() {
    hold("pins");
}
