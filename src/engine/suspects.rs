//! `modclash explain -` on the output of `go test`: the changed modules that the failing packages import.
//!
//! It runs no test, so these are suspects and no more.

use std::collections::BTreeMap;

use super::base::Base;
use super::repository::Repository;
use super::session::{Session, TypeCheck, present};
use crate::error::Result;
use crate::findings::{Change, Suspects, SuspectsOfPackage};
use crate::formats::Name;
use crate::io::git::WorkTree;
use crate::rules::{Analysis, changes};
use crate::testing::modules_imported_by;

/// `failures` has the failing tests of each package.
pub fn find(session: &Session, failures: BTreeMap<Name, Vec<String>>) -> Result<Suspects> {
    let mut repository = Repository::open(session)?;
    let parts = repository.resolve(session, TypeCheck::Needless)?;
    let mut found = Suspects { base: None, packages: Vec::new() };
    let mut all_changes = vec![Vec::new(); parts.len()];
    for revision in likely_bases(session) {
        let Ok(changes) = changes_since(session, &repository, &parts, &revision) else { continue };
        if changes.iter().any(|changes| !changes.is_empty()) {
            (found.base, all_changes) = (Some(revision), changes);
            break;
        }
    }
    for (package, tests) in failures {
        let owner = parts.iter().zip(&all_changes).find(|(part, _)| part.outcome.project.owns(&package));
        let mut suspects = SuspectsOfPackage { package, tests, is_own: owner.is_some(), changes: Vec::new() };
        if let Some((part, changes)) = owner {
            let imported = modules_imported_by(part.outcome.view(), package);
            for change in changes {
                if let Some(&direct) = imported.get(&change.path) {
                    suspects.changes.push(Change { direct, ..change.clone() });
                }
            }
        }
        suspects.changes.sort_by_key(|change| (!change.direct, change.path));
        found.packages.push(suspects);
    }
    Ok(found)
}

/// The change may be uncommitted, on a branch, or the last commit.
fn likely_bases(session: &Session) -> Vec<String> {
    let Ok(work_tree) = WorkTree::find(&session.folder, session.settings.timeout) else { return Vec::new() };
    let mut revisions = vec!["HEAD".to_owned()];
    match work_tree.default_branch(true) {
        Ok(branch) => revisions.push(branch),
        Err(_) => revisions.extend(["origin/main", "origin/master", "main", "master"].map(str::to_owned)),
    }
    revisions.push("HEAD~1".to_owned());
    revisions
}

/// For each project, the modules that differ from those of the revision.
fn changes_since(
    session: &Session,
    repository: &Repository,
    parts: &[Analysis],
    revision: &str,
) -> Result<Vec<Vec<Change>>> {
    let base = Base::read(session, revision)?;
    let mut all = Vec::new();
    for (part, Analysis { outcome, analyzer, .. }) in repository.parts.iter().zip(parts) {
        let mut changes = Vec::new();
        if base.touches(&part.project)
            && let Some(earlier) = base.project_like(&part.project, &part.config)?
        {
            let earlier = present(earlier?, analyzer)?;
            changes = changes::between(&earlier, earlier.graph(), outcome, outcome.graph());
        }
        all.push(changes);
    }
    Ok(all)
}
