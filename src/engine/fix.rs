//! `modclash fix`.

use super::base::Base;
use super::carry_out::{self, Done, Extent, Mode, Work};
use super::change::Edits;
use super::repository::{Part, Repository};
use super::search;
use super::session::{Session, TypeCheck, present};
use super::survey::{self, Requested};
use super::testing::{self, TestEnd, Tested};
use crate::apply::write::Remarks;
use crate::error::{Error, Result};
use crate::findings::{
    Answer, Certainty, Command, Draft, Finding, Fix, FixPlan, Notice, PlanEnd, Proof, Rule, Sections,
};
use crate::formats::text::listing;
use crate::io::{Lack, Miss};
use crate::report::{fixes, misses, plans};
use crate::rules::api_break::Reach;
use crate::rules::{Analysis, Diagnosis, test_failure};
use crate::solve::fixes::plan::Plan;
use crate::solve::{OwnErrors, Task};
use crate::testing::{Search, Setup, Tester};

/// What the search for a plan has come to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// The plan leaves no error, and may be written.
    Mends,
    LeavesErrors,
    /// It compiles, and a test fails that no search can avoid.
    FailsTests,
    /// The runs of the tests were spent before it had passed them.
    Untested,
    /// A look-up failed, behind which there may be a better plan.
    MissedReleases,
    /// Too much of the project itself could not be read.
    Unread,
}

pub fn run(session: &Session, edits: &Edits, revision: Option<&str>, mode: Mode) -> Result<Draft> {
    if session.settings.no_fixes {
        return Err(Error::Refused("fix cannot work with --no-fixes".into()));
    }
    carry_out::after_recovery(session, mode, || fix(session, edits, revision, mode))
}

/// Looks for the plan for the projects, with the failures of tests that are known by then.
struct PlanSearch<'a> {
    session: &'a Session,
    repository: &'a Repository,
    parts: &'a [Analysis],
}

struct Planned {
    /// The projects before the plan.
    parts: Vec<Analysis>,
    plan: Plan,
    misses: Vec<Miss>,
    standing: Standing,
}

impl Search for PlanSearch<'_> {
    type Found = Planned;

    fn run(&mut self) -> Result<Planned> {
        let Session { store, settings, .. } = self.session;
        let parts = test_failure::brought_up_to_date(self.parts);
        store.forget_misses(|_| true);
        let plan = Plan::make(&parts, Task::new(settings.budget), &[Rule::StartupConflict]);
        let misses = store.misses();
        Ok(Planned { standing: Standing::of(self.repository, &plan, &misses), parts, plan, misses })
    }

    fn state(planned: &Planned) -> Option<&[Analysis]> {
        (planned.standing == Standing::Mends).then_some(&planned.plan.parts)
    }
}

impl PlanSearch<'_> {
    /// The plan that passes the tests, if there is one.
    fn with_tests(&mut self, setup: Setup) -> Result<(Planned, Tested)> {
        let mut tester = Tester::new(setup, self.parts);
        let (mut planned, standing) = tester.settle(self, &testing::default_limits(self.session))?;
        let mut tested = Tested::of_plan(tester, standing, &planned.plan.parts);
        match tested.end {
            TestEnd::Passed(_) => {
                // Like any other error, one that the plan mends is shown.
                let mut mended = tested.tester.traced.iter().collect::<Vec<_>>();
                mended.retain(|traced| self.parts.iter().any(|part| traced.failure.is_in(&part.outcome)));
                tested.findings = mended.into_iter().map(testing::finding).collect();
            }
            TestEnd::NotRun => {}
            TestEnd::NotPassed if planned.standing == Standing::Mends => {
                planned.standing =
                    if tested.findings.is_empty() { Standing::Untested } else { Standing::FailsTests };
            }
            TestEnd::NotPassed => tested = testing::change::with_fixes(self.session, tested, self.parts)?,
        }
        Ok((planned, tested))
    }
}

