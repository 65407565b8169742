//! Points the `use` lines of a go.work at other folders, for a copy of the workspace.

use std::path::{Path, PathBuf};

use super::{Dialect, parse, quote};
use crate::error::Result;
use crate::formats::Version;

/// `place` gives the new folder for each that a line names, or `None` to drop the line.
pub fn redirected(text: &str, mut place: impl FnMut(&str) -> Result<Option<PathBuf>>) -> Result<String> {
    // Only the folders matter here, and a syntax error is reported when the project is opened.
    let any_version = |_, _: &str| Version::parse("v0.0.0").ok_or_else(String::new);
    let uses = parse(text, Dialect::Workspace(&any_version)).map(|file| file.uses);
    let mut text = text.to_owned();
    for used in uses.unwrap_or_default().iter().rev() {
        let span = used.span.start..used.span.end;
        let line = match place(&used.value)? {
            Some(folder) if folder == Path::new(used.value.as_str()) => continue,
            Some(folder) => use_line(&text[span.clone()], &folder),
            None => String::new(),
        };
        text.replace_range(span, &line);
    }
    Ok(text)
}

/// A line that names `folder` in place of `old`. Within a block, a line has no verb.
fn use_line(old: &str, folder: &Path) -> String {
    let has_verb = old.split([' ', '\t', '"']).next() == Some("use");
    let verb = if has_verb { "use " } else { "" };
    format!("{verb}{}", quote(&folder.to_string_lossy()))
}
