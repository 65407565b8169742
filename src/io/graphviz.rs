//! Graphviz's `dot`, which lays a picture out.

use std::io::ErrorKind;
use std::process::Command;
use std::time::Duration;

use super::{process, progress};
use crate::error::{Error, Result};

/// `format` is `svg` or `png`.
pub fn render(source: String, format: &str, limit: Duration) -> Result<Vec<u8>> {
    let run = || process::run(Command::new("dot").arg(format!("-T{format}")), source.into_bytes(), limit);
    match progress::during("laying out the picture", run) {
        Ok(output) if output.succeeded => Ok(output.stdout),
        Ok(output) => Err(Error::Refused(format!("dot failed: {}", output.stderr.trim()))),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(Error::advised(
            format!("{format} output needs Graphviz, and there is no `dot` on PATH"),
            "install it (apt install graphviz, brew install graphviz, winget install graphviz), or use --format dot or mermaid",
        )),
        Err(error) => Err(Error::Refused(format!("dot failed: {error}"))),
    }
}
