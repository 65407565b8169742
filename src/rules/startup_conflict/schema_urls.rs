//! An OpenTelemetry resource that is merged with one of the SDK, which has another schema URL.

use super::{Deed, Linked, Party, binaries, diagnosis, folder_of};
use crate::findings::{
    Finding, Fix, FixKind, FixSummary, Headline, Label, Merger, Note, Proof, Rule, Severity,
};
use crate::formats::constraint::Platform;
use crate::formats::startup::schema_url::{self, Merge};
use crate::formats::{Name, Set};
use crate::resolve::{Loaded, View};
use crate::rules::{Diagnosis, Subject, evidence};

pub fn check(subject: Subject, platform: &Platform) -> Vec<Diagnosis> {
    let view = subject.outcome.view();
    let Some(sdk) = view.packages.position(schema_url::PACKAGE.into()) else { return Vec::new() };
    let mut imports = view.packages.list[sdk].uses().iter().filter(|used| !used.in_test);
    let Some((import, url)) = imports.find_map(|used| Some((used.path, schema_url::url_of(&used.path)?)))
    else {
        return Vec::new();
    };
    let needed = view.packages.list.iter().enumerate().filter(|(_, loaded)| loaded.in_all);
    let files = needed.flat_map(|(index, loaded)| {
        loaded.package.iter().flat_map(|package| &package.startup).map(move |file| (index, file))
    });
    let merges = files
        .filter(|(_, file)| platform.builds(&file.condition))
        .flat_map(|(index, file)| file.merges.iter().map(move |merge| (index, merge)));
    let differing = merges.filter(|(index, merge)| merge.url != url && is_run(view, *index, merge));
    differing
        .filter_map(|(index, merge)| diagnose(subject, platform, [sdk, index], merge, [import, url]))
        .collect()
}

/// A dependency's function counts only if an importer names it, since most of a library is never called.
fn is_run(view: &View, index: usize, merge: &Merge) -> bool {
    let names_it = |loaded: &Loaded| {
        let Some(folder) = folder_of(view, loaded) else { return false };
        let has_it = |name: &String| {
            folder.read(name).is_ok_and(|text| text.contains(&format!(".{}(", merge.function)))
        };
        folder
            .names()
            .unwrap_or_default()
            .iter()
            .filter(|name| name.ends_with(".go") && (loaded.is_own() || !name.ends_with("_test.go")))
            .any(has_it)
    };
    view.packages.list[index].is_own()
        || merge.function == "init"
        || view.packages.importers(&Set::from_iter([index])).filter(|loaded| loaded.in_all).any(names_it)
}

fn diagnose(
    subject: Subject,
    platform: &Platform,
    pair: [usize; 2],
    merge: &Merge,
    [import, url]: [Name; 2],
) -> Option<Diagnosis> {
    let view = subject.outcome.view();
    let (binaries, [sdk, user]) =
        (binaries::linking(subject, platform, pair), pair.map(|index| &view.packages.list[index]));
    let (linked, modules) = (binaries.first()?, [sdk.module()?, user.module()?]);
    let own_file = evidence::own_file(subject.outcome.view().scope(), user, &merge.file);
    let at = |line: u32| match own_file.clone() {
        Some(file) => Merger::Project { file, line },
        None => Merger::Dependency { module: modules[1], file: merge.file },
    };
    let summary = match merge.import {
        Some(_) => FixSummary::ImportSchema(at(merge.url_line), import),
        None => FixSummary::WriteSchema(at(merge.url_line), url),
    };
    let edit = own_file
        .is_some()
        .then(|| Fix { proof: Proof::None, ..Fix::ready(FixKind::Edit, summary, Vec::new(), Vec::new()) });
    let message =
        Headline::SchemaMerge { merger: at(merge.line), url: merge.url, sdk: modules[0], sdk_url: url };
    let finding = Finding {
        location: subject.locate(view.graph(), modules[0], Label::HasSchema(url)),
        notes: subject
            .movement(view.graph(), modules[0])
            .into_iter()
            .chain(
                (linked.chains[1].len() > 1).then(|| Note::Imports(evidence::links(view, &linked.chains[1]))),
            )
            .chain([Note::MergeFails { binary: linked.binary, urls: [url, merge.url] }])
            .collect(),
        fixes: Vec::from_iter(edit),
        packages: vec![sdk.path, user.path],
        modules: modules.to_vec(),
        ..Finding::new(Rule::StartupConflict, Severity::Warning, message)
    };
    let parties = |linked: &Linked| {
        let merging = Party {
            chain: linked.chains[1].iter().map(|index| view.packages.list[*index].path).collect(),
            deed: merge.import.map_or(Deed::Other, Deed::Imports),
        };
        vec![Party { chain: vec![sdk.path], deed: Deed::Imports(import) }, merging]
    };
    Some(diagnosis(finding, [sdk.path, user.path], &binaries, parties))
}
