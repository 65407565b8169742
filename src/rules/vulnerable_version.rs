//! `vulnerable-version`: a change brings in a version that has a known vulnerability.

use std::collections::BTreeMap;

use super::{Analyzer, Diagnosis, Problem, Subject, evidence};
use crate::findings::{Finding, Headline, Label, Note, Rule, Severity};
use crate::formats::advisory::Advisory;
use crate::formats::modfile::{Replaced, Source};
use crate::formats::{Module, Name, Set};
use crate::resolve::{Outcome, View};

/// An advisory that covers a selected version.
#[derive(Clone)]
pub struct Exposure {
    pub advisory: Advisory,
    /// The release whose code the module has, or for a fork the version that is required.
    pub module: Module,
    /// The module as the build selects it, and the `replace` that applies to that.
    pub selected: Module,
    pub replace: Option<(Replaced, Source)>,
    /// The affected packages that a configured platform builds, tests and tools included.
    pub packages: Vec<Name>,
    /// Nobody knows whether it has the flaw: a `replace` takes the code from elsewhere, or the advisory names no versions.
    pub is_doubtful: bool,
}

impl Exposure {
    /// Whether `later`, in the same project after a raise, is this one still.
    pub fn is_continued_by(&self, later: &Self) -> bool {
        (later.advisory.id, later.module.path, later.is_doubtful)
            == (self.advisory.id, self.module.path, self.is_doubtful)
            && later.module.version >= self.module.version
            && !later.packages.is_empty()
    }
}

/// By id, module and whether it is doubtful. An advisory that lists a module twice counts once.
pub fn exposures(analyzer: &Analyzer, outcome: &Outcome) -> BTreeMap<(Name, Module, bool), Exposure> {
    let mut found: BTreeMap<(Name, Module, bool), Exposure> = BTreeMap::new();
    let alone = (0..outcome.project.members.len())
        .filter_map(|member| outcome.view_of(member).filter(|_| outcome.project.work.is_some()));
    for exposure in [outcome.view()].into_iter().chain(alone).flat_map(|view| in_view(analyzer, view)) {
        found
            .entry((exposure.advisory.id, exposure.module, exposure.is_doubtful))
            .and_modify(|known| known.packages.extend(&exposure.packages))
            .or_insert(exposure);
    }
    found
}

fn in_view(analyzer: &Analyzer, view: &View) -> Vec<Exposure> {
    let (Some(database), scope) = (&analyzer.advisories, view.scope()) else { return Vec::new() };
    let built: Vec<_> =
        analyzer.platforms.iter().map(|platform| (platform, evidence::built(view, platform, true))).collect();
    let mut modules = view.graph().build_list();
    modules.retain(|module| scope.project.member(module.path).is_none());
    // A fork's own advisories count too, under its own path.
    let names = |module: &Module| {
        [Some(scope.in_effect(*module)), scope.release(*module).filter(|fork| fork.path != module.path)]
            .into_iter()
            .flatten()
    };
    database.fetch(&modules.iter().flat_map(names).map(|name| name.path).collect::<Vec<_>>());
    let mut found = Vec::new();
    for (module, code) in modules.iter().flat_map(|module| names(module).map(move |code| (*module, code))) {
        for advisory in
            database.advisories_for(code.path).into_iter().filter(|advisory| advisory.affects(code.version))
        {
            let is_affected = |package: &Name| {
                let own_name = package.replacen(&*module.path, &code.path, 1);
                let is_listed = |platform| {
                    advisory.packages.is_empty()
                        || advisory
                            .packages
                            .iter()
                            .any(|listed| listed.path == own_name && listed.applies_to(platform))
                };
                built.iter().any(|(platform, packages)| packages.contains(package) && is_listed(platform))
            };
            let provided = view.packages.list.iter().filter(|loaded| loaded.providers().contains(&module));
            let packages = provided.map(|loaded| loaded.path).filter(is_affected).collect();
            found.push(Exposure {
                is_doubtful: advisory.has_only_commits || scope.release(module) != Some(code),
                advisory,
                module: code,
                selected: module,
                replace: scope.replacement(module),
                packages,
            });
        }
    }
    found
}

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let Some(before) = subject.before.filter(|_| subject.analyzer.advisories.is_some()) else {
        return Vec::new();
    };
    let counted = |outcome| {
        exposures(subject.analyzer, outcome)
            .into_values()
            .filter(|found| !found.packages.is_empty() && !found.is_doubtful)
    };
    let old: Set<(Name, Name)> =
        counted(before).map(|found| (found.advisory.id, found.module.path)).collect();
    let is_new = |found: &Exposure| {
        !old.contains(&(found.advisory.id, found.module.path))
            && subject.analyzer.policy.acceptance(&found.advisory).is_none()
    };
    counted(subject.outcome).filter(is_new).map(|found| diagnose(subject, found)).collect()
}

pub fn diagnose(
    subject: Subject,
    Exposure { advisory, module, selected, packages, .. }: Exposure,
) -> Diagnosis {
    let graph = subject.outcome.graph();
    let fixed = Note::FixedIn(advisory.fixes_above(module.version).first().copied());
    let summary = Some(advisory.summary.clone()).filter(|summary| !summary.is_empty()).map(Note::Text);
    let finding = Finding {
        modules: vec![selected],
        location: subject.locate(graph, selected, Label::HasAdvisory(advisory.id)),
        notes: summary.into_iter().chain(subject.movement(graph, selected)).chain([fixed]).collect(),
        import_chain: if subject.explains {
            evidence::import_chain(subject.outcome.view(), &packages)
        } else {
            Vec::new()
        },
        packages,
        ..Finding::new(
            Rule::VulnerableVersion,
            Severity::Warning,
            Headline::Vulnerable { module, advisory: advisory.id },
        )
    };
    Diagnosis::new(finding, [(advisory.id, module.path)], Problem::Vulnerable(selected, advisory.id))
}
