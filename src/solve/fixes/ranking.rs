//! The order in which fixes are offered.

use super::tried_fix::{Action, TriedFix, changed_code, effective, lowest};
use crate::findings::FixKind;
use crate::formats::Set;
use crate::rules::{Analysis, Diagnosis, changes};
use crate::solve::propose::cost::add_distance;

/// What is against a fix. The fields are in the order of their importance.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    drops: bool,
    /// It gives up something that the user asked for.
    retreats: bool,
    misses_consumers: bool,
    lowers: bool,
    /// A module of the finding goes down, or leaves.
    loses_a_party: bool,
    raises_go: bool,
    modules_moved: usize,
    distance: [u64; 3],
    kind: FixKind,
}

/// The best first. Of two with the same commands, only the better stays.
pub fn ranked(base: &[Analysis], target: &Diagnosis, mut fixes: Vec<TriedFix>) -> Vec<TriedFix> {
    fixes.sort_by_cached_key(|tried| rank(base, target, tried));
    let mut seen = Set::default();
    fixes.retain(|tried| seen.insert((tried.fix.commands.clone(), tried.fix.removal.is_some())));
    fixes
}

fn rank(base: &[Analysis], target: &Diagnosis, tried: &TriedFix) -> Rank {
    let TriedFix { action, fix, trial, .. } = tried;
    let mut distance = [0; 3];
    for step in changed_code(base, trial, &fix.targets) {
        if let (Some(from), Some(to)) = (step.from, step.to) {
            distance = add_distance(distance, from, to);
        }
    }
    let mut parties = target.finding.modules.iter();
    Rank {
        drops: fix.kind == FixKind::Drop,
        retreats: matches!(action, Action::Hold | Action::Drop(_)) || undoes_the_upgrade(base, tried),
        misses_consumers: !fix.cost.reaches_consumers,
        lowers: fix.cost.lowers,
        loses_a_party: parties.any(|party| lowest(&trial.parts, party.path) < lowest(base, party.path)),
        raises_go: fix.cost.go_line.is_some(),
        modules_moved: fix.cost.modules_moved,
        distance,
        kind: fix.kind,
    }
}

/// Whether a fix pins a module below where the change itself, and no other module, has raised it.
fn undoes_the_upgrade(base: &[Analysis], TriedFix { fix, trial, .. }: &TriedFix) -> bool {
    if fix.kind != FixKind::Replace {
        return false;
    }
    for (part, after) in base.iter().zip(trial.outcomes()) {
        let (Some(before), changed) = (&part.before, &part.outcome) else { continue };
        for raised in fix.targets.iter().filter_map(|target| changed.graph().selection(target.path)) {
            let asked = effective(changed, raised.path);
            if effective(before, raised.path) < asked
                && effective(after, raised.path) < asked
                && changes::cause(before, changed, changed.graph(), raised).is_none()
            {
                return true;
            }
        }
    }
    false
}
