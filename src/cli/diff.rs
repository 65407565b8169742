//! `modclash diff`.

use super::analysis::Analysis;
use super::base::Base;
use super::check::finish;
use super::session::{Session, present};
use super::survey::{self, Target};
use crate::error::Result;
use crate::findings::{Location, Report, Status};
use crate::formats::Module;
use crate::outside::files;
use crate::rules::{changes, evidence};

pub fn run(session: &Session, revision: &str) -> Result<Report> {
    let base = Base::read(session, revision)?;
    let is_gone = !session.options.recursive
        && !session.folder.join("go.mod").exists()
        && base.had_module(&session.folder);
    let targets = if is_gone { Vec::new() } else { survey::targets(session)? };
    let mut report = survey::cover(session, "diff", &targets, |target| analyse(session, &base, target))?;
    let deleted = base
        .changed
        .iter()
        .filter(|file| file.ends_with("go.mod") && file.starts_with(&session.folder) && !file.exists());
    let deleted = deleted.filter_map(|file| file.parent()).filter(|_| session.options.recursive || is_gone);
    report.notices.extend(deleted.map(|folder| {
        format!("The module in {} is no longer there.", files::relative(folder, &session.folder))
    }));
    report.subject = "This change".into();
    Ok(report)
}

fn analyse(session: &Session, base: &Base, target: &Target) -> Result<Report> {
    let is_untouched = !session.options.deep && !base.touches(&target.project);
    let judge = session.judge(&target.project, &target.config, !is_untouched)?;
    let head = present(target.project.clone(), &judge)?;
    let earlier = if is_untouched { None } else { base.project_like(&target.project, &target.config)? };
    let mut analysis = match earlier.map(|project| present(project?, &judge)) {
        Some(Ok(base)) => Analysis::compare(&judge, head, base),
        other => {
            judge.notice(match other {
                _ if is_untouched => "No module file and no import has changed.".to_owned(),
                Some(Err(error)) => format!(
                    "The base could not be read, so every finding counts as introduced ({}).",
                    error.headline()
                ),
                _ => format!(
                    "{} is new, so every finding counts as introduced.",
                    target.project.members[0].path
                ),
            });
            let mut analysis = Analysis::check(&judge, head);
            for finding in analysis.diagnoses.iter_mut().map(|diagnosis| &mut diagnosis.finding) {
                finding.status = Some(if is_untouched { Status::Inherited } else { Status::Introduced });
            }
            analysis
        }
    };
    point_at_changed_lines(&mut analysis);
    let mut report = finish(session, &judge, analysis, "diff")?;
    report.failed &= !is_untouched;
    Ok(report)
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
