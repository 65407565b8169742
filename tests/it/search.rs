//! The solver against brute force, with go as the judge of every result.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::apis::path;
use crate::support::evolving::{self, Build, Fault, PackageId, Pins, Trial, Written};
use crate::support::random::{Dice, faults, seeds, seeds_and};
use crate::support::solvable::{RELEASES, State, Universe, state_in, version};
use crate::support::{World, for_all, list, snapshot, text};

const IS_SOUND: &str = "cp go.mod go.old && go mod tidy && diff go.mod go.old && rm go.old && go build ./...";

/// Whether no module of `low` is absent from `high` or newer than there, and one is older.
fn is_below(low: &State, high: &State) -> bool {
    low.iter().all(|(module, release)| high.get(module) >= Some(release))
        && low.iter().any(|(module, release)| high[module] > *release)
}

fn is_lowered(state: &State, from: &State) -> bool {
    state.iter().any(|(module, release)| from.get(module) > Some(release))
}

fn is_unsound(world: &World, project: &Path, working: &[State]) -> Option<String> {
    let done = world.sh_in(project, IS_SOUND);
    (done.code != 0 || !working.contains(&state_in(project)))
        .then(|| format!("{:?} does not hold: {done:?}", state_in(project)))
}

/// Whether a module that the project builds is older than at the start.
fn lowers_the_build(universe: &evolving::Universe, state: &State) -> bool {
    let mut built = state.clone();
    built.remove(&universe.kit());
    is_lowered(&built, &universe.start)
}

/// The working builds that a plan may end in.
fn allowed_builds(universe: &evolving::Universe, pins: &Pins) -> Vec<Build> {
    let mut builds = universe.working_builds(pins);
    builds.retain(|build| !universe.brings_in_retracted(&build.state));
    builds
}

/// What holds for every plan: go takes it, and it brings in no retracted release.
fn check_plan(trial: &Trial) -> Result<(), Fault> {
    trial.check_written()?;
    if trial.universe.brings_in_retracted(&trial.written().state) {
        return Err(Fault::new("retracted", "the plan brings in a retracted release"));
    }
    Ok(())
}

/// What holds for every plan of `upgrade`.
fn check_upward_plan(trial: &Trial, report: &Value) -> Result<(), Fault> {
    check_plan(trial)?;
    let written = trial.written();
    if lowers_the_build(trial.universe, &written.state) {
        return Err(Fault::new("lowered", "the plan lowers a module"));
    }
    if written.has_other_directives
        || written.pins.keys().any(|module| !trial.universe.pins.contains_key(module))
    {
        return Err(Fault::new("directive", "the plan adds a directive"));
    }
    if report["complete"] != true {
        return Err(Fault::new("incomplete", report["findings"].to_string()));
    }
    Ok(())
}

/// A working build with some modules moved, if possible so that it breaks. It has few errors, so that a
/// wrong verdict on one does not hide behind the others.
fn nearby_build(dice: &mut Dice, universe: &evolving::Universe, working: &[Build], moves: usize) -> Build {
    let mut attempts = 0;
    loop {
        let mut wanted = working[dice.below(working.len())].state.clone();
        for _ in 0..moves {
            let module = dice.below(universe.modules.len());
            wanted.insert(module, dice.below(universe.modules[module].len()));
        }
        let build = universe.build(&wanted, &universe.pins);
        attempts += 1;
        if !build.works || attempts == 10 {
            return build;
        }
    }
}

