//! Why a module is held back or an advisory stays, and what would free it.

use super::{builds, fixes, hold_causes, test_runs, words};
use crate::findings::{CompileError, Finding, Headline, Held, HoldReason, KnownAdvisory, Rule};
use crate::formats::modfile::{Replaced, Source};
use crate::formats::module::split_major;
use crate::formats::text::{count, excerpt, listing};
use crate::formats::{GoVersion, Module, Name, Set, Version, distinct};
use crate::io::Lack;
use crate::resolve::pins::Pin;
use crate::resolve::project::member::Document;
use crate::resolve::{Outcome, Project};
use crate::solve::upgrade::newest::Hold;
use crate::solve::{Conflict, Limit, Obstacle, Role};

const MOVE_PINS: &str = "--move-pins lets that move";
pub const WITH_THAT_GO: &str = ", with that Go or GOTOOLCHAIN=auto";

/// `projects` are as they are before the plan.
pub fn row(hold: &Hold, projects: &[&Outcome]) -> Held {
    let mut row = without_command(hold, projects);
    match (hold.obstacle.root(), &hold.obstacle) {
        (Obstacle::NeedsGo(go), _) => row.message += &format!("; {}", go_flag(*go, projects)),
        (_, Obstacle::Renamed(new)) => {
            row.message += &format!("; `modclash migrate {} {new}` moves there", hold.module.path);
        }
        _ => {}
    }
    row
}

/// The same without the flag or the command that may lift the hold.
pub fn without_command(hold: &Hold, projects: &[&Outcome]) -> Held {
    let Hold { module, latest, next, obstacle, is_cut_short } = hold;
    let (reason, by, why) = explain(module.path, *next, obstacle, *is_cut_short, projects);
    let message = match (next, obstacle) {
        (None, Obstacle::Unavailable(failure)) if failure.is_not_served() => {
            "the proxy does not list its versions".to_owned()
        }
        (None, Obstacle::Unavailable(failure)) => {
            format!("its versions could not be listed: {}", failure.message)
        }
        (Some(next), Obstacle::Refused(_) | Obstacle::Undone(_)) => {
            format!("with {next}, {why}")
        }
        _ => why,
    };
    let (builds, failure) = match obstacle.root() {
        Obstacle::Conflict(conflict) => (conflict.finding.builds.clone(), conflict.finding.failure.clone()),
        _ => (Vec::new(), None),
    };
    let cause = hold_causes::of(hold, reason, &by, projects);
    let Module { path, version } = *module;
    Held {
        path,
        version,
        latest: *latest,
        reason,
        by,
        builds,
        failure,
        message,
        cause,
        advisory: advisory(obstacle),
    }
}

fn advisory(obstacle: &Obstacle) -> Option<KnownAdvisory> {
    let Obstacle::Conflict(conflict) = obstacle.root() else { return None };
    let Headline::Vulnerable { module, advisory } = &conflict.finding.message else { return None };
    Some(KnownAdvisory { path: module.path, id: advisory.to_string(), aliases: Vec::new() })
}

/// Many a test fails only for a changed error text, so the user may want the release after all.
/// A plain `go get` would move neither a pin nor a module that has to follow for the build's sake.
fn all_the_same(release: Module, projects: &[&Outcome]) -> String {
    let recursive = if projects.len() > 1 { " --recursive" } else { "" };
    let is_repairing = projects.iter().any(|outcome| outcome.scenario.repairs.is_some());
    let repair = if is_repairing { " --repair" } else { "" };
    let documents = projects.iter().flat_map(|outcome| outcome.project.documents());
    let mut pins = documents.flat_map(|document| document.file.replacements()).filter_map(Pin::of);
    let is_pinned = pins.any(|pin| pin.old == Replaced::all_versions(release.path));
    let pin = if is_pinned { format!("--replace {}=", release.path) } else { String::new() };
    format!("; `modclash fix --write{repair}{recursive} {pin}{}` takes it all the same", release.argument())
}

