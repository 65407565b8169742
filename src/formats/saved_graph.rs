//! Saved `go mod graph` output.

use super::module::check_path;
use super::text::{excerpt, is_go_chatter};
use super::{GoVersion, Module, Set};
use crate::error::{Place, SyntaxError};

#[derive(Debug, Default)]
pub struct SavedGraph {
    pub mains: Vec<Module>,
    pub edges: Vec<(Module, Module)>,
    /// The `go` line of the first main module, where the output has it.
    pub go: Option<GoVersion>,
}

pub fn parse(text: &str) -> Result<SavedGraph, SyntaxError> {
    let mut graph = SavedGraph::default();
    let mut mains = Set::default();
    for (index, line) in text.lines().enumerate() {
        let fault = |column, message| SyntaxError { place: Place { line: index + 1, column }, message };
        let mut words = line.split_whitespace();
        let (from, to) = match [(); 3].map(|()| words.next()) {
            [None, ..] => continue,
            _ if is_go_chatter(line) => continue,
            [Some(from), Some(to), None] if from != "go:" => (from, to),
            _ => return Err(fault(1, misfit(line.trim()))),
        };
        if is_toolchain(from) {
            continue;
        }
        let from = match from.contains('@') {
            true => Module::parse(from),
            false => check_path(from).map(|()| Module::main(from.into())),
        };
        let from = from.map_err(|why| fault(1, why))?;
        if from.is_main() && mains.insert(from) {
            graph.mains.push(from);
        }
        if !is_toolchain(to) {
            let column = line.rfind(to).unwrap_or(0) + 1;
            let advice = "is the file cut off, or not from `go mod graph`?";
            let to = Module::parse(to)
                .map_err(|why| fault(column, format!("{}: {why}; {advice}", excerpt(to))))?;
            graph.edges.push((from, to));
        } else if from.is_main() && graph.go.is_none() {
            graph.go = to.strip_prefix("go@").and_then(GoVersion::parse);
        }
    }
    if graph.mains.is_empty() {
        let message = "no line starts with a main module; save the whole output of `go mod graph`";
        return Err(SyntaxError::at(text, 0, message));
    }
    Ok(graph)
}

fn is_toolchain(node: &str) -> bool {
    node.starts_with("go@") || node.starts_with("toolchain@")
}

fn misfit(line: &str) -> String {
    if line.starts_with(['{', '[']) {
        "this is JSON, not `go mod graph` output; pass `go list -m -json all` output with --list".into()
    } else if line.starts_with("go:") {
        format!("go failed when this was saved ({}); mend that and save it again", excerpt(line))
    } else {
        format!("expected two modules, as `go mod graph` prints them, but found {:?}", excerpt(line))
    }
}
