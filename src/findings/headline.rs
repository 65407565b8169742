//! What a finding is about. `report::sentences` has the words for it.

use super::{Test, Trigger};
use crate::formats::modfile::{Replaced, Replacement, Source};
use crate::formats::startup::Claim;
use crate::formats::{GoVersion, Module, Name};

/// Members of a repository whose findings have the same headline share one finding.
/// `is_predicted` marks what a change would bring about, and is not so yet.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Headline {
    /// The outermost module comes first. `packages` is 0 if they could not be counted.
    Overlap {
        modules: Vec<Module>,
        packages: usize,
        is_predicted: bool,
    },
    SuspectedOverlap(Vec<Module>),
    ShadowsStandard(Module, Vec<Name>),
    /// `platform` is given if the run has several.
    DoesNotCompile {
        module: Module,
        blamed: Blamed,
        is_predicted: bool,
    },
    EditedVendor(Vec<Module>),
    /// Only the real build has shown it. The package is empty where go names none.
    GoDoesNotBuild(Name),
    /// The tests fail where all the triggers are there. Without any, no module is blamed.
    TestsFail {
        tests: Vec<Test>,
        triggers: Vec<Trigger>,
    },
    Banned {
        module: Module,
        reason: String,
    },
    SeveralMajors(Vec<Module>),
    RaisesGoLine {
        module: Module,
        from: GoVersion,
        to: GoVersion,
    },
    NeedsFork(Module, Replacement),
    RequiresUnpublished(Module, Vec<Module>),
    UnusedFork {
        user: Module,
        original: Module,
        fork: Source,
    },
    MissingVersions(Vec<Module>),
    MissingPackages {
        users: Vec<Module>,
        packages: Vec<Name>,
        home: Option<Module>,
    },
    Gap(Gap),
    Drift(Drift),
    StaleMembers(usize),
    Renamed {
        module: Module,
        replacement: Option<Source>,
        declared: Name,
    },
    CaseCollision(Name, Name),
    TwoPaths {
        module: Module,
        replacement: Option<Source>,
        other: Name,
    },
    MembersDisagree(Replaced),
    Retracted(Module),
    StrayTag(Module),
    /// With the directive as it is written.
    StaleDirective(String),
    Skew {
        leader: Module,
        behind: Vec<Module>,
    },
    Vulnerable {
        module: Module,
        advisory: Name,
    },
    SameClaim {
        modules: Vec<Module>,
        packages: [Name; 2],
        claim: Claim,
    },
    SchemaMerge {
        merger: Merger,
        url: Name,
        sdk: Module,
        sdk_url: Name,
    },
    /// What go printed, or what `report` has put together.
    Text(String),
}

/// What a compile error is held against.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blamed {
    Modules(Vec<Module>),
    Go(GoVersion),
    Change,
    LocalFolder,
    Nothing,
}

/// The code that merges two OpenTelemetry resources.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Merger {
    Project { file: String, line: u32 },
    Dependency { module: Module, file: Name },
}

/// What could not be read or checked.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// With its folder.
    Member(String),
    Modules(Vec<Module>),
    DamagedModules(Vec<Module>),
    NewerGo {
        module: Module,
        needed: GoVersion,
        installed: GoVersion,
    },
    ProviderSearch(Vec<Name>),
    /// With the number of modules that have an error there.
    SavedList(usize),
    Files(Vec<Name>),
    /// With the platform, if it failed for one only.
    TypeCheck(Option<String>),
    Constraints {
        platform: String,
        packages: Vec<Name>,
    },
    /// With the packages that use them.
    CTypes(Vec<Name>),
    UntriedReleases {
        file: String,
        line: u32,
        modules: Vec<Name>,
    },
    /// With its name.
    ReleaseFile(String),
    /// With the files whose builds are past the limit.
    Builds(Vec<String>),
    Package(Name),
    Syntax(String),
    Advisories(usize),
    /// With the number of runs that were allowed.
    TestBudget(usize),
    /// Findings of a scanner that are not about this project, with what was scanned if the report says so.
    PassedOver {
        findings: usize,
        scanned: Option<String>,
    },
    /// As they were given to `--id`.
    UnknownIds(Vec<String>),
}

/// How the module files are out of step.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Drift {
    OldGoReads(Module),
    OldGoSelects { selected: Module, instead: Module },
    PartialVersion { file: String, version: String },
    WorkGoLine(GoVersion),
    GoLine { written: GoVersion, needed: GoVersion },
    RequiredAndExcluded(Module),
    Unlisted(Vec<Module>),
    UnlistedInWorkspace(Vec<Name>),
    NoChecksum(Vec<Module>),
    VendorList(Vec<Name>),
    NotVendored(Vec<Name>),
}

/// What has to be brought into step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModuleFile {
    /// What Go 1.16 would select, which tidy checks for a `go 1.17` module.
    OldGo,
    GoMod,
    GoSum,
    Vendor,
}

impl ModuleFile {
    pub fn name(self) -> &'static str {
        match self {
            Self::OldGo => "go 1.17",
            Self::GoMod => "go.mod",
            Self::GoSum => "go.sum",
            Self::Vendor => "vendor/",
        }
    }
}
