//! The Action as a bot: upgrades with tests and repairs, the tokens that those must not reach, and the pull request.

use std::fs;

use serde_json::json;
use yaml_rust2::Yaml;

use super::{Fixture, Job, WRITER_LOGIN, documented, entries};
use crate::support::{Run, World, entry, module};

const BOT: &str = "github-actions[bot] <41898282+github-actions[bot]@users.noreply.github.com>";

/// v1.1.0 of `lib` needs a repair and vendors a package that .gitignore matches. v1.2.0 fails the test.
fn project() -> Fixture {
    let new = |word: &str| {
        format!(
            "package lib\nimport _ \"example.com/lib/build\"\nfunc New() string {{ return \"{word}\" }}\n"
        )
    };
    let forwarding = "// Deprecated: Use New.\nfunc Old() string { return New() }";
    let build = ("build/build.go", "package build");
    let releases = [
        module("lib@v1.0.0", &[], &[("lib.go", "package lib\nfunc Old() string { return \"a\" }")]),
        module("lib@v1.1.0", &[], &[("lib.go", &(new("a") + forwarding)), build]),
        module("lib@v1.2.0", &[], &[("lib.go", &(new("b") + forwarding)), build]),
    ];
    let test =
        "package app\nimport \"testing\"\nfunc TestWord(t *testing.T) { if Word != \"a\" { t.Fail() } }";
    let code = "package app\n\nimport \"example.com/lib\"\n\nvar Word = lib.Old()";
    let files = [("app.go", code), ("app_test.go", test), (".gitignore", "build/")];
    let world = World::app(&["lib@v1.0.0"], &files, &releases);
    world.sh("go mod vendor").exits(0);
    Fixture::around(world)
}

fn scheduled(fixture: &Fixture, inputs: &[(&str, &str)]) -> Job {
    fixture.job("schedule", &json!({}), &[inputs, &[("upgrade", "newest")]].concat())
}

fn step_with<'a>(job: &'a Yaml, key: &str, start: &str) -> &'a Yaml {
    let has_it = |step: &&Yaml| step[key].as_str().is_some_and(|value| value.starts_with(start));
    job["steps"].as_vec().unwrap().iter().find(has_it).unwrap()
}

/// Runs both jobs of the manual's workflow, each on a fresh runner. `None` if the second is skipped.
fn weekly(fixture: &Fixture) -> Option<Run> {
    let workflow = documented("upgrade");
    let (find, propose) = (&workflow["jobs"]["find"], &workflow["jobs"]["propose"]);
    let text = |value: &Yaml| {
        value.as_bool().map_or_else(|| value.as_str().unwrap().to_owned(), |flag| flag.to_string())
    };
    let database = fixture.world.root.join("db").display().to_string();
    let inputs = entries(&step_with(find, "uses", "OWNER/modclash")["with"]);
    let inputs = Vec::from_iter(
        inputs.map(|(name, value)| (name, text(value).replace("https://vuln.go.dev", &database))),
    );
    let job = fixture.job(
        "schedule",
        &json!({}),
        &Vec::from_iter(inputs.iter().map(|(name, value)| (*name, &**value))),
    );
    job.log.exits(0);
    if job.outputs["changed"] != "true" {
        return None;
    }
    let uploaded = text(&step_with(find, "uses", "actions/upload-artifact")["with"]["path"]);
    let names = uploaded.lines().map(|line| line.rsplit('.').next().unwrap().trim_end_matches(" }}"));
    let files = Vec::from_iter(names.map(|name| job.outputs[name].as_str())).join(" ");
    let next_runner = format!(
        "rm -rf ../artifact && mkdir ../artifact && cp {files} ../artifact && rm -rf ../runner && mkdir ../runner
         mv ../artifact ../runner/upgrade && git clone -q --depth 1 --branch pr file://$PWD ../runner/checkout"
    );
    fixture.world.sh(&next_runner).exits(0);
    let context = json!({ "github": { "token": "writer", "ref_name": "pr" } });
    Some(fixture.script_step(step_with(propose, "run", ""), &context, "schedule"))
}

