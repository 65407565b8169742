//! Tables, and that of the changed modules.

use std::fmt::Write;

use anstyle::Style;
use comfy_table::{Table, presets};

use super::{BOLD, Detail, Room, YELLOW};
use crate::findings::{Change, Command};
use crate::formats::text::{count, printable};
use crate::report::changes;

/// The cells of a row, and whether it is a surprise.
pub(super) type Line = ([String; 4], bool);

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().copied());
    table.add_rows(
        rows.into_iter().map(|row| row.iter().map(|cell| printable(cell).into_owned()).collect::<Vec<_>>()),
    );
    table.trim_fmt()
}

pub(super) fn change_table(out: &mut String, command: Command, all: &[Change], detail: Detail, room: Room) {
    if all.is_empty() {
        return;
    }
    let (mut shown, others) = match detail {
        Detail::Verbose => (all.iter().collect(), Vec::new()),
        _ => changes::listed_and_counted(command, all),
    };
    let listed = shown.len();
    if room != Room::Full {
        changes::cut_to_few(&mut shown);
    }
    out.push('\n');
    let line = |change: &&Change| (changes::row(command, change), changes::is_surprise(change));
    change_rows(out, &Vec::from_iter(shown.iter().map(line)));
    let mut rest = Vec::new();
    if shown.len() < listed {
        rest.push(count(listed - shown.len(), "more change"));
    }
    if !others.is_empty() {
        rest.push(changes::tally(&others));
    }
    if !rest.is_empty() {
        let _ = writeln!(out, " {} (-v lists them)", rest.join(", and "));
    }
}

pub(super) fn change_rows(out: &mut String, lines: &[Line]) {
    if lines.is_empty() {
        return;
    }
    let rendered = table(&["module", "from", "to", ""], lines.iter().map(|(cells, _)| cells.to_vec()));
    let mut styles = vec![BOLD];
    for (_, is_surprise) in lines {
        styles.push(if *is_surprise { YELLOW } else { Style::new() });
    }
    for (line, style) in rendered.lines().zip(styles) {
        let _ = writeln!(out, "{style}{line}{style:#}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::Version;

    #[test]
    fn lowered_modules_that_nothing_builds_are_listed_while_they_are_few() {
        let bare = Change::bare("example.com/a".into(), Version::parse("v1.1.0"), Version::parse("v1.0.0"));
        let lowered = |only_in_graph| Change { only_in_graph, ..bare.clone() };
        for (unbuilt, rows) in [(5, 6), (6, 1)] {
            let mut out = String::new();
            let changes = [vec![lowered(true); unbuilt], vec![lowered(false)]].concat();
            change_table(&mut out, Command::Audit, &changes, Detail::Normal, Room::Full);
            assert_eq!(out.matches("LOWERED").count(), rows);
            assert_eq!(out.contains("6 lowered but not built"), rows == 1);
        }
    }
}
