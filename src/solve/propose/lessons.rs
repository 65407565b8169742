//! All that the trials have shown, and what of it is against a selection.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::effects::Effects;
use super::select::{Moves, Options, Selection};
use crate::formats::{Map, Module, Name, Set, Version, distinct};
use crate::rules::Cause;
use crate::rules::version_skew::is_behind;
use crate::solve::conflicts::guess::Guess;
use crate::solve::conflicts::recheck::Recheck;
use crate::solve::conflicts::{Aspect, Basis, Term};
use crate::solve::search::refusal::Refusal;
use crate::solve::{Conflict, Obstacle, Role, Trial};

#[derive(Default)]
pub struct Lessons {
    pub conflicts: Vec<Arc<Conflict>>,
    results: Map<Moves, Tried>,
    /// The refusals whose suspects are known, each with the moves of those.
    traced_refusals: Vec<(Moves, Refusal)>,
    /// The modules that tidy did not leave where a proposal put them, each with the other moves of that.
    undone: Map<Name, Vec<Moves>>,
    /// The moves with which the last goal was reached. They are no suspects for a refusal.
    pub last_solution: Moves,
}

enum Tried {
    /// With the conflicts of the demands that it leaves unmet.
    Passed(Effects, Vec<Arc<Conflict>>),
    Failed(Vec<Arc<Conflict>>),
    Refused(Refusal),
}

/// What is against a selection, and who could move to get past that.
pub struct Blocker {
    pub obstacle: Obstacle,
    pub parties: Vec<Term>,
}

/// The lessons, as they bear on one goal.
#[derive(Clone, Copy)]
pub struct Knowledge<'a> {
    pub options: Options<'a>,
    pub lessons: &'a Lessons,
}

impl Lessons {
    pub fn add_pass(&mut self, selection: &Selection, effects: Effects, unmet: Vec<Arc<Conflict>>) {
        self.conflicts.extend(unmet.iter().cloned());
        self.results.insert(selection.named.clone(), Tried::Passed(effects, unmet));
    }

    pub fn add_failure(&mut self, selection: &Selection, trial: &Trial, conflicts: Vec<Arc<Conflict>>) {
        for module in &trial.proposal.versions {
            if trial
                .parts
                .iter()
                .all(|part| part.outcome.graph().selected(module.path) < Some(module.version))
            {
                self.undone.entry(module.path).or_default().push(selection.named_without(module.path));
            }
        }
        self.conflicts.extend(conflicts.iter().cloned());
        self.results.insert(selection.named.clone(), Tried::Failed(conflicts));
    }

    pub fn add_refusal(&mut self, selection: &Selection, refusal: Refusal) {
        let mut suspects = self.new_moves(selection);
        suspects.retain(|path, _| refusal.behind.contains(path));
        if !suspects.is_empty() {
            self.traced_refusals.push((suspects, refusal.clone()));
        }
        self.results.insert(selection.named.clone(), Tried::Refused(refusal));
    }

    pub fn has_tried(&self, selection: &Selection) -> bool {
        self.results.contains_key(&selection.named)
    }

    /// The conflicts that the trial of this very selection gave.
    pub fn conflicts_of(&self, selection: &Selection) -> &[Arc<Conflict>] {
        match self.results.get(&selection.named) {
            Some(Tried::Failed(conflicts) | Tried::Passed(_, conflicts)) => conflicts,
            _ => &[],
        }
    }

    pub fn has_failed_by(&self, selection: &Selection, conflict: &Arc<Conflict>) -> bool {
        self.conflicts_of(selection).iter().any(|failed| Arc::ptr_eq(failed, conflict))
    }

    /// The moves of a selection that the last solution did not make, or else all.
    fn new_moves(&self, selection: &Selection) -> Moves {
        let mut moves = selection.named.clone();
        moves.retain(|path, version| self.last_solution.get(path) != Some(version));
        if moves.is_empty() { selection.named.clone() } else { moves }
    }
}

impl<'a> Knowledge<'a> {
    /// The first thing against a selection, other than a tolerated finding.
    pub fn blocker(&self, selection: &Selection, tolerated: &BTreeSet<Cause>) -> Option<Blocker> {
        match self.lessons.results.get(&selection.named) {
            Some(Tried::Passed(effects, _)) => {
                if let Some(blocker) = self.breach(selection, effects) {
                    return Some(blocker);
                }
            }
            Some(Tried::Refused(refusal)) => return Some(self.refused(selection, refusal)),
            Some(Tried::Failed(_)) => {}
            None => {
                if let Some(refusal) = self.likely_refusal(selection) {
                    return Some(self.refused(selection, refusal));
                }
            }
        }
        let mut conflicts = Vec::from_iter(self.suspected_conflicts(selection));
        conflicts
            .retain(|conflict| !tolerated.contains(&conflict.cause) && self.may_apply(selection, conflict));
        // A choice that leads nowhere shows soonest by the conflict with the fewest ways out. Otherwise a family
        // of five modules would go through all its combinations, though one of them breaks the project in each.
        if !selection.chosen.is_empty() {
            conflicts.sort_by_cached_key(|conflict| self.ways_out(selection, conflict));
        }
        let conflict = conflicts.into_iter().find(|conflict| self.applies(selection, conflict))?;
        let obstacle = Obstacle::Conflict(conflict.clone());
        if conflict.terms.is_empty() {
            return Some(self.refused(selection, &Refusal::new(obstacle)));
        }
        Some(Blocker { obstacle, parties: conflict.terms.clone() })
    }

