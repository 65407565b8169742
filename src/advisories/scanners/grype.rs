//! `grype -o json`.

use serde::Deserialize;
use serde_json::Value;

use super::{Document, Evidence, Reader, Scanned, Sighting, first_line, installed};
use crate::error::Result;
use crate::formats::Name;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    matches: Option<Vec<Match>>,
    ignored_matches: Option<Vec<Match>>,
    /// Its `target` is a path for a folder or a file, and an object for an image.
    #[serde(default)]
    source: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Match {
    vulnerability: Vulnerability,
    related_vulnerabilities: Option<Vec<Vulnerability>>,
    artifact: Artifact,
}

#[derive(Deserialize)]
struct Vulnerability {
    id: Option<String>,
    description: Option<String>,
    fix: Option<Fix>,
}

#[derive(Deserialize)]
struct Fix {
    versions: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Artifact {
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    version: Option<String>,
    locations: Option<Vec<Location>>,
    metadata_type: Option<String>,
}

#[derive(Deserialize)]
struct Location {
    path: String,
}

pub fn read(document: Document, reader: &mut Reader) -> Result<()> {
    let Report { matches, ignored_matches, source } = document.parse()?;
    let root = source["target"].as_str().unwrap_or_default();
    for (list, is_ignored) in [(matches, false), (ignored_matches, true)] {
        for found in list.into_iter().flatten().filter(|found| found.artifact.kind == "go-module") {
            for sighting in found.sightings(root) {
                reader.add(document.file, Sighting { is_ignored, ..sighting });
            }
        }
    }
    Ok(())
}

impl Match {
    /// One for each file that has the module.
    fn sightings(self, root: &str) -> Vec<Sighting> {
        let Self { vulnerability, related_vulnerabilities, artifact } = self;
        let is_of_binary = artifact.metadata_type.as_deref() == Some("GolangBinMetadata");
        let sighting = Sighting {
            id: Name::from(&vulnerability.id.unwrap_or_default()),
            aliases: related_vulnerabilities.into_iter().flatten().filter_map(|related| related.id).collect(),
            summary: first_line(vulnerability.description),
            path: Name::from(&artifact.name.unwrap_or_default()),
            version: artifact.version.as_deref().and_then(installed),
            fixes: vulnerability.fix.and_then(|fix| fix.versions).unwrap_or_default(),
            evidence: if is_of_binary { Evidence::Linked } else { Evidence::Required },
            ..Sighting::default()
        };
        let locations = artifact.locations.unwrap_or_default();
        if locations.is_empty() {
            return vec![sighting];
        }
        let in_file =
            |Location { path }| Sighting { scanned: Scanned::below(root, &path), ..sighting.clone() };
        locations.into_iter().map(in_file).collect()
    }
}
