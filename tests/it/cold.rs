//! Runs with an empty module cache: what they download, and that modclash's own cache changes no answer.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;

use crate::support::apis::path;
use crate::support::evolving::Universe;
use crate::support::random::{Dice, faults, seeds};
use crate::support::{World, archive, findings, folder_of_module, for_all, held, list, module};

const CALLS_OPEN: &str = "package app\nimport \"example.com/lib\"\nvar _ = lib.Open";

/// A project at lib v1.0.0. `Open` is there up to v1.`last_good`.0, and v1.9.0 is the newest release.
fn files_with_removal(last_good: usize) -> archive::Files {
    let mut text = folder_of_module("project", "app", &["lib@v1.0.0"], &[("app.go", CALLS_OPEN)]);
    for minor in 0..10 {
        let name = if minor <= last_good { "Open" } else { "Dial" };
        let source = format!("package lib\nfunc {name}() {{}}");
        let files = [("lib.go", source.as_str()), ("extra/extra.go", "package extra")];
        text += &module(&format!("lib@v1.{minor}.0"), &[], &files);
    }
    archive::parse(&text).1
}

/// The world has a cache of its own, and nothing in the module cache.
fn cold(mut world: World) -> World {
    world.sh("go mod tidy").exits(0);
    world.empty_module_cache();
    let cache = world.root.join("cache");
    world.set("MODCLASH_CACHE", cache.display());
    world
}

fn with_database(files: &archive::Files) -> World {
    let mut world = World::new(files);
    world.add_checksum_database();
    cold(world)
}

/// The versions of `example.com/NAME` of which the module cache has a file with this extension.
fn downloaded(world: &World, name: &str, extension: &str) -> Vec<String> {
    let folder = format!("{}/cache/download/example.com/{name}/@v", world.env["GOMODCACHE"]);
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let versions = files.filter_map(|file| Some(file.to_str()?.strip_suffix(extension)?.to_owned()));
    Vec::from_iter(BTreeSet::from_iter(versions))
}

fn held_at(report: &Value) -> &Value {
    &report["held"][0]["version"]
}

#[test]
fn the_next_run_rules_releases_out_without_their_zips() {
    let world = with_database(&files_with_removal(2));
    let first = world.report("upgrade");
    assert_eq!((held(&first), held_at(&first).as_str()), (vec!["lib own-code".to_owned()], Some("v1.2.0")));
    assert_eq!(downloaded(&world, "lib", ".zip").len(), 10);

    world.empty_module_cache();
    assert_eq!(world.report("upgrade"), first);
    // The report has the error of the first release that is held.
    let zips = downloaded(&world, "lib", ".zip");
    assert!(zips.starts_with(&["v1.0.0".into(), "v1.2.0".into()]) && zips.len() <= 3, "{zips:?}");

    world.empty_module_cache();
    world.sh("modclash upgrade --write && go mod tidy -diff && go build ./...").exits(0);
    assert!(world.read("go.mod").contains("lib v1.2.0"));
}

#[test]
fn what_only_the_tests_of_a_ruled_out_release_import_is_not_downloaded_again() {
    let mut files = files_with_removal(2);
    let test = "package lib\nimport _ \"example.com/check\"";
    let newest = module("lib@v1.9.0", &["check@v1.0.0"], &[("lib_test.go", test)]);
    files
        .extend(archive::parse(&(newest + &module("check@v1.0.0", &[], &[("check.go", "package check")]))).1);
    let world = with_database(&files);
    let first = world.report("upgrade");
    assert_eq!(downloaded(&world, "check", ".zip"), ["v1.0.0"]);
    world.empty_module_cache();
    assert_eq!(world.report("upgrade"), first);
    assert_eq!(downloaded(&world, "check", ".zip"), Vec::<String>::new());
}

#[test]
fn without_a_checksum_database_a_moved_tag_is_read_again() {
    let world = cold(World::new(&files_with_removal(2)));
    assert_eq!(held(&world.report("upgrade")), ["lib own-code"]);

    let retagged = World::new(&files_with_removal(9));
    world.sh(&format!("cp -R {}/. {}", retagged.proxy().display(), world.proxy().display())).exits(0);
    world.empty_module_cache();
    world.sh("modclash upgrade --write && go build ./...").exits(0);
    assert!(world.read("go.mod").contains("lib v1.9.0"));
}

