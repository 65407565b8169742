//! Which projects `check` and `diff` cover, and one report for all of them.

use std::path::{Path, PathBuf};

use super::config::Config;
use super::session::{Session, skip_members};
use crate::error::{Error, Result};
use crate::findings::{Change, Finding, Report, Status};
use crate::formats::Set;
use crate::formats::text::count;
use crate::outside::files;
use crate::resolve::Project;

pub struct Target {
    pub project: Project,
    pub config: Config,
    /// A workspace member without its workspace, as its consumers get it.
    pub is_detached: bool,
}

impl Target {
    pub fn folder(&self) -> &Path {
        self.project.work.as_ref().map_or(self.project.members[0].folder(), |work| work.folder())
    }
}

pub fn targets(session: &Session) -> Result<Vec<Target>> {
    if !session.options.recursive {
        let (project, config) = session.open()?;
        return Ok(vec![Target { project, config, is_detached: false }]);
    }
    let (mut workspaces, mut modules): (Vec<Target>, Vec<Target>) = Default::default();
    let folders = files::module_folders(&session.folder)?;
    for folder in &folders {
        let config = session.config_for(folder)?;
        // Folders are compared first, since the go.mod of a skipped module need not be valid.
        if config.skips("", folder) {
            continue;
        }
        let project = open(session, folder, None).map_err(|error| {
            Error::Refused(format!("in {}: {error}", files::relative(folder, &session.folder)))
        })?;
        if config.skips(&project.members[0].path, folder) {
            continue;
        }
        let is_known = |work: &PathBuf| {
            workspaces.iter().flat_map(|known| &known.project.work).any(|known| known.path == *work)
        };
        if let Some(work) = Project::work_file(folder).filter(|work| !is_known(work)) {
            let home = work.parent().unwrap_or(folder);
            let mut project = Project { active: None, ..open(session, home, Some(&work))? };
            let config = session.config_for(home)?;
            skip_members(&mut project, &config);
            workspaces.push(Target { project, config, is_detached: false });
        }
        let is_detached = workspaces
            .iter()
            .flat_map(|known| &known.project.members)
            .any(|member| member.folder() == folder);
        modules.push(Target { project, config, is_detached });
    }
    if folders.is_empty() {
        return Err(Error::Refused(format!("there is no go.mod at or below {}", session.folder.display())));
    }
    Ok(workspaces.into_iter().chain(modules).collect())
}

/// A project below the analysed folder, whose files are still named as seen from there.
fn open(session: &Session, folder: &Path, work: Option<&Path>) -> Result<Project> {
    Ok(Project { folder: session.folder.clone(), ..Project::open_with(folder, work, session.store.clone())? })
}

/// Runs `analyse` on each target, and joins the reports.
pub fn cover(
    session: &Session,
    command: &'static str,
    targets: &[Target],
    mut analyse: impl FnMut(&Target) -> Result<Report>,
) -> Result<Report> {
    let modules = targets.iter().filter(|target| target.project.work.is_none()).count();
    let mut whole = Report::new(command, format!("The repository ({})", count(modules, "module")));
    for target in targets {
        let part = analyse(target)?;
        match session.options.recursive {
            true => absorb(&mut whole, part, target, files::relative(target.folder(), &session.folder)),
            false => whole = part,
        }
    }
    let unused: Vec<String> = targets
        .iter()
        .flat_map(|t| unused_suppressions(&t.config, &whole.findings, &session.folder))
        .collect();
    whole.notices.extend(unused);
    let mut seen = Set::default();
    whole.notices.retain(|notice| seen.insert(notice.clone()));
    whole.conclude();
    Ok(whole)
}

fn absorb(whole: &mut Report, part: Report, target: &Target, folder: String) {
    let key = |f: &Finding| {
        (f.rule, f.severity, f.message.clone(), f.location.as_ref().map(|at| (at.path.clone(), at.line)))
    };
    let known: Vec<_> = whole.findings.iter().map(key).collect();
    for mut finding in part.findings.into_iter().filter(|finding| !known.contains(&key(finding))) {
        if target.is_detached {
            finding
                .notes
                .insert(0, "this is the module without its workspace, as its consumers get it".into());
        }
        whole.findings.push(Finding { folder: Some(folder.clone()), ..finding });
    }
    let changes = part.changes.into_iter().filter(|_| target.project.work.is_none());
    whole.changes.extend(changes.map(|change| Change { folder: Some(folder.clone()), ..change }));
    whole.modules.extend(part.modules);
    whole.modules.sort();
    whole.modules.dedup();
    whole.notices.extend(part.notices);
    whole.type_checked = part.type_checked;
    whole.package_count += if target.is_detached { 0 } else { part.package_count };
    whole.unjudged_pairs += part.unjudged_pairs;
    // A member may need siblings that are not published, which is worth a warning and no more.
    whole.failed |= part.failed && !target.is_detached;
    whole.verification = whole.verification.take().filter(|earlier| !earlier.agrees).or(part.verification);
    whole.picture = whole.picture.take().or(part.picture);
}

/// Tells of the suppressions that match none of the findings.
fn unused_suppressions(config: &Config, findings: &[Finding], base: &Path) -> Vec<String> {
    let suppressions = config.policy.suppressions.iter().zip(&config.suppression_lines);
    let unused = suppressions.filter(|(suppression, _)| {
        !findings
            .iter()
            .any(|f| f.suppressed.is_some() && suppression.matches(f) && f.status != Some(Status::Resolved))
    });
    let file = files::relative(&config.path, base);
    unused
        .map(|(suppression, line)| {
            format!("{file}:{line}: the suppression of {} matches nothing.", suppression.rule.name())
        })
        .collect()
}
