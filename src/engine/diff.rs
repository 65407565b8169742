//! `modclash diff`.

use super::base::Base;
use super::check::{THIS_CHANGE, gather};
use super::repository::{Part, Repository};
use super::session::{Session, Settings, TypeCheck, present};
use super::{security, testing};
use crate::error::Result;
use crate::findings::{Command, Draft, Finding, Label, Location, Notice, Rule, Status};
use crate::formats::Module;
use crate::io::files;
use crate::io::git::WorkTree;
use crate::resolve::{Outcome, Project};
use crate::rules::{Analysis, changes, evidence};

/// Which projects are type-checked and compared with the base.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Those that the change touches, or with `--deep` all.
    Touched,
    All,
}

pub fn run(session: &Session, given: Option<&str>, scope: Scope) -> Result<Draft> {
    let Settings { recursive, offline, timeout, deep, .. } = session.settings;
    let revision = match given {
        Some(revision) => revision.to_owned(),
        None => WorkTree::find(&session.folder, timeout)?.default_branch(offline)?,
    };
    let base = Base::read(session, &revision)?;
    let is_gone = !recursive && !session.folder.join("go.mod").exists() && base.had_module(&session.folder);
    let mut repository = if is_gone { Repository::default() } else { Repository::open(session)? };
    // A test can fail for any change, and not only for one of imports.
    let tests = testing::setup(session, Some(&base))?;
    let covers_all = scope == Scope::All || deep || tests.is_some();
    let is_touched = |project: &Project| covers_all || base.touches(project);
    let is_any_touched = repository.parts.iter().any(|part| is_touched(&part.project));
    if is_any_touched {
        repository.advisories = security::configured(session, &repository)?;
    }
    let heads = repository.resolve_each(session, |project| {
        if is_touched(project) { TypeCheck::Wanted } else { TypeCheck::Needless }
    })?;
    let mut parts = Vec::new();
    let mut untouched = 0;
    for (head, part) in heads.into_iter().zip(&repository.parts) {
        if is_touched(&part.project) {
            parts.push(compare(&base, part, head)?);
        } else {
            parts.push(all_inherited(head));
            untouched += 1;
        }
    }

    let mut draft = gather(session, &repository, parts, Command::Diff, tests)?;
    draft.survey.subject = THIS_CHANGE.into();
    let notices = &mut draft.survey.notices;
    if given.is_none() {
        notices.insert(0, Notice::DefaultBase(revision));
    }
    if recursive || is_gone {
        notices.extend(deleted_modules(session, &base));
    }
    if untouched > 0 {
        notices.push(if is_any_touched { Notice::UntouchedModules(untouched) } else { Notice::Untouched });
    }
    Ok(draft)
}

fn deleted_modules(session: &Session, base: &Base) -> Vec<Notice> {
    let mut notices = Vec::new();
    for file in &base.changed {
        let is_deleted = file.ends_with("go.mod") && file.starts_with(&session.folder) && !file.exists();
        if is_deleted && let Some(folder) = file.parent() {
            notices.push(Notice::DeletedModule(files::relative(folder, &session.folder)));
        }
    }
    notices
}

/// The findings of a project that the change touches, each judged against the base.
fn compare(base: &Base, part: &Part, head: Analysis) -> Result<Analysis> {
    let Some(project) = base.project_like(&part.project, &part.config)? else {
        head.analyzer.notice(Notice::NewModule(part.project.members[0].path));
        return Ok(all_with_status(head, Status::Introduced));
    };
    let earlier = match project.and_then(|project| present(project, &head.analyzer)) {
        Ok(earlier) => earlier,
        Err(error) => {
            head.analyzer.notice(Notice::UnreadBase(error.headline()));
            return Ok(all_with_status(head, Status::Introduced));
        }
    };
    let mut analysis = Analysis::diff(&head.analyzer, &earlier, head.outcome);
    analysis.resolved.retain(|found| !rests_on_borrowed_files(base, &earlier.project, &found.finding));
    for diagnosis in &mut analysis.diagnoses {
        if diagnosis.finding.counts() {
            point_at_changed_line(&mut diagnosis.finding, &earlier, &analysis.outcome);
        }
    }
    Ok(analysis)
}

/// The findings of a project that the change does not touch. Not even a gap there fails the change.
fn all_inherited(head: Analysis) -> Analysis {
    let mut analysis = all_with_status(head, Status::Inherited);
    for diagnosis in &mut analysis.diagnoses {
        diagnosis.is_fatal = false;
    }
    analysis
}

fn all_with_status(head: Analysis, status: Status) -> Analysis {
    let mut analysis = Analysis::check(&head.analyzer, head.outcome);
    for diagnosis in &mut analysis.diagnoses {
        diagnosis.finding.status = Some(status);
    }
    analysis
}

/// Code that was generated for the branch need not work with the base's modules, which is no fault of the base.
fn rests_on_borrowed_files(base: &Base, project: &Project, finding: &Finding) -> bool {
    // Such a finding names no file, and any import can cause it.
    if finding.rule == Rule::OutOfSync {
        return project.members.iter().any(|member| base.has_borrowed(member.folder()));
    }
    let names = own_files(finding);
    !names.is_empty()
        && names.iter().all(|name| base.has_borrowed(&files::join_lexically(&project.folder, name)))
}

/// The project's files that do not compile, or else the one whose import leads to the finding.
fn own_files(finding: &Finding) -> Vec<&str> {
    if finding.is_in_own_code() && !finding.compile_errors.is_empty() {
        return finding.compile_errors.iter().map(|error| error.file.as_str()).collect();
    }
    let place = finding.import_chain.iter().rev().find_map(|link| link.place.as_deref());
    match place.and_then(|place| place.rsplit_once(':')) {
        Some((file, _line)) => vec![file],
        None => Vec::new(),
    }
}

/// A pull request shows an annotation only on a line that it changes.
fn point_at_changed_line(finding: &mut Finding, before: &Outcome, head: &Outcome) {
    if finding.location.as_ref().is_some_and(|at| is_new_line(at, before)) {
        return;
    }
    let causes =
        finding.modules.iter().filter_map(|module| changes::cause(before, head, head.graph(), *module));
    let suspects: Vec<Module> = finding.modules.iter().copied().chain(causes).collect();
    let mut lines =
        suspects.iter().filter_map(|module| evidence::line_for(&head.project, *module, &Label::Changed));
    if let Some(changed) = lines.find(|at| is_new_line(at, before)) {
        finding.location = Some(changed);
    }
}

fn is_new_line(at: &Location, before: &Outcome) -> bool {
    let mut old_lines = before.project.documents().flat_map(|document| document.text.lines());
    !old_lines.any(|line| line.trim() == at.source.trim())
}
