//! `not-checked`: something that the verdict needs could not be read.

use std::collections::BTreeMap;

use super::unreadable::{Unreadable, unreadable, user_with_replace};
use super::{Diagnosis, Problem, Subject};
use crate::findings::{Finding, Rule, Severity};
use crate::formats::text::{count, listing};
use crate::formats::{Module, Name, distinct};
use crate::io::credentials::redact;
use crate::io::{Failure, Lack};
use crate::resolve::{Found, Lookup, Outcome, Trouble};

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let mut diagnoses = modules(subject);
    diagnoses.extend(too_new(subject));
    diagnoses.extend(searches(subject));
    diagnoses.extend(files(subject));
    diagnoses.extend(
        subject
            .project()
            .unread
            .iter()
            .map(|(folder, why)| unread_module(&subject.project().name_of(folder), why)),
    );
    diagnoses
}

pub fn gap(
    message: String,
    notes: Vec<String>,
    names: impl IntoIterator<Item = Name>,
    is_fatal: bool,
) -> Diagnosis {
    let finding = Finding { notes, ..Finding::new(Rule::NotChecked, Severity::Warning, message) };
    Diagnosis { is_fatal, ..Diagnosis::about(finding, names, Problem::Unsearched) }
}

/// For a module of the repository that could not be opened.
pub fn unread_module(folder: &str, why: &str) -> Diagnosis {
    gap(format!("the module in {folder} could not be read"), vec![why.to_owned()], [folder.into()], true)
}

fn advice(lack: Lack) -> &'static str {
    match lack {
        Lack::Offline => "run modclash once with downloads allowed, or run `go mod download`",
        Lack::Unreachable => {
            "check the network, GOPROXY and GOPRIVATE; `go mod download` should fail in the same way"
        }
        Lack::Absent => {
            "go fails here too; require a version that exists, or set GOPRIVATE if the module is private"
        }
        Lack::Refused => {
            "the proxy refused it, so go fails here too; ask for access, or require another version"
        }
        Lack::Outage => "the server failed several times; run this again later",
        Lack::Malformed | Lack::Mismatch => "go fails here too",
    }
}

fn modules(subject: Subject) -> Vec<Diagnosis> {
    let mut groups: BTreeMap<Lack, Vec<Unreadable>> = BTreeMap::new();
    for unread in unreadable(subject.outcome) {
        if user_with_replace(unread).is_none() && !unread.is_known_to_be_missing(subject.outcome) {
            groups.entry(unread.failure.lack).or_default().push(unread);
        }
    }
    let diagnose = |(lack, mut group): (Lack, Vec<Unreadable>)| {
        group.sort_by_key(|unread| unread.module);
        let modules: Vec<Module> = group.iter().map(|unread| unread.module).collect();
        let Unreadable { module: first, failure, graph, .. } = group[0];
        let mut notes = vec![format!("{first}: {}", failure.message)];
        notes.extend(subject.held_by(graph, first).filter(|_| failure.is_certain()));
        notes.push(advice(lack).into());
        let is_fatal = lack != Lack::Offline && group.iter().any(|unread| unread.stops_go(subject.outcome));
        let message = format!("{} could not be read", listing(&modules, 2));
        let mut diagnosis = gap(message, notes, modules.iter().map(|module| module.path), is_fatal);
        diagnosis.finding.location = subject.locate(graph, first, "could not be read");
        if failure.is_certain() {
            diagnosis.problem = Problem::BadVersions(modules.clone(), graph.clone());
        }
        diagnosis.finding.modules = modules;
        diagnosis
    };
    groups.into_iter().map(diagnose).collect()
}

/// An error in files that are not what go downloaded is no fault of their module.
pub fn set_aside_damaged(outcome: &Outcome, diagnoses: &mut Vec<Diagnosis>) {
    let is_damaged = |module: &Module| {
        let is_open = outcome
            .view()
            .packages
            .list
            .iter()
            .any(|loaded| loaded.providers().contains(module) || loaded.passed_over.contains(module));
        // What an earlier run has read was compared then, if it led to an error.
        is_open && outcome.view().scope().tree(*module).is_ok_and(|tree| tree.was_read() && tree.is_damaged())
    };
    let errors = diagnoses.iter().filter(|found| found.finding.severity == Severity::Error);
    let mut damaged = distinct(errors.flat_map(|found| found.finding.modules.iter().copied()));
    damaged.retain(is_damaged);
    if !damaged.is_empty() {
        diagnoses.retain(|found| !found.finding.modules.iter().any(|module| damaged.contains(module)));
        let message = format!("the module cache has a damaged copy of {}", listing(&damaged, 2));
        let notes = vec!["`go clean -modcache` makes go download it again".into()];
        let mut diagnosis = gap(message, notes, damaged.iter().map(|module| module.path), true);
        diagnosis.finding.modules = damaged;
        diagnoses.push(diagnosis);
    }
}

