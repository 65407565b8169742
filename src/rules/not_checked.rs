//! `not-checked`: something that the verdict needs could not be read.

use std::collections::BTreeMap;

use super::unreadable::{Unreadable, unreadable, user_with_replace};
use super::{Diagnosis, Problem, Subject};
use crate::findings::{Finding, Gap, Headline, Hint, Label, Note, Rule, Severity, Stopped};
use crate::formats::{Module, Name, distinct};
use crate::io::web::credentials::redact;
use crate::io::{Failure, Lack};
use crate::resolve::{Found, Lookup, Outcome, Trouble};

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let mut diagnoses = modules(subject);
    diagnoses.extend(too_new(subject));
    diagnoses.extend(searches(subject));
    diagnoses.extend(files(subject));
    diagnoses.extend_from_slice(&subject.analyzer.build_gaps);
    diagnoses.extend(
        subject
            .project()
            .unread
            .iter()
            .map(|(folder, why)| unread_module(&subject.project().name_of(folder), why)),
    );
    diagnoses
}

pub fn gap(gap: Gap, notes: Vec<Note>, names: impl IntoIterator<Item = Name>, is_fatal: bool) -> Diagnosis {
    let finding = Finding { notes, ..Finding::new(Rule::NotChecked, Severity::Warning, Headline::Gap(gap)) };
    Diagnosis { is_fatal, ..Diagnosis::about(finding, names, Problem::Unsearched) }
}

/// For a module of the repository that could not be opened.
pub fn unread_module(folder: &str, why: &str) -> Diagnosis {
    gap(Gap::Member(folder.to_owned()), vec![Note::Text(why.to_owned())], [folder.into()], true)
}

fn advice(lack: Lack) -> Note {
    Note::Hint(match lack {
        Lack::Offline => Hint::AllowDownloads,
        Lack::Unreachable => Hint::CheckNetwork,
        Lack::Absent => Hint::RequireExisting,
        Lack::Refused => Hint::AskForAccess,
        Lack::Outage => Hint::TryLater,
        Lack::Malformed | Lack::Mismatch => return Note::Stops(Stopped::Likewise),
    })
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
        let mut notes = vec![Note::Unread(first, failure.message)];
        if failure.is_certain() {
            notes.extend(subject.required_by(graph, first));
        }
        notes.push(advice(lack));
        let is_fatal = lack != Lack::Offline && group.iter().any(|unread| unread.stops_go(subject.outcome));
        let mut diagnosis =
            gap(Gap::Modules(modules.clone()), notes, modules.iter().map(|module| module.path), is_fatal);
        diagnosis.finding.location = subject.locate(graph, first, Label::Unread);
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
        let notes = vec![Note::Hint(Hint::CleanModuleCache)];
        let mut diagnosis =
            gap(Gap::DamagedModules(damaged.clone()), notes, damaged.iter().map(|module| module.path), true);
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
    let members = if project.saved().is_none() { &project.members[..] } else { &[] };
    let own = members.iter().zip(&state.manifests).filter_map(|(member, manifest)| {
        let needed =
            manifest.go.max(state.work.as_ref().and_then(|work| work.go)).filter(|go| *go > installed)?;
        Some((needed, Module::main(member.path), &**subject.outcome.graph()))
    });
    let (needed, module, graph) =
        of_dependencies.chain(own).max_by_key(|(needed, module, _)| (*needed, !module.is_main(), *module))?;
    let advice = match project.store.newer_go(needed) {
        Some(Err(failure)) => Note::NoToolchain(failure.message),
        _ => Note::Hint(Hint::InstallGo(needed)),
    };
    let notes = subject.required_by(graph, module).into_iter().chain([advice]);
    let mut diagnosis = gap(Gap::NewerGo { module, needed, installed }, notes.collect(), [module.path], true);
    diagnosis.finding.location = subject.locate(graph, module, Label::NeedsGo(needed));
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
    let notes = vec![Note::Failed(failure.message), advice(failure.lack)];
    let mut diagnosis = gap(
        Gap::ProviderSearch(packages.clone()),
        notes,
        packages.iter().copied(),
        failure.lack != Lack::Offline,
    );
    diagnosis.finding.packages = packages;
    Some(diagnosis)
}

fn files(subject: Subject) -> Option<Diagnosis> {
    if let Some(saved) = subject.project().saved().filter(|saved| !saved.errors.is_empty()) {
        let notes =
            saved.errors.iter().take(3).map(|(module, why)| Note::Unread(*module, Name::from(&*redact(why))));
        let mut diagnosis = gap(
            Gap::SavedList(saved.errors.len()),
            notes.collect(),
            saved.errors.iter().map(|(module, _)| module.path),
            false,
        );
        diagnosis.finding.modules = saved.errors.iter().map(|(module, _)| *module).collect();
        return Some(diagnosis);
    }
    let loaded = subject.outcome.view().packages.list.iter();
    let unread =
        loaded.filter_map(|loaded| Some((loaded.path, loaded.package.as_ref()?.unreadable.clone()?)));
    let (packages, reasons): (Vec<Name>, Vec<String>) = unread.unzip();
    let notes = reasons.into_iter().take(3).map(Note::Text);
    (!packages.is_empty()).then(|| gap(Gap::Files(packages.clone()), notes.collect(), packages, true))
}
