//! A heuristic for a module that has to change its major along with the one that moves.
//!
//! containerd 2.0 hands out the commands of urfave/cli/v2. A project that puts them into an app of urfave/cli v1
//! does not compile until it has moved too, and to that very major.

use crate::formats::module::split_major;
use crate::formats::{Module, Name, Set, distinct};
use crate::rules::Analysis;

/// Each is a module that the project imports, with the other major of it that a new module requires.
pub fn find(present: &[Analysis], moved: &[Analysis], old: Name, new: &[Module]) -> Vec<(Name, Module)> {
    let mut found = Vec::new();
    for (before, after) in present.iter().zip(moved) {
        let involved = modules_in_errors(after);
        let direct = before.outcome.direct_paths();
        for required in requirements(after, new) {
            let is_other_major = |path: &&Name| {
                **path != required.path && split_major(path).0 == split_major(&required.path).0
            };
            for &imported in direct.iter().filter(is_other_major).filter(|path| **path != old) {
                let is_handed_over = involved.contains(&required.path)
                    || (involved.contains(&imported) && required_before(before, old, imported));
                if is_handed_over {
                    found.push((imported, required));
                }
            }
        }
    }
    found.sort();
    distinct(found)
}

fn modules_in_errors(part: &Analysis) -> Set<Name> {
    let own = part.diagnoses.iter().filter(|found| found.finding.is_in_own_code() && found.finding.counts());
    let symbols = own.flat_map(|found| &found.finding.compile_errors).flat_map(|error| &error.involved);
    let packages = &part.outcome.view().packages;
    symbols.filter_map(|[package, ..]| Some(packages.get(*package)?.module()?.path)).collect()
}

/// The modules that the new ones require directly, as the project selects them.
fn requirements(part: &Analysis, new: &[Module]) -> Vec<Module> {
    let view = part.outcome.view();
    let mut required = Vec::new();
    for file in new.iter().filter_map(|module| view.scope().mod_file(*module).ok()) {
        let direct = file.requires.iter().filter(|line| !line.value.indirect);
        required.extend(direct.filter_map(|line| view.graph().selection(line.value.module.path)));
    }
    required
}

fn required_before(part: &Analysis, old: Name, path: Name) -> bool {
    let view = part.outcome.view();
    let file = view.graph().selection(old).and_then(|module| view.scope().mod_file(module).ok());
    file.is_some_and(|file| file.required_version(path).is_some())
}
