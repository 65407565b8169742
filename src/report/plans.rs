//! What is said about a plan as a whole, and about what has become of it.

use crate::findings::{Advice, FixPlan};
use crate::formats::text::{count, listing};
use crate::formats::{Module, Name};
use crate::rules::Analysis;

pub const UNSURE: &str = "Too much could not be read to be sure of a plan, so nothing was written.";

pub const IN_STEP: &str = "Modules that agree on a version are kept in step. `modclash -C FOLDER fix` mends one alone, which may be simpler.";

/// For a project in which tidy fails with the plan and without it.
pub fn broken_before(part: &Analysis) -> String {
    let findings = part.diagnoses.iter().map(|found| &found.finding);
    let stopping = findings.filter(|finding| finding.stops_go()).map(|finding| &finding.message);
    let cause = match listing(stopping, 2) {
        messages if messages.is_empty() => messages,
        messages => format!(": {messages}"),
    };
    format!(
        "The plan cannot be written, because go mod tidy failed before it too{cause}. Run `modclash fix` first."
    )
}

pub fn not_imported_yet(module: Module) -> String {
    format!("go mod tidy will drop {} again until the project imports it.", module.path)
}

/// What has become of a plan that is fit to be written.
pub fn outcome(plan: &FixPlan, writes: bool) -> String {
    match (plan.commands.is_empty(), writes, plan.written.is_empty()) {
        (true, ..) | (_, true, true) => "There is nothing to change.".to_owned(),
        (_, false, _) => "Nothing was written; --write applies the plan.".to_owned(),
        _ => format!("Wrote {}.", listing(&plan.written, 6)),
    }
}

pub fn end_of_fix(plan: &FixPlan, errors_left: usize, writes: bool, is_blind: bool) -> String {
    match (plan.complete, plan.written.is_empty()) {
        (false, _) if is_blind => UNSURE.to_owned(),
        (false, _) => format!(
            "No plan was found that mends everything ({} left), so nothing was written. A hold or a drop is yours to choose.",
            count(errors_left, "error")
        ),
        (true, true) => outcome(plan, writes),
        (true, false) => format!("{} No error is left.", outcome(plan, writes)),
    }
}

fn advice(summary: &str, arguments: &[&str], is_recursive: bool) -> Advice {
    let words = ["modclash"].iter().chain(arguments).chain(is_recursive.then_some(&"--recursive"));
    Advice { summary: summary.to_owned(), commands: vec![words.map(|word| (*word).to_owned()).collect()] }
}

pub fn use_upgrade(is_recursive: bool) -> Advice {
    advice("take the newest versions that compile instead", &["upgrade"], is_recursive)
}

pub fn use_migrate(old: Name, new: Module, is_recursive: bool) -> Advice {
    let summary = "plan the whole move, with the project's imports";
    advice(summary, &["migrate", &old, &new.argument()], is_recursive)
}
