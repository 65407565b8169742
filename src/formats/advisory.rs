//! Advisories, and the OSV format in which Go's database and most scanners give them.

use jiff::Timestamp;
use serde::Deserialize;

use super::constraint::Platform;
use super::{Name, Version};

/// The name under which advisories have the standard library.
pub const STANDARD_LIBRARY: &str = "stdlib";

/// What one advisory says about one module.
#[derive(Debug, Clone)]
pub struct Advisory {
    pub id: Name,
    pub aliases: Vec<String>,
    pub summary: String,
    pub path: Name,
    pub intervals: Vec<Interval>,
    /// It has no range of versions, so `intervals` covers them all.
    pub has_only_commits: bool,
    /// Without any, every package of the module is affected.
    pub packages: Vec<AffectedPackage>,
    /// The other modules of which it names a fixed version.
    pub fixed_elsewhere: Vec<Name>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Interval {
    /// Absent where it starts below every version.
    pub introduced: Option<Version>,
    pub fixed: Option<Version>,
    pub last_affected: Option<Version>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct AffectedPackage {
    pub path: String,
    #[serde(default)]
    goos: Vec<String>,
    #[serde(default)]
    goarch: Vec<String>,
}

impl AffectedPackage {
    pub fn applies_to(&self, platform: &Platform) -> bool {
        (self.goos.is_empty() || self.goos.contains(&platform.os))
            && (self.goarch.is_empty() || self.goarch.contains(&platform.arch))
    }
}

impl Advisory {
    pub fn affects(&self, version: Version) -> bool {
        self.intervals.iter().any(|interval| {
            interval.introduced <= Some(version)
                && interval.fixed.is_none_or(|fixed| version < fixed)
                && interval.last_affected.is_none_or(|last| version <= last)
        })
    }

    /// The versions above this one that it names as fixed, ascending.
    pub fn fixes_above(&self, version: Version) -> Vec<Version> {
        let mut fixes: Vec<Version> = self
            .intervals
            .iter()
            .filter_map(|interval| interval.fixed)
            .filter(|fixed| *fixed > version && !self.affects(*fixed))
            .collect();
        fixes.sort();
        fixes
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.id.eq_ignore_ascii_case(name)
            || self.aliases.iter().any(|alias| alias.eq_ignore_ascii_case(name))
    }
}

/// A version with or without its `v`, or a release of Go.
pub fn version(text: &str) -> Result<Version, String> {
    Version::parse(&format!("v{}", text.trim().trim_start_matches("go").trim_start_matches('v')))
        .ok_or_else(|| format!("{text:?} is not a version"))
}

#[derive(Deserialize)]
pub struct Osv {
    pub id: String,
    aliases: Option<Vec<String>>,
    summary: Option<String>,
    withdrawn: Option<Timestamp>,
    affected: Option<Vec<Affected>>,
}

#[derive(Deserialize)]
struct Affected {
    package: Option<Package>,
    ranges: Option<Vec<Range>>,
    versions: Option<Vec<String>>,
    ecosystem_specific: Option<Specific>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    ecosystem: Option<String>,
}

#[derive(Deserialize)]
struct Specific {
    imports: Option<Vec<AffectedPackage>>,
}

#[derive(Deserialize)]
struct Range {
    #[serde(rename = "type")]
    kind: String,
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    introduced: Option<String>,
    fixed: Option<String>,
    last_affected: Option<String>,
}

impl Range {
    /// Events may come in any order.
    fn intervals(&self) -> Result<Vec<Interval>, String> {
        let read = |pick: fn(&Event) -> &Option<String>| {
            self.events
                .iter()
                .filter_map(|event| pick(event).as_deref())
                .map(|text| if text == "0" { Ok(None) } else { version(text).map(Some) })
                .collect::<Result<Vec<_>, _>>()
        };
        let (starts, fixes, lasts) = (
            read(|event| &event.introduced)?,
            read(|event| &event.fixed)?,
            read(|event| &event.last_affected)?,
        );
        let interval = |introduced: Option<Version>| Interval {
            introduced,
            fixed: fixes.iter().flatten().copied().filter(|fixed| Some(*fixed) > introduced).min(),
            last_affected: lasts.iter().flatten().copied().filter(|last| Some(*last) >= introduced).min(),
        };
        match starts.is_empty() {
            true => Err("a range has no `introduced` event".into()),
            false => Ok(starts.into_iter().map(interval).collect()),
        }
    }
}

impl Affected {
    fn has_only_commits(&self) -> bool {
        let ranges = || self.ranges.iter().flatten();
        ranges().next().is_some()
            && ranges().all(|range| range.kind == "GIT")
            && self.versions.iter().all(Vec::is_empty)
    }

    fn intervals(&self) -> Result<Vec<Interval>, String> {
        let ranges = self.ranges.iter().flatten().filter(|range| range.kind != "GIT").map(Range::intervals);
        let single = |text: &String| {
            version(text)
                .map(|only| vec![Interval { introduced: Some(only), fixed: None, last_affected: Some(only) }])
        };
        let intervals =
            ranges.chain(self.versions.iter().flatten().map(single)).collect::<Result<Vec<_>, _>>()?.concat();
        Ok(if intervals.is_empty() && (self.ranges.is_none() || self.has_only_commits()) {
            vec![Interval::default()]
        } else {
            intervals
        })
    }
}

impl Osv {
    /// One advisory for each time that it lists a Go module, and none once it is withdrawn.
    pub fn advisories(&self) -> Result<Vec<Advisory>, String> {
        let is_go =
            |package: &&Package| package.ecosystem.as_deref().is_none_or(|ecosystem| ecosystem == "Go");
        let affected = self
            .affected
            .iter()
            .flatten()
            .filter(|_| self.withdrawn.is_none_or(|time| time > Timestamp::now()));
        let advisory = |(package, affected): (&Package, &Affected)| {
            Ok(Advisory {
                id: Name::from(&self.id),
                aliases: self.aliases.clone().unwrap_or_default(),
                summary: self.summary.clone().unwrap_or_default(),
                path: Name::from(&package.name),
                intervals: affected.intervals()?,
                has_only_commits: affected.has_only_commits(),
                packages: affected
                    .ecosystem_specific
                    .as_ref()
                    .and_then(|specific| specific.imports.clone())
                    .unwrap_or_default(),
                fixed_elsewhere: Vec::new(),
            })
        };
        let listed =
            affected.filter_map(|affected| Some((affected.package.as_ref().filter(is_go)?, affected)));
        let mut all = listed.map(advisory).collect::<Result<Vec<_>, String>>()?;
        let has_fix =
            |advisory: &&Advisory| advisory.intervals.iter().any(|interval| interval.fixed.is_some());
        let fixed: Vec<Name> = all.iter().filter(has_fix).map(|advisory| advisory.path).collect();
        all.iter_mut().for_each(|advisory| {
            advisory.fixed_elsewhere = fixed.iter().copied().filter(|path| *path != advisory.path).collect()
        });
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_higher_version_can_be_affected_again() {
        let events = r#"[{"introduced":"1.2.0-0"},{"introduced":"0"},{"fixed":"1.2.3"},{"fixed":"1.1.0"},{"introduced":"2.0.0+incompatible"}]"#;
        let entry = format!(
            r#"{{"id":"A","affected":[{{"package":{{"name":"a.b/c"}},"ranges":[{{"type":"SEMVER","events":{events}}}]}}]}}"#
        );
        let advisory = &serde_json::from_str::<Osv>(&entry).unwrap().advisories().unwrap()[0];
        let affects = |text| advisory.affects(version(text).unwrap());
        let versions =
            ["0.0.0-20200101000000-aaaaaaaaaaaa", "1.1.0", "1.2.0-rc.1", "1.2.3", "3.0.0+incompatible"];
        assert_eq!(versions.map(affects), [true, false, true, false, true]);
    }
}
