//! The cheapest further choices that get a selection past what is against it: a best-first search.
//!
//! Any selection that ends a conflict has one of its parties elsewhere. So a branch for each party and each
//! direction misses none, and where a cap ends a branch early, the dead end says so.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use super::cost::{Cost, Detours};
use super::leap;
use super::lessons::{Blocker, Knowledge};
use super::select::{Moves, Options, Selection};
use crate::formats::{Module, Name, Set, Version};
use crate::rules::Cause;
use crate::solve::conflicts::guess::Guess;
use crate::solve::conflicts::{Aspect, Term};
use crate::solve::{Conflict, DeadEnd, Direction, Obstacle, Role, RuledOut};

/// How many selections one search may look at for each trial of its budget.
const STEPS_PER_TRIAL: usize = 100;
/// Up to here a search goes strictly by cost. After that, it puts off the choices that only repeat others.
const EXACT_STEPS: usize = 100;
/// The number of pins from which a parent is dear to look at.
const LARGE_FAMILY: usize = 8;

/// The releases that one party can take, the nearest first.
struct Branch {
    from: Rc<Selection>,
    detours: Detours,
    /// What the branch is to get past.
    obstacle: Obstacle,
    party: Term,
    direction: Direction,
    releases: Vec<Module>,
    /// After the last release, the module is tried without its `require`.
    then_removal: bool,
    /// The position of the next release.
    next: usize,
    /// How many of its releases go.mod files have allowed so far.
    looked_at: usize,
    /// Its place in [`Search::ruled_out`], for a branch from the start.
    record: Option<usize>,
}

/// Of two selections that cost the same, the one with more choices is nearer to its end.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    cost: Cost,
    choices: Reverse<usize>,
    step: usize,
}

struct Search<'a> {
    knowledge: Knowledge<'a>,
    /// A branch without a selection has not been started yet.
    queue: BTreeMap<Rank, (Option<Selection>, Branch)>,
    steps: usize,
    /// The selections that have been branched from, with their choices.
    seen: Set<(Moves, BTreeSet<Name>)>,
    /// The conflicts that have been met, with the versions of their parties.
    met: Set<(*const Conflict, Vec<Option<Version>>)>,
    /// The first thing against a step, other than that the rest of a family has to follow.
    past_skew: Option<Obstacle>,
    /// The first failure of tests that is against the raises which end another conflict.
    failing_tests: Option<Obstacle>,
    ruled_out: Vec<RuledOut>,
    is_cut_short: bool,
}

/// Only the `tolerated` findings may be left.
pub fn cheapest(
    knowledge: Knowledge,
    start: Selection,
    tolerated: &BTreeSet<Cause>,
) -> Result<Selection, DeadEnd> {
    let Some(blocker) = knowledge.blocker(&start, tolerated) else { return Ok(start) };
    let mut search = Search {
        knowledge,
        queue: BTreeMap::new(),
        steps: 0,
        seen: Set::default(),
        met: Set::default(),
        past_skew: None,
        failing_tests: None,
        ruled_out: Vec::new(),
        is_cut_short: false,
    };
    for mut branch in search.branches(start.clone(), &blocker, Detours::default()) {
        search.keep_record(&mut branch);
        search.start(branch);
    }
    while let Some((_, (selection, branch))) = search.queue.pop_first() {
        if search.steps > knowledge.options.goal.budget.trials.saturating_mul(STEPS_PER_TRIAL) {
            search.is_cut_short = true;
            break;
        }
        let Some(selection) = selection else {
            search.advance(branch);
            continue;
        };
        if let Some(found) = search.visit(selection, branch, tolerated) {
            tracing::trace!(steps = search.steps, chosen = ?found.chosen, "found a selection");
            return Ok(found);
        }
    }
    tracing::trace!(steps = search.steps, is_cut_short = search.is_cut_short, "found no selection");
    let obstacle = match (search.failing_tests, search.past_skew) {
        (Some(tests), _) if is_held_by_tests(knowledge.options) && !blocker.obstacle.is_test_failure() => {
            tests
        }
        (_, Some(further)) if blocker.obstacle.is_skew() => further,
        _ => knowledge.restated(&start, &blocker.obstacle),
    };
    Err(DeadEnd { obstacle, ruled_out: search.ruled_out, is_cut_short: search.is_cut_short })
}

