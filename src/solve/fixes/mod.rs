//! The fixes for one finding. The best is worked out in full, and little is spent on the alternatives.

mod directives;
pub mod plan;
pub(super) mod removal;
pub mod tried_fix;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::collections::BTreeSet;

use super::search::goal::Budget;
use super::search::proposal::Proposal;
use super::{DeadEnd, Evaluator, Goal, Obstacle, OwnErrors, Role, RuledOut, Solver, Task, Trial};
use crate::findings::Severity;
use crate::formats::{GoVersion, Name, Set, distinct};
use crate::io::progress;
use crate::resolve::{Edit, Wish};
use crate::rules::{Analysis, Cause, Diagnosis, Problem, changes};
use tried_fix::{Action, TriedFix, effective};

/// With more findings than this, each gets only its best fix and the last resorts.
const FEW_FINDINGS: usize = 3;
/// Many findings share the budget. With a smaller share than this, only raises are tried for each.
const THOROUGH_SHARE: usize = 15;
const SMALLEST_SHARE: usize = 4;

/// Something that does not work.
pub enum Attempt {
    Versions(RuledOut),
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
    /// The budget ended the search before it had found a plain fix, or shown that there is none.
    pub is_cut_short: bool,
    pub ends: Set<Cause>,
}

/// Whether fixes are looked for: for errors and warnings that can fail this run.
pub fn is_searched(diagnosis: &Diagnosis) -> bool {
    let finding = &diagnosis.finding;
    finding.counts()
        && finding.severity >= Severity::Warning
        && !matches!(diagnosis.problem, Problem::Unsearched)
}

/// The limits of every fix: what the user named stays.
pub fn least_change<'a>(base: &[Analysis], budget: usize) -> Goal<'a> {
    let fixed = base.iter().flat_map(|part| &part.named).map(|named| named.path).collect();
    Goal { fixed, raises: true, budget: Budget::of(budget), ..Goal::default() }
}

/// The part that the module which a solution moves has in the findings that it ends.
pub fn role_in(solver: &Solver, trial: &Trial) -> Role {
    let first = solver.conflicts().first().map(|conflict| conflict.cause);
    let terms = solver
        .conflicts()
        .iter()
        .take_while(|conflict| Some(conflict.cause) == first)
        .flat_map(|conflict| &conflict.terms);
    let is_raised = |path: Name| {
        trial
            .proposal
            .versions
            .iter()
            .any(|module| module.path == path && Some(module.version) > solver.catalog.present(path))
    };
    terms.filter(|term| is_raised(term.module.path)).map(|term| term.role).min().unwrap_or(Role::Requirer)
}

pub struct FixFinder<'a> {
    base: &'a [Analysis],
    budget: usize,
    own_errors: OwnErrors,
    retreats: bool,
    /// A hold that ends all the errors of the user's change.
    common_hold: OnceCell<Option<Trial>>,
}

/// The work on one finding.
pub(super) struct Case<'a> {
    pub base: &'a [Analysis],
    /// The project in which the finding was met first.
    pub part: &'a Analysis,
    pub target: &'a Diagnosis,
    pub evaluator: &'a Evaluator<'a>,
    pub solver: Solver<'a>,
    pub goal: Goal<'a>,
    pub offer: FoundFixes,
}

impl<'a> FixFinder<'a> {
    pub fn new(base: &'a [Analysis], Task { budget, own_errors }: Task) -> Self {
        Self { base, budget, own_errors, retreats: true, common_hold: OnceCell::new() }
    }

    /// Then nothing that the user asked for is held, and no dependency is dropped.
    pub fn without_retreats(self) -> Self {
        Self { retreats: false, ..self }
    }

    fn diagnoses(&self) -> impl Iterator<Item = &'a Diagnosis> + use<'a> {
        self.base.iter().flat_map(|part| &part.diagnoses)
    }

