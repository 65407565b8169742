//! What it takes to build the Go files of a project that the host leaves out.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::formats::constraint::{self, Platform};
use crate::formats::module::relative_to;
use crate::formats::{Name, Set, distinct};
use crate::io::{LocalFile, Package};
use crate::resolve::{Loaded, View};

/// The tags that keep a file out of every build.
const NEVER_SET: [&str; 3] = ["ignore", "never", "none"];
/// A condition may want some tags on in one place and off in another. Each choice of so many is tried.
const MAX_UNDECIDED_TAGS: usize = 10;

/// A package of the project.
pub(super) struct Own {
    /// Its position in the view.
    pub position: usize,
    pub path: Name,
    pub folder: PathBuf,
    pub package: Arc<Package>,
}

/// The files that have one condition.
#[derive(Clone)]
pub(super) struct Need<'a> {
    pub condition: Name,
    pub files: Vec<(&'a Own, LocalFile)>,
    names_a_system: bool,
    names_an_architecture: bool,
    /// The tags that it wants off in some place.
    pub unwanted: Set<Name>,
    /// The tags that can only help the condition.
    helpful: Vec<Name>,
    /// The tags that it wants on in one place and off in another.
    undecided: Vec<Name>,
}

/// Those of `./...`, and those that only an import brings in, as from `_internal` or testdata/.
pub(super) fn own_packages(view: &View) -> Vec<Own> {
    let all = view.packages.list.iter().enumerate().filter(|(_, loaded)| loaded.is_own());
    all.filter_map(|(position, loaded)| own_package(view, position, loaded)).collect()
}

fn own_package(view: &View, position: usize, loaded: &Loaded) -> Option<Own> {
    let member = view.scope().main(loaded.module()?.path)?;
    let folder = member.folder().join(relative_to(&loaded.path, &member.path)?);
    Some(Own { position, path: loaded.path, folder, package: loaded.package.clone()? })
}

/// One for each condition that the host does not meet. A tools.go needs no build, since only its imports count.
pub(super) fn find<'a>(view: &View, packages: &'a [Own], host: &Platform) -> Vec<Need<'a>> {
    let mut by_condition: BTreeMap<Name, Vec<(&Own, LocalFile)>> = BTreeMap::new();
    for own in packages {
        let has_tests = own.position < view.packages.start_count;
        for file in own.package.files.iter().filter(|file| !host.builds(&file.condition)) {
            if (has_tests || !file.is_test()) && !imports_a_program(view, own, file, host) {
                by_condition.entry(file.condition).or_default().push((own, *file));
            }
        }
    }
    by_condition.into_iter().map(|(condition, files)| Need::new(condition, files)).collect()
}

fn imports_a_program(view: &View, own: &Own, file: &LocalFile, host: &Platform) -> bool {
    let uses = own.package.uses.iter().filter(|used| used.place.is_some_and(|(name, _)| name == file.name));
    let mut imported = uses.filter_map(|used| view.packages.get(used.path)).filter(|loaded| !loaded.is_own());
    imported.any(|loaded| loaded.package.as_ref().is_some_and(|package| package.is_program_on(host)))
}

impl<'a> Need<'a> {
    fn new(condition: Name, files: Vec<(&'a Own, LocalFile)>) -> Self {
        let mentions = constraint::tags_in(&condition);
        let names_a_system = mentions.iter().any(|(tag, _)| constraint::is_system(tag) || *tag == "unix");
        let names_an_architecture = mentions.iter().any(|(tag, _)| constraint::is_architecture(tag));
        let unwanted: Set<Name> =
            mentions.iter().filter(|(_, wanted)| !wanted).map(|(tag, _)| *tag).collect();
        let mut wanted = distinct(mentions.iter().filter(|(_, wanted)| *wanted).map(|(tag, _)| *tag));
        wanted.retain(|tag| constraint::is_free_tag(tag) && !NEVER_SET.contains(&tag.as_str()));
        let (undecided, helpful) = wanted.into_iter().partition(|tag| unwanted.contains(tag));
        Self { condition, files, names_a_system, names_an_architecture, unwanted, helpful, undecided }
    }

    /// Whether the files need no further build than this one. `!cgo` is true for Windows too, where the package
    /// may not compile at all. So a condition has to be met on the host's system unless it names another.
    pub fn is_met_by(&self, platform: &Platform, host: &Platform) -> bool {
        let is_near = platform.os == host.os && (self.names_an_architecture || platform.arch == host.arch);
        (self.names_a_system || is_near) && platform.builds(&self.condition)
    }

    /// Whether there are too many choices to tell that no tags would do.
    pub fn is_too_intricate(&self) -> bool {
        self.undecided.len() > MAX_UNDECIDED_TAGS
    }

    /// Tags with which the platform builds the files, none of which can be left out.
    pub fn tags_for(&self, platform: &Platform) -> Option<Vec<String>> {
        let undecided = &self.undecided[..self.undecided.len().min(MAX_UNDECIDED_TAGS)];
        for choice in 0..1_usize << undecided.len() {
            let chosen = undecided.iter().enumerate().filter(|(bit, _)| choice >> bit & 1 == 1);
            let all = self.helpful.iter().chain(chosen.map(|(_, tag)| tag));
            let mut tags: Vec<String> = all.map(|tag| as_flag(tag)).collect();
            if !with_tags(platform, &tags).builds(&self.condition) {
                continue;
            }
            // From the end, so that the first of several alternatives stays.
            for position in (0..tags.len()).rev() {
                let tag = tags.remove(position);
                if !with_tags(platform, &tags).builds(&self.condition) {
                    tags.insert(position, tag);
                }
            }
            return Some(tags);
        }
        None
    }

    /// Leaves out each file that would share its folder with another package, as a generator in `package main` does.
    pub fn keep_files_that_fit(&mut self, platform: &Platform) {
        self.files.retain(|(own, file)| {
            let mut built = own.package.files.iter().filter(|other| platform.builds(&other.condition));
            built.all(|other| package_under_test(other) == package_under_test(file))
        });
    }
}

fn package_under_test(file: &LocalFile) -> &str {
    file.package.strip_suffix("_test").unwrap_or(&file.package)
}

/// go knows `boringcrypto` in a file as another name for an experiment.
fn as_flag(tag: &str) -> String {
    if tag == "boringcrypto" { "goexperiment.boringcrypto".to_owned() } else { tag.to_owned() }
}

pub(super) fn with_tags(platform: &Platform, tags: &[String]) -> Platform {
    Platform { tags: [&platform.tags[..], tags].concat(), ..platform.clone() }
}
