//! What a build is made from: a view, a platform, and the code that is taken from elsewhere.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::build::Build;
use super::lister::{Draft, Lister};
use super::source::Files;
use super::unit::Code;
use crate::formats::constraint::Platform;
use crate::formats::module::relative_to;
use crate::formats::{GoVersion, Module, Name, Set};
use crate::io::{Origin, Package, Store};
use crate::resolve::{Loaded, View};

/// For an experiment: the code of one module is taken from somewhere else.
#[derive(Clone)]
pub struct Swap {
    pub module: Module,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub struct Units<'a> {
    pub view: &'a View,
    pub platform: &'a Platform,
    /// The packages that are read from vendor/ and not from their module.
    pub patched: &'a Set<Name>,
    pub swaps: &'a [Swap],
    /// The programs that count as tools without a `tool` line.
    pub programs: &'a [Name],
}

/// The vendored packages that differ from their module. The others can share a release's cached verdict.
pub fn patched_in_vendor(view: &View) -> Set<Name> {
    let Some(vendor) = view.scope().vendor() else { return Set::default() };
    let packages = vendor.list.packages.par_iter();
    packages
        .filter(|(path, module)| is_patched(view, &vendor.folder, **path, **module))
        .map(|(path, _)| *path)
        .collect()
}

/// Whether the view loads the package from this module, and the copy in `vendor` differs from it.
fn is_patched(view: &View, vendor: &Path, path: Name, module: Module) -> bool {
    if view.packages.get(path).and_then(Loaded::module) != Some(module) {
        return false;
    }
    let Ok(tree) = view.scope().tree(module) else { return true };
    let Some(folder) = relative_to(&path, &module.path) else { return true };
    !tree.is_copied_to(folder, &vendor.join(path))
}

/// Adds the tests of a package, if it is one of the project's.
fn add_tests(loaded: &Loaded, start: &mut Vec<(Name, Files)>) {
    let Some(package) = &loaded.package else { return };
    if !loaded.is_own() {
        return;
    }
    if package.has_inner_tests {
        start.push((loaded.path, Files::WithTests));
    }
    if package.has_external_tests {
        start.push((loaded.path, Files::ExternalTests));
    }
}

impl<'a> Units<'a> {
    /// The modules as they are released, and no tools but those of go.mod.
    pub fn plain(view: &'a View, platform: &'a Platform) -> Self {
        static NONE: Set<Name> = Set::with_hasher(rustc_hash::FxBuildHasher);
        Self { view, platform, patched: &NONE, swaps: &[], programs: &[] }
    }

    /// Everything that building and testing the project compiles, with its tools.
    pub fn whole(&self, given_up: &Set<Name>) -> Build {
        self.starting_at(given_up, |_| true, self.programs)
    }

    /// Like `whole`, without the tools of other modules and the packages that are only taken as imported.
    pub fn without_tools(&self, given_up: &Set<Name>) -> Build {
        self.starting_at(given_up, Loaded::is_own, &[])
    }

    fn starting_at(&self, given_up: &Set<Name>, is_wanted: fn(&Loaded) -> bool, programs: &[Name]) -> Build {
        let packages = &self.view.packages;
        let mut start = Vec::new();
        for loaded in packages.list[..packages.start_count].iter().filter(|loaded| is_wanted(loaded)) {
            start.push((loaded.path, Files::Library));
            add_tests(loaded, &mut start);
        }
        let kept = programs.iter().filter(|program| !given_up.contains(program));
        start.extend(kept.map(|program| (*program, Files::Library)));
        Lister::new(self, given_up, Draft::with_capacity(packages.list.len())).list(&start)
    }

    /// A build of these units of another one, as far as this one has them.
    pub fn only(&self, units: impl IntoIterator<Item = (Name, Files)>) -> Build {
        let mut start = Vec::new();
        for (path, files) in units {
            start.push((path, Files::Library));
            if files != Files::Library
                && let Some(loaded) = self.view.packages.get(path)
            {
                add_tests(loaded, &mut start);
            }
        }
        // Room for the whole build would cost more than the listing, which is done for each broken package.
        Lister::new(self, &Set::default(), Draft::default()).list(&start)
    }

    /// The `N` of the language version go1.N with which a module is compiled.
    pub(super) fn language(&self, module: Module) -> u32 {
        let declared = self.declared_go(module).unwrap_or_else(GoVersion::undeclared);
        declared.minor().min(self.platform.go_minor)
    }

    fn declared_go(&self, module: Module) -> Option<GoVersion> {
        let scope = self.view.scope();
        if module.is_main() {
            if !scope.is_workspace {
                return Some(self.view.roots.go);
            }
            return scope.main(module.path)?.document.file.go_version();
        }
        if let Some(vendor) = &scope.project.vendor
            && !scope.project.has_modules()
        {
            return vendor.list.go_versions.get(&module.path).copied();
        }
        scope.mod_file(module).ok()?.go_version()
    }

    /// The package as a swapped module has it, unless another module provides it.
    pub(super) fn swapped(&self, path: Name, provider: Option<Module>) -> Option<(Code, Arc<Package>)> {
        self.swaps
            .iter()
            .filter(|swap| provider.is_none_or(|module| module.path == swap.module.path))
            .find_map(|swap| swap.package(self.view.scope().store(), path))
    }
}

impl Swap {
    /// The swaps, and those that `go get` would bring along. Without them, an error could vanish only because
    /// the types in it have become unknown.
    pub fn with_requirements(view: &View, mut swaps: Vec<Swap>) -> Vec<Swap> {
        let scope = view.scope();
        let mut required = Vec::new();
        for swap in &swaps {
            if let Origin::Release(release) = swap.origin
                && let Ok(file) = scope.store().mod_file(release)
            {
                required.extend(file.required());
            }
        }
        required.sort();
        for module in required.into_iter().rev() {
            let is_raised = view.graph().selected(module.path) < Some(module.version);
            let is_decided = scope.main(module.path).is_some() || scope.replacement(module).is_some();
            if is_raised && !is_decided && swaps.iter().all(|swap| swap.module.path != module.path) {
                swaps.push(Swap { module, origin: Origin::Release(module) });
            }
        }
        swaps
    }

    fn package(&self, store: &Store, path: Name) -> Option<(Code, Arc<Package>)> {
        let folder = relative_to(path.as_str(), &self.module.path)?;
        let (tree, file) = match &self.origin {
            Origin::Release(release) => (store.tree(*release).ok()?, store.mod_file(*release).ok()?),
            Origin::Folder(folder) => (store.local_tree(folder), store.local_mod_file(folder).ok()?),
        };
        let language = file.go_version().unwrap_or_else(GoVersion::undeclared).minor();
        let package = tree.package(folder)?;
        Some((Code { module: self.module, tree, folder, language }, package))
    }
}
