//! Turns a plan into new file contents, and writes them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::plan::Plan;
use super::prove::Proved;
use crate::error::{Error, Result};
use crate::formats::modfile::edit::{Wanted, rewrite};
use crate::formats::modfile::{self, Dialect};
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
    let revise = |document: &'a Document, manifest: &Manifest, sums| {
        let Manifest { go, requires, replaces, excludes } = manifest;
        let wanted = Wanted { go: *go, requires, replaces, excludes, reason };
        let text = rewrite(&document.text, &wanted)
            .map_err(|error| error.in_file(project.name_of(&document.path)))?;
        Ok(Revision { document, text, sums })
    };
    let mut revisions = Vec::new();
    let mut work = state.work.clone();
    for index in commands::rewritten(&plan.outcome) {
        let (manifest, sums) = match proved {
            Some(proved) => {
                let (text, sums) = proved.rehearsal.read(index)?;
                let file = modfile::parse(&text, Dialect::Main(&|_, _| Err("go left it unresolved".into())));
                (Manifest::of(&file.map_err(|error| error.in_file("go's go.mod"))?), Some(sums))
            }
            None => (state.manifests[index].clone(), None),
        };
        work.iter_mut().for_each(|work| work.go = work.go.max(manifest.go));
        revisions.push(revise(&project.members[index].document, &manifest, sums)?);
    }
    if let (Some(document), Some(manifest)) = (&project.work, &work) {
        revisions.push(revise(document, manifest, None)?);
    }
    Ok(revisions)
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
) -> Result<Vec<String>> {
    let project = &outcome.project;
    let mut transaction = Transaction::default();
    let mut written = Vec::new();
    for document in project.documents() {
        transaction.expect(&document.path, Some(&document.text));
        transaction.expect(&document.sums_path(), document.sums.as_deref());
    }
    for revision in revisions {
        written.extend(stage(&mut transaction, revision)?.iter().map(|path| project.name_of(path)));
    }
    let failed = |why: String| Error::Refused(format!("nothing was written, because {why}"));
    let mut afterwards: Box<dyn FnOnce() -> Result<()>> = Box::new(|| Ok(()));
    if let (Some(vendor), Some(go)) = (outcome.vendor_to_update(), &project.store.go)
        && (is_vendor_stale || !written.is_empty())
    {
        written.push(project.name_of(&vendor.folder));
        match &project.work {
            None => transaction.replace_folder(&vendor.folder, |into| {
                let output = vec![format!("-o={}", into.display())];
                proved.rehearsal.run(0, None, &["mod", "vendor"], &output)?.map(drop).map_err(failed)
            })?,
            // go vendors a workspace only from its real files.
            Some(work) => {
                afterwards = Box::new(move || {
                    let mut folder = Transaction::default();
                    folder.replace_folder(&vendor.folder, |into| {
                        vendor_workspace(go, &work.path, into)?.map(drop).map_err(failed)
                    })?;
                    folder.commit_nested()
                });
            }
        }
    }
    transaction.commit(afterwards)?;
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
    let joined =
        |lines: &mut dyn Iterator<Item = &str>| lines.flat_map(|line| [line, newline]).collect::<String>();
    let sums = sums.as_ref().filter(|sums| !sums.lines().eq(old_sums.lines()));
    // If the process is killed between two renames, go.sum serves both the old go.mod and the new.
    if let Some(sums) = sums {
        let both: BTreeSet<&str> = old_sums.lines().chain(sums.lines()).collect();
        transaction.write(&document.sums_path(), &joined(&mut both.into_iter()))?;
    }
    if *text != document.text {
        transaction.write(&document.path, text)?;
        written.push(document.path.clone());
    }
    if let Some(sums) = sums {
        transaction.write(&document.sums_path(), &joined(&mut sums.lines()))?;
        written.push(document.sums_path());
    }
    Ok(written)
}
