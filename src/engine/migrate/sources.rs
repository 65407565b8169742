//! The first half of a move: who imports the old module, where each package has gone, and the rewritten files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Migration;
use crate::engine::repository::{Coverage, Part, Repository};
use crate::engine::session::Session;
use crate::error::{Error, Result};
use crate::formats::text::{listing, nearest};
use crate::formats::{Module, Name, distinct};
use crate::io::go::gofmt;
use crate::io::{EditedFile, SourceEdits, files, progress};
use crate::migrate::imports::{self, Importer};
use crate::migrate::lines::Lines;
use crate::migrate::rows::{self, Row};
use crate::migrate::{leftovers, modules, rewrite};
use crate::resolve::scenario::repairs::{ModuleMove, MovedLine};
use crate::resolve::{Outcome, Project};
use crate::rules::Analysis;

pub struct Move {
    /// The old module, at the highest version that an importing project has.
    pub old: Module,
    pub new: Vec<Module>,
    /// For each project, its files that import the old module.
    pub importers: Vec<Vec<Importer>>,
    pub rows: Vec<Row>,
    /// The lines outside imports that have the old path, each with its file and number.
    pub mentions: Vec<(PathBuf, usize, String)>,
    /// Those of them that `--repair` rewrites.
    pub lines: Vec<MovedLine>,
}

impl Move {
    pub fn prepare(
        session: &Session,
        repository: &Repository,
        present: &[Analysis],
        migration: &Migration,
    ) -> Result<Self> {
        let mut importers = Vec::new();
        for (part, now) in repository.parts.iter().zip(present) {
            importers.push(importers_in(repository, part, &now.outcome, migration.old)?);
        }
        let Some((outcome, old)) = highest_imported(present, &importers, migration.old) else {
            return Err(not_imported(present, migration.old));
        };
        let new = modules::targets(&session.store, old, &migration.new)?;
        let rows = progress::during("comparing packages", || {
            rows::map(outcome, old, &new, importers.iter().flatten(), &migration.map)
        })?;
        let mentions = mentions(repository, present, old.path, &new, &rows)?;
        let lines = Lines { outcome, old: old.path, new: &new, rows: &rows }.moved(&mentions);
        Ok(Self { old, new, importers, rows, mentions, lines })
    }

    /// What the repairs have to know of it.
    pub fn for_repairs(&self) -> ModuleMove {
        let successor = |row: &Row| (row.old.path, row.successor.package().map(|package| package.path));
        let mut new = self.new.clone();
        new.extend(self.rows.iter().filter_map(|row| Some(row.successor.package()?.module)));
        let packages = self.rows.iter().map(successor).collect();
        ModuleMove { old: self.old.path, new: distinct(new), packages, lines: self.lines.clone() }
    }
}

/// The files with the imports of all the moves rewritten.
pub fn rewritten(session: &Session, repository: &Repository, moves: &[Move]) -> Result<SourceEdits> {
    let mut importers: BTreeMap<&Path, Importer> = BTreeMap::new();
    for importer in moves.iter().flat_map(|moving| moving.importers.iter().flatten()) {
        let known = importers.entry(&importer.path).or_insert_with(|| importer.clone());
        known.packages.extend(&importer.packages);
    }
    let rows: Vec<&Row> = moves.iter().flat_map(|moving| &moving.rows).collect();
    let sources =
        rewrite::rewrite(&repository.parts[0].project, &Vec::from_iter(importers.into_values()), &rows)?;
    check_links(session, &sources, repository, moves)?;
    Ok(sources)
}

fn mentions(
    repository: &Repository,
    present: &[Analysis],
    old: Name,
    new: &[Module],
    rows: &[Row],
) -> Result<Vec<(PathBuf, usize, String)>> {
    let mut others: Vec<Name> = new.iter().map(|module| module.path).collect();
    others.extend(rows.iter().filter_map(|row| Some(row.successor.package()?.module.path)));
    others
        .extend(present.iter().flat_map(|part| part.outcome.graph().build_list()).map(|module| module.path));
    let moved: Vec<Name> =
        rows.iter().filter(|row| row.successor.package().is_some()).map(|row| row.old.path).collect();
    let mut found = Vec::new();
    for part in repository.parts.iter().filter(|part| part.role == Coverage::Covered) {
        for member in &part.project.members {
            found.extend(leftovers::mentions(member.folder(), old, &others, &moved)?);
        }
    }
    Ok(found)
}

/// The files of one project that import the old module.
fn importers_in(repository: &Repository, part: &Part, outcome: &Outcome, old: Name) -> Result<Vec<Importer>> {
    if part.role != Coverage::Covered {
        return Ok(Vec::new());
    }
    let Some(old) = outcome.graph().selection(old) else { return Ok(Vec::new()) };
    let project = &outcome.project;
    let mut found = Vec::new();
    let mut tools = Vec::new();
    for (index, member) in project.members.iter().enumerate() {
        let is_meant = repository.is_whole || project.active == Some(index);
        if is_meant && !member.is_skipped && member.path != old.path {
            found.extend(imports::mentioning(outcome, index, old)?);
            tools.extend(imports::tools(outcome, index, old));
        }
    }
    check_syntax(project, &found)?;
    found.retain(|file| !file.packages.is_empty());
    found.extend(tools);
    Ok(found)
}

/// A file that mentions the old module has to be valid Go, or an import in it could be missed.
fn check_syntax(project: &Project, files: &[Importer]) -> Result<()> {
    if !files.is_empty()
        && let Some(go) = &project.go
    {
        let texts: Vec<_> =
            files.iter().map(|file| (project.name_of(&file.path), file.text.clone())).collect();
        gofmt::format(go, &texts)?;
    }
    Ok(())
}

/// Of the projects that import the old module, the one with its highest version, and that version.
fn highest_imported<'a>(
    present: &'a [Analysis],
    importers: &[Vec<Importer>],
    old: Name,
) -> Option<(&'a Outcome, Module)> {
    let mut users = Vec::new();
    for (part, files) in present.iter().zip(importers) {
        if !files.is_empty()
            && let Some(module) = part.outcome.graph().selection(old)
        {
            users.push((&part.outcome, module));
        }
    }
    users.into_iter().max_by_key(|(_, module)| *module)
}

/// A file that is a link is rewritten only if what it points at is in a module that moves too.
fn check_links(
    session: &Session,
    sources: &SourceEdits,
    repository: &Repository,
    moves: &[Move],
) -> Result<()> {
    let mut moving = BTreeSet::new();
    for (part, files) in moves.iter().flat_map(|one| repository.parts.iter().zip(&one.importers)) {
        moving.extend(files.iter().map(|file| files::real_path(part.project.members[file.member].folder())));
    }
    for EditedFile { path, .. } in sources.files() {
        let real = files::real_path(path);
        let go_mod = real.parent().and_then(|folder| files::find_upward(folder, "go.mod"));
        if !go_mod.as_deref().and_then(Path::parent).is_some_and(|module| moving.contains(module)) {
            let link = files::relative(path, &session.folder);
            let target = files::relative(&real, &session.folder);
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
    let near = nearest(&old, direct.iter().map(|path| path.as_str()));
    let help = if present.iter().any(|part| part.outcome.graph().selected(old).is_some()) {
        format!("`modclash why {old}` shows who brings it in")
    } else if near.is_empty() {
        "name a module that go.mod requires, without a version".to_owned()
    } else {
        format!("the project imports {}", listing(near, 3))
    };
    Error::advised(format!("the project imports nothing from a module {old}"), help)
}
