//! `out-of-sync`: go refuses to build until `go mod tidy` or `go mod vendor` has been run.

use std::collections::BTreeSet;

use super::missing_package::is_lost_to_a_sibling;
use super::{Diagnosis, Problem, Subject, evidence};
use crate::findings::{
    Drift, Finding, Fix, FixKind, FixSummary, Headline, Hint, Label, ModuleFile, Note, Proof, Rule, Severity,
    Stopped,
};
use crate::formats::gosum::{Covers, GoSum};
use crate::formats::modfile::Replacement;
use crate::formats::module::looks_standard;
use crate::formats::{Module, Name, Set, Version, distinct};
use crate::resolve::graph::Pruning;
use crate::resolve::graph::roots::Roots;
use crate::resolve::packages::{Tests, Walk, loader};
use crate::resolve::project::vendor::{Vendor, builds_from_vendor};
use crate::resolve::scenario::commands;
use crate::resolve::{Edit, Found, Loaded, Lookup, Scope, Stage, State, Step, Trouble, View};

/// What is out of step, and the modules concerned.
type Drifted = (Drift, Vec<Module>);

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let project = subject.project();
    let mends_itself =
        project.store.go.as_ref().is_some_and(|go| go.settings.mod_flag.as_deref() == Some("mod"));
    let mut drifts: Vec<(ModuleFile, Drifted)> =
        Vec::from_iter(old_go(subject).map(|drift| (ModuleFile::OldGo, drift)));
    let mut stale = Vec::new();
    // An audit is followed by tidy, which mends all of this.
    if subject.outcome.scenario.steps.is_empty() && project.saved().is_none() && !mends_itself {
        let go_mod = go_mod(subject);
        let other = match &project.vendor {
            Some(vendor) => vendor_folder(subject, vendor).map(|drift| (ModuleFile::Vendor, drift)),
            // In a workspace go adds what is missing to go.work.sum by itself.
            None if project.work.is_some() || go_mod.is_some() => None,
            None => go_sum(subject, subject.outcome.view(), &subject.outcome.written_roots())
                .map(|drift| (ModuleFile::GoSum, drift)),
        };
        if project.work.is_some() && project.has_modules() && go_mod.is_none() {
            stale.extend(
                (0..project.members.len()).filter_map(|member| Some((member, alone(subject, member)?))),
            );
        }
        drifts.extend(go_mod.map(|drift| (ModuleFile::GoMod, drift)).into_iter().chain(other));
    }
    let found = drifts.into_iter().map(|(place, drift)| diagnose(subject, place, drift));
    found.chain(stale_members(subject, &stale)).collect()
}

/// What stops a member of a workspace with `GOWORK=off`. One that tidy cannot mend has no drift.
fn alone(subject: Subject, member: usize) -> Option<Drifted> {
    let (project, outcome) = (subject.project(), subject.outcome);
    let view =
        outcome.view_of(member).filter(|view| !view.stops_tidy() && view.scope().faults().is_empty())?;
    // The view has the siblings as tidy leaves them, and go reads them as they are written.
    let is_moved = |module: Module| project.member(module.path).is_some_and(|other| outcome.is_untidy(other));
    let is_suspect = outcome.is_untidy(member) || outcome.edited.manifests[member].required().any(is_moved);
    let scope =
        if is_suspect { &Scope::alone(&outcome.project, &outcome.edited, member) } else { view.scope() };
    let (written, manifest) = (Roots::of(scope, &outcome.edited), &outcome.edited.manifests[member]);
    if is_suspect && let Some(drifted) = requirements(subject, view, &written) {
        return Some(drifted);
    }
    if let Some(vendor) = project.member_vendors.get(&member)
        && builds_from_vendor(&project.store, manifest.go)
    {
        let state = State { manifests: vec![manifest.clone()], work: None, ..outcome.edited.clone() };
        return vendored(subject, vendor, &state, view);
    }
    go_sum(subject, view, &written)
}

