//! Downloads and look-ups, in batches, through the go command.

use std::fmt::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use serde::Deserialize;

use super::failure::{self, Failure, Fetched, Lack};
use crate::error::Error;
use crate::formats::text::count;
use crate::formats::{Map, Module, lock};
use crate::io::go::{Go, SCRATCH_MODULE, with_requests};
use crate::io::process::{Output, Scratch};
use crate::io::{crash, progress};

/// Keeps a command line within what Windows allows.
const BATCH: usize = 250;
const PROCESSES: usize = 8;
const SMALLEST_BATCH: usize = 2;
/// How many requests each of those processes may have under way.
const REQUESTS: usize = 8;
/// The same for the one process that loads a graph, which may have a thousand go.mod files.
const SMALL_REQUESTS: usize = 48;

/// What go says about one `path@query`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Answer {
    path: String,
    query: String,
    pub version: String,
    pub versions: Vec<String>,
    pub time: String,
    /// A string from `go mod download`, an object from `go list`.
    error: serde_json::Value,
    #[serde(skip)]
    pub failure: Option<Failure>,
}

impl Answer {
    fn failed(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }

    /// Why the module cache lacks what was asked for.
    pub fn why_absent(&self) -> Failure {
        self.failure.unwrap_or(Failure::new(Lack::Absent, "go knows it under another version"))
    }

    fn met_an_outage(&self) -> bool {
        self.failure.is_some_and(|failure| failure.lack == Lack::Outage)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    AsSet,
    /// For a path that is only a guess. After a proxy's 404, go would clone the repository to be sure.
    ProxiesAlone,
}

pub struct Proxy {
    go: Option<Arc<Go>>,
    /// The project's go.sum, so that downloads are checked against it and need no checksum database.
    sums: Mutex<String>,
    /// After one stall, further requests fail at once.
    stalled: OnceLock<Failure>,
    /// After one outage that outlasts its retries, further requests are tried only once.
    is_down: AtomicBool,
}

impl Proxy {
    pub fn new(go: Option<Arc<Go>>) -> Self {
        let (sums, stalled, is_down) = Default::default();
        Self { go, sums, stalled, is_down }
    }

    pub fn trust(&self, sums: &str) {
        lock(&self.sums).extend([sums, "\n"]);
    }

    /// Makes go fetch the go.mod files of a whole graph, which is faster than asking level by level.
    pub fn warm_graph(&self, directives: &str, unpruned: bool) {
        let version = if unpruned { "-go=1.16" } else { "-go=1.21" };
        self.load_graph("downloading go.mod files", version, directives);
    }

    /// Makes one go command fetch these go.mod files side by side. It also fetches the whole graph below one that
    /// is not pruned, and tells of no failure.
    pub fn warm_mod_files(&self, releases: &[Module]) {
        // A go.mod has one version of each path, so every release stands in for a module of its own.
        let mut directives = String::new();
        for (number, release) in releases.iter().enumerate() {
            let stand_in = format!("modclash.invalid/m{number} v0.0.0");
            let _ = writeln!(directives, "require {stand_in}\nreplace {stand_in} => {release}");
        }
        let activity = format!("downloading {}", count(releases.len(), "go.mod file"));
        self.load_graph(&activity, "-go=1.21", &directives);
    }

    fn load_graph(&self, activity: &str, version: &str, directives: &str) {
        let started = Instant::now();
        let load = || self.go(&["mod", "graph", version], directives, Route::AsSet, SMALL_REQUESTS);
        let _ = progress::during(activity, load);
        tracing::debug!(took = ?started.elapsed(), "{activity}");
    }

    pub fn describe(&self, queries: &[String]) -> Vec<Answer> {
        self.ask("looking up", &["list", "-m", "-e", "-json"], queries, Route::AsSet)
    }

    pub fn list_versions(&self, queries: &[String], route: Route) -> Vec<Answer> {
        self.ask(
            "listing the versions of",
            &["list", "-m", "-e", "-json", "-versions", "-retracted"],
            queries,
            route,
        )
    }

    pub fn download(&self, queries: &[String]) -> Vec<Answer> {
        self.ask("downloading", &["mod", "download", "-json"], queries, Route::AsSet)
    }

