//! The change that the user names, and the findings of each project after it.

mod scenarios;
mod surprises;

use super::repository::Repository;
use crate::error::{Error, Result};
use crate::formats::modfile::{Replaced, Replacement};
use crate::formats::{Module, Name};
use crate::resolve::project::sums;
use crate::resolve::scenario::assume;
use crate::resolve::{Outcome, Request, Scenario};
use crate::rules::Analysis;
use crate::rules::api_break::Reach;
use crate::solve::fixes::lagging_pins;
use crate::solve::search::proposal::{Form, Proposal};

/// What the user asks to have changed.
#[derive(Clone, Default)]
pub struct Edits {
    pub get: Request,
    pub replace: Vec<Replacement>,
    pub exclude: Vec<Module>,
    pub drop_replace: Vec<Replaced>,
    /// Packages that the project is going to import.
    pub import: Vec<Name>,
    /// Pins move with their parent, which `go get` alone does not see to.
    pub with_pins: bool,
}

impl Edits {
    fn has_get(&self) -> bool {
        !self.get.queries.is_empty() || self.get.update.is_some()
    }

    pub(super) fn is_plain_get(&self) -> bool {
        self.replace.is_empty() && self.exclude.is_empty() && self.drop_replace.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_get() && self.is_plain_get()
    }

    /// The findings of each project after the edits. Without edits, those that it has now.
    pub(super) fn analyse(
        &self,
        repository: &Repository,
        present: Vec<Analysis>,
        reach: Reach,
    ) -> Result<Vec<Analysis>> {
        if self.is_empty() {
            return Ok(present
                .into_iter()
                .map(|part| Analysis::check(&part.analyzer, part.outcome))
                .collect());
        }
        let mut asked = Vec::new();
        for (now, scenario) in present.iter().zip(scenarios::of(self, repository, &present)?) {
            asked.push(Analysis::new(&now.analyzer, self.apply(&scenario, now)?, None));
        }
        // Siblings follow, and members that agreed on a version keep doing so.
        let more = if self.with_pins {
            lagging_pins::with_the_change(&present, &asked)
        } else {
            Proposal::default()
        };
        let outcomes = more.resolve(&asked, Form::Get)?;
        let mut parts = Vec::new();
        for ((now, asked), mut changed) in present.iter().zip(&asked).zip(outcomes) {
            sums::check(&changed)?;
            changed.named.retain(|named| asked.outcome.is_named(named.path));
            for notice in surprises::of(&changed) {
                now.analyzer.notice(notice);
            }
            parts.push(Analysis::audit(&now.analyzer, &now.outcome, changed, reach));
        }
        Ok(parts)
    }

    /// One project after its own steps, before its siblings follow.
    fn apply(&self, scenario: &Scenario, now: &Analysis) -> Result<Outcome> {
        let Some(platform) = now.analyzer.first_platform() else {
            return Err(Error::Refused("an audit needs the go command".into()));
        };
        if scenario.steps.is_empty() {
            return Ok(now.outcome.clone());
        }
        assume::resolve(scenario, &now.outcome, &self.import, platform)
    }
}

/// Fails for a project that was read from too little to predict a change.
pub(super) fn check_basis(present: &Outcome) -> Result<()> {
    if present.project.has_modules() {
        return Ok(());
    }
    let reason = match present.project.saved() {
        Some(_) => "saved output has no imports",
        None => "vendor/ alone cannot show other versions",
    };
    Err(Error::advised(
        format!("a change cannot be predicted here, since {reason}"),
        "run this in the project, with downloads allowed",
    ))
}
