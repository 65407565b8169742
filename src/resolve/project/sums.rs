//! Compares what go would read with go.sum. Mirrors the checks of modfetch/fetch.go.

use super::member::Document;
use crate::error::{Error, Result};
use crate::formats::gosum::{Covers, GoSum};
use crate::formats::{Module, Name, Set};
use crate::io::{Failure, Lack};
use crate::resolve::{Found, Outcome, Trouble};

/// The releases that the outcome has read. The sum is absent where go refused the download for its sum.
fn read_releases(outcome: &Outcome) -> Vec<(Module, Covers, Option<Name>)> {
    let (store, mut read) = (&outcome.project.store, Set::default());
    for view in &outcome.views {
        let (scope, graph) = (view.scope(), view.graph());
        let opened = view.packages.list.iter().flat_map(|p| p.providers().iter().chain(&p.passed_over));
        let unopened = view.packages.list.iter().filter_map(|loaded| match &loaded.found {
            Found::Unknown(module, _) => Some(module),
            _ => None,
        });
        let contents = opened.chain(unopened).map(|module| (*module, Covers::Contents));
        let mod_files = graph.modules().filter(|module| graph.pruning_of(*module).is_some());
        let all: Set<_> = contents.chain(mod_files.map(|module| (module, Covers::ModFile))).collect();
        read.extend(all.into_iter().filter_map(|(module, covers)| Some((scope.release(module)?, covers))));
    }
    let unread = outcome.faults.iter().filter(|(_, fault)| matches!(fault.trouble, Trouble::Unavailable(_)));
    read.extend(unread.filter_map(|(scope, fault)| Some((scope.release(fault.module)?, Covers::ModFile))));
    let with_sum = |(release, covers)| {
        let sum = match covers {
            Covers::Contents => store.tree(release).map(|tree| tree.extraction.as_ref().map(|copy| copy.sum)),
            Covers::ModFile => store.mod_file(release).map(|file| file.sum),
        };
        match sum {
            Ok(sum) => Some((release, covers, Some(sum?))),
            Err(Failure { lack, message }) => {
                let is_about_it = message.contains("/go.mod: checksum") == (covers == Covers::ModFile);
                (lack == Lack::Mismatch && is_about_it).then_some((release, covers, None))
            }
        }
    };
    read.into_iter().filter_map(with_sum).collect()
}

/// Fails where go would stop with "checksum mismatch".
pub fn check(outcome: &Outcome) -> Result<()> {
    let project = &outcome.project;
    if !project.has_modules() {
        return Ok(());
    }
    let read = read_releases(outcome);
    let first_mismatch = |document: &Document| {
        let sums = GoSum::parse(document.sums.as_deref()?);
        let wrong = read.iter().filter_map(|(release, covers, sum)| {
            let (listed, line) = sums.get(*release, *covers)?;
            (sum.as_deref() != Some(listed)).then_some((line, *release))
        });
        wrong.min().map(|(line, release)| (project.name_of(&document.sums_path()), line, release))
    };
    match project.documents().find_map(first_mismatch) {
        Some((file, line, release)) => Err(Error::advised(
            format!(
                "{file}:{line}: checksum mismatch: {release} is not what this line describes, so go refuses it"
            ),
            "restore the line from version control; if it is right, the download has been changed, \
             and `go clean -modcache` fetches it again",
        )),
        None => Ok(()),
    }
}
