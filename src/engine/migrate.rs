//! `modclash migrate`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::carry_out::{self, Extent, Work};
use super::change::check_basis;
use super::repository::{Repository, Role};
use super::session::Session;
use super::{search, summary};
use crate::apply::SourceEdit;
use crate::error::{Error, Result};
use crate::findings::{FixPlan, Report};
use crate::formats::module::relative_to;
use crate::formats::text::{listing, nearest};
use crate::formats::{Module, Name, distinct};
use crate::io::process::Scratch;
use crate::io::{Failure, Store, files, gofmt, progress};
use crate::migrate::imports::{self, Importer};
use crate::migrate::successors::{Candidate, Candidates, Row, Successor, Surface};
use crate::migrate::{leftovers, rewrite};
use crate::report::{fixes, migration, misses, plans};
use crate::resolve::versions::{self, Directives, Selector};
use crate::resolve::{Edit, Outcome, Project, Query, Request, Scenario, Step, Wish, successors};
use crate::rules::Analysis;
use crate::rules::api_break::Reach;
use crate::solve::plan::Plan;
use crate::solve::proposal::{Form, Proposal};

/// How many major numbers in a row a module may have skipped.
const SKIPPED_MAJORS: u64 = 3;

pub struct Migration {
    pub old: Name,
    /// Without any, the successor is looked for.
    pub new: Vec<Query>,
    /// Packages whose successor the user names.
    pub map: Vec<(Name, Name)>,
    pub writes: bool,
    /// Write even if edits are left to make by hand.
    pub partial: bool,
}

