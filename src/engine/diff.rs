//! `modclash diff`.

use super::base::Base;
use super::check::finish;
use super::repository::{Part, Repository};
use super::security;
use super::session::{Session, present};
use crate::error::Result;
use crate::findings::{Location, Report, Status};
use crate::formats::Module;
use crate::io::files;
use crate::resolve::Project;
use crate::rules::{Analysis, changes, evidence};

pub fn run(session: &Session, revision: &str) -> Result<Report> {
    let (base, recursive) = (Base::read(session, revision)?, session.settings.recursive);
    let is_gone = !recursive && !session.folder.join("go.mod").exists() && base.had_module(&session.folder);
    let mut repository = if is_gone { Repository::default() } else { Repository::open(session)? };
    let is_touched = |project: &Project| session.settings.deep || base.touches(project);
    if repository.parts.iter().any(|part| is_touched(&part.project)) {
        repository.advisories = security::configured(session, &session.config_for(&session.folder)?)?;
    }
    let heads = repository.resolve(session, &is_touched)?;
    let parts = heads
        .into_iter()
        .zip(&repository.parts)
        .map(|(head, part)| analyse(&base, part, head, is_touched(&part.project)));
    let mut report = finish(session, &repository, parts.collect::<Result<_>>()?, "diff")?;
    let deleted = base
        .changed
        .iter()
        .filter(|file| file.ends_with("go.mod") && file.starts_with(&session.folder) && !file.exists());
    let deleted = deleted.filter_map(|file| file.parent()).filter(|_| recursive || is_gone);
    report.notices.extend(deleted.map(|folder| {
        format!("The module in {} is no longer there.", files::relative(folder, &session.folder))
    }));
    report.subject = "This change".into();
    Ok(report)
}

fn analyse(base: &Base, part: &Part, head: Analysis, is_touched: bool) -> Result<Analysis> {
    let Analysis { analyzer, outcome: head, .. } = head;
    let earlier = if is_touched { base.project_like(&part.project, &part.config)? } else { None };
    let mut analysis = match earlier.map(|project| present(project?, &analyzer)) {
        Some(Ok(base)) => Analysis::diff(&analyzer, &base, head),
        other => {
            analyzer.notice(match other {
                _ if !is_touched => "No module file and no import has changed.".to_owned(),
                Some(Err(error)) => format!(
                    "The base could not be read, so every finding counts as introduced ({}).",
                    error.headline()
                ),
                _ => {
                    format!("{} is new, so every finding counts as introduced.", part.project.members[0].path)
                }
            });
            let mut analysis = Analysis::check(&analyzer, head);
            for diagnosis in &mut analysis.diagnoses {
                diagnosis.finding.status =
                    Some(if is_touched { Status::Introduced } else { Status::Inherited });
                diagnosis.is_fatal &= is_touched;
            }
            analysis
        }
    };
    point_at_changed_lines(&mut analysis);
    Ok(analysis)
}

/// A pull request shows an annotation only on a line that it changes.
fn point_at_changed_lines(analysis: &mut Analysis) {
    let (Some(before), head) = (&analysis.before, &analysis.outcome) else { return };
    let old_lines: Vec<&str> =
        before.project.documents().flat_map(|document| document.text.lines()).map(str::trim).collect();
    let is_changed = |at: &Location| !old_lines.contains(&at.source.trim());
    for finding in analysis
        .diagnoses
        .iter_mut()
        .map(|diagnosis| &mut diagnosis.finding)
        .filter(|finding| finding.counts())
    {
        let causes =
            finding.modules.iter().filter_map(|module| changes::cause(before, head, head.graph(), *module));
        let suspects: Vec<Module> = finding.modules.iter().copied().chain(causes).collect();
        let changed = suspects
            .iter()
            .filter_map(|module| evidence::line_for(&head.project, *module, "changed here"))
            .find(is_changed);
        if !finding.location.as_ref().is_some_and(is_changed) && changed.is_some() {
            finding.location = changed;
        }
    }
}