    /// One answer for each query, in order.
    fn ask(&self, activity: &str, verb: &[&str], queries: &[String], route: Route) -> Vec<Answer> {
        let mut answers: Vec<Answer> = queries.iter().map(|_| Answer::default()).collect();
        let mut open: Vec<usize> = (0..queries.len()).collect();
        let has_passed = failure::retry(|| {
            for round in open.chunks(BATCH * PROCESSES) {
                let asked: Vec<&str> = round.iter().map(|index| queries[*index].as_str()).collect();
                let subject = if let [only] = asked[..] { only.into() } else { count(asked.len(), "module") };
                let started = Instant::now();
                let got = progress::during(format!("{activity} {subject}"), || {
                    self.ask_side_by_side(verb, &asked, route)
                });
                tracing::debug!(took = ?started.elapsed(), "{activity} {subject}");
                round.iter().zip(got).for_each(|(index, answer)| answers[*index] = answer);
            }
            open.retain(|index| answers[*index].met_an_outage());
            open.is_empty() || self.is_down.load(Ordering::Relaxed)
        });
        self.is_down.fetch_or(!has_passed, Ordering::Relaxed);
        answers
    }

    /// go resolves the queries of one command line one after the other, each with a round trip.
    fn ask_side_by_side(&self, verb: &[&str], queries: &[&str], route: Route) -> Vec<Answer> {
        std::thread::scope(|threads| {
            let batches = queries.chunks(queries.len().div_ceil(PROCESSES).max(SMALLEST_BATCH));
            let running: Vec<_> =
                batches.map(|batch| threads.spawn(move || self.ask_once(verb, batch, route))).collect();
            running.into_iter().flat_map(|thread| crash::pass_on(thread.join())).collect()
        })
    }

    fn ask_once(&self, verb: &[&str], queries: &[&str], route: Route) -> Vec<Answer> {
        let (go, output) = match self.go(&[verb, &["--"], queries].concat(), "", route, REQUESTS) {
            Ok(done) => done,
            Err(failure) => return queries.iter().map(|_| Answer::failed(failure)).collect(),
        };
        let mut answers = answers_by_query(go, &output);
        let unanswered = || go.failure(&output.stderr);
        // Some faults of one module end the whole command, and must not be held against the others.
        if answers.is_empty() && queries.len() > 1 && unanswered().is_certain() {
            let halves = queries.chunks(queries.len().div_ceil(2));
            return halves.flat_map(|half| self.ask_once(verb, half, route)).collect();
        }
        let answer = |query: &&str| answers.remove(*query).unwrap_or_else(|| Answer::failed(unanswered()));
        queries.iter().map(answer).collect()
    }

    fn go(
        &self,
        arguments: &[&str],
        directives: &str,
        route: Route,
        requests: usize,
    ) -> Fetched<(&Go, Output)> {
        let go =
            self.go.as_ref().ok_or(Failure::new(Lack::Offline, "there is no go command to download it"))?;
        if go.offline {
            return Err(Failure::new(Lack::Offline, "it is not in the module cache, and downloads are off"));
        }
        if let Some(failure) = self.stalled.get() {
            return Err(*failure);
        }
        let sums = lock(&self.sums).clone();
        // Each command has a folder of its own, so that several can run at once.
        let output = Scratch::new().and_then(|scratch| {
            scratch.write("go.mod", format!("{SCRATCH_MODULE}go 1.21\n{directives}"))?;
            scratch.write("go.sum", sums)?;
            let mut command = go.command(scratch.path());
            command.envs(
                (route == Route::ProxiesAlone)
                    .then(|| go.proxies_without_direct())
                    .flatten()
                    .map(|list| ("GOPROXY", list)),
            );
            go.run(with_requests(&mut command, requests).args(arguments))
        });
        let stall =
            |error: Error| *self.stalled.get_or_init(|| Failure::new(Lack::Outage, &error.to_string()));
        self.is_down.fetch_or(output.is_err(), Ordering::Relaxed);
        Ok((go, output.map_err(stall)?))
    }
}

fn answers_by_query(go: &Go, output: &Output) -> Map<String, Answer> {
    let answers =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Answer>().map_while(Result::ok);
    let entry = |answer: Answer| {
        let query = if answer.query.is_empty() { &answer.version } else { &answer.query };
        let failure = answer.error.as_str().or(answer.error["Err"].as_str()).map(|text| go.failure(text));
        (format!("{}@{query}", answer.path), Answer { failure, ..answer })
    };
    answers.map(entry).collect()
}