pub fn run(session: &Session, migration: &Migration) -> Result<Report> {
    let recovery = carry_out::recover(session, migration.writes)?;
    let mut repository = Repository { moves_imports: true, ..Repository::open_for_change(session)? };
    let present = repository.resolve(session, &|_| true)?;
    present.iter().try_for_each(|part| check_basis(&part.outcome))?;
    let importers = importers(&repository, &present, migration.old)?;
    let (outcome, old) = present
        .iter()
        .zip(&importers)
        .filter(|(_, files)| !files.is_empty())
        .filter_map(|(part, _)| Some((&part.outcome, part.outcome.graph().selection(migration.old)?)))
        .max_by_key(|(_, old)| *old)
        .ok_or_else(|| not_imported(&present, migration.old))?;
    let new = new_modules(&session.store, old, &migration.new)?;
    let rows = progress::during("comparing packages", || {
        map(outcome, old, &new, importers.iter().flatten(), &migration.map)
    })?;
    let sources = rewritten(outcome, &importers, &rows)?;

    let (copy, root) = (Scratch::new()?, common_root(&present));
    let mut asked = Vec::new();
    for (now, importers) in present.iter().zip(&importers) {
        copy_sources(&now.outcome, &sources, &root, &copy)?;
        asked.push((
            now,
            Scenario { steps: steps(&now.outcome, importers, &rows, old.path, &new), ..Scenario::default() },
        ));
    }
    let resolve = |(now, scenario): (&Analysis, Scenario)| {
        let mut project = open_copy(&now.outcome.project, &root, &copy)?;
        project
            .members
            .iter_mut()
            .zip(&now.outcome.project.members)
            .for_each(|(copy, real)| copy.is_skipped = real.is_skipped);
        Ok(Analysis::new(&now.analyzer, scenario.resolve(&Arc::new(project))?, None))
    };
    let asked = asked.into_iter().map(resolve).collect::<Result<Vec<_>>>()?;
    let audit = |outcomes: Vec<Outcome>| -> Vec<Analysis> {
        let analyse = |(now, changed): (&Analysis, Outcome)| Analysis {
            named: new.clone(),
            ..Analysis::audit(&now.analyzer, &now.outcome, changed, Reach::Mismatched)
        };
        present.iter().zip(outcomes).map(analyse).collect()
    };
    let moved = audit(Proposal::default().resolve(&asked, Form::Get)?);
    session.store.forget_misses(|_| true);
    let plan = Plan::make(&moved, session.settings.budget);
    let mut parts = if plan.steps.is_empty() {
        moved
    } else {
        audit(plan.parts.iter().map(|part| part.outcome.clone()).collect())
    };
    let misses = session.store.misses();
    let is_unread = !repository.unread.is_empty()
        || parts.iter().flat_map(|part| &part.diagnoses).any(|found| found.is_fatal);
    let is_unsure = is_unread || misses.iter().any(|miss| !miss.failure.is_certain());
    if plan.errors_left() > 0 && !session.settings.no_fixes {
        search::add_fixes(session, &repository, &mut parts, false)?;
    }

    let mut report = summary::of_repository(
        session,
        &repository,
        parts.iter().map(|part| summary::of_project(part, "migrate")).collect(),
        "migrate",
    );
    migration::describe(
        &mut report,
        &migration::Move {
            old: old.path,
            new: &new,
            rows: &rows,
            importers: &importers,
            parts: &parts,
            folder: &session.folder,
        },
    );
    for location in report.findings.iter_mut().filter_map(|finding| finding.location.as_mut()) {
        location.path = files::join_lexically(&session.folder, &location.file);
    }
    let others: Vec<Name> = report.modules.iter().chain(&new).map(|module| module.path).collect();
    let folders = repository
        .parts
        .iter()
        .filter(|part| part.role == Role::Covered)
        .flat_map(|part| &part.project.members);
    let mentions = folders
        .map(|member| leftovers::mentions(member.folder(), old.path, &others))
        .collect::<Result<Vec<_>>>()?;
    report.mentions = Some(migration::mentions(mentions.concat(), &session.folder));

    let is_done = report.summary.errors == 0 && rows.iter().all(|row| row.successor.package().is_some());
    let is_fit =
        !is_unsure && (is_done || (migration.partial && !parts.iter().any(|part| part.outcome.stops_go())));
    for (part, now) in parts.iter_mut().zip(&present) {
        part.outcome = part.outcome.clone().for_original(&now.outcome.project);
    }
    let extent = if is_fit { Extent::asked(session, migration.writes) } else { Extent::Predict };
    let answer = Work { sources: &sources, ..Work::of(&parts) }.carry_out(session, extent)?;
    report.notices.extend(recovery.into_iter().chain(misses::in_a_search(&misses)));
    report.notices.push(match (is_unsure, is_fit) {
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
    Ok(report)
}

/// For each project, its files that import the old module. All that mention it have to be valid Go.
fn importers(repository: &Repository, present: &[Analysis], old: Name) -> Result<Vec<Vec<Importer>>> {
    let mut all = Vec::new();
    for (part, Analysis { outcome, .. }) in repository.parts.iter().zip(present) {
        let project = &outcome.project;
        let is_covered = |member: &usize| {
            part.role == Role::Covered
                && !project.members[*member].is_skipped
                && (repository.is_whole || project.active == Some(*member))
        };
        let mut found = Vec::new();
        for (member, old) in (0..project.members.len())
            .filter(is_covered)
            .filter_map(|member| Some((member, outcome.graph().selection(old)?)))
        {
            found.extend(imports::mentioning(outcome, member, old)?);
        }
        let texts: Vec<_> =
            found.iter().map(|file| (project.name_of(&file.path), file.text.clone())).collect();
        project
            .go
            .iter()
            .filter(|_| !texts.is_empty())
            .try_for_each(|go| gofmt::format(go, &texts).map(drop))?;
        found.retain(|file| !file.packages.is_empty());
        all.push(found);
    }
    Ok(all)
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

fn unread(what: impl std::fmt::Display) -> impl FnOnce(Failure) -> Error {
    move |failure| Error::Refused(format!("cannot look up {what}: {}", failure.message))
}

fn new_modules(store: &Store, old: Module, queries: &[Query]) -> Result<Vec<Module>> {
    let given = |query: &Query| {
        let (path, selector) = (
            Name::from(&query.pattern),
            if let Wish::Version(selector) = &query.wish { selector } else { &Selector::Latest },
        );
        if path == old.path || query.wish == Wish::Gone {
            return Err(Error::advised(
                format!("{query} is no other module"),
                "for another version of the same module, run `modclash fix` with it",
            ));
        }
        versions::pick(store, path, selector, None, &Directives::NONE)
            .map(|version| Module::new(path, version))
            .map_err(unread(query))
    };
    if !queries.is_empty() {
        return queries.iter().map(given).collect();
    }
    let renamed = || successors::newest_release(store, successors::declared_path(store, old.path)?);
    let recommended = || {
        successors::paths_in(&successors::deprecation(store, old.path)?, old.path)
            .into_iter()
            .find_map(|path| successors::newest_release(store, path))
    };
    let found = successors::newest_majors(store, &[old], SKIPPED_MAJORS)
        .remove(&old.path)
        .or_else(renamed)
        .or_else(recommended);
    // A major that could not be looked up may be the newest.
    if let Some(miss) = store.misses().into_iter().find(|miss| !miss.failure.is_certain()) {
        return Err(unread(miss.path)(miss.failure));
    }
    found.map(|module| vec![module]).ok_or_else(|| {
        Error::advised(
            format!("no successor of {} was found", old.path),
            format!("name it, as in `modclash migrate {} NEW@latest`", old.path),
        )
    })
}

fn map<'a>(
    outcome: &Outcome,
    old: Module,
    new: &[Module],
    importers: impl Iterator<Item = &'a Importer>,
    given: &[(Name, Name)],
) -> Result<Vec<Row>> {
    let mut by_package: BTreeMap<Name, Vec<&Importer>> = BTreeMap::new();
    importers.for_each(|importer| {
        importer.packages.iter().for_each(|package| by_package.entry(*package).or_default().push(importer))
    });
    if let Some((from, _)) = given.iter().find(|(from, _)| !by_package.contains_key(from)) {
        return Err(Error::advised(
            format!("--map {from}: the project imports no such package of {}", old.path),
            format!("it imports {}", listing(by_package.keys(), 5)),
        ));
    }
    let tree = outcome.view().scope().tree(old).map_err(unread(old))?;
    let mut candidates = Candidates::new(&outcome.project.store, old.path, new).map_err(unread(new[0]))?;
    let row = |(path, importers): (Name, Vec<&Importer>)| {
        let folder = tree.root.join(relative_to(&path, &old.path).unwrap_or_default());
        let old = Candidate { path, module: old, surface: Surface::read(&folder), folder };
        let successor = match given.iter().find(|(from, _)| *from == path) {
            Some((_, to)) => {
                let absent = || {
                    Error::advised(
                        format!("--map {path}={to}: no module at hand has {to}"),
                        "name its module after the old one too",
                    )
                };
                Successor::Given(
                    candidates
                        .named(*to, &outcome.graph().build_list())
                        .map_err(unread(to))?
                        .ok_or_else(absent)?,
                )
            }
            None => {
                let used = importers.iter().flat_map(|importer| importer.uses(path, &old.surface)).collect();
                candidates.successor(&old, &used).map_err(unread(format!("a successor of {path}")))?
            }
        };
        Ok(Row { old, successor })
    };
    by_package.into_iter().map(row).collect()
}

fn rewritten(outcome: &Outcome, importers: &[Vec<Importer>], rows: &[Row]) -> Result<Vec<SourceEdit>> {
    let mut edits = Vec::new();
    for (go, importers) in outcome
        .project
        .go
        .iter()
        .flat_map(|go| importers.iter().filter(|files| !files.is_empty()).map(move |files| (go, files)))
    {
        let texts = importers
            .iter()
            .zip(rewrite::rewrite(go, importers, rows)?)
            .filter(|(file, new)| file.text != *new);
        edits.extend(texts.map(|(file, new)| SourceEdit {
            path: file.path.clone(),
            old: file.text.clone(),
            new,
        }));
    }
    // Bytes that are not UTF-8 would not survive being written back.
    match edits.iter().find(|edit| {
        edit.old.contains(char::REPLACEMENT_CHARACTER) && files::read_mod_file(&edit.path).is_err()
    }) {
        Some(edit) => Err(Error::Refused(format!("{} is not UTF-8", outcome.project.name_of(&edit.path)))),
        None => Ok(edits),
    }
}

/// What each member has to get. Tidy could not remove the old module while it overlaps a new one, so its line goes first.
fn steps(outcome: &Outcome, importers: &[Importer], rows: &[Row], old: Name, new: &[Module]) -> Vec<Step> {
    let mut steps = Vec::new();
    for member in distinct(importers.iter().map(|importer| importer.member)) {
        let is_imported = |row: &&Row| {
            importers
                .iter()
                .any(|importer| importer.member == member && importer.packages.contains(&row.old.path))
        };
        let successors: Vec<Option<Module>> =
            rows.iter().filter(is_imported).map(|row| Some(row.successor.package()?.module)).collect();
        let (view, mut modules) = (
            outcome.view_of(member).unwrap_or(outcome.view()),
            distinct(successors.iter().flatten().copied()),
        );
        let brings_the_rest = modules.iter().any(|module| new.contains(module));
        modules.retain(|module| {
            new.contains(module)
                || (!brings_the_rest && view.graph().selected(module.path) < Some(module.version))
        });
        let is_tool = |tool: &Name| {
            view.packages
                .get(*tool)
                .and_then(|loaded| loaded.module())
                .is_some_and(|module| module.path == old)
        };
        let is_kept = successors.contains(&None)
            || !leftovers::keepers(view, old).is_empty()
            || outcome.state.manifests[member].tools.iter().any(is_tool);
        let get = if modules.is_empty() {
            Edit::Tidy
        } else {
            Edit::Get(Request::of(modules.into_iter().map(Query::exact).collect()))
        };
        steps.extend(
            (!is_kept)
                .then_some(Edit::DropRequire(old))
                .into_iter()
                .chain([get])
                .map(|edit| Step { member: Some(member), edit }),
        );
    }
    steps
}

fn common_root(present: &[Analysis]) -> PathBuf {
    let projects = || present.iter().map(|part| &part.outcome.project);
    let holds_all = |root: &&Path| {
        projects().all(|project| project.documents().all(|document| document.path.starts_with(root)))
    };
    present[0].outcome.project.folder.ancestors().find(holds_all).unwrap_or(Path::new("/")).to_owned()
}

/// The rewritten project is judged in a copy that has its Go files and module files.
fn copy_sources(outcome: &Outcome, edits: &[SourceEdit], root: &Path, copy: &Scratch) -> Result<()> {
    let project = &outcome.project;
    for document in project.documents() {
        copy.write(files::relative(&document.path, root), &document.text)?;
        document
            .sums
            .iter()
            .try_for_each(|sums| copy.write(files::relative(&document.sums_path(), root), sums).map(drop))?;
    }
    for path in (0..project.members.len())
        .map(|member| imports::go_files(outcome, member))
        .collect::<Result<Vec<_>>>()?
        .concat()
    {
        let text = edits
            .iter()
            .find(|edit| edit.path == path)
            .map_or_else(|| files::read_source(&path), |edit| Ok(edit.new.clone()))?;
        copy.write(files::relative(&path, root), text)?;
    }
    Ok(())
}

fn open_copy(real: &Project, root: &Path, copy: &Scratch) -> Result<Project> {
    let moved = |path: &Path| files::join_lexically(copy.path(), &files::relative(path, root));
    let work = real.work.as_ref().map(|work| moved(&work.path));
    let project = Project::open_with(&moved(real.home()), work.as_deref(), real.store.clone())?;
    let stands_for = Some((copy.path().to_owned(), root.to_owned()));
    Ok(Project { folder: moved(&real.folder), active: real.active, vendor: None, stands_for, ..project })
}
