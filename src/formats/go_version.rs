//! Versions of the Go language and toolchain, such as `1.21`, `1.21rc1` and `1.21.0`.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::version::is_number;
use super::{Name, Version};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GoVersion {
    text: Name,
    major: u32,
    minor: u32,
    stage: Stage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
enum Stage {
    Language,
    Prerelease(Name, u32),
    Patch(u32),
}

impl GoVersion {
    pub fn parse(text: &str) -> Option<Self> {
        let number = |digits: &str| digits.parse().ok().filter(|_| is_number(digits));
        let (major, rest) = text.split_once('.')?;
        let (minor, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        let (major, minor) = (number(major)?, number(minor)?);
        let stage = if let Some(patch) = rest.strip_prefix('.') {
            Stage::Patch(number(patch)?)
        } else if rest.is_empty() {
            // Before 1.21 the first release had no ".0".
            if (major, minor) < (1, 21) { Stage::Patch(0) } else { Stage::Language }
        } else {
            let (kind, serial) = rest.split_at(rest.bytes().take_while(u8::is_ascii_lowercase).count());
            Stage::Prerelease(Name::from(kind), number(serial).filter(|_| !kind.is_empty())?)
        };
        Some(Self { text: Name::from(text), major, minor, stage })
    }

    /// Reads the `go` line of a dependency, where go takes `1.17.x`, `v1.17.3` and `1.17.3-foo` for 1.17.
    pub fn parse_lax(text: &str) -> Option<Self> {
        if let Some(version) = Self::parse(text) {
            return Some(version);
        }
        // go accepts `1.22.0rc1`, and orders it below every release since no such release can exist.
        if let Some((release, patch)) = text.rsplit_once('.')
            && release.split_once('.').is_some_and(|(major, minor)| is_number(major) && is_number(minor))
            && Self::parse(&format!("1.{patch}")).is_some()
        {
            return Some(Self { text: Name::from(text), ..Self::language(0) });
        }
        let text = text.strip_prefix('v').unwrap_or(text);
        let (major, rest) = text.split_once('.')?;
        let end_of_minor = rest.find(|c: char| !c.is_ascii_digit())?;
        Self::parse(&format!("{major}.{}", &rest[..end_of_minor]))
    }

    /// Reads the version at the start of a text such as `1.22.3-custom` or `1.26.3 X:jsonv2`.
    pub fn parse_prefix(text: &str) -> Option<Self> {
        let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '.');
        Self::parse(&text[..end.unwrap_or(text.len())])
    }

    /// The version of a toolchain such as `go1.22.3` or `go1.22.3-custom`.
    pub fn of_toolchain(name: &str) -> Option<Self> {
        Self::parse_prefix(name.strip_prefix("go")?)
    }

    /// Whether it stands for all releases of a language version, as `1.22` does.
    pub fn is_language(self) -> bool {
        self.stage == Stage::Language
    }

    /// The language version `1.minor`.
    pub fn language(minor: u32) -> Self {
        Self::parse(&format!("1.{minor}")).expect("1.N is a Go version")
    }

    /// As a `go` line names it. Before 1.21 that had no ".0".
    pub fn first_release_of(minor: u32) -> Self {
        if minor < 21 {
            return Self::language(minor);
        }
        Self::parse(&format!("1.{minor}.0")).expect("1.N.0 is a Go version")
    }

    /// A bound that every release of `1.minor` is within.
    pub fn last_patch_of(minor: u32) -> Self {
        Self::parse(&format!("1.{minor}.9999")).expect("1.N.N is a Go version")
    }

    /// What go assumes for a go.mod without a `go` line.
    pub fn undeclared() -> Self {
        Self::language(16)
    }

    /// The spelling that advisories have: `1.21rc2` is v1.21.0-rc.2.
    pub fn semantic(self) -> Version {
        let Self { major, minor, stage, .. } = self;
        let text = match stage {
            Stage::Language => format!("v{major}.{minor}.0"),
            Stage::Prerelease(kind, serial) => format!("v{major}.{minor}.0-{kind}.{serial}"),
            Stage::Patch(patch) => format!("v{major}.{minor}.{patch}"),
        };
        Version::parse(&text).expect("numbers and small letters make a semantic version")
    }

    pub fn minor(self) -> u32 {
        self.minor
    }

    pub fn at_least(self, minor: u32) -> bool {
        let first = if minor < 21 { Stage::Patch(0) } else { Stage::Language };
        self.key() >= (1, minor, first)
    }

    /// From 1.17 a go.mod lists all that its packages need, so go reads no further.
    pub fn is_pruned(self) -> bool {
        self.at_least(17)
    }

    /// From 1.21 the `go` line is a minimum that consumers have to meet.
    pub fn binds_consumers(self) -> bool {
        self.at_least(21)
    }

    fn key(self) -> (u32, u32, Stage) {
        (self.major, self.minor, self.stage)
    }
}

impl PartialEq for GoVersion {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for GoVersion {}

impl Hash for GoVersion {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl Ord for GoVersion {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for GoVersion {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for GoVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_languages_candidates_and_releases() {
        let ascending = ["1.9", "1.20rc1", "1.20", "1.21", "1.21beta2", "1.21rc1", "1.21.0", "1.21.10"];
        assert!(ascending.map(|text| GoVersion::parse(text).unwrap()).is_sorted_by(|a, b| a < b));
        assert_eq!(GoVersion::parse("1.20"), GoVersion::parse("1.20.0"));
        assert!(!GoVersion::parse("1.17rc1").unwrap().is_pruned());
        assert_eq!(GoVersion::parse_prefix("1.17-foo"), GoVersion::parse("1.17"));
        assert_eq!(GoVersion::parse("1.021"), None);
    }
}
