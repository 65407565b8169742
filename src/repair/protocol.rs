//! The Go program in `helper/`, and what is said to it. Its `main.go` and `host.go` describe the fields.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::formats::Name;
use crate::io::cache::Cache;
use crate::io::dialogue::Dialogue;
use crate::io::go::program::{Program, SourceFiles};
use crate::io::{Go, progress};
use crate::types::{Symbol, toolchain_identity};

const SOURCES: SourceFiles = include!(concat!(env!("OUT_DIR"), "/repair_helper.rs"));

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Request {
    pub build: String,
    pub arch: &'static str,
    pub units: Vec<ListedUnit>,
    pub imported: Vec<Name>,
    pub new_modules: Vec<Name>,
    pub only_certain: bool,
    pub is_partial: bool,
    pub only: Vec<Name>,
    pub deprecating: Vec<Name>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct ListedUnit {
    pub path: Name,
    pub key: String,
    pub language: String,
    pub is_external_test: bool,
    pub is_broken: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct ListedPackage {
    pub key: String,
    pub name: Name,
    pub module: Name,
    pub version: String,
    pub is_own: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct SourceText {
    pub path: String,
    pub text: String,
    pub is_left_out: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Mention {
    pub word: String,
    pub importing: Name,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SideName {
    Old,
    New,
}

#[derive(Deserialize)]
#[serde(rename_all_fields = "PascalCase")]
pub enum Question {
    Package { side: SideName, path: Name, with_tests: bool },
    Api { side: SideName, path: Name, with_tests: bool },
    Source { release: String, path: Name },
    Unit { position: usize },
    Mentioning { mentions: Vec<Mention> },
    NewPath { path: Name },
    Between { path: Name },
    Declaring { path: Name, name: Name },
}

#[derive(Deserialize)]
enum Message {
    Done(Found),
    #[serde(untagged)]
    Question(Question),
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Found {
    pub files: Vec<RepairedFile>,
    pub left: Vec<LeftUse>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct RepairedFile {
    pub path: PathBuf,
    pub old: String,
    pub new: String,
    pub repairs: Vec<MadeRepair>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Place {
    pub file: PathBuf,
    pub line: u32,
    pub end_line: u32,
    pub module: Name,
    pub symbol: Symbol,
    pub declaration: String,
    pub successors: Vec<String>,
    pub old_declaration: String,
    pub new_declaration: String,
    pub note: String,
    pub is_sure: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct MadeRepair {
    #[serde(flatten)]
    pub place: Place,
    pub is_certain: bool,
    pub evidence: String,
    pub before: String,
    pub after: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct LeftUse {
    #[serde(flatten)]
    pub place: Place,
    pub why: String,
}

pub struct Helper {
    dialogue: Dialogue,
    /// It may lie in a scratch folder, which has to outlive the process.
    _program: Program,
}

impl Helper {
    pub fn start(go: &Go, cache: &Cache) -> Result<Self, String> {
        let identity = format!("repair {}", toolchain_identity(go));
        let program =
            progress::during("building the repairer", || Program::find(go, cache, &identity, SOURCES));
        let program = program.map_err(|error| format!("the repairer could not be built: {error}"))?;
        Ok(Self { dialogue: program.converse(go).map_err(stopped)?, _program: program })
    }

    pub fn ask(
        &mut self,
        request: &Request,
        answer: &mut dyn FnMut(Question) -> Value,
    ) -> Result<Found, String> {
        let mut line = serde_json::to_string(request).map_err(stopped)?;
        loop {
            let said = self.dialogue.exchange(line).map_err(stopped)?;
            match serde_json::from_str(&said).map_err(stopped)? {
                Message::Done(found) => return Ok(found),
                Message::Question(question) => line = answer(question).to_string(),
            }
        }
    }
}

fn stopped(why: impl std::fmt::Display) -> String {
    format!("the repairer stopped: {why}")
}
