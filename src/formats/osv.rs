//! The OSV format, in which Go's database and two of the scanners give advisories.
//!
//! What cannot be understood in one `affected` block becomes a [`Doubt`] about that block's module, so it
//! hides no other range and troubles no project without that module.

use std::cmp::Ordering;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::advisory::{self, Advisory, AffectedPackage, Block, Doubt, Interval};
use super::module::is_fetchable;
use super::text::excerpt;
use super::{Name, Version};

#[derive(Deserialize)]
pub struct Entry {
    pub id: String,
    pub aliases: Option<Vec<String>>,
    summary: Option<String>,
    modified: Option<IgnoredAny>,
    withdrawn: Option<Timestamp>,
    affected: Option<Vec<Affected>>,
}

#[derive(Deserialize)]
struct Affected {
    package: Option<Package>,
    #[serde(default)]
    ranges: Value,
    #[serde(default)]
    versions: Value,
    #[serde(default)]
    ecosystem_specific: Value,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    ecosystem: Option<String>,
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
    limit: Option<String>,
}

impl Entry {
    /// False for a record of another format that happens to have an `id`.
    pub fn is_osv(&self) -> bool {
        self.affected.is_some() || self.modified.is_some()
    }

    /// One advisory for each name of Go's ecosystem that it has, and none once it is withdrawn.
    pub fn advisories(&self) -> Vec<Advisory> {
        // A Go program writes the year 1 for a time that is not set.
        if self.withdrawn.is_some_and(|time| Timestamp::UNIX_EPOCH < time && time <= Timestamp::now()) {
            return Vec::new();
        }
        let mut advisories: Vec<Advisory> = Vec::new();
        for block in self.affected.iter().flatten().filter_map(Affected::block) {
            match advisories.iter_mut().find(|known| known.path == block.name) {
                Some(known) => known.blocks.push(block),
                None => advisories.push(Advisory {
                    id: Name::from(&self.id),
                    aliases: self.aliases.clone().unwrap_or_default(),
                    summary: self.summary.clone().unwrap_or_default(),
                    path: block.name,
                    blocks: vec![block],
                    fixed_elsewhere: Vec::new(),
                }),
            }
        }
        let fixed: Vec<Name> =
            advisories.iter().filter(|advisory| advisory.has_a_fix()).map(|advisory| advisory.path).collect();
        for advisory in &mut advisories {
            advisory.fixed_elsewhere = fixed.iter().copied().filter(|path| *path != advisory.path).collect();
        }
        advisories
    }
}

impl Affected {
    fn block(&self) -> Option<Block> {
        let package = self.package.as_ref()?;
        if package.ecosystem.as_ref().is_some_and(|ecosystem| !is_go_ecosystem(ecosystem)) {
            return None;
        }
        let name = Name::from(package.name.trim().trim_end_matches('/'));
        let mut packages =
            Vec::<AffectedPackage>::deserialize(&self.ecosystem_specific["imports"]).unwrap_or_default();
        // Where the list cannot be read, or has something else than import paths, every package counts.
        let is_import_path =
            |listed: &AffectedPackage| is_fetchable(&listed.path) && !listed.path.contains("...");
        if !packages.iter().all(is_import_path) {
            packages.clear();
        }
        Some(Block { name, intervals: self.intervals(), packages })
    }

    fn intervals(&self) -> Vec<Interval> {
        let mut intervals = Vec::new();
        let mut has_commits = false;
        for range in items(&self.ranges) {
            match Range::deserialize(range) {
                Ok(range) if range.kind == "GIT" => has_commits = true,
                Ok(range) => intervals.extend(range.intervals()),
                Err(error) => intervals.push(any_version(unreadable(&format!("a range with {error}")))),
            }
        }
        let (has_ranges, listed) = (!intervals.is_empty(), items(&self.versions));
        if !has_ranges && listed.is_empty() {
            // govulncheck too takes a block without versions to mean all of them.
            return vec![Interval {
                doubt: has_commits.then_some(Doubt::OnlyCommits),
                ..Interval::default()
            }];
        }
        let mut has_other_tags = false;
        for tag in listed {
            match tag.as_str().and_then(advisory::version) {
                Some(only) => intervals.push(Interval {
                    introduced: Some(only),
                    last_affected: Some(only),
                    ..Interval::default()
                }),
                None => has_other_tags = true,
            }
        }
        // go knows a commit, or a tag that is no version, only by a pseudo-version.
        if !has_ranges && (has_commits || has_other_tags) {
            intervals.push(any_version(Doubt::OnlyTags));
        }
        intervals
    }
}

