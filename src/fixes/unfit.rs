//! The ways away from a version that is renamed, retracted, banned or out of step with its family.

use super::hunt::Hunt;
use super::ladder::{self};
use super::proposal::Proposal;
use crate::findings::{FixKind, Rule};
use crate::formats::Module;

impl Hunt<'_> {
    /// For a version that is renamed, retracted or otherwise unfit.
    pub fn leave_version(&self, module: Module) {
        self.remove_directives(&self.focus.finding.modules);
        self.remove_require(module);
        let is_renamed = self.focus.finding.rule == Rule::RenamedModule;
        if self.can_move(module) && !is_renamed && !ladder::later(self.scope(), module, []).is_empty() {
            self.record_raise(FixKind::Require, &[module], self.raise(module), "");
        }
        self.upgrade_holders(module, &|version| {
            version != module.version && !is_renamed || version < module.version
        });
        self.exclude(module, None);
        if self.is_free(module.path) && self.scope().replacement(module).is_none() {
            let earlier = self.earlier(module.path).map(|old| old.version);
            if is_renamed {
                let pinned = self.descend(ladder::toward(self.scope(), module, earlier), &|version| {
                    self.pin(module.at(version))
                });
                self.record(FixKind::Replace, &format!("pin {}", module.path), pinned, |_| {
                    format!("pin {} to its last version under this path", module.path)
                });
            }
            self.lower(module, earlier);
        }
    }

    pub fn leave_module(&self, module: Module) {
        if self.can_move(module) {
            self.record_raise(FixKind::Require, &[module], self.raise(module), "");
        }
        self.upgrade_holders(module, &|_| false);
    }

    pub fn align(&self, aligned: &[Module]) {
        let current = |module: &Module| self.situation.graph().selection(module.path).unwrap_or(*module);
        if aligned.iter().all(|module| self.can_move(current(module))) {
            let parts = aligned.iter().map(|module| self.take_to(current(module), module.version));
            let whole: Proposal = parts.collect();
            self.record_raise(
                FixKind::Require,
                &aligned.iter().map(current).collect::<Vec<_>>(),
                self.attempt(&whole),
                "",
            );
        }
    }
}