fn stale_members(subject: Subject, stale: &[(usize, Drifted)]) -> Option<Diagnosis> {
    let (project, (first, (_, concerned))) = (subject.project(), stale.first()?);
    let folder = |(member, _): &(usize, Drifted)| project.name_of(project.members[*member].folder());
    let mut finding = Finding::new(Rule::OutOfSync, Severity::Warning, Headline::StaleMembers(stale.len()));
    finding.members = stale.iter().map(folder).collect();
    finding.modules = distinct(stale.iter().flat_map(|(_, (_, modules))| modules.iter().copied()));
    let document = &project.members[*first].document;
    let line =
        document.file.requires.iter().find(|line| concerned.iter().any(|m| m.path == line.value.module.path));
    let span = line.map(|line| &line.span).or(document.file.module.as_ref().map(|line| &line.span));
    finding.location =
        span.and_then(|span| evidence::location(project, document, span, &Label::OutOfStep(None)));
    for drift in BTreeSet::from_iter(stale.iter().map(|(_, (drift, _))| drift)) {
        let members = stale.iter().filter(|(_, (other, _))| other == drift).map(folder);
        finding.notes.push(Note::DriftIn(members.collect(), drift.clone()));
    }
    finding.notes.push(Note::Stops(Stopped::BuildOutsideWorkspace));
    let mut tidied = subject.outcome.clone();
    tidied.reached.extend(stale.iter().map(|(member, _)| *member));
    tidied.scenario.steps.push(Step { member: Some(*first), edit: Edit::Tidy });
    let (modules, commands) = (finding.modules.clone(), commands::for_outcome(&tidied));
    finding.fixes.push(Fix {
        proof: Proof::Model,
        ..Fix::ready(FixKind::Tidy, FixSummary::TidyMembers, modules, commands)
    });
    let causes = stale.iter().map(|(member, _)| project.members[*member].path);
    Some(Diagnosis::about(finding, causes, Problem::Unsearched))
}

fn diagnose(subject: Subject, place: ModuleFile, (drift, modules): Drifted) -> Diagnosis {
    let (project, outcome, file) = (subject.project(), subject.outcome, place.name());
    let mut finding = Finding::new(Rule::OutOfSync, Severity::Warning, Headline::Drift(drift));
    let first = modules.first().copied().unwrap_or(outcome.graph().mains[0]);
    finding.location = subject.locate(outcome.graph(), first, Label::OutOfStep(Some(place)));
    if place == ModuleFile::OldGo {
        finding.notes.push(Note::Stops(Stopped::TidyForOldGo));
        finding.modules = modules;
        return Diagnosis::about(finding, [file.into()], Problem::Unsearched);
    }
    finding.notes.push(Note::Stops(Stopped::BuildUntilInStep));
    let members =
        (0..project.members.len()).filter(|member| project.work.is_none() || outcome.is_untidy(*member));
    let mut commands = Vec::new();
    if place != ModuleFile::Vendor {
        commands.extend(members.map(|member| commands::go_in(project, Some(member), &["mod", "tidy"])));
    }
    if project.work.is_some() && place == ModuleFile::GoMod {
        commands.push(commands::go_in(project, None, &["work", "use"]));
    }
    commands.extend(commands::vendor(outcome));
    if commands.is_empty() {
        finding.notes.push(Note::Hint(Hint::PassOverVendor));
    } else if !outcome.views.iter().any(|view| view.stops_tidy()) || !project.has_modules() {
        let proof = if project.has_modules() { Proof::Model } else { Proof::None };
        finding.fixes.push(Fix {
            proof,
            ..Fix::ready(FixKind::Tidy, FixSummary::Synchronise(place), modules.clone(), commands)
        });
    }
    finding.modules = modules;
    Diagnosis::about(finding, [file.into()], Problem::Unsearched)
}

fn old_go(subject: Subject) -> Option<Drifted> {
    subject.outcome.faults.iter().find_map(|(_, fault)| match fault.trouble {
        Trouble::OldGoSelects(same) if same == fault.module => Some((Drift::OldGoReads(same), vec![same])),
        Trouble::OldGoSelects(other) => {
            Some((Drift::OldGoSelects { selected: fault.module, instead: other }, vec![fault.module]))
        }
        _ => None,
    })
}

