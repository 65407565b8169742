//! Pins that a change has left behind their parent. To let them catch up is less than any raise, so it comes first.

use super::FindingSearch;
use super::plan::{Plan, diagnosed, errors};
use super::tried_fix::{Action, TriedFix};
use crate::findings::Finding;
use crate::formats::{Module, Version, distinct};
use crate::resolve::Outcome;
use crate::resolve::pins::{Family, Following};
use crate::resolve::releases::versions;
use crate::rules::Analysis;
use crate::solve::search::pins::{bypassed, families, lagging, parent_in};
use crate::solve::search::proposal::Proposal;
use crate::solve::{Evaluator, Task};

/// What `fix` adds to the user's own edits, which `asked` have made: the pins of each parent that those move, and
/// the parent of each pin that they name.
pub fn with_the_change(present: &[Analysis], asked: &[Analysis]) -> Proposal {
    let mut proposal = Proposal::default();
    for (part, family) in families(asked) {
        let Some(release) = parent_in(&asked[part].outcome, family) else { continue };
        if release != family.parent.version
            || is_newly_bypassed(&present[part].outcome, &asked[part].outcome, family)
        {
            proposal.parents.push(family.parent.at(release));
        } else if let Some(needed) = release_for_named_pins(&asked[part], family) {
            proposal.parents.push(family.parent.at(needed));
            if needed != release {
                proposal.versions.push(family.parent.at(needed));
            }
        }
    }
    Proposal { parents: distinct(proposal.parents), versions: distinct(proposal.versions), ..proposal }
}

fn is_newly_bypassed(before: &Outcome, after: &Outcome, family: &Family) -> bool {
    let [old, new] = [before, after].map(|outcome| bypassed(outcome, family, &Following::default()));
    new.iter().any(|release| !old.contains(release))
}

/// `None` if no pin is named above its version, or if the parent has to stay.
fn release_for_named_pins(asked: &Analysis, family: &Family) -> Option<Version> {
    let (parent, scope) = (family.parent, asked.outcome.view().scope());
    let mut floors = asked.named.clone();
    floors.retain(|named| family.has(named.path) && scope.in_effect(*named).version < named.version);
    if floors.is_empty() || family.is_copied() {
        return None;
    }
    let mut releases = vec![parent.version];
    if scope.replacement(parent).is_none() && !asked.outcome.is_named(parent.path) {
        let later = versions::later_releases(scope.store(), parent).unwrap_or_default();
        releases.extend(later.iter().map(|release| release.version));
    }
    floors.iter().filter_map(|floor| family.first_release_for(*floor, &releases)).max()
}

/// The parents whose pins lag behind them, among the families that `matters` picks.
fn parents_ahead(base: &[Analysis], matters: impl Fn(&Analysis, &Family) -> bool) -> Vec<Module> {
    let mut parents = Vec::new();
    for (part, family) in families(base).filter(|(part, family)| matters(&base[*part], family)) {
        let outcome: &Outcome = &base[part].outcome;
        if !lagging(outcome, family).is_empty() {
            parents.extend(parent_in(outcome, family).map(|release| family.parent.at(release)));
        }
    }
    distinct(parents)
}

fn involves(finding: &Finding, family: &Family) -> bool {
    finding.modules.iter().any(|module| module.path == family.parent.path || family.has(module.path))
}

fn has_moved(part: &Analysis, family: &Family) -> bool {
    parent_in(part.earliest(), family) != parent_in(&part.outcome, family)
}

impl FindingSearch<'_> {
    pub fn let_pins_catch_up(&mut self) {
        let parents = parents_ahead(self.base, |_, family| involves(&self.target.finding, family));
        if !parents.is_empty() {
            self.attempt(Action::FollowParents(parents.clone()), Proposal::of_parents(parents));
        }
    }
}

/// The plan that starts with the pins whose parent the change has moved, or that have a part in an error. `rest`
/// makes the plan from there. `None` if there are no such pins, or if errors are left that way.
pub fn caught_up(base: &[Analysis], task: Task, rest: impl Fn(&[Analysis]) -> Plan) -> Option<Plan> {
    let errors = errors(base, task.own_errors);
    let parents = parents_ahead(base, |part, family| {
        has_moved(part, family) || errors.iter().any(|(_, error)| involves(&error.finding, family))
    });
    if parents.is_empty() {
        return None;
    }
    let evaluator = Evaluator::new(base, []).with_own_errors(task.own_errors);
    let trial = evaluator.evaluate(&Proposal::of_parents(parents.clone())).ok()?;
    let mut plan = rest(&diagnosed(base, &trial));
    plan.steps.insert(0, TriedFix::new(base, &parents, Action::FollowParents(parents.clone()), trial));
    (plan.errors_left() == 0).then_some(plan)
}
