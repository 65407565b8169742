//! The OSV format, in which Go's database and two of the scanners give advisories.
//!
//! What cannot be understood in one `affected` block becomes a [`Doubt`] about that block's module, so it
//! hides no other range and troubles no project without that module.

mod range;

use jiff::Timestamp;
use range::{Range, unreadable};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::Name;
use super::advisory::{self, Advisory, AffectedPackage, Block, Doubt, Interval};
use super::module::is_fetchable;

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

fn any_version(doubt: Doubt) -> Interval {
    Interval { doubt: Some(doubt), ..Interval::default() }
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
