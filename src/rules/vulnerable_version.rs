//! `vulnerable-version`: a change brings in a version that has a known vulnerability.

use super::exposure::{Exposure, exposures};
use super::{Cause, Diagnosis, Problem, Subject, evidence};
use crate::findings::{Finding, Headline, Label, Note, Rule, Severity};
use crate::formats::Name;
use crate::resolve::Outcome;

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let Some(before) = subject.before else { return Vec::new() };
    let old = counted(subject, before);
    let was_there = |new: &Exposure| {
        let mut same = old.iter().filter(|old| cause(old) == cause(new));
        same.any(|old| old.doubt().is_none() || new.doubt().is_some())
    };
    let mut new = counted(subject, subject.outcome);
    new.retain(|found| !was_there(found) && found.acceptance(subject.analyzer, subject.outcome).is_none());
    new.iter().map(|found| diagnose(subject, found)).collect()
}

/// The advisories with these causes, whether or not a change has brought them in.
pub fn check_for(subject: Subject, causes: &[Cause]) -> Vec<Diagnosis> {
    if causes.is_empty() {
        return Vec::new();
    }
    let found = counted(subject, subject.outcome);
    found
        .iter()
        .filter(|found| causes.contains(&cause(found)))
        .map(|found| diagnose(subject, found))
        .collect()
}

fn counted(subject: Subject, outcome: &Outcome) -> Vec<Exposure> {
    let all = exposures(subject.analyzer, outcome).into_values();
    all.filter(|found| found.is_imported() && !found.is_forked).collect()
}

fn cause(exposure: &Exposure) -> Cause {
    cause_of(exposure.advisory.id, exposure.module.path)
}

pub fn cause_of(advisory: Name, module: Name) -> Cause {
    Cause::new(Rule::VulnerableVersion, advisory, module)
}

/// For an exposure that is imported.
pub fn diagnose(subject: Subject, exposure: &Exposure) -> Diagnosis {
    let (id, chain) = (exposure.advisory.id, exposure.chain(subject.analyzer, subject.outcome));
    let problem = Problem::Vulnerable { view: exposure.view, module: exposure.selected, id, chain };
    Diagnosis::new(finding(subject, exposure), [(id, exposure.module.path)], problem)
}

pub fn finding(subject: Subject, exposure: &Exposure) -> Finding {
    let Exposure { advisory, module, selected, packages, .. } = exposure;
    let graph = subject.outcome.graph();
    let mut notes = Vec::new();
    if !advisory.summary.is_empty() {
        notes.push(Note::Text(advisory.summary.clone()));
    }
    notes.extend(exposure.doubt().map(Note::Doubt));
    notes.extend(subject.movement(graph, *selected));
    notes.push(Note::FixedIn(advisory.fixes_above(module.version).first().copied()));
    let headline = Headline::Vulnerable { module: *module, advisory: advisory.id };
    let mut finding = Finding {
        builds: subject.analyzer.builds_among(&exposure.targets),
        modules: vec![*selected],
        location: subject.locate(graph, *selected, Label::HasAdvisory(advisory.id)),
        notes,
        packages: packages.clone(),
        ..Finding::new(Rule::VulnerableVersion, Severity::Warning, headline)
    };
    if subject.explains {
        finding.import_chain = evidence::import_chain(subject.outcome.view(), packages);
    }
    finding
}
