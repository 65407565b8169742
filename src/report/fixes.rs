//! The words for fixes, and for what was tried in vain.

use std::fmt;

use super::{pins, words};
use crate::findings::{Finding, Fix, FixSummary, Removal, Rule, Severity};
use crate::formats::text::{count, listing};
use crate::formats::{Module, Set, Version};
use crate::io::Lack;
use crate::rules::Cause;
use crate::solve::fixes::tried_fix::{Action, Move, TriedFix};
use crate::solve::fixes::{Attempt, FoundFixes};
use crate::solve::{Conflict, Direction, Limit, Obstacle, Role, RuledOut};

/// Puts the result of a search into its finding.
pub fn describe(found: &FoundFixes, budget: usize, finding: &mut Finding) {
    finding.fixes.extend(found.fixes.iter().map(|tried| fix(tried, Some(finding.rule))));
    finding.tried = found.tried.iter().filter_map(|attempt| tried(attempt, &found.ends)).collect();
    let at_their_newest = found.tried.iter().filter_map(|attempt| match attempt {
        Attempt::Versions(RuledOut { from, versions, .. }) if versions.is_empty() => Some(from.path),
        _ => None,
    });
    let newest = listing(at_their_newest, 4);
    finding
        .tried
        .splice(0..0, (!newest.is_empty()).then(|| format!("no later release was found of {newest}")));
    finding.is_cut_short = found.is_cut_short;
    if found.is_cut_short {
        let limit = match finding.severity {
            Severity::Error => format!("its budget of {budget}"),
            _ => format!("its budget, which for a warning is a small part of {budget}"),
        };
        let advice = "so there may be a way that it has not seen; --budget raises it";
        finding.tried.push(format!("the search stopped at {limit}, {advice}"));
    }
}

/// `rule` is that of the finding, if the fix is for one alone.
pub fn fix(tried: &TriedFix, rule: Option<Rule>) -> Fix {
    let TriedFix { action, moves, trial, .. } = tried;
    let summary = match (action, &moves[..]) {
        (Action::Move { role, is_nearest: true }, [only]) => {
            format!("{}{}", moved(moves), remark(*role, *only, rule))
        }
        (Action::Move { .. }, _) => moved(moves),
        (Action::Align(_), _) => edit(action),
        (Action::Hold, _) => {
            let has_stayed =
                |module: Module| trial.parts.iter().any(|part| part.earliest().graph().is_selected(module));
            let held = moves.iter().filter_map(|step| Some(Module::new(step.path, step.to?)));
            let (kept, others): (Vec<Module>, Vec<Module>) = held.partition(|module| has_stayed(*module));
            let clauses = [
                (!kept.is_empty()).then(|| format!("stay on {}", listing(kept, 2))),
                (!others.is_empty()).then(|| format!("take {} instead", listing(others, 2))),
            ];
            clauses.into_iter().flatten().collect::<Vec<_>>().join(", and ")
        }
        (Action::Exclude(_, then), _) => {
            let more: Vec<Move> =
                moves.iter().copied().filter(|step| then.is_none_or(|then| then.path != step.path)).collect();
            and_then(edit(action), &more)
        }
        _ => and_then(edit(action), moves),
    };
    let summary = match (action, pins::counted(&tried.pins)) {
        (Action::FollowParents(_), Some(lines)) => and_then(format!("move {lines}"), moves),
        (_, Some(lines)) => format!("{summary}, with {lines}"),
        (_, None) => summary,
    };
    Fix { summary: FixSummary::Text(summary), ..tried.fix.clone() }
}

impl fmt::Display for FixSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SCHEMALESS: &str = "or make the resource with resource.NewSchemaless";
        match self {
            Self::Synchronise(file) => write!(f, "bring {} into step", file.name()),
            Self::TidyMembers => write!(f, "tidy the members"),
            Self::RewriteVendor => write!(f, "write vendor/ again, which discards any edits there"),
            Self::RemoveReplace => write!(f, "remove the replace"),
            Self::RemoveExclude => write!(f, "remove the exclude"),
            Self::ImportSchema(place, package) => write!(f, "at {place}, import {package}; {SCHEMALESS}"),
            Self::WriteSchema(place, url) => write!(f, "at {place}, write {url}; {SCHEMALESS}"),
            Self::Text(text) => f.write_str(text),
        }
    }
}

pub fn with_cost(fix: &Fix) -> String {
    words::cost(fix).map_or(fix.summary.to_string(), |cost| format!("{} ({cost})", fix.summary))
}

fn and_then(edit: String, moves: &[Move]) -> String {
    if moves.is_empty() { edit } else { format!("{edit}, and {}", moved(moves)) }
}

