//! What the type check says about one package, as data.

use serde::{Deserialize, Serialize};

use crate::error::Place;
use crate::formats::Name;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ErrorKind {
    /// The file is left out of the rest of the check.
    Syntax,
    /// The nearest involved symbol does not exist.
    Missing,
    /// The involved symbols are not used as they are declared.
    Mismatch,
    /// No declaration has a part in it, as with an unused variable or an embed that matches nothing.
    Local,
    /// The involved package may not be imported from here.
    Import,
    /// The involved package has no file for this build.
    NoFiles,
    /// The linker refuses a `go:linkname` of the involved symbol.
    Link,
}

/// A top-level declaration, one of its fields or methods, or without a name a whole package.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Symbol {
    pub package: Name,
    pub name: Name,
    pub member: Name,
}

/// The declarations that have a part in an error, the nearest first.
///
/// There may be none, as when a method is called on `any` or a `string`. So it cannot be indexed.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Involved(Vec<Symbol>);

impl Involved {
    pub fn nearest(&self) -> Option<&Symbol> {
        self.0.first()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Symbol> + Clone {
        self.0.iter()
    }
}

/// Why the compiler might not report an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Doubt {
    /// The error is near C types, which are unknown here since cgo is not run.
    Cgo,
    /// The error is near something that is itself broken or absent.
    Broken,
}

/// Why the files that have what is missing are not built.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Exclusion {
    /// An older Go builds them, without any tag.
    GoRelease,
    /// A tag or another platform builds them.
    Tags,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeError {
    pub kind: ErrorKind,
    pub file: Name,
    pub line: u32,
    pub column: u32,
    pub text: String,
    pub involved: Involved,
    /// Further declarations, from which the values in it have their types.
    pub sources: Vec<Symbol>,
    pub doubt: Option<Doubt>,
    pub exclusion: Option<Exclusion>,
}

impl TypeError {
    pub fn place(&self) -> Position {
        Position { file: self.file, line: self.line, column: self.column }
    }

    /// The involved declarations, and then its sources.
    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> + Clone {
        self.involved.iter().chain(&self.sources)
    }

    /// The top-level name that does not exist, if that is all that the error says.
    pub fn missing_name(&self) -> Option<&Symbol> {
        match (self.kind, &self.involved.0[..]) {
            (ErrorKind::Missing, [only]) if only.member.is_empty() => Some(only),
            _ => None,
        }
    }
}

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub errors: Vec<TypeError>,
    /// Something that the package uses is broken or absent, which may hide errors.
    pub is_partial: bool,
    /// Something that the package uses is a C type or has one in it.
    pub reaches_c: bool,
    /// Why the package could not be checked.
    pub failure: Option<String>,
}

impl Verdict {
    pub fn is_clean(&self) -> bool {
        self.errors.is_empty() && self.failure.is_none()
    }

    /// Whether go cannot even tell what the package declares.
    pub fn is_unparsed(&self) -> bool {
        self.errors
            .iter()
            .any(|error| error.kind == ErrorKind::Syntax || error.text.contains("; expected package "))
    }
}

/// Where something stands in a package.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub file: Name,
    pub line: u32,
    pub column: u32,
}

impl Position {
    /// `part` is a slice of `text`.
    pub fn of(file: Name, text: &str, part: &str) -> Self {
        let Place { line, column } = Place::of(text, part.as_ptr() as usize - text.as_ptr() as usize);
        Self { file, line: line as u32, column: column as u32 }
    }

    /// The offset of its line in the text of its file. `None` for an error that has no line.
    pub fn line_start(self, text: &str) -> Option<usize> {
        let lines_before = (self.line as usize).checked_sub(1)?;
        Some(text.split_inclusive('\n').take(lines_before).map(str::len).sum())
    }

    pub fn error(self, kind: ErrorKind, text: String, involved: Vec<Symbol>) -> TypeError {
        let Self { file, line, column } = self;
        TypeError {
            kind,
            file,
            line,
            column,
            text,
            involved: Involved(involved),
            sources: Vec::new(),
            doubt: None,
            exclusion: None,
        }
    }
}

impl Symbol {
    pub fn whole(package: Name) -> Self {
        Self { package, name: Name::default(), member: Name::default() }
    }

    /// `Name`, or `Type.Member`.
    pub fn short_name(&self) -> String {
        if self.member.is_empty() { self.name.to_string() } else { format!("{}.{}", self.name, self.member) }
    }
}

/// A use of something in the standard library that goes around its API.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pull {
    pub target: Symbol,
    pub is_function: bool,
    pub position: Position,
}
