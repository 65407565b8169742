//! `modclash graph`.

use super::carry_out::Mode;
use super::change::Edits;
use super::limits::Limits;
use super::repository::Repository;
use super::search;
use super::session::{Session, TypeCheck};
use super::survey::{self, Requested};
use super::upgrade::{self, Aim};
use crate::error::{Error, Result};
use crate::findings::{Command, Draft, Proof, Report, Verdict};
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

pub struct Drawn {
    pub picture: Picture,
    /// The verdict of the analysis behind the picture.
    pub verdict: Verdict,
}

pub fn run(session: &Session, drawing: &Drawing) -> Result<Drawn> {
    let is_about_conflicts = drawing.focus.is_none() && !drawing.all;
    if is_about_conflicts && drawing.depth.is_some() {
        return Err(Error::Refused("--depth needs --focus or --all".into()));
    }
    let mut repository = Repository::open(session)?;
    repository.drop_detached();
    let types = if is_about_conflicts { TypeCheck::Wanted } else { TypeCheck::Needless };
    let present = repository.resolve(session, types)?;
    repository.check_not_empty()?;
    let mut parts = drawing.edits.analyse(&repository, present, Reach::Mismatched)?;
    if is_about_conflicts && !session.settings.no_fixes {
        search::add_fixes(session, &repository, &mut parts, OwnErrors::Count, Proof::Model)?;
    }
    let command = if drawing.edits.is_empty() { Command::Check } else { Command::Audit };
    let survey = survey::of_repository(session, &repository, &parts, command, Requested::ByGet);
    let report = Report::new(Draft::new(command, survey));
    let scene = match drawing.focus {
        Some(path) if parts.iter().all(|part| part.outcome.graph().selected(path).is_none()) => {
            return Err(unknown(path, &report));
        }
        Some(path) => Scene::Focus(path, drawing.depth),
        None if drawing.all => Scene::All(drawing.depth),
        None => Scene::Conflicts(&report),
    };
    Ok(with_gaps(picture::draw(&parts, &scene), &report))
}

/// What `upgrade` with this aim and these limits holds back, or only `focus`.
pub fn held(session: &Session, aim: &Aim, limits: &Limits, focus: Option<Name>) -> Result<Drawn> {
    let report = Report::new(upgrade::run(session, aim, limits, Mode::Preview)?);
    if let Some(path) = focus
        && report.modules.iter().all(|module| module.path != path)
    {
        return Err(unknown(path, &report));
    }
    Ok(with_gaps(picture::held::draw(&report, focus), &report))
}

fn with_gaps(mut picture: Picture, report: &Report) -> Drawn {
    let gaps = report.findings.iter().filter(|finding| finding.leaves_a_gap()).take(3);
    picture.caption.extend(gaps.map(|gap| format!("Incomplete: {}", gap.message)));
    Drawn { picture, verdict: report.verdict }
}

fn unknown(path: Name, report: &Report) -> Error {
    let near = nearest(&path, report.modules.iter().map(|module| module.path.as_str()));
    let help = if near.is_empty() {
        "`go list -m all` lists the modules".to_owned()
    } else {
        format!("the nearest names are {}", listing(near, 3))
    };
    Error::advised(format!("--focus {path}: the build list has no such module"), help)
}
