//! The `drop` fix, which is the last resort: the dependencies or the imports to give up.

use super::FindingSearch;
use super::removal::Cut;
use super::tried_fix::Action;
use crate::findings::Rule;
use crate::formats::{Module, Name};
use crate::rules::Problem;
use crate::solve::Trial;

/// To be rid of the first module answers the question that people have, if it takes no more dependencies than this.
const FEW_DEPENDENCIES: usize = 3;

/// What to give up, and the module that is to leave the graph by that.
struct Sacrifice {
    cut: Cut,
    module: Option<Name>,
}

impl FindingSearch<'_> {
    pub fn drop_dependencies(&mut self) {
        let outcome = &self.analysis().outcome;
        for Sacrifice { cut, module } in self.sacrifices() {
            if !self.may_give_up(&cut) {
                continue;
            }
            let proposal = cut.proposal(self.part, outcome, module);
            let result = if outcome.project.has_modules() {
                self.evaluator.evaluate(&proposal)
            } else {
                // Without imports there is nothing to try, and the fix says that it is not proved.
                Ok(Trial { proposal, parts: self.base.to_vec(), failures: Vec::new(), unmet: Vec::new() })
            };
            if let Ok(trial) = result
                && trial.has_passed()
            {
                return self.keep(Action::Drop(cut.describe(outcome)), trial);
            }
        }
    }

    /// The likeliest first.
    fn sacrifices(&self) -> Vec<Sacrifice> {
        let (outcome, finding) = (&self.analysis().outcome, &self.target.finding);
        let Some(modules) = self.modules_to_be_rid_of() else { return Vec::new() };
        let mut sacrifices = Vec::new();
        for module in modules.iter().filter(|module| self.is_free(module.path)) {
            sacrifices
                .push(Sacrifice { cut: Cut::for_module(outcome, module.path), module: Some(module.path) });
        }
        let first = modules.first().map(|module| module.path);
        sacrifices.sort_by_key(|Sacrifice { cut, module }| {
            let size = cut.dependencies.len();
            (*module != first || size > FEW_DEPENDENCIES, size)
        });
        // Either party's going ends a conflict at start-up.
        let together = if finding.rule == Rule::StartupConflict { 1 } else { finding.packages.len().max(1) };
        for packages in finding.packages.rchunks(together) {
            sacrifices.push(Sacrifice { cut: Cut::for_packages(outcome, packages), module: None });
        }
        sacrifices
    }

    /// The modules whose leaving would end the finding. `None` if no drop can end it.
    fn modules_to_be_rid_of(&self) -> Option<Vec<Module>> {
        let finding = &self.target.finding;
        if finding.rule == Rule::IgnoredReplace {
            return Some(Vec::from_iter(finding.modules.first().copied()));
        }
        match &self.target.problem {
            Problem::Overlap(pairs) => {
                let parent = pairs.iter().map(|pair| pair.parent).find(|module| self.is_free(module.path));
                let child = pairs.iter().map(|pair| pair.child).find(|module| self.is_free(module.path));
                Some(parent.into_iter().chain(child).collect())
            }
            Problem::BadVersions(modules, _) => Some(Vec::from_iter(modules.first().copied())),
            Problem::Banned(module) => Some(vec![*module]),
            Problem::Missing { .. } | Problem::Compile { .. } | Problem::Startup(_) => Some(Vec::new()),
            _ => None,
        }
    }

    /// What the user has named, or is about to import, stays.
    fn may_give_up(&self, cut: &Cut) -> bool {
        let mut assumed =
            self.analysis().outcome.scenario.assumed.iter().flat_map(|assumption| &assumption.packages);
        let outcome = &self.analysis().outcome;
        let mut providers =
            cut.own_imports.iter().filter_map(|path| outcome.view().packages.get(*path)?.module());
        !cut.is_empty()
            && !providers.any(|module| outcome.project.is_own(module.path))
            && cut.dependencies.keys().all(|module| self.is_free(module.path))
            && !assumed.any(|package| cut.own_imports.contains(package))
    }
}
