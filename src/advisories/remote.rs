//! Go's database on a server. Only the index and entries by their id are asked for, never a module path.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use jiff::Timestamp;
use serde::de::IgnoredAny;
use url::Url;

use super::{Database, MAX_SIZE, at_or_below, index};
use crate::error::{Error, Result};
use crate::formats::advisory::is_among;
use crate::formats::text::decode;
use crate::formats::{Name, Set, lock};
use crate::io::cache::Cache;
use crate::io::web::Server;
use crate::io::web::credentials::redact_settings;
use crate::io::{crash, progress};

const REQUESTS_AT_ONCE: usize = 8;

/// A file's contents, or why they cannot be had.
type Contents = Result<Vec<u8>, String>;

pub struct Remote {
    mirror: Mirror,
    /// The time in index/db.json.
    modified: Option<Timestamp>,
    index: BTreeMap<&'static str, Vec<index::Entry>>,
    aliases: OnceLock<Result<Vec<index::Entry>, String>>,
    fetched: Mutex<Set<String>>,
}

/// The files of a server, and the copies of them in the cache.
struct Mirror {
    address: Url,
    /// Absent when downloads are off.
    server: Option<Server>,
    cache: Cache,
    /// It has only `.json.gz` files, which are all that govulncheck asks for.
    is_packed: AtomicBool,
}

pub fn open(address: Url, offline: bool, timeout: Duration) -> Result<Database> {
    let shown = redact_settings(address.as_str().trim_end_matches('/'), address.as_str());
    let remote = Remote::open(address, offline, timeout).map_err(|why| {
        let problem = format!("the vulnerability database at {shown} cannot be read: {why}");
        Error::advised(problem, "check the network, or name a copy with --db")
    })?;
    Ok(Database { modified: remote.modified, remote: Some(remote), ..Database::default() })
}

impl Mirror {
    /// A copy in the cache is taken if `is_current` says so, and offline in any case.
    fn file(&self, name: &str, is_current: impl Fn(&[u8]) -> bool) -> Contents {
        let key = ["advisories", self.address.as_str(), name];
        let copy = self.cache.get_bytes(&key);
        let Some(server) = &self.server else {
            return copy.ok_or(format!("{name} is not in the cache, and downloads are off"));
        };
        if let Some(copy) = copy.filter(|copy| is_current(copy)) {
            return Ok(copy);
        }
        let bytes = self.download(server, name)?;
        let text = decode(&bytes).unwrap_or_default();
        match serde_json::from_str::<IgnoredAny>(&text) {
            Ok(_) => self.cache.put_bytes(&key, &bytes),
            Err(error) if error.is_eof() => return Err(format!("{name} is cut short")),
            // Whoever reads it says what is wrong.
            Err(_) => {}
        }
        Ok(bytes)
    }

    fn download(&self, server: &Server, name: &str) -> Contents {
        if !self.is_packed.load(Ordering::Relaxed)
            && let Some(bytes) = server.get(name, MAX_SIZE)?
        {
            return Ok(bytes);
        }
        let packed = format!("{name}.gz");
        let bytes = server.get(&packed, MAX_SIZE)?.ok_or(format!("the server does not have {name}"))?;
        self.is_packed.fetch_or(name == index::STATE, Ordering::Relaxed);
        index::unpack(&packed, &bytes)
    }
}

/// Whether an index is as recent as index/db.json says. A mirror may serve a new time beside an old index.
fn reaches<'a>(entries: impl Iterator<Item = &'a index::Entry>, modified: Option<Timestamp>) -> bool {
    modified.is_some() && entries.filter_map(index::Entry::modified).max() >= modified
}

impl Remote {
    fn open(address: Url, offline: bool, timeout: Duration) -> Result<Self, String> {
        let server = if offline { None } else { Some(Server::new(&address, timeout)?) };
        let mirror = Mirror { address, server, cache: Cache::open(), is_packed: AtomicBool::new(false) };
        let state =
            progress::during("asking the vulnerability database", || mirror.file(index::STATE, |_| false))?;
        let modified = index::modified(index::STATE, &state)?;
        let is_current = |bytes: &[u8]| {
            let modules = index::modules(bytes).unwrap_or_default();
            reaches(modules.iter().flat_map(|module| &module.vulns), modified)
        };
        let mut index: BTreeMap<&str, Vec<index::Entry>> = BTreeMap::new();
        for module in index::modules(&mirror.file(index::MODULES, is_current)?)? {
            index.entry(Name::from(&module.path).as_str()).or_default().extend(module.vulns);
        }
        Ok(Self { mirror, modified, index, aliases: OnceLock::new(), fetched: Mutex::default() })
    }

    /// Whether an entry has this id or alias.
    pub fn lists(&self, id: &str) -> Result<bool, String> {
        if self.index.values().flatten().any(|entry| entry.id.eq_ignore_ascii_case(id)) {
            return Ok(true);
        }
        let entries = self.aliases.get_or_init(|| self.read_aliases()).as_ref().map_err(String::clone)?;
        Ok(entries.iter().any(|entry| is_among(id, &entry.id, entry.aliases.as_deref().unwrap_or_default())))
    }

    fn read_aliases(&self) -> Result<Vec<index::Entry>, String> {
        let parse = |bytes: &[u8]| index::parse::<Vec<index::Entry>>(index::ALIASES, bytes);
        let is_current = |bytes: &[u8]| parse(bytes).is_ok_and(|all| reaches(all.iter(), self.modified));
        parse(&self.mirror.file(index::ALIASES, is_current)?)
    }

    fn entry(&self, entry: &index::Entry) -> Contents {
        let (name, listed) = (entry.file(), entry.modified());
        let is_as_listed = |bytes: &[u8]| index::modified(&name, bytes).is_ok_and(|time| time >= listed);
        let bytes = self.mirror.file(&name, |bytes| listed.is_some() && is_as_listed(bytes))?;
        if self.mirror.server.is_none() && listed.is_some() && !is_as_listed(&bytes) {
            return Err(format!("the cache has only an older {name}, and downloads are off"));
        }
        Ok(bytes)
    }

    /// After one failure the run has no answer anyway, so it stops there.
    fn entries(&self, entries: &[&index::Entry]) -> Vec<(String, Contents)> {
        let mut files = Vec::new();
        for entry in entries {
            let contents = self.entry(entry);
            let has_failed = contents.is_err();
            files.push((entry.file(), contents));
            if has_failed {
                break;
            }
        }
        files
    }

    /// Hands each entry of these modules to `take`, unless an earlier call has. Two threads may ask for one
    /// module, so the second waits until its entries have been taken.
    pub fn fetch(&self, paths: &[Name], take: impl Fn(&str, Contents)) {
        let mut fetched = lock(&self.fetched);
        let listed = paths.iter().flat_map(|path| at_or_below(&self.index, *path)).flatten();
        let entries: Vec<&index::Entry> = listed.filter(|entry| fetched.insert(entry.id.clone())).collect();
        if entries.is_empty() {
            return;
        }
        let files: Vec<(String, Contents)> = progress::during("fetching advisories", || {
            std::thread::scope(|threads| {
                let shares = entries.chunks(entries.len().div_ceil(REQUESTS_AT_ONCE));
                let workers: Vec<_> = shares.map(|share| threads.spawn(|| self.entries(share))).collect();
                workers.into_iter().flat_map(|worker| crash::pass_on(worker.join())).collect()
            })
        });
        for (name, contents) in files {
            take(&name, contents);
        }
    }
}
