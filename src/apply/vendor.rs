//! Has go write the vendor folders again, and keeps what people have done there.

use std::path::Path;

use super::prove::Proved;
use super::write::Written;
use crate::error::{Error, Result};
use crate::formats::Name;
use crate::io::Origin;
use crate::io::go::dry_run::{Said, vendor_module, vendor_workspace};
use crate::io::mirror::Mirror;
use crate::io::write::transaction::Transaction;
use crate::resolve::Outcome;
use crate::resolve::project::vendor::Vendor;
use crate::resolve::scenario::commands;

/// Fails if the plan cannot be carried out without harm to a vendor folder.
pub fn check(outcome: &Outcome) -> Result<()> {
    let project = &outcome.project;
    if let Some((vendor, edits)) = commands::lost_patches(outcome).first() {
        return Err(edits.would_be_lost(&project.name_of(&vendor.folder)));
    }
    for (_, vendor) in to_write(outcome) {
        for edits in vendor.patched_modules() {
            if let Origin::Folder(folder) = &edits.origin
                && outcome.scenario.sources.files().any(|file| file.path.starts_with(folder))
            {
                return Err(edits.would_be_lost(&project.name_of(&vendor.folder)));
            }
        }
    }
    match &project.idle_vendor {
        Some(vendor) if vendor.is_foreign && outcome.wakes_vendor() => Err(Error::advised(
            format!(
                "nothing was written, because with the new go line go would build from {}/, which it did not write",
                project.name_of(&vendor.folder)
            ),
            "give that folder another name, or set GOFLAGS=-mod=mod",
        )),
        _ => Ok(()),
    }
}

/// Each folder with its member, or without one for that of the workspace.
fn to_write(outcome: &Outcome) -> Vec<(Option<usize>, &Vendor)> {
    let members =
        commands::member_vendors(outcome).into_iter().map(|(member, vendor)| (Some(member), vendor));
    let only_member = outcome.project.work.is_none().then_some(0);
    members.chain(outcome.vendor_to_update().map(|vendor| (only_member, vendor))).collect()
}

pub(super) fn write_again(
    transaction: &mut Transaction,
    proofs: &[Proved],
    successors: &[(Name, Name)],
    written: &mut Written,
) -> Result<()> {
    let mut folders = Vec::new();
    for proved in proofs {
        // Somebody may have worked there while the search ran.
        let found = to_write(proved.outcome).into_iter();
        folders.extend(found.map(|(member, vendor)| (proved, member, vendor, vendor.read_edits())));
    }
    // go vendors a workspace only from its real files, and copies real files from a local folder.
    if folders
        .iter()
        .any(|(proved, member, ..)| member.is_none() || !proved.outcome.scenario.sources.is_empty())
    {
        transaction.apply()?;
    }
    for (proved, member, vendor, edits) in folders {
        let dropped = transaction.replace_folder(&vendor.folder, |into| {
            run_go(proved, member, into)?;
            edits.carry_over(into, successors, &proved.outcome.project.store)
        })?;
        written.paths.push(vendor.folder.clone());
        written.copies_gone.extend(dropped.copies.iter().map(|name| vendor.folder.join(name)));
        written.refreshed.extend(dropped.outdated.iter().map(|name| vendor.folder.join(name)));
    }
    Ok(())
}

fn run_go(Proved { outcome, dry_run, .. }: &Proved, member: Option<usize>, into: &Path) -> Result<()> {
    let said = match (member, &outcome.project.go, &outcome.project.work) {
        (None, Some(go), Some(work)) => vendor_workspace(go, &work.path, into)?,
        _ => {
            dry_run.run(member.unwrap_or(0), None, &["mod", "vendor"], &[format!("-o={}", into.display())])?
        }
    };
    said.map(drop).map_err(|why| Error::Refused(format!("nothing was written, because {why}")))
}

/// Writes the vendor folders in a copy whose module files and source are those of the outcome. That is no plan,
/// so the patches of a module that moves are left behind.
pub fn write_in_copy(outcome: &Outcome, successors: &[(Name, Name)], mirror: &Mirror) -> Result<Said> {
    let project = &outcome.project;
    let Some(go) = &project.go else { return Ok(Ok(String::new())) };
    for (member, vendor) in to_write(outcome) {
        mirror.remove(&vendor.folder)?;
        let into = mirror.place_of(&vendor.folder);
        let said = match (member, &project.work) {
            (None, Some(work)) => vendor_workspace(go, &mirror.place_of(&work.path), &into)?,
            _ => vendor_module(go, &mirror.place_of(project.members[member.unwrap_or(0)].folder()))?,
        };
        if said.is_err() {
            return Ok(said);
        }
        let view = member.and_then(|member| outcome.view_of(member)).unwrap_or(outcome.view());
        let mut edits = vendor.read_edits();
        edits.modules.retain(|edits| edits.patched.is_empty() || view.keeps(edits));
        edits.carry_over(&into, successors, &project.store)?;
    }
    Ok(Ok(String::new()))
}
