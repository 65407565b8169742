//! What is said about a move: the map of packages, the edits that are left, and what remains of the old module.

use std::path::{Path, PathBuf};

use super::repairs;
use crate::findings::{
    ChangedDeclaration, CompileError, Finding, HandEdit, Headline, Label, Mention, Moved, Note, Notice,
    Report, Rule, Severity, Status,
};
use crate::formats::constraint::Platform;
use crate::formats::text::{count, excerpt, listing};
use crate::formats::{Module, Name, distinct, header};
use crate::io::files;
use crate::migrate::imports::Importer;
use crate::migrate::likeness::Likeness;
use crate::migrate::rows::Row;
use crate::migrate::successors::Successor;
use crate::migrate::{hand_edits, leftovers};
use crate::rules::Analysis;

const DISSOLVED: &str = "no one package has taken its place, and each use has its own successor";

pub struct Migrated<'a> {
    pub old: Name,
    pub new: &'a [Module],
    pub rows: &'a [Row],
    pub importers: &'a [Vec<Importer>],
    /// The projects after it.
    pub parts: &'a [Analysis],
    pub folder: &'a Path,
}

impl Migrated<'_> {
    pub fn subject(&self) -> String {
        format!("The move from {} to {}", self.old, listing(self.new, 3))
    }

    /// The map from each imported package to its successor.
    pub fn moves(&self) -> Vec<Moved> {
        let mut moves = Vec::new();
        for Row { old, successor } in self.rows {
            let is_dissolved = successor.package().is_none() && !self.still_imports(old.path);
            moves.push(Moved {
                is_dissolved,
                from: old.path,
                to: successor.package().map(|package| package.path),
                files: self.files_where(|importer| importer.packages.contains(&old.path)),
                evidence: if is_dissolved { DISSOLVED.to_owned() } else { evidence(old.path, successor) },
            });
        }
        moves
    }

    /// Completes the edits that the project's own code needs from the map. Each finding also gets the declarations
    /// behind its edits. `edits` are in the order of their places.
    pub fn explain(&self, edits: &mut [HandEdit], findings: &mut [Finding]) {
        let platform = self.parts[0].analyzer.first_platform().cloned().unwrap_or_default();
        for finding in findings.iter_mut().filter(|finding| finding.is_in_own_code() && finding.counts()) {
            for error in &finding.compile_errors {
                let changed = hand_edits::cause(error, self.rows, &platform)
                    .or_else(|| finding.declarations.iter().find(|known| involves(error, known)).cloned());
                let first = edits.partition_point(|edit| (&edit.file, edit.line) < (&error.file, error.line));
                let in_line = edits[first..]
                    .iter_mut()
                    .take_while(|edit| edit.file == error.file && edit.line == error.line);
                for edit in in_line.filter(|edit| edit.message == error.message) {
                    edit.message = with_hint(error, self.rows);
                    // The source has the library's own spelling.
                    if let Some(changed) = &changed
                        && (edit.reason.is_none()
                            || (changed.before.is_some() && changed.after.is_some() == edit.after.is_some()))
                    {
                        edit.path.get_or_insert(self.old);
                        edit.before.clone_from(&changed.before);
                        edit.after.clone_from(&changed.after);
                    }
                }
                if let Some(changed) = changed
                    && !finding.declarations.contains(&changed)
                {
                    finding.declarations.push(changed);
                }
            }
        }
    }

    /// `type_checked` are the platforms for which compilation was checked.
    pub fn notices(&self, type_checked: &[String]) -> Vec<Notice> {
        let mut sentences = Vec::new();
        let unchecked =
            self.files_where(|importer| !self.platforms().any(|platform| importer.builds_on(platform)));
        if !type_checked.is_empty() && !unchecked.is_empty() {
            sentences.push(format!(
                "Build constraints kept {} out of the type check; add --platform or --tags to see what they need.",
                listing(unchecked, 3)
            ));
        }
        let generated = self.files_where(Importer::is_generated);
        if !generated.is_empty() {
            sentences.push(format!(
                "Generated files are rewritten too ({}); change their generator, or it will bring the old path back.",
                listing(generated, 3)
            ));
        }
        let keepers =
            distinct(self.parts.iter().flat_map(|part| leftovers::keepers(part.outcome.view(), self.old)));
        if !keepers.is_empty() {
            sentences.push(format!("{} stays in the build, for {}.", self.old, listing(keepers, 4)));
        }
        sentences.into_iter().map(Notice::Text).collect()
    }

    /// Whether a file imports an old package after all edits.
    fn still_imports(&self, package: Name) -> bool {
        let sources = &self.parts[0].outcome.scenario.sources;
        let mut importers =
            self.importers.iter().flatten().filter(|importer| importer.packages.contains(&package));
        importers.any(|importer| {
            let edited = sources.get(&importer.path);
            edited.is_none_or(|file| {
                header::scan(file.new.as_bytes()).imports.iter().any(|import| import.path == package)
            })
        })
    }

    fn platforms(&self) -> impl Iterator<Item = &Platform> {
        self.parts.iter().flat_map(|part| &part.analyzer.builds).map(|build| &build.platform)
    }

    fn files_where(&self, is_meant: impl Fn(&Importer) -> bool) -> Vec<String> {
        let importers = self.importers.iter().flatten().filter(|importer| is_meant(importer));
        importers.map(|importer| files::relative(&importer.path, self.folder)).collect()
    }
}

