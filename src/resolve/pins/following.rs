//! What the pins of a family have to be for a release of their parent.

use std::sync::Arc;

use super::{Bond, Family, Pin};
use crate::formats::modfile::{ModFile, Replaced, Source};
use crate::formats::module::{major_fits, split_major};
use crate::formats::{Module, Name, Version, lock};
use crate::io::{Failure, Fetched, Lack, Store};

/// How the lines differ from those on the disk.
#[derive(Default)]
pub struct Following {
    /// Each pin that moves, as it is and as it will be.
    pub moved: Vec<(Pin, Pin)>,
    /// For the staging modules that the release brings.
    pub added: Vec<Pin>,
    /// The release takes these modules as they are published, so their pins go.
    pub published: Vec<Pin>,
    /// The release does without these modules. Their pins go if nothing else needs them.
    pub retired: Vec<Pin>,
    /// The staging modules for which the project has needed no pin so far.
    pub unpinned: Vec<Name>,
}

/// A release that goes with that of the parent, and cannot be had.
#[derive(Clone, Copy)]
pub struct Unmatched {
    pub module: Module,
    pub failure: Failure,
}

impl Following {
    /// The release that the module of a pin has afterwards.
    pub fn release_of(&self, pin: Pin) -> Module {
        self.releases().find(|release| release.path == pin.path()).unwrap_or(pin.release())
    }

    /// The releases that the project does not have yet.
    pub fn releases(&self) -> impl Iterator<Item = Module> {
        self.moved.iter().map(|(_, new)| new).chain(&self.added).map(|pin| pin.release())
    }
}

impl Family {
    pub fn following(&self, release: Version) -> Result<Arc<Following>, Unmatched> {
        if let Some(known) = lock(&self.followings).get(&release) {
            return known.clone();
        }
        let following = self.work_out(release).map(Arc::new);
        lock(&self.followings).insert(release, following.clone());
        following
    }

    /// The first of these releases of the parent that takes a pin as far as `floor`. Its pins need not exist.
    pub fn first_release_for(&self, floor: Module, releases: &[Version]) -> Option<Version> {
        let pin = *self.pins.iter().find(|pin| pin.path() == floor.path)?;
        let releases = Vec::from_iter(releases.iter().map(|version| self.parent.at(*version)));
        for (position, release) in releases.iter().enumerate() {
            self.store.read_mod_files_ahead(&releases, position);
            if let Ok(file) = self.store.mod_file(*release)
                && let Ok(Some(matching)) = self.matching(pin, release.version, &file)
                && matching.version >= floor.version
            {
                return Some(release.version);
            }
        }
        None
    }

    /// The line for a staging module that has none yet. It has the form of the others.
    pub fn new_pin(&self, path: Name, release: Version) -> Result<Pin, Unmatched> {
        let file = self.parent_file(release)?;
        let is_versioned = self.pins.iter().all(|pin| pin.old.version.is_some());
        let version = if is_versioned { file.required_version(path) } else { None };
        let mut pin = Pin { old: Replaced { path, version }, ..self.pins[0] };
        pin.version = self.published_match(pin, release, &file)?.unwrap_or(pin.version);
        // The project may have the module already, at a later release.
        if !is_versioned && let Some(required) = self.manifest.required_version(path) {
            pin.version = pin.version.max(required);
        }
        Ok(pin)
    }

    fn parent_file(&self, release: Version) -> Result<Arc<ModFile>, Unmatched> {
        let module = self.parent.at(release);
        self.store.mod_file(module).map_err(|failure| Unmatched { module, failure })
    }

    fn work_out(&self, release: Version) -> Result<Following, Unmatched> {
        let file = self.parent_file(release)?;
        let mut following = Following::default();
        let brought = self.unpinned_staging(&file, &mut following.unpinned)?;
        self.fetch_matches(&brought, release, &file);
        for &pin in &self.pins {
            self.follow(pin, release, &file, &mut following)?;
        }
        for path in brought {
            following.added.push(self.new_pin(path, release)?);
        }
        Ok(following)
    }

    /// Returns the staging modules without a pin that this release is the first to require. The others go to `old`.
    fn unpinned_staging(&self, file: &ModFile, old: &mut Vec<Name>) -> Result<Vec<Name>, Unmatched> {
        let mut new = Vec::new();
        if self.bond == Bond::Lockstep {
            return Ok(new);
        }
        let present = self.parent_file(self.parent.version)?;
        for required in file.required().filter(|required| required.version.is_placeholder()) {
            let is_replaced = self.manifest.replaces.iter().any(|line| line.old.covers(required));
            let theirs = file.replacement_of(required.path);
            let is_staged =
                theirs.is_some_and(|line| line.new.release().is_none_or(|new| new.path == required.path));
            if is_replaced || !is_staged {
                continue;
            }
            if present.required_version(required.path) == Some(required.version) {
                old.push(required.path);
            } else {
                new.push(required.path);
            }
        }
        Ok(new)
    }

