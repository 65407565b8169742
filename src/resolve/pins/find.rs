//! Tells from the dependencies' go.mod files which pins follow which of them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::following::counterpart;
use super::{Bond, Family, Pin};
use crate::formats::modfile::{ModFile, Requirement, Source};
use crate::formats::module::split_major;
use crate::formats::{GoVersion, Module, Name, Set, Version};
use crate::io::Store;
use crate::resolve::releases::versions;
use crate::resolve::{Manifest, Outcome, Project};

/// Tells whether two modules are known to be released together.
pub type Lockstep<'a> = &'a dyn Fn(Name, Name) -> bool;

/// A go.mod or a go.work.
struct File<'a> {
    store: &'a Arc<Store>,
    member: Option<usize>,
    manifest: Manifest,
    pins: Vec<Pin>,
}

/// The modules that provide a package, each with a member whose go.mod does not list it, as is usual before Go 1.17.
pub fn unlisted_providers(outcome: &Outcome) -> Vec<(usize, Module)> {
    let mut providers = Vec::new();
    for (member, manifest) in outcome.edited.manifests.iter().enumerate() {
        if manifest.replaces.is_empty() || manifest.go.is_some_and(GoVersion::is_pruned) {
            continue;
        }
        let Some(view) = outcome.view_of(member) else { continue };
        let mut modules = view.packages.dependencies(|loaded| loaded.in_all);
        modules.retain(|module| manifest.required_version(module.path).is_none());
        providers.extend(modules.into_iter().map(|module| (member, module)));
    }
    providers
}

/// The `unlisted` modules may be parents too. With `lockstep`, the pins that are decisions form families as well.
pub fn families(
    project: &Project,
    unlisted: &[(usize, Module)],
    lockstep: Option<Lockstep>,
) -> Vec<Arc<Family>> {
    if !project.has_modules() {
        return Vec::new();
    }
    let mut state = project.state();
    for &(member, module) in unlisted {
        state.manifests[member].requires.push(Requirement { module, indirect: true });
    }
    let mut files = Vec::new();
    for (index, manifest) in state.manifests.iter().enumerate() {
        if !project.members[index].is_skipped {
            files.push(File::new(project, Some(index), manifest.clone()));
        }
    }
    if let Some(mut work) = state.work {
        // go.work requires nothing itself.
        work.requires = state.manifests.iter().flat_map(|manifest| manifest.requires.clone()).collect();
        files.push(File::new(project, None, work));
    }
    files.retain(|file| !file.pins.is_empty());
    files.iter().flat_map(|file| file.families(lockstep)).map(Arc::new).collect()
}

impl<'a> File<'a> {
    fn new(project: &'a Project, member: Option<usize>, manifest: Manifest) -> Self {
        let pins = manifest.replaces.iter().copied().filter_map(Pin::of).collect();
        Self { store: &project.store, member, manifest, pins }
    }

    fn family(&self, parent: Module, pins: Vec<Pin>, bond: Bond) -> Family {
        Family {
            member: self.member,
            parent,
            pins,
            bond,
            manifest: self.manifest.clone(),
            store: self.store.clone(),
            followings: Mutex::default(),
        }
    }

    /// A module is in one family at most, be it as the parent.
    fn families(&self, lockstep: Option<Lockstep>) -> Vec<Family> {
        let mut claims = self.claims();
        if lockstep.is_none() {
            claims.iter_mut().filter(|family| family.bond == Bond::Staged).for_each(leave_out_decisions);
        }
        claims.sort_by_key(|family| (family.bond, Reverse(family.pins.len())));
        let mut taken = Set::default();
        let mut families = Vec::new();
        for mut family in claims {
            family.pins.retain(|pin| !taken.contains(&pin.path()));
            if !family.pins.is_empty() && taken.insert(family.parent.path) {
                taken.extend(family.pins.iter().map(|pin| pin.path()));
                families.push(family);
            }
        }
        if let Some(lockstep) = lockstep {
            families.extend(self.in_lockstep(&taken, lockstep));
        }
        families
    }

    /// The releases whose code the required modules have. A fork or a folder has no releases to follow.
    fn dependencies(&self) -> Vec<Module> {
        let mut releases = BTreeMap::new();
        for Module { path, .. } in self.manifest.required() {
            if let Some(version) = self.manifest.release_of(path).filter(|version| !version.is_placeholder())
            {
                releases.insert(path, Module::new(path, version));
            }
        }
        releases.into_values().collect()
    }

    fn claims(&self) -> Vec<Family> {
        let dependencies = self.dependencies();
        // The graph has read all that go needs. One that it has not, such as a sibling's release, may not exist.
        let unread = self.store.read_mod_files(&dependencies);
        let mut claims = Vec::new();
        for parent in dependencies.into_iter().filter(|release| !unread.contains(release)) {
            let Ok(file) = self.store.mod_file(parent) else { continue };
            for (pins, bond) in
                [(self.staged(parent, &file), Bond::Staged), (self.copied(&file), Bond::Copied)]
            {
                if !pins.is_empty() {
                    claims.push(self.family(parent, pins, bond));
                }
            }
        }
        claims
    }

