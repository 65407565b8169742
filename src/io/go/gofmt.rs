//! gofmt, from the release of Go in use.

use std::collections::hash_map::Entry;
use std::env;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::formats::Map;
use crate::io::process::{self, Scratch};
use crate::io::{Go, files};

/// Formats each text. One that cannot be parsed is an error under its name.
pub fn format(go: &Go, sources: &[(String, String)]) -> Result<Vec<String>> {
    let scratch = Scratch::new()?;
    // Many files have the same import declaration, and a file costs more to make than to format.
    let mut copies: Map<&str, PathBuf> = Map::default();
    for (index, (_, text)) in sources.iter().enumerate() {
        if let Entry::Vacant(entry) = copies.entry(text) {
            entry.insert(scratch.write(format!("{index}.go"), text)?);
        }
    }
    let program = go.settings.root.join("bin").join(format!("gofmt{}", env::consts::EXE_SUFFIX));
    let mut command = process::command(if program.is_file() { &program } else { Path::new("gofmt") });
    let output = process::run(command.current_dir(scratch.path()).args(["-w", "."]), Vec::new(), go.timeout);
    let output = output.map_err(|error| Error::Refused(format!("gofmt could not be run: {error}")))?;
    if output.succeeded {
        return sources.iter().map(|(_, text)| files::read_source(&copies[text.as_str()])).collect();
    }
    let first = output.stderr.lines().next().unwrap_or_default();
    let named = first
        .split_once(".go:")
        .and_then(|(index, rest)| Some(format!("{}:{rest}", sources.get(index.parse::<usize>().ok()?)?.0)));
    Err(Error::advised(
        named.unwrap_or_else(|| format!("gofmt failed: {first}")),
        "mend that file first; nothing was written",
    ))
}
