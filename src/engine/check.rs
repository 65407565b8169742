//! `modclash check` and `modclash audit`.

use std::path::PathBuf;

use super::change::Edits;
use super::repository::Repository;
use super::session::{Session, TypeCheck};
use super::survey::{self, Requested};
use super::{advice, search, security, testing, verify};
use crate::error::Result;
use crate::findings::{Command, Draft, Finding, Notice, Proof, Report, Severity, Survey};
use crate::io::threads;
use crate::report::go_line;
use crate::report::picture::{self, Scene, mermaid};
use crate::rules::Analysis;
use crate::rules::api_break::{self, Reach};
use crate::solve::OwnErrors;
use crate::testing::{Setup, Tester};

/// The subject of `diff`, whatever it covers.
pub(super) const THIS_CHANGE: &str = "This change";

/// With `files`, only the modules that contain them are checked.
pub fn check(session: &Session, files: &[PathBuf]) -> Result<Draft> {
    let mut repository = Repository::containing(session, files)?;
    let present = repository.resolve(session, TypeCheck::Wanted)?;
    let parts = Edits::default().analyse(&repository, present, Reach::All)?;
    let mut draft = gather(session, &repository, parts, Command::Check, None)?;
    draft.survey.is_of_files = !files.is_empty();
    Ok(draft)
}

pub fn audit(session: &Session, edits: &Edits) -> Result<Draft> {
    let mut repository = Repository::open_for_change(session)?;
    repository.advisories = security::configured(session, &repository)?;
    let present = repository.resolve(session, TypeCheck::Wanted)?;
    let warm_up = || {
        if let Some(first) = present.first() {
            api_break::warm_up(first.subject());
        }
    };
    let parts =
        threads::meanwhile(warm_up, || edits.analyse(&repository, present.clone(), Reach::Mismatched))?;
    let mut draft = gather(session, &repository, parts, Command::Audit, testing::setup(session, None)?)?;
    if repository.is_whole && edits.is_plain_get() {
        let mut command = vec!["go".to_owned(), "get".to_owned()];
        command.extend(edits.get.arguments());
        draft.survey.subject = survey::abridged(&command);
    }
    Ok(draft)
}

/// Surveys the analyses, with the fixes, go's own verdict, the tests and the picture as far as they are asked for.
pub(super) fn gather(
    session: &Session,
    repository: &Repository,
    mut parts: Vec<Analysis>,
    command: Command,
    tests: Option<Setup>,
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
    let mut draft =
        Draft::new(command, survey::merge(session, repository, surveys, command, Requested::ByGet));
    let attached = &parts[..repository.attached_count()];
    let changes: Vec<_> =
        parts.iter().filter_map(|part| Some((part.before.as_ref()?, &part.outcome))).collect();
    draft.survey.notices.extend(go_line::new_meaning(&changes).map(Notice::Text));
    if let Some(setup) = tests
        && !attached.is_empty()
    {
        add_tests(session, setup, attached, &mut draft)?;
    }
    draft.sections.advice = advice::find(session, attached, &draft.survey.findings);
    draft.survey.findings.extend(security::database_gap(repository)?);
    Ok(draft)
}

fn add_tests(session: &Session, setup: Setup, parts: &[Analysis], draft: &mut Draft) -> Result<()> {
    let mut tested = testing::change::judge(session, Tester::new(setup, parts), parts)?;
    // To have found no failure means nothing before the whole run has ended.
    draft.survey.has_fatal_gap |= tested.tester.is_out_of_runs && tested.findings.is_empty();
    if let Some(first) = parts.first() {
        tested.findings.retain_mut(|finding| first.analyzer.policy.keeps(finding));
    }
    tested.add_to(session, draft);
    Ok(())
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
    mermaid::render(&picture::draw(std::slice::from_ref(part), &Scene::Conflicts(&report)))
}
