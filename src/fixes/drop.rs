//! The last resort: the dependencies to give up.

use super::hunt::{Accepted, Hunt};
use super::removal::Sacrifice;
use super::trial::Trial;
use crate::findings::FixKind;
use crate::formats::{Module, Name};
use crate::rules::Problem;

impl Hunt<'_> {
    pub fn give_up(&self) {
        let (base, finding) = (self.base(), &self.focus.finding);
        let modules: Vec<Module> = match &self.focus.problem {
            Problem::Overlap(pairs) => {
                let parents = pairs.iter().map(|pair| pair.parent).filter(|parent| self.is_free(parent.path));
                let children = pairs.iter().map(|pair| pair.child).filter(|child| self.is_free(child.path));
                parents.take(1).chain(children.take(1)).collect()
            }
            Problem::BadVersion(module) | Problem::Banned(module) => vec![*module],
            Problem::NeedsReplaces(_) => finding.modules[..1].to_vec(),
            Problem::Mismatch { .. } => Vec::new(),
            _ => return,
        };
        let spares_named = |sacrifice: &Sacrifice| {
            let is_assumed = |path: &Name| {
                base.scenario.assumed.iter().any(|assumption| assumption.packages.contains(path))
            };
            !sacrifice.is_empty()
                && sacrifice.dependencies.keys().all(|module| self.is_free(module.path))
                && !sacrifice.own_imports.iter().any(is_assumed)
        };
        let by_module = modules.iter().filter(|module| self.is_free(module.path));
        let mut options: Vec<_> =
            by_module.map(|module| (Sacrifice::for_module(base, module.path), Some(*module))).collect();
        options.sort_by_key(|(sacrifice, _)| sacrifice.dependencies.len());
        // The parent's holders answer the question that people have, so they stay first if they are few.
        options.sort_by_key(|(sacrifice, module)| {
            !(*module == modules.first().copied() && sacrifice.dependencies.len() <= 3)
        });
        options.push((Sacrifice::for_packages(base, &finding.packages), None));
        for (sacrifice, module) in options.into_iter().filter(|(sacrifice, _)| spares_named(sacrifice)) {
            let proposal = sacrifice.proposal(base, module.map(|module| module.path));
            let attempt = match base.project.has_modules() {
                true => self.attempt(&proposal),
                false => {
                    Ok(Accepted { proposal, trial: Trial { outcome: base.clone(), diagnoses: Vec::new() } })
                }
            };
            if let Ok(accepted) = attempt {
                let removal = sacrifice.describe(base);
                return self.keep(FixKind::Drop, removal.summary(), accepted, Some(removal));
            }
        }
    }
}
