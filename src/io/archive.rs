//! The files of a folder or of a zip, within a limit on their size.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use zip::ZipArchive;
use zip::result::ZipError;

use super::files;
use crate::error::{Error, Result};

pub struct Archive {
    place: PathBuf,
    /// Absent for a folder.
    zip: Option<ZipArchive<File>>,
    limit: u64,
    used: u64,
}

impl Archive {
    /// `limit` is for all files that are read, together and unpacked.
    pub fn open(place: &Path, limit: u64) -> Result<Self> {
        let mut zip = None;
        if !place.is_dir() {
            let file = File::open(place).map_err(Error::io("read", place))?;
            zip = Some(ZipArchive::new(file).map_err(|error| broken(place, &error))?);
        }
        Ok(Self { place: place.to_owned(), zip, limit, used: 0 })
    }

    /// The paths from the top, sorted and with forward slashes. What starts with a dot, such as .git, is left out.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut names = match &self.zip {
            Some(zip) => {
                let names: Result<_, ZipError> =
                    zip.file_names().map(|name| name.map(String::from)).collect();
                names.map_err(|error| broken(&self.place, &error))?
            }
            None => self.names_in_folder()?,
        };
        names.retain(|name| !name.ends_with('/') && !name.split('/').any(is_hidden));
        names.sort();
        Ok(names)
    }

    fn names_in_folder(&self) -> Result<Vec<String>> {
        let walk = WalkDir::new(&self.place).follow_links(true).min_depth(1).into_iter();
        let mut names = Vec::new();
        for entry in walk.filter_entry(|entry| !is_hidden(&entry.file_name().to_string_lossy())) {
            let entry = entry.map_err(|error| Error::io("read", &self.place)(error.into()))?;
            if entry.file_type().is_file() {
                names.push(files::relative(entry.path(), &self.place));
            }
        }
        Ok(names)
    }

    pub fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        let (path, room) = (self.place.join(name), self.limit - self.used);
        let mut bytes = Vec::new();
        let source: Box<dyn Read> = match &mut self.zip {
            Some(zip) => Box::new(zip.by_name(name).map_err(|error| broken(&self.place, &error))?),
            None => Box::new(File::open(&path).map_err(Error::io("read", &path))?),
        };
        source.take(room + 1).read_to_end(&mut bytes).map_err(Error::io("read", &path))?;
        self.count(bytes.len())?;
        Ok(bytes)
    }

    /// Counts these bytes towards the limit.
    pub fn count(&mut self, size: usize) -> Result<()> {
        if self.used + size as u64 > self.limit {
            let (place, limit) = (self.place.display(), self.limit >> 20);
            return Err(Error::Refused(format!("{place} holds more than the limit of {limit} MiB")));
        }
        self.used += size as u64;
        Ok(())
    }
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && name != "." && name != ".."
}

fn broken(place: &Path, error: &ZipError) -> Error {
    Error::Refused(format!("{} is no folder and no whole zip: {error}", place.display()))
}
