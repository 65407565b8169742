//! The words for repairs, and for the edits that are left to a person.

use super::{builds, words};
use crate::findings::{Confidence, HandEdit, Held, Repair, Report};
use crate::formats::text::{count, excerpt, listing};
use crate::formats::{Module, Version, distinct};

/// A declaration of up to this many bytes is shown whole.
const SHORT_DECLARATION: usize = 100;

/// How far `--repair` gets with the errors that hold a module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mending {
    All,
    /// With the number of edits.
    Leaves(usize),
    /// It was asked for, and the errors are those that it has left.
    Done,
    Unknown,
}

/// One line for each cause.
pub fn lines(report: &Report, confidence: Confidence) -> Vec<(String, String)> {
    let alike =
        Vec::from_iter(report.repairs.iter().flatten().filter(|repair| repair.confidence == confidence));
    alike.chunk_by(|a, b| (a.path, &a.declaration) == (b.path, &b.declaration)).map(cause).collect()
}

fn cause(repairs: &[&Repair]) -> (String, String) {
    let evidence = distinct(repairs.iter().flat_map(|repair| repair.evidence.split("; ")));
    let places = distinct(repairs.iter().map(|repair| (repair.file.as_str(), repair.line)));
    let places = listing(places.iter().map(|(file, line)| format!("{file}:{line}")), 3);
    (repairs[0].declaration.clone(), format!("{} ({places})", evidence.join("; ")))
}

/// What a headline adds, or nothing.
pub fn tally(report: &Report) -> String {
    let repairs = report.repairs.as_deref().unwrap_or_default();
    if repairs.is_empty() {
        return String::new();
    }
    format!(", with {}", extent(repairs))
}

pub fn extent(repairs: &[Repair]) -> String {
    let files = distinct(repairs.iter().map(|repair| &repair.file)).len();
    format!("{} in {}", count(repairs.len(), "repair"), count(files, "file"))
}

/// The summary of an `edit` fix.
pub fn offer(repairs: &[Repair]) -> String {
    let is_certain = repairs.iter().all(|repair| repair.confidence == Confidence::Certain);
    let trust = if is_certain { "certain" } else { "likely" };
    format!("edit your code, as `modclash fix --repair` does ({}, {trust})", extent(repairs))
}

pub fn unbuilt(files: &[String]) -> String {
    format!(
        "No build has {}, which may need the same repairs; --tags or --platform adds one.",
        listing(files, 3)
    )
}

/// Why a module is held for the project's code. `left` is not empty. With `is_direct`, no other module stands
/// between the release and the errors.
pub fn hold(row: &Held, next: Version, is_direct: bool, left: &[HandEdit], mending: Mending) -> String {
    let others = row.by.iter().filter(|_| is_direct).map(Module::to_string);
    let with = listing([next.to_string()].into_iter().chain(others), 2);
    let HandEdit { file, line, message, .. } = &left[0];
    let mut text =
        format!("your code at {file}:{line} does not compile with {with} ({})", words::brief(message));
    if let Some(builds) = builds::of_hold(&row.builds) {
        text += &format!(", {builds}");
    }
    let files = distinct(left.iter().map(|edit| &edit.file)).len();
    let errors = format!("{} in {}", count(left.len(), "error"), count(files, "file"));
    match mending {
        Mending::All => format!("{text}; {errors}, which --repair mends"),
        Mending::Leaves(edits) => {
            format!("{text}; {errors}, and --repair would leave {} to you", count(edits, "edit"))
        }
        Mending::Done => format!("{text}; --repair leaves {errors} to you"),
        Mending::Unknown => format!("{text}; {errors}"),
    }
}

/// The place of an edit, and what is said about it.
pub fn hand_edit(edit: &HandEdit) -> (String, String) {
    let mut parts = vec![edit.message.lines().next().unwrap_or_default().to_owned()];
    match (&edit.before, &edit.after) {
        (Some(before), Some(after)) if before != after => {
            parts.push(format!("`{}` is now `{}`", difference(before, after), difference(after, before)));
        }
        (Some(before), None) => parts.push(format!("`{}` is gone", excerpt(before))),
        (None, Some(after)) => parts.push(format!("`{}` is new", excerpt(after))),
        _ => {}
    }
    parts.extend(edit.note.iter().map(|note| format!("deprecated: {}", excerpt(note).trim_end_matches('.'))));
    if !edit.successors.is_empty() {
        parts.push(format!("see {}", listing(&edit.successors, 3)));
    }
    parts.extend(edit.reason.clone());
    (format!("{}:{}", edit.file, edit.line), parts.join("; "))
}

/// A long declaration is cut to its name and the place where it starts to differ from `other`.
fn difference(text: &str, other: &str) -> String {
    if text.len().max(other.len()) <= SHORT_DECLARATION {
        return text.to_owned();
    }
    let words: Vec<&str> = text.split(' ').collect();
    let same = words.iter().zip(other.split(' ')).take_while(|(ours, theirs)| *ours == theirs).count();
    let head = if text.starts_with("func (") { 4 } else { 3 };
    match same.saturating_sub(2) {
        start if start > head => {
            format!("{} … {}", words[..head].join(" "), excerpt(&words[start..].join(" ")))
        }
        _ if words.len() <= head => text.to_owned(),
        _ => format!("{} {}", words[..head].join(" "), excerpt(&words[head..].join(" "))),
    }
}
