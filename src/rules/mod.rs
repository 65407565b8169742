//! Rules: a resolved project in, findings out. One file for each rule.

mod ambiguous_package;
pub mod api_break;
mod banned_module;
mod blame;
pub mod changes;
mod duplicate_major;
pub mod evidence;
mod go_version;
mod ignored_replace;
pub mod known_splits;
mod missing_package;
mod not_checked;
mod out_of_sync;
pub mod overlaps;
pub mod policy;
mod renamed_module;
mod replace_conflict;
mod retracted_version;
mod stale_directive;
mod version_skew;

use std::sync::Mutex;

pub use not_checked::unreadable;
pub use policy::Policy;

use crate::findings::{Finding, Rule, Severity, Status};
use crate::formats::constraint::Platform;
use crate::formats::lock;
use crate::formats::modfile::Replacement;
use crate::formats::{Map, Module, Name, Version};
use crate::resolve::typecheck::TypeChecker;
use crate::resolve::{Outcome, Project, Step};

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
    fn new(finding: Finding, causes: impl IntoIterator<Item = (Name, Name)>, problem: Problem) -> Self {
        let causes = causes.into_iter().map(|(first, second)| Cause(finding.rule, first, second)).collect();
        Self { finding, causes, problem, is_fatal: false }
    }

    /// With one cause for each of `names`.
    fn about(finding: Finding, names: impl IntoIterator<Item = Name>, problem: Problem) -> Self {
        Self::new(finding, names.into_iter().map(|name| (name, Name::default())), problem)
    }

    pub fn is_error(&self) -> bool {
        self.finding.severity == Severity::Error && self.finding.suppressed.is_none()
    }
}

/// The settings and tools of one run.
pub struct Judge {
    pub policy: Policy,
    pub deep: bool,
    /// The first platform, which is go's own unless the user named others.
    pub platform: Option<Platform>,
    /// One for each platform; none if compilation is not checked.
    pub checkers: Vec<TypeChecker>,
    pub notices: Mutex<Vec<String>>,
}

impl Judge {
    pub fn notice(&self, text: impl Into<String>) {
        let (text, mut notices) = (text.into(), lock(&self.notices));
        if !notices.contains(&text) {
            notices.push(text);
        }
    }
}

/// What a rule looks at.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub judge: &'a Judge,
    pub outcome: &'a Outcome,
    /// The project before the change, if there is one.
    pub before: Option<&'a Outcome>,
    /// False while fixes are tried, when only the causes matter and explanations would cost time.
    pub explains: bool,
}

type Check = fn(Subject) -> Vec<Diagnosis>;

impl Subject<'_> {
    pub fn project(&self) -> &Project {
        &self.outcome.project
    }

    /// Runs every rule that needs no type check. While fixes are tried, those that cannot fail
    /// a build run only if they are the one that is `wanted`.
    pub fn diagnose(self, wanted: Option<Rule>) -> Vec<Diagnosis> {
        self.run(&|rule| self.explains || wanted == Some(rule))
    }

    /// Runs the rules whose findings a change can inherit or resolve.
    pub fn diagnose_baseline(self) -> Vec<Diagnosis> {
        self.run(&|rule| !matches!(rule, Rule::StaleDirective | Rule::OutOfSync))
    }

    fn run(self, is_wanted: &dyn Fn(Rule) -> bool) -> Vec<Diagnosis> {
        let essential: [Check; 7] = [
            replace_conflict::check,
            renamed_module::check,
            ignored_replace::check,
            ambiguous_package::check,
            missing_package::check,
            banned_module::check,
            not_checked::check,
        ];
        let advisory: [(Rule, Check); 6] = [
            (Rule::OutOfSync, out_of_sync::check),
            (Rule::GoVersion, go_version::check),
            (Rule::RetractedVersion, retracted_version::check),
            (Rule::VersionSkew, version_skew::check),
            (Rule::DuplicateMajor, duplicate_major::check),
            (Rule::StaleDirective, stale_directive::check),
        ];
        let runs = |rule: Rule| is_wanted(rule) && !self.judge.policy.is_off(rule);
        let advisory = advisory.into_iter().filter(|(rule, _)| runs(*rule)).map(|(_, check)| check);
        let found = essential.into_iter().chain(advisory).flat_map(|check| check(self)).collect();
        self.judge.policy.apply(found)
    }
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
