//! The part of a scenario that says how the project's own code is repaired for it, and what has come of that.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use super::outcome::Outcome;
use crate::findings::{Confidence, Repair};
use crate::formats::{Map, Module, Name};
use crate::io::{Origin, SourceEdits};

/// The state in which the project's code, as it is on the disk, means what its authors meant.
#[derive(Clone)]
pub struct Start {
    pub outcome: Outcome,
    /// The code to take in the place of the outcome's own, where the change is on the disk already.
    pub earlier_code: Vec<(Module, Origin)>,
    pub moves: Vec<ModuleMove>,
}

/// A move from one module to others.
#[derive(Clone)]
pub struct ModuleMove {
    pub old: Name,
    pub new: Vec<Module>,
    /// The successor of each package that the project imports, if it has one.
    pub packages: Map<Name, Option<Name>>,
    /// The lines outside imports that follow the move.
    pub lines: Vec<MovedLine>,
}

#[derive(Clone)]
pub struct MovedLine {
    pub path: PathBuf,
    pub repair: Repair,
}

/// Which repairs are made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wanted {
    pub least: Confidence,
    /// The user takes what can be repaired, and is told the rest. Otherwise a module gets no repair while one
    /// of its uses would compile and mean something else.
    pub is_partial: bool,
    /// If it is not empty, only the uses of these modules are repaired.
    pub only: Vec<Name>,
    /// The modules whose newly deprecated declarations are replaced too.
    pub deprecating: Vec<Name>,
}

/// A use of a declaration that has changed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ChangedUse {
    pub path: PathBuf,
    /// In the file on the disk.
    pub lines: RangeInclusive<u32>,
    pub module: Name,
    /// The package on the new side, the old name, and the member.
    pub symbol: [Name; 3],
    pub declaration: String,
    pub successors: Vec<String>,
    pub before: Option<String>,
    pub after: Option<String>,
    pub note: Option<String>,
    /// Why it is left. `None` for a use that is repaired.
    pub reason: Option<String>,
    /// It has to change whatever the compiler says.
    pub is_sure: bool,
}

#[derive(Clone)]
pub struct Repairs {
    pub start: Arc<Start>,
    pub wanted: Wanted,
    /// The edits of source that the scenario has by itself.
    pub unrepaired: SourceEdits,
    pub made: Vec<Repair>,
    pub uses: Vec<ChangedUse>,
    /// Why the repairs could not be worked out.
    pub failure: Option<String>,
}

impl Wanted {
    pub fn all(least: Confidence) -> Self {
        Self { least, is_partial: false, only: Vec::new(), deprecating: Vec::new() }
    }

    pub fn partial(least: Confidence) -> Self {
        Self { is_partial: true, ..Self::all(least) }
    }
}

/// The rest follows from these and from the scenario.
impl PartialEq for Repairs {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.start, &other.start) && self.wanted == other.wanted
    }
}

impl Eq for Repairs {}

impl fmt::Debug for Repairs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.wanted.fmt(f)
    }
}

impl super::Scenario {
    /// From now on the code is repaired for this scenario, and for each that is made from it.
    pub fn ask_for_repairs(&mut self, start: Arc<Start>, wanted: Wanted) {
        let unrepaired = self.unrepaired_sources();
        let repairs =
            Repairs { start, wanted, unrepaired, made: Vec::new(), uses: Vec::new(), failure: None };
        self.repairs = Some(Arc::new(repairs));
    }

    pub fn unrepaired_sources(&self) -> SourceEdits {
        self.repairs.as_ref().map_or(&self.sources, |repairs| &repairs.unrepaired).clone()
    }
}
