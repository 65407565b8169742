//! The answer of `explain -` to the output of `go test`.

use std::fmt::Write;

use super::text::Detail;
use super::{changes, shell};
use crate::findings::{Command, Rule, Suspects, SuspectsOfPackage};
use crate::formats::text::{count, listing, printable};

const SHOWN_PACKAGES: usize = 5;
const SHOWN_MODULES: usize = 12;

/// `suspects` are absent outside a project.
pub fn render(suspects: Option<&Suspects>, detail: Detail) -> String {
    let rule = Rule::TestFailure;
    let mut out = format!("That is {}: a test fails.\n", rule.name());
    let mut base = "REV";
    match suspects {
        Some(Suspects { base: Some(revision), packages, .. }) => {
            base = revision;
            let shown = if detail == Detail::Verbose { packages.len() } else { SHOWN_PACKAGES };
            for package in packages.iter().take(shown) {
                of_package(&mut out, package, revision, detail);
            }
            if packages.len() > shown {
                let _ = writeln!(out, "\n-v also shows {}.", count(packages.len() - shown, "more package"));
            }
            out.push_str("\nThis runs the tests, and finds out which module is to blame, if any:\n");
        }
        Some(Suspects { base: None, .. }) => {
            out.push_str(
                "No change of modules was found in the work tree, on this branch or in the last commit.\n",
            );
            out.push_str(
                "If the tests passed at an earlier revision, this finds out whether a module is to blame:\n",
            );
        }
        None => out.push_str(
            "In the project, this finds out whether a module that has changed since REV is to blame:\n",
        ),
    }
    let mut command = ["modclash", "diff", "--base", base, "--test"].map(str::to_owned).to_vec();
    if suspects.is_some_and(|suspects| suspects.is_recursive) {
        command.push("--recursive".to_owned());
    }
    let _ = writeln!(out, "  {}", shell::line(&command));
    printable(&out).into_owned()
}

fn of_package(out: &mut String, suspects: &SuspectsOfPackage, base: &str, detail: Detail) {
    let SuspectsOfPackage { package, tests, is_own, changes } = suspects;
    let subject =
        if tests.is_empty() { package.to_string() } else { format!("{package} ({})", listing(tests, 3)) };
    if !is_own {
        let _ = writeln!(out, "\n{subject} is no package of this project.");
        return;
    }
    if changes.is_empty() {
        let _ = writeln!(out, "\n{subject} imports no module that has changed since {base}.");
        return;
    }
    let _ = writeln!(out, "\n{subject} imports these suspects, which have changed since {base}:");
    let shown = if detail == Detail::Verbose { changes.len() } else { SHOWN_MODULES };
    for change in changes.iter().take(shown) {
        let [path, from, to, _] = changes::row(Command::Diff, change);
        let way = if change.direct { "" } else { " (through a dependency)" };
        let _ = writeln!(out, "  {path} {from} → {to}{way}");
    }
    if changes.len() > shown {
        let _ = writeln!(out, "  and {} more (-v lists them)", changes.len() - shown);
    }
}
