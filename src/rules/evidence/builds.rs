//! The packages that one platform's build loads.

use std::collections::VecDeque;

use crate::formats::constraint::Platform;
use crate::formats::target::BuildSpec;
use crate::formats::{Map, Name, Set, distinct};
use crate::resolve::{Loaded, View};

/// The imports of a package that count on a platform. With `tests`, those of the project's own tests do too.
fn imports<'a>(loaded: &'a Loaded, platform: &'a Platform, tests: bool) -> impl Iterator<Item = Name> + 'a {
    let uses = loaded.uses().iter().filter(move |used| !used.in_test || (tests && loaded.is_own()));
    uses.filter(|used| platform.builds(&used.condition)).map(|used| used.path)
}

/// The packages that `go build ./...`, or with `tests` also `go test ./...`, loads for a platform.
pub fn built(view: &View, platform: &Platform, tests: bool) -> Set<Name> {
    built_from(view, platform, tests, &[])
}

/// The packages that a build loads for the project, its tests and the programs of its tools.go.
pub fn built_with_tools(view: &View, build: &BuildSpec) -> Set<Name> {
    built_from(view, &build.platform, true, &programs(view, build))
}

/// The programs that a tools.go imports, which is any file of the project that the build leaves out.
pub fn programs(view: &View, build: &BuildSpec) -> Vec<Name> {
    let mut imported = imports_left_out(view, build);
    imported.retain(|path| {
        let Some(loaded) = view.packages.get(*path) else { return false };
        !loaded.is_own() && loaded.package.as_ref().is_some_and(|found| found.is_program_on(&build.platform))
    });
    imported
}

/// Like `programs`, with those of an earlier view that are still imported, and may be programs no longer.
pub fn programs_since(view: &View, earlier: Option<&View>, build: &BuildSpec) -> Vec<Name> {
    let mut former = earlier.map(|earlier| programs(earlier, build)).unwrap_or_default();
    if !former.is_empty() {
        let imported = imports_left_out(view, build);
        former.retain(|path| imported.contains(path));
    }
    distinct(programs(view, build).into_iter().chain(former))
}

fn imports_left_out(view: &View, build: &BuildSpec) -> Vec<Name> {
    if !build.has_tools_go() {
        return Vec::new();
    }
    let own = view.packages.list[..view.packages.start_count].iter().filter(|loaded| loaded.is_own());
    let uses = own.flat_map(Loaded::uses).filter(|used| used.seen_by_tidy);
    distinct(uses.filter(|used| !build.platform.builds(&used.condition)).map(|used| used.path))
}

fn built_from(view: &View, platform: &Platform, tests: bool, programs: &[Name]) -> Set<Name> {
    let packages = &view.packages;
    let mut open: Vec<&Loaded> = packages.list[..packages.start_count].iter().collect();
    open.extend(programs.iter().filter_map(|path| packages.get(*path)));
    let mut seen: Set<Name> = open.iter().map(|loaded| loaded.path).collect();
    while let Some(loaded) = open.pop() {
        let new = imports(loaded, platform, tests).filter(|path| seen.insert(*path));
        open.extend(new.filter_map(|path| packages.get(path)));
    }
    seen
}

/// A shortest chain of imports by which a platform's build, tests included, comes to one of `targets`.
pub fn chain_in_build(view: &View, platform: &Platform, targets: &[Name]) -> Option<Vec<Name>> {
    let packages = &view.packages;
    let mut open: VecDeque<&Loaded> = packages.list[..packages.start_count].iter().collect();
    let mut importers: Map<Name, Option<Name>> = open.iter().map(|loaded| (loaded.path, None)).collect();
    while let Some(loaded) = open.pop_front() {
        if targets.contains(&loaded.path) {
            let mut chain: Vec<Name> =
                std::iter::successors(Some(loaded.path), |path| importers[path]).collect();
            chain.reverse();
            return Some(chain);
        }
        for path in imports(loaded, platform, true) {
            importers.entry(path).or_insert_with(|| {
                open.extend(packages.get(path));
                Some(loaded.path)
            });
        }
    }
    None
}
