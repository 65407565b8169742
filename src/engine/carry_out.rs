//! The end of every command that finds a state: its diff, its proof with go, and with `--write` the files.

use std::path::PathBuf;

use super::followers;
use super::repository::Repository;
use super::session::Session;
use crate::apply::prove::{Proved, prove};
use crate::apply::vendor;
use crate::apply::write::{self, Remarks, Written};
use crate::error::{Error, Result};
use crate::findings::{Draft, FixPlan, GoCheck, Notice, PlanEnd};
use crate::io::write::journal::{self, Recovery};
use crate::io::{files, progress};
use crate::report::{go_line, test_runs};
use crate::resolve::scenario::commands;
use crate::rules::{Analysis, moved_pins};

/// Whether `--write` was given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Preview,
    Write,
}

/// How far a plan is carried out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Predict,
    Prove,
    Write,
}

pub struct Work<'a> {
    /// The projects that change.
    pub parts: Vec<&'a Analysis>,
    pub remarks: Remarks<'a>,
    pub is_vendor_stale: bool,
    /// The report lists errors that the user has agreed to mend afterwards.
    pub leaves_errors: bool,
}

pub struct Done {
    /// The plan has no steps yet, and counts as complete.
    pub plan: FixPlan,
    pub notices: Vec<Notice>,
}

/// Runs a command that may write. It first clears up after a write that was interrupted, and says so however
/// the command ends.
pub fn after_recovery(
    session: &Session,
    mode: Mode,
    command: impl FnOnce() -> Result<Draft>,
) -> Result<Draft> {
    if mode == Mode::Preview {
        return command();
    }
    let notice = match journal::recover(&session.folder, session.settings.timeout)? {
        None => return command(),
        Some(Recovery::Undone) => Notice::WriteUndone,
        Some(Recovery::Finished) => Notice::WriteFinished,
        Some(Recovery::Left { changed }) => Notice::WriteLeft(changed),
    };
    let mut draft = command().map_err(|error| Error::Refused(format!("{error}\nnote: {notice}")))?;
    draft.survey.notices.push(notice);
    Ok(draft)
}

/// What has become of a plan that is fit to be written.
pub fn end_of(plan: &FixPlan, mode: Mode) -> PlanEnd {
    if plan.commands.is_empty() {
        return PlanEnd::NothingToChange;
    }
    match mode {
        Mode::Preview => PlanEnd::NotWritten,
        Mode::Write if plan.written.is_empty() => PlanEnd::NothingToChange,
        Mode::Write => PlanEnd::Written(plan.written.clone()),
    }
}

impl Extent {
    /// As far as the flags ask, for a plan that is fit to be written.
    pub fn asked(session: &Session, mode: Mode) -> Self {
        if mode == Mode::Write {
            Self::Write
        } else if session.settings.verify || session.settings.build {
            Self::Prove
        } else {
            Self::Predict
        }
    }
}

impl<'a> Work<'a> {
    pub fn of(parts: &'a [Analysis]) -> Self {
        let parts = parts.iter().filter(|part| !part.outcome.scenario.steps.is_empty()).collect();
        let remarks = Remarks { reason: &|_| "added with modclash".to_owned(), successors: &[] };
        Self { parts, remarks, is_vendor_stale: false, leaves_errors: false }
    }

    pub fn carry_out(&self, session: &Session, repository: &Repository, extent: Extent) -> Result<Done> {
        let outcomes: Vec<_> = self.parts.iter().map(|part| &part.outcome).collect();
        for outcome in &outcomes {
            vendor::check(outcome)?;
        }
        let proofs = if extent >= Extent::Prove {
            progress::during("proving the plan with go", || prove(&outcomes))?
        } else {
            Vec::new()
        };
        for (proved, part) in proofs.iter().zip(&self.parts) {
            self.check_proof(session, proved, part)?;
        }
        let mut revisions = Vec::new();
        for (index, outcome) in outcomes.iter().enumerate() {
            revisions.push(write::revisions(outcome, self.remarks, proofs.get(index))?);
        }
        let dropped = write::dropped_lines(&session.folder, &revisions)?;
        let mut written = Written::default();
        if extent == Extent::Write {
            let patience = session.settings.timeout;
            written =
                write::commit(&proofs, &revisions, self.remarks.successors, self.is_vendor_stale, patience)?;
        }
        let mut notices = followers::left_behind(session, &repository.left_out, &outcomes);
        if !written.copies_gone.is_empty() {
            notices.push(Notice::CopiesGone(names(session, &written.copies_gone)));
        }
        if !written.refreshed.is_empty() {
            notices.push(Notice::CopiesRefreshed(names(session, &written.refreshed)));
        }
        let changes: Vec<_> = self.parts.iter().map(|part| (part.earliest(), &part.outcome)).collect();
        notices.extend(go_line::new_meaning(&changes).map(Notice::Text));
        if !written.paths.is_empty() && session.settings.test.is_none() {
            notices.push(Notice::Tests(test_runs::NOT_ASKED_FOR.to_owned()));
        }
        let sources = outcomes.first().map(|outcome| outcome.scenario.sources.clone()).unwrap_or_default();
        let go_check = if proofs.is_empty() {
            GoCheck::None
        } else if session.settings.build {
            GoCheck::Compiled
        } else {
            GoCheck::Loaded
        };
        let plan = FixPlan {
            complete: true,
            steps: Vec::new(),
            commands: commands::for_outcomes(&outcomes),
            diff: write::diff(&session.folder, &revisions, &sources),
            written: names(session, &written.paths),
            pins: moved_pins::of(&outcomes),
            dropped,
            go_check,
        };
        Ok(Done { plan, notices })
    }

    fn check_proof(&self, session: &Session, proved: &Proved, part: &Analysis) -> Result<()> {
        if let Err(why) = &proved.result {
            return Err(rejection(proved, why)?);
        }
        let builds = &part.analyzer.builds;
        if !self.leaves_errors
            && let Some(why) = proved.new_load_error(builds)?
        {
            return Err(Error::Refused(format!(
                "nothing was written, because go does not load the result: {why}"
            )));
        }
        if session.settings.build
            && let Some(printed) = proved.compile(builds, Some(&part.outcome.project), &[])?
        {
            return Err(Error::Refused(format!(
                "nothing was written, because go does not build the result:\n{}",
                printed.trim_end()
            )));
        }
        Ok(())
    }
}

fn names(session: &Session, paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| files::relative(path, &session.folder)).collect()
}

/// The error for a plan whose commands fail, which is not the plan's fault if tidy failed without it too.
fn rejection(proved: &Proved, why: &str) -> Result<Error> {
    let rejected = format!("nothing was written, because go rejects the plan: {why}");
    let Some(earlier) = proved.earlier_tidy_error()? else {
        return Ok(Error::advised(rejected, "this is a bug in modclash; please report it"));
    };
    let problem = if earlier == why {
        format!("nothing was written, because tidy failed before this change too: {why}")
    } else {
        format!("{rejected}\nTidy failed before this change too: {earlier}")
    };
    Ok(Error::advised(problem, "mend that first; `modclash check` shows the ways"))
}
