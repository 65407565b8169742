//! The one step that serves all the errors of a report.

use super::repository::{Coverage, Repository};
use super::session::Session;
use crate::findings::{Advice, Finding, Fix, Report, Severity};
use crate::formats::Module;
use crate::formats::module::split_major;
use crate::report::{fixes, plans};
use crate::resolve::Edit;
use crate::resolve::scenario::commands;
use crate::rules::Analysis;
use crate::solve::Task;
use crate::solve::fixes::plan::Plan;

pub fn find(
    session: &Session,
    repository: &Repository,
    parts: &[Analysis],
    report: &Report,
) -> Option<Advice> {
    let is_error = |finding: &&Finding| finding.counts() && finding.severity == Severity::Error;
    let best: Vec<Option<&Fix>> =
        report.findings.iter().filter(is_error).map(|error| error.fixes.first()).collect();
    let together = &parts[..repository.parts.iter().filter(|part| part.role != Coverage::Detached).count()];
    if best.is_empty() || together.is_empty() || session.settings.no_fixes {
        return None;
    }
    let is_mending =
        |fix: &Option<&Fix>| fix.is_some_and(|fix| !fix.commands.is_empty() && !fix.kind.is_retreat());
    let mend = || match best[..] {
        [Some(only)] => Some(of_fix(only)),
        _ => joint_plan(session, together),
    };
    let is_common = |fix: &&Fix| {
        let mut errors = report.findings.iter().filter(is_error);
        !fix.commands.is_empty()
            && errors.all(|error| error.fixes.iter().any(|other| other.commands == fix.commands))
    };
    let common = || report.findings.iter().find(is_error)?.fixes.iter().find(is_common).map(of_fix);
    let mended = best.iter().all(is_mending).then(mend).flatten();
    mended.or_else(|| other_command(together)).or_else(common)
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
    let older_major = |part: &Analysis, new: Module| {
        let mut direct = part.before.as_ref()?.direct_paths().into_iter();
        direct.find(|old| *old != new.path && split_major(old).0 == split_major(&new.path).0)
    };
    let mut assumed =
        parts.iter().flat_map(|part| part.outcome.scenario.assumed.iter().map(move |new| (part, new.module)));
    assumed.find_map(|(part, new)| Some(plans::use_migrate(older_major(part, new)?, new, parts.len() > 1)))
}
