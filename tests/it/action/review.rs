//! The Action as a reviewer of changes, and how it gets its binary and its cache.

use std::fs;

use serde_json::json;

use super::{BREAK, Fixture, GitHub, RELEASE, RELEASE_COMMIT, documented, read, yaml};
use crate::support::World;

#[test]
fn a_pull_request_is_clean_then_breaks_then_is_repaired() {
    let fixture = Fixture::new();
    fixture.commit("echo words > README");
    let clean = fixture.pull_request("writer");
    clean.log.exits(0).never_says("::error");
    assert_eq!((clean.outputs["errors"].as_str(), fixture.own_comments().len()), ("0", 0));

    fixture.commit(BREAK);
    let breaking = fixture.pull_request("writer");
    breaking.log.exits(1).says("::error file=go.mod,line=").says("go get example.com/box@v1.2.0");
    assert_eq!(breaking.outputs["errors"], "1");
    assert!(
        breaking.summary.contains("```mermaid")
            && fs::read_to_string(&breaking.outputs["report"]).unwrap().contains("introduced")
    );
    assert!(fixture.world.read("../runner/checkout/out.sarif").contains("ambiguous-package"));
    assert!(matches!(&fixture.own_comments()[..], [only] if only.contains("breaks the project")));

    fixture.commit("go get example.com/box@v1.2.0");
    fixture.github.lock().unwrap().outages = 1;
    fixture.pull_request("writer").log.exits(0).never_says("::warning");
    assert!(matches!(&fixture.own_comments()[..], [only] if only.contains("introduces no conflict")));
}

#[test]
fn a_fork_or_an_outage_costs_only_the_comment() {
    let fixture = Fixture::new();
    fixture.commit(BREAK);
    fixture.pull_request("reader").log.exits(1).says("::warning").says("answered 403").says("'permissions'");
    fixture.github.lock().unwrap().outages = 9;
    fixture.pull_request("writer").log.exits(1).says("answered 502");
    assert!(fixture.own_comments().is_empty());
}

#[test]
fn other_events_find_their_base_or_fall_back_to_check() {
    let fixture = Fixture::new();
    fixture.commit(BREAK);
    for (name, event, words) in [
        (
            "merge_group",
            json!({ "merge_group": { "base_sha": fixture.commit_of("main") } }),
            "This change breaks",
        ),
        ("push", json!({ "before": fixture.commit_of("main") }), "This change breaks"),
        ("push", json!({ "before": "0".repeat(40) }), "example.com/app has 1 error"),
        ("schedule", json!({}), "example.com/app has 1 error"),
    ] {
        fixture.job(name, &event, &[]).log.exits(1).says(words);
    }
    fixture
        .job("schedule", &json!({}), &[("base", "main"), ("fail-on", "never")])
        .log
        .exits(0)
        .says("This change breaks");
    fixture.job("schedule", &json!({}), &[("base", "$(touch made)")]).log.exits(2).says("::stop-commands::");
    assert!(!fixture.world.root.join("runner/checkout/made").exists());
}

#[test]
fn a_binary_with_the_wrong_checksum_is_not_run() {
    let fixture = Fixture::new();
    fixture.github.lock().unwrap().has_wrong_checksum = true;
    fixture.pull_request("writer").log.exits(2).says("does not match its checksum");
}

#[test]
fn what_others_merged_since_the_event_is_not_blamed_on_the_pull_request() {
    let mut fixture = Fixture::new();
    fixture.commit("echo words > README");
    let pull =
        json!({ "base": { "sha": fixture.commit_of("main") }, "head": { "sha": fixture.commit_of("pr") } });
    let event = json!({ "pull_request": pull });
    fixture.commit(&format!("git switch -q main && {BREAK}"));
    fixture.world.sh("git switch -qc merged && git merge -q --no-ff -m merge pr").exits(0);
    fixture.branch = "merged";
    fixture.job("pull_request", &event, &[]).log.exits(0).says("introduces no conflict");

    // The branch's own merge commit is no merge into the base.
    let pull = json!({ "base": pull["base"], "head": { "sha": fixture.commit_of("merged") } });
    fixture
        .job("pull_request", &json!({ "pull_request": pull }), &[])
        .log
        .exits(1)
        .says("This change breaks");
}

#[test]
fn a_project_with_an_old_go_line_is_reviewed() {
    let mut fixture = Fixture::new();
    fixture.commit(&format!("{BREAK} && go mod edit -go=1.20 -toolchain=none"));
    let steps = &documented("modules")["jobs"]["modclash"]["steps"];
    assert_eq!(steps[1]["with"]["go-version"].as_str(), Some("stable"));
    fixture.push(&[]).log.exits(1).says("ambiguous-package");

    let root = fixture.world.sh("go env GOROOT").stdout;
    fixture.program("go", "echo go version go1.20.14 linux/amd64");
    fixture.world.set("GOROOT", "/old/go");
    fixture.push(&[]).log.exits(2).says("go-version: stable");
    let tools = format!(
        "mkdir -p ../tools/go/{{1.20.14/x64,1.99.0}} && cd ../tools/go && cp -r ../../bin 1.20.14/x64 && ln -s {} 1.99.0/x64",
        root.trim()
    );
    fixture.world.sh(&tools).exits(0);
    fixture.push(&[]).log.exits(1).says("ambiguous-package");
}

