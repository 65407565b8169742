//! What it would take to lift a hold for the project's own code: the next release is tried, with and without repairs.

use super::Upgrade;
use crate::engine::repairs;
use crate::engine::rounds::Rounds;
use crate::findings::{Confidence, HandEdit, Held, HoldReason};
use crate::formats::Module;
use crate::io::progress;
use crate::report::repairs::{self as words, Mending};
use crate::resolve::scenario::repairs::Wanted;
use crate::rules::Analysis;
use crate::solve::repairs::{starts_at, trial_of};
use crate::solve::upgrade::newest::Hold;
use crate::solve::{Evaluator, Obstacle};

/// Rewrites the rows of such holds, and gives the edits that they leave to a person.
pub(super) fn explain(
    upgrade: &Upgrade,
    after: &[Analysis],
    holds: &[Hold],
    rows: &mut [Held],
) -> Vec<HandEdit> {
    let mut edits = Vec::new();
    for (hold, row) in holds.iter().zip(rows).filter(|(_, row)| row.reason == HoldReason::OwnCode) {
        let Some(next) = hold.next.map(|version| hold.module.at(version)) else { continue };
        let activity = format!("trying repairs for {next}");
        // No plan rests on what this reads.
        let (tried, misses) = upgrade
            .session
            .store
            .with_own_misses(|| progress::during(activity, || try_release(upgrade, after, next)));
        // The search may have gone by what an earlier run has read of the release.
        if misses.iter().any(|miss| miss.path == next.path && miss.version == Some(next.version)) {
            continue;
        }
        let Some((left, mut mending)) = tried else { continue };
        if misses.iter().any(|miss| !miss.failure.is_certain()) && mending != Mending::All {
            mending = Mending::Unknown;
        }
        let is_direct = matches!(hold.obstacle, Obstacle::Conflict(_));
        row.message = words::hold(row, next.version, is_direct, &left, mending);
        edits.extend(left);
    }
    repairs::in_order(edits)
}

/// The edits that a release needs beyond the repairs that were asked for, and how far `--repair` would get.
fn try_release(upgrade: &Upgrade, after: &[Analysis], next: Module) -> Option<(Vec<HandEdit>, Mending)> {
    let written = repairs::sources(after);
    let unrepaired = Rounds { current: after.to_vec(), ..upgrade.rounds() }.with_own_errors_left(next)?;
    let (evaluator, starts) = (Evaluator::new(after, []), starts_at(&upgrade.base, &[]));
    let repaired = |least| trial_of(&evaluator, &unrepaired.parts, &starts, &Wanted::partial(least));
    let asked = upgrade.session.settings.repair;
    let at_best = repaired(Confidence::Likely)?;
    let as_asked = match asked {
        Some(Confidence::Likely) => at_best.clone(),
        Some(least) => repaired(least)?,
        None => unrepaired.clone(),
    };
    let known = if asked.is_some() { &as_asked } else { &at_best };
    let left = repairs::hand_edits(&as_asked.parts, &known.parts, &written);
    if left.is_empty() {
        return None;
    }
    let least_left = repairs::hand_edits(&at_best.parts, &at_best.parts, &written).len();
    let mending = if repairs::have_failed(&at_best.parts) {
        Mending::Unknown
    } else if asked == Some(Confidence::Likely) {
        Mending::Done
    } else if least_left > 0 {
        Mending::Leaves(least_left)
    } else if at_best.has_passed() {
        Mending::All
    } else {
        Mending::Unknown
    };
    Some((left, mending))
}
