//! Finds the projects that a command covers, and puts them in order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Coverage, Part, Repository, skip_members};
use crate::engine::config::Config;
use crate::engine::followers;
use crate::engine::session::{Session, Settings};
use crate::error::{Error, Result};
use crate::io::files;
use crate::resolve::Project;
use crate::resolve::project::{needed_first, saved_project};
use crate::rules::not_checked;

impl Repository {
    pub fn open(session: &Session) -> Result<Self> {
        if session.settings.recursive {
            return Self::of_folders(session, &files::module_folders(&session.folder)?);
        }
        let Settings { graph, list, .. } = &session.settings;
        let store = session.store.clone();
        let mut project = if session.settings.is_saved() {
            saved_project::open(graph.as_deref(), list.as_deref(), &session.folder, store)?
        } else {
            Project::open(&session.folder, store)?
        };
        let config = session.config_for(&session.folder)?;
        skip_members(&mut project, &config);
        Ok(Self {
            is_whole: project.active.is_none(),
            parts: vec![Part::new(project, config, Coverage::Covered)],
            ..Self::default()
        })
    }

    /// Like `open`, with the other modules of the repository that a change to go.mod files could leave stale.
    pub fn open_for_change(session: &Session) -> Result<Self> {
        let mut repository = Self::open(session)?;
        repository.drop_detached();
        if !session.settings.is_saved() {
            repository.add_followers(session)?;
        }
        for part in repository.parts.iter_mut().filter(|part| part.project.work.is_some()) {
            let configs = part.project.members.iter().map(|member| session.config_for(member.folder()));
            part.member_configs = configs.collect::<Result<_>>()?;
        }
        Ok(repository.in_dependency_order())
    }

    /// The modules and workspaces that contain these files, as far as they lie in the analysed folder.
    /// Without any, or with `--recursive`, it is what `open` gives.
    pub fn containing(session: &Session, paths: &[PathBuf]) -> Result<Self> {
        if session.settings.is_saved() && !paths.is_empty() {
            return Err(Error::Refused("check takes either files or saved output, and not both".into()));
        }
        let mut folders = Vec::new();
        for path in paths {
            folders.extend(modules_of_file(session, path)?);
        }
        folders.retain(|folder| folder.starts_with(&session.folder));
        folders.sort();
        folders.dedup();
        if folders.is_empty() || session.settings.recursive {
            return Self::open(session);
        }
        let mut repository = Self::of_folders(session, &folders)?;
        repository.drop_detached();
        Ok(repository)
    }

    fn of_folders(session: &Session, folders: &[PathBuf]) -> Result<Self> {
        if folders.is_empty() {
            return Err(Error::Refused(format!(
                "there is no go.mod at or below {}",
                session.folder.display()
            )));
        }
        let mut repository = Self { is_whole: true, ..Self::default() };
        let mut last_error = None;
        for folder in folders {
            let config = session.config_for(folder)?;
            // Folders are compared first, since the go.mod of a skipped module need not be valid.
            if config.skips("", folder) {
                continue;
            }
            if let Err(error) = repository.add(session, folder, config, Coverage::Covered) {
                let name = files::relative(folder, &session.folder);
                repository.unread.push(not_checked::unread_module(&name, &error.headline()));
                last_error = Some(error);
            }
        }
        if repository.parts.is_empty()
            && let Some(error) = last_error
        {
            return Err(error);
        }
        repository.introduce_parts();
        Ok(repository.in_dependency_order())
    }

    /// Tells each project of the others, which it may also reach by a published release.
    fn introduce_parts(&mut self) {
        if self.parts.len() < 2 {
            return;
        }
        let modules = Vec::from_iter(self.parts.iter().flat_map(|part| part.project.local_members()));
        for Part { project, .. } in &mut self.parts {
            project.add_own_modules(&modules);
            let folders = modules.iter().map(|module| module.folder.clone());
            Arc::make_mut(&mut project.own_modules).folders.extend(folders);
        }
    }

