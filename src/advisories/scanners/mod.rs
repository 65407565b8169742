//! The JSON of govulncheck, osv-scanner, Trivy and Grype, each known by its content.
//!
//! A reader turns each finding into a [`Sighting`]. `ranges` then makes sure that an advisory covers every
//! sighting, so that the scanner's word on the version that it saw is never worked out again.

mod govulncheck;
mod grype;
mod osv_scanner;
mod ranges;
mod trivy;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::Database;
use crate::error::{Error, Place, Result, SyntaxError};
use crate::formats::text::is_go_chatter;
use crate::formats::{Name, Version, advisory, osv};
use crate::io::files;
use crate::io::web::credentials::redact;

/// One finding of a scanner.
#[derive(Debug, Clone, Default)]
pub struct Sighting {
    pub id: Name,
    pub aliases: Vec<String>,
    pub summary: String,
    pub path: Name,
    /// Absent where the report gives none, or one such as `(devel)`.
    pub version: Option<Version>,
    /// The fixed versions that the scanner names, as it spells them.
    pub fixes: Vec<String>,
    pub evidence: Evidence,
    /// The affected package that the scanner saw imported.
    pub package: Option<Name>,
    pub scanned: Scanned,
    /// The position of its report among all that were read.
    pub report: usize,
    /// The scanner's own settings set it aside.
    pub is_ignored: bool,
}

impl Sighting {
    pub fn may_be_of(&self, version: Version) -> bool {
        self.version.is_none_or(|seen| seen.precedence(version).is_eq())
    }

    /// Whether this is its id or one of its aliases.
    pub fn goes_by(&self, name: &str) -> bool {
        advisory::is_among(name, &self.id, &self.aliases)
    }
}

/// How far into the program a scanner has followed an advisory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    #[default]
    Required,
    /// The module is part of a binary, with whatever packages.
    Linked,
    Imported,
    Called,
}

/// What a scanner was looking at.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scanned {
    #[default]
    Unnamed,
    /// A go.mod, a binary or another file, as the report names it.
    File(String),
    /// Packages of the module that has this path.
    Module(Name),
}

impl Scanned {
    /// Trivy and Grype name a file from `root`, the folder or the file that they were given.
    fn below(root: &str, file: &str) -> Self {
        let file = file.trim_start_matches(['/', '\\']);
        if file.is_empty() {
            return Self::Unnamed;
        }
        if root.is_empty() || root == "." {
            return Self::File(file.to_owned());
        }
        // It may be the address of a repository.
        let root = &redact(root);
        let is_the_file = root.rsplit(['/', '\\']).next() == Some(file);
        Self::File(if is_the_file {
            root.to_owned()
        } else {
            format!("{}/{file}", root.trim_end_matches('/'))
        })
    }
}

/// What has been read of all reports so far.
#[derive(Default)]
struct Reader {
    database: Database,
    sightings: Vec<Sighting>,
    reports: usize,
}

/// One JSON value of a file, which may hold several.
#[derive(Clone, Copy)]
struct Document<'a> {
    file: &'a Path,
    text: &'a str,
    value: &'a str,
}

pub fn read(reports: &[PathBuf]) -> Result<Database> {
    let mut reader = Reader::default();
    for path in reports {
        reader.read_file(path)?;
    }
    let Reader { database, sightings, .. } = reader;
    ranges::cover(&sightings, &database);
    Ok(Database { sightings: Some(sightings), ..database })
}

impl Reader {
    fn read_file(&mut self, path: &Path) -> Result<()> {
        let file = files::saved_name(path);
        // Lines are blanked and not removed, so that an error still has its place.
        let text: String = files::read_saved(path)?
            .lines()
            .flat_map(|line| [if is_go_chatter(line) { "" } else { line }, "\n"])
            .collect();
        let whole = Document { file, text: &text, value: &text };
        let mut run: Option<govulncheck::Run> = None;
        let reports_before = self.reports;
        for value in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
            let value = value.map_err(|error| whole.error("this is not valid JSON", &error))?;
            let document = Document { value: value.get(), ..whole };
            let keys: BTreeMap<String, IgnoredAny> = document.parse().unwrap_or_default();
            let has = |key: &str| keys.contains_key(key);
            if let Some(run) = &mut run
                && govulncheck::MESSAGES.into_iter().any(has)
            {
                run.add(document)?;
                continue;
            }
            if let Some(ended) = run.take() {
                ended.finish(file, self)?;
            }
            self.reports += 1;
            if has("config") {
                run = Some(govulncheck::Run::start(document)?);
            } else if has("results") {
                osv_scanner::read(document, self)?;
            } else if has("SchemaVersion") || has("ClusterName") {
                trivy::read(document, self)?;
            } else if has("matches") {
                grype::read(document, self)?;
            } else {
                return Err(document.unknown_format());
            }
        }
        if self.reports == reports_before {
            return Err(unknown_format(&file.display().to_string()));
        }
        run.map_or(Ok(()), |run| run.finish(file, self))
    }

    fn add(&mut self, file: &Path, sighting: Sighting) {
        let Sighting { id, path, .. } = sighting;
        if id.is_empty() || path.is_empty() {
            let why = format!("{}: a finding lacks its id or its module ({id}{path})", file.display());
            return self.database.note_unread(why);
        }
        self.database.note_ids(&id, &sighting.aliases);
        self.sightings.push(Sighting { report: self.reports, ..sighting });
    }

    /// An OSV entry inside a report. If it cannot be understood, its findings still count.
    fn entry(&self, file: &Path, value: &serde_json::Value) -> Option<osv::Entry> {
        let id = value["id"].as_str().unwrap_or("an entry");
        let note = |error: &_| self.database.note_unread(format!("{}: {id}: {error}", file.display()));
        osv::Entry::deserialize(value).inspect_err(note).ok()
    }
}

fn unknown_format(place: &str) -> Error {
    Error::advised(
        format!("{place} is no report of a scanner that modclash knows"),
        "pass the output of `govulncheck -format json`, `osv-scanner --format json`, `trivy --format json` or `grype -o json`",
    )
}

impl<'a> Document<'a> {
    fn place(self) -> Place {
        Place::of(self.text, self.value.as_ptr().addr() - self.text.as_ptr().addr())
    }

    fn unknown_format(self) -> Error {
        unknown_format(&format!("{}:{}", self.file.display(), self.place()))
    }

    fn parse<T: Deserialize<'a>>(self) -> Result<T> {
        serde_json::from_str(self.value).map_err(|error| self.error("no scanner writes this", &error))
    }

    /// `error` counts its lines from the start of the value.
    fn error(self, problem: &str, error: &serde_json::Error) -> Error {
        let (start, message) = (self.place(), error.to_string());
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let indent = if error.line() > 1 { 0 } else { start.column - 1 };
        let place =
            Place { line: start.line + error.line().max(1) - 1, column: indent + error.column().max(1) };
        SyntaxError { place, message: format!("{problem}: {cause}") }.in_file(self.file.display())
    }
}

/// The version that a scanner saw. That of Go may be followed by its experiments.
fn installed(text: &str) -> Option<Version> {
    advisory::version(text.split("X:").next()?.trim_end_matches([' ', '-']))
}

fn first_line(text: Option<String>) -> String {
    text.unwrap_or_default().lines().next().unwrap_or_default().to_owned()
}
