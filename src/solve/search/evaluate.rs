//! Judges one proposal: the whole analysis again, on the edited repository.

use super::proposal::{Form, Proposal};
use crate::findings::{Overlap, Rule, Severity, Status};
use crate::formats::{Map, Module};
use crate::io::Lack;
use crate::resolve::{Outcome, Trouble};
use crate::rules::api_break::{self, Comparison, Reach};
use crate::rules::{Analysis, Cause, Diagnosis, Subject, compile_errors, severities, vulnerable_version};
use crate::solve::{Obstacle, OwnErrors};

/// The warnings that a strict evaluation does not let a proposal bring in.
const STRICT: [Rule; 3] = [Rule::AmbiguousPackage, Rule::VersionSkew, Rule::VulnerableVersion];

/// A proposal with the projects as they are after it.
#[derive(Clone)]
pub struct Trial {
    pub proposal: Proposal,
    pub parts: Vec<Analysis>,
    /// The findings that are against it, each by its part, its position there and the cause that counts.
    pub failures: Vec<(usize, usize, Cause)>,
}

pub struct Evaluator<'a> {
    pub base: &'a [Analysis],
    /// The causes to be rid of, each with the severity that it has.
    ends: Map<Cause, Severity>,
    is_strict: bool,
    own_errors: OwnErrors,
    present: Vec<Map<Cause, Severity>>,
}

impl Trial {
    pub fn outcomes(&self) -> Vec<&Outcome> {
        self.parts.iter().map(|part| &part.outcome).collect()
    }

    pub fn diagnoses(&self) -> impl Iterator<Item = &Diagnosis> {
        self.parts.iter().flat_map(|part| &part.diagnoses)
    }
}

impl<'a> Evaluator<'a> {
    /// A proposal passes if the `targets` are gone and no error has come.
    pub fn new<'d>(base: &'a [Analysis], targets: impl IntoIterator<Item = &'d Diagnosis>) -> Self {
        let present = base.iter().map(|part| severities(&part.diagnoses)).collect();
        Self { base, ends: severities(targets), is_strict: false, own_errors: OwnErrors::Count, present }
    }

    /// Then a proposal may not bring in an overlap, a skew or an advisory either.
    pub fn strict(self) -> Self {
        Self { is_strict: true, ..self }
    }

    pub fn with_own_errors(self, own_errors: OwnErrors) -> Self {
        Self { own_errors, ..self }
    }

    /// Fails where go cannot carry the proposal out at all.
    pub fn evaluate(&self, proposal: &Proposal) -> Result<Trial, Obstacle> {
        if proposal.is_empty() {
            return Ok(self.judged(proposal, self.base.to_vec()));
        }
        let has_other_form = !proposal.versions.is_empty() && self.base[0].outcome.project.has_modules();
        let first = self.resolve(proposal, Form::Get);
        // `go get` starts by loading the graph, so it cannot mend one that does not load.
        let is_stuck = |trial: &Trial| {
            !trial.failures.is_empty()
                && self
                    .base
                    .iter()
                    .any(|part| !part.outcome.faults.is_empty() || !part.outcome.untidied.is_empty())
        };
        let trial = match has_other_form && first.as_ref().map_or(true, is_stuck) {
            true => self.resolve(proposal, Form::Edit).or(first),
            false => first,
        }?;
        // What a `drop` compiles depends on source that is not written yet.
        if !trial.failures.is_empty() || !proposal.given_up.is_empty() {
            return Ok(trial);
        }
        let parts = trial.parts.into_iter().zip(self.base).map(|(part, base)| with_types(part, base));
        Ok(self.judged(proposal, parts.collect()))
    }

    /// All but the type check.
    fn resolve(&self, proposal: &Proposal, form: Form) -> Result<Trial, Obstacle> {
        let outcomes =
            proposal.resolve(self.base, form).map_err(|error| Obstacle::Refused(error.headline()))?;
        let wanted: Vec<Rule> = self
            .ends
            .keys()
            .map(|cause| cause.rule)
            .chain([Rule::StartupConflict])
            .chain(STRICT.into_iter().filter(|_| self.is_strict))
            .collect();
        let mut parts = Vec::new();
        for (outcome, base) in outcomes.into_iter().zip(self.base) {
            check_commands(proposal, base, &outcome)?;
            if outcome.scenario == base.outcome.scenario {
                parts.push(base.clone());
                continue;
            }
            let before = Some(base.earliest().clone());
            let mut part =
                Analysis { named: base.named.clone(), ..Analysis::new(&base.analyzer, outcome, before) };
            part.diagnoses = Subject { explains: false, ..part.subject() }.diagnose(&wanted);
            self.add_lasting_advisories(&mut part, base);
            // The commands are run before an assumed import is written, so they have to work without it too.
            if !part.diagnoses.iter().any(Diagnosis::is_error)
                && let Some(outcome) = part.outcome.without_assumptions()
            {
                let diagnoses =
                    Subject { outcome: &outcome, explains: false, ..part.subject() }.diagnose(&[]);
                let is_new =
                    |found: &Diagnosis| self.is_new(parts.len(), found).is_some() && found.is_error();
                if diagnoses.iter().any(is_new) {
                    (part.outcome, part.diagnoses) = (outcome, diagnoses);
                }
            }
            parts.push(part);
        }
        let trial = self.judged(proposal, parts);
        // Where an error explains why `go get` stops, that error is the better reason, and can be learned from.
        let refusal = trial.parts.iter().zip(self.base).find_map(|(part, base)| {
            let is_explained = !trial.failures.is_empty()
                || (base.outcome.refusal.is_some() && part.diagnoses.iter().any(Diagnosis::is_error));
            part.outcome.refusal.clone().filter(|_| !is_explained)
        });
        refusal.map_or(Ok(trial), |why| Err(Obstacle::Refused(format!("go get would fail: {why}"))))
    }

    /// The rule sees only the advisories that a change brings in, and one to be rid of may be older than that.
    fn add_lasting_advisories(&self, part: &mut Analysis, base: &Analysis) {
        let old = base.diagnoses.iter().flat_map(|old| old.causes.iter().copied());
        let mut causes: Vec<Cause> = old
            .filter(|cause| cause.rule == Rule::VulnerableVersion && self.ends.contains_key(cause))
            .collect();
        causes.retain(|cause| part.diagnoses.iter().all(|found| !found.causes.contains(cause)));
        let lasting = vulnerable_version::check_for(Subject { explains: false, ..part.subject() }, &causes);
        part.diagnoses.extend(lasting);
    }

    fn is_new(&self, part: usize, found: &Diagnosis) -> Option<Cause> {
        let is_new = |cause: &Cause| self.present[part].get(cause) < Some(&found.finding.severity);
        found.causes.iter().copied().find(is_new).filter(|_| found.finding.status != Some(Status::Inherited))
    }

    fn judged(&self, proposal: &Proposal, parts: Vec<Analysis>) -> Trial {
        let mut failures = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let is_offline =
                |trouble| matches!(trouble, Trouble::Unavailable(failure) if failure.lack == Lack::Offline);
            // Saved output is often read without go, and the fix then says that it is not proved.
            let excuses_gaps = part.outcome.project.saved().is_some()
                && part.outcome.faults.iter().all(|(_, fault)| is_offline(fault.trouble));
            for (position, found) in part.diagnoses.iter().enumerate() {
                let finding = &found.finding;
                let stays = |cause: &Cause| {
                    self.ends.get(cause).is_some_and(|severity| finding.severity >= *severity)
                };
                // A rule that the configuration has made milder still stands for a go command that fails.
                let counts = match finding.rule {
                    Rule::NotChecked => !excuses_gaps,
                    _ if finding.suppressed.is_some() || self.own_errors.excuses(finding) => false,
                    Rule::ApiBreak | Rule::MissingPackage | Rule::StartupConflict => true,
                    rule => {
                        found.is_error()
                            || finding.state == Some(Overlap::Failing)
                            || (self.is_strict
                                && STRICT.contains(&rule)
                                && finding.severity >= Severity::Warning)
                    }
                };
                let cause = found
                    .causes
                    .iter()
                    .copied()
                    .find(stays)
                    .or_else(|| self.is_new(index, found).filter(|_| counts));
                // The search counts causes to see whether it gets on, and another error in a package is no step.
                failures.extend(cause.map(|cause| (index, position, cause.with_any_error())));
            }
        }
        Trial { proposal: proposal.clone(), parts, failures }
    }
}

