//! `modclash diff`.

use super::base::Base;
use super::check::finish;
use super::repository::{Part, Repository};
use super::security;
use super::session::{Session, Settings, present};
use crate::error::Result;
use crate::findings::{Command, Finding, Label, Location, Notice, Report, Rule, Status};
use crate::formats::Module;
use crate::io::files;
use crate::io::git::WorkTree;
use crate::resolve::Project;
use crate::rules::{Analysis, changes, evidence};

/// With `lists_all`, projects that the change does not touch are type-checked and compared too.
pub fn run(session: &Session, given: Option<&str>, lists_all: bool) -> Result<Report> {
    let Settings { recursive, offline, timeout, .. } = session.settings;
    let revision = match given {
        Some(revision) => revision.to_owned(),
        None => WorkTree::find(&session.folder, timeout)?.default_branch(offline)?,
    };
    let base = Base::read(session, &revision)?;
    let is_gone = !recursive && !session.folder.join("go.mod").exists() && base.had_module(&session.folder);
    let mut repository = if is_gone { Repository::default() } else { Repository::open(session)? };
    let is_touched = |project: &Project| lists_all || session.settings.deep || base.touches(project);
    let is_any_touched = repository.parts.iter().any(|part| is_touched(&part.project));
    if is_any_touched {
        repository.advisories = security::configured(session, &repository)?;
    }
    let heads = repository.resolve(session, &is_touched)?;
    let parts = heads
        .into_iter()
        .zip(&repository.parts)
        .map(|(head, part)| analyse(&base, part, head, is_touched(&part.project)));
    let mut report = finish(session, &repository, parts.collect::<Result<_>>()?, Command::Diff)?;
    let deleted = base
        .changed
        .iter()
        .filter(|file| file.ends_with("go.mod") && file.starts_with(&session.folder) && !file.exists());
    let deleted = deleted.filter_map(|file| file.parent()).filter(|_| recursive || is_gone);
    report.notices.extend(
        deleted.map(|folder| Notice::DeletedModule(files::relative(folder, &session.folder)).to_string()),
    );
    let untouched = repository.parts.iter().filter(|part| !is_touched(&part.project)).count();
    let notice = if is_any_touched { Notice::UntouchedModules(untouched) } else { Notice::Untouched };
    report.notices.extend((untouched > 0).then(|| notice.to_string()));
    if given.is_none() {
        report.notices.insert(0, Notice::DefaultBase(revision).to_string());
    }
    report.subject = "This change".into();
    Ok(report)
}

fn analyse(base: &Base, part: &Part, head: Analysis, is_touched: bool) -> Result<Analysis> {
    let Analysis { analyzer, outcome: head, .. } = head;
    let earlier = if is_touched { base.project_like(&part.project, &part.config)? } else { None };
    let mut analysis = match earlier.map(|project| present(project?, &analyzer)) {
        Some(Ok(base)) => Analysis::diff(&analyzer, &base, head),
        other => {
            match other {
                Some(Err(error)) => analyzer.notice(Notice::UnreadBase(error.headline())),
                _ if is_touched => analyzer.notice(Notice::NewModule(part.project.members[0].path)),
                _ => {}
            }
            let mut analysis = Analysis::check(&analyzer, head);
            for diagnosis in &mut analysis.diagnoses {
                diagnosis.finding.status =
                    Some(if is_touched { Status::Introduced } else { Status::Inherited });
                diagnosis.is_fatal &= is_touched;
            }
            analysis
        }
    };
    if let Some(before) = &analysis.before {
        analysis.resolved.retain(|found| !rests_on_borrowed_files(base, &before.project, &found.finding));
    }
    point_at_changed_lines(&mut analysis);
    Ok(analysis)
}

/// Code that was generated for the branch need not work with the base's modules, which is no fault of the base.
fn rests_on_borrowed_files(base: &Base, project: &Project, finding: &Finding) -> bool {
    // It names no file, and any import can cause it.
    if finding.rule == Rule::OutOfSync {
        return project.members.iter().any(|member| base.has_borrowed(member.folder()));
    }
    let mut names: Vec<&str> = match finding.is_in_own_code() {
        true => finding.compile_errors.iter().map(|error| error.file.as_str()).collect(),
        false => Vec::new(),
    };
    if names.is_empty() {
        let place = finding.import_chain.iter().rev().find_map(|link| link.place.as_deref());
        names.extend(place.and_then(|place| Some(place.rsplit_once(':')?.0)));
    }
    !names.is_empty()
        && names.iter().all(|name| base.has_borrowed(&files::join_lexically(&project.folder, name)))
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
            .filter_map(|module| evidence::line_for(&head.project, *module, &Label::Changed))
            .find(is_changed);
        if !finding.location.as_ref().is_some_and(is_changed) && changed.is_some() {
            finding.location = changed;
        }
    }
}
