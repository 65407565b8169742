//! The table of modules whose version changes.

use crate::findings::{Change, Command};
use crate::formats::Version;
use crate::formats::text::{count, listing};

/// More lowered modules that nothing builds are only counted, since pruning can bring dozens.
const SHOWN_UNBUILT: usize = 5;
/// The rows that are left when the findings need the room.
const FEW_ROWS: usize = 5;

/// Whether a change is always listed without `-v`.
pub fn stands_out(change: &Change) -> bool {
    let has_other_replace =
        change.replaced_by != change.replaced_before && change.from.is_some() && change.to.is_some();
    change.direct || change.requested || (change.is_downgrade() && !change.only_in_graph) || has_other_replace
}

/// Whether a change has no effect, or takes something away that the user did not ask to lose.
pub fn is_surprise(change: &Change) -> bool {
    let is_loss = change.is_downgrade() || (change.direct && change.to.is_none());
    change.is_pinned() || (is_loss && !change.requested)
}

/// The changes that get a row without `-v`, and those that are only counted.
pub fn listed_and_counted(command: Command, changes: &[Change]) -> (Vec<&Change>, Vec<&Change>) {
    let unbuilt = changes.iter().filter(|change| change.is_downgrade() && change.only_in_graph).count();
    let lists_unbuilt = unbuilt <= SHOWN_UNBUILT && command != Command::Migrate;
    changes.iter().partition(|change| stands_out(change) || (lists_unbuilt && change.is_downgrade()))
}

/// Cuts a table of more than a few rows down to surprises and requested changes.
pub fn cut_to_few(rows: &mut Vec<&Change>) {
    if rows.len() <= FEW_ROWS {
        return;
    }
    rows.sort_by_key(|change| (change.is_pinned(), !is_surprise(change), !change.requested));
    let matters = |change: &Change| change.requested || (is_surprise(change) && !change.is_pinned());
    let kept = rows.iter().take(FEW_ROWS).take_while(|change| matters(change)).count();
    rows.truncate(kept);
}

/// The cells of a row in the table of changes: module, from, to, remark.
pub fn row(command: Command, change: &Change) -> [String; 4] {
    let unasked = if change.requested { "" } else { ", not asked for" };
    let event = match (change.from, change.to) {
        (None, _) => Some("added".to_owned()),
        (_, None) if change.direct && !change.requested => Some(format!("REMOVED{unasked}")),
        (_, None) => Some("removed".to_owned()),
        _ if change.is_pinned() => change
            .replaced_by
            .map(|new| format!("NO EFFECT: a replace holds it at {}", new.name_for(change.path))),
        _ if change.replaced_by != change.replaced_before => Some(
            change
                .replaced_by
                .map_or("no longer replaced".to_owned(), |new| format!("now replaced by {new}")),
        ),
        _ if change.is_downgrade() => {
            Some(if change.requested { "lowered".to_owned() } else { format!("LOWERED{unasked}") })
        }
        _ => None,
    };
    let cause = match (change.cause, change.to > change.from) {
        (Some(cause), true) => Some(format!("required by {cause}")),
        (Some(cause), false) => Some(format!("because of {}", cause.path)),
        (None, _) => (change.requested && !command.chooses_versions()).then(|| "as asked".to_owned()),
    };
    let version = |version: Option<_>| version.map_or("-".to_owned(), |version: Version| version.to_string());
    let folder = super::words::within(&change.members);
    let remark: Vec<String> = event.into_iter().chain(cause).chain(folder).collect();
    [change.path.to_string(), version(change.from), version(change.to), remark.join("; ")]
}

/// `12 indirect changes: 9 raised, 2 added and 1 removed`.
pub fn tally(changes: &[&Change]) -> String {
    let kind = |word: &str, filter: fn(&Change) -> bool| {
        Some(changes.iter().filter(|change| filter(change)).count())
            .filter(|number| *number > 0)
            .map(|number| format!("{number} {word}"))
    };
    let kinds = [
        kind("raised", |change| change.from.is_some() && change.to > change.from),
        kind("lowered but not built", Change::is_downgrade),
        kind("added", |change| change.from.is_none()),
        kind("removed", |change| change.to.is_none()),
    ];
    format!("{}: {}", count(changes.len(), "indirect change"), listing(kinds.into_iter().flatten(), 3))
}
