//! Runs the steps of action.yml on a shallow clone, with a mock of GitHub on loopback.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use yaml_rust2::{Yaml, YamlLoader};

use crate::support::http::{Request, serve};
use crate::support::{MODCLASH, Run, World, repository, run};

const RELEASE: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const RELEASE_COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const BREAK: &str = "go get example.com/tool@v1.1.0";

fn binary() -> String {
    format!("#!/bin/sh\nexec '{}' \"$@\"\n", *MODCLASH)
}

#[derive(Default)]
struct GitHub {
    comments: Vec<String>,
    /// How many of the next requests get a 502.
    outages: usize,
    has_wrong_checksum: bool,
    /// As one for another C library is, in a container.
    has_foreign_binary: bool,
    /// A private enterprise server, whose pages ask to sign in.
    lacks_the_action: bool,
    /// The path and the headers of each.
    requests: Vec<String>,
    cache_keys: Vec<String>,
}

impl GitHub {
    fn start() -> (Arc<Mutex<Self>>, String) {
        let github = Arc::new(Mutex::new(Self { comments: vec!["chatter".into(); 130], ..Self::default() }));
        let state = github.clone();
        (github, format!("http://{}", serve(move |request| state.lock().unwrap().answer(request))))
    }

    fn answer(&mut self, request: &Request) -> (u16, Vec<u8>) {
        self.requests.push(format!("{}\n{}", request.path, request.headers));
        let binary = if self.has_foreign_binary { "#!/absent/loader\n".into() } else { binary() };
        if request.path == "/users/owner" {
            return (if self.lacks_the_action { 404 } else { 200 }, b"{}".to_vec());
        } else if self.lacks_the_action && request.path.starts_with("/owner/") {
            return (200, b"<html>Sign in</html>".to_vec());
        } else if request.path.contains("/info/refs") {
            let tag = format!(
                "{}\trefs/tags/{RELEASE}\n{RELEASE_COMMIT}\trefs/tags/{RELEASE}^{{}}\n",
                "a".repeat(40)
            );
            return (200, tag.into());
        } else if request.path.ends_with("/HEAD") {
            return (404, Vec::new());
        } else if request.path.ends_with(".sha256") {
            let sum = Sha256::digest(if self.has_wrong_checksum { "" } else { &binary });
            return (200, sum.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into());
        } else if request.path.contains("/releases/download/") {
            return (200, binary.into());
        } else if self.outages > 0 {
            self.outages -= 1;
            return (502, Vec::new());
        } else if request.method != "GET" && !request.headers.contains("bearer writer") {
            return (403, Vec::new());
        }
        let body =
            || serde_json::from_str::<Value>(&request.body).unwrap()["body"].as_str().unwrap().to_owned();
        let number = || request.path.rsplit(['/', '=']).next().unwrap().parse::<usize>().unwrap();
        match request.method.as_str() {
            "POST" => self.comments.push(body()),
            "PATCH" => self.comments[number()] = body(),
            _ => {
                let page = self.comments.iter().enumerate().skip((number() - 1) * 100).take(100);
                return (
                    200,
                    Value::from_iter(page.map(|(id, body)| json!({ "id": id, "body": body })))
                        .to_string()
                        .into(),
                );
            }
        }
        (200, b"{}".to_vec())
    }
}

struct Fixture {
    world: World,
    github: Arc<Mutex<GitHub>>,
    server: String,
    action_ref: String,
    /// What is checked out, and where in the workspace.
    branch: &'static str,
    path: &'static str,
}

struct Job {
    /// What all steps printed, and the status of the last script.
    log: Run,
    outputs: BTreeMap<String, String>,
    summary: String,
}

fn entries(map: &Yaml) -> impl Iterator<Item = (&str, &Yaml)> {
    map.as_hash().into_iter().flatten().map(|(key, value)| (key.as_str().unwrap(), value))
}

fn read(file: &str) -> String {
    fs::read_to_string(repository(file)).unwrap()
}

fn yaml(text: &str) -> Yaml {
    YamlLoader::load_from_str(text).unwrap().remove(0)
}

/// The steps of the manual's workflow with this name.
fn documented_steps(name: &str) -> Vec<Yaml> {
    let manual = read("docs/action.md");
    let block = manual.split("```").find_map(|block| block.strip_prefix(&format!("yaml\nname: {name}\n")));
    entries(&yaml(block.unwrap())["jobs"]).next().unwrap().1["steps"].as_vec().unwrap().clone()
}

