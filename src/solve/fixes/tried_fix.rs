//! A fix with the trial that it has passed, and what it costs.

use std::collections::BTreeMap;

use crate::findings::{Cost, Finding, Fix, FixKind, FixSummary, MovedPins, Overlap, Proof, Removal};
use crate::formats::modfile::Replacement;
use crate::formats::{GoVersion, Module, Name, Set, Version, distinct};
use crate::io::Origin;
use crate::resolve::scenario::commands;
use crate::resolve::{Edit, Outcome};
use crate::rules::{Analysis, moved_pins};
use crate::solve::search::proposal::Proposal;
use crate::solve::{Role, Trial};

pub struct TriedFix {
    pub action: Action,
    pub moves: Vec<Move>,
    /// What a report shows of it. The summary is left for the report to write.
    pub fix: Fix,
    /// The `replace` lines that follow a parent, and that only this fix moves.
    pub pins: Vec<MovedPins>,
    pub trial: Trial,
}

/// What a fix does, besides the versions of its proposal.
#[derive(Clone)]
pub enum Action {
    /// Only versions move.
    Move {
        /// The part that the first module to move has in the finding.
        role: Role,
        /// Every nearer release is known to fail.
        is_nearest: bool,
    },
    /// Another version takes the place of one that the user's change would give.
    Hold,
    /// The members that are behind take the version that their workspace has.
    Align(Module),
    Pin(Vec<Module>),
    /// The pins that follow these releases catch up with them.
    FollowParents(Vec<Module>),
    /// The `replace` of this path takes a later release of its fork.
    MoveFork(Name),
    CopyReplaces(Vec<Replacement>),
    ReplaceInWorkspace(Replacement),
    RemoveReplace(Name),
    RemoveExclude(Name),
    RemoveRequire(Name),
    /// go.mod lists these providers, so that go looks no further.
    List(Vec<Module>),
    /// With the version to require in their place.
    Exclude(Vec<Module>, Option<Module>),
    Drop(Removal),
}

/// A module that a proposal takes to another version, or out of go.mod.
#[derive(Clone, Copy)]
pub struct Move {
    pub path: Name,
    pub from: Option<Version>,
    pub to: Option<Version>,
    /// It is the version in a `replace` that moves.
    pub is_pin: bool,
}

/// The version whose code a module has.
pub fn effective(outcome: &Outcome, path: Name) -> Option<Version> {
    outcome.graph().selection(path).map(|module| outcome.view().scope().in_effect(module).version)
}

/// The lowest such version, where the members of a repository differ. Those that list the module go first.
pub fn lowest(parts: &[Analysis], path: Name) -> Option<Version> {
    let (mut listed, mut unlisted) = (Vec::new(), Vec::new());
    for view in parts.iter().flat_map(|part| &part.outcome.views) {
        let Some(selected) = view.graph().selection(path) else { continue };
        let versions = if view.roots.version(path).is_some() { &mut listed } else { &mut unlisted };
        versions.push(view.scope().in_effect(selected).version);
    }
    listed.into_iter().min().or(unlisted.into_iter().min())
}

/// The modules of go.mod whose code differs after a fix.
pub(super) fn changed_code(base: &[Analysis], trial: &Trial, targets: &[Module]) -> Vec<Move> {
    let mut changed = BTreeMap::new();
    for (Analysis { outcome: old, .. }, new) in base.iter().zip(trial.outcomes()) {
        for &Module { path, .. } in new.view().roots.list.iter().chain(targets) {
            if origin(old, path) != origin(new, path) {
                changed.insert(
                    path,
                    Move { path, from: effective(old, path), to: effective(new, path), is_pin: false },
                );
            }
        }
    }
    changed.into_values().collect()
}

fn origin(outcome: &Outcome, path: Name) -> Option<Origin> {
    outcome.graph().selection(path).map(|module| outcome.view().scope().origin(module))
}

impl TriedFix {
    /// `parties` are the modules of the findings that it ends.
    pub fn new(base: &[Analysis], parties: &[Module], action: Action, trial: Trial) -> Self {
        let moves = moves(base, &action, &trial.proposal);
        let kind = kind_of(&action, &moves);
        let pins = further_pins(base, &trial);
        let mut targets = targets(base, &action, &trial.proposal);
        let lines = pins.iter().flat_map(|family| &family.lines);
        targets.extend(distinct(lines.filter_map(|line| Some(Module::new(line.path, line.to?)))));
        let changed = changed_code(base, &trial, &targets);
        let cost = Cost {
            modules_moved: changed.len(),
            lowers: changed.iter().any(|step| step.to.is_some() && step.to < step.from),
            go_line: risen_go_line(base, &trial).map(|go| go.to_string()),
            reaches_consumers: reaches_consumers(base, parties, &trial),
        };
        let removal = if let Action::Drop(removal) = &action { Some(removal.clone()) } else { None };
        let outcomes = trial.outcomes();
        let is_idle =
            kind == FixKind::Hold && outcomes.iter().all(|after| after.state == after.project.state());
        let commands =
            if removal.is_some() || is_idle { Vec::new() } else { commands::for_outcomes(&outcomes) };
        let proof = proof(kind, &targets, outcomes[0]);
        let fix = Fix {
            kind,
            summary: FixSummary::Text(String::new()),
            targets,
            commands,
            proof,
            cost,
            removal,
            diff: None,
        };
        Self { action, moves, fix, pins, trial }
    }
}

fn further_pins(base: &[Analysis], trial: &Trial) -> Vec<MovedPins> {
    let known = moved_pins::of(&Vec::from_iter(base.iter().map(|part| &part.outcome)));
    let mut families = moved_pins::of(&trial.outcomes());
    families.retain(|new| !known.iter().any(|old| old.file == new.file && old.lines == new.lines));
    families
}

