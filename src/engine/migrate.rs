//! `modclash migrate`.

use std::collections::BTreeSet;
use std::path::Path;

use super::carry_out::{self, Done, Extent, Work};
use super::change::check_basis;
use super::repository::{Coverage, Repository};
use super::session::Session;
use super::{search, summary};
use crate::error::{Error, Result};
use crate::findings::{Command, FixPlan, Report, Rule};
use crate::formats::Name;
use crate::formats::text::{listing, nearest};
use crate::io::go::gofmt;
use crate::io::{EditedFile, SourceEdits, files, progress};
use crate::migrate::imports::{self, Importer};
use crate::migrate::{leftovers, modules, partners, rewrite, rows};
use crate::report::{fixes, migration, misses, plans};
use crate::resolve::{Outcome, Query, Scenario};
use crate::rules::Analysis;
use crate::rules::api_break::Reach;
use crate::solve::fixes::plan::{self, Plan};
use crate::solve::search::proposal::{Form, Proposal};
use crate::solve::{OwnErrors, Task};

pub struct Migration {
    pub old: Name,
    /// Without any, the successor is looked for.
    pub new: Vec<Query>,
    /// Packages whose successor the user names.
    pub map: Vec<(Name, Name)>,
    pub writes: bool,
    /// Write even if edits are left to make by hand.
    pub partial: bool,
    /// Look for fixes of the errors that are left among dependencies.
    pub offers_fixes: bool,
}

pub(super) struct Planned {
    pub report: Report,
    /// The projects after the move.
    pub parts: Vec<Analysis>,
}

pub fn run(session: &Session, migration: &Migration) -> Result<Report> {
    carry_out::after_recovery(session, migration.writes, || Ok(migrate(session, migration)?.report))
}

pub(super) fn migrate(session: &Session, migration: &Migration) -> Result<Planned> {
    let mut repository = Repository::open_for_change(session)?;
    let present = repository.resolve(session, &|_| true)?;
    repository.check_not_empty()?;
    present.iter().try_for_each(|part| check_basis(&part.outcome))?;
    let importers = importers(&repository, &present, migration.old)?;
    let (outcome, old) = present
        .iter()
        .zip(&importers)
        .filter(|(_, files)| !files.is_empty())
        .filter_map(|(part, _)| Some((&part.outcome, part.outcome.graph().selection(migration.old)?)))
        .max_by_key(|(_, old)| *old)
        .ok_or_else(|| not_imported(&present, migration.old))?;
    let new = modules::targets(&session.store, old, &migration.new)?;
    let rows = progress::during("comparing packages", || {
        rows::map(outcome, old, &new, importers.iter().flatten(), &migration.map)
    })?;
    let sources = rewrite::rewrite(&outcome.project, &importers, &rows)?;
    check_links(session, &sources, &repository, &importers)?;

    let audit = |outcomes: Vec<Outcome>| -> Vec<Analysis> {
        let analyse = |(now, changed): (&Analysis, Outcome)| Analysis {
            named: new.clone(),
            ..Analysis::audit(&now.analyzer, &now.outcome, changed, Reach::Mismatched)
        };
        present.iter().zip(outcomes).map(analyse).collect()
    };
    let mut asked = Vec::new();
    for (now, importers) in present.iter().zip(&importers) {
        let steps = modules::steps(&now.outcome, importers, &rows, old.path, &new);
        let scenario = Scenario { steps, sources: sources.clone(), ..Scenario::default() };
        asked.push(Analysis::new(&now.analyzer, now.outcome.instead(&scenario)?, None));
    }
    let task = Task { budget: session.settings.budget, own_errors: OwnErrors::Left };
    let mend = |moved: Vec<Analysis>| {
        // The new imports may open an overlap.
        let plan = Plan::make(&moved, task, &[Rule::StartupConflict, Rule::AmbiguousPackage]);
        let outcomes = || plan.parts.iter().map(|part| part.outcome.clone()).collect();
        let parts = if plan.steps.is_empty() { moved } else { audit(outcomes()) };
        (plan, parts)
    };
    let moved = audit(Proposal::default().resolve(&asked, Form::Get)?);
    session.store.forget_misses(|_| true);
    let (mut plan, mut parts) = mend(moved.clone());
    let partners = partners::floors(&session.store, &parts, old.path, &new);
    if let Some(raised) = plan::raise(&moved, &partners, task) {
        let (other_plan, other_parts) =
            mend(audit(raised.parts.into_iter().map(|part| part.outcome).collect()));
        if left_to_do(&other_plan, &other_parts) < left_to_do(&plan, &parts) {
            (plan, parts) = (other_plan, other_parts);
        }
    }
    let misses = session.store.misses();
    let is_unread = !repository.unread.is_empty()
        || parts.iter().flat_map(|part| &part.diagnoses).any(|found| found.is_fatal);
    let is_unsure = is_unread || misses.iter().any(|miss| !miss.failure.is_certain());
    if plan.errors_left() > 0 && migration.offers_fixes {
        search::add_fixes(session, &repository, &mut parts, OwnErrors::Left, false)?;
    }

    let mut report = summary::of_repository(
        session,
        &repository,
        parts.iter().map(|part| summary::of_project(part, Command::Migrate)).collect(),
        Command::Migrate,
    );
    migration::describe(
        &mut report,
        &migration::Migrated {
            old: old.path,
            new: &new,
            rows: &rows,
            importers: &importers,
            parts: &parts,
            folder: &session.folder,
        },
    );
    let others: Vec<Name> = report.modules.iter().chain(&new).map(|module| module.path).collect();
    let folders = repository
        .parts
        .iter()
        .filter(|part| part.role == Coverage::Covered)
        .flat_map(|part| &part.project.members);
    let moved: Vec<Name> =
        rows.iter().filter_map(|row| row.successor.package().map(|_| row.old.path)).collect();
    let mentions = folders
        .map(|member| leftovers::mentions(member.folder(), old.path, &others, &moved))
        .collect::<Result<Vec<_>>>()?;
    report.mentions = Some(migration::mentions(mentions.concat(), &session.folder));

    let is_done = report.summary.errors == 0
        && migration::new_conflicts(&report) == 0
        && rows.iter().all(|row| row.successor.package().is_some());
    let is_fit =
        !is_unsure && (is_done || (migration.partial && !parts.iter().any(|part| part.outcome.stops_go())));
    let extent = if is_fit { Extent::asked(session, migration.writes) } else { Extent::Predict };
    let successors = rows::successors_in_go_mod(&rows, &new);
    let mut work = Work { leaves_errors: report.summary.errors > 0, ..Work::of(&parts) };
    work.remarks.successors = &successors;
    let Done { plan: answer, notices } = work.carry_out(session, &repository, extent)?;
    report.notices.extend(notices.into_iter().chain(misses::in_a_search(&misses)));
    report.set_outcome(match (is_unsure, is_fit) {
        (true, _) => plans::UNSURE.to_owned(),
        (_, true) => plans::outcome(&answer, migration.writes),
        _ => migration::UNFINISHED.to_owned(),
    });
    report.plan = Some(FixPlan {
        complete: is_done && !is_unsure,
        steps: plan.steps.iter().map(|step| fixes::fix(step, None)).collect(),
        ..answer
    });
    (report.falls_short, report.is_undecided) = (Some(!is_done), is_unsure);
    report.complete &= !is_unsure;
    Ok(Planned { report, parts })
}

