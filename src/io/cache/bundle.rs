//! Many small things that the last run in a folder read, as one entry of modclash's own cache.
//!
//! Opening and parsing a thousand files of the module cache would be half of a repeated check. A value
//! is used only while the file behind it is the very same, so a bundle never hides what go's cache lacks.

use std::hash::Hash;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::SystemTime;
use std::{fs, thread};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Cache;
use crate::formats::name::numbered_afresh;
use crate::formats::{Map, lock};
use crate::io::crash;

/// Tells a file from one that has taken its place, without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    modified: SystemTime,
    /// What a copy does not carry over, even one that keeps the time.
    identity: [i64; 3],
}

impl Stamp {
    /// `None` if there is no such file. Take it before reading, so that a change between is noticed next time.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        let modified = metadata.modified().unwrap_or_else(|_| SystemTime::now());
        Some(Self { size: metadata.len(), modified, identity: identity(&metadata) })
    }
}

#[cfg(unix)]
fn identity(metadata: &fs::Metadata) -> [i64; 3] {
    use std::os::unix::fs::MetadataExt;
    [metadata.ino() as i64, metadata.ctime(), metadata.ctime_nsec()]
}

#[cfg(not(unix))]
fn identity(metadata: &fs::Metadata) -> [i64; 3] {
    let created = metadata.created().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    created.map_or([0; 3], |created| [0, created.as_secs() as i64, created.subsec_nanos().into()])
}

type Entries<K, S, V> = Map<K, (S, V)>;
type Awaited<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

/// Values by key, each valid under a stamp. They are stored as `Stored` and used as `Live`.
pub struct Bundle<K, S, Stored, Live = Stored> {
    cache: Cache,
    name: String,
    stamp: Arc<dyn Fn(K) -> Option<S> + Send + Sync>,
    /// What the last run left and is still valid, less what this one has asked for.
    unused: Awaited<Mutex<Entries<K, S, Stored>>>,
    used: Mutex<Entries<K, S, Live>>,
    lacked_something: AtomicBool,
}

impl<K, S, Stored, Live> Bundle<K, S, Stored, Live>
where
    K: Copy + Eq + Hash + Serialize + DeserializeOwned + Send + Sync + 'static,
    S: Copy + Eq + Serialize + DeserializeOwned + Send + Sync + 'static,
    Stored: Serialize + DeserializeOwned + Send + 'static,
    Live: Clone,
{
    /// Starts to read it and to compare its stamps, while the caller does something else.
    pub fn open(cache: &Cache, name: String, stamp: impl Fn(K) -> Option<S> + Send + Sync + 'static) -> Self {
        let stamp = Arc::new(stamp);
        let reader = thread::spawn({
            let (cache, name, stamp) = (cache.clone(), name.clone(), stamp.clone());
            move || valid_entries(&cache.get_bytes(&["bundle", &name])?, &*stamp)
        });
        let wait = move || Mutex::new(crash::pass_on(reader.join()).unwrap_or_default());
        let (used, lacked_something) = Default::default();
        let unused: Awaited<_> = LazyLock::new(Box::new(wait));
        Self { cache: cache.clone(), name, stamp, unused, used, lacked_something }
    }

    /// `make` is given the stamp, and the value of the last run if that had the same one.
    pub fn get(&self, key: K, make: impl FnOnce(S, Option<Stored>) -> Option<Live>) -> Option<Live> {
        if let Some((_, value)) = lock(&self.used).get(&key) {
            return Some(value.clone());
        }
        let (stamp, stored) = lock(&self.unused).remove(&key).unzip();
        let (stamp, is_new) = (stamp.or_else(|| (self.stamp)(key))?, stored.is_none());
        let value = make(stamp, stored)?;
        self.lacked_something.fetch_or(is_new, Ordering::Relaxed);
        lock(&self.used).insert(key, (stamp, value.clone()));
        Some(value)
    }

    /// Writes what this run has used, if that is more than was there, or much less, or has changed.
    pub fn save(&self, has_changed: bool, store: impl Fn(&Live) -> Option<Stored>) {
        let used = lock(&self.used);
        if has_changed
            || self.lacked_something.load(Ordering::Relaxed)
            || lock(&self.unused).len() > used.len() / 4
        {
            let entries =
                used.iter().filter_map(|(key, (stamp, value))| Some(((*key, *stamp), store(value)?)));
            self.cache.put(&["bundle", &self.name], &entries.collect::<(Vec<_>, Vec<_>)>());
        }
    }
}

/// The stamps come first, so that the files are looked at while the values are decoded.
fn valid_entries<K, S, V>(bytes: &[u8], stamp: &(impl Fn(K) -> Option<S> + Sync)) -> Option<Entries<K, S, V>>
where
    K: Copy + Eq + Hash + DeserializeOwned + Sync,
    S: Copy + Eq + DeserializeOwned + Sync,
    V: DeserializeOwned,
{
    numbered_afresh(|| {
        let (stamps, values) = postcard::take_from_bytes::<Vec<(K, S)>>(bytes).ok()?;
        let is_current = |(key, old): &(K, S)| stamp(*key) == Some(*old);
        // Not in the pool, whose threads may all be waiting for this.
        thread::scope(|threads| {
            let current = threads.spawn(|| stamps.iter().map(is_current).collect::<Vec<_>>());
            let values: Vec<V> = postcard::from_bytes(values).ok()?;
            let entries = stamps.iter().zip(values).map(|(&(key, stamp), value)| (key, (stamp, value)));
            Some(
                entries
                    .zip(crash::pass_on(current.join()))
                    .filter_map(|(entry, is_current)| is_current.then_some(entry))
                    .collect(),
            )
        })
    })
}
