//! `modclash fix`.

use super::base::Base;
use super::carry_out::{self, Done, Extent, Work};
use super::change::Edits;
use super::repository::{Part, Repository};
use super::session::{Session, present};
use super::{search, summary};
use crate::apply::write::Remarks;
use crate::error::{Error, Result};
use crate::findings::{Command, Finding, Fix, FixPlan, Proof, Report, Rule};
use crate::formats::text::listing;
use crate::io::{Lack, Miss};
use crate::report::{fixes, misses, plans};
use crate::rules::api_break::Reach;
use crate::rules::{Analysis, Diagnosis};
use crate::solve::fixes::plan::Plan;
use crate::solve::{OwnErrors, Task};

pub fn run(session: &Session, edits: &Edits, revision: Option<&str>, writes: bool) -> Result<Report> {
    if session.settings.no_fixes {
        return Err(Error::Refused("fix cannot work with --no-fixes".into()));
    }
    carry_out::after_recovery(session, writes, || fix(session, edits, revision, writes))
}

fn fix(session: &Session, edits: &Edits, revision: Option<&str>, writes: bool) -> Result<Report> {
    let mut repository = Repository::open_for_change(session)?;
    let now = repository.resolve(session, &|_| true)?;
    let base = revision.map(|revision| Base::read(session, revision)).transpose()?;
    let mut parts = match &base {
        Some(base) => now
            .into_iter()
            .zip(&repository.parts)
            .map(|(now, part)| since(base, part, now))
            .collect::<Result<_>>()?,
        None => edits.analyse(&repository, now, Reach::All)?,
    };
    for part in &mut parts {
        // A plan has to leave no error, so here it does not matter who brought one in.
        part.diagnoses.iter_mut().for_each(|diagnosis| diagnosis.finding.status = None);
        part.resolved.clear();
    }

    session.store.forget_misses(|_| true);
    let plan = Plan::make(&parts, Task::new(session.settings.budget), &[Rule::StartupConflict]);
    let misses = session.store.misses();
    let is_unread = !repository.unread.is_empty()
        || plan.parts.iter().flat_map(|part| &part.diagnoses).any(|found| found.is_fatal);
    let is_blind = is_unread || may_have_missed_better(&plan, &misses);
    let is_complete = plan.errors_left() == 0 && !is_blind;
    let extent = if is_complete { Extent::asked(session, writes) } else { Extent::Predict };
    let Done { plan: answer, notices } = answer(session, &repository, &parts, &plan, extent)?;
    let answer = FixPlan { complete: is_complete, ..answer };
    if !is_complete {
        search::add_fixes(session, &repository, &mut parts, OwnErrors::Count, false)?;
    }

    let reports = parts.iter().map(|part| summary::of_project(part, Command::Fix)).collect();
    let mut report = summary::of_repository(session, &repository, reports, Command::Fix);
    report.failed &= !is_complete;
    report.is_undecided = is_blind && (writes || plan.errors_left() == 0) && !is_unread;
    report.complete &= !is_blind;
    let limits = misses::in_a_search(&misses)
        .into_iter()
        .filter(|notice| !report.notices.contains(notice))
        .collect::<Vec<_>>();
    let assumed = plan.parts.iter().flat_map(|part| &part.outcome.scenario.assumed).filter(|_| is_complete);
    report.notices.extend(
        notices
            .into_iter()
            .chain(limits)
            .chain(assumed.map(|assumption| plans::not_imported_yet(assumption.module))),
    );
    let has_healthy_member = parts.iter().any(|part| !part.diagnoses.iter().any(|found| found.is_error()));
    report.notices.extend(
        (repository.is_whole && has_healthy_member && !plan.is_plain()).then(|| plans::IN_STEP.to_owned()),
    );
    report.set_outcome(plans::end_of_fix(&answer, plan.errors_left(), writes, is_blind));
    report.plan = Some(answer);
    Ok(report)
}

fn since(base: &Base, part: &Part, now: Analysis) -> Result<Analysis> {
    Ok(match base.project_like(&part.project, &part.config)? {
        Some(earlier) => Analysis::diff(&now.analyzer, &present(earlier?, &now.analyzer)?, now.outcome),
        None => Analysis::check(&now.analyzer, now.outcome),
    })
}

/// Without downloads, a plan of plain `go get` from the module cache is still what the user asked for.
fn may_have_missed_better(plan: &Plan, misses: &[Miss]) -> bool {
    let is_harmless =
        |miss: &Miss| miss.failure.is_certain() || (miss.failure.lack == Lack::Offline && plan.is_plain());
    !misses.iter().all(is_harmless)
}

fn answer(
    session: &Session,
    repository: &Repository,
    parts: &[Analysis],
    plan: &Plan,
    extent: Extent,
) -> Result<Done> {
    let is_drift = |found: &&Diagnosis| found.finding.rule == Rule::OutOfSync && plan.errors_left() == 0;
    let tidying = |part: &Analysis| {
        part.diagnoses
            .iter()
            .filter(is_drift)
            .flat_map(|found| &found.finding.fixes)
            .map(|fix| fix.commands.clone())
            .max_by_key(Vec::len)
    };
    // A project that the plan leaves alone may still be out of step by itself.
    let drifts = parts.iter().zip(&plan.parts).filter(|(_, after)| after.outcome.scenario.steps.is_empty());
    let (mut drifting, commands): (Vec<Analysis>, Vec<_>) =
        drifts.filter_map(|(part, _)| Some((part.clone(), tidying(part)?))).unzip();
    // A member whose go.mod is tidy may still have a stale go.sum or vendor/.
    for Analysis { outcome, diagnoses, .. } in &mut drifting {
        let members = diagnoses.iter().filter(is_drift).flat_map(|found| &found.causes);
        outcome.reached.extend(members.filter_map(|cause| outcome.project.member(cause.subject)));
    }
    let reason = |path: &str| reason_for_directive(parts, path);
    let is_vendor_stale = parts.iter().flat_map(|part| &part.diagnoses).any(|found| is_drift(&found));
    let remarks = Remarks { reason: &reason, successors: &[] };
    let mut work = Work { remarks, is_vendor_stale, ..Work::of(&plan.parts) };
    work.parts.extend(&drifting);
    let mut done = work.carry_out(session, repository, extent)?;
    let rules: Vec<Rule> = parts
        .iter()
        .flat_map(|part| &part.diagnoses)
        .filter(|found| found.is_error())
        .map(|found| found.finding.rule)
        .collect();
    let steps =
        plan.steps.iter().map(|step| fixes::fix(step, rules.first().copied().filter(|_| rules.len() == 1)));
    done.plan.steps = steps
        .map(|step| Fix { proof: if extent >= Extent::Prove { Proof::Go } else { step.proof }, ..step })
        .collect();
    done.plan.commands.extend(commands.concat());
    Ok(done)
}

/// The comment beside a `replace` or an `exclude` that is added for this module.
fn reason_for_directive(parts: &[Analysis], path: &str) -> String {
    let errors = || {
        parts
            .iter()
            .flat_map(|part| &part.diagnoses)
            .filter(|found| found.is_error())
            .map(|found| &found.finding)
    };
    let own = errors().find(|finding| finding.modules.iter().any(|module| module.path == path));
    match own.or(errors().next()) {
        Some(Finding { rule, modules, .. }) => {
            format!("{}: {}", rule.name(), listing(modules.iter().map(|module| module.path), 2))
        }
        None => "added with modclash fix".to_owned(),
    }
}