#[test]
fn the_model_of_the_worlds_agrees_with_go() {
    let (tried, working) = (AtomicUsize::new(0), AtomicUsize::new(0));
    for_all(&seeds(6), |&seed| {
        let mut dice = Dice::new(seed);
        let universe = evolving::Universe::new(&mut dice);
        let (trial, builds) = (Trial::new(&universe), universe.working_builds(&universe.pins));
        let mut verdict = Ok(());
        for moves in [0, 0, 1, 1, 2] {
            let build = nearby_build(&mut dice, &universe, &builds, moves);
            tried.fetch_add(1, Ordering::Relaxed);
            working.fetch_add(usize::from(build.works), Ordering::Relaxed);
            let is_listed = builds.iter().any(|other| other.state == build.state);
            let complaint = trial.complaint(&build.state, &universe.pins);
            if build.works != complaint.is_none() || build.works != is_listed {
                let state = universe.describe(&build.state);
                let detail = format!(
                    "{state} works: {}; brute force has it: {is_listed}; go: {complaint:?}",
                    build.works
                );
                verdict = Err(Fault::new("model", detail));
                break;
            }
        }
        trial.faults("model", seed, verdict)
    });
    eprintln!("{working:?} of {tried:?} states work");
}

/// A raise of a direct module that breaks the project.
struct Raise {
    module: usize,
    release: usize,
    /// The working states that have this release and the project's pins.
    ways: Vec<State>,
}

/// One breaking raise for each direct module that has any: those with a way out, or those without.
fn breaking_raises(dice: &mut Dice, universe: &evolving::Universe, has_way_out: bool) -> Vec<Raise> {
    let builds = allowed_builds(universe, &universe.pins);
    let mut raises = Vec::new();
    for module in universe.direct() {
        let mut releases = Vec::new();
        for release in universe.start[&module] + 1..=universe.newest(module) {
            let is_possible = builds.iter().any(|build| build.state[&module] == release);
            if is_possible == has_way_out
                && !universe.modules[module][release].is_retracted
                && !universe.raised(module, release).works
            {
                releases.push(release);
            }
        }
        if releases.is_empty() || universe.pins.contains_key(&module) {
            continue;
        }
        let release = dice.pick(&releases);
        let ways = builds.iter().filter(|build| build.state[&module] == release);
        raises.push(Raise { module, release, ways: ways.map(|build| build.state.clone()).collect() });
    }
    raises
}

/// How far apart two states are. Each module that differs counts, and so do the releases between.
fn distance(from: &State, to: &State) -> u32 {
    let mut sum = 0;
    for (module, release) in to {
        let steps = release.abs_diff(from.get(module).copied().unwrap_or(*release));
        if steps > 0 {
            sum += 2 + steps.ilog2();
        }
    }
    sum
}

/// Draws cases, each with its difficulty, and takes the hardest. Most random cases are easy, but a bug may
/// need one of those, so the number of draws varies.
fn hardest<T>(dice: &mut Dice, draw: impl Fn(&mut Dice) -> Option<(u32, T)>) -> T {
    let (count, mut cases) = (dice.pick(&[1, 3, 8, 16]), Vec::new());
    while cases.len() < count {
        cases.extend(draw(dice));
    }
    cases.into_iter().max_by_key(|(difficulty, _)| *difficulty).unwrap().1
}

/// The difficulty is the distance from what `go get` gives to the nearest way out.
fn draw_raise(dice: &mut Dice, has_way_out: bool) -> Option<(u32, (evolving::Universe, Raise))> {
    let universe = evolving::Universe::new(dice);
    let mut raises = breaking_raises(dice, &universe, has_way_out);
    if raises.is_empty() {
        return None;
    }
    let raise = raises.swap_remove(dice.below(raises.len()));
    let raised = universe.raised(raise.module, raise.release).state;
    let difficulty = raise.ways.iter().map(|way| distance(&raised, way)).min().unwrap_or(0);
    Some((difficulty, (universe, raise)))
}

