//! The solver against brute force, with go as the judge of every result.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::apis::path;
use crate::support::random::{Dice, faults, seeds};
use crate::support::solvable::{RELEASES, State, Universe, state_in, version};
use crate::support::{World, for_all, list, snapshot};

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

#[test]
fn fix_finds_a_least_state_whenever_there_is_one() {
    let (broken, mended) = (AtomicUsize::new(0), AtomicUsize::new(0));
    for_all(&seeds(30), |&seed| {
        let mut dice = Dice::new(seed);
        // Draws until the raise breaks something.
        let (universe, world, module, release, raised) = loop {
            let universe = Universe::new(&mut dice, 5, true);
            let (world, module, release) =
                (universe.world(), 1 + dice.below(4), 1 + dice.below(RELEASES - 1));
            let copy = world.copy();
            world
                .sh_in(&copy, &format!("go get {}@{} && go mod tidy", path(module), version(release)))
                .exits(0);
            let is_direct = universe.own_calls.iter().any(|call| call.module == module);
            if is_direct && !universe.working_states().contains(&state_in(&copy)) {
                world.sh_in(&copy, "go build ./...").exits(1);
                break (universe, world, module, release, state_in(&copy));
            }
        };
        let mut ways = universe.working_states();
        ways.retain(|state| state[&module] == release);
        let project = world.copy();
        let done =
            world.sh_in(&project, &format!("modclash fix --write {}@{}", path(module), version(release)));
        let (found, uses_directive) = (
            state_in(&project),
            std::fs::read_to_string(project.join("go.mod")).unwrap().contains("replace"),
        );
        broken.fetch_add(1, Ordering::Relaxed);
        mended.fetch_add(usize::from(!ways.is_empty()), Ordering::Relaxed);
        let is_upward =
            |state: &State| state.iter().all(|(module, release)| raised.get(module) <= Some(release));
        let why = match (ways.is_empty(), done.code == 0 && !uses_directive) {
            (true, false) if done.code == 0 => {
                Some(world.sh_in(&project, IS_SOUND)).filter(|go| go.code != 0).map(|go| go.stderr)
            }
            (true, false) => (done.code != 1).then(|| format!("{done:?}")),
            (false, false) => Some(format!("{:?} works: {}", ways[0], done.stdout)),
            _ if !is_upward(&found) && ways.iter().any(is_upward) => {
                Some(format!("{found:?} lowers without need"))
            }
            _ => {
                let smaller = ways.iter().find(|state| is_upward(state) && is_below(state, &found));
                smaller
                    .map(|smaller| format!("{smaller:?} is less than {found:?}"))
                    .or_else(|| is_unsound(&world, &project, &ways))
            }
        };
        faults(seed, &world, why.map(|why| format!("m{module} to {release}: {why}")))
    });
    eprintln!("{mended:?} of {broken:?} broken raises have a way out");
    assert!(mended.into_inner() > 0);
}

#[test]
fn no_working_state_is_newer_than_an_upgrade() {
    let beaten = AtomicUsize::new(0);
    for_all(&seeds(30), |&seed| {
        let universe = Universe::new(&mut Dice::new(seed), 5, true);
        let (world, working) = (universe.world(), universe.working_states());
        let direct = |state: &State| -> State {
            universe.own_calls.iter().map(|call| (call.module, state[&call.module])).collect()
        };
        let project = world.copy();
        let report = world.sh_in(&project, "modclash upgrade --write --format json").exits(0).json();
        let found = direct(&state_in(&project));
        let newer = working.iter().find(|state| is_below(&found, &direct(state)));
        // What raising one module at a time, with a build for each, comes to.
        let stepwise = found.keys().fold(
            working.iter().find(|state| state.values().all(|release| *release == 0)).unwrap(),
            |now, module| {
                let others_stay = |state: &&State| {
                    state[module] == RELEASES - 1
                        && now
                            .iter()
                            .all(|(other, release)| other == module || state.get(other) == Some(release))
                };
                working.iter().find(others_stay).unwrap_or(now)
            },
        );
        beaten.fetch_add(usize::from(is_below(&direct(stepwise), &found)), Ordering::Relaxed);
        let held = found.values().filter(|release| **release < RELEASES - 1).count();
        let again = world.sh_in(&project, "modclash upgrade").exits(0);
        let why = newer.map(|newer| format!("{newer:?} is newer than {found:?}"));
        let why = why.or((list(&report["held"]).len() != held || report["complete"] != true)
            .then(|| format!("{:#}", report["held"])));
        let why = why.or((!again.stdout.contains("nothing to change")).then_some(again.stdout));
        faults(seed, &world, why.or_else(|| is_unsound(&world, &project, &working)))
    });
    eprintln!("{beaten:?} of {} upgrades go further than one module at a time", seeds(30).len());
}

#[test]
fn a_security_plan_clears_the_most_with_the_least() {
    // Two advisories of one module exclude each other in 32 and 96, of two in 275, and one repair serves two errors in 86.
    for_all(&[seeds(30), vec![32, 86, 96, 275]].concat(), |&seed| {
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
