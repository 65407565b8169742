//! `ignored-replace`: a dependency works only with its own `replace`, which go ignores in this project.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::unreadable::{unreadable, user_with_replace};
use super::{Diagnosis, Problem, Subject};
use crate::findings::{Finding, Headline, Hint, Label, Note, Rule, Severity};
use crate::formats::modfile::{Replaced, Replacement, Source};
use crate::formats::module::major_fits;
use crate::formats::{Module, Name, Version, distinct};
use crate::resolve::{Graph, Scope};

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let mut needs: BTreeMap<Module, (Vec<Module>, &Scope, &Arc<Graph>)> = BTreeMap::new();
    for unread in unreadable(subject.outcome) {
        if let Some(user) = user_with_replace(unread) {
            needs.entry(user).or_insert((Vec::new(), unread.scope, unread.graph)).0.push(unread.module);
        }
    }
    let errors = needs
        .into_iter()
        .map(|(user, (modules, scope, graph))| diagnose(subject, scope, graph, user, modules));
    errors.chain(unused_forks(subject)).collect()
}

/// The user's own `replace` of `path` with published code, unless the project replaces that path too.
pub fn fork_of(scope: &Scope, user: Module, path: Name) -> Option<(Module, Replacement)> {
    let fork = scope.mod_file(user).ok()?.replacement_of(path).filter(|fork| fork.new.release().is_some())?;
    (!user.is_main() && scope.replaced().all(|old| old.path != path)).then_some((user, fork))
}

/// Turns a finding of another rule into one of this, once the fork has been shown to be the cause.
pub fn recast(mut diagnosis: Diagnosis, user: Module, fork: Replacement) -> Diagnosis {
    let finding = &mut diagnosis.finding;
    let symptom = std::mem::replace(&mut finding.message, Headline::NeedsFork(user, fork));
    finding.notes.insert(0, Note::ReplaceIgnored(Box::new(symptom)));
    finding.modules = distinct([user].into_iter().chain(finding.modules.iter().copied()));
    finding.rule = Rule::IgnoredReplace;
    let copied = Replacement { old: Replaced::all_versions(fork.old.path), new: fork.new };
    diagnosis.replaces = vec![vec![copied]];
    diagnosis
}

fn diagnose(subject: Subject, scope: &Scope, graph: &Graph, user: Module, modules: Vec<Module>) -> Diagnosis {
    let mut finding = Finding::new(
        Rule::IgnoredReplace,
        Severity::Error,
        Headline::RequiresUnpublished(user, modules.clone()),
    );
    let paths: Vec<Name> = modules.iter().map(|module| module.path).collect();
    finding.modules = [vec![user], modules.clone()].concat();
    finding.location = subject.locate(graph, user, Label::NeedsReplace(paths.clone()));
    finding.notes.extend(subject.movement(graph, user));
    finding.notes.push(Note::ReplaceIgnoredFor(modules[0]));
    let replaces =
        if subject.explains { replacement_options(scope, graph, user, &modules) } else { Vec::new() };
    Diagnosis { replaces, ..Diagnosis::about(finding, paths, Problem::Unpublished { user, needed: modules }) }
}

/// The user's block of replacements, with each local folder mapped to a release that may match it.
fn replacement_options(
    scope: &Scope,
    graph: &Graph,
    user: Module,
    needed: &[Module],
) -> Vec<Vec<Replacement>> {
    let Ok(file) = scope.mod_file(user) else { return Vec::new() };
    let release = scope.release(user).unwrap_or(user).version;
    // Kubernetes publishes the staging modules of v1.x.y as v0.x.y.
    let staged = if release.major() == "1" { release.with_major("0") } else { None };
    let whole = file
        .required()
        .filter(|m| needed.contains(m) || (m.version.is_placeholder() && scope.replacement(*m).is_none()));
    let whole: Vec<Module> =
        whole.filter(|module| graph.contains(*module) && scope.main(module.path).is_none()).collect();
    let at_commit = |path| release.commit().and_then(|(_, hash)| scope.store().revision(path, hash).ok());
    let newest = |path| scope.store().listing(path).ok()?.latest;
    let guesses: [&dyn Fn(Name) -> Option<Version>; 4] =
        [&|_| staged, &|_| Some(release), &at_commit, &newest];
    let block = |modules: &[Module], guess: &dyn Fn(Name) -> Option<Version>| -> Option<Vec<Replacement>> {
        let lines =
            modules.iter().filter_map(|module| file.replacements().find(|line| line.old.covers(*module)));
        let published = |line: Replacement| {
            let guessed = || {
                guess(line.old.path)
                    .filter(|v| major_fits(&line.old.path, *v))
                    .map(|v| Module::new(line.old.path, v))
            };
            let new = Source::Release(line.new.release().or_else(guessed)?);
            Some(Replacement { old: Replaced::all_versions(line.old.path), new })
        };
        lines.map(published).collect()
    };
    let exists = |block: &Vec<Replacement>| {
        let first =
            block.iter().find(|line| line.old.path == needed[0].path).and_then(|line| line.new.release());
        first.is_some_and(|release| scope.store().mod_file(release).is_ok())
    };
    let Some(guess) =
        guesses.into_iter().find(|guess| block(needed, guess).is_some_and(|block| exists(&block)))
    else {
        return Vec::new();
    };
    let mut options: Vec<_> =
        [whole.as_slice(), needed].into_iter().filter_map(|modules| block(modules, guess)).collect();
    options.dedup();
    options
}

/// Notes for dependencies that are built here without the fork that their authors use.
fn unused_forks(subject: Subject) -> Vec<Diagnosis> {
    let view = subject.outcome.view();
    let providers = view.packages.dependencies(|loaded| loaded.in_all);
    let mut diagnoses = Vec::new();
    for &user in &providers {
        let Ok(file) = view.scope().mod_file(user) else { continue };
        let is_fork =
            |line: &Replacement| line.new.release().is_some_and(|release| release.path != line.old.path);
        let imports = |path: Name| {
            let own =
                view.packages.list.iter().filter(|loaded| loaded.in_all && loaded.module() == Some(user));
            own.flat_map(|loaded| &loaded.imports)
                .filter_map(|i| view.packages.list[*i].module())
                .find(|m| m.path == path)
        };
        let forks =
            file.replacements().filter(is_fork).filter_map(|line| fork_of(view.scope(), user, line.old.path));
        for (original, fork) in forks.filter_map(|(_, fork)| Some((imports(fork.old.path)?, fork))) {
            let message = Headline::UnusedFork { user, original, fork: fork.new };
            let finding = Finding {
                modules: vec![user, original],
                location: subject.locate(view.graph(), user, Label::HasReplace(fork)),
                notes: vec![Note::Hint(Hint::CopyReplace)],
                ..Finding::new(Rule::IgnoredReplace, Severity::Note, message)
            };
            diagnoses.push(Diagnosis::new(finding, [(user.path, original.path)], Problem::Unsearched));
        }
    }
    diagnoses
}
