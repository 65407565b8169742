//! `upgrade`, `--security` and `fix` on random repositories with pins, beside a script that moves those by hand.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

use crate::support::random::{Dice, faults, seeds};
use crate::support::staged::{Plot, RELEASES, Role, kube, staged};
use crate::support::{World, entry, for_all, held, snapshot, statuses};

const IS_SOUND: [&str; 3] = ["GOWORK=off go mod tidy -diff", "GOWORK=off go vet ./...", "go vet ./..."];

/// The releases of `kube` that the script can take in every member, by go's word.
fn working_releases(plot: &Plot, world: &World) -> Vec<usize> {
    let works = |release: &usize| {
        let project = world.copy();
        // go would put up with a pin to nowhere, as long as it reads nothing of that module.
        let pins = plot
            .staging(*release)
            .into_iter()
            .map(|stage| format!("example.com/stage{stage}@{}", staged(*release)));
        let look_up = format!("go list -m {}", Vec::from_iter(pins).join(" "));
        if world.sh_in(&world.root, &look_up).code != 0 {
            return false;
        }
        plot.members.iter().all(|member| {
            let script = plot.script(member.role, *release);
            let line = format!("export GOWORK=off; {script} && go mod tidy && go vet ./...");
            world.sh_in(&project.join(&member.folder), &line).code == 0
        })
    };
    (0..RELEASES).filter(works).collect()
}

/// The version whose code a member has of each module that its go.mod lists.
fn code_in(world: &World, folder: &Path) -> BTreeMap<String, String> {
    let format = "{{.Path}} {{with .Replace}}{{.Version}}{{else}}{{.Version}}{{end}}";
    let listed = "go mod edit -json | jq -r '.Require[].Path'";
    let printed =
        world.sh_in(folder, &format!("GOWORK=off go list -m -f '{format}' $({listed})")).exits(0).stdout;
    let lines = printed.lines().filter_map(|line| line.strip_prefix("example.com/")?.split_once(' '));
    lines.map(|(name, version)| (name.to_owned(), version.to_owned())).collect()
}

/// What is wrong with a project that should have this release of `kube`.
fn state_faults(plot: &Plot, world: &World, project: &Path, release: usize) -> Vec<String> {
    if let Some(error) = world.first_error(project, &IS_SOUND) {
        return vec![error];
    }
    let mut found = Vec::new();
    let mut versions: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for member in &plot.members {
        let folder = project.join(&member.folder);
        for (name, version) in code_in(world, &folder) {
            // Where no pin applies, another module may raise a staging module further.
            if !name.starts_with("stage") {
                versions.entry(name).or_default().insert(version);
            } else if version < staged(release) {
                found.push(format!("{} has {name} {version}", member.folder));
            }
        }
        let pins = world.sh_in(&folder, "grep -o '=> example.com/stage.*' go.mod").stdout;
        let staging = match member.role {
            Role::Whole => plot.staging(release),
            Role::SamePin => vec![0],
            Role::Unpinned => Vec::new(),
        };
        let expected = staging.iter().map(|stage| format!("=> example.com/stage{stage} {}", staged(release)));
        if BTreeSet::from_iter(pins.lines().map(str::to_owned)) != expected.collect() {
            found.push(format!("{} has these pins for {}:\n{pins}", member.folder, kube(release)));
        }
    }
    if versions["kube"] != BTreeSet::from([kube(release)]) {
        found.push(format!("kube is at {:?}, and not at {}", versions["kube"], kube(release)));
    }
    found.extend(versions.iter().filter(|(_, all)| all.len() > 1).map(|differing| format!("{differing:?}")));
    found
}

