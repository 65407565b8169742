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

/// The failing tests of each package.
type Failures = BTreeMap<Name, Vec<String>>;

/// Looks at the modules below the folder too, if one of the packages is theirs.
pub fn find(mut session: Session, failures: &Failures) -> Result<Suspects> {
    let own_packages = |found: &Result<Suspects>| match found {
        Ok(suspects) => suspects.packages.iter().filter(|package| package.is_own).count(),
        Err(_) => 0,
    };
    let found = find_in_repository(&session, failures);
    if session.settings.recursive || own_packages(&found) == failures.len() {
        return found;
    }
    session.settings.recursive = true;
    let wider = find_in_repository(&session, failures);
    if own_packages(&wider) > own_packages(&found) { wider } else { found }
}

/// The base is the first under which a failing package has a suspect, or else the first with any change.
fn find_in_repository(session: &Session, failures: &Failures) -> Result<Suspects> {
    let mut repository = Repository::open(session)?;
    let parts = repository.resolve(session, TypeCheck::Needless)?;
    let is_recursive = session.settings.recursive;
    let packages = of_packages(&parts, &vec![Vec::new(); parts.len()], failures);
    let mut found = Suspects { base: None, is_recursive, packages };
    for revision in likely_bases(session) {
        let Ok(changes) = changes_since(session, &repository, &parts, &revision) else { continue };
        let packages = of_packages(&parts, &changes, failures);
        if packages.iter().any(|package| !package.changes.is_empty()) {
            return Ok(Suspects { base: Some(revision), is_recursive, packages });
        }
        if found.base.is_none() && changes.iter().any(|changes| !changes.is_empty()) {
            found.base = Some(revision);
        }
    }
    Ok(found)
}

/// `changes` has an entry for each project.
fn of_packages(parts: &[Analysis], changes: &[Vec<Change>], failures: &Failures) -> Vec<SuspectsOfPackage> {
    let mut packages = Vec::new();
    for (package, tests) in failures.clone() {
        let owner = parts.iter().zip(changes).find(|(part, _)| part.outcome.project.owns(&package));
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
        packages.push(suspects);
    }
    packages
}

/// The change may be on a branch, uncommitted, or the last commit. A branch includes what is uncommitted.
fn likely_bases(session: &Session) -> Vec<String> {
    let Ok(work_tree) = WorkTree::find(&session.folder, session.settings.timeout) else { return Vec::new() };
    let mut revisions = match work_tree.default_branch(true) {
        Ok(branch) => vec![branch],
        Err(_) => ["origin/main", "origin/master", "main", "master"].map(str::to_owned).to_vec(),
    };
    revisions.extend(["HEAD", "HEAD~1"].map(str::to_owned));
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
