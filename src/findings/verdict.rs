//! How far a command got. The JSON field `complete` and the exit status both follow from it.

use serde::{Serialize, Serializer};

use super::report::Summary;
use super::{Draft, Finding};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// Everything that the answer needs was read.
    Complete(Answer),
    /// Something could not be read, and the answer stands without it.
    Incomplete(Answer),
    /// The job counts as not done.
    Undecided,
}

/// Whether a run passes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// It passes unless a finding reaches `--fail-on`.
    ByFindings,
    /// The command has reached its aim, whatever its findings.
    Reached,
    FallsShort,
}

/// What a command knows about its own work, apart from the gaps among its findings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    Sure,
    /// Some questions stay open, such as why a module is held, and the rest does not depend on them.
    OpenQuestions,
    /// What could not be read may have changed the answer, so even an error that was found settles nothing.
    Unsure,
}

impl Verdict {
    pub(super) fn of(draft: &Draft, summary: &Summary) -> Self {
        if draft.certainty == Certainty::Unsure {
            return Self::Undecided;
        }
        // An error that was found is an answer, even if more could not be read.
        if draft.survey.has_fatal_gap && summary.errors == 0 {
            return Self::Undecided;
        }
        if draft.certainty == Certainty::OpenQuestions
            || draft.survey.findings.iter().any(Finding::leaves_a_gap)
        {
            return Self::Incomplete(draft.answer);
        }
        Self::Complete(draft.answer)
    }

    pub fn is_complete(self) -> bool {
        matches!(self, Self::Complete(_))
    }

    /// `None` if the job was not done.
    pub fn answer(self) -> Option<Answer> {
        match self {
            Self::Complete(answer) | Self::Incomplete(answer) => Some(answer),
            Self::Undecided => None,
        }
    }
}

/// JSON says only whether the verdict is complete.
impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(self.is_complete())
    }
}
