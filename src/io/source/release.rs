//! What is kept between runs about the source of a release, and under which identity.
//!
//! The files in the module cache may be damaged or edited, and then extracted again. So what is read from a copy
//! is kept for that copy alone. Only a copy that modclash has just had downloaded is known to be as released, and
//! what is read from it is kept by the checksum, for any module cache.

use std::fs;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::scan::Package;
use crate::formats::{Map, Module, Name};
use crate::io::cache::Cache;
use crate::io::cache::shelves::Key;
use crate::io::files;
use crate::io::modules::checksum;

/// What has been read of a module. Folders are given by their paths below its root.
#[derive(Default, Clone, Serialize, Deserialize)]
pub(super) struct Scanned {
    /// `None` where there is no package.
    pub packages: Map<Box<str>, Option<Arc<Package>>>,
    /// The folders with Go files at or below a folder.
    pub below: Map<Box<str>, Vec<String>>,
    /// Hashes of parts of the source, by a hash of what was asked.
    pub digests: Map<Key, Key>,
}

/// One copy of a release in the module cache.
#[derive(Clone, Serialize, Deserialize)]
pub struct Extraction {
    module: Module,
    /// The `h1:` sum of the download.
    pub sum: Name,
    /// The key of all that is read from it.
    pub identity: String,
    /// For a copy that is on the disk and goes by its checksum.
    receipt: Option<Receipt>,
    #[serde(skip)]
    is_damaged: OnceLock<bool>,
    #[serde(skip)]
    is_edited: OnceLock<bool>,
}

/// Says that a copy was as released at some time.
#[derive(Clone, Serialize, Deserialize)]
struct Receipt {
    copy: String,
    time: SystemTime,
}

/// A copy with what has been read of it.
#[derive(Serialize, Deserialize)]
pub struct Release {
    pub(super) extraction: Extraction,
    pub(super) scanned: Scanned,
}

/// `stamps` differ for each time that go extracts a release.
fn name_of_copy(sum: &str, stamps: &str) -> String {
    format!("{sum} {}", &blake3::hash(stamps.as_bytes()).to_hex()[..16])
}

/// Notes that go has just extracted this copy.
pub fn note_download(sum: &str, stamps: &str, cache: &Cache) {
    cache.put(&["downloaded", &name_of_copy(sum, stamps)], &Some(SystemTime::now()));
}

impl Release {
    /// One that is in the module cache.
    pub fn on_disk(module: Module, sum: &str, stamps: &str, cache: &Cache) -> Self {
        let copy = name_of_copy(sum, stamps);
        let downloaded: Option<SystemTime> = cache.get(&["downloaded", &copy]).flatten();
        let extraction = match downloaded {
            Some(time) => Extraction::new(module, sum, sum.to_owned(), Some(Receipt { copy, time })),
            None => Extraction::new(module, sum, copy, None),
        };
        let scanned = cache.get(&["scanned", &extraction.identity]).unwrap_or_default();
        Self { extraction, scanned }
    }

    /// One that is not there. `None` unless an earlier run has had it downloaded.
    pub fn recalled(module: Module, sum: &str, cache: &Cache) -> Option<Self> {
        let scanned = cache.get(&["scanned", sum])?;
        Some(Self { extraction: Extraction::new(module, sum, sum.to_owned(), None), scanned })
    }

    pub fn save(&self, cache: &Cache) {
        cache.put(&["scanned", &self.extraction.identity], &self.scanned);
    }
}

impl Extraction {
    fn new(module: Module, sum: &str, identity: String, receipt: Option<Receipt>) -> Self {
        let (is_damaged, is_edited) = Default::default();
        Self { module, sum: sum.into(), identity, receipt, is_damaged, is_edited }
    }

    pub(super) fn module(&self) -> Module {
        self.module
    }

    /// Whether the files differ from those that go downloaded. It reads all of them.
    pub(super) fn is_damaged(&self, root: &Path) -> bool {
        *self.is_damaged.get_or_init(|| checksum::of_folder(self.module, root) != *self.sum)
    }

    pub(super) fn is_known_to_be_damaged(&self) -> bool {
        self.is_damaged.get() == Some(&true)
    }

    /// Whether the copy goes by its checksum, though a file or a folder of it has changed since the download.
    pub(super) fn is_edited(&self, root: &Path) -> bool {
        let Some(receipt) = &self.receipt else { return false };
        *self.is_edited.get_or_init(|| has_changed_since(root, receipt.time))
    }

    /// Makes later runs keep what they read of this copy for it alone.
    pub(super) fn withdraw_receipt(&self, cache: &Cache) {
        if let Some(receipt) = &self.receipt {
            cache.put(&["downloaded", &receipt.copy], &None::<SystemTime>);
        }
    }
}

fn has_changed_since(root: &Path, time: SystemTime) -> bool {
    walkdir::WalkDir::new(root).into_iter().any(|entry| {
        let changed =
            entry.ok().and_then(|entry| files::last_change(&fs::symlink_metadata(entry.path()).ok()?));
        changed.is_none_or(|changed| changed > time)
    })
}
