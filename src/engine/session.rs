//! What all analysing commands share: the folder, the go command, the store and the settings.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::config::Config;
use crate::error::{Error, Result};
use crate::findings::{Certainty, Confidence, Draft, Finding, Notice, Report, Rule};
use crate::formats::Name;
use crate::io::write::journal;
use crate::io::{Go, Lack, Miss, Store, files};
use crate::repair::Repairer;
use crate::report::misses;
use crate::resolve::project::{Basis, sums};
use crate::resolve::{Outcome, Project, Scenario};
use crate::rules::test_failure::KnownFailures;
use crate::rules::{Analyzer, Unreadable, unreadable};
use crate::testing::TestCommand;
use crate::types::Checkers;

/// The flags that all commands have, under their names.
pub struct Settings {
    pub folder: Option<PathBuf>,
    pub graph: Option<PathBuf>,
    pub list: Option<PathBuf>,
    pub recursive: bool,
    pub config: Option<PathBuf>,
    pub database: Option<String>,
    pub offline: bool,
    pub verify: bool,
    pub build: bool,
    pub test: Option<TestCommand>,
    /// The least confidence of the repairs to make.
    pub repair: Option<Confidence>,
    pub no_types: bool,
    pub no_fixes: bool,
    pub deep: bool,
    pub platform: Vec<(Name, Name)>,
    pub tags: Vec<String>,
    pub budget: usize,
    pub timeout: Duration,
    /// Whether an output has room for a picture.
    pub wants_picture: bool,
}

impl Settings {
    pub fn is_saved(&self) -> bool {
        self.graph.is_some() || self.list.is_some()
    }
}

/// Whether an analysis needs the type check. The flags and the configuration can still switch it off.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TypeCheck {
    Wanted,
    Needless,
}

pub struct Session {
    pub settings: Settings,
    pub folder: PathBuf,
    pub store: Arc<Store>,
    /// All projects share what has been type-checked.
    checkers: Arc<Checkers>,
    repairer: Arc<Repairer>,
    test_failures: Arc<KnownFailures>,
}

impl Session {
    pub fn start(settings: Settings) -> Result<Self> {
        let given = settings.folder.as_deref().unwrap_or(Path::new("."));
        let folder = dunce::canonicalize(given).map_err(Error::io("open the folder", given))?;
        if !folder.is_dir() {
            return Err(Error::advised(
                format!("{} is not a folder", given.display()),
                "-C takes the folder that holds go.mod",
            ));
        }
        let go = Go::find(&folder, settings.offline, settings.timeout);
        // Saved output can be read without go.
        let go = if settings.is_saved() { go.ok() } else { Some(go?) };
        let store = Arc::new(Store::new(go, &folder));
        Ok(Self {
            settings,
            store,
            folder,
            checkers: Arc::default(),
            repairer: Arc::default(),
            test_failures: Arc::default(),
        })
    }

    pub(super) fn config_for(&self, folder: &Path) -> Result<Config> {
        Config::find(self.settings.config.as_deref(), folder, &self.folder)
    }

    /// It has no builds yet, since they follow from the project's packages.
    pub(super) fn analyzer(&self, project: &Project, config: &Config, types: TypeCheck) -> Analyzer {
        let is_switched_off = self.settings.no_types || config.policy.is_off(Rule::ApiBreak);
        let checks_types = types == TypeCheck::Wanted && !is_switched_off && project.saved().is_none();
        let analyzer = Analyzer {
            policy: config.policy.clone(),
            budget: self.settings.budget,
            deep: self.settings.deep,
            checks_types,
            checkers: self.checkers.clone(),
            repairer: self.repairer.clone(),
            test_failures: self.test_failures.clone(),
            ..Analyzer::default()
        };
        if project.saved().is_some() {
            analyzer.notice(Notice::SavedOutput);
        } else if types == TypeCheck::Wanted && !checks_types {
            analyzer.notice(Notice::TypesSkipped);
        }
        analyzer
    }

    /// Where GitHub's paths start.
    pub fn repository_root(&self) -> &Path {
        files::git_root(&self.folder).unwrap_or(&self.folder)
    }

    pub fn unfinished_write(&self) -> Option<String> {
        let journal = journal::unfinished(&self.folder)?;
        Some(misses::unfinished_write(&files::relative(&journal, &self.folder)))
    }

    /// The report of a command, with what has gone wrong outside during the whole run.
    pub fn report(&self, mut draft: Draft) -> Report {
        draft.survey.notices.extend(self.unfinished_write().map(Notice::Text));
        let misses = self.store.misses();
        if let Some(outage) = misses::outage(&misses) {
            if !tells_of_outage(&draft.survey.findings, &misses) {
                draft.survey.findings.push(outage);
            }
            draft.certainty = Certainty::Unsure;
        }
        Report::new(draft)
    }
}

/// Whether a gap among the findings already names the first outage.
fn tells_of_outage(findings: &[Finding], misses: &[Miss]) -> bool {
    let Some(outage) = misses.iter().find(|miss| miss.failure.lack == Lack::Outage) else { return false };
    let mut notes = findings.iter().filter(|found| found.leaves_a_gap()).flat_map(|found| &found.notes);
    notes.any(|note| note.failure() == Some(outage.failure.message))
}

impl Drop for Session {
    fn drop(&mut self) {
        // After a panic, what was worked out may be wrong, and a second panic here would abort.
        if !std::thread::panicking() {
            rayon::join(|| self.store.save(), || self.checkers.save());
        }
    }
}

/// The project as it is. A vendored one whose modules cannot be had is judged by vendor/ alone.
pub(super) fn present(project: Project, analyzer: &Analyzer) -> Result<Outcome> {
    let outcome = Scenario::default().resolve(&Arc::new(project))?;
    sums::check(&outcome)?;
    if outcome.project.vendor.is_none() || !unreadable(&outcome).iter().any(is_out_of_reach) {
        return Ok(outcome);
    }
    analyzer.notice(Notice::OnlyVendor);
    let vendored = Project { basis: Basis::VendorFolder, ..Project::clone(&outcome.project) };
    Scenario::default().resolve(&Arc::new(vendored))
}

/// Whether the module could not be had, as opposed to being broken or only a placeholder.
fn is_out_of_reach(unread: &Unreadable) -> bool {
    unread.failure.lack != Lack::Malformed && !unread.module.version.is_placeholder()
}
