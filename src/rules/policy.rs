//! What the project's configuration says about findings.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::Diagnosis;
use crate::findings::{Finding, Rule, Severity};
use crate::formats::advisory::Advisory;
use crate::formats::module::is_within;
use crate::formats::{Map, Module, Name};
use crate::resolve::releases::versions::Selector;

/// A module or package path, or with `/...` everything below it too.
#[derive(Debug, Clone)]
pub struct Pattern(pub String);

impl Pattern {
    pub fn matches(&self, path: &str) -> bool {
        self.0.strip_suffix("/...").map_or(self.0 == path, |root| is_within(path, root))
    }
}

#[derive(Clone)]
pub struct Suppression {
    pub rule: Rule,
    pub module: Option<Pattern>,
    pub package: Option<Pattern>,
    pub reason: String,
}

impl Suppression {
    pub fn matches(&self, finding: &Finding) -> bool {
        let covers = |pattern: &Pattern| {
            !finding.packages.is_empty() && finding.packages.iter().all(|path| pattern.matches(path))
        };
        self.rule == finding.rule
            && self
                .module
                .as_ref()
                .is_none_or(|pattern| finding.modules.iter().any(|module| pattern.matches(&module.path)))
            && self.package.as_ref().is_none_or(covers)
    }
}

#[derive(Clone)]
pub struct Ban {
    pub module: Pattern,
    /// All of them have to match. Without any, every version is banned.
    pub versions: Vec<Selector>,
    pub reason: String,
    pub allowed_importers: Vec<Pattern>,
}

impl Ban {
    pub fn covers(&self, module: Module) -> bool {
        let matches = |selector: &Selector| selector.matches(module.version, None);
        self.module.matches(&module.path) && self.versions.iter().all(matches)
    }
}

/// Modules that are released together.
#[derive(Clone)]
pub struct Family {
    pub name: String,
    pub modules: Vec<Pattern>,
}

impl Family {
    pub fn has(&self, path: Name) -> bool {
        self.modules.iter().any(|pattern| pattern.matches(&path))
    }
}

/// An advisory that the project lives with.
#[derive(Clone)]
pub struct Acceptance {
    pub id: String,
    pub reason: String,
    /// The last day on which it holds.
    pub until: Option<Date>,
    /// Present where it is that of one member of a workspace.
    pub member: Option<Name>,
}

impl Acceptance {
    pub fn has_expired(&self) -> bool {
        self.until.is_some_and(|last| last < TimeZone::UTC.to_datetime(Timestamp::now()).date())
    }
}

#[derive(Clone, Default)]
pub struct Policy {
    /// `None` switches a rule off.
    pub severities: Map<Rule, Option<Severity>>,
    pub suppressions: Vec<Suppression>,
    pub bans: Vec<Ban>,
    pub families: Vec<Family>,
    pub accepted_advisories: Vec<Acceptance>,
}

impl Policy {
    pub fn acceptances(&self, advisory: &Advisory) -> Vec<&Acceptance> {
        let all = self.accepted_advisories.iter();
        all.filter(|accepted| advisory.goes_by(&accepted.id) && !accepted.has_expired()).collect()
    }

    pub fn is_off(&self, rule: Rule) -> bool {
        self.severities.get(&rule) == Some(&None)
    }

    pub fn apply(&self, mut diagnoses: Vec<Diagnosis>) -> Vec<Diagnosis> {
        diagnoses.retain_mut(|found| self.keeps(&mut found.finding));
        diagnoses
    }

    /// Gives a finding its configured severity and suppression. False if its rule is off.
    pub fn keeps(&self, finding: &mut Finding) -> bool {
        let matching = self.suppressions.iter().find(|suppression| suppression.matches(finding));
        finding.suppressed = matching.map(|suppression| suppression.reason.clone());
        match self.severities.get(&finding.rule) {
            Some(Some(severity)) => finding.severity = *severity,
            // A gap can be kept quiet, but the report stays incomplete.
            Some(None) if finding.leaves_a_gap() => finding.suppressed = Some("the rule is off".into()),
            Some(None) => return false,
            None => {}
        }
        true
    }
}
