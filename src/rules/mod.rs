//! Rules: a resolved project in, findings out. One file for each rule.

mod ambiguous_package;
mod analysis;
pub mod api_break;
mod banned_module;
pub mod changes;
mod diagnosis;
mod duplicate_major;
pub mod evidence;
pub mod exposure;
mod go_version;
mod ignored_replace;
pub mod known_splits;
pub mod missing_package;
pub mod moved_pins;
pub mod not_checked;
mod out_of_sync;
pub mod overlaps;
pub mod policy;
mod renamed_module;
mod replace_conflict;
pub mod retracted_version;
mod stale_directive;
pub mod startup_conflict;
pub mod test_failure;
mod unreadable;
pub mod version_skew;
pub mod vulnerable_version;

use std::sync::{Arc, Mutex, OnceLock};

pub use analysis::Analysis;
pub use diagnosis::{
    BrokenPackage, Cause, Deed, Diagnosis, Party, Problem, Provider, TracedError, compile_errors, severities,
};
pub use policy::Policy;
pub use unreadable::{Unreadable, unreadable};

use crate::advisories::Database;
use crate::findings::{Build, Notice, Rule, Severity};
use crate::formats::constraint::Platform;
use crate::formats::target::{BuildSpec, Target};
use crate::formats::{Module, distinct, lock};
use crate::repair::Repairer;
use crate::resolve::pins::Family;
use crate::resolve::{Outcome, Project};
use crate::types::Checkers;

/// The settings and tools of one run.
#[derive(Default)]
pub struct Analyzer {
    pub policy: Policy,
    pub deep: bool,
    /// How many releases of a module may be tried for one error.
    pub budget: usize,
    /// Whether a change goes to the whole repository, so that members which agree on a version keep doing so.
    pub aligns_members: bool,
    /// Whether the pins that are decisions may move too.
    pub moves_pins: bool,
    /// Whether a plan may bring in an advisory, unless the configuration makes that an error.
    pub allows_advisories: bool,
    /// What `families` are found from, besides the go.mod files.
    pub unlisted_providers: Vec<(usize, Module)>,
    /// Only a search needs them, so [`Analysis::families`] finds them when it is first asked.
    pub families: OnceLock<Vec<Arc<Family>>>,
    /// Empty without the go command. The strict ones come first.
    pub builds: Vec<BuildSpec>,
    /// What keeps that list from being whole.
    pub build_gaps: Vec<Diagnosis>,
    pub advisories: Option<Arc<Database>>,
    /// The further builds that a workspace or its members configure.
    pub member_builds: Vec<BuildSpec>,
    pub checks_types: bool,
    pub checkers: Arc<Checkers>,
    pub repairer: Arc<Repairer>,
    pub test_failures: Arc<test_failure::KnownFailures>,
    pub notices: Mutex<Vec<Notice>>,
}

impl Analyzer {
    /// The host's, or the first that the user names.
    pub fn first_platform(&self) -> Option<&Platform> {
        self.builds.first().map(|build| &build.platform)
    }

    /// The builds that are type-checked.
    pub fn checked_builds(&self) -> &[BuildSpec] {
        if self.checks_types { &self.builds } else { &[] }
    }

    fn builds_for_advisories(&self) -> impl Iterator<Item = &BuildSpec> {
        self.builds.iter().chain(&self.member_builds)
    }

    /// The builds of a finding that is in these targets, which are none if it is in all.
    fn builds_among(&self, targets: &[Target]) -> Vec<Build> {
        if self.builds.iter().all(|build| targets.contains(&build.target)) {
            return Vec::new();
        }
        self.builds.iter().filter(|build| targets.contains(&build.target)).map(Build::of).collect()
    }

    /// Has each finding name the builds of its causes.
    fn name_builds(&self, diagnoses: &mut [Diagnosis]) {
        for Diagnosis { finding, causes, .. } in diagnoses {
            finding.builds = self.builds_among(&distinct(causes.iter().filter_map(|cause| cause.build)));
        }
    }

    pub fn notice(&self, notice: Notice) {
        let mut notices = lock(&self.notices);
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }
}

/// What a rule looks at.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub analyzer: &'a Analyzer,
    pub outcome: &'a Outcome,
    /// The project before the change, if there is one.
    pub before: Option<&'a Outcome>,
    /// False while fixes are tried, when only the causes matter and explanations would cost time.
    pub explains: bool,
}

type RuleFunction = fn(Subject) -> Vec<Diagnosis>;

impl Subject<'_> {
    pub fn project(&self) -> &Project {
        &self.outcome.project
    }

    /// Whether the outcome is that of a change which has not been made.
    pub fn is_predicted(&self) -> bool {
        !self.outcome.scenario.steps.is_empty()
    }

    /// Whether the change edits the project's source. Every new error there then comes from the change.
    fn edits_source(&self) -> bool {
        !self.outcome.scenario.sources.is_empty()
    }

    /// Runs every rule that needs no type check. While fixes are tried, those that cannot fail
    /// a build run only if they are `wanted`.
    pub fn diagnose(self, wanted: &[Rule]) -> Vec<Diagnosis> {
        self.run(&|rule| self.explains || wanted.contains(&rule))
    }

    /// Runs the rules whose findings a change can inherit or resolve.
    pub fn diagnose_baseline(self) -> Vec<Diagnosis> {
        self.run(&|rule| !matches!(rule, Rule::StaleDirective | Rule::OutOfSync))
    }

    fn run(self, is_wanted: &dyn Fn(Rule) -> bool) -> Vec<Diagnosis> {
        let essential: [RuleFunction; 7] = [
            replace_conflict::check,
            renamed_module::check,
            ignored_replace::check,
            ambiguous_package::check,
            missing_package::check,
            banned_module::check,
            not_checked::check,
        ];
        let advisory: [(Rule, RuleFunction); 8] = [
            (Rule::OutOfSync, out_of_sync::check),
            (Rule::StartupConflict, startup_conflict::check),
            (Rule::GoVersion, go_version::check),
            (Rule::RetractedVersion, retracted_version::check),
            (Rule::VulnerableVersion, vulnerable_version::check),
            (Rule::VersionSkew, version_skew::check),
            (Rule::DuplicateMajor, duplicate_major::check),
            (Rule::StaleDirective, stale_directive::check),
        ];
        let runs = |rule: Rule| is_wanted(rule) && !self.analyzer.policy.is_off(rule);
        let advisory = advisory.into_iter().filter(|(rule, _)| runs(*rule)).map(|(_, check)| check);
        let mut found: Vec<Diagnosis> =
            essential.into_iter().chain(advisory).flat_map(|check| check(self)).collect();
        found.iter_mut().for_each(|diagnosis| self.add_stopped_builds(diagnosis));
        let mut found = self.analyzer.policy.apply(found);
        // No configuration lets a search go back to versions that have failed the tests.
        found.extend(test_failure::check(self));
        found
    }

    /// An import that fails stops tidy wherever it stands. Each build that it stops too is a further cause.
    fn add_stopped_builds(self, Diagnosis { finding, causes, .. }: &mut Diagnosis) {
        let is_failed_import = matches!(finding.rule, Rule::MissingPackage | Rule::AmbiguousPackage);
        if !is_failed_import || finding.severity != Severity::Error {
            return;
        }
        let general = causes.clone();
        for build in &self.analyzer.builds {
            let built = evidence::built_with_tools(self.outcome.view(), build);
            if finding.packages.iter().any(|package| built.contains(package)) {
                causes.extend(general.iter().map(|cause| Cause { build: Some(build.target), ..*cause }));
            }
        }
    }
}
