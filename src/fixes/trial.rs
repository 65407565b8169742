//! Tries one proposal: the whole analysis again, on the edited project.

use super::proposal::{Form, Proposal};
use crate::findings::{CompileError, Overlap, Rule, Severity};
use crate::formats::{Map, Module, Name, Set};
use crate::outside::{Lack, Store};
use crate::resolve::{Outcome, Trouble};
use crate::rules::api_break::{self, Standard};
use crate::rules::{Cause, Diagnosis, Subject, severities};

/// The situation in which fixes are looked for.
pub struct Search<'a> {
    pub subject: Subject<'a>,
    /// The versions that the user asked for, which only a `hold` may change.
    pub protected: &'a [Module],
    /// How many trials each finding may use.
    pub budget: usize,
    present: Map<Cause, Severity>,
    /// The causes of the errors that can fail this run.
    failing: Set<Cause>,
    known_errors: Vec<CompileError>,
}

#[derive(Clone)]
pub struct Trial {
    pub outcome: Outcome,
    pub diagnoses: Vec<Diagnosis>,
}

pub enum Rejection {
    /// go cannot do this at all.
    Unusable(String),
    NeedsNewerGo(String),
    Persists(String),
    OutOfBudget,
    /// The finding is gone, and these errors have taken its place.
    Breaks(Box<Trial>, Vec<Diagnosis>),
}

impl Rejection {
    pub fn reason(&self) -> String {
        match self {
            Self::Unusable(why) | Self::NeedsNewerGo(why) | Self::Persists(why) => why.clone(),
            Self::OutOfBudget => "the budget ran out".to_owned(),
            Self::Breaks(_, errors) => format!("then {}", errors[0].finding.message),
        }
    }
}

impl<'a> Search<'a> {
    pub fn new(
        subject: Subject<'a>,
        diagnoses: &[Diagnosis],
        protected: &'a [Module],
        budget: usize,
    ) -> Self {
        let known_errors =
            diagnoses.iter().flat_map(|diagnosis| diagnosis.finding.compile_errors.clone()).collect();
        let errors = diagnoses.iter().filter(|found| found.is_error() && found.finding.counts());
        let failing = errors.flat_map(|found| found.causes.iter().copied()).collect();
        Self { subject, protected, budget, failing, present: severities(diagnoses), known_errors }
    }

