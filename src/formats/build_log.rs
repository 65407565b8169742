//! What `go build` and `go test -c` print when they fail.

use super::Name;
use super::text::is_go_chatter;

/// Each package with its messages. Those that come before any `# package` line have an empty name.
pub fn failures(printed: &str) -> Vec<(Name, Vec<&str>)> {
    let mut failures = vec![(Name::default(), Vec::new())];
    for line in printed.lines().filter(|line| !is_go_chatter(line) && !line.starts_with("FAIL")) {
        match (line.strip_prefix("# ").and_then(|rest| rest.split(' ').next()), failures.last_mut()) {
            (Some(name), _) => {
                failures.push((name.trim_end_matches(".test").trim_end_matches("_test").into(), Vec::new()))
            }
            (None, Some((_, lines))) => lines.push(line),
            (None, None) => {}
        }
    }
    failures.retain(|(_, lines)| !lines.is_empty());
    failures
}
