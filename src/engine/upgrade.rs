//! `modclash upgrade`: the newest versions that compile, or the least change that reaches some floors.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::carry_out::{self, Extent, Work};
use super::change::{Edits, check_basis};
use super::limits::{GoLimit, Limits};
use super::repository::{Coverage, Repository};
use super::security::{self, Sources};
use super::session::Session;
use super::summary;
use crate::error::{Error, Result};
use crate::findings::{Finding, FixPlan, HoldReason, Report, Rule, Severity, Status, Superseded};
use crate::formats::text::{listing, nearest};
use crate::formats::{GoVersion, Module, Name, pattern};
use crate::report::{holds, misses, plans};
use crate::resolve::{Outcome, successors};
use crate::rules::Analysis;
use crate::rules::api_break::Reach;
use crate::solve::least::{self, Demand};
use crate::solve::newest::{self, Hold, Upgrade};
use crate::solve::{Budget, DeadEnd, Evaluator, Goal, Obstacle, Solver, Trial};

pub enum Aim {
    Newest { patterns: Vec<String>, indirect: bool },
    AtLeast(Vec<Module>),
    Security(Sources),
}

pub fn run(session: &Session, aim: &Aim, flags: &Limits, writes: bool) -> Result<Report> {
    let recovery = carry_out::recover(session, writes)?;
    let mut repository = Repository::open_for_change(session)?;
    repository.is_whole |=
        repository.parts.iter().any(|part| part.role == Coverage::Covered && part.project.work.is_some());
    let config = session.config_for(&session.folder)?;
    if let Aim::Security(sources) = aim {
        repository.advisories = Some(sources.open(session, &config)?);
    }
    let present = repository.resolve(session, &|_| true)?;
    present.iter().try_for_each(|part| check_basis(&part.outcome))?;
    let covered: Vec<&Outcome> = present
        .iter()
        .zip(&repository.parts)
        .filter(|(_, part)| part.role == Coverage::Covered)
        .map(|(now, _)| &now.outcome)
        .collect();
    let targets = match aim {
        Aim::Newest { patterns, indirect } => targets(&covered, patterns, *indirect)?,
        _ => Vec::new(),
    };
    let base = Edits::default().analyse(&repository, present.clone(), Reach::All)?;

    let (limits, evaluator) = (flags.or(&config.limits), Evaluator::new(&base, []).strict());
    let mut solver = Solver::new(&evaluator);
    let versions = solver.present_versions();
    let limit = |module: Module| limits.against(module, versions.get(&module.path).copied());
    let goal = goal(session, &limits, &limit);
    session.store.forget_misses(|_| true);
    let (Upgrade { trial, holds }, search) = match aim {
        Aim::Newest { .. } => std::thread::scope(|threads| {
            threads
                .spawn(|| successors::probe_next_majors(&session.store, &direct_among(&covered, &targets)));
            (newest::upgrade(&mut solver, &targets, &goal), None)
        }),
        Aim::AtLeast(floors) => (reach_floors(&mut solver, &base, floors, &goal)?, None),
        Aim::Security(sources) => {
            let search = security::Search::run(&mut solver, &base, &covered, sources, &goal);
            (Upgrade { trial: search.change.trial.clone(), holds: Vec::new() }, Some(search))
        }
    };
    repository.advisories.iter().try_for_each(|database| database.check())?;
    let misses = session.store.misses();
    let is_unread = !repository.unread.is_empty()
        || base.iter().flat_map(|part| &part.diagnoses).any(|found| found.is_fatal);
    let is_unsure = is_unread || misses.iter().any(|miss| !miss.failure.is_certain());
    let superseded = matches!(aim, Aim::Newest { .. }).then(|| superseded(session, &covered, &targets));
    let is_unsure = is_unsure || misses::outage(&session.store.misses()).is_some();

    let parts = explained(&base, trial.as_ref());
    let plan = Work::of(&parts)
        .carry_out(session, if is_unsure { Extent::Predict } else { Extent::asked(session, writes) })?;
    let mut report = summary::of_repository(
        session,
        &repository,
        parts.iter().map(|part| summary::of_project(part, "upgrade")).collect(),
        "upgrade",
    );
    report.changes.iter_mut().for_each(|change| change.requested = false);
    // The limits have allowed the higher go line, so it is news and no warning.
    let risen = report.findings.extract_if(.., |finding| {
        finding.rule == Rule::GoVersion && finding.severity < Severity::Error && finding.counts()
    });
    let risen: Vec<Finding> = risen.collect();
    report.notices.extend(holds::risen_go_line(&risen));
    let held: Vec<_> = holds.iter().map(|hold| holds::row(hold, &covered)).collect();
    report.complete &= !is_unsure && held.iter().all(|row| row.reason < HoldReason::Unknown);
    report.falls_short = Some(matches!(aim, Aim::AtLeast(_)) && !held.is_empty());
    (report.held, report.superseded, report.is_undecided) = (Some(held), superseded, is_unsure);
    if let Some(search) = search {
        search.tell(&base, &parts, !plan.written.is_empty(), &mut report);
    }
    report.notices.extend(
        recovery.into_iter().chain(holds::higher_go_line(&holds)).chain(misses::in_a_search(&misses)),
    );
    report.notices.push(if is_unsure { plans::UNSURE.to_owned() } else { plans::outcome(&plan, writes) });
    report.plan = Some(FixPlan { complete: !is_unsure, ..plan });
    security::admit_gaps(&repository, &mut report)?;
    report.conclude();
    Ok(report)
}