fn risen_go_line(base: &[Analysis], trial: &Trial) -> Option<GoVersion> {
    let mut highest = None;
    for (old, new) in base.iter().zip(trial.outcomes()) {
        for (old, new) in old.outcome.state.manifests.iter().zip(&new.state.manifests) {
            if old.go.is_some() && new.go > old.go {
                highest = highest.max(new.go);
            }
        }
    }
    highest
}

/// A directive does not, and an overlap that is only masked afterwards still fails for a consumer.
fn reaches_consumers(base: &[Analysis], parties: &[Module], trial: &Trial) -> bool {
    if trial.proposal.edits.iter().any(|edit| matches!(edit.step.edit, Edit::Replace(_) | Edit::Exclude(_))) {
        return false;
    }
    let is_about_a_party = |finding: &&Finding| {
        finding.modules.iter().any(|module| parties.iter().any(|party| party.path == module.path))
    };
    let mut before =
        base.iter().flat_map(|part| &part.diagnoses).map(|old| &old.finding).filter(is_about_a_party);
    let mut after = trial.diagnoses().map(|left| &left.finding).filter(is_about_a_party);
    let was_failing = before.any(|old| old.state >= Some(Overlap::Masked));
    !(was_failing && after.any(|left| left.state == Some(Overlap::Masked)))
}

/// Without imports, nothing shows whether a dependency can be dropped or works at another version.
fn proof(kind: FixKind, targets: &[Module], after: &Outcome) -> Proof {
    if after.project.has_modules() {
        return Proof::Model;
    }
    let is_unread = |target: &Module| {
        effective(after, target.path) == Some(target.version) && after.project.store.tree(*target).is_err()
    };
    if matches!(kind, FixKind::Drop | FixKind::Upgrade) || targets.iter().any(is_unread) {
        Proof::None
    } else {
        Proof::Model
    }
}

fn moves(base: &[Analysis], action: &Action, proposal: &Proposal) -> Vec<Move> {
    let step = |path, to| Move { path, from: lowest(base, path), to, is_pin: false };
    let versions = proposal.instead.iter().chain(&proposal.versions);
    let mut moves: Vec<Move> = versions.map(|module| step(module.path, Some(module.version))).collect();
    // Any other action names its own edits.
    if matches!(action, Action::Move { .. } | Action::Hold) {
        for edit in &proposal.edits {
            match edit.step.edit {
                Edit::Replace(line) => {
                    moves.push(Move { is_pin: true, ..step(line.old.path, line.new.pin_of(line.old.path)) })
                }
                Edit::DropRequire(path) => moves.push(step(path, None)),
                _ => {}
            }
        }
    }
    let mut seen = Set::default();
    moves.retain(|step| seen.insert(step.path));
    moves
}

fn kind_of(action: &Action, moves: &[Move]) -> FixKind {
    let raises = moves.iter().any(|step| step.to > step.from);
    match action {
        Action::Move { .. } if moves.iter().any(|step| step.is_pin) => FixKind::Replace,
        Action::Move { .. } if moves.iter().all(|step| step.to.is_none()) => FixKind::Remove,
        Action::Move { role: Role::Provider, .. } if raises => FixKind::Require,
        Action::Move { .. } if raises => FixKind::Upgrade,
        Action::Move { .. } | Action::Hold => FixKind::Hold,
        Action::Pin(_)
        | Action::FollowParents(_)
        | Action::MoveFork(_)
        | Action::CopyReplaces(_)
        | Action::ReplaceInWorkspace(_) => FixKind::Replace,
        Action::RemoveReplace(_) | Action::RemoveExclude(_) | Action::RemoveRequire(_) => FixKind::Remove,
        Action::List(_) | Action::Align(_) => FixKind::Require,
        Action::Exclude(..) => FixKind::Exclude,
        Action::Drop(_) => FixKind::Drop,
    }
}

/// The modules that the fix names.
fn targets(base: &[Analysis], action: &Action, proposal: &Proposal) -> Vec<Module> {
    if let Action::Drop(removal) = action {
        return dropped_modules(base, removal);
    }
    let mut targets = [&proposal.instead[..], &proposal.versions].concat();
    for edit in &proposal.edits {
        match &edit.step.edit {
            Edit::Require(module) | Edit::Exclude(module) | Edit::DropExclude(module) => {
                targets.push(*module)
            }
            Edit::Replace(line) => targets.push(match line.new.release() {
                Some(new) => Module::new(line.old.path, new.version),
                None => selected(base, line.old.path),
            }),
            Edit::DropReplace(old) => targets.push(selected(base, old.path)),
            Edit::DropRequire(path)
                if proposal.versions.is_empty() && !matches!(action, Action::Exclude(..)) =>
            {
                targets.push(selected(base, *path));
            }
            _ => {}
        }
    }
    distinct(targets)
}

fn selected(base: &[Analysis], path: Name) -> Module {
    let version = base.iter().find_map(|part| part.outcome.graph().selected(path));
    Module::new(path, version.unwrap_or(Version::main()))
}

/// The dependencies that go, or without any the providers of the imports that do.
fn dropped_modules(base: &[Analysis], removal: &Removal) -> Vec<Module> {
    if !removal.dependencies.is_empty() {
        return distinct(removal.dependencies.iter().map(|dropped| dropped.module));
    }
    let provider = |package| {
        base.iter().find_map(|part| part.outcome.view().packages.get(package)?.providers().last().copied())
    };
    distinct(removal.imports.iter().filter_map(|import| provider(import.package)))
}
