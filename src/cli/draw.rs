//! `modclash graph`.

use super::analysis::Analysis;
use super::args::{Drawing, Format};
use super::output::Outputs;
use super::session::{Session, present};
use crate::error::{Error, Result};
use crate::formats::Module;
use crate::formats::text::{listing, nearest};
use crate::outside::graphviz;
use crate::report::picture::{self, Scene, dot, mermaid};

/// Tells whether the analysis behind the picture could be done.
pub fn run(session: &Session, drawing: &Drawing, outputs: &Outputs) -> Result<bool> {
    let is_about_conflicts = drawing.focus.is_none() && !drawing.all;
    if is_about_conflicts && drawing.depth.is_some() {
        return Err(Error::Refused("--depth needs --focus or --all".into()));
    }
    let (project, config) = session.open()?;
    let judge = session.judge(&project, &config, is_about_conflicts)?;
    let mut analysis = Analysis::of_change(&judge, present(project, &judge)?, &drawing.change)?;
    if is_about_conflicts && !session.options.no_fixes {
        analysis.search_fixes(&judge, session.options.budget, false)?;
    }
    let report = analysis.report(&judge, if drawing.change.is_empty() { "check" } else { "audit" });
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
    let is_public = |module: Module| !session.store.is_private(module.path);
    let laid_out =
        |kind| graphviz::render(dot::render(&picture, &is_public), kind, session.options.time_limit());
    outputs.write(session.options, |format| match format {
        Format::Mermaid => Ok(mermaid::render(&picture).into_bytes()),
        Format::Svg => laid_out("svg"),
        Format::Png => laid_out("png"),
        _ => Ok(dot::render(&picture, &is_public).into_bytes()),
    })?;
    Ok(!report.failed || report.summary.errors > 0)
}
