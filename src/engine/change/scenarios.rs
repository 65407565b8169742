//! Turns the user's edits into steps for each member of each project.

use super::{Edits, check_basis};
use crate::engine::repository::{Coverage, Part, Repository};
use crate::error::{Error, Result};
use crate::formats::modfile::{Replaced, Replacement};
use crate::formats::text::listing;
use crate::formats::{Name, pattern};
use crate::resolve::get::query::PatternKind;
use crate::resolve::{Edit, Outcome, Query, Request, Scenario, Step};
use crate::rules::Analysis;

/// One scenario for each project. Fails if an edit applies to no member.
pub fn of(edits: &Edits, repository: &Repository, present: &[Analysis]) -> Result<Vec<Scenario>> {
    let mut scenarios = Vec::new();
    for (part, now) in repository.parts.iter().zip(present) {
        check_basis(&now.outcome)?;
        let steps = steps_of_part(edits, repository, part, &now.outcome);
        scenarios.push(Scenario { steps, ..Scenario::default() });
    }
    let made: Vec<&Edit> =
        scenarios.iter().flat_map(|scenario| &scenario.steps).map(|step| &step.edit).collect();
    check_drops(edits, &made)?;
    if let Some(target) = first_unused(edits, &made) {
        return Err(not_required(repository, &target));
    }
    Ok(scenarios)
}

fn steps_of_part(edits: &Edits, repository: &Repository, part: &Part, present: &Outcome) -> Vec<Step> {
    if part.role != Coverage::Covered {
        return Vec::new();
    }
    let mut steps = Vec::new();
    for (index, member) in part.project.members.iter().enumerate() {
        if repository.is_whole && !member.is_skipped {
            steps.extend(steps_of_member(&relevant_to(edits, present, index), present, index));
        } else if !repository.is_whole && part.project.active == Some(index) {
            steps.extend(steps_of_member(edits, present, index));
        }
    }
    steps.dedup();
    steps
}

/// The edits without those of modules that the member does not have.
fn relevant_to(edits: &Edits, present: &Outcome, member: usize) -> Edits {
    let has = |path: Name| present.view_of(member).is_some_and(|view| view.graph().selected(path).is_some());
    let mut relevant = edits.clone();
    relevant.replace.retain(|line| has(line.old.path));
    relevant.exclude.retain(|line| has(line.path));
    relevant.get.queries.retain(|query| is_required(query, present, member));
    // A `-u` without its arguments would mean all of the member's packages.
    if relevant.get.queries.is_empty() && !edits.get.queries.is_empty() {
        relevant.get = Request::default();
    }
    relevant
}

/// Whether the member's go.mod requires a module that the query is about.
fn is_required(query: &Query, present: &Outcome, member: usize) -> bool {
    let mut required = present.edited.manifests[member].required().map(|module| module.path);
    match query.kind() {
        PatternKind::Path => {
            let view = present.view_of(member).unwrap_or(present.view());
            let provider = view.packages.get(query.stem().into()).and_then(|loaded| loaded.module());
            required.any(|path| path == query.stem() || provider.is_some_and(|module| module.path == path))
        }
        PatternKind::Wildcard => required.any(|path| pattern::can_match_below(&query.pattern, &path)),
        _ => true,
    }
}

fn steps_of_member(edits: &Edits, present: &Outcome, member: usize) -> Vec<Step> {
    let step = |edit| Step { member: Some(member), edit };
    let mut steps = Vec::new();
    for old in &edits.drop_replace {
        steps.extend(drops(&present.edited.manifests[member].replaces, *old).map(step));
        if let Some(work) = &present.edited.work {
            steps.extend(drops(&work.replaces, *old).map(|edit| Step { member: None, edit }));
        }
    }
    steps.extend(edits.replace.iter().map(|line| step(Edit::Replace(*line))));
    steps.extend(edits.exclude.iter().map(|line| step(Edit::Exclude(*line))));
    if edits.has_get() {
        steps.push(step(Edit::Get(edits.get.clone())));
    }
    steps
}

/// The edits that drop those of the lines that `old` names. Without a version it names all of its module.
fn drops(lines: &[Replacement], old: Replaced) -> impl Iterator<Item = Edit> {
    let named = lines
        .iter()
        .filter(move |line| line.old.path == old.path && (old.version.is_none() || line.old == old));
    named.map(|line| Edit::DropReplace(line.old))
}

fn check_drops(edits: &Edits, made: &[&Edit]) -> Result<()> {
    for old in &edits.drop_replace {
        if !made.iter().any(|edit| matches!(edit, Edit::DropReplace(line) if line.path == old.path)) {
            return Err(Error::Refused(format!(
                "--drop-replace {}: the project has no such replace",
                old.argument()
            )));
        }
    }
    Ok(())
}

/// The target of the first edit that no member has got.
fn first_unused(edits: &Edits, made: &[&Edit]) -> Option<String> {
    for query in &edits.get.queries {
        if !made.iter().any(|edit| matches!(edit, Edit::Get(request) if request.queries.contains(query))) {
            return Some(query.pattern.clone());
        }
    }
    for line in &edits.replace {
        if !made.contains(&&Edit::Replace(*line)) {
            return Some(line.old.path.to_string());
        }
    }
    for line in &edits.exclude {
        if !made.contains(&&Edit::Exclude(*line)) {
            return Some(line.path.to_string());
        }
    }
    None
}

fn not_required(repository: &Repository, target: &str) -> Error {
    let mut folders = Vec::new();
    for Part { project, .. } in &repository.parts {
        folders.extend(project.members.iter().map(|member| project.name_of(member.folder())));
    }
    Error::advised(
        format!("no module here requires {target}"),
        format!("to add it, name a member with -C: {}", listing(folders, 5)),
    )
}
