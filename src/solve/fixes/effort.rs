//! A heuristic for how much of `--budget` each search for a fix gets.
//!
//! A pull request with forty bumps can have twenty errors, and every search can download hundreds of releases.
//! So the best fix is worked out in full, and little is spent on alternatives. A smaller budget rules nothing
//! out, since a search that it ends says so.

use crate::solve::Budget;

/// With more errors than this, they share the budget, and get no alternatives.
const FEW_ERRORS: usize = 3;
/// With a smaller share than this, only raises are tried.
const THOROUGH_SHARE: usize = 15;
/// The least that any search gets.
const SMALLEST_SHARE: usize = 4;
/// A search on the side gets this part of the budget.
const SIDE_SEARCH: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// The best fix of each kind.
    Alternatives,
    /// The best fix, and the last resorts.
    BestFix,
    /// Raises, and one hold for all errors.
    Hurried,
}

/// What each finding of a report with so many errors gets.
pub fn share(budget: usize, errors: usize) -> (Effort, Budget) {
    if errors <= FEW_ERRORS {
        return (Effort::Alternatives, Budget::of(budget));
    }
    let share = budget / errors;
    let effort = if share < THOROUGH_SHARE { Effort::Hurried } else { Effort::BestFix };
    (effort, Budget::of(share.max(SMALLEST_SHARE).min(budget)))
}

/// A warning stops no build, so it is not worth the minutes that the releases of a large module can take.
pub fn for_warning(budget: Budget) -> Budget {
    let trials = on_the_side(budget.trials).max(SMALLEST_SHARE).min(budget.trials);
    Budget { trials, releases: (2 * trials).min(budget.releases), ..budget }
}

/// For what is welcome, and not needed.
pub fn on_the_side(budget: usize) -> usize {
    budget.div_ceil(SIDE_SEARCH)
}

/// For moving a `replace`. One pin of Kubernetes takes its whole family along, with a slow trial for each.
pub fn for_replaces(budget: Budget) -> Budget {
    Budget { trials: on_the_side(budget.trials).max(budget.trials.min(SMALLEST_SHARE)), ..budget }
}

/// For an alternative to a fix that moves this many modules. One that is far away or much larger is of no use.
pub fn for_alternative(budget: Budget, moved: usize) -> Budget {
    Budget {
        trials: budget.trials.min(SMALLEST_SHARE / 2),
        releases: budget.releases.min(SMALLEST_SHARE),
        moves: Some(moved + SMALLEST_SHARE - 1),
    }
}
