//! The modules that a move goes to, and the edits of go.mod that get them.

use super::imports::{Importer, view_of};
use super::rows::Row;
use super::{leftovers, unread};
use crate::error::{Error, Result};
use crate::formats::{Map, Module, Name, Set, distinct};
use crate::io::Store;
use crate::resolve::releases::successors;
use crate::resolve::releases::versions::{self, Directives, Selector};
use crate::resolve::{Edit, Outcome, Query, Request, Step, View, Wish};

/// How many major numbers in a row a module may have skipped.
const SKIPPED_MAJORS: u64 = 3;

/// The modules that the queries name, or without any the successor of `old`.
pub fn targets(store: &Store, old: Module, queries: &[Query]) -> Result<Vec<Module>> {
    if queries.is_empty() {
        return Ok(vec![successor(store, old)?]);
    }
    queries.iter().map(|query| named(store, old, query)).collect()
}

fn named(store: &Store, old: Module, query: &Query) -> Result<Module> {
    let path = Name::from(&query.pattern);
    if path == old.path || query.wish == Wish::Gone {
        return Err(Error::advised(
            format!("{query} is no other module"),
            "for another version of the same module, run `modclash fix` with it",
        ));
    }
    let selector = match &query.wish {
        Wish::Version(selector) => selector,
        _ => &Selector::Latest,
    };
    let version = versions::pick(store, path, selector, None, &Directives::NONE).map_err(unread(query))?;
    Ok(Module::new(path, version))
}

fn successor(store: &Store, old: Module) -> Result<Module> {
    let newest_major = successors::newest_majors(store, &[old], SKIPPED_MAJORS).remove(&old.path);
    let found = newest_major.or_else(|| renamed(store, old.path)).or_else(|| recommended(store, old.path));
    // A major that could not be looked up may be the newest.
    if let Some(miss) = store.misses().into_iter().find(|miss| !miss.failure.is_certain()) {
        return Err(unread(miss.path)(miss.failure));
    }
    found.ok_or_else(|| {
        Error::advised(
            format!("no successor of {} was found", old.path),
            format!("name it, as in `modclash migrate {} NEW@latest`", old.path),
        )
    })
}

/// The module whose path the newest release of `old` declares.
fn renamed(store: &Store, old: Name) -> Option<Module> {
    successors::newest_release(store, successors::declared_path(store, old)?)
}

/// The module that the deprecation notice of `old` names.
fn recommended(store: &Store, old: Name) -> Option<Module> {
    let notice = successors::deprecation(store, old)?;
    successors::paths_in(&notice, old).into_iter().find_map(|path| successors::newest_release(store, path))
}

/// The edits of go.mod for each member that imports the old module.
pub fn steps(
    outcome: &Outcome,
    importers: &[Importer],
    rows: &[Row],
    old: Name,
    new: &[Module],
) -> Vec<Step> {
    let mut imported: Map<usize, Set<Name>> = Map::default();
    for importer in importers {
        imported.entry(importer.member).or_default().extend(&importer.packages);
    }
    let mut steps = Vec::new();
    for member in distinct(importers.iter().map(|importer| importer.member)) {
        let view = view_of(outcome, member);
        let own_rows: Vec<&Row> =
            rows.iter().filter(|row| imported[&member].contains(&row.old.path)).collect();
        let mut edits = Vec::new();
        // Tidy could not remove the old module while it overlaps a new one, so its line goes first.
        let has_all_successors = own_rows.iter().all(|row| row.successor.package().is_some());
        if has_all_successors && leftovers::keepers(view, old).is_empty() {
            edits.push(Edit::DropRequire(old));
        }
        edits.extend(moved_tools(&outcome.state.manifests[member].tools, rows));
        let modules = modules_to_get(view, &own_rows, new);
        if modules.is_empty() {
            edits.push(Edit::Tidy);
        } else {
            edits.push(Edit::Get(Request::of(modules.into_iter().map(Query::exact).collect())));
        }
        steps.extend(edits.into_iter().map(|edit| Step { member: Some(member), edit }));
    }
    steps
}

fn moved_tools(tools: &[Name], rows: &[Row]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for row in rows.iter().filter(|row| tools.contains(&row.old.path)) {
        if let Some(successor) = row.successor.package() {
            edits.push(Edit::MoveTool { from: row.old.path, to: successor.path });
        }
    }
    edits
}

/// The modules of the successors in these rows, and the new modules that the view has at a lower version.
fn modules_to_get(view: &View, rows: &[&Row], new: &[Module]) -> Vec<Module> {
    let graph = view.graph();
    let mut modules: Vec<Module> =
        rows.iter().filter_map(|row| Some(row.successor.package()?.module)).collect();
    if modules.iter().any(|module| new.contains(module)) {
        // A new module brings those that it requires.
        modules.retain(|module| new.contains(module));
    } else {
        modules.retain(|module| graph.selected(module.path) < Some(module.version));
    }
    for module in new {
        if graph.selected(module.path).is_some_and(|now| now < module.version) {
            modules.push(*module);
        }
    }
    distinct(modules)
}

/// Has the steps get each new module that no rewritten import needs, since a repair may import it.
pub fn add_unimported(steps: &mut Vec<Step>, importers: &[Importer], rows: &[Row], new: &[Module]) {
    let mut unimported = new.to_vec();
    unimported.retain(|module| {
        rows.iter().all(|row| row.successor.package().is_none_or(|package| package.module != *module))
    });
    if unimported.is_empty() {
        return;
    }
    for member in distinct(importers.iter().map(|importer| importer.member)) {
        let request = Request::of(unimported.iter().copied().map(Query::exact).collect());
        steps.push(Step { member: Some(member), edit: Edit::Get(request) });
    }
}
