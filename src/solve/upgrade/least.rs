//! The least change that meets as many demands as can be met together.

use std::cell::Cell;
use std::collections::BTreeMap;

use crate::formats::advisory::Advisory;
use crate::formats::module::major_fits;
use crate::formats::{Map, Module, Name, Set, Version};
use crate::io::progress;
use crate::solve::catalog::Standing;
use crate::solve::{DeadEnd, Goal, Limit, Obstacle, Solver, Trial};

/// How many sets of demands are compared for each trial of the budget.
const SETS_PER_TRIAL: usize = 10;

#[derive(Clone)]
pub enum Demand {
    AtLeast(Module),
    /// The version of a build that the advisory covers.
    Clear(Module, Advisory),
}

pub struct LeastChange {
    /// Absent if nothing moves.
    pub trial: Option<Trial>,
    /// By the position of the demand.
    pub unmet: BTreeMap<usize, DeadEnd>,
}

impl Demand {
    pub fn module(&self) -> Module {
        let (Self::AtLeast(module) | Self::Clear(module, _)) = self;
        *module
    }

    fn is_met_by(&self, version: Version) -> bool {
        match self {
            Self::AtLeast(floor) => version >= floor.version,
            Self::Clear(module, advisory) => version > module.version && !advisory.covers(version),
        }
    }

    /// A proxy may serve such a version without listing it. A commit is taken only where no tag follows it.
    fn hint(&self, solver: &Solver) {
        let (module, catalog) = (self.module(), &solver.catalog);
        let named = if let Self::Clear(_, advisory) = self {
            // A scanner may name the fix of another major.
            let fixes = advisory.fixes_above(module.version).into_iter();
            fixes.filter(|fixed| major_fits(&module.path, *fixed)).collect()
        } else {
            vec![module.version]
        };
        let has_release = catalog.candidates(module.path).iter().any(|version| self.is_met_by(*version));
        let is_wanted =
            |version: &Version| !has_release || !version.is_prerelease() || matches!(self, Self::AtLeast(_));
        named.into_iter().filter(is_wanted).for_each(|version| catalog.hint(module.at(version)));
    }
}

struct Demands<'a> {
    all: &'a [Demand],
    limits: &'a Goal<'a>,
    sets_left: Cell<usize>,
}

/// `limits` is a goal without floors.
pub fn meet(solver: &mut Solver, all: &[Demand], limits: &Goal) -> LeastChange {
    progress::during("listing versions", || {
        solver.catalog.fetch_candidates(all.iter().map(|demand| demand.module().path))
    });
    all.iter().for_each(|demand| demand.hint(solver));
    let demands =
        Demands { all, limits, sets_left: Cell::new(limits.budget.trials.saturating_mul(SETS_PER_TRIAL)) };
    let mut unmet = BTreeMap::new();
    loop {
        for index in (0..all.len()).filter(|index| !unmet.contains_key(index)).collect::<Vec<_>>() {
            unmet.extend(demands.known_dead_end(solver, &[index]).map(|dead_end| (index, dead_end)));
        }
        let mut open: Vec<usize> = (0..all.len()).filter(|index| !unmet.contains_key(index)).collect();
        // Of two sets that are equally large, the one with the earlier demands is taken, so those are the modest ones.
        open.sort_by_cached_key(|index| demands.floors(solver, &[*index]).ok());
        let most = demands.most(solver, Vec::new(), &open, 0).unwrap_or_default();
        let floors = demands.floors(solver, &most).unwrap_or_default();
        let solved =
            progress::during(format!("trying to meet {} of {} demands", most.len(), all.len()), || {
                demands.with_goal(&most, floors, |goal| solver.solve(goal))
            });
        match (solved, most.last()) {
            // What the evaluations have shown makes the next set another one.
            (Err(_), Some(_)) if demands.known_dead_end(solver, &most).is_some() => {}
            (Err(dead_end), Some(last)) => drop(unmet.insert(*last, dead_end)),
            (solved, _) => {
                let (most, trial) = match solved {
                    Ok(trial) => demands.lowest(solver, &open, most, trial),
                    Err(_) => (most, None),
                };
                for index in open.into_iter().filter(|index| !most.contains(index)) {
                    let dead_end = demands.known_dead_end(solver, &[&most[..], &[index]].concat());
                    let dead_end = dead_end
                        .unwrap_or(DeadEnd { is_cut_short: true, ..DeadEnd::at(Obstacle::NoRelease) });
                    unmet.insert(
                        index,
                        DeadEnd {
                            is_cut_short: dead_end.is_cut_short || demands.sets_left.get() == 0,
                            ..dead_end
                        },
                    );
                }
                return LeastChange { trial: trial.filter(|trial| !trial.proposal.is_empty()), unmet };
            }
        }
    }
}

