//! A heuristic for packages that a new major has moved: how far a new package is like an old one.
//!
//! containerd 2.0 moved `images` to `core/images`, and also has a `plugins/images`. Neither the path nor a few
//! common names tell which is the successor, so this file weighs the exported names, the code and the path.
//! The numbers were tuned on that release, which `scripts/check-containerd-map` checks.

use std::collections::BTreeSet;

use super::surface::{Candidate, Surface};
use crate::formats::module::split_major;

/// Two candidates whose scores are closer than this fit alike.
pub(super) const MARGIN: f64 = 0.1;

// A score adds these weights to the share of exported names and the share of the same code, each up to 1.
const WEIGHT_OF_SHARED_ELEMENT: f64 = 0.15;
/// How many equal elements at the end of the two paths count.
const MOST_SHARED_ELEMENTS: usize = 4;
const WEIGHT_OF_SAME_PLACE: f64 = 0.3;
const WEIGHT_OF_SAME_LAST_ELEMENT: f64 = 0.15;
const WEIGHT_OF_FORWARDING: f64 = 0.5;

// Shares of the old package's exported names that a candidate has.
const MOST_NAMES: f64 = 0.5;
const NEARLY_ALL_NAMES: f64 = 0.8;

// Numbers of shared names. One can be chance, so several are needed even where something else agrees.
const SEVERAL_NAMES: usize = 2;
const MANY_NAMES: usize = 5;
const SEVERAL_MARKS: usize = 4;

// Shares of the marks of both packages that they have in common.
const TRACE_OF_SAME_CODE: f64 = 0.1;
const SOME_SAME_CODE: f64 = 0.2;
const MUCH_SAME_CODE: f64 = 0.5;

/// Two packages are other code if they share less than one in so many of their strings and unexported names.
const OTHER_CODE_RATIO: usize = 5;

/// Where a candidate comes from. A path means more inside the module that has taken over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    NewModule,
    /// A module that a new one requires.
    RequiredModule,
}

/// How far a candidate is like the old package.
#[derive(Clone, Copy)]
pub struct Likeness {
    /// Of the names that the project uses, how many the candidate has and how many there are.
    pub used: (usize, usize),
    /// The same for all exported names of the old package.
    pub exported: (usize, usize),
    /// Both have the same folder in their modules.
    pub has_same_place: bool,
    /// The old package only hands on to the candidate.
    pub is_forwarded_to: bool,
    /// The project uses only aliases of the old package, and the candidate has their names.
    has_every_alias_in_use: bool,
    has_same_last_element: bool,
    /// How many elements the two paths share at their ends.
    shared_elements: usize,
    /// The candidate's folder is the old one, of several elements, below a new prefix.
    is_shifted: bool,
    /// The candidate is in a folder above the old one.
    is_parent: bool,
    /// Both have strings or unexported names, and hardly any of the same.
    is_other_code: bool,
    shared_marks: usize,
    /// The share of all their marks that both have.
    same_code: f64,
}

/// A version, such as the `v1` of `tasks/v1`, does not tell one package from another.
pub(super) fn last_element(path: &str) -> &str {
    let (unversioned, _) = split_major(path);
    unversioned.rsplit('/').find(|element| !is_version(element)).unwrap_or_default()
}

fn is_version(element: &str) -> bool {
    element.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric))
}

