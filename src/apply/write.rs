//! Turns outcomes into new file contents, and writes them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::SourceEdit;
use super::prove::Proved;
use crate::error::{Error, Result, SyntaxError};
use crate::formats::modfile::edit::{Wanted, adopt, rewrite};
use crate::io::dry_run::{Said, vendor_workspace};
use crate::io::files;
use crate::io::transaction::Transaction;
use crate::resolve::member::Document;
use crate::resolve::{Manifest, Outcome, commands};

/// A go.mod or go.work with its new text, and the new checksums if go has made them.
pub struct Revision<'a> {
    pub document: &'a Document,
    pub text: String,
    pub sums: Option<String>,
}

/// The files as the model predicts them, or as go made them if the outcome was proved.
/// `reason` gives the comment beside a directive that is added for a module.
pub fn revisions<'a>(
    outcome: &'a Outcome,
    reason: &dyn Fn(&str) -> String,
    proved: Option<&Proved>,
) -> Result<Vec<Revision<'a>>> {
    let (project, state) = (&outcome.project, &outcome.state);
    let fault = |document: &Document| {
        let name = project.name_of(&document.path);
        move |error: SyntaxError| error.in_file(name)
    };
    let predict = |document: &'a Document, manifest: &Manifest, sums| {
        let Manifest { go, toolchain, tools, requires, replaces, excludes } = manifest;
        let wanted = Wanted { go: *go, toolchain: *toolchain, tools, requires, replaces, excludes, reason };
        Ok(Revision { document, text: rewrite(&document.text, &wanted).map_err(fault(document))?, sums })
    };
    let revise = |index: usize| {
        let document = &project.members[index].document;
        let Some(proved) = proved else { return predict(document, &state.manifests[index], None) };
        // What counts as tidy depends on the release of go, so its own text is taken.
        let (text, sums) = proved.dry_run.read(index)?;
        Ok(Revision {
            document,
            text: adopt(&document.text, &text, reason).map_err(fault(document))?,
            sums: Some(sums),
        })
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
pub fn diff(folder: &Path, revisions: &[Vec<Revision>], sources: &[SourceEdit]) -> String {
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
        .iter()
        .map(|source| (&source.path, &source.old, &source.new))
        .chain(modules)
        .map(of_file)
        .collect()
}

/// Writes everything or nothing, and returns what changed. There is one list of revisions for each proof.
pub fn commit(
    proofs: &[Proved],
    revisions: &[Vec<Revision>],
    sources: &[SourceEdit],
    is_vendor_stale: bool,
    patience: Duration,
) -> Result<Vec<PathBuf>> {
    let Some(first) = proofs.first() else { return Ok(Vec::new()) };
    let mut transaction = Transaction::begin(&first.outcome.project.folder, patience)?;
    let mut written = Vec::new();
    for document in proofs.iter().flat_map(|proved| proved.outcome.project.documents()) {
        transaction.expect(&document.path, Some(&document.text));
        transaction.expect(&document.sums_path(), document.sums.as_deref());
    }
    for SourceEdit { path, old, new } in sources {
        transaction.expect(path, Some(old));
        transaction.write(path, new)?;
        written.push(path.clone());
    }
    for revision in revisions.iter().flatten() {
        written.extend(stage(&mut transaction, revision)?);
    }
    if is_vendor_stale || !written.is_empty() {
        for proved in proofs {
            written.extend(vendor(&mut transaction, proved)?);
        }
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
    let newline = if old_sums.contains("\r\n") { "\r\n" } else { "\n" };
    if *text != document.text {
        transaction.write(&document.path, text)?;
        written.push(document.path.clone());
    }
    if let Some(sums) = sums.as_ref().filter(|sums| !sums.lines().eq(old_sums.lines())) {
        transaction.write(
            &document.sums_path(),
            &sums.lines().flat_map(|line| [line, newline]).collect::<String>(),
        )?;
        written.push(document.sums_path());
    }
    Ok(written)
}

/// Has go make each vendor folder of a project again, and returns those folders.
fn vendor(transaction: &mut Transaction, Proved { outcome, dry_run, .. }: &Proved) -> Result<Vec<PathBuf>> {
    let project = &outcome.project;
    let done = |said: Result<Said>| {
        said?.map(drop).map_err(|why| Error::Refused(format!("nothing was written, because {why}")))
    };
    let mut vendors = commands::member_vendors(outcome);
    vendors.extend(
        outcome.vendor_to_update().filter(|_| project.work.is_none()).map(|vendor| (0, vendor.clone())),
    );
    let mut folders = Vec::new();
    for (member, vendor) in vendors {
        transaction.replace_folder(&vendor.folder, |into| {
            done(dry_run.run(member, None, &["mod", "vendor"], &[format!("-o={}", into.display())]))
        })?;
        folders.push(vendor.folder);
    }
    if let (Some(vendor), Some(go), Some(work)) = (outcome.vendor_to_update(), &project.go, &project.work) {
        // go vendors a workspace only from its real files.
        transaction.apply()?;
        transaction.replace_folder(&vendor.folder, |into| done(vendor_workspace(go, &work.path, into)))?;
        folders.push(vendor.folder.clone());
    }
    Ok(folders)
}
