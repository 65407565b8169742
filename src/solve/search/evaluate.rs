//! Judges one proposal: the whole analysis again, on the edited repository.

use super::focus::PartId;
use super::proposal::{Form, Proposal};
use super::refusal::{Refusal, check_commands};
use crate::error;
use crate::findings::{Headline, Notice, Overlap, Rule, Severity, Status};
use crate::formats::Map;
use crate::io::{Lack, threads};
use crate::resolve::{Outcome, Stage, Trouble, View};
use crate::rules::api_break::{self, Comparison, Reach};
use crate::rules::{
    Analysis, Cause, Diagnosis, Subject, compile_errors, retracted_version, severities, vulnerable_version,
};
use crate::solve::OwnErrors;
use crate::solve::repairs::is_about_own_code;

/// The warnings that a strict evaluation does not let a proposal bring in.
const STRICT: [Rule; 3] = [Rule::AmbiguousPackage, Rule::VersionSkew, Rule::VulnerableVersion];

/// A proposal with the projects as they are after it.
#[derive(Clone)]
pub struct Trial {
    pub proposal: Proposal,
    pub parts: Vec<Analysis>,
    pub failures: Vec<Failure>,
    /// The watched findings that are still there.
    pub unmet: Vec<Failure>,
}

/// A finding that is against a proposal.
#[derive(Clone, Copy)]
pub struct Failure {
    pub part: PartId,
    /// The position among the diagnoses of that project.
    position: usize,
    /// The one of its causes that counts.
    pub cause: Cause,
}

pub struct Evaluator<'a> {
    pub base: &'a [Analysis],
    /// The causes to be rid of, each with the severity that it has.
    ends: Map<Cause, Severity>,
    /// Whether those are only noted where they stay, since a goal may waive some of them.
    is_watching: bool,
    /// The causes that each project has without a proposal.
    present: Vec<Map<Cause, Severity>>,
    /// The rules whose warnings count like errors.
    strict_rules: &'static [Rule],
    own_errors: OwnErrors,
}

impl Trial {
    pub fn has_passed(&self) -> bool {
        self.failures.is_empty()
    }

    pub fn outcomes(&self) -> Vec<&Outcome> {
        self.parts.iter().map(|part| &part.outcome).collect()
    }

    pub fn diagnoses(&self) -> impl Iterator<Item = &Diagnosis> {
        self.parts.iter().flat_map(|part| &part.diagnoses)
    }

    pub fn diagnosis(&self, failure: Failure) -> &Diagnosis {
        &self.parts[failure.part].diagnoses[failure.position]
    }
}

