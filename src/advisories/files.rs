//! A database in a folder or a zip: in Go's layout, or as OSV files at any depth.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;

use super::{Database, MAX_SIZE, index};
use crate::error::{Error, Result};
use crate::formats::lock;
use crate::io::archive::Archive;

/// The JSON files, by their names from the top.
type Files = BTreeMap<String, Vec<u8>>;

pub fn open(place: &Path) -> Result<Database> {
    let unusable = |why: String| {
        Error::Refused(format!("{} is no usable vulnerability database: {why}", place.display()))
    };
    let mut archive = Archive::open(place, MAX_SIZE)?;
    let mut database = Database::default();
    let mut files = Files::new();
    for name in archive.names()? {
        let lower = name.to_lowercase();
        if lower.ends_with(".json") {
            files.insert(name.clone(), archive.read(&name)?);
        } else if let Some(plain) = name.strip_suffix(".gz").filter(|plain| plain.ends_with(".json")) {
            // The names are sorted, so a twin that is not packed has been read.
            if !files.contains_key(plain) {
                let bytes = index::unpack(&name, &archive.read(&name)?).map_err(unusable)?;
                archive.count(bytes.len())?;
                files.insert(plain.to_owned(), bytes);
            }
        } else if let Some((stem, "yaml" | "yml")) = name.rsplit_once('.')
            && !files.contains_key(&format!("{stem}.json"))
        {
            database.note_unread(format!("{name}: only JSON is read, and not YAML"));
        }
    }
    check_indexes(&files).map_err(unusable)?;
    for (name, bytes) in files.iter().filter(|(name, _)| !is_index(name)) {
        database.add_file(name, bytes);
    }
    database.modified = last_change(&files);
    tracing::debug!(files = files.len(), unread = database.unread().len(), "read the advisories");
    if lock(&database.by_name).is_empty() {
        let why = database.unread().into_iter().next();
        return Err(unusable(why.unwrap_or("it has no advisory for Go".into())));
    }
    Ok(database)
}

/// The folder of the database, if the file is this index of one. A zip may have the database in a folder.
fn folder_of_index<'a>(name: &'a str, index: &str) -> Option<&'a str> {
    name.strip_suffix(index).filter(|folder| folder.is_empty() || folder.ends_with('/'))
}

fn is_index(name: &str) -> bool {
    [index::MODULES, index::STATE, index::ALIASES].iter().any(|index| folder_of_index(name, index).is_some())
}

/// Fails for a copy that is cut short.
fn check_indexes(files: &Files) -> Result<(), String> {
    for (name, bytes) in files {
        let Some(folder) = folder_of_index(name, index::MODULES) else { continue };
        for entry in index::modules(bytes)?.iter().flat_map(|module| &module.vulns) {
            let file = format!("{folder}{}", entry.file());
            if !files.contains_key(&file) {
                return Err(format!("it lacks {file}, which its index lists"));
            }
        }
    }
    Ok(())
}

fn last_change(files: &Files) -> Option<Timestamp> {
    let time = |(name, bytes): (&String, &Vec<u8>)| index::modified(name, bytes).ok().flatten();
    files.get_key_value(index::STATE).and_then(time).or_else(|| files.iter().filter_map(time).max())
}