impl Demands<'_> {
    /// For each module, the lowest version that meets all the chosen demands on it.
    fn floors(&self, solver: &Solver, chosen: &[usize]) -> Result<BTreeMap<Name, Version>, Obstacle> {
        let catalog = &solver.catalog;
        let floor = |path: Name| {
            let demands = || {
                chosen
                    .iter()
                    .map(|index| &self.all[*index])
                    .filter(move |demand| demand.module().path == path)
            };
            let lowest = catalog.candidates(path).iter().copied().find(|version| {
                Some(*version) >= catalog.present(path) && demands().all(|demand| demand.is_met_by(*version))
            });
            match (lowest, catalog.store().listing(path)) {
                (Some(version), _) if Some(version) == catalog.present(path) => Ok((path, version)),
                _ if catalog.standing(path) != Standing::Free && !self.limits.pins.contains(&path) => {
                    Err(Obstacle::Replaced)
                }
                (Some(version), _) => Ok((path, version)),
                (None, Err(failure)) => Err(Obstacle::Unavailable(failure)),
                (None, Ok(_)) => {
                    let meets_the_last = |version: &&Version| {
                        demands().next_back().is_some_and(|last| last.is_met_by(**version))
                    };
                    let candidates = catalog.candidates(path);
                    let missed = candidates
                        .iter()
                        .find(meets_the_last)
                        .and_then(|version| demands().find(|demand| !demand.is_met_by(*version)));
                    Err(match missed {
                        Some(Demand::Clear(_, advisory)) => Obstacle::Limit(Limit::Affected(advisory.id)),
                        _ => Obstacle::NoRelease,
                    })
                }
            }
        };
        chosen
            .iter()
            .map(|index| self.all[*index].module().path)
            .collect::<Set<_>>()
            .into_iter()
            .map(floor)
            .collect()
    }

    fn with_goal<T>(
        &self,
        chosen: &[usize],
        floors: BTreeMap<Name, Version>,
        work: impl FnOnce(&Goal) -> T,
    ) -> T {
        let limit = |module: Module| {
            let affected = chosen.iter().find_map(|index| match &self.all[*index] {
                Demand::Clear(_, advisory)
                    if advisory.path == module.path && advisory.covers(module.version) =>
                {
                    Some(advisory.id)
                }
                _ => None,
            });
            affected.map(|id| Obstacle::Limit(Limit::Affected(id))).or_else(|| self.limits.limit?(module))
        };
        let pins = self.limits.pins.iter().copied().filter(|path| floors.contains_key(path)).collect();
        work(&Goal { floors, pins, limit: Some(&limit), ..self.limits.clone() })
    }

    fn known_dead_end(&self, solver: &Solver, chosen: &[usize]) -> Option<DeadEnd> {
        match self.floors(solver, chosen) {
            Ok(floors) => self.with_goal(chosen, floors, |goal| solver.known_dead_end(goal)),
            Err(obstacle) => Some(DeadEnd::at(obstacle)),
        }
    }

    /// Where demands exclude each other, as many others may be met by a state that is nowhere higher.
    fn lowest(
        &self,
        solver: &mut Solver,
        open: &[usize],
        mut met: Vec<usize>,
        mut trial: Trial,
    ) -> (Vec<usize>, Option<Trial>) {
        for &other in open {
            let caps: Map<Name, Version> = trial
                .parts
                .iter()
                .flat_map(|part| part.outcome.graph().build_list())
                .map(|module| (module.path, module.version))
                .collect();
            let limit = |module: Module| match caps.get(&module.path).filter(|cap| **cap < module.version) {
                Some(cap) => Some(Obstacle::Stays(module.path, Some(*cap))),
                None => self.limits.limit?(module),
            };
            let limits = &Goal { limit: Some(&limit), ..self.limits.clone() };
            let below = Demands { all: self.all, limits, sets_left: self.sets_left.clone() };
            if met.contains(&other) || below.known_dead_end(solver, &[other]).is_some() {
                continue;
            }
            let rest: Vec<usize> = open.iter().copied().filter(|index| *index != other).collect();
            let lower = below.most(solver, vec![other], &rest, met.len()).and_then(|set| {
                let floors = below.floors(solver, &set).ok()?;
                Some((below.with_goal(&set, floors, |goal| solver.solve(goal)).ok()?, set))
            });
            (trial, met) = lower.unwrap_or((trial, met));
        }
        (met, Some(trial))
    }

    /// The largest set of `chosen` and some of `open` that nothing known rules out, if it has `at_least` demands.
    fn most(
        &self,
        solver: &Solver,
        chosen: Vec<usize>,
        open: &[usize],
        at_least: usize,
    ) -> Option<Vec<usize>> {
        let is_possible = |set: &[usize]| {
            self.sets_left.set(self.sets_left.get().saturating_sub(1));
            self.known_dead_end(solver, set).is_none()
        };
        let all = Some([&chosen[..], open].concat()).filter(|all| all.len() >= at_least)?;
        let Some((next, rest)) = open.split_first().filter(|_| !is_possible(&all)) else { return Some(all) };
        let with_next = Some([&chosen[..], &[*next]].concat()).filter(|set| is_possible(set));
        let with_next = with_next.and_then(|set| self.most(solver, set, rest, at_least));
        if with_next.is_some() && self.sets_left.get() == 0 {
            return with_next;
        }
        self.most(solver, chosen, rest, with_next.as_ref().map_or(at_least, |set| set.len() + 1))
            .or(with_next)
    }
}
