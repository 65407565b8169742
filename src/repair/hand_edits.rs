//! The edits that are left to a person: each compile error, with what the helper knows of the use behind it.

use std::collections::BTreeMap;

use similar::{DiffOp, TextDiff};

use crate::findings::{CompileError, HandEdit};
use crate::formats::Set;
use crate::io::{EditedFile, SourceEdits};
use crate::resolve::Project;
use crate::resolve::scenario::repairs::ChangedUse;

/// What is said of a use that has a repair which was not asked for.
const REPAIRABLE: &str = "--repair makes this edit";

/// The errors of one project, and the changed uses that may be behind them.
pub struct Left<'a> {
    pub project: &'a Project,
    pub errors: Vec<&'a CompileError>,
    /// The source that has those errors.
    pub checked: &'a SourceEdits,
    pub uses: &'a [ChangedUse],
    /// Whether that source has the repairs of the uses.
    pub is_repaired: bool,
}

/// Finds a line of a file on the disk again after its edits, and the other way round.
struct Lines(Vec<DiffOp>);

impl Lines {
    fn of(file: Option<&EditedFile>) -> Self {
        Self(file.map(|file| TextDiff::from_lines(&file.old, &file.new).ops().to_vec()).unwrap_or_default())
    }

    fn after_edits(&self, line: u32) -> u32 {
        self.follow(line, DiffOp::old_range, DiffOp::new_range)
    }

    fn on_disk(&self, line: u32) -> u32 {
        self.follow(line, DiffOp::new_range, DiffOp::old_range)
    }

    fn follow(&self, line: u32, from: Range, to: Range) -> u32 {
        let index = (line as usize).saturating_sub(1);
        let Some(op) = self.0.iter().find(|op| from(op).contains(&index)) else { return line };
        let within = (index - from(op).start).min(to(op).len().saturating_sub(1));
        (to(op).start + within + 1) as u32
    }
}

type Range = fn(&DiffOp) -> std::ops::Range<usize>;

/// What is left in one file.
#[derive(Default)]
struct InFile<'a> {
    errors: Vec<&'a CompileError>,
    uses: Vec<&'a ChangedUse>,
    /// Its edits in the source that has the errors, and in the one that is written.
    checked: Option<&'a EditedFile>,
    written: Option<&'a EditedFile>,
}

impl<'a> Left<'a> {
    /// One edit for each error, and one for each use that needs one without an error. Their lines are those of
    /// `written`.
    pub fn hand_edits(&self, written: &'a SourceEdits) -> Vec<HandEdit> {
        let mut files: BTreeMap<String, InFile> = BTreeMap::new();
        for &error in &self.errors {
            files.entry(error.file.clone()).or_default().errors.push(error);
        }
        for used in self.uses.iter().filter(|used| used.reason.is_some() || !self.is_repaired) {
            files.entry(self.project.name_of(&used.path)).or_default().uses.push(used);
        }
        for edited in self.checked.files().chain(written.files()) {
            if let Some(file) = files.get_mut(&self.project.name_of(&edited.path)) {
                file.checked = self.checked.get(&edited.path);
                file.written = written.get(&edited.path);
            }
        }
        files.iter().flat_map(|(name, file)| file.hand_edits(name)).collect()
    }
}

impl InFile<'_> {
    fn hand_edits(&self, name: &str) -> Vec<HandEdit> {
        let (checked, written) = (Lines::of(self.checked), Lines::of(self.written));
        let mut edits = Vec::new();
        let mut told = Set::default();
        for error in &self.errors {
            let on_disk = checked.on_disk(error.line);
            let line = if self.checked == self.written { error.line } else { written.after_edits(on_disk) };
            let used = use_behind(error, on_disk, self.uses.iter().copied());
            told.extend(used.map(|used| (&used.lines, used.symbol)));
            let edit = used.map(edit_for).unwrap_or_default();
            edits.push(HandEdit { file: name.to_owned(), line, message: error.message.clone(), ..edit });
        }
        for used in &self.uses {
            if used.is_sure && told.insert((&used.lines, used.symbol)) {
                let (line, message) =
                    (written.after_edits(*used.lines.start()), format!("{} has changed", used.declaration));
                edits.push(HandEdit { file: name.to_owned(), line, message, ..edit_for(used) });
            }
        }
        edits
    }
}

/// The use in the error's line, if there is one, and else one of a declaration that the error involves.
fn use_behind<'a>(
    error: &CompileError,
    line: u32,
    uses: impl Iterator<Item = &'a ChangedUse>,
) -> Option<&'a ChangedUse> {
    let is_involved = |used: &ChangedUse| {
        let [package, name, member] = used.symbol;
        let is_named = error.message.contains(if member.is_empty() { &*name } else { &*member });
        error.involved.contains(&used.symbol)
            || (is_named && error.involved.iter().any(|other| other[0] == package))
    };
    let candidates = uses.filter(|used| used.lines.contains(&line) || is_involved(used));
    candidates.min_by_key(|used| {
        (!used.lines.contains(&line), !is_involved(used), used.lines.start().abs_diff(line))
    })
}

fn edit_for(used: &ChangedUse) -> HandEdit {
    HandEdit {
        path: Some(used.module),
        before: used.before.clone(),
        after: used.after.clone(),
        note: used.note.clone(),
        successors: used.successors.clone(),
        reason: Some(used.reason.clone().unwrap_or_else(|| REPAIRABLE.to_owned())),
        ..HandEdit::default()
    }
}