#[test]
fn a_checkout_in_a_subfolder_of_a_container_is_reviewed() {
    let mut fixture = Fixture::new();
    fixture.commit(&format!("{BREAK} && mkdir app && mv *.go go.* app"));
    fixture.path = "src";
    fixture.push(&[]).log.exits(2).says("after a checkout with 'path'");

    // Only the origin is trusted, and there is no jq.
    let settings = fixture.world.root.join("gitconfig");
    fixture.world.set("GIT_CONFIG_GLOBAL", settings.display()).set("GIT_TEST_ASSUME_DIFFERENT_OWNER", 1);
    let programs = "bash sh env git go curl sed grep head find sort xargs cat cut sha256sum mkdir mktemp od tr base64 rm mv chmod";
    let setup = format!(
        "git config --global safe.directory $PWD && git config --global --add safe.directory $PWD/.git
         for name in {programs}; do ln -s $(command -v $name) ../bin/; done"
    );
    fixture.world.sh(&setup).exits(0);
    let bin = fixture.world.root.join("bin");
    fixture.world.set("PATH", bin.display());
    let event = json!({ "pull_request": { "number": 7, "base": { "sha": fixture.commit_of("main") } } });
    let job = fixture.job("pull_request", &event, &[("folder", "src/app"), ("comment", "true")]);
    job.log.exits(1).says("::error file=app/go.mod,").says("This change breaks").says("jq is not installed");
    assert_eq!(job.outputs["errors"], "1");
    assert!(fs::read_to_string(settings).unwrap().contains("runner/checkout/src\n"));
}

#[test]
fn only_the_commit_of_a_release_gets_its_binary() {
    let mut fixture = Fixture::new();
    fixture.action_ref = RELEASE_COMMIT.into();
    fixture.push(&[]).log.exits(0).never_says("built from its source");

    fixture.commit(BREAK);
    fixture.action_ref = "c".repeat(40);
    fixture.push(&[]).log.exits(1).says("built from its source").says("cargo ran");
    // The binary was saved although the job failed.
    fixture.action_ref = "main".into();
    fixture.push(&[]).log.exits(1).says("built from its source").never_says("cargo ran");
}

#[test]
fn an_enterprise_server_downloads_from_where_the_action_lives() {
    let mut fixture = Fixture::new();
    let (public, address) = GitHub::start();
    let inputs = [("release-server", address.as_str())];
    fixture.push(&inputs).log.exits(0).never_says("built from its source");
    assert!(public.lock().unwrap().requests.is_empty());

    fixture.github.lock().unwrap().lacks_the_action = true;
    for action_ref in [RELEASE, RELEASE_COMMIT] {
        fixture.action_ref = action_ref.into();
        fixture.push(&inputs).log.exits(0).never_says("built from its source");
    }
    let requests = public.lock().unwrap().requests.join("\n");
    assert!(requests.contains("/releases/download/") && !requests.contains("authorization"));

    fixture.action_ref = RELEASE.into();
    fixture.push(&[("release-server", "")]).log.exits(0).says("There is no release binary");
    fixture.push(&[("release-server", "--help")]).log.exits(2).says("has to be an https address");
}

#[test]
fn the_cache_spares_the_next_runner_the_type_check() {
    let mut fixture = Fixture::of("types/name-removed");
    let saved = |fixture: &Fixture| fixture.github.lock().unwrap().cache_keys.len();
    fixture.world.set("MODCLASH_CACHE", "");
    let event = json!({ "pull_request": { "base": { "sha": fixture.commit_of("main") } } });
    fixture.job("pull_request", &event, &[]).log.exits(0);
    assert_eq!(saved(&fixture), 0);
    fixture.commit(BREAK);
    fixture.push(&[("args", "--no-fixes")]).log.exits(1);
    assert_eq!(saved(&fixture), 1);

    // On a new runner, and under a new key.
    fixture.commit("echo '// words' >> go.mod && go clean -modcache");
    fixture.world.set("MODCLASH_LOG", "debug");
    let job = fixture.job("pull_request", &event, &[("args", "--no-fixes")]);
    job.log.exits(1).says("compared symbols").never_says("type-checking packages=");
    assert_eq!(job.outputs["errors"], "1");
    fixture.push(&[("args", "--no-fixes"), ("cache", "false")]).log.says("type-checking packages=");
}

