//! `modclash upgrade`: the newest versions that compile, or the least change that reaches some floors.

mod hold_patterns;
mod search;
mod targets;

use super::carry_out::{self, Done, Extent, Work};
use super::change::{Edits, check_basis};
use super::limits::Limits;
use super::repository::{Coverage, Part, Repository};
use super::rounds::Rounds;
use super::security::{self, Sources};
use super::session::Session;
use super::summary;
use crate::error::Result;
use crate::findings::{Command, Finding, FixPlan, HoldReason, Report, Rule, Severity, Superseded};
use crate::formats::{Module, Name};
use crate::report::{holds, misses, plans};
use crate::resolve::Outcome;
use crate::resolve::releases::successors;
use crate::rules::Analysis;
use crate::rules::api_break::Reach;

pub enum Aim {
    Newest { patterns: Vec<String>, indirect: bool },
    AtLeast(Vec<Module>),
    Security(Sources),
}

pub fn run(session: &Session, aim: &Aim, flags: &Limits, writes: bool) -> Result<Report> {
    carry_out::after_recovery(session, writes, || upgrade(session, aim, flags, writes))
}

fn upgrade(session: &Session, aim: &Aim, flags: &Limits, writes: bool) -> Result<Report> {
    let mut repository = Repository::open_for_change(session)?;
    repository.is_whole |=
        repository.parts.iter().any(|part| part.role == Coverage::Covered && part.project.work.is_some());
    repository.parts.iter_mut().for_each(Part::adopt_bans_of_members);
    let config = session.config_for(&session.folder)?;
    if let Aim::Security(sources) = aim {
        repository.advisories = Some(sources.open(session, &repository)?);
        // The rule is what keeps the plan from bringing advisories in.
        for part in &mut repository.parts {
            part.config.policy.severities.remove(&Rule::VulnerableVersion);
        }
    }
    let present = repository.resolve(session, &|_| true)?;
    repository.check_not_empty()?;
    present.iter().try_for_each(|part| check_basis(&part.outcome))?;
    let covered: Vec<&Outcome> =
        repository.covered(&present).into_iter().map(|(_, outcome)| outcome).collect();
    let targets = match aim {
        Aim::Newest { patterns, indirect } => targets::matching(&covered, patterns, *indirect)?,
        _ => Vec::new(),
    };
    let unused_holds = hold_patterns::check(session, &repository, &present, flags)?;
    let base = Edits::default().analyse(&repository, present.clone(), Reach::All)?;

    let mut configured = config.limits.clone();
    for member in repository.parts.iter().flat_map(Part::configs) {
        configured.tighten(&member.limits, &session.store);
    }
    let limits = flags.or(&configured);
    let mut rounds = Rounds::new(session, &repository, limits, &base);
    session.store.forget_misses(|_| true);
    let (holds, ledger) = match aim {
        Aim::Newest { patterns, indirect } => std::thread::scope(|threads| {
            threads
                .spawn(|| successors::probe_next_majors(&session.store, &direct_among(&covered, &targets)));
            (
                search::take_newest(&mut rounds, &targets, Some(patterns.as_slice()).filter(|_| *indirect)),
                None,
            )
        }),
        Aim::AtLeast(floors) => (search::reach_floors(&mut rounds, floors)?, None),
        Aim::Security(sources) => (Vec::new(), Some(security::search(&mut rounds, sources)?)),
    };
    let misses = session.store.misses();
    let is_unread = !repository.unread.is_empty()
        || base.iter().flat_map(|part| &part.diagnoses).any(|found| found.is_fatal);
    let has_failed_look_up = misses.iter().any(|miss| !miss.failure.is_certain());
    let superseded = matches!(aim, Aim::Newest { .. }).then(|| superseded(session, &covered, &targets));
    let is_unsure = is_unread || has_failed_look_up || misses::outage(&session.store.misses()).is_some();

    let parts = rounds.explained();
    let extent = if is_unsure { Extent::Predict } else { Extent::asked(session, writes) };
    let Done { plan, notices } = Work::of(&parts).carry_out(session, &repository, extent)?;
    let mut report = summary::of_repository(
        session,
        &repository,
        parts.iter().map(|part| summary::of_project(part, Command::Upgrade)).collect(),
        Command::Upgrade,
    );
    // A tool, or an indirect module that was named, would otherwise be lost among the indirect changes.
    let is_singled_out =
        |path: Name| matches!(aim, Aim::Newest { indirect: false, .. }) && targets.contains(&path);
    report
        .changes
        .iter_mut()
        .for_each(|change| change.requested = !change.direct && is_singled_out(change.path));
    // The limits have allowed the higher go line, so it is news and no warning.
    let risen = report.findings.extract_if(.., |finding| {
        finding.rule == Rule::GoVersion && finding.severity < Severity::Error && finding.counts()
    });
    let risen: Vec<Finding> = risen.collect();
    report.notices.extend(holds::risen_go_line(&risen));
    let held: Vec<_> = holds.iter().map(|hold| holds::row(hold, &covered)).collect();
    report.complete &= !is_unsure && held.iter().all(|row| row.reason < HoldReason::Unknown);
    report.falls_short = Some(matches!(aim, Aim::AtLeast(_)) && !held.is_empty());
    report.held = Some(held);
    report.superseded = superseded;
    report.is_undecided = is_unsure;
    if let Some(mut ledger) = ledger {
        security::try_moves(session, &mut ledger, &parts);
        ledger.settle(session, &mut report, &parts, !plan.written.is_empty());
    }
    report.notices.extend(notices.into_iter().chain(unused_holds));
    report.notices.extend(holds::higher_go_line(&holds).into_iter().chain(misses::in_a_search(&misses)));
    let is_stopped = |part: &&Analysis| !part.outcome.scenario.steps.is_empty() && part.outcome.stops_go();
    report.set_outcome(match parts.iter().find(is_stopped) {
        _ if is_unsure => plans::UNSURE.to_owned(),
        Some(part) if extent == Extent::Predict => plans::broken_before(part),
        _ => plans::outcome(&plan, writes),
    });
    report.plan = Some(FixPlan { complete: !is_unsure, ..plan });
    report.conclude();
    Ok(report)
}

fn direct_among(projects: &[&Outcome], targets: &[Name]) -> Vec<Module> {
    let direct = |path: &Name| {
        projects
            .iter()
            .filter(|outcome| outcome.is_direct(*path))
            .find_map(|outcome| outcome.graph().selection(*path))
    };
    targets.iter().filter_map(direct).collect()
}

fn superseded(session: &Session, projects: &[&Outcome], targets: &[Name]) -> Vec<Superseded> {
    let (store, modules) = (&session.store, direct_among(projects, targets));
    let majors = successors::newest_majors(store, &modules, 0);
    let row = |&Module { path, .. }: &Module| {
        let deprecation = successors::deprecation(store, path);
        let named = || {
            deprecation
                .iter()
                .flat_map(|notice| successors::paths_in(notice, path))
                .find_map(|other| successors::newest_release(store, other))
        };
        let successor = majors.get(&path).copied().or_else(named);
        let message = holds::superseded(path, deprecation.as_deref(), successor);
        (!message.is_empty()).then_some(Superseded { path, deprecation, successor, message })
    };
    modules.iter().filter_map(row).collect()
}
