//! A heuristic for dependencies that have made the same move.
//!
//! The project hands a `redis.Client` of v7 to a cache library. After the move that call does not compile,
//! until the library is raised to a release that takes v8. Errors in the project's code are left to the user,
//! so the search would not raise it unasked. This file picks such releases, as floors for its goal.

use super::leftovers;
use crate::formats::{Module, Name, Set, distinct};
use crate::io::Store;
use crate::resolve::releases::versions;
use crate::rules::Analysis;

/// For each dependency whose old types the project's code now trips over, its first release that has moved too.
pub fn floors(store: &Store, moved: &[Analysis], old: Name, new: &[Module]) -> Vec<Module> {
    let mut tripped = distinct(moved.iter().flat_map(|part| tripped_over(part, old)));
    tripped.retain(|module| new.iter().all(|new| new.path != module.path));
    tripped.into_iter().filter_map(|module| first_moved(store, module, new)).collect()
}

/// The dependencies that import the old module and have a part in an error of the project's code.
fn tripped_over(part: &Analysis, old: Name) -> Vec<Module> {
    let view = part.outcome.view();
    let mut involved = Set::default();
    for found in part.diagnoses.iter().filter(|found| found.finding.is_in_own_code()) {
        for [package, ..] in found.finding.compile_errors.iter().flat_map(|error| &error.involved) {
            involved.extend(view.packages.get(*package).and_then(|loaded| loaded.module()));
        }
    }
    let mut keepers = leftovers::keepers(view, old);
    keepers.retain(|keeper| involved.contains(keeper) && view.scope().replacement(*keeper).is_none());
    keepers
}

fn first_moved(store: &Store, module: Module, new: &[Module]) -> Option<Module> {
    let later = versions::later_releases(store, module).ok()?;
    for (position, release) in later.iter().enumerate() {
        store.read_mod_files_ahead(&later, position);
        if has_moved(store, *release, new) {
            return Some(*release);
        }
    }
    None
}

/// Whether the release requires a new module, at a version that the move reaches.
fn has_moved(store: &Store, release: Module, new: &[Module]) -> bool {
    let Ok(file) = store.mod_file(release) else { return false };
    new.iter().any(|new| file.required_version(new.path).is_some_and(|needed| needed <= new.version))
}
