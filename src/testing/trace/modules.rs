//! Halves the suspects of a change.
//!
//! Around a heavy module such as Kubernetes there are no even halves, since most need that module to compile, and
//! it requires most of the rest. Such a module is tried by itself, and then left out.

use super::Tracer;
use super::suspects::needed_first_order;
use crate::formats::text::count;
use crate::testing::Stop;
use crate::testing::state::blend::Unbuilt;
use crate::testing::state::{Lines, State, Suspect};

/// Up to this many suspects that move only together are all named, each with its own first release.
const SMALL_GROUP: usize = 3;

/// Suspects that have not been parted. A module comes before those that it needs.
pub struct Group {
    pub suspects: Vec<Suspect>,
    /// How many of the first are culprits. The rest only come along with those.
    pub named: usize,
}

enum Half {
    State(State),
    /// This module brings all the other suspects along.
    Leader(Suspect),
}

impl Tracer<'_, '_> {
    /// The suspects that it takes.
    pub(super) fn fewest(&mut self) -> Result<Vec<Group>, Stop> {
        let mut groups = Vec::new();
        loop {
            let start = self.without.clone();
            let leader = self.halve_modules()?;
            let group = self.group(leader);
            let alone = self.blend_between(&start, &group.suspects);
            groups.push(group);
            let Some(alone) = alone else { return Ok(groups) };
            self.judge.purpose = "1 suspect left, by itself".to_owned();
            if self.judge_state(alone)? != Some(false) {
                return Ok(groups);
            }
        }
    }

    fn group(&self, leader: Option<Suspect>) -> Group {
        let (start, end) = (&self.without.lines, &self.with.lines);
        let moves = start.moves(end);
        let mut suspects = needed_first_order(&self.without, &self.with);
        suspects.retain(|suspect| moves.contains(suspect));
        suspects.reverse();
        // No requirement moves a pin, so the users of a family are tried only once it is in its place.
        let has_pins = |suspect: Suspect| matches!(suspect, Suspect::Module(path) if !start.followers(end, path).is_empty());
        suspects.sort_by_key(|suspect| (Some(*suspect) != leader, !has_pins(*suspect)));
        Group { named: if leader.is_some() { 1 } else { suspects.len() }, suspects }
    }

    /// Returns the leader of what is left, if that is a large group.
    fn halve_modules(&mut self) -> Result<Option<Suspect>, Stop> {
        let mut tried: Vec<State> = Vec::new();
        'halving: loop {
            let left = self.without.lines.moves(&self.with.lines);
            tracing::debug!(?left, "halving");
            self.judge.purpose = format!("{} left", count(left.len(), "suspect"));
            for cut in self.odds.cuts(&self.without, &self.with) {
                match self.half_for(&cut, &tried) {
                    Some(Half::State(state)) => {
                        tried.push(state.clone());
                        if self.judge_state(state)?.is_some() {
                            continue 'halving;
                        }
                    }
                    Some(Half::Leader(leader)) if self.has_it_without(leader)? => continue 'halving,
                    Some(Half::Leader(leader)) => return Ok(Some(leader)),
                    None => {}
                }
            }
            return Ok(None);
        }
    }

    fn has_it_without(&mut self, leader: Suspect) -> Result<bool, Stop> {
        let Some(others) = self.leave_out(&[leader]) else { return Ok(false) };
        Ok(self.judge_state(others)? == Some(true))
    }

    /// The cut itself if it stays about even, and else the next best thing.
    fn half_for(&self, cut: &[Suspect], tried: &[State]) -> Option<Half> {
        let (start, end) = (&self.without.lines, &self.with.lines);
        let is_new = |state: &State| {
            self.is_between(&self.without, &state.lines) && !tried.iter().any(|old| old.is_like(state))
        };
        let mut rest = start.moves(end);
        rest.retain(|suspect| !cut.contains(suspect));
        let least_left = self.odds.of_all(rest) / 2.0;
        let leaves_enough = |lines: &Lines| self.odds.of_all(lines.moves(end)) >= least_left;
        let helpers = match self.blender.blend_while(start, cut, end, leaves_enough) {
            Ok(state) => return is_new(&state).then_some(Half::State(state)),
            Err(Unbuilt { helpers, .. }) => helpers,
        };
        match self.heavy_module() {
            Some(Half::State(state)) if !is_new(&state) => {}
            Some(half) => return Some(half),
            None => {}
        }
        let light = self.leave_out(if helpers.is_empty() { cut } else { &helpers }).filter(is_new);
        light.or_else(|| self.blend_between(&self.without, cut).filter(is_new)).map(Half::State)
    }

    /// The likeliest of many suspects, if it brings most of the others along.
    fn heavy_module(&self) -> Option<Half> {
        let (start, end) = (&self.without.lines, &self.with.lines);
        let left = start.moves(end);
        if left.len() <= SMALL_GROUP {
            return None;
        }
        let likeliest = self.odds.likeliest_module(&left)?;
        match self.blender.blend_while(start, &[likeliest], end, |lines| !lines.moves(end).is_empty()) {
            Ok(alone) => (alone.lines.moves(end).len() < left.len() / 2).then_some(Half::State(alone)),
            Err(Unbuilt { is_unwanted, .. }) => is_unwanted.then_some(Half::Leader(likeliest)),
        }
    }

    fn is_between(&self, start: &State, lines: &Lines) -> bool {
        !start.lines.moves(lines).is_empty() && !lines.moves(&self.with.lines).is_empty()
    }

    /// `start` with these suspects and whatever they need, unless that comes to one of the ends.
    fn blend_between(&self, start: &State, suspects: &[Suspect]) -> Option<State> {
        let is_short = |lines: &Lines| !lines.moves(&self.with.lines).is_empty();
        let state = self.blender.blend_while(&start.lines, suspects, &self.with.lines, is_short).ok()?;
        self.is_between(start, &state.lines).then_some(state)
    }

    /// What is left of the change without these suspects and whatever needs them.
    fn leave_out(&self, suspects: &[Suspect]) -> Option<State> {
        let is_between = |lines: &Lines| self.is_between(&self.without, lines);
        let state = self.blender.leave_out(&self.without.lines, suspects, &self.with, is_between)?;
        is_between(&state.lines).then_some(state)
    }
}