    /// For a command that takes a workspace as a whole.
    pub fn drop_detached(&mut self) {
        self.parts.retain(|part| part.role != Coverage::Detached);
    }

    /// The position of the first part that has the module in this folder.
    fn owner(&self, folder: &Path) -> Option<usize> {
        self.parts.iter().position(|part| part.project.members.iter().any(|member| member.folder() == folder))
    }

    fn has(&self, folder: &Path) -> bool {
        self.owner(folder).is_some()
    }

    fn has_workspace(&self, file: &Path) -> bool {
        self.parts.iter().flat_map(|part| &part.project.work).any(|work| work.path == file)
    }

    /// Adds a module, and the workspace above it if that is new.
    fn add(&mut self, session: &Session, folder: &Path, config: Config, role: Coverage) -> Result<()> {
        let project = open_project(session, folder, None)?;
        if config.skips(&project.members[0].path, folder) {
            return Ok(());
        }
        if let Some(work) = Project::work_file(folder)
            && !self.has_workspace(&work)
        {
            self.add_workspace(session, work.parent().unwrap_or(folder), &work, role)?;
        }
        if !self.has(folder) {
            self.parts.push(Part::new(project, config, role));
        } else if role == Coverage::Covered {
            self.parts.push(Part::new(project, config, Coverage::Detached));
        }
        Ok(())
    }

    fn add_workspace(&mut self, session: &Session, home: &Path, work: &Path, role: Coverage) -> Result<()> {
        let mut project = Project { active: None, ..open_project(session, home, Some(work))? };
        let config = session.config_for(home)?;
        skip_members(&mut project, &config);
        if role == Coverage::Covered || project.members.iter().all(|member| !self.has(member.folder())) {
            self.parts.push(Part::new(project, config, role));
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
                let config = session.config_for(&follower.folder)?;
                self.add(session, &follower.folder, config, Coverage::Follower)?;
            }
            // The configuration may skip it too.
            if !self.has(&follower.folder) {
                self.left_out.push(follower);
            }
        }
        Ok(())
    }

    fn in_dependency_order(mut self) -> Self {
        // `owner` has to find a member's workspace before its detached module.
        self.parts.sort_by_key(|part| part.role == Coverage::Detached);
        let order = needed_first(self.parts.len(), |index| self.needed_by(&self.parts[index].project));
        let mut unplaced: Vec<Option<Part>> = self.parts.into_iter().map(Some).collect();
        let mut parts: Vec<Part> = order.into_iter().filter_map(|index| unplaced[index].take()).collect();
        parts.sort_by_key(|part| part.role == Coverage::Detached);
        Self { parts, ..self }
    }

    /// The positions of the parts that a project reaches through a `replace`.
    fn needed_by(&self, project: &Project) -> Vec<usize> {
        let folders = (0..project.members.len()).flat_map(|member| project.local_dependencies(member));
        folders.filter_map(|folder| self.owner(&folder)).collect()
    }
}

/// The project's files are still named as seen from the analysed folder.
fn open_project(session: &Session, folder: &Path, work: Option<&Path>) -> Result<Project> {
    let project = Project::open_with(folder, work, session.store.clone())?;
    Ok(Project { folder: session.folder.clone(), ..project })
}

/// The folder of the module that contains a file, or for a go.work those of its members.
fn modules_of_file(session: &Session, path: &Path) -> Result<Vec<PathBuf>> {
    let file = dunce::canonicalize(path).map_err(Error::io("open", path))?;
    if file.ends_with("go.work") {
        let work = Project::open_with(file.parent().unwrap_or(&file), Some(&file), session.store.clone())?;
        return Ok(work.members.iter().map(|member| member.folder().to_owned()).collect());
    }
    let Some(go_mod) = files::find_upward(&file, "go.mod") else {
        return Err(Error::Refused(format!("{} is in no Go module", path.display())));
    };
    Ok(Vec::from_iter(go_mod.parent().map(Path::to_owned)))
}