fn check_fix(trial: &mut Trial, raise: &Raise) -> Result<(), Fault> {
    let (universe, before) = (trial.universe, trial.go_mod_text());
    let &Raise { module, release, ref ways } = raise;
    let done =
        trial.modclash(&format!("fix --write {}@{}", path(module), universe.version(module, release)))?;
    if done.code == 0 {
        check_plan(trial)?;
    } else if trial.go_mod_text() != before {
        return Err(Fault::new("exit", "go.mod has changed, and the exit status is 1"));
    }
    let Written { state: found, pins, has_other_directives } = trial.written();
    if done.code == 0 && found[&module] < release {
        return Err(Fault::new("lowered", "the named module is lower than was asked"));
    }
    let Some(way) = ways.first() else { return Ok(()) };
    if done.code != 0 {
        return Err(trial.beaten_by("missed", way, &universe.pins));
    }
    if has_other_directives || pins != universe.pins {
        return Err(trial.beaten_by("directive", way, &universe.pins));
    }
    // A fix need not take back what the `go get` and its tidy raise, which may be the named module itself.
    let raised = trial.after_go_get(module, release);
    if found[&module] > release.max(raised.get(&module).copied().unwrap_or(release)) {
        return Err(trial.beaten_by("overshot", way, &universe.pins));
    }
    let upward: Vec<&State> = ways.iter().filter(|way| !is_lowered(way, &universe.start)).collect();
    if let Some(way) = upward.first()
        && lowers_the_build(universe, &found)
    {
        return Err(trial.beaten_by("lowered", way, &universe.pins));
    }
    let mut lesser = upward.iter().filter(|way| !is_lowered(way, &raised) && is_below(way, &found));
    match lesser.find(|way| trial.is_within_reach(way, &universe.pins)) {
        Some(way) => Err(trial.beaten_by("not-least", way, &universe.pins)),
        None => Ok(()),
    }
}

#[test]
fn fix_finds_a_least_state_whenever_there_is_one() {
    // One module raises another on the way in 26 and 498, and further than needed in 105 and 174. In 66 the upgrade
    // brings in a retracted release, and in 127, 168, 189 and 259 tidy takes a module to its latest. In 79 a
    // module comes down by itself.
    for_all(&seeds_and(10, &[26, 66, 79, 105, 127, 168, 174, 189, 259, 498]), |&seed| {
        let mut dice = Dice::new(seed);
        let has_way_out = dice.chance(0.85);
        let (universe, raise) = hardest(&mut dice, |dice| draw_raise(dice, has_way_out));
        let mut trial = Trial::new(&universe);
        let verdict = check_fix(&mut trial, &raise);
        trial.faults("fix", seed, verdict)
    });
}

fn direct_part(universe: &evolving::Universe, state: &State) -> State {
    universe.direct().into_iter().map(|module| (module, state[&module])).collect()
}

/// The direct modules that are not at their newest must be held, and the pinned ones for that reason.
fn check_held(universe: &evolving::Universe, direct: &State, report: &Value) -> Result<(), Fault> {
    let mut expected = BTreeSet::new();
    for (&module, &release) in direct {
        if release < universe.newest(module) {
            expected.insert(path(module));
        }
    }
    let mut held = BTreeSet::new();
    for row in list(&report["held"]) {
        let is_pinned = universe.pins.keys().any(|module| row["path"] == path(*module));
        if is_pinned && row["reason"] != "replace" {
            return Err(Fault::new("held", format!("a pin is held for another reason: {row}")));
        }
        held.insert(text(&row["path"]).to_owned());
    }
    if held != expected {
        return Err(Fault::new(
            "held",
            format!("{held:?} are held, and {expected:?} are not at their newest"),
        ));
    }
    Ok(())
}

