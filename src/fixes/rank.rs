//! What a fix costs, and the order in which fixes are offered.

use super::hunt::Accepted;
use super::{Remedy, Search};
use crate::findings::{Cost, Fix, FixKind, Proof, Removal, Severity};
use crate::formats::{Module, Name, Set, Version, distinct};
use crate::resolve::{Edit, Outcome, commands};
use crate::rules::{Diagnosis, changes, severities};

/// The version whose code a module has.
fn effective(outcome: &Outcome, path: Name) -> Option<Version> {
    outcome.graph().selection(path).map(|module| outcome.view().scope().in_effect(module).version)
}

/// The modules of go.mod whose code differs after the fix, with the old and the new version.
fn moves(base: &Outcome, after: &Outcome, targets: &[Module]) -> Vec<(Option<Version>, Option<Version>)> {
    let mut paths: Vec<Name> =
        after.view().roots.list.iter().chain(targets).map(|module| module.path).collect();
    paths.sort();
    paths.dedup();
    let origin = |outcome: &Outcome, path| {
        outcome.graph().selection(path).map(|module| outcome.view().scope().origin(module))
    };
    paths.retain(|path| origin(base, *path) != origin(after, *path));
    paths.into_iter().map(|path| (effective(base, path), effective(after, path))).collect()
}

fn targets(base: &Outcome, accepted: &Accepted, removal: Option<&Removal>) -> Vec<Module> {
    let selected = |path: Name| Module::new(path, base.graph().selected(path).unwrap_or(Version::main()));
    let proposal = &accepted.proposal;
    let of_edits = proposal.edits.iter().filter_map(|step| match &step.edit {
        Edit::Require(module) | Edit::Exclude(module) | Edit::DropExclude(module) => Some(*module),
        Edit::Replace(line) => Some(
            line.new.release().map_or(selected(line.old.path), |new| Module::new(line.old.path, new.version)),
        ),
        Edit::DropReplace(old) => Some(selected(old.path)),
        Edit::DropRequire(path) => (proposal.versions.is_empty()
            && proposal.edits.iter().all(|s| s.edit == step.edit))
        .then(|| selected(*path)),
        Edit::Get(_) => None,
    });
    let targets: Vec<Module> = match removal {
        Some(removal) => {
            let providers = removal
                .imports
                .iter()
                .filter_map(|import| base.view().packages.get(import.package)?.providers().last().copied());
            let dropped: Vec<Module> = removal.dependencies.iter().map(|dropped| dropped.module).collect();
            if dropped.is_empty() { providers.collect() } else { dropped }
        }
        None => proposal.holds.iter().chain(&proposal.versions).copied().chain(of_edits).collect(),
    };
    distinct(targets)
}

pub fn describe(
    search: &Search,
    goal: &Diagnosis,
    kind: FixKind,
    summary: String,
    accepted: &Accepted,
    removal: Option<Removal>,
) -> Fix {
    let (base, after) = (search.base(), &accepted.trial.outcome);
    let targets = targets(base, accepted, removal.as_ref());
    let moved = moves(base, after, &targets);
    let go_lines = after
        .state
        .manifests
        .iter()
        .zip(&base.state.manifests)
        .filter(|(new, old)| new.go > old.go && old.go.is_some());
    let is_local =
        accepted.proposal.edits.iter().any(|step| matches!(step.edit, Edit::Replace(_) | Edit::Exclude(_)));
    // An overlap that is only masked afterwards still fails for a consumer.
    let left = severities(&accepted.trial.diagnoses);
    let lingers = goal.causes.iter().any(|cause| left.get(cause) >= Some(&Severity::Warning));
    // Without imports, nothing shows whether a dependency can be dropped or works at another version.
    let is_unread = |target: &Module| {
        effective(after, target.path) == Some(target.version) && search.store().tree(*target).is_err()
    };
    let is_guess = !base.project.has_modules()
        && (matches!(kind, FixKind::Drop | FixKind::Upgrade) || targets.iter().any(is_unread));
    let cost = Cost {
        modules_moved: moved.len(),
        lowers: moved.iter().any(|(old, new)| new.is_some() && new < old),
        go_line: go_lines.filter_map(|(new, _)| new.go).max().map(|go| go.to_string()),
        reaches_consumers: !is_local && !lingers,
    };
    let is_idle = kind == FixKind::Hold && after.state == after.project.state();
    let commands = if removal.is_some() || is_idle { Vec::new() } else { commands::for_outcome(after) };
    Fix {
        kind,
        summary,
        targets,
        commands,
        proof: if is_guess { Proof::None } else { Proof::Model },
        cost,
        removal,
    }
}

/// Whether it pins a module below where the change itself, and no other module, has raised it.
fn undoes_the_upgrade(search: &Search, fix: &Fix, after: &Outcome) -> bool {
    let (base, Some(before)) = (search.base(), search.subject.before) else { return false };
    let is_undone = |raised: Module| {
        effective(before, raised.path) < effective(base, raised.path)
            && effective(after, raised.path) < effective(base, raised.path)
            && changes::cause(before, base, base.graph(), raised).is_none()
    };
    let mut targets = fix.targets.iter().filter_map(|target| base.graph().selection(target.path));
    fix.kind == FixKind::Replace && targets.any(is_undone)
}

pub fn ranked(search: &Search, goal: &Diagnosis, mut remedies: Vec<Remedy>) -> Vec<Remedy> {
    let base = search.base();
    remedies.sort_by_cached_key(|Remedy { fix, trial }| {
        let loses_a_party = goal
            .finding
            .modules
            .iter()
            .any(|party| effective(&trial.outcome, party.path) < effective(base, party.path));
        let steps = moves(base, &trial.outcome, &fix.targets)
            .into_iter()
            .filter_map(|(old, new)| Some(old?.distance(new?)));
        let distance = steps.fold([0; 3], |sum: [u64; 3], step| {
            [0, 1, 2].map(|place| sum[place].saturating_add(step[place]))
        });
        let kind = if undoes_the_upgrade(search, fix, &trial.outcome) { FixKind::Hold } else { fix.kind };
        let last_resort = [FixKind::Hold, FixKind::Drop].iter().position(|last| *last == kind);
        let cost = &fix.cost;
        (
            last_resort,
            !cost.reaches_consumers,
            cost.lowers || loses_a_party,
            cost.go_line.is_some(),
            cost.modules_moved,
            distance,
            fix.kind,
        )
    });
    let mut seen = Set::default();
    remedies.retain(|remedy| seen.insert(remedy.fix.commands.clone()));
    remedies
}
