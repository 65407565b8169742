//! Turns the change that the user names into a scenario, and says what about it may surprise.

use super::args::Change;
use crate::error::{Error, Result};
use crate::formats::Module;
use crate::formats::modfile::{Replaced, Replacement};
use crate::formats::text::listing;
use crate::resolve::versions::Selector;
use crate::resolve::{Edit, Outcome, Request, Scenario, Step, Wish};

impl Change {
    pub fn is_empty(&self) -> bool {
        self.queries.is_empty()
            && self.update.is_none()
            && self.replace.is_empty()
            && self.exclude.is_empty()
            && self.drop_replace.is_empty()
    }

    pub fn scenario(&self, present: &Outcome) -> Result<Scenario> {
        let member = member_to_change(present)?;
        let mut steps = Vec::new();
        for old in &self.drop_replace {
            steps.extend(without_replace(present, member, *old)?);
        }
        let update = self
            .update
            .as_deref()
            .map(|kind| if kind == "patch" { Selector::Patch } else { Selector::Upgrade });
        let get = (!self.queries.is_empty() || update.is_some()).then(|| {
            Edit::Get(Request {
                queries: self.queries.clone(),
                update,
                with_tests: self.with_tests,
                as_tools: self.tool,
            })
        });
        let replaces = self.replace.iter().copied().map(Edit::Replace);
        let edits = replaces.chain(self.exclude.iter().copied().map(Edit::Exclude)).chain(get);
        steps.extend(edits.map(|edit| Step { member: Some(member), edit }));
        Ok(Scenario { steps, ..Scenario::default() })
    }
}

fn member_to_change(present: &Outcome) -> Result<usize> {
    let project = &present.project;
    if !project.has_modules() {
        let reason = match project.saved() {
            Some(_) => "saved output has no imports",
            None => "vendor/ alone cannot show other versions",
        };
        let problem = format!("a change cannot be predicted here, since {reason}");
        return Err(Error::advised(problem, "run this in the project, with downloads allowed"));
    }
    project.active.ok_or_else(|| {
        let folders = listing(project.members.iter().map(|member| project.name_of(member.folder())), 5);
        let help = format!("name a member with -C: {folders}");
        Error::advised("go get changes one module, and this folder is in none", help)
    })
}

/// The lines go from the member's go.mod and from go.work.
fn without_replace(present: &Outcome, member: usize, old: Replaced) -> Result<Vec<Step>> {
    let is_meant =
        |line: &&Replacement| line.old.path == old.path && (old.version.is_none() || line.old == old);
    let work = present.edited.work.iter().map(|work| (None, work));
    let mut steps = Vec::new();
    for (member, file) in [(Some(member), &present.edited.manifests[member])].into_iter().chain(work) {
        let lines = file.replaces.iter().filter(is_meant);
        steps.extend(lines.map(|line| Step { member, edit: Edit::DropReplace(line.old) }));
    }
    if steps.is_empty() {
        return Err(Error::Refused(format!(
            "--drop-replace {}: the project has no such replace",
            old.argument()
        )));
    }
    Ok(steps)
}

/// What would surprise somebody who runs the commands, though it is no finding.
pub fn surprises(outcome: &Outcome) -> Vec<String> {
    let (graph, scope) = (outcome.graph(), outcome.view().scope());
    let refusal = outcome.refusal.iter();
    let mut notices: Vec<String> =
        refusal.map(|why| format!("go get itself would fail and change nothing: {why}.")).collect();
    for module in outcome.named.iter().filter_map(|named| named.module) {
        if let Some((_, new)) = scope.replacement(module).filter(|(_, new)| new.release() != Some(module)) {
            let held = new.name_for(module.path);
            notices.push(format!("A replace holds {} at {held}, so its code would not change.", module.path));
        } else if graph.selected(module.path) < Some(module.version) {
            notices.push(format!("Nothing imports {module}, so go mod tidy would undo that."));
        }
    }
    for step in &outcome.scenario.steps {
        if let Edit::Replace(Replacement { old, .. }) = step.edit
            && !graph.versions_of(old.path).into_iter().any(|module| old.covers(module))
        {
            notices.push(format!("Nothing requires {old}, so that replace would have no effect."));
        }
    }
    if outcome.wakes_vendor() {
        notices.push(
            "With the new go line, go builds from vendor/, so the change includes `go mod vendor`."
                .to_owned(),
        );
    }
    let removed = outcome.named.iter().filter(|named| named.query.wish == Wish::Gone);
    for Module { path, version } in removed.filter_map(|named| graph.selection(named.path)) {
        notices.push(format!("{path} is still imported, so go mod tidy would bring it back at {version}."));
    }
    notices
}