fn with_types(mut part: Analysis, base: &Analysis) -> Analysis {
    let is_taken_back = !base.outcome.scenario.steps.is_empty()
        && part.outcome.scenario.assumed.is_empty()
        && part.outcome.state == part.outcome.project.state();
    if part.outcome.scenario != base.outcome.scenario && !is_taken_back {
        let comparison = Comparison {
            baseline: Some(&base.outcome),
            known: &compile_errors(&base.diagnoses),
            reach: Reach::Known,
        };
        let breaks = api_break::check(Subject { explains: false, ..part.subject() }, comparison);
        part.diagnoses.extend(breaks);
    }
    part
}

/// Whether the commands do what the proposal means.
fn check_commands(proposal: &Proposal, base: &Analysis, outcome: &Outcome) -> Result<(), Obstacle> {
    let is_mistaken = |module: &&Module| {
        outcome.named.iter().any(|named| {
            named.query.pattern == module.path.as_str()
                && named.module.is_none_or(|got| got.path != module.path)
        })
    };
    let is_lost = |module: &&Module| {
        proposal.holds.iter().all(|held| held.path != module.path)
            && base.outcome.graph().is_selected(**module)
            && outcome.graph().selected(module.path).is_some_and(|version| version != module.version)
    };
    let old_go = |outcome: &Outcome| {
        outcome.faults.iter().any(|(_, fault)| matches!(fault.trouble, Trouble::OldGoSelects(_)))
    };
    if let Some(module) = proposal.versions.iter().find(is_mistaken) {
        return Err(Obstacle::Refused(format!(
            "go get takes {} for a package of another module",
            module.path
        )));
    }
    if let Some(module) = base.named.iter().find(is_lost) {
        return Err(Obstacle::Stays(module.path, Some(module.version)));
    }
    if let Some(module) =
        excluded_by_a_sibling(outcome).filter(|_| excluded_by_a_sibling(&base.outcome).is_none())
    {
        return Err(Obstacle::Refused(format!("a member would require {module}, which another excludes")));
    }
    if old_go(outcome) && outcome.scenario != base.outcome.scenario {
        return Err(Obstacle::Refused("with `go 1.17`, tidy would fail its check for Go 1.16".into()));
    }
    match outcome.untidied.len() > base.outcome.untidied.len() {
        true => Err(Obstacle::Refused("a member could no longer be tidied".into())),
        false => Ok(()),
    }
}

/// A requirement that the workspace drops for an `exclude`, and is then left with less of that module.
fn excluded_by_a_sibling(outcome: &Outcome) -> Option<Module> {
    let view = outcome.view();
    if !view.scope().is_workspace {
        return None;
    }
    let mut required = outcome.state.manifests.iter().flat_map(|manifest| manifest.required());
    required.find(|module| {
        view.scope().is_excluded(*module) && view.graph().selected(module.path) < Some(module.version)
    })
}
