//! The least change that meets as many demands as can be met together.

use std::collections::BTreeMap;

use super::descent::descend;
use crate::formats::module::major_fits;
use crate::io::progress;
use crate::solve::catalog::Catalog;
use crate::solve::propose::Solution;
use crate::solve::{Budget, DeadEnd, Demand, Goal, Solver, Trial};

pub struct LeastChange {
    /// Absent if nothing moves.
    pub trial: Option<Trial>,
    /// By the position of the demand.
    pub unmet: BTreeMap<usize, DeadEnd>,
}

/// Meets as many of the goal's demands as it can, and gives each of the others its reason.
pub fn meet(solver: &mut Solver, goal: &Goal) -> LeastChange {
    let demands = goal.demands;
    progress::during("listing versions", || {
        solver.catalog.fetch_candidates(demands.iter().map(|demand| demand.module().path))
    });
    for demand in demands {
        hint(&solver.catalog, demand);
    }
    let budget = Budget { trials: goal.budget.trials.saturating_add(demands.len()), ..goal.budget };
    let activity = format!("trying to meet {} demands", demands.len());
    let mut best = progress::during(activity, || solver.solve(&Goal { budget, ..goal.clone() })).ok();
    let waived = match &best {
        Some(solution) => solution.waived.clone(),
        None => Vec::from_iter(0..demands.len()),
    };
    let mut met: Vec<usize> = (0..demands.len()).filter(|position| !waived.contains(position)).collect();
    let mut unmet = BTreeMap::new();
    for position in waived {
        match meet_one_more(solver, goal, &met, position) {
            Ok(further) => {
                met.push(position);
                best = Some(further);
            }
            Err(dead_end) => _ = unmet.insert(position, dead_end),
        }
    }
    if let Ok(reached) = solver.insisting_on(goal, &met) {
        best = best.map(|solution| descend(solver, &reached, solution));
    }
    let trial = best.map(|solution| solution.trial);
    LeastChange { trial: trial.filter(|trial| !trial.proposal.is_empty()), unmet }
}

/// If the demand cannot be met even by itself, that is the better explanation.
fn meet_one_more(
    solver: &mut Solver,
    goal: &Goal,
    met: &[usize],
    position: usize,
) -> Result<Solution, DeadEnd> {
    let goal = Goal { asked_about: Some(goal.demands[position].module().path), ..goal.clone() };
    let alone = solver.insisting_on(&goal, &[position])?;
    if solver.seems_hopeless(&alone) {
        solver.solve(&alone)?;
    }
    let together = solver.insisting_on(&goal, &[met, &[position]].concat())?;
    solver.solve(&together)
}

/// A proxy may serve the version that a demand names without listing it.
fn hint(catalog: &Catalog, demand: &Demand) {
    let (module, advisory) = match demand {
        Demand::AtLeast(floor) => return catalog.hint(*floor),
        Demand::Clear(module, advisory) | Demand::End(module, advisory) => (module, advisory),
    };
    let has_release = catalog.candidates(module.path).iter().any(|version| demand.is_met_by(*version));
    for fixed in advisory.fixes_above(module.version) {
        // A scanner may name the fix of another major. A commit is taken only where no tag follows it.
        if major_fits(&module.path, fixed) && (!has_release || !fixed.is_prerelease()) {
            catalog.hint(module.at(fixed));
        }
    }
}
