//! A fix with what it costs, and the order in which fixes are offered.

use std::collections::BTreeMap;

use crate::findings::{Cost, Fix, FixKind, FixSummary, Overlap, Proof, Removal};
use crate::formats::modfile::Replacement;
use crate::formats::{Module, Name, Set, Version, distinct};
use crate::resolve::scenario::commands;
use crate::resolve::{Edit, Outcome};
use crate::rules::{Analysis, Diagnosis, changes};
use crate::solve::{Role, Trial};

/// What a fix does, besides the versions of its proposal.
#[derive(Clone)]
pub enum Action {
    /// Only versions move. The first to do so has this part in the finding.
    Move(Role),
    /// Another version takes the place of one that the user's change would give.
    Hold,
    /// The members that are behind take the version that their workspace has.
    Align(Module),
    Pin(Vec<Module>),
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

pub struct TriedFix {
    pub action: Action,
    pub moves: Vec<Move>,
    /// Its summary is left for the report to write.
    pub fix: Fix,
    pub trial: Trial,
}

/// The version whose code a module has.
pub fn effective(outcome: &Outcome, path: Name) -> Option<Version> {
    outcome.graph().selection(path).map(|module| outcome.view().scope().in_effect(module).version)
}

/// The lowest, where the members of a repository differ.
pub fn lowest(parts: &[Analysis], path: Name) -> Option<Version> {
    let views = parts.iter().flat_map(|part| &part.outcome.views);
    let found = views.filter_map(|view| {
        Some((
            view.roots.version(path).is_none(),
            view.scope().in_effect(view.graph().selection(path)?).version,
        ))
    });
    found.min().map(|(_, version)| version)
}

/// The modules of go.mod whose code differs after the fix, with the old and the new version.
fn changed(
    base: &[Analysis],
    trial: &Trial,
    targets: &[Module],
) -> BTreeMap<Name, (Option<Version>, Option<Version>)> {
    let mut changed = BTreeMap::new();
    for (old, new) in base.iter().map(|part| &part.outcome).zip(trial.outcomes()) {
        let origin = |outcome: &Outcome, path| {
            outcome.graph().selection(path).map(|module| outcome.view().scope().origin(module))
        };
        let paths = new
            .view()
            .roots
            .list
            .iter()
            .chain(targets)
            .map(|module| module.path)
            .filter(|path| origin(old, *path) != origin(new, *path));
        changed.extend(paths.map(|path| (path, (effective(old, path), effective(new, path)))));
    }
    changed
}

impl TriedFix {
    pub fn new(base: &[Analysis], parties: &[Module], action: Action, trial: Trial) -> Self {
        let moves = moves(base, &action, &trial);
        let kind = kind_of(&action, &moves);
        let targets = targets(base, &action, &trial);
        let changed = changed(base, &trial, &targets);
        let manifests = trial
            .parts
            .iter()
            .zip(base)
            .flat_map(|(new, old)| new.outcome.state.manifests.iter().zip(&old.outcome.state.manifests));
        let go_lines =
            manifests.filter(|(new, old)| new.go > old.go && old.go.is_some()).filter_map(|(new, _)| new.go);
        let is_local = trial
            .proposal
            .edits
            .iter()
            .any(|(_, step)| matches!(step.edit, Edit::Replace(_) | Edit::Exclude(_)));
        // An overlap that is only masked afterwards still fails for a consumer.
        let is_party = |module: &Module| parties.iter().any(|party| party.path == module.path);
        let was_failing = base.iter().flat_map(|part| &part.diagnoses).any(|old| {
            old.finding.state >= Some(Overlap::Masked) && old.finding.modules.iter().any(is_party)
        });
        let lingers = was_failing
            && trial.diagnoses().any(|left| {
                left.finding.state == Some(Overlap::Masked) && left.finding.modules.iter().any(is_party)
            });
        // Without imports, nothing shows whether a dependency can be dropped or works at another version.
        let (project, after) = (&base[0].outcome.project, &trial.parts[0].outcome);
        let is_unread = |target: &Module| {
            effective(after, target.path) == Some(target.version) && project.store.tree(*target).is_err()
        };
        let is_guess = !project.has_modules()
            && (matches!(kind, FixKind::Drop | FixKind::Upgrade) || targets.iter().any(is_unread));
        let cost = Cost {
            modules_moved: changed.len(),
            lowers: changed.values().any(|(old, new)| new.is_some() && new < old),
            go_line: go_lines.max().map(|go| go.to_string()),
            reaches_consumers: !is_local && !lingers,
        };
        let removal = if let Action::Drop(removal) = &action { Some(removal.clone()) } else { None };
        let is_idle = kind == FixKind::Hold
            && trial.outcomes().iter().all(|after| after.state == after.project.state());
        let commands =
            if removal.is_some() || is_idle { Vec::new() } else { commands::for_outcomes(&trial.outcomes()) };
        let proof = if is_guess { Proof::None } else { Proof::Model };
        Self {
            action,
            moves,
            fix: Fix {
                kind,
                summary: FixSummary::Text(String::new()),
                targets,
                commands,
                proof,
                cost,
                removal,
            },
            trial,
        }
    }

    /// Whether it gives up something that the user asked for.
    pub fn is_retreat(&self) -> bool {
        matches!(self.action, Action::Hold | Action::Drop(_))
    }

