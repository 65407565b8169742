//! The goals of `modclash upgrade`.

pub mod least;
pub mod newest;
