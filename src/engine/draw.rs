//! `modclash graph`.

use super::change::Edits;
use super::limits::Limits;
use super::repository::Repository;
use super::session::Session;
use super::upgrade::{self, Aim};
use super::{search, summary};
use crate::error::{Error, Result};
use crate::findings::{Command, Report};
use crate::formats::Name;
use crate::formats::text::{listing, nearest};
use crate::report::picture::{self, Picture, Scene};
use crate::rules::api_break::Reach;
use crate::solve::OwnErrors;

/// Without `focus` and `all`, the conflicts are drawn.
pub struct Drawing {
    pub edits: Edits,
    pub focus: Option<Name>,
    pub depth: Option<usize>,
    pub all: bool,
}

/// Also tells whether the analysis behind the picture could be done.
pub fn run(session: &Session, drawing: &Drawing) -> Result<(Picture, bool)> {
    let is_about_conflicts = drawing.focus.is_none() && !drawing.all;
    if is_about_conflicts && drawing.depth.is_some() {
        return Err(Error::Refused("--depth needs --focus or --all".into()));
    }
    let mut repository = Repository::open(session)?;
    let present = repository.resolve(session, &|_| is_about_conflicts)?;
    let mut parts = drawing.edits.analyse(&repository, present, Reach::Mismatched)?;
    if is_about_conflicts && !session.settings.no_fixes {
        search::add_fixes(session, &repository, &mut parts, OwnErrors::Count, false)?;
    }
    let analysis = &parts[0];
    let report =
        summary::of_project(analysis, if drawing.edits.is_empty() { Command::Check } else { Command::Audit });
    let scene = match drawing.focus {
        Some(path) if analysis.outcome.graph().selected(path).is_none() => {
            return Err(unknown(path, &report));
        }
        Some(path) => Scene::Focus(path, drawing.depth),
        None if drawing.all => Scene::All(drawing.depth),
        None => Scene::Conflicts(&report),
    };
    Ok(with_gaps(picture::draw(&analysis.outcome, analysis.before.as_ref(), &scene), &report))
}

/// What `upgrade` with this aim and these limits holds back, or only `focus`.
pub fn held(session: &Session, aim: &Aim, limits: &Limits, focus: Option<Name>) -> Result<(Picture, bool)> {
    let report = upgrade::run(session, aim, limits, false)?;
    match focus.filter(|path| report.modules.iter().all(|module| module.path != *path)) {
        Some(path) => Err(unknown(path, &report)),
        None => Ok(with_gaps(picture::held::draw(&report, focus), &report)),
    }
}

fn with_gaps(mut picture: Picture, report: &Report) -> (Picture, bool) {
    let gaps = report.findings.iter().filter(|finding| finding.leaves_a_gap()).take(3);
    picture.caption.extend(gaps.map(|gap| format!("Incomplete: {}", gap.message)));
    (picture, !report.is_undecided && (!report.failed || report.summary.errors > 0))
}

fn unknown(path: Name, report: &Report) -> Error {
    let help = match listing(nearest(&path, report.modules.iter().map(|module| module.path.as_str())), 3) {
        near if near.is_empty() => "`go list -m all` lists the modules".to_owned(),
        near => format!("the nearest names are {near}"),
    };
    Error::advised(format!("--focus {path}: the build list has no such module"), help)
}
