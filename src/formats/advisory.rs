//! An advisory: which versions and packages of a module have a known flaw.

use serde::Deserialize;

use super::constraint::Platform;
use super::module::{is_within, major_fits};
use super::{GoVersion, Name, Version};

/// The names under which advisories have the standard library and the go command.
pub const STANDARD_LIBRARY: &str = "stdlib";
pub const TOOLCHAIN: &str = "toolchain";

/// All that one id says about one module.
#[derive(Debug, Clone, Default)]
pub struct Advisory {
    pub id: Name,
    pub aliases: Vec<String>,
    pub summary: String,
    pub path: Name,
    /// An entry may have one for each release branch, and all of them count.
    pub blocks: Vec<Block>,
    /// The other modules of which it names a fixed version.
    pub fixed_elsewhere: Vec<Name>,
}

/// Some versions, and the packages that are affected in them.
#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    /// The module, or a package of it that the entry names in its place.
    pub name: Name,
    pub intervals: Vec<Interval>,
    /// Without any, every package at or below `name` is affected.
    pub packages: Vec<AffectedPackage>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Interval {
    /// Absent where it starts below every version.
    pub introduced: Option<Version>,
    pub fixed: Option<Version>,
    pub last_affected: Option<Version>,
    /// It ends below this version, which need not exist and is not said to have a fix.
    pub limit: Option<Version>,
    /// Present where its versions may or may not be affected.
    pub doubt: Option<Doubt>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// The entry names commits and no versions.
    OnlyCommits,
    /// The entry lists the affected tags, which does not settle a pseudo-version.
    OnlyTags,
    /// This part of the entry could not be understood.
    Unreadable(Name),
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct AffectedPackage {
    pub path: String,
    goos: Option<Vec<String>>,
    goarch: Option<Vec<String>>,
}

impl AffectedPackage {
    pub fn everywhere(path: &str) -> Self {
        Self { path: path.to_owned(), goos: None, goarch: None }
    }

    fn applies_to(&self, platform: &Platform) -> bool {
        let allows = |list: &Option<Vec<String>>, value: &String| {
            list.as_ref().is_none_or(|list| list.is_empty() || list.contains(value))
        };
        allows(&self.goos, &platform.os) && allows(&self.goarch, &platform.arch)
    }
}

impl Interval {
    pub fn contains(&self, version: Version) -> bool {
        if self.doubt == Some(Doubt::OnlyTags) && !version.is_pseudo() {
            return false;
        }
        self.introduced.is_none_or(|introduced| version.precedence(introduced).is_ge())
            && self.fixed.is_none_or(|fixed| version.precedence(fixed).is_lt())
            && self.limit.is_none_or(|limit| version.precedence(limit).is_lt())
            && self.last_affected.is_none_or(|last| version.precedence(last).is_le())
    }
}

impl Block {
    /// Whether the version is affected, or may be.
    pub fn covers(&self, version: Version) -> bool {
        self.intervals.iter().any(|interval| interval.contains(version))
    }

    pub fn surely_covers(&self, version: Version) -> bool {
        self.intervals.iter().any(|interval| interval.doubt.is_none() && interval.contains(version))
    }

    /// Without a platform, any counts.
    pub fn names(&self, package: &str, platform: Option<&Platform>) -> bool {
        if self.packages.is_empty() {
            return is_within(package, &self.name);
        }
        let mut listed = self.packages.iter().filter(|listed| listed.path == package);
        listed.any(|listed| platform.is_none_or(|platform| listed.applies_to(platform)))
    }
}

impl Advisory {
    fn intervals(&self) -> impl Iterator<Item = &Interval> {
        self.blocks.iter().flat_map(|block| &block.intervals)
    }

    /// Whether the version is affected, or may be.
    pub fn covers(&self, version: Version) -> bool {
        self.blocks.iter().any(|block| block.covers(version))
    }

    /// Why a version that it covers may not be affected after all.
    pub fn doubt(&self, version: Version) -> Option<Doubt> {
        if self.blocks.iter().any(|block| block.surely_covers(version)) {
            return None;
        }
        self.intervals().find(|interval| interval.contains(version))?.doubt
    }

    pub fn without_doubts(&self) -> Self {
        let mut sure = self.clone();
        for block in &mut sure.blocks {
            block.intervals.retain(|interval| interval.doubt.is_none());
        }
        sure
    }

    /// The versions above this one that it names as fixed, ascending and as go.mod would spell them.
    pub fn fixes_above(&self, version: Version) -> Vec<Version> {
        let named = self.intervals().filter_map(|interval| interval.fixed);
        let later = named.filter(|fixed| fixed.precedence(version).is_gt() && !self.covers(*fixed));
        let mut fixes: Vec<Version> = later.map(|fixed| spelled_like(self.path, version, fixed)).collect();
        fixes.sort();
        fixes.dedup();
        fixes
    }

    /// Whether it leaves out some version above this one, which may or may not have been released.
    pub fn ends_above(&self, version: Version) -> bool {
        let mut ends = self.intervals().flat_map(|interval| {
            let past_the_last = interval.last_affected.and_then(|last| neighbours(last.as_str()));
            [interval.fixed, interval.limit, past_the_last.map(|(_, above)| above)]
        });
        ends.any(|end| end.is_some_and(|end| end.precedence(version).is_gt() && !self.covers(end)))
    }

    pub fn has_a_fix(&self) -> bool {
        self.intervals().any(|interval| interval.fixed.is_some())
    }

    /// Whether this is its id or one of its aliases.
    pub fn goes_by(&self, name: &str) -> bool {
        is_among(name, &self.id, &self.aliases)
    }

    /// Takes in what another source says under the same id.
    pub fn merge(&mut self, other: &Self) {
        add_new(&mut self.aliases, &other.aliases);
        add_new(&mut self.blocks, &other.blocks);
        add_new(&mut self.fixed_elsewhere, &other.fixed_elsewhere);
        if self.summary.is_empty() {
            self.summary.clone_from(&other.summary);
        }
    }
}

fn add_new<T: Clone + PartialEq>(known: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !known.contains(item) {
            known.push(item.clone());
        }
    }
}

