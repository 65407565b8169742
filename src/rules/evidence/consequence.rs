//! Which go commands a package stops.

use crate::formats::constraint::Platform;
use crate::formats::{Name, Set};
use crate::resolve::{Loaded, Stage, View};
use crate::rules::Subject;

/// The packages that `go build ./...`, or with `tests` also `go test ./...`, loads for a platform.
pub fn built(view: &View, platform: &Platform, tests: bool) -> Set<Name> {
    let packages = &view.packages;
    let mut open: Vec<&Loaded> = packages.list[..packages.start_count].iter().collect();
    let mut seen: Set<Name> = open.iter().map(|loaded| loaded.path).collect();
    while let Some(loaded) = open.pop() {
        let uses = loaded.uses().iter().filter(|used| !used.in_test || (tests && loaded.is_own()));
        let uses = uses.filter(|used| platform.builds(&used.condition) && seen.insert(used.path));
        open.extend(uses.filter_map(|used| packages.get(used.path)));
    }
    seen
}

/// Which go commands stop at these packages.
pub fn consequence(subject: Subject, view: &View, packages: &[Name]) -> String {
    let hits = |tests| {
        let built = subject
            .analyzer
            .platforms
            .first()
            .map(|platform| built(view, platform, tests))
            .unwrap_or_default();
        packages.iter().any(|path| built.contains(path))
    };
    let is_needed = packages.iter().any(|path| view.packages.get(*path).is_some_and(|loaded| loaded.in_all));
    let build = match (hits(false), hits(true), is_needed) {
        (true, ..) => Some("go build"),
        (_, true, _) => Some("go test"),
        (_, _, true) => Some("a build for another platform or with other tags"),
        _ => None,
    };
    let would = if subject.outcome.scenario.steps.is_empty() { "" } else { "would " };
    let fails = if would.is_empty() { "fails" } else { "would fail" };
    let alone = match (subject.project().work.is_some(), view.scope().mains().next()) {
        (true, Some(member)) => format!(" in {}", subject.project().name_of(member.folder())),
        _ => String::new(),
    };
    match (view.stage, build) {
        (Stage::Tidy(1), Some(build)) if alone.is_empty() => format!("{build} and go mod tidy {would}fail"),
        (Stage::Tidy(1), Some(_)) => format!("go mod tidy {fails}{alone}"),
        (Stage::Tidy(1), None) => {
            format!("go mod tidy {fails}{alone}, as it loads the tests of dependencies; go build passes")
        }
        (Stage::Tidy(_), _) => {
            format!("one go mod tidy passes{alone}, and leaves a go.mod on which the next one {fails}")
        }
        (Stage::Get, _) => "go get would fail".to_owned(),
        (Stage::OldGo, _) => format!(
            "go mod tidy {fails}{alone}, because with `go 1.17` it checks that Go 1.16 could build this"
        ),
        (Stage::BuildAfterTidy, build) => {
            format!("after go mod tidy, {} {fails} in the workspace", build.unwrap_or("go build"))
        }
        (_, build) if view.scope().is_workspace => {
            format!("{} {fails} in the workspace", build.unwrap_or("go build"))
        }
        (_, build) => format!("{} {fails}", build.unwrap_or("go build")),
    }
}
