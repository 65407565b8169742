//! What a command gathers for its report. `Report::new` takes it from there.

use std::cmp::Reverse;

use super::{
    Advice, AdvisoryBalance, AdvisoryRow, Answer, Assumed, Build, Certainty, Change, Command, Finding,
    FixPlan, HandEdit, Held, Invocation, Mention, Moved, Mover, Note, Notice, Repair, Superseded, TestRuns,
    Verification,
};
use crate::formats::Module;

/// The parts of a report, and the facts from which its verdict follows.
pub struct Draft {
    pub command: Command,
    pub survey: Survey,
    pub sections: Sections,
    pub certainty: Certainty,
    pub answer: Answer,
}

/// What the analysis of one project shows, or that of a whole repository. `Report` describes the fields.
#[derive(Clone, Default)]
pub struct Survey {
    pub subject: String,
    pub modules: Vec<Module>,
    pub changes: Vec<Change>,
    pub findings: Vec<Finding>,
    pub assumed_imports: Vec<Assumed>,
    pub is_of_files: bool,
    pub builds: Vec<Build>,
    pub type_checked: Vec<String>,
    pub package_count: usize,
    pub unjudged_pairs: usize,
    pub notices: Vec<Notice>,
    pub verification: Option<Verification>,
    pub picture: Option<String>,
    /// One of the findings is a gap so large that finding no error proves nothing.
    pub has_fatal_gap: bool,
}

/// The parts of a report that only some commands have.
#[derive(Default)]
pub struct Sections {
    pub invocation: Invocation,
    pub advice: Option<Advice>,
    pub plan: Option<FixPlan>,
    pub held: Option<Vec<Held>>,
    pub superseded: Option<Vec<Superseded>>,
    pub advisories: Option<Vec<AdvisoryRow>>,
    pub advisory_balance: Option<AdvisoryBalance>,
    pub moves: Option<Vec<Moved>>,
    pub repairs: Option<Vec<Repair>>,
    pub repair_diff: String,
    pub hand_edits: Option<Vec<HandEdit>>,
    pub mentions: Option<Vec<Mention>>,
    pub tests: Option<TestRuns>,
}

impl Draft {
    /// A draft with no sections, whose verdict follows from its findings alone.
    pub fn new(command: Command, survey: Survey) -> Self {
        Self {
            command,
            survey,
            sections: Sections::default(),
            certainty: Certainty::Sure,
            answer: Answer::ByFindings,
        }
    }

    /// To a rule, the `go get` of a search looks like one of the user's. Only the command knows which it is.
    pub(super) fn tell_plan_from_request(&mut self) {
        let Survey { changes, findings, .. } = &mut self.survey;
        let takes_versions = !self.command.chooses_versions();
        for note in findings.iter_mut().flat_map(|finding| &mut finding.notes) {
            let Note::Moved { module, mover: mover @ Mover::User, .. } = note else { continue };
            let is_it = |change: &Change| change.path == module.path && change.to == Some(module.version);
            if !takes_versions || !changes.iter().any(|change| change.requested && is_it(change)) {
                *mover = Mover::Unknown;
            }
        }
    }
}

impl Survey {
    /// Puts the findings that count first, and the gravest first among those.
    pub fn sort_findings(&mut self) {
        self.findings.sort_by_key(|f| (!f.counts(), f.status, Reverse(f.severity), f.assumed, f.rule));
    }
}
