//! Settles a guess that a compile error stays, by checking the one package with the other releases.

use std::sync::{Arc, Mutex};

use super::Term;
use crate::formats::target::Target;
use crate::formats::{Map, Module, lock};
use crate::resolve::View;
use crate::rules::{Analyzer, BrokenPackage, api_break};
use crate::types::TypeError;

pub struct Recheck {
    pub(super) analyzer: Arc<Analyzer>,
    /// The build of the trial that had the error.
    pub(super) view: View,
    pub(super) target: Target,
    pub(super) broken: BrokenPackage,
    pub(super) error: TypeError,
    /// The modules whose code the package needs, at the versions of that trial.
    pub needed: Vec<Term>,
    pub(super) answers: Mutex<Map<Vec<Module>, bool>>,
}

impl Recheck {
    /// Whether the package surely has the same error with these releases in the place of the trial's.
    pub fn has_error_with(&self, releases: Vec<Module>) -> bool {
        *lock(&self.answers).entry(releases).or_insert_with_key(|releases| self.check(releases))
    }

    fn check(&self, releases: &[Module]) -> bool {
        let project = &self.view.scope().project;
        let Ok(Some(checker)) = self.analyzer.checkers.get(project, self.target) else { return false };
        project.store.fetch_trees(releases);
        let check = || api_break::has_error_with(&checker, &self.view, &self.broken, &self.error, releases);
        let stays = project.store.unless_files_fail(check) == Some(true);
        tracing::debug!(package = ?self.broken.chain.last(), ?releases, stays, "rechecked");
        stays
    }
}
