//! `replace-conflict`: one version under two paths, or workspace members that disagree.

use std::collections::BTreeMap;

use super::{Diagnosis, Problem, Subject, evidence};
use crate::findings::{Finding, Headline, Label, Note, Rule, Severity, Stopped};
use crate::formats::modfile::{Replaced, Replacement, Source};
use crate::formats::{Module, Name, Set, Version};
use crate::io::files;
use crate::resolve::{Fault, Scope, Trouble};

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let mut seen = Set::default();
    let doubled = subject.outcome.faults.iter().filter_map(|(scope, fault)| match fault.trouble {
        Trouble::SameAs(other) if seen.insert(fault.module.path) => {
            Some(two_paths(subject, scope, fault, other))
        }
        _ => None,
    });
    doubled.chain(disagreements(subject)).collect()
}

fn two_paths(subject: Subject, scope: &Scope, fault: &Fault, other: Module) -> Diagnosis {
    let module = fault.module;
    let replacement = scope.replacement(module).map(|(_, new)| new);
    let message = Headline::TwoPaths { module, replacement, other: other.path };
    let requirers =
        [module, other].into_iter().filter_map(|module| subject.required_by(&fault.graph, module));
    let finding = Finding {
        modules: vec![module, other],
        location: subject.locate(&fault.graph, module, Label::SameCodeAs(other.path)),
        notes: requirers.chain([Note::Stops(Stopped::BuildAndTidy)]).collect(),
        ..Finding::new(Rule::ReplaceConflict, Severity::Error, message)
    };
    Diagnosis::about(finding, [module.path], Problem::BadVersions(vec![module], fault.graph.clone()))
}

fn disagreements(subject: Subject) -> Vec<Diagnosis> {
    let (project, state) = (subject.project(), &subject.outcome.state);
    let (Some(work), Some(document), None) = (&state.work, &project.work, project.saved()) else {
        return Vec::new();
    };
    let mut wishes: BTreeMap<Replaced, Vec<(usize, Source)>> = BTreeMap::new();
    for (member, manifest) in state.manifests.iter().enumerate() {
        let is_settled = |line: &&Replacement| work.replaces.iter().any(|own| own.old.path == line.old.path);
        for line in manifest.replaces.iter().filter(|line| !is_settled(line)) {
            // Folders are compared, and later written, as go.work would name them.
            let new = match line.new {
                Source::Folder(folder) => {
                    let name = files::relative(
                        &files::join_lexically(project.members[member].folder(), &folder),
                        document.folder(),
                    );
                    Source::Folder(Name::from(&if name.starts_with(['.', '/']) {
                        name
                    } else {
                        format!("./{name}")
                    }))
                }
                release => release,
            };
            wishes.entry(line.old).or_default().push((member, new));
        }
    }
    wishes.retain(|_, wishes| wishes.iter().any(|(_, new)| *new != wishes[0].1));
    wishes.into_iter().map(|(old, wishes)| disagreement(subject, old, wishes)).collect()
}

fn disagreement(subject: Subject, old: Replaced, mut wishes: Vec<(usize, Source)>) -> Diagnosis {
    let project = subject.project();
    let selected = subject.outcome.graph().selected(old.path).or(old.version).unwrap_or(Version::main());
    let module = Module::new(old.path, selected);
    let each = wishes.iter().map(|(member, new)| (project.members[*member].path, *new));
    let finding = Finding {
        modules: vec![module],
        location: evidence::line_for(project, module, &Label::ReplacedDifferently),
        notes: vec![Note::Replacements(each.collect()), Note::Stops(Stopped::WholeWorkspace)],
        ..Finding::new(Rule::ReplaceConflict, Severity::Error, Headline::MembersDisagree(old))
    };
    wishes.sort_by_key(|(_, new)| std::cmp::Reverse(new.release().map(|release| release.version)));
    wishes.dedup_by_key(|(_, new)| *new);
    let lines = wishes.into_iter().map(|(_, new)| Replacement { old, new });
    Diagnosis::about(finding, [old.path], Problem::Undecided(lines.collect()))
}
