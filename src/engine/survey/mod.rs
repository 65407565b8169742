//! Turns analyses into the plain data of a report.
//!
//! [`of_project`] surveys one project, and [`merge`] joins the surveys of a repository, so that one cause
//! is one finding. [`of_repository`] does both.

mod changes;
mod merge;
mod project;

pub use changes::Requested;
pub use merge::merge;
pub use project::{abridged, of_project};

use super::repository::Repository;
use super::session::Session;
use crate::findings::{Command, Survey};
use crate::rules::Analysis;

/// `parts` are the analyses of the repository's parts, in the same order.
pub fn of_repository(
    session: &Session,
    repository: &Repository,
    parts: &[Analysis],
    command: Command,
    requested: Requested,
) -> Survey {
    let surveys = parts.iter().map(|part| of_project(part, command)).collect();
    merge(session, repository, surveys, command, requested)
}
