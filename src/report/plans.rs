//! What is said about a plan as a whole, and the advice to use another command.

use crate::findings::Advice;
use crate::formats::{Module, Name};

pub const CUT_SHORT: &str = "The search for a plain `go get` stopped at its budget, so there may be one that it has not seen; --budget raises it.";

pub const IN_STEP: &str = "Modules that agree on a version are kept in step. `modclash -C FOLDER fix` mends one alone, which may be simpler.";

pub fn not_imported_yet(module: Module) -> String {
    format!("go mod tidy will drop {} again until the project imports it.", module.path)
}

fn advice(summary: &str, arguments: &[&str], is_recursive: bool) -> Advice {
    let words = ["modclash"].iter().chain(arguments).chain(is_recursive.then_some(&"--recursive"));
    Advice { summary: summary.to_owned(), commands: vec![words.map(|word| (*word).to_owned()).collect()] }
}

pub fn use_upgrade(is_recursive: bool) -> Advice {
    advice("take the newest versions that compile instead", &["upgrade"], is_recursive)
}

pub fn use_migrate(old: Name, new: Module, is_recursive: bool) -> Advice {
    let summary = "plan the whole move, with the project's imports";
    advice(summary, &["migrate", &old, &new.argument()], is_recursive)
}