#[test]
fn the_weekly_workflow_keeps_one_pull_request_that_can_be_merged() {
    let mut fixture = project();
    fixture.world.write("../db/a.json", entry("GO-2099-0001", "lib", &["0", "1.1.0"]).to_string());
    fixture.earlier_step = "echo generated > stray.txt".into();
    for name in ["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"] {
        fixture.world.env.remove(name);
    }
    // Away from github.com, gh takes its host and its token from these variables.
    let login =
        format!("[ \"http://$GH_HOST $GH_ENTERPRISE_TOKEN\" = '{} writer' ] || exit 4", fixture.server);
    let gh = "cd ../..; case $2 in list) if [ -e body ]; then echo 5; fi;; *) echo gh $2; for last; do :; done; cp $last body;; esac";
    fixture.program("gh", &format!("{login}; {gh}"));
    for call in ["gh create", "gh edit"] {
        weekly(&fixture).unwrap().exits(0).says(call);
        let body = fixture.world.read("../body");
        for words in
            ["Upgraded 1 module", "The tests pass: 1", "1 repair", "vuln/GO-2099-0001", "/actions/runs/"]
        {
            assert!(body.contains(words), "no {words} in\n{body}");
        }
    }
    let commit = fixture.world.sh("git show --name-only --format='%an <%ae>, %cn <%ce>' modclash/upgrade-pr");
    commit.says(&format!("{BOT}, {BOT}")).says("app.go").says("lib/build/build.go").never_says("stray.txt");

    // A commit of a person's on the branch is not overwritten.
    fixture.world.sh("git switch -q modclash/upgrade-pr && git -c user.name=test commit -q --allow-empty -m mine && git switch -q pr").exits(0);
    weekly(&fixture).unwrap().exits(0).says("::warning").never_says("gh edit");
    fixture
        .world
        .sh("git merge -q modclash/upgrade-pr && git log --format=%s && go test ./...")
        .exits(0)
        .says("mine");
    assert!(weekly(&fixture).is_none());
}

#[test]
fn only_the_job_that_runs_no_code_can_write() {
    let workflow = documented("upgrade");
    let (find, propose) = (&workflow["jobs"]["find"], &workflow["jobs"]["propose"]);
    let permissions = |job: &Yaml| {
        Vec::from_iter(
            entries(&job["permissions"]).map(|(name, level)| format!("{name} {}", level.as_str().unwrap())),
        )
    };
    assert_eq!(permissions(find), ["contents read"]);
    assert_eq!(permissions(propose), ["contents write", "pull-requests write"]);
    assert_eq!(
        step_with(find, "uses", "actions/checkout")["with"]["persist-credentials"].as_bool(),
        Some(false)
    );
    assert_eq!(step_with(find, "uses", "actions/setup-go")["with"]["cache"].as_bool(), Some(false));
    let used =
        propose["steps"].as_vec().unwrap().iter().filter_map(|step| step["uses"].as_str()?.split('@').next());
    assert_eq!(Vec::from_iter(used), ["actions/checkout", "actions/download-artifact"]);
}

#[test]
fn the_inputs_ask_for_tests_and_repairs() {
    let fixture = project();
    for (test, repair, version, call) in [
        ("false", "false", "v1.2.0", "Old"),
        ("true", "false", "v1.1.0", "Old"),
        ("go vet ./... && go test ./...", "certain", "v1.1.0", "New"),
    ] {
        let job = scheduled(&fixture, &[("test", test), ("repair", repair)]);
        job.log.exits(0);
        let patch = fs::read_to_string(&job.outputs["patch"]).unwrap();
        assert!(patch.contains(&format!("+require example.com/lib {version}")), "{test}: {patch}");
        assert!(fixture.world.read("../runner/checkout/app.go").contains(call), "{repair}");
    }
    scheduled(&fixture, &[("repair", "yes")]).log.exits(2).says("true, false or certain");
    fixture.push(&[("repair", "true")]).log.exits(2).says("needs the input 'upgrade'");

    fixture.commit("go get example.com/lib@v1.2.0 && go mod tidy && go mod vendor && git add -f vendor");
    fixture.push(&[("test", "true")]).log.exits(1).says("test-failure");
    fixture.job("schedule", &json!({}), &[("test", "true")]).log.exits(0).says("No tests are run");
}

#[test]
fn the_patch_has_only_the_written_files_and_fits_the_commit_whatever_earlier_steps_did() {
    let mut fixture = project();
    fixture.commit("git rm -rq vendor && echo 'example.com/idle v1.0.0/go.mod h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=' >> go.sum");
    fixture.earlier_step = "go mod tidy && go mod vendor".into();
    let job = scheduled(&fixture, &[("args", "--also text=left-behind.txt")]);
    let applied = fixture
        .world
        .sh(&format!("git apply --index {} && git diff --cached --name-only", job.outputs["patch"]));
    assert_eq!(applied.exits(0).stdout, "go.mod\ngo.sum\n");
    fixture.world.sh("go mod tidy -diff").exits(0);
}

#[test]
fn a_change_in_a_submodule_gets_no_patch() {
    let mut fixture = project();
    fixture.earlier_step =
        "git -c protocol.file.allow=always submodule add -q $(git remote get-url origin) inner &&
                            go -C inner mod edit -module example.com/inner && git commit -qm inner"
            .into();
    for inputs in [("folder", "inner"), ("recursive", "true")] {
        let job = scheduled(&fixture, &[inputs]);
        job.log.exits(0).says("There is no patch");
        assert_eq!((&*job.outputs["changed"], &*job.outputs["patch"]), ("true", ""));
    }
}