fn involves(error: &CompileError, changed: &ChangedDeclaration) -> bool {
    error
        .involved
        .iter()
        .any(|[package, name, _]| changed.package == *package && changed.name.split('.').next() == Some(name))
}

/// The message of go, which does not know that two types of one name are old and new.
fn with_hint(error: &CompileError, rows: &[Row]) -> String {
    let has = |package: Name, name: Name| error.involved.iter().any(|symbol| symbol[..2] == [package, name]);
    let twin = error.involved.iter().find_map(|&[package, name, _]| {
        let row = rows.iter().find(|row| row.old.path == package)?;
        has(row.successor.package()?.path, name).then(|| format!(" (one {name} is still that of {package})"))
    });
    let (first, rest) = error.message.split_at(error.message.find('\n').unwrap_or(error.message.len()));
    format!("{first}{}{rest}", twin.unwrap_or_default())
}

fn evidence(old: Name, successor: &Successor) -> String {
    let ask = format!("pass --map {old}=PACKAGE");
    let &Likeness { used, exported, has_same_place, is_forwarded_to, .. } = match successor {
        Successor::Found(_, likeness) => likeness,
        Successor::Given(_) => return "as --map says".to_owned(),
        Successor::Internal(path) => {
            return format!("it is now {path}, which no other module may import, so its use has to go");
        }
        Successor::Several(paths) => return format!("{} fit alike; {ask}", listing(paths, 3)),
        Successor::LookAlike { new, sibling } => {
            return format!(
                "{new} only looks alike, and resembles the old {sibling} as much; if there is a successor, {ask}"
            );
        }
        Successor::None => return format!("no package declares much the same; if there is one, {ask}"),
    };
    let facts = [
        (used.1 > 0).then(|| format!("has {} of {} in use", used.0, count(used.1, "name"))),
        Some(if exported.1 > 0 {
            format!("{}{} of {} exported", if used.1 == 0 { "has " } else { "" }, exported.0, exported.1)
        } else {
            "alike in its code or its path".to_owned()
        }),
        has_same_place.then(|| "same place".to_owned()),
        is_forwarded_to.then(|| "the old package hands on to it".to_owned()),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Such a move compiles, and the two sides no longer recognise each other's values.
pub fn old_types(Migrated { old, parts, .. }: &Migrated) -> Option<Finding> {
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
    let risk = "the old types and the new are distinct: a method that takes an old one is no longer called, and a type assertion or errors.As fails, with no compile error".to_owned();
    Some(Finding {
        status: Some(Status::Introduced),
        location: outcome.subject().locate(outcome.outcome.graph(), first, Label::OldTypes),
        notes: examples.chain([risk]).map(Note::Text).collect(),
        modules: users.iter().copied().chain(outcome.outcome.graph().selection(*old)).collect(),
        ..Finding::new(
            Rule::DuplicateMajor,
            Severity::Warning,
            Headline::Text(format!("the API of {} still has types of {old}", listing(&users, 2))),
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

/// How many conflicts at start-up a move brings in. They are only warnings, but such a move is not done.
pub fn new_conflicts(findings: &[Finding]) -> usize {
    let is_new = |finding: &&Finding| {
        finding.rule == Rule::StartupConflict && finding.severity == Severity::Warning && finding.counts()
    };
    findings.iter().filter(is_new).count()
}

/// What a move leaves to do. It is empty if there is nothing.
pub fn left_to_do(report: &Report) -> String {
    let moves = report.moves.as_deref().unwrap_or_default();
    let mut errors: Vec<&Finding> =
        report.findings.iter().filter(|finding| finding.counts_as_error()).collect();
    errors.retain(|finding| !finding.is_in_own_code());
    let failing: Vec<usize> =
        errors.iter().filter_map(|error| Some(error.failure.as_ref()?.tests.len())).collect();
    let left = [
        (report.hand_edits.as_ref().map_or(0, Vec::len), "edit", " to make by hand"),
        (
            moves.iter().filter(|row| row.to.is_none() && !row.is_dissolved).count(),
            "package",
            " without a successor",
        ),
        (errors.len() - failing.len(), "error", " among dependencies"),
        (failing.iter().sum(), "failing test", ""),
        (new_conflicts(&report.findings), "conflict", " at start-up"),
    ];
    listing(
        left.iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, rest)| count(*number, noun) + rest),
        4,
    )
}

/// The first line of a `migrate`.
pub fn verdict(report: &Report) -> String {
    let left = left_to_do(report);
    match (left.is_empty(), report.is_complete() && !report.type_checked.is_empty()) {
        (true, true) => format!("{} compiles{}", report.subject, repairs::tally(report)),
        (true, false) => format!("{} could not be checked in full", report.subject),
        (false, _) => format!("{} leaves {left}", report.subject),
    }
}

/// What `--repair` would do around the code. `lines` is how many have the old path where it would rewrite that.
pub fn around_the_code(companions: &[(Name, Module)], lines: usize) -> Vec<Notice> {
    let mut sentences = Vec::new();
    for (old, new) in companions {
        sentences.push(format!(
            "The new module hands out the types of {}, and the project imports {old}. --repair moves that too, as does `modclash migrate {old} {}`.",
            new.path,
            new.argument()
        ));
    }
    if lines > 0 {
        sentences.push(format!(
            "--repair rewrites the old path in {} with go:generate or a linker flag.",
            count(lines, "line")
        ));
    }
    sentences.into_iter().map(Notice::Text).collect()
}
