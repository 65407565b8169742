//! Turns the change that the user names into a scenario, and says what about it may surprise.

use super::repository::{Coverage, Repository};
use crate::error::{Error, Result};
use crate::findings::Notice;
use crate::formats::modfile::{Replaced, Replacement};
use crate::formats::text::listing;
use crate::formats::{Module, Name, pattern};
use crate::resolve::get::query::PatternKind;
use crate::resolve::project::sums;
use crate::resolve::scenario::assume;
use crate::resolve::{Edit, Outcome, Query, Request, Scenario, Step, Wish};
use crate::rules::Analysis;
use crate::rules::api_break::Reach;
use crate::solve::search::proposal::{Form, Proposal};

/// What the user asks to have changed.
#[derive(Default)]
pub struct Edits {
    pub get: Request,
    pub replace: Vec<Replacement>,
    pub exclude: Vec<Module>,
    pub drop_replace: Vec<Replaced>,
    /// Packages that the project is going to import.
    pub import: Vec<Name>,
}

impl Edits {
    fn has_get(&self) -> bool {
        !self.get.queries.is_empty() || self.get.update.is_some()
    }

    pub(super) fn is_plain_get(&self) -> bool {
        self.replace.is_empty() && self.exclude.is_empty() && self.drop_replace.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_get() && self.is_plain_get()
    }

    /// The findings of each project after the edits. Without edits, those that it has now.
    pub(super) fn analyse(
        &self,
        repository: &Repository,
        present: Vec<Analysis>,
        reach: Reach,
    ) -> Result<Vec<Analysis>> {
        if self.is_empty() {
            return Ok(present
                .into_iter()
                .map(|part| Analysis::check(&part.analyzer, part.outcome))
                .collect());
        }
        let scenarios = self.scenarios(repository, &present)?;
        let mut asked = Vec::new();
        for (Analysis { analyzer, outcome, .. }, scenario) in present.iter().zip(scenarios) {
            let platform =
                analyzer.platforms.first().ok_or(Error::Refused("an audit needs the go command".into()))?;
            let is_idle = scenario.steps.is_empty();
            let changed = if is_idle {
                outcome.clone()
            } else {
                assume::resolve(&scenario, outcome, &self.import, platform)?
            };
            asked.push(Analysis::new(analyzer, changed, None));
        }
        // Siblings follow, and members that agreed on a version keep doing so.
        let outcomes = Proposal::default().resolve(&asked, Form::Get)?;
        let audit = |((present, asked), mut changed): ((Analysis, Analysis), Outcome)| {
            sums::check(&changed)?;
            changed.named.retain(|named| asked.outcome.is_named(named.path));
            surprises(&changed).into_iter().for_each(|notice| present.analyzer.notice(notice));
            Ok(Analysis::audit(&present.analyzer, &present.outcome, changed, reach))
        };
        present.into_iter().zip(asked).zip(outcomes).map(audit).collect()
    }

    fn scenarios(&self, repository: &Repository, present: &[Analysis]) -> Result<Vec<Scenario>> {
        let mut scenarios = Vec::new();
        for (part, Analysis { outcome, .. }) in repository.parts.iter().zip(present) {
            check_basis(outcome)?;
            let members = (0..part.project.members.len()).filter(|member| match repository.is_whole {
                true => !part.project.members[*member].is_skipped,
                false => part.project.active == Some(*member),
            });
            let members = members.filter(|_| part.role == Coverage::Covered);
            let mut steps: Vec<Step> =
                members.flat_map(|member| self.steps(outcome, member, repository.is_whole)).collect();
            steps.dedup();
            scenarios.push(Scenario { steps, ..Scenario::default() });
        }
        let edits = || scenarios.iter().flat_map(|scenario| &scenario.steps).map(|step| &step.edit);
        let is_dropped = |old: &&Replaced| {
            edits().any(|edit| matches!(edit, Edit::DropReplace(line) if line.path == old.path))
        };
        if let Some(old) = self.drop_replace.iter().find(|old| !is_dropped(old)) {
            return Err(Error::Refused(format!(
                "--drop-replace {}: the project has no such replace",
                old.argument()
            )));
        }
        let is_asked = |query: &&Query| {
            edits().any(|edit| matches!(edit, Edit::Get(request) if request.queries.contains(query)))
        };
        let lines = self
            .replace
            .iter()
            .map(|line| (Edit::Replace(*line), line.old.path))
            .chain(self.exclude.iter().map(|line| (Edit::Exclude(*line), line.path)));
        let unused =
            lines.filter(|(line, _)| !edits().any(|edit| edit == line)).map(|(_, path)| path.to_string());
        match self
            .get
            .queries
            .iter()
            .filter(|query| !is_asked(query))
            .map(|query| query.pattern.clone())
            .chain(unused)
            .next()
        {
            Some(target) => {
                let members = repository.parts.iter().flat_map(|part| {
                    part.project.members.iter().map(|member| part.project.name_of(member.folder()))
                });
                Err(Error::advised(
                    format!("no module here requires {target}"),
                    format!("to add it, name a member with -C: {}", listing(members, 5)),
                ))
            }
            None => Ok(scenarios),
        }
    }

