//! The picture of an upgrade: each module that is held back, why, and who has a part in that.

use super::canvas::short;
use super::{Edge, MAX_NODES, Picture, Shape, Stroke};
use crate::findings::{Held, HoldReason, Report};
use crate::formats::text::{count, listing};
use crate::formats::{Map, Module, Name};
use crate::report::sections;

/// A reason takes the room of several modules.
const MAX_REASONS: usize = 10;

pub fn draw(report: &Report, focus: Option<Name>) -> Picture {
    let mut rows: Vec<&Held> = report.held.iter().flatten().collect();
    rows.retain(|row| focus.is_none_or(|path| path == row.path));
    rows.sort_by_key(|row| {
        (row.reason, (row.reason == HoldReason::Replace).then_some(&row.message), row.path)
    });
    // Where there are many, those that one limit or one family of replace lines holds become one node.
    let is_same_cause = |a: &&Held, b: &&Held| match a.reason {
        _ if rows.len() <= MAX_REASONS || a.reason != b.reason => false,
        HoldReason::OwnCode | HoldReason::Compile | HoldReason::Test | HoldReason::Conflict => false,
        HoldReason::Replace => a.message == b.message,
        _ => true,
    };
    let mut groups: Vec<&[&Held]> = rows.chunk_by(is_same_cause).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let mut pictures = (1..=groups.len().min(MAX_REASONS)).rev().map(|shown| causes(report, &groups, shown));
    let mut picture = pictures.find(|picture| picture.nodes.len() <= MAX_NODES).unwrap_or_default();
    picture.title = sections::verdict(report);
    if rows.is_empty() {
        let what = focus.map_or("nothing is held back".to_owned(), |path| format!("{path} is not held back"));
        picture.add(Shape::Project, what, Vec::new());
    }
    picture
}

fn causes(report: &Report, groups: &[&[&Held]], shown: usize) -> Picture {
    let (mut picture, mut nodes) = (Picture::default(), Map::<Module, usize>::default());
    for &group in &groups[..shown] {
        let row = group[0];
        let (held, words) = match group {
            [_] => {
                let module = Module::new(row.path, row.version);
                let from = report
                    .changes
                    .iter()
                    .find(|change| change.path == row.path)
                    .and_then(|change| change.from);
                let from = from.filter(|from| *from != row.version).map(|from| format!("{} → ", short(from)));
                let latest = row.latest.map(|latest| format!("newest {}", short(latest)));
                let lines =
                    [from.unwrap_or_default() + &short(row.version)].into_iter().chain(latest).collect();
                let node = picture.add(Shape::Held, row.path.to_string(), lines);
                picture.nodes[node].module = Some(module);
                (node, row.message.clone())
            }
            _ => {
                let names = vec![listing(group.iter().map(|row| row.path), 2)];
                let is_example = group.iter().any(|other| other.message != row.message);
                let words = if is_example {
                    format!("such as {}: {}", row.path, row.message)
                } else {
                    row.message.clone()
                };
                (picture.add(Shape::Held, count(group.len(), "module"), names), words)
            }
        };
        let reason = picture.add(Shape::Reason, heading(row.reason).into(), vec![words]);
        let edge = |from, to, label: &str| Edge { from, to, stroke: Stroke::Concerns, label: label.into() };
        picture.edges.push(edge(reason, held, "holds back"));
        let own = (row.reason == HoldReason::OwnCode).then(|| Module::main("your code".into()));
        for party in own.into_iter().chain(row.by.iter().copied().take(2)).filter(|_| group.len() == 1) {
            let node = *nodes.entry(party).or_insert_with(|| match party.is_main() {
                true => picture.add(Shape::Project, party.path.to_string(), Vec::new()),
                false => picture.add(Shape::Dependency, party.path.to_string(), vec![short(party.version)]),
            });
            picture.nodes[node].module = Some(party).filter(|party| !party.is_main());
            picture.edges.push(edge(node, reason, ""));
        }
    }
    let left: usize = groups[shown..].iter().map(|group| group.len()).sum();
    picture.caption.extend((left > 0).then(|| format!("Not drawn: {}", count(left, "more module"))));
    if left > 0 || groups.iter().any(|group| group.len() > 1) {
        picture.caption.push("`modclash upgrade` lists them all, and --focus MODULE draws one.".into());
    }
    picture
}

fn heading(reason: HoldReason) -> &'static str {
    match reason {
        HoldReason::OwnCode => "your code would not compile",
        HoldReason::Compile => "a dependency would not compile",
        HoldReason::Test => "a test would fail",
        HoldReason::Conflict => "a conflict",
        HoldReason::Replace => "a replace",
        HoldReason::Vendor => "edited in vendor/",
        HoldReason::GoVersion => "the go line",
        HoldReason::Age => "too young",
        HoldReason::Config => "your settings",
        HoldReason::Refused => "refused by the proxy",
        HoldReason::Unknown => "a look-up failed",
        HoldReason::Budget => "the search stopped",
    }
}
