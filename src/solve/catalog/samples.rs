//! Heuristics that pass over releases unread, each for a case in which reading them all takes gigabytes.
//!
//! They are guesses, so a search that would end in vain goes through those releases after all.

use std::rc::Rc;

use super::Catalog;
use crate::formats::target::Target;
use crate::formats::{Module, Name, Version};
use crate::rules::known_splits;
use crate::solve::conflicts::{Aspect, Term};

/// A module with no more releases than this has only milestones.
const FEW_RELEASES: usize = 24;

impl Catalog<'_> {
    /// Whether the term is likely to be true of a version that has not been read.
    pub fn seems_alike(&self, term: &Term, version: Version, target: Target) -> bool {
        let module = term.module.at(version);
        if module == term.module || self.is_observed(module, term.aspect, target) {
            return false;
        }
        let seems_alike = match term.aspect {
            // cloud.google.com/go had the packages of its submodules for a hundred releases.
            Aspect::Contains { child, .. } => known_splits::contains(module, child) == Some(true),
            Aspect::Claims { package, key } => self.has_lasting_claim(module, package, key),
            _ => false,
        };
        if seems_alike {
            self.sampled.borrow_mut().insert((module, term.aspect));
        }
        seems_alike
    }

    /// An SQL driver registers its name in every release. So a claim that the present release and one beyond
    /// `module` both make is taken to be made in between. The farthest is read first, and then ever nearer ones.
    fn has_lasting_claim(&self, module: Module, package: Name, key: u64) -> bool {
        let claims = |version: Version| self.claims(module.at(version), package, key) == Ok(true);
        let Some(present) = self.present(module.path).filter(|present| claims(*present)) else {
            return false;
        };
        let mut beyond = self.candidates(module.path).to_vec();
        if module.version > present {
            beyond.retain(|version| *version > module.version);
        } else {
            beyond.retain(|version| *version < module.version);
            beyond.reverse();
        }
        let mut distance = beyond.len();
        while distance > 0 {
            if claims(beyond[distance - 1]) {
                return true;
            }
            distance /= 2;
        }
        false
    }

    /// The first of each minor release, and those that a go.mod names. A pin of k8s.io/api has hundreds of
    /// patch releases to choose from, which hardly ever differ in their API.
    pub fn milestones(&self, path: Name) -> Rc<[Version]> {
        let all = self.candidates(path);
        if all.len() <= FEW_RELEASES {
            return all;
        }
        let hints = self.hints_for(path);
        let mut milestones = Vec::new();
        for minor in all.chunk_by(|a, b| a.minor() == b.minor()) {
            milestones.push(minor[0]);
            milestones.extend(minor[1..].iter().filter(|version| hints.contains(version)));
        }
        milestones.into()
    }
}
