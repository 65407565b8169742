//! `modclash fix`.

mod plan_search;
mod repairing;
mod tidying;

use super::base::Base;
use super::carry_out::{self, Done, Extent, Mode, Work};
use super::change::Edits;
use super::repairs;
use super::repository::{Part, Repository};
use super::search;
use super::session::{Session, TypeCheck, present};
use super::survey::{self, Requested};
use super::testing;
use crate::apply::write::Remarks;
use crate::error::{Error, Result};
use crate::findings::{Command, Draft, Finding, Fix, FixPlan, Notice, Proof, Rule, Sections};
use crate::formats::text::listing;
use crate::report::{fixes, misses, plans};
use crate::rules::api_break::Reach;
use crate::rules::{Analysis, Diagnosis};
use crate::solve::OwnErrors;
use crate::solve::fixes::plan::Plan;
use crate::testing::Search;
use plan_search::{PlanSearch, Planned, Standing};
use tidying::Tidying;

/// The rules whose warnings a plan ends too, where a plain raise does that.
const WELCOME: &[Rule] = &[Rule::StartupConflict];

pub struct Fixing<'a> {
    pub edits: Edits,
    /// The value of `--base`.
    pub revision: Option<&'a str>,
    pub mode: Mode,
    /// Write even if edits are left to make by hand.
    pub partial: bool,
}

pub fn run(session: &Session, fixing: &Fixing) -> Result<Draft> {
    if session.settings.no_fixes {
        return Err(Error::Refused("fix cannot work with --no-fixes".into()));
    }
    carry_out::after_recovery(session, fixing.mode, || fix(session, fixing))
}

fn fix(session: &Session, fixing: &Fixing) -> Result<Draft> {
    let &Fixing { ref edits, revision, mode, partial } = fixing;
    let mut repository = Repository::open_for_change(session)?;
    let base = revision.map(|revision| Base::read(session, revision)).transpose()?;
    let parts = analyse(session, &mut repository, edits, base.as_ref())?;

    let mut search = PlanSearch { session, repository: &repository, parts: &parts };
    let (Planned { mut parts, plan, hand_edits, misses, standing }, tested) =
        match testing::setup(session, base.as_ref())? {
            Some(setup) => search.with_tests(setup).map(|(planned, tested)| (planned, Some(tested)))?,
            None => (search.run()?, None),
        };
    let mends = standing == Standing::Mends;
    let is_fit = mends || (partial && matches!(standing, Standing::LeavesEdits(_)));
    let extent = if is_fit { Extent::asked(session, mode) } else { Extent::Predict };
    let done = carry_out_plan(session, &repository, &parts, &plan, extent)?;
    if !is_fit {
        search::add_fixes(session, &repository, &mut parts, OwnErrors::Count, Proof::Model)?;
    }

    let mut survey = survey::of_repository(session, &repository, &parts, Command::Fix, Requested::ByGet);
    let mut limits = misses::in_a_search(&misses);
    limits.retain(|notice| !survey.notices.contains(notice));
    survey.notices.extend(done.notices);
    survey.notices.extend(limits);
    if mends {
        // The survey is of the projects before the plan, which closes any such gap.
        survey.has_fatal_gap = false;
        survey.notices.extend(not_imported_yet(&plan));
    }
    let has_healthy_member = parts.iter().any(|part| !part.diagnoses.iter().any(Diagnosis::is_error));
    if repository.is_whole && has_healthy_member && !plan.is_plain() {
        survey.notices.push(Notice::Text(plans::IN_STEP.to_owned()));
    }
    if plan.is_cut_short {
        survey.notices.push(Notice::Text(plans::CUT_SHORT.to_owned()));
    }
    survey.notices.push(Notice::PlanEnd(standing.end(&plan, &done.plan, mode)));
    let mut sections =
        Sections { plan: Some(FixPlan { complete: mends, ..done.plan }), ..Sections::default() };
    sections.hand_edits = session.settings.repair.map(|_| hand_edits);
    repairs::add_to(session, &plan.parts, &mut survey, &mut sections);
    let mut draft = Draft {
        command: Command::Fix,
        survey,
        sections,
        certainty: standing.certainty(&plan, mode),
        answer: standing.answer(mode),
    };
    if let Some(tested) = tested {
        tested.add_to(session, &mut draft);
    }
    Ok(draft)
}

