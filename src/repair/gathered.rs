//! Joins what the helper finds in the builds of several projects into one set of edited files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::protocol::{Found, MadeRepair, Place};
use crate::error::{Error, Result};
use crate::findings::{Confidence, Repair};
use crate::formats::Set;
use crate::io::{EditedFile, SourceEdits, files};
use crate::resolve::scenario::repairs::{ChangedUse, MovedLine, Repairs};
use crate::resolve::{Project, Scenario};

pub struct Gathered {
    unrepaired: SourceEdits,
    files: BTreeMap<PathBuf, EditedFile>,
    /// The files that have their repairs. Whether those serve a later build too shows when it is checked.
    repaired: Set<PathBuf>,
}

impl Gathered {
    pub fn over(unrepaired: &SourceEdits) -> Self {
        let files = unrepaired.files().map(|file| (file.path.clone(), file.clone())).collect();
        Self { unrepaired: unrepaired.clone(), files, repaired: Set::default() }
    }

    pub fn add(&mut self, project: &Project, found: Found, repairs: &mut Repairs) {
        // An earlier build has told of the files that both have.
        let known: Set<ChangedUse> = repairs.uses.iter().cloned().collect();
        let left = found
            .left
            .into_iter()
            .map(|left| ChangedUse { reason: Some(left.why), ..changed_use(left.place) });
        repairs.uses.extend(left.filter(|used| !known.contains(used)));
        for file in found.files {
            // To write a link would change a file that may be anyone's.
            if files::is_link(&file.path) {
                let reason = Some("the file is a link".to_owned());
                let left = file.repairs.into_iter().map(|made| changed_use(made.place));
                repairs.uses.extend(left.map(|used| ChangedUse { reason: reason.clone(), ..used }));
            } else if self.repaired.insert(file.path.clone()) {
                for made in file.repairs {
                    repairs.made.push(repair(project, &made));
                    repairs.uses.push(changed_use(made.place));
                }
                self.files
                    .insert(file.path.clone(), EditedFile { path: file.path, old: file.old, new: file.new });
            }
        }
    }

    /// Adds the lines outside imports that follow a move. The first project tells of them.
    pub fn add_moved_lines(&mut self, scenarios: &mut [Scenario]) -> Result<()> {
        let Some(repairs) = scenarios.iter_mut().find_map(|scenario| scenario.repairs.as_mut()) else {
            return Ok(());
        };
        let start = repairs.start.clone();
        for MovedLine { path, repair } in start.moves.iter().flat_map(|moving| &moving.lines) {
            if !self.files.contains_key(path) {
                let old = files::read_text(path)
                    .ok_or_else(|| Error::Refused(format!("{} could not be read again", repair.file)))?;
                self.files.insert(path.clone(), EditedFile { path: path.clone(), new: old.clone(), old });
            }
            if let Some(file) = self.files.get_mut(path) {
                file.new = with_line_replaced(&file.new, &repair.before, &repair.after);
            }
            self.repaired.insert(path.clone());
            Arc::make_mut(repairs).made.push(repair.clone());
        }
        Ok(())
    }

    pub fn into_sources(self) -> SourceEdits {
        if self.repaired.is_empty() {
            return self.unrepaired;
        }
        SourceEdits::new(self.files.into_values().collect())
    }
}

/// Repairs may have moved the line, so it is known by its text.
fn with_line_replaced(text: &str, before: &str, after: &str) -> String {
    let replaced =
        |line: &str| if line.trim() == before { line.replacen(before, after, 1) } else { line.to_owned() };
    text.split_inclusive('\n').map(replaced).collect()
}

fn repair(
    project: &Project,
    MadeRepair { place, is_certain, evidence, before, after }: &MadeRepair,
) -> Repair {
    Repair {
        file: project.name_of(&place.file),
        line: place.line,
        path: place.module,
        declaration: place.declaration.clone(),
        confidence: if *is_certain { Confidence::Certain } else { Confidence::Likely },
        evidence: evidence.clone(),
        before: before.clone(),
        after: after.clone(),
    }
}

fn changed_use(place: Place) -> ChangedUse {
    let given = |text: String| (!text.is_empty()).then_some(text);
    ChangedUse {
        path: place.file,
        lines: place.line..=place.end_line,
        module: place.module,
        symbol: [place.symbol.package, place.symbol.name, place.symbol.member],
        declaration: place.declaration,
        successors: place.successors,
        before: given(place.old_declaration),
        after: given(place.new_declaration),
        note: given(place.note),
        reason: None,
        is_sure: place.is_sure,
    }
}
