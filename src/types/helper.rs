//! The Go program in `helper/`, which runs `go/types`, and what is said to it.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use serde::{Deserialize, Serialize};

use super::verdict::{ErrorKind, Involved, Symbol};
use crate::formats::Name;
use crate::formats::constraint::Platform;
use crate::io::cache::Cache;
use crate::io::go::program::{Program, SourceFiles};
use crate::io::{Folder, Go, GoEnv, progress};

const SOURCES: SourceFiles = &[
    ("main.go", include_str!("helper/main.go")),
    ("check.go", include_str!("helper/check.go")),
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
    pub files: Vec<String>,
    pub imports: BTreeMap<Name, usize>,
}

#[derive(Serialize)]
pub struct Task {
    pub path: String,
    pub language: String,
    #[serde(skip)]
    pub folder: Folder,
    pub files: Vec<Name>,
    pub imports: BTreeMap<Name, usize>,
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

    /// One line of JSON, and then the files of each unit. They are read as the helper gets to them, so that
    /// neither side has them all in memory. Each starts with a line that says whether it could be read, and
    /// how many bytes of text or of error follow.
    fn write_to(self, input: &mut dyn Write) -> io::Result<()> {
        let mut input = BufWriter::with_capacity(PIPE_SIZE, input);
        serde_json::to_writer(&mut input, &self)?;
        writeln!(input)?;
        drop(self.apis);
        for unit in &self.units {
            for name in &unit.files {
                let (kind, bytes) = match unit.folder.bytes(name) {
                    Ok(text) => ("text", text),
                    Err(error) => ("error", error.to_string().into_bytes()),
                };
                writeln!(input, "{kind} {}", bytes.len())?;
                input.write_all(&bytes)?;
            }
        }
        input.flush()
    }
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
