//! The projects that a command covers: one module, a workspace, or all that lies below a folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::Config;
use super::followers::{self, Follower};
use super::security;
use super::session::{Session, Settings, TypeCheck, present};
use crate::advisories::Database;
use crate::error::{Error, Result};
use crate::io::files;
use crate::resolve::project::member::Member;
use crate::resolve::project::{needed_first, saved_project};
use crate::resolve::{Outcome, Project};
use crate::rules::{Analysis, Analyzer, Diagnosis, not_checked};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Covered,
    /// A workspace member without its workspace, as its consumers get it.
    Detached,
    /// It only reaches a covered module through a `replace`, and has to follow it.
    Follower,
}

pub struct Part {
    pub project: Project,
    pub config: Config,
    /// For a change to a workspace: the configuration that each member has by itself.
    pub member_configs: Vec<Config>,
    pub role: Coverage,
}

impl Part {
    fn new(project: Project, config: Config, role: Coverage) -> Self {
        Self { project, config, member_configs: Vec::new(), role }
    }

    /// Its folder, as a report names it.
    pub fn folder_name(&self) -> String {
        self.project.name_of(self.project.home())
    }

    pub fn configs(&self) -> impl Iterator<Item = &Config> {
        [&self.config].into_iter().chain(&self.member_configs)
    }

    /// The members share one build list, so an upgrade for one must not bring what another bans.
    pub fn adopt_bans_of_members(&mut self) {
        for member in self.member_configs.iter().filter(|member| member.path != self.config.path) {
            self.config.policy.bans.extend_from_slice(&member.policy.bans);
        }
    }
}

#[derive(Default)]
pub struct Repository {
    /// Each comes after those that it reaches through a `replace`.
    pub parts: Vec<Part>,
    /// The modules that could not be opened.
    pub unread: Vec<Diagnosis>,
    /// The modules that reach a part through a `replace`, and that no plan covers.
    pub left_out: Vec<Follower>,
    /// A change goes to every module that has its target, and not to the one that the user is in.
    pub is_whole: bool,
    pub advisories: Option<Arc<Database>>,
}

/// The member that the user is in is analysed whatever the configuration says.
pub fn skip_members(project: &mut Project, config: &Config) {
    for (index, member) in project.members.iter_mut().enumerate() {
        member.is_skipped = project.active != Some(index) && config.skips(&member.path, member.folder());
    }
}

