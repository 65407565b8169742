//! Fixes that take an older version: `hold`.

use super::hunt::{Attempt, Hunt, to_versions};
use super::ladder::{self, Rung};
use super::proposal::{Form, Proposal};
use crate::findings::FixKind;
use crate::formats::text::listing;
use crate::formats::{Module, Name, Version, distinct};
use crate::resolve::Wish;

impl Hunt<'_> {
    /// Goes back to the newest version that works, where the user has not named the module.
    pub fn lower(&self, module: Module, goal: Option<Version>) {
        let is_forced = self
            .search
            .protected
            .iter()
            .any(|named| self.situation.graph().requirements(*named).any(|m| m == module));
        if self.is_free(module.path) && self.scope().replacement(module).is_none() && !is_forced {
            let attempt = self.descend(ladder::toward(self.scope(), module, goal), &|version| {
                Proposal::version(module.at(version))
            });
            self.record(FixKind::Hold, &format!("go back to an older {}", module.path), attempt, |whole| {
                format!("lower {}, the newest that works", to_versions(&whole.versions))
            });
        }
    }

    /// If the far end fails too, nothing between is likely to work, and that saves many downloads.
    pub fn descend(&self, versions: Vec<Version>, propose: &dyn Fn(Version) -> Proposal) -> Attempt {
        const FEW: usize = 4;
        let fails = |version: &Version| self.rung(&propose(*version)) == Rung::Fails;
        if versions.len() > FEW && fails(&versions[0]) && fails(&versions[versions.len() - 1]) {
            return Err(format!("neither {} nor {} helps", versions[0], versions[versions.len() - 1]));
        }
        self.climb_by_trial(versions, propose)
    }

    /// Takes other versions of what the user named: of one module if that is enough, or else stays on several.
    pub fn hold_named(&self) {
        let has_moved = |named: &&Module| self.earlier(named.path) != Some(**named);
        let moved: Vec<Module> = self.search.protected.iter().filter(has_moved).copied().collect();
        let attempts: Vec<Attempt> = moved.iter().map(|named| self.newest_that_works(*named)).collect();
        let has_hold = attempts.iter().any(Result::is_ok);
        for (named, attempt) in moved.iter().zip(attempts).filter(|(_, attempt)| attempt.is_ok() || !has_hold)
        {
            self.record_hold(&format!("take another version of {}", named.path), attempt);
        }
        let removed = self.base().named.iter().filter(|named| named.query.wish == Wish::Gone);
        let removed = removed.filter_map(|named| self.earlier(named.path));
        let present: Vec<Module> = moved.iter().filter_map(|named| self.earlier(named.path)).collect();
        let all: Vec<Module> = present.iter().copied().chain(removed).collect();
        if !has_hold && present.len() == moved.len() && (all.len() > 1 || all.len() > moved.len()) {
            self.record_hold("keep the present versions", self.hold_fewest(all));
        }
    }

    /// For `-u`, which has named nothing: takes each module at the newest release that this Go can use.
    pub fn hold_what_is_too_new(&self) {
        let (mut held, mut outcome) = (Proposal::default(), self.base().clone());
        loop {
            let too_new = outcome.faults.iter().filter(|(_, fault)| fault.trouble.is_too_new());
            let mut modules = distinct(too_new.map(|(_, fault)| fault.module));
            modules.retain(|module| {
                self.is_free(module.path) && held.versions.iter().all(|m| m.path != module.path)
            });
            let newest_that_fits = |module: &Module| {
                let earlier = self.earlier(module.path)?.version;
                let lower =
                    ladder::toward(self.scope(), *module, Some(earlier)).into_iter().map(|v| module.at(v));
                lower.into_iter().find(|lower| self.scope().inspect(*lower).1.is_none())
            };
            let more: Vec<Module> = modules.iter().filter_map(newest_that_fits).collect();
            held.versions.extend(&more);
            match self.base().instead(&held.scenario(self.base(), Form::Get)) {
                Ok(next) if !more.is_empty() => outcome = next,
                _ => break,
            }
        }
        if !held.versions.is_empty() {
            self.record(FixKind::Hold, "take the releases that fit this Go", self.attempt(&held), |whole| {
                format!("take {}, the newest that this Go can use", listing(&whole.versions, 3))
            });
        }
    }

    /// The module as it is selected before the change.
    pub fn earlier(&self, path: Name) -> Option<Module> {
        self.search.subject.before?.graph().selection(path)
    }

    /// A version that ends this finding and leaves another error does not work, so the search goes on from it.
    fn newest_that_works(&self, named: Module) -> Attempt {
        let mut versions =
            ladder::toward(self.scope(), named, self.earlier(named.path).map(|old| old.version));
        let propose = |version| Proposal::holding(vec![named.at(version)]);
        let mut best = self.descend(versions.clone(), &propose)?;
        while let Some(error) = self.search.error_left(&best.trial).cloned() {
            let passed = versions.iter().position(|version| *version == best.proposal.holds[0].version);
            versions.drain(..passed.map_or(versions.len(), |index| index + 1));
            let Ok(further) = self.also_for(&error).descend(versions.clone(), &propose) else { break };
            best = further;
        }
        Ok(best)
    }

    /// Lets each upgrade through that the finding does not need to be held.
    fn hold_fewest(&self, all: Vec<Module>) -> Attempt {
        let mut best = self.attempt(&Proposal::holding(all.clone()))?;
        for released in all {
            let mut rest = best.proposal.holds.clone();
            rest.retain(|held| *held != released);
            if !rest.is_empty() {
                let fewer = self.attempt(&Proposal::holding(rest)).ok();
                best = fewer.filter(|fewer| self.search.error_left(&fewer.trial).is_none()).unwrap_or(best);
            }
        }
        Ok(best)
    }

    fn record_hold(&self, idea: &str, attempt: Attempt) {
        let words = |held: &Module| match self.earlier(held.path) == Some(*held) {
            true => format!("stay on {held}"),
            false => format!("take {held} instead"),
        };
        self.record(FixKind::Hold, idea, attempt, |whole| listing(whole.holds.iter().map(words), 3));
    }
}
