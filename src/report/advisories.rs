//! What is said about advisories and their database.

use jiff::Timestamp;

use crate::formats::advisory::Doubt;
use crate::formats::text::{count, listing};
use crate::formats::{GoVersion, Module, Name, Version};
use crate::rules::policy::Acceptance;

pub const NOT_IMPORTED: &str = "no affected package is in the build";
pub const IN_OTHER_BUILDS: &str =
    "it applies only to builds for other platforms or tags, which --platform and --tags add";
pub const SEEN_ELSEWHERE: &str =
    "the scanner saw it in a build, and no file of the project leads to an affected package";
pub const NOT_REPORTED: &str = "the report has its entry, which covers this version, and no finding for it";
pub const IGNORED: &str = "the scanner's own settings set it aside";
pub const OWN_MODULE: &str = "it is a module of this project, and no dependency";
pub const UNREAD_PACKAGES: &str = "some packages could not be read, and one of them may import it";
pub const DATABASE_UNUSED: &str = "--db was not read, since --report takes its place.";
pub const FORK: &str = "a replace takes the code from elsewhere, so it may or may not have the flaw";
pub const NO_FIX: &str = "no fixed version is known";
pub const STILL_THERE: &str = "the plan does not get the build to a fixed version";

/// `reached` is absent where the affected packages leave the build.
pub fn cleared(reached: Option<Version>) -> String {
    reached.map_or("no longer in the build".to_owned(), |version| format!("cleared at {version}"))
}

pub fn doubt(doubt: Doubt) -> String {
    let cause = match doubt {
        Doubt::OnlyCommits => "the advisory names commits and no versions".to_owned(),
        Doubt::OnlyTags => "the advisory names tags, and this version is a commit".to_owned(),
        Doubt::Unreadable(part) => format!("{part} in the advisory could not be understood"),
    };
    format!("{cause}, so it may or may not apply")
}

/// For a published release of an own module, which the members in these folders build.
pub fn own_release(folders: &[String]) -> String {
    format!("{OWN_MODULE}; that release is built in {}, where `go get` can raise it", listing(folders, 3))
}

pub fn outdated(present: Version) -> String {
    format!("the project has {present} by now, which is not affected")
}

pub fn fixed_only_in(other: Name) -> String {
    format!("it is fixed only in {other}")
}

/// `your code`, or the dependencies.
pub fn importers(modules: &[Module]) -> String {
    let mut names: Vec<String> = Vec::new();
    if modules.iter().any(|module| module.is_main()) {
        names.push("your code".to_owned());
    }
    names.extend(modules.iter().filter(|module| !module.is_main()).map(|module| module.path.to_string()));
    listing(names, 3)
}

pub fn imported_by(modules: &[Module]) -> String {
    format!("it is imported by {}", importers(modules))
}

pub const NO_RELEASE_WITHOUT: &str = "no upgrade within the limits was found that does without it";
pub const SEARCH_CUT_SHORT: &str =
    "the search for an upgrade that does without it stopped at its budget, which --budget raises";

pub fn release_without(release: Module, why: &str) -> String {
    format!("{release} does without it, and cannot be had: {why}")
}

pub fn search_failed(why: Name) -> String {
    format!("the search for an upgrade that does without it met a failed look-up ({why})")
}

pub fn go_line_clears(minor: u32) -> String {
    format!("--go 1.{minor} clears it")
}

pub fn go_line_is_not_enough(further: &str) -> String {
    format!("a higher go line is not enough: {further}")
}

pub fn go_line_untried(minor: u32, why: &str) -> String {
    format!("--go 1.{minor} would allow that, and could not be tried: {why}")
}

pub fn retracted(fix: Version) -> String {
    format!("{fix} is retracted, and no other release has the fix")
}

pub fn go_in_use(go: GoVersion) -> String {
    format!("it takes a newer Go than {go}, or GOTOOLCHAIN=auto")
}

/// `flags` are those of this run that the move was tried with.
pub fn migrate_command(old: Name, new: Module, flags: &[&str]) -> String {
    let words = [&["modclash", "migrate", &old, &new.argument()], flags].concat().join(" ");
    format!("`{words}`")
}

/// `left` is what the move leaves to do, and `keepers` still import the affected code after it.
pub fn move_tried(command: &str, left: &str, keepers: &[Module]) -> String {
    let kept = format!("the affected code stays in the build, for {}", importers(keepers));
    match (left.is_empty(), keepers.is_empty()) {
        (true, true) => format!("{command} moves there and clears it"),
        (true, false) => format!("{command} moves your code there, but {kept}"),
        (false, true) => format!("{command} plans the move, which leaves {left}"),
        (false, false) => format!("{command} plans the move, which leaves {left}, and {kept}"),
    }
}

pub const TOO_MUCH_UNREAD: &str = "too much could not be read";

pub fn move_untried(why: &str) -> String {
    format!("a move there could not be planned: {why}")
}

pub fn no_clear_release(path: Name) -> String {
    format!("{path} has no release that is free of it")
}

pub fn accepted(Acceptance { reason, until, .. }: &Acceptance) -> String {
    until.map_or(reason.clone(), |last| format!("{reason} (until {last})"))
}

pub fn expired(Acceptance { id, until, .. }: &Acceptance) -> String {
    format!("The suppression of {id} ended on {}.", until.map(|last| last.to_string()).unwrap_or_default())
}

pub fn applies_to_go(id: Name) -> String {
    format!("{id} is one of Go's own, which only a newer Go clears.")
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
pub fn standard_library(go: Version, ids: &[Name], shown: usize, cleared_by: Option<Version>) -> String {
    let release = |version: Version| version.as_str()[1..].replace(".0-rc.", "rc");
    let number = if ids.len() == 1 { "1 advisory".to_owned() } else { format!("{} advisories", ids.len()) };
    let end = match cleared_by {
        Some(version) => format!("Go {} has none of them", release(version)),
        None => "not all have a fix yet".to_owned(),
    };
    format!("The standard library of Go {} has {number} ({}); {end}.", release(go), listing(ids, shown))
}
