//! One answer for the projects of a repository, which each have a graph of their own.

use std::cmp::Reverse;

use super::weight;
use crate::findings::{Notice, Removal, Requirer, Why};
use crate::formats::distinct;
use crate::formats::text::listing;

/// `answers` has the folder of each project that knows the module or package, and is not empty.
pub fn merge(mut answers: Vec<(String, Why)>) -> Why {
    // The highest version speaks for all, where only one can be told.
    answers.sort_by_key(|(_, why)| Reverse(why.modules.first().map(|module| module.version)));
    let mut whole = answers[0].1.clone();
    if answers.iter().any(|(_, why)| why.replaced_by != whole.replaced_by) {
        whole.replaced_by = None;
        whole.notices.extend(replacements(&answers));
    }
    for (_, why) in answers.into_iter().skip(1) {
        whole.complete &= why.complete;
        whole.modules = distinct(whole.modules.into_iter().chain(why.modules));
        add_requirers(&mut whole.required_by, why.required_by);
        add_removal(&mut whole.removal, why.removal);
        for chain in why.import_chains {
            if whole.import_chains.iter().all(|known| known.links != chain.links) {
                whole.import_chains.push(chain);
            }
        }
        for notice in why.notices {
            if !whole.notices.contains(&notice) {
                whole.notices.push(notice);
            }
        }
    }
    whole.import_chains.sort_by_key(weight);
    whole
}

/// For a module that the projects do not all replace alike.
fn replacements(answers: &[(String, Why)]) -> Vec<Notice> {
    let mut sources = Vec::from_iter(answers.iter().filter_map(|(_, why)| why.replaced_by.as_ref()));
    sources.sort();
    sources.dedup();
    let mut notices = Vec::new();
    for source in sources {
        let replacing = answers.iter().filter(|(_, why)| why.replaced_by.as_ref() == Some(source));
        let folders = listing(replacing.map(|(folder, _)| folder), 3);
        notices.push(Notice::Text(format!("It is replaced by {source} in {folders}.")));
    }
    notices
}

fn add_requirers(known: &mut Vec<Requirer>, more: Vec<Requirer>) {
    for requirer in more {
        let key = |of: &Requirer| (of.by, of.path, of.version);
        match known.iter_mut().find(|old| key(old) == key(&requirer)) {
            Some(old) => {
                old.direct |= requirer.direct;
                old.decides |= requirer.decides;
            }
            None => known.push(requirer),
        }
    }
}

fn add_removal(known: &mut Removal, more: Removal) {
    for dropped in more.dependencies {
        match known.dependencies.iter_mut().find(|old| old.module.path == dropped.module.path) {
            Some(old) => {
                old.modules_leaving = old.modules_leaving.max(dropped.modules_leaving);
                add_files(&mut old.files, dropped.files);
            }
            None => known.dependencies.push(dropped),
        }
    }
    for import in more.imports {
        match known.imports.iter_mut().find(|old| old.package == import.package) {
            Some(old) => add_files(&mut old.files, import.files),
            None => known.imports.push(import),
        }
    }
}

fn add_files(known: &mut Vec<String>, more: Vec<String>) {
    known.extend(more);
    known.sort();
    known.dedup();
}