/// An ecosystem may have a registry or a release after a colon.
pub fn is_go_ecosystem(ecosystem: &str) -> bool {
    ecosystem.split(':').next().is_some_and(|name| name.trim().eq_ignore_ascii_case("Go"))
}

/// A value that should be a list and is none counts as its only item.
fn items(list: &Value) -> &[Value] {
    match list {
        Value::Null => &[],
        Value::Array(items) => items,
        other => std::slice::from_ref(other),
    }
}

fn unreadable(what: &str) -> Doubt {
    Doubt::Unreadable(Name::from(&excerpt(what)))
}

fn odd_version(text: &str) -> Doubt {
    unreadable(&format!("the version {text:?}"))
}

fn any_version(doubt: Doubt) -> Interval {
    Interval { doubt: Some(doubt), ..Interval::default() }
}

/// Where an event lies among module versions. Both bounds are absent for `0`, which is below them all.
#[derive(Clone, Copy)]
struct Mark {
    low: Option<Version>,
    high: Option<Version>,
    /// Present where its version is no semantic one, so that the bounds differ.
    doubt: Option<Doubt>,
    /// Its place in the list of events.
    position: usize,
    is_last_affected: bool,
}

impl Mark {
    fn of(text: &str, position: usize) -> Result<Self, Doubt> {
        let zero = Self { low: None, high: None, doubt: None, position, is_last_affected: false };
        if text == "0" {
            return Ok(zero);
        }
        if let Some(version) = advisory::version(text) {
            return Ok(Self { low: Some(version), high: Some(version), ..zero });
        }
        let (low, high) = advisory::neighbours(text).ok_or_else(|| odd_version(text))?;
        Ok(Self { low: Some(low), high: Some(high), doubt: Some(odd_version(text)), ..zero })
    }
}

/// The events of a range, in the order of their versions. The lost ones have a version that may lie anywhere.
#[derive(Default)]
struct Timeline {
    starts: Vec<Mark>,
    ends: Vec<Mark>,
    lost_starts: Vec<Doubt>,
    lost_ends: Vec<Doubt>,
}

impl Range {
    fn intervals(&self) -> Vec<Interval> {
        let mut intervals = self.timeline().intervals();
        if let Some(limit) = self.limit() {
            for interval in &mut intervals {
                interval.limit = Some(interval.limit.map_or(limit, |own| own.min(limit)));
            }
        }
        intervals
    }

    /// The highest counts, and `*` stands for none.
    fn limit(&self) -> Option<Version> {
        let mut highest = None;
        for text in self.events.iter().filter_map(|event| event.limit.as_deref()) {
            if text.contains('*') {
                return None;
            }
            highest = highest.max(Mark::of(text, 0).ok()?.high);
        }
        highest
    }

    fn timeline(&self) -> Timeline {
        let mut timeline = Timeline::default();
        for (position, event) in self.events.iter().enumerate() {
            match event.introduced.as_deref().map(|text| Mark::of(text, position)) {
                Some(Ok(start)) => timeline.starts.push(start),
                Some(Err(doubt)) => timeline.lost_starts.push(doubt),
                None => {}
            }
            let end = event.fixed.as_deref().or(event.last_affected.as_deref());
            match end.filter(|text| *text != "0").map(|text| Mark::of(text, position)) {
                Some(Ok(end)) => timeline.ends.push(Mark { is_last_affected: event.fixed.is_none(), ..end }),
                Some(Err(doubt)) => timeline.lost_ends.push(doubt),
                None => {}
            }
        }
        if timeline.starts.is_empty() && timeline.lost_starts.is_empty() {
            timeline.lost_starts.push(unreadable("a range without an `introduced` event"));
        }
        timeline.starts.sort_by(|a, b| order(a.low, b.low));
        timeline.ends.sort_by(|a, b| order(a.high, b.high));
        timeline
    }
}

