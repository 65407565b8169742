//! `--repair`: edits of the project's own code, from evidence in the source of its dependencies.
//!
//! Start at [`Repairer::repair`]. The Go program in `helper/` works the edits out, and has one file for each
//! kind. `protocol` is what is said to it, and `answers` serves it the two `side`s of the change. `homes` finds
//! the packages to which a name may have moved. Whether the edits work is not decided here: they become part of
//! the scenario, and the same rules judge it as any other. `hand_edits` and `unbuilt` say what is left to a person.

mod answers;
mod gathered;
pub mod hand_edits;
mod homes;
mod protocol;
mod side;
pub mod unbuilt;

use std::path::Path;
use std::sync::{Arc, Mutex};

use answers::Answers;
use gathered::Gathered;
use protocol::Helper;

use crate::error::Result;
use crate::formats::target::BuildSpec;
use crate::formats::{GoVersion, Map, Set, distinct, lock};
use crate::io::{SourceEdits, progress};
use crate::resolve::scenario::repairs::Repairs;
use crate::resolve::scenario::repository;
use crate::resolve::{Edit, Outcome, Scenario, Step};
use crate::types::Checkers;

/// Keeps a helper running for each release of Go, since one trial reads much the same as the last.
#[derive(Default)]
pub struct Repairer {
    helpers: Mutex<Map<GoVersion, Helper>>,
}

impl Repairer {
    /// The projects with their code repaired, as far as their scenarios ask for that. The outcomes have no repairs
    /// yet, and `builds` has the builds of each.
    pub fn repair(
        &self,
        checkers: &Checkers,
        outcomes: Vec<Outcome>,
        builds: &[&[BuildSpec]],
    ) -> Result<Vec<Outcome>> {
        let Some(asked) = outcomes.iter().find_map(|outcome| outcome.scenario.repairs.clone()) else {
            return Ok(outcomes);
        };
        let mut gathered = Gathered::over(&asked.unrepaired);
        let mut scenarios = Vec::new();
        for (outcome, builds) in outcomes.iter().zip(builds) {
            let mut scenario = outcome.scenario.clone();
            if let Some(asked) = &scenario.repairs {
                let mut repairs =
                    Repairs { made: Vec::new(), uses: Vec::new(), failure: None, ..Repairs::clone(asked) };
                let found = self.repair_project(checkers, outcome, builds, &mut repairs, &mut gathered);
                repairs.failure = found.err();
                scenario.repairs = Some(Arc::new(repairs));
            }
            scenarios.push(scenario);
        }
        gathered.add_moved_lines(&mut scenarios)?;
        resolve_with(outcomes, scenarios, gathered.into_sources())
    }

    fn repair_project(
        &self,
        checkers: &Checkers,
        outcome: &Outcome,
        builds: &[BuildSpec],
        repairs: &mut Repairs,
        gathered: &mut Gathered,
    ) -> Result<(), String> {
        if !outcome.project.has_modules() {
            return Ok(());
        }
        let start = repairs.start.clone();
        let mut seen = Set::default();
        for spec in builds {
            let checker = checkers.get(&outcome.project, spec.target).map_err(|error| error.headline())?;
            let Some(checker) = checker else { continue };
            let mut answers = Answers::new(&checker, &start, outcome);
            // A file that two builds share cannot have other edits in each.
            let known = seen.len();
            seen.extend(answers.selections());
            if seen.len() == known {
                continue;
            }
            let Some(request) = answers.request(&repairs.wanted)? else { continue };
            let found =
                progress::during("working out repairs", || self.ask(outcome, &request, &mut answers))?;
            gathered.add(&outcome.project, found, repairs);
        }
        Ok(())
    }

    fn ask(
        &self,
        outcome: &Outcome,
        request: &protocol::Request,
        answers: &mut Answers,
    ) -> Result<protocol::Found, String> {
        let go = outcome.project.go.as_ref().ok_or("there is no go command")?;
        let running = lock(&self.helpers).remove(&go.version);
        let mut helper = match running {
            Some(helper) => helper,
            None => Helper::start(go, &outcome.project.store.cache)?,
        };
        let found = helper.ask(request, &mut |question| answers.answer(question))?;
        lock(&self.helpers).insert(go.version, helper);
        Ok(found)
    }
}

/// A member whose code changes is tidied, since its imports may have.
fn resolve_with(
    mut outcomes: Vec<Outcome>,
    mut scenarios: Vec<Scenario>,
    sources: SourceEdits,
) -> Result<Vec<Outcome>> {
    for (outcome, scenario) in outcomes.iter_mut().zip(&mut scenarios) {
        outcome.scenario.repairs.clone_from(&scenario.repairs);
        for member in edited_members(outcome) {
            if scenario.steps.iter().all(|step| step.member != Some(member)) {
                scenario.steps.push(Step { member: Some(member), edit: Edit::Tidy });
            }
        }
        scenario.sources = sources.clone();
    }
    repository::resolve(&outcomes.iter().collect::<Vec<_>>(), &scenarios)
}

/// The members of a project in which repairs have been made.
fn edited_members(outcome: &Outcome) -> Vec<usize> {
    let Some(repairs) = &outcome.scenario.repairs else { return Vec::new() };
    let members = &outcome.project.members;
    let member_of = |path: &Path| {
        let around = (0..members.len()).filter(|member| path.starts_with(members[*member].folder()));
        around.max_by_key(|member| members[*member].folder())
    };
    distinct(
        repairs.uses.iter().filter(|used| used.reason.is_none()).filter_map(|used| member_of(&used.path)),
    )
}