fn goal<'a>(session: &Session, limits: &Limits, limit: &'a dyn Fn(Module) -> Option<Obstacle>) -> Goal<'a> {
    let go = match limits.go {
        Some(GoLimit::Release(go)) => go,
        Some(GoLimit::Local) => session.store.go.as_ref().map_or_else(GoVersion::undeclared, |go| go.version),
        None => GoVersion::undeclared(),
    };
    let budget =
        Budget { bystander_releases: session.settings.budget, ..Budget::of(session.settings.budget) };
    Goal {
        raises: true,
        go: Some(go),
        released_before: limits.min_age.map(|age| Timestamp::now() - age),
        limit: Some(limit),
        budget,
        ..Goal::default()
    }
}

/// The projects after the plan. What was wrong before stays in the report as inherited.
fn explained(base: &[Analysis], trial: Option<&Trial>) -> Vec<Analysis> {
    let explain = |(index, old): (usize, &Analysis)| match trial
        .map(|trial| &trial.parts[index].outcome)
        .filter(|new| !new.scenario.steps.is_empty())
    {
        Some(new) => old.after(new.clone()),
        None => {
            let mut same = old.clone();
            same.diagnoses
                .iter_mut()
                .filter(|found| !found.finding.leaves_a_gap())
                .for_each(|found| found.finding.status = Some(Status::Inherited));
            same
        }
    };
    base.iter().enumerate().map(explain).collect()
}

/// The direct dependencies and tools that match, or with `indirect` all that go.mod lists.
fn targets(projects: &[&Outcome], patterns: &[String], indirect: bool) -> Result<Vec<Name>> {
    let (mut listed, mut direct) = (BTreeSet::new(), BTreeSet::new());
    for outcome in projects {
        let manifests = outcome
            .project
            .members
            .iter()
            .zip(&outcome.state.manifests)
            .filter(|(member, _)| !member.is_skipped);
        for manifest in manifests.map(|(_, manifest)| manifest) {
            let scope = outcome.view().scope();
            let is_published = |module: &Module| {
                scope.release(outcome.graph().selection(module.path).unwrap_or(*module)).is_some()
            };
            let tools: Vec<Name> = manifest
                .tools
                .iter()
                .filter_map(|tool| Some(outcome.view().packages.get(*tool)?.dependency()?.path))
                .collect();
            for path in manifest.required().filter(is_published).map(|module| module.path) {
                listed.insert(path);
                direct.extend((manifest.is_direct(path) || tools.contains(&path)).then_some(path));
            }
        }
    }
    let matches = |pattern: &String, path: &Name| pattern == "all" || pattern::matches(pattern, path);
    // A path without a wildcard means that module, even an indirect one.
    let is_meant = |pattern: &String, path: &Name| {
        matches(pattern, path) && (indirect || direct.contains(path) || *path == pattern.as_str())
    };
    if let Some(pattern) = patterns.iter().find(|pattern| !listed.iter().any(|path| is_meant(pattern, path)))
    {
        let help = match nearest(pattern, listed.iter().map(|path| path.as_str())) {
            _ if listed.iter().any(|path| matches(pattern, path)) => {
                "it matches only indirect modules, which --indirect covers".to_owned()
            }
            near if near.is_empty() => {
                "a pattern is a module path of go.mod, in which ... stands for anything".to_owned()
            }
            near => format!("go.mod has {}", listing(near, 3)),
        };
        return Err(Error::advised(format!("{pattern} matches no dependency that can be upgraded"), help));
    }
    let all = ["all".to_owned()];
    let patterns = if patterns.is_empty() { &all } else { patterns };
    Ok(listed.iter().copied().filter(|path| patterns.iter().any(|pattern| is_meant(pattern, path))).collect())
}

fn reach_floors(solver: &mut Solver, base: &[Analysis], floors: &[Module], goal: &Goal) -> Result<Upgrade> {
    let present = solver.present_versions();
    if let Some(floor) = floors.iter().find(|floor| !present.contains_key(&floor.path)) {
        let help = format!("to add it, run `modclash fix {}`", floor.argument());
        return Err(Error::advised(
            format!("--at-least {}: the project has no such module", floor.argument()),
            help,
        ));
    }
    let floors: Vec<Module> =
        floors.iter().copied().filter(|floor| present[&floor.path] < floor.version).collect();
    let mut change =
        least::meet(solver, &floors.iter().copied().map(Demand::AtLeast).collect::<Vec<_>>(), goal);
    let after = change.trial.as_ref().map_or(base, |trial| &trial.parts);
    let hold = |(index, floor): (usize, &Module)| {
        let selected = after.iter().filter_map(|part| {
            Some(part.outcome.view().scope().in_effect(part.outcome.graph().selection(floor.path)?))
        });
        let module = selected.min().filter(|module| module.version < floor.version)?;
        let DeadEnd { obstacle, is_cut_short, .. } =
            change.unmet.remove(&index).unwrap_or(DeadEnd::at(Obstacle::Undone(floor.path)));
        Some(Hold {
            module,
            latest: solver.latest(floor.path),
            next: Some(floor.version),
            obstacle,
            is_cut_short,
        })
    };
    Ok(Upgrade { holds: floors.iter().enumerate().filter_map(hold).collect(), trial: change.trial })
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