impl Timeline {
    /// Pairs each start with the first end above it. `0, fixed 1.2.0, 2.0.0b1, fixed soon` gives the sure
    /// interval below v1.2.0, and one in doubt from v2.0.0-0 on, since `soon` may be anywhere above that.
    fn intervals(&self) -> Vec<Interval> {
        let mut intervals = Vec::new();
        let mut last_used = None;
        for (index, start) in self.starts.iter().enumerate() {
            let end = self.ends.iter().find(|end| is_closed_by(start, end, last_used));
            last_used = end.map(|end| end.position);
            let next_start = self.starts.get(index + 1);
            let is_paired =
                end.is_some_and(|end| next_start.is_none_or(|next| order(end.low, next.low).is_le()));
            // A start without an end of its own may have one that could not be placed.
            let lost_end = if is_paired { None } else { self.lost_ends.first().copied() };
            if lost_end.is_none() {
                intervals.push(narrowest(start, end));
            }
            if let Some(doubt) = lost_end.or(start.doubt).or(end.and_then(|end| end.doubt)) {
                intervals.push(widest(start.low, end, doubt));
            }
        }
        if let Some(&doubt) = self.lost_starts.first() {
            let are_all_closed = self.starts.len() + self.lost_starts.len() <= self.ends.len();
            let end = if are_all_closed && self.lost_ends.is_empty() { self.ends.last() } else { None };
            intervals.push(widest(None, end, doubt));
        }
        intervals
    }
}

/// One range may spell a version with `+incompatible` and without it.
fn order(a: Option<Version>, b: Option<Version>) -> Ordering {
    match (a, b) {
        (Some(a), Some(b)) => a.precedence(b),
        _ => a.cmp(&b),
    }
}

/// Where an end and a start have one version, the end belongs to the interval before, if there is one.
fn is_closed_by(start: &Mark, end: &Mark, last_used: Option<usize>) -> bool {
    if order(end.low, start.low).is_gt() {
        return true;
    }
    let is_free = last_used != Some(end.position);
    order(end.high, start.low).is_ge() && is_free && (end.is_last_affected || end.position >= start.position)
}

fn narrowest(start: &Mark, end: Option<&Mark>) -> Interval {
    let open = Interval { introduced: start.high, ..Interval::default() };
    match end {
        None => open,
        Some(end) if end.doubt.is_some() => Interval { limit: end.low, ..open },
        Some(end) if end.is_last_affected => Interval { last_affected: end.high, ..open },
        Some(end) => Interval { fixed: end.high, ..open },
    }
}

