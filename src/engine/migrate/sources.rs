//! The first half of a move: who imports the old module, where each package has gone, and the rewritten files.

use std::collections::BTreeSet;
use std::path::Path;

use super::Migration;
use crate::engine::repository::{Coverage, Part, Repository};
use crate::engine::session::Session;
use crate::error::{Error, Result};
use crate::formats::text::{listing, nearest};
use crate::formats::{Module, Name};
use crate::io::go::gofmt;
use crate::io::{EditedFile, SourceEdits, files, progress};
use crate::migrate::imports::{self, Importer};
use crate::migrate::rows::{self, Row};
use crate::migrate::{modules, rewrite};
use crate::resolve::{Outcome, Project};
use crate::rules::Analysis;

pub struct Move {
    /// The old module, at the highest version that an importing project has.
    pub old: Module,
    pub new: Vec<Module>,
    /// For each project, its files that import the old module.
    pub importers: Vec<Vec<Importer>>,
    pub rows: Vec<Row>,
    pub sources: SourceEdits,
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
        let sources = rewrite::rewrite(&outcome.project, &importers, &rows)?;
        check_links(session, &sources, repository, &importers)?;
        Ok(Self { old, new, importers, rows, sources })
    }

    pub fn has_all_successors(&self) -> bool {
        self.rows.iter().all(|row| row.successor.package().is_some())
    }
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