impl<'a> Evaluator<'a> {
    /// A proposal passes if the `targets` are gone, and neither an error nor a retracted release has come.
    pub fn new<'d>(base: &'a [Analysis], targets: impl IntoIterator<Item = &'d Diagnosis>) -> Self {
        let present = base.iter().map(|part| severities(&part.diagnoses)).collect();
        let ends = severities(targets);
        Self { base, ends, is_watching: false, present, strict_rules: &[], own_errors: OwnErrors::Count }
    }

    /// Then a proposal passes with targets left, and its trial lists them.
    pub fn watching(self) -> Self {
        Self { is_watching: true, ..self }
    }

    /// Then a proposal may not bring in an overlap, a skew or an advisory either.
    pub fn strict(self) -> Self {
        Self { strict_rules: &STRICT, ..self }
    }

    pub fn with_own_errors(self, own_errors: OwnErrors) -> Self {
        Self { own_errors, ..self }
    }

    /// The checks come in the order of their cost, and the first that fails ends the trial.
    pub fn evaluate(&self, proposal: &Proposal) -> Result<Trial, Refusal> {
        if proposal.is_empty() {
            return Ok(self.judged(proposal, self.base.to_vec()));
        }
        let trial = self.resolve_in_any_form(proposal)?;
        // What a `drop` compiles depends on source that is not written yet.
        if !proposal.given_up.is_empty() {
            return Ok(trial);
        }
        if !trial.has_passed() {
            return Ok(trial);
        }
        let changed = trial.parts.iter().zip(self.base).filter(|(part, base)| is_changed(part, base));
        let changed = Vec::from_iter(changed.map(|(part, _)| part.clone()));
        let look_up = || changed.iter().for_each(look_up_retractions);
        let trial = threads::meanwhile(look_up, || self.with_findings(trial, compile_errors_of));
        Ok(if trial.has_passed() { self.with_findings(trial, retractions_of) } else { trial })
    }

    /// Runs one more check on the projects that the proposal changes.
    fn with_findings(&self, mut trial: Trial, check: fn(&Analysis, &Analysis) -> Vec<Diagnosis>) -> Trial {
        for (part, base) in trial.parts.iter_mut().zip(self.base) {
            if is_changed(part, base) {
                let found = check(part, base);
                part.diagnoses.extend(found);
            }
        }
        self.judged(&trial.proposal, trial.parts)
    }

    /// Judges projects that are resolved already, apart from their repairs.
    pub fn judge_outcomes(&self, outcomes: Vec<Outcome>) -> Option<Trial> {
        Some(self.judge_without(self.repaired(outcomes).ok()?, None))
    }

    /// The same for projects that are wanted only for a run of the tests. So nothing is against them but what
    /// would stop that.
    pub fn fitness_to_run(&self, outcomes: Vec<Outcome>) -> Option<Trial> {
        if let Some(trial) = self.with_broken_dependencies(&outcomes) {
            return Some(trial);
        }
        Some(self.judge_without(self.repaired(outcomes).ok()?, Some(Rule::BannedModule)))
    }

    /// The projects before their repairs, if a dependency does not compile. Most halves of a large change are such,
    /// and repairs would take most of their time.
    fn with_broken_dependencies(&self, outcomes: &[Outcome]) -> Option<Trial> {
        if outcomes.iter().all(|outcome| outcome.scenario.repairs.is_none()) {
            return None;
        }
        let mut trial = self.judge_without(outcomes.to_vec(), Some(Rule::BannedModule));
        let mut failures = trial.failures.clone();
        failures.retain(|failure| {
            matches!(failure.cause.rule, Rule::ApiBreak | Rule::MissingPackage)
                && !is_about_own_code(&trial.diagnosis(*failure).finding)
        });
        trial.failures = failures;
        (!trial.has_passed()).then_some(trial)
    }

    fn judge_without(&self, outcomes: Vec<Outcome>, ignored: Option<Rule>) -> Trial {
        let judged = |parts: Vec<Analysis>| {
            let mut trial = self.judged(&Proposal::default(), parts);
            trial.failures.retain(|failure| Some(failure.cause.rule) != ignored);
            trial
        };
        let mut trial = judged(PartId::each(outcomes).map(|(part, new)| self.analyse(part, new)).collect());
        if !trial.has_passed() {
            return trial;
        }
        for (part, base) in trial.parts.iter_mut().zip(self.base) {
            if part.outcome.scenario != base.outcome.scenario {
                let found = compile_errors_of(part, base);
                part.diagnoses.extend(found);
            }
        }
        judged(trial.parts)
    }

    /// The outcomes with the repairs that their scenarios ask for.
    fn repaired(&self, outcomes: Vec<Outcome>) -> error::Result<Vec<Outcome>> {
        let Some(Analysis { analyzer, .. }) = self.base.first() else { return Ok(outcomes) };
        let builds = Vec::from_iter(self.base.iter().map(|part| part.analyzer.checked_builds()));
        let outcomes = analyzer.repairer.repair(&analyzer.checkers, outcomes, &builds)?;
        for why in outcomes.iter().filter_map(|outcome| outcome.scenario.repairs.as_ref()?.failure.clone()) {
            analyzer.notice(Notice::RepairsFailed(why));
        }
        Ok(outcomes)
    }

    /// The trial as a failure for the missing packages, if tidy has raised a module to find them.
    ///
    /// Tidy takes the latest release, whatever a proposal names and whatever else that breaks. Nothing is lost
    /// by ruling that out, since the search can name any release that has the package.
    pub fn without_raises_by_tidy(&self, trial: Trial) -> Trial {
        if !trial.parts.iter().any(|part| part.outcome.has_raise_by_tidy()) {
            return trial;
        }
        let mut parts = trial.parts.clone();
        for (part, analysis) in PartId::each(&trial.parts) {
            if !self.base[part].outcome.has_raise_by_tidy()
                && let Some(outcome) = analysis.outcome.before_tidy_raises()
            {
                parts[part] = self.analyse(part, outcome);
            }
        }
        let stopped = self.judged(&trial.proposal, parts);
        if stopped.has_passed() { trial } else { stopped }
    }

    /// `go get` starts by loading the graph, so it cannot mend one that does not load. And it loads the package
    /// at the root of each module, which the project may not need.
    fn resolve_in_any_form(&self, proposal: &Proposal) -> Result<Trial, Refusal> {
        let by_get = self.resolve(proposal, Form::Get);
        if proposal.versions.is_empty() || !self.base[0].outcome.project.has_modules() {
            return by_get;
        }
        let is_loaded = |part: &Analysis| part.outcome.faults.is_empty() && part.outcome.untidied.is_empty();
        match by_get {
            Ok(trial) if trial.has_passed() => Ok(trial),
            Ok(trial) if self.base.iter().all(is_loaded) && !trial.parts.iter().any(stops_only_go_get) => {
                Ok(trial)
            }
            by_get => self.resolve(proposal, Form::Edit).or(by_get),
        }
    }

    /// Runs the rules that need neither the type check nor a list of versions.
    fn resolve(&self, proposal: &Proposal, form: Form) -> Result<Trial, Refusal> {
        let outcomes = proposal.resolve(self.base, form).and_then(|outcomes| self.repaired(outcomes));
        let outcomes = outcomes.map_err(|error| Refusal::saying(error.headline()))?;
        let mut parts = Vec::new();
        for (part, outcome) in PartId::each(outcomes) {
            check_commands(proposal, &self.base[part], &outcome)?;
            parts.push(self.analyse(part, outcome));
        }
        let trial = self.judged(proposal, parts);
        // Where an error explains why `go get` stops, that error is the better reason, and can be learned from.
        if !trial.has_passed() {
            return Ok(trial);
        }
        for (part, base) in trial.parts.iter().zip(self.base) {
            let is_old = base.outcome.refusal.is_some() && part.diagnoses.iter().any(Diagnosis::is_error);
            if !is_old && let Some(why) = &part.outcome.refusal {
                return Err(Refusal::saying(format!("go get would fail: {why}")));
            }
        }
        Ok(trial)
    }

    fn analyse(&self, part: PartId, outcome: Outcome) -> Analysis {
        let base = &self.base[part];
        if outcome.scenario == base.outcome.scenario {
            // Other projects of the repository may have changed what is known of its uses.
            let mut same = base.clone();
            same.outcome.scenario = outcome.scenario;
            return same;
        }
        let mut wanted = vec![Rule::StartupConflict];
        wanted.extend(self.ends.keys().map(|cause| cause.rule));
        wanted.extend(self.strict_rules);
        let before = Some(base.earliest().clone());
        let mut analysis =
            Analysis { named: base.named.clone(), ..Analysis::new(&base.analyzer, outcome, before) };
        analysis.diagnoses = unexplained(&analysis).diagnose(&wanted);
        self.add_lasting_advisories(&mut analysis, base);
        // The commands are run before an assumed import is written, so they have to work without it too.
        if !analysis.diagnoses.iter().any(Diagnosis::is_error)
            && let Some(outcome) = analysis.outcome.without_assumptions()
        {
            let diagnoses = Subject { outcome: &outcome, ..unexplained(&analysis) }.diagnose(&[]);
            if diagnoses.iter().any(|found| found.is_error() && self.new_cause(part, found).is_some()) {
                return Analysis { outcome, diagnoses, ..analysis };
            }
        }
        analysis
    }

    /// The rule sees only the advisories that a change brings in, and one to be rid of may be older than that.
    fn add_lasting_advisories(&self, part: &mut Analysis, base: &Analysis) {
        let mut causes: Vec<Cause> =
            base.diagnoses.iter().flat_map(|old| old.causes.iter().copied()).collect();
        causes.retain(|cause| cause.rule == Rule::VulnerableVersion && self.ends.contains_key(cause));
        causes.retain(|cause| part.diagnoses.iter().all(|found| !found.causes.contains(cause)));
        let lasting = vulnerable_version::check_for(unexplained(part), &causes);
        part.diagnoses.extend(lasting);
    }

    fn judged(&self, proposal: &Proposal, parts: Vec<Analysis>) -> Trial {
        let (mut failures, mut unmet) = (Vec::new(), Vec::new());
        for (part, analysis) in PartId::each(&parts) {
            for (position, found) in analysis.diagnoses.iter().enumerate() {
                // The search counts causes to see whether it gets on, and another error in a package is no step.
                let failure = |cause: Cause| Failure { part, position, cause: cause.with_any_error() };
                match self.staying_cause(found) {
                    Some(cause) if self.is_watching => unmet.push(failure(cause)),
                    Some(cause) => failures.push(failure(cause)),
                    None if self.counts(found, &analysis.outcome) => {
                        failures.extend(self.new_cause(part, found).map(failure));
                    }
                    None => {}
                }
            }
        }
        Trial { proposal: proposal.clone(), parts, failures, unmet }
    }

    /// A cause of the finding that the proposal was to end.
    fn staying_cause(&self, found: &Diagnosis) -> Option<Cause> {
        let stays =
            |cause: &Cause| self.ends.get(cause).is_some_and(|severity| found.finding.severity >= *severity);
        found.causes.iter().copied().find(stays)
    }

    fn new_cause(&self, part: PartId, found: &Diagnosis) -> Option<Cause> {
        if found.finding.status == Some(Status::Inherited) {
            return None;
        }
        found
            .causes
            .iter()
            .copied()
            .find(|cause| self.present[part].get(cause) < Some(&found.finding.severity))
    }

    /// Whether the finding is against a proposal that brings it in.
    fn counts(&self, found: &Diagnosis, outcome: &Outcome) -> bool {
        let finding = &found.finding;
        if finding.rule == Rule::NotChecked {
            return !is_read_without_go(outcome);
        }
        if finding.suppressed.is_some() || self.own_errors.excuses(finding) {
            return false;
        }
        // A rule that the configuration has made milder still stands for a go command that fails.
        if matches!(finding.rule, Rule::ApiBreak | Rule::MissingPackage | Rule::StartupConflict) {
            return true;
        }
        if finding.rule == Rule::VulnerableVersion && self.base[0].analyzer.allows_advisories {
            return found.is_error();
        }
        let is_retracted = matches!(finding.message, Headline::Retracted(_));
        let is_strict = is_retracted || self.strict_rules.contains(&finding.rule);
        found.is_error()
            || finding.state == Some(Overlap::Failing)
            || (is_strict && finding.severity >= Severity::Warning)
    }
}