fn widest(introduced: Option<Version>, end: Option<&Mark>, doubt: Doubt) -> Interval {
    let open = Interval { introduced, doubt: Some(doubt), ..Interval::default() };
    match end {
        None => open,
        Some(end) if end.doubt.is_some() => Interval { limit: end.high, ..open },
        Some(end) if end.is_last_affected => Interval { last_affected: end.high, ..open },
        Some(end) => Interval { fixed: end.high, ..open },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// `events` are written `+1.0 -1.2 =1.4 <2.0`: introduced, fixed, last affected and limit.
    /// The answer has `x` for each affected version, `?` for one that may be, and `.` for the others.
    fn judged(events: &str, versions: &str) -> String {
        let event = |word: &str| {
            let kinds = [("+", "introduced"), ("-", "fixed"), ("=", "last_affected"), ("<", "limit")];
            let (_, kind) = kinds.into_iter().find(|(sign, _)| word.starts_with(sign)).unwrap();
            json!({ kind: word[1..] })
        };
        let events: Vec<Value> = events.split_whitespace().map(event).collect();
        judged_by(json!({ "ranges": [{ "type": "ECOSYSTEM", "events": events }] }), versions)
    }

    fn judged_by(mut block: Value, versions: &str) -> String {
        block["package"] = json!({ "name": "a.b/c", "ecosystem": "Go" });
        let advisory =
            &Entry::deserialize(json!({ "id": "A", "affected": [block] })).unwrap().advisories()[0];
        let sign = |text| match advisory::version(text).unwrap() {
            version if !advisory.covers(version) => '.',
            version if advisory.doubt(version).is_some() => '?',
            _ => 'x',
        };
        versions.split(' ').map(sign).collect()
    }

    const COMMIT: &str = "0.0.0-20200101000000-aaaaaaaaaaaa";

    #[test]
    fn events_may_come_in_any_order() {
        let versions = format!("{COMMIT} 1.1.0 1.2.0-rc.1 1.2.3 3.0.0+incompatible");
        assert_eq!(judged("+1.2.0-0 +0 -1.2.3 -1.1.0 +2.0.0+incompatible", &versions), "x.x.x");
        assert_eq!(judged("+1.0.0 -1.0.0 +0 -2.0.0", "0.9.0 1.0.0 2.0.0"), "xx.");
        assert_eq!(judged("+1.0.0 -1.0.0", "1.0.0 2.0.0"), "..");
        assert_eq!(judged("-1.0.0 +1.0.0", "1.0.0 2.0.0"), "xx");
        assert_eq!(judged("=1.0.0 +1.0.0", "1.0.0 2.0.0"), "x.");
    }

    #[test]
    fn the_highest_limit_counts() {
        assert_eq!(judged("+0 <1.2.0 <1.1.0", "1.1.0 1.2.0"), "x.");
        assert_eq!(judged("+0 <1.2.0 <2.*", "1.2.0 3.0.0"), "xx");
    }

    #[test]
    fn incompatible_counts_for_nothing() {
        assert_eq!(judged("+2.0.0+incompatible =2.0.0", "2.0.0+incompatible 2.0.1+incompatible"), "x.");
        assert_eq!(judged("+0 =2.0.0", "2.0.0+incompatible 2.0.1+incompatible"), "x.");
        assert_eq!(judged("+2.0.0+incompatible -2.1.0+incompatible", "2.0.0 2.1.0"), "x.");
    }

    #[test]
    fn an_odd_version_leaves_a_doubt_only_where_it_may_lie() {
        assert_eq!(judged("+1.6.0b1 -1.6.3", "1.5.9 1.6.0 1.6.1 1.6.3"), ".?x.");
        assert_eq!(judged("+0 -19.03.9", "19.3.8 19.3.9 20.10.0"), "x?.");
        assert_eq!(judged("+0 -1.0.0 +2.0.0 -soon", "0.5.0 1.0.0 2.0.0 9.0.0"), "x.??");
        assert_eq!(judged("+0 -soon +2.0.0 -2.1.0", "0.5.0 2.0.0 2.1.0"), "?x.");
        assert_eq!(judged("+once -1.0.0 +2.0.0 -2.1.0", "0.5.0 2.0.0 2.1.0"), "?x.");
        assert_eq!(judged("+0 -1.0.0 +later", "0.5.0 2.0.0"), "x?");
        assert_eq!(judged("-1.0.0", "0.5.0 1.0.0"), "?.");
    }

    #[test]
    fn a_list_of_packages_that_names_none_for_sure_stands_for_all() {
        for (path, names_others) in [("a.b/c/html", false), ("html", true), ("a.b/c/...", true)] {
            let block = json!({ "package": { "name": "a.b/c" }, "ecosystem_specific": { "imports": [{ "path": path }] } });
            let entry = json!({ "id": "A", "withdrawn": "0001-01-01T00:00:00Z", "affected": [block] });
            let advisories = Entry::deserialize(entry).unwrap().advisories();
            assert_eq!(advisories[0].blocks[0].names("a.b/c/other", None), names_others, "{path}");
        }
    }

    #[test]
    fn commits_settle_no_version_that_is_not_listed() {
        let (commits, versions) = (json!([{ "type": "GIT", "events": [] }]), format!("{COMMIT} 1.0.0 1.1.0"));
        assert_eq!(judged_by(json!({ "ranges": commits }), &versions), "???");
        assert_eq!(judged_by(json!({ "ranges": commits, "versions": ["v1.0.0"] }), &versions), "?x.");
        assert_eq!(judged_by(json!({ "ranges": 7, "versions": ["1.0.0"] }), &versions), "?x?");
        assert_eq!(judged_by(json!({ "ranges": [] }), &versions), "xxx");
    }
}
