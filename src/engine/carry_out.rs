//! The end of every command that finds a state: its diff, its proof with go, and with `--write` the files.

use super::session::Session;
use crate::apply::prove::{Proved, prove};
use crate::apply::{SourceEdit, write};
use crate::error::{Error, Result};
use crate::findings::{FixPlan, Notice};
use crate::io::files;
use crate::io::journal::{self, Recovery};
use crate::resolve::commands;
use crate::rules::Analysis;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Predict,
    Prove,
    Write,
}

pub struct Work<'a> {
    /// The projects that change.
    pub parts: Vec<&'a Analysis>,
    pub sources: &'a [SourceEdit],
    /// The comment beside a directive that is added for a module.
    pub reason: &'a dyn Fn(&str) -> String,
    pub is_vendor_stale: bool,
}

/// Clears up after a write that was interrupted, before anything is read for the next.
pub fn recover(session: &Session, writes: bool) -> Result<Option<String>> {
    let recovery =
        writes.then(|| journal::recover(&session.folder, session.settings.timeout)).transpose()?.flatten();
    let notice =
        |recovery| if recovery == Recovery::Undone { Notice::WriteUndone } else { Notice::WriteFinished };
    Ok(recovery.map(|recovery| notice(recovery).to_string()))
}

impl Extent {
    /// As far as the flags ask, for a plan that is fit to be written.
    pub fn asked(session: &Session, writes: bool) -> Self {
        match (writes, session.settings.verify || session.settings.build) {
            (true, _) => Self::Write,
            (_, true) => Self::Prove,
            _ => Self::Predict,
        }
    }
}

impl<'a> Work<'a> {
    pub fn of(parts: &'a [Analysis]) -> Self {
        let parts = parts.iter().filter(|part| !part.outcome.scenario.steps.is_empty()).collect();
        Self { parts, sources: &[], reason: &|_| "added with modclash".to_owned(), is_vendor_stale: false }
    }

    /// The plan has no steps yet, and counts as complete.
    pub fn carry_out(&self, session: &Session, extent: Extent) -> Result<FixPlan> {
        let outcomes: Vec<_> = self.parts.iter().map(|part| &part.outcome).collect();
        let proofs = if extent >= Extent::Prove { prove(&outcomes, self.sources)? } else { Vec::new() };
        proofs
            .iter()
            .zip(&self.parts)
            .try_for_each(|(proved, part)| check_proof(proved, part, session.settings.build))?;
        let revisions = outcomes
            .iter()
            .enumerate()
            .map(|(index, outcome)| write::revisions(outcome, self.reason, proofs.get(index)));
        let revisions = revisions.collect::<Result<Vec<_>>>()?;
        let written = match extent {
            Extent::Write => write::commit(
                &proofs,
                &revisions,
                self.sources,
                self.is_vendor_stale,
                session.settings.timeout,
            )?,
            _ => Vec::new(),
        };
        Ok(FixPlan {
            complete: true,
            steps: Vec::new(),
            commands: commands::for_outcomes(&outcomes),
            diff: write::diff(&session.folder, &revisions, self.sources),
            written: written.iter().map(|path| files::relative(path, &session.folder)).collect(),
        })
    }
}

fn check_proof(proved: &Proved, part: &Analysis, builds: bool) -> Result<()> {
    if let Err(why) = &proved.result {
        return Err(Error::advised(
            format!("nothing was written, because go rejects the plan: {why}"),
            "if the go command works in this project, this is a bug in modclash; please report it",
        ));
    }
    match builds.then(|| proved.compile(&part.analyzer.targets)).transpose()?.flatten() {
        Some(printed) => Err(Error::Refused(format!(
            "nothing was written, because go does not build the result:\n{}",
            printed.trim_end()
        ))),
        None => Ok(()),
    }
}
