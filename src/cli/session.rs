//! What all analysing commands share: the folder, the go command, the store and the configuration.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::args::Options;
use super::config::Config;
use crate::error::{Error, Result};
use crate::findings::Rule;
use crate::formats::constraint::{Platform, Target};
use crate::outside::{Go, Lack, Store};
use crate::resolve::project::Basis;
use crate::resolve::{Outcome, Project, Scenario, saved, sums};
use crate::rules::{Judge, Unreadable, unreadable};
use crate::types::Checkers;

pub struct Session<'a> {
    pub options: &'a Options,
    pub folder: PathBuf,
    pub store: Arc<Store>,
    /// Whether an output has room for a picture.
    pub wants_picture: bool,
}

impl<'a> Session<'a> {
    pub fn start(options: &'a Options, wants_picture: bool) -> Result<Self> {
        let given = options.folder.as_deref().unwrap_or(Path::new("."));
        let folder = dunce::canonicalize(given).map_err(Error::io("open the folder", given))?;
        if !folder.is_dir() {
            return Err(Error::advised(
                format!("{} is not a folder", given.display()),
                "-C takes the folder that holds go.mod",
            ));
        }
        let go = Go::find(&folder, options.offline, options.time_limit());
        let go = if options.is_saved() { go.ok() } else { Some(go?) };
        Ok(Self { options, store: Arc::new(Store::new(go, &folder)), folder, wants_picture })
    }

    pub fn config_for(&self, folder: &Path) -> Result<Config> {
        Config::find(self.options.config.as_deref(), folder, &self.folder)
    }

    /// The project in the analysed folder, or the one that saved output describes.
    pub fn open(&self) -> Result<(Project, Config)> {
        let Options { graph, list, .. } = self.options;
        let mut project = match self.options.is_saved() {
            true => saved::open(graph.as_deref(), list.as_deref(), &self.folder, self.store.clone())?,
            false => Project::open(&self.folder, self.store.clone())?,
        };
        let config = self.config_for(&self.folder)?;
        skip_members(&mut project, &config);
        Ok((project, config))
    }

    pub fn judge(&self, project: &Project, config: &Config, with_types: bool) -> Result<Judge> {
        let Options { platform, tags, .. } = self.options;
        let named = platform.iter().map(|system| Target { system: Some(system.clone()), tags: Vec::new() });
        let lists = [named.collect(), config.platforms.clone(), vec![Target::default()]];
        let mut targets: Vec<Target> = lists.into_iter().find(|list| !list.is_empty()).unwrap_or_default();
        targets.iter_mut().filter(|_| !tags.is_empty()).for_each(|target| target.tags.clone_from(tags));
        let mut judge = Judge {
            policy: config.policy.clone(),
            deep: self.options.deep,
            platform: None,
            targets: targets.clone(),
            checkers: Checkers::default(),
            type_checked: Vec::new(),
            notices: Mutex::default(),
        };
        if let Some(go) = &project.go {
            let platforms = targets.iter().map(|target| go.platform(target)).collect::<Result<Vec<_>>>()?;
            judge.platform = platforms.first().cloned();
            if with_types
                && !self.options.no_types
                && project.saved().is_none()
                && !judge.policy.is_off(Rule::ApiBreak)
            {
                judge.type_checked = platforms.iter().map(Platform::name).collect();
                judge.checkers = Checkers::new(targets);
            }
        }
        if project.saved().is_some() {
            judge
                .notice("Saved output has no imports, so missing packages and compilation were not checked.");
        } else if judge.type_checked.is_empty() {
            judge.notice("Compilation was not checked.");
        }
        Ok(judge)
    }

    /// Where GitHub's paths start.
    pub fn repository_root(&self) -> &Path {
        self.folder.ancestors().find(|ancestor| ancestor.join(".git").exists()).unwrap_or(&self.folder)
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.store.save();
    }
}

/// The member that the user is in is analysed whatever the configuration says.
pub fn skip_members(project: &mut Project, config: &Config) {
    for (index, member) in project.members.iter_mut().enumerate() {
        member.is_skipped = project.active != Some(index) && config.skips(&member.path, member.folder());
    }
}

/// The project as it is. A vendored one whose modules cannot be had is judged by vendor/ alone.
pub fn present(project: Project, judge: &Judge) -> Result<Outcome> {
    let outcome = Scenario::default().resolve(&Arc::new(project))?;
    sums::check(&outcome)?;
    let is_out_of_reach = |unread: &Unreadable| {
        unread.failure.lack != Lack::Malformed && !unread.module.version.is_placeholder()
    };
    if outcome.project.vendor.is_none() || !unreadable(&outcome).iter().any(is_out_of_reach) {
        return Ok(outcome);
    }
    judge.notice("Only vendor/ could be read, which does not show overlaps between dependencies or what tidy would do.");
    Scenario::default()
        .resolve(&Arc::new(Project { basis: Basis::VendorFolder, ..Project::clone(&outcome.project) }))
}
