//! What is said about the project's tests: what has run, what fails, and for which versions.

use super::{shell, words};
use crate::findings::{
    FailedTests, Finding, Gap, Headline, Note, Report, Rule, Severity, Test, TestRuns, Trigger,
};
use crate::formats::text::{count, listing};
use crate::formats::{Module, Name, Version, distinct};
use crate::testing::{Passed, TestCommand, Traced, Unblamed, Untraced};

const SHOWN_TESTS: usize = 5;

pub const NOT_ASKED_FOR: &str =
    "No tests were run. `go test ./...` runs them, and with --test modclash writes only what passes them.";
pub const DOES_NOT_COMPILE: &str = "No tests were run, since the result does not compile.";

fn name(test: Test) -> String {
    match test {
        Test::Command(line) => format!("`{line}`"),
        Test::Build(package) => format!("the build or the vet of the tests of {package}"),
        Test::Package(package) => format!("the test program of {package}"),
        Test::Function { package, name } => format!("{name} in {package}"),
    }
}

/// `TestA in a fails`, or `TestA in a and 3 more tests fail`.
pub fn fail(tests: &[Test]) -> String {
    match tests {
        [] => "a test fails".to_owned(),
        [only] => format!("{} fails", name(*only)),
        [first, rest @ ..] => format!("{} and {} fail", name(*first), count(rest.len(), "more test")),
    }
}

fn trigger(trigger: Trigger) -> String {
    match trigger {
        Trigger::From(module) | Trigger::UpTo(module) => module.to_string(),
        Trigger::Replace(path, Some(source)) => format!("{path} replaced by {source}"),
        Trigger::Replace(path, None) => format!("{path} no longer replaced"),
        Trigger::GoLine(go) => format!("a go line of {go}"),
    }
}

pub fn headline(tests: &[Test], triggers: &[Trigger]) -> String {
    let with = listing(triggers.iter().copied().map(trigger), 4);
    match triggers.len() {
        0 => fail(tests),
        1 => format!("{} with {with}", fail(tests)),
        _ => format!("{} with {with} together", fail(tests)),
    }
}

/// Why the `next` release of a module cannot be had, for the line of a hold.
pub fn hold(path: Name, next: Option<Version>, finding: &Finding) -> String {
    let (Headline::TestsFail { tests, triggers }, Some(next)) = (&finding.message, next) else {
        return finding.message.to_string();
    };
    let is_own = |trigger: &Trigger| trigger.path() == Some(path);
    let others = listing(triggers.iter().filter(|trigger| !is_own(trigger)).copied().map(trigger), 3);
    let text = if triggers.iter().any(is_own) {
        let first = first_to_fail(path, finding).unwrap_or(next);
        let beside = if others.is_empty() { others } else { format!(" beside {others}") };
        format!("{} with {first}{beside}", fail(tests))
    } else {
        format!("{next} leads to {others}, with which {}", fail(tests))
    };
    match finding.failure.as_ref().and_then(|failed| gist(&failed.output)) {
        Some(gist) => format!("{text} ({gist})"),
        None => text,
    }
}

/// The release from which on a module is a culprit of the finding.
pub fn first_to_fail(path: Name, finding: &Finding) -> Option<Version> {
    let Headline::TestsFail { triggers, .. } = &finding.message else { return None };
    triggers.iter().find_map(|trigger| match trigger {
        Trigger::From(first) if first.path == path => Some(first.version),
        _ => None,
    })
}

/// The line that most likely says what went wrong: that of a crash, or else the first from a file of tests.
fn gist(output: &str) -> Option<String> {
    let lines: Vec<&str> =
        output.lines().map(str::trim).filter(|line| !line.starts_with("Error Trace:")).collect();
    let crash =
        lines.iter().position(|line| line.starts_with("panic: ") || line.starts_with("(still running"));
    // testify's trace has a line with only a place for each caller.
    let is_message = |line: &&str| line.contains(".go:") && (line.contains(": ") || line.ends_with(':'));
    let message =
        lines.iter().position(|line| is_message(line) || *line == "got:" || line.starts_with("Error: "));
    let first = crash.or(message).or(lines.len().checked_sub(1))?;
    // testify and examples put their message on the lines that follow.
    let end = if lines[first].ends_with(':') { lines.len() } else { first + 1 };
    let text =
        lines[first..end].iter().flat_map(|line| line.split_whitespace()).collect::<Vec<_>>().join(" ");
    let bare = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    Some(words::clipped(bare.unwrap_or(&text), 110))
}

/// What the first of the tests printed, and how to see it again.
pub fn output(failed: &FailedTests) -> Vec<String> {
    let command = match failed.tests.first() {
        Some(Test::Command(line)) => line.to_string(),
        _ => shell::line(&failed.command),
    };
    let mut lines = vec![format!("$ {command}")];
    lines.extend(failed.output.lines().map(|line| line.replace('\t', "    ")));
    lines
}

/// The failures for which modules are held, each once.
pub fn behind_holds(report: &Report) -> Vec<&FailedTests> {
    let mut failures: Vec<&FailedTests> = Vec::new();
    for failed in report.held.iter().flatten().filter_map(|row| row.failure.as_ref()) {
        if failures.iter().all(|other| (&other.tests, &other.output) != (&failed.tests, &failed.output)) {
            failures.push(failed);
        }
    }
    failures
}

