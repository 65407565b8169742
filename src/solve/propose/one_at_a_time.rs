//! Ends the known findings one after the other.
//!
//! Where that fails because of choices made for others, the finding joins a group that is solved first and
//! together. So fifty findings cost fifty small searches, and a selection is still found whenever there is one.

use std::collections::BTreeSet;

use super::cheapest::cheapest;
use super::lessons::Knowledge;
use super::select::Selection;
use crate::formats::Module;
use crate::rules::Cause;
use crate::solve::{DeadEnd, Direction, Role};

/// So few findings are solved together from the start, which finds the least change for all of them.
const FEW_FINDINGS: usize = 3;

struct Findings<'a> {
    knowledge: Knowledge<'a>,
    start: Selection,
    /// Those that the start has.
    open: BTreeSet<Cause>,
}

/// The preferred selection that nothing known rules out, for a goal without demands.
pub fn select(knowledge: Knowledge) -> Result<Selection, DeadEnd> {
    let start = knowledge.options.start().map_err(DeadEnd::at)?;
    let findings = Findings { knowledge, open: knowledge.open_causes(&start), start };
    findings.fetch_ahead();
    let mut group = BTreeSet::new();
    if findings.open.len() <= FEW_FINDINGS {
        group.clone_from(&findings.open);
    }
    loop {
        let (cause, dead_end) = match findings.end_the_rest(findings.end_together(&group)?) {
            Ok(selection) => return Ok(without_needless_choices(knowledge, selection)),
            Err(stuck) => *stuck,
        };
        if !findings.open.contains(&cause) || !group.insert(cause) {
            return Err(dead_end);
        }
        findings.end_only(&BTreeSet::from([cause]))?;
    }
}

impl Findings<'_> {
    fn end_only(&self, causes: &BTreeSet<Cause>) -> Result<Selection, DeadEnd> {
        let tolerated = self.open.difference(causes).copied().collect();
        cheapest(self.knowledge, self.start.clone(), &tolerated)
    }

    /// If one of the group has no way out even by itself, that is the better explanation.
    fn end_together(&self, group: &BTreeSet<Cause>) -> Result<Selection, DeadEnd> {
        let joint = self.end_only(group);
        if joint.is_err() && group.len() > 1 {
            for &cause in group {
                self.end_only(&BTreeSet::from([cause]))?;
            }
        }
        joint
    }

    /// Fails with the first finding that the choices so far leave no way out of.
    fn end_the_rest(&self, mut selection: Selection) -> Result<Selection, Box<(Cause, DeadEnd)>> {
        loop {
            let mut others = self.knowledge.open_causes(&selection);
            let Some(cause) = others.pop_first() else { return Ok(selection) };
            selection = cheapest(self.knowledge, selection, &others).map_err(|dead_end| (cause, dead_end))?;
        }
    }

    /// Gets in one go the version lists of all parties, and for many findings also the next release of each user.
    fn fetch_ahead(&self) {
        let Knowledge { options, lessons } = self.knowledge;
        let conflicts = lessons.conflicts.iter().filter(|conflict| self.open.contains(&conflict.cause));
        let mut parties = Vec::from_iter(conflicts.flat_map(|conflict| &conflict.terms));
        parties.retain(|term| term.role.is_party() && options.can_move(term.module.path));
        options.catalog.fetch_candidates(parties.iter().map(|term| term.module.path));
        if self.open.len() <= FEW_FINDINGS {
            return;
        }
        let mut next: Vec<Module> = Vec::new();
        for term in parties {
            if term.role == Role::User && !self.start.named.contains_key(&term.module.path) {
                next.extend(options.releases(term.module, Direction::Up).first());
            }
        }
        options.catalog.store().fetch_trees(&next);
    }
}

/// A choice for one finding can make an earlier one unnecessary.
fn without_needless_choices(knowledge: Knowledge, mut selection: Selection) -> Selection {
    for path in selection.chosen.clone() {
        if Some(path) != knowledge.options.goal.first
            && let Some(fewer) = knowledge.options.unchoose(&selection, path)
            && knowledge.first_obstacle(&fewer).is_none()
        {
            selection = fewer;
        }
    }
    selection
}
