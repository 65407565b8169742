//! What was asked for and not had.

use crate::findings::{Finding, Headline, Note, Notice, Rule, Severity};
use crate::formats::module::major_fits;
use crate::formats::text::listing;
use crate::io::{Lack, Miss};

fn names<'a>(misses: impl Iterator<Item = &'a Miss>) -> Option<String> {
    let name = |miss: &Miss| {
        miss.version.map_or(miss.path.to_string(), |version| format!("{} {version}", miss.path))
    };
    let mut names: Vec<String> = misses.map(name).collect();
    names.dedup();
    (!names.is_empty()).then(|| listing(names, 3))
}

/// The limits that misses put on a search for fixes.
pub fn in_a_search(misses: &[Miss]) -> Vec<Notice> {
    // `go get` also asks the shorter paths of a module for its version, which they cannot have.
    // And a placeholder is looked up only to see that it needs a pin.
    let could_exist = |miss: &&Miss| {
        miss.version.is_none_or(|version| major_fits(&miss.path, version) && !version.is_placeholder())
    };
    let refused = names(misses.iter().filter(could_exist).filter(|miss| miss.failure.lack == Lack::Refused));
    let refused = refused.map(|names| format!("The proxy refused {names}, so the search passed over that."));
    let unknown = misses.iter().filter(|miss| matches!(miss.failure.lack, Lack::Unreachable | Lack::Offline));
    let why = unknown.clone().next().map(|miss| miss.failure.message);
    let unknown = names(unknown).zip(why).map(|(names, why)| {
        format!("There may be a better answer, since {names} could not be looked up: {why}.")
    });
    refused.map(Notice::Aside).into_iter().chain(unknown.map(Notice::Text)).collect()
}

/// The finding for servers that still failed after several tries.
pub fn outage(misses: &[Miss]) -> Option<Finding> {
    let outages = misses.iter().filter(|miss| miss.failure.lack == Lack::Outage);
    let message = format!("a server failed to answer about {}", names(outages.clone())?);
    let first = outages.take(1).map(|miss| Note::Failed(miss.failure.message));
    let notes = first
        .chain([Note::Text("anything in this report may rest on that; run it again later".into())])
        .collect();
    Some(Finding { notes, ..Finding::new(Rule::NotChecked, Severity::Warning, Headline::Text(message)) })
}

pub fn unfinished_write(journal: &str) -> String {
    format!(
        "A --write was interrupted or is still running ({journal}), so the module files may not belong together. \
         The next `modclash fix --write` clears that up."
    )
}