/// `raise a to v1 and b to v2, and lower c to v3`.
fn moved(moves: &[Move]) -> String {
    let verb = |step: &Move| match step.to {
        _ if step.is_pin => "move the replace of",
        None => "remove the require of",
        to if to > step.from => "raise",
        _ => "lower",
    };
    let clause = |wanted: &str| {
        let named = moves
            .iter()
            .filter(|step| verb(step) == wanted)
            .map(|step| step.to.map_or(step.path.to_string(), |to| format!("{} to {to}", step.path)));
        Some(listing(named, 3)).filter(|list| !list.is_empty()).map(|list| format!("{wanted} {list}"))
    };
    let clauses: Vec<String> = ["move the replace of", "raise", "lower", "remove the require of"]
        .into_iter()
        .filter_map(clause)
        .collect();
    clauses.join(", and ")
}

fn remark(role: Role, step: Move, rule: Option<Rule>) -> &'static str {
    match (role, rule) {
        _ if step.is_pin || step.to.is_none() => "",
        _ if step.to < step.from => ", the newest release that works",
        (Role::Provider, Some(Rule::AmbiguousPackage)) => ", the first release without those packages",
        (Role::Provider, Some(Rule::ApiBreak | Rule::MissingPackage)) => {
            ", the first release that has what is needed"
        }
        (Role::User, Some(Rule::ApiBreak | Rule::MissingPackage)) => {
            ", the first release that works with the rest"
        }
        (Role::Requirer | Role::Bystander | Role::Remote, Some(_)) => {
            ", the first release that no longer leads to the problem"
        }
        _ => "",
    }
}

fn edit(action: &Action) -> String {
    match action {
        Action::Move { .. } | Action::Hold => String::new(),
        Action::Pin(modules) => format!(
            "pin {} with a replace",
            listing(modules.iter().map(|module| format!("{} at {}", module.path, module.version)), 3)
        ),
        Action::Align(module) => format!("require {module} in every member, and tidy"),
        Action::FollowParents(parents) => {
            format!("move the replace lines that follow {}", listing(parents, 2))
        }
        Action::MoveFork(path) => format!("raise the fork that replaces {path}"),
        Action::CopyReplaces(lines) => match &lines[..] {
            [only] => format!("add `replace {only}`"),
            _ => format!("add the {} that it needs", count(lines.len(), "replace line")),
        },
        Action::ReplaceInWorkspace(line) => format!("let go.work replace {} with {}", line.old, line.new),
        Action::RemoveReplace(path) => format!("remove the replace of {path}"),
        Action::RemoveExclude(path) => format!("remove the exclude of {path}"),
        Action::RemoveRequire(path) => format!("remove the require of {path}"),
        Action::List(modules) => {
            format!("list {} in go.mod, so that go takes the packages from there", listing(modules, 3))
        }
        Action::Exclude(modules, then) => {
            let then = then.map_or(String::new(), |then| format!(", and require {}", then.version));
            format!(
                "exclude {} {}{then}",
                modules[0].path,
                listing(modules.iter().map(|module| module.version), 3)
            )
        }
        Action::Drop(removal) => dropped(removal),
    }
}

