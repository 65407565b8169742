//! The fixes for a finding, and the plan for all errors.
//!
//! Start at [`FixFinder::for_finding`]. It tries `lagging_pins` and `versions` first, then `directives` and
//! `exclusions`, and last `holds` and `drops`. Each that passes its trial is a [`TriedFix`], which `ranking` puts
//! in order. `effort` shares the budget out. `plan` is for `modclash fix` and `modclash migrate`: it tries
//! `by_versions` for all errors at once, and else joins fixes `one_by_one`.

mod by_versions;
mod directives;
mod drops;
mod effort;
mod exclusions;
mod holds;
pub mod lagging_pins;
mod one_by_one;
pub mod plan;
mod ranking;
pub(super) mod removal;
mod side_effects;
pub mod test_failures;
pub mod tried_fix;
mod versions;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use effort::Effort;
use tried_fix::{Action, TriedFix};

use super::{Budget, Evaluator, Goal, Obstacle, PartId, RuledOut, Solver, Task, Trial};
use crate::findings::Severity;
use crate::formats::{Name, Set};
use crate::io::progress;
use crate::rules::{Analysis, Cause, Diagnosis, Problem};

/// Something that does not work.
pub enum Attempt {
    Versions(RuledOut),
    /// No other release of these named modules helps.
    Hold(Vec<Name>),
    Directive(Action, Obstacle),
    /// The real go fails on it, in these words.
    Rejected(Box<TriedFix>, String),
}

#[derive(Default)]
pub struct FoundFixes {
    /// The best one first.
    pub fixes: Vec<TriedFix>,
    pub tried: Vec<Attempt>,
    /// The search ended before it had found a plain fix, or shown that there is none.
    pub is_cut_short: bool,
    /// The causes of the finding.
    pub ends: Set<Cause>,
}

pub struct FixFinder<'a> {
    base: &'a [Analysis],
    task: Task,
    /// Whether a fix may hold what the user asked for, or drop a dependency.
    retreats: bool,
    /// A hold that ends all the errors of the user's change.
    common_hold: OnceCell<Option<Trial>>,
}

/// The work on one finding.
struct FindingSearch<'a> {
    base: &'a [Analysis],
    /// The project in which the finding was met first.
    part: PartId,
    target: &'a Diagnosis,
    evaluator: &'a Evaluator<'a>,
    solver: Solver<'a>,
    goal: Goal<'a>,
    found: FoundFixes,
}

/// Whether fixes are looked for: for errors and warnings that can fail this run. A failing test has its
/// own, which need a run of the tests.
pub fn is_searched(diagnosis: &Diagnosis) -> bool {
    let finding = &diagnosis.finding;
    finding.counts()
        && finding.severity >= Severity::Warning
        && !matches!(diagnosis.problem, Problem::Unsearched | Problem::Tests(_))
}

/// The goal that every fix starts from: raise as little as possible, and leave what the user named.
fn least_change<'a>(base: &[Analysis], budget: Budget) -> Goal<'a> {
    let fixed = base.iter().flat_map(|part| &part.named).map(|named| named.path).collect();
    Goal { fixed, raises: true, budget, ..Goal::default() }
}

impl<'a> FixFinder<'a> {
    pub fn new(base: &'a [Analysis], task: Task) -> Self {
        Self { base, task, retreats: true, common_hold: OnceCell::new() }
    }

    fn without_retreats(self) -> Self {
        Self { retreats: false, ..self }
    }

    fn diagnoses(&self) -> impl Iterator<Item = &'a Diagnosis> + use<'a> {
        self.base.iter().flat_map(|part| &part.diagnoses)
    }

    fn evaluator<'d>(&self, targets: impl IntoIterator<Item = &'d Diagnosis>) -> Evaluator<'a> {
        Evaluator::new(self.base, targets).with_own_errors(self.task.own_errors)
    }

    /// `targets` are one finding, as each project of the repository has it. `part` has the first.
    pub fn for_finding(&self, part: PartId, targets: &[&Diagnosis]) -> FoundFixes {
        let target = targets[0];
        let evaluator = &self.evaluator(targets.iter().copied());
        let errors = self.diagnoses().filter(|found| is_searched(found) && found.is_error());
        let errors: BTreeSet<_> = errors.map(|found| &found.finding.message).collect();
        let (mut effort, mut budget) = effort::share(self.task.budget, errors.len());
        if !targets.iter().any(|found| found.is_error()) {
            budget = effort::for_warning(budget);
        }
        // A plan has no hold to fall back on.
        if effort == Effort::Hurried && !self.retreats {
            effort = Effort::BestFix;
        }
        let ends = targets.iter().flat_map(|found| found.causes.clone()).collect();
        let mut search = FindingSearch {
            base: self.base,
            part,
            target,
            evaluator,
            solver: Solver::new(evaluator),
            goal: least_change(self.base, budget),
            found: FoundFixes { ends, ..FoundFixes::default() },
        };
        progress::during(format!("searching for fixes of {}", target.finding.rule.name()), || {
            self.run(&mut search, effort)
        });
        FoundFixes { fixes: ranking::ranked(self.base, target, search.found.fixes), ..search.found }
    }

    fn run(&self, search: &mut FindingSearch, effort: Effort) {
        search.let_pins_catch_up();
        if effort == Effort::Hurried {
            search.raise_in_a_hurry();
        } else if !matches!(search.target.problem, Problem::NeedsGo(_)) {
            search.move_versions(effort);
            if effort == Effort::Alternatives || !search.has_plain_fix() {
                search.edit_directives();
            }
        }
        if !self.retreats || (effort == Effort::Hurried && !search.target.is_error()) {
            return;
        }
        self.hold(search);
        if effort != Effort::Hurried || search.found.fixes.is_empty() {
            search.drop_dependencies();
        }
    }
}

impl<'a> FindingSearch<'a> {
    fn analysis(&self) -> &'a Analysis {
        &self.base[self.part]
    }

    fn has_plain_fix(&self) -> bool {
        self.found.fixes.iter().any(|tried| tried.fix.cost.reaches_consumers)
    }

    /// Whether a fix may touch the module.
    fn is_free(&self, path: Name) -> bool {
        !self.goal.fixed.contains(&path) && !self.analysis().outcome.project.is_own(path)
    }

    fn keep(&mut self, action: Action, trial: Trial) {
        self.found.fixes.push(TriedFix::new(self.base, &self.target.finding.modules, action, trial));
    }
}