fn go_mod(subject: Subject) -> Option<Drifted> {
    let (project, outcome) = (subject.project(), subject.outcome);
    if let Some(document) = project.documents().find(|document| !document.file.unresolved.is_empty()) {
        let version = &document.text[document.file.unresolved[0].clone()];
        return Some((
            Drift::PartialVersion { file: project.name_of(&document.path), version: version.to_owned() },
            Vec::new(),
        ));
    }
    if let Some(work) = &project.work {
        let needed = project.members.iter().filter_map(|member| member.document.file.go_version()).max();
        let needed = needed.filter(|go| go.binds_consumers() && work.file.go_version() < Some(*go));
        let too_old = needed.map(|go| (Drift::WorkGoLine(go), Vec::new()));
        return too_old.or_else(|| unlisted_in_workspace(subject));
    }
    if !project.has_modules() || !(outcome.is_untidy(0) || outcome.view().stops_tidy()) {
        return None;
    }
    requirements(subject, outcome.view(), &outcome.written_roots())
}

/// Where the go.mod of one module says less than its build needs. `view` is what tidy sees there.
fn requirements(subject: Subject, view: &View, written: &Roots) -> Option<Drifted> {
    let (project, member) = (subject.project(), written.scope.members[0]);
    let manifest = &subject.outcome.edited.manifests[member];
    if let Some(excluded) = manifest.required().find(|module| manifest.excludes.contains(module)) {
        return Some((Drift::RequiredAndExcluded(excluded), vec![excluded]));
    }
    let start = project.members[member].packages(&project.store);
    let platform = subject.analyzer.first_platform();
    let walk = Walk { start, tests: Tests::Own, platform, given_up: &Set::default() };
    let settled = loader::settle(written.clone(), walk, false);
    let added_by_tidy = |path: Name| view.packages.get(path)?.dependency();
    let missing = settled.packages.list.iter().filter(|loaded| matches!(loaded.found, Found::Missing(_)));
    let absent = distinct(missing.filter_map(|loaded| added_by_tidy(loaded.path)));
    let needed: Vec<Module> =
        settled.roots.list.iter().copied().filter(|m| !written.list.contains(m)).chain(absent).collect();
    match (needed.is_empty(), manifest.go) {
        (false, _) => Some((Drift::Unlisted(needed.clone()), needed)),
        (true, Some(go)) if settled.roots.go > go => {
            Some((Drift::GoLine { written: go, needed: settled.roots.go }, Vec::new()))
        }
        _ => None,
    }
}

fn unlisted_in_workspace(subject: Subject) -> Option<Drifted> {
    let written = subject.outcome.views.iter().rfind(|view| view.stage == Stage::Build)?;
    let is_mended = |loaded: &&Loaded| match loaded.found {
        Found::Missing(Lookup::Available(_)) => !is_lost_to_a_sibling(subject.outcome, loaded.path),
        Found::Missing(_) => {
            !subject.outcome.view().packages.get(loaded.path).is_some_and(Loaded::has_failed)
        }
        _ => false,
    };
    let missing: Vec<&Loaded> = written.packages.list.iter().filter(is_mended).collect();
    let provider = |loaded: &&Loaded| match loaded.found {
        Found::Missing(Lookup::Available(module)) => Some(module),
        _ => subject.outcome.view().packages.get(loaded.path)?.dependency(),
    };
    let drift = Drift::UnlistedInWorkspace(missing.iter().map(|loaded| loaded.path).collect());
    (!missing.is_empty()).then(|| (drift, distinct(missing.iter().filter_map(provider))))
}

