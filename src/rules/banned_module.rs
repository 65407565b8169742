//! `banned-module`: a module that the project's configuration forbids is in the build.

use super::policy::Ban;
use super::{Diagnosis, Problem, Subject, evidence};
use crate::findings::{Finding, Headline, Label, Note, Notice, Rule, Severity};
use crate::formats::{Module, Name, Set, distinct};
use crate::resolve::Loaded;

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let (view, bans) = (subject.outcome.view(), &subject.analyzer.policy.bans);
    if bans.is_empty() {
        return Vec::new();
    }
    if subject.explains {
        notice_bans_of_packages(subject);
    }
    let in_the_build = match subject.project().saved() {
        Some(_) => distinct(view.roots.list.iter().filter_map(|root| view.graph().selection(root.path))),
        None => distinct(view.packages.list.iter().filter(|p| p.in_all).flat_map(|p| p.providers()).copied()),
    };
    // What counts is the code that is built, so a replacement is judged in place of the original.
    let covers = |ban: &&Ban, module: Module| {
        ban.covers(view.scope().in_effect(module))
            || view.scope().release(module).is_some_and(|r| ban.covers(r))
    };
    let banned = in_the_build.into_iter().filter(|module| !module.is_main());
    banned
        .filter_map(|module| {
            bans.iter().filter(|ban| covers(ban, module)).find_map(|ban| diagnose(subject, ban, module))
        })
        .collect()
}

fn diagnose(subject: Subject, ban: &Ban, module: Module) -> Option<Diagnosis> {
    let (view, graph) = (subject.outcome.view(), subject.outcome.graph());
    let provided =
        view.packages.list.iter().enumerate().filter(|(_, p)| p.in_all && p.providers().contains(&module));
    let (targets, packages): (Set<usize>, Vec<Name>) =
        provided.map(|(index, loaded)| (index, loaded.path)).unzip();
    let imports_it = |loaded: &&Loaded| {
        loaded.in_all && (loaded.is_own() || loaded.imports.iter().any(|index| targets.contains(index)))
    };
    let mut users: Vec<Module> = match subject.project().saved() {
        Some(_) => graph
            .demands(module.path)
            .into_iter()
            .map(|(user, _)| user)
            .filter(|user| graph.is_selected(*user))
            .collect(),
        None => distinct(
            view.packages.importers(&targets).filter(imports_it).filter_map(|loaded| loaded.module()),
        ),
    };
    users.retain(|user| user.path != module.path);
    let had_users = !users.is_empty();
    users.retain(|user| !ban.allowed_importers.iter().any(|allowed| allowed.matches(&user.path)));
    if had_users && users.is_empty() {
        return None;
    }
    let brought = had_users.then(|| Note::BroughtInBy(users.iter().map(|user| user.path).collect()));
    let finding = Finding {
        modules: [vec![module], users.clone()].concat(),
        location: subject.locate(graph, module, Label::Banned),
        notes: subject.movement(graph, module).into_iter().chain(brought).collect(),
        required_by: evidence::requirers(subject.outcome, graph, module.path),
        import_chain: if subject.explains { evidence::import_chain(view, &packages) } else { Vec::new() },
        packages,
        ..Finding::new(
            Rule::BannedModule,
            Severity::Error,
            Headline::Banned { module, reason: ban.reason.clone() },
        )
    };
    let causes: Vec<_> =
        users.iter().map(|user| user.path).chain([module.path]).map(|user| (module.path, user)).collect();
    Some(Diagnosis::new(finding, causes, Problem::Banned(module)))
}

/// A ban that names a package in place of its module matches nothing, which the user should know.
fn notice_bans_of_packages(subject: Subject) {
    for ban in &subject.analyzer.policy.bans {
        let path = Name::from(&ban.module.0);
        if let Some(module) = subject.outcome.view().packages.get(path).and_then(|loaded| loaded.module())
            && module.path != path
        {
            subject.analyzer.notice(Notice::BanOfPackage { package: path, module: module.path });
        }
    }
}
