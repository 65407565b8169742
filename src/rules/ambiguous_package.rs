//! `ambiguous-package`: several modules provide one package.

use std::collections::BTreeMap;

use super::overlaps::{self, Pair};
use super::{Diagnosis, Problem, Subject, evidence};
use crate::findings::{Finding, Overlap, Rule, Severity};
use crate::formats::module::relative_to;
use crate::formats::text::{count, listing};
use crate::formats::{Module, Name, distinct};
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
    let mut finding =
        Finding::new(Rule::AmbiguousPackage, severity, headline(subject, state, &modules, &packages));
    (finding.state, finding.modules, finding.packages) = (Some(state), modules, packages);
    if subject.explains {
        explain(subject, &subject.outcome.views[first.view], &first, &mut finding);
    }
    pairs.retain(|pair| pair.state == state);
    let causes: Vec<_> = pairs.iter().map(|pair| (pair.parent.path, pair.child.path)).collect();
    let problem = if state >= Overlap::Masked { Problem::Overlap(pairs) } else { Problem::Unsearched };
    Diagnosis::new(finding, causes, problem)
}

fn headline(subject: Subject, state: Overlap, modules: &[Module], packages: &[Name]) -> String {
    let (parent, children) = (modules[0], listing(&modules[1..], 2));
    let what =
        if packages.is_empty() { "the same packages".to_owned() } else { count(packages.len(), "package") };
    let verb = match (state, subject.outcome.scenario.steps.is_empty()) {
        (Overlap::Suspected, _) => return format!("{parent} may hold the packages of {children}"),
        (_, true) => "provide",
        (_, false) => "would provide",
    };
    let same = if packages.is_empty() { what } else { format!("the same {}", what.trim_start_matches("1 ")) };
    let parties = if modules.len() == 2 { format!("{parent} and {children}") } else { listing(modules, 3) };
    format!("{parties} {verb} {same}")
}

fn explain(subject: Subject, view: &View, pair: &Pair, finding: &mut Finding) {
    let graph = view.graph();
    let folders = finding.packages.iter().filter_map(|path| relative_to(path, &pair.parent.path));
    let label = match listing(folders, 2) {
        folders if folders.is_empty() => format!(
            "its folder {} is also a module",
            relative_to(&pair.child.path, &pair.parent.path).unwrap_or_default()
        ),
        folders => format!("also holds {folders}"),
    };
    finding.location = match pair.parent.is_main() {
        true => subject.locate(graph, pair.child, "its packages are in the project too"),
        false => subject.locate(graph, pair.parent, &label),
    };
    for &module in finding.modules.iter().filter(|module| !module.is_main()).take(4) {
        finding.notes.extend(subject.movement(graph, module));
        finding.notes.extend(subject.held_by(graph, module));
        let replacement = view.scope().replacement(module);
        finding.notes.extend(
            replacement.map(|(_, new)| format!("a replace takes the code of {} from {new}", module.path)),
        );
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
            Overlap::Suspected => format!("the contents could not be read: {}", failure.message),
            _ => {
                "the contents could not be read, so this rests on modclash's table of known splits".to_owned()
            }
        });
    }
    finding.notes.extend(match pair.state {
        Overlap::Failing if is_saved => {
            Some("go.mod lists both, so go stops at any import of these packages".into())
        }
        Overlap::Failing => Some(evidence::consequence(subject, view, &imported)),
        Overlap::Masked if is_saved => {
            Some("whether go stops depends on the imports, which saved output does not show".into())
        }
        Overlap::Masked => Some(masked(view, &imported)),
        Overlap::Unimported => Some("nothing imports these packages, so go does not mind".into()),
        Overlap::Suspected => None,
    });
}

fn masked(view: &View, imported: &[Name]) -> String {
    let winner = imported.iter().find_map(|path| view.packages.get(*path)?.module());
    let winner = winner.map_or("one of them".into(), |module| module.path.to_string());
    format!(
        "it builds only because go.mod lists {winner} alone; in a workspace, or for a consumer that lists both, it fails"
    )
}

fn shadowing_the_standard_library(subject: Subject) -> Option<Diagnosis> {
    let view = subject.outcome.view();
    let is_shadowing = |found: &Found| matches!(found, Found::Ambiguous(providers) if providers.len() == 1);
    let shadowing: Vec<_> = view.packages.list.iter().filter(|loaded| is_shadowing(&loaded.found)).collect();
    let module = shadowing.first()?.providers()[0];
    let packages: Vec<Name> = shadowing.iter().map(|loaded| loaded.path).collect();
    let message = format!("{module} and the standard library both provide {}", listing(&packages, 2));
    let finding = Finding {
        state: Some(Overlap::Failing),
        modules: distinct(shadowing.iter().map(|loaded| loaded.providers()[0])),
        location: subject.locate(view.graph(), module, "has the name of a standard package"),
        notes: vec![
            evidence::consequence(subject, view, &packages),
            "give the module a path that starts with a host name".into(),
        ],
        packages: packages.clone(),
        ..Finding::new(Rule::AmbiguousPackage, Severity::Error, message)
    };
    Some(Diagnosis::about(finding, packages, Problem::Unsearched))
}
