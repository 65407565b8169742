//! Searches again with a higher `--go`, so that a blocked advisory's line names the flag only if that clears it.

use super::item::{Item, State};
use super::{search, status};
use crate::advisories::Database;
use crate::engine::limits::GoLimit;
use crate::engine::rounds::Rounds;
use crate::formats::{GoVersion, Name};
use crate::io::progress;
use crate::report::advisories as words;
use crate::rules::Analysis;
use crate::solve::Obstacle;

struct Blocked<'a> {
    item: &'a mut Item,
    /// It gets the dead ends of the further searches.
    copy: Item,
}

fn needed_go(item: &Item) -> Option<GoVersion> {
    match item.dead_end.as_ref()?.obstacle.root() {
        Obstacle::NeedsGo(go) => Some(*go),
        _ => None,
    }
}

fn lowest_go_line(parts: &[Analysis]) -> Option<GoVersion> {
    let manifests = parts.iter().flat_map(|part| &part.outcome.state.manifests);
    manifests.map(|manifest| manifest.go.unwrap_or_else(GoVersion::undeclared)).min()
}

/// Goes on from the plan, one release of Go at a time. It stops at the one in use, since a newer one would
/// have to be downloaded. An item that another obstacle blocks takes part too, as a way round that may need it.
pub fn try_higher(rounds: &Rounds, database: &Database, items: &mut [Item]) {
    let store = &rounds.session.store;
    let Some(in_use) = store.go.as_ref().map(|go| go.version) else { return };
    let state = State::of(&rounds.current);
    let mut open = Vec::new();
    for item in items {
        if item.is_to_be_cleared() && item.left_in(&state).is_some() {
            open.push(Blocked { copy: item.clone(), item });
        }
    }
    let mut further = rounds.clone();
    let mut limit = rounds.go_limit().max(lowest_go_line(rounds.base).unwrap_or(in_use));
    let mut failed_look_up = None;
    while limit < in_use && !open.is_empty() {
        // Before 1.21 a dependency's go line binds nobody.
        let minor =
            if limit < GoVersion::last_patch_of(limit.minor()) { limit.minor() } else { limit.minor() + 1 };
        limit = GoVersion::last_patch_of(minor.max(21)).min(in_use);
        further.limits.go = Some(GoLimit::Release(limit));
        let mut copies: Vec<&mut Item> = open.iter_mut().map(|blocked| &mut blocked.copy).collect();
        let ((), misses) = store.with_own_misses(|| {
            progress::during(format!("trying --go 1.{}", limit.minor()), || {
                search::clear(&mut further, &mut copies)
            });
        });
        let failure = misses.iter().find(|miss| !miss.failure.is_certain());
        failed_look_up = failed_look_up.or(failure.map(|miss| miss.failure.message));
        let state = State::of(&further.current);
        // Without every entry, a trial may have brought in an advisory unseen.
        if let Err(error) = database.check() {
            failed_look_up = Some(Name::from(&error.headline()));
            break;
        }
        for cleared in open.extract_if(.., |blocked| blocked.copy.left_in(&state).is_none()) {
            cleared.item.advice.push(words::go_line_clears(limit.minor()));
        }
    }
    let state = State::of(&further.current);
    for Blocked { item, copy } in open {
        let Some(needed) = needed_go(item) else { continue };
        if needed <= in_use {
            item.advice.push(why_not(needed, &copy, &state, failed_look_up));
        } else if needed <= rounds.go_limit() {
            item.advice.push(words::go_in_use(in_use));
        } else {
            item.advice.push(words::go_line_untried(needed.minor(), &words::go_in_use(in_use)));
        }
    }
}

/// For an item that needs a newer Go, and that no `--go` has cleared.
fn why_not(needed: GoVersion, item: &Item, state: &State, failure: Option<Name>) -> String {
    if let Some(why) = failure {
        return words::go_line_untried(needed.minor(), &why);
    }
    let outcome = &state.parts[item.first().part].outcome;
    let doubt = item.left_in(state).and_then(|(_, left)| left.doubt());
    let further = match (&item.dead_end, doubt) {
        (Some(dead_end), _) => status::hold(item, dead_end, outcome).message,
        (None, Some(doubt)) => words::doubt(doubt),
        (None, None) => words::STILL_THERE.to_owned(),
    };
    words::go_line_is_not_enough(&further)
}
