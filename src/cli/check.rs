//! `modclash check` and `modclash audit`.

use super::analysis::Analysis;
use super::args::Change;
use super::session::{Session, present};
use super::{survey, verify};
use crate::error::Result;
use crate::findings::{Report, Severity};
use crate::report::picture::{self, Scene, mermaid};
use crate::rules::Judge;

pub fn check(session: &Session) -> Result<Report> {
    survey::cover(session, "check", &survey::targets(session)?, |target| {
        let judge = session.judge(&target.project, &target.config, true)?;
        let analysis = Analysis::check(&judge, present(target.project.clone(), &judge)?);
        finish(session, &judge, analysis, "check")
    })
}

pub fn audit(session: &Session, change: &Change) -> Result<Report> {
    let (project, config) = session.open()?;
    let judge = session.judge(&project, &config, true)?;
    let analysis = Analysis::audit(
        &judge,
        present(project, &judge)?,
        change,
        crate::rules::api_break::Reach::Mismatched,
    )?;
    finish(session, &judge, analysis, "audit")
}

/// Adds the fixes, go's own verdict and the picture to an analysis, as far as they are asked for.
pub fn finish(
    session: &Session,
    judge: &Judge,
    mut analysis: Analysis,
    command: &'static str,
) -> Result<Report> {
    let options = session.options;
    if !options.no_fixes {
        analysis.search_fixes(judge, options.budget, options.verify)?;
    }
    let mut report = analysis.report(judge, command);
    if options.no_fixes {
        report.findings.iter_mut().for_each(|finding| finding.fixes.clear());
    }
    if options.verify || options.build {
        verify::verify(&analysis, &mut report, options.build.then_some(&judge.targets))?;
    }
    if session.wants_picture
        && report.findings.iter().any(|f| f.counts() && f.severity > Severity::Note && !f.leaves_a_gap())
    {
        report.subject = if command == "diff" { "This change".into() } else { report.subject };
        let picture = picture::draw(&analysis.outcome, analysis.before.as_ref(), &Scene::Conflicts(&report));
        report.picture = Some(mermaid::render(&picture));
    }
    Ok(report)
}
