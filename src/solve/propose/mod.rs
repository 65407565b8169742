//! Finds the preferred selection that no known conflict rules out.
//!
//! Findings are taken one at a time, each with a search by cost over the moves of its parties. Where that
//! fails because of choices made for others, the finding joins a group that is solved first and together.
//! So fifty findings cost fifty small searches, and a selection is still found whenever there is one.

pub(super) mod select;

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use super::Direction;
use super::conflicts::{Aspect, Conflict, Obstacle, Role, Term};
use crate::formats::{Map, Module, Name, Set, Version};
use crate::rules::Cause;
use crate::rules::version_skew::is_behind;
use select::{Chooser, Moves, Selection};

/// So few findings are solved together from the start, which finds the least change for all of them.
const FEW_FINDINGS: usize = 3;
/// How many selections one search may look at for each trial of its budget.
const STEPS_PER_TRIAL: usize = 100;
/// Up to here a search goes strictly by cost. After that, it puts off the choices that only repeat others.
const EXACT_STEPS: usize = 100;
const LARGEST_DOWNLOAD: usize = 4;

/// The versions of one party that were looked at, each with what is against it.
#[derive(Clone)]
pub struct RuledOut {
    pub from: Module,
    pub direction: Direction,
    pub versions: Vec<(Option<Version>, Obstacle)>,
}

#[derive(Clone)]
pub struct DeadEnd {
    /// What is against the selection that the search started from.
    pub obstacle: Obstacle,
    pub ruled_out: Vec<RuledOut>,
    /// The budget ended the search, so there may be a way that it has not seen.
    pub is_cut_short: bool,
}

impl DeadEnd {
    pub fn at(obstacle: Obstacle) -> Self {
        Self { obstacle, ruled_out: Vec::new(), is_cut_short: false }
    }
}

/// All that the evaluations have shown.
#[derive(Default)]
pub struct Lessons {
    pub conflicts: Vec<Arc<Conflict>>,
    /// The proposals that failed: by these conflicts, or for a reason that no further move ends.
    pub failures: Map<Moves, Result<Vec<Arc<Conflict>>, Obstacle>>,
    /// Modules that tidy does not leave where a proposal puts them.
    pub undone: Set<Name>,
}

/// In the order of importance.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Penalty {
    repeats: usize,
    held: usize,
    open_beside_holds: usize,
    releases_lost: usize,
    lowered: usize,
    bystanders: usize,
    raises_go: bool,
    moved_or_open: usize,
    distance: [u64; 3],
}

/// What makes the choices that have led to a selection less promising.
#[derive(Clone, Copy, Default)]
struct Detours {
    bystanders: usize,
    /// How many of them ran into a conflict that is already being worked on, with the same parties.
    repeats: usize,
}

/// The versions that one party of a conflict can take, the nearest first.
struct Branch {
    from: Rc<Selection>,
    detours: Detours,
    conflict: Arc<Conflict>,
    party: Term,
    versions: Vec<Version>,
    then_removal: bool,
    next: usize,
    looked_at: usize,
    /// Its place in [`Frontier::ruled_out`], for a branch from the start.
    record: Option<usize>,
}

#[derive(Default)]
struct Frontier {
    queue: BTreeMap<(Penalty, Reverse<usize>, usize), (Selection, Branch)>,
    pushed: usize,
    /// The first thing against a step, other than that the rest of a family has to follow.
    past_skew: Option<Obstacle>,
    ruled_out: Vec<RuledOut>,
}

pub struct Proposer<'a> {
    chooser: Chooser<'a>,
    lessons: &'a Lessons,
    is_cut_short: Cell<bool>,
    prefetched: RefCell<Set<Module>>,
}

impl<'a> Proposer<'a> {
    pub fn new(chooser: Chooser<'a>, lessons: &'a Lessons) -> Self {
        Self { chooser, lessons, is_cut_short: Cell::new(false), prefetched: RefCell::default() }
    }