fn check_upgrade(trial: &mut Trial) -> Result<(), Fault> {
    let universe = trial.universe;
    let done = trial.modclash("upgrade --write")?;
    if done.code != 0 {
        return Err(Fault::new("exit", format!("exit status 1: {}", done.stderr)));
    }
    let (report, written) = (done.json(), trial.written());
    check_upward_plan(trial, &report)?;
    if written.pins != universe.pins {
        return Err(Fault::new("directive", "the plan changes a pin"));
    }
    let found = direct_part(universe, &written.state);
    for Build { state, .. } in allowed_builds(universe, &universe.pins).iter().rev() {
        if !is_lowered(state, &universe.start) && is_below(&found, &direct_part(universe, state)) {
            return Err(trial.beaten_by("not-newest", state, &universe.pins));
        }
    }
    check_held(universe, &found, &report)?;
    let after_first = trial.go_mod_text();
    if trial.modclash("upgrade --write")?.code != 0 || trial.go_mod_text() != after_first {
        let first = universe.describe(&written.state);
        return Err(Fault::new("unsettled", format!("a second run does not leave {first} as it is")));
    }
    Ok(())
}

/// The difficulty is the distance from the newest releases to the nearest working state, as long as the
/// start is not nearer to that state.
fn draw_upgrade(dice: &mut Dice) -> Option<(u32, evolving::Universe)> {
    let universe = evolving::Universe::new(dice);
    let newest = universe.direct().into_iter().map(|module| (module, universe.newest(module))).collect();
    let newest = universe.build(&newest, &universe.pins).state;
    let mut builds = allowed_builds(&universe, &universe.pins);
    builds.retain(|build| !is_lowered(&build.state, &universe.start));
    let nearest = &builds.iter().min_by_key(|build| distance(&newest, &build.state))?.state;
    Some((distance(&newest, nearest).min(distance(&universe.start, nearest)), universe))
}

#[test]
fn no_working_state_is_newer_than_an_upgrade() {
    // In 190, `go get` fails at a package that the project does not need.
    for_all(&seeds_and(10, &[190]), |&seed| {
        let universe = hardest(&mut Dice::new(seed), draw_upgrade);
        let mut trial = Trial::new(&universe);
        let verdict = check_upgrade(&mut trial);
        trial.faults("upgrade", seed, verdict)
    });
}

struct Advisory {
    module: usize,
    /// The affected package, unless all are.
    package: Option<PackageId>,
    /// Whether each release is affected.
    affected: Vec<bool>,
}

impl Advisory {
    /// Most cover the project's release and end later. The flaw may come back, and may never be fixed.
    fn new(dice: &mut Dice, universe: &evolving::Universe) -> Self {
        let module = dice.below(universe.kit());
        let (count, now) =
            (universe.modules[module].len(), universe.start.get(&module).copied().unwrap_or(0));
        let mut affected = vec![false; count];
        if dice.chance(0.8) {
            let fixed = now + 1 + dice.below(count - now);
            affected[dice.below(now + 1)..fixed].fill(true);
        }
        if dice.chance(0.4) || !affected.contains(&true) {
            let introduced = dice.below(count);
            affected[introduced..=introduced + dice.below(count - introduced)].fill(true);
        }
        let package = PackageId { module, index: dice.below(PackageId::PER_MODULE) };
        Self { module, package: dice.chance(0.3).then_some(package), affected }
    }

    fn entry(&self, id: &str, universe: &evolving::Universe) -> Value {
        let (mut events, mut was_affected) = (Vec::new(), false);
        for (release, &is_affected) in self.affected.iter().enumerate() {
            if is_affected != was_affected {
                let kind = if is_affected { "introduced" } else { "fixed" };
                events.push(json!({ kind: &universe.version(self.module, release)[1..] }));
            }
            was_affected = is_affected;
        }
        let mut affected = json!({
            "package": { "name": path(self.module), "ecosystem": "Go" },
            "ranges": [{ "type": "SEMVER", "events": events }],
        });
        if let Some(package) = self.package {
            affected["ecosystem_specific"] = json!({ "imports": [{ "path": package.path() }] });
        }
        json!({ "id": id, "affected": [affected] })
    }

    fn is_open_in(&self, build: &Build) -> bool {
        let Some(&release) = build.state.get(&self.module) else { return false };
        self.affected[release] && self.package.is_none_or(|package| build.packages.contains(&package))
    }
}

