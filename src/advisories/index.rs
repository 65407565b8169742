//! The index files of Go's database.

use jiff::Timestamp;
use serde::Deserialize;

use crate::formats::text::decode;

pub const MODULES: &str = "index/modules.json";
pub const STATE: &str = "index/db.json";

#[derive(Deserialize)]
pub struct Module {
    pub path: String,
    pub vulns: Vec<Entry>,
}

#[derive(Deserialize)]
pub struct Entry {
    pub id: String,
    #[serde(default)]
    pub modified: String,
}

impl Entry {
    pub fn file(&self) -> String {
        format!("ID/{}.json", self.id)
    }
}

pub fn modules(bytes: &[u8]) -> Result<Vec<Module>, String> {
    let modules: Vec<Module> =
        serde_json::from_str(&decode(bytes)).map_err(|error| format!("{MODULES}: {error}"))?;
    let is_plain = |entry: &Entry| entry.id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    match modules.iter().flat_map(|module| &module.vulns).find(|entry| !is_plain(entry)) {
        Some(entry) => Err(format!("{MODULES}: {:?} is no id", entry.id)),
        None if modules.is_empty() => Err(format!("{MODULES} is empty")),
        None => Ok(modules),
    }
}

/// The time of the last change, from the index or from an entry.
pub fn modified(bytes: &[u8]) -> Option<Timestamp> {
    #[derive(Deserialize)]
    struct State {
        modified: Timestamp,
    }
    serde_json::from_str::<State>(&decode(bytes)).ok().map(|state| state.modified)
}