    pub fn propose(&self) -> Result<Selection, DeadEnd> {
        let start = self.chooser.start().map_err(DeadEnd::at)?;
        let open = self.open_causes(&start);
        self.prepare(&start, &open);
        let all_but = |group: &BTreeSet<Cause>| open.difference(group).copied().collect();
        let mut group = if open.len() <= FEW_FINDINGS { open.clone() } else { BTreeSet::new() };
        'anew: loop {
            // If one of the group has no way out even by itself, that is the better explanation.
            let alone =
                |cause: &Cause| self.cheapest(start.clone(), &all_but(&BTreeSet::from([*cause]))).err();
            let joint = self.cheapest(start.clone(), &all_but(&group));
            let mut selection = joint.map_err(|dead_end| {
                group.iter().filter(|_| group.len() > 1).find_map(alone).unwrap_or(dead_end)
            })?;
            loop {
                let mut others = self.open_causes(&selection);
                let Some(cause) = others.pop_first() else {
                    return Ok(self.without_needless_choices(selection));
                };
                match self.cheapest(selection, &others.into_iter().collect()) {
                    Ok(further) => selection = further,
                    Err(dead_end) if !open.contains(&cause) || !group.insert(cause) => return Err(dead_end),
                    Err(_) => match alone(&cause) {
                        Some(dead_end) => return Err(dead_end),
                        None => continue 'anew,
                    },
                }
            }
        }
    }

    fn open_causes(&self, selection: &Selection) -> BTreeSet<Cause> {
        let mut open = BTreeSet::new();
        for conflict in self.suspects(selection) {
            if !open.contains(&conflict.cause) && self.applies(selection, conflict) {
                open.insert(conflict.cause);
            }
        }
        open
    }

    /// Gets in one go the version lists of all parties, and for many findings also their next releases.
    fn prepare(&self, start: &Selection, open: &BTreeSet<Cause>) {
        let conflicts = self.lessons.conflicts.iter().filter(|conflict| open.contains(&conflict.cause));
        let terms = conflicts.flat_map(|conflict| &conflict.terms);
        let parties: Vec<&Term> = terms
            .filter(|term| term.role != Role::Bystander && self.chooser.can_move(term.module.path))
            .collect();
        self.chooser.catalog.fetch_candidates(parties.iter().map(|term| term.module.path));
        let users = parties
            .iter()
            .filter(|term| term.role == Role::User && !start.named.contains_key(&term.module.path));
        let next = users.filter_map(|term| {
            Some(term.module.at(*self.chooser.versions(term.module, Direction::Up).first()?))
        });
        if open.len() > FEW_FINDINGS {
            self.chooser.catalog.store().fetch_trees(&next.collect::<Vec<_>>());
        }
    }

    /// A choice for one finding can make an earlier one unnecessary.
    fn without_needless_choices(&self, mut selection: Selection) -> Selection {
        for path in selection.chosen.clone().into_iter().filter(|path| Some(*path) != self.chooser.goal.first)
        {
            let fewer = self.chooser.unchoose(&selection, path);
            selection =
                fewer.filter(|fewer| self.obstacle(fewer, &Set::default()).is_none()).unwrap_or(selection);
        }
        selection
    }

    /// The conflicts that its evaluation gave.
    fn failures(&self, selection: &Selection) -> impl Iterator<Item = &'a Arc<Conflict>> + use<'a> {
        self.lessons.failures.get(&selection.named).into_iter().flatten().flatten()
    }

    fn suspects(&self, selection: &Selection) -> impl Iterator<Item = &'a Arc<Conflict>> + use<'a> {
        self.failures(selection).chain(self.lessons.conflicts.iter().rev())
    }

    fn obstacle(&self, selection: &Selection, tolerated: &Set<Cause>) -> Option<Obstacle> {
        if let Some(Err(obstacle)) = self.lessons.failures.get(&selection.named) {
            return Some(obstacle.clone());
        }
        let mut suspects = self.suspects(selection).filter(|conflict| !tolerated.contains(&conflict.cause));
        suspects.find(|conflict| self.applies(selection, conflict)).cloned().map(Obstacle::Conflict)
    }

    /// The version of a party in the build that had the conflict.
    fn version_of(&self, selection: &Selection, term: &Term) -> Option<Version> {
        let (path, Chooser { catalog, goal }) = (term.module.path, self.chooser);
        // To go down to the version of the lowest member is a step down for the others.
        let is_lowering = |moved| {
            moved < catalog.present(path)
                || (goal.lowers && selection.chosen.contains(&path) && moved == catalog.present(path))
        };
        match selection.moved.get(&path) {
            Some(&moved) if is_lowering(moved) => moved,
            Some(&moved) => moved.max(term.start),
            None => term.start,
        }
    }

    /// With `reads`, releases are downloaded as needed. Without it, the answer may be unknown.
    fn holds(&self, selection: &Selection, conflict: &Conflict, term: &Term, reads: bool) -> Option<bool> {
        let (catalog, Some(version)) = (self.chooser.catalog, self.version_of(selection, term)) else {
            return Some(false);
        };
        if let [leader, laggard, ..] = &conflict.terms[..]
            && [leader, laggard, term].iter().all(|term| term.aspect == Aspect::Minor)
        {
            return Some(is_behind(self.version_of(selection, laggard), self.version_of(selection, leader)));
        }
        let look = |module: Module| match reads {
            true => catalog.observe(module, term.aspect, conflict.target).ok(),
            false => catalog.known(module, term.aspect, conflict.target),
        };
        Some(version == term.module.version || look(term.module.at(version))? == look(term.module)?)
    }

    fn has_failed_by(&self, selection: &Selection, conflict: &Arc<Conflict>) -> bool {
        self.failures(selection).any(|failed| Arc::ptr_eq(failed, conflict))
    }

    fn applies(&self, selection: &Selection, conflict: &Arc<Conflict>) -> bool {
        let terms = || conflict.terms.iter();
        self.has_failed_by(selection, conflict)
            || (!conflict.terms.is_empty()
                && terms().all(|term| self.holds(selection, conflict, term, false) != Some(false))
                && terms().all(|term| self.holds(selection, conflict, term, true) == Some(true)))
    }

    fn cost(&self, selection: &Selection, Detours { bystanders, repeats }: Detours) -> Penalty {
        let Chooser { catalog, goal } = self.chooser;
        let is_known_to_apply = |conflict: &&Arc<Conflict>| {
            conflict.terms.iter().all(|term| self.holds(selection, conflict, term, false) == Some(true))
        };
        let open = self
            .lessons
            .conflicts
            .iter()
            .filter(is_known_to_apply)
            .map(|conflict| conflict.cause)
            .collect::<Set<_>>()
            .len();
        let mut cost = Penalty { repeats, bystanders, moved_or_open: open, ..Penalty::default() };
        for (&path, &version) in selection
            .moved
            .iter()
            .filter(|(path, _)| catalog.is_read(**path) || selection.named.contains_key(path))
        {
            let present = catalog.present(path);
            match goal.wanted.get(&path).copied() {
                Some(wanted)
                    if version == Some(wanted) || (version > Some(wanted) && present <= Some(wanted)) => {}
                Some(wanted) => {
                    let between = version.min(Some(wanted))..version.max(Some(wanted));
                    cost.held += 1;
                    cost.releases_lost += catalog
                        .candidates(path)
                        .iter()
                        .filter(|other| between.contains(&Some(**other)))
                        .count();
                }
                None => {
                    let file =
                        version.and_then(|version| self.chooser.admit(Module::new(path, version)).ok());
                    let needed = file.and_then(|file| file.go_version()).filter(|go| go.binds_consumers());
                    let step = present.zip(version).map_or([0; 3], |(old, new)| old.distance(new));
                    cost.distance = [0, 1, 2].map(|place| cost.distance[place].saturating_add(step[place]));
                    cost.raises_go |= needed > catalog.go_line(path);
                    cost.lowered += usize::from(version < present);
                    cost.moved_or_open += 1;
                }
            }
        }
        Penalty { open_beside_holds: if cost.held > 0 { open } else { 0 }, ..cost }
    }

    /// The cheapest further choices after which only tolerated conflicts are left.
    fn cheapest(&self, start: Selection, tolerated: &Set<Cause>) -> Result<Selection, DeadEnd> {
        let Some(obstacle) = self.obstacle(&start, tolerated) else { return Ok(start) };
        let (mut frontier, mut seen) = (Frontier::default(), Set::default());
        let mut met = Set::default();
        self.branch_out(&mut frontier, start, &obstacle, None);
        while let Some((_, (selection, mut branch))) = frontier.queue.pop_first() {
            if frontier.pushed > self.chooser.goal.budget.trials * STEPS_PER_TRIAL {
                self.is_cut_short.set(true);
                break;
            }
            self.fetch_sources_ahead(&branch);
            branch.looked_at += 1;
            let persists = !self.has_failed_by(&selection, &branch.conflict)
                && self.applies(&selection, &branch.conflict);
            let obstacle = match persists {
                true => Obstacle::Conflict(branch.conflict.clone()),
                false => match self.obstacle(&selection, tolerated) {
                    Some(obstacle) => obstacle,
                    None => {
                        tracing::trace!(steps = frontier.pushed, chosen = ?selection.chosen, "found a selection");
                        return Ok(selection);
                    }
                },
            };
            frontier.note(&branch, selection.named[&branch.party.module.path], &obstacle);
            if !persists && seen.insert((selection.named.clone(), selection.chosen.clone())) {
                if let Obstacle::Conflict(next) = &obstacle {
                    let versions: Vec<_> =
                        next.terms.iter().map(|term| self.version_of(&selection, term)).collect();
                    let is_repeat = !met.insert((Arc::as_ptr(next), versions));
                    branch.detours.repeats += usize::from(is_repeat && frontier.pushed > EXACT_STEPS);
                }
                self.branch_out(&mut frontier, selection, &obstacle, Some(branch.detours));
            }
            self.advance(&mut frontier, branch);
        }
        tracing::trace!(
            steps = frontier.pushed,
            is_cut_short = self.is_cut_short.get(),
            "found no selection"
        );
        let obstacle = frontier.past_skew.filter(|_| obstacle.is_skew()).unwrap_or(obstacle);
        Err(DeadEnd { obstacle, ruled_out: frontier.ruled_out, is_cut_short: self.is_cut_short.get() })
    }

    /// Any selection that ends the conflict has one of its parties elsewhere, so these branches miss none.
    fn branch_out(
        &self,
        frontier: &mut Frontier,
        from: Selection,
        obstacle: &Obstacle,
        detours: Option<Detours>,
    ) {
        let (Obstacle::Conflict(conflict), Chooser { catalog, goal }) = (obstacle, self.chooser) else {
            return;
        };
        let (from, mut parties, mut seen) = (Rc::new(from), conflict.terms.clone(), Set::default());
        let is_free = |path: Name| {
            self.chooser.can_move(path)
                && !from.chosen.contains(&path)
                && (!from.chosen.is_empty() || goal.first.is_none_or(|first| first == path))
        };
        parties.sort_by_key(|term| term.role);
        parties.retain(|term| is_free(term.module.path) && seen.insert(term.module.path));
        catalog.fetch_candidates(parties.iter().map(|term| term.module.path));
        for mut party in parties {
            if self.holds(&from, conflict, &party, true) == Some(true) {
                party.module.version = self.version_of(&from, &party).unwrap_or(party.module.version);
            }
            for direction in [Direction::Up, Direction::Down] {
                let is_undone =
                    direction == Direction::Up && self.lessons.undone.contains(&party.module.path);
                let mut versions =
                    if is_undone { Vec::new() } else { self.chooser.versions(party.module, direction) };
                versions.retain(|_| direction == Direction::Up || party.aspect != Aspect::Any);
                self.skip_affected(conflict, &party, &mut versions);
                let is_new = catalog.present(party.module.path).is_none();
                let then_removal = direction == Direction::Down
                    && !goal.wanted.contains_key(&party.module.path)
                    && (is_new || (party.may_go && goal.raises));
                let is_told = detours.is_none()
                    && (!versions.is_empty() || then_removal || (direction == Direction::Up && goal.raises));
                let record = is_told.then(|| {
                    let versions =
                        Vec::from_iter(is_undone.then_some((None, Obstacle::Undone(party.module.path))));
                    frontier.ruled_out.push(RuledOut { from: party.module, direction, versions });
                    frontier.ruled_out.len() - 1
                });
                let mut detours = detours.unwrap_or_default();
                detours.bystanders += usize::from(party.role == Role::Bystander);
                let (from, conflict) = (from.clone(), conflict.clone());
                self.advance(
                    frontier,
                    Branch {
                        from,
                        detours,
                        conflict,
                        party,
                        versions,
                        then_removal,
                        next: 0,
                        looked_at: 0,
                        record,
                    },
                );
            }
        }
    }

    /// Takes out the releases that an advisory covers too. That needs no download, so it should use no budget.
    fn skip_affected(&self, conflict: &Conflict, party: &Term, versions: &mut Vec<Version>) {
        let terms = conflict.terms.iter().filter(|term| term.module.path == party.module.path);
        if matches!(party.aspect, Aspect::Affected { .. }) && terms.count() == 1 {
            let known = |module| self.chooser.catalog.known(module, party.aspect, conflict.target);
            versions.retain(|version| known(party.module.at(*version)) != known(party.module));
        }
    }

    /// Queues the next version of a branch that go.mod files and the limits allow.
    fn advance(&self, frontier: &mut Frontier, mut branch: Branch) {
        let (budget, path) = (self.chooser.goal.budget, branch.party.module.path);
        let allowed =
            if branch.party.role == Role::Bystander { budget.bystander_releases } else { budget.releases };
        while branch.next < branch.versions.len() + usize::from(branch.then_removal) {
            if branch.looked_at >= allowed || branch.next >= allowed * 4 {
                self.is_cut_short.set(true);
                // A wanted module can always stay as it is.
                let last = branch.versions.len().saturating_sub(1);
                if branch.next > last || branch.versions.last().copied() != self.chooser.catalog.present(path)
                {
                    return;
                }
                branch.next = last;
            }
            let version = branch.versions.get(branch.next).copied();
            self.chooser.fetch_ahead(path, &branch.versions, branch.next.min(branch.versions.len()));
            branch.next += 1;
            match self.chooser.choose(&branch.from, path, version) {
                Ok(selection) => {
                    let moved =
                        selection.moved.keys().filter(|path| self.chooser.catalog.is_read(**path)).count();
                    if budget.moves.is_some_and(|most| moved > most) {
                        return self.is_cut_short.set(true);
                    }
                    frontier.pushed += 1;
                    let key = (
                        self.cost(&selection, branch.detours),
                        Reverse(selection.chosen.len()),
                        frontier.pushed,
                    );
                    return drop(frontier.queue.insert(key, (selection, branch)));
                }
                Err(obstacle) => frontier.note(&branch, version, &obstacle),
            }
        }
    }

    /// Once two releases of a module have had the conflict, the next ones are downloaded together.
    fn fetch_sources_ahead(&self, Branch { party, versions, next, looked_at, .. }: &Branch) {
        let reads_source =
            matches!(party.aspect, Aspect::Provides(_) | Aspect::Imports { .. } | Aspect::Source { .. });
        let ahead = versions.iter().skip(next - 1).take(LARGEST_DOWNLOAD.min(*looked_at));
        let ahead: Vec<Module> = ahead.map(|version| party.module.at(*version)).collect();
        if reads_source && ahead.len() > 1 && !self.prefetched.borrow().contains(&ahead[0]) {
            self.chooser.catalog.store().fetch_trees(&ahead);
            self.prefetched.borrow_mut().extend(ahead);
        }
    }
}

impl Frontier {
    fn note(&mut self, branch: &Branch, version: Option<Version>, obstacle: &Obstacle) {
        let is_conflict = |obstacle: &Obstacle| matches!(obstacle, Obstacle::Conflict(_));
        let is_better = self.past_skew.as_ref().map(is_conflict) < Some(is_conflict(obstacle));
        if let Some(version) = version.filter(|version| *version > branch.party.module.version)
            && is_better
            && !obstacle.is_skew()
        {
            let requires = || Obstacle::Requires(branch.party.module.at(version), Box::new(obstacle.clone()));
            self.past_skew = Some(if is_conflict(obstacle) { obstacle.clone() } else { requires() });
        }
        if let Some(index) = branch.record {
            self.ruled_out[index].versions.push((version, obstacle.clone()));
        }
    }
}
