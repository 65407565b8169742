//! The packages that one platform's build loads.

use std::collections::VecDeque;

use crate::formats::constraint::Platform;
use crate::formats::{Map, Name, Set};
use crate::resolve::{Loaded, View};

/// The imports of a package that count on a platform. With `tests`, those of the project's own tests do too.
fn imports<'a>(loaded: &'a Loaded, platform: &'a Platform, tests: bool) -> impl Iterator<Item = Name> + 'a {
    let uses = loaded.uses().iter().filter(move |used| !used.in_test || (tests && loaded.is_own()));
    uses.filter(|used| platform.builds(&used.condition)).map(|used| used.path)
}

/// The packages that `go build ./...`, or with `tests` also `go test ./...`, loads for a platform.
pub fn built(view: &View, platform: &Platform, tests: bool) -> Set<Name> {
    let packages = &view.packages;
    let mut open: Vec<&Loaded> = packages.list[..packages.start_count].iter().collect();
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