/// Runs `upgrade` once, and returns the status that the proxy is to give for this zip from then on.
fn remember_and_withdraw(world: &mut World, zip: &'static str) -> Arc<AtomicU16> {
    let status = Arc::new(AtomicU16::new(200));
    let served = status.clone();
    world.serve_proxy("", move |path| {
        let status = served.load(Ordering::Relaxed);
        (status != 200 && path.ends_with(zip)).then_some(status)
    });
    world.modclash("upgrade").exits(0);
    status
}

#[test]
fn a_remembered_release_that_the_proxy_no_longer_gives_is_not_offered() {
    let mut world = with_database(&files_with_removal(2));
    remember_and_withdraw(&mut world, "v1.2.0.zip").store(403, Ordering::Relaxed);
    world.empty_module_cache();
    let report = world.report("upgrade");
    assert_eq!(held_at(&report), "v1.1.0");
    assert!(report["held"][0]["message"].to_string().contains("refused by the proxy"), "{report:#}");
    world.empty_module_cache();
    world.sh("modclash upgrade --write && go build ./...").exits(0);
    assert!(world.read("go.mod").contains("lib v1.1.0"));
}

#[test]
fn files_that_are_needed_after_all_and_cannot_be_had_prove_nothing() {
    let mut world = with_database(&files_with_removal(9));
    let status = remember_and_withdraw(&mut world, "v1.9.0.zip");
    // No run has looked into that folder.
    world.write("more.go", "package app\nimport _ \"example.com/lib/extra\"");

    status.store(500, Ordering::Relaxed);
    world.empty_module_cache();
    world.sh("modclash upgrade --write").exits(2).says("500").never_says("does not have");
    assert!(world.read("go.mod").contains("lib v1.0.0"));

    status.store(403, Ordering::Relaxed);
    world.empty_module_cache();
    let report = world.report("upgrade");
    assert_eq!((held(&report), held_at(&report).as_str()), (vec!["lib refused".to_owned()], Some("v1.8.0")));

    status.store(200, Ordering::Relaxed);
    world.empty_module_cache();
    world.sh("modclash upgrade --write && go build ./...").exits(0);
    assert!(world.read("go.mod").contains("lib v1.9.0"));
}

#[test]
fn an_edit_in_the_module_cache_is_not_remembered_as_the_release() {
    let world = with_database(&files_with_removal(2));
    let audit = "audit example.com/lib@v1.3.0 --no-fixes";
    world.modclash(&format!("{audit} --no-types")).exits(0);
    let file = "$GOMODCACHE/example.com/lib@v1.3.0/lib.go";
    world.sh(&format!("sleep 0.1 && chmod u+w {file} && echo 'func Open() {{}}' >> {file}")).exits(0);
    for _ in 0..2 {
        world.modclash(audit).exits(0);
    }
    world.empty_module_cache();
    assert_eq!(findings(&world.report(audit), "api-break").len(), 1);
    world.empty_module_cache();
    assert_eq!(held_at(&world.report("upgrade")), "v1.2.0");
}

#[test]
fn an_edit_after_the_type_check_is_not_remembered_either() {
    let edits = [
        "echo 'package user' > $file",
        "echo 'package user' > ../new && touch -d 2001-01-01 ../new && cp -p ../new $file",
    ];
    for edit in edits {
        let world = with_database(&files_with_one_good_release());
        world.modclash("check").exits(0);
        world
            .sh(&format!(
                "sleep 0.1; file=$GOMODCACHE/example.com/user@v1.0.0/user.go; chmod u+w $file && {edit}"
            ))
            .exits(0);
        world.modclash("audit example.com/kit@v1.1.0 --no-fixes");
        world.empty_module_cache();
        world.modclash("audit example.com/kit@v1.1.0 --no-fixes").exits(1).says("undefined: kit.Old");
    }
}

#[test]
fn a_zip_that_go_has_not_checked_in_this_run_is_not_remembered_as_the_release() {
    let world = with_database(&files_with_removal(9));
    let other = World::new(&files_with_removal(2));
    let zip = "example.com/lib/@v/v1.9.0.zip";
    world.sh("go mod download example.com/lib@v1.9.0 && rm -r $GOMODCACHE/example.com/lib@v1.9.0").exits(0);
    world.sh(&format!("cp {}/{zip} $GOMODCACHE/cache/download/{zip}", other.proxy().display())).exits(0);
    assert_eq!(held(&world.report("upgrade")), ["lib own-code"]);
    world.empty_module_cache();
    assert_eq!(held(&world.report("upgrade")), Vec::<String>::new());
}

