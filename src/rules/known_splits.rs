//! Well-known splits, for when the contents of a module cannot be read.

use crate::formats::module::{is_within, relative_to};
use crate::formats::{Module, Name, Version};

const TABLE: &str = include_str!("known_splits.txt");

struct Row {
    parent: &'static str,
    folder: &'static str,
    from: Version,
    through: Option<Version>,
    holds: bool,
}

fn rows() -> impl Iterator<Item = Row> {
    TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let [parent, folder, verdict, from, through] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Row {
            parent,
            folder,
            from: Version::parse(from)?,
            through: Version::parse(through),
            holds: verdict == "holds",
        })
    })
}

fn rows_for(parent: Name, child: Name) -> impl Iterator<Item = Row> {
    let folder = relative_to(child.as_str(), &parent).unwrap_or_default();
    rows().filter(move |row| parent == row.parent && is_within(folder, row.folder))
}

/// Whether this version of the parent has packages in the child's folder, if the table knows.
pub fn contains(parent: Module, child: Name) -> Option<bool> {
    let covers =
        |row: &Row| row.from <= parent.version && row.through.is_none_or(|last| parent.version <= last);
    rows_for(parent.path, child).find(covers).map(|row| row.holds)
}

/// The versions at which the parent gave the folder up. A proxy may serve them without listing them.
pub fn boundaries(parent: Name, child: Name) -> impl Iterator<Item = Version> {
    rows_for(parent, child).filter(|row| !row.holds).map(|row| row.from)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_line_is_a_row() {
        let lines = super::TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        assert_eq!(super::rows().count(), lines.count());
    }
}