fn open_in(advisories: &[Advisory], build: &Build) -> BTreeSet<usize> {
    (0..advisories.len()).filter(|number| advisories[*number].is_open_in(build)).collect()
}

/// The sets of pins that `--security` may end with: each stays, or moves up and out of an open advisory.
fn pins_within_reach(universe: &evolving::Universe, open: &[&Advisory]) -> Vec<Pins> {
    let mut choices = vec![universe.pins.clone()];
    for (&module, &pinned) in &universe.pins {
        let unmoved = choices.clone();
        for release in pinned + 1..=universe.newest(module) {
            if !open.iter().any(|advisory| advisory.module == module && !advisory.affected[release]) {
                continue;
            }
            for mut pins in unmoved.clone() {
                pins.insert(module, release);
                choices.push(pins);
            }
        }
    }
    choices
}

fn check_security(trial: &mut Trial, advisories: &[Advisory]) -> Result<(), Fault> {
    let universe = trial.universe;
    let done = trial.modclash("upgrade --security --db ../../db --write")?;
    check_upward_plan(trial, &done.json())?;
    let written = trial.written();
    let before = open_in(advisories, &universe.build(&universe.start, &universe.pins));
    let left = open_in(advisories, &universe.build(&written.state, &written.pins));
    if !left.is_subset(&before) {
        return Err(Fault::new("brought-in", format!("{before:?} were open, and now {left:?} are")));
    }
    let open: Vec<&Advisory> = before.iter().map(|number| &advisories[*number]).collect();
    for (module, release) in &universe.pins {
        let is_affected = open.iter().any(|advisory| advisory.module == *module);
        if !is_affected && written.pins.get(module) != Some(release) {
            return Err(Fault::new("directive", "the plan changes a pin that keeps no affected version"));
        }
    }
    let mut lesser = None;
    for pins in pins_within_reach(universe, &open) {
        for build in allowed_builds(universe, &pins) {
            let still_open = open_in(advisories, &build);
            if is_lowered(&build.state, &universe.start) || !still_open.is_subset(&before) {
                continue;
            }
            if still_open.len() < left.len() {
                return Err(trial.beaten_by("not-most", &build.state, &pins));
            }
            let is_lesser = still_open.len() == left.len() && is_below(&build.state, &written.state);
            if lesser.is_none() && is_lesser && trial.is_within_reach(&build.state, &pins) {
                lesser = Some((build.state, pins.clone()));
            }
        }
    }
    if let Some((state, pins)) = lesser {
        return Err(trial.beaten_by("not-least", &state, &pins));
    }
    if done.code != i32::from(!left.is_empty()) {
        return Err(Fault::new("exit", format!("exit status {} with {left:?} open", done.code)));
    }
    Ok(())
}

/// The difficulty is the distance from the start to the nearest state that clears the most.
fn draw_advisories(dice: &mut Dice) -> Option<(u32, (evolving::Universe, Vec<Advisory>))> {
    let universe = evolving::Universe::new(dice);
    let count = 1 + dice.below(5);
    let advisories: Vec<Advisory> = (0..count).map(|_| Advisory::new(dice, &universe)).collect();
    let before = open_in(&advisories, &universe.build(&universe.start, &universe.pins));
    let mut outcomes = Vec::new();
    for build in allowed_builds(&universe, &universe.pins) {
        let left = open_in(&advisories, &build);
        if left.is_subset(&before) && !is_lowered(&build.state, &universe.start) {
            outcomes.push((left.len(), distance(&universe.start, &build.state)));
        }
    }
    let (_, difficulty) = outcomes.into_iter().min()?;
    Some((difficulty, (universe, advisories)))
}