#[test]
fn a_run_after_a_cold_one_checks_nothing_again() {
    let mut world = with_database(&files_with_removal(2));
    world.set("MODCLASH_LOG", "debug");
    world.modclash("check").exits(0).says("type-checking");
    world.modclash("check").exits(0).never_says("compared symbols");
    world.empty_module_cache();
    world.modclash("check").exits(0).says("downloading").never_says("compared symbols");
}

#[test]
fn what_is_remembered_changes_no_plan() {
    for_all(&seeds(4), |&seed| {
        let mut dice = Dice::new(seed);
        let universe = Universe::new(&mut dice);
        let mut world = World::new(&universe.files());
        world.add_checksum_database();
        world.sh("go mod tidy").exits(0);
        let direct = Vec::from_iter(universe.direct());
        let raised = dice.pick(&direct);
        let release = universe.version(raised, universe.newest(raised));
        let audit = format!("audit {}@{release}", path(raised));
        let mut found = Vec::new();
        // Each command meets what the others have left, which is only a part of what it needs.
        let commands = [audit.as_str(), "upgrade", "upgrade --indirect", "upgrade"];
        world.sh("go mod download").exits(0);
        let expected = commands.map(|command| world.report(command));
        let cache = world.root.join("cache");
        world.set("MODCLASH_CACHE", cache.display());
        for (command, expected) in commands.into_iter().zip(expected) {
            world.empty_module_cache();
            let report = world.report(command);
            if report != expected {
                found.push(format!("{command} gives {report:#} in the place of {expected:#}"));
            }
        }
        faults(seed, &world, found)
    });
}

/// kit removes `Old` in v1.1.0, and has 19 releases without it. `user` needs it in all its releases but v1.8.0.
fn files_with_one_good_release() -> archive::Files {
    let app = "package app\nimport _ \"example.com/user\"\nimport _ \"example.com/kit\"";
    let mut text = folder_of_module("project", "app", &["kit@v1.0.0", "user@v1.0.0"], &[("app.go", app)]);
    for minor in 0..20 {
        let source = if minor == 0 { "package kit\nconst Old = 1" } else { "package kit" };
        text += &module(&format!("kit@v1.{minor}.0"), &[], &[("kit.go", source)]);
    }
    for minor in 0..10 {
        let uses = if minor == 8 { "" } else { "import \"example.com/kit\"\nvar _ = kit.Old" };
        let source = format!("package user\n{uses}");
        text += &module(&format!("user@v1.{minor}.0"), &["kit@v1.0.0"], &[("user.go", &source)]);
    }
    archive::parse(&text).1
}

#[test]
fn no_guess_passes_over_the_mildest_hold() {
    let report = cold(World::new(&files_with_one_good_release())).report("upgrade");
    assert_eq!((held(&report), held_at(&report).as_str()), (vec!["user compile".to_owned()], Some("v1.8.0")));
}

#[test]
fn a_warning_gets_a_short_search_and_says_so() {
    let mut text = folder_of_module("project", "app", &["lib@v1.0.0"], &[("app.go", CALLS_OPEN)]);
    for minor in 0..=40 {
        let name = if minor % 40 == 0 { "Open" } else { "Dial" };
        let release = module(
            &format!("lib@v1.{minor}.0"),
            &[],
            &[("lib.go", &format!("package lib\nfunc {name}() {{}}"))],
        );
        text += &release.replace("go 1.24\n", "go 1.24\nretract v1.0.0\n");
    }
    let world = cold(World::new(&archive::parse(&text).1));
    for format in ["text", "markdown"] {
        world.modclash(&format!("check --deep --format {format}")).exits(0).says("stopped at its budget");
    }
    assert!(downloaded(&world, "lib", ".zip").len() < 35);
    world.modclash("check --deep --budget 200").exits(0).says("v1.40.0").never_says("stopped at its budget");
}