/// What could not be read, the errors among dependencies, and the edits to make by hand.
fn left_to_do(plan: &Plan, parts: &[Analysis]) -> [usize; 3] {
    let found = || parts.iter().flat_map(|part| &part.diagnoses);
    let own = found().filter(|found| found.finding.is_in_own_code());
    [
        found().filter(|found| found.is_fatal).count(),
        plan.errors_left(),
        own.map(|found| found.finding.compile_errors.len()).sum(),
    ]
}

/// For each project, its files that import the old module. All that mention it have to be valid Go.
fn importers(repository: &Repository, present: &[Analysis], old: Name) -> Result<Vec<Vec<Importer>>> {
    let mut all = Vec::new();
    for (part, Analysis { outcome, .. }) in repository.parts.iter().zip(present) {
        let project = &outcome.project;
        let is_covered = |member: &usize| {
            part.role == Coverage::Covered
                && !project.members[*member].is_skipped
                && project.members[*member].path != old
                && (repository.is_whole || project.active == Some(*member))
        };
        let (mut found, mut tools) = (Vec::new(), Vec::new());
        for (member, old) in (0..project.members.len())
            .filter(is_covered)
            .filter_map(|member| Some((member, outcome.graph().selection(old)?)))
        {
            found.extend(imports::mentioning(outcome, member, old)?);
            tools.extend(imports::tools(outcome, member, old));
        }
        let texts: Vec<_> =
            found.iter().map(|file| (project.name_of(&file.path), file.text.clone())).collect();
        project
            .go
            .iter()
            .filter(|_| !texts.is_empty())
            .try_for_each(|go| gofmt::format(go, &texts).map(drop))?;
        found.retain(|file| !file.packages.is_empty());
        found.extend(tools);
        all.push(found);
    }
    Ok(all)
}

/// A file that is a link is rewritten only if what it points at is in a module that moves too.
fn check_links(
    session: &Session,
    sources: &SourceEdits,
    repository: &Repository,
    importers: &[Vec<Importer>],
) -> Result<()> {
    let mut moving = BTreeSet::new();
    for (part, files) in repository.parts.iter().zip(importers) {
        moving.extend(files.iter().map(|file| files::real_path(part.project.members[file.member].folder())));
    }
    for EditedFile { path, .. } in sources.files() {
        let real = files::real_path(path);
        let go_mod = real.parent().and_then(|folder| files::find_upward(folder, "go.mod"));
        if !go_mod.as_deref().and_then(Path::parent).is_some_and(|module| moving.contains(module)) {
            let [link, target] = [path, &real].map(|path| files::relative(path, &session.folder));
            return Err(Error::advised(
                format!(
                    "{link} has to change, and links to {target}, which is outside the modules that move"
                ),
                "put a copy in the place of the link, or move both modules together with --recursive",
            ));
        }
    }
    Ok(())
}

fn not_imported(present: &[Analysis], old: Name) -> Error {
    let direct: BTreeSet<Name> = present.iter().flat_map(|part| part.outcome.direct_paths()).collect();
    let help = match nearest(&old, direct.iter().map(|path| path.as_str())) {
        _ if present.iter().any(|part| part.outcome.graph().selected(old).is_some()) => {
            format!("`modclash why {old}` shows who brings it in")
        }
        near if near.is_empty() => "name a module that go.mod requires, without a version".to_owned(),
        near => format!("the project imports {}", listing(near, 3)),
    };
    Error::advised(format!("the project imports nothing from a module {old}"), help)
}
