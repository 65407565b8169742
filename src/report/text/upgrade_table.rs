//! The table of an upgrade in a terminal, which has room for only a few rows.

use super::Room;
use super::tables::{Line, change_rows};
use crate::findings::{Counts, Effect, Report};
use crate::formats::text::{count, listing};
use crate::report::moved_modules::{self, Row, Tables};

/// A table of up to this many rows is shown whole. A longer one is cut to half, since it needs `-v` in any case.
const WHOLE: usize = 20;

pub(super) fn write(out: &mut String, report: &Report, room: Room) {
    let (all, _) = lines(report, usize::MAX);
    let rows = match room {
        Room::Full if all.len() <= WHOLE => WHOLE,
        Room::Full | Room::Brief => WHOLE / 2,
        Room::Headlines => WHOLE / 4,
    };
    let (lines, rest) = lines(report, rows);
    if lines.is_empty() && rest.is_none() {
        return;
    }
    out.push('\n');
    change_rows(out, &lines);
    if let Some(rest) = rest {
        let lead = if lines.is_empty() { "" } else { "besides, " };
        out.push_str(&format!(" {lead}{rest} (-v lists them)\n"));
    }
}

/// All surprises, the first of the other rows that stand out, and the words for the rest.
fn lines(report: &Report, room: usize) -> (Vec<Line>, Option<String>) {
    let Tables { direct, indirect, others } = Tables::of(report);
    let surprises: Vec<&Row> = others.iter().filter(|row| row.is_surprise()).collect();
    let chosen = direct.iter().chain(&indirect).filter(|row| row.stands_out());
    let mut shown = Vec::from_iter(chosen.take(room.saturating_sub(surprises.len())));
    shown.extend(surprises);

    let mut rest = report.counts.unwrap_or_default();
    for module in shown.iter().flat_map(|row| &row.0) {
        match module.effect {
            Effect::Upgraded => {
                rest.upgraded -= 1;
                rest.direct -= usize::from(module.is_direct());
            }
            Effect::Lowered => rest.lowered -= 1,
            Effect::Added => rest.added -= 1,
            Effect::Removed => rest.removed -= 1,
            Effect::None => {}
        }
    }
    (shown.iter().map(|row| (row.cells(), row.is_surprise())).collect(), tally(rest))
}

/// `3 direct upgrades and 12 indirect upgrades; 2 modules added`.
fn tally(rest: Counts) -> Option<String> {
    let kinds = [(rest.direct, "direct upgrade"), (rest.upgraded - rest.direct, "indirect upgrade")];
    let upgrades =
        kinds.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun));
    let mut parts = vec![listing(upgrades, kinds.len())];
    parts.retain(|part| !part.is_empty());
    parts.extend(moved_modules::besides_upgrades(rest));
    (!parts.is_empty()).then(|| parts.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::{Change, Command, Draft, Survey};
    use crate::formats::Version;

    #[test]
    fn a_long_upgrade_keeps_its_surprises_and_counts_the_rest() {
        let change = |number: usize| {
            let [from, to] =
                if number == 39 { ["v1.1.0", "v1.0.0"] } else { ["v1.0.0", "v1.1.0"] }.map(Version::parse);
            Change {
                direct: number > 4,
                ..Change::bare(format!("example.com/m{number}").as_str().into(), from, to)
            }
        };
        let survey = Survey { changes: (0..40).map(change).collect(), ..Survey::default() };
        let (lines, rest) = lines(&Report::new(Draft::new(Command::Upgrade, survey)), 10);
        assert_eq!((lines.len(), lines[9].0[3].as_str()), (10, "LOWERED, direct"));
        assert_eq!(rest.unwrap(), "25 direct upgrades and 5 indirect upgrades");
    }
}
