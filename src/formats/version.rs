//! Module versions, ordered as the go command orders them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, RwLock};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use semver::{BuildMetadata, Prerelease};
use serde::{Deserialize, Serialize};

use super::{Map, Name};

/// A canonical module version. Interned, so it is cheap to copy and to test for equality.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "Name", try_from = "Name")]
pub struct Version(&'static Parts);

struct Parts {
    text: &'static str,
    /// Digit strings, because Go accepts numbers above `u64`.
    numbers: [&'static str; 3],
    /// The same as far as `u64` goes, which is quicker to compare.
    values: [u64; 3],
    prerelease: Prerelease,
}

static INTERNED: LazyLock<RwLock<Map<&'static str, Version>>> = LazyLock::new(RwLock::default);
static MAIN: LazyLock<Parts> = LazyLock::new(|| Parts {
    text: "",
    numbers: [""; 3],
    values: [u64::MAX; 3],
    prerelease: Prerelease::EMPTY,
});

const INCOMPATIBLE: &str = "+incompatible";

impl Version {
    /// The version of a main module, which outranks every other.
    pub fn main() -> Self {
        Self(&MAIN)
    }

    /// Reads a version as a dependency's go.mod gives it: `v1.2` is v1.2.0, and `+meta` is dropped.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(known) = INTERNED.read().unwrap().get(text) {
            return Some(*known);
        }
        let (rest, build) = split_off(text.strip_prefix('v')?, '+');
        let (core, prerelease) = split_off(rest, '-');
        let mut numbers: Vec<&str> = core.split('.').collect();
        let has_suffix = build.is_some() || prerelease.is_some();
        if numbers.len() > 3 || (numbers.len() < 3 && has_suffix) {
            return None;
        }
        if !numbers.iter().all(|number| is_number(number))
            || build.is_some_and(|b| b.is_empty() || BuildMetadata::new(b).is_err())
            || prerelease == Some("")
        {
            return None;
        }
        let parsed = Prerelease::new(prerelease.unwrap_or("")).ok()?;
        numbers.resize(3, "0");
        let dash = if prerelease.is_some() { "-" } else { "" };
        let suffix = if build == Some("incompatible") { INCOMPATIBLE } else { "" };
        Some(Self::intern(format!("v{}{dash}{parsed}{suffix}", numbers.join(".")), parsed))
    }

    /// Accepts only the full spelling that go itself writes.
    pub fn parse_canonical(text: &str) -> Option<Self> {
        Self::parse(text).filter(|version| version.as_str() == text)
    }

    fn intern(text: String, prerelease: Prerelease) -> Self {
        let mut interned = INTERNED.write().unwrap();
        if let Some(known) = interned.get(text.as_str()) {
            return *known;
        }
        let text: &'static str = text.leak();
        let mut fields = text[1..].split(['.', '-', '+']);
        let numbers = [(); 3].map(|()| fields.next().unwrap_or("0"));
        let values = numbers.map(|number| number.parse().unwrap_or(u64::MAX));
        let version = Self(Box::leak(Box::new(Parts { text, numbers, values, prerelease })));
        interned.insert(text, version);
        version
    }

    /// The version that go invents for a module that exists only through a `replace`.
    pub fn zero_pseudo(major: &str) -> Option<Self> {
        Self::parse(&format!("v{major}.0.0-00010101000000-000000000000"))
    }

    pub fn as_str(self) -> &'static str {
        self.0.text
    }

    pub fn is_main(self) -> bool {
        self.0.text.is_empty()
    }

    pub fn major(self) -> &'static str {
        self.0.numbers[0]
    }

    pub fn minor(self) -> &'static str {
        self.0.numbers[1]
    }

    /// The same release in the numbers of another major.
    pub fn with_major(self, major: &str) -> Option<Self> {
        let (_, rest) = self.0.text.trim_end_matches(INCOMPATIBLE).split_once('.')?;
        Self::parse(&format!("v{major}.{rest}"))
    }

    pub fn is_prerelease(self) -> bool {
        !self.0.prerelease.is_empty()
    }

    pub fn is_incompatible(self) -> bool {
        self.0.text.ends_with(INCOMPATIBLE)
    }

    /// The order of semantic versions, in which `+incompatible` counts for nothing.
    pub fn precedence(self, other: Self) -> Ordering {
        let key = |Self(parts): Self| (parts.numbers.map(|n| (n.len(), n)), &parts.prerelease);
        key(self).cmp(&key(other))
    }

    /// The commit time (`yyyymmddhhmmss`) and hash of a pseudo-version.
    pub fn commit(self) -> Option<(&'static str, &'static str)> {
        let (rest, hash) = self.0.prerelease.as_str().rsplit_once('-')?;
        let (base, time) = rest.split_at_checked(rest.len().checked_sub(14)?)?;
        let base_fits = match base {
            "" => self.0.numbers[1..] == ["0", "0"],
            _ => base == "0." || base.ends_with(".0."),
        };
        (base_fits && time.bytes().all(|b| b.is_ascii_digit())).then_some((time, hash))
    }

    pub fn commit_time(self) -> Option<Timestamp> {
        let time = DateTime::strptime("%Y%m%d%H%M%S", self.commit()?.0).ok()?;
        Offset::UTC.to_timestamp(time).ok()
    }

    pub fn is_pseudo(self) -> bool {
        self.commit().is_some()
    }

    /// Whether this stands in for a version that a `replace` is meant to supply.
    pub fn is_placeholder(self) -> bool {
        self.0.text == "v0.0.0" || self.commit().is_some_and(|(_, hash)| hash == "000000000000")
    }

    /// How far apart two versions are, for ranking: major, then minor, then patch steps.
    pub fn distance(self, other: Self) -> [u64; 3] {
        [0, 1, 2].map(|at| self.0.values[at].abs_diff(other.0.values[at]))
    }
}

