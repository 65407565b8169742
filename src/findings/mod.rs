//! What a report says, as plain data. The field names are the JSON format, which only ever grows.

mod finding;
mod fix;
mod migration;
mod report;
mod rule;
mod upgrade;
mod why;

pub use finding::{
    ChangedDeclaration, CompileError, Culprit, Finding, ImportLink, Location, Overlap, Requirer, Severity,
    Status,
};
pub use fix::{Cost, Dropped, Fix, FixKind, OwnImport, Proof, Removal};
pub use migration::{HandEdit, Mention, Moved};
pub use report::{Advice, Assumed, Change, FixPlan, Report, SCHEMA, Verification};
pub use rule::Rule;
pub use upgrade::{AdvisoryRow, AdvisoryStatus, Held, HoldReason, Superseded};
pub use why::{Chain, Why, WorkspaceMember};
