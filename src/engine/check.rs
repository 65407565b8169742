//! `modclash check` and `modclash audit`.

use std::path::PathBuf;

use super::change::Edits;
use super::repository::{Coverage, Repository};
use super::session::Session;
use super::{advice, search, security, summary, verify};
use crate::apply::prove::prove;
use crate::error::Result;
use crate::findings::{Command, Report, Severity};
use crate::report::picture::{self, Scene, mermaid};
use crate::rules::Analysis;
use crate::rules::api_break::{self, Reach};
use crate::solve::OwnErrors;

pub fn check(session: &Session) -> Result<Report> {
    check_files(session, &[])
}

pub fn check_files(session: &Session, files: &[PathBuf]) -> Result<Report> {
    let mut repository = Repository::containing(session, files)?;
    let present = repository.resolve(session, &|_| true)?;
    let parts = Edits::default().analyse(&repository, present, Reach::All)?;
    Ok(Report { is_of_files: !files.is_empty(), ..finish(session, &repository, parts, Command::Check)? })
}

pub fn audit(session: &Session, edits: &Edits) -> Result<Report> {
    let mut repository = Repository::open_for_change(session)?;
    repository.advisories = security::configured(session, &repository)?;
    let present = repository.resolve(session, &|_| true)?;
    let parts = std::thread::scope(|threads| {
        threads.spawn(|| present.iter().take(1).for_each(|part| api_break::warm_up(part.subject())));
        edits.analyse(&repository, present.clone(), Reach::Mismatched)
    });
    let mut report = finish(session, &repository, parts?, Command::Audit)?;
    if repository.is_whole && edits.is_plain_get() {
        report.subject =
            summary::abridged(&[vec!["go".into(), "get".into()], edits.get.arguments()].concat());
    }
    Ok(report)
}

/// Adds the fixes, go's own verdict and the picture to the analyses, as far as they are asked for.
pub(super) fn finish(
    session: &Session,
    repository: &Repository,
    mut parts: Vec<Analysis>,
    command: Command,
) -> Result<Report> {
    let settings = &session.settings;
    if !settings.no_fixes {
        search::add_fixes(session, repository, &mut parts, OwnErrors::Count, settings.verify)?;
    }
    let mut reports: Vec<Report> = parts.iter().map(|part| summary::of_project(part, command)).collect();
    if settings.verify || settings.build {
        let together = repository.parts.iter().filter(|part| part.role != Coverage::Detached).count();
        let outcomes: Vec<_> = parts.iter().map(|part| &part.outcome).collect();
        // Only a change is handed on from one project to the next.
        let groups = outcomes.chunks(if command == Command::Audit { together.max(1) } else { 1 });
        let proofs = groups.map(|group| prove(group)).collect::<Result<Vec<_>>>()?;
        for ((part, report), proved) in parts.iter().zip(&mut reports).zip(proofs.iter().flatten()) {
            verify::verify(part, proved, report, settings.build)?;
        }
    }
    for (part, report) in parts.iter().zip(&mut reports) {
        report.findings.iter_mut().filter(|_| settings.no_fixes).for_each(|finding| finding.fixes.clear());
        if settings.wants_picture
            && report.findings.iter().any(|f| f.counts() && f.severity > Severity::Note && !f.leaves_a_gap())
        {
            if command == Command::Diff {
                report.subject = "This change".into();
            }
            let picture = picture::draw(&part.outcome, part.before.as_ref(), &Scene::Conflicts(report));
            report.picture = Some(mermaid::render(&picture));
        }
    }
    let mut report = summary::of_repository(session, repository, reports, command);
    report.advice = advice::find(session, repository, &parts, &report);
    security::admit_gaps(repository, &mut report)?;
    Ok(report)
}
