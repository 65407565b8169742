//! Go's database on a server. Only the index and entries by their id are asked for, never a module path.

use std::sync::Mutex;
use std::time::Duration;

use super::{Database, MAX_SIZE, index};
use crate::error::{Error, Result};
use crate::formats::{Map, Name, Set, lock};
use crate::io::cache::Cache;
use crate::io::crash;
use crate::io::credentials::redact_settings;
use crate::io::progress;
use crate::io::web::Server;

const REQUESTS_AT_ONCE: usize = 8;

pub struct Remote {
    address: String,
    /// Absent when downloads are off.
    server: Option<Server>,
    cache: Cache,
    index: Map<Name, Vec<index::Entry>>,
    fetched: Mutex<Set<String>>,
}

pub fn open(address: &str, offline: bool, timeout: Duration) -> Result<Database> {
    let server = (!offline).then(|| Server::new(address, timeout));
    let mut remote = Remote {
        address: address.to_owned(),
        server,
        cache: Cache::open(),
        index: Map::default(),
        fetched: Mutex::default(),
    };
    let unusable = |why: String| {
        let problem = format!(
            "the vulnerability database at {} cannot be read: {why}",
            redact_settings(address, address)
        );
        Error::advised(problem, "check the network, or name a copy with --db")
    };
    let key = ["advisories", address, index::STATE];
    let state = match &remote.server {
        Some(server) => {
            progress::during("asking the vulnerability database", || server.get(index::STATE, MAX_SIZE))
        }
        None => remote.cache.get_bytes(&key).ok_or("it is not in the cache, and downloads are off".into()),
    };
    let state = state.map_err(unusable)?;
    let modified =
        index::modified(&state).ok_or_else(|| unusable(format!("{} has no time", index::STATE)))?;
    let listed = remote
        .file(index::MODULES, &modified.to_string())
        .and_then(|bytes| index::modules(&bytes))
        .map_err(unusable)?;
    remote.cache.put_bytes(&key, &state);
    for module in listed {
        remote.index.entry(Name::from(&module.path)).or_default().extend(module.vulns);
    }
    Ok(Database { remote: Some(remote), modified: Some(modified), ..Database::default() })
}

impl Remote {
    pub fn lists(&self, id: &str) -> bool {
        self.index.values().flatten().any(|entry| entry.id.eq_ignore_ascii_case(id))
    }

    /// A file is fetched again only when the index gives it another time.
    fn file(&self, name: &str, modified: &str) -> Result<Vec<u8>, String> {
        let key = ["advisories", &self.address, name, modified];
        if let Some(bytes) = self.cache.get_bytes(&key) {
            return Ok(bytes);
        }
        let bytes = self
            .server
            .as_ref()
            .ok_or(format!("{name} is not in the cache, and downloads are off"))?
            .get(name, MAX_SIZE)?;
        match serde_json::from_slice::<serde::de::IgnoredAny>(&bytes) {
            Ok(_) => self.cache.put_bytes(&key, &bytes),
            Err(error) if error.is_eof() => return Err(format!("{name} is cut short")),
            Err(_) => {}
        }
        Ok(bytes)
    }

    /// The entries for these modules that have not been handed out before, each by its file.
    pub fn entries_for(&self, paths: &[Name]) -> Vec<(String, Result<Vec<u8>, String>)> {
        let entries = paths.iter().filter_map(|path| self.index.get(path)).flatten();
        let entries: Vec<&index::Entry> =
            entries.filter(|entry| lock(&self.fetched).insert(entry.id.clone())).collect();
        // After one failure the run has no answer anyway.
        let fetch = |share: &[&index::Entry]| {
            let mut has_failed = false;
            let files = share.iter().map_while(|entry| {
                (!has_failed).then(|| {
                    (
                        entry.file(),
                        self.file(&entry.file(), &entry.modified).inspect_err(|_| has_failed = true),
                    )
                })
            });
            files.collect::<Vec<_>>()
        };
        progress::during("fetching advisories", || {
            std::thread::scope(|threads| {
                let shares = entries.chunks(entries.len().div_ceil(REQUESTS_AT_ONCE).max(1));
                let workers: Vec<_> = shares.map(|share| threads.spawn(|| fetch(share))).collect();
                workers.into_iter().flat_map(|worker| crash::pass_on(worker.join())).collect()
            })
        })
    }
}
