//! How many modules an upgrade changes. The headline, the tables and the JSON all count in this way.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Change, Held};
use crate::formats::{Map, Name, distinct};

/// What a change does to the code that is built.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Upgraded,
    Lowered,
    Added,
    Removed,
    /// Nothing is built from the module, or a `replace` keeps its code.
    None,
}

/// A module with its changes, of which a repository may have one for each member.
pub struct ChangedModule<'a> {
    pub path: Name,
    /// The first that any of its changes has.
    pub effect: Effect,
    /// Those with that effect.
    pub changes: Vec<&'a Change>,
}

/// The modules in `changes`. Each counts once, under the first of these that applies to it.
#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Counts {
    pub upgraded: usize,
    /// How many of the upgraded ones are direct dependencies.
    pub direct: usize,
    pub lowered: usize,
    pub added: usize,
    pub removed: usize,
    /// They change only in the module graph, or a `replace` keeps their code.
    pub without_effect: usize,
    /// The modules in `held`, which may have been upgraded too.
    pub held: usize,
}

impl<'a> ChangedModule<'a> {
    /// In the order of the changes.
    pub fn all(changes: &'a [Change]) -> Vec<Self> {
        let mut modules: Vec<Self> = Vec::new();
        let mut positions: Map<Name, usize> = Map::default();
        for change in changes {
            let alone = Self { path: change.path, effect: change.effect(), changes: vec![change] };
            let position = *positions.entry(change.path).or_insert(modules.len());
            match modules.get_mut(position) {
                None => modules.push(alone),
                Some(known) if alone.effect < known.effect => *known = alone,
                Some(known) if alone.effect == known.effect => known.changes.push(change),
                Some(_) => {}
            }
        }
        modules
    }

    pub fn is_direct(&self) -> bool {
        self.changes.iter().any(|change| change.direct)
    }
}

impl Counts {
    pub fn of(changes: &[Change], held: &[Held]) -> Self {
        let mut counts = Self { held: distinct(held.iter().map(|row| row.path)).len(), ..Self::default() };
        for module in ChangedModule::all(changes) {
            match module.effect {
                Effect::Upgraded => {
                    counts.upgraded += 1;
                    counts.direct += usize::from(module.is_direct());
                }
                Effect::Lowered => counts.lowered += 1,
                Effect::Added => counts.added += 1,
                Effect::Removed => counts.removed += 1,
                Effect::None => counts.without_effect += 1,
            }
        }
        counts
    }
}