    /// `targets` are one finding, as each project of the repository has it.
    pub fn for_finding(&self, part: usize, targets: &[&Diagnosis]) -> FoundFixes {
        progress::during(format!("searching for fixes: {}", targets[0].finding.message), || {
            let evaluator =
                &Evaluator::new(self.base, targets.iter().copied()).with_own_errors(self.own_errors);
            let (base, target, goal) = (self.base, targets[0], least_change(self.base, self.budget));
            let offer = FoundFixes {
                ends: targets.iter().flat_map(|found| found.causes.clone()).collect(),
                ..FoundFixes::default()
            };
            let mut case = Case {
                base,
                part: &base[part],
                target,
                evaluator,
                solver: Solver::new(evaluator),
                goal,
                offer,
            };
            let messages: BTreeSet<_> = self
                .diagnoses()
                .filter(|found| is_searched(found) && found.is_error())
                .map(|found| &found.finding.message)
                .collect();
            let (wants_more, share) = (messages.len() <= FEW_FINDINGS, self.budget / messages.len().max(1));
            if !wants_more {
                case.goal.budget = Budget::of(share.max(SMALLEST_SHARE).min(self.budget));
            }
            let is_hurried = !wants_more && share < THOROUGH_SHARE && self.retreats;
            if is_hurried {
                case.solve(&case.goal.clone(), true);
                case.offer.is_cut_short = !case.has_plain_fix();
            } else if !matches!(target.problem, Problem::NeedsGo(_)) {
                case.move_versions(wants_more);
                if wants_more || !case.has_plain_fix() {
                    case.edit_directives();
                }
            }
            if self.retreats && (target.is_error() || !is_hurried) {
                self.hold(&mut case);
                if !is_hurried || case.offer.fixes.is_empty() {
                    case.give_up();
                }
            }
            FoundFixes { fixes: tried_fix::ranked(base, target, case.offer.fixes), ..case.offer }
        })
    }

    /// Takes the newest versions of what the user's change moves with which the finding is gone.
    fn hold(&self, case: &mut Case) {
        let go = if let Problem::NeedsGo(go) = case.target.problem { Some(go) } else { None };
        let errors = || self.diagnoses().filter(|found| found.is_error() && found.finding.counts());
        let together = |also: Option<&Diagnosis>| {
            self.newest_that_work(
                &Evaluator::new(self.base, errors().map(|error| error as &Diagnosis).chain(also))
                    .with_own_errors(self.own_errors),
                go,
            )?
            .ok()
        };
        // If some versions also end the change's other errors, those are taken.
        let common = match (
            errors().any(|error| error.causes.iter().any(|cause| !case.offer.ends.contains(cause))),
            case.target.is_error(),
        ) {
            (true, true) => self.common_hold.get_or_init(|| together(None)).clone(),
            (true, false) => together(Some(case.target)),
            _ => None,
        };
        match common.map(Ok).or_else(|| self.newest_that_work(case.evaluator, go)) {
            Some(Ok(trial)) => case.keep(Action::Hold, trial),
            Some(Err(dead_end)) => {
                let paths = distinct(self.base.iter().flat_map(|part| &part.named).map(|named| named.path));
                case.offer.tried.extend((!dead_end.is_cut_short).then_some(Attempt::Hold(paths)));
            }
            None => {}
        }
    }

    /// `None` if the user has asked for no change of version.
    fn newest_that_work(
        &self,
        evaluator: &Evaluator,
        go: Option<GoVersion>,
    ) -> Option<Result<Trial, DeadEnd>> {
        let (mut wanted, mut removed) = (BTreeMap::new(), Vec::new());
        for (part, before) in self.base.iter().filter_map(|part| Some((part, part.before.as_ref()?))) {
            let outcome = &part.outcome;
            let updates = outcome.scenario.steps.iter().any(|step| matches!(&step.edit, Edit::Get(request) if request.update.is_some() || request.queries.iter().any(|query| query.pattern == "all")));
            let updated = outcome
                .state
                .manifests
                .iter()
                .chain(&outcome.edited.manifests)
                .flat_map(|manifest| manifest.required())
                .filter(|module| {
                    updates
                        && outcome.graph().is_selected(*module)
                        && (before.graph().selected(module.path).is_some()
                            || changes::cause(before, outcome, outcome.graph(), *module).is_none())
                });
            let moved = updated.chain(part.named.iter().copied()).filter(|module| {
                effective(before, module.path) != Some(module.version)
                    && outcome.view().scope().replacement(*module).is_none()
            });
            wanted.extend(moved.map(|module| (module.path, module.version)));
            removed.extend(
                outcome
                    .named
                    .iter()
                    .filter(|named| named.query.wish == Wish::Gone)
                    .filter_map(|named| before.graph().selection(named.path)),
            );
        }
        let start = self.base.iter().map(Analysis::earliest).collect();
        let mut solver =
            Solver::starting_at(evaluator, start, Proposal { holds: removed.clone(), ..Proposal::default() });
        let lowers = wanted.iter().any(|(path, version)| Some(*version) < solver.catalog.present(*path));
        let goal = Goal { wanted, lowers, go, budget: Budget::of(self.budget), ..Goal::default() };
        (!goal.wanted.is_empty() || !removed.is_empty()).then(|| solver.solve(&goal))
    }
}

