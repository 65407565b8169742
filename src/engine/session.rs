//! What all analysing commands share: the folder, the go command, the store and the settings.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::config::Config;
use crate::error::{Error, Result};
use crate::findings::{Notice, Report, Rule};
use crate::formats::constraint::{Platform, Target};
use crate::formats::lock;
use crate::io::write::journal;
use crate::io::{Go, Lack, Store, files};
use crate::report::misses;
use crate::resolve::project::{Basis, sums};
use crate::resolve::{Outcome, Project, Scenario};
use crate::rules::{Analyzer, Unreadable, unreadable};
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
    pub no_types: bool,
    pub no_fixes: bool,
    pub deep: bool,
    pub platform: Vec<(String, String)>,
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

pub struct Session {
    pub settings: Settings,
    pub folder: PathBuf,
    pub store: Arc<Store>,
    /// Projects with the same targets share what has been type-checked.
    checkers: Mutex<Vec<Arc<Checkers>>>,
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
        let go = if settings.is_saved() { go.ok() } else { Some(go?) };
        Ok(Self { settings, store: Arc::new(Store::new(go, &folder)), folder, checkers: Mutex::default() })
    }

    pub(super) fn config_for(&self, folder: &Path) -> Result<Config> {
        Config::find(self.settings.config.as_deref(), folder, &self.folder)
    }

    fn checkers_for(&self, targets: &[Target]) -> Arc<Checkers> {
        let mut known = lock(&self.checkers);
        known.iter().find(|checkers| checkers.targets == targets).cloned().unwrap_or_else(|| {
            known.push(Arc::new(Checkers::new(targets.to_vec())));
            known[known.len() - 1].clone()
        })
    }

    /// The flags, or else what the configuration names, or else the host.
    fn targets(&self, config: &Config) -> Vec<Target> {
        let Settings { platform, tags, .. } = &self.settings;
        let named = platform.iter().map(|system| Target { system: Some(system.clone()), tags: Vec::new() });
        let lists = [named.collect(), config.platforms.clone(), vec![Target::default()]];
        let mut targets: Vec<Target> = lists.into_iter().find(|list| !list.is_empty()).unwrap_or_default();
        targets.iter_mut().filter(|_| !tags.is_empty()).for_each(|target| target.tags.clone_from(tags));
        targets
    }

    pub(super) fn platforms(&self, project: &Project, config: &Config) -> Result<Vec<Platform>> {
        let Some(go) = &project.go else { return Ok(Vec::new()) };
        self.targets(config).iter().map(|target| go.platform(target)).collect()
    }

    pub(super) fn analyzer(&self, project: &Project, config: &Config, with_types: bool) -> Result<Analyzer> {
        let Settings { deep, no_types, .. } = &self.settings;
        let (targets, platforms) = (self.targets(config), self.platforms(project, config)?);
        let is_switched_off = *no_types || config.policy.is_off(Rule::ApiBreak);
        let checks_types = with_types && !is_switched_off && project.saved().is_none();
        let analyzer = Analyzer {
            policy: config.policy.clone(),
            deep: *deep,
            budget: self.settings.budget,
            checkers: self.checkers_for(if checks_types { &targets } else { &[] }),
            type_checked: platforms.iter().filter(|_| checks_types).map(Platform::name).collect(),
            targets,
            platforms,
            ..Analyzer::default()
        };
        if project.saved().is_some() {
            analyzer.notice(Notice::SavedOutput);
        } else if with_types && analyzer.type_checked.is_empty() {
            analyzer.notice(Notice::TypesSkipped);
        }
        Ok(analyzer)
    }

    /// Where GitHub's paths start.
    pub fn repository_root(&self) -> &Path {
        self.folder.ancestors().find(|ancestor| ancestor.join(".git").exists()).unwrap_or(&self.folder)
    }

    pub fn unfinished_write(&self) -> Option<String> {
        Some(misses::unfinished_write(&files::relative(&journal::unfinished(&self.folder)?, &self.folder)))
    }

    /// Adds what has gone wrong outside during the whole run.
    pub fn admit_troubles(&self, report: &mut Report) {
        report.notices.extend(self.unfinished_write());
        let misses = self.store.misses();
        if let Some(outage) = misses::outage(&misses) {
            let first =
                misses.iter().find(|miss| miss.failure.lack == Lack::Outage).map(|miss| miss.failure.message);
            let mut notes =
                report.findings.iter().filter(|found| found.leaves_a_gap()).flat_map(|found| &found.notes);
            let is_told = notes.any(|note| note.failure() == first);
            report.findings.extend((!is_told).then_some(outage));
            (report.failed, report.is_undecided) = (true, true);
            report.conclude();
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // After a panic, what was worked out may be wrong, and a second panic here would abort.
        if !std::thread::panicking() {
            rayon::join(|| self.store.save(), || lock(&self.checkers).clear());
        }
    }
}

/// The project as it is. A vendored one whose modules cannot be had is judged by vendor/ alone.
pub(super) fn present(project: Project, analyzer: &Analyzer) -> Result<Outcome> {
    let outcome = Scenario::default().resolve(&Arc::new(project))?;
    sums::check(&outcome)?;
    let is_out_of_reach = |unread: &Unreadable| {
        unread.failure.lack != Lack::Malformed && !unread.module.version.is_placeholder()
    };
    if outcome.project.vendor.is_none() || !unreadable(&outcome).iter().any(is_out_of_reach) {
        return Ok(outcome);
    }
    analyzer.notice(Notice::OnlyVendor);
    Scenario::default()
        .resolve(&Arc::new(Project { basis: Basis::VendorFolder, ..Project::clone(&outcome.project) }))
}
