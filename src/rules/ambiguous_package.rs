//! `ambiguous-package`: several modules provide one package.

use std::collections::BTreeMap;

use super::overlaps::{self, Pair};
use super::{Diagnosis, Problem, Subject, evidence};
use crate::findings::{Finding, Headline, Hint, Label, Note, Overlap, Rule, Severity};
use crate::formats::module::relative_to;
use crate::formats::{Name, distinct};
use crate::resolve::{Found, View};

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let pairs = overlaps::find(subject);
    let mut groups: BTreeMap<Name, Vec<Pair>> = BTreeMap::new();
    for pair in &pairs {
        // Pairs are sorted, so the first that shares a module with this one has the outermost parent.
        let related = pairs
            .iter()
            .find(|other| other.child.path == pair.child.path || other.child.path == pair.parent.path);
        groups.entry(related.unwrap_or(pair).parent.path).or_default().push(pair.clone());
    }
    let nested = groups.into_values().map(|pairs| diagnose(subject, pairs));
    nested.chain(shadowing_the_standard_library(subject)).collect()
}

fn diagnose(subject: Subject, mut pairs: Vec<Pair>) -> Diagnosis {
    pairs.sort_by_key(|pair| std::cmp::Reverse(pair.state));
    let (state, first) = (pairs[0].state, pairs[0].clone());
    let severity = match state {
        Overlap::Failing => Severity::Error,
        Overlap::Masked | Overlap::Suspected => Severity::Warning,
        Overlap::Unimported => Severity::Note,
    };
    let modules = distinct(pairs.iter().flat_map(|pair| [pair.parent, pair.child]));
    let packages = distinct(pairs.iter().flat_map(|pair| pair.shared.iter().copied()));
    let headline = match state {
        Overlap::Suspected => Headline::SuspectedOverlap(modules.clone()),
        _ => Headline::Overlap {
            modules: modules.clone(),
            packages: packages.len(),
            is_predicted: subject.is_predicted(),
        },
    };
    let mut finding = Finding::new(Rule::AmbiguousPackage, severity, headline);
    (finding.state, finding.modules, finding.packages) = (Some(state), modules, packages);
    if subject.explains {
        explain(subject, &subject.outcome.views[first.view], &first, &mut finding);
    }
    pairs.retain(|pair| pair.state == state);
    let causes: Vec<_> = pairs.iter().map(|pair| (pair.parent.path, pair.child.path)).collect();
    let problem = if state >= Overlap::Masked { Problem::Overlap(pairs) } else { Problem::Unsearched };
    Diagnosis::new(finding, causes, problem)
}

fn explain(subject: Subject, view: &View, pair: &Pair, finding: &mut Finding) {
    let graph = view.graph();
    let folder = |path: &Name| relative_to(path, &pair.parent.path).map(Name::from);
    let label = match Vec::from_iter(finding.packages.iter().filter_map(folder)) {
        folders if folders.is_empty() => Label::FolderIsModule(folder(&pair.child.path).unwrap_or_default()),
        folders => Label::AlsoContains(folders),
    };
    finding.location = match pair.parent.is_main() {
        true => subject.locate(graph, pair.child, Label::AlsoInProject),
        false => subject.locate(graph, pair.parent, label),
    };
    for &module in finding.modules.iter().filter(|module| !module.is_main()).take(4) {
        finding.notes.extend(subject.movement(graph, module));
        finding.notes.extend(subject.required_by(graph, module));
        let replacement = view.scope().replacement(module);
        finding.notes.extend(replacement.map(|(_, new)| Note::Replaced(module.path, new)));
    }
    finding.required_by =
        finding.modules.iter().flat_map(|m| evidence::requirers(subject.outcome, graph, m.path)).collect();
    let is_saved = subject.project().saved().is_some();
    let is_at_issue = |path: &Name| {
        view.packages.get(*path).is_some_and(|p| p.has_failed() || pair.state != Overlap::Failing)
    };
    let imported: Vec<Name> = finding.packages.iter().copied().filter(is_at_issue).collect();
    finding.import_chain = evidence::import_chain(view, &imported);
    if let Some(failure) = pair.unread {
        finding.notes.push(match pair.state {
            Overlap::Suspected => Note::ContentsUnread(failure.message),
            _ => Note::KnownSplit,
        });
    }
    let listed = || imported.iter().find_map(|path| Some(view.packages.get(*path)?.module()?.path));
    finding.notes.extend(match pair.state {
        Overlap::Failing if is_saved => Some(Note::BothListed),
        Overlap::Failing => Some(evidence::consequence(subject, view, &imported)),
        Overlap::Masked if is_saved => Some(Note::ImportsUnknown),
        Overlap::Masked => Some(Note::Masked(listed())),
        Overlap::Unimported => Some(Note::Unimported),
        Overlap::Suspected => None,
    });
}

fn shadowing_the_standard_library(subject: Subject) -> Option<Diagnosis> {
    let view = subject.outcome.view();
    let is_shadowing = |found: &Found| matches!(found, Found::Ambiguous(providers) if providers.len() == 1);
    let shadowing: Vec<_> = view.packages.list.iter().filter(|loaded| is_shadowing(&loaded.found)).collect();
    let module = shadowing.first()?.providers()[0];
    let packages: Vec<Name> = shadowing.iter().map(|loaded| loaded.path).collect();
    let message = Headline::ShadowsStandard(module, packages.clone());
    let finding = Finding {
        state: Some(Overlap::Failing),
        modules: distinct(shadowing.iter().map(|loaded| loaded.providers()[0])),
        location: subject.locate(view.graph(), module, Label::StandardName),
        notes: vec![evidence::consequence(subject, view, &packages), Note::Hint(Hint::UseHostName)],
        packages: packages.clone(),
        ..Finding::new(Rule::AmbiguousPackage, Severity::Error, message)
    };
    Some(Diagnosis::about(finding, packages, Problem::Unsearched))
}
