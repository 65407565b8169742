//! The builds that a project's GoReleaser configuration lists for its modules.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::target_for;
use crate::engine::config::top_of;
use crate::error::{Error, Result};
use crate::findings::{Gap, Hint, Note};
use crate::formats::goreleaser::{self, Release};
use crate::formats::target::{Reason, Target};
use crate::formats::{Name, distinct};
use crate::io::{Go, files};
use crate::resolve::Project;
use crate::rules::{Diagnosis, not_checked};

#[derive(Default)]
pub(super) struct Released {
    pub targets: Vec<(Target, Reason)>,
    /// One for each file that could not be read.
    pub gaps: Vec<Diagnosis>,
}

pub(super) fn targets(project: &Project, go: &Go) -> Result<Released> {
    let mut released = Released::default();
    for folder in folders_above_members(project) {
        let Some(file) = file_in(&folder) else { continue };
        let name = project.name_of(&file);
        match targets_in(project, &folder, &file, go) {
            Ok(targets) => {
                released
                    .targets
                    .extend(targets.into_iter().map(|target| (target, Reason::File(name.clone()))));
            }
            Err(error) => released.gaps.push(unreadable(name, &error)),
        }
    }
    Ok(released)
}

fn targets_in(project: &Project, folder: &Path, file: &Path, go: &Go) -> Result<Vec<Target>> {
    let text = files::read_saved(file)?;
    let mut releases = goreleaser::parse(&text, go.version.minor())
        .map_err(|problem| problem.in_file(project.name_of(file)))?;
    releases.retain(|release| is_of(project, folder, release));
    let targets: Vec<Target> =
        releases.par_iter().map(|release| target(go, release)).collect::<Result<_>>()?;
    Ok(distinct(targets))
}

fn unreadable(name: String, error: &Error) -> Diagnosis {
    let notes = vec![Note::Text(error.headline()), Note::Hint(Hint::NameBuilds)];
    let subject = Name::from(&name);
    not_checked::gap(Gap::ReleaseFile(name), notes, [subject], false)
}

/// The folder of each module and those above it in its repository, in any of which GoReleaser may be run.
fn folders_above_members(project: &Project) -> Vec<PathBuf> {
    let top = top_of(project.home());
    let mut folders = Vec::new();
    for member in project.members.iter().filter(|member| !member.is_skipped) {
        let above = member.folder().ancestors().skip(1).take_while(|folder| folder.starts_with(&top));
        folders.extend([member.folder()].into_iter().chain(above));
    }
    distinct(folders).into_iter().map(Path::to_owned).collect()
}

fn file_in(folder: &Path) -> Option<PathBuf> {
    goreleaser::FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| files::is_present(file))
}

/// Whether the program is in one of the project's modules. One that is in no module may be in any.
fn is_of(project: &Project, folder: &Path, release: &Release) -> bool {
    let program = files::join_lexically(folder, &release.program);
    match files::find_upward(&program, "go.mod") {
        Some(go_mod) if go_mod.starts_with(folder) => {
            project.members.iter().any(|member| !member.is_skipped && member.document.path == go_mod)
        }
        _ => true,
    }
}

/// It names cgo and the level only where go would choose others.
fn target(go: &Go, release: &Release) -> Result<Target> {
    let (os, arch) = release.system;
    let mut target = target_for(go, os, arch);
    let usual = go.platform(&target)?;
    if !release.tags.is_empty() {
        target = target.with_tags(&release.tags);
    }
    if let Some(cgo) = release.cgo.filter(|cgo| *cgo != usual.cgo) {
        target = target.with_cgo(cgo);
    }
    // Only go knows which levels there are, and `7,softfloat` has the tags of 7.
    if release.level.is_some_and(|level| Some(level.value.as_str()) != usual.level())
        && go.platform(&target.with_level(release.level))?.level() != usual.level()
    {
        target = target.with_level(release.level);
    }
    Ok(target)
}
