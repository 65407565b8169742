use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Build, FailedTests, Fix, Headline, Label, Note, Rule};
use crate::formats::{Module, Name, Version};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// How far an `ambiguous-package` has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Overlap {
    Unimported,
    Suspected,
    Masked,
    Failing,
}

/// What a change has to do with a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Introduced,
    Inherited,
    Resolved,
}

/// A range within one line. Lines and columns start at 1, and `end_column` is past the last character.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Location {
    /// Relative to the analysed folder.
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_column: usize,
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip)]
    pub source: String,
    #[serde(skip)]
    pub label: Label,
}

/// `by` requires `path` at `version`.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Requirer {
    #[schemars(with = "String")]
    pub path: Name,
    #[schemars(with = "String")]
    pub version: Version,
    pub by: Module,
    /// `by` is a direct dependency of the project.
    pub direct: bool,
    /// This is the version that is selected.
    pub decides: bool,
}

/// One package in a chain of imports.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ImportLink {
    #[schemars(with = "String")]
    pub package: Name,
    /// For a package of the project, the file and line of the import that leads on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    /// Only a test has the import that leads on.
    pub test: bool,
    /// The build constraint under which it is imported, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CompileError {
    #[schemars(with = "String")]
    pub package: Name,
    /// In the project, relative to the analysed folder. In a dependency, relative to its module.
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub message: String,
    /// The declarations that it involves, the nearest first: package, name and member.
    #[serde(skip)]
    pub involved: Vec<[Name; 3]>,
}

/// A declaration that differs between a version with which the code compiles and the selected one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ChangedDeclaration {
    /// The selected version of its module.
    pub module: Module,
    #[schemars(with = "String")]
    pub package: Name,
    /// `Name`, or `Type.Member`.
    pub name: String,
    /// Null where that version does not have it.
    pub before: Option<String>,
    pub after: Option<String>,
    /// What has taken the place of one that is gone, where the project uses it and the evidence is clear.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successor: Option<String>,
}

/// The module version that is behind an error, which may be behind others too.
#[derive(Debug, Clone, Copy)]
pub struct Culprit {
    pub module: Module,
    /// The project's `replace` pins it at that version.
    pub is_pinned: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Overlap>,
    /// For `audit` and `diff`. Only what is introduced fails them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// It arises only once the project imports the module that was named.
    pub assumed: bool,
    #[schemars(with = "String")]
    pub message: Headline,
    /// With `--recursive`, the folder of the module that has the finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// In a repository of several modules, the folders of those that it touches.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub members: Vec<String>,
    /// The builds that it is in. Empty if it is in all, or does not depend on one.
    pub builds: Vec<Build>,
    /// The parties: the providers, or the importer and the module that it needs.
    pub modules: Vec<Module>,
    #[serde(skip)]
    pub culprit: Option<Culprit>,
    /// The shared, missing or broken import paths.
    #[schemars(with = "Vec<String>")]
    pub packages: Vec<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The explanation, in sentences whose wording may change.
    #[schemars(with = "Vec<String>")]
    pub notes: Vec<Note>,
    pub required_by: Vec<Requirer>,
    pub import_chain: Vec<ImportLink>,
    pub compile_errors: Vec<CompileError>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub declarations: Vec<ChangedDeclaration>,
    /// For `test-failure`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<FailedTests>,
    /// The best one first.
    pub fixes: Vec<Fix>,
    /// Edits that were tried and did not hold, with the reason for each.
    pub tried: Vec<String>,
    /// The last of those says that the budget ran out.
    #[serde(skip)]
    pub is_cut_short: bool,
    /// The reason from the configuration. A suppressed finding fails nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suppressed: Option<String>,
}

impl Finding {
    pub fn new(rule: Rule, severity: Severity, message: Headline) -> Self {
        Self {
            rule,
            severity,
            state: None,
            status: None,
            assumed: false,
            message,
            folder: None,
            builds: Vec::new(),
            modules: Vec::new(),
            culprit: None,
            packages: Vec::new(),
            location: None,
            notes: Vec::new(),
            required_by: Vec::new(),
            import_chain: Vec::new(),
            compile_errors: Vec::new(),
            declarations: Vec::new(),
            failure: None,
            fixes: Vec::new(),
            tried: Vec::new(),
            is_cut_short: false,
            members: Vec::new(),
            suppressed: None,
        }
    }

    /// Whether it stands for a failure of go get, tidy or list, as opposed to the compiler.
    pub fn stops_go(&self) -> bool {
        let is_error = self.severity == Severity::Error && self.compile_errors.is_empty();
        self.status != Some(Status::Resolved)
            && match self.rule {
                Rule::AmbiguousPackage => self.state == Some(Overlap::Failing),
                Rule::MissingPackage | Rule::ReplaceConflict => true,
                // Paths that differ only in case stop nothing but the build.
                Rule::RenamedModule => self.modules.len() == 1,
                Rule::IgnoredReplace => is_error,
                _ => false,
            }
    }

    /// Whether it can fail the run.
    pub fn counts(&self) -> bool {
        self.suppressed.is_none() && self.status.is_none_or(|status| status == Status::Introduced)
    }

    /// Whether it is an error that can fail the run.
    pub fn counts_as_error(&self) -> bool {
        self.counts() && self.severity == Severity::Error
    }

    /// Whether it says that the project's own code does not compile.
    pub fn is_in_own_code(&self) -> bool {
        self.rule == Rule::ApiBreak && self.modules.first().is_some_and(|module| module.is_main())
    }

    pub fn leaves_a_gap(&self) -> bool {
        self.status != Some(Status::Resolved)
            && (self.rule == Rule::NotChecked || self.state == Some(Overlap::Suspected))
    }

    /// What is to be said of a search that its budget has ended.
    pub fn cut_short_line(&self) -> Option<&str> {
        if self.is_cut_short { self.tried.last().map(String::as_str) } else { None }
    }
}
