//! Takes a named module as imported when nothing imports it yet, since tidy would just drop it.

use super::edit::Assumption;
use super::outcome::Named;
use crate::error::{Error, Result};
use crate::formats::constraint::Platform;
use crate::formats::module::{join, relative_to};
use crate::formats::{Module, Name};
use crate::resolve::get::query::PatternKind;
use crate::resolve::project::member::is_walked;
use crate::resolve::releases::versions::Selector;
use crate::resolve::{Edit, Outcome, Query, Scenario, View, Wish};

/// Resolves an audit. In the outcome's scenario, each query is pinned to the version that it stood for.
pub fn resolve(
    scenario: &Scenario,
    before: &Outcome,
    imports: &[Name],
    platform: &Platform,
) -> Result<Outcome> {
    let mut outcome = scenario.resolve(&before.project)?;
    pin(&mut outcome);
    let member = scenario.steps.iter().rev().find_map(|step| step.member).unwrap_or(0);
    let mut chosen: Vec<(Module, Name)> = Vec::new();
    for import in imports {
        let modules = outcome.named.iter().filter_map(|named| named.module);
        let has_it = |module: &Module| {
            let folder = relative_to(import, &module.path);
            folder
                .is_some_and(|folder| matches!(outcome.view().scope().package(*module, folder), Ok(Some(_))))
        };
        let unknown =
            || Error::Refused(format!("--import {import}: none of the named modules has this package"));
        chosen.push((modules.filter(has_it).max().ok_or_else(unknown)?, *import));
    }
    let mut assumed: Vec<Assumption> = Vec::new();
    for named in &outcome.named {
        let Some(module) = named.module else { continue };
        let mut packages: Vec<Name> =
            chosen.iter().filter(|(m, _)| *m == module).map(|(_, path)| *path).collect();
        // Tidy looks at one member alone, whatever the others import.
        let is_used = |outcome: &Outcome| {
            let counts =
                |view: &&View| view.scope().members == [member] || outcome.untidied.contains(&member);
            outcome.views.iter().filter(counts).any(|view| view.uses(module.path))
        };
        // A wildcard also reaches modules that are only in the graph, which nobody means to import.
        let is_meant =
            named.query.kind() == PatternKind::Path || before.graph().selected(module.path).is_none();
        if packages.is_empty() && is_meant && !is_used(&outcome) && !is_used(before) {
            packages = importable(&outcome, named, module, platform);
        }
        if !packages.is_empty() {
            assumed.push(Assumption { member, module, packages });
        }
    }
    if assumed.is_empty() {
        return Ok(outcome);
    }
    Scenario { assumed, ..outcome.scenario }.resolve(&before.project)
}

fn pin(outcome: &mut Outcome) {
    for step in &mut outcome.scenario.steps {
        let Edit::Get(request) = &mut step.edit else { continue };
        // A wildcard can stand for several modules, each at its own version.
        for query in request.queries.iter_mut().filter(|query| query.kind() == PatternKind::Path) {
            if let Some(module) =
                outcome.named.iter().find(|named| named.query == *query).and_then(|named| named.module)
            {
                *query = Query {
                    pattern: query.pattern.clone(),
                    wish: Wish::Version(Selector::Exact(module.version)),
                };
            }
        }
    }
}

/// The named package, or else all that another module could import on this platform.
fn importable(outcome: &Outcome, named: &Named, module: Module, platform: &Platform) -> Vec<Name> {
    let Ok(tree) = outcome.view().scope().tree(module) else { return Vec::new() };
    let is_public = |folder: &str| !folder.split('/').any(|element| element == "internal");
    let is_library =
        |folder: &&String| tree.package(folder).is_some_and(|p| !p.is_command && p.builds_on(platform));
    let folders = tree.folders("", &|folder| is_walked(folder) && is_public(folder));
    let all = folders.iter().filter(is_library).map(|folder| join(&module.path, folder));
    all.filter(|path| module.path == named.query.pattern.as_str() || named.query.matches(path)).collect()
}