    pub fn first_obstacle(&self, selection: &Selection) -> Option<Obstacle> {
        self.blocker(selection, &BTreeSet::new()).map(|blocker| blocker.obstacle)
    }

    /// The findings that the selection has, as far as is known.
    pub fn open_causes(&self, selection: &Selection) -> BTreeSet<Cause> {
        let mut open = BTreeSet::new();
        for conflict in self.suspected_conflicts(selection) {
            if !open.contains(&conflict.cause) && self.applies(selection, conflict) {
                open.insert(conflict.cause);
            }
        }
        open
    }

    /// Like the size of `open_causes`, from what has been read already.
    pub fn estimate_open_causes(&self, selection: &Selection) -> usize {
        let mut open = Set::default();
        for conflict in self.suspected_conflicts(selection) {
            if conflict.terms.iter().all(|term| self.known_truth(selection, conflict, term) == Some(true)) {
                open.insert(conflict.cause);
            }
        }
        open.len()
    }

    /// Those of its own trial come first, and then the latest.
    fn suspected_conflicts(
        &self,
        selection: &Selection,
    ) -> impl Iterator<Item = &'a Arc<Conflict>> + use<'a> {
        let excused = &self.options.goal.excused;
        let all = self.lessons.conflicts_of(selection).iter().chain(self.lessons.conflicts.iter().rev());
        all.filter(|conflict| !excused.contains(&conflict.cause))
    }

    /// How many parties of a conflict can still move.
    fn ways_out(&self, selection: &Selection, conflict: &Conflict) -> usize {
        let parties = self.options.with_parents(selection, &conflict.terms);
        let paths = distinct(parties.iter().map(|term| term.module.path));
        paths
            .into_iter()
            .filter(|path| self.options.can_move(*path) && !selection.chosen.contains(path))
            .count()
    }

    /// False if what has been read already shows that the conflict does not apply.
    fn may_apply(&self, selection: &Selection, conflict: &Arc<Conflict>) -> bool {
        let is_false = |term| self.known_truth(selection, conflict, term) == Some(false);
        (!conflict.terms.is_empty() && !conflict.terms.iter().any(is_false))
            || self.lessons.has_failed_by(selection, conflict)
    }

    /// Whether the conflict rules the selection out, by a proof or by a guess that is trusted.
    pub fn applies(&self, selection: &Selection, conflict: &Arc<Conflict>) -> bool {
        // Nothing is downloaded for one term while another is known to be false.
        if !self.may_apply(selection, conflict) {
            return false;
        }
        if self.lessons.has_failed_by(selection, conflict) {
            return true;
        }
        let has_passed = matches!(self.lessons.results.get(&selection.named), Some(Tried::Passed(..)));
        if has_passed || !conflict.terms.iter().all(|term| self.is_true(selection, conflict, term)) {
            return false;
        }
        match &conflict.basis {
            Basis::Proved => true,
            Basis::Guessed(recheck) => self.has_error_again(selection, recheck),
        }
    }

    fn has_error_again(&self, selection: &Selection, recheck: &Recheck) -> bool {
        let mut releases = Vec::new();
        for term in &recheck.needed {
            if let Some(version) = self.version_of(selection, term)
                && version != term.module.version
            {
                releases.push(term.module.at(version));
            }
        }
        releases.is_empty() || self.options.guesses.rely_on(Guess::Tokens) || recheck.has_error_with(releases)
    }

    /// Whether the words of a conflict are true of the selection. A compile error names no version of the
    /// module that is to blame, so `asked_about` may differ there.
    pub fn describes(&self, conflict: &Conflict, selection: &Selection, asked_about: Name) -> bool {
        if conflict.has_line_of_another_release() {
            return false;
        }
        conflict.terms.iter().filter(|term| term.role.is_party()).all(|term| {
            let is_unnamed =
                conflict.error.is_some() && term.role == Role::Provider && term.module.path == asked_about;
            is_unnamed || self.version_of(selection, term) == Some(term.module.version)
        })
    }