    /// Whether it pins a module below where the change itself, and no other module, has raised it.
    fn undoes_the_upgrade(&self, base: &[Analysis]) -> bool {
        let is_undone = |(part, after): (&Analysis, &Outcome)| {
            let (Some(before), base) = (&part.before, &part.outcome) else { return false };
            self.fix.targets.iter().filter_map(|target| base.graph().selection(target.path)).any(|raised| {
                effective(before, raised.path).max(effective(after, raised.path))
                    < effective(base, raised.path)
                    && changes::cause(before, base, base.graph(), raised).is_none()
            })
        };
        self.fix.kind == FixKind::Replace && base.iter().zip(self.trial.outcomes()).any(is_undone)
    }
}

fn moves(base: &[Analysis], action: &Action, Trial { proposal, .. }: &Trial) -> Vec<Move> {
    let of = |path, to, is_pin| Move { path, from: lowest(base, path), to, is_pin };
    let edits =
        proposal.edits.iter().filter(|_| matches!(action, Action::Move(_) | Action::Hold)).filter_map(
            |(_, step)| match step.edit {
                Edit::Replace(line) => Some(of(line.old.path, line.new.pin_of(line.old.path), true)),
                Edit::DropRequire(path) => Some(of(path, None, false)),
                _ => None,
            },
        );
    let versions = proposal
        .holds
        .iter()
        .chain(&proposal.versions)
        .map(|module| of(module.path, Some(module.version), false));
    let mut seen = Set::default();
    versions.chain(edits).filter(|step| seen.insert(step.path)).collect()
}

fn kind_of(action: &Action, moves: &[Move]) -> FixKind {
    let raises = moves.iter().any(|step| step.to > step.from);
    match action {
        Action::Move(_) if moves.iter().any(|step| step.is_pin) => FixKind::Replace,
        Action::Move(_) if moves.iter().all(|step| step.to.is_none()) => FixKind::Remove,
        Action::Move(Role::Provider) if raises => FixKind::Require,
        Action::Move(_) if raises => FixKind::Upgrade,
        Action::Move(_) | Action::Hold => FixKind::Hold,
        Action::Pin(_) | Action::MoveFork(_) | Action::CopyReplaces(_) | Action::ReplaceInWorkspace(_) => {
            FixKind::Replace
        }
        Action::RemoveReplace(_) | Action::RemoveExclude(_) | Action::RemoveRequire(_) => FixKind::Remove,
        Action::List(_) | Action::Align(_) => FixKind::Require,
        Action::Exclude(..) => FixKind::Exclude,
        Action::Drop(_) => FixKind::Drop,
    }
}

fn targets(base: &[Analysis], action: &Action, Trial { proposal, .. }: &Trial) -> Vec<Module> {
    let selected = |path: Name| {
        let version = base.iter().find_map(|part| part.outcome.graph().selected(path));
        Module::new(path, version.unwrap_or(Version::main()))
    };
    if let Action::Drop(removal) = action {
        let provider = |package| {
            base.iter()
                .find_map(|part| part.outcome.view().packages.get(package)?.providers().last().copied())
        };
        let dropped = distinct(removal.dependencies.iter().map(|dropped| dropped.module));
        return if dropped.is_empty() {
            distinct(removal.imports.iter().filter_map(|import| provider(import.package)))
        } else {
            dropped
        };
    }
    let of_edits = proposal.edits.iter().filter_map(|(_, step)| match &step.edit {
        Edit::Require(module) | Edit::Exclude(module) | Edit::DropExclude(module) => Some(*module),
        Edit::Replace(line) => Some(
            line.new.release().map_or(selected(line.old.path), |new| Module::new(line.old.path, new.version)),
        ),
        Edit::DropReplace(old) => Some(selected(old.path)),
        Edit::DropRequire(path) => {
            (proposal.versions.is_empty() && !matches!(action, Action::Exclude(..))).then(|| selected(*path))
        }
        Edit::Get(_) | Edit::MoveTool { .. } | Edit::Tidy => None,
    });
    distinct(proposal.holds.iter().chain(&proposal.versions).copied().chain(of_edits))
}

pub fn ranked(base: &[Analysis], target: &Diagnosis, mut remedies: Vec<TriedFix>) -> Vec<TriedFix> {
    remedies.sort_by_cached_key(|remedy @ TriedFix { fix, trial, .. }| {
        let loses_a_party = target
            .finding
            .modules
            .iter()
            .any(|party| lowest(&trial.parts, party.path) < lowest(base, party.path));
        let steps = changed(base, trial, &fix.targets)
            .into_values()
            .filter_map(|(old, new)| Some(old?.distance(new?)));
        let distance = steps.fold([0; 3], |sum: [u64; 3], step| {
            [0, 1, 2].map(|place| sum[place].saturating_add(step[place]))
        });
        let cost = &fix.cost;
        let retreat = (fix.kind == FixKind::Drop, remedy.is_retreat() || remedy.undoes_the_upgrade(base));
        (
            retreat,
            !cost.reaches_consumers,
            cost.lowers,
            loses_a_party,
            cost.go_line.is_some(),
            cost.modules_moved,
            distance,
            fix.kind,
        )
    });
    let mut seen = Set::default();
    remedies.retain(|remedy| seen.insert((remedy.fix.commands.clone(), remedy.fix.removal.is_some())));
    remedies
}
