//! The files of a folder that go selects for a build. Mirrors go/build.

use super::verdict::Exclusion;
use crate::error::Result;
use crate::formats::constraint::{self, Platform};
use crate::formats::language::Language;
use crate::formats::{Name, embed, header};
use crate::io::Folder;
use crate::io::cache::shelves::{Key, key_of};

/// Which files of a folder make up a unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Files {
    Library,
    WithTests,
    ExternalTests,
}

pub struct File {
    pub name: Name,
    pub text: String,
    /// In `//go:build` syntax.
    pub condition: String,
}

/// The Go files of this kind that the platform builds.
pub fn built(folder: &Folder, kind: Files, platform: &Platform) -> Result<Vec<File>> {
    read(folder, kind, &|condition| platform.builds(condition))
}

/// The Go files of this kind that the platform does not build.
pub fn left_out(folder: &Folder, kind: Files, platform: &Platform) -> Result<Vec<File>> {
    let mut files = read(folder, kind, &|_| true)?;
    files.retain(|file| !platform.builds(&file.condition));
    Ok(files)
}

/// `is_wanted` is asked about the condition in a file's name first, which saves reading most others.
fn read(folder: &Folder, kind: Files, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<File>> {
    let mut found = Vec::new();
    for name in folder.names()?.iter().filter(|name| name.ends_with(".go")) {
        let is_test = name.ends_with("_test.go");
        let may_belong = match kind {
            Files::Library => !is_test,
            Files::WithTests => true,
            Files::ExternalTests => is_test,
        };
        if !may_belong || !is_wanted(&constraint::of_file_name(name)) {
            continue;
        }
        let text = folder.read(name)?;
        let header = header::scan(text.as_bytes());
        let condition = header.condition(name);
        let is_external = is_test && header.package.ends_with("_test");
        if is_external == (kind == Files::ExternalTests) && is_wanted(&condition) {
            found.push(File { name: name.into(), text, condition });
        }
    }
    Ok(found)
}

/// Of the `names` in a folder, the files in other languages that the build has.
pub fn foreign_files<'a>(
    folder: &Folder,
    names: &'a [String],
    platform: &Platform,
) -> Vec<(&'a str, Language)> {
    let mut found = Vec::new();
    for name in names {
        let Some(language) = Language::of(name) else { continue };
        if matches!(language, Language::Go | Language::Header)
            || !platform.builds(&constraint::of_file_name(name))
        {
            continue;
        }
        let text = folder.read(name);
        if text.is_ok_and(|text| platform.builds(&header::scan(text.as_bytes()).constraint)) {
            found.push((name.as_str(), language));
        }
    }
    found
}

/// What would build a file that this platform does not. `None` if nothing would.
pub fn exclusion(condition: &str, platform: &Platform) -> Option<Exclusion> {
    let builds_with = |go_minor| Platform { go_minor, ..platform.clone() }.builds(condition);
    if (1..platform.go_minor).any(builds_with) {
        return Some(Exclusion::GoRelease);
    }
    constraint::is_true_with_some_tags(condition, platform.go_minor).then_some(Exclusion::Tags)
}

/// A hash of all that a local folder gives to its packages, on any platform.
pub fn content_of(folder: &Folder) -> Key {
    let mut hasher = blake3::Hasher::new();
    let mut embeds = false;
    for name in folder.names().unwrap_or_default() {
        if Language::of(&name).is_some() {
            let text = folder.read(&name).unwrap_or_else(|error| error.to_string());
            hasher.update(name.as_bytes()).update(&text.len().to_le_bytes()).update(text.as_bytes());
            embeds |= text.contains(embed::DIRECTIVE);
        }
    }
    if embeds {
        hasher.update(folder.names_below().join("\0").as_bytes());
    }
    key_of(&hasher)
}
