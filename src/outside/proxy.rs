//! Downloads and look-ups, in batches, through the go command.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use serde::Deserialize;

use super::go::{Go, complaint, redact};
use super::process::{Output, Scratch};
use super::progress;
use crate::error::Result;
use crate::formats::text::count;
use crate::formats::{Map, Name, lock};

/// Keeps a command line within what Windows allows.
const BATCH: usize = 250;
const SCRATCH_MODULE: &str = "module modclash.invalid/scratch\n\ngo 1.21\n";

/// Why something could not be had.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    /// The proxy or the repository answered that there is no such thing.
    Absent,
    /// It exists, and go cannot use it.
    Malformed,
    Unreachable,
    Offline,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Failure {
    pub lack: Lack,
    pub message: Name,
}

pub type Fetched<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(lack: Lack, message: &str) -> Self {
        Self { lack, message: message.into() }
    }

    /// Whether go would fail in the same way on any machine.
    pub fn is_certain(self) -> bool {
        self.lack <= Lack::Malformed
    }

    fn of_message(message: &str) -> Self {
        const ABSENT: [&str; 11] = [
            ": 403 ",
            ": 404 ",
            ": 410 ",
            "no such file or directory",
            "cannot find the",
            "unknown revision",
            "no matching versions",
            "invalid version",
            "invalid pseudo-version",
            "malformed module path",
            "invalid github.com import path",
        ];
        const TRANSPORT: [&str; 5] =
            ["dial tcp", "Could not resolve", "ls-remote", "git fetch", "verifying "];
        let has = |signs: &[&str]| signs.iter().any(|sign| message.contains(sign));
        let lack = if has(&ABSENT) && !has(&TRANSPORT) { Lack::Absent } else { Lack::Unreachable };
        Self::new(lack, &redact(&message.split_whitespace().collect::<Vec<_>>().join(" ")))
    }
}

/// What go says about one `path@query`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Answer {
    path: String,
    query: String,
    pub version: String,
    pub versions: Vec<String>,
    /// A string from `go mod download`, an object from `go list`.
    error: serde_json::Value,
}

impl Answer {
    pub fn failure(&self) -> Option<Failure> {
        self.error.as_str().or(self.error["Err"].as_str()).map(Failure::of_message)
    }
}

pub struct Proxy {
    go: Option<Go>,
    /// The project's go.sum, so that downloads are checked against it and need no checksum database.
    sums: Mutex<String>,
    scratch: OnceLock<Result<Scratch>>,
    /// After one stall, further requests fail at once.
    stalled: OnceLock<Failure>,
}

impl Proxy {
    pub fn new(go: Option<Go>) -> Self {
        Self { go, sums: Mutex::default(), scratch: OnceLock::new(), stalled: OnceLock::new() }
    }

    pub fn trust(&self, sums: &str) {
        lock(&self.sums).extend([sums, "\n"]);
    }

    /// Makes go fetch the go.mod files of a whole graph, which is faster than asking level by level.
    pub fn warm_graph(&self, directives: &str, unpruned: bool) {
        let arguments = ["mod", "graph", if unpruned { "-go=1.16" } else { "-go=1.21" }];
        let _ = progress::during("downloading go.mod files", || self.go(&arguments, directives));
    }

    pub fn describe(&self, queries: &[String]) -> Vec<Fetched<Answer>> {
        self.ask("looking up", &["list", "-m", "-e", "-json"], queries)
    }

    pub fn list_versions(&self, queries: &[String]) -> Vec<Fetched<Answer>> {
        self.ask(
            "listing the versions of",
            &["list", "-m", "-e", "-json", "-versions", "-retracted"],
            queries,
        )
    }

    pub fn download(&self, queries: &[String]) -> Vec<Fetched<Answer>> {
        self.ask("downloading", &["mod", "download", "-json"], queries)
    }

    /// One answer for each query, in order.
    fn ask(&self, activity: &str, verb: &[&str], queries: &[String]) -> Vec<Fetched<Answer>> {
        let mut all = Vec::new();
        for batch in queries.chunks(BATCH) {
            let subject = if let [only] = batch { only.clone() } else { count(batch.len(), "module") };
            let arguments: Vec<&str> =
                verb.iter().copied().chain(["--"]).chain(batch.iter().map(String::as_str)).collect();
            let output = progress::during(format!("{activity} {subject}"), || self.go(&arguments, ""));
            let mut answers = output.as_ref().map(answers_by_query).unwrap_or_default();
            let unanswered = match &output {
                Ok(output) => Failure::new(Lack::Unreachable, &complaint(&output.stderr)),
                Err(failure) => *failure,
            };
            all.extend(batch.iter().map(|query| answers.remove(query).ok_or(unanswered)));
        }
        all
    }

    fn go(&self, arguments: &[&str], directives: &str) -> Fetched<Output> {
        let go =
            self.go.as_ref().ok_or(Failure::new(Lack::Offline, "there is no go command to download it"))?;
        if go.offline {
            return Err(Failure::new(Lack::Offline, "it is not in the module cache, and downloads are off"));
        }
        if let Some(failure) = self.stalled.get() {
            return Err(*failure);
        }
        let sums = lock(&self.sums);
        let output = self.prepare(&sums, directives).and_then(|folder| {
            go.run(go.command(&folder).env("GOMAXPROCS", parallelism()).args(arguments))
                .map_err(|error| error.to_string())
        });
        output.map_err(|message| *self.stalled.get_or_init(|| Failure::new(Lack::Unreachable, &message)))
    }

    fn prepare(&self, sums: &str, directives: &str) -> std::result::Result<PathBuf, String> {
        let scratch = self.scratch.get_or_init(Scratch::new).as_ref().map_err(ToString::to_string)?;
        scratch
            .write("go.mod", format!("{SCRATCH_MODULE}{directives}"))
            .map_err(|error| error.to_string())?;
        scratch.write("go.sum", sums).map_err(|error| error.to_string())?;
        Ok(scratch.path().to_owned())
    }
}

/// go makes as many requests at once as it has processors, which is too few on a small machine.
fn parallelism() -> String {
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    std::env::var("GOMAXPROCS").unwrap_or_else(|_| processors.max(12).to_string())
}

fn answers_by_query(output: &Output) -> Map<String, Answer> {
    let answers =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Answer>().map_while(Result::ok);
    let asked = |answer: &Answer| {
        format!("{}@{}", answer.path, if answer.query.is_empty() { &answer.version } else { &answer.query })
    };
    answers.map(|answer| (asked(&answer), answer)).collect()
}
