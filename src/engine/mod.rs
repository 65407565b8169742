//! A repository of modules, and one function for each command.

mod advice;
mod base;
mod builds;
mod carry_out;
pub mod change;
pub mod check;
pub mod config;
pub mod diff;
pub mod draw;
pub mod fix;
mod followers;
pub mod limits;
pub mod migrate;
mod repairs;
mod repository;
mod rounds;
mod search;
pub mod security;
mod session;
mod survey;
pub mod suspects;
mod testing;
pub mod upgrade;
mod verify;
pub mod why;

pub use carry_out::Mode;
pub use session::{Session, Settings};
