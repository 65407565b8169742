//! A finding with its causes, which is how a change is known to introduce or resolve it.

use std::sync::Arc;

use super::overlaps;
use super::test_failure::TestFailure;
use crate::findings::{CompileError, Finding, Rule, Severity, Status};
use crate::formats::constraint::Platform;
use crate::formats::modfile::Replacement;
use crate::formats::target::Target;
use crate::formats::{GoVersion, Map, Module, Name, Set, Version, distinct};
use crate::io::Folder;
use crate::resolve::{Graph, View};
use crate::types::{Files, Symbol, TypeError};

/// One indivisible reason for a finding. It names no version, so it can be compared across a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cause {
    pub rule: Rule,
    /// The module, package or file that it is about.
    pub subject: Name,
    /// The other party, if there is one.
    pub other: Name,
    /// Its build, if it shows in one and may not in another.
    pub build: Option<Target>,
    /// The compiler's message, so that an old error in a package does not excuse a new one.
    pub error: Name,
}

impl Cause {
    pub fn new(rule: Rule, subject: Name, other: Name) -> Self {
        Self { rule, subject, other, build: None, error: Name::default() }
    }

    /// The same for a package whose error changes, and which still does not compile.
    pub fn with_any_error(self) -> Self {
        Self { error: Name::default(), ..self }
    }
}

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
        target: Target,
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
    /// In this view, the imports of `chain` end in a package that the advisory `id` names.
    Vulnerable {
        view: usize,
        module: Module,
        id: Name,
        chain: Vec<Name>,
    },
    /// Some versions need a newer Go than this one.
    NeedsGo(GoVersion),
    Tests(Arc<TestFailure>),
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
    pub files: Files,
    pub folder: Folder,
    /// The modules of all the packages that it needs, its own too.
    pub imported: Vec<Module>,
    /// The modules of all the declarations that it reaches.
    pub used: Vec<Module>,
    /// The modules of an import cycle that it is in. Any of them may have closed it.
    pub cycle: Vec<Module>,
    /// Errors that differ in what they involve.
    pub errors: Vec<TracedError>,
}

/// An error with the declarations that it rests on without naming them.
#[derive(Clone)]
pub struct TracedError {
    pub error: TypeError,
    /// Those of the broken module, and of modules that have another version than it was released with.
    pub suspects: Vec<Symbol>,
    /// The rest. They are not the cause, but a later release of one may end the error.
    pub others: Vec<Symbol>,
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
        let causes =
            causes.into_iter().map(|(subject, other)| Cause::new(finding.rule, subject, other)).collect();
        Self { finding, causes, problem, replaces: Vec::new(), is_fatal: false }
    }

    /// With one cause for each of `names`.
    pub(super) fn about(finding: Finding, names: impl IntoIterator<Item = Name>, problem: Problem) -> Self {
        Self::new(finding, names.into_iter().map(|name| (name, Name::default())), problem)
    }

    /// With one cause for each compile error of the finding.
    pub(super) fn of_compile_errors(finding: Finding, problem: Problem) -> Self {
        let cause = |error: &CompileError| Cause {
            error: Name::from(&error.message),
            ..Cause::new(finding.rule, error.package, Name::default())
        };
        let causes = distinct(finding.compile_errors.iter().map(cause));
        Self { causes, ..Self::new(finding, [], problem) }
    }

    pub(super) fn add_renamed_causes(&mut self, renamed: &dyn Fn(Name) -> Option<Name>) {
        let now = |name| renamed(name).unwrap_or(name);
        let both =
            |cause: Cause| [cause, Cause { subject: now(cause.subject), other: now(cause.other), ..cause }];
        self.causes = distinct(self.causes.iter().copied().flat_map(both));
    }

    pub fn is_error(&self) -> bool {
        self.finding.severity == Severity::Error && self.finding.suppressed.is_none()
    }
}

/// Adds the findings of one more build. One that an earlier build has too is told once, with the causes of both.
pub(super) fn add_build(known: &mut Vec<Diagnosis>, build: Target, found: Vec<Diagnosis>) {
    let in_any_build = |cause: &Cause| Cause { build: None, ..*cause };
    for mut new in found {
        let is_the_same = |old: &&mut Diagnosis| {
            let told: Set<Cause> = old.causes.iter().map(in_any_build).collect();
            old.finding.status == new.finding.status && new.causes.iter().all(|cause| told.contains(cause))
        };
        let same = known.iter_mut().find(is_the_same);
        for cause in &mut new.causes {
            cause.build = Some(build);
        }
        match same {
            Some(old) => old.causes.append(&mut new.causes),
            None => known.push(new),
        }
    }
}

pub fn compile_errors(diagnoses: &[Diagnosis]) -> Vec<CompileError> {
    diagnoses.iter().flat_map(|diagnosis| diagnosis.finding.compile_errors.clone()).collect()
}

/// The highest severity that each cause has.
pub fn severities<'a>(diagnoses: impl IntoIterator<Item = &'a Diagnosis>) -> Map<Cause, Severity> {
    let rated = |found: &'a Diagnosis| found.causes.iter().map(|cause| (*cause, found.finding.severity));
    highest(diagnoses.into_iter().flat_map(rated))
}

fn highest(rated: impl Iterator<Item = (Cause, Severity)>) -> Map<Cause, Severity> {
    let mut severities = Map::default();
    for (cause, severity) in rated {
        let known = severities.entry(cause).or_insert(severity);
        *known = severity.max(*known);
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
    let left = highest(new.into_iter().map(|(cause, severity)| (cause.with_any_error(), severity)));
    let is_gone = |old: &Diagnosis| {
        let is_left = |cause: &Cause| left.get(&cause.with_any_error()) >= Some(&old.finding.severity);
        !old.finding.leaves_a_gap() && !old.causes.iter().any(is_left)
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
