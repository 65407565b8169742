//! The text of `why`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::text::{BOLD, Detail, table};
use super::words;
use crate::findings::{Removal, Requirer, Why, WorkspaceMember};
use crate::formats::Name;
use crate::formats::text::{count, listing, printable};

const SHOWN: usize = 10;
/// How many files or members one line names.
const NAMED: usize = 2;

pub fn render(why: &Why, detail: Detail) -> String {
    let is_verbose = detail == Detail::Verbose;
    let (shown, named) = if is_verbose { (usize::MAX - 1, usize::MAX - 1) } else { (SHOWN, NAMED) };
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
    let rows = table(&[], requirer_rows(why, is_verbose));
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
    let dependencies = why.removal.dependencies.len();
    let steps = words::removal_lines(&why.removal, named).into_iter().enumerate();
    let mut steps: Vec<String> = steps
        .map(|(index, line)| {
            format!("{} {line}", if index < dependencies { "drop" } else { "stop importing" })
        })
        .collect();
    if why.package.is_none() && why.removal.imports.len() > 1 && !is_verbose {
        steps.truncate(dependencies);
        steps.insert(0, own_imports(why.modules[0].path, &why.removal));
    }
    section("To be rid of it", steps, shown);
    why.notices.iter().for_each(|notice| out.push_str(&format!("\n{}\n", printable(&notice.to_string()))));
    out
}

fn own_imports(module: Name, removal: &Removal) -> String {
    let files: BTreeSet<&String> = removal.imports.iter().flat_map(|import| &import.files).collect();
    let by =
        if files.is_empty() { String::new() } else { format!(", imported by {}", listing(files, NAMED)) };
    format!("stop importing {module}: {}{by}", count(removal.imports.len(), "package"))
}

/// The members that require one version are one row, and they are named only where members differ.
fn requirer_rows(why: &Why, is_verbose: bool) -> Vec<Vec<String>> {
    let row = |by: String, requirer: &Requirer| {
        let has_several_paths = why.modules.iter().any(|module| module.path != requirer.path);
        let path = if has_several_paths { format!("{} ", requirer.path) } else { String::new() };
        let mark = if requirer.decides { "← decides" } else { "" };
        vec![by, format!("{path}{}", requirer.version), mark.to_owned()]
    };
    let member = |requirer: &Requirer| why.members.iter().find(|member| member.path == requirer.by.path);
    let mut groups = BTreeMap::new();
    let mut others = Vec::new();
    for requirer in &why.required_by {
        let key = (requirer.path, Reverse(requirer.version));
        match member(requirer).filter(|_| !is_verbose) {
            Some(member) if requirer.by.is_main() => {
                groups.entry(key).or_insert((requirer, Vec::<&WorkspaceMember>::new())).1.push(member)
            }
            // The graph also has a member at the version that its siblings require.
            Some(member)
                if groups.get(&key).is_some_and(|(_, all)| all.iter().any(|m| m.path == member.path)) => {}
            _ => others.push(requirer),
        }
    }
    let own = groups.values().map(|(requirer, members)| {
        let differ = groups.keys().filter(|(path, _)| *path == requirer.path).count() > 1;
        let who = match members.len() {
            all if all == why.members.len() => format!("all {all} members"),
            some if some > NAMED + 1 && !differ => format!("{some} of {} members", why.members.len()),
            _ => listing(members.iter().map(|member| &member.folder).collect::<BTreeSet<_>>(), NAMED),
        };
        row(format!("the project ({who})"), requirer)
    });
    // Whoever decides the version is shown even in a long list.
    others.sort_by_key(|requirer| (!requirer.by.is_main(), !requirer.decides, !requirer.direct));
    let others = others.into_iter().map(|requirer| {
        let kind = match (requirer.by.is_main(), requirer.direct) {
            (true, _) => " (the project)",
            (_, true) => " (direct)",
            _ => "",
        };
        row(format!("{}{kind}", requirer.by), requirer)
    });
    own.chain(others).collect()
}
