//! How far a package of the new release is like one of the old.

use std::collections::BTreeSet;

use super::surface::Candidate;
use crate::formats::module::split_major;

/// Two candidates whose scores are closer than this fit alike.
pub(super) const MARGIN: f64 = 0.1;

/// How far a candidate is like the old package. Each count is of how many it has, and of how many there are.
#[derive(Clone, Copy)]
pub struct Likeness {
    pub used: (usize, usize),
    pub exported: (usize, usize),
    pub has_same_place: bool,
    /// The old package only hands on to it.
    pub is_forwarded_to: bool,
    /// The project uses only aliases of the old package, and it has their names.
    has_every_alias_in_use: bool,
    has_same_last_element: bool,
    /// Its folder is the old one, of several elements, below a new prefix.
    is_shifted: bool,
    /// It is in a folder above the old one's.
    is_parent: bool,
    /// Both have strings or unexported names, and hardly any of the same.
    is_other_code: bool,
    shared_marks: usize,
    same_code: f64,
    pub(super) score: f64,
}

/// A version, such as the `v1` of `tasks/v1`, does not tell one package from another.
pub(super) fn last_element(path: &str) -> &str {
    let is_version =
        |element: &str| element.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    split_major(path).0.rsplit('/').find(|element| !is_version(element)).unwrap_or_default()
}

fn share((part, whole): (usize, usize)) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

impl Likeness {
    pub(super) fn of(old: &Candidate, used: &BTreeSet<String>, new: &Candidate) -> Self {
        let (ours, theirs) = (&old.surface, &new.surface);
        let count = |names: &BTreeSet<String>| (names.intersection(&theirs.exported).count(), names.len());
        let folder = |package: &Candidate| package.path[package.module.path.len()..].to_owned();
        let (old_folder, new_folder) = (folder(old), folder(new));
        let shared_ending =
            old_folder.rsplit('/').zip(new.path.rsplit('/')).take_while(|(a, b)| a == b).count();
        let shared_marks = ours.marks.intersection(&theirs.marks).count();
        let shared_inner = ours.inner_marks().filter(|mark| theirs.marks.contains(*mark)).count();
        let fewest_inner = ours.inner_marks().count().min(theirs.inner_marks().count());
        let mut likeness = Self {
            used: count(used),
            exported: count(&ours.exported),
            has_same_place: old_folder == new_folder,
            is_forwarded_to: ours.imports.contains(&new.path) && share(count(&ours.exported)) >= 0.5,
            has_every_alias_in_use: !used.is_empty()
                && used.is_subset(&ours.aliases)
                && used.is_subset(&theirs.exported),
            has_same_last_element: last_element(&old.path) == last_element(&new.path)
                || ours.name == theirs.name,
            is_shifted: old_folder.matches('/').count() > 1 && new_folder.ends_with(&old_folder),
            is_parent: old_folder.starts_with(&format!("{new_folder}/")),
            is_other_code: 5 * shared_inner < fewest_inner,
            shared_marks,
            same_code: share((shared_marks, ours.marks.len() + theirs.marks.len() - shared_marks)),
            score: 0.0,
        };
        let place = 0.15 * shared_ending.min(4) as f64
            + if likeness.has_same_place { 0.3 } else { 0.0 }
            + if likeness.has_same_last_element { 0.15 } else { 0.0 };
        likeness.score = share(likeness.exported)
            + likeness.same_code
            + place
            + if likeness.is_forwarded_to { 0.5 } else { 0.0 };
        likeness
    }

    /// A few common names are no evidence, unless the path or the rest of the code agrees too.
    pub(super) fn is_plausible(&self, is_in_new_module: bool) -> bool {
        let (exported, has_names) = (share(self.exported), self.exported.1 > 0);
        if self.is_forwarded_to && (self.exported.0 >= 2 || self.has_every_alias_in_use) {
            return true;
        }
        let is_linked_by_path =
            self.has_same_place || self.has_same_last_element || (self.is_parent && is_in_new_module);
        if self.is_other_code && !is_linked_by_path {
            return false;
        }
        ((self.has_same_place || self.is_shifted)
            && is_in_new_module
            && (self.exported.0 > 0 || !has_names || self.same_code > 0.1))
            || (self.has_same_last_element
                && (self.same_code >= 0.2
                    || (exported >= 0.5 && (self.exported.0 >= 2 || self.same_code >= 0.1))))
            || (self.same_code >= 0.5
                && (exported >= 0.5 || !has_names)
                && (self.shared_marks >= 4 || self.exported.0 == self.exported.1))
            || (exported >= 0.8 && self.exported.0 >= 5)
            || (self.is_parent
                && is_in_new_module
                && self.exported.0 == self.exported.1
                && self.exported.0 >= 2)
    }

    /// Whether it has at least half of the exported names. It has all of none.
    pub(super) fn has_most_names(&self) -> bool {
        2 * self.exported.0 >= self.exported.1
    }
}

/// Whether `new` is what has become of `sibling`, another package of the old release, and only looks like `old`.
/// `ours` is the likeness of `old` and `new`.
pub(super) fn belongs_to(sibling: &Candidate, old: &Candidate, new: &Candidate, ours: &Likeness) -> bool {
    let theirs = Likeness::of(sibling, &BTreeSet::new(), new);
    let had = old.surface.exported.intersection(&sibling.surface.exported).count();
    let has_gained_our_names = 2 * had < ours.exported.0;
    if sibling.path == new.path || (theirs.has_same_place && theirs.has_most_names()) {
        // A package is often merged into its parent.
        return !(ours.is_parent && has_gained_our_names);
    }
    let hands_on_to_it = ours.is_forwarded_to
        || (old.surface.imports.contains(&sibling.path) && had == old.surface.exported.len());
    !has_gained_our_names && !hands_on_to_it && theirs.score > ours.score - MARGIN
}
