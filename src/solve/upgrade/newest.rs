//! The newest versions that work.
//!
//! The search starts with every module at its newest and holds back what it has to. Then each held module
//! is asked to go one step further while no other goes back. That makes the result maximal, and the
//! dead end of that question is the reason why the module is held.

use std::collections::BTreeMap;

use crate::formats::{Module, Name, Version};
use crate::io::progress;
use crate::solve::catalog::Standing;
use crate::solve::propose::select::Chooser;
use crate::solve::{DeadEnd, Goal, Obstacle, Solver, Trial};

/// A module that is not at its newest release.
pub struct Hold {
    pub module: Module,
    /// Absent if its versions could not be listed.
    pub latest: Option<Version>,
    /// The release that the obstacle is against.
    pub next: Option<Version>,
    pub obstacle: Obstacle,
    pub is_cut_short: bool,
}

pub struct Upgrade {
    /// Absent if nothing can move.
    pub trial: Option<Trial>,
    pub holds: Vec<Hold>,
}

/// `limits` is a goal without wanted versions.
pub fn upgrade(solver: &mut Solver, targets: &[Name], limits: &Goal) -> Upgrade {
    progress::during("listing versions", || solver.catalog.fetch_candidates(targets.iter().copied()));
    let later: BTreeMap<Name, Vec<Version>> =
        targets.iter().map(|path| (*path, later_releases(solver, *path))).collect();
    let wanted = progress::during("reading go.mod files", || newest_allowed(solver, &later, limits));
    let mut trial = solver.solve(&Goal { wanted: wanted.clone(), ..limits.clone() }).ok();
    let (mut dead_ends, is_stepwise) = (BTreeMap::new(), trial.is_none());
    for (settled, &path) in wanted.keys().enumerate() {
        let activity = format!("{settled} of {} modules settled; trying a newer {path}", wanted.len());
        let dead_end = progress::during(activity, || {
            loop {
                let at = |path: Name| {
                    trial
                        .as_ref()
                        .and_then(|trial| solver.catalog.reached(trial, path))
                        .or(solver.catalog.present(path))
                };
                let next = *later[&path]
                    .iter()
                    .find(|version| Some(**version) > at(path) && **version <= wanted[&path])?;
                let mut floors: BTreeMap<Name, Version> =
                    wanted.keys().filter_map(|path| Some((*path, at(*path)?))).collect();
                floors.insert(path, next);
                // Without a first result, each module is searched from its newest by itself.
                let wanted = BTreeMap::from_iter(is_stepwise.then(|| (path, wanted[&path])));
                match solver.solve(&Goal { floors, wanted, ..limits.clone() }) {
                    Ok(further) if solver.catalog.reached(&further, path) >= Some(next) => {
                        trial = Some(further)
                    }
                    Ok(_) => return Some(DeadEnd::at(Obstacle::Undone(path))),
                    Err(dead_end) => return Some(dead_end),
                }
            }
        });
        dead_ends.extend(dead_end.map(|dead_end| (path, dead_end)));
    }
    let hold = |(&path, later): (&Name, &Vec<Version>)| {
        let (catalog, chooser) = (&solver.catalog, Chooser { catalog: &solver.catalog, goal: limits });
        let is_free = catalog.standing(path) == Standing::Free;
        let now = match &trial {
            Some(trial) if is_free => catalog.reached(trial, path),
            _ => catalog.present(path),
        };
        let (module, next) =
            (Module::new(path, now?), later.iter().copied().find(|version| Some(*version) > now));
        let dead_end = match (catalog.store().listing(path), next) {
            (Err(failure), _) if is_free => DeadEnd::at(Obstacle::Unavailable(failure)),
            (_, None) => return None,
            _ if !is_free => DeadEnd::at(Obstacle::Replaced),
            (_, Some(next)) => match (chooser.admit(module.at(next)), dead_ends.remove(&path)) {
                (Err(obstacle), further) if further.as_ref().is_none_or(|further| !further.is_cut_short) => {
                    DeadEnd::at(obstacle)
                }
                (_, further) => further?,
            },
        };
        Some(Hold {
            module,
            latest: later.last().copied(),
            next,
            obstacle: dead_end.obstacle,
            is_cut_short: dead_end.is_cut_short,
        })
    };
    let holds = later.iter().filter_map(hold).collect();
    Upgrade { holds, trial: trial.filter(|trial| !trial.proposal.is_empty()) }
}

/// Ascending. As in go, a commit does not move to a tag that is older in time, or has no time.
fn later_releases(solver: &Solver, path: Name) -> Vec<Version> {
    let (catalog, present) = (&solver.catalog, solver.catalog.present(path));
    let mut later: Vec<Version> =
        catalog.candidates(path).iter().copied().filter(|version| Some(*version) > present).collect();
    if let Some(committed) = present.and_then(Version::commit_time) {
        let is_older = |version: &Version| {
            catalog.store().time(Module::new(path, *version)).is_ok_and(|time| time < Some(committed))
        };
        later.drain(..later.partition_point(is_older));
    }
    later
}

/// The newest release of each module that the limits allow. All modules step down together, to share round trips.
fn newest_allowed(
    solver: &Solver,
    later: &BTreeMap<Name, Vec<Version>>,
    limits: &Goal,
) -> BTreeMap<Name, Version> {
    const LARGEST_STEP: usize = 16;
    let chooser = Chooser { catalog: &solver.catalog, goal: limits };
    let mut open: Vec<Vec<Module>> = later
        .iter()
        .filter(|(path, _)| chooser.can_move(**path))
        .map(|(path, later)| later.iter().map(|version| Module::new(*path, *version)).collect())
        .collect();
    open.iter_mut().for_each(|modules| {
        modules.retain(|module| limits.limit.is_none_or(|limit| limit(*module).is_none()))
    });
    let (mut newest, mut step) = (BTreeMap::new(), 1);
    while !open.is_empty() {
        let batches: Vec<Vec<Module>> =
            open.iter_mut().map(|modules| modules.split_off(modules.len().saturating_sub(step))).collect();
        solver.catalog.fetch_mod_files(batches.concat());
        let allowed =
            batches.iter().filter_map(|batch| batch.iter().rfind(|module| chooser.admit(**module).is_ok()));
        newest.extend(allowed.map(|module| (module.path, module.version)));
        open.retain(|modules| modules.first().is_some_and(|module| !newest.contains_key(&module.path)));
        step = LARGEST_STEP.min(step * 2);
    }
    newest
}