/// `drop a (imported by 4 files), and stop importing b (6 files)`.
fn dropped(removal: &Removal) -> String {
    let dependencies = removal.dependencies.iter().map(|dropped| match dropped.files.len() {
        0 => dropped.module.path.to_string(),
        files => format!("{} (imported by {})", dropped.module.path, count(files, "file")),
    });
    let files: Set<&String> = removal.imports.iter().flat_map(|import| &import.files).collect();
    let imports = listing(removal.imports.iter().map(|import| import.package), 1);
    let parts = [
        (!removal.dependencies.is_empty()).then(|| format!("drop {}", listing(dependencies, 4))),
        (!removal.imports.is_empty())
            .then(|| format!("stop importing {imports} ({})", count(files.len(), "file"))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", and ")
}

fn tried(attempt: &Attempt, ends: &Set<Cause>) -> Option<String> {
    let why = |against: &Obstacle| match against {
        Obstacle::Conflict(conflict) if ends.iter().any(|end| end.with_any_error() == conflict.cause) => {
            "the problem stays".to_owned()
        }
        other => obstacle("it", other),
    };
    Some(match attempt {
        Attempt::Directive(action, against) => format!("{}: {}", edit(action), why(against)),
        Attempt::Rejected(tried, why) => format!("{}: {why}", fix(tried, None).summary),
        Attempt::Hold(paths) if paths.is_empty() => "hold modules back: no older release helps".to_owned(),
        Attempt::Hold(paths) => format!("take another version of {}: no release helps", listing(paths, 3)),
        Attempt::Versions(RuledOut { versions, .. }) if versions.is_empty() => {
            return None;
        }
        Attempt::Versions(RuledOut { from, direction, versions, .. }) => {
            let reasons: Vec<(Option<Version>, String)> =
                versions.iter().map(|(version, against)| (*version, why(against))).collect();
            let runs = reasons.chunk_by(|a, b| a.1 == b.1 && b.0.is_some()).map(|run| {
                match (run[0].0, run[run.len() - 1].0) {
                    (Some(first), Some(last)) if first != last => {
                        format!("with {first} to {last} ({}), {}", count(run.len(), "release"), run[0].1)
                    }
                    (Some(only), _) => format!("with {only}, {}", run[0].1),
                    (None, _) if *direction == Direction::Up || reasons.len() == 1 => run[0].1.clone(),
                    (None, _) => format!("without it, {}", run[0].1),
                }
            });
            let mut runs: Vec<String> = runs.collect();
            if runs.len() > 3 {
                runs.splice(2..runs.len() - 1, ["…".to_owned()]);
            }
            let verb = match direction {
                Direction::Up => "raise",
                Direction::Down if versions.iter().all(|(version, _)| version.is_none()) => "do without",
                Direction::Down => "lower",
            };
            let runs =
                if runs.is_empty() { "no later release was found".to_owned() } else { runs.join("; ") };
            format!("{verb} {}: {runs}", from.path)
        }
    })
}

/// What is against a version, as a clause about `it`.
pub fn obstacle(it: &str, against: &Obstacle) -> String {
    match against {
        Obstacle::Conflict(conflict) => failure(conflict),
        Obstacle::Requires(module, further) => match &**further {
            Obstacle::Stays(_, Some(version)) => {
                format!("{it} requires {module}, and that has to stay at {version}")
            }
            Obstacle::Stays(..) => format!("{it} still requires {}", module.path),
            Obstacle::Replaced => format!("{it} goes with {module}, and a replace pins that module"),
            further => format!("{it} requires {module}, and {}", obstacle("that", further)),
        },
        Obstacle::RequiredBy(by, module) => format!("{by} still requires {module}"),
        Obstacle::Stays(path, Some(version)) => format!("{path} would not stay at {version}"),
        Obstacle::Stays(path, None) => format!("{path} would come back"),
        Obstacle::NeedsGo(go) => format!("{it} needs Go {go}"),
        Obstacle::Limit(Limit::TooYoung) => format!("{it} is younger than the minimum age"),
        Obstacle::Limit(Limit::AgeUnknown) => {
            format!("{it} has no time on the proxy, so it may be younger than the minimum age")
        }
        Obstacle::Limit(Limit::BeyondPatch) => format!("{it} is more than a patch"),
        Obstacle::Limit(Limit::Held(None)) => format!("{it} is held by --hold"),
        Obstacle::Limit(Limit::Held(Some(reason))) => format!("{it} is held by modclash.toml: {reason}"),
        Obstacle::Limit(Limit::Untested) => {
            format!("{it} has not passed the tests, whose runs stopped at the limit that --budget sets")
        }
        Obstacle::Limit(Limit::Affected(id)) => format!("{it} is affected by {id}"),
        Obstacle::Limit(Limit::Patched(path, files)) => {
            format!("{it} would lose the edits of {path} in {}", listing(files, 3))
        }
        Obstacle::Replaced => "a replace decides its code".to_owned(),
        Obstacle::NoRelease => "no such release was found".to_owned(),
        Obstacle::NoParent(parent) => {
            format!("its replace follows {parent}, of which no release goes with {it}")
        }
        Obstacle::Renamed(path) => format!("{it} has the module path {path}"),
        Obstacle::Unavailable(failure) if failure.lack == Lack::Refused => {
            format!("{it} is refused by the proxy")
        }
        Obstacle::Unavailable(failure) if failure.lack == Lack::Absent => format!("{it} is not on the proxy"),
        Obstacle::Unavailable(failure) => format!("{it} could not be read ({})", failure.message),
        Obstacle::Undone(path) => format!("nothing imports {path}, so go mod tidy removes the line again"),
        Obstacle::Untried => format!("{it} was not tried"),
        Obstacle::Breaks(user, error) => {
            format!("{user} would not compile ({})", words::place_and_brief(error))
        }
        Obstacle::Refused(why) => why.clone(),
    }
}

fn failure(Conflict { finding, error, .. }: &Conflict) -> String {
    match error {
        Some(error) => format!("{} ({})", finding.message, words::place_and_brief(error)),
        None => finding.message.to_string(),
    }
}