fn too_new(subject: Subject) -> Option<Diagnosis> {
    let installed = subject.project().go.as_ref()?.version;
    let of_dependencies = subject.outcome.faults.iter().filter_map(|(_, fault)| match fault.trouble {
        Trouble::TooNew(needed) => Some((needed, fault.module, &*fault.graph)),
        _ => None,
    });
    let (project, state) = (subject.project(), &subject.outcome.edited);
    let lines = project.members.iter().zip(&state.manifests).filter(|_| project.saved().is_none());
    let own = lines.filter_map(|(member, manifest)| {
        let needed =
            manifest.go.max(state.work.as_ref().and_then(|work| work.go)).filter(|go| *go > installed)?;
        Some((needed, Module::main(member.path), &**subject.outcome.graph()))
    });
    let (needed, module, graph) =
        of_dependencies.chain(own).max_by_key(|(needed, module, _)| (*needed, !module.is_main(), *module))?;
    let toolchain =
        if needed.to_string().matches('.').count() == 1 { format!("{needed}.0") } else { needed.to_string() };
    let advice = match project.store.newer_go(needed) {
        Some(Err(failure)) => format!("go could not switch to it: {}", failure.message),
        _ => format!("install that Go, or run with GOTOOLCHAIN=auto or GOTOOLCHAIN=go{toolchain}"),
    };
    let notes = subject.held_by(graph, module).into_iter().chain([advice]);
    let message = format!("{module} needs Go {needed}, and Go {installed} is installed");
    let mut diagnosis = gap(message, notes.collect(), [module.path], true);
    diagnosis.finding.location = subject.locate(graph, module, &format!("needs Go {needed}"));
    diagnosis.finding.modules = vec![module];
    diagnosis.problem = Problem::NeedsGo(installed);
    Some(diagnosis)
}

fn searches(subject: Subject) -> Option<Diagnosis> {
    let loaded = subject.outcome.views.iter().flat_map(|view| &view.packages.list);
    let failed = loaded.filter_map(|loaded| match loaded.found {
        Found::Missing(Lookup::Failed(failure)) => Some((loaded.path, failure)),
        _ => None,
    });
    let failed: Vec<(Name, Failure)> = failed.collect();
    let (failure, packages) = (failed.first()?.1, distinct(failed.iter().map(|(path, _)| *path)));
    let message =
        format!("no selected module provides {}, and the search for another failed", listing(&packages, 2));
    let notes = vec![failure.message.to_string(), advice(failure.lack).into()];
    let mut diagnosis = gap(message, notes, packages.iter().copied(), failure.lack != Lack::Offline);
    diagnosis.finding.packages = packages;
    Some(diagnosis)
}

fn files(subject: Subject) -> Option<Diagnosis> {
    if let Some(saved) = subject.project().saved().filter(|saved| !saved.errors.is_empty()) {
        let notes = saved.errors.iter().take(3).map(|(module, why)| format!("{module}: {}", redact(why)));
        let message =
            format!("go could not load {} when the list was saved", count(saved.errors.len(), "module"));
        let mut diagnosis =
            gap(message, notes.collect(), saved.errors.iter().map(|(module, _)| module.path), false);
        diagnosis.finding.modules = saved.errors.iter().map(|(module, _)| *module).collect();
        return Some(diagnosis);
    }
    let loaded = subject.outcome.view().packages.list.iter();
    let unread =
        loaded.filter_map(|loaded| Some((loaded.path, loaded.package.as_ref()?.unreadable.clone()?)));
    let (packages, reasons): (Vec<Name>, Vec<String>) = unread.unzip();
    let message = format!("files of {} could not be read", listing(&packages, 2));
    (!packages.is_empty()).then(|| gap(message, reasons.into_iter().take(3).collect(), packages, true))
}
