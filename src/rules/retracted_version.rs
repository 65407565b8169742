//! `retracted-version`: a retracted version is selected, or a stray `+incompatible` tag wins.

use std::sync::Arc;

use super::{Diagnosis, Problem, Subject, evidence};
use crate::findings::{Finding, Headline, Label, Note, Notice, Rule, Severity};
use crate::formats::{Module, Name};
use crate::io::Fetched;
use crate::resolve::graph::roots::Roots;
use crate::resolve::releases::versions;
use crate::resolve::{Manifest, Project, Scope};

/// The paths whose versions `check` will list for the project as it is, if that may take a round trip. They are
/// known from go.mod files, so the look-up can run while the packages are read.
pub fn likely_look_ups(project: &Project) -> Vec<Name> {
    let state = project.state();
    let mut tags = Vec::from_iter(state.manifests.iter().flat_map(Manifest::required));
    tags.retain(|module| module.version.is_incompatible());
    let paths = Vec::from_iter(tags.iter().map(|module| module.path));
    // If one list is at hand, a run of the last minutes has asked for all that are needed.
    if tags.is_empty() || !may_look_up(project) || project.store.read_listings(&paths).len() < paths.len() {
        return Vec::new();
    }
    let roots = Roots::of(&Scope::whole(&Arc::new(project.clone()), &state), &state);
    tags.retain(|module| may_be_stray(&roots, *module) && roots.scope.replacement(*module).is_none());
    tags.into_iter().map(|module| module.path).collect()
}

fn may_look_up(project: &Project) -> bool {
    project.has_modules() && !project.store.is_offline()
}

/// A tag from before modules that a dependency insists on may be a stray one, which its authors have retracted.
fn may_be_stray(roots: &Roots, module: Module) -> bool {
    module.version.is_incompatible()
        && may_look_up(&roots.scope.project)
        && roots.version(module.path).is_some()
        && roots.graph().requirers(module).any(|requirer| !requirer.is_main())
}

/// Each look-up asks the proxy, so only what changes and what go.mod lists is looked up.
fn is_asked_about(subject: Subject, module: Module) -> bool {
    let view = subject.outcome.view();
    let has_changed = subject.before.is_some_and(|before| !before.graph().is_selected(module));
    subject.analyzer.deep
        || (has_changed && (view.roots.version(module.path).is_some() || view.uses(module.path)))
}

/// Returns the modules to judge, and gets in one go what that takes.
pub fn look_up(subject: Subject) -> Vec<Module> {
    let (view, store) = (subject.outcome.view(), &subject.project().store);
    let mut modules = view.graph().build_list();
    modules.retain(|module| {
        (is_asked_about(subject, *module) || may_be_stray(&view.roots, *module))
            && view.scope().replacement(*module).is_none()
    });
    store.fetch_latest(&Vec::from_iter(modules.iter().map(|module| module.path)));
    modules
}

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let modules = look_up(subject);
    let verdicts: Vec<_> = modules.iter().map(|module| complaint(subject, *module)).collect();
    let unknown = verdicts.iter().filter(|verdict| verdict.is_err()).count();
    if unknown > 0 && subject.explains {
        subject.analyzer.notice(Notice::RetractionsUnknown(unknown));
    }
    let found =
        modules.into_iter().zip(verdicts).filter_map(|(module, verdict)| Some((module, verdict.ok()??)));
    found.map(|(module, (message, why))| diagnose(subject, module, message, why)).collect()
}

fn complaint(subject: Subject, module: Module) -> Fetched<Option<(Headline, Note)>> {
    let store = &subject.project().store;
    if let Some(reason) = versions::retraction(store, module)? {
        return Ok(Some((Headline::Retracted(module), Note::RetractedFor(reason.to_string()))));
    }
    let Some(latest) = store.listing(module.path)?.latest else { return Ok(None) };
    if !is_asked_about(subject, module) || !module.version.is_incompatible() || latest.is_incompatible() {
        return Ok(None);
    }
    // Some modules really live on in their +incompatible tags, so somebody has to want the other line.
    let mentioned = subject.outcome.graph().versions_of(module.path).into_iter();
    let mut wanted = mentioned.chain(subject.before.and_then(|before| before.graph().selection(module.path)));
    let is_real = |other: Module| !other.version.is_incompatible() && store.has_own_mod_file(other);
    if !wanted.any(is_real) {
        return Ok(None);
    }
    Ok(Some((Headline::StrayTag(module), Note::RealReleases(latest))))
}

fn diagnose(subject: Subject, module: Module, message: Headline, why: Note) -> Diagnosis {
    let graph = subject.outcome.graph();
    let finding = Finding {
        modules: vec![module],
        location: subject.locate(graph, module, Label::Selects(module.version)),
        notes: [why]
            .into_iter()
            .chain(subject.movement(graph, module).or_else(|| subject.required_by(graph, module)))
            .collect(),
        required_by: evidence::requirers(subject.outcome, graph, module.path),
        ..Finding::new(Rule::RetractedVersion, Severity::Warning, message)
    };
    Diagnosis::about(finding, [module.path], Problem::BadVersions(vec![module], graph.clone()))
}