#[test]
fn the_tests_find_no_token_in_any_process_or_file_of_the_job() {
    let mut fixture = project();
    fixture.token = "a-token-of-the-job";
    let (seen, runner) = (fixture.world.root.join("seen"), fixture.file(""));
    let look = format!(
        "p=$$; while [ $p -gt 1 ]; do cat /proc/$p/environ /proc/$p/cmdline; p=$(sed -n 's/^PPid:\\s*//p' /proc/$p/status); done >> {0}; \
         grep -rah token-of {1} >> {0}; true",
        seen.display(),
        runner.display()
    );
    // The command is itself in the environment, so it must not spell what it looks for.
    fixture.program("look", &look);
    scheduled(&fixture, &[("test", "look"), ("token", "a-token-of-the-input")]).log.exits(0);
    let seen = String::from_utf8_lossy(&fs::read(seen).unwrap()).into_owned();
    assert!(seen.contains("INPUT_UPGRADE=newest") && !seen.contains("token-of"));
}

#[test]
fn no_test_runs_beside_a_token_that_can_write() {
    let mut fixture = project();
    let mark = fixture.world.root.join("ran");
    fixture.program("mark", &format!("touch {}", mark.display()));
    let refuses = |fixture: &Fixture, inputs: &[(&str, &str)], words: &str| {
        scheduled(fixture, &[inputs, &[("test", "mark")]].concat())
            .log
            .exits(2)
            .says(words)
            .never_says(WRITER_LOGIN);
        assert!(!mark.exists(), "{words}");
    };
    refuses(&fixture, &[("token", "writer")], "no token that can push");
    refuses(&fixture, &[("comment", "true")], "do not go with 'comment'");
    fixture.token = "writer";
    refuses(&fixture, &[("token", "reader")], "no token that can push");
    refuses(&fixture, &[("test", "false"), ("args", "--test=mark")], "no token that can push");
    fixture.token = "a-token-of-the-job";
    fixture.github.lock().unwrap().outages = 1;
    refuses(&fixture, &[], "did not say whether it can");
    fixture.github.lock().unwrap().outages = 0;

    let header = format!("http.{}/.extraheader 'AUTHORIZATION: basic {WRITER_LOGIN}'", fixture.server);
    for persisted in [
        format!("git config {header}"),
        format!(
            "git config --file ../login {header} && git config includeIf.gitdir:$PWD/.git.path $PWD/../login"
        ),
        format!("git init -q tools && git -C tools config {header}"),
        "git remote set-url origin https://x-access-token:writer@git.example/app".to_owned(),
    ] {
        fixture.earlier_step = persisted;
        refuses(&fixture, &[], "persist-credentials: false");
    }
    let settings = fixture.file("gitconfig");
    fixture.world.set("GIT_CONFIG_GLOBAL", settings.display());
    let login = fixture.server.replace("://", "://x:writer@");
    for global in [header, format!("url.{login}/.insteadOf git@git.example:")] {
        fixture.earlier_step = format!("git config --global {global}");
        refuses(&fixture, &[], "no credentials that can push");
    }
    fixture.earlier_step.clear();
    fixture.program("gh", "echo writer");
    refuses(&fixture, &[], "no credentials that can push");
    fixture.program("gh", "exit 1");

    for (name, value) in [("GH_TOKEN", "x".to_owned()), ("DEPLOY", format!("ghp_{}", "a".repeat(36)))] {
        fixture.world.set(name, value);
        refuses(&fixture, &[], &format!("{name} holds one"));
        fixture.world.env.remove(name);
    }
    fixture.earlier_step = format!(
        "git config branch.fix-git-credentials.remote origin && git config credential.helper '' &&
         git config submodule.a.url https://org@git.example/a && git config --global url.{}/.insteadOf git@git.example:",
        fixture.server.replace("://", "://x:reader@")
    );
    scheduled(&fixture, &[("test", "mark")]).log.exits(0);
    assert!(mark.exists());
}

#[test]
fn an_upgrade_saves_the_cache_again_on_another_day() {
    let fixture = Fixture::of("types/name-removed");
    for (day, saved) in [("2027-01-04", 1), ("2027-01-04", 1), ("2027-01-11", 2)] {
        fixture.program("date", &format!("echo {day}"));
        fixture.push(&[("upgrade", "newest")]).log.exits(0);
        assert_eq!(fixture.github.lock().unwrap().cache_keys.len(), saved);
        fixture.world.sh("git checkout -q .").exits(0);
    }
}

#[test]
fn a_security_upgrade_writes_what_it_can() {
    let fixture = Fixture::of("security/one-is-blocked");
    let args = format!("--db {}/db", fixture.world.root.display());
    for (fail_on, code) in [("error", 1), ("never", 0)] {
        let job = fixture.push(&[("upgrade", "security"), ("args", &args), ("fail-on", fail_on)]);
        job.log.exits(code);
        assert_eq!(job.outputs["changed"], "true");
        assert!(fs::read_to_string(&job.outputs["markdown"]).unwrap().contains("GO-2099-0002"));
        assert!(fixture.world.read("../runner/checkout/go.mod").contains("example.com/rpc v1.1.0"));
    }
    fixture
        .push(&[("upgrade", "x\n::notice::y")])
        .log
        .exits(2)
        .says("newest or security")
        .never_says("::notice");
    fixture.push(&[("upgrade", "newest"), ("sarif-file", "x")]).log.exits(2).says("does not go with");
}
