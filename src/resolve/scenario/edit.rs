//! The edits of a what-if, as data.

use std::sync::Arc;

use super::repairs::Repairs;
use crate::formats::modfile::{Replaced, Replacement, Requirement};
use crate::formats::{GoVersion, Module, Name, Set};
use crate::io::SourceEdits;
use crate::resolve::project::state::Siblings;
use crate::resolve::releases::versions::Selector;
use crate::resolve::{Manifest, Request, Wish};

/// Packages that a member is taken to import, so that tidy keeps their module.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assumption {
    pub member: usize,
    pub module: Module,
    pub packages: Vec<Name>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edit {
    Get(Request),
    Require(Module),
    DropRequire(Name),
    Replace(Replacement),
    DropReplace(Replaced),
    /// The edits with which pins follow this release of their parent.
    MovePins {
        parent: Module,
        edits: Vec<Edit>,
    },
    Exclude(Module),
    DropExclude(Module),
    MoveTool {
        from: Name,
        to: Name,
    },
    /// The `go` line, and the `toolchain` line or its absence.
    GoLines(Option<GoVersion>, Option<Name>),
    Tool(Name),
    DropTool(Name),
    /// Nothing but the tidy that follows every edit.
    Tidy,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step {
    /// The member whose go.mod changes. Without one, go.work does.
    pub member: Option<usize>,
    pub edit: Edit,
}

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Scenario {
    pub steps: Vec<Step>,
    /// Edits of Go files. All the projects of a repository have the same, since one may import another.
    pub sources: SourceEdits,
    /// With it, `sources` has the repairs that the rest of the scenario needs.
    pub repairs: Option<Arc<Repairs>>,
    pub assumed: Vec<Assumption>,
    /// Packages that the project's own files are taken not to import any more.
    pub given_up: Set<Name>,
    pub siblings: Siblings,
}

impl Edit {
    /// What `go mod edit` does.
    pub fn apply(&self, manifest: &mut Manifest) {
        match self {
            Self::Tidy => {}
            Self::Get(request) => {
                for query in &request.queries {
                    match query.wish {
                        Wish::Version(Selector::Exact(version)) => {
                            Self::Require(Module::new(query.stem().into(), version)).apply(manifest);
                        }
                        _ => Self::DropRequire(query.stem().into()).apply(manifest),
                    }
                }
            }
            Self::Require(module) => {
                let listed = manifest.requires.iter().find(|line| line.module.path == module.path);
                let indirect = listed.is_some_and(|line| line.indirect);
                Self::DropRequire(module.path).apply(manifest);
                manifest.requires.push(Requirement { module: *module, indirect });
            }
            Self::DropRequire(path) => manifest.requires.retain(|line| line.module.path != *path),
            Self::Replace(new) => {
                let is_covered =
                    |old: Replaced| old.path == new.old.path && (new.old.version.is_none() || old == new.old);
                manifest.replaces.retain(|replacement| !is_covered(replacement.old));
                manifest.replaces.push(*new);
            }
            Self::DropReplace(old) => manifest.replaces.retain(|replacement| replacement.old != *old),
            Self::MovePins { edits, .. } => edits.iter().for_each(|edit| edit.apply(manifest)),
            Self::Exclude(module) if manifest.excludes.contains(module) => {}
            Self::Exclude(module) => manifest.excludes.push(*module),
            Self::DropExclude(module) => manifest.excludes.retain(|excluded| excluded != module),
            Self::GoLines(go, toolchain) => (manifest.go, manifest.toolchain) = (*go, *toolchain),
            Self::Tool(tool) if manifest.tools.contains(tool) => {}
            Self::Tool(tool) => manifest.tools.push(*tool),
            Self::DropTool(tool) => manifest.tools.retain(|other| other != tool),
            Self::MoveTool { from, to } => {
                manifest.tools.retain(|tool| tool != from && tool != to);
                manifest.tools.push(*to);
            }
        }
    }
}
