//! The chain of imports that leads to a package.

use crate::findings::ImportLink;
use crate::formats::module::relative_to;
use crate::formats::{Module, Name};
use crate::resolve::graph::follow;
use crate::resolve::{Loaded, Scope, View};

/// A file of one of the project's packages, as a report names it.
pub fn own_file(scope: &Scope, package: &Loaded, file: &str) -> Option<String> {
    let module = package.module()?;
    let folder = scope.own_folder(module)?.join(relative_to(&package.path, &module.path)?);
    Some(scope.project.name_of(&folder.join(file)))
}

/// Describes how `from` imports `to`, by its least restricted import.
fn link(scope: &Scope, from: &Loaded, to: Option<Name>) -> ImportLink {
    let uses = from.uses().iter().filter(|used| Some(used.path) == to && used.seen_by_tidy);
    let used = uses.min_by_key(|used| (used.in_test, used.condition.len()));
    let place = |(file, line): (Name, u32)| Some(format!("{}:{line}", own_file(scope, from, &file)?));
    ImportLink {
        package: from.path,
        place: used.and_then(|used| place(used.place?)),
        test: used.is_some_and(|used| used.in_test),
        condition: used.map(|used| used.condition.to_string()).filter(|condition| !condition.is_empty()),
    }
}

pub fn links(view: &View, chain: &[usize]) -> Vec<ImportLink> {
    let list = &view.packages.list;
    let next = |position: usize| chain.get(position + 1).map(|next| list[*next].path);
    chain
        .iter()
        .enumerate()
        .map(|(position, index)| link(view.scope(), &list[*index], next(position)))
        .collect()
}

/// A shortest chain of imports to one of `targets`, from the project's own code if that leads there.
pub fn import_chain(view: &View, targets: &[Name]) -> Vec<ImportLink> {
    let packages = &view.packages;
    let routes =
        packages.routes_to(&targets.iter().filter_map(|path| packages.position(*path)).collect::<Vec<_>>());
    let starts =
        (0..packages.start_count).filter(|index| routes.get(index).is_some_and(|next| next != index));
    let chains = starts.map(|start| (packages.list[start].is_own(), links(view, &follow(&routes, start))));
    let best =
        chains.min_by_key(|(is_own, chain)| (!is_own, chain.iter().any(|link| link.test), chain.len()));
    best.map(|(_, chain)| chain).unwrap_or_default()
}

/// The first dependency in a chain of imports, which is a direct one.
pub fn first_dependency(view: &View, chain: &[ImportLink]) -> Option<Module> {
    let mut modules = chain.iter().filter_map(|link| view.packages.get(link.package)?.module());
    modules.find(|module| !view.scope().has_own_code(*module))
}
