//! Where no raise of the affected module helps, looks for releases of its importers that do without it.

use super::item::{Item, Keeping, State};
use crate::engine::rounds::Rounds;
use crate::findings::Rule;
use crate::formats::{Module, Name};
use crate::io::progress;
use crate::report::holds;
use crate::resolve::Outcome;
use crate::rules::exposure::Exposure;
use crate::rules::{Subject, vulnerable_version};
use crate::solve::upgrade::newest::Hold;
use crate::solve::{DeadEnd, Obstacle, PartId, RuledOut};

/// A search that has failed: in which project, and for which packages of which module.
type Attempt = (PartId, Module, Vec<Name>);

/// Notes on each item that stays how that has failed.
pub fn do_without(rounds: &mut Rounds, items: &mut [&mut Item]) {
    let mut failed: Vec<(Attempt, Keeping)> = Vec::new();
    let mut parts = rounds.current.clone();
    let mut state = State::of(&parts);
    for item in items.iter_mut().filter(|item| item.is_to_be_cleared()) {
        let mut keeping = None;
        for occurrence in item.counted() {
            let Some(left) = occurrence.left_in(&state).filter(|left| left.doubt().is_none()) else {
                continue;
            };
            let attempt = (occurrence.part, left.module, left.packages.clone());
            if let Some((_, earlier)) = failed.iter().find(|(earlier, _)| *earlier == attempt) {
                keeping = Some(earlier.clone());
                continue;
            }
            match drop_from_build(rounds, occurrence.part, left) {
                Ok(()) => {
                    parts = rounds.current.clone();
                    state = State::of(&parts);
                }
                Err(why) => {
                    failed.push((attempt, why.clone()));
                    keeping = Some(why);
                }
            }
        }
        item.keeping = keeping;
    }
}

/// Whether some change of the projects, whatever else it leaves, takes the item's code out of the build.
pub fn can_do_without(rounds: &Rounds, item: &Item) -> bool {
    let mut further = rounds.clone();
    do_without(&mut further, &mut [&mut item.clone()]);
    item.left_in(&State::of(&further.current)).is_none()
}

/// A look-up that fails here takes nothing from the rest of the plan, so it is only told in the advisory's line.
fn drop_from_build(rounds: &mut Rounds, part: PartId, exposure: &Exposure) -> Result<(), Keeping> {
    let subject = Subject { explains: false, ..rounds.current[part].subject() };
    let target = vulnerable_version::diagnose(subject, exposure);
    let (store, activity) =
        (&rounds.session.store, format!("looking for a way without {}", exposure.module.path));
    let (ended, misses) = store.with_own_misses(|| progress::during(activity, || rounds.end(part, &target)));
    let Err(dead_end) = ended else { return Ok(()) };
    let outcome = &rounds.current[part].outcome;
    let importers = exposure.importers(outcome);
    // No release of a dependency changes what the project imports itself.
    let is_own = importers.iter().any(|importer| importer.is_main());
    match misses.iter().find(|miss| !miss.failure.is_certain()) {
        Some(miss) if !is_own => Err(Keeping::LookUpFailed(miss.failure)),
        _ if dead_end.is_cut_short => Err(Keeping::CutShort),
        _ => Err(blocked_importer(&dead_end, &importers, outcome).unwrap_or(Keeping::NoWay)),
    }
}

/// The first release of an importer that the search got past the advisory with, and that failed otherwise.
fn blocked_importer(dead_end: &DeadEnd, importers: &[Module], outcome: &Outcome) -> Option<Keeping> {
    for RuledOut { from, versions, .. } in &dead_end.ruled_out {
        if importers.iter().all(|importer| importer.path != from.path) {
            continue;
        }
        for (version, obstacle) in versions {
            if let (Some(version), Obstacle::Conflict(conflict)) = (version, obstacle)
                && conflict.cause.rule != Rule::VulnerableVersion
            {
                let (next, obstacle) = (Some(*version), obstacle.clone());
                let hold = Hold { module: *from, latest: None, next, obstacle, is_cut_short: false };
                return Some(Keeping::Blocked(
                    from.at(*version),
                    holds::without_command(&hold, &[outcome]).message,
                ));
            }
        }
    }
    None
}
