//! The published versions of a module.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::proxy::Answer;
use crate::formats::module::major_fits;
use crate::formats::{Name, Version};
use crate::io::Fetched;
use crate::io::cache::Cache;

/// Shorter than the time for which public proxies keep a version list themselves.
const LIFE: Duration = Duration::from_secs(5 * 60);

#[derive(Debug, Serialize, Deserialize)]
pub struct Listing {
    /// Ascending, with the retracted ones.
    pub versions: Vec<Version>,
    /// What `@latest` names when retractions are disregarded. For an untagged module, a pseudo-version.
    pub latest: Option<Version>,
}

impl Listing {
    pub(in crate::io) fn of(path: Name, answer: &Answer) -> Fetched<Self> {
        let mut versions: Vec<Version> =
            answer.versions.iter().filter_map(|text| Version::parse(text)).collect();
        versions.retain(|version| major_fits(&path, *version));
        versions.sort();
        match answer.failure {
            Some(failure) if versions.is_empty() || !failure.is_certain() => Err(failure),
            _ => Ok(Self { versions, latest: Version::parse(&answer.version) }),
        }
    }

    pub(in crate::io) fn recent(cache: &Cache, proxy: &str, path: Name) -> Option<Self> {
        let (time, listing): (SystemTime, Self) = cache.get(&["versions", proxy, &path])?;
        (time.elapsed().ok()? < LIFE).then_some(listing)
    }

    pub(in crate::io) fn save(&self, cache: &Cache, proxy: &str, path: Name) {
        cache.put(&["versions", proxy, &path], &(SystemTime::now(), self));
    }
}
