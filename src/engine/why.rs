//! `modclash why`.

use super::repository::Repository;
use super::session::Session;
use crate::error::Result;
use crate::findings::Why;
use crate::solve::why;

pub fn run(session: &Session, target: &str) -> Result<Why> {
    why::answer(&Repository::open(session)?.resolve(session, &|_| false)?[0].outcome, target)
}
