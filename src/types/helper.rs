//! The Go program in `helper/`, which runs `go/types`, and what is said to it.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use serde::{Deserialize, Serialize, Serializer};

use super::verdict::{ErrorKind, Involved, Symbol};
use crate::formats::Name;
use crate::formats::constraint::Platform;
use crate::io::cache::Cache;
use crate::io::go::program::{Program, SourceFiles};
use crate::io::{Folder, Go, GoEnv, progress};

const SOURCES: SourceFiles = &[
    ("main.go", include_str!("helper/main.go")),
    ("check.go", include_str!("helper/check.go")),
    ("prepare.go", include_str!("helper/prepare.go")),
    ("involved.go", include_str!("helper/involved.go")),
    ("sizes.go", include_str!("helper/sizes.go")),
    ("certain.go", include_str!("helper/certain.go")),
];

/// What a pipe takes in one write.
const PIPE_SIZE: usize = 64 << 10;

#[derive(Serialize)]
pub struct Api {
    path: Name,
    name: Name,
    #[serde(rename = "fileCount", serialize_with = "as_length")]
    pub files: Vec<String>,
    pub imports: BTreeMap<Name, usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub path: String,
    pub language: String,
    /// The files have only some of their declarations, and only some of those have their bodies.
    pub is_part: bool,
    pub files: Vec<Name>,
    #[serde(skip)]
    pub texts: Texts,
    pub imports: BTreeMap<Name, usize>,
}

/// Where the files of a task come from.
pub enum Texts {
    In(Folder),
    /// One text for each file.
    Given(Vec<String>),
}

#[derive(Serialize)]
pub struct Batch {
    arch: String,
    apis: Vec<Api>,
    units: Vec<Task>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Reported {
    pub kind: ErrorKind,
    pub file: Name,
    pub line: u32,
    pub column: u32,
    pub text: String,
    pub involved: Involved,
    #[serde(default)]
    pub sources: Vec<Symbol>,
    /// The error is about a type that is unknown.
    pub doubtful: bool,
    /// The error would stand whatever the unknown declarations that the package reaches turn out to be.
    pub certain: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Checked {
    pub errors: Vec<Reported>,
    pub failure: String,
}

fn as_length<S: Serializer>(texts: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    texts.len().serialize(serializer)
}

impl Api {
    pub fn empty(path: Name, name: Name) -> Self {
        Self { path, name, files: Vec::new(), imports: BTreeMap::new() }
    }
}

impl Batch {
    pub fn new(platform: &Platform, apis: Vec<Api>, units: Vec<Task>) -> Self {
        Self { arch: sizes_of(platform).to_owned(), apis, units }
    }

    /// One answer for each unit, in order.
    pub fn send(self, program: &Program, go: &Go) -> Result<Vec<Checked>, String> {
        tracing::debug!(packages = self.units.len(), imports = self.apis.len(), "type-checking");
        let stopped = |why: String| format!("the type checker stopped: {why}");
        let output = program.run(go, |input| self.write_to(input)).map_err(stopped)?;
        serde_json::from_slice(&output).map_err(|error| stopped(error.to_string()))
    }

    /// One line of JSON, and then the files of each import and of each unit. A unit's files are read as the helper
    /// gets to them, so that neither side has them all in memory.
    fn write_to(self, input: &mut dyn Write) -> io::Result<()> {
        let mut input = BufWriter::with_capacity(PIPE_SIZE, input);
        serde_json::to_writer(&mut input, &self)?;
        writeln!(input)?;
        for text in self.apis.into_iter().flat_map(|api| api.files) {
            write_file(&mut input, "text", text.as_bytes())?;
        }
        for unit in self.units {
            unit.write_texts_to(&mut input)?;
        }
        input.flush()
    }
}

impl Task {
    fn write_texts_to(self, input: &mut impl Write) -> io::Result<()> {
        match self.texts {
            Texts::Given(texts) => {
                texts.iter().try_for_each(|text| write_file(input, "text", text.as_bytes()))
            }
            Texts::In(folder) => self.files.iter().try_for_each(|name| match folder.bytes(name) {
                Ok(text) => write_file(input, "text", &text),
                Err(error) => write_file(input, "error", error.to_string().as_bytes()),
            }),
        }
    }
}

/// A file starts with a line that says whether it could be read, and how many bytes of text or of error follow.
fn write_file(input: &mut impl Write, kind: &str, bytes: &[u8]) -> io::Result<()> {
    writeln!(input, "{kind} {}", bytes.len())?;
    input.write_all(bytes)
}

/// An architecture whose types have the platform's sizes. That is all which `go/types` knows of a platform.
pub fn sizes_of(platform: &Platform) -> &'static str {
    if matches!(platform.arch.as_str(), "386" | "arm" | "mips" | "mipsle") { "386" } else { "amd64" }
}

/// A text that differs for each toolchain that could give another answer. The cache adds the build of modclash.
pub fn identity(go: &Go) -> String {
    let GoEnv { release, host: (os, arch), experiments, .. } = &go.settings;
    format!("{release} {os} {arch} {experiments}")
}

pub fn find(go: &Go, cache: &Cache) -> Result<Program, String> {
    let found =
        progress::during("building the type checker", || Program::find(go, cache, &identity(go), SOURCES));
    found.map_err(|error| format!("the type checker could not be built: {error}"))
}

pub fn is_built(go: &Go, cache: &Cache) -> bool {
    Program::cached(cache, &identity(go)).is_some()
}