impl Case<'_> {
    pub fn has_plain_fix(&self) -> bool {
        self.offer.fixes.iter().any(|remedy| remedy.fix.cost.reaches_consumers)
    }

    pub fn is_free(&self, path: Name) -> bool {
        !self.goal.fixed.contains(&path) && self.part.outcome.project.member(path).is_none()
    }

    pub fn keep(&mut self, action: Action, trial: Trial) {
        self.offer.fixes.push(TriedFix::new(self.base, &self.target.finding.modules, action, trial));
    }

    /// Keeps the solution, or else with `tells` the reasons why there is none.
    fn solve(&mut self, goal: &Goal, tells: bool) {
        match self.solver.solve(goal) {
            Ok(trial) => self.keep(Action::Move(role_in(&self.solver, &trial)), trial),
            Err(dead_end) if tells => {
                let is_told = |new: &RuledOut| {
                    self.offer.tried.iter().any(|old| matches!(old, Attempt::Versions(old) if (old.from.path, old.direction) == (new.from.path, new.direction) && old.versions.len() >= new.versions.len()))
                };
                let news: Vec<RuledOut> =
                    dead_end.ruled_out.into_iter().filter(|new| !is_told(new)).collect();
                self.offer.tried.retain(|old| !matches!(old, Attempt::Versions(old) if news.iter().any(|new| (old.from.path, old.direction) == (new.from.path, new.direction))));
                self.offer.tried.extend(news.into_iter().map(Attempt::Versions));
                self.offer.is_cut_short |= dead_end.is_cut_short;
            }
            Err(_) => {}
        }
    }

    /// Raises come first, then the way down, and then the versions in the project's own `replace` lines.
    fn move_versions(&mut self, wants_more: bool) {
        let up = self.goal.clone();
        let floors = match &self.target.problem {
            Problem::Skew(aligned) => aligned
                .iter()
                .filter(|module| self.is_free(module.path))
                .map(|module| (module.path, module.version))
                .collect(),
            _ => BTreeMap::new(),
        };
        let pins = self.solver.catalog.pinned();
        let has_pin = self.target.finding.modules.iter().any(|module| pins.contains(&module.path));
        let aligned = pins.iter().copied().filter(|path| floors.contains_key(path)).collect();
        self.solve(&Goal { floors, pins: aligned, ..up.clone() }, true);
        let small = self.offer.fixes.first().map(|best| up.budget.small(best.fix.cost.modules_moved));
        if let Some(budget) = small.filter(|_| wants_more) {
            let first =
                self.solver.conflicts().first().map(|conflict| conflict.terms.clone()).unwrap_or_default();
            let is_moved = |path: &Name| self.offer.fixes[0].moves.iter().any(|step| step.path == *path);
            let others: Vec<Name> = distinct(
                first
                    .iter()
                    .filter(|term| term.is_worth_a_try())
                    .map(|term| term.module.path)
                    .filter(|path| !is_moved(path)),
            );
            others
                .into_iter()
                .for_each(|path| self.solve(&Goal { first: Some(path), budget, ..up.clone() }, false));
        }
        if !self.has_plain_fix() {
            self.solve(&Goal { lowers: true, ..up.clone() }, true);
        }
        if has_pin && !self.has_plain_fix() {
            self.solve(&Goal { pins, budget: up.budget.for_pins(), ..up }, true);
        }
    }
}
