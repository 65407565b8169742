//! `trivy --format json`.

use serde::Deserialize;
use serde_json::Value;

use super::{Document, Evidence, Reader, Scanned, Sighting, first_line, installed};
use crate::error::{Error, Result};
use crate::formats::Name;

const SCHEMA: u64 = 2;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Report {
    schema_version: Option<u64>,
    artifact_name: Option<String>,
    artifact_type: Option<String>,
    results: Option<Vec<Target>>,
    /// `trivy k8s` has a report for each resource, under one of these two names.
    #[serde(alias = "Findings")]
    resources: Option<Vec<Report>>,
    /// Why a resource could not be scanned.
    error: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Target {
    target: Option<String>,
    #[serde(rename = "Type")]
    kind: Option<String>,
    vulnerabilities: Option<Vec<Vulnerability>>,
    experimental_modified_findings: Option<Vec<Modified>>,
}

/// A finding of any kind that an ignore file or a VEX document has set aside.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Modified {
    #[serde(rename = "Type")]
    kind: Option<String>,
    #[serde(default)]
    finding: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Vulnerability {
    #[serde(rename = "VulnerabilityID")]
    id: Option<String>,
    #[serde(rename = "VendorIDs")]
    aliases: Option<Vec<String>>,
    pkg_name: Option<String>,
    installed_version: Option<String>,
    fixed_version: Option<String>,
    title: Option<String>,
}

pub fn read(document: Document, reader: &mut Reader) -> Result<()> {
    let (report, file) = (document.parse::<Report>()?, document.file.display());
    if let Some(schema) = report.schema_version.filter(|schema| *schema != SCHEMA) {
        let problem = format!("{file} has Trivy's SchemaVersion {schema}, and modclash reads only {SCHEMA}");
        return Err(Error::Refused(problem));
    }
    report.read(document, reader);
    Ok(())
}

impl Report {
    fn read(self, document: Document, reader: &mut Reader) {
        if let Some(error) = self.error.filter(|error| !error.is_empty()) {
            reader.database.note_unread(format!("{}: Trivy failed: {error}", document.file.display()));
        }
        let root = match self.artifact_type.as_deref() {
            Some("filesystem" | "repository") => self.artifact_name.unwrap_or_default(),
            _ => String::new(),
        };
        for target in self.results.into_iter().flatten() {
            target.read(&root, document, reader);
        }
        for resource in self.resources.into_iter().flatten() {
            resource.read(document, reader);
        }
    }
}

impl Target {
    fn read(self, root: &str, document: Document, reader: &mut Reader) {
        let file = self.target.unwrap_or_default();
        let evidence = match self.kind.as_deref().unwrap_or_default() {
            "gomod" => Evidence::Required,
            "gobinary" => Evidence::Linked,
            _ if file.ends_with("go.mod") => Evidence::Required,
            "" if self.vulnerabilities.is_some() => {
                let why = format!("{}: the findings for {file:?} have no Type", document.file.display());
                return reader.database.note_unread(why);
            }
            _ => return,
        };
        let scanned = Scanned::below(root, &file);
        for found in self.vulnerabilities.into_iter().flatten() {
            reader.add(document.file, Sighting { evidence, scanned: scanned.clone(), ..found.sighting() });
        }
        for Modified { kind, finding } in self.experimental_modified_findings.into_iter().flatten() {
            if kind.as_deref() != Some("vulnerability") {
                continue;
            }
            match Vulnerability::deserialize(finding) {
                Ok(found) => {
                    let sighting =
                        Sighting { is_ignored: true, scanned: scanned.clone(), ..found.sighting() };
                    reader.add(document.file, sighting);
                }
                Err(error) => reader.database.note_unread(format!("{}: {error}", document.file.display())),
            }
        }
    }
}

impl Vulnerability {
    fn sighting(self) -> Sighting {
        Sighting {
            id: Name::from(&self.id.unwrap_or_default()),
            aliases: self.aliases.unwrap_or_default(),
            summary: first_line(self.title),
            path: Name::from(&self.pkg_name.unwrap_or_default()),
            version: self.installed_version.as_deref().and_then(installed),
            fixes: self.fixed_version.unwrap_or_default().split(',').map(str::to_owned).collect(),
            ..Sighting::default()
        }
    }
}
