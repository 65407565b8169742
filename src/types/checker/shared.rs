//! The checkers of a run, and the work that those of one release of Go share.

use std::sync::{Arc, Mutex, OnceLock};

use super::Checker;
use crate::error::Result;
use crate::formats::target::Target;
use crate::formats::{GoVersion, Map, lock};
use crate::io::cache::shelves::Shelves;
use crate::io::go::program::Program;
use crate::io::{Go, Store};
use crate::resolve::Project;
use crate::types::helper;
use crate::types::outlines::SharedOutlines;

/// One checker for each target, and for each release of Go that an outcome takes.
#[derive(Default)]
pub struct Checkers {
    by_target: Mutex<Map<(GoVersion, Target), Arc<Checker>>>,
    by_release: Mutex<Map<GoVersion, Arc<Shared>>>,
}

impl Checkers {
    /// `None` without the go command.
    pub fn get(&self, project: &Project, target: Target) -> Result<Option<Arc<Checker>>> {
        let Some(go) = &project.go else { return Ok(None) };
        if let Some(known) = lock(&self.by_target).get(&(go.version, target)) {
            return Ok(Some(known.clone()));
        }
        let checker =
            Checker::new(self.shared(&project.store, go), go.platform(&target)?, project.members[0].path);
        Ok(Some(lock(&self.by_target).entry((go.version, target)).or_insert(Arc::new(checker)).clone()))
    }

    fn shared(&self, store: &Arc<Store>, go: &Arc<Go>) -> Arc<Shared> {
        lock(&self.by_release).entry(go.version).or_insert_with(|| Arc::new(Shared::new(store, go))).clone()
    }

    /// Keeps what has been worked out for later runs.
    pub fn save(&self) {
        let checkers: Vec<Arc<Checker>> = lock(&self.by_target).values().cloned().collect();
        let shared: Vec<Arc<Shared>> = lock(&self.by_release).values().cloned().collect();
        // What is keyed by a copy in the module cache would outlive the repair of that copy.
        if shared.iter().any(|shared| shared.store.has_met_damage()) {
            return;
        }
        rayon::join(
            || shared.iter().for_each(|shared| shared.outlines.shelves.save()),
            || {
                checkers.iter().for_each(|checker| checker.by_imports.save());
                shared.iter().for_each(|shared| shared.by_symbols.save());
            },
        );
    }
}

/// What holds on every platform.
pub(super) struct Shared {
    pub store: Arc<Store>,
    pub go: Arc<Go>,
    /// Differs for each toolchain.
    pub identity: String,
    pub outlines: Arc<SharedOutlines>,
    /// The helper's verdicts by the fingerprint of the unit, on a shelf for each module.
    pub by_symbols: Shelves,
    helper: OnceLock<Result<Program, String>>,
}

impl Shared {
    fn new(store: &Arc<Store>, go: &Arc<Go>) -> Self {
        let identity = format!("{} {:?}", helper::identity(go), go.settings.root);
        Self {
            store: store.clone(),
            go: go.clone(),
            outlines: Arc::new(SharedOutlines::new(&store.cache, go, &identity)),
            by_symbols: Shelves::new(&store.cache, format!("verdicts by symbols {identity}")),
            helper: OnceLock::new(),
            identity,
        }
    }

    pub fn helper(&self) -> Result<&Program, String> {
        let found = self.helper.get_or_init(|| helper::find(&self.go, &self.store.cache));
        found.as_ref().map_err(String::clone)
    }
}
