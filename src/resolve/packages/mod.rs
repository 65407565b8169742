//! Which module provides each import, for a set of packages and all that they import.
//!
//! Start at [`Packages::load`], which has `locate` find each import in the graph. `loader` repeats that
//! until the roots fit the packages, and asks `lookup` for a new module where an import is missing.

pub(super) mod loaded;
pub mod loader;
pub mod locate;
pub(super) mod lookup;

use std::collections::VecDeque;

use super::graph::roots::Roots;
use super::{Found, Loaded, Lookup};
use crate::formats::constraint::Platform;
use crate::formats::{Map, Module, Name, Set};
use crate::io::Use;
use locate::{check_go_lines, locate};

/// Whose tests are loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tests {
    None,
    /// Those of the starting packages.
    OfStart,
    Own,
    /// Also those of every package that the project needs.
    OfAll,
    Recursive,
}

#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub start: &'a [Name],
    pub tests: Tests,
    /// Without one, the files of all platforms count, as they do for tidy.
    pub platform: Option<&'a Platform>,
    /// Imports that the project's own files are taken not to have.
    pub given_up: &'a Set<Name>,
}

#[derive(Default, Clone)]
pub struct Packages {
    /// The starting packages come first.
    pub list: Vec<Loaded>,
    pub start_count: usize,
    index: Map<Name, usize>,
}

impl Packages {
    pub fn load(roots: &Roots, walk: Walk) -> Self {
        let mut packages = Self::default();
        for path in walk.start {
            packages.add(*path, true);
        }
        packages.start_count = packages.list.len();
        packages.close(roots, walk, 0, true);
        if walk.tests == Tests::OfAll {
            let needed = packages.list.len();
            for index in 0..needed {
                if packages.list[index].dependency().is_some() {
                    packages.list[index].test_imports = packages.add_imports(roots, index, walk, true, false);
                }
            }
            packages.close(roots, walk, needed, false);
        }
        check_go_lines(roots, &packages.list);
        packages
    }

    fn add(&mut self, path: Name, in_all: bool) -> usize {
        *self.index.entry(path).or_insert_with(|| {
            self.list.push(Loaded { in_all, ..Loaded::unresolved(path, Found::Missing(Lookup::NotTried)) });
            self.list.len() - 1
        })
    }

    fn add_imports(
        &mut self,
        roots: &Roots,
        index: usize,
        walk: Walk,
        in_test: bool,
        in_all: bool,
    ) -> Vec<usize> {
        let Some(package) = self.list[index].package.clone() else { return Vec::new() };
        let gives_up = !walk.given_up.is_empty()
            && self.list[index].module().is_some_and(|module| roots.scope.has_own_code(module));
        let counts = |used: &&Use| {
            used.in_test == in_test
                && walk.platform.map_or(used.seen_by_tidy, |platform| platform.builds(&used.condition))
                && !(gives_up && walk.given_up.contains(&used.path))
                && !is_app_engine(&used.path)
        };
        let mut imports =
            Vec::with_capacity(package.uses.iter().filter(|used| used.in_test == in_test).count());
        imports.extend(package.uses.iter().filter(counts).map(|used| self.add(used.path, in_all)));
        imports.sort_unstable();
        imports.dedup();
        imports
    }

    /// Resolves the packages from `start` on, level by level, so that downloads come in batches.
    fn close(&mut self, roots: &Roots, walk: Walk, mut start: usize, in_all: bool) {
        while start < self.list.len() {
            let level = start..self.list.len();
            start = level.end;
            let paths: Vec<Name> = self.list[level.clone()].iter().map(|loaded| loaded.path).collect();
            for (index, loaded) in level.clone().zip(locate(roots, &paths)) {
                self.list[index] = Loaded { in_all, ..loaded };
            }
            for index in level {
                self.list[index].imports = self.add_imports(roots, index, walk, false, in_all);
                let has_tests = match walk.tests {
                    Tests::None => false,
                    Tests::OfStart => index < self.start_count,
                    Tests::Own | Tests::OfAll => self.list[index].is_own(),
                    Tests::Recursive => true,
                };
                if has_tests {
                    self.list[index].test_imports = self.add_imports(roots, index, walk, true, in_all);
                }
            }
        }
    }

    pub fn position(&self, path: Name) -> Option<usize> {
        self.index.get(&path).copied()
    }

    pub fn get(&self, path: Name) -> Option<&Loaded> {
        self.position(path).map(|index| &self.list[index])
    }

    /// The modules that provide the packages which pass the filter, sorted.
    pub fn dependencies(&self, filter: impl Fn(&Loaded) -> bool) -> Vec<Module> {
        let distinct: Set<Module> =
            self.list.iter().filter(|p| filter(p)).filter_map(Loaded::dependency).collect();
        let mut modules: Vec<Module> = distinct.into_iter().collect();
        modules.sort();
        modules
    }

    /// The packages that import one of `targets`, themselves or in a loaded test.
    pub fn importers(&self, targets: &Set<usize>) -> impl Iterator<Item = &Loaded> {
        self.list.iter().filter(|loaded| loaded.all_imports().any(|index| targets.contains(&index)))
    }

    /// For each package that leads to one of `targets`, its next step on a shortest way there.
    pub fn routes_to(&self, targets: &[usize]) -> Map<usize, usize> {
        let mut importers = vec![Vec::new(); self.list.len()];
        for (index, loaded) in self.list.iter().enumerate() {
            loaded.imports.iter().for_each(|import| importers[*import].push((index, false)));
            loaded.test_imports.iter().for_each(|import| importers[*import].push((index, true)));
        }
        let mut routes: Map<usize, usize> = targets.iter().map(|target| (*target, *target)).collect();
        let mut queue: VecDeque<usize> = targets.iter().copied().collect();
        let mut through_tests = VecDeque::new();
        // Ways through the tests of dependencies are taken last, since they explain less.
        loop {
            while let Some(index) = queue.pop_front() {
                for &(importer, in_test) in &importers[index] {
                    if in_test && !self.list[importer].is_own() {
                        through_tests.push_back((importer, index));
                    } else if *routes.entry(importer).or_insert(usize::MAX) == usize::MAX {
                        routes.insert(importer, index);
                        queue.push_back(importer);
                    }
                }
            }
            let Some((importer, index)) = through_tests.pop_front() else { return routes };
            routes.entry(importer).or_insert_with(|| {
                queue.push_back(importer);
                index
            });
        }
    }
}

fn is_app_engine(path: &str) -> bool {
    path.starts_with("appengine")
        && matches!(path.split('/').next(), Some("appengine" | "appengine_internal"))
}
