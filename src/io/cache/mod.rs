//! modclash's own cache. It holds only what can be computed again, so every failure is a miss.
//!
//! Start at [`Cache`], which keeps one file for each entry. Files are slow to open, so `shelves` and
//! `bundle` put many small values into one entry.

pub(super) mod bundle;
pub mod shelves;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::files;
use crate::error::{Error, Result};
use crate::formats::name::numbered_afresh;

/// Part of every key, since another build may work an entry out differently or lay it out otherwise.
const BUILD: &str = env!("MODCLASH_SOURCE_HASH");
const MAX_SIZE: u64 = 256 << 20;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// The cache touches nothing but this subfolder, whatever `MODCLASH_CACHE` names.
const ENTRIES: &str = "modclash-entries";
/// Its length counts what has been written since the last trim. Appending needs no lock.
const TALLY: &str = "written";
const BYTES_PER_MARK: usize = 4096;

#[derive(Clone)]
pub struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    pub fn open() -> Self {
        let folder = match files::path_from_env("MODCLASH_CACHE") {
            Some(folder) => std::path::absolute(folder).ok(),
            None => etcetera::choose_base_strategy().ok().map(|base| base.cache_dir().join("modclash")),
        };
        Self { folder }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Where the entry for `key` lives.
    fn file(&self, key: &[&str]) -> Option<PathBuf> {
        let name = blake3::hash(format!("{BUILD}\0{}", key.join("\0")).as_bytes()).to_hex();
        Some(self.folder()?.join(ENTRIES).join(&name[..32]))
    }

    pub fn get<T: DeserializeOwned>(&self, key: &[&str]) -> Option<T> {
        let payload = self.get_bytes(key)?;
        numbered_afresh(|| postcard::from_bytes(&payload)).ok()
    }

    pub fn put<T: Serialize>(&self, key: &[&str], value: &T) {
        if let Ok(payload) = numbered_afresh(|| postcard::to_stdvec(value)) {
            self.put_bytes(key, &payload);
        }
    }

    pub fn get_bytes(&self, key: &[&str]) -> Option<Vec<u8>> {
        let path = self.file(key)?;
        let mut file = File::open(&path).ok()?;
        let metadata = file.metadata().ok().filter(|metadata| metadata.len() < MAX_SIZE)?;
        let mut bytes = vec![0; metadata.len() as usize];
        file.read_exact(&mut bytes).ok()?;
        let (payload, sum) = bytes.split_last_chunk::<32>()?;
        if checksum(&path, payload) != *sum {
            return None;
        }
        if age(&metadata) > DAY {
            let _ = file.set_modified(SystemTime::now());
        }
        bytes.truncate(payload.len());
        Some(bytes)
    }

    pub fn put_bytes(&self, key: &[&str], payload: &[u8]) {
        if let Some(path) = self.file(key) {
            let _ = self.write_whole(&path, &[payload, &checksum(&path, payload)]);
        }
    }

    fn program_file(&self, key: &[&str]) -> Option<PathBuf> {
        Some(self.file(key)?.with_extension("exe"))
    }

    /// A stored executable, if it is still exactly what was stored.
    pub fn program(&self, key: &[&str]) -> Option<PathBuf> {
        let path = self.program_file(key)?;
        let is_runnable = |metadata: fs::Metadata| cfg!(windows) || files::mode(&metadata) & 0o100 != 0;
        let is_whole = self.get::<[u8; 32]>(key)? == checksum(&path, &fs::read(&path).ok()?);
        (is_whole && fs::metadata(&path).is_ok_and(is_runnable)).then_some(path)
    }

    pub fn put_program(&self, key: &[&str], built: &Path) {
        let (Some(path), Ok(bytes), Ok(metadata)) =
            (self.program_file(key), fs::read(built), fs::metadata(built))
        else {
            return;
        };
        if self
            .write_whole(&path, &[&bytes])
            .and_then(|()| fs::set_permissions(&path, metadata.permissions()))
            .is_ok()
        {
            self.put(key, &checksum(&path, &bytes));
        }
    }

    /// Runs at the same time see the old entry or the new one, never a part.
    fn write_whole(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.persist(path)?;
        self.make_room(parts.iter().map(|part| part.len()).sum());
        Ok(())
    }

    /// Trims the cache when a share of its limit has been written, since that looks at every entry.
    fn make_room(&self, written: usize) {
        let Some(tally) = self.folder().map(|folder| folder.join(ENTRIES).join(TALLY)) else { return };
        let marks = vec![b'.'; written.div_ceil(BYTES_PER_MARK)];
        let count = File::options().create(true).append(true).open(&tally).and_then(|mut file| {
            file.write_all(&marks)?;
            Ok(file.metadata()?.len())
        });
        if count.is_ok_and(|count| count * BYTES_PER_MARK as u64 > MAX_SIZE / 16)
            && fs::remove_file(tally).is_ok()
        {
            self.trim_to(MAX_SIZE);
        }
    }

    /// Deletes the entries that were used longest ago, down to the limit.
    fn trim_to(&self, limit: u64) {
        let Some(Ok(listing)) = self.folder().map(|folder| fs::read_dir(folder.join(ENTRIES))) else {
            return;
        };
        let mut entries: Vec<_> = listing
            .flatten()
            .filter_map(|entry| entry.metadata().ok().map(|data| (age(&data), data.len(), entry.path())))
            .collect();
        entries.sort();
        let mut total = 0;
        for (_, size, path) in entries {
            total += size;
            if total > limit {
                let _ = fs::remove_file(path);
            }
        }
    }

    pub fn clean(&self) -> Result<()> {
        let Some(entries) = self.folder().map(|folder| folder.join(ENTRIES)) else { return Ok(()) };
        match fs::remove_dir_all(&entries) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Error::io("remove", &entries)(error))
            }
            _ => Ok(()),
        }
    }
}

/// The name is part of the sum, so an entry that was copied over another one is a miss too.
fn checksum(path: &Path, payload: &[u8]) -> [u8; 32] {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    blake3::Hasher::new().update(name).update(payload).finalize().into()
}

fn age(metadata: &fs::Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_drops_what_was_used_longest_ago() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: Some(folder.path().to_owned()) };
        for (name, days) in [("old", 9), ("new", 0), ("used again", 20)] {
            cache.put(&[name], &vec![7_u8; 1000]);
            let file = File::options().write(true).open(cache.file(&[name]).unwrap()).unwrap();
            file.set_modified(SystemTime::now() - DAY * days).unwrap();
        }
        assert!(cache.get::<Vec<u8>>(&["used again"]).is_some());
        cache.trim_to(2500);
        let kept = ["old", "new", "used again"].map(|name| cache.get::<Vec<u8>>(&[name]).is_some());
        assert_eq!(kept, [false, true, true]);
    }

    #[test]
    fn writing_brings_an_overfull_cache_back_to_its_limit() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: Some(folder.path().to_owned()) };
        cache.put(&["old"], &0);
        let old = cache.file(&["old"]).unwrap();
        let file = File::options().write(true).open(&old).unwrap();
        file.set_len(MAX_SIZE).and_then(|()| file.set_modified(SystemTime::now() - DAY)).unwrap();
        cache.put(&["new"], &"x".repeat(MAX_SIZE as usize / 16));
        assert!(!old.exists() && cache.get::<String>(&["new"]).is_some());
    }
}