    /// The obstacle as a report should tell it: a compile error with the releases that this selection has.
    pub fn restated(&self, selection: &Selection, obstacle: &Obstacle) -> Obstacle {
        let Obstacle::Conflict(conflict) = obstacle else { return obstacle.clone() };
        let Some(error) = &conflict.error else { return obstacle.clone() };
        let mut terms = conflict.terms.clone();
        for term in terms.iter_mut().filter(|term| matches!(term.role, Role::Provider | Role::User)) {
            term.module.version = self.version_of(selection, term).unwrap_or(term.module.version);
        }
        let shown = Conflict::shown_by(&conflict.finding, conflict.cause);
        Obstacle::Conflict(Arc::new(Conflict {
            terms,
            error: Some(error.clone()),
            movable: conflict.movable.clone(),
            parent_of_user: conflict.parent_of_user,
            ..shown
        }))
    }

    /// The version of a party in the build that had the conflict.
    pub fn version_of(&self, selection: &Selection, term: &Term) -> Option<Version> {
        let path = term.module.path;
        let Some(&moved) = selection.moved.get(&path) else { return term.start };
        let present = self.options.catalog.present(path);
        // To go down to the version of the lowest member is a step down for the others.
        let is_levelled =
            self.options.goal.may_lower() && selection.chosen.contains(&path) && moved == present;
        if moved < present || is_levelled { moved } else { moved.max(term.start) }
    }

    /// It downloads the release if that is needed, and no trusted guess spares it.
    pub fn is_true(&self, selection: &Selection, conflict: &Conflict, term: &Term) -> bool {
        let Options { catalog, guesses, .. } = self.options;
        let Some(version) = self.version_of(selection, term) else { return false };
        if let Some(is_skewed) = self.skew(selection, conflict, term) {
            return is_skewed;
        }
        if guesses.allows_samples() && catalog.seems_alike(term, version, conflict.target) {
            return guesses.rely_on(Guess::Sample);
        }
        catalog.is_alike(term, version, conflict.target)
    }

    /// `None` if it takes a download to tell.
    fn known_truth(&self, selection: &Selection, conflict: &Conflict, term: &Term) -> Option<bool> {
        let Some(version) = self.version_of(selection, term) else { return Some(false) };
        self.skew(selection, conflict, term)
            .or_else(|| self.options.catalog.is_known_to_be_alike(term, version, conflict.target))
    }

    /// The two terms of a skew are true or false together. `None` for any other term.
    fn skew(&self, selection: &Selection, conflict: &Conflict, term: &Term) -> Option<bool> {
        let [leader, laggard, ..] = &conflict.terms[..] else { return None };
        if [leader, laggard, term].iter().any(|term| term.aspect != Aspect::Minor) {
            return None;
        }
        Some(is_behind(self.version_of(selection, laggard), self.version_of(selection, leader)))
    }

    /// Whether tidy takes a raise of the module back. That it does so beside other moves too is a guess.
    pub fn is_undone(&self, selection: &Selection, path: Name) -> bool {
        let Some(known) = self.lessons.undone.get(&path) else { return false };
        known.contains(&selection.named_without(path)) || self.options.guesses.rely_on(Guess::Sample)
    }

    /// A refusal whose suspects are where they were then.
    fn likely_refusal(&self, selection: &Selection) -> Option<&'a Refusal> {
        let is_repeated =
            |moves: &Moves| moves.iter().all(|(path, version)| selection.named.get(path) == Some(version));
        let (_, refusal) = self.lessons.traced_refusals.iter().find(|(moves, _)| is_repeated(moves))?;
        self.options.guesses.rely_on(Guess::Sample).then_some(refusal)
    }

    fn breach(&self, selection: &Selection, effects: &Effects) -> Option<Blocker> {
        let breach = effects.breach(self.options)?;
        let mut blocker = self.refused(selection, &breach.refusal);
        blocker.parties.extend(breach.module.map(|module| self.suspect(module)));
        Some(blocker)
    }

    /// A refusal says nothing of other releases, so each that a suspect could take needs a trial.
    fn refused(&self, selection: &Selection, refusal: &Refusal) -> Blocker {
        let mut suspects = self.lessons.new_moves(selection);
        if suspects.keys().any(|path| refusal.behind.contains(path)) {
            suspects.retain(|path, _| refusal.behind.contains(path));
        }
        suspects.retain(|path, _| !selection.chosen.contains(path));
        // With sixty modules at their newest, it is quicker to start again with one at a time.
        if suspects.len() > 1 && self.options.guesses.rely_on(Guess::Sample) {
            suspects.clear();
        }
        let modules = suspects.into_iter().filter_map(|(path, version)| Some(Module::new(path, version?)));
        Blocker {
            obstacle: refusal.obstacle.clone(),
            parties: modules.map(|module| self.suspect(module)).collect(),
        }
    }

    fn suspect(&self, module: Module) -> Term {
        let start = self.options.catalog.present(module.path);
        Term { module, start, aspect: Aspect::Version, role: Role::Provider, may_go: false }
    }
}
