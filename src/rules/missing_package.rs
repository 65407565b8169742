//! `missing-package`: a loaded import has no provider, and tidy cannot find one.

use std::collections::BTreeMap;

use super::overlaps::provides;
use super::{Diagnosis, Problem, Provider, Subject, Unreadable, evidence, ignored_replace, unreadable};
use crate::findings::{Finding, Headline, Hint, Label, Note, Rule, Severity};
use crate::formats::modfile::Replacement;
use crate::formats::module::{join, looks_standard, relative_to, split_major};
use crate::formats::{Module, Name, Set, Version, distinct};
use crate::resolve::releases::versions;
use crate::resolve::{Found, Loaded, Lookup, Outcome, Stage, Trouble, View};

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    // An unread go.mod may require the very version that has the package.
    if subject
        .outcome
        .faults
        .iter()
        .any(|(_, fault)| matches!(fault.trouble, Trouble::Unavailable(f) if !f.is_certain()))
    {
        return Vec::new();
    }
    let mut seen = Set::default();
    let mut diagnoses = Vec::from_iter(missing_versions(subject));
    for (index, view) in subject.outcome.views.iter().enumerate() {
        let mut groups: BTreeMap<Name, (Option<Module>, Vec<Name>)> = BTreeMap::new();
        for loaded in view
            .packages
            .list
            .iter()
            .filter(|loaded| is_lost(subject, view, loaded) && seen.insert(loaded.path))
        {
            let home = home_of(subject, view, loaded.path);
            groups
                .entry(home.map_or(loaded.path, |module| module.path))
                .or_insert((home, Vec::new()))
                .1
                .push(loaded.path);
        }
        diagnoses
            .extend(groups.into_values().map(|(home, packages)| diagnose(subject, index, home, packages)));
    }
    diagnoses
}

/// Versions that the proxy does not have, by its own word.
fn missing_versions(subject: Subject) -> Option<Diagnosis> {
    let mut missing = unreadable(subject.outcome);
    missing.retain(|unread| unread.is_known_to_be_missing(subject.outcome));
    missing.sort_by_key(|unread| unread.module);
    let Unreadable { module: first, failure, graph, .. } = *missing.first()?;
    let modules: Vec<Module> = missing.iter().map(|unread| unread.module).collect();
    let message = Headline::MissingVersions(modules.clone());
    let finding = Finding {
        modules: modules.clone(),
        location: subject.locate(graph, first, Label::DoesNotExist),
        notes: [Note::Failed(failure.message)]
            .into_iter()
            .chain(subject.required_by(graph, first))
            .chain([Note::Hint(Hint::SetPrivate)])
            .collect(),
        required_by: evidence::requirers(subject.outcome, graph, first.path),
        ..Finding::new(Rule::MissingPackage, Severity::Error, message)
    };
    let causes: Vec<_> = modules.iter().map(|module| (module.path, module.path)).collect();
    Some(Diagnosis::new(finding, causes, Problem::BadVersions(modules, graph.clone())))
}

fn is_lost(subject: Subject, view: &View, loaded: &Loaded) -> bool {
    let is_built = || {
        subject
            .analyzer
            .first_platform()
            .is_some_and(|p| evidence::built(view, p, true).contains(&loaded.path))
    };
    match loaded.found {
        // Tidy passes over these, so only a build can fail.
        Found::Missing(Lookup::Nowhere) if looks_standard(&loaded.path) => loaded.in_all && is_built(),
        // The workspace as it is written lacks the package, and tidy mends that.
        Found::Missing(_)
            if view.stage == Stage::Build && subject.outcome.view().stage == Stage::BuildAfterTidy =>
        {
            false
        }
        Found::Missing(Lookup::Nowhere) | Found::Invalid => true,
        Found::Missing(Lookup::Available(_)) => {
            matches!(view.stage, Stage::Tidy(_) | Stage::Get)
                || is_lost_to_a_sibling(subject.outcome, loaded.path)
        }
        _ => false,
    }
}

/// A member has the package, from a module of which another member makes the workspace take a later version.
/// No tidy mends that.
pub fn is_lost_to_a_sibling(outcome: &Outcome, package: Name) -> bool {
    let is_missing =
        outcome.view().packages.get(package).is_some_and(|loaded| matches!(loaded.found, Found::Missing(_)));
    let members = (0..outcome.project.members.len()).filter_map(|member| outcome.view_of(member));
    let mut providers = members.filter_map(|view| view.packages.get(package)?.dependency());
    is_missing && providers.any(|module| outcome.graph().selected(module.path) > Some(module.version))
}

/// The selected module in which the package would be.
fn home_of(subject: Subject, view: &View, package: Name) -> Option<Module> {
    let former = subject.before.and_then(|before| before.view().packages.get(package)?.module());
    let selected = |path| view.graph().selection(path);
    former.and_then(|module| selected(module.path)).or_else(|| package.prefixes().find_map(selected))
}

