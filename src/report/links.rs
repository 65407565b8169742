//! The pages that a report links to. No link is a guess, and a private module gets none.

use super::moved_modules;
use crate::findings::{Command, Headline, Report};
use crate::formats::repository::{Home, RecordedOrigin, Revision};
use crate::formats::{Map, Module, Name};
use crate::io::Store;

/// The databases that have a page for each id with this start.
const ADVISORY_PAGES: [(&str, &str); 3] = [
    ("GO-", "https://pkg.go.dev/vuln/"),
    ("GHSA-", "https://github.com/advisories/"),
    ("CVE-", "https://www.cve.org/CVERecord?id="),
];

#[derive(Default)]
pub struct Links {
    /// The public releases among the direct changes.
    origins: Map<Module, Option<RecordedOrigin>>,
    /// go has checked those against the public checksum database, so pkg.go.dev has them too.
    are_listed: bool,
    advisories: Map<String, String>,
}

/// A page, and the word that links to it.
pub struct Link {
    pub label: &'static str,
    pub address: String,
}

impl Links {
    pub fn look_up(store: &Store, report: &Report) -> Self {
        let mut links = Self { are_listed: store.uses_public_checksums(), ..Self::default() };
        let mut releases = linked_releases(report);
        releases.retain(|release| !store.is_confidential(release.path));
        store.fetch_times(&releases);
        for release in releases {
            links.origins.insert(release, store.recorded_origin(release));
        }
        for (path, names) in advisories(report) {
            let page = names.iter().find_map(|name| advisory_page(name));
            if let Some(page) = page.filter(|_| !store.is_confidential(path)) {
                links.advisories.insert(names[0].clone(), page);
            }
        }
        links
    }

    pub fn advisory(&self, id: &str) -> Option<&str> {
        self.advisories.get(id).map(String::as_str)
    }

    /// The comparison and the page of the new release, as far as they are known.
    pub fn of_change(&self, old: Option<Module>, new: Module) -> Vec<Link> {
        let Some((home, revision)) = self.place_of(new) else {
            return Vec::from_iter(self.documentation(new));
        };
        let mut links = Vec::new();
        if let Some((old_home, earlier)) = old.and_then(|old| self.place_of(old))
            && old_home.is_in_repository_of(&home)
        {
            links.push(Link { label: "compare", address: home.comparison(&earlier, &revision) });
        }
        let label = if matches!(revision, Revision::Tag(_)) { "release" } else { "commit" };
        links.push(Link { label, address: home.page_of(&revision) });
        links
    }

    /// The home of a public release, with its revision there.
    fn place_of(&self, release: Module) -> Option<(Home, Revision)> {
        let origin = self.origins.get(&release)?.as_ref();
        let home = origin.map_or_else(|| Home::of_path(&release.path), Home::recorded)?;
        let revision = home.revision(release, origin);
        Some((home, revision))
    }

    fn documentation(&self, release: Module) -> Option<Link> {
        let address = format!("https://pkg.go.dev/{}", release.argument());
        (self.are_listed && self.origins.contains_key(&release))
            .then_some(Link { label: "pkg.go.dev", address })
    }
}

fn linked_releases(report: &Report) -> Vec<Module> {
    if report.command != Command::Upgrade {
        return Vec::new();
    }
    let linked = report.changes.iter().filter(|change| moved_modules::stands_out(change));
    let sources = linked.flat_map(|change| [change.code_before(), change.code_after()]);
    sources.filter_map(|source| source?.release()).collect()
}

/// The module of each advisory, and its id followed by its aliases.
fn advisories(report: &Report) -> Vec<(Name, Vec<String>)> {
    let names = |id: &str, aliases: &[String]| [&[id.to_owned()], aliases].concat();
    let mut all = Vec::new();
    for finding in &report.findings {
        if let Headline::Vulnerable { module, advisory } = &finding.message {
            all.push((module.path, names(advisory, &[])));
        }
    }
    for row in report.advisories.iter().flatten() {
        all.push((row.path, names(&row.id, &row.aliases)));
    }
    let balanced = report.advisory_balance.iter().flat_map(|all| all.cleared.iter().chain(&all.left));
    for known in report.held.iter().flatten().filter_map(|row| row.advisory.as_ref()).chain(balanced) {
        all.push((known.path, names(&known.id, &known.aliases)));
    }
    all
}

fn advisory_page(id: &str) -> Option<String> {
    if !id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return None;
    }
    let (_, start) = ADVISORY_PAGES.iter().find(|(prefix, _)| id.starts_with(prefix))?;
    Some(format!("{start}{id}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vanity_path_without_an_origin_gets_only_its_documentation_and_only_if_it_is_listed() {
        let [old, new] =
            ["k8s.io/api@v0.30.0", "k8s.io/api@v0.31.0"].map(|text| Module::parse(text).unwrap());
        for (are_listed, expected) in [(true, vec!["https://pkg.go.dev/k8s.io/api@v0.31.0"]), (false, vec![])]
        {
            let links =
                Links { origins: Map::from_iter([(old, None), (new, None)]), are_listed, ..Links::default() };
            assert_eq!(
                Vec::from_iter(links.of_change(Some(old), new).into_iter().map(|link| link.address)),
                expected
            );
        }
    }
}
