//! The map from old packages to new ones.

use std::collections::{BTreeMap, BTreeSet};

use super::imports::Importer;
use super::successors::{NewPackages, Successor};
use super::surface::Candidate;
use super::unread;
use crate::error::{Error, Result};
use crate::formats::module::{is_internal, relative_to};
use crate::formats::text::listing;
use crate::formats::{Module, Name};
use crate::resolve::Outcome;

/// One imported package of the old module, and where it has gone.
pub struct Row {
    pub old: Candidate,
    pub successor: Successor,
}

/// The modules and tools that take the place of old ones, the likeliest first.
pub fn successors_in_go_mod(rows: &[Row], new: &[Module]) -> Vec<(Name, Name)> {
    let mut pairs = Vec::new();
    for Row { old, successor } in rows {
        let Some(package) = successor.package() else { continue };
        pairs.extend(new.iter().map(|module| (old.module.path, module.path)));
        pairs.extend([(old.module.path, package.module.path), (old.path, package.path)]);
    }
    pairs
}

/// One row for each imported package of the old module. `given` has the pairs of `--map`.
pub fn map<'a>(
    outcome: &Outcome,
    old: Module,
    new: &[Module],
    importers: impl Iterator<Item = &'a Importer>,
    given: &[(Name, Name)],
) -> Result<Vec<Row>> {
    let mut by_package: BTreeMap<Name, Vec<&Importer>> = BTreeMap::new();
    for importer in importers {
        for package in &importer.packages {
            by_package.entry(*package).or_default().push(importer);
        }
    }
    if let Some((from, _)) = given.iter().find(|(from, _)| !by_package.contains_key(from)) {
        return Err(Error::advised(
            format!("--map {from}: the project imports no such package of {}", old.path),
            format!("it imports {}", listing(by_package.keys(), 5)),
        ));
    }
    let tree = outcome.view().scope().tree(old).map_err(unread(old))?;
    let mut candidates =
        NewPackages::new(&outcome.project.store, old, &tree, new).map_err(unread(listing(new, 3)))?;
    let mut rows = Vec::new();
    for (path, importers) in by_package {
        let old = Candidate::read(old, &tree, relative_to(&path, &old.path).unwrap_or_default());
        let used: BTreeSet<String> =
            importers.iter().flat_map(|importer| importer.uses(path, &old.surface)).collect();
        let successor = match given.iter().find(|(from, _)| *from == path) {
            Some(&(_, to)) => given_successor(outcome, &mut candidates, path, to)?,
            None => candidates.successor(&old, &used).map_err(unread(format!("a successor of {path}")))?,
        };
        rows.push(Row { old, successor });
    }
    Ok(rows)
}

fn given_successor(
    outcome: &Outcome,
    candidates: &mut NewPackages,
    from: Name,
    to: Name,
) -> Result<Successor> {
    if is_internal(&to) {
        let problem = format!("--map {from}={to}: no other module may import an internal package");
        return Err(Error::Refused(problem));
    }
    match candidates.named(to, &outcome.graph().build_list()).map_err(unread(to))? {
        Some(package) => Ok(Successor::Given(package)),
        None => Err(Error::advised(
            format!("--map {from}={to}: no module at hand has {to}"),
            "name its module after the old one too",
        )),
    }
}
