//! What `go test` prints.
//!
//! [`TestLog`] follows the events of `go test -json` as they come, and keeps only a [`Tail`] of any output.
//! [`failures`] reads output that somebody has saved, with or without `-json`.

mod events;
mod tail;

pub use events::{End, PackageLog, TestLog, TestState};
pub use tail::Tail;

use std::collections::BTreeMap;

use super::Name;
use super::module::check_path;
use events::Event;

/// The packages whose tests ran and failed, each with those tests as far as they are named.
pub fn failures(printed: &str) -> BTreeMap<Name, Vec<String>> {
    let mut failed: BTreeMap<Name, Vec<String>> = BTreeMap::new();
    let mut tests = Vec::new();
    for line in printed.lines() {
        if let Ok(event) = serde_json::from_str::<Event>(line) {
            if event.action == "fail" && event.failed_build.is_empty() && check_path(&event.package).is_ok() {
                let known = failed.entry(Name::from(&event.package)).or_default();
                if !event.test.is_empty() && !event.test.contains('/') {
                    known.push(event.test);
                }
            }
        } else if let Some(test) = failed_test(line) {
            tests.push(test.to_owned());
        } else if let Some((package, rest)) = failed_package(line) {
            let tests = std::mem::take(&mut tests);
            if !is_build_failure(rest) {
                failed.entry(Name::from(package)).or_default().extend(tests);
            }
        }
    }
    failed
}

/// A CI log has a time before each line, so the line may start with anything.
fn failed_test(line: &str) -> Option<&str> {
    let name = line.split_once("--- FAIL: ")?.1.split_whitespace().next()?;
    if name.contains('/') { None } else { Some(name) }
}

/// The package of a line such as `FAIL example.com/app 0.01s`, and what follows it.
fn failed_package(line: &str) -> Option<(&str, &str)> {
    let rest = line.split_once("FAIL")?.1.strip_prefix([' ', '\t'])?.trim();
    let (package, rest) = rest.split_once([' ', '\t'])?;
    let is_time = rest.trim_start().starts_with(|c: char| c.is_ascii_digit());
    if check_path(package).is_ok() && (is_time || is_build_failure(rest)) {
        return Some((package, rest));
    }
    None
}

fn is_build_failure(after_package: &str) -> bool {
    matches!(after_package.trim(), "[build failed]" | "[setup failed]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_output_names_the_packages_whose_tests_failed() {
        let printed = "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/b (0.00s)\nFAIL\nFAIL\ta.example/a\t0.1s\r\n\
                       FAIL\ta.example/b [build failed]\nok  \ta.example/c\t0.1s\nFAIL the test said so\n\
                       2026-01-01T00:00:00Z FAIL    a.example/d     1.2s\n\
                       {\"Action\":\"fail\",\"Package\":\"a.example/e\",\"Test\":\"TestE\"}\n";
        let found: Vec<String> =
            failures(printed).iter().map(|(package, tests)| format!("{package} {tests:?}")).collect();
        assert_eq!(found, ["a.example/a [\"TestA\"]", "a.example/d []", "a.example/e [\"TestE\"]"]);
    }
}
