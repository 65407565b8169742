//! What is said about advisories and their database.

use jiff::Timestamp;

use crate::formats::advisory::Advisory;
use crate::formats::module::split_major;
use crate::formats::text::count;
use crate::formats::{GoVersion, Version};
use crate::rules::policy::Acceptance;

pub const NOT_IMPORTED: &str = "no affected package is in the build";
pub const FORK: &str = "a replace takes the code from elsewhere, so it may or may not have the flaw";
pub const ONLY_COMMITS: &str = "the advisory names commits and no versions, so it may or may not apply";
pub const STILL_THERE: &str = "the plan does not get the build to a fixed version";

/// `reached` is absent where the module leaves the build.
pub fn cleared(reached: Option<Version>) -> String {
    reached.map_or("no longer in the build".to_owned(), |version| format!("cleared at {version}"))
}

pub fn without_fix(advisory: &Advisory) -> String {
    let is_other_major =
        |other: &&crate::formats::Name| split_major(other).0 == split_major(&advisory.path).0;
    let others = || advisory.fixed_elsewhere.iter();
    match others().filter(is_other_major).max().or(others().find(|other| split_major(other).1.is_some())) {
        Some(other) => {
            format!("it is fixed only in {other}; `modclash migrate {} {other}` moves there", advisory.path)
        }
        None => "no fixed version is known".to_owned(),
    }
}

pub fn accepted(Acceptance { reason, until, .. }: &Acceptance) -> String {
    until.map_or(reason.clone(), |last| format!("{reason} (until {last})"))
}

pub fn expired(Acceptance { id, until, .. }: &Acceptance) -> String {
    format!("The suppression of {id} ended on {}.", until.map(|last| last.to_string()).unwrap_or_default())
}

pub fn does_not_apply(id: &str) -> String {
    format!("{id} covers no version of this project's modules.")
}

pub fn age(modified: Timestamp) -> String {
    let days = Timestamp::now().duration_since(modified).as_hours().max(0) / 24;
    format!(
        "The advisories are as of {}, {} ago.",
        modified.strftime("%Y-%m-%d"),
        count(days as usize, "day")
    )
}

/// `cleared_by` is absent if some have no fix.
pub fn standard_library(go: GoVersion, number: usize, cleared_by: Option<Version>) -> String {
    let number = if number == 1 { "1 advisory".to_owned() } else { format!("{number} advisories") };
    let end = cleared_by.map_or("not all have a fix yet".to_owned(), |version| {
        format!("Go {} has none of them", &version.as_str()[1..])
    });
    format!("The standard library of Go {go} has {number}; {end}.")
}
