//! Where a module has gone: a newer major, another path in its go.mod, or the one that its deprecation names.

use super::versions::retraction;
use crate::formats::module::{check_path, is_fetchable, path_for_major, split_major};
use crate::formats::{Map, Module, Name, Version};
use crate::io::Store;

/// The newest release of a path, if it has any that is not retracted.
pub fn newest_release(store: &Store, path: Name) -> Option<Module> {
    store.probe_listings(&[path]);
    let listing = store.listing(path);
    // Most of the paths that are asked about here are no module.
    store.forget_misses(|miss| miss.path == path && miss.failure.is_certain());
    let listing = listing.ok()?;
    let is_retracted =
        |version: Version| matches!(retraction(store, Module::new(path, version)), Ok(Some(_)));
    let is_release = |version: &&Version| !version.is_prerelease() && !is_retracted(**version);
    let newest = listing.latest.iter().find(is_release).or(listing.versions.iter().rfind(is_release))?;
    Some(Module::new(path, *newest))
}

fn major_of(module: &Module) -> u64 {
    module.version.major().parse::<u64>().unwrap_or(0).max(u64::from(split_major(&module.path).1.is_none()))
}

/// Makes in advance the first look-ups of [`newest_majors`], which are slow for a path that a proxy has not seen.
pub fn probe_next_majors(store: &Store, modules: &[Module]) {
    let next =
        |module: &Module| Name::from(&path_for_major(&module.path, &(major_of(module) + 1).to_string()));
    store.probe_listings(&modules.iter().map(next).collect::<Vec<_>>());
}

/// For each module that has one, its newest major. Up to `gap` numbers in a row may be missing on the way.
pub fn newest_majors(store: &Store, modules: &[Module], gap: u64) -> Map<Name, Module> {
    let mut open: Vec<(Name, u64)> = modules.iter().map(|module| (module.path, major_of(module))).collect();
    let mut newest = Map::default();
    while !open.is_empty() {
        let next = |&(path, major): &(Name, u64)| {
            (major + 1..=major + 1 + gap)
                .map(move |major| (Name::from(&path_for_major(&path, &major.to_string())), major))
        };
        store.probe_listings(&open.iter().flat_map(next).map(|(path, _)| path).collect::<Vec<_>>());
        open.retain_mut(|entry| {
            let found = next(entry)
                .filter_map(|(path, major)| Some((newest_release(store, path)?, major)))
                .next_back();
            found.map(|(module, major)| (newest.insert(entry.0, module), entry.1 = major)).is_some()
        });
    }
    newest
}

/// The path that the newest release declares, if that is another one.
pub fn declared_path(store: &Store, path: Name) -> Option<Name> {
    let latest = store.listing(path).ok()?.latest?;
    store
        .mod_file(Module::new(path, latest))
        .ok()?
        .path()
        .filter(|declared| *declared != path && is_fetchable(declared))
}

/// What the authors say in the newest go.mod, if they have deprecated the module.
pub fn deprecation(store: &Store, path: Name) -> Option<String> {
    store.mod_file(Module::new(path, store.listing(path).ok()?.latest?)).ok()?.deprecation.clone()
}

/// The other module paths in the notice of a deprecation.
pub fn paths_in(notice: &str, own: Name) -> Vec<Name> {
    let words = notice.split(|c: char| c.is_whitespace() || "\"'`()<>[],;".contains(c));
    let paths = words.map(|word| {
        word.trim_start_matches("https://")
            .trim_start_matches("pkg.go.dev/")
            .trim_end_matches(['.', ':', '/', '!'])
    });
    let paths = paths.map(|path| path.split('@').next().unwrap_or(path));
    paths
        .filter(|path| path.contains('/') && is_fetchable(path) && check_path(path).is_ok() && own != *path)
        .map(Name::from)
        .collect()
}
