//! Runs the steps of action.yml on a shallow clone, with a mock of GitHub on loopback.

use std::collections::BTreeMap;
use std::fs;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use yaml_rust2::{Yaml, YamlLoader};

use crate::support::http::{Request, serve};
use crate::support::{MODCLASH, Run, World, repository, run};

#[derive(Default)]
struct GitHub {
    comments: Vec<String>,
    /// How many of the next requests get a 502.
    outages: usize,
    has_wrong_checksum: bool,
}

impl GitHub {
    fn answer(&mut self, request: &Request) -> (u16, Vec<u8>) {
        let binary = format!("#!/bin/sh\nexec '{}' \"$@\"\n", *MODCLASH);
        if request.path.ends_with(".sha256") {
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
}

struct Job {
    last_step: Run,
    outputs: BTreeMap<String, String>,
    summary: String,
}

fn entries(map: &Yaml) -> impl Iterator<Item = (&str, &Yaml)> {
    map.as_hash().into_iter().flatten().map(|(key, value)| (key.as_str().unwrap(), value))
}

impl Fixture {
    fn new() -> Self {
        let world = World::case("audit/minor-brings-split");
        let setup = "git init -qb main && git config uploadpack.allowAnySHA1InWant true && git add -A && git commit -qm base && git switch -qc pr";
        world.sh(setup).exits(0);
        let github =
            Arc::new(Mutex::new(GitHub { comments: vec!["chatter".into(); 130], ..GitHub::default() }));
        let state = github.clone();
        Self {
            world,
            github,
            server: format!("http://{}", serve(move |request| state.lock().unwrap().answer(request))),
        }
    }

    fn commit(&self, change: &str) {
        self.world.sh(&format!("{change} && git add -A && git commit -qm change")).exits(0);
    }

    fn base(&self) -> String {
        self.world.sh("git rev-parse main").stdout.trim().to_owned()
    }

    fn pull_request(&self, token: &str) -> Job {
        let event = json!({ "pull_request": { "number": 7, "base": { "sha": self.base() } } });
        self.job(
            "pull_request",
            &event,
            &[("comment", "true"), ("token", token), ("sarif-file", "out.sarif")],
        )
    }

    fn job(&self, event_name: &str, event: &Value, inputs: &[(&str, &str)]) -> Job {
        let action =
            &YamlLoader::load_from_str(&fs::read_to_string(repository("action.yml")).unwrap()).unwrap()[0];
        self.world.sh("rm -rf ../runner && mkdir ../runner && git clone -q --depth 1 --branch pr file://$PWD ../runner/checkout").exits(0);
        let file = |name: &str| self.world.root.join("runner").join(name);
        fs::write(file("event"), event.to_string()).unwrap();
        let facts = [
            ("token", "reader"),
            ("action_repository", "owner/modclash"),
            ("action_ref", concat!("v", env!("CARGO_PKG_VERSION"))),
        ];
        let mut context: BTreeMap<String, String> =
            facts.iter().map(|(name, value)| (format!("github.{name}"), (*value).into())).collect();
        let expand = |context: &BTreeMap<String, String>, value: &Yaml| {
            let value = value.as_str().unwrap();
            value.strip_prefix("${{ ").map_or(value.to_owned(), |name| {
                context.get(name.trim_end_matches(" }}")).cloned().unwrap_or_default()
            })
        };
        for (name, input) in entries(&action["inputs"]) {
            let given = inputs.iter().find(|(given, _)| *given == name).map(|(_, value)| (*value).to_owned());
            context.insert(format!("inputs.{name}"), given.unwrap_or(expand(&context, &input["default"])));
        }
        let mut last_step = None;
        for step in action["runs"]["steps"].as_vec().unwrap() {
            let is_skipped = |condition: &str| {
                context
                    .get(condition.strip_suffix(" != 'true'").unwrap())
                    .is_some_and(|value| value == "true")
            };
            if step["if"].as_str().is_some_and(is_skipped)
                || last_step.as_ref().is_some_and(|done: &Run| done.code != 0)
            {
                continue;
            }
            let script = step["run"].as_str().expect("the release binary is found, so nothing is built");
            assert!(!script.contains("${{"), "values reach scripts only through env");
            fs::write(file("output"), "").unwrap();
            let mut command = self.world.command("bash", &file("checkout"));
            command
                .args(["-eo", "pipefail", "-c", script])
                .envs(entries(&step["env"]).map(|(name, value)| (name, expand(&context, value))));
            command.envs([
                ("GITHUB_OUTPUT", file("output")),
                ("GITHUB_STEP_SUMMARY", file("summary")),
                ("GITHUB_EVENT_PATH", file("event")),
            ]);
            command.envs([("RUNNER_TEMP", file("")), ("GITHUB_ACTION_PATH", repository(""))]);
            command.envs([
                ("GITHUB_EVENT_NAME", event_name),
                ("GITHUB_SERVER_URL", &self.server),
                ("GITHUB_API_URL", &self.server),
            ]);
            last_step = Some(run(command.envs([
                ("GITHUB_REPOSITORY", "owner/app"),
                ("RUNNER_OS", "Linux"),
                ("RUNNER_ARCH", "X64"),
                ("no_proxy", "127.0.0.1"),
            ])));
            for (name, value) in
                fs::read_to_string(file("output")).unwrap().lines().filter_map(|line| line.split_once('='))
            {
                context
                    .insert(format!("steps.{}.outputs.{name}", step["id"].as_str().unwrap()), value.into());
            }
        }
        let outputs = entries(&action["outputs"])
            .map(|(name, output)| (name.to_owned(), expand(&context, &output["value"])))
            .collect();
        Job {
            last_step: last_step.unwrap(),
            outputs,
            summary: fs::read_to_string(file("summary")).unwrap_or_default(),
        }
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
    clean.last_step.exits(0).never_says("::error");
    assert_eq!((clean.outputs["errors"].as_str(), fixture.own_comments().len()), ("0", 0));

    fixture.commit("go get example.com/tool@v1.1.0");
    let breaking = fixture.pull_request("writer");
    breaking.last_step.exits(1).says("::error file=go.mod,line=").says("go get example.com/box@v1.2.0");
    assert_eq!(breaking.outputs["errors"], "1");
    assert!(
        breaking.summary.contains("```mermaid")
            && fs::read_to_string(&breaking.outputs["report"]).unwrap().contains("introduced")
    );
    assert!(fixture.world.read("../runner/checkout/out.sarif").contains("ambiguous-package"));
    assert!(matches!(&fixture.own_comments()[..], [only] if only.contains("breaks the project")));

    fixture.commit("go get example.com/box@v1.2.0");
    fixture.github.lock().unwrap().outages = 1;
    fixture.pull_request("writer").last_step.exits(0).never_says("::warning");
    assert!(matches!(&fixture.own_comments()[..], [only] if only.contains("introduces no conflict")));
}

#[test]
fn a_fork_or_an_outage_costs_only_the_comment() {
    let fixture = Fixture::new();
    fixture.commit("go get example.com/tool@v1.1.0");
    fixture.pull_request("reader").last_step.exits(1).says("::warning").says("answered 403");
    fixture.github.lock().unwrap().outages = 9;
    fixture.pull_request("writer").last_step.exits(1).says("answered 502");
    assert!(fixture.own_comments().is_empty());
}

#[test]
fn other_events_find_their_base_or_fall_back_to_check() {
    let fixture = Fixture::new();
    fixture.commit("go get example.com/tool@v1.1.0");
    for (name, event, words) in [
        ("merge_group", json!({ "merge_group": { "base_sha": fixture.base() } }), "This change breaks"),
        ("push", json!({ "before": fixture.base() }), "This change breaks"),
        ("push", json!({ "before": "0".repeat(40) }), "example.com/app has 1 error"),
        ("schedule", json!({}), "example.com/app has 1 error"),
    ] {
        fixture.job(name, &event, &[]).last_step.exits(1).says(words);
    }
    fixture
        .job("schedule", &json!({}), &[("base", "main"), ("fail-on", "never")])
        .last_step
        .exits(0)
        .says("This change breaks");
    fixture
        .job("schedule", &json!({}), &[("base", "$(touch made)")])
        .last_step
        .exits(2)
        .says("::stop-commands::");
    assert!(!fixture.world.root.join("runner/checkout/made").exists());
}

#[test]
fn a_binary_with_the_wrong_checksum_is_not_run() {
    let fixture = Fixture::new();
    fixture.github.lock().unwrap().has_wrong_checksum = true;
    fixture.pull_request("writer").last_step.exits(2).says("does not match its checksum");
}
