//! What a report says, as plain data. The field names are the JSON format, which only ever grows.

mod build;
mod change;
mod command;
mod counts;
mod draft;
mod finding;
mod fix;
mod headline;
mod label;
mod migration;
mod note;
mod notice;
mod pins;
mod repair;
mod report;
mod rule;
mod test_runs;
mod upgrade;
mod verdict;
mod why;

pub use build::Build;
pub use change::Change;
pub use command::{Command, Invocation};
pub use counts::{ChangedModule, Counts, Effect};
pub use draft::{Draft, Sections, Survey};
pub use finding::{
    ChangedDeclaration, CompileError, Culprit, Finding, ImportLink, Location, Overlap, Requirer, Severity,
    Status,
};
pub use fix::{Cost, Dropped, Fix, FixKind, FixSummary, OwnImport, Proof, Removal};
pub use headline::{Blamed, Drift, Gap, Headline, Merger, ModuleFile};
pub use label::Label;
pub use migration::{Mention, Moved};
pub use note::{Binary, Consequence, Failing, Hint, Mover, Need, Note, RequirerName, Staleness, Stopped};
pub use notice::{Notice, PlanEnd};
pub use pins::{MovedPin, MovedPins};
pub use repair::{Confidence, HandEdit, Repair};
pub use report::{Advice, Assumed, DroppedLine, FixPlan, GoCheck, Report, SCHEMA, Verification};
pub use rule::Rule;
pub use test_runs::{FailedTests, Suspects, SuspectsOfPackage, Test, TestRuns, Trigger};
pub use upgrade::{
    AdvisoryBalance, AdvisoryRow, AdvisoryStatus, Held, HoldCause, HoldReason, KnownAdvisory, Superseded,
};
pub use verdict::{Answer, Certainty, Verdict};
pub use why::{Chain, Why, WorkspaceMember};
