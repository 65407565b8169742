//! `fix --repair`: the plan that may edit the project's own code.

use super::WELCOME;
use crate::engine::repairs::own_findings;
use crate::findings::Confidence;
use crate::resolve::scenario::repairs::Wanted;
use crate::rules::Analysis;
use crate::solve::fixes::plan::{Plan, diagnosed};
use crate::solve::{OwnErrors, Task, repairs};

/// `unedited` is the best plan without repairs. It stays if it only raises versions, and a repair beats any other.
pub fn best_plan(parts: &[Analysis], unedited: Plan, task: Task, least: Confidence) -> Plan {
    let starts = repairs::starts_before(parts);
    let with = |wanted: Wanted, task| Plan::make(&repairs::repaired(parts, &starts, &wanted), task, WELCOME);
    let mut plan = unedited;
    if drawbacks(&plan) > Drawbacks::default() {
        let repaired = with(Wanted::all(least), task);
        if drawbacks(&repaired) < drawbacks(&plan) {
            plan = repaired;
        }
    }
    if plan.errors_left() > 0 {
        let partial = with(Wanted::partial(least), Task { own_errors: OwnErrors::Left, ..task });
        let has_own_errors = parts.iter().any(|part| own_findings(part).next().is_some());
        return if has_own_errors || partial.errors_left() < plan.errors_left() { partial } else { plan };
    }
    if let Some(trial) = repairs::without_deprecated(&plan.parts, &starts, &Wanted::all(least)) {
        plan.parts = diagnosed(&plan.parts, &trial);
    }
    plan
}

/// An earlier field weighs more than all later ones.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Drawbacks {
    errors: usize,
    has_directive: bool,
    lowered: usize,
}

fn drawbacks(plan: &Plan) -> Drawbacks {
    let moves = plan.steps.iter().flat_map(|step| &step.moves);
    let lowered = moves.filter(|step| step.to.is_some() && step.to < step.from).count();
    Drawbacks { errors: plan.errors_left(), has_directive: !plan.is_plain(), lowered }
}
