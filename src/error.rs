//! The reasons why a job cannot be done. Each ends the run with exit status 2.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file}:{}: {}", .problem.place, .problem.message)]
    Syntax { file: String, problem: SyntaxError },
    #[error("cannot {action} {}: {source}", .path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{0}")]
    Refused(String),
    #[error("{problem}\nhelp: {help}")]
    Advised { problem: String, help: String },
}

impl Error {
    pub fn advised(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Advised { problem: problem.into(), help: help.into() }
    }

    /// The problem without the advice.
    pub fn headline(&self) -> String {
        self.to_string().lines().next().unwrap_or_default().to_owned()
    }

    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self + use<> {
        let path = path.to_owned();
        move |source| Self::Io { action, path, source }
    }
}

/// A one-based position in a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

impl Place {
    pub fn of(text: &str, offset: usize) -> Self {
        let before = &text.as_bytes()[..offset.min(text.len())];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        Self {
            line: memchr::memchr_iter(b'\n', before).count() + 1,
            column: String::from_utf8_lossy(&before[line_start..]).chars().count() + 1,
        }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    pub place: Place,
    pub message: String,
}

impl SyntaxError {
    pub fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        Self { place: Place::of(text, offset), message: message.into() }
    }

    pub fn in_file(self, file: impl std::fmt::Display) -> Error {
        Error::Syntax { file: file.to_string(), problem: self }
    }
}