#[test]
fn a_pin_that_breaks_the_named_module_is_ruled_out_without_its_graph() {
    let imports = "package app\nimport _ \"example.com/new\"\nimport _ \"example.com/old\"";
    let using = |name: &str| format!("package p\nimport \"example.com/kit\"\nvar _ = kit.{name}");
    let parts = [
        folder_of_module("project", "app", &["new@v1.0.0", "old@v1.0.0"], &[("app.go", imports)]),
        module("kit@v1.0.0", &[], &[("kit.go", "package kit\nconst Old = 1")]),
        module("kit@v1.1.0", &[], &[("kit.go", "package kit\nconst New = 1")]),
        module("kit@v1.2.0", &[], &[("kit.go", "package kit\nconst Old, New = 1, 1")]),
        module("old@v1.0.0", &["kit@v1.0.0"], &[("p.go", &using("Old"))]),
        module("new@v1.0.0", &[], &[("p.go", "package p")]),
        module("new@v1.1.0", &["kit@v1.1.0"], &[("p.go", &using("New"))]),
        module("new@v1.2.0", &["kit@v1.1.0"], &[("p.go", "package p\nimport _ \"example.com/kit\"")]),
    ];
    let world = cold(World::new(&archive::parse(&parts.concat()).1));
    let pin = "go mod edit -replace example.com/kit=example.com/kit@v1.0.0 && go mod tidy && go build ./...";
    for (version, works) in [("v1.1.0", false), ("v1.2.0", true)] {
        let go = world.sh_in(&world.copy(), &format!("go get example.com/new@{version} && {pin}"));
        assert_eq!(go.code == 0, works, "{}", go.stderr);
        let report = world.report(&format!("audit example.com/new@{version}"));
        let finding = findings(&report, "api-break")[0];
        assert_eq!(list(&finding["fixes"]).iter().any(|fix| fix["kind"] == "replace"), works, "{finding:#}");
        let why = "example.com/new v1.1.0 would not compile (p.go:3: undefined: kit.New)";
        assert_eq!(finding["tried"].to_string().contains(why), !works, "{finding:#}");
    }
}

#[test]
fn a_walk_through_releases_takes_their_go_mod_files_side_by_side() {
    let mut world = cold(World::new(&files_with_removal(0)));
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    world.serve_proxy("", move |path| {
        log.lock().unwrap().push(path.to_owned());
        None
    });
    assert_eq!(held(&world.report("upgrade")), ["lib own-code"]);
    // One after the other, go would ask for the time of each release before its go.mod.
    let asked = asked.lock().unwrap();
    let place = |file: &str| asked.iter().position(|path| path.ends_with(file)).unwrap();
    assert!(
        place("v1.6.0.mod") < place("v1.8.0.zip") && place("v1.6.0.mod") < place("v1.6.0.info"),
        "{asked:#?}"
    );
}

#[test]
fn a_long_run_says_in_a_log_how_far_it_is() {
    let releases: Vec<String> = (0..12).map(|number| format!("m{number}@v1.0.0")).collect();
    let modules: Vec<String> =
        releases.iter().map(|name| module(name, &[], &[("m.go", "package m")])).collect();
    let imports: String = (0..12).map(|number| format!("import _ \"example.com/m{number}\"\n")).collect();
    let requires: Vec<&str> = releases.iter().map(String::as_str).collect();
    let mut world = World::app(&requires, &[("app.go", &format!("package app\n{imports}"))], &modules);
    let is_slow = Arc::new(AtomicBool::new(true));
    let slow = is_slow.clone();
    world.serve_proxy("", move |path| {
        if path.ends_with("m7/@v/v1.0.0.zip") && slow.load(Ordering::Relaxed) {
            std::thread::sleep(Duration::from_secs(12));
        }
        None
    });
    let both = "GOMODCACHE=$PWD/../a modclash check --no-types -q 2>../quiet >/dev/null & \
                GOMODCACHE=$PWD/../b modclash check --no-types --format json; wait";
    let done = world.sh(both).exits(0);
    assert!(done.stderr.contains(" s] downloading 12 modules (11 of 12 downloaded)\n"), "{}", done.stderr);
    assert_eq!((&done.json()["complete"], world.read("../quiet").as_str()), (&Value::Bool(true), ""));

    is_slow.store(false, Ordering::Relaxed);
    assert_eq!(world.modclash("check --no-types").exits(0).stderr, "");
}
