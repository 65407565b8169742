//! A module that is patched in vendor/ stays where it is.

use crate::formats::Module;
use crate::io::Origin;
use crate::io::vendor::ModuleEdits;
use crate::resolve::project::vendor::Vendor;
use crate::resolve::scenario::commands;
use crate::resolve::{Outcome, Project};
use crate::solve::{Limit, Obstacle};

/// What is against a release, by its version alone.
pub fn against(project: &Project, release: Module) -> Option<Obstacle> {
    for vendor in project.vendors() {
        for edits in vendor.patched_modules() {
            if let Origin::Release(vendored) = edits.origin
                && vendored.path == release.path
                && vendored.version < release.version
            {
                return Some(obstacle(project, vendor, edits));
            }
        }
    }
    None
}

/// Only the whole outcome shows that such a module leaves the build, or that a `replace` stops to apply.
pub fn check(start: &Outcome, outcome: &Outcome) -> Result<(), Obstacle> {
    let already_lost = commands::lost_patches(start);
    for (vendor, edits) in commands::lost_patches(outcome) {
        if already_lost.iter().all(|(_, lost)| lost.module != edits.module) {
            return Err(obstacle(&outcome.project, vendor, edits));
        }
    }
    Ok(())
}

fn obstacle(project: &Project, vendor: &Vendor, edits: &ModuleEdits) -> Obstacle {
    if let Some(failure) = edits.unread {
        return Obstacle::Unavailable(failure);
    }
    Obstacle::Limit(Limit::Patched(edits.module.path, edits.patched_files(&project.name_of(&vendor.folder))))
}
