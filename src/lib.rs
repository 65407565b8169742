//! modclash tells the maintainer of a Go project what a dependency change will break, who is
//! responsible, and the smallest edit that works.
//!
//! The public interface is the command line and its JSON, so the library offers only [`run`].
//! Inside, each module uses only those that are declared before it.

mod error;

mod formats;

mod findings;

mod io;

mod advisories;

mod resolve;

mod types;

mod repair;

mod rules;

mod solve;

mod migrate;

mod apply;

mod testing;

mod report;

mod engine;

mod cli;

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs the command line. The first argument is the program's name, as in [`std::env::args_os`].
///
/// It prints to standard output and standard error, and handles Ctrl-C unless the caller already does.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    cli::run(arguments)
}
