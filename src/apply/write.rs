//! Turns outcomes into new file contents, and writes them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::prove::Proved;
use super::vendor;
use crate::error::{Result, SyntaxError};
use crate::findings::DroppedLine;
use crate::formats::Name;
use crate::formats::modfile::comments;
use crate::formats::modfile::edit::{self, Wanted, adopt, rewrite};
use crate::formats::text::with_line_endings_of;
use crate::io::write::transaction::Transaction;
use crate::io::{EditedFile, SourceEdits, files};
use crate::resolve::project::member::Document;
use crate::resolve::scenario::commands;
use crate::resolve::{Manifest, Outcome};
use crate::rules::moved_pins;

/// A go.mod or go.work with its new text, and the new checksums if go has made them.
pub struct Revision<'a> {
    pub document: &'a Document,
    pub text: String,
    pub sums: Option<String>,
}

/// What a plan says in the comments of go.mod.
#[derive(Clone, Copy)]
pub struct Remarks<'a> {
    /// The comment beside a directive that is added for a module.
    pub reason: &'a dyn Fn(&str) -> String,
    /// Modules and tools, each with one that takes its place and its comments.
    pub successors: &'a [(Name, Name)],
}

/// The files as the model predicts them, or as go made them if the outcome was proved.
pub fn revisions<'a>(
    outcome: &'a Outcome,
    Remarks { reason, successors }: Remarks,
    proved: Option<&Proved>,
) -> Result<Vec<Revision<'a>>> {
    let (project, state) = (&outcome.project, &outcome.state);
    // A pin that joins its family needs no reason, and the printed commands would give it none.
    let pins = moved_pins::of(&[outcome]);
    let is_following =
        |path: &str| pins.iter().flat_map(|family| &family.lines).any(|line| line.path == path);
    let reason = &|path: &str| (!is_following(path)).then(|| reason(path));
    let revision = |document: &'a Document, text: Result<String, SyntaxError>, sums| {
        let text = text.and_then(|text| comments::restore(&document.text, &text, successors));
        let text = text.map_err(|error| error.in_file(project.name_of(&document.path)))?;
        Ok(Revision { document, text, sums })
    };
    let predict = |document: &'a Document, manifest: &Manifest, sums| {
        let Manifest { go, toolchain, tools, requires, replaces, excludes } = manifest;
        let wanted = Wanted { go: *go, toolchain: *toolchain, tools, requires, replaces, excludes, reason };
        revision(document, rewrite(&document.text, &wanted), sums)
    };
    let revise = |index: usize| {
        let document = &project.members[index].document;
        let Some(proved) = proved else { return predict(document, &state.manifests[index], None) };
        // What counts as tidy depends on the release of go, so its own text is taken.
        let (text, sums) = proved.dry_run.read(index)?;
        revision(document, adopt(&document.text, &text, reason), Some(sums))
    };
    let work_sums = proved.map(|proved| proved.dry_run.workspace_sums()).transpose()?.flatten();
    let work = project
        .work
        .iter()
        .zip(&state.work)
        .map(|(document, manifest)| predict(document, manifest, work_sums.clone()));
    commands::rewritten(outcome).into_iter().map(revise).chain(work).collect()
}

/// A unified diff, with files named as seen from `folder`.
pub fn diff(folder: &Path, revisions: &[Vec<Revision>], sources: &SourceEdits) -> String {
    let of_file = |(path, old, new): (&PathBuf, &String, &String)| {
        let (name, old, new) =
            (files::relative(path, folder), old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
        similar::TextDiff::from_lines(&old, &new)
            .unified_diff()
            .context_radius(2)
            .header(&format!("a/{name}"), &format!("b/{name}"))
            .to_string()
    };
    let modules = revisions
        .iter()
        .flatten()
        .map(|revision| (&revision.document.path, &revision.document.text, &revision.text));
    sources
        .files()
        .map(|source| (&source.path, &source.old, &source.new))
        .chain(modules)
        .map(of_file)
        .collect()
}

/// The lines that the revisions take out, with files named as seen from `folder`.
pub fn dropped_lines(folder: &Path, revisions: &[Vec<Revision>]) -> Result<Vec<DroppedLine>> {
    let mut lines = Vec::new();
    for Revision { document, text, .. } in revisions.iter().flatten() {
        let file = files::relative(&document.path, folder);
        for (verb, arguments) in edit::dropped(&document.text, text).map_err(|error| error.in_file(&file))? {
            lines.push(DroppedLine { file: file.clone(), verb: verb.to_owned(), arguments });
        }
    }
    Ok(lines)
}

#[derive(Default)]
pub struct Written {
    /// The files and vendor folders that have changed.
    pub paths: Vec<PathBuf>,
    /// Files that were copied into vendor/ from a release, and that no new release has.
    pub copies_gone: Vec<PathBuf>,
    /// Files in vendor/ that differed from their local folder.
    pub refreshed: Vec<PathBuf>,
}

/// Writes everything or nothing. There is one list of revisions for each proof.
pub fn commit(
    proofs: &[Proved],
    revisions: &[Vec<Revision>],
    successors: &[(Name, Name)],
    is_vendor_stale: bool,
    patience: Duration,
) -> Result<Written> {
    let mut written = Written::default();
    let Some(first) = proofs.first() else { return Ok(written) };
    let mut transaction = Transaction::begin(&first.outcome.project.folder, patience)?;
    for document in proofs.iter().flat_map(|proved| proved.outcome.project.documents()) {
        transaction.expect(&document.path, Some(&document.text));
        transaction.expect(&document.sums_path(), document.sums.as_deref());
    }
    for EditedFile { path, old, new } in first.outcome.scenario.sources.files() {
        transaction.expect(path, Some(old));
        transaction.write(path, new)?;
        written.paths.push(path.clone());
    }
    for revision in revisions.iter().flatten() {
        written.paths.extend(stage(&mut transaction, revision)?);
    }
    if is_vendor_stale || !written.paths.is_empty() {
        vendor::write_again(&mut transaction, proofs, successors, &mut written)?;
    }
    transaction.commit()?;
    Ok(written)
}

/// Returns the files that will change.
fn stage(
    transaction: &mut Transaction,
    Revision { document, text, sums }: &Revision,
) -> Result<Vec<PathBuf>> {
    let mut written = Vec::new();
    let old_sums = document.sums.as_deref().unwrap_or_default();
    if *text != document.text {
        transaction.write(&document.path, text)?;
        written.push(document.path.clone());
    }
    if let Some(sums) = sums.as_ref().filter(|sums| !sums.lines().eq(old_sums.lines())) {
        transaction.write(&document.sums_path(), &with_line_endings_of(old_sums, sums))?;
        written.push(document.sums_path());
    }
    Ok(written)
}
