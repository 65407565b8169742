//! What is said about a move: the map of packages, the edits that are left, and what remains of the old module.

use std::path::{Path, PathBuf};

use crate::findings::{
    ChangedDeclaration, CompileError, Finding, HandEdit, Mention, Moved, Report, Rule, Severity, Status,
};
use crate::formats::constraint::Platform;
use crate::formats::text::{count, excerpt, listing};
use crate::formats::{Module, Name, distinct};
use crate::io::files;
use crate::migrate::imports::Importer;
use crate::migrate::leftovers;
use crate::migrate::successors::{Likeness, Row, Successor};
use crate::rules::Analysis;
use crate::types::declaration_in;

pub const UNFINISHED: &str =
    "Nothing was written. --write --partial writes the move, and leaves the rest to you.";

pub struct Move<'a> {
    pub old: Name,
    pub new: &'a [Module],
    pub rows: &'a [Row],
    pub importers: &'a [Vec<Importer>],
    /// The projects after it.
    pub parts: &'a [Analysis],
    pub folder: &'a Path,
}

pub fn describe(report: &mut Report, moved: &Move) {
    let Move { old, new, rows, importers, parts, folder } = *moved;
    let name = |importer: &Importer| files::relative(&importer.path, folder);
    let row = |Row { old, successor }: &Row| Moved {
        from: old.path,
        to: successor.package().map(|package| package.path),
        files: importers
            .iter()
            .flatten()
            .filter(|importer| importer.packages.contains(&old.path))
            .map(name)
            .collect(),
        evidence: evidence(old.path, successor),
    };
    report.subject = format!("The move from {old} to {}", listing(new, 3));
    report.moves = Some(rows.iter().map(row).collect());

    let (platform, mut edits) =
        (parts[0].analyzer.platforms.first().cloned().unwrap_or_default(), Vec::new());
    for finding in report.findings.iter_mut().filter(|finding| finding.is_in_own_code() && finding.counts()) {
        for error in &finding.compile_errors {
            let is_about_it = |changed: &&ChangedDeclaration| {
                error.involved.iter().any(|[package, name, _]| {
                    changed.package == *package && changed.name.split('.').next() == Some(name)
                })
            };
            let changed = changed_declaration(error, rows, &platform)
                .or_else(|| finding.declarations.iter().find(is_about_it).cloned());
            let (before, after) =
                changed.clone().map(|changed| (changed.before, changed.after)).unwrap_or_default();
            edits.push(HandEdit {
                file: error.file.clone(),
                line: error.line,
                message: error.message.clone(),
                before,
                after,
            });
            finding.declarations.extend(changed.filter(|changed| !finding.declarations.contains(changed)));
        }
    }
    edits.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    report.hand_edits = Some(edits);

    let generated: Vec<String> =
        importers.iter().flatten().filter(|importer| importer.is_generated()).map(name).collect();
    report.notices.extend((!generated.is_empty()).then(|| format!("Generated files are rewritten too ({}); change their generator, or it will bring the old path back.", listing(generated, 3))));
    let keepers = distinct(parts.iter().flat_map(|part| leftovers::keepers(part.outcome.view(), old)));
    report.notices.extend(
        (!keepers.is_empty()).then(|| format!("{old} stays in the build, for {}.", listing(keepers, 4))),
    );
    report.findings.extend(old_types(moved));
    report.conclude();
}

