//! What is said of the line that a finding points at. `report::sentences` has the words for it.

use super::ModuleFile;
use crate::formats::modfile::Replacement;
use crate::formats::{GoVersion, Module, Name, Version};

#[derive(Debug, Clone)]
pub enum Label {
    None,
    /// The line is not that of the module itself.
    BringsIn(Module),
    Changed,
    /// With the folders.
    AlsoContains(Vec<Name>),
    FolderIsModule(Name),
    AlsoInProject,
    StandardName,
    Breaks(Name),
    DoesNotCompile,
    FailsTests,
    DiffersInVendor,
    NotTypeChecked,
    Banned,
    OlderMajor,
    OldTypes,
    HasToBe(GoVersion),
    NeedsGo(GoVersion),
    NeedsReplace(Vec<Name>),
    HasReplace(Replacement),
    DoesNotExist,
    /// With the folders.
    Lacks(Vec<Name>),
    Imports(Name),
    Unread,
    OutOfStep(Option<ModuleFile>),
    RenamedTo(Name),
    CollidesWith(Name),
    SameCodeAs(Name),
    ReplacedDifferently,
    Selects(Version),
    Stale,
    BelongsWith(Version),
    HasAdvisory(Name),
    HasSchema(Name),
    RegistersToo,
}
