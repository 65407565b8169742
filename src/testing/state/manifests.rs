//! Compares and mixes the lines of single go.mod files.

use super::Suspect;
use crate::formats::modfile::Requirement;
use crate::formats::{GoVersion, Name};
use crate::resolve::{Edit, Manifest, Outcome};

/// Before Go 1.17, a go.mod need not list every module that provides a package.
pub(super) fn whole_manifest(outcome: &Outcome, member: usize) -> Manifest {
    let mut manifest = outcome.state.manifests[member].clone();
    let Some(view) = outcome.view_of(member).filter(|_| !manifest.go.is_some_and(GoVersion::is_pruned))
    else {
        return sorted(manifest);
    };
    for module in view.packages.dependencies(|loaded| loaded.in_all) {
        if manifest.required_version(module.path).is_none() {
            manifest.requires.push(Requirement { module, indirect: true });
        }
    }
    sorted(manifest)
}

pub(super) fn sorted(mut manifest: Manifest) -> Manifest {
    manifest.requires.sort_by_key(|line| line.module);
    manifest.replaces.sort();
    manifest.excludes.sort();
    manifest.tools.sort();
    manifest
}

pub(super) fn has_same_directives(a: &Manifest, b: &Manifest, path: Name) -> bool {
    let [mine, theirs] = [a, b].map(|file| file.excludes.iter().filter(|module| module.path == path));
    has_same_replaces(a, b, path) && mine.eq(theirs)
}

fn has_same_replaces(a: &Manifest, b: &Manifest, path: Name) -> bool {
    let [mine, theirs] = [a, b].map(|file| file.replaces.iter().filter(|line| line.old.path == path));
    mine.eq(theirs)
}

pub(super) fn has_moved(a: &Manifest, b: &Manifest, path: Name) -> bool {
    let versions = a.required_version(path).zip(b.required_version(path));
    versions.is_some_and(|(from, to)| from != to) || !has_same_replaces(a, b, path)
}

pub(super) fn take(file: &mut Manifest, other: &Manifest, suspect: Suspect) {
    match suspect {
        Suspect::GoLine => (file.go, file.toolchain) = (other.go, other.toolchain),
        Suspect::Imports => file.tools.clone_from(&other.tools),
        Suspect::Module(path) => {
            file.requires.retain(|line| line.module.path != path);
            file.requires.extend(other.requires.iter().filter(|line| line.module.path == path));
            file.replaces.retain(|line| line.old.path != path);
            file.replaces.extend(other.replaces.iter().filter(|line| line.old.path == path));
            file.excludes.retain(|module| module.path != path);
            file.excludes.extend(other.excludes.iter().filter(|module| module.path == path));
            *file = sorted(std::mem::take(file));
        }
    }
}

/// What `go mod edit` has to do to get from one file to the other.
pub(super) fn edits(now: &Manifest, wanted: &Manifest) -> Vec<Edit> {
    let mut edits = Vec::new();
    if (now.go, now.toolchain) != (wanted.go, wanted.toolchain) {
        edits.push(Edit::GoLines(wanted.go, wanted.toolchain));
    }
    for module in now.required().filter(|module| wanted.required_version(module.path).is_none()) {
        edits.push(Edit::DropRequire(module.path));
    }
    for module in wanted.required().filter(|module| now.required_version(module.path) != Some(module.version))
    {
        edits.push(Edit::Require(module));
    }
    edits.extend(missing(&now.replaces, &wanted.replaces).map(|line| Edit::DropReplace(line.old)));
    edits.extend(missing(&wanted.replaces, &now.replaces).map(Edit::Replace));
    edits.extend(missing(&now.excludes, &wanted.excludes).map(Edit::DropExclude));
    edits.extend(missing(&wanted.excludes, &now.excludes).map(Edit::Exclude));
    edits.extend(missing(&now.tools, &wanted.tools).map(Edit::DropTool));
    edits.extend(missing(&wanted.tools, &now.tools).map(Edit::Tool));
    edits
}

/// The lines of `these` that `those` lack.
fn missing<T: Copy + PartialEq>(these: &[T], those: &[T]) -> impl Iterator<Item = T> {
    these.iter().copied().filter(|line| !those.contains(line))
}
