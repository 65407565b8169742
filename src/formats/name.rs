//! Interned paths and file names.

use std::borrow::Cow;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use rustc_hash::FxBuildHasher;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Map, lock};

/// A module path, an import path or a file name. It is cheap to copy, to hash and to test for equality.
#[derive(Clone, Copy)]
pub struct Name(&'static Entry);

struct Entry {
    text: &'static str,
    /// Of the text and not of the address, so that maps have the same order in every run.
    hash: u64,
    parent: OnceLock<Option<Name>>,
}

/// Enough to keep the threads that scan source files out of each other's way.
const SHARDS: usize = 32;

static INTERNED: [Mutex<Map<&str, Name>>; SHARDS] =
    [const { Mutex::new(Map::with_hasher(FxBuildHasher)) }; SHARDS];

impl Name {
    fn intern(text: &str, keep: impl FnOnce() -> &'static str) -> Self {
        let hash = FxBuildHasher.hash_one(text);
        // The map itself goes by the highest and the lowest bits.
        let mut shard = lock(&INTERNED[(hash >> 32) as usize % SHARDS]);
        if let Some(known) = shard.get(text) {
            return *known;
        }
        let name = Self(Box::leak(Box::new(Entry { text: keep(), hash, parent: OnceLock::new() })));
        shard.insert(name.as_str(), name);
        name
    }

    pub fn as_str(self) -> &'static str {
        self.0.text
    }

    /// The path and each shorter one up to a slash: the modules that could provide it.
    pub fn prefixes(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |name| name.parent())
    }

    fn parent(self) -> Option<Self> {
        *self
            .0
            .parent
            .get_or_init(|| self.as_str().rsplit_once('/').map(|(head, _)| Self::intern(head, || head)))
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::intern(text, || String::from(text).leak())
    }
}

impl From<&String> for Name {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&Cow<'_, str>> for Name {
    fn from(text: &Cow<'_, str>) -> Self {
        Self::from(&**text)
    }
}

impl Default for Name {
    fn default() -> Self {
        "".into()
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        self.0.text
    }
}

impl AsRef<Path> for Name {
    fn as_ref(&self) -> &Path {
        self.0.text.as_ref()
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Name {}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        self.0.text == *other
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.0.text.cmp(other.0.text) }
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.text.fmt(f)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.0.text, f)
    }
}

/// A binary format spells each name once, and from then on gives its number.
#[derive(Serialize, Deserialize)]
enum Mention<'a> {
    First(&'a str),
    Again(usize),
}

thread_local! {
    static WRITTEN: RefCell<Map<Name, usize>> = RefCell::default();
    static READ: RefCell<Vec<Name>> = RefCell::default();
}

/// Each value that is written or read in a binary format has to be wrapped in this.
pub fn numbered_afresh<T>(work: impl FnOnce() -> T) -> T {
    WRITTEN.take();
    READ.take();
    work()
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return serializer.serialize_str(self);
        }
        let mention = WRITTEN.with_borrow_mut(|written| {
            let next = written.len();
            match *written.entry(*self).or_insert(next) {
                number if number == next => Mention::First(self.as_str()),
                number => Mention::Again(number),
            }
        });
        mention.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return Ok(Self::from(&String::deserialize(deserializer)?));
        }
        let mention = Mention::deserialize(deserializer)?;
        READ.with_borrow_mut(|read| match mention {
            Mention::First(text) => {
                let name = text.into();
                read.push(name);
                Ok(name)
            }
            Mention::Again(number) => {
                read.get(number).copied().ok_or_else(|| Error::custom("an unknown name"))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_is_the_same_name_as_its_text() {
        let prefixes: Vec<Name> = Name::from("a.com/b/c").prefixes().collect();
        assert_eq!(prefixes, ["a.com/b/c", "a.com/b", "a.com"].map(Name::from));
    }

    #[test]
    fn a_binary_format_spells_each_name_once_in_each_value() {
        for texts in [["long/name", "b", "long/name"], ["b", "b", "long/name"]] {
            let names = texts.map(Name::from);
            let bytes = numbered_afresh(|| postcard::to_stdvec(&names)).unwrap();
            assert_eq!(String::from_utf8_lossy(&bytes).matches("long/name").count(), 1);
            assert_eq!(numbered_afresh(|| postcard::from_bytes(&bytes)), Ok(names));
        }
    }
}
