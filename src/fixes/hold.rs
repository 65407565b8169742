//! Fixes that take an older version: `hold`.

use super::hunt::{Attempt, Hunt, to_versions};
use super::ladder::{self, Rung};
use super::proposal::Proposal;
use crate::findings::FixKind;
use crate::formats::text::listing;
use crate::formats::{Module, Name, Version};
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

    pub fn hold_named(&self) {
        let earlier = |named: &Module| {
            self.search.subject.before.and_then(|before| before.graph().selected(named.path))
        };
        let moved: Vec<Module> = self
            .search
            .protected
            .iter()
            .copied()
            .filter(|named| earlier(named) != Some(named.version))
            .collect();
        let holding = |holds: Vec<Module>| Proposal { holds, ..Proposal::default() };
        let describe = |whole: &Proposal| {
            let words = whole.holds.iter().map(|held| match earlier(held) == Some(held.version) {
                true => format!("stay on {held}"),
                false => format!("take {held} instead"),
            });
            listing(words, 3)
        };
        let attempts: Vec<(Name, Attempt)> = moved
            .iter()
            .map(|named| {
                let versions = ladder::toward(self.scope(), *named, earlier(named));
                (named.path, self.descend(versions, &|version| holding(vec![named.at(version)])))
            })
            .collect();
        let has_hold = attempts.iter().any(|(_, attempt)| attempt.is_ok());
        for (path, attempt) in attempts.into_iter().filter(|(_, attempt)| attempt.is_ok() || !has_hold) {
            self.record(FixKind::Hold, &format!("take another version of {path}"), attempt, describe);
        }
        let removed = self.base().named.iter().filter(|named| named.query.wish == Wish::Gone);
        let removed = removed
            .filter_map(|named| self.search.subject.before?.graph().selection(named.query.stem().into()));
        let all: Option<Vec<Module>> =
            moved.iter().map(|named| Some(named.at(earlier(named)?))).chain(removed.map(Some)).collect();
        if let Some(all) = all.filter(|all| (all.len() > 1 || all.len() > moved.len()) && !has_hold) {
            self.record(FixKind::Hold, "keep the present versions", self.attempt(&holding(all)), describe);
        }
    }
}
