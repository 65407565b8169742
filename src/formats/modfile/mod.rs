//! What go.mod and go.work mean. Strict for the project's own files, lenient for dependencies.

pub mod comments;
pub mod edit;
mod parse;
mod syntax;
pub mod uses;

use std::fmt;

pub use parse::{Dialect, MAX_SIZE, parse};
use serde::{Deserialize, Serialize};
pub use syntax::Span;

use super::{GoVersion, Module, Name, Version};

/// A directive and the position of its arguments.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Requirement {
    pub module: Module,
    pub indirect: bool,
}

/// The left side of a `replace`: one version, or all versions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Replaced {
    pub path: Name,
    pub version: Option<Version>,
}

/// Where the code of a module comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Source {
    Release(Module),
    Folder(Name),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Replacement {
    pub old: Replaced,
    pub new: Source,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Retraction {
    pub low: Version,
    pub high: Version,
    pub reason: String,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct ModFile {
    pub module: Option<Spanned<Name>>,
    /// What the authors say, if they have deprecated the module.
    pub deprecation: Option<String>,
    pub go: Option<Spanned<GoVersion>>,
    pub toolchain: Option<Name>,
    /// Lines whose meaning depends on the release of go, each as it would stand alone.
    pub settings: Vec<Spanned<String>>,
    /// The `h1:` sum of a published one.
    pub sum: Option<Name>,
    pub requires: Vec<Spanned<Requirement>>,
    pub replaces: Vec<Spanned<Replacement>>,
    pub excludes: Vec<Spanned<Module>>,
    pub retractions: Vec<Retraction>,
    pub tools: Vec<Name>,
    pub ignores: Vec<String>,
    /// The member folders of a go.work.
    pub uses: Vec<Spanned<String>>,
    /// Versions such as `v1.2` or `main`, which go has to rewrite before it builds.
    pub unresolved: Vec<Span>,
}

impl ModFile {
    pub fn path(&self) -> Option<Name> {
        self.module.as_ref().map(|module| module.value)
    }

    pub fn go_version(&self) -> Option<GoVersion> {
        self.go.as_ref().map(|go| go.value)
    }

    pub fn required(&self) -> impl DoubleEndedIterator<Item = Module> {
        self.requires.iter().map(|line| line.value.module)
    }

    pub fn required_version(&self, path: Name) -> Option<Version> {
        self.required().filter(|module| module.path == path).map(|module| module.version).max()
    }

    pub fn replacements(&self) -> impl Iterator<Item = Replacement> {
        self.replaces.iter().map(|line| line.value)
    }

    /// The folders that its `replace` lines name, as far as it requires those modules.
    pub fn required_folders(&self) -> impl Iterator<Item = Name> {
        self.replacements().filter_map(|line| match line.new {
            Source::Folder(name) if self.required_version(line.old.path).is_some() => Some(name),
            _ => None,
        })
    }

    pub fn replacement_of(&self, path: Name) -> Option<Replacement> {
        self.replacements().find(|replacement| replacement.old.path == path)
    }

    pub fn retraction_of(&self, version: Version) -> Option<&Retraction> {
        self.retractions.iter().find(|range| (range.low..=range.high).contains(&version))
    }
}

impl Replaced {
    pub fn all_versions(path: Name) -> Self {
        Self { path, version: None }
    }

    pub fn covers(self, module: Module) -> bool {
        self.path == module.path && self.version.is_none_or(|version| version == module.version)
    }

    /// As `go mod edit` takes it.
    pub fn argument(self) -> String {
        self.version.map_or(self.path.to_string(), |version| format!("{}@{version}", self.path))
    }
}

impl Source {
    pub fn release(self) -> Option<Module> {
        match self {
            Self::Release(module) => Some(module),
            Self::Folder(_) => None,
        }
    }

    /// The version, if it is one of the module that it replaces.
    pub fn pin_of(self, replaced: Name) -> Option<Version> {
        self.release().filter(|release| release.path == replaced).map(|release| release.version)
    }

    /// Only the version, if it is a pin.
    pub fn name_for(self, replaced: Name) -> String {
        self.pin_of(replaced).map_or_else(|| self.to_string(), |pin| pin.to_string())
    }

    /// As `go mod edit` takes it.
    pub fn argument(self) -> String {
        match self {
            Self::Release(module) => module.argument(),
            Self::Folder(folder) => folder.to_string(),
        }
    }
}

pub fn is_folder_path(text: &str) -> bool {
    let windows_drive = matches!(text.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    matches!(text, "." | "..")
        || ["./", ".\\", "../", "..\\", "/", "\\"].iter().any(|start| text.starts_with(start))
        || windows_drive
}

/// Quotes a word where the syntax needs it.
pub fn quote(word: &str) -> String {
    let special = |c: char| c.is_whitespace() || c.is_control() || "\"'`()[]{},".contains(c);
    if word.contains(special) || word.contains("//") || word.contains("/*") {
        serde_json::Value::from(word).to_string()
    } else {
        word.to_owned()
    }
}

impl fmt::Display for Replaced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.argument().replace('@', " "))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Release(module) => module.fmt(f),
            Self::Folder(folder) => f.write_str(&quote(folder)),
        }
    }
}

impl fmt::Display for Replacement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} => {}", self.old, self.new)
    }
}