    /// With `only_required`, the edits leave out the modules that the member does not have.
    fn steps(&self, present: &Outcome, member: usize, only_required: bool) -> Vec<Step> {
        let manifest = &present.edited.manifests[member];
        let has = |path: Name| {
            !only_required
                || present.view_of(member).is_some_and(|view| view.graph().selected(path).is_some())
        };
        let is_required = |query: &&Query| {
            let view = present.view_of(member).unwrap_or(present.view());
            let mut required = manifest.required().map(|module| module.path);
            match query.kind() {
                _ if !only_required => true,
                PatternKind::Path => required.any(|path| {
                    path == query.stem()
                        || view
                            .packages
                            .get(query.stem().into())
                            .and_then(|loaded| loaded.module())
                            .is_some_and(|module| module.path == path)
                }),
                PatternKind::Wildcard => required.any(|path| pattern::can_match_below(&query.pattern, &path)),
                _ => true,
            }
        };
        let queries: Vec<Query> = self.get.queries.iter().filter(is_required).cloned().collect();
        let has_get = !queries.is_empty() || (self.has_get() && self.get.queries.is_empty());
        let replaces = self.replace.iter().copied().filter(|line| has(line.old.path)).map(Edit::Replace);
        let excludes = self.exclude.iter().copied().filter(|line| has(line.path)).map(Edit::Exclude);
        let edits = replaces
            .chain(excludes)
            .chain(has_get.then(|| Edit::Get(Request { queries, ..self.get.clone() })));
        let drops = self.drop_replace.iter().flat_map(|old| without_replace(present, member, *old));
        drops.chain(edits.map(|edit| Step { member: Some(member), edit })).collect()
    }
}

pub(super) fn check_basis(present: &Outcome) -> Result<()> {
    let reason = match present.project.saved() {
        _ if present.project.has_modules() => return Ok(()),
        Some(_) => "saved output has no imports",
        None => "vendor/ alone cannot show other versions",
    };
    Err(Error::advised(
        format!("a change cannot be predicted here, since {reason}"),
        "run this in the project, with downloads allowed",
    ))
}

/// The lines go from the member's go.mod and from go.work.
fn without_replace(present: &Outcome, member: usize, old: Replaced) -> Vec<Step> {
    let is_meant =
        |line: &&Replacement| line.old.path == old.path && (old.version.is_none() || line.old == old);
    let work = present.edited.work.iter().map(|work| (None, work));
    let mut steps = Vec::new();
    for (member, file) in [(Some(member), &present.edited.manifests[member])].into_iter().chain(work) {
        let lines = file.replaces.iter().filter(is_meant);
        steps.extend(lines.map(|line| Step { member, edit: Edit::DropReplace(line.old) }));
    }
    steps
}

/// What would surprise somebody who runs the commands, though it is no finding.
fn surprises(outcome: &Outcome) -> Vec<Notice> {
    let (graph, scope) = (outcome.graph(), outcome.view().scope());
    let mut notices = Vec::from_iter(outcome.refusal.clone().map(Notice::GetRefuses));
    for module in outcome.named.iter().filter_map(|named| named.module) {
        if let Some((_, new)) = scope.replacement(module).filter(|(_, new)| new.release() != Some(module)) {
            notices.push(Notice::PinnedByReplace(module.path, new));
        } else if let Some(kept) = graph.selection(module.path).filter(|kept| kept.version > module.version) {
            notices.push(Notice::StillRequired(
                kept,
                graph.requirers(kept).map(|requirer| requirer.path).collect(),
            ));
        } else if graph.selected(module.path) < Some(module.version) {
            notices.push(Notice::NotImported(module));
        }
    }
    for step in &outcome.scenario.steps {
        if let Edit::Replace(Replacement { old, .. }) = step.edit
            && !graph.versions_of(old.path).into_iter().any(|module| old.covers(module))
        {
            notices.push(Notice::IdleReplace(old));
        }
    }
    notices.extend(outcome.wakes_vendor().then_some(Notice::WakesVendor));
    let removed = outcome.named.iter().filter(|named| named.query.wish == Wish::Gone);
    notices.extend(removed.filter_map(|named| graph.selection(named.path)).map(Notice::StillImported));
    notices
}
