//! `modclash migrate`.
//!
//! `sources` maps the packages and rewrites the imports, `versions` finds the go.mod files that go with
//! that, and this file carries the move out and gathers its report.

mod sources;
mod versions;

use std::path::PathBuf;

use sources::Move;
use versions::{Mended, VersionSearch};

use super::carry_out::{self, Extent, Mode, Work};
use super::change::check_basis;
use super::repairs;
use super::repository::Repository;
use super::search;
use super::session::{Session, TypeCheck};
use super::survey::{self, Requested};
use super::testing::{self, TestEnd, Tested};
use crate::error::Result;
use crate::findings::{
    Answer, Certainty, Command, Confidence, Draft, Finding, FixPlan, HandEdit, Notice, PlanEnd, Proof,
    Sections, Survey,
};
use crate::formats::Name;
use crate::migrate::{companions, rows};
use crate::report::migration::{self, Migrated};
use crate::report::{fixes, misses};
use crate::resolve::Query;
use crate::rules::Analysis;
use crate::solve::OwnErrors;
use crate::testing::{Search, Setup};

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
    let mut moves = vec![Move::prepare(session, &repository, &present, migration)?];
    let mut search = version_search(session, &repository, &present, &moves)?;
    let mut mended = search.run()?;
    let mut companions = companions::find(&present, &mended.parts, migration.old, &moves[0].new);
    if session.settings.repair.is_some() && !companions.is_empty() {
        for (old, new) in companions.drain(..) {
            let along = Migration { old, new: vec![Query::exact(new)], map: Vec::new(), ..*migration };
            moves.push(Move::prepare(session, &repository, &present, &along)?);
        }
        search = version_search(session, &repository, &present, &moves)?;
        mended = search.run()?;
    }
    let successors =
        Vec::from_iter(moves.iter().flat_map(|one| rows::successors_in_go_mod(&one.rows, &one.new)));
    let mut tested = None;
    if let Some(setup) = tests {
        let (passing, runs) = search.with_tests(Setup { successors: successors.clone(), ..setup })?;
        (mended, tested) = (passing, Some(runs));
    }
    let Mended { plan, mut parts } = mended;
    let misses = session.store.misses();
    let is_unsure = repository.has_fatal_gap(&parts) || misses.iter().any(|miss| !miss.failure.is_certain());
    if plan.errors_left() > 0 && migration.offers_fixes {
        search::add_fixes(session, &repository, &mut parts, OwnErrors::Left, Proof::Model)?;
    }

    let (mut survey, mut sections) = describe(&search, &repository, &parts);
    if session.settings.repair.is_none() {
        survey.notices.extend(migration::around_the_code(&companions, moves[0].lines.len()));
    }
    let has_errors = survey.findings.iter().any(Finding::counts_as_error);
    let objection = tested.as_ref().and_then(objection_of);
    let is_unsure = is_unsure || objection == Some(PlanEnd::Untested);
    let is_done = objection.is_none()
        && !has_errors
        && migration::new_conflicts(&survey.findings) == 0
        && sections.hand_edits.iter().all(Vec::is_empty)
        && sections.moves.iter().flatten().all(|row| row.to.is_some() || row.is_dissolved);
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

fn version_search<'a>(
    session: &'a Session,
    repository: &Repository,
    present: &'a [Analysis],
    moves: &'a [Move],
) -> Result<VersionSearch<'a>> {
    Ok(VersionSearch { session, present, moves, sources: sources::rewritten(session, repository, moves)? })
}

/// What the report says about the projects after the moves, apart from the plan.
fn describe(search: &VersionSearch, repository: &Repository, parts: &[Analysis]) -> (Survey, Sections) {
    let &VersionSearch { session, moves, .. } = search;
    let requested = Requested::Move { old: moves[0].old.path, new: &moves[0].new };
    let mut survey = survey::of_repository(session, repository, parts, Command::Migrate, requested);
    let mut edits = hand_edits(search, parts);
    let (mut rows, mut mentions) = (Vec::new(), Vec::new());
    // The move that was asked for has the last word.
    for moving in moves.iter().rev() {
        let Move { old, new, importers, .. } = moving;
        let migrated =
            Migrated { old: old.path, new, rows: &moving.rows, importers, parts, folder: &session.folder };
        survey.subject = migrated.subject();
        migrated.explain(&mut edits, &mut survey.findings);
        survey.notices.extend(migrated.notices(&survey.type_checked));
        survey.findings.extend(migration::old_types(&migrated));
        rows.splice(0..0, migrated.moves());
        mentions.splice(0..0, migration::mentions(mentions_left(session, moving), &session.folder));
    }
    let mut sections = Sections {
        moves: Some(rows),
        hand_edits: Some(edits),
        mentions: Some(mentions),
        ..Sections::default()
    };
    repairs::add_to(session, parts, &mut survey, &mut sections);
    (survey, sections)
}

/// Without `--repair` the repairs are worked out all the same, for what they tell about each edit.
fn hand_edits(search: &VersionSearch, parts: &[Analysis]) -> Vec<HandEdit> {
    let (session, written) = (search.session, repairs::sources(parts));
    let has_errors = parts.iter().any(|part| repairs::own_findings(part).next().is_some());
    let has_lost_package = search.moves[0].rows.iter().any(|row| row.successor.package().is_none());
    if session.settings.repair.is_some() || !(has_errors || has_lost_package) {
        return repairs::hand_edits(parts, parts, &written);
    }
    let (known, _) = session.store.with_own_misses(|| search.repaired(parts, Confidence::Likely));
    repairs::hand_edits(parts, &known, &written)
}

fn mentions_left(session: &Session, moving: &Move) -> Vec<(PathBuf, usize, String)> {
    let mut left = moving.mentions.clone();
    if session.settings.repair.is_some() {
        left.retain(|(path, _, text)| {
            !moving.lines.iter().any(|line| line.path == *path && line.repair.before == *text)
        });
    }
    left
}