/// Whether the goal asks about a release that would be in the plan but for the tests. Modules that compile only in
/// step would else be held each for the other.
fn is_held_by_tests(Options { catalog, goal, .. }: Options) -> bool {
    let Some((&path, &version)) = goal.asked_about.and_then(|path| goal.floors.get_key_value(&path)) else {
        return false;
    };
    catalog.test_failures().have_stopped(Module::new(path, version))
}

impl Search<'_> {
    /// Returns the selection if nothing is against it.
    fn visit(
        &mut self,
        selection: Selection,
        mut branch: Branch,
        tolerated: &BTreeSet<Cause>,
    ) -> Option<Selection> {
        self.read_ahead(&branch);
        branch.looked_at += 1;
        let version = selection.named[&branch.party.module.path];
        if self.persists(&selection, &branch.obstacle) {
            self.note(&branch, version, &branch.obstacle);
            self.advance(branch);
            return None;
        }
        let Some(blocker) = self.knowledge.blocker(&selection, tolerated) else { return Some(selection) };
        self.note(&branch, version, &blocker.obstacle);
        self.note_past_skew(&selection, &branch, &blocker.obstacle);
        self.note_failing_tests(&selection, &branch, &blocker.obstacle);
        let can_wait =
            leap::has_done_its_part(self.knowledge, &selection, branch.party.module.path, &blocker);
        if self.seen.insert((selection.named.clone(), selection.chosen.clone())) {
            if self.is_repeat(&selection, &blocker.obstacle) && self.steps > EXACT_STEPS {
                branch.detours.repeats += 1;
            }
            for further in self.branches(selection, &blocker, branch.detours) {
                self.start(further);
            }
        }
        if can_wait {
            branch.detours.repeats += 1;
        }
        self.advance(branch);
        None
    }

    /// Whether a move has left the conflict as it was. The branches of its other parties then cover the rest.
    fn persists(&self, selection: &Selection, obstacle: &Obstacle) -> bool {
        let Obstacle::Conflict(conflict) = obstacle else { return false };
        !self.knowledge.lessons.has_failed_by(selection, conflict)
            && self.knowledge.applies(selection, conflict)
    }

    fn is_repeat(&mut self, selection: &Selection, obstacle: &Obstacle) -> bool {
        let Obstacle::Conflict(conflict) = obstacle else { return false };
        let versions = conflict.terms.iter().map(|term| self.knowledge.version_of(selection, term)).collect();
        !self.met.insert((Arc::as_ptr(conflict), versions))
    }

    fn branches(&self, from: Selection, blocker: &Blocker, detours: Detours) -> Vec<Branch> {
        let parties = self.free_parties(&from, blocker);
        self.knowledge.options.catalog.fetch_candidates(parties.iter().map(|term| term.module.path));
        let from = Rc::new(from);
        let mut branches = Vec::new();
        for party in parties {
            let bystanders = detours.bystanders + usize::from(!party.role.is_party());
            for direction in [Direction::Up, Direction::Down] {
                branches.push(Branch {
                    releases: self.releases(&from, blocker, &party, direction),
                    then_removal: direction == Direction::Down && self.may_remove(&party),
                    from: from.clone(),
                    detours: Detours { bystanders, ..detours },
                    obstacle: blocker.obstacle.clone(),
                    party,
                    direction,
                    next: 0,
                    looked_at: 0,
                    record: None,
                });
            }
        }
        branches
    }

    /// Each module that may still move, once, at the version that it has in the selection.
    fn free_parties(&self, from: &Selection, blocker: &Blocker) -> Vec<Term> {
        let options = self.knowledge.options;
        let mut terms = options.with_parents(from, &blocker.parties);
        terms.sort_by_key(|term| term.role);
        let mut parties: Vec<Term> = Vec::new();
        for mut term in terms {
            let path = term.module.path;
            let has_its_turn =
                !from.chosen.is_empty() || options.goal.first.is_none_or(|first| first == path);
            let stays = from.chosen.contains(&path) && !leap::may_give_way_again(options.goal, path);
            let is_taken = stays || parties.iter().any(|party| party.module.path == path);
            if !options.can_move(path) || !has_its_turn || is_taken {
                continue;
            }
            if term.role == Role::Remote && options.guesses.rely_on(Guess::Sample) {
                continue;
            }
            if let Obstacle::Conflict(conflict) = &blocker.obstacle
                && self.knowledge.is_true(from, conflict, &term)
                && let Some(version) = self.knowledge.version_of(from, &term)
            {
                term.module.version = version;
            }
            parties.push(term);
        }
        parties
    }

    fn releases(
        &self,
        from: &Selection,
        blocker: &Blocker,
        party: &Term,
        direction: Direction,
    ) -> Vec<Module> {
        let options = self.knowledge.options;
        let is_pointless = match direction {
            Direction::Up => {
                from.chosen.contains(&party.module.path) || self.knowledge.is_undone(from, party.module.path)
            }
            Direction::Down => party.aspect == Aspect::Any,
        };
        if is_pointless {
            return Vec::new();
        }
        let mut releases = options.releases(party.module, direction);
        if let Obstacle::Conflict(conflict) = &blocker.obstacle
            && leap::seems_futile(self.knowledge, from, conflict, &releases)
        {
            return Vec::new();
        }
        // Which releases an advisory or a range covers too is known without a download, so they use no budget.
        if matches!(party.aspect, Aspect::Affected { .. } | Aspect::AtLeast(_) | Aspect::AtMost(_))
            && let Obstacle::Conflict(conflict) = &blocker.obstacle
            && conflict.terms.iter().filter(|term| term.module.path == party.module.path).count() == 1
        {
            releases.retain(|release| !options.catalog.is_alike(party, release.version, conflict.target));
        }
        releases
    }

    fn may_remove(&self, party: &Term) -> bool {
        let Options { catalog, goal, .. } = self.knowledge.options;
        let path = party.module.path;
        // To drop a module of the project is no lesser raise.
        let may_drop = party.may_go && goal.raises && goal.ceilings.is_none();
        !goal.wanted.contains_key(&path) && (catalog.present(path).is_none() || may_drop)
    }

    /// Makes room for what is against each release of a branch from the start, which a report can tell.
    fn keep_record(&mut self, branch: &mut Branch) {
        let (from, direction) = (branch.party.module, branch.direction);
        let is_raise = direction == Direction::Up && self.knowledge.options.goal.raises;
        if branch.releases.is_empty() && !branch.then_removal && !is_raise {
            return;
        }
        let mut versions = Vec::new();
        if direction == Direction::Up && self.knowledge.is_undone(&branch.from, from.path) {
            versions.push((None, Obstacle::Undone(from.path)));
        }
        branch.record = Some(self.ruled_out.len());
        self.ruled_out.push(RuledOut { from, direction, versions });
    }

    /// Each release of Kubernetes takes thirty go.mod files to weigh, so such a branch waits until nothing is left
    /// that is surely cheaper.
    fn start(&mut self, branch: Branch) {
        let Options { catalog, goal, .. } = self.knowledge.options;
        let path = branch.party.module.path;
        let followers = catalog.follower_count(path);
        if followers < LARGE_FAMILY
            || goal.wanted.contains_key(&path)
            || branch.from.moved.contains_key(&path)
        {
            return self.advance(branch);
        }
        // A few of the pins may stay where they are.
        self.push(Cost::at_least(followers / 2, branch.detours), None, branch);
    }

    /// Queues the next release of a branch that go.mod files and the limits allow.
    fn advance(&mut self, mut branch: Branch) {
        let options = self.knowledge.options;
        while branch.next < branch.releases.len() + usize::from(branch.then_removal) {
            if branch.looked_at >= options.goal.budget.releases && !self.skip_to_present(&mut branch) {
                return;
            }
            let version = branch.releases.get(branch.next).map(|release| release.version);
            options.catalog.store().read_mod_files_ahead(&branch.releases, branch.next);
            branch.next += 1;
            match options.choose(&branch.from, branch.party.module.path, version) {
                Ok(selection) => return self.enqueue(selection, branch),
                Err(obstacle) => self.note(&branch, version, &obstacle),
            }
        }
    }

    /// For a branch whose budget is spent. A wanted module can still stay as it is, which is its last release.
    fn skip_to_present(&mut self, branch: &mut Branch) -> bool {
        self.is_cut_short = true;
        let present = self.knowledge.options.catalog.present(branch.party.module.path);
        if branch.next >= branch.releases.len() || branch.releases.last().map(|last| last.version) != present
        {
            return false;
        }
        branch.next = branch.releases.len() - 1;
        true
    }

    fn enqueue(&mut self, selection: Selection, branch: Branch) {
        let Options { catalog, goal, .. } = self.knowledge.options;
        if let Some(most) = goal.budget.moves
            && selection.moved.keys().filter(|path| catalog.is_read(**path)).count() > most
        {
            self.is_cut_short = true;
            return;
        }
        self.push(Cost::of(self.knowledge, &selection, branch.detours), Some(selection), branch);
    }

    fn push(&mut self, cost: Cost, selection: Option<Selection>, branch: Branch) {
        self.steps += 1;
        let choices = Reverse(selection.as_ref().map_or(0, |selection| selection.chosen.len()));
        self.queue.insert(Rank { cost, choices, step: self.steps }, (selection, branch));
    }

    fn read_ahead(&self, branch: &Branch) {
        let options = self.knowledge.options;
        let reads_source = match branch.party.aspect {
            Aspect::Provides(_) | Aspect::Imports { .. } | Aspect::Source { .. } => true,
            Aspect::Contains { .. } | Aspect::Claims { .. } => !options.guesses.allows_samples(),
            _ => false,
        };
        // The releases that go.mod files have ruled out do not count as steps.
        if reads_source && let Some(releases) = branch.releases.get(branch.next - 1 - branch.looked_at..) {
            options.catalog.store().read_sources_ahead(releases, branch.looked_at);
        }
    }

    fn note(&mut self, branch: &Branch, version: Option<Version>, obstacle: &Obstacle) {
        if let Some(index) = branch.record {
            self.ruled_out[index].versions.push((version, obstacle.clone()));
        }
        if let Some(version) = version
            && branch.direction == Direction::Up
            && !obstacle.is_conflict()
            && self.past_skew.is_none()
        {
            self.past_skew =
                Some(Obstacle::Requires(branch.party.module.at(version), Box::new(obstacle.clone())));
        }
    }

    fn note_failing_tests(&mut self, selection: &Selection, branch: &Branch, obstacle: &Obstacle) {
        let is_way_out = branch.direction == Direction::Up && branch.party.role.is_party();
        if is_way_out && obstacle.is_test_failure() && self.failing_tests.is_none() {
            self.failing_tests = Some(self.knowledge.restated(selection, obstacle));
        }
    }

    /// A conflict says more than a limit does, so the first one takes the place of that.
    fn note_past_skew(&mut self, selection: &Selection, branch: &Branch, obstacle: &Obstacle) {
        let is_telling = branch.direction == Direction::Up && obstacle.is_conflict() && !obstacle.is_skew();
        if is_telling && !self.past_skew.as_ref().is_some_and(Obstacle::is_conflict) {
            self.past_skew = Some(self.knowledge.restated(selection, obstacle));
        }
    }
}
