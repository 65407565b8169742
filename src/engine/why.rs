//! `modclash why`.

use super::repository::Repository;
use super::session::{Session, TypeCheck};
use crate::error::Result;
use crate::findings::Why;
use crate::solve::why;

pub fn run(session: &Session, target: &str) -> Result<Why> {
    let parts = Repository::open(session)?.resolve(session, TypeCheck::Needless)?;
    why::answer(&parts[0].outcome, target)
}
