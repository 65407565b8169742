//! The lines outside imports that have to follow a move: `go:generate`, and the linker's `-X` flags.
//!
//! A flag that names the old package sets nothing after the move, and the linker says nothing about that.

use std::path::PathBuf;

use super::rows::Row;
use super::surface::Candidate;
use crate::findings::{Confidence, Repair};
use crate::formats::module::{is_within, relative_to};
use crate::formats::{Module, Name};
use crate::resolve::Outcome;
use crate::resolve::scenario::repairs::MovedLine;

/// The endings of files that are read and not run. A changelog has to stay as it is.
const PROSE: [&str; 6] = ["md", "markdown", "rst", "adoc", "txt", "html"];

pub struct Lines<'a> {
    /// A project before the move.
    pub outcome: &'a Outcome,
    pub old: Name,
    pub new: &'a [Module],
    pub rows: &'a [Row],
}

impl Lines<'_> {
    /// `mentions` are the lines with the old path, each with its file and number.
    pub fn moved(&self, mentions: &[(PathBuf, usize, String)]) -> Vec<MovedLine> {
        let mut moved = Vec::new();
        for (path, number, before) in mentions {
            if path
                .extension()
                .is_some_and(|ending| PROSE.iter().any(|prose| ending.eq_ignore_ascii_case(prose)))
            {
                continue;
            }
            let is_directive =
                path.extension().is_some_and(|ending| ending == "go") && before.starts_with("//go:generate ");
            let after = self.rewritten(before, is_directive);
            if after == *before {
                continue;
            }
            let repair = Repair {
                file: self.outcome.project.name_of(path),
                line: *number as u32,
                path: self.old,
                declaration: if is_directive { "go:generate" } else { "-X" }.to_owned(),
                confidence: Confidence::Certain,
                evidence: "it names a package that has moved".to_owned(),
                before: before.clone(),
                after,
            };
            moved.push(MovedLine { path: path.clone(), repair });
        }
        moved
    }

    fn rewritten(&self, line: &str, is_directive: bool) -> String {
        let mut text = line.to_owned();
        // The last goes first, so that the places of the others stay valid.
        for (start, _) in line.rmatch_indices(&*self.old) {
            let (before, rest) = line.split_at(start);
            let word = &rest[..rest.find(|c| !is_in_path(c)).unwrap_or(rest.len())];
            let follows = &rest[word.len()..];
            let found = if is_linker_flag(before) && follows.starts_with('=') {
                self.variable(word)
            } else if is_directive && !before.ends_with(is_in_path) && !follows.starts_with('@') {
                self.successor(word).map(|package| (word, package.path))
            } else {
                None
            };
            if let Some((package, successor)) = found {
                text.replace_range(start..start + package.len(), &successor);
            }
        }
        text
    }

    /// The package of `path.Name` and its successor. A package that the project does not link is another program's.
    fn variable<'w>(&self, word: &'w str) -> Option<(&'w str, Name)> {
        let (package, name) = word.rsplit_once('.')?;
        self.outcome.view().packages.get(package.into()).filter(|loaded| loaded.in_all)?;
        let successor = self.successor(package).filter(|successor| successor.surface.declares(name))?;
        Some((package, successor.path))
    }

    /// The successor that the map has, or else the package in the same place of a new module.
    fn successor(&self, package: &str) -> Option<Candidate> {
        let store = &self.outcome.project.store;
        let read =
            |module: Module, folder: &str| Some(Candidate::read(module, &*store.tree(module).ok()?, folder));
        if let Some(row) = self.rows.iter().find(|row| row.old.path == package) {
            let known = row.successor.package()?;
            return read(known.module, relative_to(&known.path, &known.module.path)?);
        }
        if self.new.iter().any(|new| is_within(package, &new.path)) {
            return None;
        }
        let folder = relative_to(package, &self.old)?;
        self.new.iter().filter_map(|module| read(*module, folder)).find(Candidate::is_package)
    }
}

fn is_in_path(c: char) -> bool {
    c.is_alphanumeric() || "-_/.~".contains(c)
}

/// Whether the text ends in `-X ` or `-X=`, with any quotes.
fn is_linker_flag(before: &str) -> bool {
    before.trim_end_matches(['"', '\'', '\\', ' ', '\t', '=', ',']).ends_with("-X")
}
