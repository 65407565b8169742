//! The directives of a project as plain values, which edits change without touching a file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::formats::modfile::{ModFile, Replacement, Requirement, Spanned};
use crate::formats::{GoVersion, Module, Name, Version};

/// Edited go.mod files, by their folder.
pub type Siblings = BTreeMap<PathBuf, Manifest>;

/// What one go.mod or go.work says.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Manifest {
    pub go: Option<GoVersion>,
    pub toolchain: Option<Name>,
    pub tools: Vec<Name>,
    pub requires: Vec<Requirement>,
    pub replaces: Vec<Replacement>,
    pub excludes: Vec<Module>,
}

impl Manifest {
    pub fn of(file: &ModFile) -> Self {
        Self {
            go: file.go_version(),
            toolchain: file.toolchain,
            tools: file.tools.clone(),
            requires: file.requires.iter().map(|line| line.value).collect(),
            replaces: file.replacements().collect(),
            excludes: file.excludes.iter().map(|line| line.value).collect(),
        }
    }

    /// The file as a module that depends on it would read it after the edits.
    pub fn applied_to(&self, file: &ModFile) -> ModFile {
        let requires = self.requires.iter().map(|&value| Spanned { value, span: 0..0 }).collect();
        ModFile { go: self.go.map(|value| Spanned { value, span: 0..0 }), requires, ..file.clone() }
    }

    /// Sets the `go` line. go drops a `toolchain` line that the new one has caught up with.
    pub fn set_go(&mut self, go: GoVersion) {
        if self.go.replace(go) != Some(go) {
            self.toolchain.take_if(|name| GoVersion::of_toolchain(name).is_some_and(|release| release <= go));
        }
    }

    /// The oldest Go that these lines let go use, where it may switch.
    pub fn wanted_go(&self) -> Option<GoVersion> {
        self.go.max(self.toolchain.and_then(|name| GoVersion::of_toolchain(&name)))
    }

    pub fn required(&self) -> impl Iterator<Item = Module> {
        self.requires.iter().map(|requirement| requirement.module)
    }

    pub fn required_version(&self, path: Name) -> Option<Version> {
        self.required().filter(|module| module.path == path).map(|module| module.version).max()
    }

    /// The version whose code a required module has by this file. `None` for a fork or a folder.
    pub fn release_of(&self, path: Name) -> Option<Version> {
        let required = Module::new(path, self.required_version(path)?);
        let lines = self.replaces.iter().filter(|line| line.old.covers(required));
        match lines.max_by_key(|line| line.old.version.is_some()) {
            Some(line) => line.new.pin_of(path),
            None => Some(required.version),
        }
    }

    pub fn is_direct(&self, path: Name) -> bool {
        self.requires.iter().any(|requirement| requirement.module.path == path && !requirement.indirect)
    }

    /// Whether both select the same modules. Order and `// indirect` marks do not matter to that.
    pub fn selects_like(&self, other: &Self) -> bool {
        let sorted = |manifest: &Self| {
            let mut modules: Vec<Module> = manifest.required().collect();
            modules.sort();
            modules
        };
        self.go == other.go && sorted(self) == sorted(other)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct State {
    /// One for each member of the project, in the same order.
    pub manifests: Vec<Manifest>,
    pub work: Option<Manifest>,
    /// Those of other projects of the repository.
    pub siblings: Siblings,
}

impl State {
    /// Whether the two differ at most in the order of the `require` lines, and in their `// indirect` marks.
    pub fn builds_like(&self, other: &Self) -> bool {
        let is_alike = |(own, other): (&Manifest, &Manifest)| {
            own.selects_like(other) && *own == Manifest { requires: own.requires.clone(), ..other.clone() }
        };
        self.work == other.work
            && self.siblings == other.siblings
            && self.manifests.iter().zip(&other.manifests).all(is_alike)
    }
}
