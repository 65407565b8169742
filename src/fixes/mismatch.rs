//! The ways out when a module lacks a package or an API that others need.

use super::hunt::{Attempt, Hunt};
use super::ladder::{self, Rung};
use crate::findings::FixKind;
use crate::formats::Module;
use crate::rules::{Provider, evidence};

impl Hunt<'_> {
    pub fn end_mismatch(&self, users: &[Module], providers: &[Provider]) {
        if !users.is_empty() && users.iter().all(|user| self.can_move(*user)) {
            self.record_raise(
                FixKind::Upgrade,
                users,
                self.raise_all(users),
                ", the first release that works with the rest",
            );
        }
        for Provider { module, .. } in providers.iter().filter(|provider| self.can_move(provider.module)) {
            let attempt = self.raise_unless_newest_fails(*module, providers);
            self.record_raise(
                FixKind::Require,
                &[*module],
                attempt,
                ", the first release that has what is needed",
            );
        }
        let parties = users.iter().copied().chain(providers.iter().map(|provider| provider.module));
        self.remove_directives(&parties.collect::<Vec<_>>());
        if !self.has_fix() {
            self.upgrade_importer();
        }
        let lowered: Vec<Module> = providers.iter().filter_map(|p| Some(p.module.at(p.good?))).collect();
        let is_older =
            |provider: &Provider| provider.good < Some(self.scope().in_effect(provider.module).version);
        if !lowered.is_empty() && lowered.len() == providers.len() && providers.iter().all(is_older) {
            if lowered.iter().all(|module| self.is_free(module.path)) {
                self.offer_pins(&lowered);
            }
            if let [provider] = providers {
                self.lower(provider.module, provider.good);
            }
        }
    }

    /// An API seldom comes back, and each look is a download and a type check. So only the next
    /// releases and the newest are tried, unless a version that is known to work lies ahead.
    fn raise_unless_newest_fails(&self, module: Module, providers: &[Provider]) -> Attempt {
        const NEXT: usize = 3;
        let current = self.scope().in_effect(module);
        let good =
            providers.iter().find(|provider| provider.module == module).and_then(|provider| provider.good);
        let mut later = ladder::later(self.scope(), current, good);
        match good.filter(|good| *good > current.version) {
            Some(good) => later.retain(|version| *version <= good),
            None if later.len() > NEXT + 1 => {
                let propose = |version| self.take_to(module, version);
                let near = self.climb_by_trial(later[..NEXT].to_vec(), &propose);
                if near.is_ok()
                    || self.has_fix()
                    || self.rung(&propose(later[later.len() - 1])) != Rung::Works
                {
                    return near;
                }
                later.drain(..NEXT);
            }
            None => {}
        }
        self.climb_by_trial(later, &|version| self.take_to(module, version))
    }

    /// A later release of the direct dependency that leads to the problem may do without it.
    fn upgrade_importer(&self) {
        let direct = evidence::first_dependency(self.situation.view(), &self.focus.finding.import_chain);
        let Some(direct) =
            direct.filter(|module| self.can_move(*module) && !self.focus.finding.modules.contains(module))
        else {
            return;
        };
        self.record_raise(
            FixKind::Upgrade,
            &[direct],
            self.raise(direct),
            ", which no longer leads to the problem",
        );
    }
}
