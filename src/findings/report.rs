use schemars::JsonSchema;
use serde::Serialize;

use super::{
    AdvisoryRow, Command, Finding, Fix, HandEdit, Held, Mention, Moved, Severity, Status, Superseded,
};
use crate::formats::{Module, Name, Version};

/// The `schema` field of every JSON answer.
pub const SCHEMA: u32 = 1;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Change {
    #[schemars(with = "String")]
    pub path: Name,
    /// Null for a module that is added.
    #[schemars(with = "Option<String>")]
    pub from: Option<Version>,
    /// Null for a module that is removed.
    #[schemars(with = "Option<String>")]
    pub to: Option<Version>,
    pub direct: bool,
    /// It was named on the command line.
    pub requested: bool,
    /// The module whose requirement brings the change about.
    pub cause: Option<Module>,
    /// What a `replace` put in its place before the change.
    pub replaced_before: Option<String>,
    /// What a `replace` puts in its place after the change.
    pub replaced_by: Option<String>,
    /// With `--recursive`, the folder of the module that has the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// In a repository of several modules, the folders of those that it applies to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub members: Vec<String>,
    /// Neither go.mod nor any package needs the new version, or for a removed module the old one.
    #[serde(skip)]
    pub only_in_graph: bool,
}

impl Change {
    /// A change of which only the versions are known.
    pub fn bare(path: Name, from: Option<Version>, to: Option<Version>) -> Self {
        let (direct, requested, cause, replaced_before, replaced_by, folder, members, only_in_graph) =
            Default::default();
        Self {
            path,
            from,
            to,
            direct,
            requested,
            cause,
            replaced_before,
            replaced_by,
            folder,
            members,
            only_in_graph,
        }
    }

    pub fn is_downgrade(&self) -> bool {
        self.to.is_some() && self.to < self.from
    }

    /// The version moves and the code does not, because a `replace` holds it.
    pub fn is_pinned(&self) -> bool {
        self.replaced_by.is_some() && self.replaced_by == self.replaced_before
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Assumed {
    pub module: Module,
    #[schemars(with = "Vec<String>")]
    pub packages: Vec<Name>,
}

/// What the real go command said, with `--verify`.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Verification {
    pub agrees: bool,
    /// go's error, if one of its commands failed.
    pub go_error: Option<String>,
    pub differences: Vec<String>,
    /// With `--build`: the project and its tests were compiled too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    pub built: bool,
}

/// What `fix`, `upgrade` or `migrate` would do.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct FixPlan {
    /// No error is left after it.
    pub complete: bool,
    pub steps: Vec<Fix>,
    pub commands: Vec<Vec<String>>,
    /// A unified diff of the go.mod and go.work files.
    pub diff: String,
    /// The files that `--write` changed.
    pub written: Vec<String>,
}

/// The one thing to do about the errors of a report.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Advice {
    pub summary: String,
    /// Argument lists to run in the analysed folder.
    pub commands: Vec<Vec<String>>,
}

/// The findings that count: not inherited, resolved or suppressed.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Summary {
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    pub inherited: usize,
    pub resolved: usize,
    pub suppressed: usize,
}

/// The answer of `check`, `audit`, `diff`, `fix`, `upgrade` and `migrate`.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Report {
    pub schema: u32,
    #[schemars(with = "String")]
    pub command: Command,
    /// What was analysed, in words.
    pub subject: String,
    /// False if something that the verdict needs could not be read.
    pub complete: bool,
    pub summary: Summary,
    /// For `check`, `audit` and `diff`, where one step serves all the errors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<Advice>,
    /// The build list without main modules, before replacement. After the change, if there is one.
    pub modules: Vec<Module>,
    pub changes: Vec<Change>,
    pub findings: Vec<Finding>,
    pub assumed_imports: Vec<Assumed>,
    /// It covers only the modules that hold some named files.
    #[serde(skip)]
    pub is_of_files: bool,
    /// The platforms for which compilation was checked.
    pub type_checked: Vec<String>,
    /// How many packages were loaded, without the standard library.
    pub package_count: usize,
    /// Pairs of nested module paths that cannot affect the build, and were only counted.
    pub unjudged_pairs: usize,
    /// Limits of this run.
    pub notices: Vec<String>,
    /// The one of them that says what has become of the plan.
    #[serde(skip)]
    pub outcome: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verification: Option<Verification>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<FixPlan>,
    /// For `upgrade`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held: Option<Vec<Held>>,
    /// For `upgrade` to the newest versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded: Option<Vec<Superseded>>,
    /// For `upgrade --security`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advisories: Option<Vec<AdvisoryRow>>,
    /// For `migrate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves: Option<Vec<Moved>>,
    /// For `migrate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hand_edits: Option<Vec<HandEdit>>,
    /// For `migrate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mentions: Option<Vec<Mention>>,
    /// For a command whose exit status does not follow its findings: whether it is 1.
    #[serde(skip)]
    pub falls_short: Option<bool>,
    /// The conflicts in Mermaid, for Markdown.
    #[serde(skip)]
    pub picture: Option<String>,
    /// The gap is so large that the job counts as not done.
    #[serde(skip)]
    pub failed: bool,
    /// A failure outside may have changed the answer, so even an error that was found is not the whole of it.
    #[serde(skip)]
    pub is_undecided: bool,
}

impl Report {
    pub fn new(command: Command, subject: String) -> Self {
        Self { schema: SCHEMA, command, subject, complete: true, ..Self::default() }
    }

    pub fn set_outcome(&mut self, sentence: String) {
        self.notices.push(sentence.clone());
        self.outcome = Some(sentence);
    }

    /// Puts the findings in order and counts them.
    pub fn conclude(&mut self) {
        self.findings
            .sort_by_key(|f| (!f.counts(), f.status, std::cmp::Reverse(f.severity), f.assumed, f.rule));
        self.complete &= !self.findings.iter().any(Finding::leaves_a_gap);
        let count = |filter: &dyn Fn(&Finding) -> bool| {
            self.findings.iter().filter(|finding| filter(finding)).count()
        };
        let of = |severity| count(&|finding| finding.counts() && finding.severity == severity);
        let with = |status| count(&|finding| finding.suppressed.is_none() && finding.status == Some(status));
        self.summary = Summary {
            errors: of(Severity::Error),
            warnings: of(Severity::Warning),
            notes: of(Severity::Note),
            inherited: with(Status::Inherited),
            resolved: with(Status::Resolved),
            suppressed: count(&|finding| finding.suppressed.is_some()),
        };
    }

    pub fn reaches(&self, severity: Severity) -> bool {
        self.findings.iter().any(|finding| finding.counts() && finding.severity >= severity)
    }
}