fn go_sum(subject: Subject, view: &View, written: &Roots) -> Option<Drifted> {
    let project = subject.project();
    let sums =
        GoSum::parse(project.members[written.scope.members[0]].document.sums.as_deref().unwrap_or_default());
    let is_unpruned = written.pruning == Pruning::Unpruned;
    let lacks = |module: &Module, covers: Covers| {
        let has = |release| sums.get(release, covers).is_some();
        (is_unpruned || written.version(module.path) == Some(module.version))
            && !view.scope().release(*module).is_none_or(has)
    };
    let unverified = |loaded: &Loaded| {
        let consulted = loaded
            .providers()
            .iter()
            .chain(&loaded.passed_over)
            .filter(|module| lacks(module, Covers::Contents));
        consulted
            .chain(loaded.providers().iter().filter(|module| lacks(module, Covers::ModFile)))
            .next()
            .copied()
    };
    let needed = view.packages.list.iter().filter(|loaded| loaded.in_all);
    let mut suspects: Vec<(Name, Module)> =
        needed.filter_map(|loaded| Some((loaded.path, unverified(loaded)?))).collect();
    if !suspects.is_empty()
        && let Some(platform) = subject.analyzer.first_platform()
    {
        let built = evidence::built(view, platform, true);
        suspects.retain(|(path, _)| built.contains(path));
    }
    let graph = is_unpruned.then(|| match project.work {
        Some(_) => written.graph().clone(),
        None => subject.outcome.written_graph(),
    });
    let read =
        graph.iter().flat_map(|graph| graph.modules().filter(|module| graph.pruning_of(*module).is_some()));
    let modules = distinct(
        suspects
            .into_iter()
            .map(|(_, module)| module)
            .chain(read.filter(|module| lacks(module, Covers::ModFile))),
    );
    (!modules.is_empty()).then(|| (Drift::NoChecksum(modules.clone()), modules))
}

pub fn vendor_folder(subject: Subject, vendor: &Vendor) -> Option<Drifted> {
    vendored(subject, vendor, &subject.outcome.edited, subject.outcome.view())
}

fn vendored(subject: Subject, vendor: &Vendor, state: &State, view: &View) -> Option<Drifted> {
    let list = &vendor.list;
    let required: Vec<Module> = distinct(state.manifests.iter().flat_map(|manifest| manifest.required()));
    let explicit: Set<Module> = list.explicit.iter().copied().collect();
    let mut differing: Vec<Module> =
        required.iter().copied().filter(|module| !explicit.contains(module)).collect();
    differing.extend(list.explicit.iter().filter(|module| !required.contains(module)));
    let mut differing: Vec<Module> =
        differing.into_iter().filter(|m| view.scope().main(m.path).is_none()).collect();
    // In a workspace the folders are written relative to go.work, so only releases are compared.
    let is_comparable = |line: &&Replacement| state.work.is_none() || line.new.release().is_some();
    let written: Vec<&Replacement> =
        state.manifests.iter().chain(&state.work).flat_map(|m| &m.replaces).collect();
    let same = |a: &Replacement, b: &Replacement| a.old.path == b.old.path && a.new == b.new;
    let unrecorded = written
        .iter()
        .copied()
        .filter(|line| state.work.is_none() && !list.replacements.iter().any(|other| same(line, other)));
    let outdated = list
        .replacements
        .iter()
        .filter(is_comparable)
        .filter(|line| !written.iter().any(|other| same(line, other)));
    let version = |line: &Replacement| {
        line.old.version.or(view.graph().selected(line.old.path)).unwrap_or(Version::main())
    };
    differing.extend(unrecorded.chain(outdated).map(|line| Module::new(line.old.path, version(line))));
    if !differing.is_empty() {
        let paths = distinct(differing.iter().map(|module| module.path));
        return Some((Drift::VendorList(paths), differing));
    }
    let is_absent = |loaded: &&Loaded| match loaded.found {
        Found::In(module) => !module.is_main() && !vendor.folder.join(loaded.path).is_dir(),
        Found::Missing(Lookup::NotTried) => !looks_standard(&loaded.path),
        _ => false,
    };
    let mut absent: Vec<_> =
        view.packages.list.iter().filter(|loaded| loaded.in_all).filter(is_absent).collect();
    if !absent.is_empty()
        && let Some(platform) = subject.analyzer.first_platform()
    {
        let built = evidence::built(view, platform, true);
        absent.retain(|loaded| built.contains(&loaded.path));
    }
    let drift = Drift::NotVendored(absent.iter().map(|loaded| loaded.path).collect());
    (!absent.is_empty()).then(|| (drift, distinct(absent.iter().filter_map(|loaded| loaded.module()))))
}
