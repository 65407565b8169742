//! `govulncheck -format json`: a stream of messages that has no mark at its end.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::{Document, Evidence, Reader, Scanned, Sighting, installed};
use crate::error::{Error, Result};
use crate::formats::Name;
use crate::formats::advisory::is_part_of_go;
use crate::formats::module::is_within;

/// The kinds of message that follow `config`.
pub const MESSAGES: [&str; 4] = ["progress", "SBOM", "osv", "finding"];

#[derive(Deserialize)]
struct Start {
    config: Config,
}

#[derive(Deserialize)]
struct Config {
    scan_mode: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    progress: Option<Progress>,
    #[serde(rename = "SBOM")]
    sbom: Option<Sbom>,
    osv: Option<Value>,
    finding: Option<Finding>,
}

#[derive(Deserialize)]
struct Progress {
    #[serde(default)]
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sbom {
    modules: Vec<Module>,
    /// The packages that were scanned.
    roots: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    path: String,
    version: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Finding {
    osv: String,
    fixed_version: Option<String>,
    /// From the affected code to the project's.
    trace: Vec<Frame>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Frame {
    module: String,
    version: String,
    package: String,
    function: String,
}

#[derive(Default)]
pub struct Run {
    is_of_binary: bool,
    progress: Vec<String>,
    sbom: Sbom,
    entries: Vec<Value>,
    findings: Vec<Finding>,
}

impl Run {
    pub fn start(document: Document) -> Result<Self> {
        let mode = document.parse::<Start>()?.config.scan_mode.unwrap_or_default();
        if mode == "query" {
            return Err(Error::advised(
                format!(
                    "{}: govulncheck only answered a query, and scanned nothing",
                    document.file.display()
                ),
                "run `govulncheck -format json ./...`",
            ));
        }
        Ok(Self { is_of_binary: mode == "binary", ..Self::default() })
    }

    pub fn add(&mut self, document: Document) -> Result<()> {
        let Message { progress, sbom, osv, finding } = document.parse()?;
        self.progress.extend(progress.map(|progress| progress.message));
        self.entries.extend(osv);
        self.findings.extend(finding);
        if let Some(sbom) = sbom {
            self.sbom = sbom;
        }
        Ok(())
    }

    fn has_said(&self, start: &str) -> bool {
        self.progress.iter().any(|message| message.starts_with(start))
    }

    /// Early releases announce neither step, and there an entry shows that the database was read.
    fn has_checked(&self) -> bool {
        !self.findings.is_empty()
            || self.has_said("Checking the ")
            || (!self.entries.is_empty() && !self.has_said("Fetching "))
    }

    /// The module of the packages that were scanned. A workspace's scan may have several.
    fn scanned(&self) -> Scanned {
        let Sbom { modules, roots } = &self.sbom;
        let mut mains: Vec<&str> = Vec::new();
        for root in roots {
            let owners = modules.iter().filter(|module| is_within(root, &module.path));
            mains.extend(owners.map(|module| module.path.as_str()).max());
        }
        if roots.is_empty() {
            let unversioned = modules.iter().filter(|module| module.version.is_empty());
            mains.extend(unversioned.map(|module| module.path.as_str()).filter(|path| !is_part_of_go(path)));
        }
        mains.dedup();
        match mains[..] {
            [only] => Scanned::Module(only.into()),
            _ => Scanned::Unnamed,
        }
    }

    pub fn finish(self, file: &Path, reader: &mut Reader) -> Result<()> {
        if !self.has_checked() {
            return Err(Error::advised(
                format!("{}: govulncheck stopped before it had checked anything", file.display()),
                "it says why on its standard error; mend that, and run it again",
            ));
        }
        if self.has_said("warning: binary built with Go version") {
            let why = "the binary is so old that govulncheck checked only its standard library";
            reader.database.note_unread(format!("{}: {why}", file.display()));
        }
        let entries: Vec<_> = self.entries.iter().filter_map(|value| reader.entry(file, value)).collect();
        entries.iter().for_each(|entry| reader.database.add_entry(entry));
        let scanned = self.scanned();
        let least = if self.is_of_binary { Evidence::Linked } else { Evidence::Required };
        for finding in self.findings {
            let frame = finding.trace.into_iter().next().unwrap_or_default();
            let entry = entries.iter().find(|entry| entry.id == finding.osv);
            let sighting = Sighting {
                id: Name::from(&finding.osv),
                aliases: entry.and_then(|entry| entry.aliases.clone()).unwrap_or_default(),
                path: Name::from(&frame.module),
                version: installed(&frame.version),
                fixes: Vec::from_iter(finding.fixed_version),
                evidence: frame.evidence().max(least),
                package: (!frame.package.is_empty()).then(|| Name::from(&frame.package)),
                scanned: scanned.clone(),
                ..Sighting::default()
            };
            reader.add(file, sighting);
        }
        Ok(())
    }
}

impl Frame {
    fn evidence(&self) -> Evidence {
        if !self.function.is_empty() {
            Evidence::Called
        } else if !self.package.is_empty() {
            Evidence::Imported
        } else {
            Evidence::Required
        }
    }
}
