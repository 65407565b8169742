//! Known vulnerabilities: Go's database in its forms, and the reports of scanners.

mod files;
mod index;
mod remote;
mod scanners;

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use jiff::Timestamp;

use crate::error::{Error, Result};
use crate::formats::advisory::{Advisory, Osv};
use crate::formats::text::decode;
use crate::formats::{Map, Name, Set, lock};

pub const PUBLIC_DATABASE: &str = "https://vuln.go.dev";
/// For a whole database after unpacking, and for one file from a server.
const MAX_SIZE: u64 = 256 << 20;

#[derive(Default)]
pub struct Database {
    by_path: Mutex<Map<Name, Vec<Advisory>>>,
    /// Its entries are fetched only for the modules that are asked about.
    remote: Option<remote::Remote>,
    /// For a database, the time of its last change.
    pub modified: Option<Timestamp>,
    /// For the reports of scanners, the ids that they found. Other entries only show what to avoid.
    pub found: Option<Set<Name>>,
    /// The ids for which a scanner saw the affected code called.
    pub called: Set<Name>,
    /// Entries that could not be understood, each with the reason.
    pub malformed: Mutex<Vec<String>>,
    /// Why an entry could not be fetched.
    failure: Mutex<Option<String>>,
}

impl Database {
    /// `place` is an address, or a folder or a zip as seen from `folder`.
    pub fn open(place: &str, folder: &Path, offline: bool, timeout: Duration) -> Result<Self> {
        match place.split_once("://") {
            Some(("http" | "https", _)) => remote::open(place, offline, timeout),
            Some(("file", path)) => files::open(Path::new(path)),
            _ => files::open(&folder.join(place)),
        }
    }

    pub fn of_reports(reports: &[impl AsRef<Path>]) -> Result<Self> {
        let mut database = Self { found: Some(Set::default()), ..Self::default() };
        reports.iter().try_for_each(|report| scanners::read(report.as_ref(), &mut database))?;
        Ok(database)
    }

    /// Gets the entries of these modules in one go.
    pub fn fetch(&self, paths: &[Name]) {
        for (id, entry) in self.remote.iter().flat_map(|remote| remote.entries_for(paths)) {
            match entry {
                Ok(bytes) => self.add_file(&id, &bytes),
                Err(why) => *lock(&self.failure) = Some(why),
            }
        }
    }

    pub fn advisories_for(&self, path: Name) -> Vec<Advisory> {
        self.fetch(&[path]);
        let mut advisories = lock(&self.by_path).get(&path).cloned().unwrap_or_default();
        advisories.sort_by_key(|advisory| advisory.id);
        advisories
    }

    /// Of a server's entries, the aliases are known only for those that have been fetched.
    pub fn knows(&self, id: &str) -> bool {
        lock(&self.by_path).values().flatten().any(|advisory| advisory.is_called(id))
            || self.remote.as_ref().is_some_and(|remote| remote.lists(id))
    }

    /// Fails if an entry that was needed could not be fetched.
    pub fn check(&self) -> Result<()> {
        lock(&self.failure).clone().map_or(Ok(()), |why| {
            Err(Error::Refused(format!("the vulnerability database could not be read in full: {why}")))
        })
    }

    fn add_file(&self, name: &str, bytes: &[u8]) {
        match serde_json::from_str::<Osv>(&decode(bytes)) {
            Ok(entry) => self.add_entry(&entry),
            Err(error) => lock(&self.malformed).push(format!("{name}: {error}")),
        }
    }

    fn add_entry(&self, entry: &Osv) {
        match entry.advisories() {
            Ok(advisories) => advisories.into_iter().for_each(|advisory| self.add(advisory)),
            Err(why) => lock(&self.malformed).push(format!("{}: {why}", entry.id)),
        }
    }

    fn add(&self, advisory: Advisory) {
        lock(&self.by_path).entry(advisory.path).or_default().push(advisory);
    }
}
