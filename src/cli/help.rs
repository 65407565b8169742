//! Every command accepts the shared flags, and its help shows those that affect it.

use clap::{Arg, Command, CommandFactory};

use super::args::Cli;

pub fn command() -> Command {
    let command = Cli::command();
    let shared: Vec<Arg> = command.get_arguments().filter(|flag| flag.is_global_set()).cloned().collect();
    // clap hands a global flag down only to a command that has no copy of its own.
    command.mut_subcommands(|subcommand| {
        let name = subcommand.get_name().to_owned();
        subcommand.args(shared.iter().map(|flag| {
            let id = flag.get_id().as_str();
            let flag = flag.clone().hide(!affects(id, &name));
            meaning(id, &name).into_iter().fold(flag, Arg::help)
        }))
    })
}

fn affects(flag: &str, command: &str) -> bool {
    let reports = matches!(command, "check" | "audit" | "diff" | "fix" | "upgrade" | "migrate");
    let analyses = reports || matches!(command, "why" | "graph");
    match flag {
        "output" => true,
        "folder" | "offline" | "config" | "timeout" | "quiet" => analyses || command == "explain",
        "format" | "also" | "recursive" => analyses,
        "graph" | "list" => matches!(command, "check" | "why" | "graph"),
        "db" => matches!(command, "audit" | "diff" | "upgrade"),
        "verify" | "build" => reports,
        "test" => reports && command != "check",
        "repair" => matches!(command, "fix" | "upgrade" | "migrate"),
        "no_fixes" => matches!(command, "check" | "audit" | "diff" | "migrate" | "graph"),
        "fail_on" => matches!(command, "check" | "audit" | "diff" | "fix"),
        "color" | "verbose" => reports || matches!(command, "why" | "explain"),
        _ => reports || command == "graph",
    }
}

/// Where a flag does something else in one command than its general help says.
fn meaning(flag: &str, command: &str) -> Option<&'static str> {
    Some(match (flag, command) {
        ("format", "why") => "text or json; by default the extension of --output, or text",
        ("format", "graph") => {
            "dot, mermaid, or with Graphviz svg or png; by default the extension of --output, or dot"
        }
        ("format", _) => {
            "text, json, markdown, sarif or github; by default the extension of --output, or text"
        }
        ("verbose", "why") => "Show every member, requirer, package and file",
        ("quiet", "why" | "graph") => "Show no progress",
        ("db", "upgrade") => {
            "The database for --security: a URL, a folder or a zip; by default GOVULNDB, or Go's own"
        }
        ("deep", "diff") => {
            "Check even if no module file or import has changed, compare all nested modules and look up all retractions"
        }
        _ => return None,
    })
}