/// The kind of reason, the other modules that have a part in it, and the words.
fn explain(
    path: Name,
    next: Option<Version>,
    obstacle: &Obstacle,
    is_cut_short: bool,
    projects: &[&Outcome],
) -> (HoldReason, Vec<Module>, String) {
    // A pin that catches up with its parent has no other module in its way.
    if let Obstacle::Requires(required, further) = obstacle
        && (required.path, Some(required.version)) == (path, next)
    {
        return explain(path, next, further, is_cut_short, projects);
    }
    let mut by: Vec<Module> = match obstacle {
        Obstacle::Requires(required, _) => vec![*required],
        Obstacle::RequiredBy(requirer, _) => vec![*requirer],
        _ => Vec::new(),
    };
    let mut said = fixes::obstacle(&next.map_or("it".to_owned(), |next| next.to_string()), obstacle);
    let reason = match obstacle.root() {
        Obstacle::Conflict(conflict) if conflict.cause.rule == Rule::TestFailure => {
            let parties = conflict.terms.iter().filter(|term| term.role.is_party()).map(|term| term.module);
            by.extend(parties.filter(|module| module.path != path));
            said = test_runs::hold(path, next, &conflict.finding);
            if let Some(next) = next {
                let first = test_runs::first_to_fail(path, &conflict.finding).unwrap_or(next);
                said += &all_the_same(Module::new(path, first.max(next)), projects);
            }
            HoldReason::Test
        }
        Obstacle::Conflict(conflict) => {
            let parties = conflict.terms.iter().filter(|term| term.role.is_party()).map(|term| term.module);
            by = distinct(
                conflict.finding.modules.iter().copied().filter(|module| module.is_main()).chain(parties),
            );
            by.retain(|module| module.path != path && !module.is_main());
            let (reason, mut text, advice) = of_conflict(path, next, conflict, &by, projects);
            if let Some(builds) = builds::of_hold(&conflict.finding.builds) {
                text += &format!(", {builds}");
            }
            // The advice takes for granted that there is no other way.
            said = if is_cut_short { text } else { text + &advice };
            reason
        }
        Obstacle::NeedsGo(_) => HoldReason::GoVersion,
        Obstacle::Limit(Limit::TooYoung | Limit::AgeUnknown) => HoldReason::Age,
        Obstacle::Limit(Limit::BeyondPatch | Limit::Held(_)) => HoldReason::Config,
        Obstacle::Limit(Limit::Untested) => HoldReason::Budget,
        Obstacle::Limit(Limit::Patched(..)) => HoldReason::Vendor,
        Obstacle::Unavailable(failure) if failure.is_not_served() => HoldReason::Refused,
        Obstacle::Unavailable(failure) if !failure.is_certain() || failure.lack == Lack::Mismatch => {
            HoldReason::Unknown
        }
        Obstacle::NoRelease => HoldReason::Refused,
        Obstacle::Replaced => {
            said = match obstacle {
                Obstacle::Requires(..) => format!("{said}; {MOVE_PINS}"),
                _ => pin(path, projects).unwrap_or(said),
            };
            HoldReason::Replace
        }
        _ => HoldReason::Conflict,
    };
    if is_cut_short {
        said += "; the search for a way past that stopped at its budget, which --budget raises";
        return (HoldReason::Budget, by, said);
    }
    (reason, by, said)
}

/// Whether the Go in use is too old for such a `go` line, and does not switch to a newer one.
pub fn lacks_go(needed: GoVersion, projects: &[&Outcome]) -> bool {
    let mut in_use = projects.iter().filter_map(|outcome| outcome.project.go.as_ref());
    in_use.any(|go| go.version < needed && !go.settings.switches)
}

fn go_flag(needed: GoVersion, projects: &[&Outcome]) -> String {
    let with = if lacks_go(needed, projects) { WITH_THAT_GO } else { "" };
    format!("--go 1.{} allows that{with}", needed.minor())
}

