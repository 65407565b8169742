//! Turns a plan into new file contents, and writes them.

use std::path::PathBuf;
use std::time::Duration;

use super::plan::Plan;
use super::prove::Proved;
use crate::error::{Error, Result, SyntaxError};
use crate::formats::modfile::edit::{Wanted, adopt, rewrite};
use crate::outside::rehearsal::vendor_workspace;
use crate::outside::transaction::Transaction;
use crate::resolve::member::Document;
use crate::resolve::{Manifest, Outcome, Project, commands};

/// A go.mod or go.work with its new text, and the new checksums if go has made them.
pub struct Revision<'a> {
    pub document: &'a Document,
    pub text: String,
    pub sums: Option<String>,
}

/// The files as the model predicts them, or as go made them if the plan was proved.
pub fn revisions<'a>(
    plan: &'a Plan,
    reason: &dyn Fn(&str) -> String,
    proved: Option<&Proved>,
) -> Result<Vec<Revision<'a>>> {
    let (project, state) = (&plan.outcome.project, &plan.outcome.state);
    let fault = |document: &Document| {
        let name = project.name_of(&document.path);
        move |error: SyntaxError| error.in_file(name)
    };
    let predict = |document: &'a Document, manifest: &Manifest| {
        let Manifest { go, toolchain, tools, requires, replaces, excludes } = manifest;
        let wanted = Wanted { go: *go, toolchain: *toolchain, tools, requires, replaces, excludes, reason };
        Ok(Revision {
            document,
            text: rewrite(&document.text, &wanted).map_err(fault(document))?,
            sums: None,
        })
    };
    let revise = |index: usize| {
        let document = &project.members[index].document;
        let Some(proved) = proved else { return predict(document, &state.manifests[index]) };
        // What counts as tidy depends on the release of go, so its own text is taken.
        let (text, sums) = proved.rehearsal.read(index)?;
        Ok(Revision {
            document,
            text: adopt(&document.text, &text, reason).map_err(fault(document))?,
            sums: Some(sums),
        })
    };
    let work = project.work.iter().zip(&state.work).map(|(document, manifest)| predict(document, manifest));
    commands::rewritten(&plan.outcome).into_iter().map(revise).chain(work).collect()
}

pub fn diff(project: &Project, revisions: &[Revision]) -> String {
    let of_file = |revision: &Revision| {
        let name = project.name_of(&revision.document.path);
        let (old, new) = (revision.document.text.replace("\r\n", "\n"), revision.text.replace("\r\n", "\n"));
        similar::TextDiff::from_lines(&old, &new)
            .unified_diff()
            .context_radius(2)
            .header(&format!("a/{name}"), &format!("b/{name}"))
            .to_string()
    };
    revisions.iter().map(of_file).collect()
}

/// Writes everything or nothing, and returns the names of what changed.
pub fn commit(
    outcome: &Outcome,
    revisions: &[Revision],
    proved: &Proved,
    is_vendor_stale: bool,
    patience: Duration,
) -> Result<Vec<String>> {
    let project = &outcome.project;
    let mut transaction = Transaction::begin(&project.folder, patience)?;
    let mut written = Vec::new();
    for document in project.documents() {
        transaction.expect(&document.path, Some(&document.text));
        transaction.expect(&document.sums_path(), document.sums.as_deref());
    }
    for revision in revisions {
        written.extend(stage(&mut transaction, revision)?.iter().map(|path| project.name_of(path)));
    }
    let failed = |why: String| Error::Refused(format!("nothing was written, because {why}"));
    if let (Some(vendor), Some(go)) = (outcome.vendor_to_update(), &project.go)
        && (is_vendor_stale || !written.is_empty())
    {
        written.push(project.name_of(&vendor.folder));
        if project.work.is_some() {
            // go vendors a workspace only from its real files.
            transaction.apply()?;
        }
        transaction.replace_folder(&vendor.folder, |into| {
            let said = match &project.work {
                Some(work) => vendor_workspace(go, &work.path, into),
                None => {
                    proved.rehearsal.run(0, None, &["mod", "vendor"], &[format!("-o={}", into.display())])
                }
            };
            said?.map(drop).map_err(failed)
        })?;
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
    let sums = sums.as_ref().filter(|sums| !sums.lines().eq(old_sums.lines()));
    if *text != document.text {
        transaction.write(&document.path, text)?;
        written.push(document.path.clone());
    }
    if let Some(sums) = sums {
        transaction.write(
            &document.sums_path(),
            &sums.lines().flat_map(|line| [line, newline]).collect::<String>(),
        )?;
        written.push(document.sums_path());
    }
    Ok(written)
}
