//! The search for one finding's fixes: which kinds are tried, within a budget, and what came of each.

use std::cell::{Cell, RefCell};

use super::ladder::{self, Rung};
use super::proposal::Proposal;
use super::trial::{Rejection, Search, Trial};
use super::{Remedies, Remedy, rank};
use crate::findings::{FixKind, Removal};
use crate::formats::text::listing;
use crate::formats::{Module, Name, Version};
use crate::resolve::{Outcome, Scope};
use crate::rules::{Diagnosis, Problem};

/// How many further errors one fix may mend on its way.
const MAX_REPAIRS: usize = 2;
/// How often a ladder goes on after a version that ends the problem and breaks something else.
const MAX_SETBACKS: usize = 3;

#[derive(Default)]
struct Tally {
    spent: Cell<usize>,
    found: RefCell<Vec<Remedy>>,
    tried: RefCell<Vec<String>>,
}

/// A proposal that holds, with whatever had to be added to it.
pub struct Accepted {
    pub proposal: Proposal,
    pub trial: Trial,
}

pub type Attempt = Result<Accepted, String>;

#[derive(Clone, Copy)]
pub struct Hunt<'a> {
    pub search: &'a Search<'a>,
    /// The finding that is to be fixed.
    goal: &'a Diagnosis,
    /// The finding that proposals are made for: the goal, or an error that mending it has opened or left.
    pub focus: &'a Diagnosis,
    /// The project in which `focus` was found.
    pub situation: &'a Outcome,
    settled: &'a Proposal,
    repairs: usize,
    tally: &'a Tally,
}

impl<'a> Hunt<'a> {
    pub fn run(search: &Search, goal: &Diagnosis) -> Remedies {
        let tally = Tally::default();
        let hunt = Hunt {
            search,
            goal,
            focus: goal,
            situation: search.base(),
            settled: &Proposal::default(),
            repairs: 0,
            tally: &tally,
        };
        hunt.try_every_kind();
        let mut tried = tally.tried.take();
        if hunt.is_exhausted() {
            tried.push(format!(
                "the search stopped at its budget of {} trials; --budget raises it",
                search.budget
            ));
        }
        Remedies { found: rank::ranked(search, goal, tally.found.take()), tried }
    }

    fn try_every_kind(&self) {
        match &self.goal.problem {
            Problem::Overlap(pairs) => self.end_overlap(pairs),
            Problem::Mismatch { users, providers } => self.end_mismatch(users, providers),
            Problem::BadVersion(module) => self.leave_version(*module),
            Problem::Banned(module) => self.leave_module(*module),
            Problem::NeedsReplaces(options) => self.copy_replaces(options),
            Problem::Directives(options) => self.choose_directive(options),
            Problem::Skew(aligned) => self.align(aligned),
            Problem::TooNew => self.hold_what_is_too_new(),
            Problem::Upgrade | Problem::Unsearched => {}
        }
        // A hold is the last resort, so it gets a share of its own whatever the others have used.
        let spent = self.tally.spent.replace(self.tally.spent.get().min(self.search.budget * 3 / 4));
        self.hold_named();
        self.give_up();
        self.tally.spent.set(self.tally.spent.get().max(spent));
    }

