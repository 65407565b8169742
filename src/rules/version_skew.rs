//! `version-skew`: modules that are released in lockstep are at different releases.

use std::collections::BTreeMap;

use super::policy::{Family, Pattern, Policy};
use super::{Diagnosis, Problem, Subject};
use crate::findings::{Finding, Headline, Hint, Label, Note, Rule, Severity};
use crate::formats::{Module, Name, Version};
use crate::resolve::Outcome;

const TABLE: &str = include_str!("lockstep.txt");

fn built_in() -> impl Iterator<Item = Family> {
    TABLE.split("\n[").skip(1).filter_map(|section| {
        let (name, modules) = section.split_once(']')?;
        Some(Family {
            name: name.into(),
            modules: modules.split_whitespace().map(|path| Pattern(path.into())).collect(),
        })
    })
}

/// Whether two modules are released together.
pub fn are_of_one_family(policy: &Policy, a: Name, b: Name) -> bool {
    policy.families.iter().cloned().chain(built_in()).any(|family| family.has(a) && family.has(b))
}

/// The name of the family of each path that has one.
pub fn family_names(policy: &Policy, paths: &[Name]) -> Vec<Option<Name>> {
    let families = Vec::from_iter(policy.families.iter().cloned().chain(built_in()));
    let name = |path: &Name| Some(Name::from(&families.iter().find(|family| family.has(*path))?.name));
    paths.iter().map(name).collect()
}

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let (now, earlier) = (in_the_build(subject.outcome), subject.before.map(in_the_build));
    let mut diagnoses = Vec::new();
    for family in subject.analyzer.policy.families.iter().cloned().chain(built_in()) {
        let lagged: Vec<Skew> = earlier.iter().flat_map(|earlier| skews(&family, earlier)).collect();
        let lagged_before = |module: &Module| {
            lagged.iter().any(|skew| skew.behind.iter().any(|(m, _)| m.path == module.path))
        };
        for skew in skews(&family, &now) {
            let is_new = earlier.is_some() && !skew.behind.iter().all(|(module, _)| lagged_before(module));
            diagnoses.push(diagnose(
                subject,
                &family,
                &skew,
                if is_new { Severity::Warning } else { Severity::Note },
            ));
        }
    }
    diagnoses
}

/// The modules that provide a package, each with the release that its code has.
fn in_the_build(outcome: &Outcome) -> Vec<(Module, Version)> {
    let view = outcome.view();
    let modules = match outcome.project.saved() {
        Some(saved) if saved.has_graph => view.roots.list.clone(),
        _ => view.packages.dependencies(|loaded| loaded.in_all),
    };
    let release = |module: Module| view.scope().release(module).map(|release| (module, release.version));
    modules.into_iter().filter_map(release).filter(|(_, version)| !version.is_pseudo()).collect()
}

/// Whether a member of a family is at an earlier minor release than another, of the same major.
pub fn is_behind(member: Option<Version>, other: Option<Version>) -> bool {
    member.zip(other).is_some_and(|(member, other)| {
        member < other
            && member.major() == other.major()
            && member.minor() != other.minor()
            && !member.is_pseudo()
            && !other.is_pseudo()
    })
}

struct Skew {
    leader: (Module, Version),
    behind: Vec<(Module, Version)>,
}

/// Patch releases are left out of it, and each major number is a series of its own.
fn skews(family: &Family, modules: &[(Module, Version)]) -> Vec<Skew> {
    let mut series: BTreeMap<&str, Vec<(Module, Version)>> = BTreeMap::new();
    for entry in modules.iter().filter(|(module, _)| family.has(module.path)) {
        series.entry(entry.1.major()).or_default().push(*entry);
    }
    let skew = |mut members: Vec<(Module, Version)>| {
        let leader = members.iter().copied().min_by_key(|(_, version)| std::cmp::Reverse(*version))?;
        members.retain(|(_, version)| version.minor() != leader.1.minor());
        (!members.is_empty()).then_some(Skew { leader, behind: members })
    };
    series.into_values().filter_map(skew).collect()
}

fn diagnose(
    subject: Subject,
    family: &Family,
    Skew { leader, behind }: &Skew,
    severity: Severity,
) -> Diagnosis {
    let (graph, (leader, release)) = (subject.outcome.graph(), *leader);
    let lagging = behind.iter().map(|(module, version)| module.at(*version));
    let message = Headline::Skew { leader: leader.at(release), behind: lagging.collect() };
    let aligned: Vec<Module> = behind.iter().map(|(module, _)| module.at(release)).collect();
    let mut notes = Vec::from_iter(subject.movement(graph, leader));
    notes.push(Note::ReleasedTogether(family.name.clone()));
    if severity == Severity::Note {
        notes.push(Note::Hint(Hint::Align(aligned.clone())));
    }
    let finding = Finding {
        modules: [leader].into_iter().chain(behind.iter().map(|(module, _)| *module)).collect(),
        location: subject.locate(graph, behind[0].0, Label::BelongsWith(release)),
        notes,
        ..Finding::new(Rule::VersionSkew, severity, message)
    };
    Diagnosis::about(finding, behind.iter().map(|(module, _)| module.path), Problem::Skew(aligned))
}
