//! gofmt, from the release of Go in use.

use std::env;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::io::process::{self, Scratch};
use crate::io::{Go, files};

/// Formats each text. One that cannot be parsed is an error under its name.
pub fn format(go: &Go, sources: &[(String, String)]) -> Result<Vec<String>> {
    let scratch = Scratch::new()?;
    let copies =
        sources.iter().enumerate().map(|(index, (_, text))| scratch.write(format!("{index}.go"), text));
    let copies: Vec<PathBuf> = copies.collect::<Result<_>>()?;
    let program = go.settings.root.join("bin").join(format!("gofmt{}", env::consts::EXE_SUFFIX));
    let mut command = process::command(if program.is_file() { &program } else { Path::new("gofmt") });
    let output = process::run(command.current_dir(scratch.path()).args(["-w", "."]), Vec::new(), go.timeout);
    let output = output.map_err(|error| Error::Refused(format!("gofmt could not be run: {error}")))?;
    if output.succeeded {
        return copies.iter().map(|copy| files::read_source(copy)).collect();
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