/// The findings to mend: those after the edits, or with a `base` those of the change since then.
fn analyse(
    session: &Session,
    repository: &mut Repository,
    edits: &Edits,
    base: Option<&Base>,
) -> Result<Vec<Analysis>> {
    let now = repository.resolve(session, TypeCheck::Wanted)?;
    let mut parts = match base {
        Some(base) => {
            let pairs = repository.parts.iter().zip(now);
            pairs.map(|(part, now)| since(base, part, now)).collect::<Result<_>>()?
        }
        None => Edits { with_pins: true, ..edits.clone() }.analyse(repository, now, Reach::All)?,
    };
    // A plan has to leave no error, so here it does not matter who brought one in.
    for part in &mut parts {
        for diagnosis in &mut part.diagnoses {
            diagnosis.finding.status = None;
        }
        part.resolved.clear();
    }
    Ok(parts)
}

fn since(base: &Base, part: &Part, now: Analysis) -> Result<Analysis> {
    Ok(match base.project_like(&part.project, &part.config)? {
        Some(earlier) => Analysis::diff(&now.analyzer, &present(earlier?, &now.analyzer)?, now.outcome),
        None => Analysis::check(&now.analyzer, now.outcome),
    })
}

fn not_imported_yet(plan: &Plan) -> Vec<Notice> {
    let assumed = plan.parts.iter().flat_map(|part| &part.outcome.scenario.assumed);
    assumed.map(|assumption| Notice::Text(plans::not_imported_yet(assumption.module))).collect()
}

/// `parts` are the projects before the plan.
fn carry_out_plan(
    session: &Session,
    repository: &Repository,
    parts: &[Analysis],
    plan: &Plan,
    extent: Extent,
) -> Result<Done> {
    let tidying = if plan.errors_left() == 0 { Tidying::of(parts, plan) } else { Tidying::default() };
    let reason = |path: &str| reason_for_directive(parts, path);
    let mut work = Work::of(&plan.parts);
    work.remarks = Remarks { reason: &reason, successors: &[] };
    work.leaves_errors = plan.parts.iter().any(|part| repairs::own_findings(part).next().is_some());
    work.is_vendor_stale = tidying.has_drift;
    work.parts.extend(&tidying.parts);
    let mut done = work.carry_out(session, repository, extent)?;
    done.plan.steps = steps(parts, plan, extent);
    done.plan.commands.extend(tidying.commands);
    Ok(done)
}

fn errors(parts: &[Analysis]) -> Vec<&Finding> {
    let diagnoses = parts.iter().flat_map(|part| &part.diagnoses);
    diagnoses.filter(|found| found.is_error()).map(|found| &found.finding).collect()
}

fn steps(parts: &[Analysis], plan: &Plan, extent: Extent) -> Vec<Fix> {
    let only_rule = match errors(parts)[..] {
        [only] => Some(only.rule),
        _ => None,
    };
    let mut steps: Vec<Fix> = plan.steps.iter().map(|step| fixes::fix(step, only_rule)).collect();
    if extent >= Extent::Prove {
        for step in &mut steps {
            step.proof = Proof::Go;
        }
    }
    steps
}

/// The comment beside a `replace` or an `exclude` that is added for this module.
fn reason_for_directive(parts: &[Analysis], path: &str) -> String {
    let errors = errors(parts);
    let own = errors.iter().find(|finding| finding.modules.iter().any(|module| module.path == path));
    match own.or(errors.first()) {
        Some(Finding { rule, modules, .. }) => {
            format!("{}: {}", rule.name(), listing(modules.iter().map(|module| module.path), 2))
        }
        None => "added with modclash fix".to_owned(),
    }
}
