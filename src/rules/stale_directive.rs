//! `stale-directive`: a `replace` or `exclude` of the project no longer changes anything that matters.

use super::{Diagnosis, Problem, Subject, evidence, severities};
use crate::findings::{Finding, Fix, FixKind, FixSummary, Headline, Label, Note, Rule, Severity, Staleness};
use crate::formats::modfile::{Replacement, Source, Span};
use crate::formats::{Module, Name, Set, Version};
use crate::io::Origin;
use crate::resolve::project::member::Document;
use crate::resolve::scenario::commands;
use crate::resolve::{Edit, Outcome, Step, View};

/// Each trial resolves the project again, and may download.
const MAX_TRIALS: usize = 10;

enum Use {
    Needed,
    Stale(Staleness),
    Unknown,
}

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let (project, outcome) = (subject.project(), subject.outcome);
    let is_sound = outcome.faults.is_empty()
        && outcome.untidied.is_empty()
        && !outcome.views.iter().any(View::stops_tidy);
    if !project.has_modules() || !is_sound || !outcome.scenario.steps.is_empty() {
        return Vec::new();
    }
    let mut trials = 0;
    let mut diagnoses = Vec::new();
    for (index, document) in project.documents().enumerate() {
        let member = (index < project.members.len()).then_some(index);
        let views: Vec<&View> = outcome
            .views
            .iter()
            .filter(|view| view.scope().is_workspace || view.scope().members == [index])
            .collect();
        let replaces = document.file.replaces.iter().map(|line| {
            let selected = outcome.graph().selected(line.value.old.path);
            let module = Module::new(
                line.value.old.path,
                line.value.old.version.or(selected).unwrap_or(Version::main()),
            );
            (Edit::DropReplace(line.value.old), module, &line.span, use_of_replace(&views, line.value))
        });
        let excludes = document.file.excludes.iter();
        let excludes = excludes.map(|line| {
            (Edit::DropExclude(line.value), line.value, &line.span, use_of_exclude(&views, line.value))
        });
        for (edit, module, span, usage) in replaces.chain(excludes) {
            let step = Step { member, edit };
            let why = match usage {
                Use::Stale(why) => why,
                Use::Unknown if subject.analyzer.deep || trials < MAX_TRIALS => {
                    trials += 1;
                    if !changes_nothing(subject, &step) {
                        continue;
                    }
                    Staleness::SameCode
                }
                _ => continue,
            };
            diagnoses.push(diagnose(subject, document, span, module, step, why));
        }
    }
    diagnoses
}

fn use_of_replace(views: &[&View], line: Replacement) -> Use {
    let mentioned = |view: &&View| view.graph().versions_of(line.old.path);
    let all: Vec<Module> = views.iter().flat_map(mentioned).collect();
    // A block of staging modules is kept whole, so that any of them can be imported.
    let is_staging =
        |line: Replacement| matches!(line.new, Source::Folder(folder) if folder.contains("staging/"));
    let is_staged_upstream = |view: &&View| {
        let mut files = view.roots.list.iter().filter_map(|root| view.scope().mod_file(*root).ok());
        files.any(|file| file.replacement_of(line.old.path).is_some_and(is_staging))
    };
    if is_staging(line)
        || (all.is_empty() && views.iter().any(is_staged_upstream))
        || all.iter().any(|module| module.version.is_placeholder() && line.old.covers(*module))
    {
        return Use::Needed;
    }
    let covered: Vec<Module> = all.into_iter().filter(|module| line.old.covers(*module)).collect();
    let changed = || covered.iter().filter(|module| line.new != Source::Release(**module));
    let is_read = |module: &Module| {
        views
            .iter()
            .any(|view| view.graph().pruning_of(*module).is_some() || view.graph().is_selected(*module))
    };
    let provides = |module: &Module| {
        views.iter().any(|view| view.packages.list.iter().any(|p| p.module() == Some(*module)))
    };
    if covered.is_empty() {
        Use::Stale(Staleness::PathNotRequired)
    } else if !changed().any(is_read) {
        Use::Stale(Staleness::SameVersion)
    } else if changed().any(provides) {
        Use::Needed
    } else {
        Use::Unknown
    }
}

fn use_of_exclude(views: &[&View], excluded: Module) -> Use {
    let is_required = |view: &&View| {
        let mut read = view.graph().modules().filter(|module| view.graph().pruning_of(*module).is_some());
        read.any(|module| {
            view.scope().mod_file(module).is_ok_and(|file| file.required().any(|m| m == excluded))
        })
    };
    if views.iter().any(is_required) { Use::Unknown } else { Use::Stale(Staleness::VersionNotRequired) }
}

fn changes_nothing(subject: Subject, step: &Step) -> bool {
    let mut scenario = subject.outcome.scenario.clone();
    scenario.steps.push(step.clone());
    let Ok(without) = subject.outcome.instead(&scenario) else { return false };
    let code = |outcome: &Outcome| -> Set<(Name, Origin)> {
        let of_view = |view: &View| {
            view.packages
                .dependencies(|_| true)
                .into_iter()
                .map(|m| (m.path, view.scope().origin(m)))
                .collect::<Vec<_>>()
        };
        outcome.views.iter().flat_map(of_view).collect()
    };
    let found = |outcome| severities(&Subject { outcome, explains: false, ..subject }.diagnose(&[]));
    let (with, view) = (found(subject.outcome), without.view());
    // `go list -m all` looks up every selected version, even one that nothing reads.
    let exists = match step.edit {
        Edit::DropReplace(old) => {
            view.graph().selection(old.path).is_none_or(|module| view.scope().mod_file(module).is_ok())
        }
        _ => true,
    };
    exists
        && code(&without) == code(subject.outcome)
        && without.state.manifests.iter().zip(&subject.outcome.state.manifests).all(|(a, b)| a.go == b.go)
        && found(&without).iter().all(|(cause, severity)| with.get(cause) >= Some(severity))
}

fn diagnose(
    subject: Subject,
    document: &Document,
    span: &Span,
    module: Module,
    step: Step,
    why: Staleness,
) -> Diagnosis {
    let project = subject.project();
    let (verb, summary) = match step.edit {
        Edit::DropReplace(_) => ("replace", FixSummary::RemoveReplace),
        _ => ("exclude", FixSummary::RemoveExclude),
    };
    let directive =
        format!("{verb} {}", document.text[span.clone()].split_whitespace().collect::<Vec<_>>().join(" "));
    let mut commands = commands::for_steps(project, std::slice::from_ref(&step));
    commands.extend(step.member.map(|member| commands::go_in(project, Some(member), &["mod", "tidy"])));
    commands.extend(commands::vendor(subject.outcome));
    let finding = Finding {
        modules: vec![module],
        location: evidence::location(project, document, span, &Label::Stale),
        notes: vec![Note::Stale(why)],
        fixes: vec![Fix::ready(FixKind::Remove, summary, vec![module], commands)],
        ..Finding::new(Rule::StaleDirective, Severity::Note, Headline::StaleDirective(directive.clone()))
    };
    Diagnosis::about(finding, [Name::from(&directive)], Problem::Unsearched)
}
