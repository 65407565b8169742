//! The words for builds.

use std::fmt::{self, Display, Formatter};

use crate::findings::{Build, Held};
use crate::formats::distinct;
use crate::formats::text::{count, listing};

/// Up to this many builds are named one by one in a report's last line.
const SHOWN: usize = 3;

impl Display for Build {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.platform)?;
        if let Some(level) = &self.level {
            write!(f, " {level}")?;
        }
        if !self.tags.is_empty() {
            write!(f, " -tags {}", self.tags.join(","))?;
        }
        if self.sets_cgo {
            f.write_str(if self.cgo { " with cgo" } else { " without cgo" })?;
        }
        Ok(())
    }
}

/// `for linux/amd64 and windows/amd64`, or `in 12 builds for linux, darwin and windows`.
pub fn extent(builds: &[Build]) -> String {
    if builds.len() <= SHOWN {
        return format!("for {}", listing(builds, SHOWN));
    }
    let systems = distinct(builds.iter().filter_map(|build| build.platform.split('/').next()));
    let mut line = format!("in {} for {}", count(builds.len(), "build"), listing(systems, 4));
    let tags = distinct(builds.iter().flat_map(|build| &build.tags));
    if !tags.is_empty() {
        let noun = if tags.len() == 1 { "tag" } else { "tags" };
        line += &format!(", with the {noun} {}", listing(tags, 2));
    }
    line
}

/// The builds that have a finding. `None` if all do.
pub fn of_finding(builds: &[Build]) -> Option<String> {
    if builds.is_empty() {
        return None;
    }
    Some(format!("for {}", listing(builds, 2)))
}

/// The builds that cause a hold, and where the first comes from if the user has not asked for it.
pub fn of_hold(builds: &[Build]) -> Option<String> {
    let first = builds.first()?;
    let noun = if builds.len() == 1 { "build" } else { "builds" };
    let origin = if first.is_lenient { format!(" ({})", first.reason) } else { String::new() };
    let names = [format!("{first}{origin}")].into_iter().chain(builds[1..].iter().map(Build::to_string));
    Some(format!("in the {noun} for {}", listing(names, 2)))
}

/// How to be rid of the errors in holds that only derived builds have.
pub fn leaving_out(held: &[Held]) -> Option<String> {
    let is_derived = |row: &&Held| !row.builds.is_empty() && row.builds.iter().all(|build| build.is_lenient);
    let number = held.iter().filter(is_derived).count();
    if number == 0 {
        return None;
    }
    Some(format!(
        "Builds that modclash derived hold {}. To leave a build out, name the others with --platform, or with [[platform]] in modclash.toml.",
        count(number, "module")
    ))
}
