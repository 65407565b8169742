//! A database in a folder or a zip: in Go's layout, or as plain OSV files.

use std::path::Path;

use super::{Database, MAX_SIZE, index};
use crate::error::{Error, Result};
use crate::formats::{Map, lock};
use crate::io::archive;

pub fn open(place: &Path) -> Result<Database> {
    let files = archive::json_files(place, MAX_SIZE)?;
    let by_name: Map<&str, &[u8]> =
        files.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())).collect();
    let unusable = |why: String| {
        Error::Refused(format!("{} is no usable vulnerability database: {why}", place.display()))
    };
    let listed =
        by_name.get(index::MODULES).map(|bytes| index::modules(bytes)).transpose().map_err(unusable)?;
    let mut expected = listed.iter().flatten().flat_map(|module| &module.vulns).map(index::Entry::file);
    if let Some(name) = expected.find(|name| !by_name.contains_key(name.as_str())) {
        return Err(unusable(format!("it lacks {name}, which its index lists")));
    }
    let entries = || {
        files.iter().filter(|(name, _)| {
            if listed.is_some() { name.starts_with("ID/") } else { !name.starts_with("index/") }
        })
    };
    let state = by_name.get(index::STATE).and_then(|bytes| index::modified(bytes));
    let database = Database {
        modified: state.or_else(|| entries().filter_map(|(_, bytes)| index::modified(bytes)).max()),
        ..Database::default()
    };
    entries().for_each(|(name, bytes)| database.add_file(name, bytes));
    tracing::debug!(
        entries = entries().count(),
        malformed = lock(&database.malformed).len(),
        "read the advisories"
    );
    if lock(&database.by_path).is_empty() {
        return Err(unusable(
            lock(&database.malformed).first().cloned().unwrap_or("it has no advisory for Go".into()),
        ));
    }
    Ok(database)
}
