//! `renamed-module`: a version declares another path, or two paths differ only in case.

use super::{Diagnosis, Problem, Subject, evidence, ignored_replace};
use crate::findings::{Finding, Headline, Hint, Label, Note, Rule, Severity, Stopped};
use crate::formats::{Map, Module, Name, Set, Version, distinct};
use crate::resolve::releases::versions;
use crate::resolve::{Fault, Scope, Trouble};

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let mut seen = Set::default();
    let renamed = subject.outcome.faults.iter().filter_map(|(scope, fault)| match fault.trouble {
        Trouble::Renamed(declared) if seen.insert(fault.module.path) => {
            Some(diagnose(subject, scope, fault, declared))
        }
        _ => None,
    });
    renamed.chain(case_collisions(subject)).collect()
}

fn diagnose(subject: Subject, scope: &Scope, fault: &Fault, declared: Name) -> Diagnosis {
    let (module, graph) = (fault.module, &fault.graph);
    let replacement = scope.replacement(module).map(|(_, new)| new);
    let message = Headline::Renamed { module, replacement, declared };
    let mut finding =
        Finding { modules: vec![module], ..Finding::new(Rule::RenamedModule, Severity::Error, message) };
    if subject.explains {
        finding.location = subject.locate(graph, module, Label::RenamedTo(declared));
        finding.notes.extend(subject.movement(graph, module));
        finding.notes.extend(last_under_old_path(scope, module).map(Note::LastUnderOldPath));
        finding.required_by = evidence::requirers(subject.outcome, graph, module.path);
        let view = subject.outcome.view();
        let provided = view
            .packages
            .list
            .iter()
            .filter(|loaded| loaded.providers().iter().any(|m| m.path == module.path));
        finding.packages = provided.map(|loaded| loaded.path).collect();
        let targets = finding.packages.iter().filter_map(|path| view.packages.position(*path)).collect();
        let users = distinct(view.packages.importers(&targets).filter_map(|loaded| loaded.module()));
        let users: Vec<Name> =
            users.iter().map(|user| user.path).filter(|path| *path != module.path).collect();
        finding.notes.extend(match users.is_empty() {
            true => subject.required_by(graph, module),
            false => Some(Note::OldPathImportedBy(users.clone())),
        });
        let is_own = |path: &Name| subject.project().member(*path).is_some();
        finding.notes.extend(
            users.iter().any(is_own).then(|| Note::Hint(Hint::Migrate(module.path, declared.to_string()))),
        );
        finding.import_chain = evidence::import_chain(view, &finding.packages);
        finding.notes.push(Note::Stops(Stopped::GetAndTidy));
    }
    let diagnosis =
        Diagnosis::about(finding, [module.path], Problem::BadVersions(vec![module], graph.clone()));
    match graph.requirers(module).find_map(|user| ignored_replace::fork_of(scope, user, module.path)) {
        Some((user, fork)) => ignored_replace::recast(diagnosis, user, fork),
        None => diagnosis,
    }
}

fn last_under_old_path(scope: &Scope, module: Module) -> Option<Version> {
    let mut earlier = versions::usable(scope.store(), module.path).ok()?;
    earlier.retain(|version| *version < module.version && !version.is_prerelease());
    let keeps_path = |version: &Version| {
        scope
            .store()
            .mod_file(module.at(*version))
            .is_ok_and(|file| file.path().is_none_or(|path| path == module.path))
    };
    earlier[..earlier.partition_point(keeps_path)].last().copied()
}

/// go refuses to build two packages whose paths a file system could not tell apart.
fn case_collisions(subject: Subject) -> Vec<Diagnosis> {
    let view = subject.outcome.view();
    let needed = || {
        view.packages.list.iter().filter(|loaded| loaded.in_all).filter_map(|p| Some((p.path, p.module()?)))
    };
    let has_capital = |path: &Name| path.bytes().any(|byte| byte.is_ascii_uppercase());
    let mut spellings: Map<String, (Name, Module)> = Map::default();
    let mut seen = Set::default();
    let mut diagnoses = Vec::new();
    for (path, module) in needed().filter(|(path, _)| has_capital(path)) {
        let lower = path.to_ascii_lowercase();
        let plain = view
            .packages
            .get(Name::from(&lower))
            .filter(|p| p.in_all)
            .and_then(|p| Some((p.path, p.module()?)));
        let Some((other_path, other)) = spellings.insert(lower, (path, module)).or(plain) else { continue };
        let built = subject.analyzer.first_platform().map(|platform| evidence::built(view, platform, true));
        if built.is_some_and(|built| built.contains(&path) && built.contains(&other_path))
            && seen.insert(module.path)
        {
            let message = Headline::CaseCollision(module.path, other.path);
            let finding = Finding {
                modules: vec![module, other],
                packages: vec![path, other_path],
                location: subject.locate(view.graph(), module, Label::CollidesWith(other.path)),
                notes: [module, other]
                    .iter()
                    .filter_map(|m| subject.required_by(view.graph(), *m))
                    .chain([Note::Stops(Stopped::Build)])
                    .collect(),
                import_chain: evidence::import_chain(view, &[path]),
                ..Finding::new(Rule::RenamedModule, Severity::Error, message)
            };
            diagnoses.push(Diagnosis::about(finding, [module.path], Problem::Banned(module)));
        }
    }
    diagnoses
}
