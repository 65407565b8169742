//! The direct dependencies that are deprecated or have a newer major, which no upgrade leaves behind.

use crate::findings::Superseded;
use crate::formats::{Module, Name};
use crate::io::Store;
use crate::report::holds;
use crate::resolve::Outcome;
use crate::resolve::releases::successors;

/// Starts the look-ups that `find` will need.
pub fn read_ahead(store: &Store, projects: &[&Outcome], targets: &[Name]) {
    successors::probe_next_majors(store, &direct_among(projects, targets));
}

pub fn find(store: &Store, projects: &[&Outcome], targets: &[Name]) -> Vec<Superseded> {
    let modules = direct_among(projects, targets);
    let majors = successors::newest_majors(store, &modules, 0);
    let mut rows = Vec::new();
    for Module { path, .. } in modules {
        let deprecation = successors::deprecation(store, path);
        let successor =
            majors.get(&path).copied().or_else(|| named_successor(store, path, deprecation.as_deref()?));
        // To import an earlier major of one's own module is no accident.
        let successor =
            successor.filter(|new| projects.iter().all(|outcome| !outcome.project.is_own(new.path)));
        let message = holds::superseded(path, deprecation.as_deref(), successor);
        if !message.is_empty() {
            rows.push(Superseded { path, deprecation, successor, message });
        }
    }
    rows
}

/// The first module in a deprecation notice that has a release.
fn named_successor(store: &Store, path: Name, notice: &str) -> Option<Module> {
    successors::paths_in(notice, path).into_iter().find_map(|other| successors::newest_release(store, other))
}

fn direct_among(projects: &[&Outcome], targets: &[Name]) -> Vec<Module> {
    let mut modules = Vec::new();
    for &path in targets {
        let mut users = projects.iter().filter(|outcome| outcome.is_direct(path));
        modules.extend(users.find_map(|outcome| outcome.graph().selection(path)));
    }
    modules
}