fn fix(session: &Session, edits: &Edits, revision: Option<&str>, mode: Mode) -> Result<Draft> {
    let mut repository = Repository::open_for_change(session)?;
    let base = revision.map(|revision| Base::read(session, revision)).transpose()?;
    let parts = analyse(session, &mut repository, edits, base.as_ref())?;

    let mut search = PlanSearch { session, repository: &repository, parts: &parts };
    let (Planned { mut parts, plan, misses, standing }, tested) =
        match testing::setup(session, base.as_ref())? {
            Some(setup) => search.with_tests(setup).map(|(planned, tested)| (planned, Some(tested)))?,
            None => (search.run()?, None),
        };
    let mends = standing == Standing::Mends;
    let extent = if mends { Extent::asked(session, mode) } else { Extent::Predict };
    let done = carry_out_plan(session, &repository, &parts, &plan, extent)?;
    if !mends {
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
    let mut draft = Draft {
        command: Command::Fix,
        survey,
        sections: Sections { plan: Some(FixPlan { complete: mends, ..done.plan }), ..Sections::default() },
        certainty: standing.certainty(&plan, mode),
        answer: standing.answer(mode),
    };
    if let Some(tested) = tested {
        tested.add_to(session, &mut draft);
    }
    Ok(draft)
}

impl Standing {
    fn of(repository: &Repository, plan: &Plan, misses: &[Miss]) -> Self {
        if repository.has_fatal_gap(&plan.parts) {
            Self::Unread
        } else if misses.iter().any(|miss| may_hide_a_better_plan(miss, plan)) {
            Self::MissedReleases
        } else if plan.errors_left() > 0 {
            Self::LeavesErrors
        } else {
            Self::Mends
        }
    }

    fn certainty(self, plan: &Plan, mode: Mode) -> Certainty {
        match self {
            Self::Mends | Self::LeavesErrors | Self::FailsTests => Certainty::Sure,
            // Without `--write`, the errors that are left are an answer all the same.
            Self::MissedReleases if mode == Mode::Preview && plan.errors_left() > 0 => {
                Certainty::OpenQuestions
            }
            Self::MissedReleases | Self::Untested => Certainty::Unsure,
            // The survey has the fatal gap, and an error that was found beside it is still an answer.
            Self::Unread => Certainty::OpenQuestions,
        }
    }

    fn answer(self, mode: Mode) -> Answer {
        match mode {
            Mode::Preview => Answer::ByFindings,
            Mode::Write if self == Self::Mends => Answer::Reached,
            Mode::Write => Answer::FallsShort,
        }
    }

    fn end(self, plan: &Plan, carried_out: &FixPlan, mode: Mode) -> PlanEnd {
        match self {
            Self::MissedReleases | Self::Unread => PlanEnd::Unsure,
            Self::FailsTests => PlanEnd::TestsFail,
            Self::Untested => PlanEnd::Untested,
            Self::LeavesErrors => PlanEnd::ErrorsLeft(plan.errors_left()),
            Self::Mends => match carry_out::end_of(carried_out, mode) {
                PlanEnd::Written(files) => PlanEnd::Mended(files),
                other => other,
            },
        }
    }
}

/// Without downloads, a plan of plain `go get` from the module cache is still what the user asked for.
fn may_hide_a_better_plan(miss: &Miss, plan: &Plan) -> bool {
    let is_harmless = miss.failure.is_certain() || (miss.failure.lack == Lack::Offline && plan.is_plain());
    !is_harmless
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
        None => edits.analyse(repository, now, Reach::All)?,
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
    work.is_vendor_stale = tidying.has_drift;
    work.parts.extend(&tidying.parts);
    let mut done = work.carry_out(session, repository, extent)?;
    done.plan.steps = steps(parts, plan, extent);
    done.plan.commands.extend(tidying.commands);
    Ok(done)
}

/// The projects that the plan leaves alone, and whose module files are out of step by themselves.
#[derive(Default)]
struct Tidying {
    parts: Vec<Analysis>,
    commands: Vec<Vec<String>>,
    /// Any project is out of step, even one that the plan changes.
    has_drift: bool,
}

impl Tidying {
    fn of(parts: &[Analysis], plan: &Plan) -> Self {
        let has_drift = parts.iter().any(|part| drifts(part).next().is_some());
        let mut tidying = Self { has_drift, ..Self::default() };
        for (part, after) in parts.iter().zip(&plan.parts) {
            if !after.outcome.scenario.steps.is_empty() {
                continue;
            }
            let fixes = drifts(part).flat_map(|found| &found.finding.fixes);
            let Some(longest) = fixes.max_by_key(|fix| fix.commands.len()) else { continue };
            tidying.commands.extend_from_slice(&longest.commands);
            // A member whose go.mod is tidy may still have a stale go.sum or vendor/.
            let causes = drifts(part).flat_map(|found| &found.causes);
            let mut stale = part.clone();
            stale
                .outcome
                .reached
                .extend(causes.filter_map(|cause| part.outcome.project.member(cause.subject)));
            tidying.parts.push(stale);
        }
        tidying
    }
}

fn drifts(part: &Analysis) -> impl Iterator<Item = &Diagnosis> {
    part.diagnoses.iter().filter(|found| found.finding.rule == Rule::OutOfSync)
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