/// Many sources leave `+incompatible` out. After a version that has it, a fix of that module has it too.
fn spelled_like(path: Name, present: Version, fixed: Version) -> Version {
    if !present.is_incompatible() || major_fits(&path, fixed) {
        return fixed;
    }
    Version::parse(&format!("{fixed}+incompatible")).unwrap_or(fixed)
}

/// Whether `name` is that id or one of those aliases, in whatever case.
pub fn is_among(name: &str, id: &str, aliases: &[String]) -> bool {
    id.eq_ignore_ascii_case(name) || aliases.iter().any(|alias| alias.eq_ignore_ascii_case(name))
}

pub fn is_part_of_go(module: &str) -> bool {
    [STANDARD_LIBRARY, TOOLCHAIN].contains(&module)
}

fn without_prefix(text: &str) -> &str {
    text.trim().trim_start_matches("go").trim_start_matches('v')
}

/// A version with or without its `v`, or a release of Go.
pub fn version(text: &str) -> Option<Version> {
    let number = without_prefix(text);
    Version::parse(&format!("v{number}")).or_else(|| GoVersion::parse(number).map(GoVersion::semantic))
}

/// The two versions between which one such as `1.6.0b1` or `19.03` lies, going by the numbers that it starts with.
pub fn neighbours(text: &str) -> Option<(Version, Version)> {
    let text = without_prefix(text);
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let numbers: Vec<u64> = text[..end].split('.').map_while(|digits| digits.parse().ok()).collect();
    let lowest = |major: u64, minor: u64, patch: u64| Version::parse(&format!("v{major}.{minor}.{patch}-0"));
    match numbers[..] {
        [major, minor] => lowest(major, minor, 0).zip(lowest(major, minor.checked_add(1)?, 0)),
        [major, minor, patch, ..] => {
            lowest(major, minor, patch).zip(lowest(major, minor, patch.checked_add(1)?))
        }
        _ => None,
    }
}
