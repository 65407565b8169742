//! The evidence for a finding. `report::sentences` has the words for it.

use super::{ChangedDeclaration, Drift, Headline, ImportLink};
use crate::formats::advisory::Doubt;
use crate::formats::modfile::Source;
use crate::formats::{GoVersion, Module, Name, Version};

#[derive(Debug, Clone)]
pub enum Note {
    // Why a module has its version.
    RequiredBy(Module, Vec<(RequirerName, Version)>),
    Moved {
        module: Module,
        from: Option<Version>,
        mover: Mover,
    },
    Pinned(Name, Source),
    Replaced(Name, Source),
    Requirements(Vec<Module>),

    // Who uses it.
    Imports(Vec<ImportLink>),
    BroughtInBy(Vec<Name>),
    ImportedBy(Name, Vec<Name>),
    OldPathImportedBy(Vec<Name>),

    // What other versions have.
    /// `package` is the name that it declares. `adjacent` says that no release lies between the two versions.
    Declaration {
        changed: ChangedDeclaration,
        package: Name,
        now: Source,
        good: Option<Version>,
        adjacent: bool,
    },
    CompilesWith {
        module: Module,
        is_partial: bool,
    },
    CompilesWithoutEdits(Vec<String>),
    Missing(Vec<Name>),
    LastWithPackage(Version),
    HasPackage(Module),
    HasPackageAs(Module, Name),
    LastUnderOldPath(Version),
    RealReleases(Version),
    Doubt(Doubt),
    FixedIn(Option<Version>),

    // Why it is so.
    OnlyForOlderGo,
    LinknameRefused,
    /// The finding is what the ignored `replace` leads to.
    ReplaceIgnored(Box<Headline>),
    ReplaceIgnoredFor(Module),
    Replacements(Vec<(Name, Source)>),
    RetractedFor(String),
    ReleasedTogether(String),
    Stale(Staleness),
    DriftIn(Vec<String>, Drift),
    /// With the folder of the member.
    OutsideWorkspace(String),
    AsConsumersGetIt,

    // What follows from it.
    Consequence(Consequence),
    /// With the module that go.mod lists, if that is known.
    Masked(Option<Name>),
    Unimported,
    BothListed,
    ImportsUnknown,
    NotStandard,
    ConsumersNeedGo(Name, GoVersion),
    Stops(Stopped),
    Panics {
        binary: Binary,
        printed: String,
        others: usize,
    },
    MergeFails {
        binary: Binary,
        urls: [Name; 2],
    },

    // What could not be had, with the message of go.
    Failed(Name),
    Unread(Module, Name),
    ContentsUnread(Name),
    KnownSplit,
    NoToolchain(Name),

    Hint(Hint),
    /// What go or an advisory says, or what `report` has put together.
    Text(String),
}

impl Note {
    /// The message of the failed download or look-up that it tells of.
    pub fn failure(&self) -> Option<Name> {
        match self {
            Self::Failed(why) | Self::Unread(_, why) | Self::ContentsUnread(why) | Self::NoToolchain(why) => {
                Some(*why)
            }
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum RequirerName {
    /// Its only module.
    Project,
    Module(Name),
}

#[derive(Debug, Clone, Copy)]
pub enum Mover {
    Requirement(Module),
    User,
    Unknown,
}

/// Why a `replace` or `exclude` changes nothing.
#[derive(Debug, Clone, Copy)]
pub enum Staleness {
    PathNotRequired,
    VersionNotRequired,
    SameVersion,
    SameCode,
}

/// Which go commands stop at a package.
#[derive(Debug, Clone)]
pub struct Consequence {
    pub command: Failing,
    /// The first build that loads the package, if any does.
    pub need: Option<Need>,
    /// In a workspace, the folder of the member.
    pub member: Option<String>,
    pub is_predicted: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Failing {
    Get,
    Tidy,
    SecondTidy,
    /// Its check for Go 1.16.
    TidyForOldGo,
    Build,
    WorkspaceBuild,
    BuildAfterTidy,
}

#[derive(Debug, Clone, Copy)]
pub enum Need {
    Build,
    Test,
    OtherPlatform,
}

/// Which go commands stop, where no package decides that.
#[derive(Debug, Clone, Copy)]
pub enum Stopped {
    Build,
    BuildAndTidy,
    GetAndTidy,
    TidyForOldGo,
    BuildUntilInStep,
    BuildOutsideWorkspace,
    WholeWorkspace,
    /// As modclash did.
    Likewise,
}

/// A program, by its package.
#[derive(Debug, Clone, Copy)]
pub enum Binary {
    Command(Name),
    Importer(Name),
    Tests(Name),
}

/// What the reader can do next.
#[derive(Debug, Clone)]
pub enum Hint {
    /// From the path to this argument.
    Migrate(Name, String),
    Align(Vec<Module>),
    CopyReplace,
    /// The code is that of a published release of a module of the repository.
    OwnRelease(Module),
    UseHostName,
    SetPrivate,
    RequireExisting,
    AskForAccess,
    AllowDownloads,
    CheckNetwork,
    TryLater,
    CleanModuleCache,
    AskTheCompiler,
    /// For a vendor folder that go did not write.
    PassOverVendor,
    InstallGo(GoVersion),
    SkipTypes,
    NameTags,
    /// With the limit on derived builds.
    TooManyBuilds(usize),
    NameBuilds,
    CheckId,
    CoverModule,
    ScanAgain,
}
