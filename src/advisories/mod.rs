//! Known vulnerabilities, from Go's database in its forms or from the reports of scanners.
//!
//! Either source gives a [`Database`]. A reader drops nothing: what it understands becomes an advisory, each
//! finding of a report also becomes a [`Sighting`], and the rest is listed in [`Database::unread`].

mod files;
mod index;
mod remote;
mod scanners;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use jiff::Timestamp;
pub use scanners::{Evidence, Scanned, Sighting};
use url::Url;

use crate::error::{Error, Result};
use crate::formats::advisory::Advisory;
use crate::formats::module::split_major;
use crate::formats::{Name, Set, lock, osv};
use crate::io::web::credentials::redact_settings;

pub const PUBLIC_DATABASE: &str = "https://vuln.go.dev";
/// For a whole database after unpacking, and for one file from a server.
const MAX_SIZE: u64 = 256 << 20;

#[derive(Default)]
pub struct Database {
    /// By the module or package that an entry names, and then by id.
    by_name: Mutex<BTreeMap<&'static str, BTreeMap<Name, Advisory>>>,
    /// The ids and aliases of all entries that were read, in capitals. Withdrawn ones count too.
    ids: Mutex<Set<String>>,
    /// Its entries are fetched only for the modules that are asked about.
    remote: Option<remote::Remote>,
    /// For a database, the time of its last change.
    pub modified: Option<Timestamp>,
    /// For the reports of scanners, their findings.
    pub sightings: Option<Vec<Sighting>>,
    /// What could not be understood, each with the reason.
    unread: Mutex<Vec<String>>,
    /// Why an entry could not be fetched.
    failure: Mutex<Option<String>>,
}

impl Database {
    /// `place` is an address, or a folder or a zip as seen from `folder`.
    pub fn open(place: &str, folder: &Path, offline: bool, timeout: Duration) -> Result<Self> {
        if !place.contains("://") {
            return files::open(&folder.join(place));
        }
        let refuse = |why: &str| {
            // Where the address is malformed, a password may hold any character.
            let shown = place.rsplit_once('@').map_or(place.to_owned(), |(_, rest)| format!("…://{rest}"));
            let problem = format!("{} is no address of a database: {why}", redact_settings(&shown, place));
            Error::advised(problem, "it may be https://HOST/PATH, file:///PATH, or a plain path")
        };
        let address = Url::parse(place).map_err(|error| refuse(&error.to_string()))?;
        match address.scheme() {
            "http" | "https" => remote::open(address, offline, timeout),
            "file" => files::open(&address.to_file_path().map_err(|()| refuse("it names another host"))?),
            _ => Err(refuse("its scheme is not known")),
        }
    }

    pub fn of_reports(reports: &[PathBuf]) -> Result<Self> {
        scanners::read(reports)
    }

    /// Gets the entries of these modules in one go.
    pub fn fetch(&self, paths: &[Name]) {
        let Some(remote) = &self.remote else { return };
        remote.fetch(paths, |file, contents| match contents {
            Ok(bytes) => self.add_file(file, &bytes),
            Err(why) => *lock(&self.failure) = Some(why),
        });
    }

    /// The advisories of a module, by id. An entry may name a package in the place of its module, and it
    /// counts if `has_package` says that this module provides that.
    pub fn advisories_for(&self, path: Name, has_package: &dyn Fn(Name) -> bool) -> Vec<Advisory> {
        self.fetch(&[path]);
        let candidates: Vec<Advisory> =
            at_or_below(&lock(&self.by_name), path).flat_map(BTreeMap::values).cloned().collect();
        let mut by_id: BTreeMap<Name, Advisory> = BTreeMap::new();
        for mut advisory in candidates {
            if advisory.path != path && !has_package(advisory.path) {
                continue;
            }
            advisory.fixed_elsewhere.retain(|other| *other != path);
            advisory.path = path;
            by_id.entry(advisory.id).and_modify(|known| known.merge(&advisory)).or_insert(advisory);
        }
        by_id.into_values().collect()
    }

    /// The advisories that name exactly this module.
    pub fn advisories_naming(&self, path: Name) -> Vec<Advisory> {
        self.advisories_for(path, &|_| false)
    }

    /// What the scanners have seen of an advisory in a module.
    pub fn sightings_of(&self, id: Name, path: Name) -> impl Iterator<Item = &Sighting> {
        let all = self.sightings.iter().flatten();
        all.filter(move |sighting| sighting.id == id && sighting.path == path && !sighting.is_ignored)
    }

    /// Whether some entry has this id or alias, for whatever module.
    pub fn knows(&self, id: &str) -> bool {
        if lock(&self.ids).contains(&id.to_uppercase()) {
            return true;
        }
        match self.remote.as_ref().map(|remote| remote.lists(id)) {
            Some(Ok(is_listed)) => is_listed,
            Some(Err(why)) => {
                self.note_unread(why);
                false
            }
            None => false,
        }
    }

    pub fn unread(&self) -> Vec<String> {
        lock(&self.unread).clone()
    }

    /// Fails if an entry that was needed could not be fetched.
    pub fn check(&self) -> Result<()> {
        match &*lock(&self.failure) {
            Some(why) => {
                Err(Error::Refused(format!("the vulnerability database could not be read in full: {why}")))
            }
            None => Ok(()),
        }
    }

    pub fn note_unread(&self, why: String) {
        let mut unread = lock(&self.unread);
        if !unread.contains(&why) {
            unread.push(why);
        }
    }

    fn add_file(&self, name: &str, bytes: &[u8]) {
        match index::parse::<osv::Entry>(name, bytes) {
            Ok(entry) if entry.is_osv() => self.add_entry(&entry),
            Ok(_) => self.note_unread(format!("{name}: it has an id, and is no OSV entry")),
            Err(why) => self.note_unread(why),
        }
    }

    fn add_entry(&self, entry: &osv::Entry) {
        self.note_ids(&entry.id, entry.aliases.as_deref().unwrap_or_default());
        for advisory in entry.advisories() {
            self.add(advisory);
        }
    }

    fn note_ids(&self, id: &str, aliases: &[String]) {
        let mut ids = lock(&self.ids);
        ids.insert(id.to_uppercase());
        ids.extend(aliases.iter().map(|alias| alias.to_uppercase()));
    }

    fn add(&self, advisory: Advisory) {
        let mut by_name = lock(&self.by_name);
        let by_id = by_name.entry(advisory.path.as_str()).or_default();
        by_id.entry(advisory.id).and_modify(|known| known.merge(&advisory)).or_insert(advisory);
    }
}

/// What a map has for a module, and for the names that could be packages of it. Another major is none.
fn at_or_below<'a, T>(map: &'a BTreeMap<&'static str, T>, path: Name) -> impl Iterator<Item = &'a T> {
    let path = path.as_str();
    let with_prefix = map.range(path..).take_while(move |(name, _)| name.starts_with(path));
    let is_inside = move |name: &str| name[path.len()..].starts_with('/') && split_major(name).0 != path;
    with_prefix.filter(move |(name, _)| **name == path || is_inside(name)).map(|(_, value)| value)
}