fn split_off(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(head, tail)| (head, Some(tail)))
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit()) && (text == "0" || !text.starts_with('0'))
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Version {}

impl Hash for Version {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other {
            return Ordering::Equal;
        }
        // The search compares versions by the million, and the first number that differs mostly decides.
        for (ours, theirs) in self.0.values.iter().zip(&other.0.values) {
            if ours != theirs {
                return ours.cmp(theirs);
            }
            if *ours == u64::MAX {
                break;
            }
        }
        let by_precedence = self.is_main().cmp(&other.is_main()).then_with(|| self.precedence(*other));
        by_precedence.then_with(|| self.0.text.cmp(other.0.text))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.text)
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Version> for Name {
    fn from(version: Version) -> Self {
        version.as_str().into()
    }
}

impl TryFrom<Name> for Version {
    type Error = &'static str;

    fn try_from(text: Name) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not a version")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn v(text: &str) -> Version {
        Version::parse(text).unwrap()
    }

    #[test]
    fn orders_as_go_does() {
        let ascending = [
            "v0.0.0-20220101000000-aaaaaaaaaaaa",
            "v0.9.0",
            "v0.10.0",
            "v1.0.0-rc.9",
            "v1.0.0-rc.10",
            "v1.0.0-rc10",
            "v1.0.0-rc9",
            "v1.0.0",
            "v1.99999999999999999999999.0",
            "v2.0.0+incompatible",
        ];
        assert!(ascending.map(v).is_sorted_by(|a, b| a < b));
        assert!(Version::main() > v("v99.0.0"));
    }

    #[test]
    fn completes_short_forms_and_rejects_bad_ones() {
        assert_eq!(v("v1.2").as_str(), "v1.2.0");
        assert_eq!(v("v1.2.3+meta").as_str(), "v1.2.3");
        assert_eq!(Version::parse_canonical("v1.2"), None);
        for bad in ["", "v", "1.2.3", "v01.2.3", "v1.2-rc", "v1.2.3-", "v1.2.3+", "v1.2.3.4"] {
            assert_eq!(Version::parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn knows_the_three_pseudo_version_forms() {
        for base in ["v0.0.0-", "v1.2.4-0.", "v1.2.3-rc.1.0."] {
            let version = v(&format!("{base}20230601000000-bbbbbbbbbbbb"));
            assert_eq!(version.commit(), Some(("20230601000000", "bbbbbbbbbbbb")));
        }
        assert!(!v("v1.2.3-20230601000000-bbbbbbbbbbbb").is_pseudo());
    }
}