#[test]
fn a_security_plan_clears_the_most_with_the_least() {
    // A raise blocks the release that would end two other advisories in 16, goes too far in 28, and is of a
    // module that leaves the build in 94. In 95 and 198 tidy takes a module to its latest.
    for_all(&seeds_and(10, &[16, 28, 94, 95, 198]), |&seed| {
        let (universe, advisories) = hardest(&mut Dice::new(seed), draw_advisories);
        let mut trial = Trial::new(&universe);
        for (number, advisory) in advisories.iter().enumerate() {
            let entry = advisory.entry(&format!("GO-{number}"), &universe);
            trial.world.write(&format!("../db/{number}.json"), entry.to_string());
        }
        let verdict = check_security(&mut trial, &advisories);
        trial.faults("security", seed, verdict)
    });
}

#[test]
fn advisories_that_exclude_each_other_are_weighed() {
    // Two advisories of one module exclude each other in 32 and 96, of two in 275, and one repair serves two errors in 86.
    for_all(&[32, 86, 96, 275], |&seed| {
        let mut dice = Dice::new(seed);
        let universe = Universe::new(&mut dice, 5, false);
        let world = universe.world();
        // Each advisory is a module, and whether each of its releases is affected.
        let advisories: Vec<(usize, [bool; RELEASES])> =
            (0..5).map(|_| (dice.below(5), [0.8, 0.5, 0.3, 0.15].map(|share| dice.chance(share)))).collect();
        for (number, (module, affected)) in advisories.iter().enumerate() {
            let events =
                (0..RELEASES).filter(|release| affected[*release] != (*release > 0 && affected[release - 1]));
            let events: Vec<_> = events.map(|release| json!({ if affected[release] { "introduced" } else { "fixed" }: &version(release)[1..] })).collect();
            let events = if events.is_empty() { vec![json!({ "introduced": "9.0.0" })] } else { events };
            let ranges = json!([{ "type": "SEMVER", "events": events }]);
            let entry = json!({ "id": format!("GO-{number}"), "affected": [{ "package": { "name": path(*module), "ecosystem": "Go" }, "ranges": ranges }] });
            world.write(&format!("../db/{number}.json"), entry.to_string());
        }
        let open = |state: &State| {
            advisories
                .iter()
                .map(|(module, affected)| state.get(module).is_some_and(|release| affected[*release]))
                .collect::<Vec<bool>>()
        };
        let (before, left) = (open(&state_in(&world.project)), |state: &State| {
            open(state).into_iter().filter(|is_open| *is_open).count()
        });
        let mut allowed = universe.working_states();
        allowed.retain(|state| open(state).into_iter().zip(&before).all(|(now, then)| *then || !now));
        let project = world.copy();
        let done = world.sh_in(
            &project,
            &format!("modclash upgrade --security --db {}/db --write", world.root.display()),
        );
        let found = state_in(&project);
        let better = allowed.iter().find(|state| {
            left(state) < left(&found) || (left(state) == left(&found) && is_below(state, &found))
        });
        let why = better
            .map(|better| format!("{better:?} is better than {found:?} for {advisories:?}: {}", done.stdout));
        let why = why.or((done.code != i32::from(left(&found) > 0)).then(|| format!("{done:?}")));
        faults(seed, &world, why.or_else(|| is_unsound(&world, &project, &allowed)))
    });
}

