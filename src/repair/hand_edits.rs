//! The edits that are left to a person: each compile error, with what the helper knows of the use behind it.

use std::path::Path;

use similar::{DiffOp, TextDiff};

use crate::findings::{CompileError, HandEdit};
use crate::formats::Map;
use crate::io::SourceEdits;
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
    fn of(sources: &SourceEdits, path: &Path) -> Self {
        let file = sources.files().find(|file| file.path == path);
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

impl<'a> Left<'a> {
    /// One edit for each error, in their order, and then one for each use that needs one without an error. Their
    /// lines are those of `written`.
    pub fn hand_edits(&self, written: &SourceEdits) -> Vec<HandEdit> {
        let mut maps: Map<String, (Lines, Lines)> = Map::default();
        let mut add_file = |file: &str, path: &Path| {
            maps.entry(file.to_owned())
                .or_insert_with(|| (Lines::of(self.checked, path), Lines::of(written, path)));
        };
        for file in self.checked.files().chain(written.files()) {
            add_file(&self.project.name_of(&file.path), &file.path);
        }
        let unedited = (Lines(Vec::new()), Lines(Vec::new()));
        let mut uses = Vec::from_iter(self.uses.iter().map(|used| (self.project.name_of(&used.path), used)));
        uses.retain(|(_, used)| used.reason.is_some() || !self.is_repaired);

        let mut edits = Vec::new();
        let mut told = Vec::new();
        for error in &self.errors {
            let (checked, wanted) = maps.get(&error.file).unwrap_or(&unedited);
            let on_disk = checked.on_disk(error.line);
            let line = if self.checked == written { error.line } else { wanted.after_edits(on_disk) };
            let in_file = uses.iter().filter(|(file, _)| *file == error.file).map(|(_, used)| *used);
            let used = use_behind(error, on_disk, in_file);
            told.extend(used);
            let edit = used.map(edit_for).unwrap_or_default();
            edits.push(HandEdit { file: error.file.clone(), line, message: error.message.clone(), ..edit });
        }
        for (file, used) in uses {
            let is_told = told.iter().any(|other| {
                (&other.path, &other.lines, other.symbol) == (&used.path, &used.lines, used.symbol)
            });
            if used.is_sure && !is_told {
                let line = maps.get(&file).unwrap_or(&unedited).1.after_edits(*used.lines.start());
                edits.push(HandEdit {
                    file,
                    line,
                    message: format!("{} has changed", used.declaration),
                    ..edit_for(used)
                });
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
