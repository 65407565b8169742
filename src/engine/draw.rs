//! `modclash graph`.

use super::change::Edits;
use super::repository::Repository;
use super::session::Session;
use super::{search, summary};
use crate::error::{Error, Result};
use crate::formats::Name;
use crate::formats::text::{listing, nearest};
use crate::report::picture::{self, Picture, Scene};
use crate::rules::api_break::Reach;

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
        search::add_fixes(session, &repository, &mut parts, false)?;
    }
    let analysis = &parts[0];
    let report = summary::of_project(analysis, if drawing.edits.is_empty() { "check" } else { "audit" });
    let scene = match drawing.focus {
        Some(path) if analysis.outcome.graph().selected(path).is_none() => {
            let near = listing(nearest(&path, report.modules.iter().map(|module| module.path.as_str())), 3);
            let help = if near.is_empty() {
                "`go list -m all` lists the modules".to_owned()
            } else {
                format!("the nearest names are {near}")
            };
            return Err(Error::advised(format!("--focus {path}: the build list has no such module"), help));
        }
        Some(path) => Scene::Focus(path, drawing.depth),
        None if drawing.all => Scene::All(drawing.depth),
        None => Scene::Conflicts(&report),
    };
    let mut picture = picture::draw(&analysis.outcome, analysis.before.as_ref(), &scene);
    let gaps = report.findings.iter().filter(|finding| finding.leaves_a_gap()).take(3);
    picture.caption.extend(gaps.map(|gap| format!("Incomplete: {}", gap.message)));
    Ok((picture, !report.failed || report.summary.errors > 0))
}
