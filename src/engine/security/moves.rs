//! Plans the `migrate` that an advisory's line would give, so that the line says what comes of it.

use std::collections::BTreeMap;

use super::item::{Item, State};
use super::ledger::Ledger;
use super::status;
use crate::advisories::Database;
use crate::engine::Mode;
use crate::engine::migrate::{self, Migration};
use crate::engine::session::Session;
use crate::findings::{Confidence, Report, Verdict};
use crate::formats::{Module, Name};
use crate::io::progress;
use crate::report::{advisories as words, migration};
use crate::resolve::Query;
use crate::resolve::releases::versions;
use crate::rules::exposure::exposures;
use crate::rules::{Analysis, Analyzer};
use crate::solve::Obstacle;

/// A move that was planned, and not written.
struct TriedMove {
    /// The command that would make it.
    command: String,
    report: Report,
    /// The projects after it.
    parts: Vec<Analysis>,
}

/// The module to which the project could move its imports, to be rid of an item.
fn destination(item: &Item) -> Option<Name> {
    if status::has_no_fix(item) {
        return status::successor(item);
    }
    match item.dead_end.as_ref()?.obstacle {
        Obstacle::Renamed(new) => Some(new),
        _ => None,
    }
}

/// Plans each move that could clear what is left, on the project as it is on the disk by now.
pub fn try_moves(session: &Session, ledger: &mut Ledger, after: &State) {
    let database = ledger.database();
    let mut moves: BTreeMap<(Name, Name), Vec<&mut Item>> = BTreeMap::new();
    for item in ledger.items.iter_mut().filter(|item| item.is_to_be_cleared()) {
        let Some(new) = destination(item) else { continue };
        let Some((part, left)) = item.left_in(after) else { continue };
        // `migrate` moves only the project's own imports.
        let is_own = left.importers(&after.parts[part].outcome).iter().any(|importer| importer.is_main());
        if is_own && left.selected.path == left.module.path {
            moves.entry((left.module.path, new)).or_default().push(item);
        }
    }
    session.store.forget_local_files();
    for ((old, new), items) in moves {
        let (tried, _) = session.store.with_own_misses(|| plan_move(session, database, old, new, &items));
        for item in items {
            let advice = match &tried {
                Ok(tried) => after_move(item, tried, &after.parts[item.first().part].analyzer),
                Err(why) => why.clone(),
            };
            item.advice.push(advice);
        }
    }
}

/// The error has the words for why there is no such move.
fn plan_move(
    session: &Session,
    database: &Database,
    old: Name,
    new: Name,
    items: &[&mut Item],
) -> Result<TriedMove, String> {
    let target = clear_release(session, database, new, items)?;
    let migration = Migration {
        old,
        new: vec![Query::exact(target)],
        map: Vec::new(),
        mode: Mode::Preview,
        partial: false,
        offers_fixes: false,
    };
    let planned =
        progress::during(format!("trying the move to {new}"), || migrate::migrate(session, &migration, None));
    let planned = planned.map_err(|error| words::move_untried(&error.headline()))?;
    let report = Report::new(planned.draft);
    if report.verdict == Verdict::Undecided {
        return Err(words::move_untried(words::TOO_MUCH_UNREAD));
    }
    let mut flags = Vec::new();
    if session.settings.recursive {
        flags.push("--recursive");
    }
    match session.settings.repair {
        Some(Confidence::Likely) => flags.push("--repair"),
        Some(Confidence::Certain) => flags.push("--repair=certain"),
        None => {}
    }
    let command = words::migrate_command(old, target, &flags);
    Ok(TriedMove { command, report, parts: planned.parts })
}

/// Of the releases that are free of the items' advisories, the lowest that has the fewest others.
fn clear_release(
    session: &Session,
    database: &Database,
    path: Name,
    items: &[&mut Item],
) -> Result<Module, String> {
    let listed = versions::usable(&session.store, path);
    let mut listed = listed.map_err(|failure| words::move_untried(&failure.message))?;
    let advisories = database.advisories_naming(path);
    database.check().map_err(|error| words::move_untried(&error.headline()))?;
    for item in items {
        let own = item.advisory();
        match advisories.iter().find(|advisory| advisory.id == own.id) {
            Some(advisory) => listed.retain(|version| !advisory.covers(*version)),
            // Without an entry of its own, the new module continues the versions of the old one.
            None => listed.retain(|version| !own.covers(*version)),
        }
    }
    let best = listed.into_iter().min_by_key(|version| {
        (version.is_prerelease(), advisories.iter().filter(|advisory| advisory.covers(*version)).count())
    });
    best.map(|version| Module::new(path, version)).ok_or_else(|| words::no_clear_release(path))
}

fn after_move(item: &Item, tried: &TriedMove, analyzer: &Analyzer) -> String {
    let id = item.first().exposure.advisory.id;
    let mut keepers = Vec::new();
    for part in &tried.parts {
        for left in exposures(analyzer, &part.outcome).values().filter(|left| left.advisory.id == id) {
            keepers.extend(left.importers(&part.outcome));
        }
    }
    keepers.sort_by_key(|keeper| keeper.path);
    keepers.dedup_by_key(|keeper| keeper.path);
    words::move_tried(&tried.command, &migration::left_to_do(&tried.report), &keepers)
}
