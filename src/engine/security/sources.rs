//! Where advisories come from, and what the configuration of each module says about them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::advisories::{Database, PUBLIC_DATABASE};
use crate::engine::builds;
use crate::engine::repository::Repository;
use crate::engine::session::Session;
use crate::error::Result;
use crate::findings::{Finding, Gap, Note};
use crate::io::files;
use crate::resolve::Outcome;
use crate::resolve::project::member::Member;
use crate::rules::policy::Acceptance;
use crate::rules::{Analyzer, not_checked};

const SHOWN_UNREAD: usize = 3;

pub struct Sources {
    pub reports: Vec<PathBuf>,
    /// If there are any, only these advisories are to be cleared.
    pub ids: Vec<String>,
}

impl Sources {
    pub(in crate::engine) fn open(
        &self,
        session: &Session,
        repository: &Repository,
    ) -> Result<Arc<Database>> {
        if !self.reports.is_empty() {
            let paths: Vec<PathBuf> = self.reports.iter().map(|path| report_path(session, path)).collect();
            return Database::of_reports(&paths).map(Arc::new);
        }
        if let Some(database) = configured(session, repository)? {
            return Ok(database);
        }
        let place = std::env::var("GOVULNDB").unwrap_or_default();
        open(session, if place.is_empty() { PUBLIC_DATABASE } else { &place }, &session.folder)
    }
}

/// `-` stands for standard input.
fn report_path(session: &Session, given: &Path) -> PathBuf {
    if given.as_os_str() == "-" { given.to_owned() } else { session.folder.join(given) }
}

fn open(session: &Session, place: &str, folder: &Path) -> Result<Arc<Database>> {
    Database::open(place, folder, session.settings.offline, session.settings.timeout).map(Arc::new)
}

/// The database that `--db` names, or else the first configuration that has one. Without any, no request is made.
pub(in crate::engine) fn configured(
    session: &Session,
    repository: &Repository,
) -> Result<Option<Arc<Database>>> {
    if let Some(place) = &session.settings.database {
        return open(session, place, &session.folder).map(Some);
    }
    let named = named_databases(session, repository)?;
    let Some((first, others)) = named.split_first() else { return Ok(None) };
    let database = open(session, &first.place, &session.folder)?;
    for other in others {
        let file = files::relative(&other.file, &session.folder);
        database.note_unread(format!(
            "{file} names a further database, and a run reads one; use -C for its module"
        ));
    }
    Ok(Some(database))
}

struct NamedDatabase {
    /// An address, or a full path.
    place: String,
    /// The first configuration that names it.
    file: PathBuf,
}

/// The databases that the configurations of the analysed folder and of the covered modules name.
fn named_databases(session: &Session, repository: &Repository) -> Result<Vec<NamedDatabase>> {
    let mut folders = vec![session.folder.as_path()];
    folders.extend(repository.covered_members().map(Member::folder));
    let mut named: Vec<NamedDatabase> = Vec::new();
    for folder in folders {
        let config = session.config_for(folder)?;
        let Some(place) = config.database else { continue };
        let Some(home) = config.path.parent() else { continue };
        let place = if place.contains("://") {
            place
        } else {
            files::real_path(&home.join(place)).display().to_string()
        };
        if named.iter().all(|known| known.place != place) {
            named.push(NamedDatabase { place, file: config.path });
        }
    }
    Ok(named)
}

/// In a workspace, the suppressions beside go.work apply to all members, and those of a member only for itself.
/// Advisories count in the builds of each.
pub(in crate::engine) fn heed_members(
    session: &Session,
    outcome: &Outcome,
    analyzer: &mut Analyzer,
) -> Result<()> {
    let shared = session.config_for(outcome.project.home())?;
    let mut all = builds::of(session, outcome, &shared, analyzer)?.list;
    analyzer.policy.accepted_advisories = shared.policy.accepted_advisories;
    for member in outcome.project.members.iter().filter(|member| !member.is_skipped) {
        let own = session.config_for(member.folder())?;
        if own.path != shared.path {
            all.extend(builds::of(session, outcome, &own, analyzer)?.list);
            for acceptance in own.policy.accepted_advisories {
                analyzer
                    .policy
                    .accepted_advisories
                    .push(Acceptance { member: Some(member.path), ..acceptance });
            }
        }
    }
    for build in all {
        if analyzer.builds.iter().chain(&analyzer.member_builds).all(|known| known.platform != build.platform)
        {
            analyzer.member_builds.push(build);
        }
    }
    Ok(())
}

/// Fails if the database could not be read. The gap names the entries that could not be understood.
pub(in crate::engine) fn database_gap(repository: &Repository) -> Result<Option<Finding>> {
    let Some(database) = &repository.advisories else { return Ok(None) };
    database.check()?;
    Ok(unread(database))
}

pub(super) fn unread(database: &Database) -> Option<Finding> {
    let reasons = database.unread();
    if reasons.is_empty() {
        return None;
    }
    let notes = reasons.iter().take(SHOWN_UNREAD).cloned().map(Note::Text).collect();
    Some(not_checked::gap(Gap::Advisories(reasons.len()), notes, [], false).finding)
}
