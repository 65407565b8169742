//! A finding with its causes, which is how a change is known to introduce or resolve it.

use super::overlaps;
use crate::findings::{CompileError, Finding, Rule, Severity, Status};
use crate::formats::modfile::Replacement;
use crate::formats::{Map, Module, Name, Version};
use crate::resolve::Step;

/// One indivisible reason for a finding. It is the same before and after a change of versions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cause(pub Rule, pub Name, pub Name);

/// What the search for a fix needs to know.
#[derive(Clone, Default)]
pub enum Problem {
    #[default]
    Unsearched,
    Overlap(Vec<overlaps::Pair>),
    /// `users` need something that the selected `providers` do not give them.
    Mismatch {
        users: Vec<Module>,
        providers: Vec<Provider>,
    },
    /// This version should not be selected.
    BadVersion(Module),
    /// Each list is a set of `replace` lines that could stand in for those of a dependency.
    NeedsReplaces(Vec<Vec<Replacement>>),
    /// Each is a way to settle it, with words that describe it.
    Directives(Vec<(String, Vec<Step>)>),
    Skew(Vec<Module>),
    Banned(Module),
    /// Only an older version of what the user named can help.
    Upgrade,
    /// Some versions need a newer Go than go may use.
    TooNew,
}

#[derive(Clone, Copy)]
pub struct Provider {
    pub module: Module,
    /// A version with which its users work.
    pub good: Option<Version>,
}

#[derive(Clone)]
pub struct Diagnosis {
    pub finding: Finding,
    pub causes: Vec<Cause>,
    pub problem: Problem,
    /// So much could not be read that the job counts as not done.
    pub is_fatal: bool,
}

impl Diagnosis {
    pub(super) fn new(
        finding: Finding,
        causes: impl IntoIterator<Item = (Name, Name)>,
        problem: Problem,
    ) -> Self {
        let causes = causes.into_iter().map(|(first, second)| Cause(finding.rule, first, second)).collect();
        Self { finding, causes, problem, is_fatal: false }
    }

    /// With one cause for each of `names`.
    pub(super) fn about(finding: Finding, names: impl IntoIterator<Item = Name>, problem: Problem) -> Self {
        Self::new(finding, names.into_iter().map(|name| (name, Name::default())), problem)
    }

    pub fn is_error(&self) -> bool {
        self.finding.severity == Severity::Error && self.finding.suppressed.is_none()
    }
}

pub fn compile_errors(diagnoses: &[Diagnosis]) -> Vec<CompileError> {
    diagnoses.iter().flat_map(|diagnosis| diagnosis.finding.compile_errors.clone()).collect()
}

/// The highest severity that each cause has.
pub fn severities<'a>(diagnoses: impl IntoIterator<Item = &'a Diagnosis>) -> Map<Cause, Severity> {
    let mut severities = Map::default();
    for diagnosis in diagnoses {
        for cause in &diagnosis.causes {
            let severity = severities.entry(*cause).or_insert(diagnosis.finding.severity);
            *severity = diagnosis.finding.severity.max(*severity);
        }
    }
    severities
}

/// Marks each finding as introduced or inherited, and returns those of `before` that are gone.
pub fn compare(before: Vec<Diagnosis>, after: &mut [Diagnosis]) -> Vec<Diagnosis> {
    let (old, new) = (severities(&before), severities(&*after));
    for Diagnosis { finding, causes, .. } in after.iter_mut().filter(|found| found.finding.status.is_none()) {
        // What could not be read is unknown now, whatever it was before.
        let is_old =
            !finding.leaves_a_gap() && causes.iter().all(|cause| old.get(cause) >= Some(&finding.severity));
        finding.status = Some(if is_old { Status::Inherited } else { Status::Introduced });
    }
    let is_gone = |old: &Diagnosis| {
        !old.finding.leaves_a_gap()
            && old.causes.iter().all(|cause| new.get(cause) < Some(&old.finding.severity))
    };
    let resolved = |mut old: Diagnosis| {
        old.finding =
            Finding { status: Some(Status::Resolved), location: None, fixes: Vec::new(), ..old.finding };
        old
    };
    before.into_iter().filter(is_gone).map(resolved).collect()
}

/// Marks the findings that `unassumed`, the same change without assumed imports, does not have.
pub fn mark_assumed(diagnoses: &mut [Diagnosis], unassumed: &[Diagnosis]) {
    let known = severities(unassumed);
    for Diagnosis { finding, causes, .. } in diagnoses {
        finding.assumed = causes.iter().all(|cause| known.get(cause) < Some(&finding.severity));
    }
}