fn diagnose(subject: Subject, index: usize, home: Option<Module>, packages: Vec<Name>) -> Diagnosis {
    let view = &subject.outcome.views[index];
    let targets: Set<usize> = packages.iter().filter_map(|path| view.packages.position(*path)).collect();
    let users = distinct(view.packages.importers(&targets).filter_map(Loaded::module));
    let reported = |module: Module| view.scope().reported(module);
    let code = |module: Module| view.scope().in_effect(reported(module));
    let message = Headline::MissingPackages {
        users: users.iter().copied().map(code).collect(),
        packages: packages.clone(),
        home: home.map(code),
    };
    let mut finding = Finding::new(Rule::MissingPackage, Severity::Error, message);
    finding.modules = distinct(home.into_iter().chain(users.iter().copied()).map(reported));
    finding.packages = packages.clone();
    let home = home.filter(|module| !view.scope().has_own_code(*module));
    let mut good = None;
    if subject.explains {
        good = home.and_then(|home| known_good(subject, view, home, &users, packages[0]));
        explain(subject, view, home, good, &mut finding);
    }
    let fork = home.and_then(|home| {
        users.iter().find_map(|user| ignored_replace::fork_of(view.scope(), *user, home.path))
    });
    let fork_has_it = |(_, fork): &(Module, Replacement)| {
        let tree = fork.new.release().and_then(|release| view.scope().store().tree(release).ok());
        tree.zip(relative_to(&packages[0], &fork.old.path))
            .is_some_and(|(tree, folder)| tree.provides(folder))
    };
    let provider = home.map(|module| Provider { module, good });
    let diagnosis = Diagnosis::about(finding, packages.clone(), Problem::Missing { view: index, provider });
    match fork.filter(fork_has_it) {
        Some((user, fork)) => ignored_replace::recast(diagnosis, user, fork),
        None => diagnosis,
    }
}

/// A version of `home` that has the package: the one from before the change, or one that a user requires.
fn known_good(
    subject: Subject,
    view: &View,
    home: Module,
    users: &[Module],
    package: Name,
) -> Option<Version> {
    let before = subject.before.and_then(|before| before.graph().selected(home.path));
    let required =
        users.iter().filter_map(|user| view.scope().mod_file(*user).ok()?.required_version(home.path));
    let folder = relative_to(&package, &home.path)?;
    let has_it = |version: &Version| {
        view.scope().store().tree(home.at(*version)).is_ok_and(|tree| tree.provides(folder))
    };
    before.into_iter().chain(required).find(has_it)
}

fn explain(
    subject: Subject,
    view: &View,
    home: Option<Module>,
    good: Option<Version>,
    finding: &mut Finding,
) {
    let (graph, package) = (view.graph(), finding.packages[0]);
    if finding.packages.len() > 1 {
        finding.notes.push(Note::Missing(finding.packages.clone()));
    }
    if let Some(home) = home {
        let folders = finding.packages.iter().filter_map(|path| relative_to(path, &home.path));
        finding.location = subject.locate(graph, home, Label::Lacks(folders.map(Name::from).collect()));
        let why_this_version = evidence::pin(view.scope(), home).or_else(|| subject.movement(graph, home));
        finding.notes.extend(why_this_version.or_else(|| subject.required_by(graph, home)));
        finding.required_by = evidence::requirers(subject.outcome, graph, home.path);
        let code = view.scope().in_effect(home);
        finding.notes.extend(good.map(|good| match good < code.version {
            true => Note::LastWithPackage(last_with(view, code, good, package)),
            false => Note::HasPackage(home.at(good)),
        }));
        finding.notes.extend(new_home(view, home, package));
    } else {
        finding.location =
            finding.modules.last().and_then(|user| subject.locate(graph, *user, Label::Imports(package)));
    }
    finding.import_chain = evidence::import_chain(view, &finding.packages);
    finding.notes.push(match looks_standard(&package) {
        true => Note::NotStandard,
        false => evidence::consequence(subject, view, &finding.packages),
    });
}

/// Bisects between a version that has the package and the selected one.
fn last_with(view: &View, home: Module, good: Version, package: Name) -> Version {
    let store = view.scope().store();
    let mut between = versions::usable(store, home.path).unwrap_or_default();
    between.retain(|version| good < *version && *version < home.version && !version.is_prerelease());
    let folder = relative_to(&package, &home.path).unwrap_or_default();
    let has_it = |version: &Version| store.tree(home.at(*version)).is_ok_and(|tree| tree.provides(folder));
    between[..between.partition_point(has_it)].last().copied().unwrap_or(good)
}

/// Another major version in the build list that has the same folder.
fn new_home(view: &View, home: Module, package: Name) -> Option<Note> {
    let folder = relative_to(&package, &home.path)?;
    let is_sibling =
        |other: &Module| other.path != home.path && split_major(&other.path).0 == split_major(&home.path).0;
    let has_it = |other: &Module| provides(view.scope(), *other, join(&other.path, folder)) == Ok(true);
    let other = view.graph().build_list().into_iter().filter(is_sibling).rfind(has_it)?;
    Some(Note::HasPackageAs(other, join(&other.path, folder)))
}
