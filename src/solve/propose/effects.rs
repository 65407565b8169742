//! What a proposal that has passed does besides its own moves. Only its trial shows that, and each goal has
//! other limits for it.

use std::sync::Arc;

use super::select::Options;
use crate::formats::{GoVersion, Module};
use crate::resolve::{Graph, Outcome};
use crate::rules::moved_pins;
use crate::solve::catalog::Catalog;
use crate::solve::search::patches;
use crate::solve::search::refusal::Refusal;
use crate::solve::{Obstacle, Trial};

#[derive(Default)]
pub struct Effects {
    /// The modules that go.mod gets or that rise in it, with the graph that has them.
    raised: Vec<(Vec<Module>, Arc<Graph>)>,
    /// The highest `go` line among those that rise.
    go_line: Option<GoVersion>,
    lost_patch: Option<Obstacle>,
}

/// A limit that a proposal breaks.
pub struct Breach {
    pub refusal: Refusal,
    /// The module that comes along at a version which is not allowed.
    pub module: Option<Module>,
}

impl Effects {
    pub fn of(catalog: &Catalog, trial: &Trial) -> Self {
        let mut effects = Self::default();
        for (after, start) in trial.outcomes().into_iter().zip(&catalog.start) {
            let mut raised = Vec::new();
            for (new, old) in after.state.manifests.iter().zip(&start.state.manifests) {
                if old.go.is_some() && new.go > old.go {
                    effects.go_line = effects.go_line.max(new.go);
                }
                raised.extend(
                    new.required().filter(|module| old.required_version(module.path) < Some(module.version)),
                );
            }
            raised.retain(|module| catalog.is_free(module.path) && !start.graph().is_selected(*module));
            raised.extend(added_pins(after));
            effects.raised.push((raised, after.graph().clone()));
            effects.lost_patch = effects.lost_patch.or_else(|| patches::check(start, after).err());
        }
        effects
    }

    pub fn breach(&self, options: Options) -> Option<Breach> {
        let goal = options.goal;
        if goal.go.is_none() && goal.limit.is_none() && goal.cleared.is_empty() {
            return None;
        }
        for (modules, graph) in &self.raised {
            for &module in modules {
                if let Err(obstacle) = options.admit(module) {
                    let refusal = Refusal::new(Obstacle::Requires(module, Box::new(obstacle)));
                    return Some(Breach { refusal: refusal.about(module.path, graph), module: Some(module) });
                }
            }
        }
        let obstacle = match (self.go_line, goal.go, &self.lost_patch) {
            (Some(risen), Some(limit), _) if risen > limit => Obstacle::NeedsGo(risen),
            (_, _, Some(lost)) if goal.keeps_patches => lost.clone(),
            _ => return None,
        };
        Some(Breach { refusal: Refusal::new(obstacle), module: None })
    }
}

/// Only a trial shows that go needs a staging module that has had no pin.
fn added_pins(outcome: &Outcome) -> Vec<Module> {
    let lines = moved_pins::of(&[outcome]).into_iter().flat_map(|family| family.lines);
    let added = lines.filter(|line| line.from.is_none());
    added.filter_map(|line| Some(Module::new(line.path, line.to?))).collect()
}