fn share(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

fn is_other_code(ours: &Surface, theirs: &Surface) -> bool {
    let shared = ours.inner_marks().filter(|mark| theirs.marks.contains(*mark)).count();
    let fewest = ours.inner_marks().count().min(theirs.inner_marks().count());
    OTHER_CODE_RATIO * shared < fewest
}

impl Likeness {
    pub(super) fn of(old: &Candidate, used: &BTreeSet<String>, new: &Candidate) -> Self {
        let ours = &old.surface;
        let theirs = &new.surface;
        let old_place = old.place();
        let new_place = new.place();
        let shared_names = ours.exported.intersection(&theirs.exported).count();
        let shared_marks = ours.marks.intersection(&theirs.marks).count();
        Self {
            used: (used.intersection(&theirs.exported).count(), used.len()),
            exported: (shared_names, ours.exported.len()),
            has_same_place: old_place == new_place,
            is_forwarded_to: ours.imports.contains(&new.path)
                && share(shared_names, ours.exported.len()) >= MOST_NAMES,
            has_every_alias_in_use: !used.is_empty()
                && used.is_subset(&ours.aliases)
                && used.is_subset(&theirs.exported),
            has_same_last_element: last_element(&old.path) == last_element(&new.path)
                || ours.name == theirs.name,
            shared_elements: old_place
                .rsplit('/')
                .zip(new.path.rsplit('/'))
                .take_while(|(a, b)| a == b)
                .count(),
            is_shifted: old_place.matches('/').count() > 1 && new_place.ends_with(old_place),
            is_parent: old_place.starts_with(&format!("{new_place}/")),
            is_other_code: is_other_code(ours, theirs),
            shared_marks,
            same_code: share(shared_marks, ours.marks.len() + theirs.marks.len() - shared_marks),
        }
    }

    pub(super) fn score(&self) -> f64 {
        let mut path = WEIGHT_OF_SHARED_ELEMENT * self.shared_elements.min(MOST_SHARED_ELEMENTS) as f64;
        if self.has_same_place {
            path += WEIGHT_OF_SAME_PLACE;
        }
        if self.has_same_last_element {
            path += WEIGHT_OF_SAME_LAST_ELEMENT;
        }
        let mut score = self.share_of_names() + self.same_code + path;
        if self.is_forwarded_to {
            score += WEIGHT_OF_FORWARDING;
        }
        score
    }

    pub(super) fn shared_names_in_use(&self) -> usize {
        self.used.0
    }

    fn shared_names(&self) -> usize {
        self.exported.0
    }

    fn old_names(&self) -> usize {
        self.exported.1
    }

    fn share_of_names(&self) -> f64 {
        share(self.shared_names(), self.old_names())
    }

    /// This is true of any candidate if the old package exports nothing.
    pub(super) fn has_most_names(&self) -> bool {
        self.old_names() == 0 || self.share_of_names() >= MOST_NAMES
    }

    fn has_all_names(&self) -> bool {
        self.shared_names() == self.old_names()
    }

    /// A few common names are no evidence, unless the path or the rest of the code agrees too.
    pub(super) fn is_plausible(&self, home: Home) -> bool {
        if self.is_forwarded_to && (self.shared_names() >= SEVERAL_NAMES || self.has_every_alias_in_use) {
            return true;
        }
        let is_in_new_module = home == Home::NewModule;
        let is_linked_by_path =
            self.has_same_place || self.has_same_last_element || (self.is_parent && is_in_new_module);
        if self.is_other_code && !is_linked_by_path {
            return false;
        }
        if is_in_new_module && (self.fits_by_place() || self.fits_as_parent()) {
            return true;
        }
        self.fits_by_last_element() || self.fits_by_code() || self.fits_by_names()
    }

    fn fits_by_place(&self) -> bool {
        let has_anything_in_common =
            self.shared_names() > 0 || self.old_names() == 0 || self.same_code > TRACE_OF_SAME_CODE;
        (self.has_same_place || self.is_shifted) && has_anything_in_common
    }

    fn fits_as_parent(&self) -> bool {
        self.is_parent && self.has_all_names() && self.shared_names() >= SEVERAL_NAMES
    }

    fn fits_by_last_element(&self) -> bool {
        if !self.has_same_last_element {
            return false;
        }
        if self.same_code >= SOME_SAME_CODE {
            return true;
        }
        self.share_of_names() >= MOST_NAMES
            && (self.shared_names() >= SEVERAL_NAMES || self.same_code >= TRACE_OF_SAME_CODE)
    }

    fn fits_by_code(&self) -> bool {
        self.same_code >= MUCH_SAME_CODE
            && self.has_most_names()
            && (self.shared_marks >= SEVERAL_MARKS || self.has_all_names())
    }

    fn fits_by_names(&self) -> bool {
        self.share_of_names() >= NEARLY_ALL_NAMES && self.shared_names() >= MANY_NAMES
    }
}

/// Whether `new` is what has become of `sibling`, another package of the old release, and only looks like `old`.
/// `ours` is the likeness of `old` and `new`.
pub(super) fn belongs_to(sibling: &Candidate, old: &Candidate, new: &Candidate, ours: &Likeness) -> bool {
    let theirs = Likeness::of(sibling, &BTreeSet::new(), new);
    let had = old.surface.exported.intersection(&sibling.surface.exported).count();
    let has_gained_our_names = share(had, ours.shared_names()) < MOST_NAMES && ours.shared_names() > 0;
    if sibling.path == new.path || (theirs.has_same_place && theirs.has_most_names()) {
        // A package is often merged into its parent.
        return !(ours.is_parent && has_gained_our_names);
    }
    let hands_on_to_it = ours.is_forwarded_to
        || (old.surface.imports.contains(&sibling.path) && had == old.surface.exported.len());
    !has_gained_our_names && !hands_on_to_it && theirs.score() > ours.score() - MARGIN
}
