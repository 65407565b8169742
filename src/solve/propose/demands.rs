//! Which of a goal's demands to meet, where they cannot all be met together.
//!
//! A set of demands that has no selection is shrunk to a core, of which one has to be waived. The fewest
//! waivers that hit every core are then tried, until some leave a selection. The cheapest of those is taken.

use std::collections::{BTreeMap, BTreeSet};

use super::cost::{Cost, Detours};
use super::lessons::Knowledge;
use super::one_at_a_time;
use super::select::{Options, Selection};
use crate::formats::{Name, Version};
use crate::solve::catalog::{Catalog, Standing};
use crate::solve::{DeadEnd, Demand, Goal, Limit, Obstacle};

/// Positions among the demands of a goal.
type Demands = BTreeSet<usize>;

pub struct Choice<'g> {
    pub selection: Selection,
    pub waived: Vec<usize>,
    /// The goal with the other demands as floors.
    pub goal: Goal<'g>,
}

/// The sets of demands that are known to have no selection.
#[derive(Default)]
pub struct Cores {
    sets: Vec<Demands>,
    /// A cap has left a set of waivers, or a selection, unseen.
    pub is_cut_short: bool,
}

/// The preferred selection that nothing known rules out. `goal` is that of `knowledge`.
pub fn choose<'g>(knowledge: Knowledge, goal: &Goal<'g>, cores: &mut Cores) -> Result<Choice<'g>, DeadEnd> {
    let all: Demands = (0..goal.demands.len()).collect();
    loop {
        let mut best: Option<(Cost, Choice)> = None;
        for waived in cores.fewest_waivers(goal.budget.trials) {
            // A core that the last set has shown may rule this one out too.
            if cores.first_missed_by(&waived).is_some() {
                continue;
            }
            let met: Demands = all.difference(&waived).copied().collect();
            match select(knowledge, goal, &met) {
                Ok((selection, goal)) => {
                    let cost = Cost::of(knowledge, &selection, Detours::default());
                    if best.as_ref().is_none_or(|(lowest, _)| cost < *lowest) {
                        best = Some((cost, Choice { selection, waived: Vec::from_iter(waived), goal }));
                    }
                }
                Err(dead_end) if met.is_empty() => return Err(dead_end),
                Err(dead_end) => {
                    cores.is_cut_short |= dead_end.is_cut_short;
                    cores.sets.extend(cores_in(knowledge, goal, met));
                }
            }
        }
        if let Some((_, choice)) = best {
            return Ok(choice);
        }
    }
}

fn select<'g>(
    knowledge: Knowledge,
    goal: &Goal<'g>,
    met: &Demands,
) -> Result<(Selection, Goal<'g>), DeadEnd> {
    let met = Vec::from_iter(met.iter().copied());
    let goal = as_floors(knowledge.options.catalog, goal, &met).map_err(DeadEnd::at)?;
    let options = Options { goal: &goal, ..knowledge.options };
    Ok((one_at_a_time::select(Knowledge { options, ..knowledge })?, goal))
}

/// For a set without a selection: the demands that fail by themselves, or else a subset that cannot be shrunk.
fn cores_in(knowledge: Knowledge, goal: &Goal, mut failing: Demands) -> Vec<Demands> {
    let fails = |set: &Demands| select(knowledge, goal, set).is_err();
    let alone: Vec<Demands> = failing.iter().map(|demand| Demands::from([*demand])).filter(fails).collect();
    if !alone.is_empty() {
        return alone;
    }
    for demand in failing.clone() {
        failing.remove(&demand);
        if failing.is_empty() || !fails(&failing) {
            failing.insert(demand);
        }
    }
    vec![failing]
}

impl Cores {
    fn first_missed_by(&self, waived: &Demands) -> Option<&Demands> {
        self.sets.iter().filter(|core| core.is_disjoint(waived)).min_by_key(|core| core.len())
    }

    /// The smallest sets that have a demand of every core. At most `most` sets of one size are followed up.
    fn fewest_waivers(&mut self, most: usize) -> Vec<Demands> {
        let mut level = BTreeSet::from([Demands::new()]);
        loop {
            let mut enough = Vec::new();
            let mut larger = BTreeSet::new();
            for waived in level {
                let Some(core) = self.first_missed_by(&waived) else {
                    enough.push(waived);
                    continue;
                };
                for &demand in core {
                    larger.insert(waived.iter().copied().chain([demand]).collect::<Demands>());
                }
            }
            if !enough.is_empty() {
                return enough;
            }
            self.is_cut_short |= larger.len() > most;
            level = larger.into_iter().take(most.max(1)).collect();
        }
    }
}

/// The goal with these of its demands as floors and limits, and without the others.
pub fn as_floors<'g>(catalog: &Catalog, goal: &Goal<'g>, met: &[usize]) -> Result<Goal<'g>, Obstacle> {
    let mut strict = Goal { demands: &[], ..goal.clone() };
    if goal.demands.is_empty() {
        return Ok(strict);
    }
    let waived = (0..goal.demands.len()).filter(|position| !met.contains(position));
    strict.excused.extend(waived.filter_map(|position| goal.demands[position].cause()));
    let mut by_module: BTreeMap<Name, Vec<&Demand>> = BTreeMap::new();
    for demand in met.iter().map(|position| &goal.demands[*position]) {
        by_module.entry(demand.module().path).or_default().push(demand);
        if let Demand::Clear(_, advisory) = demand {
            strict.cleared.push(advisory);
        }
    }
    for (path, demands) in by_module {
        strict.floors.insert(path, floor(catalog, goal, path, &demands)?);
    }
    // A pin moves only for a demand.
    strict.pins.retain(|path| strict.floors.contains_key(path));
    // One that follows a pinned parent takes that along.
    let parents = Vec::from_iter(strict.pins.iter().filter_map(|path| catalog.parent_of(*path)));
    strict.pins.extend(parents.into_iter().filter(|parent| catalog.standing(*parent) == Standing::Pinned));
    Ok(strict)
}

/// The lowest version of a module that meets all these demands on it.
fn floor(catalog: &Catalog, goal: &Goal, path: Name, demands: &[&Demand]) -> Result<Version, Obstacle> {
    let (candidates, present) = (catalog.candidates(path), catalog.present(path));
    let mut later = candidates.iter().copied().filter(|version| Some(*version) >= present);
    let lowest = later.find(|version| demands.iter().all(|demand| demand.allows(*version)));
    let is_met_already = lowest.is_some() && lowest == present;
    let can_move = matches!(catalog.standing(path), Standing::Free | Standing::Following)
        || goal.pins.contains(&path)
        || catalog.is_released_pin(path);
    if !is_met_already && !can_move {
        return Err(Obstacle::Replaced);
    }
    if let Some(version) = lowest {
        return Ok(version);
    }
    catalog.store().listing(path).map_err(Obstacle::Unavailable)?;
    // The last demand is the one that is asked about, and another may cover the releases that meet it.
    let last = demands[demands.len() - 1];
    let Some(&version) = candidates.iter().find(|version| last.allows(**version)) else {
        return Err(Obstacle::NoRelease);
    };
    match demands.iter().find(|demand| !demand.allows(version)) {
        Some(Demand::Clear(_, advisory)) => Err(Obstacle::Limit(Limit::Affected(advisory.id))),
        _ => Err(Obstacle::NoRelease),
    }
}