    /// One go command gets the thirty go.mod files.
    fn fetch_matches(&self, brought: &[Name], release: Version, file: &ModFile) {
        let new = brought.iter().map(|path| Pin { old: Replaced::all_versions(*path), ..self.pins[0] });
        let pins = self.pins.iter().copied().chain(new);
        let (matches, _) = self.store.with_own_misses(|| {
            Vec::from_iter(pins.filter_map(|pin| self.matching(pin, release, file).ok()?))
        });
        self.store.fetch_mod_files(&matches);
    }

    fn follow(
        &self,
        pin: Pin,
        release: Version,
        file: &ModFile,
        following: &mut Following,
    ) -> Result<(), Unmatched> {
        let required = file.required_version(pin.path());
        if self.bond != Bond::Lockstep && file.replacement_of(pin.path()).is_none() {
            match required {
                None => following.retired.push(pin),
                Some(version) if !version.is_placeholder() => following.published.push(pin),
                Some(_) => {}
            }
        }
        let is_needed = self.manifest.required_version(pin.path()).is_some()
            || (self.bond != Bond::Lockstep && required.is_some());
        let version = match self.published_match(pin, release, file) {
            Ok(Some(version)) => version,
            Ok(None) => return Ok(()),
            // go never looks such a module up, so its line may stay behind.
            Err(Unmatched { module, failure }) if !is_needed && failure.is_certain() => {
                self.store.forget_misses(|miss| miss.path == module.path);
                return Ok(());
            }
            Err(unmatched) => return Err(unmatched),
        };
        if version > pin.version || (version < pin.version && release < self.parent.version) {
            following.moved.push((pin, Pin { version, ..pin }));
        }
        Ok(())
    }

    /// Like `matching`, for a release that exists.
    fn published_match(
        &self,
        pin: Pin,
        release: Version,
        file: &ModFile,
    ) -> Result<Option<Version>, Unmatched> {
        let unmatched = |module: Module, failure: Failure| Unmatched { module, failure };
        let matching = self.matching(pin, release, file);
        let Some(module) = matching.map_err(|failure| unmatched(pin.release().at(release), failure))? else {
            return Ok(None);
        };
        let Err(failure) = self.store.mod_file(module) else { return Ok(Some(module.version)) };
        match file.required_version(module.path) {
            // The parent has come to name a release of the module itself.
            Some(required)
                if failure.is_certain() && required >= pin.version && self.bond == Bond::Staged =>
            {
                Ok(Some(required))
            }
            _ => Err(unmatched(module, failure)),
        }
    }

    /// The release of a pinned module that goes with one of the parent, whose go.mod is `file`.
    fn matching(&self, pin: Pin, release: Version, file: &ModFile) -> Fetched<Option<Module>> {
        if self.bond == Bond::Lockstep {
            return Ok(Some(pin.release().at(release)));
        }
        match (file.replacement_of(pin.path()).map(|line| line.new), file.required_version(pin.path())) {
            (Some(Source::Release(theirs)), _) => Ok((theirs.path == pin.path()).then_some(theirs)),
            (None, None) => Ok(None),
            (None, Some(required)) if !required.is_placeholder() => Ok(Some(pin.release().at(required))),
            _ => counterpart(&self.store, pin, self.parent.version, release).map(Some),
        }
    }
}

/// The release of a staging module for the parent's `release`, given that `pin` goes with its `present` one.
pub(super) fn counterpart(store: &Store, pin: Pin, present: Version, release: Version) -> Fetched<Module> {
    let path = pin.path();
    if let Some((_, hash)) = release.commit() {
        return store.revision(path, hash).map(|version| Module::new(path, version));
    }
    // Kubernetes publishes the staging modules of v1.x.y as v0.x.y.
    let preferred =
        if pin.version.major() == present.major() { release.major() } else { pin.version.major() };
    let mut releases = Vec::new();
    for major in [preferred, split_major(&path).1.unwrap_or(release.major())] {
        let version = release.with_major(major).filter(|version| major_fits(&path, *version));
        releases.extend(version.map(|version| Module::new(path, version)));
    }
    // A commit before the first tag has v0, whatever the tags will have.
    if pin.version.is_pseudo()
        && let Some(found) = releases.iter().find(|release| store.mod_file(**release).is_ok())
    {
        return Ok(*found);
    }
    if let Some(first) = releases.first() {
        return Ok(*first);
    }
    Err(Failure::new(Lack::Absent, "it has no release of that number"))
}
