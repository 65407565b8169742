//! The modules that a move goes to, and the edits of go.mod that get them.

use super::imports::Importer;
use super::rows::Row;
use super::{leftovers, unread};
use crate::error::{Error, Result};
use crate::formats::{Module, Name, Set, distinct};
use crate::io::Store;
use crate::resolve::releases::successors;
use crate::resolve::releases::versions::{self, Directives, Selector};
use crate::resolve::{Edit, Outcome, Query, Request, Step, Wish};

/// How many major numbers in a row a module may have skipped.
const SKIPPED_MAJORS: u64 = 3;

/// Those that the queries name, or without any the successor of `old`.
pub fn targets(store: &Store, old: Module, queries: &[Query]) -> Result<Vec<Module>> {
    let given = |query: &Query| {
        let (path, selector) = (
            Name::from(&query.pattern),
            if let Wish::Version(selector) = &query.wish { selector } else { &Selector::Latest },
        );
        if path == old.path || query.wish == Wish::Gone {
            return Err(Error::advised(
                format!("{query} is no other module"),
                "for another version of the same module, run `modclash fix` with it",
            ));
        }
        versions::pick(store, path, selector, None, &Directives::NONE)
            .map(|version| Module::new(path, version))
            .map_err(unread(query))
    };
    if !queries.is_empty() {
        return queries.iter().map(given).collect();
    }
    let renamed = || successors::newest_release(store, successors::declared_path(store, old.path)?);
    let recommended = || {
        successors::paths_in(&successors::deprecation(store, old.path)?, old.path)
            .into_iter()
            .find_map(|path| successors::newest_release(store, path))
    };
    let found = successors::newest_majors(store, &[old], SKIPPED_MAJORS)
        .remove(&old.path)
        .or_else(renamed)
        .or_else(recommended);
    // A major that could not be looked up may be the newest.
    if let Some(miss) = store.misses().into_iter().find(|miss| !miss.failure.is_certain()) {
        return Err(unread(miss.path)(miss.failure));
    }
    found.map(|module| vec![module]).ok_or_else(|| {
        Error::advised(
            format!("no successor of {} was found", old.path),
            format!("name it, as in `modclash migrate {} NEW@latest`", old.path),
        )
    })
}

/// What each member has to get. Tidy could not remove the old module while it overlaps a new one, so its line goes first.
pub fn steps(
    outcome: &Outcome,
    importers: &[Importer],
    rows: &[Row],
    old: Name,
    new: &[Module],
) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut imported: Set<(usize, Name)> = Set::default();
    for importer in importers {
        imported.extend(importer.packages.iter().map(|package| (importer.member, *package)));
    }
    for member in distinct(importers.iter().map(|importer| importer.member)) {
        let is_imported = |row: &&Row| imported.contains(&(member, row.old.path));
        let successors: Vec<Option<Module>> =
            rows.iter().filter(is_imported).map(|row| Some(row.successor.package()?.module)).collect();
        let (view, mut modules) = (
            outcome.view_of(member).unwrap_or(outcome.view()),
            distinct(successors.iter().flatten().copied()),
        );
        let brings_the_rest = modules.iter().any(|module| new.contains(module));
        modules.retain(|module| {
            new.contains(module)
                || (!brings_the_rest && view.graph().selected(module.path) < Some(module.version))
        });
        let is_lower =
            |module: &&Module| view.graph().selected(module.path).is_some_and(|now| now < module.version);
        let modules = distinct(modules.into_iter().chain(new.iter().filter(is_lower).copied()));
        let is_tool = |row: &&Row| outcome.state.manifests[member].tools.contains(&row.old.path);
        let tools = rows
            .iter()
            .filter(is_tool)
            .filter_map(|row| Some(Edit::MoveTool { from: row.old.path, to: row.successor.package()?.path }));
        let is_kept = successors.contains(&None) || !leftovers::keepers(view, old).is_empty();
        let get = if modules.is_empty() {
            Edit::Tidy
        } else {
            Edit::Get(Request::of(modules.into_iter().map(Query::exact).collect()))
        };
        steps.extend(
            (!is_kept)
                .then_some(Edit::DropRequire(old))
                .into_iter()
                .chain(tools)
                .chain([get])
                .map(|edit| Step { member: Some(member), edit }),
        );
    }
    steps
}