#[test]
fn a_change_to_a_repository_agrees_with_go_in_every_member() {
    let broken = AtomicUsize::new(0);
    for_all(&seeds(16), |&seed| {
        let mut dice = Dice::new(seed);
        let (universe, members) = (Universe::new(&mut dice, 4, true), ["a", "b", "c"]);
        let mut files = universe.proxy();
        for (index, name) in members.iter().enumerate() {
            let mut calls = universe.some_calls(&mut dice);
            calls.retain(|_| dice.chance(0.8));
            files.extend(Universe::project(
                &format!("project/{name}"),
                &format!("example.com/app/{name}"),
                &calls,
            ));
            if index > 0 && dice.chance(0.6) {
                let sibling = members[dice.below(index)];
                *files.get_mut(&format!("project/{name}/go.mod")).unwrap() += &format!(
                    "require example.com/app/{sibling} v0.0.0\nreplace example.com/app/{sibling} => ../{sibling}\n{}",
                    if sibling == "b" { "replace example.com/app/a => ../a\n" } else { "" }
                );
                files.insert(
                    format!("project/{name}/sibling.go"),
                    format!("package app\nimport _ \"example.com/app/{sibling}\"\n"),
                );
            }
        }
        let (world, has_workspace) = (World::new(&files), dice.chance(0.5));
        let in_each = |line: &str| {
            format!("for member in a b c; do (cd $member && export GOWORK=off && {line}) || exit; done")
        };
        world.sh(&in_each("go mod tidy")).exits(0);
        world
            .sh(if has_workspace {
                "printf 'go 1.21\\nuse ./c\\nuse ./b\\nuse ./a\\n' >go.work"
            } else {
                "true"
            })
            .exits(0);
        let states = |project: &Path| members.map(|member| state_in(&project.join(member)));
        let Some(module) = states(&world.project).iter().flat_map(State::keys).copied().nth(dice.below(2))
        else {
            return Vec::new();
        };
        let (copy, release) = (world.copy(), 1 + dice.below(RELEASES - 1));
        let target = format!("{}@{}", path(module), version(release));

        // By hand: raise it where it is required, tidy, and bring all members to the highest of each module.
        let mut wanted = State::from([(module, release)]);
        for _ in 0..4 {
            let had = states(&world.project);
            for ((member, state), had) in members.iter().zip(states(&copy)).zip(had) {
                let behind = wanted.iter().filter(|(module, release)| {
                    had.contains_key(module) && state.get(module).is_some_and(|now| now < release)
                });
                let arguments: String = behind
                    .map(|(module, release)| format!(" {}@{}", path(*module), version(*release)))
                    .collect();
                let get = if arguments.is_empty() { "true".into() } else { format!("go get {arguments}") };
                world.sh_in(&copy.join(member), &format!("export GOWORK=off; {get} && go mod tidy")).exits(0);
            }
            states(&copy).iter().flatten().for_each(|(module, release)| {
                _ = wanted.insert(*module, *release.max(wanted.get(module).unwrap_or(&0)))
            });
        }
        let workspace = if has_workspace { "go build example.com/app/..." } else { "true" };
        let builds = world.sh_in(&copy, &format!("{} && {workspace}", in_each("go build ./..."))).code == 0;
        broken.fetch_add(usize::from(!builds), Ordering::Relaxed);
        let audit = world.modclash(&format!("audit --recursive {target} --no-fixes"));
        let why = (audit.code != i32::from(!builds)).then(|| format!("go builds: {builds}; {audit:?}"));

        let project = world.copy();
        let done = world.sh_in(&project, &format!("modclash fix --recursive --write {target}"));
        let why = why.or_else(|| match done.code {
            0 if builds && states(&project) != states(&copy) => {
                Some(format!("{:?}, and by hand {:?}", states(&project), states(&copy)))
            }
            0 => Some(world.sh_in(&project, &format!("{} && {workspace}", in_each(IS_SOUND))))
                .filter(|go| go.code != 0)
                .map(|go| format!("{go:?}")),
            _ => (done.code != 1 || builds || snapshot(&project) != snapshot(&world.project))
                .then(|| format!("{done:?}")),
        });
        faults(seed, &world, why.map(|why| format!("{target}: {why}")))
    });
    eprintln!("{broken:?} of {} changes break a member", seeds(16).len());
}

