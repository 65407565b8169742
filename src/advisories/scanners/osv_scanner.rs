//! `osv-scanner --format json`, which has whole OSV entries for each package.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{Document, Evidence, Reader, Scanned, Sighting, installed};
use crate::error::Result;
use crate::formats::osv::{self, is_go_ecosystem};
use crate::formats::{Name, Version};

#[derive(Deserialize)]
struct Report {
    results: Option<Vec<Source>>,
}

#[derive(Deserialize)]
struct Source {
    source: Option<File>,
    packages: Option<Vec<Scan>>,
}

#[derive(Default, Deserialize)]
struct File {
    path: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
struct Scan {
    package: Package,
    vulnerabilities: Option<Vec<Value>>,
    groups: Option<Vec<Group>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Package {
    name: String,
    version: String,
    ecosystem: String,
}

/// The entries that are aliases of each other.
#[derive(Deserialize)]
struct Group {
    ids: Option<Vec<String>>,
    #[serde(alias = "experimentalAnalysis")]
    experimental_analysis: Option<BTreeMap<String, Analysis>>,
}

#[derive(Deserialize)]
struct Analysis {
    #[serde(default)]
    called: bool,
}

pub fn read(document: Document, reader: &mut Reader) -> Result<()> {
    for Source { source, packages } in document.parse::<Report>()?.results.into_iter().flatten() {
        if source.is_none() && packages.is_none() {
            return Err(document.unknown_format());
        }
        let File { path, kind } = source.unwrap_or_default();
        let target = Sighting {
            scanned: path.map_or(Scanned::Unnamed, Scanned::File),
            evidence: if kind.as_deref() == Some("artifact") { Evidence::Linked } else { Evidence::Required },
            ..Sighting::default()
        };
        for scan in packages.iter().flatten().filter(|scan| is_go_ecosystem(&scan.package.ecosystem)) {
            scan.read(document, &target, reader);
        }
    }
    Ok(())
}

impl Scan {
    /// `target` has what all findings of one file share.
    fn read(&self, document: Document, target: &Sighting, reader: &mut Reader) {
        let (path, version) = (Name::from(&self.package.name), installed(&self.package.version));
        let sighting = |id: &str| Sighting {
            id: id.into(),
            path,
            version,
            evidence: if self.is_called(id) { Evidence::Called } else { target.evidence },
            ..target.clone()
        };
        let mut entries = Vec::new();
        for value in self.vulnerabilities.iter().flatten() {
            match reader.entry(document.file, value) {
                Some(entry) => entries.push(entry),
                None => reader.add(document.file, sighting(value["id"].as_str().unwrap_or_default())),
            }
        }
        // Of the entries for one flaw, Go's own says most, if it covers the version at all.
        let leads = |entry: &osv::Entry| entry.id.starts_with("GO-") && covers(entry, path, version);
        for entry in &entries {
            let twins: Vec<&osv::Entry> =
                entries.iter().filter(|other| self.are_twins(&entry.id, &other.id)).collect();
            if !leads(entry) && twins.iter().any(|twin| leads(twin)) {
                continue;
            }
            reader.database.add_entry(entry);
            for twin in twins.iter().filter(|twin| leads(entry) && !leads(twin)) {
                add_versions_of_twin(entry, twin, path, reader);
            }
            reader.add(document.file, Sighting { aliases: aliases(entry, &twins), ..sighting(&entry.id) });
        }
    }

    fn groups_of(&self, id: &str) -> impl Iterator<Item = &Group> {
        self.groups.iter().flatten().filter(move |group| group.has(id))
    }

    fn are_twins(&self, id: &str, other: &str) -> bool {
        self.groups_of(id).any(|group| group.has(other))
    }

    fn is_called(&self, id: &str) -> bool {
        let mut analyses = self.groups_of(id).flat_map(|group| group.experimental_analysis.iter().flatten());
        analyses.any(|(_, analysis)| analysis.called)
    }
}

impl Group {
    fn has(&self, id: &str) -> bool {
        self.ids.iter().flatten().any(|member| member == id)
    }
}

/// Go's entry says which packages count, and its twin may cover more versions, which the scanner would report.
fn add_versions_of_twin(entry: &osv::Entry, twin: &osv::Entry, path: Name, reader: &Reader) {
    let of_module =
        |entry: &osv::Entry| entry.advisories().into_iter().find(|advisory| advisory.path == path);
    let (Some(mut advisory), Some(other)) = (of_module(entry), of_module(twin)) else { return };
    for block in &mut advisory.blocks {
        block.intervals = other.blocks.iter().flat_map(|block| block.intervals.clone()).collect();
    }
    reader.database.add(advisory);
}

fn covers(entry: &osv::Entry, path: Name, version: Option<Version>) -> bool {
    let mut advisories = entry.advisories().into_iter().filter(|advisory| advisory.path == path);
    advisories.any(|advisory| version.is_none_or(|version| advisory.without_doubts().covers(version)))
}

fn aliases(entry: &osv::Entry, twins: &[&osv::Entry]) -> Vec<String> {
    let mut aliases = entry.aliases.clone().unwrap_or_default();
    for name in twins.iter().flat_map(|twin| twin.aliases.iter().flatten().chain([&twin.id])) {
        if *name != entry.id && !aliases.contains(name) {
            aliases.push(name.clone());
        }
    }
    aliases
}
