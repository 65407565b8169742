use schemars::JsonSchema;
use serde::Serialize;

use super::{
    AdvisoryBalance, AdvisoryRow, Build, Change, Command, Counts, Draft, Finding, Fix, HandEdit, Held,
    Invocation, Mention, Moved, MovedPins, Notice, PlanEnd, Repair, Severity, Status, Superseded, TestRuns,
    Verdict,
};
use crate::formats::{Module, Name};

/// The `schema` field of every JSON answer.
pub const SCHEMA: u32 = 1;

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
    /// A unified diff of the edited source, and of the go.mod and go.work files.
    pub diff: String,
    /// The files that `--write` changed.
    pub written: Vec<String>,
    /// The `replace` lines that move with the module that they follow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub pins: Vec<MovedPins>,
    /// The lines of go.mod and go.work files that go.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub dropped: Vec<DroppedLine>,
    #[serde(skip)]
    pub go_check: GoCheck,
}

/// How far the real go has followed a plan.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum GoCheck {
    #[default]
    None,
    /// It has tidied the result, and loaded that in each build.
    Loaded,
    Compiled,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct DroppedLine {
    pub file: String,
    /// Such as `require` or `toolchain`.
    pub verb: String,
    pub arguments: String,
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

impl Summary {
    pub fn of(findings: &[Finding]) -> Self {
        let mut summary = Self::default();
        for finding in findings {
            if finding.suppressed.is_some() {
                summary.suppressed += 1;
                continue;
            }
            match (finding.status, finding.severity) {
                (Some(Status::Inherited), _) => summary.inherited += 1,
                (Some(Status::Resolved), _) => summary.resolved += 1,
                (_, Severity::Error) => summary.errors += 1,
                (_, Severity::Warning) => summary.warnings += 1,
                (_, Severity::Note) => summary.notes += 1,
            }
        }
        summary
    }
}

/// The answer of `check`, `audit`, `diff`, `fix`, `upgrade` and `migrate`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Report {
    pub schema: u32,
    #[schemars(with = "String")]
    pub command: Command,
    /// What was analysed, in words.
    pub subject: String,
    /// False if something that the verdict needs could not be read.
    #[serde(rename = "complete")]
    #[schemars(with = "bool")]
    pub verdict: Verdict,
    pub summary: Summary,
    /// For `check`, `audit` and `diff`, where one step serves all the errors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<Advice>,
    /// The build list without main modules, before replacement. After the change, if there is one.
    pub modules: Vec<Module>,
    pub changes: Vec<Change>,
    pub findings: Vec<Finding>,
    pub assumed_imports: Vec<Assumed>,
    /// It covers only the modules that contain some named files.
    #[serde(skip)]
    pub is_of_files: bool,
    /// The builds that were looked at.
    pub builds: Vec<Build>,
    /// The platforms for which compilation was checked.
    pub type_checked: Vec<String>,
    /// How many packages were loaded, without the standard library.
    pub package_count: usize,
    /// Pairs of nested module paths that cannot affect the build, and were only counted.
    pub unjudged_pairs: usize,
    /// Limits of this run.
    #[schemars(with = "Vec<String>")]
    pub notices: Vec<Notice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verification: Option<Verification>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<FixPlan>,
    /// For `upgrade`: the numbers of its headline and its tables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counts: Option<Counts>,
    /// For `upgrade`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held: Option<Vec<Held>>,
    /// For `upgrade` to the newest versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded: Option<Vec<Superseded>>,
    /// For `upgrade --security`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advisories: Option<Vec<AdvisoryRow>>,
    /// For `upgrade` to the newest versions, with a database.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advisory_balance: Option<AdvisoryBalance>,
    /// For `migrate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves: Option<Vec<Moved>>,
    /// With `--repair`, the likely ones first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repairs: Option<Vec<Repair>>,
    /// The part of the plan's diff that is about repaired files.
    #[serde(skip)]
    pub repair_diff: String,
    /// For `migrate`, and with `--repair`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hand_edits: Option<Vec<HandEdit>>,
    /// For `migrate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mentions: Option<Vec<Mention>>,
    /// With `--test`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestRuns>,
    /// The conflicts in Mermaid, for Markdown.
    #[serde(skip)]
    pub picture: Option<String>,
    #[serde(skip)]
    pub invocation: Invocation,
}

impl Report {
    /// Sorts the findings, counts them and decides the verdict. Nothing changes a report after this.
    pub fn new(mut draft: Draft) -> Self {
        draft.survey.sort_findings();
        draft.tell_plan_from_request();
        let summary = Summary::of(&draft.survey.findings);
        let verdict = Verdict::of(&draft, &summary);
        let Draft { command, survey, sections, .. } = draft;
        Self {
            schema: SCHEMA,
            command,
            subject: survey.subject,
            verdict,
            summary,
            advice: sections.advice,
            modules: survey.modules,
            counts: (command == Command::Upgrade)
                .then(|| Counts::of(&survey.changes, sections.held.as_deref().unwrap_or_default())),
            changes: survey.changes,
            findings: survey.findings,
            assumed_imports: survey.assumed_imports,
            is_of_files: survey.is_of_files,
            builds: survey.builds,
            type_checked: survey.type_checked,
            package_count: survey.package_count,
            unjudged_pairs: survey.unjudged_pairs,
            notices: survey.notices,
            verification: survey.verification,
            plan: sections.plan,
            held: sections.held,
            superseded: sections.superseded,
            advisories: sections.advisories,
            advisory_balance: sections.advisory_balance,
            moves: sections.moves,
            repairs: sections.repairs,
            repair_diff: sections.repair_diff,
            hand_edits: sections.hand_edits,
            mentions: sections.mentions,
            tests: sections.tests,
            picture: survey.picture,
            invocation: sections.invocation,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.verdict.is_complete()
    }

    pub fn reaches(&self, severity: Severity) -> bool {
        self.findings.iter().any(|finding| finding.counts() && finding.severity >= severity)
    }

    /// What has become of the plan, if the command makes one.
    pub fn plan_end(&self) -> Option<&PlanEnd> {
        self.notices.iter().find_map(|notice| match notice {
            Notice::PlanEnd(end) => Some(end),
            _ => None,
        })
    }
}
