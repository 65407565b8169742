//! A finding with its causes, which is how a change is known to introduce or resolve it.

use std::path::PathBuf;
use std::sync::Arc;

use super::overlaps;
use crate::findings::{CompileError, Finding, Rule, Severity, Status};
use crate::formats::constraint::Platform;
use crate::formats::modfile::Replacement;
use crate::formats::{GoVersion, Map, Module, Name, Version, distinct};
use crate::resolve::{Graph, View};
use crate::types::{Symbol, TypeError};

/// One indivisible reason for a finding. It is the same before and after a change of versions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cause(pub Rule, pub Name, pub Name);

/// The evidence that the search for a fix learns from.
#[derive(Clone, Default)]
pub enum Problem {
    #[default]
    Unsearched,
    Overlap(Vec<overlaps::Pair>),
    /// In this view, the finding's packages are not in the module that should have them.
    Missing {
        view: usize,
        provider: Option<Provider>,
    },
    Compile {
        view: Box<View>,
        platform: Platform,
        broken: Vec<BrokenPackage>,
        providers: Vec<Provider>,
    },
    /// These versions should not be in the graph.
    BadVersions(Vec<Module>, Arc<Graph>),
    /// The user requires versions that only its own `replace` lines provide.
    Unpublished {
        user: Module,
        needed: Vec<Module>,
    },
    /// go.work has to have one of these lines.
    Undecided(Vec<Replacement>),
    Skew(Vec<Module>),
    Banned(Module),
    /// The parties in each binary, by the package of the binary.
    Startup(Map<Name, Vec<Party>>),
    /// With the id of the advisory.
    Vulnerable(Module, Name),
    /// Some versions need a newer Go than this one.
    NeedsGo(GoVersion),
}

/// One package's part in a conflict at start-up.
#[derive(Clone)]
pub struct Party {
    /// The imports from the binary to the package, which comes last.
    pub chain: Vec<Name>,
    pub deed: Deed,
}

#[derive(Clone, Copy)]
pub enum Deed {
    /// It makes the claim that has this key.
    Claims(u64),
    /// It takes a schema URL from this package.
    Imports(Name),
    Other,
}

#[derive(Clone)]
pub struct BrokenPackage {
    /// The imports that lead to it, and last the package itself.
    pub chain: Vec<Name>,
    pub folder: PathBuf,
    /// The modules of all the declarations that it reaches.
    pub used: Vec<Module>,
    /// Errors that differ in what they involve, each with further declarations that it may rest on.
    pub errors: Vec<(TypeError, Vec<Symbol>)>,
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
    /// Each list is a set of `replace` lines that could stand in for those of a dependency.
    pub replaces: Vec<Vec<Replacement>>,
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
        Self { finding, causes, problem, replaces: Vec::new(), is_fatal: false }
    }

    /// With one cause for each of `names`.
    pub(super) fn about(finding: Finding, names: impl IntoIterator<Item = Name>, problem: Problem) -> Self {
        Self::new(finding, names.into_iter().map(|name| (name, Name::default())), problem)
    }

    pub(super) fn add_renamed_causes(&mut self, renamed: &dyn Fn(Name) -> Option<Name>) {
        let now = |name| renamed(name).unwrap_or(name);
        let both = |cause @ Cause(rule, first, second)| [cause, Cause(rule, now(first), now(second))];
        self.causes = distinct(self.causes.iter().copied().flat_map(both));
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
