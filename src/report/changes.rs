//! The table of modules whose version changes.

use crate::findings::{Change, Command, Report};
use crate::formats::Version;
use crate::formats::text::{count, listing};

/// Whether a change is listed without `-v`. An upgrade lists the modules that a `replace` holds elsewhere.
pub fn stands_out(report: &Report, change: &Change) -> bool {
    (change.direct && !(report.command == Command::Upgrade && change.is_pinned()))
        || change.requested
        || (change.is_downgrade() && !change.only_in_graph)
        || change.replaced_by != change.replaced_before && change.from.is_some() && change.to.is_some()
}

/// The cells of a row in the table of changes: module, from, to, remark.
pub fn row(change: &Change) -> [String; 4] {
    let unasked = if change.requested { "" } else { ", not asked for" };
    let event = match (change.from, change.to) {
        (None, _) => Some("added".to_owned()),
        (_, None) if change.direct && !change.requested => Some(format!("REMOVED{unasked}")),
        (_, None) => Some("removed".to_owned()),
        _ if change.is_pinned() => change.replaced_by.as_ref().map(|new| {
            format!(
                "NO EFFECT: a replace holds it at {}",
                new.trim_start_matches(&format!("{} ", change.path))
            )
        }),
        _ if change.replaced_by != change.replaced_before => Some(
            change
                .replaced_by
                .as_ref()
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
        (None, _) => change.requested.then(|| "as asked".to_owned()),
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