fn evidence(old: Name, successor: &Successor) -> String {
    let ask = format!("pass --map {old}=PACKAGE");
    let &Likeness { used, exported, has_same_place, is_forwarded_to, .. } = match successor {
        Successor::Found(_, likeness) => likeness,
        Successor::Given(_) => return "as --map says".to_owned(),
        Successor::Internal(path) => return format!("it is now {path}, which no other module may import"),
        Successor::Several(paths) => return format!("{} fit alike; {ask}", listing(paths, 3)),
        Successor::None => return format!("no package declares much the same; if there is one, {ask}"),
    };
    let facts = [
        (used.1 > 0).then(|| format!("has {} of {} in use", used.0, count(used.1, "name"))),
        Some(if exported.1 > 0 {
            format!("{} of {} exported", exported.0, exported.1)
        } else {
            "alike in its code or its path".to_owned()
        }),
        has_same_place.then(|| "same place".to_owned()),
        is_forwarded_to.then(|| "the old package hands on to it".to_owned()),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// The nearest declaration in an error that differs between an old package and its successor.
fn changed_declaration(
    error: &CompileError,
    rows: &[Row],
    platform: &Platform,
) -> Option<ChangedDeclaration> {
    let whole = error.involved.iter().map(|&[package, name, _]| [package, name, Name::default()]);
    let mut pairs = error.involved.iter().copied().chain(whole).flat_map(|symbol| {
        rows.iter().filter_map(move |row| {
            Some((symbol, &row.old, row.successor.package().filter(|new| new.path == symbol[0])?))
        })
    });
    pairs.find_map(|([package, name, member], old, new)| {
        let [before, after] = [old, new].map(|side| declaration_in(&side.folder, platform, name, member));
        let name = if member.is_empty() { name.to_string() } else { format!("{name}.{member}") };
        (before != after).then_some(ChangedDeclaration { module: new.module, package, name, before, after })
    })
}

/// Such a move compiles, and the two sides no longer recognise each other's values.
fn old_types(Move { old, parts, .. }: &Move) -> Option<Finding> {
    let mut exposed: Vec<(bool, Module, Vec<String>)> = Vec::new();
    for outcome in parts.iter().map(|part| &part.outcome) {
        exposed.extend(
            leftovers::exposed_types(outcome.view(), *old)
                .into_iter()
                .map(|(module, names)| (!outcome.is_direct(module.path), module, names)),
        );
    }
    exposed.sort();
    exposed.dedup();
    let users: Vec<Module> = exposed.iter().map(|(_, module, _)| *module).collect();
    let (outcome, first) =
        (parts.iter().find(|part| part.outcome.graph().selected(*old).is_some())?, *users.first()?);
    let examples =
        exposed.iter().take(2).map(|(_, module, names)| format!("{}: {}", module.path, listing(names, 3)));
    let risk = "the new types are others, so such a method is not called, and a type assertion or errors.As fails, all without an error".to_owned();
    Some(Finding {
        status: Some(Status::Introduced),
        location: outcome.subject().locate(outcome.outcome.graph(), first, "has the old types"),
        notes: examples.chain([risk]).collect(),
        modules: users.iter().copied().chain(outcome.outcome.graph().selection(*old)).collect(),
        ..Finding::new(
            Rule::DuplicateMajor,
            Severity::Warning,
            format!("the API of {} still has types of {old}", listing(&users, 2)),
        )
    })
}

pub fn mentions(found: Vec<(PathBuf, usize, String)>, folder: &Path) -> Vec<Mention> {
    found
        .into_iter()
        .map(|(path, line, text)| Mention {
            file: files::relative(&path, folder),
            line,
            text: excerpt(&text),
        })
        .collect()
}

/// The first line of a `migrate`.
pub fn verdict(report: &Report) -> String {
    let moves = report.moves.as_deref().unwrap_or_default();
    let left = [
        (report.hand_edits.as_ref().map_or(0, Vec::len), "edit", " to make by hand"),
        (moves.iter().filter(|row| row.to.is_none()).count(), "package", " without a successor"),
        (
            report
                .findings
                .iter()
                .filter(|finding| {
                    finding.counts() && finding.severity == Severity::Error && !finding.is_in_own_code()
                })
                .count(),
            "error",
            " among dependencies",
        ),
    ];
    let left = listing(
        left.iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, rest)| count(*number, noun) + rest),
        3,
    );
    match (left.is_empty(), report.complete && !report.type_checked.is_empty()) {
        (true, true) => format!("{} compiles", report.subject),
        (true, false) => format!("{} could not be checked in full", report.subject),
        (false, _) => format!("{} leaves {left}", report.subject),
    }
}
