//! Halves the releases of one culprit.

use super::{Tracer, triggers};
use crate::formats::text::count;
use crate::formats::{GoVersion, Module, Name};
use crate::testing::Stop;
use crate::testing::state::{Lines, State, Suspect, searched};

/// How the other suspects of a group follow one of them, where that does not compile by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Following {
    /// No further than they have to, since the one is named for them all.
    Least,
    /// Also all the way, which takes no search.
    Anyhow,
}

impl Tracer<'_, '_> {
    /// Takes the first of `suspects` as far back towards `start` as it can go, while the others may follow.
    /// Returns the release that is one too far.
    pub(super) fn first_release(
        &mut self,
        start: &State,
        suspects: &[Suspect],
        following: Following,
    ) -> Result<Option<Module>, Stop> {
        let (suspect, end) = (suspects[0], self.with.lines.clone());
        let put_back = end.with(suspects, &start.lines);
        let mut steps = match suspect {
            Suspect::Module(path) => self.releases(start, path, &put_back),
            Suspect::GoLine => go_lines(&put_back, &end),
            Suspect::Imports => Vec::new(),
        };
        let mut neighbour = self.release_in(start, suspect);
        while !steps.is_empty() {
            self.judge.purpose = format!("{} left of one suspect", count(steps.len() + 1, "release"));
            let middle = steps.len() / 2;
            let has_it = match self.state_for_step(&steps[middle], suspect, &put_back, &end, following) {
                Some(state) => self.judge_state(state)?,
                None => None,
            };
            match has_it {
                Some(true) => steps.truncate(middle),
                Some(false) => {
                    neighbour = self.release_in(&self.without, suspect);
                    steps.drain(..=middle);
                }
                None => _ = steps.remove(middle),
            }
        }
        Ok(neighbour)
    }

    /// A state that has the suspect as `step` does. `put_back` is `end` without the suspect and those that may follow.
    fn state_for_step(
        &self,
        step: &Lines,
        suspect: Suspect,
        put_back: &Lines,
        end: &Lines,
        following: Following,
    ) -> Option<State> {
        if !self.blender.is_allowed(step, suspect) {
            return None;
        }
        let helpers_from = if following == Following::Anyhow { end } else { step };
        let built = self.blender.build(step.clone(), helpers_from, Some(suspect));
        if let Some(state) = built.filter(|state| !state.lines.differs(step, suspect)) {
            return Some(state);
        }
        // A user of the module may compile with this release at neither end of the change.
        let Suspect::Module(path) = suspect else { return None };
        searched::least_with(self.blender, put_back, Module::new(path, step.version(path)?), end, self.limits)
    }

    fn release_in(&self, state: &State, suspect: Suspect) -> Option<Module> {
        let Suspect::Module(path) = suspect else { return None };
        triggers::releases(state, &self.with, &self.tests, path).map(|(release, _)| release)
    }

    /// The lines for each release on the way from `start`, without either end.
    fn releases(&self, start: &State, path: Name, put_back: &Lines) -> Vec<Lines> {
        let Some((from, to)) = triggers::releases(start, &self.with, &self.tests, path) else {
            return Vec::new();
        };
        let range = from.version.min(to.version)..from.version.max(to.version);
        let mut releases = self.blender.solver.allowed_releases(path, range, self.limits);
        releases.retain(|release| *release != from && *release != to);
        if to < from {
            releases.reverse();
        }
        releases.into_iter().map(|release| put_back.with_release(release, &self.with.lines)).collect()
    }
}

/// The lines for each minor release of Go between those of two states.
fn go_lines(start: &Lines, end: &Lines) -> Vec<Lines> {
    let Some((from, to)) = start.rise_of_go_line(end) else { return Vec::new() };
    let minors = from.minor() + 1..to.minor();
    minors.map(|minor| start.with_go_line(GoVersion::first_release_of(minor), end)).collect()
}
