//! The JSON files of a folder or of a zip, within a limit on their size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::files;
use crate::error::{Error, Result};

/// Each by its name from the top, with forward slashes. `limit` is for all of them together, unpacked.
pub fn json_files(place: &Path, limit: u64) -> Result<Vec<(String, Vec<u8>)>> {
    let (mut found, mut room) = (Vec::new(), limit);
    let mut take = |name: String, source: &mut dyn Read| {
        let mut bytes = Vec::new();
        source.take(room + 1).read_to_end(&mut bytes).map_err(Error::io("read", &place.join(&name)))?;
        let too_large = || {
            Error::Refused(format!("{} holds more than the limit of {} MiB", place.display(), limit >> 20))
        };
        room = room.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        found.push((name, bytes));
        Ok(())
    };
    if place.is_dir() {
        for entry in walkdir::WalkDir::new(place).follow_links(true).max_depth(2).sort_by_file_name() {
            let entry = entry.map_err(|error| Error::io("read", place)(error.into()))?;
            if entry.file_type().is_file() && entry.path().extension().is_some_and(|kind| kind == "json") {
                take(
                    files::relative(entry.path(), place),
                    &mut File::open(entry.path()).map_err(Error::io("read", entry.path()))?,
                )?;
            }
        }
    } else {
        let broken = |error: zip::result::ZipError| {
            Error::Refused(format!("{} is no folder and no whole zip: {error}", place.display()))
        };
        let mut archive =
            zip::ZipArchive::new(File::open(place).map_err(Error::io("read", place))?).map_err(broken)?;
        for index in 0..archive.len() {
            let mut file = archive.by_index(index).map_err(broken)?;
            let name = String::from_utf8_lossy(file.name_raw()).into_owned();
            if name.ends_with(".json") {
                take(name, &mut file)?;
            }
        }
    }
    Ok(found)
}