#[test]
fn a_push_that_changes_no_module_fills_the_cache_and_fails_for_no_old_error() {
    let mut fixture = Fixture::of("types/name-removed");
    fixture.commit(&format!("git switch -q main && {BREAK}"));
    fixture.commit("git switch -qC pr && echo words > README");
    fixture.world.set("MODCLASH_CACHE", "");
    for _ in 0..2 {
        fixture.push(&[]).log.exits(0).never_says("::error");
        assert_eq!(fixture.github.lock().unwrap().cache_keys.len(), 1);
    }
    fixture.commit("echo '// words' >> go.mod");
    fixture.world.set("MODCLASH_LOG", "debug");
    let event = json!({ "pull_request": { "base": { "sha": fixture.commit_of("main") } } });
    fixture.job("pull_request", &event, &[]).log.exits(0).never_says("type-checking");
    fixture.job("pull_request", &event, &[("cache", "false")]).log.exits(0).says("type-checking");
}

#[test]
fn a_change_to_one_module_of_several_saves_the_cache() {
    let fixture = Fixture::of("types/name-removed");
    let copies = "mkdir a && mv *.go go.* a && cp -r a z && go -C z mod edit -module example.com/z";
    fixture.commit(&format!("git switch -q main && {copies}"));
    fixture.commit(&format!("git switch -qC pr && (cd a && {BREAK})"));
    let event = json!({ "pull_request": { "base": { "sha": fixture.commit_of("main") } } });
    fixture.job("pull_request", &event, &[("recursive", "true")]).log.exits(1).says("::error file=a/go.mod");
    assert_eq!(fixture.github.lock().unwrap().cache_keys.len(), 1);
}

#[test]
fn a_release_binary_that_does_not_run_is_built_instead() {
    let fixture = Fixture::new();
    fixture.github.lock().unwrap().has_foreign_binary = true;
    fixture.push(&[]).log.exits(0).says("does not run here").says("cargo ran");
}

#[test]
fn the_sarif_of_an_incomplete_run_is_not_offered_for_upload() {
    let fixture = Fixture::new();
    fixture.commit(BREAK);
    assert_eq!(fixture.push(&[("sarif-file", "out.sarif")]).outputs["sarif"], "out.sarif");
    fixture.world.sh("go clean -modcache").exits(0);
    let job = fixture.push(&[("sarif-file", "out.sarif"), ("args", "--offline")]);
    job.log.says("could not be checked in full");
    assert_eq!(job.outputs["sarif"], "");
}

#[test]
fn the_hook_judges_the_modules_whose_files_changed() {
    let hook = &yaml(&read(".pre-commit-hooks.yaml"))[0];
    assert_ne!(hook["pass_filenames"].as_bool(), Some(false));
    let world = World::case("audit/minor-brings-split");
    let setup = format!(
        "mkdir good && mv *.go go.* good && cp -r good bad && cd bad && {BREAK} && go mod edit -module example.com/bad"
    );
    world.sh(&setup).exits(0);
    let commit = |files: &str| world.sh(&format!("{} {files}", hook["entry"].as_str().unwrap()));
    commit("good/go.mod good/go.sum").exits(0).says("example.com/app has no conflicts");
    commit("good/go.mod bad/go.sum").exits(1).says("bad/go.mod:").says("go -C bad get");
    commit("-C good good/go.mod bad/go.mod").exits(0);
    commit("--recursive good/go.mod").exits(1);
    commit("absent/go.mod").exits(2).says("cannot open absent/go.mod");
    commit("--graph - good/go.mod").exits(2).says("either files or saved output");
    commit(".").exits(2).says("is in no Go module");
    world.sh("go work init good bad").exits(0);
    commit("go.work").exits(1).says("ambiguous-package");
}

#[test]
fn no_workflow_names_an_action_of_node_20_or_a_runner_that_is_retired() {
    let oldest =
        [("cache", 5), ("checkout", 5), ("setup-go", 6), ("upload-artifact", 6), ("download-artifact", 7)];
    for file in ["action.yml", "docs/action.md", ".github/workflows/ci.yml", ".github/workflows/release.yml"]
    {
        let text = read(file);
        assert!(text.contains("uses: actions/") && !text.contains("ubuntu-22.04"), "{file}");
        for used in text.lines().filter_map(|line| Some(line.split_once("uses: actions/")?.1)) {
            let (_, least) = oldest.iter().find(|(name, _)| used.starts_with(name)).unwrap();
            let version = used.split_once("# v").or(used.split_once("@v")).unwrap().1;
            assert!(version.split('.').next().unwrap().parse::<u32>().unwrap() >= *least, "{file}: {used}");
        }
    }
}

#[test]
fn each_release_for_linux_is_built_with_musl() {
    let release = yaml(&read(".github/workflows/release.yml"));
    let builds = release["jobs"]["build"]["strategy"]["matrix"]["include"].as_vec().unwrap();
    let for_linux = builds.iter().filter(|build| build["asset"].as_str().unwrap().contains("Linux"));
    let targets = Vec::from_iter(for_linux.map(|build| build["target"].as_str().unwrap()));
    assert_eq!(targets, ["x86_64-unknown-linux-musl", "aarch64-unknown-linux-musl"]);
}