#[test]
fn members_that_differ_each_get_a_newest_state() {
    let apart = AtomicUsize::new(0);
    for_all(&seeds(16), |&seed| {
        let mut dice = Dice::new(seed);
        let (universe, members) = (Universe::new(&mut dice, 4, true), ["a", "b"]);
        let (mut files, working) = (universe.proxy(), universe.working_states());
        let starts = members.map(|_| &working[dice.below(working.len())]);
        for (name, start) in members.iter().zip(starts) {
            let (folder, module) = (format!("project/{name}"), format!("example.com/app/{name}"));
            files.extend(Universe::project(&folder, &module, &universe.own_calls));
            let lines = start
                .iter()
                .map(|(module, release)| format!("require {} {}\n", path(*module), version(*release)));
            files.insert(
                format!("{folder}/go.mod"),
                format!("module {module}\ngo 1.21\n{}", lines.collect::<String>()),
            );
        }
        let world = World::new(&files);
        world.sh("go -C a mod tidy && go -C b mod tidy").exits(0);
        let project = world.copy();
        world.sh_in(&project, "modclash upgrade --recursive --write").exits(0);
        let ends = members.map(|member| state_in(&project.join(member)));
        let direct = |state: &State| -> State {
            universe.own_calls.iter().map(|call| (call.module, state[&call.module])).collect()
        };
        let agreed: Vec<&usize> =
            starts[0].keys().filter(|module| starts[0].get(module) == starts[1].get(module)).collect();
        apart.fetch_add(usize::from(agreed.is_empty()), Ordering::Relaxed);
        let parted = agreed
            .iter()
            .find(|module| ends[0].get(module).zip(ends[1].get(module)).is_some_and(|(a, b)| a != b));
        let lowered = starts.iter().zip(&ends).any(|(start, end)| is_lowered(end, start));
        let is_beaten = |end: &State| {
            working.iter().any(|state| is_below(&direct(end), &direct(state)) && !is_lowered(state, end))
        };
        let again = world.sh_in(&project, "modclash upgrade --recursive").exits(0).stdout;
        let why = [
            parted.map(|module| format!("they part on {module}")),
            lowered.then(|| "one is lowered".to_owned()),
            (agreed.is_empty() && ends.iter().any(is_beaten)).then(|| "one could be newer".to_owned()),
            (!again.contains("nothing to change")).then_some(again),
            members.iter().find_map(|member| is_unsound(&world, &project.join(member), &working)),
        ];
        faults(
            seed,
            &world,
            why.into_iter().flatten().next().map(|why| format!("{starts:?} to {ends:?}: {why}")),
        )
    });
    eprintln!("in {apart:?} of {} repositories the members agree on nothing", seeds(16).len());
}

#[test]
fn one_raise_that_breaks_fifty_users_is_mended() {
    let mut files = crate::support::archive::parse(&crate::support::release("spec", "v1.1.0", "1.21")).1;
    files.insert("proxy/example.com/spec@v1.0.0/spec.go".into(), "package spec\nfunc Old() {}\n".into());
    let (mut go_mod, mut source) = (
        "module example.com/app\ngo 1.21\nrequire example.com/spec v1.0.0\n".to_owned(),
        "package app\n".to_owned(),
    );
    for user in 0..50 {
        go_mod += &format!("require {} v1.0.0\n", path(user));
        source += &format!("import _ \"{}\"\n", path(user));
        for release in 0..RELEASES {
            let call = if release > user % 3 {
                "import _ \"example.com/spec\""
            } else {
                "import \"example.com/spec\"\nvar _ = spec.Old"
            };
            files.insert(
                format!("proxy/{}@{}/p.go", path(user), version(release)),
                format!("package p\n{call}\n"),
            );
        }
    }
    files.extend([("project/go.mod".into(), go_mod), ("project/app.go".into(), source)]);
    let world = World::new(&files);
    world.sh("go mod tidy && modclash fix --write example.com/spec@v1.1.0 && go build ./...").exits(0);
    assert_eq!(state_in(&world.project), (0..50).map(|user| (user, user % 3 + 1)).collect());
}
