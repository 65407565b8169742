//! The files of a folder that go selects for a build. Mirrors go/build.

use std::path::Path;

use super::verdict::{ErrorKind, Exclusion, Position, TypeError};
use crate::error::Result;
use crate::formats::constraint::{self, Platform};
use crate::formats::{Name, header};
use crate::io::files;
use crate::io::shelves::{Key, key_of};

/// Which files of a folder make up a unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Files {
    Library,
    WithTests,
    ExternalTests,
}

pub const EMBED: &str = "//go:embed ";

/// With one of these beside them, Go files may declare functions without a body.
const FOREIGN: [&str; 13] =
    ["s", "S", "sx", "c", "cc", "cpp", "cxx", "m", "f", "F", "syso", "swig", "swigcxx"];

pub struct File {
    pub name: Name,
    pub text: String,
    /// In `//go:build` syntax.
    pub condition: String,
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The Go files of this kind for which `is_wanted` accepts the condition of the name, and then the whole.
pub fn read(folder: &Path, kind: Files, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<File>> {
    let mut found = Vec::new();
    for name in files::source_names(folder)?.iter().filter(|name| extension(name) == "go") {
        let is_test = name.ends_with("_test.go");
        if kind == if is_test { Files::Library } else { Files::ExternalTests }
            || !is_wanted(&constraint::of_file_name(name))
        {
            continue;
        }
        let text = files::read_source(&folder.join(name))?;
        let header = header::scan(text.as_bytes());
        let (condition, is_external) = (header.condition(name), is_test && header.package.ends_with("_test"));
        if is_external == (kind == Files::ExternalTests) && is_wanted(&condition) {
            found.push(File { name: name.into(), text, condition });
        }
    }
    Ok(found)
}

/// go reads the start of the test files even of a package that is only imported, and stops at a bad one.
pub fn bad_test_files(folder: &Path, package: Name, platform: &Platform) -> Vec<TypeError> {
    let tests = [Files::WithTests, Files::ExternalTests]
        .map(|kind| read(folder, kind, &|condition| platform.builds(condition)));
    let fault = |file: File| {
        let header = header::scan(file.text.as_bytes());
        let text = match header.package.strip_suffix("_test").unwrap_or(&header.package) {
            _ if header.is_malformed => "syntax error in the package clause or the imports".to_owned(),
            name if package != name && package != header.package => {
                format!("found packages {package} and {name}")
            }
            _ => return None,
        };
        Some(Position { file: file.name, line: 1, column: 1 }.error(ErrorKind::Syntax, text, Vec::new()))
    };
    tests
        .into_iter()
        .flatten()
        .flatten()
        .filter(|file| file.name.ends_with("_test.go"))
        .filter_map(fault)
        .collect()
}

/// Whether the build has assembly or the like in this folder.
pub fn has_foreign_code(folder: &Path, platform: &Platform) -> bool {
    let is_built = |name: &String| {
        let constraint =
            || files::read_source(&folder.join(name)).map(|text| header::scan(text.as_bytes()).constraint);
        platform.builds(&constraint::of_file_name(name))
            && constraint().is_ok_and(|line| platform.builds(&line))
    };
    files::source_names(folder)
        .is_ok_and(|names| names.iter().filter(|name| FOREIGN.contains(&extension(name))).any(is_built))
}

/// What would build a file that this platform does not. `None` if nothing would.
pub fn exclusion(condition: &str, platform: &Platform) -> Option<Exclusion> {
    let builds_with = |go_minor| Platform { go_minor, ..platform.clone() }.builds(condition);
    if (1..platform.go_minor).any(builds_with) {
        return Some(Exclusion::GoRelease);
    }
    constraint::holds_with_some_tags(condition, platform.go_minor).then_some(Exclusion::Tags)
}

/// A hash of all that a local folder gives to its packages, on any platform.
pub fn content_of(folder: &Path) -> Key {
    let (mut hasher, mut embeds) = (blake3::Hasher::new(), false);
    for name in files::source_names(folder).unwrap_or_default() {
        if extension(&name) == "go" || FOREIGN.contains(&extension(&name)) {
            let text = files::read_source(&folder.join(&name)).unwrap_or_else(|error| error.to_string());
            hasher.update(name.as_bytes()).update(&text.len().to_le_bytes()).update(text.as_bytes());
            embeds |= text.contains(EMBED);
        }
    }
    hasher.update(if embeds { files::names_below(folder).join("\0") } else { String::new() }.as_bytes());
    key_of(&hasher)
}
