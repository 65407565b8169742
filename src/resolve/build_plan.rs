//! What one platform compiles: each package with its folder, and a key that covers all that it imports.

use std::path::PathBuf;
use std::sync::Arc;

use super::packages::locate;
use super::scope::Origin;
use super::{Found, Loaded, View};
use crate::formats::constraint::Platform;
use crate::formats::module::relative_to;
use crate::formats::{GoVersion, Map, Module, Name, Set};
use crate::outside::helper::Files;
use crate::outside::{Package, Tree};

pub type Key = [u8; 16];

pub struct Unit {
    pub path: Name,
    pub module: Module,
    pub files: Files,
    pub dir: PathBuf,
    pub language: u32,
    /// Without the standard library. `None` where the package cannot be had or built.
    pub imports: Vec<(Name, Option<usize>)>,
    /// The unit through which it was first reached.
    pub importer: Option<usize>,
    pub key: Key,
    /// It and all that it imports are released code, so its verdict never changes.
    pub is_durable: bool,
    /// An import that leads back to this package.
    pub cycle: Option<Name>,
    tree: Arc<Tree>,
    package: Arc<Package>,
}

/// For an experiment: the code of one module is taken from somewhere else.
#[derive(Clone)]
pub struct Swap {
    pub module: Module,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub view: &'a View,
    pub platform: &'a Platform,
    /// Whether vendored packages are read from vendor/.
    pub use_vendor: bool,
    pub swaps: &'a [Swap],
}

#[derive(Default)]
pub struct Plan {
    pub units: Vec<Unit>,
    /// Packages of which build constraints leave no file, and a unit that imports each.
    pub without_files: Vec<(Name, Module, usize)>,
    index: Map<(Name, Files), Slot>,
}

#[derive(Clone, Copy)]
enum Slot {
    Standard,
    Absent,
    Unit(usize),
}

impl Plan {
    pub fn position(&self, path: Name, files: Files) -> Option<usize> {
        match self.index.get(&(path, files)) {
            Some(Slot::Unit(index)) => Some(*index),
            _ => None,
        }
    }

    /// The units from the start of the plan down to this one.
    pub fn chain_to(&self, index: usize) -> Vec<&Unit> {
        let upward =
            std::iter::successors(Some(&self.units[index]), |unit| Some(&self.units[unit.importer?]));
        let mut chain: Vec<&Unit> = upward.collect();
        chain.reverse();
        chain
    }

    /// The units that `start` needs, itself first and the nearest next.
    pub fn closure(&self, start: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut order: Vec<usize> = start.into_iter().collect();
        let mut seen: Set<usize> = order.iter().copied().collect();
        let mut next = 0;
        while let Some(&index) = order.get(next) {
            order.extend(
                self.units[index]
                    .imports
                    .iter()
                    .filter_map(|(_, unit)| *unit)
                    .filter(|unit| seen.insert(*unit)),
            );
            next += 1;
        }
        order
    }

    /// Gives each unit its key, imports first, and cuts any import cycle.
    fn seal(&mut self) {
        let (mut entered, mut sealed) = (vec![false; self.units.len()], vec![false; self.units.len()]);
        for start in 0..self.units.len() {
            let mut stack = vec![(start, 0)];
            while let Some((index, position)) = stack.pop().filter(|(index, _)| !sealed[*index]) {
                entered[index] = true;
                let Some(&(path, target)) = self.units[index].imports.get(position) else {
                    (self.units[index].key, self.units[index].is_durable) =
                        self.fingerprint(&self.units[index]);
                    sealed[index] = true;
                    continue;
                };
                stack.push((index, position + 1));
                match target.filter(|target| !sealed[*target]) {
                    Some(target) if entered[target] => {
                        self.units[index].imports[position].1 = None;
                        self.units[index].cycle = Some(path);
                    }
                    Some(target) => stack.push((target, 0)),
                    None => {}
                }
            }
        }
    }

    fn fingerprint(&self, unit: &Unit) -> (Key, bool) {
        let mut bytes = Vec::with_capacity(256);
        bytes.extend(unit.path.as_bytes());
        bytes.extend([0, unit.files as u8, unit.language as u8]);
        bytes.extend(
            unit.tree.sum.as_ref().map_or(unit.dir.as_os_str().as_encoded_bytes(), |sum| sum.as_bytes()),
        );
        let imported = || unit.imports.iter().map(|(_, index)| index.map(|index| &self.units[index]));
        imported().for_each(|import| bytes.extend(import.map_or([0; 16], |import| import.key)));
        let is_durable =
            unit.tree.sum.is_some() && imported().all(|import| import.is_some_and(|unit| unit.is_durable));
        (*blake3::hash(&bytes).as_bytes().first_chunk().expect("a hash has 32 bytes"), is_durable)
    }
}

