//! `modclash why`.

use super::repository::Repository;
use super::session::{Session, TypeCheck};
use crate::error::Result;
use crate::findings::{Notice, Why};
use crate::solve::why;

pub fn run(session: &Session, target: &str) -> Result<Why> {
    let mut repository = Repository::open(session)?;
    repository.drop_detached();
    let parts = repository.resolve(session, TypeCheck::Needless)?;
    repository.check_not_empty()?;
    let outcomes = Vec::from_iter(parts.iter().map(|part| &part.outcome));
    let mut answer = why::answer(&outcomes, target)?;
    for unread in &repository.unread {
        answer.complete = false;
        answer.notices.push(Notice::Text(format!("{}.", unread.finding.message)));
    }
    Ok(answer)
}
