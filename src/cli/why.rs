//! `modclash why`.

use super::args::Format;
use super::output::Outputs;
use super::session::{Session, present};
use crate::error::Result;
use crate::{fixes, report};

pub fn run(session: &Session, target: &str, outputs: &Outputs) -> Result<()> {
    let (project, config) = session.open()?;
    let judge = session.judge(&project, &config, false)?;
    let answer = fixes::why::answer(&present(project, &judge)?, target)?;
    let render = |format| match format {
        Format::Json => report::json(&answer),
        _ => report::why::render(&answer, session.options.detail()),
    };
    outputs.write(session.options, |format| Ok(render(format).into_bytes()))
}