/// Only the causes matter in a trial, and explanations would cost time.
fn unexplained(part: &Analysis) -> Subject<'_> {
    Subject { explains: false, ..part.subject() }
}

/// Whether `go get` fails at a package that the project does not load.
fn stops_only_go_get(part: &Analysis) -> bool {
    let (of_get, others): (Vec<&View>, Vec<&View>) =
        part.outcome.views.iter().partition(|view| view.stage == Stage::Get);
    let mut failed = of_get.iter().flat_map(|view| &view.packages.list).filter(|loaded| loaded.has_failed());
    failed.any(|loaded| others.iter().all(|view| view.packages.get(loaded.path).is_none()))
}

/// Saved output is often read without go, and the fix then says that it is not proved.
fn is_read_without_go(outcome: &Outcome) -> bool {
    let is_offline =
        |trouble| matches!(trouble, Trouble::Unavailable(failure) if failure.lack == Lack::Offline);
    outcome.project.saved().is_some() && outcome.faults.iter().all(|(_, fault)| is_offline(fault.trouble))
}

/// Whether the proposal does anything to the project, other than take the user's whole change back.
fn is_changed(part: &Analysis, base: &Analysis) -> bool {
    let Outcome { scenario, state, project, .. } = &part.outcome;
    let is_taken_back = !base.outcome.scenario.steps.is_empty()
        && scenario.assumed.is_empty()
        && scenario.sources.is_empty()
        && state.builds_like(&project.state());
    *scenario != base.outcome.scenario && !is_taken_back
}

fn compile_errors_of(part: &Analysis, base: &Analysis) -> Vec<Diagnosis> {
    let known = &compile_errors(&base.diagnoses);
    api_break::check(
        unexplained(part),
        Comparison { baseline: Some(&base.outcome), known, reach: Reach::Known },
    )
}

fn look_up_retractions(part: &Analysis) {
    if !part.analyzer.policy.is_off(Rule::RetractedVersion) {
        retracted_version::look_up(unexplained(part));
    }
}

/// The look-ups that fail here rule no release out, and the report on the result names them.
fn retractions_of(part: &Analysis, _: &Analysis) -> Vec<Diagnosis> {
    let store = &part.outcome.project.store;
    let (mut found, _) = store.with_own_misses(|| unexplained(part).diagnose(&[Rule::RetractedVersion]));
    // The rule also suspects stray tags, which many modules have for real releases.
    found.retain(|new| matches!(new.finding.message, Headline::Retracted(_)));
    found.retain(|new| part.diagnoses.iter().all(|old| old.causes != new.causes));
    found
}
