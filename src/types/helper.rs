//! The Go program in `helper/`, which runs `go/types`, and what is said to it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::verdict::{ErrorKind, Involved, Symbol};
use crate::formats::Name;
use crate::formats::constraint::Platform;
use crate::io::cache::Cache;
use crate::io::go::program::{Program, SourceFiles};
use crate::io::{Go, GoEnv, progress};

const SOURCES: SourceFiles = &[
    ("main.go", include_str!("helper/main.go")),
    ("check.go", include_str!("helper/check.go")),
    ("involved.go", include_str!("helper/involved.go")),
    ("certain.go", include_str!("helper/certain.go")),
];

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
    pub files: Vec<String>,
    pub imports: BTreeMap<Name, usize>,
}

#[derive(Serialize)]
pub struct Batch {
    arch: String,
    pub apis: Vec<Api>,
    pub units: Vec<Task>,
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
    /// It is about a type that is unknown.
    pub doubtful: bool,
    /// It would stand whatever the unknown declarations that the package reaches turn out to be.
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
    pub fn new(platform: &Platform) -> Self {
        Self { arch: platform.arch.clone(), apis: Vec::new(), units: Vec::new() }
    }

    /// One answer for each unit, in order.
    pub fn send(self, program: &Program, go: &Go) -> Result<Vec<Checked>, String> {
        let input = serde_json::to_vec(&self).expect("a request has only string keys");
        tracing::debug!(
            packages = self.units.len(),
            imports = self.apis.len(),
            bytes = input.len(),
            "type-checking"
        );
        drop(self);
        let answers = program
            .run(go, input)
            .and_then(|output| serde_json::from_slice(&output).map_err(|error| error.to_string()));
        answers.map_err(|why| format!("the type checker stopped: {why}"))
    }
}

/// Differs for each toolchain that could give another answer. The cache adds the build of modclash.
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
