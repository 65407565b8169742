//! Fixes: candidates, the search among them, their ranking, and their proof with the real go.

mod directives;
mod drop;
mod hold;
mod hunt;
mod ladder;
mod mismatch;
mod overlap;
pub mod plan;
mod proposal;
pub mod prove;
mod raise;
mod rank;
mod removal;
mod trial;
mod unfit;
pub mod why;
pub mod write;

use hunt::Hunt;
pub use trial::{Search, Trial};

use crate::findings::{Fix, Severity};
use crate::formats::Name;
use crate::outside::progress;
use crate::rules::{Diagnosis, Problem};

/// A fix, and the project as it is after it.
pub struct Remedy {
    pub fix: Fix,
    pub trial: Trial,
}

pub struct Remedies {
    /// The best one first.
    pub found: Vec<Remedy>,
    pub tried: Vec<String>,
}

/// Whether fixes are looked for: for errors and warnings that can fail this run.
pub fn is_searched(diagnosis: &Diagnosis) -> bool {
    let finding = &diagnosis.finding;
    finding.counts()
        && finding.severity >= Severity::Warning
        && !matches!(diagnosis.problem, Problem::Unsearched)
}

impl Search<'_> {
    /// Asks for the version lists of all parties at once, which saves a round trip for each.
    pub fn prepare<'d>(&self, targets: impl Iterator<Item = &'d Diagnosis>) {
        let parties = |target: &'d Diagnosis| {
            let holders = target
                .finding
                .required_by
                .iter()
                .filter(|requirer| requirer.direct)
                .map(|requirer| requirer.by);
            let holders =
                holders.filter(|_| matches!(target.problem, Problem::Overlap(_))).take(raise::MAX_HOLDERS);
            target.finding.modules.iter().copied().chain(holders).chain(self.protected.iter().copied())
        };
        let paths: Vec<Name> =
            targets.flat_map(parties).filter(|module| !module.is_main()).map(|module| module.path).collect();
        self.store().fetch_listings(&paths);
    }

    pub fn remedies(&self, target: &Diagnosis) -> Remedies {
        progress::during(format!("searching for fixes: {}", target.finding.message), || {
            Hunt::run(self, target)
        })
    }
}