    pub fn base(&self) -> &'a Outcome {
        self.subject.outcome
    }

    pub fn store(&self) -> &'a Store {
        &self.base().project.store
    }

    /// An error of this run that is still there after the trial.
    pub fn error_left<'t>(&self, trial: &'t Trial) -> Option<&'t Diagnosis> {
        let was_failing = |found: &&Diagnosis| found.causes.iter().any(|cause| self.failing.contains(cause));
        trial.diagnoses.iter().filter(|found| found.is_error()).find(was_failing)
    }

    fn subject_for<'b>(&'b self, outcome: &'b Outcome) -> Subject<'b> {
        Subject { outcome, explains: false, ..self.subject }
    }

    /// Tells whether `target` is gone after the proposal. It type-checks only the packages at issue.
    pub fn probe(&self, proposal: &Proposal, target: &Diagnosis) -> Result<Trial, Rejection> {
        let first = self.probe_as(proposal, Form::Get, target);
        let has_other_form = !proposal.versions.is_empty() && self.base().project.has_modules();
        match first {
            Err(Rejection::Unusable(_)) if has_other_form => {
                self.probe_as(proposal, Form::Edit, target).or(first)
            }
            // `go get` starts by loading the graph, so it cannot mend one that does not load.
            Err(_) if has_other_form && !self.base().faults.is_empty() => {
                self.probe_as(proposal, Form::Edit, target)
            }
            _ => first,
        }
    }

    fn probe_as(&self, proposal: &Proposal, form: Form, target: &Diagnosis) -> Result<Trial, Rejection> {
        let outcome = self
            .base()
            .instead(&proposal.scenario(self.base(), form))
            .map_err(|error| Rejection::Unusable(error.headline()))?;
        let is_mistaken = |module: &&Module| {
            outcome
                .named
                .iter()
                .any(|n| n.query.pattern == module.path.as_str() && n.module != Some(**module))
        };
        if let Some(module) = proposal.versions.iter().find(is_mistaken) {
            return Err(Rejection::Unusable(format!(
                "go get takes {} for a package of another module",
                module.path
            )));
        }
        let rule = target.causes.first().map(|cause| cause.0);
        let mut diagnoses = self.subject_for(&outcome).diagnose(rule);
        self.check_readable(&outcome, &diagnoses)?;
        let type_checked = match rule == Some(Rule::ApiBreak) {
            true => self.type_check(&outcome, &target.finding.packages, &target.finding.compile_errors),
            false => Vec::new(),
        };
        let found = severities(diagnoses.iter().chain(&type_checked));
        if target.causes.iter().any(|cause| found.get(cause) >= Some(&target.finding.severity)) {
            return Err(Rejection::Persists(why_it_stays(proposal, &outcome)));
        }
        diagnoses.retain(|diagnosis| diagnosis.finding.suppressed.is_none());
        let is_held = |module: &&Module| proposal.holds.iter().all(|held| held.path != module.path);
        let is_lost = |module: &&Module| {
            self.base().graph().is_selected(**module)
                && outcome.graph().selected(module.path).is_some_and(|v| v != module.version)
        };
        if let Some(module) = self.protected.iter().filter(is_held).find(is_lost) {
            return Err(Rejection::Unusable(format!("it would not leave {module} as it was asked for")));
        }
        // Where an error explains why `go get` stops, that error is the better reason, or can be repaired.
        let is_unexplained = !diagnoses.iter().any(Diagnosis::is_error)
            || (self.base().refusal.is_none() && self.new_errors(&diagnoses).is_empty());
        match outcome.refusal.clone().filter(|_| is_unexplained) {
            Some(why) => Err(Rejection::Unusable(format!("go get would fail: {why}"))),
            None => Ok(Trial { outcome, diagnoses }),
        }
    }

    fn check_readable(&self, outcome: &Outcome, diagnoses: &[Diagnosis]) -> Result<(), Rejection> {
        let is_new =
            |diagnosis: &&Diagnosis| diagnosis.causes.iter().any(|cause| !self.present.contains_key(cause));
        let is_offline =
            |trouble| matches!(trouble, Trouble::Unavailable(failure) if failure.lack == Lack::Offline);
        // Saved output is often read without go, and the fix then says that it is not proved.
        let is_excused = outcome.project.saved().is_some()
            && outcome.faults.iter().all(|(_, fault)| is_offline(fault.trouble));
        let troubles = || outcome.faults.iter().map(|(_, fault)| fault.trouble);
        let old_go = troubles().any(|trouble| matches!(trouble, Trouble::OldGoSelects(_)));
        let too_new = troubles().any(Trouble::is_too_new);
        let mut gaps = diagnoses.iter().filter(|found| found.finding.rule == Rule::NotChecked && !is_excused);
        match gaps.find(is_new) {
            Some(gap) if too_new => Err(Rejection::NeedsNewerGo(gap.finding.message.clone())),
            Some(gap) => Err(Rejection::Unusable(gap.finding.message.clone())),
            None if old_go => {
                Err(Rejection::Persists("with `go 1.17`, tidy would fail its check for Go 1.16".into()))
            }
            None if outcome.untidied.len() > self.base().untidied.len() => {
                Err(Rejection::Unusable("a member could no longer be tidied".into()))
            }
            None => Ok(()),
        }
    }

    fn type_check(&self, outcome: &Outcome, only: &[Name], also_known: &[CompileError]) -> Vec<Diagnosis> {
        let known = [self.known_errors.as_slice(), also_known].concat();
        api_break::check(
            self.subject_for(outcome),
            Standard { baseline: Some(self.base()), known: &known, only, reach: api_break::Reach::Known },
        )
    }

    fn new_errors(&self, diagnoses: &[Diagnosis]) -> Vec<Diagnosis> {
        let is_new = |found: &&Diagnosis| {
            found.causes.iter().any(|cause| self.present.get(cause) < Some(&found.finding.severity))
        };
        // A rule that the configuration has made milder still stands for a go command that fails.
        let breaks_go = |found: &&Diagnosis| {
            found.is_error()
                || found.finding.state == Some(Overlap::Failing)
                || matches!(found.finding.rule, Rule::ApiBreak | Rule::MissingPackage)
        };
        diagnoses.iter().filter(breaks_go).filter(is_new).cloned().collect()
    }

    /// Makes sure that a proposal which passed its probe breaks nothing else.
    pub fn confirm(&self, mut trial: Trial) -> Result<Trial, Rejection> {
        let mut errors = self.new_errors(&trial.diagnoses);
        if errors.is_empty() {
            // The commands are run before the import is written, so they have to work without it too.
            errors = trial
                .outcome
                .without_assumptions()
                .iter()
                .flat_map(|outcome| self.new_errors(&self.subject_for(outcome).diagnose(None)))
                .collect();
        }
        // What a `drop` compiles depends on source that is not written yet.
        if errors.is_empty() && trial.outcome.scenario.given_up.is_empty() {
            let found = self.type_check(&trial.outcome, &[], &[]);
            let is_new_gap = |found: &&Diagnosis| {
                found.finding.rule == Rule::NotChecked
                    && (found.is_fatal || found.causes.iter().any(|c| !self.present.contains_key(c)))
            };
            if let Some(gap) = found.iter().find(is_new_gap) {
                return Err(Rejection::Unusable(gap.finding.message.clone()));
            }
            errors = self.new_errors(&found);
            trial.diagnoses.extend(found);
        }
        if errors.is_empty() { Ok(trial) } else { Err(Rejection::Breaks(Box::new(trial), errors)) }
    }
}

fn why_it_stays(proposal: &Proposal, outcome: &Outcome) -> String {
    let is_undone = |module: &&Module| outcome.graph().selected(module.path) < Some(module.version);
    match proposal.versions.iter().find(is_undone) {
        Some(module) => format!("nothing imports {}, so go mod tidy removes the line again", module.path),
        None => "the problem stays".to_owned(),
    }
}
