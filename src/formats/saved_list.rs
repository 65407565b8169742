//! Saved `go list -m -json all` output: a stream of objects, or one array of them.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::Deserialize;

use super::modfile::Source;
use super::module::check_path;
use super::text::{excerpt, is_go_chatter};
use super::{Module, Version};
use crate::error::{Place, SyntaxError};

const MAX_DEPTH: usize = 128;

#[derive(Debug, Deserialize)]
#[serde(try_from = "RawEntry")]
pub struct Entry {
    pub module: Module,
    pub replacement: Option<Source>,
    pub indirect: bool,
    pub dir: Option<PathBuf>,
    /// The project had the module's checksum or contents, so something uses it.
    pub in_use: bool,
    pub error: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", expecting = "a module object")]
struct RawEntry {
    path: String,
    version: Option<String>,
    #[serde(default)]
    main: bool,
    #[serde(default)]
    indirect: bool,
    replace: Option<Box<RawEntry>>,
    dir: Option<PathBuf>,
    sum: Option<String>,
    error: Option<RawError>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct RawError {
    err: String,
}

impl RawEntry {
    fn module(&self) -> Result<Module, String> {
        check_path(&self.path)?;
        match self.version.as_deref().and_then(Version::parse_canonical) {
            _ if self.main => Ok(Module::main(self.path.as_str().into())),
            Some(version) => Ok(Module::new(self.path.as_str().into(), version)),
            None => Err(format!("{} has no valid \"Version\"", self.path)),
        }
    }
}

impl TryFrom<RawEntry> for Entry {
    type Error = String;

    fn try_from(raw: RawEntry) -> Result<Self, String> {
        let replacement = match &raw.replace {
            Some(new) if new.version.is_some() => Some(Source::Release(new.module()?)),
            Some(new) => Some(Source::Folder(new.path.as_str().into())),
            None => None,
        };
        Ok(Self {
            module: raw.module()?,
            replacement,
            indirect: raw.indirect,
            in_use: raw.sum.is_some() || raw.dir.is_some(),
            dir: raw.dir,
            error: raw.error.map(|error| error.err),
        })
    }
}

pub fn parse(text: &str) -> Result<Vec<Entry>, SyntaxError> {
    let text = without_chatter(text);
    let start = text.len() - text.trim_start().len();
    check_depth(&text)?;
    let entries: Result<Vec<Entry>, _> = match text[start..].lines().next() {
        Some(first) if first.starts_with('[') => serde_json::from_str(&text),
        Some(first) if first.starts_with('{') => {
            serde_json::Deserializer::from_str(&text).into_iter().collect()
        }
        first => return Err(SyntaxError::at(&text, start, misfit(first))),
    };
    let entries = entries.map_err(describe)?;
    if !entries.iter().any(|entry| entry.module.is_main()) {
        let message = "no module has \"Main\": true; save the whole output of `go list -m -json all`";
        return Err(SyntaxError::at(&text, start, message));
    }
    Ok(entries)
}

/// Empties go's progress lines, so that line numbers stay as they are in the file.
fn without_chatter(text: &str) -> Cow<'_, str> {
    if !text.lines().any(is_go_chatter) {
        return Cow::Borrowed(text);
    }
    text.split_inclusive('\n').map(|line| if is_go_chatter(line) { "\n" } else { line }).collect()
}

/// serde skips unknown fields at any depth, so the limit is checked here.
fn check_depth(text: &str) -> Result<(), SyntaxError> {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(SyntaxError::at(
                text,
                at,
                format!("JSON nested deeper than the limit of {MAX_DEPTH}"),
            ));
        }
    }
    Ok(())
}

fn misfit(first_line: Option<&str>) -> String {
    match first_line {
        None => "the input is empty; save the output of `go list -m -json all`".into(),
        Some(line) if line.starts_with("go:") => {
            format!("go failed when this was saved ({}); mend that and save it again", excerpt(line))
        }
        Some(line) if line.contains('@') => {
            "this is not JSON; if it is `go mod graph` output, pass it with --graph".into()
        }
        Some(_) => "this is not JSON; save `go list -m -json all`, with -json".into(),
    }
}

fn describe(error: serde_json::Error) -> SyntaxError {
    let place = Place { line: error.line().max(1), column: error.column().max(1) };
    let full = error.to_string();
    let message = match error.is_eof() {
        true => "the JSON is cut off here; save `go list -m -json all` again",
        false => full.rsplit_once(" at line ").map_or(full.as_str(), |(message, _)| message),
    };
    SyntaxError { place, message: message.to_owned() }
}