impl Repository {
    /// Of the analyses of its parts, those that the command is for, each with its position.
    pub fn covered<'a>(&self, parts: &'a [Analysis]) -> Vec<(usize, &'a Outcome)> {
        let all = parts.iter().map(|part| &part.outcome).enumerate();
        all.filter(|(index, _)| self.parts[*index].role == Coverage::Covered).collect()
    }

    /// The main modules that the command is for.
    pub fn covered_members(&self) -> impl Iterator<Item = &Member> {
        let parts = self.parts.iter().filter(|part| part.role == Coverage::Covered);
        parts.flat_map(|part| &part.project.members).filter(|member| !member.is_skipped)
    }

    /// How many parts are searched and proved together. They come first, and the detached members follow.
    pub fn attached_count(&self) -> usize {
        self.parts.iter().filter(|part| part.role != Coverage::Detached).count()
    }

    /// Whether a module could not be opened, or one of these analyses lacks too much to rest a plan on.
    pub fn has_fatal_gap(&self, parts: &[Analysis]) -> bool {
        !self.unread.is_empty() || parts.iter().flat_map(|part| &part.diagnoses).any(|found| found.is_fatal)
    }

    pub fn open(session: &Session) -> Result<Self> {
        if session.settings.recursive {
            return Self::of_folders(session, &files::module_folders(&session.folder)?);
        }
        let Settings { graph, list, .. } = &session.settings;
        let mut project = match session.settings.is_saved() {
            true => saved_project::open(
                graph.as_deref(),
                list.as_deref(),
                &session.folder,
                session.store.clone(),
            )?,
            false => Project::open(&session.folder, session.store.clone())?,
        };
        let config = session.config_for(&session.folder)?;
        skip_members(&mut project, &config);
        Ok(Self {
            is_whole: project.active.is_none(),
            parts: vec![Part::new(project, config, Coverage::Covered)],
            ..Self::default()
        })
    }

    /// For a command that changes go.mod files, which can leave other modules of the repository stale.
    pub fn open_for_change(session: &Session) -> Result<Self> {
        let mut repository = Self::open(session)?;
        repository.parts.retain(|part| part.role != Coverage::Detached);
        if !session.settings.is_saved() {
            repository.add_followers(session)?;
        }
        for part in repository.parts.iter_mut().filter(|part| part.project.work.is_some()) {
            let configs = part.project.members.iter().map(|member| session.config_for(member.folder()));
            part.member_configs = configs.collect::<Result<_>>()?;
        }
        Ok(repository.in_dependency_order())
    }

    /// The modules and workspaces that hold these files, as far as they lie in the analysed folder.
    /// Without any, or with `--recursive`, it is what `open` gives.
    pub fn containing(session: &Session, paths: &[PathBuf]) -> Result<Self> {
        if session.settings.is_saved() && !paths.is_empty() {
            return Err(Error::Refused("check takes either files or saved output, and not both".into()));
        }
        let mut folders = Vec::new();
        for path in paths {
            let file = dunce::canonicalize(path).map_err(Error::io("open", path))?;
            if file.ends_with("go.work") {
                let work =
                    Project::open_with(file.parent().unwrap_or(&file), Some(&file), session.store.clone())?;
                folders.extend(work.members.iter().map(|member| member.folder().to_owned()));
            } else {
                let go_mod = files::find_upward(&file, "go.mod");
                let go_mod =
                    go_mod.ok_or_else(|| Error::Refused(format!("{} is in no Go module", path.display())))?;
                folders.extend(go_mod.parent().map(Path::to_owned));
            }
        }
        folders.retain(|folder| folder.starts_with(&session.folder));
        folders.sort();
        folders.dedup();
        if folders.is_empty() || session.settings.recursive {
            return Self::open(session);
        }
        let mut repository = Self::of_folders(session, &folders)?;
        repository.parts.retain(|part| part.role != Coverage::Detached);
        Ok(repository)
    }

    fn of_folders(session: &Session, folders: &[PathBuf]) -> Result<Self> {
        let mut repository = Self { is_whole: true, ..Self::default() };
        let mut last_error =
            Error::Refused(format!("there is no go.mod at or below {}", session.folder.display()));
        for folder in folders {
            let config = session.config_for(folder)?;
            // Folders are compared first, since the go.mod of a skipped module need not be valid.
            if !config.skips("", folder)
                && let Err(error) = repository.add(session, folder, config, Coverage::Covered)
            {
                repository.unread.push(not_checked::unread_module(
                    &files::relative(folder, &session.folder),
                    &error.headline(),
                ));
                last_error = error;
            }
        }
        match repository.parts.is_empty() && (folders.is_empty() || !repository.unread.is_empty()) {
            true => Err(last_error),
            false => Ok(repository.in_dependency_order()),
        }
    }

    /// For a command that has nothing to say without a module.
    pub fn check_not_empty(&self) -> Result<()> {
        if !self.parts.is_empty() {
            return Ok(());
        }
        let Some(Diagnosis { finding, .. }) = self.unread.first() else {
            return Err(Error::Refused("modclash.toml skips every module here".into()));
        };
        let notes: Vec<String> = finding.notes.iter().map(ToString::to_string).collect();
        Err(Error::Refused(format!("no module could be read; {}: {}", finding.message, notes.join("; "))))
    }

    fn has(&self, folder: &Path) -> bool {
        self.parts.iter().flat_map(|part| &part.project.members).any(|member| member.folder() == folder)
    }

    /// Adds a module, and the workspace above it if that is new.
    fn add(&mut self, session: &Session, folder: &Path, config: Config, role: Coverage) -> Result<()> {
        // Files are still named as seen from the analysed folder.
        let open = |folder: &Path, work: Option<&Path>| -> Result<Project> {
            Ok(Project {
                folder: session.folder.clone(),
                ..Project::open_with(folder, work, session.store.clone())?
            })
        };
        let project = open(folder, None)?;
        if config.skips(&project.members[0].path, folder) {
            return Ok(());
        }
        let is_known = |work: &PathBuf| {
            self.parts.iter().flat_map(|known| &known.project.work).any(|known| known.path == *work)
        };
        if let Some(work) = Project::work_file(folder).filter(|work| !is_known(work)) {
            let home = work.parent().unwrap_or(folder);
            let (mut project, config) =
                (Project { active: None, ..open(home, Some(&work))? }, session.config_for(home)?);
            skip_members(&mut project, &config);
            if role == Coverage::Covered || project.members.iter().all(|member| !self.has(member.folder())) {
                self.parts.push(Part::new(project, config, role));
            }
        }
        match (self.has(folder), role) {
            (true, Coverage::Covered) => self.parts.push(Part::new(project, config, Coverage::Detached)),
            (true, _) => {}
            (false, _) => self.parts.push(Part::new(project, config, role)),
        }
        Ok(())
    }

    fn add_followers(&mut self, session: &Session) -> Result<()> {
        let homes = self.parts.iter().map(|part| part.project.home());
        let mut others = followers::candidates(session, homes);
        others.retain(|other| !self.has(&other.folder));
        while let Some(next) =
            others.iter().position(|other| other.needs.iter().any(|folder| self.has(folder)))
        {
            let mut follower = others.remove(next);
            if follower.can_follow(session) {
                self.add(
                    session,
                    &follower.folder,
                    session.config_for(&follower.folder)?,
                    Coverage::Follower,
                )?;
            }
            // The configuration may skip it too.
            if !self.has(&follower.folder) {
                self.left_out.push(follower);
            }
        }
        Ok(())
    }

    fn in_dependency_order(mut self) -> Self {
        self.parts.sort_by_key(|part| part.role == Coverage::Detached);
        let owner = |folder: PathBuf| {
            self.parts
                .iter()
                .position(|part| part.project.members.iter().any(|member| member.folder() == folder))
        };
        let order = needed_first(self.parts.len(), |index| {
            let project = &self.parts[index].project;
            (0..project.members.len())
                .flat_map(|member| project.local_dependencies(member))
                .filter_map(owner)
                .collect()
        });
        let mut parts: Vec<Option<Part>> = self.parts.into_iter().map(Some).collect();
        let mut parts: Vec<Part> = order.into_iter().filter_map(|index| parts[index].take()).collect();
        parts.sort_by_key(|part| part.role == Coverage::Detached);
        Self { parts, ..self }
    }

    /// Each project as it is now, without findings yet. In a repository, one that go would refuse is set aside.
    pub fn resolve(&mut self, session: &Session, types: TypeCheck) -> Result<Vec<Analysis>> {
        self.resolve_each(session, |_| types)
    }

    /// Like `resolve`, where only some projects need the type check.
    pub fn resolve_each(
        &mut self,
        session: &Session,
        types: impl Fn(&Project) -> TypeCheck,
    ) -> Result<Vec<Analysis>> {
        let is_alone = self.parts.len() == 1;
        let mut resolved = Vec::new();
        for part in std::mem::take(&mut self.parts) {
            let analyzer = self.analyzer(session, &part, types(&part.project))?;
            match present(part.project.clone(), &analyzer) {
                Ok(outcome) => {
                    resolved.push(Analysis::new(&analyzer, outcome, None));
                    self.parts.push(part);
                }
                Err(error) if is_alone => return Err(error),
                Err(error) => {
                    self.unread.push(not_checked::unread_module(&part.folder_name(), &error.headline()))
                }
            }
        }
        Ok(resolved)
    }

    fn analyzer(&self, session: &Session, part: &Part, types: TypeCheck) -> Result<Arc<Analyzer>> {
        let mut analyzer = session.analyzer(&part.project, &part.config, types)?;
        if self.advisories.is_some() && part.project.work.is_some() {
            security::heed_members(session, part, &mut analyzer)?;
        }
        analyzer.aligns_members = self.is_whole;
        analyzer.advisories = self.advisories.clone();
        Ok(Arc::new(analyzer))
    }
}
