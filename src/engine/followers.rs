//! The other modules of a repository, which go stale if they reach a changed module through a `replace`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::session::Session;
use crate::findings::Notice;
use crate::io::files;
use crate::resolve::{Manifest, Outcome, Project, Scenario};

/// Without git to show where a repository starts, modules are looked for only this far down.
const UNMARKED_DEPTH: usize = 4;

pub struct Follower {
    pub folder: PathBuf,
    /// The folders that its `replace` lines name, as far as it requires those modules.
    pub needs: Vec<PathBuf>,
    place: Place,
    /// It was tried, and go cannot tidy it as it is.
    is_broken: bool,
}

#[derive(PartialEq)]
enum Place {
    Plain,
    /// In a folder such as `_examples`, which `./...` passes over and where nobody may notice a broken module.
    Hidden,
    /// A test may need such a module exactly as it is.
    Testdata,
}

/// All modules of the repository around the projects in `homes`.
pub fn candidates<'a>(session: &Session, homes: impl Iterator<Item = &'a Path>) -> Vec<Follower> {
    let mut starts: Vec<PathBuf> = homes.map(Path::to_owned).collect();
    if let Ok(here) = dunce::canonicalize(".")
        && session.folder.starts_with(&here)
        && here.parent().is_some()
    {
        starts.push(here);
    }
    let Some(outermost) = starts.iter().min_by_key(|folder| folder.components().count()) else {
        return Vec::new();
    };
    if session.repository_root().join(".git").exists() {
        modules_below(session, session.repository_root(), usize::MAX)
    } else {
        modules_below(session, outermost, UNMARKED_DEPTH)
    }
}

fn modules_below(session: &Session, root: &Path, depth: usize) -> Vec<Follower> {
    let folders = files::all_module_folders(root, depth).into_iter();
    folders.filter_map(|folder| Follower::read(session, folder, root)).collect()
}

impl Follower {
    fn read(session: &Session, folder: PathBuf, root: &Path) -> Option<Self> {
        let file = session.store.local_mod_file(&folder).ok()?;
        let needs = file.required_folders().map(|name| files::join_lexically(&folder, &name)).collect();
        let path = files::relative(&folder, root);
        let place = if path.split('/').any(|name| name == "testdata") {
            Place::Testdata
        } else if folder != root && path.split('/').any(|name| name.starts_with(['.', '_'])) {
            Place::Hidden
        } else {
            Place::Plain
        };
        Some(Self { folder, needs, place, is_broken: false })
    }

    /// Whether a plan may cover it. A hidden module that go cannot tidy as it is would stop every plan.
    pub fn can_follow(&mut self, session: &Session) -> bool {
        if self.place == Place::Testdata {
            return false;
        }
        self.is_broken = !self.is_sound(session);
        !self.is_broken
    }

    /// A module in a plain place only has to open. A hidden one has to pass tidy too.
    fn is_sound(&self, session: &Session) -> bool {
        let Ok(project) = Project::open_with(&self.folder, None, session.store.clone()) else { return false };
        if self.place == Place::Plain {
            return true;
        }
        Scenario::default().resolve(&Arc::new(project)).is_ok_and(|outcome| !outcome.stops_go())
    }
}

/// Names those of the modules that no plan covers which these changes leave stale.
pub fn left_behind(session: &Session, left_out: &[Follower], changed: &[&Outcome]) -> Vec<Notice> {
    let mut folders = Vec::new();
    for outcome in changed {
        for (member, manifest) in outcome.project.members.iter().zip(&outcome.state.manifests) {
            if !manifest.selects_like(&Manifest::of(&member.document.file)) {
                folders.push(member.folder());
            }
        }
    }
    let mut passed_over = Vec::new();
    let mut broken = Vec::new();
    for other in left_out {
        if !other.needs.iter().any(|needed| folders.contains(&needed.as_path())) {
            continue;
        }
        let name = files::relative(&other.folder, &session.folder);
        if other.is_broken {
            broken.push(name);
        } else {
            passed_over.push(name);
        }
    }
    let mut notices = Vec::new();
    if !passed_over.is_empty() {
        notices.push(Notice::FollowersLeft(passed_over));
    }
    if !broken.is_empty() {
        notices.push(Notice::BrokenFollowersLeft(broken));
    }
    notices
}
