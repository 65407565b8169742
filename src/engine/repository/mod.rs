//! The projects that a command covers: one module, a workspace, or all that lies below a folder.

mod open;

use std::sync::Arc;

use super::config::Config;
use super::followers::Follower;
use super::session::{Session, TypeCheck, present};
use super::{builds, security};
use crate::advisories::Database;
use crate::error::{Error, Result};
use crate::findings::Rule;
use crate::io::threads;
use crate::resolve::project::member::Member;
use crate::resolve::{Outcome, Project, pins};
use crate::rules::{Analysis, Analyzer, Diagnosis, not_checked, retracted_version};
use crate::solve::PartId;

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
    /// The pins that are decisions may move too.
    pub moves_pins: bool,
    pub advisories: Option<Arc<Database>>,
    /// A plan may bring in an advisory, with a warning.
    pub allows_advisories: bool,
}

/// Marks the members that the configuration skips. The one that the user is in is analysed whatever it says.
pub fn skip_members(project: &mut Project, config: &Config) {
    for (index, member) in project.members.iter_mut().enumerate() {
        member.is_skipped = project.active != Some(index) && config.skips(&member.path, member.folder());
    }
}

impl Repository {
    /// Of the analyses of its parts, those that the command is for, each with its position.
    pub fn covered<'a>(&self, parts: &'a [Analysis]) -> Vec<(PartId, &'a Outcome)> {
        let all = PartId::each(parts.iter().map(|part| &part.outcome));
        all.filter(|(part, _)| self.parts[*part].role == Coverage::Covered).collect()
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

    /// Fails without any module, for a command that would have nothing to say.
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
            let types = types(&part.project);
            let analyzer = session.analyzer(&part.project, &part.config, types);
            match present_with_look_ups(&part.project, &analyzer, types) {
                Ok(outcome) => {
                    let analyzer = self.complete(analyzer, session, &part, &outcome)?;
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

    /// Gives an analyzer its builds, and what it has to know of the repository.
    fn complete(
        &self,
        mut analyzer: Analyzer,
        session: &Session,
        part: &Part,
        outcome: &Outcome,
    ) -> Result<Arc<Analyzer>> {
        let builds = builds::of(session, outcome, &part.config, &analyzer)?;
        analyzer.builds = builds.list;
        analyzer.build_gaps = builds.gaps;
        if self.advisories.is_some() && part.project.work.is_some() {
            security::heed_members(session, outcome, &mut analyzer)?;
        }
        analyzer.aligns_members = self.is_whole;
        analyzer.moves_pins = self.moves_pins;
        analyzer.unlisted_providers = pins::unlisted_providers(outcome);
        analyzer.allows_advisories = self.allows_advisories;
        analyzer.advisories = self.advisories.clone();
        Ok(Arc::new(analyzer))
    }
}

/// The project as it is. Where it is to be judged, the proxy is meanwhile asked what the rules will want to know.
fn present_with_look_ups(project: &Project, analyzer: &Analyzer, types: TypeCheck) -> Result<Outcome> {
    let mut paths = Vec::new();
    if types == TypeCheck::Wanted && !analyzer.policy.is_off(Rule::RetractedVersion) {
        paths = retracted_version::likely_look_ups(project);
    }
    if paths.is_empty() {
        return present(project.clone(), analyzer);
    }
    threads::meanwhile(|| project.store.fetch_latest(&paths), || present(project.clone(), analyzer))
}
