//! `modclash check` and `modclash audit`.

use std::path::PathBuf;

use super::change::Edits;
use super::repository::Repository;
use super::session::{Session, TypeCheck};
use super::survey::{self, Requested};
use super::{advice, search, security, verify};
use crate::error::Result;
use crate::findings::{Command, Draft, Finding, Proof, Report, Sections, Severity, Survey};
use crate::report::picture::{self, Scene, mermaid};
use crate::rules::Analysis;
use crate::rules::api_break::{self, Reach};
use crate::solve::OwnErrors;

/// The subject of `diff`, whatever it covers.
pub(super) const THIS_CHANGE: &str = "This change";

/// With `files`, only the modules that contain them are checked.
pub fn check(session: &Session, files: &[PathBuf]) -> Result<Draft> {
    let mut repository = Repository::containing(session, files)?;
    let present = repository.resolve(session, TypeCheck::Wanted)?;
    let parts = Edits::default().analyse(&repository, present, Reach::All)?;
    let mut draft = gather(session, &repository, parts, Command::Check)?;
    draft.survey.is_of_files = !files.is_empty();
    Ok(draft)
}

pub fn audit(session: &Session, edits: &Edits) -> Result<Draft> {
    let mut repository = Repository::open_for_change(session)?;
    repository.advisories = security::configured(session, &repository)?;
    let present = repository.resolve(session, TypeCheck::Wanted)?;
    let parts = std::thread::scope(|threads| {
        if let Some(first) = present.first() {
            threads.spawn(|| api_break::warm_up(first.subject()));
        }
        edits.analyse(&repository, present.clone(), Reach::Mismatched)
    })?;
    let mut draft = gather(session, &repository, parts, Command::Audit)?;
    if repository.is_whole && edits.is_plain_get() {
        let mut command = vec!["go".to_owned(), "get".to_owned()];
        command.extend(edits.get.arguments());
        draft.survey.subject = survey::abridged(&command);
    }
    Ok(draft)
}

/// Surveys the analyses, with the fixes, go's own verdict and the picture as far as they are asked for.
pub(super) fn gather(
    session: &Session,
    repository: &Repository,
    mut parts: Vec<Analysis>,
    command: Command,
) -> Result<Draft> {
    let settings = &session.settings;
    if !settings.no_fixes {
        let proof = if settings.verify { Proof::Go } else { Proof::Model };
        search::add_fixes(session, repository, &mut parts, OwnErrors::Count, proof)?;
    }
    let mut surveys: Vec<Survey> = parts.iter().map(|part| survey::of_project(part, command)).collect();
    if settings.verify || settings.build {
        // Only a change is handed on from one project to the next.
        let together = if command == Command::Audit { repository.attached_count().max(1) } else { 1 };
        verify::follow_go(session, &parts, together, &mut surveys)?;
    }
    for (part, survey) in parts.iter().zip(&mut surveys) {
        if settings.no_fixes {
            for finding in &mut survey.findings {
                finding.fixes.clear();
            }
        }
        if settings.wants_picture && survey.findings.iter().any(is_worth_drawing) {
            survey.picture = Some(picture(part, survey.clone(), command));
        }
    }
    let mut survey = survey::merge(session, repository, surveys, command, Requested::ByGet);
    let advice = advice::find(session, &parts[..repository.attached_count()], &survey.findings);
    survey.findings.extend(security::database_gap(repository)?);
    let sections = Sections { advice, ..Sections::default() };
    Ok(Draft { sections, ..Draft::new(command, survey) })
}

fn is_worth_drawing(finding: &Finding) -> bool {
    finding.counts() && finding.severity > Severity::Note && !finding.leaves_a_gap()
}

/// The conflicts of one project in Mermaid. Its title is the verdict on that project alone.
fn picture(part: &Analysis, mut survey: Survey, command: Command) -> String {
    if command == Command::Diff {
        survey.subject = THIS_CHANGE.into();
    }
    let report = Report::new(Draft::new(command, survey));
    mermaid::render(&picture::draw(&part.outcome, part.before.as_ref(), &Scene::Conflicts(&report)))
}
