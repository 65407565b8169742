//! Where advisories come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::advisories::{Database, PUBLIC_DATABASE};
use crate::engine::config::Config;
use crate::engine::repository::Repository;
use crate::engine::session::Session;
use crate::error::Result;
use crate::findings::{Finding, Gap, Note, Report};
use crate::rules::not_checked;

const SHOWN_UNREAD: usize = 3;

pub struct Sources {
    pub reports: Vec<PathBuf>,
    /// If there are any, only these advisories are to be cleared.
    pub ids: Vec<String>,
}

impl Sources {
    pub(in crate::engine) fn open(&self, session: &Session, config: &Config) -> Result<Arc<Database>> {
        if !self.reports.is_empty() {
            let paths: Vec<PathBuf> = self
                .reports
                .iter()
                .map(|path| if path.as_os_str() == "-" { path.clone() } else { session.folder.join(path) })
                .collect();
            return Database::of_reports(&paths).map(Arc::new);
        }
        if let Some(database) = configured(session, config)? {
            return Ok(database);
        }
        let place = std::env::var("GOVULNDB").unwrap_or_default();
        open(session, if place.is_empty() { PUBLIC_DATABASE } else { &place }, &session.folder)
    }
}

fn open(session: &Session, place: &str, folder: &Path) -> Result<Arc<Database>> {
    Database::open(place, folder, session.settings.offline, session.settings.timeout).map(Arc::new)
}

/// The database that `--db` or the configuration names. Without one, no request is made.
pub(in crate::engine) fn configured(session: &Session, config: &Config) -> Result<Option<Arc<Database>>> {
    if let Some(place) = &session.settings.database {
        return open(session, place, &session.folder).map(Some);
    }
    match (&config.database, config.path.parent()) {
        (Some(place), Some(folder)) => open(session, place, folder).map(Some),
        _ => Ok(None),
    }
}

/// Fails if the database could not be read, and names the entries that could not be understood.
pub(in crate::engine) fn admit_gaps(repository: &Repository, report: &mut Report) -> Result<()> {
    let Some(database) = &repository.advisories else { return Ok(()) };
    database.check()?;
    report.findings.extend(unread(database));
    report.conclude();
    Ok(())
}

pub(super) fn unread(database: &Database) -> Option<Finding> {
    let reasons = database.unread();
    if reasons.is_empty() {
        return None;
    }
    let notes = reasons.iter().take(SHOWN_UNREAD).cloned().map(Note::Text).collect();
    Some(not_checked::gap(Gap::Advisories(reasons.len()), notes, [], false).finding)
}
