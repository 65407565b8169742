//! A candidate change of go.mod files, on top of the user's own.

use super::focus::{Focus, PartId};
pub use super::placement::Form;
use super::placement::places_for;
use crate::formats::modfile::{Replaced, Replacement, Source};
use crate::formats::{Module, Name, Set, Version};
use crate::resolve::{Edit, Manifest, Outcome, Step};
use crate::rules::Analysis;

#[derive(Clone, Default)]
pub struct Proposal {
    /// Versions to ask for.
    pub versions: Vec<Module>,
    /// The members that get them, as far as any of those has the module.
    pub focus: Focus,
    /// Versions that take the place of those that the user named.
    pub instead: Vec<Module>,
    /// The parents of pins, where the rest is expected to take them. Their pins follow even if they stay.
    pub parents: Vec<Module>,
    pub edits: Vec<FileEdit>,
    /// Packages that the project is taken not to import any more.
    pub given_up: Set<Name>,
}

/// One directive that is added to a go.mod or a go.work, or taken out.
#[derive(Clone, PartialEq, Eq)]
pub struct FileEdit {
    pub part: PartId,
    pub step: Step,
}

/// A go.mod or a go.work, as the user's change leaves it.
#[derive(Clone, Copy)]
pub struct ModuleFile<'a> {
    pub part: PartId,
    /// Absent for go.work.
    pub member: Option<usize>,
    pub manifest: &'a Manifest,
}

impl ModuleFile<'_> {
    pub fn edit(self, edit: Edit) -> FileEdit {
        FileEdit { part: self.part, step: Step { member: self.member, edit } }
    }

    fn replaces(self, path: Name) -> bool {
        self.manifest.replaces.iter().any(|line| line.old.path == path)
    }

    /// Whether the `replace` of a module in `other` decides for this file, as that of go.work does for a member.
    fn is_under(self, other: Self, path: Name) -> bool {
        self.part == other.part
            && (self.member == other.member || (other.member.is_none() && !self.replaces(path)))
    }

    fn has_unpinned(self, release: Module) -> bool {
        !self.replaces(release.path) && self.manifest.required_version(release.path) == Some(release.version)
    }

    /// Whether it requires an earlier release of the module.
    fn lags_behind(self, release: Module) -> bool {
        let required = self.manifest.required_version(release.path);
        required.is_some_and(|required| required < release.version && !required.is_placeholder())
    }
}

pub fn module_files(base: &[Analysis]) -> Vec<ModuleFile<'_>> {
    let mut files = Vec::new();
    for (part, analysis) in PartId::each(base) {
        let state = &analysis.outcome.edited;
        for (member, manifest) in state.manifests.iter().enumerate() {
            files.push(ModuleFile { part, member: Some(member), manifest });
        }
        if let Some(manifest) = &state.work {
            files.push(ModuleFile { part, member: None, manifest });
        }
    }
    files
}

impl Proposal {
    pub fn is_empty(&self) -> bool {
        self.versions.is_empty()
            && self.instead.is_empty()
            && self.parents.is_empty()
            && self.edits.is_empty()
            && self.given_up.is_empty()
    }

    pub fn of_versions(versions: impl IntoIterator<Item = Module>) -> Self {
        Self { versions: versions.into_iter().collect(), ..Self::default() }
    }

    /// Brings pins to the releases that their parents have.
    pub fn of_parents(parents: Vec<Module>) -> Self {
        Self { parents, ..Self::default() }
    }

    pub fn of_edits(edits: Vec<FileEdit>) -> Self {
        Self { edits, ..Self::default() }
    }

    /// The edit, in each go.mod that matters to `path`.
    pub fn edit(base: &[Analysis], path: Name, edit: &Edit) -> Self {
        let outcomes: Vec<&Outcome> = base.iter().map(|part| &part.outcome).collect();
        let mut edits = Vec::new();
        for place in places_for(&outcomes, path) {
            edits.push(FileEdit {
                part: place.part,
                step: Step { member: Some(place.member), edit: edit.clone() },
            });
        }
        Self::of_edits(edits)
    }

    /// The line also goes wherever the path is replaced already, so that members do not come to disagree.
    pub fn replace(base: &[Analysis], replacement: Replacement) -> Self {
        let (path, edit) = (replacement.old.path, Edit::Replace(replacement));
        let mut replacing = module_files(base);
        replacing.retain(|file| file.manifest.replaces.iter().any(|line| line.old.path == path));
        let again = replacing.into_iter().map(|file| file.edit(edit.clone())).collect();
        Self::edit(base, path, &edit).and(&Self::of_edits(again))
    }

    pub fn pin(base: &[Analysis], module: Module) -> Self {
        let old = Replaced::all_versions(module.path);
        Self::replace(base, Replacement { old, new: Source::Release(module) })
    }

    /// Raises the `replace` lines of a path that name an earlier release of that module, and adds none.
    /// Consumers and scanners go by the `require` line, so that rises with its pin, also in the members that agreed.
    pub fn raise_replaces(base: &[Analysis], path: Name, release: Module, focus: &Focus) -> Self {
        let mut files = module_files(base);
        files.retain(|file| focus.has_part(file.part));
        let mut edits = Vec::new();
        for &file in &files {
            for line in file.manifest.replaces.iter().filter(|line| line.old.path == path) {
                let Some(old) = line.new.release().filter(|old| old.path == release.path && *old < release)
                else {
                    continue;
                };
                edits.push(file.edit(Edit::Replace(Replacement { new: Source::Release(release), ..*line })));
                if line.old != Replaced::all_versions(release.path) {
                    continue;
                }
                let agrees = |other: &ModuleFile| base[0].analyzer.aligns_members && other.has_unpinned(old);
                for other in files.iter().filter(|other| other.is_under(file, path) || agrees(other)) {
                    let edit = other.edit(Edit::Require(release));
                    if other.lags_behind(release) && !edits.contains(&edit) {
                        edits.push(edit);
                    }
                }
            }
        }
        Self::of_edits(edits)
    }

    /// Drops the `require` lines of a path, at the versions for which `applies` says so.
    pub fn without_require(base: &[Analysis], path: Name, applies: &dyn Fn(Version) -> bool) -> Self {
        let mut listing = module_files(base);
        listing.retain(|file| file.manifest.required_version(path).is_some_and(applies));
        Self::of_edits(listing.into_iter().map(|file| file.edit(Edit::DropRequire(path))).collect())
    }

    /// Both changes. Where both have a version of a module, that of `other` counts.
    pub fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.versions.retain(|module| other.versions.iter().all(|newer| newer.path != module.path));
        both.versions.extend(&other.versions);
        both.instead.extend(&other.instead);
        both.parents.retain(|module| other.parents.iter().all(|newer| newer.path != module.path));
        both.parents.extend(&other.parents);
        both.edits.extend(other.edits.iter().filter(|edit| !self.edits.contains(edit)).cloned());
        both.given_up.extend(&other.given_up);
        both
    }
}

impl FromIterator<Self> for Proposal {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), |whole, part| whole.and(&part))
    }
}
