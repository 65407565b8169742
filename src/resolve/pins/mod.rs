//! The pins that stand in for a dependency's own `replace` lines, and so move with it.
//!
//! k8s.io/kubernetes requires its staging modules at v0.0.0 and replaces them with folders. go ignores those lines
//! in a dependency, so whoever imports it pins each one at the matching release. Such pins are a [`Family`], and
//! the dependency is their parent. Any other pin is a decision of the project.
//!
//! Start at `find`, which reads the families from the go.mod files on the disk. `following` works out what their
//! lines have to be for another release of the parent.

mod find;
mod following;

use std::sync::{Arc, Mutex};

pub use find::{Lockstep, families, unlisted_providers};
pub use following::{Following, Unmatched};

use crate::formats::modfile::{Replaced, Replacement, Source};
use crate::formats::{Map, Module, Name, Version};
use crate::io::Store;
use crate::resolve::Manifest;

/// The pins of one file that follow one parent.
pub struct Family {
    /// The member whose go.mod has them. Without one, go.work does.
    pub member: Option<usize>,
    /// At the release whose code the project has on the disk.
    pub parent: Module,
    /// Never empty.
    pub pins: Vec<Pin>,
    bond: Bond,
    /// The file as it is on the disk.
    manifest: Manifest,
    store: Arc<Store>,
    followings: Mutex<Map<Version, Result<Arc<Following>, Unmatched>>>,
}

/// A `replace` of a module by another version of itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pin {
    pub old: Replaced,
    pub version: Version,
}

/// Why pins follow their parent. Where two parents claim a pin, the earlier kind wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bond {
    /// The parent takes the modules from folders of its own repository.
    Staged,
    /// The parent has the same pins itself.
    Copied,
    /// The parent is one more pin, and all are released together. That counts only where such decisions may move.
    Lockstep,
}

impl Pin {
    pub fn of(line: Replacement) -> Option<Self> {
        Some(Self { old: line.old, version: line.new.pin_of(line.old.path)? })
    }

    pub fn path(self) -> Name {
        self.old.path
    }

    pub fn release(self) -> Module {
        Module::new(self.old.path, self.version)
    }

    pub fn line(self) -> Replacement {
        Replacement { old: self.old, new: Source::Release(self.release()) }
    }
}

impl Family {
    pub fn has(&self, path: Name) -> bool {
        self.pins.iter().any(|pin| pin.path() == path)
    }

    /// Whether the pins are copies of the parent's own. The project may have had its own reasons for the same
    /// lines, so they can also move like any other pin.
    pub fn is_copied(&self) -> bool {
        self.bond == Bond::Copied
    }

    /// Whether the parent takes the modules from its own folders.
    pub fn is_staged(&self) -> bool {
        self.bond == Bond::Staged
    }
}
