//! Runs the steps of action.yml on a shallow clone, with a mock of GitHub on loopback.

mod review;
mod upgrade;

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
/// `x-access-token:writer`, as basic authorization has it.
const WRITER_LOGIN: &str = "eC1hY2Nlc3MtdG9rZW46d3JpdGVy";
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
        } else if request.path.ends_with("?service=git-receive-pack") {
            return self.answer_a_push(request);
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

    /// The list of references with which a push starts.
    fn answer_a_push(&self, request: &Request) -> (u16, Vec<u8>) {
        if self.outages > 0 {
            return (502, Vec::new());
        }
        if !request.headers.contains(&WRITER_LOGIN.to_lowercase()) {
            return (403, Vec::new());
        }
        let line = format!("{} capabilities^{{}}\0report-status\n", "0".repeat(40));
        (200, format!("001f# service=git-receive-pack\n0000{:04x}{line}0000", line.len() + 4).into())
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
    /// The job's own token.
    token: &'static str,
    /// A shell line that runs in the checkout before the Action.
    earlier_step: String,
}

struct Job {
    /// What all steps printed, and the status of the first script that failed.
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

/// The manual's workflow with this name.
fn documented(name: &str) -> Yaml {
    let manual = read("docs/action.md");
    yaml(manual.split("```").find_map(|block| block.strip_prefix(&format!("yaml\nname: {name}\n"))).unwrap())
}

fn look_up(context: &Value, name: &str) -> String {
    match name.split('.').fold(context, |value, key| &value[key]) {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A plain value, which may end with one expression such as `${{ a.b || c.d }}`.
fn expand(context: &Value, value: &Yaml) -> String {
    let value = value.as_str().unwrap();
    let Some((start, names)) = value.strip_suffix(" }}").and_then(|rest| rest.split_once("${{ ")) else {
        return value.to_owned();
    };
    let found = names.split(" || ").map(|name| look_up(context, name)).find(|text| !text.is_empty());
    start.to_owned() + &found.unwrap_or_default()
}

impl Fixture {
    fn new() -> Self {
        Self::of("audit/minor-brings-split")
    }

    fn of(case: &str) -> Self {
        Self::around(World::case(case))
    }

    fn around(mut world: World) -> Self {
        let setup = "git init -qb main && git config uploadpack.allowAnySHA1InWant true && git add -A && git commit -qm base && git switch -qc pr";
        world.sh(setup).exits(0);
        let path = format!("{}/bin:{}", world.root.display(), world.env["PATH"]);
        world.set("PATH", path);
        let (github, server) = GitHub::start();
        let fixture = Self {
            world,
            github,
            server,
            action_ref: RELEASE.into(),
            branch: "pr",
            path: "",
            token: "reader",
            earlier_step: String::new(),
        };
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
        self.world.sh_in(&self.file("checkout"), &self.earlier_step).exits(0);
        let mut context = json!({
            "github": {
                "token": self.token, "action_repository": "owner/modclash", "action_ref": self.action_ref, "event": event,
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
                [name, operator, value] => {
                    (look_up(&context, name) == value.trim_matches('\'')) == (operator == "==")
                }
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
                    code: if log.code == 0 { done.code } else { log.code },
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
                ("GITHUB_WORKSPACE", self.file("checkout")),
                ("RUNNER_TEMP", self.file("")),
                ("RUNNER_TOOL_CACHE", self.world.root.join("tools")),
            ])
            .envs([
                ("GITHUB_EVENT_NAME", event_name),
                ("GITHUB_SERVER_URL", &self.server),
                ("GITHUB_API_URL", &self.server),
                ("GITHUB_REPOSITORY", "owner/app"),
                ("GITHUB_REF_NAME", self.branch),
                ("GITHUB_RUN_ID", "1"),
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