/// The kind of reason, what goes wrong, and what stands in the way of mending that.
pub fn of_conflict(
    path: Name,
    next: Option<Version>,
    conflict: &Conflict,
    by: &[Module],
    projects: &[&Outcome],
) -> (HoldReason, String, String) {
    let Conflict { finding, error, terms, movable, .. } = conflict;
    let user = terms.iter().find(|term| term.role == Role::User).map(|term| term.module);
    let is_own = user.is_none() && finding.modules.iter().any(|module| module.is_main());
    let providers: Vec<Module> = by.iter().copied().filter(|module| Some(*module) != user).collect();
    let with = listing(
        next.map(|next| next.to_string()).into_iter().chain(providers.iter().map(Module::to_string)),
        2,
    );
    let is_of_another_release = conflict.has_line_of_another_release()
        || user.zip(next).is_some_and(|(user, next)| user.path == path && user.version != next);
    let error_at = |error: &CompileError| {
        // The release that is named has the same error, but perhaps in another place.
        let place = if is_of_another_release {
            error.package.to_string()
        } else {
            format!("{}:{}", error.file, error.line)
        };
        (place, words::brief(&error.message))
    };
    let text = match (error.as_ref().map(error_at), user) {
        (Some((place, message)), None) if is_own => {
            format!("your code at {place} does not compile with {with} ({message})")
        }
        (Some((place, message)), Some(user)) if user.path == path => {
            let against = if providers.is_empty() {
                String::new()
            } else {
                format!(" with {}", listing(&providers, 2))
            };
            format!("{} does not compile{against} ({place}: {message})", next.unwrap_or(user.version))
        }
        (Some((place, message)), Some(user)) => {
            format!("held by {user}, which does not compile with {with} ({place}: {message})")
        }
        _ => next.map_or(finding.message.to_string(), |next| format!("with {next}, {}", finding.message)),
    };
    let is_replaced = |module: &&Module| {
        projects.iter().any(|outcome| outcome.view().scope().replacement(**module).is_some())
    };
    let pinned = by.iter().filter(is_replaced).find(|module| !movable.contains(&module.path));
    let advice = match (pinned, user.filter(|user| user.path != path)) {
        _ if is_own && error.is_some() => "; change that code".to_owned(),
        (Some(pinned), _) => match pin_lines(pinned.path, projects) {
            Some(lines) => format!("; {} is pinned by {lines}, and {MOVE_PINS}", pinned.path),
            None => format!("; a replace decides the code of {}", pinned.path),
        },
        (None, Some(_)) if error.is_some() => match conflict.parent_of_user {
            Some(parent) => {
                format!("; it follows {parent}, of which no later release works within the limits")
            }
            None => "; no later release of it works within the limits".to_owned(),
        },
        _ => String::new(),
    };
    let reason = match finding.rule {
        Rule::ApiBreak | Rule::MissingPackage if is_own => HoldReason::OwnCode,
        Rule::ApiBreak => HoldReason::Compile,
        Rule::MissingPackage if finding.packages.is_empty() => HoldReason::Refused,
        Rule::MissingPackage => HoldReason::Compile,
        Rule::BannedModule => HoldReason::Config,
        Rule::NotChecked if finding.packages.is_empty() && !terms.is_empty() => HoldReason::Refused,
        _ => HoldReason::Conflict,
    };
    (reason, text, advice)
}

/// The first file that replaces a module, and its line.
fn replacing<'a>(path: Name, projects: &[&'a Outcome]) -> Option<(&'a Project, &'a Document, Source)> {
    for outcome in projects {
        for document in outcome.project.documents() {
            if let Some(line) = document.file.replacement_of(path) {
                return Some((&outcome.project, document, line.new));
            }
        }
    }
    None
}

/// The same words for every module of a family, so that a report can fold them into one line.
pub fn pin(path: Name, projects: &[&Outcome]) -> Option<String> {
    let (.., new) = replacing(path, projects)?;
    if new.pin_of(path).is_none() {
        return Some(format!("a replace takes its code from {new}"));
    }
    Some(format!("it is pinned by {}; {MOVE_PINS}", pin_lines(path, projects)?))
}

/// The lines that pin a module and its family at one version, and where they start.
fn pin_lines(path: Name, projects: &[&Outcome]) -> Option<String> {
    let (project, document, new) = replacing(path, projects)?;
    let version = new.pin_of(path)?;
    let host = |path: Name| split_major(path.as_str()).0.rsplit_once('/').map(|(start, _)| start);
    let family = document.file.replaces.iter().filter(|other| {
        other.value.new.pin_of(other.value.old.path) == Some(version)
            && host(other.value.old.path) == host(path)
    });
    let first = crate::error::Place::of(&document.text, family.clone().next()?.span.start).line;
    Some(format!("{} at {}:{first}", count(family.count(), "replace line"), project.name_of(&document.path)))
}

/// For a module that is deprecated or has a newer major.
pub fn superseded(path: Name, deprecation: Option<&str>, successor: Option<Module>) -> String {
    let notice = deprecation.map(|notice| format!("deprecated: {}", excerpt(notice).trim_end_matches('.')));
    let command = successor.map(|new| format!("`modclash migrate {path} {}`", new.argument()));
    notice.into_iter().chain(command).collect::<Vec<_>>().join("; ")
}

/// One sentence for the `go-version` findings of all members.
pub fn risen_go_line(findings: &[Finding]) -> Option<String> {
    let members: Set<&String> = findings.iter().flat_map(|finding| &finding.members).collect();
    let extent = if members.len() > 1 {
        format!(" It rises in {}.", count(members.len(), "module"))
    } else {
        String::new()
    };
    Some(format!("{}.{extent}", findings.first()?.message))
}
