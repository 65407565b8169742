//! `modclash migrate`.
//!
//! `sources` maps the packages and rewrites the imports, `versions` finds the go.mod files that go with
//! that, and this file carries the move out and gathers its report.

mod sources;
mod versions;

use sources::Move;

use super::carry_out::{self, Extent, Mode, Work};
use super::change::check_basis;
use super::repository::{Coverage, Repository};
use super::search;
use super::session::{Session, TypeCheck};
use super::survey::{self, Requested};
use super::testing::{self, TestEnd, Tested};
use crate::error::Result;
use crate::findings::{
    Answer, Certainty, Command, Draft, Finding, FixPlan, Mention, Notice, PlanEnd, Proof, Sections, Survey,
};
use crate::formats::{Module, Name};
use crate::migrate::{leftovers, rows};
use crate::report::migration::{self, Migrated};
use crate::report::{fixes, misses};
use crate::resolve::Query;
use crate::rules::Analysis;
use crate::solve::OwnErrors;
use crate::testing::Setup;

pub struct Migration {
    pub old: Name,
    /// Without any, the successor is looked for.
    pub new: Vec<Query>,
    /// Packages whose successor the user names.
    pub map: Vec<(Name, Name)>,
    pub mode: Mode,
    /// Write even if edits are left to make by hand.
    pub partial: bool,
    /// Look for fixes of the errors that are left among dependencies.
    pub offers_fixes: bool,
}

pub(super) struct Planned {
    pub draft: Draft,
    /// The projects after the move.
    pub parts: Vec<Analysis>,
}

pub fn run(session: &Session, migration: &Migration) -> Result<Draft> {
    carry_out::after_recovery(session, migration.mode, || {
        Ok(migrate(session, migration, testing::setup(session, None)?)?.draft)
    })
}

pub(super) fn migrate(session: &Session, migration: &Migration, tests: Option<Setup>) -> Result<Planned> {
    let mut repository = Repository::open_for_change(session)?;
    let present = repository.resolve(session, TypeCheck::Wanted)?;
    repository.check_not_empty()?;
    for part in &present {
        check_basis(&part.outcome)?;
    }
    let moving = Move::prepare(session, &repository, &present, migration)?;
    let successors = rows::successors_in_go_mod(&moving.rows, &moving.new);
    let tests = tests.map(|setup| Setup { successors: successors.clone(), ..setup });
    let (versions::Mended { plan, mut parts }, tested) = versions::find(session, &present, &moving, tests)?;
    let misses = session.store.misses();
    let is_unsure = repository.has_fatal_gap(&parts) || misses.iter().any(|miss| !miss.failure.is_certain());
    if plan.errors_left() > 0 && migration.offers_fixes {
        search::add_fixes(session, &repository, &mut parts, OwnErrors::Left, Proof::Model)?;
    }

    let (mut survey, mut sections) = describe(session, &repository, &moving, &parts)?;
    let has_errors = survey.findings.iter().any(Finding::counts_as_error);
    let objection = tested.as_ref().and_then(objection_of);
    let is_unsure = is_unsure || objection == Some(PlanEnd::Untested);
    let is_done = objection.is_none()
        && !has_errors
        && migration::new_conflicts(&survey.findings) == 0
        && moving.has_all_successors();
    let is_partly_done = migration.partial && !parts.iter().any(|part| part.outcome.stops_go());
    let obstacle = if objection.is_some() {
        objection
    } else if is_unsure {
        Some(PlanEnd::Unsure)
    } else if !is_done && !is_partly_done {
        Some(PlanEnd::Unfinished)
    } else {
        None
    };

    let extent = if obstacle.is_none() { Extent::asked(session, migration.mode) } else { Extent::Predict };
    let mut work = Work { leaves_errors: has_errors, ..Work::of(&parts) };
    work.remarks.successors = &successors;
    let done = work.carry_out(session, &repository, extent)?;

    let end = obstacle.unwrap_or_else(|| carry_out::end_of(&done.plan, migration.mode));
    survey.notices.extend(done.notices);
    survey.notices.extend(misses::in_a_search(&misses));
    survey.notices.push(Notice::PlanEnd(end));
    sections.plan = Some(FixPlan {
        complete: is_done && !is_unsure,
        steps: plan.steps.iter().map(|step| fixes::fix(step, None)).collect(),
        ..done.plan
    });
    let certainty = if is_unsure { Certainty::Unsure } else { Certainty::Sure };
    let answer = if is_done { Answer::Reached } else { Answer::FallsShort };
    let mut draft = Draft { command: Command::Migrate, survey, sections, certainty, answer };
    if let Some(tested) = tested {
        tested.add_to(session, &mut draft);
    }
    Ok(Planned { draft, parts })
}

/// Why the tests keep a move from being written, even with `--partial`.
fn objection_of(tested: &Tested) -> Option<PlanEnd> {
    match tested.end {
        TestEnd::NotPassed if tested.findings.is_empty() => Some(PlanEnd::Untested),
        TestEnd::NotPassed => Some(PlanEnd::TestsFail),
        TestEnd::Passed(_) | TestEnd::NotRun => None,
    }
}

/// What the report says about the projects after the move, apart from the plan.
fn describe(
    session: &Session,
    repository: &Repository,
    moving: &Move,
    parts: &[Analysis],
) -> Result<(Survey, Sections)> {
    let Move { old, new, rows, importers, .. } = moving;
    let migrated = Migrated { old: old.path, new, rows, importers, parts, folder: &session.folder };
    let requested = Requested::Move { old: old.path, new };
    let mut survey = survey::of_repository(session, repository, parts, Command::Migrate, requested);
    survey.subject = migrated.subject();
    let hand_edits = migrated.hand_edits(&mut survey.findings);
    survey.notices.extend(migrated.notices(&survey.type_checked));
    survey.findings.extend(migration::old_types(&migrated));
    let sections = Sections {
        moves: Some(migrated.moves()),
        hand_edits: Some(hand_edits),
        mentions: Some(mentions(session, repository, moving, &survey.modules)?),
        ..Sections::default()
    };
    Ok((survey, sections))
}

/// The lines outside imports that still have the old path.
fn mentions(
    session: &Session,
    repository: &Repository,
    moving: &Move,
    build_list: &[Module],
) -> Result<Vec<Mention>> {
    let others: Vec<Name> = build_list.iter().chain(&moving.new).map(|module| module.path).collect();
    let moved: Vec<Name> =
        moving.rows.iter().filter(|row| row.successor.package().is_some()).map(|row| row.old.path).collect();
    let mut found = Vec::new();
    for part in repository.parts.iter().filter(|part| part.role == Coverage::Covered) {
        for member in &part.project.members {
            found.extend(leftovers::mentions(member.folder(), moving.old.path, &others, &moved)?);
        }
    }
    Ok(migration::mentions(found, &session.folder))
}
