//! Which module of the repository a scanner's finding is about.
//!
//! A report names files from wherever the scanner ran, which may be a folder above this one or a container.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::advisories::{Scanned, Sighting};
use crate::engine::followers;
use crate::engine::repository::Repository;
use crate::engine::session::Session;
use crate::formats::modfile::ModFile;
use crate::formats::{Module, Name};
use crate::io::files;

pub enum Origin {
    /// A module that this run covers, as far as the report tells.
    Project,
    /// The go.mod of another module of the repository.
    Uncovered(String),
    /// A binary, or a file or module that is not known to be here. It may still be of this project.
    Foreign(String),
}

impl Origin {
    pub fn name(self) -> Option<String> {
        match self {
            Self::Project => None,
            Self::Uncovered(name) | Self::Foreign(name) => Some(name),
        }
    }
}

pub struct Origins<'a> {
    session: &'a Session,
    /// The path of each covered module, by its folder.
    covered: BTreeMap<PathBuf, Name>,
    /// The other modules of the repository, by their folders.
    uncovered: BTreeMap<PathBuf, Arc<ModFile>>,
    /// By the position of the report.
    anchors: BTreeMap<usize, Anchor>,
}

/// How the paths of one report become folders here.
struct Anchor {
    base: PathBuf,
    /// How many leading folders of each path exist only where the scanner ran.
    skipped: usize,
}

impl Anchor {
    fn folder(&self, parts: &[&str]) -> Option<PathBuf> {
        let folder = files::join_lexically(&self.base, &parts.get(self.skipped..)?.join("/"));
        folder.join("go.mod").is_file().then(|| files::real_path(&folder))
    }

    /// The one under which most of these folders have a go.mod, and of those the nearest to `here`.
    fn best(here: &Path, folders: &BTreeSet<Vec<&str>>) -> Self {
        let mut best = Self { base: here.to_owned(), skipped: 0 };
        let mut most = 0;
        for skipped in 0..=folders.iter().map(Vec::len).max().unwrap_or(0) {
            for base in here.ancestors() {
                let anchor = Self { base: base.to_owned(), skipped };
                let found: BTreeSet<PathBuf> =
                    folders.iter().filter_map(|parts| anchor.folder(parts)).collect();
                if found.len() > most {
                    best = anchor;
                    most = found.len();
                }
            }
        }
        best
    }
}

/// The folders that lead to a go.mod or go.sum. `None` for any other file.
fn folder_of(scanned: &Scanned) -> Option<Vec<&str>> {
    let Scanned::File(file) = scanned else { return None };
    let mut parts: Vec<&str> = file.split(['/', '\\']).collect();
    parts.retain(|part| !["", "."].contains(part) && !part.ends_with(':'));
    matches!(parts.pop(), Some("go.mod" | "go.sum")).then_some(parts)
}

impl<'a> Origins<'a> {
    pub fn find(session: &'a Session, repository: &Repository, sightings: &[Sighting]) -> Self {
        let covered: BTreeMap<PathBuf, Name> = repository
            .covered_members()
            .map(|member| (files::real_path(member.folder()), member.path))
            .collect();
        let mut uncovered = BTreeMap::new();
        for other in followers::candidates(session, repository.parts.iter().map(|part| part.project.home())) {
            if !covered.contains_key(&other.folder)
                && let Ok(file) = session.store.local_mod_file(&other.folder)
            {
                uncovered.insert(other.folder, file);
            }
        }
        let mut folders: BTreeMap<usize, BTreeSet<Vec<&str>>> = BTreeMap::new();
        for sighting in sightings {
            folders.entry(sighting.report).or_default().extend(folder_of(&sighting.scanned));
        }
        let anchors =
            folders.iter().map(|(report, folders)| (*report, Anchor::best(&session.folder, folders)));
        Self { session, covered, uncovered, anchors: anchors.collect() }
    }

    pub fn of(&self, sighting: &Sighting) -> Origin {
        match &sighting.scanned {
            Scanned::Unnamed => Origin::Project,
            Scanned::Module(path) if self.is_member(*path) => Origin::Project,
            Scanned::Module(path) => self.of_other_module(*path),
            Scanned::File(file) => self.of_file(file, sighting),
        }
    }

    fn of_other_module(&self, path: Name) -> Origin {
        match self.uncovered.iter().find(|(_, file)| file.path() == Some(path)) {
            Some((folder, _)) => Origin::Uncovered(self.go_mod_in(folder)),
            None => Origin::Foreign(path.to_string()),
        }
    }

    fn of_file(&self, file: &str, sighting: &Sighting) -> Origin {
        let anchor = &self.anchors[&sighting.report];
        let Some(folder) = folder_of(&sighting.scanned).and_then(|parts| anchor.folder(&parts)) else {
            return Origin::Foreign(file.to_owned());
        };
        if !self.covered.contains_key(&folder) {
            return Origin::Uncovered(self.go_mod_in(&folder));
        }
        // A path that fits only without its leading folders may be that of another project.
        if anchor.skipped == 0 { Origin::Project } else { Origin::Foreign(file.to_owned()) }
    }

    pub fn is_member(&self, path: Name) -> bool {
        self.covered.values().any(|member| *member == path)
    }

    /// The go.mod of a module outside this run that has exactly this version.
    pub fn uncovered_with(&self, module: Module) -> Option<String> {
        let (folder, _) = self.uncovered.iter().find(|(_, file)| names_version(file, module))?;
        Some(self.go_mod_in(folder))
    }

    fn go_mod_in(&self, folder: &Path) -> String {
        files::relative(&folder.join("go.mod"), &self.session.folder)
    }
}

/// Whether a go.mod requires this version, or puts it in another's place.
fn names_version(file: &ModFile, module: Module) -> bool {
    let replacements = file.replaces.iter().filter_map(|line| line.value.new.release());
    let mut named = file.required().chain(replacements);
    named.any(|other| other.path == module.path && other.version.precedence(module.version).is_eq())
}
