//! The index files of Go's database.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::MAX_SIZE;
use crate::formats::text::decode;

pub const MODULES: &str = "index/modules.json";
pub const STATE: &str = "index/db.json";
pub const ALIASES: &str = "index/vulns.json";

#[derive(Deserialize)]
pub struct Module {
    pub path: String,
    pub vulns: Vec<Entry>,
}

#[derive(Deserialize)]
pub struct Entry {
    pub id: String,
    modified: Option<String>,
    pub aliases: Option<Vec<String>>,
}

impl Entry {
    pub fn file(&self) -> String {
        format!("ID/{}.json", self.id)
    }

    pub fn modified(&self) -> Option<Timestamp> {
        real_time(self.modified.as_deref()?)
    }
}

/// The database's git repository has the year 1 for every time.
fn real_time(text: &str) -> Option<Timestamp> {
    text.parse().ok().filter(|time| *time > Timestamp::UNIX_EPOCH)
}

/// An error names the file.
pub fn parse<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T, String> {
    let text = decode(bytes).map_err(|problem| problem.in_file(name).to_string())?;
    serde_json::from_str(&text).map_err(|error| format!("{name}: {error}"))
}

/// The contents of a `.json.gz`.
pub fn unpack(name: &str, bytes: &[u8]) -> Result<Vec<u8>, String> {
    let mut unpacked = Vec::new();
    let mut reader = MultiGzDecoder::new(bytes).take(MAX_SIZE + 1);
    reader.read_to_end(&mut unpacked).map_err(|error| format!("{name}: {error}"))?;
    if unpacked.len() as u64 > MAX_SIZE {
        return Err(format!("{name} holds more than the limit of {} MiB", MAX_SIZE >> 20));
    }
    Ok(unpacked)
}

pub fn modules(bytes: &[u8]) -> Result<Vec<Module>, String> {
    let modules: Vec<Module> = parse(MODULES, bytes)?;
    // An id becomes part of an address.
    let is_plain = |entry: &Entry| entry.id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c));
    match modules.iter().flat_map(|module| &module.vulns).find(|entry| !is_plain(entry)) {
        Some(entry) => Err(format!("{MODULES}: {:?} is no id", entry.id)),
        None if modules.is_empty() => Err(format!("{MODULES} is empty")),
        None => Ok(modules),
    }
}

/// The time of the last change, from index/db.json or from an entry.
pub fn modified(name: &str, bytes: &[u8]) -> Result<Option<Timestamp>, String> {
    #[derive(Deserialize)]
    struct State {
        modified: String,
    }
    Ok(real_time(&parse::<State>(name, bytes)?.modified))
}
