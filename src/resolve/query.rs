//! The arguments of `go get`.

use std::fmt;

use super::versions::Selector;
use crate::formats::Module;
use crate::formats::module::check_path;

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
    /// A module, a package, `all`, or a folder such as `./cmd`. Any but `all` may end in `/...`.
    pub pattern: String,
    pub wish: Wish,
}

/// One `go get` command.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Request {
    pub queries: Vec<Query>,
    /// `-u` or `-u=patch`.
    pub update: Option<Selector>,
}

impl Query {
    pub fn parse(argument: &str) -> Result<Self, String> {
        let (pattern, wish) = match argument.split_once('@') {
            None => (argument, Wish::Unstated),
            Some((pattern, "none")) => (pattern, Wish::Gone),
            Some((pattern, selector)) => (pattern, Wish::Version(Selector::parse(selector)?)),
        };
        let query = Self { pattern: pattern.trim_end_matches('/').to_owned(), wish };
        match query.stem() {
            "go" | "toolchain" => {
                Err("modclash audits modules, not changes of the go or toolchain line".into())
            }
            _ if query.is_local() && query.wish != Wish::Unstated => Err("a folder takes no version".into()),
            _ if query.is_local() => Ok(query),
            stem => check_path(stem).map(|()| query.clone()),
        }
    }

    /// A pattern without an `@`.
    pub fn bare(pattern: &str) -> Self {
        Self { pattern: pattern.to_owned(), wish: Wish::Unstated }
    }

    pub fn exact(module: Module) -> Self {
        Self { pattern: module.path.to_string(), wish: Wish::Version(Selector::Exact(module.version)) }
    }

    /// The pattern without its `/...`.
    pub fn stem(&self) -> &str {
        self.pattern.strip_suffix("/...").unwrap_or(&self.pattern)
    }

    pub fn is_wildcard(&self) -> bool {
        self.stem() != self.pattern
    }

    pub fn is_local(&self) -> bool {
        matches!(self.pattern.split('/').next(), Some("." | ".."))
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
