//! The events of `go test -json`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::{Tail, failed_package, is_build_failure};
use crate::formats::Name;
use crate::formats::text::is_go_chatter;

/// The lines with which the testing package frames the output of each test.
const FRAMES: [&str; 7] =
    ["=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "--- FAIL:", "--- PASS:", "--- SKIP:"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(super) struct Event {
    pub action: String,
    pub package: String,
    pub test: String,
    pub output: String,
    /// For the output of the compiler and of vet: what was being built.
    pub import_path: String,
    pub failed_build: String,
}

#[derive(Default)]
pub struct TestLog {
    pub packages: BTreeMap<Name, PackageLog>,
    /// What go printed outside any package. Before Go 1.24 that includes the compiler and vet.
    pub other: Tail,
    builds: BTreeMap<String, Tail>,
}

#[derive(Default)]
pub struct PackageLog {
    pub end: Option<End>,
    /// By their full names, such as `TestLine/empty`.
    pub tests: BTreeMap<String, TestEntry>,
    /// What was printed outside any test.
    pub output: Tail,
    /// The testing package has printed its last line, so no test was cut off.
    pub has_run_all: bool,
    /// When it started, or a test of it last started or ended.
    pub last_progress: Duration,
}

#[derive(Default)]
pub struct TestEntry {
    pub state: TestState,
    /// With `-count`, that of its first failure.
    pub output: Tail,
    pub failures: usize,
    /// It has been started again after a failure.
    is_repeating: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Passed,
    Failed,
    /// The tests do not compile, or vet objects to them.
    NotBuilt,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum TestState {
    #[default]
    Running,
    /// It waits for its turn among the parallel tests.
    Paused,
    Passed,
    Skipped,
    Failed,
}

impl TestLog {
    /// `time` is how long go has been running.
    pub fn read_line(&mut self, line: &str, time: Duration) {
        let Ok(event) = serde_json::from_str::<Event>(line) else { return self.read_plain_line(line) };
        if event.action == "build-output" {
            return self.builds.entry(event.import_path).or_default().push(&event.output);
        }
        if event.package.is_empty() {
            return;
        }
        let package = self.packages.entry(Name::from(&event.package)).or_default();
        if event.action != "output" {
            package.last_progress = time;
        }
        if !event.test.is_empty() {
            return package.read_test_event(event);
        }
        package.read_own_event(&event);
        if event.action == "fail" && (package.end == Some(End::NotBuilt) || !event.failed_build.is_empty()) {
            package.end = Some(End::NotBuilt);
            package.output = self.builds.get(&event.failed_build).unwrap_or(&self.other).clone();
        }
    }

    fn read_plain_line(&mut self, line: &str) {
        if let Some((package, rest)) = failed_package(line)
            && is_build_failure(rest)
        {
            let package = self.packages.entry(Name::from(package)).or_default();
            package.end = Some(End::NotBuilt);
            package.output = self.other.clone();
        } else if !is_go_chatter(line) {
            self.other.push(line);
        }
    }
}

impl PackageLog {
    fn read_own_event(&mut self, event: &Event) {
        match event.action.as_str() {
            "pass" | "skip" => self.end = Some(End::Passed),
            "fail" => self.end = self.end.or(Some(End::Failed)),
            "output" if matches!(event.output.trim_end(), "PASS" | "FAIL") => self.has_run_all = true,
            "output" => match failed_package(&event.output) {
                Some((_, rest)) if is_build_failure(rest) => self.end = Some(End::NotBuilt),
                Some(_) => {}
                None => self.output.push(&event.output),
            },
            _ => {}
        }
    }

    fn read_test_event(&mut self, event: Event) {
        let is_benchmark = event.test.starts_with("Benchmark");
        if is_benchmark {
            return;
        }
        let test = self.tests.entry(event.test).or_default();
        match event.action.as_str() {
            "fail" => {
                test.state = TestState::Failed;
                test.failures += 1;
            }
            "output" if !test.is_repeating && !is_frame(&event.output) => test.output.push(&event.output),
            // A later pass takes no failure back.
            "run" if test.state == TestState::Failed => test.is_repeating = true,
            _ if test.state == TestState::Failed => {}
            "run" | "cont" => test.state = TestState::Running,
            "pause" => test.state = TestState::Paused,
            "pass" => *test = TestEntry { state: TestState::Passed, ..TestEntry::default() },
            "skip" => *test = TestEntry { state: TestState::Skipped, ..TestEntry::default() },
            _ => {}
        }
    }
}

fn is_frame(line: &str) -> bool {
    FRAMES.iter().any(|start| line.trim_start().starts_with(start)) || failed_package(line).is_some()
}
