//! Halves the suspects of a change.
//!
//! Around a heavy module such as Kubernetes there are no even halves, since most need that module to compile, and
//! it requires most of the rest. Such a module is tried by itself, and then left out.

use super::Tracer;
use super::suspects::{needed_first_order, required_above};
use crate::formats::text::count;
use crate::formats::{Module, Name, distinct};
use crate::testing::Stop;
use crate::testing::state::blend::Unbuilt;
use crate::testing::state::{Lines, State, Suspect, paths, searched};

/// Up to this many suspects that move only together are all named, each with its own first release.
const SMALL_GROUP: usize = 3;

/// Suspects that have not been parted. A module comes before those that it needs.
pub struct Group {
    pub suspects: Vec<Suspect>,
    /// The first brings all the others along, and is named for them.
    pub has_leader: bool,
}

/// What the runs around a heavy module have shown.
enum Heavy {
    /// It brings all the suspects along that are left.
    Leads(Suspect),
    /// Fewer suspects are left.
    Narrowed,
    Unknown,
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
        Group { suspects, has_leader: leader.is_some() }
    }

    /// Returns the leader of what is left, if that is a large group.
    fn halve_modules(&mut self) -> Result<Option<Suspect>, Stop> {
        let mut tried: Vec<State> = Vec::new();
        'halving: loop {
            let left = self.without.lines.moves(&self.with.lines);
            tracing::debug!(?left, "halving");
            let mut may_have_heavy_module = left.len() > SMALL_GROUP;
            for cut in self.odds.cuts(&self.without, &self.with) {
                let even = self.even_half(&cut);
                if even.is_err() && std::mem::take(&mut may_have_heavy_module) {
                    match self.try_heavy_module()? {
                        Heavy::Leads(leader) => return Ok(Some(leader)),
                        Heavy::Narrowed => continue 'halving,
                        Heavy::Unknown => {}
                    }
                }
                let half = match even {
                    Ok(state) => Some(state).filter(|state| self.is_new(state, &tried)),
                    Err(Unbuilt { helpers, .. }) => self.uneven_half(&cut, &helpers, &tried),
                };
                let Some(half) = half else { continue };
                tried.push(half.clone());
                self.judge.purpose = self.suspects_left();
                if self.judge_state(half)?.is_some() {
                    continue 'halving;
                }
            }
            return Ok(None);
        }
    }

    fn suspects_left(&self) -> String {
        format!("{} left", count(self.without.lines.moves(&self.with.lines).len(), "suspect"))
    }

    /// The cut with whatever it needs, unless that is more than half of the rest.
    fn even_half(&self, cut: &[Suspect]) -> Result<State, Unbuilt> {
        let (start, end) = (&self.without.lines, &self.with.lines);
        let mut rest = start.moves(end);
        rest.retain(|suspect| !cut.contains(suspect));
        let least_left = self.odds.of_all(rest) / 2.0;
        self.blender.blend_while(start, cut, end, |lines| self.odds.of_all(lines.moves(end)) >= least_left)
    }

    /// After one run without them, the helpers that a cut needs are either under suspicion or out of the way.
    fn uneven_half(&self, cut: &[Suspect], helpers: &[Suspect], tried: &[State]) -> Option<State> {
        let light = self.leave_out(if helpers.is_empty() { cut } else { helpers });
        if let Some(light) = light.filter(|state| self.is_new(state, tried)) {
            return Some(light);
        }
        self.blend_between(&self.without, cut).filter(|state| self.is_new(state, tried))
    }

    fn try_heavy_module(&mut self) -> Result<Heavy, Stop> {
        let Some((heavy, alone)) = self.heavy_module() else { return Ok(Heavy::Unknown) };
        self.judge.purpose = format!("{}, one with what it brings along", self.suspects_left());
        if !alone.lines.moves(&self.with.lines).is_empty() {
            match self.judge_state(alone)? {
                Some(true) => {}
                Some(false) => return Ok(Heavy::Narrowed),
                None => return Ok(Heavy::Unknown),
            }
        }
        self.judge.purpose = format!("{}, all but that one", self.suspects_left());
        if let Some(others) = self.leave_out(&[heavy])
            && self.judge_state(others)? == Some(true)
        {
            return Ok(Heavy::Narrowed);
        }
        let is_large = self.without.lines.moves(&self.with.lines).len() > SMALL_GROUP;
        Ok(if is_large { Heavy::Leads(heavy) } else { Heavy::Narrowed })
    }

    /// The likeliest of the modules that require many suspects, if it brings most of them along, and the least
    /// state that has it.
    fn heavy_module(&self) -> Option<(Suspect, State)> {
        let (start, end) = (&self.without.lines, &self.with.lines);
        let left = start.moves(end);
        // A library that only its user's errors tie to the rest may be free of them again in a later release.
        let requires_many = |path: &Name| {
            let required = distinct(required_above(&self.with, *path, start));
            required.iter().filter(|other| left.contains(&Suspect::Module(**other))).count() >= SMALL_GROUP
        };
        let path = self.odds.likeliest(paths(left.iter().copied()).into_iter().filter(requires_many))?;
        let is_light = |lines: &Lines| lines.moves(end).len() >= left.len() / 2;
        let blended = self.blender.blend_while(start, &[Suspect::Module(path)], end, is_light);
        if !blended.is_err_and(|unbuilt| unbuilt.is_unwanted) {
            return None;
        }
        let release = Module::new(path, end.version(path)?);
        Some((Suspect::Module(path), searched::least_with(self.blender, start, release, end, self.limits)?))
    }

    fn is_new(&self, state: &State, tried: &[State]) -> bool {
        self.is_between(&self.without, &state.lines) && !tried.iter().any(|old| old.is_like(state))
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
