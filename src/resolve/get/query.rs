//! The arguments of `go get`.

use std::fmt;
use std::path::Path;

use crate::formats::module::check_path;
use crate::formats::{Module, pattern};
use crate::resolve::releases::versions::Selector;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Wish {
    /// No `@`: go takes `upgrade`, or what `-u=` says.
    Unstated,
    Version(Selector),
    Gone,
}

/// One argument of `go get`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Query {
    pub pattern: String,
    pub wish: Wish,
}

/// What the pattern of an argument is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PatternKind {
    /// A module or a package.
    Path,
    Wildcard,
    /// A folder of the project, such as `./cmd/...`.
    Local,
    All,
    Tool,
    Work,
    /// The `go` line. Its version is kept as a revision.
    Go,
    Toolchain,
}

/// One `go get` command.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Request {
    pub queries: Vec<Query>,
    /// `-u` or `-u=patch`.
    pub update: Option<Selector>,
    /// `-t`.
    pub with_tests: bool,
    /// `-tool`.
    pub as_tools: bool,
}

impl Request {
    pub fn of(queries: Vec<Query>) -> Self {
        Self { queries, ..Self::default() }
    }

    pub fn arguments(&self) -> Vec<String> {
        let update =
            self.update.as_ref().map(|kind| if *kind == Selector::Patch { "-u=patch" } else { "-u" });
        let flags = [update, self.with_tests.then_some("-t"), self.as_tools.then_some("-tool")];
        flags
            .into_iter()
            .flatten()
            .map(str::to_owned)
            .chain(self.queries.iter().map(ToString::to_string))
            .collect()
    }
}

impl Query {
    pub fn parse(argument: &str) -> Result<Self, String> {
        let (pattern, version) = argument.split_once('@').map_or((argument, None), |(p, v)| (p, Some(v)));
        let mut query = Self::bare(pattern.trim_end_matches('/'));
        query.wish = match (query.kind(), version) {
            (_, None) => Wish::Unstated,
            (PatternKind::Local, _) => return Err("a folder takes no version".into()),
            (PatternKind::Tool | PatternKind::Work, _) => {
                return Err(format!("the pattern {pattern} takes no version"));
            }
            (PatternKind::All, Some(text)) if !matches!(text, "upgrade" | "patch") => {
                return Err("all includes the main module, so it takes only @upgrade or @patch".into());
            }
            (PatternKind::Go, Some("none")) => return Err("the go line cannot be removed".into()),
            (_, Some("none")) => Wish::Gone,
            (PatternKind::Go | PatternKind::Toolchain, Some(text)) if text.starts_with(['<', '>']) => {
                Wish::Version(Selector::Revision(text.into()))
            }
            (_, Some(text)) => Wish::Version(Selector::parse(text)?),
        };
        if query.kind() != PatternKind::Local {
            check_path(&query.pattern.replace("...", "x"))
                .map_err(|why| why.replace(&query.pattern.replace("...", "x"), &query.pattern))?;
        }
        Ok(query)
    }

    /// A pattern without an `@`.
    pub fn bare(pattern: &str) -> Self {
        Self { pattern: pattern.to_owned(), wish: Wish::Unstated }
    }

    pub fn exact(module: Module) -> Self {
        Self { pattern: module.path.to_string(), wish: Wish::Version(Selector::Exact(module.version)) }
    }

    pub fn kind(&self) -> PatternKind {
        match self.pattern.as_str() {
            "all" => PatternKind::All,
            "tool" => PatternKind::Tool,
            "work" => PatternKind::Work,
            "go" => PatternKind::Go,
            "toolchain" => PatternKind::Toolchain,
            path if matches!(path.split('/').next(), Some("." | "..")) || Path::new(path).is_absolute() => {
                PatternKind::Local
            }
            path if path.contains("...") => PatternKind::Wildcard,
            _ => PatternKind::Path,
        }
    }

    /// The pattern as far as its first wildcard.
    pub fn stem(&self) -> &str {
        pattern::stem(&self.pattern)
    }

    pub fn matches(&self, path: &str) -> bool {
        pattern::matches(&self.pattern, path)
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.wish {
            Wish::Unstated => f.write_str(&self.pattern),
            Wish::Version(selector) => write!(f, "{}@{selector}", self.pattern),
            Wish::Gone => write!(f, "{}@none", self.pattern),
        }
    }
}
