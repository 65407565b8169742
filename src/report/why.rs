//! The text of `why`.

use std::fmt::Write;

use super::text::{BOLD, Detail, table};
use super::words;
use crate::findings::{Requirer, Why};
use crate::formats::text::{listing, printable};

const SHOWN: usize = 10;

pub fn render(why: &Why, detail: Detail) -> String {
    let shown = if detail == Detail::Verbose { usize::MAX - 1 } else { SHOWN };
    let mut title = match (why.package, why.modules.is_empty()) {
        (Some(package), true) => format!("{package}, which no module provides"),
        (Some(package), false) => format!("{package}, from {}", listing(&why.modules, 3)),
        (None, _) => listing(&why.modules, 3),
    };
    title.extend(why.replaced_by.iter().map(|new| format!(", replaced by {new}")));
    let mut out = format!("{BOLD}{}{BOLD:#}\n", printable(&title));
    let mut section = |title: &str, lines: Vec<String>, limit: usize| {
        if !lines.is_empty() {
            let _ = writeln!(out, "\n{BOLD}{title}{BOLD:#}");
            lines.iter().take(limit).for_each(|line| out.push_str(&format!("  {}\n", printable(line))));
            out.extend(
                (lines.len() > limit)
                    .then(|| format!("  and {} more (-v lists them)\n", lines.len() - limit)),
            );
        }
    };
    // Whoever decides the version is shown even in a long list.
    let mut requirers: Vec<&Requirer> = why.required_by.iter().collect();
    requirers.sort_by_key(|requirer| !(requirer.by.is_main() || requirer.direct || requirer.decides));
    let rows = table(&[], requirers.iter().map(|requirer| row(requirer, why.modules.len() > 1)));
    section(
        "Required by",
        rows.lines().filter(|line| !line.is_empty()).map(|line| line[1..].to_owned()).collect(),
        shown,
    );
    if why.requirement_chain.len() > 2 {
        let chain: Vec<String> = why.requirement_chain.iter().map(ToString::to_string).collect();
        section("Reached through", vec![chain.join(" → ")], 1);
    }
    let chains = why.import_chains.iter().map(|chain| {
        let links: Vec<String> = chain.links.iter().map(ToString::to_string).collect();
        format!("{}{}", links.join(" → "), if chain.only_tests { " [tests only]" } else { "" })
    });
    let unimported =
        (why.import_chains.is_empty() && why.notices.is_empty()).then(|| "nothing imports it".to_owned());
    section("Imported", chains.chain(unimported).collect(), shown);
    let steps = words::removal_lines(&why.removal, shown).into_iter().enumerate();
    let steps = steps.map(|(index, line)| {
        format!("{} {line}", if index < why.removal.dependencies.len() { "drop" } else { "stop importing" })
    });
    section("To be rid of it", steps.collect(), usize::MAX);
    why.notices.iter().for_each(|notice| out.push_str(&format!("\n{}\n", printable(notice))));
    out
}

fn row(requirer: &Requirer, with_path: bool) -> Vec<String> {
    let kind = if requirer.by.is_main() {
        " (the project)"
    } else if requirer.direct {
        " (direct)"
    } else {
        ""
    };
    let wanted = if with_path {
        format!("{} {}", requirer.path, requirer.version)
    } else {
        requirer.version.to_string()
    };
    vec![
        format!("{}{kind}", requirer.by),
        wanted,
        if requirer.decides { "← decides".into() } else { String::new() },
    ]
}