impl Planner<'_> {
    /// Everything that building and testing the project compiles.
    pub fn whole(&self, given_up: &Set<Name>) -> Plan {
        let packages = &self.view.packages;
        let mut start = Vec::new();
        for loaded in &packages.list[..packages.start_count] {
            start.push((loaded.path, Files::Library));
            if loaded.is_own() && loaded.package.as_ref().is_some_and(|package| package.has_tests) {
                start.extend([(loaded.path, Files::WithTests), (loaded.path, Files::ExternalTests)]);
            }
        }
        self.plan(&start, given_up)
    }

    pub fn plan(&self, start: &[(Name, Files)], given_up: &Set<Name>) -> Plan {
        let mut plan = Plan::default();
        let mut level: Vec<(Name, Files, Option<usize>)> =
            start.iter().map(|(path, files)| (*path, *files, None)).collect();
        let mut languages = Map::default();
        let mut holds: Map<Name, bool> = Map::default();
        let mut builds = |condition: Name| {
            condition.is_empty()
                || *holds.entry(condition).or_insert_with(|| self.platform.builds(&condition))
        };
        let mut wanted: Vec<Vec<(Name, Files)>> = Vec::new();
        while !level.is_empty() {
            let located = self.locate(level.iter().map(|(path, ..)| *path));
            let mut next = Vec::new();
            plan.index.extend(level.iter().map(|(path, files, _)| ((*path, *files), Slot::Absent)));
            for (path, files, importer) in level {
                let loaded = self.view.packages.get(path).or(located.get(&path));
                if loaded.is_some_and(|loaded| loaded.found == Found::Standard) {
                    plan.index.insert((path, files), Slot::Standard);
                }
                let Some(unit) = self.unit(path, files, loaded, &mut languages) else { continue };
                if files == Files::Library
                    && !unit.package.conditions.iter().any(|condition| builds(*condition))
                {
                    plan.without_files.extend(importer.map(|importer| (path, unit.module, importer)));
                    continue;
                }
                let counts = |used: &&crate::outside::tree::Use| {
                    (if used.in_test { files != Files::Library } else { files != Files::ExternalTests })
                        && !(files == Files::WithTests && used.path == path)
                };
                let variant = |import| {
                    (
                        import,
                        if import == path && files == Files::ExternalTests {
                            Files::WithTests
                        } else {
                            Files::Library
                        },
                    )
                };
                let uses = unit.package.uses.iter().filter(counts).filter(|used| builds(used.condition));
                let mut seen = Set::default();
                let imports: Vec<(Name, Files)> =
                    uses.filter(|used| seen.insert(used.path)).map(|used| variant(used.path)).collect();
                for &(import, files) in
                    imports.iter().filter(|(import, _)| !(unit.module.is_main() && given_up.contains(import)))
                {
                    plan.index.entry((import, files)).or_insert_with(|| {
                        next.push((import, files, Some(plan.units.len())));
                        Slot::Absent
                    });
                }
                plan.index.insert((path, files), Slot::Unit(plan.units.len()));
                plan.units.push(Unit { importer, ..unit });
                wanted.push(imports);
            }
            level = next;
        }
        for (unit, imports) in plan.units.iter_mut().zip(wanted) {
            let link = |import: (Name, Files)| match plan.index.get(&import) {
                Some(Slot::Standard) => None,
                Some(Slot::Unit(index)) => Some((import.0, Some(*index))),
                _ => Some((import.0, None)),
            };
            unit.imports = imports.into_iter().filter_map(link).collect();
        }
        plan.seal();
        plan
    }

    /// Finds the packages that the view has not loaded: those behind a swapped one.
    fn locate(&self, paths: impl Iterator<Item = Name>) -> Map<Name, Loaded> {
        let unknown: Vec<Name> = paths.filter(|path| self.view.packages.get(*path).is_none()).collect();
        locate(&self.view.roots, &unknown).into_iter().map(|loaded| (loaded.path, loaded)).collect()
    }

    fn unit(
        &self,
        path: Name,
        files: Files,
        loaded: Option<&Loaded>,
        languages: &mut Map<Module, u32>,
    ) -> Option<Unit> {
        let (scope, store) = (self.view.scope(), self.view.scope().store());
        // An ambiguous package counts as absent, since any error against a guess would only follow from it.
        let provider = loaded.and_then(Loaded::module);
        let swapped = self.swaps.iter().find_map(|swap| {
            let folder = relative_to(&path, &swap.module.path)?;
            let (tree, file) = match &swap.origin {
                Origin::Release(release) => (store.tree(*release).ok()?, store.mod_file(*release).ok()?),
                Origin::Folder(folder) => (store.local_tree(folder), store.local_mod_file(folder).ok()?),
            };
            let applies = provider.is_none_or(|module| module.path == swap.module.path)
                && tree.package(folder).is_some();
            applies.then(|| (swap.module, tree, file.go_version().unwrap_or(GoVersion::undeclared()).minor()))
        });
        let (module, mut tree, language) = match swapped {
            Some(found) => found,
            None => {
                let module = provider?;
                (
                    module,
                    scope.tree(module).ok()?,
                    *languages.entry(module).or_insert_with(|| self.language(module)),
                )
            }
        };
        let mut folder = relative_to(&path, &module.path)?;
        let vendor = scope
            .project
            .vendor
            .as_ref()
            .filter(|_| self.use_vendor && !self.swaps.iter().any(|s| s.module == module));
        if let Some(vendor) = vendor.filter(|vendor| vendor.list.packages.get(&path) == Some(&module)) {
            (tree, folder) = (store.local_tree(&vendor.folder), path.as_str());
        }
        let (package, dir) = (tree.package(folder)?, tree.root.join(folder));
        let (imports, importer, key, is_durable, cycle) = Default::default();
        Some(Unit {
            path,
            module,
            files,
            dir,
            language,
            imports,
            importer,
            key,
            is_durable,
            cycle,
            tree,
            package,
        })
    }

    fn language(&self, module: Module) -> u32 {
        let scope = self.view.scope();
        let vendored = scope.project.vendor.as_ref().filter(|_| !scope.project.has_modules());
        let declared = match (module.is_main() && !scope.is_workspace, vendored.filter(|_| !module.is_main()))
        {
            (true, _) => Some(self.view.roots.go),
            (_, Some(vendor)) => vendor.list.go_versions.get(&module.path).copied(),
            _ if module.is_main() => {
                scope.main(module.path).and_then(|member| member.document.file.go_version())
            }
            _ => scope.mod_file(module).ok().and_then(|file| file.go_version()),
        };
        declared.unwrap_or(GoVersion::undeclared()).minor().min(self.platform.go_minor)
    }
}