    pub fn base(&self) -> &'a Outcome {
        self.search.base()
    }

    pub fn scope(&self) -> &'a Scope {
        self.situation.view().scope()
    }

    /// Whether a fix may change the module's version.
    pub fn is_free(&self, path: Name) -> bool {
        self.base().project.member(path).is_none()
            && self.search.protected.iter().all(|module| module.path != path)
    }

    pub fn has_fix(&self) -> bool {
        !self.tally.found.borrow().is_empty()
    }

    fn is_exhausted(&self) -> bool {
        self.tally.spent.get() >= self.search.budget
    }

    /// Uses up one trial, if there is one left.
    fn spend(&self) -> bool {
        let has_one = !self.is_exhausted();
        self.tally.spent.set(self.tally.spent.get() + usize::from(has_one));
        has_one
    }

    pub fn probe(&self, proposal: &Proposal) -> Result<Trial, Rejection> {
        if !self.spend() {
            return Err(Rejection::OutOfBudget);
        }
        self.search.probe(&self.settled.and(proposal), self.focus)
    }

    pub fn rung(&self, proposal: &Proposal) -> Rung {
        match self.probe(proposal) {
            Ok(_) => Rung::Works,
            Err(Rejection::Unusable(_)) => Rung::Missing,
            Err(Rejection::NeedsNewerGo(_) | Rejection::OutOfBudget) => Rung::TooFar,
            Err(_) => Rung::Fails,
        }
    }

    /// The full test of a proposal. If it opens another error, that is mended too where possible.
    pub fn attempt(&self, proposal: &Proposal) -> Attempt {
        let whole = self.settled.and(proposal);
        let mut probed = self.probe(proposal);
        if !std::ptr::eq(self.focus, self.goal) {
            probed = probed.and_then(|_| self.search.probe(&whole, self.goal));
        }
        match probed.and_then(|trial| self.search.confirm(trial)) {
            Ok(trial) => Ok(Accepted { proposal: whole, trial }),
            // Repairs are costly, and an alternative that needs them is rarely the one to take.
            Err(Rejection::Breaks(trial, errors))
                if self.repairs + errors.len() <= MAX_REPAIRS
                    && !self.has_fix()
                    && whole.holds.is_empty() =>
            {
                let repair = Hunt {
                    focus: &errors[0],
                    situation: &trial.outcome,
                    settled: &whole,
                    repairs: self.repairs + 1,
                    ..*self
                };
                repair.repair().ok_or_else(|| format!("then {}", errors[0].finding.message))
            }
            Err(rejection) => Err(rejection.reason()),
        }
    }

    /// The same hunt, for proposals that also have to end another error.
    pub fn also_for(self, focus: &'a Diagnosis) -> Self {
        Self { focus, ..self }
    }

    fn repair(&self) -> Option<Accepted> {
        match &self.focus.problem {
            Problem::Overlap(pairs) => self.raise_parents(pairs).ok(),
            Problem::Mismatch { users, providers } => {
                let parties = providers.iter().map(|provider| provider.module);
                self.raise_all(users)
                    .ok()
                    .or_else(|| parties.into_iter().find_map(|module| self.raise(module).ok()))
            }
            _ => None,
        }
    }

    /// Finds the first version that `look` accepts and whose proposal then passes the full test.
    pub fn climb(
        &self,
        mut versions: Vec<Version>,
        look: &dyn Fn(Version) -> Rung,
        propose: &dyn Fn(Version) -> Proposal,
    ) -> Attempt {
        let mut why = match (versions.first(), versions.last()) {
            (Some(first), Some(last)) if first != last => {
                format!("no version that was looked at from {first} to {last} helps")
            }
            (Some(only), _) => format!("{only} does not help"),
            _ if self.search.store().is_offline() => {
                "other versions cannot be looked up without downloads".to_owned()
            }
            _ => "there is no other version to try".to_owned(),
        };
        for setback in 0..MAX_SETBACKS {
            let Some(version) = ladder::first(versions.clone(), look) else { break };
            match self.attempt(&propose(version)) {
                Ok(accepted) => return Ok(accepted),
                Err(reason) if setback == 0 => why = format!("with {version}, {reason}"),
                Err(_) => {}
            }
            // A patch release seldom mends what its neighbour breaks, so those are skipped if there are many.
            let rest =
                versions.split_off(versions.iter().position(|other| *other == version).unwrap_or(0) + 1);
            let is_patch = |other: &Version| {
                rest.len() > MAX_SETBACKS && other.minor() == version.minor() && Some(other) != rest.last()
            };
            versions = rest.iter().copied().filter(|other| !is_patch(other)).collect();
            if self.has_fix() && setback > 0 {
                break;
            }
        }
        Err(why)
    }

    /// Like `climb`, where only a trial can tell whether a version helps.
    pub fn climb_by_trial(&self, versions: Vec<Version>, propose: &dyn Fn(Version) -> Proposal) -> Attempt {
        self.climb(versions, &|version| self.rung(&propose(version)), propose)
    }

    /// Keeps the result of an attempt: as a fix, or as a line that says why `idea` does not work.
    pub fn record(
        &self,
        kind: FixKind,
        idea: &str,
        attempt: Attempt,
        describe: impl FnOnce(&Proposal) -> String,
    ) {
        match attempt {
            Ok(accepted) => self.keep(kind, describe(&accepted.proposal), accepted, None),
            Err(_) if self.is_exhausted() => {}
            Err(why) => self.tally.tried.borrow_mut().push(format!("{idea}: {why}")),
        }
    }

    pub fn offer(&self, kind: FixKind, summary: &str, proposal: &Proposal) {
        self.record(kind, summary, self.attempt(proposal), |whole| {
            let added: Vec<Module> =
                whole.versions.iter().copied().filter(|module| !proposal.versions.contains(module)).collect();
            if added.is_empty() {
                summary.to_owned()
            } else {
                format!("{summary}, and raise {}", to_versions(&added))
            }
        });
    }

    pub fn keep(&self, kind: FixKind, summary: String, accepted: Accepted, removal: Option<Removal>) {
        let fix = rank::describe(self.search, self.goal, kind, summary, &accepted, removal);
        self.tally.found.borrow_mut().push(Remedy { fix, trial: accepted.trial });
    }
}

/// `a to v1 and b to v2`.
pub fn to_versions(modules: &[Module]) -> String {
    listing(modules.iter().map(|module| format!("{} to {}", module.path, module.version)), 3)
}
