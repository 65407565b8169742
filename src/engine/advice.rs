//! The one step that serves all the errors of a report.

use super::session::Session;
use crate::findings::{Advice, Finding, Fix, Rule};
use crate::formats::Name;
use crate::formats::module::split_major;
use crate::report::{fixes, plans};
use crate::resolve::Edit;
use crate::resolve::scenario::commands;
use crate::rules::Analysis;
use crate::solve::Task;
use crate::solve::fixes::plan::Plan;

/// `parts` are the projects that are searched together.
pub fn find(session: &Session, parts: &[Analysis], findings: &[Finding]) -> Option<Advice> {
    let errors: Vec<&Finding> = findings.iter().filter(|finding| finding.counts_as_error()).collect();
    if errors.is_empty() || parts.is_empty() || session.settings.no_fixes {
        return None;
    }
    // Only the fixes of a failing test have had a run.
    if errors.iter().any(|error| error.rule == Rule::TestFailure) {
        return common_fix(&errors);
    }
    mend_all(session, parts, &errors).or_else(|| other_command(parts)).or_else(|| common_fix(&errors))
}

/// One step for errors that can each be mended without giving anything up.
fn mend_all(session: &Session, parts: &[Analysis], errors: &[&Finding]) -> Option<Advice> {
    let best: Vec<&Fix> = errors.iter().map(|error| error.fixes.first()).collect::<Option<_>>()?;
    if best.iter().any(|fix| fix.commands.is_empty() || fix.kind.is_retreat()) {
        return None;
    }
    match best[..] {
        [only] => Some(of_fix(only)),
        _ => joint_plan(session, parts),
    }
}

/// The best fix that every error offers.
fn common_fix(errors: &[&Finding]) -> Option<Advice> {
    for fix in &errors.first()?.fixes {
        let is_common =
            errors.iter().all(|error| error.fixes.iter().any(|other| other.commands == fix.commands));
        if is_common && !fix.commands.is_empty() {
            return Some(of_fix(fix));
        }
    }
    None
}

fn of_fix(fix: &Fix) -> Advice {
    Advice { summary: fixes::with_cost(fix), commands: fix.commands.clone() }
}

fn joint_plan(session: &Session, parts: &[Analysis]) -> Option<Advice> {
    let plan = Plan::by_versions_alone(parts, Task::new(session.settings.budget))?;
    let outcomes: Vec<_> = plan.parts.iter().map(|part| &part.outcome).collect();
    let summary = fixes::with_cost(&fixes::fix(plan.steps.first()?, None));
    Some(Advice { summary, commands: commands::for_outcomes(&outcomes) })
}

/// `upgrade` and `migrate` do what such a `go get` was meant to.
fn other_command(parts: &[Analysis]) -> Option<Advice> {
    let mut steps = parts.iter().flat_map(|part| &part.outcome.scenario.steps);
    if steps.any(|step| matches!(&step.edit, Edit::Get(request) if request.update.is_some())) {
        return Some(plans::use_upgrade(parts.len() > 1));
    }
    for part in parts {
        for assumption in &part.outcome.scenario.assumed {
            if let Some(old) = other_major(part, assumption.module.path) {
                return Some(plans::use_migrate(old, assumption.module, parts.len() > 1));
            }
        }
    }
    None
}

/// Another major of this module that the project required directly before the change.
fn other_major(part: &Analysis, new: Name) -> Option<Name> {
    let mut direct = part.before.as_ref()?.direct_paths().into_iter();
    direct.find(|old| *old != new && split_major(old).0 == split_major(&new).0)
}
