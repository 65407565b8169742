//! The twin of the module cache for unit tests: releases that exist only in memory.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::listings::Listing;
use super::module_cache::parse_dependency;
use crate::formats::{Module, Name, Version};
use crate::io::{Package, Store, Tree, Use};

/// One line, such as `a v1.0.0: b v1.1.0, c v1.0.0 | a: b c/x; a/sub:`, gives a release with its
/// requirements, and its packages with their imports. Each path stands below `example.com`.
pub struct Release {
    pub module: Module,
    pub go_mod: String,
    pub packages: Vec<(Name, Package)>,
}

pub fn path(short: &str) -> Name {
    Name::from(&format!("example.com/{}", short.trim()))
}

pub fn module(text: &str) -> Module {
    let (short, version) = text.trim().split_once(' ').unwrap();
    Module::new(path(short), Version::parse(version).unwrap())
}

impl Release {
    pub fn parse(line: &str) -> Self {
        let (head, packages) = line.split_once('|').unwrap_or((line, ""));
        let (own, requires) = head.split_once(':').unwrap();
        let requires = requires.split(',').filter(|text| !text.trim().is_empty()).map(module);
        let requires: String = requires.map(|required| format!("require {required}\n")).collect();
        let import = |short| Use {
            path: path(short),
            condition: Name::default(),
            in_test: false,
            in_external_test: false,
            seen_by_tidy: true,
            place: None,
        };
        let package = |(short, imports): (&str, _)| {
            let (conditions, uses) =
                (vec![(Name::default(), "p".into())], str::split_whitespace(imports).map(import).collect());
            (path(short), Package { conditions, uses, ..Package::default() })
        };
        Self {
            module: module(own),
            go_mod: format!("module {}\ngo 1.21\n{requires}", module(own).path),
            packages: packages.split(';').filter_map(|text| text.split_once(':')).map(package).collect(),
        }
    }

    pub fn tree(&self, root: &Path) -> Arc<Tree> {
        let folder = |package: &Name| package[self.module.path.len()..].trim_start_matches('/').into();
        let packages =
            self.packages.iter().map(|(path, package)| (folder(path), Some(Arc::new(package.clone()))));
        Arc::new(Tree::in_memory(root.to_owned(), packages.collect()))
    }
}

/// It has no go command, so whatever else is asked for counts as offline.
pub fn store(main: &Release, folder: &Path, releases: &[Release]) -> Store {
    let (store, mut listed) = (Store::new(None, folder), BTreeMap::<Name, Vec<Version>>::new());
    store.insert_local_tree(main.tree(folder));
    for release @ Release { module, go_mod, .. } in releases {
        let tree = release.tree(&folder.join(module.argument()));
        store.insert_release(*module, parse_dependency(go_mod, "go.mod").unwrap(), tree);
        listed.entry(module.path).or_default().push(module.version);
    }
    for (path, versions) in listed {
        store.insert_listing(path, Listing { latest: versions.last().copied(), versions });
    }
    store
}