fn look_up(context: &Value, name: &str) -> String {
    match name.split('.').fold(context, |value, key| &value[key]) {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A plain value, or one expression such as `${{ a.b || c.d }}`.
fn expand(context: &Value, value: &Yaml) -> String {
    let value = value.as_str().unwrap();
    let Some(names) = value.strip_prefix("${{ ").and_then(|rest| rest.strip_suffix(" }}")) else {
        return value.to_owned();
    };
    names.split(" || ").map(|name| look_up(context, name)).find(|text| !text.is_empty()).unwrap_or_default()
}

impl Fixture {
    fn new() -> Self {
        Self::of("audit/minor-brings-split")
    }

    fn of(case: &str) -> Self {
        let mut world = World::case(case);
        let setup = "git init -qb main && git config uploadpack.allowAnySHA1InWant true && git add -A && git commit -qm base && git switch -qc pr";
        world.sh(setup).exits(0);
        let path = format!("{}/bin:{}", world.root.display(), world.env["PATH"]);
        world.set("PATH", path);
        let (github, server) = GitHub::start();
        let fixture = Self { world, github, server, action_ref: RELEASE.into(), branch: "pr", path: "" };
        let folder = "$RUNNER_TEMP/modclash-build/release";
        fixture.program(
            "cargo",
            &format!(
                "echo cargo ran; mkdir -p {folder}; echo '{}' > {folder}/modclash; chmod +x {folder}/*",
                binary().replace('\'', "\"")
            ),
        );
        fixture
    }

    fn commit(&self, change: &str) {
        self.world.sh(&format!("{change} && git add -A && git commit -qm change")).exits(0);
    }

    fn commit_of(&self, branch: &str) -> String {
        self.world.sh(&format!("git rev-parse {branch}")).exits(0).stdout.trim().to_owned()
    }

    fn pull_request(&self, token: &str) -> Job {
        let event = json!({ "pull_request": { "number": 7, "base": { "sha": self.commit_of("main") } } });
        self.job(
            "pull_request",
            &event,
            &[("comment", "true"), ("token", token), ("sarif-file", "out.sarif")],
        )
    }

    fn job(&self, event_name: &str, event: &Value, inputs: &[(&str, &str)]) -> Job {
        let action = yaml(&read("action.yml"));
        let clone = format!(
            "git clone -q --depth 1 --branch {} file://$PWD ../runner/checkout/{}",
            self.branch, self.path
        );
        self.world.sh(&format!("rm -rf ../runner && mkdir -p ../runner/checkout && {clone}")).exits(0);
        let mut context = json!({
            "github": {
                "token": "reader", "action_repository": "owner/modclash", "action_ref": self.action_ref, "event": event,
            },
        });
        for (name, input) in entries(&action["inputs"]) {
            // The default of release-server is the real GitHub.
            let mut given = inputs.iter().copied().chain([("release-server", self.server.as_str())]);
            let given = given.find(|(given, _)| *given == name).map(|(_, value)| value.to_owned());
            context["inputs"][name] = given.unwrap_or(expand(&context, &input["default"])).into();
        }
        let mut log = Run { code: 0, stdout: String::new(), stderr: String::new() };
        for step in action["runs"]["steps"].as_vec().unwrap() {
            let condition = step["if"].as_str().unwrap_or("always");
            let holds = |term: &str| match term.split(' ').collect::<Vec<_>>()[..] {
                [name, operator, "'true'"] => (look_up(&context, name) == "true") == (operator == "=="),
                _ => term.starts_with("always"),
            };
            if !condition.split(" && ").all(holds) || (log.code != 0 && !condition.starts_with("always()")) {
                continue;
            }
            fs::write(self.file("output"), "").unwrap();
            if step["run"].is_badvalue() {
                self.cache_step(step, &context);
            } else {
                let done = self.script_step(step, &context, event_name);
                log = Run {
                    code: done.code,
                    stdout: log.stdout + &done.stdout,
                    stderr: log.stderr + &done.stderr,
                };
            }
            let written = fs::read_to_string(self.file("output")).unwrap();
            for (name, value) in written.lines().filter_map(|line| line.split_once('=')) {
                context["steps"][step["id"].as_str().unwrap()]["outputs"][name] = value.into();
            }
        }
        let outputs = entries(&action["outputs"])
            .map(|(name, output)| (name.to_owned(), expand(&context, &output["value"])))
            .collect();
        Job { log, outputs, summary: fs::read_to_string(self.file("summary")).unwrap_or_default() }
    }

    fn file(&self, name: &str) -> PathBuf {
        self.world.root.join("runner").join(name)
    }

    fn script_step(&self, step: &Yaml, context: &Value, event_name: &str) -> Run {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "values reach scripts only through env");
        let mut command = self.world.command("bash", &self.file("checkout"));
        command
            .args(["-eo", "pipefail", "-c", script])
            .envs(entries(&step["env"]).map(|(name, value)| (name, expand(context, value))));
        run(command
            .envs([
                ("GITHUB_OUTPUT", self.file("output")),
                ("GITHUB_STEP_SUMMARY", self.file("summary")),
                ("GITHUB_ACTION_PATH", repository("")),
                ("RUNNER_TEMP", self.file("")),
                ("RUNNER_TOOL_CACHE", self.world.root.join("tools")),
            ])
            .envs([
                ("GITHUB_EVENT_NAME", event_name),
                ("GITHUB_SERVER_URL", &self.server),
                ("GITHUB_API_URL", &self.server),
                ("GITHUB_REPOSITORY", "owner/app"),
                ("RUNNER_OS", "Linux"),
                ("RUNNER_ARCH", "X64"),
                ("no_proxy", "127.0.0.1"),
            ]))
    }

    /// Stands in for actions/cache. The cache that all tests share stays where it is.
    fn cache_step(&self, step: &Yaml, context: &Value) {
        let [path, key] = ["path", "key"].map(|name| expand(context, &step["with"][name]));
        let prefix = Some(&step["with"]["restore-keys"]).filter(|keys| !keys.is_badvalue());
        let prefix = prefix.map_or(key.clone(), |keys| expand(context, keys));
        let copy = |from: &str, to: &str| {
            if Path::new(&path).starts_with(&self.world.root) {
                self.world.sh(&format!("mkdir -p {to} && cp -r {from}/. {to}")).exits(0);
            }
        };
        let keys = &mut self.github.lock().unwrap().cache_keys;
        if step["uses"].as_str().unwrap().starts_with("actions/cache/save@") {
            assert!(!keys.contains(&key), "{key} is taken");
            copy(&path, &format!("../saved/{key}"));
            keys.push(key);
        } else if let Some(found) =
            keys.iter().find(|old| **old == key).or(keys.iter().rfind(|old| old.starts_with(&prefix)))
        {
            copy(&format!("../saved/{found}"), &path);
            fs::write(self.file("output"), format!("cache-hit={}", *found == key)).unwrap();
        }
    }

    /// Puts a shell script first on PATH.
    fn program(&self, name: &str, script: &str) {
        self.world.write(&format!("../bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        self.world.sh(&format!("chmod +x ../bin/{name}")).exits(0);
    }

    fn push(&self, inputs: &[(&str, &str)]) -> Job {
        self.job("push", &json!({ "before": self.commit_of("main") }), inputs)
    }

    fn own_comments(&self) -> Vec<String> {
        self.github.lock().unwrap().comments[130..].to_vec()
    }
}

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
    let steps = documented_steps("modules");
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
fn the_scheduled_workflow_keeps_one_pull_request() {
    let fixture = Fixture::of("upgrade/all-safe");
    let steps = documented_steps("upgrade");
    let inputs: Vec<_> =
        entries(&steps[2]["with"]).map(|(name, value)| (name, value.as_str().unwrap())).collect();
    // Away from github.com, gh takes its host and its token from these variables.
    let login =
        format!("[ \"http://$GH_HOST $GH_ENTERPRISE_TOKEN\" = '{} writer' ] || exit 4", fixture.server);
    fixture.program("gh", &(login + "; cd ../..; case $2 in list) if [ -e body ]; then echo 5; fi;; *) echo gh $2; for last; do :; done; cp $last body;; esac"));
    for call in ["gh create", "gh edit"] {
        let job = fixture.job("schedule", &json!({}), &inputs);
        job.log.exits(0);
        assert_eq!(job.outputs["changed"], "true");
        let context =
            json!({ "github": { "token": "writer" }, "steps": { "modclash": { "outputs": job.outputs } } });
        fixture.script_step(&steps[3], &context, "schedule").exits(0).says(call);
        assert_eq!(fixture.world.read("../body"), job.summary);
    }
    fixture
        .world
        .sh("git merge -q modclash/upgrade && git show --stat && go build ./...")
        .exits(0)
        .says("go.mod");
    assert_eq!(fixture.job("schedule", &json!({}), &inputs).outputs["changed"], "false");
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
