//! `modclash fix`.

use super::analysis::Analysis;
use super::args::Change;
use super::base::Base;
use super::session::{Session, present};
use crate::error::{Error, Result};
use crate::findings::{Finding, FixPlan, Proof, Report, Rule};
use crate::fixes::plan::{Plan, Planner};
use crate::fixes::prove::Proved;
use crate::fixes::{prove, write};
use crate::formats::constraint::Target;
use crate::formats::text::{count, listing};
use crate::outside::journal::{self, Recovery};
use crate::outside::{Lack, Miss};
use crate::report::misses;
use crate::resolve::commands;
use crate::rules::Diagnosis;

pub fn run(session: &Session, change: &Change, revision: Option<&str>, writes: bool) -> Result<Report> {
    if session.options.no_fixes {
        return Err(Error::Refused("fix cannot work with --no-fixes".into()));
    }
    let patience = session.options.time_limit();
    let recovery = writes.then(|| journal::recover(&session.folder, patience)).transpose()?.flatten();
    let (project, config) = session.open()?;
    let judge = session.judge(&project, &config, true)?;
    recovery.into_iter().for_each(|recovery| {
        judge.notice(match recovery {
            Recovery::Undone => "An earlier --write was interrupted, and has been undone.",
            Recovery::Finished => "An earlier --write was interrupted, and has been finished.",
        });
    });
    let base = revision.map(|revision| Base::read(session, revision)).transpose()?;
    let earlier = base.as_ref().map(|base| base.project_like(&project, &config)).transpose()?.flatten();
    let now = present(project, &judge)?;
    let mut analysis = match earlier {
        Some(earlier) => Analysis::compare(&judge, now, present(earlier?, &judge)?),
        None => Analysis::of_change(&judge, now, change)?,
    };
    // A plan has to leave no error, so here it does not matter who brought one in.
    analysis.diagnoses.iter_mut().for_each(|diagnosis| diagnosis.finding.status = None);
    analysis.resolved.clear();
    let planner = Planner {
        subject: analysis.subject(&judge),
        baseline: analysis.before.as_ref().unwrap_or(&analysis.outcome),
        protected: &analysis.protected,
        budget: session.options.budget,
    };
    session.store.forget_misses(|_| true);
    let plan = planner.plan(&analysis.diagnoses);
    let misses = session.store.misses();
    misses::in_a_search(&misses).into_iter().for_each(|notice| judge.notice(notice));
    let is_unread = analysis.diagnoses.iter().any(|found| found.is_fatal) && plan.steps.is_empty();
    let is_blind = is_unread || may_have_missed_better(&plan, &misses);
    let is_complete = plan.remaining.is_empty() && !is_blind;
    let mut answer = FixPlan {
        complete: is_complete,
        steps: plan.steps.clone(),
        commands: commands_for(&plan, &analysis),
        ..FixPlan::default()
    };
    if !answer.commands.is_empty() {
        let proves = is_complete && (writes || session.options.verify || session.options.build);
        let proved =
            proves.then(|| proof_of(&plan, session.options.build.then_some(&judge.targets))).transpose()?;
        let reason = |path: &str| reason_for_directive(&analysis.diagnoses, path);
        let (project, revisions) =
            (&plan.outcome.project, write::revisions(&plan, &reason, proved.as_ref())?);
        answer.diff = write::diff(project, &revisions);
        answer.steps.iter_mut().filter(|_| proves).for_each(|step| step.proof = Proof::Go);
        if let Some(proved) = proved.as_ref().filter(|_| writes) {
            let is_vendor_stale =
                analysis.diagnoses.iter().any(|found| found.finding.rule == Rule::OutOfSync);
            answer.written = write::commit(&plan.outcome, &revisions, proved, is_vendor_stale, patience)?;
        }
    }
    if !is_complete {
        analysis.search_fixes(&judge, session.options.budget, false)?;
    }
    let mut report = analysis.report(&judge, "fix");
    report.failed &= !is_complete;
    report.is_undecided = is_blind && (writes || plan.remaining.is_empty()) && !is_unread;
    report.complete &= !is_blind;
    report.notices.extend(closing_words(&plan, &answer, writes, is_blind));
    report.plan = Some(answer);
    Ok(report)
}

/// Without downloads, a plan of plain `go get` from the module cache is still what the user asked for.
fn may_have_missed_better(plan: &Plan, misses: &[Miss]) -> bool {
    let is_plain = plan.remaining.is_empty() && plan.steps.iter().all(|step| step.cost.reaches_consumers);
    misses.iter().any(|miss| !miss.failure.is_certain() && !(miss.failure.lack == Lack::Offline && is_plain))
}

fn proof_of<'a>(plan: &'a Plan, targets: Option<&[Target]>) -> Result<Proved<'a>> {
    let proved = prove::prove(&plan.outcome)?;
    match &proved.result {
        Ok(_) => match targets.map(|targets| proved.compile(&plan.outcome, targets)).transpose()?.flatten() {
            Some(printed) => Err(Error::Refused(format!(
                "nothing was written, because go does not build the result:\n{}",
                printed.trim_end()
            ))),
            None => Ok(proved),
        },
        Err(why) => Err(Error::advised(
            format!("nothing was written, because go rejects the plan: {why}"),
            "if the go command works in this project, this is a bug in modclash; please report it",
        )),
    }
}

/// The comment beside a `replace` or an `exclude` that is added for this module.
fn reason_for_directive(diagnoses: &[Diagnosis], path: &str) -> String {
    let errors = || diagnoses.iter().filter(|found| found.is_error()).map(|found| &found.finding);
    let own = errors().find(|finding| finding.modules.iter().any(|module| module.path == path));
    match own.or(errors().next()) {
        Some(Finding { rule, modules, .. }) => {
            format!("{}: {}", rule.name(), listing(modules.iter().map(|module| module.path), 2))
        }
        None => "added with modclash fix".to_owned(),
    }
}

fn commands_for(plan: &Plan, analysis: &Analysis) -> Vec<commands::Command> {
    if !plan.outcome.scenario.steps.is_empty() {
        return commands::for_outcome(&plan.outcome);
    }
    let drifts = analysis
        .diagnoses
        .iter()
        .filter(|found| found.finding.rule == Rule::OutOfSync && plan.remaining.is_empty());
    let fixes = drifts.flat_map(|found| &found.finding.fixes);
    fixes.map(|fix| fix.commands.clone()).max_by_key(Vec::len).unwrap_or_default()
}

fn closing_words(plan: &Plan, answer: &FixPlan, writes: bool, is_blind: bool) -> Vec<String> {
    let left = count(plan.remaining.len(), "error");
    let verdict = match (answer.complete, answer.commands.is_empty(), writes, answer.written.is_empty()) {
        (false, ..) if is_blind => {
            "Too much could not be read to be sure of a plan, so nothing was written.".to_owned()
        }
        (false, ..) => format!(
            "No plan mends everything ({left} left), so nothing was written. A hold or a drop is yours to choose."
        ),
        (_, true, ..) | (_, _, true, true) => "There is nothing to change.".to_owned(),
        (_, _, false, _) => "Nothing was written; --write applies this plan.".to_owned(),
        _ => format!("Wrote {}. No error is left.", listing(&answer.written, 6)),
    };
    let assumed = plan.outcome.scenario.assumed.iter().filter(|_| answer.complete);
    let kept = assumed.map(|assumption| {
        format!("go mod tidy will drop {} again until the project imports it.", assumption.module.path)
    });
    kept.chain([verdict]).collect()
}
