//! Values that are keyed by content, stored many to an entry of the cache since files are slow to open.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Cache;
use crate::formats::name::numbered_afresh;
use crate::formats::{Map, Name, Set, lock};

/// A hash that stands for all that a value depends on.
pub type Key = [u8; 16];

/// On a fuller shelf, what this run has not used makes room.
const MAX_KEYS: usize = 20_000;
const MAX_BYTES: usize = 32 << 20;

pub fn key_of(hasher: &blake3::Hasher) -> Key {
    *hasher.finalize().as_bytes().first_chunk().expect("a hash has 32 bytes")
}

/// The values stay encoded until they are asked for.
#[derive(Default)]
struct Shelf {
    places: Map<Key, (usize, usize)>,
    bytes: Vec<u8>,
    used: Set<Key>,
    has_grown: bool,
}

pub struct Shelves {
    cache: Cache,
    /// What is on them, and all that it depends on besides its key.
    label: String,
    open: Mutex<Map<Name, Arc<Mutex<Option<Shelf>>>>>,
}

impl Shelves {
    pub fn new(cache: &Cache, label: String) -> Self {
        Self { cache: cache.clone(), label, open: Mutex::default() }
    }

    fn with<T>(&self, name: Name, work: impl FnOnce(&mut Shelf) -> T) -> T {
        let slot = lock(&self.open).entry(name).or_default().clone();
        let read = || {
            let mut bytes = self.cache.get_bytes(&[&self.label, &name])?;
            let (places, values) = postcard::take_from_bytes(&bytes).ok()?;
            bytes.drain(..bytes.len() - values.len());
            Some(Shelf { places, bytes, ..Shelf::default() })
        };
        work(lock(&slot).get_or_insert_with(|| read().unwrap_or_default()))
    }

    /// One answer for each key.
    pub fn get_all<T: DeserializeOwned>(&self, shelf: Name, keys: &[Key]) -> Vec<Option<T>> {
        self.with(shelf, |shelf| {
            shelf.used.extend(keys);
            let value = |key: &Key| {
                let (start, end) = *shelf.places.get(key)?;
                numbered_afresh(|| postcard::from_bytes(shelf.bytes.get(start..end)?).ok())
            };
            keys.iter().map(value).collect()
        })
    }

    pub fn has(&self, shelf: Name, key: Key) -> bool {
        self.with(shelf, |shelf| shelf.places.contains_key(&key))
    }

    pub fn get<T: DeserializeOwned>(&self, shelf: Name, key: Key) -> Option<T> {
        self.get_all(shelf, &[key]).pop()?
    }

    pub fn put<T: Serialize>(&self, shelf: Name, key: Key, value: &T) {
        let Ok(bytes) = numbered_afresh(|| postcard::to_stdvec(value)) else { return };
        self.with(shelf, |shelf| {
            shelf.insert(key, &bytes);
            shelf.used.insert(key);
            shelf.has_grown = true;
        });
    }

    pub fn save(&self) {
        let save = |(name, slot): (&Name, &Arc<Mutex<Option<Shelf>>>)| {
            let shelf = lock(slot).take().filter(|shelf| shelf.has_grown)?.trimmed();
            let places = postcard::to_stdvec(&shelf.places).ok()?;
            self.cache.put_bytes(&[&self.label, name], &[places, shelf.bytes].concat());
            Some(())
        };
        lock(&self.open).par_iter().for_each(|entry| _ = save(entry));
    }
}

impl Shelf {
    fn insert(&mut self, key: Key, value: &[u8]) {
        self.places.insert(key, (self.bytes.len(), self.bytes.len() + value.len()));
        self.bytes.extend(value);
    }

    fn trimmed(self) -> Self {
        if self.places.len() <= MAX_KEYS && self.bytes.len() <= MAX_BYTES {
            return self;
        }
        let mut kept = Self::default();
        for (key, (start, end)) in self.places.iter().filter(|(key, _)| self.used.contains(*key)) {
            kept.insert(*key, &self.bytes[*start..*end]);
        }
        kept
    }
}
