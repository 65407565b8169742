//! The one way to read Go source: a folder, with edits laid over it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::edits::EditedFiles;
use crate::error::{Error, Result};
use crate::formats::header::{self, Header};
use crate::formats::{Name, distinct};
use crate::io::files;

/// Most files have their imports within this many bytes.
const USUAL_HEADER: usize = 4096;

#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    edits: EditedFiles,
}

impl Folder {
    /// For code that no scenario edits, such as the standard library.
    pub fn on_disk(path: PathBuf) -> Self {
        Self::edited(path, EditedFiles::default())
    }

    pub(super) fn edited(path: PathBuf, edits: EditedFiles) -> Self {
        Self { path, edits }
    }

    /// Where it is, for naming its files. Reading them from there would miss the edits.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The names of the files that go does not pass over, sorted.
    pub fn names(&self) -> Result<Vec<String>> {
        files::source_names(&self.path)
    }

    /// The files that `//go:embed` could match, by their paths from here.
    pub fn names_below(&self) -> Vec<String> {
        files::names_below(&self.path)
    }

    /// The text of a file. go itself complains about one that is not UTF-8.
    pub fn read(&self, name: &str) -> Result<String> {
        self.bytes(name).map(files::lossy_text)
    }

    pub fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path.join(name);
        match self.edits.get(&path) {
            Some(edited) => Ok(edited.new.clone().into_bytes()),
            None => files::read_bytes(&path),
        }
    }

    /// The distinct build constraints of the Go files that are not tests.
    pub fn conditions(&self) -> Result<Vec<Name>> {
        let (mut conditions, mut buffer) = (Vec::new(), Vec::new());
        for name in self.names()?.iter().filter(|name| name.ends_with(".go") && !name.ends_with("_test.go")) {
            let header = self.header(name, &mut buffer).map_err(Error::io("read", &self.path.join(name)))?;
            conditions.push(Name::from(&header.condition(name)));
        }
        Ok(distinct(conditions))
    }

    /// Reads a Go file only as far as its imports. `buffer` serves one file after another.
    pub(super) fn header(&self, name: impl AsRef<Path>, buffer: &mut Vec<u8>) -> io::Result<Header> {
        let path = self.path.join(name);
        if let Some(edited) = self.edits.get(&path) {
            return Ok(header::scan(edited.new.as_bytes()));
        }
        let mut file = File::open(path)?;
        let mut filled = 0;
        let mut wanted = USUAL_HEADER;
        loop {
            buffer.resize(wanted, 0);
            let read = file.read(&mut buffer[filled..])?;
            filled += read;
            let header = header::scan(&buffer[..filled]);
            if !header.reached_end || read == 0 {
                return Ok(header);
            }
            wanted = wanted.max(filled * 4);
        }
    }
}
