//! The `go` and `toolchain` arguments of `go get`. Mirrors modload/edit.go and modfetch/toolchain.go.

use super::query::PatternKind;
use crate::error::{Error, Result};
use crate::formats::{GoVersion, Name};
use crate::resolve::releases::versions::Selector;
use crate::resolve::{Manifest, Query, Scope, Wish};

/// What the arguments ask of the two lines.
#[derive(Default)]
pub struct GoLines {
    pub go: Option<GoVersion>,
    /// `Some(None)` removes the line.
    toolchain: Option<Option<GoVersion>>,
}

impl GoLines {
    pub fn asked_in(queries: &[Query], scope: &Scope, current: GoVersion) -> Result<Self> {
        let mut lines = Self::default();
        for query in queries {
            match (query.kind(), &query.wish) {
                (PatternKind::Toolchain, Wish::Gone) => lines.toolchain = Some(None),
                (PatternKind::Toolchain, _) => lines.toolchain = Some(Some(release(query, scope, current)?)),
                (PatternKind::Go, _) => lines.go = Some(release(query, scope, current)?),
                _ => {}
            }
        }
        match (lines.go, lines.toolchain.flatten()) {
            (Some(go), Some(toolchain)) if toolchain < go => {
                return Err(Error::Refused(format!(
                    "go@{go} contradicts toolchain@go{toolchain}, which is older"
                )));
            }
            // The go line requires a toolchain of its own age, so an older toolchain lowers it.
            (None, Some(toolchain)) if toolchain < current => lines.go = Some(toolchain),
            _ => {}
        }
        Ok(lines)
    }

    pub fn write_toolchain(&self, manifest: &mut Manifest) {
        if let Some(toolchain) = self.toolchain {
            let later = toolchain.filter(|toolchain| Some(*toolchain) > manifest.go);
            manifest.toolchain = later.map(|toolchain| Name::from(&format!("go{toolchain}")));
        }
    }
}

/// go knows every release up to its own without asking. For any other, and for a range, it is asked.
fn release(query: &Query, scope: &Scope, current: GoVersion) -> Result<GoVersion> {
    let text = match &query.wish {
        Wish::Version(Selector::Patch) => format!("1.{}", current.minor()),
        Wish::Version(Selector::Upgrade) | Wish::Unstated | Wish::Gone => "latest".to_owned(),
        Wish::Version(selector) => selector.to_string(),
    };
    let is_known = |version: &GoVersion| {
        query.kind() == PatternKind::Go
            && !version.is_language()
            && scope.project.go.as_ref().is_some_and(|go| *version <= go.version)
    };
    let parse = |text: &str| GoVersion::parse(text.trim_start_matches("go"));
    if let Some(version) = parse(&text).filter(is_known) {
        return Ok(version);
    }
    let found = scope.store().query(Name::from(&query.pattern), &text);
    let found =
        found.map_err(|failure| Error::Refused(format!("cannot look up {query}: {}", failure.message)))?;
    parse(&found.0).ok_or_else(|| Error::Refused(format!("{query}: that is no release of Go")))
}