    /// The pins of modules that the parent takes from its folders, and whose right release it does not require.
    fn staged(&self, parent: Module, file: &ModFile) -> Vec<Pin> {
        let mut pins = Vec::new();
        let mut is_any_required = false;
        for &pin in self.pins.iter().filter(|pin| pin.path() != parent.path) {
            if !file.replacement_of(pin.path()).is_some_and(|line| matches!(line.new, Source::Folder(_))) {
                continue;
            }
            let required = file.required_version(pin.path());
            if pin.old.version.is_some_and(|only| Some(only) != required && !only.is_placeholder()) {
                continue;
            }
            let stands_in = match required {
                Some(published) if !published.is_placeholder() => {
                    published < pin.version && is_same_release(parent.version, pin.version)
                }
                _ => self.is_in_step(parent, pin),
            };
            if stands_in {
                is_any_required |= required.is_some();
                pins.push(pin);
            }
        }
        if is_any_required { pins } else { Vec::new() }
    }

    /// Whether the module's releases go by the parent's numbers. Otherwise nothing tells which one matches.
    fn is_in_step(&self, parent: Module, pin: Pin) -> bool {
        if is_same_release(parent.version, pin.version) {
            return true;
        }
        if parent.version.is_pseudo() {
            return false;
        }
        // The pin may have been left behind when the parent moved.
        let (matching, _) = self.store.with_own_misses(|| {
            let release = counterpart(self.store, pin, parent.version, parent.version)?;
            self.store.mod_file(release)
        });
        matching.err().is_none_or(|failure| !failure.is_certain())
    }

    /// The pins that the parent has too, as far as they give it other code than it requires.
    fn copied(&self, file: &ModFile) -> Vec<Pin> {
        let mut pins = self.pins.clone();
        pins.retain(|pin| {
            let theirs = file.replacement_of(pin.path()).and_then(Pin::of);
            theirs.is_some_and(|theirs| theirs.version == pin.version)
                && file.required_version(pin.path()).is_some_and(|required| required != pin.version)
        });
        pins
    }

    /// Groups the pins that are not `taken`. The first that the project requires directly leads each group.
    fn in_lockstep(&self, taken: &Set<Name>, lockstep: Lockstep) -> Vec<Family> {
        let mut open = self.pins.clone();
        open.retain(|pin| pin.old.version.is_none() && !taken.contains(&pin.path()));
        open.sort_by_key(|pin| (!self.manifest.is_direct(pin.path()), pin.path()));
        let mut families = Vec::new();
        while let Some(first) =
            open.iter().position(|pin| self.manifest.required_version(pin.path()).is_some())
        {
            let mut group = vec![open.remove(first)];
            while let Some(next) =
                open.iter().position(|pin| group.iter().any(|other| self.go_together(*pin, *other, lockstep)))
            {
                group.push(open.remove(next));
            }
            let leader = group.remove(0);
            if !group.is_empty() {
                families.push(self.family(leader.release(), group, Bond::Lockstep));
            }
        }
        families
    }

    fn go_together(&self, a: Pin, b: Pin, lockstep: Lockstep) -> bool {
        if a.version != b.version || a.version.is_pseudo() {
            return false;
        }
        lockstep(a.path(), b.path())
            || self.keeps_pace(a, b.path())
            || self.keeps_pace(b, a.path())
            || self.are_tagged_alike(a, b)
    }

    /// Whether two modules in one folder below a host have the same later release as their latest.
    fn are_tagged_alike(&self, a: Pin, b: Pin) -> bool {
        let folder = |pin: Pin| split_major(pin.path().as_str()).0.rsplit_once('/').map(|(folder, _)| folder);
        if folder(a) != folder(b) || !folder(a).is_some_and(|folder| folder.contains('/')) {
            return false;
        }
        self.later_latest(a).is_some_and(|latest| Some(latest) == self.later_latest(b))
    }

    /// The latest release of a pinned module, if that is not the pinned one.
    fn later_latest(&self, pin: Pin) -> Option<Version> {
        self.store.listing(pin.path()).ok()?.latest.filter(|latest| *latest > pin.version)
    }

    /// Whether a module requires another at its own version, both where it is pinned and at its highest other release.
    fn keeps_pace(&self, pin: Pin, other: Name) -> bool {
        let requires_it_at = |version: Version| {
            let file = self.store.mod_file(pin.release().at(version));
            file.is_ok_and(|file| file.required_version(other) == Some(version))
        };
        if self.manifest.required_version(pin.path()).is_none() || !requires_it_at(pin.version) {
            return false;
        }
        let mut others = versions::usable(self.store, pin.path()).unwrap_or_default();
        others.retain(|version| *version != pin.version && !version.is_prerelease());
        others.into_iter().max().is_some_and(requires_it_at)
    }
}

/// A pin that is kept at an earlier minor release than the rest of its family is there for a reason.
fn leave_out_decisions(family: &mut Family) {
    let is_current = |pin: &Pin| pin.version.minor() == family.parent.version.minor();
    let Some(current) = family.pins.iter().filter(|pin| is_current(pin)).map(|pin| pin.version).min() else {
        return;
    };
    family
        .pins
        .retain(|pin| is_current(pin) || pin.version > current || pin.version.major() != current.major());
}

/// Whether two versions have the same commit, or else the same numbers apart from the major.
fn is_same_release(a: Version, b: Version) -> bool {
    if a.is_pseudo() || b.is_pseudo() {
        return a.commit() == b.commit();
    }
    a.with_major(b.major()).is_some_and(|renumbered| renumbered.precedence(b).is_eq())
}