/// Runs a command with `--write` on a copy. It has to end at this release, as its printed commands do.
fn written_faults(plot: &Plot, world: &World, command: &str, release: usize) -> (Value, Vec<String>) {
    let project = world.copy();
    let done = world.sh_in(&project, &format!("modclash {command} --recursive --write --format json"));
    if done.code > 1 {
        return (Value::Null, vec![format!("{command}: {done:?}")]);
    }
    let report = done.json();
    let mut found = state_faults(plot, world, &project, release);
    let go_mods = |project: &Path| {
        let mut files = snapshot(project);
        files.retain(|name, _| name.ends_with("go.mod"));
        files
    };
    match world.apply(&report["plan"]) {
        Ok(by_commands) if go_mods(&by_commands) == go_mods(&project) => {}
        other => found.push(format!("the commands do not give what was written: {other:?}")),
    }
    let is_released = command.contains("--move-pins");
    for member in &plot.members {
        let has_spec = code_in(world, &world.project.join(&member.folder)).contains_key("spec");
        let kept =
            world.sh_in(&project.join(&member.folder), "grep 'spec v1.0.0 // A decision.' go.mod").code == 0;
        if (kept && is_released && has_spec) || (!kept && !is_released) {
            found.push(format!("the pin of spec in {}", member.folder));
        }
    }
    (report, found.into_iter().map(|fault| format!("{command}: {fault}")).collect())
}

#[test]
fn upgrade_takes_the_family_as_far_as_the_script_can() {
    for_all(&seeds(6), |&seed| {
        let mut dice = Dice::new(seed);
        let plot = Plot::new(&mut dice);
        let world = plot.build();
        let mut allowed = working_releases(&plot, &world);
        let (young, first_young) = plot.young;
        let has_young = |release: usize| plot.staging(release).contains(&young);
        let kept = dice.pick(&plot.staging(0));
        let hold = format!("--hold example.com/stage{kept}");
        let flag = dice.pick(&["", "", "--move-pins", "--patch", "--min-age 7d", &hold]);
        match flag {
            "--patch" => allowed.retain(|release| *release < 2),
            "--min-age 7d" => allowed.retain(|release| !has_young(*release) || *release < first_young),
            _ if flag == hold => {
                allowed.retain(|release| *release == 0 || !plot.staging(*release).contains(&kept))
            }
            _ => {}
        }
        let newest = allowed[allowed.len() - 1];
        let (report, mut found) = written_faults(&plot, &world, &format!("upgrade {flag}"), newest);
        if !report.is_null() {
            let holds = held(&report);
            let has_hold = |name: &str| holds.iter().any(|hold| hold.starts_with(name));
            if has_hold("kube") != (newest < RELEASES - 1) || (has_hold("stage") && !plot.is_versioned) {
                found.push(format!("upgrade {flag} holds {holds:?}"));
            }
        }
        faults(seed, &world, found)
    });
}

#[test]
fn an_advisory_on_a_staging_module_moves_the_family_no_further_than_it_has_to() {
    for_all(&seeds(4), |&seed| {
        let mut dice = Dice::new(seed);
        // Where no pin applies, stage0 would be raised by itself.
        let plot = Plot::new(&mut dice).with_whole_pins();
        let world = plot.build();
        let fixed = 1 + dice.below(RELEASES);
        world.write("../db/GO-1.json", entry("GO-1", "stage0", &["0", &staged(fixed)[1..]]).to_string());
        let command = format!("upgrade --security --db {}", world.root.join("db").display());
        let first = working_releases(&plot, &world).into_iter().find(|release| *release >= fixed);
        let (report, mut found) = written_faults(&plot, &world, &command, first.unwrap_or(0));
        let expected = if first.is_some() { "GO-1 fixed" } else { "GO-1 blocked" };
        if !report.is_null() && statuses(&report) != [expected] {
            found.push(report["advisories"].to_string());
        }
        faults(seed, &world, found)
    });
}

#[test]
fn fix_takes_the_pins_along_or_writes_nothing() {
    for_all(&seeds(4), |&seed| {
        let mut dice = Dice::new(seed);
        let plot = Plot::new(&mut dice);
        let world = plot.build();
        let release = 1 + dice.below(RELEASES - 1);
        let command = format!("fix example.com/kube@{}", kube(release));
        if working_releases(&plot, &world).contains(&release) {
            return faults(seed, &world, written_faults(&plot, &world, &command, release).1);
        }
        let project = world.copy();
        let done = world.sh_in(&project, &format!("modclash {command} --recursive --write"));
        let is_refused = done.code != 0 && snapshot(&project) == snapshot(&world.project);
        faults(seed, &world, (!is_refused).then(|| format!("{command}: {done:?}")))
    });
}
