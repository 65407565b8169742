//! `retracted-version`: a retracted version is selected, or a stray `+incompatible` tag wins.

use super::{Diagnosis, Problem, Subject, evidence};
use crate::findings::{Finding, Headline, Label, Note, Notice, Rule, Severity};
use crate::formats::{Module, Name};
use crate::io::Fetched;
use crate::resolve::releases::versions;

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let (view, store) = (subject.outcome.view(), &subject.project().store);
    // Each look-up asks the proxy, so only what changes and what go.mod lists is looked up.
    let is_asked_about = |module: &Module| {
        let has_changed = subject.before.is_some_and(|before| !before.graph().is_selected(*module));
        subject.analyzer.deep
            || (has_changed && (view.roots.version(module.path).is_some() || view.uses(module.path)))
    };
    // A tag from before modules that a dependency insists on may be a stray one, which its authors have retracted.
    let may_be_stray = |module: &Module| {
        module.version.is_incompatible()
            && subject.project().has_modules()
            && !store.is_offline()
            && view.roots.version(module.path).is_some()
            && view.graph().requirers(*module).any(|requirer| !requirer.is_main())
    };
    let is_wanted = |module: &Module| is_asked_about(module) || may_be_stray(module);
    let is_published = |module: &Module| view.scope().replacement(*module).is_none();
    let modules: Vec<Module> =
        view.graph().build_list().into_iter().filter(is_wanted).filter(is_published).collect();
    store.fetch_listings(&modules.iter().map(|module| module.path).collect::<Vec<Name>>());
    let latest =
        modules.iter().filter_map(|module| Some(module.at(store.listing(module.path).ok()?.latest?)));
    store.fetch_mod_files(&latest.collect::<Vec<_>>());
    let verdicts: Vec<_> =
        modules.iter().map(|module| complaint(subject, *module, is_asked_about(module))).collect();
    let unknown = verdicts.iter().filter(|verdict| verdict.is_err()).count();
    if unknown > 0 && subject.explains {
        subject.analyzer.notice(Notice::RetractionsUnknown(unknown));
    }
    let found =
        modules.into_iter().zip(verdicts).filter_map(|(module, verdict)| Some((module, verdict.ok()??)));
    found.map(|(module, (message, why))| diagnose(subject, module, message, why)).collect()
}

/// Without `suspects_tags`, only a retraction counts.
fn complaint(subject: Subject, module: Module, suspects_tags: bool) -> Fetched<Option<(Headline, Note)>> {
    let store = &subject.project().store;
    if let Some(reason) = versions::retraction(store, module)? {
        return Ok(Some((Headline::Retracted(module), Note::RetractedFor(reason.to_string()))));
    }
    let Some(latest) = store.listing(module.path)?.latest else { return Ok(None) };
    if !suspects_tags || !module.version.is_incompatible() || latest.is_incompatible() {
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