fn finding(failed: &FailedTests, triggers: &[Trigger], mut notes: Vec<String>) -> Finding {
    if failed.tests.len() > 1 {
        let others = listing(failed.tests[1..].iter().copied().map(name), SHOWN_TESTS);
        notes.push(format!("besides the first, these fail: {others}"));
    }
    let headline = Headline::TestsFail { tests: failed.tests.clone(), triggers: triggers.to_vec() };
    Finding {
        packages: distinct(failed.tests.iter().filter_map(|test| test.package())),
        notes: notes.into_iter().map(Note::Text).collect(),
        failure: Some(failed.clone()),
        ..Finding::new(Rule::TestFailure, Severity::Error, headline)
    }
}

pub fn traced(Traced { failure, passing, in_vain, .. }: &Traced) -> Finding {
    let mut notes = Vec::new();
    for trigger in &failure.triggers {
        if let Trigger::From(first) | Trigger::UpTo(first) = trigger
            && let Some(Module { version, .. }) = passing.iter().find(|module| module.path == first.path)
        {
            notes.push(format!("{first} is the first release that was seen to fail, and {version} passes"));
        }
    }
    if !failure.menders.is_empty() {
        notes.push(format!("it passes again with {}", listing(&failure.menders, 4)));
    }
    let mut finding = finding(&failure.failed, &failure.triggers, notes);
    if !in_vain.is_empty() && failure.menders.is_empty() {
        finding.tried.push(format!("later releases: it also fails with {}", listing(in_vain, 8)));
    }
    finding
}

pub fn unblamed(Unblamed { failed, not_put_back, ran_before }: &Unblamed) -> Finding {
    let mut notes = vec![if not_put_back.is_empty() {
        "it also fails with all versions put back, so it is the project's own and no module is to blame"
            .to_owned()
    } else {
        format!(
            "no module is blamed, since no state was found in which it passes; that leaves open {}",
            listing(not_put_back, 4)
        )
    }];
    if !ran_before {
        notes.push(
            "its package did not get as far as running it before; --base names a revision to compare with"
                .to_owned(),
        );
    }
    finding(failed, &[], notes)
}

pub fn untraced(Untraced { failed, suspects, .. }: &Untraced) -> Finding {
    let mut note = "the runs were spent before the culprit was certain".to_owned();
    if !suspects.is_empty() {
        note += &format!("; still under suspicion: {}", listing(suspects, 6));
    }
    finding(failed, &[], vec![note])
}

pub fn unexplained(tests: &[Test]) -> Note {
    let names = listing(tests.iter().copied().map(name), SHOWN_TESTS);
    Note::Text(format!("these fail too, and may have another culprit: {names}"))
}

pub fn out_of_runs(budget: usize) -> Finding {
    Finding {
        notes: vec![Note::Text("--budget raises the limit".to_owned())],
        ..Finding::new(Rule::NotChecked, Severity::Warning, Headline::Gap(Gap::TestBudget(budget)))
    }
}

pub fn put_back(triggers: &[Trigger]) -> String {
    let names = triggers
        .iter()
        .map(|trigger| trigger.path().map_or("the go line".to_owned(), |path| path.to_string()));
    format!("put back {}, with whatever requires that", listing(names, 3))
}

/// For a state that has passed the whole run.
pub fn passed(command: &TestCommand, Passed { tests, packages, has_run }: Passed, runs: usize) -> String {
    let in_all = format!("({} in all)", count(runs, "run"));
    match command {
        _ if !has_run && runs == 0 => {
            "No tests were run, since nothing changes that can affect one.".to_owned()
        }
        _ if !has_run => format!("No change is left that can affect a test {in_all}."),
        TestCommand::Shell(line) => format!("`{line}` passes {in_all}."),
        TestCommand::GoTest if tests == 0 => {
            format!("No test has passed: the affected packages have none that count {in_all}.")
        }
        TestCommand::GoTest => format!("The tests pass: {tests} in {} {in_all}.", count(packages, "package")),
    }
}

/// The tests that do not count.
pub fn excused(TestRuns { failed_before, flaky, .. }: &TestRuns) -> Vec<String> {
    let mut sentences = Vec::new();
    for (lead, tests) in [("they fail without the change too", failed_before), ("they are flaky", flaky)] {
        let names = tests.iter().copied().map(name);
        if tests.len() > SHOWN_TESTS {
            // Of a long list, the number is the news.
            sentences.push(format!("{} do not count, since {lead}: {}.", tests.len(), listing(names, 2)));
        } else if !tests.is_empty() {
            sentences.push(format!("These do not count, since {lead}: {}.", listing(names, SHOWN_TESTS)));
        }
    }
    sentences
}

#[cfg(test)]
mod tests {
    use super::gist;

    #[test]
    fn the_gist_has_the_message_wherever_that_stands() {
        for (output, expected) in [
            ("setting up\n    a_test.go:4: bad\n    a_test.go:5: worse", "a_test.go:4: bad"),
            (
                "    a_test.go:4:\n\tError Trace:\ta_test.go:4\n\tError:  \tNot equal",
                "a_test.go:4: Error: Not equal",
            ),
            (
                "\ta.go:33\n\ta_test.go:4\n\tError:  \tNot equal:\n\texpected: 1",
                "Error: Not equal: expected: 1",
            ),
            ("got:\n2\nwant:\n1", "got: 2 want: 1"),
            ("a_test.go:4: waiting\n(still running after 5 s)", "still running after 5 s"),
            ("go test\nmake: *** Error 1", "make: *** Error 1"),
        ] {
            assert_eq!(gist(output).as_deref(), Some(expected));
        }
        assert_eq!(gist(""), None);
    }
}
