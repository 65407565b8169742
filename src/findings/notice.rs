//! The limits and surprises of a run, which are no findings. `report::sentences` has the words for them.

use super::Headline;
use crate::formats::modfile::{Replaced, Source};
use crate::formats::{Module, Name, Version};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Notice {
    SavedOutput,
    TypesSkipped,
    OnlyVendor,
    BanOfPackage {
        package: Name,
        module: Name,
    },
    RetractionsUnknown(usize),
    UnusedSuppression {
        file: String,
        line: usize,
        rule: &'static str,
    },
    /// With the modules and other files that have some.
    VendorEdits(Vec<String>),
    /// With its name.
    ForeignVendor(String),
    CopiesGone(Vec<String>),
    CopiesRefreshed(Vec<String>),
    /// With the folders of the modules.
    FollowersLeft(Vec<String>),
    BrokenFollowersLeft(Vec<String>),
    UnusedHold {
        file: String,
        pattern: String,
    },
    WriteUndone,
    WriteFinished,
    /// With the files that have changed since.
    WriteLeft(Vec<String>),
    PlanEnd(PlanEnd),

    // Of `audit`.
    GetRefuses(String),
    PinnedByReplace(Name, Source),
    StillRequired(Module, Vec<Name>),
    /// The module lacks a package, and tidy finds it in the later version.
    RaisedByTidy(Module, Version),
    StillImported(Module),
    NotImported(Module),
    IdleReplace(Replaced),
    WakesVendor,

    // Of `diff`.
    DefaultBase(String),
    UnreadBase(String),
    Untouched,
    /// With their number, where the change touches others.
    UntouchedModules(usize),
    NewModule(Name),
    /// With its folder.
    DeletedModule(String),

    /// With the reason.
    RepairsFailed(String),

    // Of `why`.
    UnreadMember {
        folder: String,
        reason: String,
    },
    UnreadModules(Vec<Module>),
    OnlyRequirements,
    OnlyList,

    /// What has come of the tests, in words.
    Tests(String),
    /// A fact that asks for no decision, in words.
    Aside(String),
    /// What else `report` has put together.
    Text(String),
}

/// What has become of the plan of `fix`, `upgrade` or `migrate`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PlanEnd {
    NothingToChange,
    /// The plan could be written, and `--write` was not given.
    NotWritten,
    /// With the files.
    Written(Vec<String>),
    /// `fix` has written these files, and no error is left.
    Mended(Vec<String>),
    /// Too much could not be read.
    Unsure,
    /// The best plan of `fix` leaves this many errors.
    ErrorsLeft(usize),
    /// `--budget` has ended the runs before any plan had passed the tests.
    Untested,
    /// A test fails with the best plan.
    TestsFail,
    /// A move leaves work to do, and only `--partial` would write it.
    Unfinished,
    /// The repairs of `fix` leave this many edits to a person, and only `--partial` would write them.
    EditsLeft(usize),
    /// Tidy fails with the plan and without it, for these findings.
    BrokenBefore(Vec<Headline>),
}
